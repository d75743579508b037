"""This module turns a group fit into warnings and tables."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import counted, listed
from reward_lab.engine.core.export import as_columns
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.design import ABSENT
from reward_lab.engine.inference.group.posterior import MAX_RHAT, MIN_ESS, GroupFit, Term, TermKey
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.people.problem import Problem

FEW_LEVELS = 6  # a covariate with no more whole values than this may be a code for groups


def findings(fit: GroupFit) -> list[Finding]:
    """Return the reasons to doubt a group fit. A failure to converge comes first."""
    return [
        *_not_converged(fit),
        *_undefined_contrasts(fit),
        *_mostly_prior(fit),
        *_covariates_like_codes(fit),
        *_whole_numbers_held_alike(fit),
        *_left_out(fit),
        *_lacking_a_condition(fit),
    ]


def _long_names(fit: GroupFit, names: Collection[str]) -> str:
    return ", ".join(parameter.full_name for parameter in fit.parameters if parameter.name in names)


def _not_converged(fit: GroupFit) -> Iterator[Finding]:
    if fit.not_converged:
        terms = [term for term in fit.terms if term.parameter in fit.not_converged]
        yield Finding(
            "problem",
            f"The sampler did not converge for {_long_names(fit, fit.not_converged)}",
            f"At the time limit, R-hat is up to {max(term.rhat for term in terms):.3f} (at "
            f"most {MAX_RHAT} is needed) and the effective sample size as low as "
            f"{min(term.ess for term in terms):.0f} (at least {MIN_ESS}). Trust none of it.",
            "Allow longer with --minutes, or hold a parameter with --set.",
        )


def _mostly_prior(fit: GroupFit) -> Iterator[Finding]:
    names = [name for name in fit.mostly_prior if name not in fit.not_converged]
    if not names:
        return
    groups = [
        cohort.name
        for cohort in fit.design.cohorts
        if any(TermKey(cohort.name, name, "centre") in fit.mostly_prior_terms for name in names)
    ]
    choices = f"The choices of {listed(groups)}" if len(fit.design.cohorts) > 1 else "The choices"
    yield Finding(
        "caution",
        f"The answer for {_long_names(fit, names)} is mostly the prior",
        f"{choices} say too little about it to halve the prior's variance.",
        "Do not report that value as a finding.",
    )


def _undefined_contrasts(fit: GroupFit) -> Iterator[Finding]:
    for name in fit.contrasts:
        if not any(term.parameter == name for term in fit.terms):
            yield Finding(
                "problem",
                f"The contrast {name} has no value in some of the draws",
                "It may divide by 0, or take the logarithm or the root of a negative number.",
                "Write it in a form that holds for all values of its parameters.",
            )


def _covariates_like_codes(fit: GroupFit) -> Iterator[Finding]:
    for covariate in (one for one in fit.design.by if one.is_number):
        levels = np.unique(fit.design.of_each_person(covariate))
        if len(levels) <= FEW_LEVELS and (levels == levels.round()).all():
            yield Finding(
                "note",
                f"{covariate.name} was taken as a number, with {len(levels)} values",
                "A slope assumes that each step counts alike.",
                "If they are codes for groups, write them as names, such as g1.",
            )


def _whole_numbers_held_alike(fit: GroupFit) -> Iterator[Finding]:
    for parameter in fit.parameters:
        centre = fit.centres[parameter.name]
        if names := [one.name for one in fit.design.predictors if not centre.depends_on(one.name)]:
            yield Finding(
                "note",
                f"{parameter.full_name} was not allowed to change with {listed(names)}",
                "A whole number can differ only between groups that are the only --by.",
            )


def _no_value(fit: GroupFit) -> str:
    return f"no value for {' or '.join(one.name for one in fit.design.by)}"


def _left_out(fit: GroupFit) -> Iterator[Finding]:
    if people := fit.left_out:
        nouns = (
            ("set of trials was", "sets of trials were")
            if fit.design.within
            else ("person was", "people were")
        )
        or_no_value = f", or {_no_value(fit)}" if fit.design.by else ""
        yield Finding(
            "caution",
            f"{counted(len(people), *nouns)} left out",
            f"{listed(people)}: no answered trials{or_no_value}.",
        )


def _lacking_a_condition(fit: GroupFit) -> Iterator[Finding]:
    design = fit.design
    lacking = [
        f"{fit.people[own.max()].partition(' (')[0]} has no "
        + " or ".join(compress(design.conditions, own == ABSENT))
        for own in design.visits
        if (own == ABSENT).any()
    ]
    if lacking:
        yield Finding(
            "caution",
            f"{counted(len(lacking), 'person lacks', 'people lack')} a condition",
            f"{listed(lacking)}. Their other trials are used. This assumes that why a condition is "
            "missing has nothing to do with what it would have shown.",
            "If an ID is spelt in two ways, correct it in the data.",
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
            failure = own.failure or _no_value(fit)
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
