"""Which of a learner's parameters have no effect, found by reading its equations and by trial."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Parameter, Values, clipped
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.model import Model
from reward_lab.engine.simulation.runs import draw
from reward_lab.engine.simulation.trace import Trace, trace


class _Attempt(NamedTuple):
    """One run in which a parameter may show its effect."""

    trials: int
    shrinks_weights: bool  # a weight with no stated unit may multiply the rewards, or divide them


# Most parameters show their effect at once, so only the rest get the longer attempts.
_SHORT_ATTEMPT = _Attempt(16, shrinks_weights=False)
_ATTEMPTS = (
    _SHORT_ATTEMPT,
    _Attempt(240, shrinks_weights=True),
    _Attempt(240, shrinks_weights=False),
)
_MOST_REMEMBERED = 500
_remembered: dict[str, frozenset[str]] = {}


def unused_parameters(experiment: Experiment) -> set[str]:
    """Return the parameters that no choice, and no shown value, can depend on."""
    names = set()
    for model in experiment.models():
        names |= {p.name for p in model.parameters if not model.reads_parameter(p.own_name)}
    return names - {parameter.name for parameter in experiment.task.parameters}


def inert_parameters(experiment: Experiment, held: Values) -> set[str]:
    """Return the parameters that have no effect while these are held, whatever the rest may be.

    One that shows no effect even with nothing held may only be waiting for a rare kind of trial,
    so it is not counted.
    """
    prefixes = {p.prefix for p in experiment.parameters if p.name in held}
    suspects = {
        p.name
        for p in experiment.parameters
        if p not in experiment.task.parameters and p.name not in held
        if p.prefix in prefixes or "" in prefixes  # a task's parameter can act on any learner
    }
    silent_when_held = _silent(experiment, held, suspects)
    always_silent = _silent(experiment, {}, silent_when_held)
    return (unused_parameters(experiment) | (silent_when_held - always_silent)) - set(held)


def first_trials(data: Dataset, count: int) -> Dataset:
    """Return the first `count` rows of the data, and the people whom they belong to."""
    starts = np.append(data.starts[:-1][data.starts[:-1] < count], min(count, len(data.rows)))
    people = data.people[: len(starts) - 1]
    return replace(data, rows=data.rows[:count], starts=starts, people=people)


def _silent(experiment: Experiment, held: Values, suspects: Collection[str]) -> frozenset[str]:
    """Return the suspects that change nothing between their bounds, with the rest at random."""
    if not suspects:
        return frozenset()
    models = experiment.models()
    equations = [model.equations for model in models]
    # An experiment cannot be hashed, and a slider's value must not count as a change.
    world = experiment.design, _task_settings(experiment)
    key = repr((equations, experiment.parameters, world, held, sorted(suspects)))
    if key not in _remembered:
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.clear()
        by_model = (_silent_in(experiment, model, held, suspects) for model in models)
        _remembered[key] = frozenset().union(*by_model)
    return _remembered[key]


def _task_settings(experiment: Experiment) -> dict[str, float]:
    """Return the values of a written task's sliders. At random, they could make another task."""
    return {one.name: experiment.values[one.name] for one in experiment.task.sliders.values()}


def _silent_in(
    experiment: Experiment, model: Model, held: Values, names: Collection[str]
) -> set[str]:
    suspects = [parameter for parameter in model.parameters if parameter.name in names]
    if not suspects:
        return set()
    drawn, rng = draw(experiment.with_seed(0), range(1)), np.random.default_rng(0)
    had_long_attempt = False
    for attempt in _ATTEMPTS:
        values = {
            p.name: _trial_value(experiment, model, p, rng.uniform(0.2, 0.8), attempt)
            for p in model.parameters
        }
        values |= _task_settings(experiment) | dict(held)
        usual = _run(model, values, first_trials(drawn, attempt.trials), generate=True)
        if usual is None:
            continue
        had_long_attempt |= attempt is not _SHORT_ATTEMPT
        for parameter in list(suspects):
            ends = (_trial_value(experiment, model, parameter, end, attempt) for end in (0, 1))
            if any(_differs(usual, values | {parameter.name: end}) for end in ends):
                suspects.remove(parameter)
        if not suspects:
            break
    return {parameter.name for parameter in suspects} if had_long_attempt else set()


def _trial_value(
    experiment: Experiment, model: Model, parameter: Parameter, share: float, attempt: _Attempt
) -> float:
    """Return a value that share of the way along the range in which a parameter is tried."""
    low, high = slider = experiment.slider_ends(parameter, model.scale)
    # Weights are tried near 0, where choices are not yet so certain that they hide an effect.
    if parameter.reward_power:
        low, high = low / 10, high / 5
    elif parameter.is_wide and parameter.default is not None and attempt.shrinks_weights:
        low, high = (end / 5 / model.scale.span for end in slider)
        if clipped(low, slider) == clipped(high, slider):  # its range keeps it away from 0
            low, high = slider
    value = clipped(low + share * (high - low), parameter.valid)
    return round(value) if parameter.integer else value


def _run(model: Model, values: Values, trials: Dataset, generate: bool) -> Trace | None:
    try:
        return trace(model, values, trials, generate, compiled=False)
    except InputError:  # these values happen to be impossible
        return None


def _differs(usual: Trace, values: Values) -> bool:
    """Return whether replaying a run at other values changes what the learner does."""
    moved = _run(usual.model, values, usual.data, generate=False)
    if moved is None:
        return True
    return not np.allclose(_outputs(moved), _outputs(usual), rtol=1e-9, atol=1e-13, equal_nan=True)


def _outputs(run: Trace) -> Array:
    """Return the chances of each action, or where there is no choice, the shown value."""
    if run.model.probes_for_cue_values:
        return np.column_stack([run.after(run.shown).reshape(len(run.ends), -1), run.cue_values])
    if not run.model.task.choice_stages:
        return run.after(run.shown)
    return np.hstack([run.policy(move) for move in range(len(run.model.task.choice_stages))])
