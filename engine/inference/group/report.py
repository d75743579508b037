"""This module turns a group fit into sentences, warnings, tables and a netCDF file."""

import io
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import counted, listed
from reward_lab.engine.core.export import as_columns
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.cohorts import Predictor
from reward_lab.engine.inference.group.posterior import (
    MAX_RHAT,
    MIN_ESS,
    GroupFit,
    PosteriorInterval,
    Term,
    TermKey,
    posterior_interval,
)
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.report import heading

FEW_LEVELS = 6  # a covariate with no more whole values than this may be a code for groups
LOW_AND_HIGH_COVARIATE = (0.1, 0.9)  # the quantiles at which a slope is put into words
FEWEST_DECIMALS, MOST_DECIMALS = 2, 12
STEPS_IN_AN_INTERVAL = 5  # of the last decimal that is shown, at least


def figures(mean: float, low: float, high: float) -> list[str]:
    """Return the three numbers as text, with more than two decimals if the interval needs them."""
    step = max((high - low) / STEPS_IN_AN_INTERVAL, 10.0**-MOST_DECIMALS)
    decimals = max(FEWEST_DECIMALS, math.ceil(-math.log10(step)))
    return [f"{number:z.{decimals}f}".replace("-", "−") for number in (mean, low, high)]


def sentences(fit: GroupFit) -> list[str]:
    """Return a sentence for each difference or slope, clear ones first, or else for each centre."""
    converged = [term for term in fit.terms if term.parameter not in fit.not_converged]
    if fit.by is None:
        return [_centre_sentence(fit, term) for term in converged if term.term == "centre"]
    converged.sort(key=lambda term: term.low <= 0 <= term.high)
    if fit.by.is_number:
        return [_slope_sentence(fit, fit.by, term) for term in converged if term.term == "slope"]
    differences = [term for term in converged if term.term == "difference"]
    return [_difference_sentence(fit, fit.by, term) for term in differences]


def _centre_sentence(fit: GroupFit, term: Term) -> str:
    parameter = fit.parameter(term.parameter)
    whose = "The mean" if parameter.integer else "The median person's"
    mean, low, high = figures(term.mean, term.low, term.high)
    doubt = ", which is mostly the prior" if term.parameter in fit.mostly_prior else ""
    return f"{whose} {parameter.symbol} is {mean} (95%: {low} to {high}){doubt}."


def _difference_sentence(fit: GroupFit, by: Predictor, term: Term) -> str:
    where = f" in {by.label(term.group)}"
    if len(fit.cohorts) > 2:
        where += f" than in {fit.cohorts[0].name}"
    difference = _higher_or_lower(PosteriorInterval(term.mean, term.low, term.high), where)
    return f"{fit.parameter(term.parameter).symbol} is {difference}."


def _slope_sentence(fit: GroupFit, by: Predictor, term: Term) -> str:
    """Give the median person's value at a low and at a high covariate, and the difference.

    A slope is straight only on the link's scale. As a rate in the parameter's own units, it would
    lead a reader past the ends of the parameter's range.
    """
    cohort = fit.cohorts[0]
    covariate = np.array(by.values, float)[cohort.people]
    ends = np.quantile(covariate, LOW_AND_HIGH_COVARIATE, method="nearest")
    if ends[0] == ends[1]:  # nearly everyone has the same value
        ends = np.array([covariate.min(), covariate.max()])
    # The ends are rounded to three digits of the distance between them.
    ends = ends.round(max(0, 2 - math.floor(math.log10(ends[1] - ends[0]))))
    at_low, at_high = fit.centre_at(term.parameter, (ends - covariate.mean()) / cohort.covariate_sd)

    def value_at(draws: Array, end: float) -> str:
        mean, _, _ = figures(*posterior_interval(draws))
        return f"{mean} at {by.name} " + f"{end:z.12g}".replace("-", "−")

    return (
        f"{fit.parameter(term.parameter).symbol} is {value_at(at_low, ends[0])} and "
        f"{value_at(at_high, ends[1])}, which is "
        f"{_higher_or_lower(posterior_interval(at_high - at_low))}."
    )


def _higher_or_lower(difference: PosteriorInterval, where: str = "") -> str:
    """Put a difference and its interval into words, with no signs."""
    size, low, high = (text.lstrip("−") for text in figures(*difference))
    if difference.low > 0:
        return f"{size} higher{where} (95%: {low} to {high})"
    if difference.high < 0:
        return f"{size} lower{where} (95%: {high} to {low} lower)"
    direction = "higher" if difference.mean >= 0 else "lower"
    return f"{size} {direction}{where} (95%: {low} lower to {high} higher), so it may not differ"


def findings(fit: GroupFit) -> list[Finding]:
    """Return the reasons to doubt a group fit. A failure to converge comes first."""
    return [*_not_converged(fit), *_mostly_prior(fit), *_covariate_like_codes(fit), *_left_out(fit)]


def _long_names(fit: GroupFit, names: Collection[str]) -> str:
    return ", ".join(parameter.full_name for parameter in fit.parameters if parameter.name in names)


def _not_converged(fit: GroupFit) -> Iterator[Finding]:
    if fit.not_converged:
        yield Finding(
            "problem",
            f"The sampler did not converge for {_long_names(fit, fit.not_converged)}",
            f"At the time limit, R-hat is up to {max(term.rhat for term in fit.terms):.3f} (at "
            f"most {MAX_RHAT} is needed) and the effective sample size as low as "
            f"{min(term.ess for term in fit.terms):.0f} (at least {MIN_ESS}). Trust none of it.",
            "Allow longer with --minutes, or hold a parameter with --set.",
        )


def _mostly_prior(fit: GroupFit) -> Iterator[Finding]:
    names = [name for name in fit.mostly_prior if name not in fit.not_converged]
    if not names:
        return
    groups = [
        cohort.name
        for cohort in fit.cohorts
        if any(TermKey(cohort.name, name, "centre") in fit.mostly_prior_terms for name in names)
    ]
    choices = f"The choices of {listed(groups)}" if len(fit.cohorts) > 1 else "The choices"
    yield Finding(
        "caution",
        f"The answer for {_long_names(fit, names)} is mostly the prior",
        f"{choices} say too little about it to halve the prior's variance.",
        "Do not report that value as a finding.",
    )


def _covariate_like_codes(fit: GroupFit) -> Iterator[Finding]:
    if fit.by is None or not fit.by.is_number:
        return
    levels = np.unique(np.array(fit.by.values)[fit.cohorts[0].people])
    if len(levels) <= FEW_LEVELS and (levels == levels.round()).all():
        yield Finding(
            "note",
            f"{fit.by.name} was taken as a number, with {len(levels)} values",
            "A slope assumes that each step counts alike.",
            "If they are codes for groups, write them as names, such as g1.",
        )


def _left_out(fit: GroupFit) -> Iterator[Finding]:
    if people := fit.left_out:
        or_no_value = f", or no value for {fit.by.name}" if fit.by else ""
        yield Finding(
            "caution",
            f"{counted(len(people), 'person was', 'people were')} left out",
            f"{listed(people)}: no answered trials{or_no_value}.",
        )


def summary_columns(fits: Sequence[GroupFit]) -> dict[str, Array]:
    """Return a table with a row for each term of each fit."""
    rows = [(fit.variant, *term) for fit in fits for term in fit.terms]
    return as_columns(("variant", *Term._fields), rows)


def draw_columns(fit: GroupFit) -> Iterator[dict[str, Array]]:
    """Yield a table for each term, with a row for each of its draws."""
    for key, draws in fit.draws.items():
        chain, draw = np.indices(draws.shape).reshape(2, -1)
        names = {name: np.full(draws.size, text, object) for name, text in key._asdict().items()}
        yield {"chain": chain, "draw": draw, **names, "value": draws.ravel()}


def as_fits(fit: GroupFit, problem: Problem, data: Dataset, alone: Sequence[Fit]) -> list[Fit]:
    """Return each person's fit, with posterior means and intervals in place of their own best."""
    means, lows, highs, left_out = fit.means, fit.lows, fit.highs, set(fit.left_out)
    fits = []
    for person, own in enumerate(alone):
        if own.participant in left_out:
            failure = own.failure or f"no value for {fit.by.name if fit.by else ''}"
            fits.append(Fit(own.participant, own.variant, own.trials, own.free, failure=failure))
            continue
        values = problem.completed({name: float(means[name][person]) for name in means})
        theta = problem.model.theta(problem.rounded(values))
        intervals = {
            name: (float(lows[name][person]), float(highs[name][person])) for name in means
        }
        fits.append(
            replace(
                own,
                values={name: value for name, value in values.items() if name not in problem.inert},
                nll=float(problem.model.nll(data.rows_of(person), theta[:, None])[0]),
                intervals=intervals,
                at_bound=(),
                unidentified=(),
                not_converged=fit.not_converged,
            )
        )
    return fits


def as_netcdf(fit: GroupFit) -> bytes:
    """Return the draws as a netCDF file that ArviZ opens.

    Its section `posterior` has each term, with an axis for the groups if there are several. Its
    section `people` has each person's draws, of which fewer are kept.
    """
    import h5netcdf

    buffer = io.BytesIO()
    with h5netcdf.File(buffer, "w") as file:
        _write_terms(file, fit)
        chains, draws, _ = next(iter(fit.people_draws.values())).shape
        axes = {"chain": range(chains), "draw": range(draws), "participant": fit.people}
        people = _new_section(file, "people", axes)
        for name, values in fit.people_draws.items():
            people.create_variable(heading(name), tuple(axes), data=values)
    return buffer.getvalue()


def _write_terms(file: Any, fit: GroupFit) -> None:
    groups = [cohort.name for cohort in fit.cohorts]
    chains, draws = next(iter(fit.draws.values())).shape
    axes: dict[str, Sequence[object]] = {"chain": range(chains), "draw": range(draws)}
    if len(groups) > 1:
        axes |= {"group": groups, "other_group": groups[1:]}
    posterior = _new_section(file, "posterior", axes)
    posterior.attrs.update(inference_library="reward-lab", variant=fit.variant)
    by_term: dict[tuple[str, str], list[Array]] = {}
    for key, values in fit.draws.items():
        by_term.setdefault((key.parameter, key.term), []).append(values)
    for (parameter, term), each_group in by_term.items():
        name = f"{parameter}_{term}"
        if len(groups) == 1:
            posterior.create_variable(name, ("chain", "draw"), data=each_group[0])
        else:
            axis = "other_group" if term == "difference" else "group"
            posterior.create_variable(name, ("chain", "draw", axis), data=np.stack(each_group, 2))


def _new_section(file: Any, name: str, axes: Mapping[str, Sequence[object]]) -> Any:
    """Add a netCDF group whose axes have these labels, and return it."""
    import h5py

    section = file.create_group(name)
    section.dimensions = {axis: len(labels) for axis, labels in axes.items()}
    for axis, labels in axes.items():
        kind = int if isinstance(labels, range) else h5py.string_dtype()
        section.create_variable(axis, (axis,), kind)[:] = np.array(labels, kind)
    return section
