"""Checks that run a learner and look at what it does.

They find faults in the equations, values that diverge or oscillate, and choices that are too
random or too certain to say anything. They know nothing of any one learner.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.checks.probing import first_trials
from reward_lab.engine.core.dataset import Dataset, tiled
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.core.priors import short_number
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.model import Model
from reward_lab.engine.simulation.runs import draw
from reward_lab.engine.simulation.trace import Trace, trace

TRIALS = 2000
# Titles begin with these, so that `review` can tell such findings from the others.
FAILS = "The equations fail"
CHOICES_ARE_NEAR = "Choices are near"

# Growth is judged against the largest of the rewards, the starting values and 1.
DIVERGED, GROWN = 1e6, 10
STILL_GROWING = 2.5  # times the largest value in the first quarter of the trials

KINDS_REPEATED, REPEATS = 16, 24
TURNS = 3  # in a row, for a value to be swinging back and forth
NOTICEABLE_STEP = 1e-4  # as a share of the rewards' range

# Firmness is how far the likeliest action's chance is from a guess (0) to certainty (1).
NEAR_RANDOM, NEAR_CERTAIN = 0.1, 0.99
TELLING_FIRMNESS = (0.3, 0.9)
SUGGESTION_TRIALS, MOST_SUGGESTIONS_TRIED = 300, 4
ROUND_VALUES = [digit * 10.0**exponent for exponent in range(-6, 5) for digit in (1, 2, 5)]


def findings(
    experiment: Experiment, model: Model, data: Dataset | None, suggest: bool
) -> list[Finding]:
    """Run one learner on the task, and on any data, and return what is wrong with it.

    With `suggest`, further runs look for values that would mend its choices.
    """
    values, agents = experiment.all_values(model.scale), max(TRIALS // experiment.trials, 1)
    drawn = first_trials(draw(experiment, range(agents)), TRIALS)
    # The task's rewards may be nothing like the data's, so choices are judged on the data.
    replays = bool(data and model.task.choice_stages)
    try:
        run = judged = trace(model, values, drawn, generate=True, compiled=False)
        if data and replays:
            judged = trace(model, values, first_trials(data, TRIALS), False, compiled=False)
    except InputError as error:
        remedy = "A fit takes such values to be impossible. Change the line, or the ranges."
        return [Finding("problem", FAILS, str(error), remedy)]
    found = _oscillation(run)
    if model.task.choice_stages:
        found += _uninformative_choices(judged, generate=not replays, suggest=suggest)
    else:
        found += _final_cue_values(experiment, run)
    # The same trials as one long life, for growth that is too slow to show in the task.
    life = _as_one_life(drawn, tiled(drawn.rows))
    try:
        return _growth(trace(model, values, life, generate=True, compiled=False)) + found
    except InputError as error:
        title = f"{FAILS} within {len(life.rows):,} trials"
        remedy = "It runs for as long as this task does, but longer data would stop it."
        return [Finding("problem", title, str(error), remedy), *found]


def _as_one_life(like: Dataset, rows: Array) -> Dataset:
    rows["trial"] = np.arange(len(rows)) + rows["trial"][0]
    return replace(like, rows=rows, starts=np.array([0, len(rows)]), people=["1"])


def _growth(run: Trace) -> list[Finding]:
    """Find remembered values that diverge, or that keep growing."""
    found, scale = [], run.model.scale
    remedy = "An update should pull the value towards a target, as V += alpha * (reward - V) does."
    for name in run.remembered:
        values = np.nan_to_num(run.after(name))
        sizes = np.abs(values).reshape(len(values), -1).max(axis=1)
        early, largest = sizes[: max(len(sizes) // 4, 1)].max(), sizes.max()
        start = np.abs(np.nan_to_num(run.before(name)[0])).max()
        usual = max(abs(scale.low), abs(scale.high), 1, start)
        is_count = not (values % 1).any()
        reason = f"In {len(sizes):,} trials it reaches {largest:.3g}, with rewards of {scale}."
        if largest / DIVERGED > usual:
            found.append(Finding("problem", f"{name} diverges", reason, remedy))
        elif largest / GROWN > usual and largest / STILL_GROWING > early and not is_count:
            found.append(Finding("caution", f"{name} grows without limit", reason, remedy))
    return found


def _oscillation(run: Trace) -> list[Finding]:
    """Find remembered values that swing back and forth while the same trial is repeated.

    With the cues, the choice and the reward held still, a sound rule approaches a resting level.
    Any swing is then the rule's own, and not the luck of the rewards.
    """
    try:
        repeated = trace(run.model, run.values, _repeated_trials(run), False, compiled=False)
    except InputError:  # a fault that the task can really cause is reported elsewhere
        return []
    for name in repeated.remembered:
        values = np.concatenate([repeated.before(name)[:1], repeated.after(name)])
        values = np.nan_to_num(values.reshape(len(values), -1))
        if name != repeated.shown and not (values % 1).any():
            continue  # a counter or a switch may cycle on purpose
        for first in range(0, len(values) - 1, REPEATS):
            for path in values[first : first + REPEATS + 1].T:
                if finding := _swing(name, path, NOTICEABLE_STEP * run.model.scale.span):
                    return [finding]
    return []


def _repeated_trials(run: Trace) -> Dataset:
    """Return each kind of trial that the first agent met before any restart, many times over."""
    rows = run.data.rows_of(0)
    restarts = np.flatnonzero(rows["fresh"][1:])
    if len(restarts):
        rows = rows[: restarts[0] + 1]
    seen = [name for name in (*run.model.task.names, "pattern") if name in (rows.dtype.names or ())]
    first_of_kind: dict[bytes, int] = {}
    for index, row in enumerate(rows):
        first_of_kind.setdefault(b"".join(row[name].tobytes() for name in seen), index)
    firsts = list(first_of_kind.values())[:KINDS_REPEATED]
    repeated = rows[np.repeat(firsts, REPEATS)]
    repeated["fresh"] = False
    return _as_one_life(run.data, repeated)


def _swing(name: str, path: Array, noticeable: float) -> Finding | None:
    """Judge one cell's values over the repeats of one trial."""
    with np.errstate(over="ignore"):
        steps = np.diff(path)
    moving = np.abs(steps) > noticeable
    turns = np.diff(np.sign(steps[moving])) != 0
    half = REPEATS // 2
    late_turns = np.count_nonzero(np.diff(np.sign(steps[half:][moving[half:]])))
    never_settles = late_turns >= 2 and np.abs(steps[half:]).max() > np.abs(steps[:half]).max() / 2
    zigzags = any(turns[at : at + TURNS].sum() == TURNS for at in range(len(turns)))
    if not (never_settles or zigzags):
        return None
    example = ", ".join(short_number(round(value, 4)) for value in path[1:6].tolist())
    ending = "and never settles" if never_settles else "before it settles"
    return Finding(
        "problem",
        f"{name} oscillates",
        f"When the same trial is repeated, it swings back and forth {ending}: {example}, ….",
        "Each update goes past its target. Keep the rates that act on one prediction, such as "
        "those of all the cues that are present, at or below 1 in total.",
    )


class _Favourite(NamedTuple):
    """The mean chance of the likeliest action, and the chance that a guess would give it."""

    chance: float = np.nan
    guess: float = np.nan

    @property
    def firmness(self) -> float:
        return (self.chance - self.guess) / (1 - self.guess)


def _favourite(run: Trace) -> _Favourite:
    """Return how likely the likeliest action is, over the trials that were free choices."""
    task, rows = run.model.task, run.data.rows
    offers = task.offer_counts(rows, run.model.options)
    is_free = ~rows["missed"] & (offers > 1)
    if not is_free.any():
        return _Favourite()
    moves = range(len(task.choice_stages))
    chances = np.concatenate([run.policy(move).max(axis=1)[is_free] for move in moves])
    guesses = np.tile(1 / offers[is_free], len(moves))
    # Before anything is learned even the greediest learner can only guess, so leave those out.
    has_favourite = chances > guesses + 1e-9
    if has_favourite.any():
        chances, guesses = chances[has_favourite], guesses[has_favourite]
    return _Favourite(float(chances.mean()), float(guesses.mean()))


def _uninformative_choices(run: Trace, generate: bool, suggest: bool) -> list[Finding]:
    """Find choices that are nearly random or nearly certain, and suggest values that are not."""
    favourite = _favourite(run)
    if favourite.firmness < NEAR_RANDOM:
        kind, how, which = "random", "more", "larger"
    elif favourite.firmness > NEAR_CERTAIN:
        kind, how, which = "deterministic", "less", "smaller"
    else:
        return []
    reason = (
        f"On rewards of {run.model.scale}, the likeliest action has a chance of "
        f"{favourite.chance:.1%} on average, where a guess has {favourite.guess:.1%}. Such choices "
        "say little about the parameters."
    )
    suggestion = _suggested_range(run, generate) if suggest else ""
    remedy = suggestion or (
        f"Make choices follow the values {how} closely, as a {which} β does in softmax(β × values)."
    )
    return [Finding("problem", f"{CHOICES_ARE_NEAR} {kind}", reason, remedy)]


def _suggested_range(run: Trace, generate: bool) -> str:
    """Return advice on a parameter that could mend the choices, or "" if none can."""
    own = (p for p in run.model.parameters if p not in run.model.task.parameters)
    candidates = [p for p in own if p.is_wide and p.default is not None]
    # An inverse temperature is the likeliest remedy: it has the unit 1/reward, and is positive.
    candidates.sort(key=lambda p: (p.reward_power, p.valid[0] < 0))
    trials = first_trials(run.data, SUGGESTION_TRIALS)
    for parameter in candidates[:MOST_SUGGESTIONS_TRIED]:
        telling = _telling_values(run, parameter, trials, generate)
        if len(telling) > 1:
            return (
                f"On this reward scale, try {parameter.full_name} from {short_number(telling[0])} "
                f"to {short_number(telling[-1])}."
            )
    return ""


def _telling_values(
    run: Trace, parameter: Parameter, trials: Dataset, generate: bool
) -> list[float]:
    """Return the first unbroken run of round values at which choices are of telling firmness."""
    telling: list[float] = []
    for value in ROUND_VALUES:
        if not parameter.valid[0] <= value <= parameter.valid[1]:
            continue
        values = {**run.values, parameter.name: value}
        try:
            favourite = _favourite(trace(run.model, values, trials, generate, compiled=False))
        except InputError:
            favourite = _Favourite()
        if TELLING_FIRMNESS[0] <= favourite.firmness <= TELLING_FIRMNESS[1]:
            telling.append(value)
        elif telling:
            break
    return telling


def _final_cue_values(experiment: Experiment, run: Trace) -> list[Finding]:
    """Return a note of where each cue's value ends, if the learner has one value for each cue."""
    cues, last_trial = experiment.task.cues(experiment.settings), run.data.starts[1] - 1
    values = run.cue_values[last_trial] if cues else ()
    if not len(values):
        return []
    ends = ", ".join(f"{cue} {value:.2f}" for cue, value in zip(cues, values, strict=True))
    source = run.model.cue_table or "the prediction for each cue alone"
    reason = f"This is {source}, after the last trial."
    return [Finding("note", f"The cues' values end at {ends}", reason)]
