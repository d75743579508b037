"""This module turns people's fits into a table, and into warnings."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import counted, listed
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.simulation.learner import NO_LEARNING

# The columns that say what the estimates are of, and in which unit.
REWARD_RANGE, TASK, METHOD = "reward_range", "task", "method"
GROUP_METHOD = "group"
FAILURES_EXPLAINED = 3  # any other people who could not be fitted are only named
_SCORES = ("nll", "aic", "bic", "log_predictive", "log_evidence")
_RESERVED_HEADINGS = {
    *("participant", "condition", "file", "variant", "trials", *_SCORES, "flags"),
    *(REWARD_RANGE, TASK, METHOD, "chain", "draw"),
}


def heading(parameter: str) -> str:
    """Return a parameter's column heading, which differs from its name if that is taken."""
    return f"{parameter}_parameter" if parameter.lower() in _RESERVED_HEADINGS else parameter


def interval_headings(parameter: str, others: Collection[str]) -> tuple[str, str]:
    """Return the headings of an interval's ends, such that no other parameter has those names."""
    low, high = f"{parameter}_low", f"{parameter}_high"
    if low in others or high in others:
        return f"{parameter}_interval_low", f"{parameter}_interval_high"
    return low, high


def fit_columns(
    problems: Sequence[Problem], data: Dataset, fits: Sequence[Fit], methods: Sequence[str]
) -> dict[str, Array]:
    """Return a table with a row for each fit, in `fit_all`'s order. Each variant has a method."""
    table = {name: values.repeat(len(problems)) for name, values in data.identities().items()}
    table["variant"] = np.array([fit.variant for fit in fits], object)
    table["trials"] = np.array([fit.trials for fit in fits])
    # The baseline adds no columns for the parameters that it never uses.
    names = dict.fromkeys(
        parameter.name
        for problem in problems
        for parameter in problem.model.parameters
        if not (problem.name == NO_LEARNING and parameter.name in problem.inert)
    )
    for name in names:
        table[heading(name)] = np.array([fit.values.get(name, math.nan) for fit in fits])
    for score in _SCORES:
        table[score] = np.array([getattr(fit, score) for fit in fits])
    table["flags"] = np.array([fit.flags for fit in fits], object)
    for name in dict.fromkeys(name for fit in fits for name in fit.intervals):
        low, high = interval_headings(name, names)
        intervals = np.array([fit.intervals.get(name, (math.nan, math.nan)) for fit in fits])
        table[low], table[high] = intervals.T
    table[REWARD_RANGE] = np.full(len(fits), data.scale.span)
    table[TASK] = np.full(len(fits), problems[0].model.task.name, object)
    table[METHOD] = np.tile(np.array(methods, object), len(data.people))
    return table


def warnings(fits: Sequence[Fit], in_group: bool = False, who: str = "people") -> list[Finding]:
    """Return the reasons why one variant's estimates may not be trusted, and what to try."""
    fitted = [fit for fit in fits if not fit.failure]
    return [
        *_not_fitted(fits),
        *_at_bounds(fitted, who),
        *_not_identified(fitted, who),
        *_like_fixed_bias(fitted, in_group, who),
    ]


def _not_fitted(fits: Sequence[Fit]) -> Iterator[Finding]:
    failed = [fit for fit in fits if fit.failure]
    if not failed:
        return
    reasons = [f"{fit.participant}: {fit.failure}." for fit in failed[:FAILURES_EXPLAINED]]
    if others := failed[FAILURES_EXPLAINED:]:
        reasons.append(f"Also {listed(fit.participant for fit in others)}.")
    yield Finding(
        "problem",
        f"{counted(len(failed), 'person', 'people')} could not be fitted",
        "\n".join(reasons),
        "The others are unaffected." if len(failed) < len(fits) else "",
    )


def _at_bounds(fitted: Sequence[Fit], who: str) -> Iterator[Finding]:
    flagged = [fit.at_bound for fit in fitted if fit.at_bound]
    if not flagged:
        return
    if len(fitted) > 1:
        remedy = "Try --group, which lets each person's estimate lean on the others'."
    else:
        remedy = "Try --intervals, wider [bounds] in a scenario, or holding it with --set."
    yield Finding(
        "caution",
        f"{_who_has(len(flagged), len(fitted), who)} a parameter at a bound",
        f"{_names_and_counts(flagged, len(fitted))}. The fit would go further if it could, so that "
        "value is a limit and not a measurement.",
        remedy,
    )


def _not_identified(fitted: Sequence[Fit], who: str) -> Iterator[Finding]:
    flagged = [fit.unidentified for fit in fitted if fit.unidentified]
    if not flagged:
        return
    hold = "Try --group, hold" if len(fitted) > 1 else "Hold"
    yield Finding(
        "caution",
        f"{_who_has(len(flagged), len(fitted), who)} a parameter that is not identified",
        f"{_names_and_counts(flagged, len(fitted))}. Either end of its range fits about as well as "
        "the estimate.",
        f"{hold} it with --set, use a simpler variant, or see what `recover` can recover.",
    )


def _like_fixed_bias(fitted: Sequence[Fit], in_group: bool, who: str) -> Iterator[Finding]:
    flagged = [fit.participant for fit in fitted if fit.like_fixed_bias]
    if not flagged:
        return
    if in_group:
        remedy = "Their estimates are mostly the group's."
    else:
        remedy = "Read nothing into those parameters."
    yield Finding(
        "caution",
        f"{_who_has(len(flagged), len(fitted), who)} a fit no better than a fixed bias",
        f"{listed(flagged)}. A fixed bias, such as a liking for one option or for repeating, "
        "explains those choices about as well as learning does.",
        remedy,
    )


def _who_has(count: int, people: int, who: str) -> str:
    """Return the start of a sentence, such as "3 of 20 people have"."""
    if count == people:
        return "Everyone has" if people > 1 else "This person has"
    return f"{count:,} of {people:,} {who} {'has' if count == 1 else 'have'}"


def _names_and_counts(flagged: Iterable[Sequence[str]], people: int) -> str:
    """List the flagged parameters, commonest first. With several people, each has its count."""
    counts = Counter(name for names in flagged for name in names).most_common()
    return ", ".join(f"{name} ({count})" if people > 1 else name for name, count in counts)
