"""A saved game as data, and a class's games as one group."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.inference.group.fit import fit_group
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.people.problem import problems
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.loading import builtins
from reward_lab.tui.course.games.contrasts import CONTRASTS, Contrast
from reward_lab.tui.course.games.saved import Saved

GROUP_MINUTES = 2  # a class is waiting


class Played(NamedTuple):
    participant: str
    experiment: Experiment
    data: Dataset  # the trials that count
    practice: int
    planned: int | None  # the first release's files do not say

    @property
    def score(self) -> float:
        return float(self.data.rows["reward"].sum())

    @property
    def contrasts(self) -> list[Contrast]:
        return CONTRASTS[self.experiment.task.name](self.data.rows, self.data.scale.midpoint)


def played(saved: Saved, experiment: Experiment | None = None) -> Played:
    if saved.practice.all():
        raise InputError(f"{saved.path}: has only practice trials.")
    if experiment is None:
        experiment = saved.design.scenario.experiment if saved.design else _likeliest(saved)
    return Played(
        saved.participant,
        experiment,
        _as_data(experiment, saved),
        int(saved.practice.sum()),
        saved.design.trials if saved.design else None,
    )


def _likeliest(saved: Saved) -> Experiment:
    """The first built-in of its task whose rewards it could have come from."""
    rewards = saved.rows["reward"]
    for experiment in (known.experiment for known in builtins() if known.task is saved.task):
        low, high = experiment.scale()
        if low <= rewards.min() and rewards.max() <= high:
            return experiment
    raise InputError(f"{saved.path}: has rewards on a scale of its own. Use `reward-lab fit`.")


def group_estimate(games: Sequence[Played], jobs: int | None = None) -> GroupFit:
    """Of two or more games of one task, with the task's own learner."""
    rows, first = [game.data.rows for game in games], games[0]
    data = Dataset(
        np.concatenate(rows),
        np.cumsum([0, *map(len, rows)]),
        [str(place) for place in range(len(games))],
        first.data.scale,
        options=max(game.data.options for game in games),
    )
    problem = problems(first.experiment, data, [], {}, prior=False)[0]
    return fit_group(problem, data, minutes=GROUP_MINUTES, jobs=jobs)


def _as_data(experiment: Experiment, saved: Saved) -> Dataset:
    """Its coding and scale are the game's own, so nothing need be inferred from the trials."""
    rows = saved.rows[~saved.practice]
    if "block" in saved.columns:
        rows["fresh"][1:] = np.diff(rows["block"]) != 0
    options = experiment.model().options
    if any((rows[move.column] >= options).any() for move in saved.task.moves):
        raise InputError(f"{saved.path} is damaged: it has a choice that was not on offer.")
    starts, scale = np.array([0, len(rows)]), experiment.scale()
    return Dataset(rows, starts, [saved.participant], scale, options=options)
