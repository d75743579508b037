"""This module approximates the posterior of every μ, b and σ together, and proposes steps in it.

That posterior has funnels: the smaller σ is, the more closely the people fix μ. So it is taken to
be normal in other coordinates, which are √σ, and for μ and for each slope

    (μ − tip) / √(σ² + neck²).
"""

import math
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.layout import CHAINS, SPREAD

DEGREES = 12  # of the t distribution that the steps follow
NECKS = 2.0 ** np.arange(-6, 3)  # those that are tried, as multiples of the median σ


class Funnels(NamedTuple):
    """The coordinates of a group. Both arrays are [μ | each b, parameter, 1]."""

    tips: Array
    necks: Array

    def coordinates(self, group: Array) -> Array:
        """Return [term × parameter, chain]."""
        straight = (group[:SPREAD] - self.tips) / np.hypot(group[SPREAD], self.necks)
        return np.concatenate([straight, np.sqrt(group[SPREAD:])]).reshape(-1, group.shape[2])

    def group(self, coordinates: Array) -> Array:
        """Return the group at these coordinates. It has a NaN if any √σ is negative."""
        group = coordinates.reshape(len(self.tips) + 1, -1, CHAINS).copy()
        group[SPREAD] = np.where(group[SPREAD] > 0, group[SPREAD] ** 2, np.nan)
        group[:SPREAD] = self.tips + group[:SPREAD] * np.hypot(group[SPREAD], self.necks)
        return group

    def log_jacobian(self, group: Array) -> Array:
        """Return each chain's log of d(group) / d(coordinates), up to a constant."""
        squares = (group[SPREAD] ** 2 + self.necks**2).prod(axis=0) * group[SPREAD]
        return np.asarray(np.log(squares).sum(axis=0) / 2)


class GroupApproximation(NamedTuple):
    """A normal distribution in the coordinates of `funnels`."""

    funnels: Funnels
    mean: Array  # [term × parameter, 1]
    root: Array  # the Cholesky factor of the covariance
    inverse_root: Array

    def step(self, group: Array, size: float, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return a proposed group, and the log of each chain's correction.

        The scores v take a preconditioned Crank–Nicolson step (Cotter et al. 2013) of size h:

            v′ = √(1 − h²)·v + h·√((ν + |v|²) / χ²(ν + d))·ε.

        That is reversible for a t distribution, so the correction is t(v) / t(v′), times the ratio
        of the coordinates' Jacobians.
        """
        funnels = self.funnels
        scores = self.inverse_root @ (funnels.coordinates(group) - self.mean)
        degrees, reach = DEGREES + len(scores), DEGREES + (scores * scores).sum(axis=0)
        noise = rng.standard_normal(scores.shape) * np.sqrt(reach / rng.chisquare(degrees, CHAINS))
        scores = math.sqrt(1 - size**2) * scores + size * noise
        log_correction = degrees / 2 * np.log((DEGREES + (scores * scores).sum(axis=0)) / reach)
        new = funnels.group(self.mean + self.root @ scores)
        return new, log_correction + funnels.log_jacobian(new) - funnels.log_jacobian(group)


def approximate_group(groups: Array) -> GroupApproximation:
    """Match the mean and covariance of `groups`, which are [term, parameter, draw]."""
    funnels = _fitted_funnels(groups)
    coordinates = funnels.coordinates(groups)
    size, draws = coordinates.shape
    mean = coordinates.mean(axis=1, keepdims=True)
    covariance = (coordinates - mean) @ (coordinates - mean).T / draws
    root = np.linalg.cholesky(covariance * np.where(np.eye(size), 1, draws / (draws + size)))
    return GroupApproximation(funnels, mean, root, np.linalg.inv(root))


def _fitted_funnels(groups: Array) -> Funnels:
    """Return the tips and necks under which the draws are most likely."""
    spreads = groups[SPREAD]
    necks = NECKS[:, None, None, None] * np.median(spreads, axis=1, keepdims=True)
    widths = np.hypot(spreads, necks)
    # The best tip is the slope of μ / width on 1 / width.
    x, y = (one - one.mean(axis=3, keepdims=True) for one in (1 / widths, groups[:SPREAD] / widths))
    tips = (np.vecdot(x, y) / np.vecdot(x, x))[..., None]
    costs = np.log((y - tips * x).std(axis=3)) + np.log(widths).mean(axis=3)
    best = costs.argmin(axis=0)[None, ..., None]
    return Funnels(*(np.take_along_axis(one, best, axis=0)[0] for one in (tips, necks)))
