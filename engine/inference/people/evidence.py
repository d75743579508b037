"""The evidence: one person's likelihood, averaged over the priors.

It is found by importance sampling. Each parameter is replaced by its normal score under its prior,
so that the prior is a standard normal with no bounds and no unit. Draws come from a mixture of
normals that starts at the optima, and is refitted to the weighted draws after each round.
"""

import functools
import math
import zlib
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import on_pause
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.search import Optimum

EFFECTIVE_DRAWS = 1000  # for a standard error near 0.03
FIRST_DRAWS, MOST_DRAWS, MOST_ROUNDS = 512, 8192, 16
COMPONENTS = 4
FROM_PRIOR = 0.1  # these draws bound every weight
WIDE_SHARE, WIDE = 0.25, 1.6  # and these cover each component's tails
SCORES = np.linspace(-7, 7, 1401)


class Mixture(NamedTuple):
    shares: Array
    means: Array  # [component, coordinate]
    roots: Array  # of the covariances

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """As columns, with each source given its exact share."""
        scores = rng.standard_normal((self.means.shape[1], count))
        edges = np.rint(count * (1 - FROM_PRIOR) * np.cumsum([0, *self.shares])).astype(int)
        for mean, root, first, stop in zip(self.means, self.roots, edges, edges[1:], strict=False):
            scores[:, first : first + round((stop - first) * WIDE_SHARE)] *= WIDE
            scores[:, first:stop] = mean[:, None] + root @ scores[:, first:stop]
        return scores

    def densities(self, scores: Array) -> Array:
        """[component, draw], times the shares and without the factors of 2π."""
        apart = np.linalg.inv(self.roots) @ (scores - self.means[..., None])
        half = np.einsum("kdn,kdn->kn", apart, apart) / -2
        heights = self.shares / np.diagonal(self.roots, axis1=1, axis2=2).prod(axis=1)
        wide = WIDE_SHARE / WIDE ** len(scores) * np.exp(half / WIDE**2)
        return np.asarray(heights[:, None] * ((1 - WIDE_SHARE) * np.exp(half) + wide) + 1e-300)


def log_evidence(optimum: Optimum, effective_draws: int = EFFECTIVE_DRAWS) -> float:
    problem, rows, size = optimum.problem, optimum.rows, len(optimum.point)
    if not size:
        return -optimum.nll
    # Seeded by the choices, so that people's errors are independent and cancel in a total.
    rng = np.random.default_rng([zlib.crc32(rows["action"].tobytes()), effective_draws])
    mixture, count = _around(optimum), FIRST_DRAWS
    estimates, worths = [], []
    while True:
        on_pause.get()()
        scores = mixture.draw(count, rng)
        densities, log_prior = mixture.densities(scores), np.square(scores).sum(axis=0) / -2
        proposal = (1 - FROM_PRIOR) * densities.sum(axis=0) + FROM_PRIOR * np.exp(log_prior)
        logs = log_prior - np.log(proposal) - problem.nll(rows, _points(problem, scores))
        if not math.isfinite(top := logs.max()):
            return -math.inf
        weights = np.exp(logs - top)
        estimates.append(top + math.log(weights.mean()))
        worths.append(_worth(weights))
        if sum(worths) >= effective_draws or len(worths) == MOST_ROUNDS:
            return float(np.logaddexp.reduce(estimates + np.log(worths)) - math.log(sum(worths)))
        while _worth(weights) < min(12 * size, np.count_nonzero(weights) / 2):
            weights **= 0.7  # too few draws count to fit to, so go only part of the way
        mixture = _refitted(scores, weights / weights.sum(), densities)
        count = min(count * 3 // 2, MOST_DRAWS)


def _worth(weights: Array) -> float:
    """The effective number of draws."""
    return float(weights.sum() ** 2 / (weights @ weights))


@functools.lru_cache(32)
def _coordinates(problem: Problem) -> Array:
    """Where in the unit cube each of SCORES lies, for each parameter."""
    from scipy.special import ndtr

    table = []
    for parameter in problem.free:
        (low, high), prior = problem.bounds[parameter.name], problem.priors[parameter.name]
        margin = 0.5 * parameter.integer  # so that the end values get their whole share
        ends = low - margin, high + margin
        values = prior.quantiles(ndtr(SCORES), *ends)
        table.append(problem.coordinates(parameter, values))
    return np.array(table)


def _points(problem: Problem, scores: Array) -> Array:
    table = _coordinates(problem)
    places = ((scores - SCORES[0]) / (SCORES[1] - SCORES[0])).clip(0, len(SCORES) - 1.001)
    cells = places.astype(int)
    places -= cells
    cells += len(SCORES) * np.arange(len(table))[:, None]
    points: Array = table.take(cells) * (1 - places) + table.take(cells + 1) * places
    for index in np.flatnonzero(problem.integers):
        steps = len(problem.levels(problem.free[index])) - 1
        points[index] = np.rint(points[index] * steps).clip(0, steps) / steps
    return points


def _around(optimum: Optimum) -> Mixture:
    """A component at the best optimum, and at those of its rivals that lie farthest apart."""
    rivals = [] if optimum.rivals is None else [optimum.rivals]
    pairs = zip(np.vstack([optimum.point, *rivals]).T, _coordinates(optimum.problem), strict=True)
    # The posterior's mass is well inside an optimum that lies at a bound.
    optima = np.array([np.interp(own, axis, SCORES) for own, axis in pairs]).T.clip(-2, 2)
    chosen = [0]
    while len(chosen) < COMPONENTS:
        distances = np.square(optima[:, None] - optima[chosen]).sum(axis=2).min(axis=1)
        chosen.append(int(distances.argmax()))
    widths = np.geomspace(0.3, 0.7, COMPONENTS)[:, None, None]
    roots = widths * np.eye(optima.shape[1])
    return Mixture(np.full(COMPONENTS, 1 / COMPONENTS), optima[chosen], roots)


def _refitted(scores: Array, weights: Array, densities: Array) -> Mixture:
    """One step of expectation-maximisation. A component with few draws leans on them all."""
    size, worth = len(scores), _worth(weights)
    lean = (size + 2) / worth
    parts = weights * (densities / densities.sum(axis=0) + lean / COMPONENTS)
    shares = parts.sum(axis=1)
    parts /= shares[:, None]
    means = parts @ scores.T
    apart = scores - means[..., None]
    covariances = (apart * parts[:, None]) @ apart.transpose(0, 2, 1)
    roots = np.linalg.cholesky(covariances + 1e-8 * np.eye(size))
    return Mixture(shares / shares.sum(), means, roots)
