"""A saved game as data, and a class's games as one group."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from reward_lab.engine.dataset import Dataset
from reward_lab.engine.errors import InputError
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.fitting.problem import problems
from reward_lab.engine.group.fit import fit_group
from reward_lab.engine.group.posterior import GroupFit
from reward_lab.scenarios.games.contrasts import CONTRASTS, Contrast
from reward_lab.scenarios.games.saved import Saved
from reward_lab.scenarios.loading import builtins
from reward_lab.scenarios.scenario import Scenario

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


def played(saved: Saved) -> Played:
    if saved.practice.all():
        raise InputError(f"{saved.path}: has only practice trials.")
    experiment = saved.design.scenario.experiment if saved.design else _likeliest(saved)
    return Played(
        saved.participant,
        experiment,
        as_data(experiment, saved.path),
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


def as_data(experiment: Experiment, path: Path) -> Dataset:
    """Read as `--data` would read it, on the scale that the game was played on."""
    data = Scenario("", experiment).with_files([path]).read_data()
    assert data
    return replace(data, scale=experiment.scale())
