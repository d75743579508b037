"""This module gives a written task's measures for one player, and for agents to compare with."""

import functools
import math
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Scale, blank_rows
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.engine.equations.measures import Measure
from reward_lab.engine.simulation.behaviour import tally_each
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import behave, draw
from reward_lab.engine.tasks.task import Task
from reward_lab.engine.tasks.written import playing
from reward_lab.engine.tasks.written.cells import cell_labels
from reward_lab.tui.course.games.intervals import NO_INTERVAL, Proportion, mean_interval
from reward_lab.tui.course.games.played import PlayedGame

PERCENTILES = (10, 25, 50, 75, 90)
MOST_AGENTS, FEWEST_AGENTS = 200, 10
AGENT_TRIALS = 40_000  # of all the agents together, unless that would make them too few
FEWEST_WITH_VALUE = 5  # agents, before their percentiles or their mean is shown
LONGEST_TABLE = 6  # a measure that is grouped by a number with more values is a curve


class PlayerCell(NamedTuple):
    """This is one player's mean in one cell of a measure."""

    name: str  # such as accuracy_0
    label: str  # of the cell alone, such as "go to win". It is empty if the measure has no others
    value: float  # NaN if no trial counted
    interval: Range
    trials: int
    chance: float  # the mean of agents that choose at random


class PlayerMeasure(NamedTuple):
    """This is one player's result on one of the task's measures."""

    measure: Measure
    cells: list[PlayerCell]
    is_share: bool  # each trial counts 0 or 1

    @property
    def is_curve(self) -> bool:
        """This says whether the cells are many points along one number, such as the trial."""
        if len(self.measure.by) != 1 or len(self.cells) <= LONGEST_TABLE:
            return False
        return not any(map(str.isalpha, "".join(self.measure.by[0].labels)))


def player_measures(game: PlayedGame) -> list[PlayerMeasure]:
    """Return the measures that the game's task declares. A share has Wilson's interval."""
    task, values = game.experiment.task, game.experiment.values
    sliders = tuple((one.name, values[one.name]) for one in task.parameters)
    chances, are_shares = _guessing(task, sliders, game.data.scale)
    trials = task.declared_tally(game.data.options).counted_trials(game.data, values)
    results, first = [], 0
    for measure, counted, may_be_share in zip(task.declared, trials, are_shares, strict=True):
        is_share = may_be_share and _are_flags(counted.values)
        cells = []
        for place, (name, label) in enumerate(zip(measure.cells, _labels(measure), strict=True)):
            own = counted.values[counted.cells == first + place]
            value, interval = _mean(own, is_share)
            cells.append(PlayerCell(name, label, value, interval, len(own), chances[first + place]))
        results.append(PlayerMeasure(measure, cells, is_share))
        first += len(cells)
    return results


def _labels(measure: Measure) -> list[str]:
    return [label.removeprefix(measure.label).removeprefix(": ") for label in cell_labels(measure)]


def _are_flags(values: Array) -> bool:
    return bool(np.isin(values, (0, 1)).all())


def _mean(values: Array, is_share: bool) -> tuple[float, Range]:
    if not len(values):
        return math.nan, NO_INTERVAL
    if is_share:
        proportion = Proportion(int(values.sum()), len(values))
        return proportion.share, proportion.interval
    return float(values.mean()), mean_interval(values)


def _agent_count(trials: int) -> int:
    return min(max(AGENT_TRIALS // trials, FEWEST_AGENTS), MOST_AGENTS)


@functools.lru_cache(maxsize=32)
def _guessing(
    task: Task, sliders: tuple[tuple[str, float], ...], scale: Scale
) -> tuple[list[float], list[bool]]:
    """Return each cell's mean for agents that guess, and whether each measure was only 0 or 1."""
    assert task.world
    trials, values = int(np.array(task.world.constants["trials"])), dict(sliders)
    agents = _agent_count(trials)
    rows = blank_rows((agents, trials), task.row)
    task.draw({}, np.random.default_rng(0), rows)
    playing.guess(task, values, scale, rows)
    data = Dataset(rows.ravel(), np.arange(agents + 1) * trials, [""] * agents, scale)
    tally = task.declared_tally(task.world.actions)
    sums, counts = tally(data, values, compiled=False)
    has_enough = (counts > 0).sum(axis=0) >= FEWEST_WITH_VALUE
    means = np.where(has_enough, sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1), np.nan)
    return means.tolist(), [_are_flags(one.values) for one in tally.counted_trials(data, values)]


def agent_percentiles(experiment: Experiment) -> Array:
    """Return the `PERCENTILES` of the first learner's agents, as [cell, percentile].

    Each agent has as many trials as the game, so their spread holds as much luck as a player's
    result does. A cell that few agents have a value in is NaN.
    """
    experiment = experiment.one_per_learner()[0]
    agents = draw(experiment, range(_agent_count(experiment.trials)))
    behave(experiment, agents)
    sums, counts = tally_each(experiment, agents)
    percentiles = np.full((sums.shape[1], len(PERCENTILES)), np.nan)
    for cell, (own_sums, own_counts) in enumerate(zip(sums.T, counts.T, strict=True)):
        has_value = own_counts > 0
        if has_value.sum() >= FEWEST_WITH_VALUE:
            means = own_sums[has_value] / own_counts[has_value]
            percentiles[cell] = np.percentile(means, PERCENTILES)
    return percentiles
