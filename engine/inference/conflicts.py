"""What a fit took for granted: its bounds and priors in words, and where the data contradict them.

A bound or a prior allows a region of values. To test it, everyone is given common values twice:
with the parameter confined to that region, and with it free (`people.pooled`). There is a conflict
if the free fit is better by a likelihood-ratio test, and by enough across people that no single
person explains it. The test uses the likelihood alone, so a prior cannot hide its own conflict.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.checks.assumptions import (
    BOUNDS_IN_SIZES,
    BoundsAndPrior,
    in_words,
    range_text,
    states_group_prior,
)
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import (
    ANY_NUMBER,
    ZERO_TO_ONE,
    Parameter,
    Range,
    Values,
    clipped,
)
from reward_lab.engine.core.priors import short_number
from reward_lab.engine.inference.group.hierarchy import WHOLE, Link, links
from reward_lab.engine.inference.people.pooled import NEGLIGIBLE, PooledLikelihood, fit_pooled
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.search import best as best_fit

# A prior's region holds 99.9% of it, and the test's level is 0.1%.
TAIL = 0.0005
NORMAL_REACH = 3.29  # standard deviations from the mean to that tail
CRITICAL_GAIN = NORMAL_REACH**2 / 2  # in log likelihood: half the 99.9% point of χ²(1)
INTERVAL_REACH = 1.96  # standard deviations from the mean to the end of a 95% interval
STANDARD_ERRORS = 2  # by which the people's mean gain must exceed 0
FEWEST_FOR_STANDARD_ERROR = 5  # people
SUSPICIOUS_SHARE = 0.4  # of people's own estimates at or beyond one end of a region
PEOPLE_PROBED = 20
AT_END = 1e-3  # of the way along a parameter's axis


class _Restriction(NamedTuple):
    """A bound or a prior on one parameter, with the words for it."""

    region: Range  # what it allows
    without: Range  # what would be allowed if it were lifted
    name: str  # as in "The data conflict with its ..."
    effect: str
    remedy: str


def bounds_and_priors(problem: Problem, as_group: bool = False) -> list[BoundsAndPrior]:
    """Describe the bounds and the prior that this fit uses for each free parameter."""
    experiment, scale = problem.experiment, problem.model.scale
    if not as_group:
        return [in_words(experiment, p, scale, problem.sizes.get(p.name)) for p in problem.free]
    linked = {link.name: link for link in links(problem)}
    return [_in_group_words(problem, p, linked[p.name]) for p in problem.free]


def _in_group_words(problem: Problem, parameter: Parameter, link: Link) -> BoundsAndPrior:
    """In a group fit only the valid range limits a parameter, and the prior is on the centre."""
    if link.kind == WHOLE:
        bounds = _group_limits(link, parameter)
        bounds_assumed = bounds != parameter.valid and not _has_stated_bounds(problem, parameter)
        prior = "uniform on the shares of people at each value"
    else:
        bounds, bounds_assumed = parameter.valid, False
        prior = f"on the centre, 95% from {range_text(_centre_region(link, INTERVAL_REACH))}"
    return BoundsAndPrior(
        parameter.name,
        bounds=range_text(bounds),
        bounds_assumed=bounds_assumed or parameter.range_is_assumed,
        prior=prior,
        prior_assumed=not states_group_prior(parameter),
    )


def conflicts(
    problem: Problem,
    data: Dataset,
    estimates: Sequence[Values],
    as_group: bool = False,
    compared: bool = False,
) -> list[Finding]:
    """Return a problem for each parameter whose bounds or prior overrule the data.

    `estimates` are the people's own best values, empty for anyone who was not fitted. To save
    time, a built-in learner is tested only where many of them press on an end. A single person's
    prior is tested if it is used: for MAP estimates, or where the evidence is `compared`.
    """
    linked = {link.name: link for link in links(problem)} if as_group else {}
    # Estimates can hide a conflict. MAP estimates keep within their prior, and a typed weight of
    # the wrong sign can be switched off by a rate of 0, and then rest anywhere.
    may_skip = problem.model.learner.builtin and not problem.penalised
    found = []
    for index, parameter in enumerate(problem.free):
        own = np.array([values[parameter.name] for values in estimates if values])
        for restriction in _restrictions(problem, parameter, linked.get(parameter.name), compared):
            if may_skip and not _press_on(problem, parameter, own, restriction):
                continue
            likelihood = problem.pooled_likelihood(data)
            best = _value_outside(problem, likelihood, index, restriction) if likelihood else None
            if best is not None:
                found.append(_finding(parameter, restriction, best, len(data.people)))
                break
    sized = [parameter for parameter in problem.free if parameter.name in problem.sizes]
    if as_group:
        with_assumed_prior = [p for p in sized if not states_group_prior(p)]
        found += _without_limit(problem, data, estimates, with_assumed_prior)
    elif problem.penalised:
        with_assumed_prior = [
            p for p in sized if not problem.experiment.stated_prior(p, problem.model.scale)
        ]
        found += _without_limit(problem, data, estimates, with_assumed_prior)
    return found


def _without_limit(
    problem: Problem, data: Dataset, estimates: Sequence[Values], parameters: Sequence[Parameter]
) -> list[Finding]:
    """Find weights that could as well be far larger, as they can when choices are certain.

    The likelihood then has no upper end, and any prior supplies one, however weak it is.
    """
    people = [person for person, values in enumerate(estimates) if values][:PEOPLE_PROBED]
    if not parameters or not people:
        return []
    counts = Counter[Parameter]()
    for person in people:
        rows, values = data.rows_of(person), problem.completed(estimates[person])
        if problem.penalised:
            values = problem.values_at(best_fit(problem.unpenalised, rows).point)
        counts.update(p for p in parameters if _fits_as_well_far_away(problem, rows, values, p))
    return [
        Finding(
            "problem",
            f"The data set no limit on the size of {parameter.full_name}",
            f"For {count} of the {counted(len(people), 'person', 'people')} tried, a far larger "
            "value fits about as well as the best. The assumed prior then decides the estimate and "
            "the far end of its interval.",
            "Do not report its size as a finding. Hold it with --set, or state its prior.",
        )
        for parameter, count in counts.items()
        if count >= SUSPICIOUS_SHARE * len(people)
    ]


def _fits_as_well_far_away(
    problem: Problem, rows: Array, best: Values, parameter: Parameter
) -> bool:
    """Compare one person's best values with those in which a parameter is 100 sizes away."""
    centre, scale = problem.sizes[parameter.name]
    tried = [best]
    for far in centre - BOUNDS_IN_SIZES * scale, centre + BOUNDS_IN_SIZES * scale:
        if clipped(far, parameter.valid) == far:
            tried.append(problem.completed({**best, parameter.name: far}))
    thetas = np.column_stack([problem.model.theta(values) for values in tried])
    at_best, *far_away = problem.model.nll(rows, thetas)
    return any(nll < at_best + NEGLIGIBLE for nll in far_away)


def _restrictions(
    problem: Problem, parameter: Parameter, link: Link | None, compared: bool
) -> Iterator[_Restriction]:
    """Yield what limits a parameter, the widest first. There is a `link` in a group fit."""
    name, valid = parameter.name, parameter.valid
    held_back = "The estimates are held back, and the other parameters may make up for it."
    # A built-in's range, or a declared 0 to 1, is what the parameter means: a rate or a share.
    is_declared_share = valid == ZERO_TO_ONE and not parameter.range_is_assumed
    if not (problem.model.learner.builtin or is_declared_share or valid == ANY_NUMBER):
        kind = "assumed range" if parameter.range_is_assumed else "range"
        remedy = (
            f"If {name} may go further, give it a wider range in the learner's file, such as "
            "range = [-inf, inf]."
        )
        if parameter.range_is_assumed:
            remedy += " If it is a rate or a share, write range = [0, 1]."
        yield _Restriction(valid, ANY_NUMBER, f"{kind} of {range_text(valid)}", held_back, remedy)
    bounds = _group_limits(link, parameter) if link else problem.bounds[name]
    if bounds != valid and (parameter.integer or _has_stated_bounds(problem, parameter)):
        remedy = "Widen them in the learner's file, or under [bounds] in a scenario."
        yield _Restriction(bounds, valid, f"bounds of {range_text(bounds)}", held_back, remedy)
    if parameter.integer:
        return
    if link and states_group_prior(parameter):
        yield _Restriction(
            _centre_region(link, NORMAL_REACH),
            valid,
            "prior",
            "The group's centre is pulled towards the prior, and its interval cannot be trusted.",
            "Widen or remove its prior and group_prior in the learner's file.",
        )
    prior = problem.experiment.stated_prior(parameter, problem.model.scale)
    if prior and prior.arguments and (compared or problem.penalised):
        low, high = prior.quantiles(np.array([TAIL, 1 - TAIL]), *valid).tolist()
        affected = "estimates and the evidence depend" if problem.penalised else "evidence depends"
        yield _Restriction(
            (low, high),
            valid,
            f"prior, {prior}",
            f"The {affected} heavily on that prior.",
            "Widen or remove it in the learner's file, or under [priors] in a scenario.",
        )


def _has_stated_bounds(problem: Problem, parameter: Parameter) -> bool:
    return problem.experiment.stated_bounds(parameter, problem.model.scale) is not None


def _group_limits(link: Link, parameter: Parameter) -> Range:
    return (link.offset, link.offset + link.levels - 1) if link.kind == WHOLE else parameter.valid


def _centre_region(link: Link, deviations: float) -> Range:
    """Return the values of the group's centre within so many deviations of its prior's mean."""
    with np.errstate(over="ignore"):
        ends = link.value(link.m + link.s * np.array([-deviations, deviations])).clip(*ANY_NUMBER)
    return float(ends.min()), float(ends.max())


def _press_on(
    problem: Problem, parameter: Parameter, estimates: Array, restriction: _Restriction
) -> bool:
    """Return whether many estimates are at or beyond an end that the restriction imposes."""
    if not len(estimates):
        return False
    places = problem.coordinates(parameter, estimates)
    (low, high), (lowest, highest) = restriction.region, restriction.without
    first, last = problem.coordinates(parameter, np.array([low, high])).clip(0, 1)
    presses_down = lowest < low and np.mean(places <= first + AT_END) >= SUSPICIOUS_SHARE
    presses_up = high < highest and np.mean(places >= last - AT_END) >= SUSPICIOUS_SHARE
    return bool(presses_down or presses_up)


def _value_outside(
    problem: Problem, likelihood: PooledLikelihood, index: int, restriction: _Restriction
) -> float | None:
    """Return a parameter's best common value, if it is clearly outside the restriction's region."""
    limits = problem.limits_without_bounds()
    limits[index] = restriction.without
    free = fit_pooled(likelihood, limits)
    if free is None:
        return None
    best = float(free.point[index])
    if clipped(best, restriction.region) == best:
        return None
    limits[index] = restriction.region
    confined = fit_pooled(free.likelihood, limits)
    if confined is None:
        return best
    confined_nll, free_nll = free.likelihood.each(np.column_stack([confined.point, free.point])).T
    gains = confined_nll - free_nll
    if not gains.sum() > CRITICAL_GAIN:
        return None
    if len(gains) < FEWEST_FOR_STANDARD_ERROR or not np.isfinite(gains).all():
        return best
    standard_error = gains.std(ddof=1) / math.sqrt(len(gains))
    return best if gains.mean() > STANDARD_ERRORS * standard_error else None


def _finding(parameter: Parameter, restriction: _Restriction, best: float, people: int) -> Finding:
    whose = "one value for everyone" if people > 1 else "this person's value"
    end = short_number(clipped(best, restriction.region))
    allowed = f"up to {end}" if best > restriction.region[1] else f"of {end} or more"
    return Finding(
        "problem",
        f"The data for {parameter.full_name} conflict with its {restriction.name}",
        f"Without that limit, {whose} would be near {short_number(best)}, which fits clearly "
        f"better than any value {allowed}. {restriction.effect}",
        restriction.remedy,
    )
