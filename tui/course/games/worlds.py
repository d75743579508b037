"""A written task runs its equations as a person chooses. This module gives a player its trials."""

from collections.abc import Iterable, Sequence

import numpy as np

from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.description import Draw
from reward_lab.engine.equations.world import DRAWS_FIELD
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import draw
from reward_lab.engine.tasks.written import playing
from reward_lab.tui.course.games.saved import PRACTICE_TRIALS, GameFile


class WorldTrials:
    """These are a game's rows, with the practice first. Each real one is filled in as it comes.

    The world's memory is never stored. It follows from the luck and the choices of the real trials
    so far, and so the practice cannot disturb it.
    """

    def __init__(self, experiment: Experiment, trials: int) -> None:
        self._task = experiment.task
        self._world = experiment.task, experiment.values, experiment.scale()
        real = draw(experiment, range(1)).rows[:trials]
        # A maze needs no practice, and any move in it would show a part of the map.
        practice = real[:0] if self._task.kind == "maze" else self._practice_rows(experiment)
        self.practice = len(practice)
        self.rows: Array = np.concatenate([practice, real])

    def _practice_rows(self, experiment: Experiment) -> Array:
        """Return the first trials of an agent that guesses, with the results of random others.

        A result then depends neither on what is shown nor on the choice, so it teaches nothing.
        """
        task, guessed = self._task, draw(experiment, range(1, 2)).rows
        playing.guess(*self._world, guessed)
        playing.follow(*self._world, guessed)  # a mistake in the task shows before anyone plays
        rows = guessed[:PRACTICE_TRIALS].copy()
        with_results = guessed[~guessed["probe"]] if not guessed["probe"].all() else guessed
        others = np.random.default_rng(experiment.seed).choice(with_results, len(rows))
        for name in task.columns:
            if task.names[name].after:
                rows[name] = others[name]
        return rows

    def present(self, index: int) -> None:
        """Fill in what a trial shows before the choice."""
        if index >= self.practice:
            playing.present(*self._world, self.rows[self.practice : index + 1])

    def answer(self, index: int, moves: Sequence[int]) -> None:
        """Write a trial's choice, and all that follows from it."""
        [action] = moves
        if action not in playing.on_offer(self._task, self.rows[index]):
            raise InputError(f"this trial does not offer action {action}.")
        if index < self.practice:
            self.rows["action"][index] = action
            return
        so_far = self.rows[self.practice : index + 1].copy()  # the answered ones must not change
        so_far["action"][-1] = action
        playing.follow(*self._world, so_far)
        self.rows[index] = so_far[-1]

    def carry_on_from(self, file: GameFile) -> None:
        """Take the answered trials and their luck from a file, and make the others follow on."""
        file.copy_into(self.rows)
        played, real = file.rows[self.practice :], self.rows[self.practice :]
        if 0 < len(played) < len(real):
            _join_luck(playing.draws(self._task), real[DRAWS_FIELD], played[DRAWS_FIELD])
            with located(str(file.path)):
                playing.follow(*self._world, real[: len(played)].copy())


def _join_luck(draws: Iterable[Draw], drawn: Array, played: Array) -> None:
    """Put the played trials' luck in place of the drawn, and make the rest agree with it.

    NumPy does not promise that a seed gives the same draws in every release. If they have changed,
    a deck that is partly dealt must still give its other cards. Otherwise this alters nothing.
    """
    done = len(played)
    for one in draws:
        if one.cards and not one.is_in_start:
            [cell], first = one.cells, done - done % one.cards
            deck = drawn[first : first + one.cards, cell]
            undealt, ahead = deck[~np.isin(deck, played[first:, cell])], deck[done - first :]
            ahead[:] = undealt[: len(ahead)]
    drawn[:done] = played
