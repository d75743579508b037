"""What a fit may vary, and the map from the optimiser's unit cube to parameter values."""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reward_lab.engine.checks.probing import idle
from reward_lab.engine.core.dataset import Dataset, Scale
from reward_lab.engine.core.errors import InputError, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Parameter, Range, Values
from reward_lab.engine.core.priors import Prior
from reward_lab.engine.simulation.behaviour import like_model
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import NO_LEARNING, Variant
from reward_lab.engine.simulation.model import Model

SCREENED_PER_START = 16
BASELINE_STARTS = 2  # biases alone have one optimum


@dataclass(frozen=True, eq=False)
class Problem:
    experiment: Experiment  # with one learner
    model: Model
    variant: Variant
    fixed: Values  # by the user
    free: tuple[Parameter, ...]
    bounds: Mapping[str, Range]
    values: Values  # of every parameter; those of the free ones do not matter
    inert: frozenset[str]
    priors: Mapping[str, Prior]
    penalised: bool  # whether the priors count in the estimates, which are then MAP
    usual: Mapping[str, Range]  # where people's values tend to be

    @property
    def name(self) -> str:
        return self.variant.name

    @property
    def names(self) -> tuple[str, ...]:
        """Of the free parameters."""
        return tuple(parameter.name for parameter in self.free)

    @functools.cached_property
    def unpenalised(self) -> "Problem":
        return replace(self, penalised=False) if self.penalised else self

    @functools.cached_property
    def baseline(self) -> "Problem":
        """`no-learning`, on the same rewards and options."""
        return _baseline(self.experiment, self.model)

    @functools.cached_property
    def _map(self) -> tuple[Array, Array, Array]:
        """theta = offset + width × point[source], for tied parameters too."""
        names = self.names
        offset, width = self.model.theta(self.values), np.zeros(len(self.model.parameters))
        source = np.zeros(len(offset), int)
        for index, parameter in enumerate(self.model.parameters):
            leader = self.variant.tied.get(parameter.name, parameter.name)
            if leader in names:
                low, high = self.bounds[leader]
                offset[index], width[index], source[index] = low, high - low, names.index(leader)
        return offset[:, None], width[:, None], source

    def thetas(self, points: Array) -> Array:
        offset, width, source = self._map
        return np.asarray(offset + width * points[source] if self.free else offset, order="C")

    def nll(self, rows: Array, points: Array) -> Array:
        """At each column of `points`."""
        return self.model.nll(rows, self.thetas(points))

    def objective(self, rows: Array, points: Array) -> Array:
        total = self.nll(rows, points)
        for parameter, point in zip(self.free, points, strict=True) if self.penalised else ():
            total += self.priors[parameter.name].penalty(self.value(parameter, point))
        return total

    def value(self, parameter: Parameter, coordinates: Array) -> Array:
        low, high = self.bounds[parameter.name]
        values: Array = np.clip(low + (high - low) * coordinates, low, high)
        return np.rint(values) if parameter.integer else values

    def coordinates(self, parameter: Parameter, values: Array) -> Array:
        """Return where these values lie in the unit cube. This is the inverse of `value`."""
        low, high = self.bounds[parameter.name]
        return (values - low) / (high - low)

    def values_at(self, point: Array) -> dict[str, float]:
        pairs = zip(self.free, point, strict=True)
        return self.completed({p.name: float(self.value(p, coordinate)) for p, coordinate in pairs})

    def completed(self, free: Values) -> dict[str, float]:
        """Every parameter's value, from those of the free ones."""
        values = {**self.values, **free}
        return values | {name: values[leader] for name, leader in self.variant.tied.items()}

    def whole(self, values: Values) -> dict[str, float]:
        """With whole numbers rounded, as a mean may not be one."""
        integers = {p.name for p in self.model.parameters if p.integer}
        return {name: float(round(x)) if name in integers else x for name, x in values.items()}

    @functools.cached_property
    def integers(self) -> Array:
        return np.array([parameter.integer for parameter in self.free], bool)

    def levels(self, parameter: Parameter) -> Array:
        """The coordinates of an integer parameter's values."""
        low, high = self.bounds[parameter.name]
        return np.linspace(0, 1, int(high - low) + 1)

    @functools.cached_property
    def candidates(self) -> Array:
        """Points to start from, as (integer combination, point, coordinate). The same for all.

        They take turns: from the usual region, from it with some coordinates anywhere, and from it
        with some at a bound, where the optima of weakly determined parameters lie.
        """
        combinations = list(itertools.product(*(self.levels(p) for p in self.free if p.integer)))
        each = SCREENED_PER_START * math.ceil(self.model.learner.starts / len(combinations))
        rng = np.random.default_rng(0)
        points, anywhere, stray = rng.random((3, len(combinations), each, len(self.free)))
        for index, parameter in enumerate(self.free):
            (low, high), (first, last) = self.bounds[parameter.name], self.usual[parameter.name]
            margin = (last - first) / 2  # estimates scatter more widely than true values
            first, last = max(first - margin, low), min(last + margin, high)
            points[..., index] = (first + points[..., index] * (last - first) - low) / (high - low)
        anywhere[:, 2::3] = np.rint(anywhere[:, 2::3])
        stray[:, ::3] = 1
        points = np.where(stray < 0.6, anywhere, points).clip(0, 1)
        points[..., self.integers] = np.array(combinations)[:, None]
        return np.asarray(points)


def problems(
    experiment: Experiment,
    data: Dataset | None,
    variants: Sequence[str],
    fixed: Values,
    prior: bool,
) -> list[Problem]:
    """One for each variant named, or else for each learner. A comparison gains `no-learning`."""
    experiment.task.require_choices()
    offered, learners = experiment.variants, experiment.apart()
    for name in variants:
        if name not in (*offered, "all", NO_LEARNING):
            raise unknown("variant", name, dict.fromkeys([*offered, NO_LEARNING, "all"]))
    baseline = replace(_baseline(experiment, experiment.model(data)), penalised=prior)
    if set(variants) == {NO_LEARNING} and len(learners) == 1:
        return [baseline]
    posed = []
    for place, one in enumerate(learners):
        own = [name for name, (owner, _) in offered.items() if owner == place]
        names = own if "all" in variants else [n for n in dict.fromkeys(variants) if n in own]
        posed += [pose(one, data, offered[n][1], _own(fixed, one), prior) for n in names or own[:1]]
    is_comparison = len(posed) != 1 or "all" in variants or NO_LEARNING in variants
    return posed + [baseline] * is_comparison


def _baseline(experiment: Experiment, like: Model) -> Problem:
    null = experiment.baseline()
    learner = replace(null.learner, starts=BASELINE_STARTS)
    model = replace(null.model(), learner=learner, scale=like.scale, options=like.options)
    return _posed(null, model, null.variant(), {}, False)


def named(experiment: Experiment, data: Dataset | None, name: str | None, fixed: Values) -> Problem:
    """That variant, of whichever learner has it. With no name, the first."""
    posed = problems(experiment, data, [name] if name else [], fixed, prior=False)
    return next(problem for problem in posed if name in (None, "", problem.name))


def _own(values: Values, one: Experiment) -> Values:
    """Those of one learner among several, without its prefix."""
    names = {parameter.name for parameter in one.parameters}
    plain = {name.removeprefix(f"{one.learner.name}."): value for name, value in values.items()}
    return {name: value for name, value in plain.items() if name in names}


def pose(
    experiment: Experiment, data: Dataset | None, variant: Variant, fixed: Values, prior: bool
) -> Problem:
    """`fixed` is what the user holds still, on top of what the variant does."""
    return _posed(experiment, experiment.model(data), variant, fixed, prior)


def _posed(
    experiment: Experiment, model: Model, variant: Variant, fixed: Values, prior: bool
) -> Problem:
    scale, held = model.scale, dict(variant.fixed)
    bounds = {p.name: experiment.bounds_of(p, scale) for p in model.parameters}
    for name, value in fixed.items():
        leader = variant.tied.get(name, name)
        if held.setdefault(leader, value) != value:
            raise InputError(
                f"{name} is set to {value:g}, but the variant {variant.name} holds it at "
                f"{held[leader]:g}. Choose another variant, or leave {name} unset."
            )
    held = {name: low for name, (low, high) in bounds.items() if low == high} | held
    held |= {name: held[leader] for name, leader in variant.tied.items() if leader in held}
    inert = idle(like_model(experiment, model), held)  # a third arm's bias needs a third arm
    # A tied pair matters as long as either of them does.
    for follower, leader in variant.tied.items():
        if not {follower, leader} <= inert:
            inert -= {follower, leader}
    free = tuple(
        p for p in model.parameters if p.fitted and p.name not in {*held, *inert, *variant.tied}
    )
    return Problem(
        experiment,
        model,
        variant,
        fixed,
        free,
        bounds,
        experiment.resolved(scale) | held,
        frozenset(inert),
        {p.name: experiment.prior_of(p, scale) for p in free},
        prior,
        {p.name: plausible_range(p, bounds[p.name], scale) for p in free},
    )


def plausible_range(parameter: Parameter, bounds: Range, scale: Scale) -> Range:
    if parameter.plausible is None:
        return bounds
    low, high = (end * scale.span**parameter.reward_power for end in parameter.plausible)
    low, high = max(low, bounds[0]), min(high, bounds[1])
    return (low, high) if low < high else bounds
