"""A group fit in words and tables."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import counted, listed
from reward_lab.engine.core.export import as_columns
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.posterior import (
    ENDS,
    MAX_RHAT,
    MIN_ESS,
    GroupFit,
    Term,
    TermKey,
)
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.people.problem import Problem

FEW_LEVELS = 6


def figures(mean: float, low: float, high: float) -> list[str]:
    """To two places, or more where the interval is too narrow to show in two."""
    places = min(max(2, math.ceil(-math.log10(max(high - low, 1e-300) / 5))), 12)
    return [f"{round(x, places) + 0.0:.{places}f}".replace("-", "−") for x in (mean, low, high)]


def sentences(fit: GroupFit) -> list[str]:
    """The differences or slopes, clear ones first; or with neither, the centres."""
    kind = "centre" if fit.by is None else "slope" if fit.by.is_number else "difference"
    terms = [t for t in fit.terms if t.term == kind and t.parameter not in fit.unsettled]
    if fit.by:
        terms.sort(key=lambda term: term.low <= 0 <= term.high)
    return [_sentence(fit, term) for term in terms]


def _sentence(fit: GroupFit, term: Term) -> str:
    parameter = next(p for p in fit.parameters if p.name == term.parameter)
    symbol, (mean, low, high) = parameter.symbol, (term.mean, term.low, term.high)
    if term.term == "centre":
        who = "The mean" if parameter.integer else "The median person's"
        doubt = ", which is mostly the prior" * (term.parameter in fit.mostly_prior)
        return "{} {} is {} (95%: {} to {}){}.".format(
            who, symbol, *figures(mean, low, high), doubt
        )
    if term.term == "slope" and fit.by:
        change = np.diff(fit.centre_at(term.parameter, np.array([-0.5, 0.5])), axis=0)
        mean, (low, high) = change.mean(), np.quantile(change, ENDS)
        where = f"for each {fit.cohorts[0].x_sd:.3g} more in {fit.by.name}"
    else:
        column = f"{fit.by.name} " if fit.by and fit.by.is_coded else ""
        where = f"in {column}{term.group}" + f" than in {fit.cohorts[0].name}" * (
            len(fit.cohorts) > 2
        )
    size, first, last = (text.lstrip("−") for text in figures(mean, low, high))
    if low > 0:
        return f"{symbol} is {size} higher {where} (95%: {first} to {last})."
    if high < 0:
        return f"{symbol} is {size} lower {where} (95%: {last} to {first} lower)."
    claim = f"{symbol} is {size} {'higher' if mean >= 0 else 'lower'} {where}"
    return f"{claim} (95%: {first} lower to {last} higher), so it may not differ."


def findings(fit: GroupFit) -> list[Finding]:
    """A failure to converge comes first."""
    found = []

    def named(names: Iterable[str]) -> str:
        return ", ".join(p.long for p in fit.parameters if p.name in set(names))

    if unsettled := fit.unsettled:
        found.append(
            Finding(
                "problem",
                f"The sampler did not converge for {named(unsettled)}",
                f"At the time limit, R-hat is up to {max(t.rhat for t in fit.terms):.3f} (at most "
                f"{MAX_RHAT} is needed) and the effective sample size as low as "
                f"{min(t.ess for t in fit.terms):.0f} (at least {MIN_ESS}). Trust none of it.",
                "Allow longer with --minutes, or hold a parameter with --set.",
            )
        )
    if led := [name for name in fit.mostly_prior if name not in unsettled]:
        groups = [
            c.name
            for c in fit.cohorts
            if any(TermKey(c.name, n, "centre") in fit.prior_led for n in led)
        ]
        found.append(
            Finding(
                "caution",
                f"The answer for {named(led)} is mostly the prior",
                f"The choices{f' of {listed(groups)}' * (len(fit.cohorts) > 1)} say too little "
                "about it to halve the prior's variance.",
                "Do not report that value as a finding.",
            )
        )
    if fit.by and fit.by.is_number:
        levels = np.unique(np.array(fit.by.values)[fit.cohorts[0].people])
        if len(levels) <= FEW_LEVELS and not (levels % 1).any():
            title = f"{fit.by.name} was taken as a number, with {len(levels)} values"
            remedy = "If they are codes for groups, write them as names, such as g1."
            found.append(
                Finding("note", title, "A slope assumes that each step counts alike.", remedy)
            )
    if left_out := fit.left_out:
        why = f", or no value for {fit.by.name}" if fit.by else ""
        title = f"{counted(len(left_out), 'person was', 'people were')} left out"
        found.append(Finding("caution", title, f"{listed(left_out)}: no answered trials{why}."))
    return found


def summary_columns(fits: Sequence[GroupFit]) -> dict[str, Array]:
    rows = [(fit.variant, *term) for fit in fits for term in fit.terms]
    return as_columns(("variant", *Term._fields), rows)


def draw_columns(fit: GroupFit) -> Iterator[dict[str, Array]]:
    for key, draws in fit.draws.items():
        chain, draw = np.indices(draws.shape).reshape(2, -1)
        names = {name: np.full(draws.size, text, object) for name, text in key._asdict().items()}
        yield {"chain": chain, "draw": draw, **names, "value": draws.ravel()}


def as_fits(fit: GroupFit, problem: Problem, data: Dataset, alone: Sequence[Fit]) -> list[Fit]:
    """Each person's fit with their posterior means and intervals in place of their own best."""
    means, lows, highs, left_out = fit.means, fit.lows, fit.highs, set(fit.left_out)
    fits = []
    for person, own in enumerate(alone):
        if own.participant in left_out:
            failure = own.failure or f"no value for {fit.by.name if fit.by else ''}"
            fits.append(Fit(own.participant, own.variant, own.trials, own.free, failure=failure))
            continue
        values = problem.completed({name: float(means[name][person]) for name in means})
        theta = problem.model.theta(problem.whole(values))
        fits.append(
            replace(
                own,
                values={n: v for n, v in values.items() if n not in problem.inert},
                nll=float(problem.model.nll(data.rows_of(person), theta[:, None])[0]),
                intervals={n: (float(lows[n][person]), float(highs[n][person])) for n in means},
                at_bound=(),
                unidentified=(),
                unsettled=fit.unsettled,
            )
        )
    return fits
