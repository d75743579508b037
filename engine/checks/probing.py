"""Which of a learner's parameters have no effect, found by trying them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Parameter, Values
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import draw
from reward_lab.engine.simulation.trace import Trace, trace

# Most parameters show their effect at once, so only the rest get the longer tries.
TRIES = (16, 240, 240)
_found: dict[str, frozenset[str]] = {}


def unused(experiment: Experiment) -> set[str]:
    """The parameters that no choice, and no shown value, can depend on."""
    names = set()
    for model in experiment.models():
        program = model.program("likelihood" if experiment.task.moves else "crowd")
        read = {place for place, _ in program.operands("load")}
        pairs = zip(model.parameters, model.equations.parameters, strict=True)
        names |= {p.name for p, own in pairs if f"#theta {own[0]}" not in read}
    return names - {parameter.name for parameter in experiment.task.parameters}


def idle(experiment: Experiment, held: Values) -> set[str]:
    """The parameters that have no effect while these are held, whatever the rest may be.

    One that shows no effect even with nothing held may only be waiting for a rare kind of trial,
    so it is not counted.
    """
    groups = {p.prefix for p in experiment.parameters if p.name in held}
    own = (p for p in experiment.parameters if p not in experiment.task.parameters)
    names = {p.name for p in own if p.prefix in groups or "" in groups}
    quiet = silent(experiment, held, names - set(held)) if held else frozenset()
    return (unused(experiment) | (quiet - silent(experiment, {}, quiet))) - set(held)


def silent(experiment: Experiment, held: Values, suspects: Collection[str]) -> frozenset[str]:
    """Those suspects that change nothing between their bounds, with the rest drawn at random."""
    if not suspects:
        return frozenset()
    equations = [model.equations for model in experiment.models()]
    key = repr((equations, experiment.parameters, experiment.design, held, sorted(suspects)))
    if key not in _found:
        if len(_found) > 500:
            _found.clear()
        _found[key] = frozenset().union(
            *(_silent(experiment, i, held, suspects) for i in range(len(experiment.learners)))
        )
    return _found[key]


def _silent(experiment: Experiment, index: int, held: Values, names: Collection[str]) -> set[str]:
    model, rng = experiment.model(None, index), np.random.default_rng(0)
    suspects, was_tried = [p for p in model.parameters if p.name in names], False

    def somewhere(parameter: Parameter, share: float) -> float:
        low, high = experiment.bounds_of(parameter, model.scale)
        if parameter.reward_power:  # near 0, where choices are not yet certain
            low, high = low / 10, high / 5
        value = low + share * (high - low)
        return round(value) if parameter.integer else value

    def behaviour(values: Values, trials: Dataset, generate: bool) -> tuple[Dataset, Array] | None:
        try:
            done = trace(model, values, trials, generate, compiled=False)
        except InputError:  # these values happen to be impossible
            return None
        return done.data, _outputs(done)

    if not suspects:
        return set()
    drawn = draw(experiment.with_seed(0), range(1))
    for length in TRIES:
        values = {p.name: somewhere(p, rng.uniform(0.2, 0.8)) for p in model.parameters} | {**held}
        rows = drawn.rows[:length]
        first = replace(drawn, rows=rows, starts=np.array([0, len(rows)]))
        if not (suspects and (usual := behaviour(values, first, True))):
            continue
        was_tried, (trials, expected) = was_tried or length > TRIES[0], usual
        for parameter in list(suspects):
            for share in 0, 1:
                moved = behaviour(
                    values | {parameter.name: somewhere(parameter, share)}, trials, False
                )
                if not moved or not np.allclose(moved[1], expected, 1e-9, 1e-13, equal_nan=True):
                    suspects.remove(parameter)
                    break
    return {parameter.name for parameter in suspects if was_tried}


def _outputs(done: Trace) -> Array:
    moves = range(len(done.model.task.moves))
    return np.hstack([done.policy(move) for move in moves]) if moves else done.after(done.shown)
