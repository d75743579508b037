"""What a set of fits adds up to: a table, a comparison of variants, and warnings."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.errors import counted, listed
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.findings import Finding
from reward_lab.engine.fitting.fit import Fit
from reward_lab.engine.numerics import Array


class Standing(NamedTuple):
    """One variant's means over the people whom every variant fitted."""

    variant: str
    nll: float
    aic: float
    bic: float
    delta_aic: float
    delta_bic: float
    best_by_aic: int
    best_by_bic: int


def fit_columns(experiment: Experiment, fits: Sequence[Fit]) -> dict[str, Array]:
    table = {
        "participant": np.array([fit.participant for fit in fits], object),
        "variant": np.array([fit.variant for fit in fits], object),
        "trials": np.array([fit.trials for fit in fits]),
    }
    for parameter in experiment.parameters:
        table[parameter.name] = np.array([fit.values.get(parameter.name, math.nan) for fit in fits])
    for name in ("nll", "aic", "bic"):
        table[name] = np.array([getattr(fit, name) for fit in fits])
    table["flags"] = np.array([fit.flags for fit in fits], object)
    for name in dict.fromkeys(name for fit in fits for name in fit.intervals):
        ends = np.array([fit.intervals.get(name, (math.nan, math.nan)) for fit in fits])
        table[f"{name}_low"], table[f"{name}_high"] = ends.T
    return table


def compare(fits: Sequence[Fit]) -> list[Standing]:
    """`fits` holds each person's variants together, as `fit_all` gives them."""
    variants = list(dict.fromkeys(fit.variant for fit in fits))
    scores = np.array([(fit.nll, fit.aic, fit.bic) for fit in fits])
    return standings(variants, [scores[first :: len(variants)] for first in range(len(variants))])


def standings(variants: Sequence[str], by_variant: Sequence[Array]) -> list[Standing]:
    """Each variant has a row of nll, AIC and BIC per person."""
    scores = np.stack(by_variant, axis=1)
    scores = scores[np.isfinite(scores).all(axis=(1, 2))]
    if not len(scores):
        return []
    means = scores.mean(axis=0)
    behind, winners = means - means.min(axis=0), scores.argmin(axis=1)
    return [
        Standing(
            variant,
            *means[index].tolist(),
            *behind[index, 1:].tolist(),
            *(winners[:, 1:] == index).sum(axis=0).tolist(),
        )
        for index, variant in enumerate(variants)
    ]


def warnings(fits: Sequence[Fit], prior: bool) -> list[Finding]:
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

    if failed := [f"{fit.participant} ({fit.failure})" for fit in fits if fit.failure]:
        title = f"{counted(len(failed), 'person', 'people')} could not be fitted"
        found.append(Finding("problem", title, f"{listed(failed)}.", "The others are unaffected."))
    if count := sum(bool(fit.at_bound) for fit in fitted):
        found.append(
            Finding(
                "caution",
                f"{has(count)} a parameter at a bound",
                f"{tally([name for fit in fitted for name in fit.at_bound])}. The fit would go "
                "further if it could, so that value is a limit and not a measurement.",
                f"Try {'' if prior else '--prior, '}--intervals, wider [bounds] in a scenario, or "
                "holding a parameter with --set.",
            )
        )
    if count := sum(bool(fit.unidentified) for fit in fitted):
        found.append(
            Finding(
                "caution",
                f"{has(count)} a parameter that is not identified",
                f"{tally([name for fit in fitted for name in fit.unidentified])}. Either end of "
                "its range fits about as well as the estimate.",
                "Hold it with --set, use a simpler variant, or see what `recover` can recover.",
            )
        )
    if guessers := [fit.participant for fit in fitted if fit.at_chance]:
        found.append(
            Finding(
                "caution",
                f"{has(len(guessers))} a fit no better than chance",
                f"{listed(guessers)}. Guessing explains those choices about as well.",
                "Read nothing into those parameters.",
            )
        )
    return found
