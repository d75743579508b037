"""A task in Python draws all its payouts beforehand. This module gives a player its trials."""

from collections.abc import Sequence

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import draw
from reward_lab.engine.tasks.schedules import reflected
from reward_lab.tui.course.games.saved import PRACTICE_TRIALS, GameFile


class DrawnTrials:
    """These are a game's rows, with the practice first. No choice changes a later trial."""

    def __init__(self, experiment: Experiment, trials: int) -> None:
        self._experiment = experiment
        practice = _practice_rows(experiment, experiment.task.options(experiment.settings))
        self.practice = len(practice)
        self.rows: Array = np.concatenate([practice, draw(experiment, range(1)).rows[:trials]])

    def present(self, index: int) -> None:
        """Do nothing, as all that a trial shows has been drawn."""

    def answer(self, index: int, moves: Sequence[int]) -> None:
        """Write the task's answer to the latest of a trial's choices."""
        self._experiment.task.respond(self.rows[index], moves, self._experiment.values)

    def carry_on_from(self, file: GameFile) -> None:
        """Take the answered trials from a file, and make the others follow on from them."""
        for part in slice(None, self.practice), slice(self.practice, None):
            _join_to_played(self._experiment, self.rows[part], file.rows[part])
        file.copy_into(self.rows)
        if "stimuli_first" in file.task.columns and "stimuli_first" not in file.columns:
            self.rows["stimuli_first"] = 0  # the file could not record that the ships changed sides


def _practice_rows(experiment: Experiment, options: int) -> Array:
    """Return the first trials of a second agent, whose draws differ from the real game's."""
    rows = draw(experiment, range(1, 2)).rows[:PRACTICE_TRIALS]
    if "block" in experiment.task.columns:
        rows["block"] = 0  # the real blocks are counted from 1
    if "payouts" in experiment.task.payouts:
        # A bandit's arms change places on every trial, so that practice does not reveal the best.
        for row in rows:
            for arms in row["payouts"], row["chances"]:
                arms[:options] = np.roll(arms[:options], row["trial"])
    return rows


def _join_to_played(experiment: Experiment, drawn: Array, played: Array) -> None:
    """Alter the drawn trials that are still to come, so that they follow on from those played.

    NumPy does not promise that a seed gives the same draws in every release. If they have changed,
    what the player has learned must stay true: payouts drift on from where they were, and each
    stimulus keeps its answer. If they have not changed, this alters nothing.
    """
    if not 0 < len(played) < len(drawn):
        return
    if "correct_action" in experiment.task.payouts:
        _keep_correct_actions(drawn, played)
    elif "payouts" in experiment.task.payouts:
        _continue_arms(experiment, drawn, played)
    elif "drift" in experiment.settings:
        _continue_drift(experiment, drawn, played)


def _continue_drift(experiment: Experiment, drawn: Array, played: Array) -> None:
    """Shift each of a two-step task's drifting payouts to start from its last played value."""
    settings, done = experiment.settings, len(played)
    for name in experiment.task.payouts:
        shift = np.nan_to_num(played[name][-1] - drawn[name][done - 1])
        if shift:
            payouts = reflected(drawn[name][done:] + shift, (settings["low"], settings["high"]))
            drawn[name][done:] = np.rint(payouts) if settings.get("whole_points") else payouts


def _continue_arms(experiment: Experiment, drawn: Array, played: Array) -> None:
    """Shift a bandit's expected rewards to the end of their phase, and its payouts with them."""
    done, scale = len(played), experiment.scale()
    shift = np.nan_to_num(played["chances"][-1] - drawn["chances"][done - 1])
    if not shift.any():
        return
    phase = drawn["phase"][done - 1]  # counted from 1
    trials_left = int((drawn["phase"][done:] == phase).sum())
    ahead = drawn[done : done + trials_left]
    expected = reflected(ahead["chances"] + shift, scale)
    if experiment.settings["phases"][phase - 1].sd is None:
        # `luck` draws an agent's choice. A person needs none, so it can draw the payout here.
        wins = scale.low + scale.span * ahead["luck"][:, None] < expected
        payouts = np.where(wins, scale.high, scale.low)
        ahead["payouts"] = np.where(np.isnan(expected), np.nan, payouts)
    else:
        ahead["payouts"] += expected - ahead["chances"]
    ahead["chances"] = expected


def _keep_correct_actions(drawn: Array, played: Array) -> None:
    """Give each stimulus of the current set-size block the answer that it has had so far."""
    number, size = played["block"][-1], int(played["set_size"][-1])
    block = drawn[drawn["block"] == number]
    seen = played[played["block"] == number]
    answers = np.zeros(size, int)
    answers[block["stimulus"]] = block["correct_action"]
    answers[seen["stimulus"]] = seen["correct_action"]
    # The current round must still show each stimulus once.
    round_start = len(seen) // size * size
    this_round = block["stimulus"][round_start : round_start + size]
    unseen = [stimulus for stimulus in this_round if stimulus not in seen["stimulus"][round_start:]]
    ahead = drawn[len(played) : len(played) + len(block) - len(seen)]
    ahead["stimulus"][: len(unseen)] = unseen[: len(ahead)]
    ahead["correct_action"] = answers[ahead["stimulus"]]
