"""This module tests whether a person's fit is better than that of a fixed bias with no learning.

It is a likelihood-ratio test against the variant `no-learning`. The statistic is

    gain = nll of the best fixed bias − nll of the learner's best fit.

Twice the gain does not follow χ², because with no learning a learner's other parameters are
undefined (Davies 1977). So this is a Monte Carlo test: p is the share of simulated non-learners
whose gain is at least as large as the person's.
"""

import functools
import hashlib
import math
import threading
from collections.abc import Callable
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from reward_lab.engine.core.jit import LEARNER_PREFIX, cache_folder, load_verified, save_verified
from reward_lab.engine.inference.people.problem import Problem, pose
from reward_lab.engine.inference.people.search import Optimum, best, best_each
from reward_lab.engine.inference.people.simulated import as_one_dataset
from reward_lab.engine.simulation.behaviour import matched_to_model
from reward_lab.engine.simulation.runs import behave, draw

LEVEL = 0.05
NO_GAIN = 1e-6  # a gain this small is the optimiser's rounding
AGENT_COUNTS = (10, 25, 50, 100, 200, 400)  # the test stops at the first of these that settles it
SETTLED_AT = 3  # standard errors between p and LEVEL
LONGEST_SIMULATION = 512  # trials; past this, the gain's distribution hardly changes
_lock = threading.Lock()


def beats_fixed_bias(optimum: Optimum, trials: int) -> bool:
    """Return whether p < LEVEL. `optimum` must be that of the likelihood alone, with no prior."""
    gain = best(optimum.problem.baseline, optimum.rows).value - optimum.value
    if gain <= NO_GAIN:
        return False
    if 2 * gain > _chi_square_99(len(optimum.point)):  # so large that it needs no simulating
        return True
    # Rounding to a power of two lets people with about as many trials share their simulations.
    length = min(2 ** round(math.log2(trials)), LONGEST_SIMULATION)
    for count in AGENT_COUNTS:
        p = sum(other >= gain for other in _null_gains(optimum.problem, length, count)) / count
        standard_error = 1 / (2 * math.sqrt(count))  # of √p, whatever a small p is
        if abs(math.sqrt(p) - math.sqrt(LEVEL)) > SETTLED_AT * standard_error:
            break
    return p < LEVEL


def _null_gains(problem: Problem, length: int, count: int) -> list[float]:
    """Return the gains of simulated non-learners, who are the same whoever else is being fitted.

    They are kept beside the machine code, so that only a learner's first fit waits for them.
    """
    model, settings = problem.model, problem.experiment.settings
    held = {name: value for name, value in problem.values.items() if name not in problem.names}
    learner = model.equations, model.scale, model.options, problem.bounds, problem.variant.tied
    key = repr((model.task, settings, learner, held, length))
    with _lock:
        gains, first_count = _remembered_gains(key), AGENT_COUNTS[0]
        if not gains:
            gains += _simulated_gains(problem, length, range(first_count))
        if len(gains) < count:
            # The first few gains are part of the name, as they show any change that the key misses.
            digest = hashlib.sha256(repr((key, gains[:first_count], count)).encode()).hexdigest()
            gains += _kept(
                f"{LEARNER_PREFIX}{digest[:24]}.gains",
                lambda: _simulated_gains(problem, length, range(len(gains), count)),
            )
        return gains[:count]


def _simulated_gains(problem: Problem, length: int, agents: range) -> list[float]:
    design = replace(matched_to_model(problem.experiment, problem.model), seed=0)
    if "trials" in design.settings:
        design = design.with_settings({"trials": length})
    null = pose(design, None, problem.variant, problem.fixed, prior=False).baseline
    unbiased = {**null.experiment.values, **null.experiment.defaults, **null.variant.fixed}
    data = as_one_dataset([draw(null.experiment, range(one, one + 1)) for one in agents])
    behave(replace(null.experiment, values=unbiased), data)
    data = as_one_dataset(
        [replace(data.only(i), rows=data.rows_of(i)[:length]) for i in range(len(agents))]
    )
    pairs = zip(
        best_each(problem.baseline, data), best_each(problem.unpenalised, data), strict=True
    )
    return [without.value - learning.value for without, learning in pairs]


def _kept(name: str, compute: Callable[[], list[float]]) -> list[float]:
    """Return the numbers in the cache's file of this name, or else compute and save them."""
    folder = cache_folder()
    if folder and (content := load_verified(folder / name)):
        return list(np.frombuffer(content))
    numbers = compute()
    if folder:
        save_verified(folder / name, np.array(numbers).tobytes())
    return numbers


@functools.lru_cache(256)
def _remembered_gains(key: str) -> list[float]:
    """Return the one list that belongs to this key. It starts empty, and callers add to it."""
    return []


def _chi_square_99(degrees: int) -> float:
    """Return χ²'s 99% point as k·(1 − v + z·√v)³, with v = 2 / 9k (Wilson & Hilferty 1931)."""
    k = max(degrees, 1)
    variance = 2 / (9 * k)
    return k * (1 - variance + NormalDist().inv_cdf(0.99) * math.sqrt(variance)) ** 3
