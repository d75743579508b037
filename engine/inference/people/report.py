"""What a set of fits adds up to: a table, and warnings."""

import math
from collections import Counter
from collections.abc import Collection, Sequence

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
_SCORES = ("nll", "aic", "bic", "log_predictive", "log_evidence")
_RESERVED = {
    *("participant", "file", "variant", "trials", *_SCORES, "flags"),
    *(REWARD_RANGE, TASK, METHOD, "chain", "draw"),
}


def heading(parameter: str) -> str:
    return f"{parameter}_parameter" if parameter.lower() in _RESERVED else parameter


def interval_headings(parameter: str, others: Collection[str]) -> tuple[str, str]:
    """Beside a parameter called alpha_low, alpha's interval needs other names."""
    ends = f"{parameter}_low", f"{parameter}_high"
    clash = not set(others).isdisjoint(ends)
    return (f"{parameter}_interval_low", f"{parameter}_interval_high") if clash else ends


def fit_columns(
    posed: Sequence[Problem], data: Dataset, fits: Sequence[Fit], methods: Sequence[str]
) -> dict[str, Array]:
    """`fits` is as `fit_all` gives it, and each variant has a method."""
    table = {name: values.repeat(len(posed)) for name, values in data.identities().items()}
    table["variant"] = np.array([fit.variant for fit in fits], object)
    table["trials"] = np.array([fit.trials for fit in fits])
    names = dict.fromkeys(
        p.name
        for problem in posed
        for p in problem.model.parameters
        if p.name not in problem.inert or problem.name != NO_LEARNING
    )
    for name in names:
        table[heading(name)] = np.array([fit.values.get(name, math.nan) for fit in fits])
    for name in _SCORES:
        table[name] = np.array([getattr(fit, name) for fit in fits])
    table["flags"] = np.array([fit.flags for fit in fits], object)
    for name in dict.fromkeys(name for fit in fits for name in fit.intervals):
        ends = np.array([fit.intervals.get(name, (math.nan, math.nan)) for fit in fits])
        table |= dict(zip(interval_headings(name, names), ends.T, strict=True))
    table[REWARD_RANGE] = np.full(len(fits), data.scale.span)
    table[TASK] = np.full(len(fits), posed[0].model.task.name, object)
    return table | {METHOD: np.tile(np.array(methods, object), len(data.people))}


def warnings(fits: Sequence[Fit], in_group: bool = False) -> list[Finding]:
    """Why one variant's estimates may not be trusted, and what to try."""
    found = []
    fitted = [fit for fit in fits if not fit.failure]

    def share(count: int) -> str:
        if count == len(fitted):
            return "Everyone" if count > 1 else "This person"
        return f"{count:,} of {len(fitted):,} people"

    def tally(names: list[str]) -> str:
        counts = Counter(names).most_common()
        return ", ".join(f"{name} ({count})" if len(fitted) > 1 else name for name, count in counts)

    def has(count: int) -> str:
        return f"{share(count)} {'has' if count in (1, len(fitted)) else 'have'}"

    if failed := [fit for fit in fits if fit.failure]:
        title = f"{counted(len(failed), 'person', 'people')} could not be fitted"
        reasons = [f"{fit.participant}: {fit.failure}." for fit in failed[:3]]
        reasons += [f"Also {listed(fit.participant for fit in failed[3:])}."] * (len(failed) > 3)
        remedy = "The others are unaffected." * bool(fitted)
        found.append(Finding("problem", title, "\n".join(reasons), remedy))
    if count := sum(bool(fit.at_bound) for fit in fitted):
        found.append(
            Finding(
                "caution",
                f"{has(count)} a parameter at a bound",
                f"{tally([name for fit in fitted for name in fit.at_bound])}. The fit would go "
                "further if it could, so that value is a limit and not a measurement.",
                "Try --group, which lets each person's estimate lean on the others'."
                if len(fitted) > 1
                else "Try --intervals, wider [bounds] in a scenario, or holding it with --set.",
            )
        )
    if count := sum(bool(fit.unidentified) for fit in fitted):
        found.append(
            Finding(
                "caution",
                f"{has(count)} a parameter that is not identified",
                f"{tally([name for fit in fitted for name in fit.unidentified])}. Either end of "
                "its range fits about as well as the estimate.",
                f"{'Try --group, hold' if len(fitted) > 1 else 'Hold'} it with --set, use a "
                "simpler variant, or see what `recover` can recover.",
            )
        )
    if guessers := [fit.participant for fit in fitted if fit.at_chance]:
        found.append(
            Finding(
                "caution",
                f"{has(len(guessers))} a fit no better than a fixed bias",
                f"{listed(guessers)}. A fixed bias, such as a liking for one option or for "
                "repeating, explains those choices about as well as learning does.",
                "Their estimates are mostly the group's."
                if in_group
                else "Read nothing into those parameters.",
            )
        )
    return found
