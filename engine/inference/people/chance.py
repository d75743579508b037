"""Is a fit better than `no-learning`'s? A likelihood-ratio test, calibrated by simulation.

The χ² distribution does not apply: with no learning, a learner's other parameters are undefined.
"""

import functools
import math
import threading
from dataclasses import replace

from reward_lab.engine.inference.people.problem import Problem, pose
from reward_lab.engine.inference.people.search import Optimum, best
from reward_lab.engine.inference.people.simulated import agent
from reward_lab.engine.simulation.behaviour import like_model

LEVEL = 0.05
SIMULATED = (10, 25, 50, 100, 200, 400)  # as few of these as settle the matter
LONGEST = 512  # trials; past this the ratio's distribution hardly changes
_lock = threading.Lock()


def beats_chance(optimum: Optimum, trials: int) -> bool:
    """`optimum` is of the likelihood alone."""
    gain = _gain(optimum)
    if gain <= 1e-6 or 2 * gain > _chi_square_99(len(optimum.point)):
        return gain > 1e-6
    length = min(2 ** round(math.log2(trials)), LONGEST)
    for count in SIMULATED:
        share = sum(other >= gain for other in _null_gains(optimum.problem, length, count)) / count
        if abs(math.sqrt(share) - math.sqrt(LEVEL)) * 2 * math.sqrt(count) > 3:
            break  # three standard errors from the level
    return share < LEVEL


def _null_gains(problem: Problem, length: int, count: int) -> list[float]:
    """Of simulated non-learners, who are the same whoever else is being fitted."""
    model, settings = problem.model, problem.experiment.settings
    held = {name: value for name, value in problem.values.items() if name not in problem.names}
    key = model.equations, model.scale, model.options, problem.bounds, problem.variant.tied
    with _lock:
        gains = _found(repr((model.task.name, settings, key, held, length)))
        if len(gains) < count:
            design = replace(like_model(problem.experiment, model), seed=0)
            if "trials" in settings:
                design = design.with_settings({"trials": length})
            null = pose(design, None, problem.variant, problem.fixed, prior=False).baseline
            unbiased = null.experiment.defaults | dict(null.variant.fixed)
            for number in range(len(gains), count):
                rows = agent(null.experiment, unbiased, number).rows[:length]
                gains.append(_gain(best(problem.unpenalised, rows)))
        return gains[:count]


@functools.lru_cache(256)
def _found(key: str) -> list[float]:
    return []


def _gain(optimum: Optimum) -> float:
    return best(optimum.problem.baseline, optimum.rows).value - optimum.value


def _chi_square_99(freedom: int) -> float:
    """Wilson & Hilferty's approximation. A ratio beyond it needs no simulating."""
    spread = 2 / (9 * max(freedom, 1))
    return max(freedom, 1) * (1 - spread + 2.3263479 * math.sqrt(spread)) ** 3
