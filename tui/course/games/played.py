"""A played game becomes data here, which can be measured and fitted."""

from collections.abc import Hashable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.loading import builtins
from reward_lab.tui.course.games.contrasts import PlayerContrast, player_contrasts
from reward_lab.tui.course.games.design import slider_values
from reward_lab.tui.course.games.saved import GameFile


class PlayedGame(NamedTuple):
    """This is one player's game as data that can be fitted."""

    participant: str
    title: str
    experiment: Experiment
    data: Dataset  # without the practice trials
    contrasts: list[PlayerContrast]  # a written task has its measures instead
    practice: int  # how many practice trials there were
    planned: int | None  # how many real trials the whole game has. Files of 0.1.0 do not say

    @property
    def score(self) -> float:
        return score_of(self.experiment.task, self.data.rows)

    @property
    def name(self) -> str:
        """This names the game for a class. All mazes are one task, so theirs is a title."""
        task = self.experiment.task
        return self.title if task.kind == "maze" else task.name

    @property
    def task_key(self) -> Hashable:
        """This is equal for two games if their players can be pooled.

        A name is not enough for a written task, as two files can share one. Their words, their
        learners and their lengths may differ, but not their equations or their settings.
        """
        experiment, task = self.experiment, self.experiment.task
        if not task.definition:
            return task.name, self.data.scale
        rules = replace(task.definition, title="", about="", instructions="", learners=())
        settings = [item for item in experiment.settings.items() if item[0] != "trials"]
        return (
            replace(rules, settings=(), layouts=(), builtin=False),
            task.row,
            *settings,
            *slider_values(experiment),
        )


def score_of(task: Task, rows: Array) -> float:
    """Return the sum of the rewards that a player saw. A probe's would tell its result."""
    return float(seen_rewards(task, rows).sum())


def seen_rewards(task: Task, rows: Array) -> Array:
    """Return what each trial added to the score, which for a probe is nothing."""
    return np.where(rows[task.probe], 0, rows["reward"]) if task.probe else rows["reward"]


def played_game(file: GameFile) -> PlayedGame:
    """Return a game's file as data, with the experiment that it was played in."""
    if file.practice.all():
        raise InputError(f"{file.path}: has only practice trials.")
    experiment = file.design.scenario.experiment if file.design else _builtin_experiment(file)
    data = _as_data(file, experiment)
    return PlayedGame(
        participant=file.participant,
        title=file.design.scenario.title if file.design and file.task.world else file.task.title,
        experiment=experiment,
        data=data,
        contrasts=player_contrasts(file.task.kind, data),
        practice=int(file.practice.sum()),
        planned=file.design.trials if file.design else None,
    )


def _builtin_experiment(file: GameFile) -> Experiment:
    """Return the first built-in experiment of the file's task that could have paid its rewards."""
    rewards = file.rows["reward"]
    for scenario in builtins():
        if scenario.task is file.task:
            scale = scenario.experiment.scale()
            if scale.low <= rewards.min() and rewards.max() <= scale.high:
                return scenario.experiment
    raise InputError(f"{file.path}: has rewards on a scale of its own. Use `reward-lab fit`.")


def _as_data(file: GameFile, experiment: Experiment) -> Dataset:
    """Return the real trials. Their coding and scale are the game's, so nothing is inferred."""
    rows = file.rows[~file.practice]
    if "block" in file.columns and not file.task.world:
        rows["fresh"][1:] = np.diff(rows["block"]) != 0
    options = experiment.model().options
    if any((rows[move.column] >= options).any() for move in file.task.choice_stages):
        raise InputError(f"{file.path} is damaged: it has a choice that the game does not offer.")
    starts = np.array([0, len(rows)])
    return Dataset(rows, starts, [file.participant], experiment.scale(), options=options)
