"""This module turns people's scores into the power of a study with any number of people.

The scores give each person's influence on the estimated effect, once the other parameters' means
are estimated too. That reduces the study to one number for each person, which is their true value
plus noise. The group model's interval for such numbers is found by quadrature, with its own priors.
"""

import bisect
import math
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.planning.scores import Scores

WANTED_POWER = 0.8
FEWEST_PEOPLE, MOST_PEOPLE = 3, 2_500  # in a group
Z_95 = NormalDist().inv_cdf(0.975)
STUDIES = 24  # evenly spaced quantiles of a group's sample variance
SPREADS, WIDEST_SPREAD = 400, 6  # the grid of σ, which ends at so many of a person's deviations
LEAST_NOISE = 1e-4  # as a share of the variance, which keeps the grid's first point finite
JACKKNIFE_PARTS = 10
# This is added to the information on the other parameters. Less would be lost in the error of
# sampling, and dividing by that error would make up a trade-off with the parameter of interest.
LEAST_INFORMATION = 0.015


class Measurement(NamedTuple):
    """A study that is reduced to one number for each person."""

    effect: float  # the difference between the groups' means, or the mean of the differences
    deviation: float  # of one person's number
    true_spread: float  # the part of that deviation which is not noise
    prior_scale: float  # s in μ ~ Normal(m, s) and σ ~ half-Normal(s)
    groups: int  # 2, or 1 within people

    def power(self, people: int) -> float:
        """Return the chance that the 95% interval lies wholly above 0."""
        from scipy.special import ndtr

        if not self.deviation:
            return float(self.effect > 0)
        variances = self._variances_of_mean(people)
        # The prior shrinks the estimate by k, and its posterior variance by k too.
        variances *= 1 + variances / self.prior_scale**2
        if self.groups == 2:
            variances = variances[:, None] + variances
        error = self.deviation * math.sqrt(self.groups / people)
        return float(ndtr((self.effect - Z_95 * np.sqrt(variances)) / error).mean())

    def _variances_of_mean(self, people: int) -> Array:
        """Return the posterior mean of (σ² + noise) ÷ n, for each of STUDIES typical groups."""
        from scipy.special import chdtri

        variance = self.deviation**2
        noise = max(variance - self.true_spread**2, LEAST_NOISE * variance)
        squares = variance * chdtri(people - 1, (np.arange(STUDIES) + 0.5) / STUDIES)
        spreads = (np.arange(SPREADS) + 0.5) * WIDEST_SPREAD * self.deviation / SPREADS
        totals = spreads**2 + noise
        logs = (1 - people) * np.log(totals) - squares[:, None] / totals
        logs = (logs - (spreads / self.prior_scale) ** 2) / 2
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        return np.asarray(weights @ totals / weights.sum(axis=1) / people)


def perfect_measurement(values: Array, within: bool, direction: float) -> Measurement:
    """Return the study in which the true values, as [person, visit], are seen with no noise."""
    differences = np.diff(values)
    spread = float(differences.std() if within else np.sqrt(values.var(axis=0).mean()))
    effect = direction * float(differences.mean())
    if spread <= 1e-9 * abs(effect):
        spread = 0
    return Measurement(effect, spread, spread, math.inf, groups=1 if within else 2)


class PowerEstimate:
    """A design's power for any number of people, with its error of simulation."""

    def __init__(self, scores: Scores, direction: float) -> None:
        """`direction` is 1 if the effect is looked for above 0, and −1 if below."""
        part = np.arange(len(scores.shift)) % JACKKNIFE_PARTS
        self._whole = _Moments(scores, part >= 0, direction)
        self._without_each_part = [
            _Moments(scores, part != left_out, direction) for left_out in range(JACKKNIFE_PARTS)
        ]

    def power(self, people: int) -> float:
        return self._whole.measurement(people).power(people)

    def error(self, people: int) -> float:
        """Return the jackknife's standard error, which is due to the size of the sample."""
        powers = [one.measurement(people).power(people) for one in self._without_each_part]
        return math.sqrt((JACKKNIFE_PARTS - 1) * np.var(powers))


class _Moments:
    """The means that a power depends on, over some of the sample's people."""

    def __init__(self, scores: Scores, people: Array, direction: float) -> None:
        first, second = (half - half.mean(axis=0) for half in scores.halves[:, people])
        count, self._groups, _ = first.shape
        self._shift = direction * scores.shift[people].mean(axis=0)
        self._covariance = _positive(np.einsum("pgi,pgj->ij", first, second) / count / self._groups)
        self._information = _positive(scores.information[people].mean(axis=0))
        self._prior = np.diag((scores.spreads / scores.prior_scales) ** 2)
        self._target, self._true_spread = scores.target, scores.true_spread
        self._spread, self._prior_scale = (
            float(one[scores.target]) for one in (scores.spreads, scores.prior_scales)
        )
        self._prior[self._target, self._target] *= 1e-6  # `Measurement` applies that one
        self._information += np.diag(
            LEAST_INFORMATION * (np.arange(len(self._shift)) != self._target)
        )

    def measurement(self, people: int) -> Measurement:
        """The other means are held in by their priors, which count for less with more people."""
        prior = self._prior / people
        influence = self._spread * np.linalg.inv(self._information + prior)[self._target]
        return Measurement(
            effect=float(influence @ self._shift),
            deviation=math.sqrt(influence @ (self._covariance + prior) @ influence),
            true_spread=self._true_spread,
            prior_scale=self._prior_scale,
            groups=self._groups,
        )


def _positive(matrix: Array) -> Array:
    """Return the nearest symmetric matrix that has no negative eigenvalue."""
    sizes, axes = np.linalg.eigh((matrix + matrix.T) / 2)
    return np.asarray(axes * sizes.clip(0) @ axes.T)


def people_needed(power: Callable[[int], float]) -> int | None:
    """Return the fewest people in a group who give WANTED_POWER, or None if MOST_PEOPLE do not."""
    sizes = range(FEWEST_PEOPLE, MOST_PEOPLE + 1)
    place = bisect.bisect_left(sizes, WANTED_POWER, key=power)
    return sizes[place] if place < len(sizes) else None
