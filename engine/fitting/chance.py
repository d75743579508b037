"""Is a fit better than `no-learning`'s? A likelihood-ratio test, calibrated by simulation.

The χ² distribution does not apply: with no learning, a learner's other parameters are undefined.
"""

import math
import threading
from dataclasses import replace

from reward_lab.engine.behaviour import like_model
from reward_lab.engine.fitting.problem import Problem, pose
from reward_lab.engine.fitting.search import Optimum, best
from reward_lab.engine.fitting.simulated import agent

LEVEL = 0.05
SIMULATED = (10, 25, 50, 100, 200, 400)  # as few of these as settle the matter
LONGEST = 512  # trials; past this the ratio's distribution hardly changes


class ChanceTest:
    """For one variant. Its simulated non-learners are the same whoever else is being fitted."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._gains: dict[int, list[float]] = {}  # by number of trials
        self._lock = threading.Lock()

    def passes(self, optimum: Optimum, trials: int) -> bool:
        """`optimum` is of the likelihood alone."""
        gain = _gain(optimum)
        if gain <= 1e-6 or 2 * gain > _chi_square_99(len(optimum.point)):
            return gain > 1e-6
        length = min(2 ** round(math.log2(trials)), LONGEST)
        for count in SIMULATED:
            share = sum(other >= gain for other in self._null_gains(length, count)) / count
            if abs(math.sqrt(share) - math.sqrt(LEVEL)) * 2 * math.sqrt(count) > 3:
                break  # three standard errors from the level
        return share < LEVEL

    def _null_gains(self, length: int, count: int) -> list[float]:
        with self._lock:
            gains = self._gains.setdefault(length, [])
            if len(gains) < count:
                problem = self._problem
                design = replace(like_model(problem.experiment, problem.model), seed=0)
                if "trials" in design.settings:
                    design = design.with_settings({"trials": length})
                learner = pose(design, None, problem.variant, problem.fixed, prior=False)
                null = learner.baseline
                unbiased = null.experiment.defaults | dict(null.variant.fixed)
                for number in range(len(gains), count):
                    rows = agent(null.experiment, unbiased, number).rows[:length]
                    gains.append(_gain(best(learner, rows)))
            return gains[:count]


def _gain(optimum: Optimum) -> float:
    return best(optimum.problem.baseline, optimum.rows).value - optimum.value


def _chi_square_99(freedom: int) -> float:
    """Wilson & Hilferty's approximation. A ratio beyond it needs no simulating."""
    spread = 2 / (9 * max(freedom, 1))
    return max(freedom, 1) * (1 - spread + 2.3263479 * math.sqrt(spread)) ** 3
