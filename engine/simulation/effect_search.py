"""This module searches a learner's parameters for settings at which it shows each effect.

A Latin hypercube within the sliders' ends gives the share of that space which shows an effect.
An effect that none of it shows is then looked for at the ends of the ranges, and around the best
setting so far. So "never" means that no setting that was tried shows it, and is not a proof.
"""

import math
from collections.abc import Sequence
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.core.work import on_progress
from reward_lab.engine.simulation.effects import (
    SHOWN_FROM,
    ClassicEffect,
    DrawnDesign,
    drawn_design,
    drawn_designs,
    last_predictions_at,
    predictions_at,
    scores,
)
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks.schedules import CuePhase, Design

SETTINGS, SETTINGS_IN_TIME, SETTINGS_WITH_LUCK = 1024, 256, 48  # in the hypercube
REPEATS, SWING = 12, 0.01  # after so many like trials, a turn of this size is an oscillation
NEARBY = 0.1  # the sd of a step from the best setting, as a share of each range
CLEARLY = 2 * SHOWN_FROM  # a setting that is offered shows this much, if any does


class Search(NamedTuple):
    """What a search found about one effect."""

    share: float  # of the parameter space that shows it
    tried: int  # how many settings
    points: Array  # the settings that show it, as [parameter, setting]
    sizes: Array  # of the effect at those
    only_swinging: bool = False  # the prediction swings at each. Otherwise, such are left out


def search(experiment: Experiment, effects: Sequence[ClassicEffect]) -> list[Search]:
    """Search the parameters of an experiment's only learner. Their present values play no part."""
    designs, pairs = drawn_designs(experiment, effects)
    rng, report = np.random.default_rng(0), on_progress.get()
    most = SETTINGS_IN_TIME if experiment.model().is_timed else SETTINGS
    shape = len(experiment.parameters), most
    cube = (rng.random(shape).argsort(axis=1) + rng.random(shape)) / most
    # Here each parameter is at its lower end, at its upper end, or in between.
    edges = np.clip(rng.uniform(-1, 2, (shape[0], most // 2)), 0, 1)
    known: dict[tuple[int, int], Array] = {}  # several effects share a design

    found = []
    for done, pair in enumerate(pairs.tolist()):
        report(done, len(pairs))
        count = SETTINGS_WITH_LUCK if any(len(designs[n].rows) > 1 for n in pair) else most
        places = np.hstack([cube[:, :count], edges[:, : count // 2]])
        points = _settings_at(experiment, places)
        for number in pair:
            if (number, count) not in known:
                known[number, count] = predictions_at(designs[number], points)
        sizes = known[pair[0], count] - known[pair[1], count]
        hits = int(np.count_nonzero(sizes[:count] >= SHOWN_FROM))

        best = np.nan_to_num(sizes, nan=-np.inf).argmax()
        if 1e-9 < sizes[best] < SHOWN_FROM:  # an effect that is never above 0 has no slope to climb
            steps = rng.normal(0, NEARBY, (shape[0], count // 2))
            nearby = _settings_at(experiment, np.clip(places[:, [best]] + steps, 0, 1))
            more, less = (predictions_at(designs[number], nearby) for number in pair)
            points, sizes = np.hstack([points, nearby]), np.append(sizes, more - less)
        shows = sizes >= SHOWN_FROM
        # A region that the hypercube missed is counted as half of one of its settings.
        share = max(hits, 0.5) / count if shows.any() else 0.0
        steady = shows.copy()
        steady[shows] = ~_swings(experiment, [designs[n] for n in pair], points[:, shows])
        only_swinging = bool(shows.any() and not steady.any())
        kept = shows if only_swinging else steady
        found.append(Search(share, len(sizes), points[:, kept], sizes[kept], only_swinging))
    return found


def _swings(experiment: Experiment, designs: Sequence[DrawnDesign], points: Array) -> Array:
    """Tell at which settings the prediction goes to and fro while one compound is rewarded."""
    if not points.shape[1]:
        return np.zeros(0, bool)
    size = max(int(design.rows["cues"].sum(axis=-1).max()) for design in designs)
    phases = (CuePhase(REPEATS, (f"{ascii_uppercase[:size]}+",)),)
    alone = experiment.with_designs([Design("", phases)])
    last_three = last_predictions_at(drawn_design(alone), points, 3)
    earlier, later = np.diff(last_three, axis=0)
    return np.asarray(~np.isfinite(later) | ((earlier * later < 0) & (np.abs(later) > SWING)))


def _ends(experiment: Experiment) -> Array:
    ends = [experiment.slider_ends(one, experiment.scale()) for one in experiment.parameters]
    return np.reshape(ends, (-1, 2))


def _settings_at(experiment: Experiment, places: Array) -> Array:
    """Return round values that lie these shares of the way along each slider."""
    points = np.empty_like(places)
    for row, (low, high) in enumerate(_ends(experiment).tolist()):
        if experiment.parameters[row].integer:
            values = np.floor(low + places[row] * (high - low + 1))
        else:
            decimals = 2 - math.floor(math.log10(high - low or 1))
            values = (low + places[row] * (high - low)).round(decimals)
        points[row] = values.clip(low, high)
    return points


def setting_that_shows(experiment: Experiment, effect: ClassicEffect, found: Search) -> Values:
    """Return values near the present ones that show the effect. Few of them differ."""
    now = experiment.all_values(experiment.scale())
    least = CLEARLY if found.sizes.max() >= CLEARLY else SHOWN_FROM
    points = found.points[:, found.sizes >= least]
    spans = np.maximum(np.diff(_ends(experiment)), 1e-12)
    distances = np.abs((points - np.reshape([*now.values()], (-1, 1))) / spans).sum(axis=0)
    setting = dict(zip(now, points[:, distances.argmin()].tolist(), strict=True))
    for name, value in now.items():
        restored = setting | {name: value}
        [score] = scores(experiment.with_values(restored), [effect])
        if score.is_shown and score.size >= least:
            setting = restored
    return setting
