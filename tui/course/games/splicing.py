"""Joining the trials still to come onto those in a file.

NumPy does not promise that a seed gives the same draws in every release. If they have changed,
what the player has learned must stay true: payouts drift on from where they were, and a stimulus
keeps its answer. If they have not, this changes nothing.
"""

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks.schedules import reflected


def splice(experiment: Experiment, drawn: Array, played: Array) -> None:
    """Alter, in place, the part of `drawn` that lies beyond as many rows as were played."""
    if not 0 < len(played) < len(drawn):
        return
    if "correct_action" in experiment.task.payouts:
        _keep_answers(drawn, played)
    elif "payouts" in experiment.task.payouts:
        _walk_on(experiment, drawn, played)
    elif "drift" in experiment.settings:
        _drift_on(experiment, drawn, played)


def _drift_on(experiment: Experiment, drawn: Array, played: Array) -> None:
    limits, done = (experiment.settings["low"], experiment.settings["high"]), len(played)
    for name in experiment.task.payouts:
        if jump := np.nan_to_num(played[name][-1] - drawn[name][done - 1]):
            path = reflected(drawn[name][done:] + jump, limits)
            drawn[name][done:] = np.rint(path) if experiment.settings.get("whole_points") else path


def _walk_on(experiment: Experiment, drawn: Array, played: Array) -> None:
    """A bandit's arms, to the end of their phase. Payouts must follow their levels."""
    done, scale, number = len(played), experiment.scale(), drawn["phase"][len(played) - 1]
    jump = np.nan_to_num(played["chances"][-1] - drawn["chances"][done - 1])
    ahead = drawn[done : done + int((drawn["phase"][done:] == number).sum())]
    if not jump.any():
        return
    levels = reflected(ahead["chances"] + jump, scale)
    if experiment.settings["phases"][number - 1].sd is None:
        wins = scale.low + scale.span * ahead["luck"][:, None] < levels  # a player uses no luck
        ahead["payouts"] = np.where(np.isnan(levels), np.nan, np.where(wins, scale.high, scale.low))
    else:
        ahead["payouts"] += levels - ahead["chances"]
    ahead["chances"] = levels


def _keep_answers(drawn: Array, played: Array) -> None:
    number, size = played["block"][-1], int(played["set_size"][-1])
    block, seen = drawn[drawn["block"] == number], played[played["block"] == number]
    answers = np.zeros(size, int)
    for rows in block, seen:
        answers[rows["stimulus"]] = rows["correct_action"]
    # The round under way must still show each stimulus once.
    first = len(seen) // size * size
    rest = [s for s in block["stimulus"][first : first + size] if s not in seen["stimulus"][first:]]
    ahead = drawn[len(played) : len(played) + len(block) - len(seen)]
    ahead["stimulus"][: len(rest)] = rest[: len(ahead)]
    ahead["correct_action"] = answers[ahead["stimulus"]]
