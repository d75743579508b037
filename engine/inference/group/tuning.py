"""This module learns the shapes and sizes of the sampler's proposals from its earlier draws.

None of it changes the distribution that the chains follow, only how quickly they mix.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.hierarchy import EXP, PLAIN, PROBIT, Link
from reward_lab.engine.inference.group.layout import CHAINS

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

    def adapt(self) -> None:
        """Add ADAPTATION_RATE × (acceptance − target) to each log size, and start a new count.

        This is the stochastic approximation of Andrieu & Thoms (2008). Chains share their rate.
        """
        if self._tries:
            rates = self._accepted.reshape(-1, CHAINS).mean(axis=1) / self._tries
            self.sizes *= np.exp(ADAPTATION_RATE * (rates - self._target)).repeat(CHAINS)
            self.sizes = self.sizes.clip(SMALLEST_STEP_SIZE, self._largest)
        self._accepted[:], self._tries = 0, 0


def means_by_level(z: Array, whole: int, levels: int, continuous: int) -> Array:
    """Return each person's mean z at each level of the whole number in place `whole`.

    `z` is [person, parameter, draw], and the result is [person, level, continuous parameter].
    """
    is_at_level = z[:, None, whole] == np.arange(levels)[:, None]
    overall = z[:, None, :continuous].mean(axis=3)
    # Each mean leans on the person's overall mean, as a level may have few draws or none.
    sums = is_at_level @ z[:, :continuous].mT + PSEUDO_DRAWS * overall
    return np.asarray(sums / (is_at_level.sum(axis=2, keepdims=True) + PSEUDO_DRAWS))


class Ridge(NamedTuple):
    """A curve on which the likelihood is nearly flat: a gain grows, and other parameters shrink.

    For someone who hardly learns, only the products β × α and β × stickiness matter.
    """

    gain: int  # the place of a parameter with the exp link, such as β
    shrinks: Array  # [parameter, lane]: whether it shrinks as the gain grows


def slide(links: Sequence[Link], ridge: Ridge, z: Array, steps: Array) -> tuple[Array, Array]:
    """Multiply the gain by eᵗ and the shrinking values by e⁻ᵗ. Return z′ and log Π dz′/dz.

    `steps` holds t for each column of `z`. On the links' scale the gain becomes z + t, and

        link    z′                  log dz′/dz
        exp     z − t               0
        none    z·e⁻ᵗ               −t
        probit  Φ⁻¹(Φ(z)·e⁻ᵗ)       (z′² − z²) / 2 − t

    A probit's z′ is NaN where the value would pass its upper end.
    """
    from scipy.special import ndtr, ndtri

    moved, log_jacobian = z.copy(), np.zeros(len(steps))
    moved[ridge.gain] += steps
    for j in np.flatnonzero(ridge.shrinks.any(axis=1)).tolist():
        t = np.where(ridge.shrinks[j], steps, 0.0)
        if links[j].kind == EXP:
            moved[j] -= t
        elif links[j].kind == PLAIN:
            moved[j] *= np.exp(-t)
            log_jacobian -= t
        else:
            moved[j] = np.where(t == 0, z[j], ndtri(ndtr(z[j]) * np.exp(-t)))
            log_jacobian += (moved[j] ** 2 - z[j] ** 2) / 2 - t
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
