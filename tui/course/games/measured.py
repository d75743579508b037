"""This module gives a written task's measures for one player, and for agents to compare with."""

import math
from typing import NamedTuple

import numpy as np

from reward_lab.charts.measures import FEWEST_CURVE_POINTS, is_numbered, is_share
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.engine.equations.formulas import names_in
from reward_lab.engine.equations.measures import Measure
from reward_lab.engine.simulation.behaviour import tally_each
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import behave, draw
from reward_lab.engine.tasks.written import playing
from reward_lab.engine.tasks.written.cells import cell_labels
from reward_lab.tui.course.games.intervals import NO_INTERVAL, Proportion, mean_interval
from reward_lab.tui.course.games.played import PlayedGame, seen_rewards

PERCENTILES = (10, 25, 50, 75, 90)
MOST_AGENTS, FEWEST_AGENTS = 200, 10
AGENT_TRIALS = 40_000  # of all the agents together, unless that would make them too few
FEWEST_TIME_POINTS = 4  # make a curve, if they are blocks of trials
FEWEST_WITH_VALUE = 5  # agents, before their percentiles or their mean is shown


class PlayerCell(NamedTuple):
    """This is one player's mean in one cell of a measure."""

    name: str  # such as accuracy_0
    label: str  # of the cell alone, such as "go to win". It is empty if the measure has no others
    value: float  # NaN if no trial counted
    interval: Range
    trials: int


class PlayerMeasure(NamedTuple):
    """This is one player's result on one of the task's measures."""

    measure: Measure
    cells: list[PlayerCell]
    is_share: bool  # each trial counts 0 or 1

    @property
    def is_curve(self) -> bool:
        """This says whether the cells are many points along one number, such as the trial."""
        by = self.measure.by
        if len(by) != 1 or not is_numbered(by[0]):
            return False
        is_over_time = "t" in names_in("by", by[0].formula)
        return len(self.cells) >= (FEWEST_TIME_POINTS if is_over_time else FEWEST_CURVE_POINTS)


def player_measures(game: PlayedGame) -> list[PlayerMeasure]:
    """Return the measures that the game's task declares. A share has Wilson's interval."""
    task, values = game.experiment.task, game.experiment.values
    trials = task.declared_tally(game.data.options).counted_trials(game.data, values)
    results, first = [], 0
    for measure, counted in zip(task.declared, trials, strict=True):
        are_flags = is_share(task, measure) and bool(np.isin(counted.values, (0, 1)).all())
        cells = []
        for place, (name, label) in enumerate(zip(measure.cells, _labels(measure), strict=True)):
            own = counted.values[counted.cells == first + place]
            cells.append(PlayerCell(name, label, *_mean(own, are_flags), len(own)))
        results.append(PlayerMeasure(measure, cells, are_flags))
        first += len(cells)
    return results


def _labels(measure: Measure) -> list[str]:
    return [label.removeprefix(measure.label).removeprefix(": ") for label in cell_labels(measure)]


def _mean(values: Array, are_flags: bool) -> tuple[float, Range]:
    if not len(values):
        return math.nan, NO_INTERVAL
    if are_flags:
        proportion = Proportion(int(values.sum()), len(values))
        return proportion.share, proportion.interval
    return float(values.mean()), mean_interval(values)


def _drawn_agents(experiment: Experiment) -> Dataset:
    agents = min(max(AGENT_TRIALS // experiment.trials, FEWEST_AGENTS), MOST_AGENTS)
    return draw(experiment, range(agents))


class Guessing(NamedTuple):
    """This is what agents that choose at random get, on average."""

    means: dict[str, float]  # of each measure's cells, but not of one that few have a value in
    rewards: Array  # on each trial


def simulate_guessing(experiment: Experiment) -> Guessing:
    task, agents = experiment.task, _drawn_agents(experiment)
    by_agent = agents.rows.reshape(len(agents.people), -1)
    playing.guess(task, experiment.values, agents.scale, by_agent)
    sums, counts = tally_each(experiment, agents, compiled=False)
    means = {
        cell: float(own_sums.sum() / own_counts.sum())
        for cell, own_sums, own_counts in zip(task.measures, sums.T, counts.T, strict=True)
        if np.count_nonzero(own_counts) >= FEWEST_WITH_VALUE
    }
    return Guessing(means, seen_rewards(task, by_agent).mean(axis=0))


def agent_percentiles(experiment: Experiment) -> Array:
    """Return the `PERCENTILES` of the first learner's agents, as [cell, percentile].

    Each agent has as many trials as the game, so their spread holds as much luck as a player's
    result does. A cell that few agents have a value in is NaN.
    """
    experiment = experiment.one_per_learner()[0]
    agents = _drawn_agents(experiment)
    behave(experiment, agents)
    sums, counts = tally_each(experiment, agents)
    percentiles = np.full((sums.shape[1], len(PERCENTILES)), np.nan)
    for cell, (own_sums, own_counts) in enumerate(zip(sums.T, counts.T, strict=True)):
        has_value = own_counts > 0
        if has_value.sum() >= FEWEST_WITH_VALUE:
            means = own_sums[has_value] / own_counts[has_value]
            percentiles[cell] = np.percentile(means, PERCENTILES)
    return percentiles
