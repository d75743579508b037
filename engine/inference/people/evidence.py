"""This module finds the evidence, which is one person's likelihood averaged over the priors.

It uses adaptive importance sampling (Cappé, Douc, Guillin, Marin & Robert 2008):

    evidence ≈ the mean over draws u of likelihood(u) × prior(u) / proposal(u).

u is each parameter's normal score under its prior, so the prior is a standard normal with no bounds
and no unit. The proposal is a mixture of normals that starts at the optima, and is refitted to the
weighted draws after each round. A share of the draws comes from the prior itself, which bounds
every weight (Hesterberg 1995). The rounds are averaged in proportion to their effective draws.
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
FIRST_WIDTHS = (0.3, 0.7)  # of the first component and of the last
FARTHEST_SCORE = 2  # for a first mean: the posterior's mass is well inside an optimum at a bound
PRIOR_SHARE = 0.1
WIDE_SHARE, WIDENING = 0.25, 1.6  # this share of each component is that much wider, for the tails
DRAWS_PER_PARAMETER = 12  # effective ones, which refitting the mixture needs
TEMPERING = 0.7
SCORE_GRID = np.linspace(-7, 7, 1401)


class Mixture(NamedTuple):
    """A mixture of multivariate normals over the parameters' scores."""

    shares: Array  # [component]
    means: Array  # [component, parameter]
    roots: Array  # the Cholesky factors of the covariances

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Return [parameter, draw]. Each component gets its exact share, and the prior the rest."""
        scores = rng.standard_normal((self.means.shape[1], count))
        edges = np.rint(count * (1 - PRIOR_SHARE) * np.cumsum([0, *self.shares])).astype(int)
        for component, (mean, root) in enumerate(zip(self.means, self.roots, strict=True)):
            first, stop = edges[component], edges[component + 1]
            scores[:, first : first + round((stop - first) * WIDE_SHARE)] *= WIDENING
            scores[:, first:stop] = mean[:, None] + root @ scores[:, first:stop]
        return scores

    def densities(self, scores: Array) -> Array:
        """Return [component, draw]: each share × its density, without the factors of 2π."""
        standardised = np.linalg.inv(self.roots) @ (scores - self.means[..., None])
        exponents = np.einsum("kdn,kdn->kn", standardised, standardised) / -2
        narrow = (1 - WIDE_SHARE) * np.exp(exponents)
        wide = WIDE_SHARE / WIDENING ** len(scores) * np.exp(exponents / WIDENING**2)
        heights = self.shares / np.diagonal(self.roots, axis1=1, axis2=2).prod(axis=1)
        return np.asarray(heights[:, None] * (narrow + wide) + 1e-300)  # never 0, as it divides


def log_evidence(optimum: Optimum, effective_draws: int = EFFECTIVE_DRAWS) -> float:
    """Return the log evidence for the person and the problem of this optimum."""
    problem, rows, size = optimum.problem, optimum.rows, len(optimum.point)
    if not size:
        return -optimum.nll
    # Seeded by the choices, so that people's errors are independent and cancel in a total.
    rng = np.random.default_rng([zlib.crc32(rows["action"].tobytes()), effective_draws])
    mixture, count = _first_mixture(optimum), FIRST_DRAWS
    log_estimates, effective_counts = [], []
    while True:
        on_pause.get()()
        scores = mixture.draw(count, rng)
        densities, log_prior = mixture.densities(scores), np.square(scores).sum(axis=0) / -2
        proposal = (1 - PRIOR_SHARE) * densities.sum(axis=0) + PRIOR_SHARE * np.exp(log_prior)
        log_weights = log_prior - np.log(proposal) - problem.nll(rows, _points(problem, scores))
        largest = log_weights.max()
        if not math.isfinite(largest):
            return -math.inf
        weights = np.exp(log_weights - largest)
        log_estimates.append(largest + math.log(weights.mean()))
        effective_counts.append(_effective_count(weights))
        if sum(effective_counts) >= effective_draws or len(log_estimates) == MOST_ROUNDS:
            log_total = np.logaddexp.reduce(log_estimates + np.log(effective_counts))
            return float(log_total - math.log(sum(effective_counts)))
        mixture = _refitted(scores, _tempered(weights, size), densities)
        count = min(count * 3 // 2, MOST_DRAWS)


def _effective_count(weights: Array) -> float:
    """Return Kish's effective number of draws, (Σw)² / Σw²."""
    return float(weights.sum() ** 2 / (weights @ weights))


def _tempered(weights: Array, parameters: int) -> Array:
    """Return weights that sum to 1, flattened until enough draws count to fit a mixture to."""
    enough = min(DRAWS_PER_PARAMETER * parameters, np.count_nonzero(weights) / 2)
    while _effective_count(weights) < enough:
        weights = weights**TEMPERING
    return np.asarray(weights / weights.sum())


@functools.lru_cache(32)
def _grid_coordinates(problem: Problem) -> Array:
    """Return [parameter, score]: where in the unit cube each score of SCORE_GRID lies."""
    from scipy.special import ndtr

    table = []
    for parameter in problem.free:
        low, high = problem.bounds[parameter.name]
        if parameter.integer:  # so that the end values get their whole share
            low, high = low - 0.5, high + 0.5
        values = problem.priors[parameter.name].quantiles(ndtr(SCORE_GRID), low, high)
        table.append(problem.coordinates(parameter, values))
    return np.array(table)


def _points(problem: Problem, scores: Array) -> Array:
    """Return the point in the unit cube for each column of scores, by linear interpolation."""
    table, spacing = _grid_coordinates(problem), SCORE_GRID[1] - SCORE_GRID[0]
    # The grid is even, so no search is needed. The clip keeps a cell to the right of each place.
    places = ((scores - SCORE_GRID[0]) / spacing).clip(0, len(SCORE_GRID) - 1.001)
    cells = places.astype(int)
    fractions = places - cells
    cells += len(SCORE_GRID) * np.arange(len(table))[:, None]  # `take` reads the table as flat
    points: Array = table.take(cells) * (1 - fractions) + table.take(cells + 1) * fractions
    for index in np.flatnonzero(problem.integers):
        steps = len(problem.levels(problem.free[index])) - 1
        points[index] = np.rint(points[index] * steps).clip(0, steps) / steps
    return points


def _first_mixture(optimum: Optimum) -> Mixture:
    """Return components at the best optimum, and at those of its rivals that lie farthest apart."""
    points = optimum.point[None]
    if optimum.rivals is not None:
        points = np.vstack([points, optimum.rivals])
    by_parameter = zip(points.T, _grid_coordinates(optimum.problem), strict=True)
    optima = np.array([np.interp(values, grid, SCORE_GRID) for values, grid in by_parameter]).T
    optima = optima.clip(-FARTHEST_SCORE, FARTHEST_SCORE)
    chosen = [0]
    while len(chosen) < COMPONENTS:
        distances = np.square(optima[:, None] - optima[chosen]).sum(axis=2).min(axis=1)
        chosen.append(int(distances.argmax()))
    widths = np.geomspace(*FIRST_WIDTHS, COMPONENTS)
    return Mixture(
        shares=np.full(COMPONENTS, 1 / COMPONENTS),
        means=optima[chosen],
        roots=widths[:, None, None] * np.eye(optima.shape[1]),
    )


def _refitted(scores: Array, weights: Array, densities: Array) -> Mixture:
    """Return the mixture after one step of expectation–maximisation on the weighted draws."""
    size = len(scores)
    # Every draw counts a little for every component, so that one with few draws cannot collapse.
    floor = (size + 2) / _effective_count(weights) / COMPONENTS
    responsibilities = weights * (densities / densities.sum(axis=0) + floor)
    shares = responsibilities.sum(axis=1)
    responsibilities /= shares[:, None]
    means = responsibilities @ scores.T
    centred = scores - means[..., None]
    covariances = (centred * responsibilities[:, None]) @ centred.transpose(0, 2, 1)
    roots = np.linalg.cholesky(covariances + 1e-8 * np.eye(size))
    return Mixture(shares / shares.sum(), means, roots)
