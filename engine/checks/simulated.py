"""What any learner's own run shows: faults, values that diverge, choices that say nothing."""

from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset, tiled
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.model import Model
from reward_lab.engine.simulation.runs import draw
from reward_lab.engine.simulation.trace import Trace, trace

TRIALS = 2000
FAILS = "The equations fail"
NEAR_RANDOM, NEAR_FIXED = 0.1, 0.99  # of the way from a guess to certainty


def findings(experiment: Experiment, model: Model, data: Dataset | None) -> list[Finding]:
    values, agents = experiment.resolved(model.scale), max(TRIALS // experiment.trials, 1)
    drawn = _first_trials(draw(experiment, range(agents)))
    try:
        done = trace(model, values, drawn, True, compiled=False)
        if data and model.task.moves:  # the scenario's rewards may be nothing like theirs
            done = trace(model, values, _first_trials(data), False, compiled=False)
    except InputError as error:
        remedy = "A fit takes such values to be impossible. Change the line, or the ranges."
        return [Finding("problem", FAILS, str(error), remedy)]
    found = _of_choices(done) if model.task.moves else _of_cues(experiment, done)
    # The same trials as one long life, for growth that is too slow to show in the task.
    rows = tiled(drawn.rows)
    rows["trial"] = np.arange(len(rows)) + rows["trial"][0]
    life = replace(drawn, rows=rows, starts=np.array([0, len(rows)]), people=["1"])
    try:
        return _of_growth(trace(model, values, life, True, compiled=False)) + found
    except InputError as error:
        title = f"The equations fail within {len(rows):,} trials"
        remedy = "It runs for as long as this task does, but longer data would stop it."
        return [Finding("problem", title, str(error), remedy), *found]


def _first_trials(data: Dataset) -> Dataset:
    starts = np.unique(np.minimum(data.starts, TRIALS))
    return replace(
        data, rows=data.rows[:TRIALS], starts=starts, people=data.people[: len(starts) - 1]
    )


_DAMP = "An update should pull the value towards a target, as V += alpha * (reward - V) does."


def _of_growth(done: Trace) -> list[Finding]:
    found, scale = [], done.model.scale
    for name in done.remembered:
        values = np.nan_to_num(done.after(name), nan=0, posinf=1e308, neginf=-1e308)
        sizes = np.abs(values).reshape(len(values), -1).max(axis=1)
        early, late = sizes[: max(len(sizes) // 4, 1)].max(), sizes.max()
        usual = max(
            abs(scale.low), abs(scale.high), 1, np.abs(np.nan_to_num(done.before(name)[0])).max()
        )
        reason = f"In {len(sizes):,} trials it reaches {late:.3g}, with rewards of {scale}."
        if late > 1e6 * usual and usual < 1e300:
            found.append(Finding("problem", f"{name} diverges", reason, _DAMP))
        elif late > 10 * usual and late > 2.5 * early and (values % 1).any():  # not a mere count
            found.append(Finding("caution", f"{name} grows without limit", reason, _DAMP))
    return found


def _of_choices(done: Trace) -> list[Finding]:
    guess, moves = 1 / done.model.options, range(len(done.model.task.moves))
    favourites = np.array([done.policy(move).max(axis=1) for move in moves])
    if not (favourites := favourites[:, ~done.data.rows["missed"]]).size:
        return []
    is_random = (favourites.mean() - guess) / (1 - guess) < NEAR_RANDOM
    # Before anything is learned, even the greediest learner can only guess.
    favourite = favourites.mean() if is_random else favourites[favourites > guess + 1e-9].mean()
    if not is_random and (favourite - guess) / (1 - guess) <= NEAR_FIXED:
        return []
    return [
        Finding(
            "problem",
            f"Choices are near {'random' if is_random else 'deterministic'}",
            f"On rewards of {done.model.scale}, the likeliest action has a chance of "
            f"{favourite:.1%} on average, where a guess has {guess:.1%}. Such choices say little "
            "about the parameters.",
            f"Make choices follow the values {'more' if is_random else 'less'} closely, as a "
            f"{'larger' if is_random else 'smaller'} β does in softmax(β × values).",
        )
    ]


def _of_cues(experiment: Experiment, done: Trace) -> list[Finding]:
    cues, last = experiment.task.cues(experiment.settings), done.data.starts[1] - 1
    values = np.ravel(done.after(done.shown)[last])
    if len(values) != len(cues):
        return []
    ends = ", ".join(f"{cue} {value:.2f}" for cue, value in zip(cues, values, strict=True))
    return [
        Finding(
            "note",
            f"The cues' values end at {ends}",
            f"This is {done.shown}, after the last trial.",
        )
    ]
