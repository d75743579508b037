"""This module approximates each person's likelihood by a sum of bell shapes.

One bell is not enough for a weak learner. Their likelihood is a curved ridge, and it can have other
optima far along it. A bell times the group's normal distribution is normal again, so the sum gives
a proposal that suits whatever the group is at present.

The bells start at the person's optima, and are refitted by adaptive importance sampling (Cappé et
al. 2008). Each gets equally many draws, so it stays fitted while no chain visits it. The fitting
is done in `Standardised` scores, in which the group's usual distribution is a standard normal.
"""

from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.likelihood import Standardised

COMPONENTS = 6
NUDGE = 1e-4  # of the differences that give the first curvatures
SCATTER = 0.7  # bells that start at one optimum are moved apart by this many of their widths
WIDE_SHARE, WIDENING = 0.25, 1.6  # this share of each bell's draws is that much wider
DRAWS_PER_PARAMETER = 2  # a bell's largest weights are cut, until this many are equal
DRAWS_EACH, MOST_ROUNDS = 96, 6  # fresh draws for each bell in a round, and rounds in a fitting
SETTLED = 0.8  # a person's rounds end when their effective draws are this many × DRAWS_EACH
LEAST_LOG_MASS = -25  # below the weightiest bell. A lighter one is drawn to where it is of use
NARROWEST = 1e-12  # a bell's least variance
IMPOSSIBLE = -1e8  # stands in for a log density of −∞
TINY = -600  # exp is many times slower where it underflows, so its argument stops here


class Mixture(NamedTuple):
    """A likelihood as Σ over components of exp(constant + linear·z − z·curvature·z / 2)."""

    curvatures: Array  # [person, component, parameter, parameter]
    linears: Array  # [person, component, parameter]
    constants: Array  # [person, component]

    def of(self, people: Array) -> "Mixture":
        return Mixture(*(part[people] for part in self))

    def rescaled(self, origins: Array, units: Array) -> "Mixture":
        """Return the same function in terms of (z − origins) / units, by [person, parameter]."""
        origins, units = origins[:, None], units[:, None]
        pulls = np.matvec(self.curvatures, origins)
        return Mixture(
            curvatures=self.curvatures * units[..., None] * units[..., None, :],
            linears=(self.linears - pulls) * units,
            constants=self.constants + np.vecdot(self.linears - pulls / 2, origins),
        )


class Normals(NamedTuple):
    """Each component times the standard normal, as a normal distribution and its mass."""

    means: Array  # [person, component, parameter]
    axes: Array  # the eigenvectors of the covariance, as columns
    variances: Array  # along those axes
    log_masses: Array  # [person, component]

    @classmethod
    def of(cls, mixture: Mixture) -> "Normals":
        curvatures, axes = np.linalg.eigh(mixture.curvatures)
        variances, along = 1 / (1 + curvatures.clip(0)), np.vecmat(mixture.linears, axes)
        log_masses = mixture.constants + (along**2 * variances + np.log(variances)).sum(axis=2) / 2
        return cls(np.matvec(axes, along * variances), axes, variances, log_masses)

    def as_mixture(self) -> Mixture:
        """Divide by the standard normal, as in expectation propagation (Minka 2001)."""
        along = np.vecmat(self.means, self.axes)
        peaks = (along**2 / self.variances + np.log(self.variances)).sum(axis=2) / 2
        return Mixture(
            curvatures=(self.axes * (1 / self.variances - 1)[..., None, :]) @ self.axes.mT,
            linears=np.matvec(self.axes, along / self.variances),
            constants=self.log_masses - peaks,
        )

    @property
    def roots(self) -> Array:
        return np.asarray(self.axes * np.sqrt(self.variances)[..., None, :])


def first_mixture(likelihood: Standardised, starts: Array, rng: np.random.Generator) -> Mixture:
    """Return a mixture that grows from a bell near each of `starts`, [person, parameter, start]."""
    starts, (people, size) = likelihood.scores(starts[..., :COMPONENTS]), likelihood.units.shape
    nudged = starts[:, :, None] + NUDGE * np.eye(starts.shape[1], size + 1, k=1)[..., None]
    slopes = likelihood.gradients(nudged.reshape(people, starts.shape[1], -1), NUDGE)
    slopes = slopes.reshape(people, size, size + 1, COMPONENTS).transpose(0, 3, 1, 2)
    curvatures, axes = np.linalg.eigh((slopes[..., :1] - slopes[..., 1:]) / NUDGE)
    means, variances = starts[:, :size].mT, (1 / (1 + curvatures.clip(0))).clip(NARROWEST)
    heights = likelihood(starts).clip(IMPOSSIBLE)
    normals = Normals(means, axes, variances, heights + (np.log(variances) - means**2).sum(2) / 2)
    scatter = SCATTER * np.matvec(normals.roots, rng.standard_normal(means.shape))
    return _fitted(normals._replace(means=means + scatter), likelihood, starts, heights, rng)


def refitted_mixture(
    mixture: Mixture,
    likelihood: Standardised,
    visited: Array,
    heights: Array,
    rng: np.random.Generator,
) -> Mixture:
    """Return the mixture fitted again, with the help of some z that the chains have visited.

    Those are [person, parameter, draw], and `heights` is the log likelihood of each.
    """
    normals = Normals.of(mixture.rescaled(likelihood.origins, likelihood.units))
    return _fitted(normals, likelihood, likelihood.scores(visited), heights, rng)


def _fitted(
    normals: Normals,
    likelihood: Standardised,
    visited: Array,
    visited_heights: Array,
    rng: np.random.Generator,
) -> Mixture:
    """Take rounds of expectation–maximisation, and more of them for those who need more."""
    origins, units, size = likelihood.origins, likelihood.units, likelihood.units.shape[1]
    people = np.arange(len(units))
    for _ in range(MOST_ROUNDS if size else 0):
        old = Normals(*(part[people] for part in normals))
        points = np.concatenate([_draws(old, visited[people], rng), visited[people]], axis=2)
        fresh_heights = likelihood(points[..., : COMPONENTS * DRAWS_EACH])
        heights = np.hstack([fresh_heights, visited_heights[people]])
        weights, log_masses, counted = _weighed(old, points[:, :size], heights)
        for part, new in zip(
            normals, _matched(old, points[:, :size], weights, log_masses), strict=True
        ):
            part[people] = new
        unsettled = np.flatnonzero(counted < SETTLED)
        if not len(unsettled):
            break
        people, likelihood = people[unsettled], likelihood.of(unsettled)
    return normals.as_mixture().rescaled(-origins / units, 1 / units)


def _draws(normals: Normals, visited: Array, rng: np.random.Generator) -> Array:
    """Return DRAWS_EACH points from each bell in turn, with the whole numbers of visited points."""
    people, _, size = normals.means.shape
    scores = rng.standard_normal((COMPONENTS, size, DRAWS_EACH))  # the people can share their luck
    scores[..., : round(WIDE_SHARE * DRAWS_EACH)] *= WIDENING
    drawn = (normals.means[..., None] + normals.roots @ scores).swapaxes(1, 2)
    levels = visited[:, size:, rng.integers(visited.shape[2], size=COMPONENTS * DRAWS_EACH)]
    return np.hstack([drawn.reshape(people, size, COMPONENTS * DRAWS_EACH), levels])


def _weighed(normals: Normals, points: Array, heights: Array) -> tuple[Array, Array, Array]:
    """Return the weights as [person, component, point], the log masses, and the share that counted.

    The fresh draws come first. The visited points are taken as draws from the posterior itself, and
    the two kinds are weighed together by the balance heuristic (Veach & Guibas 1995).
    """
    _, size, count = points.shape
    whitening = normals.axes.mT / np.sqrt(normals.variances)[..., None]
    scores = whitening @ points[:, None] - np.matvec(whitening, normals.means)[..., None]
    exponents = np.einsum("ikpd,ikpd->ikd", scores, scores) / -2
    shapes = (1 - WIDE_SHARE) * np.exp(exponents.clip(TINY))
    shapes += WIDE_SHARE / WIDENING**size * np.exp((exponents / WIDENING**2).clip(TINY))
    densities = shapes / np.sqrt(normals.variances).prod(axis=2, keepdims=True)

    fresh = COMPONENTS * DRAWS_EACH
    log_posterior = (heights - np.einsum("ipd,ipd->id", points, points) / 2).clip(IMPOSSIBLE)
    log_ratios = log_posterior - np.log(DRAWS_EACH * densities.sum(axis=1))
    largest = log_ratios[:, :fresh].max(axis=1, keepdims=True)
    ratios = np.exp((log_ratios - largest).clip(TINY / 3, -TINY / 3))
    evidence = ratios[:, :fresh].sum(axis=1, keepdims=True)
    balanced = 1 / (1 / ratios + (count - fresh) / evidence)

    relative_masses = normals.log_masses - normals.log_masses.max(axis=1, keepdims=True)
    weights = densities * np.exp(relative_masses.clip(LEAST_LOG_MASS))[..., None]
    weights *= (balanced / weights.sum(axis=1))[:, None]
    masses = weights.sum(axis=2, keepdims=True)
    effective = evidence[:, 0] ** 2 / np.vecdot(ratios[:, :fresh], ratios[:, :fresh])
    return weights / masses, np.log(masses[..., 0]) + largest, effective / DRAWS_EACH


def _matched(old: Normals, points: Array, weights: Array, log_masses: Array) -> Normals:
    """Move each bell towards its weighted points, and farther where more of them count."""
    size = points.shape[1]
    place = -DRAWS_PER_PARAMETER * size
    weights = np.minimum(weights, np.partition(weights, place)[..., place, None]) + np.exp(TINY)
    weights /= weights.sum(axis=2, keepdims=True)
    effective = 1 / np.vecdot(weights, weights)[..., None]
    trust = effective / (effective + size * size / 3)
    squares = (points[:, None] * weights[:, :, None]) @ points.mT[:, None]
    old_squares = old.roots @ old.roots.mT + old.means[..., None] * old.means[..., None, :]
    means = old.means + trust * (weights @ points.mT - old.means)
    squares = old_squares + trust[..., None] * (squares - old_squares)
    variances, axes = np.linalg.eigh(squares - means[..., None] * means[..., None, :])
    # Where the points are wider than the group, the likelihood is taken to be flat.
    return Normals(means, axes, variances.clip(NARROWEST, 1), log_masses)
