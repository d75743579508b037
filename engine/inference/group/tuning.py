"""This module learns the shapes and sizes of the sampler's proposals from its earlier draws.

None of it changes the distribution that the chains follow, only how quickly they mix.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.hierarchy import EXP, PLAIN, PROBIT, Link
from reward_lab.engine.inference.group.kernels import CHAINS

FIRST_STEP_SIZE, SMALLEST_STEP_SIZE = 0.5, 0.01
ADAPTATION_RATE = 2.5
PSEUDO_DRAWS = 3  # the weight of a person's overall mean in their mean at one level
TRIAL_SLIDE = 0.7  # a ridge is sought by about doubling its gain
CLEARLY_FLATTER = 0.95  # a parameter joins a ridge if that shrinks the change to this share


class StepSizes:
    """The step sizes of one kind of move, which adapt towards a target rate of acceptance."""

    def __init__(self, count: int, target: float, largest: float) -> None:
        self.sizes = np.full(count, FIRST_STEP_SIZE)
        self._target, self._largest = target, largest
        self._accepted, self._tries = np.zeros(count), 0

    def record(self, accepted: Array) -> None:
        """Count one try of the move, and where it was accepted."""
        self._accepted += accepted
        self._tries += 1

    def progress_per_move(self) -> float:
        """Return the mean of accepted × size², which is the share of a fresh draw in one move."""
        return float((self._accepted * self.sizes**2).mean()) / max(self._tries, 1)

    def adapt(self) -> None:
        """Add ADAPTATION_RATE × (acceptance − target) to each log size, and start a new count.

        This is the stochastic approximation of Andrieu & Thoms (2008). Chains share their rate.
        """
        if self._tries:
            rates = self._accepted.reshape(-1, CHAINS).mean(axis=1) / self._tries
            self.sizes *= np.exp(ADAPTATION_RATE * (rates - self._target)).repeat(CHAINS)
            self.sizes = self.sizes.clip(SMALLEST_STEP_SIZE, self._largest)
        self._accepted[:], self._tries = 0, 0


class Quadratic(NamedTuple):
    """An approximation to each lane's log likelihood: linear·z − z·curvature·z / 2."""

    curvature: Array  # [parameter, parameter, lane]
    linear: Array  # [parameter, lane]


def fit_quadratic(z: Array, log_likelihood: Array, continuous: int) -> Quadratic:
    """Fit a concave quadratic to each person's log likelihood, by ridge regression.

    `z` is [person, draw, parameter], and `log_likelihood` is [person, draw]. Only the first
    `continuous` parameters get squares and products. The whole numbers enter linearly.
    """
    rows, columns = np.triu_indices(continuous)
    parameters = z.shape[2]
    curvatures, linears = [], []
    for draws, heights in zip(z, log_likelihood, strict=True):
        is_possible = np.isfinite(heights)
        if is_possible.any():
            draws, heights = draws[is_possible], heights[is_possible]
        else:
            heights = np.zeros(len(draws))
        centre, scale = draws.mean(axis=0), draws.std(axis=0) + 1e-12
        scores = (draws - centre) / scale
        design = np.hstack([scores, scores[:, rows] * scores[:, columns]])
        design -= design.mean(axis=0)
        weights = np.linalg.solve(
            design.T @ design + np.eye(design.shape[1]), design.T @ (heights - heights.mean())
        )
        upper = np.zeros((continuous, continuous))
        upper[rows, columns] = -weights[parameters:]
        # Directions that bend upwards are flattened, so that the approximation has a peak.
        eigenvalues, axes = np.linalg.eigh(upper + upper.T)
        centre, scale = centre[:continuous], scale[:continuous]
        curvature = (axes * eigenvalues.clip(0)) @ axes.T / np.outer(scale, scale)
        curvatures.append(curvature)
        linears.append(weights[:continuous] / scale + curvature @ centre)
    return Quadratic(
        curvature=np.stack(curvatures, axis=-1).repeat(CHAINS, axis=-1),
        linear=np.stack(linears, axis=-1).repeat(CHAINS, axis=-1),
    )


class GroupApproximation(NamedTuple):
    """A normal distribution that is like the posterior of one parameter's μ, any b, and √σ."""

    mean: Array  # [term, 1]
    root: Array  # the Cholesky factor of the covariance
    inverse_root: Array


def approximate_group(draws: Array) -> GroupApproximation:
    """Match the mean and covariance of `draws`, which are [draw, term, chain] with σ last."""
    pooled = np.hstack(list(draws))
    pooled[-1] = np.sqrt(pooled[-1])
    covariance = np.cov(pooled) * (1 + 1e-6 * np.eye(len(pooled)))
    root = np.linalg.cholesky(covariance)
    return GroupApproximation(pooled.mean(axis=1)[:, None], root, np.linalg.inv(root))


def means_by_level(z: Array, whole: int, levels: int, continuous: int) -> Array:
    """Return each person's mean z at each level of the whole number in place `whole`.

    `z` is [person, draw, parameter], and the result is [person, level, continuous parameter].
    """
    is_at_level = z[:, None, :, whole] == np.arange(levels)[:, None]
    overall = z[:, None, :, :continuous].mean(axis=2)
    # Each mean leans on the person's overall mean, as a level may have few draws or none.
    sums = is_at_level @ z[..., :continuous] + PSEUDO_DRAWS * overall
    return np.asarray(sums / (is_at_level.sum(axis=2, keepdims=True) + PSEUDO_DRAWS))


class Ridge(NamedTuple):
    """A curve on which the likelihood is nearly flat: a gain grows, and other parameters shrink.

    For someone who hardly learns, only the products β × α and β × stickiness matter.
    """

    gain: int  # the place of a parameter with the exp link, such as β
    shrinks: Array  # [parameter, lane]: whether it shrinks as the gain grows


def slide(links: Sequence[Link], ridge: Ridge, z: Array, steps: Array) -> tuple[Array, Array]:
    """Multiply the gain by eᵗ and the shrinking values by e⁻ᵗ. Return z′ and each log dz′/dz.

    `steps` holds t for each column of `z`. On the links' scale the gain becomes z + t, and

        link    z′                  log dz′/dz
        exp     z − t               0
        none    z·e⁻ᵗ               −t
        probit  Φ⁻¹(Φ(z)·e⁻ᵗ)       (z′² − z²) / 2 − t

    A probit's z′ is NaN where the value would pass its upper end.
    """
    from scipy.special import ndtr, ndtri

    moved, log_jacobian = z.copy(), np.zeros(z.shape)
    moved[ridge.gain] += steps
    for j in np.flatnonzero(ridge.shrinks.any(axis=1)).tolist():
        t = np.where(ridge.shrinks[j], steps, 0.0)
        if links[j].kind == EXP:
            moved[j] -= t
        elif links[j].kind == PLAIN:
            moved[j], log_jacobian[j] = z[j] * np.exp(-t), -t
        else:
            moved[j] = np.where(t == 0, z[j], ndtri(ndtr(z[j]) * np.exp(-t)))
            log_jacobian[j] = (moved[j] ** 2 - z[j] ** 2) / 2 - t
    return moved, log_jacobian


def find_ridges(
    links: Sequence[Link], z: Array, likelihood: Callable[[Array], Array]
) -> list[Ridge]:
    """Return a ridge for each parameter with the exp link, found by greedy forward selection.

    For each person, another parameter joins if a trial slide then changes their likelihood less.
    """
    here, steps = likelihood(z), np.full(z.shape[1], TRIAL_SLIDE)

    def change_along(ridge: Ridge) -> Array:
        moved, _ = slide(links, ridge, z, steps)
        by_person = np.abs(likelihood(moved) - here).reshape(-1, CHAINS).mean(axis=1)
        return np.asarray(by_person.repeat(CHAINS))

    # Weights such as stickiness are tried first, then other gains, and rates last.
    candidates = [
        j for kind in (PLAIN, EXP, PROBIT) for j, link in enumerate(links) if link.kind == kind
    ]
    ridges = []
    for gain in (j for j, link in enumerate(links) if link.kind == EXP):
        ridge = Ridge(gain, np.zeros(z.shape, bool))
        least_change = change_along(ridge)
        for j in candidates:
            if j != gain:
                ridge.shrinks[j] = True
                change = change_along(ridge)
                ridge.shrinks[j] = change < CLEARLY_FLATTER * least_change
                least_change = np.fmin(change, least_change)
        ridges.append(ridge)
    return ridges
