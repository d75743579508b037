"""What the sampler's moves learn from earlier draws. Any of it only changes how fast they mix."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.hierarchy import EXP, PLAIN, WHOLE, Link
from reward_lab.engine.inference.group.kernels import CHAINS


class Stride:
    """The sizes of one kind of move, which follow how often it is accepted."""

    def __init__(self, count: int, target: float, most: float) -> None:
        self.sizes, self._target, self._most = np.full(count, 0.5), target, most
        self._accepted, self._tries = np.zeros(count), 0

    def note(self, accepted: Array) -> None:
        self._accepted += accepted
        self._tries += 1

    def renewal(self) -> float:
        """How much of a fresh draw one move has been worth."""
        return float((self._accepted * self.sizes**2).mean()) / max(self._tries, 1)

    def adapt(self) -> None:
        if self._tries:
            rates = self._accepted.reshape(-1, CHAINS).mean(axis=1) / self._tries
            self.sizes *= np.exp(2.5 * (rates - self._target)).repeat(CHAINS)
            self.sizes = self.sizes.clip(0.01, self._most)
        self._accepted[:], self._tries = 0, 0


class Quadratic(NamedTuple):
    """Each lane's log likelihood, roughly: pull·z − z·curvature·z / 2."""

    curvature: Array
    pull: Array


class Marginal(NamedTuple):
    """A normal distribution like the posterior of one parameter's μ, any slope, and √σ."""

    centre: Array
    root: Array  # of the covariance
    inverse: Array


class Ridge(NamedTuple):
    """A gain such as β, and for each person the parameters that can shrink as it grows."""

    gain: int
    offsets: Array  # [parameter, lane], true or false


def quadratic(z: Array, log_likelihood: Array, size: int) -> Quadratic:
    """By least squares on [person, draw, parameter], of which the first `size` are continuous."""
    rows, columns = np.triu_indices(size)
    curvatures, pulls = [], []
    for own, heights in zip(z, log_likelihood, strict=True):
        usable = np.isfinite(heights)
        own, heights = (own[usable], heights[usable]) if usable.any() else (own, 0.0 * usable)
        centre, scale = own.mean(axis=0), own.std(axis=0) + 1e-12
        scores = (own - centre) / scale
        terms = np.hstack([scores, scores[:, rows] * scores[:, columns]])
        terms -= terms.mean(axis=0)
        fitted = np.linalg.solve(
            terms.T @ terms + np.eye(terms.shape[1]), terms.T @ (heights - heights.mean())
        )
        half = np.zeros((size, size))
        half[rows, columns] = -fitted[own.shape[1] :]
        bends, axes = np.linalg.eigh(half + half.T)
        curvature = (axes * bends.clip(0)) @ axes.T / np.outer(scale[:size], scale[:size])
        curvatures.append(curvature)
        pulls.append(fitted[:size] / scale[:size] + curvature @ centre[:size])
    return Quadratic(
        *(np.stack(each, axis=-1).repeat(CHAINS, axis=-1) for each in (curvatures, pulls))
    )


def marginal(draws: Array) -> Marginal:
    """From [draw, term, chain], with σ last."""
    draws = np.hstack(list(draws))
    draws[-1] **= 0.5
    root = np.linalg.cholesky(np.cov(draws) * (1 + 1e-6 * np.eye(len(draws))))
    return Marginal(draws.mean(axis=1)[:, None], root, np.linalg.inv(root))


def means_by_level(z: Array, links: Sequence[Link], size: int) -> list[Array]:
    """For each whole number: [person, level, parameter], from [person, draw, parameter]."""
    found = []
    for place in range(size, len(links)):
        is_at = z[:, None, :, place] == np.arange(links[place].levels)[:, None]
        # Each mean leans on the person's overall one, as a level may have few draws or none.
        sums = is_at @ z[..., :size] + 3 * z[:, None, :, :size].mean(axis=2)
        found.append(sums / (is_at.sum(axis=2, keepdims=True) + 3))
    return found


def slid(links: Sequence[Link], ridge: Ridge, z: Array, steps: Array) -> tuple[Array, Array]:
    """z with the gain times exp(steps) and its offsets divided by that, and log dz'/dz."""
    from scipy.special import ndtr, ndtri

    moved, stretch = z.copy(), np.zeros(z.shape)
    moved[ridge.gain] += steps
    for place in np.flatnonzero(ridge.offsets[: len(z)].any(axis=1)).tolist():
        link, own = links[place], steps * ridge.offsets[place]
        if link.kind == EXP:
            moved[place] -= own
        elif link.kind == PLAIN:
            moved[place], stretch[place] = z[place] * np.exp(-own), -own
        else:
            moved[place] = np.where(own == 0, z[place], ndtri(ndtr(z[place]) * np.exp(-own)))
            stretch[place] = (moved[place] ** 2 - z[place] ** 2) / 2 - own
    return moved, stretch


def ridges(links: Sequence[Link], z: Array, likelihood: Callable[[Array], Array]) -> list[Ridge]:
    """Found by trial. For one who hardly learns, only β × stickiness and β × α matter."""
    here, steps = likelihood(z), np.full(z.shape[1], 0.7)

    def upset(ridge: Ridge) -> Array:
        change = np.abs(likelihood(slid(links, ridge, z, steps)[0]) - here)
        return np.asarray(change.reshape(-1, CHAINS).mean(axis=1).repeat(CHAINS))

    found = []
    for gain in (place for place, link in enumerate(links) if link.kind == EXP):
        ridge = Ridge(gain, np.zeros(z.shape, bool))
        least = upset(ridge)
        for place in sorted(range(len(links)), key=lambda place: -links[place].kind):
            if place != gain and links[place].kind != WHOLE:
                ridge.offsets[place] = True
                now = upset(ridge)
                ridge.offsets[place], least = now < 0.95 * least, np.fmin(now, least)
        found.append(ridge)
    return found
