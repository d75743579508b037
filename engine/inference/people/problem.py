"""A fitting problem: what may vary, within which bounds, and under which priors.

The optimiser works in a unit cube, with one coordinate for each free parameter. A `Problem` maps
the cube's points to parameter values, and scores them on a person's trials.
"""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reward_lab.engine.checks.assumptions import ParameterSize, fit_bounds, fit_prior, needs_size
from reward_lab.engine.checks.probing import inert_parameters
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Parameter, Range, Values, clipped
from reward_lab.engine.core.priors import Exponential, Prior
from reward_lab.engine.inference.people.pooled import (
    PooledLikelihood,
    SearchAxes,
    SearchAxis,
    fit_pooled,
    neutral_value,
    sample_of,
)
from reward_lab.engine.simulation.behaviour import matched_to_model
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import ALL_VARIANTS, NO_LEARNING, Variant
from reward_lab.engine.simulation.model import Model

SCREENED_PER_START = 16
STRAYING_SHARE = 0.6  # of a straying start's coordinates, this share leave the usual region
USUAL_SIZES = 1.5  # most estimates lie within so many sizes of a parameter's centre
BASELINE_STARTS = 2  # biases alone have only one optimum


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """One variant of one learner, ready to be fitted to any person."""

    experiment: Experiment  # with one learner
    model: Model
    variant: Variant
    fixed: Values  # what the user holds still
    free: tuple[Parameter, ...]
    values: Values  # of every parameter; those of the free ones do not matter
    inert: frozenset[str]  # the parameters that have no effect in this variant
    sizes: Mapping[str, ParameterSize]  # of the wide parameters whose bounds or prior are assumed
    penalised: bool  # whether the priors count in the estimates, which are then MAP

    @property
    def name(self) -> str:
        return self.variant.name

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the free parameters."""
        return tuple(parameter.name for parameter in self.free)

    @functools.cached_property
    def bounds(self) -> Mapping[str, Range]:
        """Every parameter's bounds, whether stated or assumed."""
        return {
            p.name: fit_bounds(self.experiment, p, self.model.scale, self.sizes.get(p.name))
            for p in self.model.parameters
        }

    @functools.cached_property
    def priors(self) -> Mapping[str, Prior]:
        """Each free parameter's prior for one person, whether stated or assumed."""
        return {
            p.name: fit_prior(self.experiment, p, self.model.scale, self.sizes.get(p.name))
            for p in self.free
        }

    @functools.cached_property
    def plausible_ranges(self) -> Mapping[str, Range]:
        """Where people's values of each free parameter tend to be, before any data are seen."""
        return {p.name: _plausible_range(self.experiment, self.model, p) for p in self.free}

    @functools.cached_property
    def unpenalised(self) -> "Problem":
        return replace(self, penalised=False) if self.penalised else self

    @functools.cached_property
    def baseline(self) -> "Problem":
        """The problem of `no-learning`, on the same rewards and options."""
        return _baseline(self.experiment, self.model)

    def sized_to(self, data: Dataset) -> "Problem":
        """Return the problem with its assumed bounds and priors scaled to these people."""
        likelihood = self.pooled_likelihood(data) if self.sizes else None
        if likelihood is None:
            return self
        fit = fit_pooled(replace(likelihood, has_prior_on_rates=True), self.limits_without_bounds())
        if fit is None:
            return self
        sizes = {name: fit.sizes.get(name, guess) for name, guess in self.sizes.items()}
        return replace(self, sizes=sizes)

    def pooled_likelihood(self, data: Dataset) -> PooledLikelihood | None:
        """Return the likelihood of common values, or None if nobody in the data made a choice."""
        sample = sample_of(data)
        if sample is None:
            return None
        return PooledLikelihood(self.model, sample, self.free, self.values, self.variant.tied)

    def limits_without_bounds(self) -> list[Range]:
        """Return each free parameter's valid range. A whole number keeps its bounds."""
        return [self.bounds[p.name] if p.integer else p.valid for p in self.free]

    # From the unit cube to values. Points are columns: [coordinate, point].

    def _axis(self, parameter: Parameter) -> SearchAxis:
        return SearchAxis(*self.bounds[parameter.name], self.sizes.get(parameter.name))

    def value(self, parameter: Parameter, coordinates: Array) -> Array:
        """Return a parameter's values at these coordinates."""
        values = self._axis(parameter).value(np.asarray(coordinates))
        return np.rint(values) if parameter.integer else values

    def coordinates(self, parameter: Parameter, values: Array) -> Array:
        """Return where these values lie in the unit cube. This is the inverse of `value`."""
        return self._axis(parameter).coordinates(values)

    @functools.cached_property
    def _all_axes(self) -> tuple[SearchAxes, Array]:
        """An axis for each of the model's parameters, and the coordinate that each one follows."""
        axes, followed = [], []
        for parameter in self.model.parameters:
            leader = self.variant.tied.get(parameter.name, parameter.name)
            if leader in self.names:
                followed.append(self.names.index(leader))
                axes.append(self._axis(self.free[followed[-1]]))
            else:  # both ends are at its held value, so any coordinate will do
                followed.append(0)
                axes.append(SearchAxis(self.values[parameter.name], self.values[parameter.name]))
        return SearchAxes(axes), np.array(followed)

    def thetas(self, points: Array) -> Array:
        """Return every parameter's values at these points, in the model's order."""
        if not self.free:
            return self.model.theta(self.values)[:, None].repeat(points.shape[1], axis=1)
        axes, followed = self._all_axes
        return axes.values(points[followed])

    def nll(self, rows: Array, points: Array) -> Array:
        """Return one person's negative log likelihood at each point."""
        return self.model.nll(rows, self.thetas(points))

    def objective(self, rows: Array, points: Array) -> Array:
        """Return what the search minimises: the nll, less the log prior for a MAP estimate."""
        starts, first_points = np.array([0, len(rows)]), np.array([0, points.shape[1]])
        return self.objective_by_person(rows, starts, points, first_points)

    def objective_by_person(
        self, rows: Array, starts: Array, points: Array, first_points: Array
    ) -> Array:
        """Return `objective` for several people, as `Model.nll_by_person` returns the nll."""
        thetas = self.thetas(points)
        total = self.model.nll_by_person(rows, starts, thetas, first_points)
        if self.penalised:
            for parameter, values in zip(self.model.parameters, thetas, strict=True):
                if parameter.name in self.priors:
                    total += self.priors[parameter.name].penalty(values)
        return total

    def values_at(self, point: Array) -> dict[str, float]:
        """Return every parameter's value at one point."""
        pairs = zip(self.free, point, strict=True)
        return self.completed({p.name: float(self.value(p, coordinate)) for p, coordinate in pairs})

    def completed(self, free: Values) -> dict[str, float]:
        """Return every parameter's value, from those of the free ones."""
        values = {**self.values, **free}
        return values | {name: values[leader] for name, leader in self.variant.tied.items()}

    def rounded(self, values: Values) -> dict[str, float]:
        """Return the values with whole-number parameters rounded, as a mean may not be whole."""
        integers = {p.name for p in self.model.parameters if p.integer}
        return {name: float(round(x)) if name in integers else x for name, x in values.items()}

    @functools.cached_property
    def integers(self) -> Array:
        """Which coordinates belong to whole-number parameters."""
        return np.array([parameter.integer for parameter in self.free], bool)

    def levels(self, parameter: Parameter) -> Array:
        """Return the coordinates of each of a whole-number parameter's values."""
        low, high = self.bounds[parameter.name]
        return np.linspace(0, 1, int(high - low) + 1)

    @functools.cached_property
    def candidates(self) -> Array:
        """Points to start from, as [combination of whole numbers, point, coordinate].

        They are the same for every person, and take turns among three kinds: in the usual region;
        in it but with some coordinates anywhere; and in it but with some at a bound, where the
        optima of weakly determined parameters lie.
        """
        combinations = list(itertools.product(*(self.levels(p) for p in self.free if p.integer)))
        count = SCREENED_PER_START * math.ceil(self.model.learner.starts / len(combinations))
        shape = len(combinations), count, len(self.free)
        points, anywhere, luck = np.random.default_rng(0).random((3, *shape))
        for index, parameter in enumerate(self.free):
            first, last = self._usual_region(parameter)
            values = first + points[..., index] * (last - first)
            points[..., index] = self.coordinates(parameter, values)
            if parameter.name not in self.sizes:  # otherwise a bound is too far away to start at
                anywhere[:, 2::3, index] = np.rint(anywhere[:, 2::3, index])
        strays = luck < STRAYING_SHARE
        strays[:, ::3] = False
        points = np.where(strays, anywhere, points).clip(0, 1)
        points[..., self.integers] = np.array(combinations)[:, None]
        return np.asarray(points)

    def _usual_region(self, parameter: Parameter) -> Range:
        """Return where most estimates fall. They scatter more widely than true values do."""
        if size := self.sizes.get(parameter.name):
            first, last = (
                size.centre - USUAL_SIZES * size.scale,
                size.centre + USUAL_SIZES * size.scale,
            )
        else:
            low, high = self.plausible_ranges[parameter.name]
            first, last = low - (high - low) / 2, high + (high - low) / 2
        bounds = self.bounds[parameter.name]
        return clipped(first, bounds), clipped(last, bounds)


def problems(
    experiment: Experiment,
    data: Dataset | None,
    variants: Sequence[str],
    fixed: Values,
    prior: bool,
) -> list[Problem]:
    """Return a problem for each variant named, or else for each learner's default variant.

    A comparison also gets `no-learning`, which comes last.
    """
    experiment.task.require_choices()
    offered, learners = experiment.variants, experiment.one_per_learner()
    for name in variants:
        if name not in (*offered, ALL_VARIANTS, NO_LEARNING):
            raise unknown("variant", name, dict.fromkeys([*offered, NO_LEARNING, ALL_VARIANTS]))
    baseline = replace(_baseline(experiment, experiment.model(data)), penalised=prior)
    if set(variants) == {NO_LEARNING} and len(learners) == 1:
        return [baseline]
    posed = []
    for index, alone in enumerate(learners):
        own = {name: variant for name, (owner, variant) in offered.items() if owner == index}
        if ALL_VARIANTS in variants:
            names = list(own)
        else:
            names = [name for name in dict.fromkeys(variants) if name in own] or list(own)[:1]
        posed += [pose(alone, data, own[name], _own_values(fixed, alone), prior) for name in names]
    if len(posed) != 1 or ALL_VARIANTS in variants or NO_LEARNING in variants:
        posed.append(baseline)
    return posed


def problem_named(
    experiment: Experiment, data: Dataset | None, name: str | None, fixed: Values
) -> Problem:
    """Return the problem of that variant, whichever learner has it. With no name, the first."""
    posed = problems(experiment, data, [name] if name else [], fixed, prior=False)
    return next(problem for problem in posed if not name or problem.name == name)


def pose(
    experiment: Experiment, data: Dataset | None, variant: Variant, fixed: Values, prior: bool
) -> Problem:
    """Return the problem of one variant. `fixed` is what the user holds on top of what it does."""
    problem = _pose_model(experiment, experiment.model(data), variant, fixed)
    return replace(problem.sized_to(data) if data else problem, penalised=prior)


def _baseline(experiment: Experiment, like: Model) -> Problem:
    baseline = experiment.baseline()
    learner = replace(baseline.learner, starts=BASELINE_STARTS)
    model = replace(
        baseline.model(),
        learner=learner,
        scale=like.scale,
        options=like.options,
        has_offers=like.has_offers,
    )
    return _pose_model(baseline, model, baseline.variant(), {})


def _own_values(values: Values, alone: Experiment) -> Values:
    """Return the values that belong to one learner among several, without its prefix."""
    names = {parameter.name for parameter in alone.parameters}
    plain = {name.removeprefix(f"{alone.learner.name}."): value for name, value in values.items()}
    return {name: value for name, value in plain.items() if name in names}


def _pose_model(experiment: Experiment, model: Model, variant: Variant, fixed: Values) -> Problem:
    held = _held_values(experiment, model, variant, fixed)
    # The model's own size decides this: a third arm's bias needs a third arm.
    inert = inert_parameters(matched_to_model(experiment, model), held)
    for follower, leader in variant.tied.items():
        if not {follower, leader} <= inert:  # a tied pair matters as long as either of them does
            inert -= {follower, leader}
    not_free = {*held, *inert, *variant.tied}
    free = tuple(p for p in model.parameters if p.fitted and p.name not in not_free)
    unsized = [p for p in free if needs_size(experiment, p, model.scale)]
    return Problem(
        experiment=experiment,
        model=model,
        variant=variant,
        fixed=fixed,
        free=free,
        values=experiment.all_values(model.scale) | held,
        inert=frozenset(inert),
        sizes={p.name: _guessed_size(experiment, model, p) for p in unsized},
        penalised=False,
    )


def _held_values(
    experiment: Experiment, model: Model, variant: Variant, fixed: Values
) -> dict[str, float]:
    """Return what is held by the variant, by the user, by equal bounds, or by a tie to those."""
    held = dict(variant.fixed)
    for name, value in fixed.items():
        leader = variant.tied.get(name, name)
        if held.setdefault(leader, value) != value:
            raise InputError(
                f"{name} is set to {value:g}, but the variant {variant.name} holds it at "
                f"{held[leader]:g}. Choose another variant, or leave {name} unset."
            )
    for parameter in model.parameters:
        low, high = experiment.slider_ends(parameter, model.scale)
        if low == high:
            held.setdefault(parameter.name, low)
    return held | {name: held[leader] for name, leader in variant.tied.items() if leader in held}


def _guessed_size(experiment: Experiment, model: Model, parameter: Parameter) -> ParameterSize:
    """Return the size to use where no data show it: that of the values which `recover` draws."""
    source = experiment.recovery_ranges.get(
        parameter.name, _plausible_range(experiment, model, parameter)
    )
    if isinstance(source, Exponential):
        source = source.least, source.least + 2 * source.mean
    centre = neutral_value(parameter, model)
    return ParameterSize(centre, max(abs(end - centre) for end in source) / 2 or 1)


def _plausible_range(experiment: Experiment, model: Model, parameter: Parameter) -> Range:
    """Return its `plausible` range, or its built-in namesake's, or else its slider's."""
    slider = experiment.slider_ends(parameter, model.scale)
    namesakes = [
        known
        for learner in experiment.builtins
        for known in learner.parameters
        if not model.learner.builtin
        and parameter.name in (known.name, known.symbol, *known.aliases)
        and (known.valid[0], known.is_wide) == (parameter.valid[0], parameter.is_wide)
    ]
    for source in parameter, *namesakes:
        if source.plausible:
            unit = model.scale.span**source.reward_power
            low, high = (clipped(end * unit, slider) for end in source.plausible)
            return (low, high) if low < high else slider
    return slider
