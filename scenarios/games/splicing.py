"""Joining the trials still to come onto those in a file.

NumPy does not promise that a seed gives the same draws in every release. If they have changed,
what the player has learned must stay true: payouts drift on from where they were, and a stimulus
keeps its answer. If they have not, this changes nothing.
"""

import numpy as np

from reward_lab.engine.experiment import Experiment
from reward_lab.engine.numerics import Array
from reward_lab.engine.schedules import reflected


def splice(experiment: Experiment, drawn: Array, played: Array) -> None:
    """Alter, in place, the part of `drawn` that lies beyond as many rows as were played."""
    if not 0 < len(played) < len(drawn):
        return
    if "correct_action" in experiment.task.payouts:
        _keep_answers(drawn, played)
    elif "drift" in experiment.settings:
        _drift_on(experiment, drawn, played)


def _drift_on(experiment: Experiment, drawn: Array, played: Array) -> None:
    limits, done = (experiment.settings["low"], experiment.settings["high"]), len(played)
    for name in experiment.task.payouts:
        if jump := np.nan_to_num(played[name][-1] - drawn[name][done - 1]):
            path = reflected(drawn[name][done:] + jump, limits)
            drawn[name][done:] = np.rint(path) if experiment.settings.get("whole_points") else path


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
