"""A pooled fit: one value of each parameter for everyone, found whatever its order of magnitude.

Nothing in a file says whether a weight is near 0.001 or near 1000. The pooled fit measures that,
so that assumed bounds and priors can be made wide in the parameter's own unit. It also shows
whether the data lie outside what a file states.
"""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.checks.assumptions import RATES_PRIOR, ParameterSize
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import ZERO_TO_ONE, Parameter, Range, Values, clipped
from reward_lab.engine.inference.people.optimiser import minimise
from reward_lab.engine.simulation.model import Model

# A sample of the data is enough to find an order of magnitude.
MOST_PEOPLE, MOST_TRIALS, MOST_TRIALS_EACH = 40, 12_000, 1_500
MAGNITUDES = np.logspace(-9, 9, 37)  # two to each power of ten
RANDOM_STARTS_SCREENED = 96
STARTS = 4
MOST_ROUNDS = 4
# The rest are in units of negative log likelihood (nll).
TOLERANCE = 0.01
NEGLIGIBLE = 2.0  # about the edge of a 95% interval
WORST_PER_TRIAL = 20.0  # stands in for an impossible choice while starts are screened
# Moving the log odds of a choice by 1 costs about p(1 − p)/2 a trial, which is 0.1 at p = 0.7.
RISE_PER_TRIAL = 0.1


class SearchAxis(NamedTuple):
    """The map from one coordinate of the optimiser's unit cube to a parameter's values.

    With no `size` it is linear. With one, the coordinate is linear in the angle
    arctan((value − centre) / scale), so that most of the cube lies near values of that size,
    however far away the ends are.
    """

    low: float
    high: float
    size: ParameterSize | None = None

    def value(self, coordinates: Array) -> Array:
        """Return the values at these coordinates. At 0 and 1 they are exactly the ends."""
        values = SearchAxes([self]).values(coordinates.reshape(1, -1)).reshape(coordinates.shape)
        values = np.where(coordinates <= 0, self.low, values)
        return np.where(coordinates >= 1, self.high, values).clip(self.low, self.high)

    def coordinates(self, values: Array) -> Array:
        """Return where these values lie on the axis. This is the inverse of `value`."""
        first, last = self.straightened(np.array([self.low, self.high]))
        return np.asarray((self.straightened(values) - first) / (last - first))

    def straightened(self, values: Array) -> Array:
        """Return what the coordinate is linear in: the values themselves, or their angles."""
        if self.size is None:
            return values
        return np.asarray(np.arctan((values - self.size.centre) / self.size.scale))


class SearchAxes:
    """Several axes, which map all of their coordinates in a few array operations."""

    def __init__(self, axes: Sequence[SearchAxis]) -> None:
        ends = np.array(
            [axis.straightened(np.array([axis.low, axis.high], float)) for axis in axes]
        )
        self._first, self._width = ends[:, :1], np.diff(ends)
        self._curved = np.flatnonzero([axis.size is not None for axis in axes])
        table = np.array([(axis.low, axis.high, *axis.size) for axis in axes if axis.size])
        self._low, self._high, self._centre, self._scale = table.reshape(-1, 4).T[..., None]

    def values(self, points: Array) -> Array:
        """Return the values at these points, both as [axis, point]."""
        values = np.asarray(self._first + self._width * points, order="C")
        if len(self._curved):
            curved = self._centre + self._scale * np.tan(values[self._curved])
            values[self._curved] = np.minimum(np.maximum(curved, self._low), self._high)
        return values


@dataclass(frozen=True, eq=False)
class PooledLikelihood:
    """The likelihood of a sample of people who all have the same values of the free parameters."""

    model: Model
    data: Dataset
    free: Sequence[Parameter]
    values: Values  # of every parameter; those of the free ones are a first guess
    tied: Mapping[str, str]  # follower: leader
    # Where only a weight times a rate is known, the rate can fall to 0 while the weight grows
    # without limit. A weak prior on the rates prevents that.
    has_prior_on_rates: bool = False

    def each(self, points: Array) -> Array:
        """Return the nll as [person, point], from values as [free parameter, point]."""
        rows = {parameter.name: row for parameter, row in zip(self.free, points, strict=True)}
        thetas = np.empty((len(self.model.parameters), len(self.data.people), points.shape[1]))
        for theta, parameter in zip(thetas, self.model.parameters, strict=True):
            leader = self.tied.get(parameter.name, parameter.name)
            theta[:] = rows.get(leader, self.values[leader])
        nll = self.model.nll_each(self.data, thetas)
        return np.where(np.isnan(nll), np.inf, nll)

    def total(self, points: Array) -> Array:
        """Return everyone's nll at each point, with the penalty of any prior on the rates."""
        total: Array = self.each(points).sum(axis=0)
        for parameter, values in zip(self.free, points, strict=True):
            if self.has_prior_on_rates and parameter.valid == ZERO_TO_ONE and not parameter.integer:
                total += RATES_PRIOR.penalty(values)
        return total

    def along(self, point: Array, index: int, values: Array) -> Array:
        """Return the total nll with one parameter at each of these values, and the rest held."""
        points = np.repeat(point[:, None], len(values), axis=1)
        points[index] = values
        return self.total(points)

    def centre(self, parameter: Parameter) -> float:
        """Return the value that a parameter's size is measured from."""
        return neutral_value(parameter, self.model)


class PooledFit(NamedTuple):
    """The best common values, and the size of each parameter that has a measurable one."""

    likelihood: PooledLikelihood  # without anyone whose choices seem impossible at any values
    point: Array
    sizes: dict[str, ParameterSize]


def neutral_value(parameter: Parameter, model: Model) -> float:
    """Return the valid value nearest to 0, or for a starting value, to the rewards' midpoint."""
    return clipped(model.scale.midpoint if parameter.default is None else 0.0, parameter.valid)


def sample_of(data: Dataset) -> Dataset | None:
    """Return the trials to pool, or None if nobody made a choice.

    People are picked by a hash of their choices, so neither their order nor the rewards' unit
    matters.
    """
    usable = {}
    for person, name in enumerate(data.people):
        rows = data.rows_of(person)[:MOST_TRIALS_EACH]
        actions = rows["action"][~rows["missed"]]
        if len(actions) and actions.min() >= 0:  # a design that awaits choices has −1
            one = replace(data, rows=rows, starts=np.array([0, len(rows)]), people=[name])
            usable[zlib.crc32(actions.tobytes()), person] = one
    picked: list[Dataset] = []
    for key in sorted(usable)[:MOST_PEOPLE]:
        if sum(len(one.rows) for one in picked) < MOST_TRIALS:
            picked.append(usable[key])
    if not picked:
        return None
    as_bytes = np.concatenate([one.rows.view(np.uint8) for one in picked])
    return replace(
        data,
        rows=as_bytes.view(data.rows.dtype),
        starts=np.cumsum([0, *(len(one.rows) for one in picked)]),
        people=[one.people[0] for one in picked],
    )


def fit_pooled(likelihood: PooledLikelihood, limits: Sequence[Range]) -> PooledFit | None:
    """Find the best common values within the limits, or return None if none are possible.

    After a screen of starts, each round tries every parameter in turn at every order of magnitude,
    measures the parameters' sizes, and then descends on axes that are scaled to those sizes.
    """
    rng = np.random.default_rng(0)
    starts = _starts(likelihood, limits, rng)
    nll = likelihood.each(starts)
    worst = WORST_PER_TRIAL * np.diff(likelihood.data.starts)[:, None]
    best = np.minimum(nll, worst).sum(axis=0).argmin()
    possible = np.flatnonzero(np.isfinite(nll[:, best])).tolist()
    if not possible:
        return None
    likelihood = replace(likelihood, data=likelihood.data.picked(possible))
    point, lowest = starts[:, best].copy(), math.inf
    for round_ in range(MOST_ROUNDS):
        for index, parameter in enumerate(likelihood.free):
            # Before the weights are known, a rate would fall to 0 and hide their effects.
            if round_ > 0 or _is_wide(limits[index]) or parameter.integer:
                values = _scan_values(likelihood, index, limits[index], point[index])
                point[index] = values[likelihood.along(point, index, values).argmin()]
        if likelihood.total(point[:, None])[0] > lowest - NEGLIGIBLE:
            break
        point, lowest = _descend(likelihood, limits, point, rng)
    return PooledFit(likelihood, point, _sizes(likelihood, limits, point))


def _is_wide(limits: Range) -> bool:
    return limits[0] < -1 or limits[1] > 1


def _starts(
    likelihood: PooledLikelihood, limits: Sequence[Range], rng: np.random.Generator
) -> Array:
    """Return [parameter, start]: the first guess, it at every magnitude, and random points."""
    starts = []
    for parameter, (low, high) in zip(likelihood.free, limits, strict=True):
        guess, centre = likelihood.values[parameter.name], likelihood.centre(parameter)
        signs = rng.choice([-1, 1], RANDOM_STARTS_SCREENED) if low < centre else 1
        random = centre + signs * 10 ** rng.uniform(-4, 3, RANDOM_STARTS_SCREENED)
        if _is_wide((low, high)):
            scaled = centre + (guess - centre or 1) * MAGNITUDES
        else:
            scaled = np.full(len(MAGNITUDES), (low + high) / 2)
            random = np.where(random < high, random, rng.uniform(low, high, len(random)))
        values = np.concatenate([[guess], scaled, random]).clip(low, high)
        starts.append(np.rint(values) if parameter.integer else values)
    return np.array(starts)


def _scan_values(likelihood: PooledLikelihood, index: int, limits: Range, now: float) -> Array:
    """Return values of every sign and magnitude within the limits. The present one is first."""
    parameter = likelihood.free[index]
    values = likelihood.centre(parameter) + np.concatenate([-MAGNITUDES, MAGNITUDES])
    if parameter.integer:
        values = np.rint(np.concatenate([values, now + np.arange(-10, 11)]))
    return np.concatenate([[now], np.unique(values.clip(*limits))])


def _descend(
    likelihood: PooledLikelihood, limits: Sequence[Range], point: Array, rng: np.random.Generator
) -> tuple[Array, float]:
    """Return the best point and nll that are reached from `point` and a few random starts."""
    sizes = _sizes(likelihood, limits, point)
    axes = []
    for parameter, ends, value in zip(likelihood.free, limits, point, strict=True):
        centre = likelihood.centre(parameter)
        size = sizes.get(parameter.name, ParameterSize(centre, abs(value - centre) or 1))
        axes.append(SearchAxis(*ends, size if _is_wide(ends) else None))
    all_axes = SearchAxes(axes)
    whole = np.array([parameter.integer for parameter in likelihood.free])

    def values_at(coordinates: Array) -> Array:
        values = all_axes.values(coordinates)
        values[whole] = point[whole, None]
        return values

    starts = rng.uniform(0.25, 0.75, (STARTS, len(point)))
    starts[0] = [axis.coordinates(value) for axis, value in zip(axes, point, strict=True)]
    reached, nll = minimise(lambda at: likelihood.total(values_at(at)), starts, whole, TOLERANCE)
    return values_at(reached.T)[:, nll.argmin()], float(nll.min())


def _sizes(
    likelihood: PooledLikelihood, limits: Sequence[Range], point: Array
) -> dict[str, ParameterSize]:
    """Measure each wide parameter that the choices depend on.

    Its scale is the larger of two distances: from its centre to the nearest value that fits about
    as well as the best, and from there to where typical log odds have changed by about 1. The
    second is what standardising a predictor does in logistic regression (Gelman et al. 2008).
    """
    sizes = {}
    for index, parameter in enumerate(likelihood.free):
        if parameter.integer or not _is_wide(limits[index]):
            continue
        centre = likelihood.centre(parameter)
        values = _scan_values(likelihood, index, limits[index], point[index])
        nll = likelihood.along(point, index, values)
        adequate = values[nll <= nll[0] + NEGLIGIBLE]
        nearest = point.copy()
        nearest[index] = adequate[np.abs(adequate - centre).argmin()]
        scale = abs(nearest[index] - centre)
        if parameter.default is None:  # a starting value is known to be in the rewards' unit
            scale = max(scale, likelihood.model.scale.span / 2)
        else:
            for side in -1, 1:
                scale = max(scale, _telling_distance(likelihood, nearest, index, limits, side))
        if scale > 0:
            sizes[parameter.name] = ParameterSize(centre, float(f"{scale:.2g}"))
    return sizes


def _telling_distance(
    likelihood: PooledLikelihood, point: Array, index: int, limits: Sequence[Range], side: int
) -> float:
    """Return how far a parameter must move to one side to change the choices clearly.

    That is a rise in nll of RISE_PER_TRIAL, or half of all that it can do if that is less. The
    result is 0 if it changes nothing on that side.
    """
    values = np.unique((point[index] + side * MAGNITUDES).clip(*limits[index]))[::side]
    nll = likelihood.along(point, index, np.concatenate([[point[index]], values]))
    rises, distances = nll[1:] - nll[0], np.abs(values - point[index])
    usable = np.isfinite(rises) & (distances > 0)
    if not usable.any() or rises[usable].max() < NEGLIGIBLE:
        return 0.0
    rises = np.maximum.accumulate(rises[usable]).clip(TOLERANCE)
    wanted = min(RISE_PER_TRIAL * len(likelihood.data.rows), rises[-1] / 2)
    return math.exp(np.interp(math.log(wanted), np.log(rises), np.log(distances[usable])))
