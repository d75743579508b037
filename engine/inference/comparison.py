"""Which variant do the people's choices favour? Led by the evidence."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.people.evidence import EFFECTIVE_DRAWS, log_evidence
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.people.search import Optimum, best

CLEAR_WIN = math.log(3)
TOO_CLOSE = "too close to call"
SCORES = ("log_evidence", "nll", "aic", "bic")


class Standing(NamedTuple):
    """One variant, over the people whom every variant fitted."""

    variant: str
    log_evidence: float  # in total
    delta_log_evidence: float  # how far that is behind the best
    delta_se: float
    best_by_evidence: int  # people for whom it wins by CLEAR_WIN
    too_close: int  # people for whom none does
    share: float  # of the population, by random-effects selection
    exceedance: float  # the protected probability that its share is the largest
    nll: float  # this and the rest are means per person
    aic: float
    bic: float
    delta_aic: float
    delta_bic: float
    best_by_aic: int
    best_by_bic: int


def scored(optimum: Optimum, effective_draws: int = EFFECTIVE_DRAWS) -> list[float]:
    """SCORES, without the cost of a fit's flags."""
    problem, trials = optimum.problem, int((~optimum.rows["missed"]).sum())
    plain = best(problem.unpenalised, optimum.rows) if problem.penalised else optimum
    evidence = log_evidence(plain, effective_draws)
    fit = Fit("", problem.name, trials, problem.names, nll=optimum.nll, log_evidence=evidence)
    return [getattr(fit, name) for name in SCORES]


def compare(fits: Sequence[Fit]) -> list[Standing]:
    """`fits` holds each person's variants together, as `fit_all` gives them."""
    variants = list(dict.fromkeys(fit.variant for fit in fits))
    scores = np.array([[getattr(fit, name) for name in SCORES] for fit in fits])
    return standings(variants, scores.reshape(-1, len(variants), len(SCORES)))


def standings(variants: Sequence[str], scores: Array) -> list[Standing]:
    """From SCORES as [person, variant, score]."""
    scores = scores[np.isfinite(scores).all(axis=(1, 2))]
    if not (people := len(scores)):
        return []
    evidence, means = scores[..., 0], scores[..., 1:].mean(axis=0)
    behind = evidence[:, [evidence.sum(axis=0).argmax()]] - evidence
    errors = behind.std(axis=0, ddof=1) * people**0.5 if people > 1 else behind[0] * math.nan
    wins, (shares, exceedances) = clear_wins(evidence), random_effects(evidence)
    return [
        Standing(
            variant,
            float(evidence[:, index].sum()),
            float(behind[:, index].sum()),
            float(errors[index]),
            int(wins[index]),
            int(wins[-1]),
            float(shares[index]),
            float(exceedances[index]),
            *means[index].tolist(),
            *(means[index] - means.min(axis=0))[1:].tolist(),
            *(lowest(scores[..., 2:], axis=1) == index).sum(axis=0).tolist(),
        )
        for index, variant in enumerate(variants)
    ]


def lowest(criteria: Array, axis: int) -> Array:
    """Of variants that tie, as one model under two names does, the first."""
    return np.asarray((criteria <= criteria.min(axis, keepdims=True) + 1e-4).argmax(axis))


def clear_wins(evidence: Array) -> Array:
    """From [person, variant]: how many each variant wins, then how many are too close to call."""
    variants, ranked = evidence.shape[1], np.sort(evidence, axis=1)
    is_clear = ranked[:, -1] - ranked[:, -2] >= CLEAR_WIN if variants > 1 else True
    return np.bincount(
        np.where(is_clear, evidence.argmax(axis=1), variants), minlength=variants + 1
    )


def random_effects(evidence: Array) -> tuple[Array, Array]:
    """Each variant's expected share of people (Stephan et al. 2009), from a flat Dirichlet prior,
    and its protected exceedance probability (Rigoux et al. 2014)."""
    from scipy import special

    variants = evidence.shape[1]
    evidence = evidence - evidence.max(axis=1, keepdims=True)
    counts = np.ones(variants)
    for _ in range(100_000):
        log_shares = special.digamma(counts) - special.digamma(counts.sum())
        before, counts = counts, 1 + special.softmax(evidence + log_shares, axis=1).sum(axis=0)
        if np.abs(counts - before).max() < 1e-7:
            break
    # The free energy if people differ, against the evidence if all variants are equally common.
    divergence = special.gammaln(counts.sum()) - special.gammaln(counts).sum()
    divergence += (counts - 1) @ log_shares - special.gammaln(variants)
    differ = special.logsumexp(evidence + log_shares, axis=1).sum() - divergence
    alike = (special.logsumexp(evidence, axis=1) - math.log(variants)).sum()
    risk = special.expit(alike - differ)
    # Dirichlet shares are independent gamma variables, scaled: integrate over each one's quantiles.
    exceedances = np.empty(variants)
    for index, count in enumerate(counts):
        values = special.gammaincinv(count, (np.arange(2000) + 0.5) / 2000)
        below = special.gammainc(np.delete(counts, index)[:, None], values)
        exceedances[index] = below.prod(axis=0).mean()
    return counts / counts.sum(), (1 - risk) * exceedances / exceedances.sum() + risk / variants


def ranked(found: Sequence[Standing]) -> tuple[Standing, list[Standing]]:
    """The leader, and those that it fails to beat by ln 3 and by two standard errors."""
    first, *rest = sorted(found, key=lambda standing: standing.delta_log_evidence)
    return first, [s for s in rest if s.delta_log_evidence < np.fmax(CLEAR_WIN, 2 * s.delta_se)]


def verdict(found: Sequence[Standing]) -> str:
    if len(found) < 2:
        return "No one was fitted by every variant, so there is nothing to compare."
    first, close = ranked(found)
    second = min(close or (s for s in found if s is not first), key=lambda s: s.delta_log_evidence)
    error = "" if math.isnan(second.delta_se) else f" ± {second.delta_se:.1f}"
    lead = f"by {second.delta_log_evidence:.1f}{error} in log evidence"
    if close:
        return f"Too close to call: {first.variant} leads {second.variant} {lead}."
    return f"The evidence favours {first.variant}: it leads {second.variant} {lead}."
