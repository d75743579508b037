"""This module finds each person's optima, where the chains start.

The posterior can depend on an optimum that a single fit never sees. A child's choices may be fitted
best by a tiny α with a β of 400, which is far beyond β's bounds. So this search ignores the bounds,
and looks outwards: each descent first holds one parameter at a far value, and then lets it go.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.hierarchy import EXP, WHOLE, Link
from reward_lab.engine.inference.group.layout import CHAINS
from reward_lab.engine.inference.group.likelihood import Likelihood
from reward_lab.engine.inference.people.fit import why_impossible
from reward_lab.engine.inference.people.optimiser import minimise
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.search import ROUGH, best

# These are in the prior's scales from its mean.
REACH = 8  # the search stays within this
PRIOR_WIDTH = 2  # the sd of a normal prior, which keeps an optimum finite
START_WIDTH, FAR = 1.2, 4
SAME_OPTIMUM = 1  # two ends are one optimum if no parameter differs by more
FARTHEST_ESTIMATE = 3  # as an estimate at a bound may be at infinity in z

SEARCHES_FOR_A_GAIN = 12  # a parameter such as β is held high this often, and others twice
MOST_OPTIMA = 4
RIVAL_GAP = 40  # in log density. It is large, as a wide optimum can outweigh a much higher one


def starts_at_optima(problem: Problem, linked: Sequence[Link], data: Dataset, person: int) -> Array:
    """Return one person's first z as [parameter, chain], with chains in each of their optima."""
    likelihood = Likelihood(problem, linked, data.between(person, person + 1))
    is_whole = np.array([link.kind == WHOLE for link in linked])
    lows = np.array([[0 if link.levels else link.m - REACH * link.s] for link in linked])
    widths = np.array([[link.levels - 1 if link.levels else 2 * REACH * link.s] for link in linked])
    prior_precisions = (2 * REACH / PRIOR_WIDTH) ** 2 * ~is_whole

    def objective(points: Array) -> Array:
        penalties: Array = prior_precisions @ (points - 0.5) ** 2 / 2
        return penalties - likelihood(lows + widths * points)

    points, is_held = _far_points(linked)
    points, _ = minimise(objective, points, is_held | is_whole, 10 * ROUGH)
    points, values = minimise(objective, points, is_whole, ROUGH / 3)
    if not np.isfinite(values).any():
        return _starts_at_own_fit(problem, linked, data, person)
    optima: list[Array] = []
    for search in np.argsort(values, kind="stable"):
        is_new = all(
            abs(points[search] - other).max() * 2 * REACH > SAME_OPTIMUM for other in optima
        )
        if is_new and values[search] < values.min() + RIVAL_GAP and len(optima) < MOST_OPTIMA:
            optima.append(points[search])
    z = lows + widths * np.array(optima)[np.arange(CHAINS) % len(optima)].T
    z[is_whole] = np.rint(z[is_whole])
    return np.asarray(z)


def _far_points(linked: Sequence[Link]) -> tuple[Array, Array]:
    """Return the searches' starts in the unit cube, and what each holds, as [search, parameter]."""
    holds = [(j, side) for j in range(len(linked)) for side in (-1, 1)]
    holds += [(j, 1) for j, link in enumerate(linked) if link.kind == EXP] * SEARCHES_FOR_A_GAIN
    held, sides = np.array(holds).T
    rng, is_held = np.random.default_rng(0), np.eye(len(linked), dtype=bool)[held]
    scores = np.where(is_held, FAR * sides[:, None], rng.normal(0, START_WIDTH, is_held.shape))
    points = 0.5 + scores / (2 * REACH)
    for j, link in enumerate(linked):
        if link.kind == WHOLE:
            points[:, j] = rng.permutation(len(points)) % link.levels / max(link.levels - 1, 1)
    return points, is_held


def _starts_at_own_fit(
    problem: Problem, linked: Sequence[Link], data: Dataset, person: int
) -> Array:
    """Return the starts for equations that fail nearly everywhere but within their bounds."""
    optimum = best(problem, data.rows_of(person))
    if not np.isfinite(optimum.value):
        reason = why_impossible(problem, data.people[person], optimum.rows)
        raise InputError(f"{problem.name}, participant {data.people[person]}: {reason}.")
    values = problem.values_at(optimum.point)
    return starts_at_estimates(linked, {name: np.array([value]) for name, value in values.items()})


def starts_at_estimates(linked: Sequence[Link], estimates: Mapping[str, Array]) -> Array:
    """Return the first z as [parameter, lane], with every chain at its person's estimates."""
    rows = []
    for link in linked:
        z, reach = link.z(estimates[link.name]), FARTHEST_ESTIMATE * link.s
        if link.kind == WHOLE:
            rows.append(np.rint(z).clip(0, link.levels - 1))
        else:
            rows.append(z.clip(link.m - reach, link.m + reach))
    return np.repeat(rows, CHAINS, axis=1)
