"""This module scores a learner on classic effects of conditioning.

An effect is two designs that each end in a probe. Its size is the first's prediction less the
second's. Each design runs as it would alone, but designs of one shape run together, in lanes.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.lanes import Lanes, chunks, stretches
from reward_lab.engine.simulation.model import Model
from reward_lab.engine.simulation.runs import draw
from reward_lab.engine.simulation.trace import trace
from reward_lab.engine.tasks import TASKS
from reward_lab.engine.tasks.schedules import CuePhase, Design, design_line, phase_starts
from reward_lab.engine.tasks.timing import Timing
from reward_lab.engine.tasks.trial_types import trial_type

TASK = TASKS["conditioning"]
SHOWN_FROM = 0.05  # the least size at which a learner shows an effect
DRAWS = 400  # of a design that has luck in it, whose predictions are averaged
QUICK_TRIALS = 4000
DIVERGED = 100  # a prediction of so many times the largest reward means nothing


@dataclass(frozen=True)
class ClassicEffect:
    """What animals do, as two designs. They predict more after the first than after the second."""

    name: str
    title: str
    about: str
    more: Design
    less: Design
    settings: tuple[tuple[str, int], ...] = ()  # its own `duration` and `gap`, if it has any

    def experiment(self, like: Experiment) -> Experiment:
        """Return the experiment that compares the two designs."""
        return like.with_designs([self.more, self.less]).with_settings(dict(self.settings))


class Score(NamedTuple):
    """The two predictions of one learner on one effect."""

    more: float
    less: float
    problem: str = ""  # why they are not numbers, or cannot be trusted

    @property
    def size(self) -> float:
        return self.more - self.less

    @property
    def is_shown(self) -> bool:
        return self.size >= SHOWN_FROM and not self.problem


class DrawnDesign(NamedTuple):
    """The trials of one design, for one agent or, if it has luck in it, for many."""

    experiment: Experiment
    model: Model
    rows: Array  # as [draw, trial]

    @property
    def limit(self) -> float:
        """The largest prediction that has not diverged."""
        return DIVERGED * max(float(np.nan_to_num(self.rows["reward"]).max()), 1)


def has_luck(design: Design) -> bool:
    phases = [phase for phase in design.phases if isinstance(phase, CuePhase)]
    types = (trial_type(text) for phase in phases for text in phase.types)
    return any(phase.shuffle for phase in phases) or any(0 < one.chance < 1 for one in types)


def is_quick(effects: Sequence[ClassicEffect]) -> bool:
    """Return whether a learner can be scored on these within a key press."""
    designs = [design for effect in effects for design in (effect.more, effect.less)]
    trials = sum(phase.trials for design in designs for phase in design.phases)
    has_own_timing = any(effect.settings for effect in effects)
    return trials <= QUICK_TRIALS and not has_own_timing and not any(map(has_luck, designs))


def drawn_designs(
    experiment: Experiment, effects: Iterable[ClassicEffect]
) -> tuple[list[DrawnDesign], Array]:
    """Return each distinct design, and each effect's two places among them as [effect, 2]."""
    places: dict[object, int] = {}
    drawn: list[DrawnDesign] = []
    pairs = []
    for effect in effects:
        timed = experiment.with_settings(dict(effect.settings))
        for design in effect.more, effect.less:
            key = design.phases, effect.settings
            if key not in places:
                places[key], alone = len(drawn), timed.with_designs([design])
                drawn.append(drawn_design(alone))
            pairs.append(places[key])
    return drawn, np.reshape(pairs, (-1, 2))


def drawn_design(alone: Experiment) -> DrawnDesign:
    return DrawnDesign(alone, alone.model(), _balanced_draws(alone, alone.designs[0]))


def _balanced_draws(alone: Experiment, design: Design) -> Array:
    """Return a design's trials as [draw, trial]. With no luck in it, there is one draw.

    Each place in a phase gets its exact share of each type and of rewards, and a phase that two
    designs share has the same luck in both. Independent draws would leave enough noise in the
    means to pass for an effect.
    """
    if not (has_luck(design) or alone.inputs):
        return draw(alone, range(1)).rows[None]
    phases = [replace(one, shuffle=False) for one in design.phases if isinstance(one, CuePhase)]
    rows = draw(alone.with_designs([Design("", tuple(phases))]), range(DRAWS)).rows
    rows, repeats = rows.reshape(DRAWS, -1), Counter[bytes]()
    for phase, start in zip(design.phases, phase_starts(phases), strict=False):
        assert isinstance(phase, CuePhase)
        text = design_line([phase]).encode()
        repeats[text] += 1
        rng = np.random.default_rng([alone.seed, repeats[text], *text])
        part, count = rows[:, start : start + phase.trials], len(phase.types)
        types = [trial_type(phase.types[place % count]) for place in range(phase.trials)]
        ranks = (rng.random(part.shape).argsort(axis=0) + 0.5) / DRAWS
        part["reward"] = np.where(ranks < [x.chance for x in types], [x.size for x in types], 0)
        if phase.shuffle:  # the draws that share an order take its types in turn
            orders, turns = np.divmod(np.arange(DRAWS), count)
            places = rng.random(part.shape).argsort(axis=1)[orders] + turns[:, None]
            part[:] = np.take_along_axis(part, places % phase.trials, axis=1)
    return rows


def scores(experiment: Experiment, effects: Sequence[ClassicEffect]) -> list[Score]:
    """Return the score of an experiment's only learner on each effect, at its present values."""
    designs, pairs = drawn_designs(experiment, effects)
    values = experiment.all_values(experiment.scale())
    by_shape = defaultdict(list)
    for number, design in enumerate(designs):
        timing = _timing(design)
        by_shape[len(timing.cues), timing.steps, timing.duration, timing.gap].append(number)

    predictions, problems = np.full(len(designs), np.nan), [""] * len(designs)
    for group in by_shape.values():
        try:
            predictions[group] = _together([designs[number] for number in group], values)
        except InputError as error:  # the equations do not suit designs of this shape
            for number in group:
                problems[number] = str(error)
    for number, design in enumerate(designs):
        if not problems[number] and not abs(predictions[number]) <= design.limit:
            problems[number] = _problem(design, values, predictions[number])
    return [
        Score(float(predictions[more]), float(predictions[less]), problems[more] or problems[less])
        for more, less in pairs.tolist()
    ]


def _timing(design: DrawnDesign) -> Timing:
    assert design.model.timing
    return design.model.timing


def _problem(design: DrawnDesign, values: Values, prediction: float) -> str:
    """Say why a prediction is no sound number."""
    if math.isnan(prediction):
        try:
            trace(design.model, values, draw(design.experiment, range(1)), True, compiled=False)
        except InputError as error:
            return str(error)
        return "The prediction on the probe is not a number. A probe has no reward to read."
    return f"The learner diverges: it predicts {prediction:.3g}."


def _together(designs: Sequence[DrawnDesign], values: Values) -> Array:
    """Return the predictions of designs that have as many cues and steps. Letters may differ."""
    first = _timing(designs[0])
    patterns: dict[tuple[str, ...], int] = {}
    parts = []
    for design in designs:
        timing, rows = _timing(design), design.rows.ravel().copy()
        letters = str.maketrans("".join(timing.cues), "".join(first.cues))
        renamed = (tuple(period.translate(letters) for period in one) for one in timing.patterns)
        numbers = np.array([patterns.setdefault(one, len(patterns)) for one in renamed])
        rows["pattern"] = numbers[rows["pattern"]]
        parts.append(rows.view(np.uint8))
    model = replace(designs[0].model, timing=replace(first, patterns=tuple(patterns)))
    draws, trials = np.transpose([design.rows.shape for design in designs])
    stops = np.cumsum(np.repeat(trials, draws))
    firsts = stops - np.repeat(trials, draws)
    rows, found = np.concatenate(parts).view(designs[0].rows.dtype), np.empty(len(stops))
    for chunk in chunks(model, len(stops)):
        found[chunk] = _last_predictions(
            model, model.given(values), rows, firsts[chunk], stops[chunk]
        )
    return np.asarray(np.add.reduceat(found, np.cumsum(draws) - draws) / draws)


def predictions_at(design: DrawnDesign, points: Array) -> Array:
    """Return a design's prediction for values given as [parameter, set]. A failure gives NaN."""
    model, (draws, trials), sets = design.model, design.rows.shape, points.shape[1]
    found = np.empty(draws * sets)
    try:
        for chunk in chunks(model, len(found)):
            which_set, which_draw = np.divmod(np.arange(chunk.start, chunk.stop), draws)
            given = dict(zip(model.equations.parameter_names, points[:, which_set], strict=True))
            firsts = (which_draw if draws > 1 else which_draw[:1]) * trials
            rows = design.rows.ravel()
            found[chunk] = _last_predictions(model, given, rows, firsts, firsts + trials)
    except InputError:
        return np.full(sets, np.nan)
    found[~(np.abs(found) <= design.limit)] = np.nan
    return np.asarray(found.reshape(sets, draws).mean(axis=1))


@np.errstate(all="ignore")
def last_predictions_at(design: DrawnDesign, points: Array, count: int) -> Array:
    """Return the last few predictions of a design with no luck, as [trial, set], or else 0."""
    model, rows, found = design.model, design.rows[0], np.zeros((count, points.shape[1]))
    with suppress(InputError):  # the equations may not suit this number of cues
        for chunk in chunks(model, points.shape[1]):
            given = dict(zip(model.equations.parameter_names, points[:, chunk], strict=True))
            lanes = Lanes(model, given, rows, np.arange(len(rows))[:, None])
            each = [lanes.prediction(lanes.run(trial)) for trial in range(len(rows))]
            for place, predicted in enumerate(each[-count:]):
                found[place, chunk] = predicted
    return found


@np.errstate(all="ignore")
def _last_predictions(
    model: Model, given: Mapping[str, Any], rows: Array, firsts: Array, stops: Array
) -> Array:
    """Run each lane through its stretch of the rows, and return its prediction on the last."""
    lanes, lengths = Lanes(model, given, rows, stretches(firsts, stops)), stops - firsts
    found, ends = np.array(np.nan), set(lengths.tolist())
    for trial in range(max(ends)):
        values = lanes.run(trial)
        if trial + 1 in ends:
            found = np.where(lengths == trial + 1, lanes.prediction(values), found)
    return found
