"""Model comparison: which variant do the people's choices favour?

`log_predictive` leads for a group. The evidence leads for fewer people, who say too little about a
group's distribution. AIC and BIC follow.
"""

import math
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.people.evidence import EFFECTIVE_DRAWS, log_evidence
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.search import Optimum, best, best_each
from reward_lab.engine.inference.predictive import FEWEST_PEOPLE, log_predictive
from reward_lab.engine.inference.shares import random_effects
from reward_lab.engine.simulation.learner import NO_LEARNING

CLEAR_WIN = math.log(3)  # for one person, and for a total of evidence
# For a total of `log_predictive`. One model with two different links has differed by 3.3.
CLEAR_LEAD = 4.0
STANDARD_ERRORS = 2  # a winner must also lead by this many
TOO_CLOSE = "too close to call"

SAME_FIT = 0.01  # in nll
MOST_PEOPLE_SHARE = 0.9  # the rest may have met a bound, a prior or a second optimum
TIED_CRITERION = 1e-4  # in AIC or BIC


class Scores(NamedTuple):
    """How well models fit people. Each field is an array as [person, variant]."""

    log_predictive: Array
    log_evidence: Array
    nll: Array
    aic: Array
    bic: Array

    @property
    def parameters(self) -> Array:
        """Each variant's number of free parameters, as AIC = 2·nll + 2·parameters."""
        return np.asarray(np.rint((self.aic / 2 - self.nll).mean(axis=0)), int)


SCORES = Scores._fields


class Placing(StrEnum):
    """How a variant comes out of a comparison."""

    WINS = "wins"
    TIES = "ties"  # with the best, or is the best and ties with another
    ENOUGH = "is enough"  # it ties with a model of which it is a special case
    SAME = "is the same"  # it ties, as the best model written in another way
    LOSES = "loses"


class Standing(NamedTuple):
    """One variant's result, over the people whom every variant fitted. These are CSV columns."""

    variant: str
    outcome: str
    parameters: int
    log_predictive: float  # in total; NaN for too few people
    delta_log_predictive: float  # how far that is behind the best
    delta_log_predictive_se: float
    best_by_predictive: int  # people for whom it wins by CLEAR_WIN
    too_close_by_predictive: int  # people for whom no variant does
    log_evidence: float  # this and the next four are the same for the evidence
    delta_log_evidence: float
    delta_se: float
    best_by_evidence: int
    too_close: int
    share: float  # of the population, by random-effects selection on the leading score
    exceedance: float  # the protected probability that its share is the largest
    nll: float  # this and the next four are means per person
    aic: float
    bic: float
    delta_aic: float
    delta_bic: float
    best_by_aic: int
    best_by_bic: int

    @property
    def is_by_prediction(self) -> bool:
        return not math.isnan(self.log_predictive)

    @property
    def score_name(self) -> str:
        return "log predictive" if self.is_by_prediction else "log evidence"

    @property
    def leading(self) -> "Total":
        """The result on the score that leads this comparison."""
        if self.is_by_prediction:
            return Total(
                score=self.log_predictive,
                behind=self.delta_log_predictive,
                error=self.delta_log_predictive_se,
                wins=self.best_by_predictive,
                too_close=self.too_close_by_predictive,
            )
        return Total(
            score=self.log_evidence,
            behind=self.delta_log_evidence,
            error=self.delta_se,
            wins=self.best_by_evidence,
            too_close=self.too_close,
        )


class Total(NamedTuple):
    """One variant's sum of one log score over people."""

    score: float = math.nan
    behind: float = math.nan  # the best variant's sum less this one's
    error: float = math.nan  # the standard error of `behind`, from the people's paired differences
    wins: int = 0
    too_close: int = 0


def score_people(problem: Problem, data: Dataset, effective_draws: int) -> Array:
    """Fit everyone with one variant, and return their SCORES as [person, score].

    The evidence takes the longest. With no `effective_draws`, it is left out.
    """
    problem = problem.sized_to(data)
    optima = best_each(problem, data)
    table = np.array([scored(optimum, effective_draws) for optimum in optima])
    estimates = [problem.values_at(optimum.point) for optimum in optima]
    table[:, SCORES.index("log_predictive")] = log_predictive(problem, data, estimates)
    return table


def scored(optimum: Optimum, effective_draws: int = EFFECTIVE_DRAWS) -> list[float]:
    """Return one person's SCORES, without the cost of a fit's flags.

    `log_predictive` needs the other people, so it is NaN. With no draws, so is the evidence.
    """
    problem, evidence = optimum.problem, math.nan
    if effective_draws:
        plain = best(problem.unpenalised, optimum.rows) if problem.penalised else optimum
        evidence = log_evidence(plain, effective_draws)
    trials = int((~optimum.rows["missed"]).sum())
    fit = Fit("", problem.name, trials, problem.names, nll=optimum.nll, log_evidence=evidence)
    return [getattr(fit, name) for name in SCORES]


def standings(variants: Sequence[str], table: Array) -> list[Standing]:
    """Compare the variants, from a table of SCORES as [person, variant, score]."""
    scores = _comparable(Scores(*np.moveaxis(table, -1, 0)))
    if not len(scores.nll):
        return []
    by_prediction, by_evidence = _totals(scores.log_predictive), _totals(scores.log_evidence)
    if math.isnan(by_prediction[0].score):
        outcomes = _outcomes(variants, scores, by_evidence, CLEAR_WIN)
        shares, exceedances = random_effects(scores.log_evidence)
    else:
        outcomes = _outcomes(variants, scores, by_prediction, CLEAR_LEAD)
        shares, exceedances = random_effects(scores.log_predictive)
    aic, bic = scores.aic.mean(axis=0), scores.bic.mean(axis=0)
    return [
        Standing(
            variant=variant,
            outcome=outcomes[index].value,
            parameters=int(scores.parameters[index]),
            log_predictive=by_prediction[index].score,
            delta_log_predictive=by_prediction[index].behind,
            delta_log_predictive_se=by_prediction[index].error,
            best_by_predictive=by_prediction[index].wins,
            too_close_by_predictive=by_prediction[index].too_close,
            log_evidence=by_evidence[index].score,
            delta_log_evidence=by_evidence[index].behind,
            delta_se=by_evidence[index].error,
            best_by_evidence=by_evidence[index].wins,
            too_close=by_evidence[index].too_close,
            share=float(shares[index]),
            exceedance=float(exceedances[index]),
            nll=float(scores.nll[:, index].mean()),
            aic=float(aic[index]),
            bic=float(bic[index]),
            delta_aic=float(aic[index] - aic.min()),
            delta_bic=float(bic[index] - bic.min()),
            best_by_aic=int(lowest_counts(scores.aic)[index]),
            best_by_bic=int(lowest_counts(scores.bic)[index]),
        )
        for index, variant in enumerate(variants)
    ]


def _comparable(scores: Scores) -> Scores:
    """Keep the people who have the leading score under every variant."""
    kept = np.isfinite(scores.log_predictive + scores.nll).all(axis=1)
    if kept.sum() < FEWEST_PEOPLE:
        kept = np.isfinite(scores.log_evidence + scores.nll).all(axis=1)
        scores = scores._replace(log_predictive=np.full_like(scores.nll, math.nan))
    return Scores(*(score[kept] for score in scores))


def _totals(logs: Array) -> list[Total]:
    """Sum a log score, given as [person, variant]. The totals are empty if anyone lacks it."""
    people, variants = logs.shape
    if not np.isfinite(logs).all():
        return [Total()] * variants
    behind = logs[:, [logs.sum(axis=0).argmax()]] - logs
    errors = np.full(variants, math.nan)
    if people > 1:
        errors = behind.std(axis=0, ddof=1) * math.sqrt(people)
    *wins, too_close = clear_wins(logs).tolist()
    return [
        Total(
            score=float(logs[:, index].sum()),
            behind=float(behind[:, index].sum()),
            error=float(errors[index]),
            wins=wins[index],
            too_close=too_close,
        )
        for index in range(variants)
    ]


def _outcomes(
    variants: Sequence[str], scores: Scores, totals: Sequence[Total], clear_lead: float
) -> list[Placing]:
    """A variant ties with the best unless it is behind by `clear_lead` and by two errors."""
    outcomes = [Placing.LOSES] * len(variants)
    first = int(np.argmin([total.behind for total in totals]))
    rivals = []
    for index, total in enumerate(totals):
        if index == first:
            continue
        if _is_same_model(scores, index, first):
            outcomes[index] = Placing.SAME
            rivals.append(index)
        elif total.behind < np.fmax(clear_lead, STANDARD_ERRORS * total.error):
            outcomes[index] = Placing.TIES
            rivals.append(index)
    outcomes[first] = Placing.TIES if rivals else Placing.WINS
    if rivals and len(scores.nll) >= FEWEST_PEOPLE:
        for index in _simplest(variants, scores, first, rivals):
            outcomes[index] = Placing.ENOUGH
    return outcomes


def _simplest(
    variants: Sequence[str], scores: Scores, first: int, rivals: Sequence[int]
) -> list[int]:
    """Of the best variant and those that tie with it, return any that make the others needless."""

    def is_within(simple: int, general: int) -> bool:
        if NO_LEARNING in (variants[simple], variants[general]):
            return variants[general] != NO_LEARNING
        return _is_special_case(scores, simple, general)

    if all(is_within(first, rival) for rival in rivals):
        return [first]
    simpler = [rival for rival in rivals if is_within(rival, first)]
    return [one for one in simpler if not any(is_within(other, one) for other in simpler)]


def _is_special_case(scores: Scores, simple: int, general: int) -> bool:
    """A special case has fewer parameters, and never fits a person clearly better.

    The fits show this for any two learners, where their equations could not.
    """
    never_better = scores.nll[:, general] - scores.nll[:, simple] < CLEAR_WIN
    has_fewer = scores.parameters[simple] < scores.parameters[general]
    return bool(has_fewer and never_better.mean() >= MOST_PEOPLE_SHARE)


def _is_same_model(scores: Scores, one: int, other: int) -> bool:
    """Two models that fit everyone equally well can differ only by their priors and links."""
    fit_equally = np.abs(scores.nll[:, one] - scores.nll[:, other]) < SAME_FIT
    has_as_many = scores.parameters[one] == scores.parameters[other]
    return bool(has_as_many and fit_equally.mean() >= MOST_PEOPLE_SHARE)


def lowest_counts(criterion: Array) -> Array:
    """From AIC or BIC as [person, variant], count the people whom each variant fits best.

    Of variants that tie, as one model under two names does, the first counts.
    """
    is_lowest = criterion <= criterion.min(axis=1, keepdims=True) + TIED_CRITERION
    return np.bincount(is_lowest.argmax(axis=1), minlength=criterion.shape[1])


def clear_wins(logs: Array) -> Array:
    """From a log score as [person, variant], count each variant's wins, and then the ties."""
    people, variants = logs.shape
    if variants == 1:
        return np.array([people, 0])
    *_, second, first = np.sort(logs, axis=1).T
    winners = np.where(first - second >= CLEAR_WIN, logs.argmax(axis=1), variants)
    return np.bincount(winners, minlength=variants + 1)


def best_first(found: Sequence[Standing]) -> list[Standing]:
    return sorted(found, key=lambda standing: standing.leading.behind)


def ranked(found: Sequence[Standing]) -> tuple[Standing, list[Standing]]:
    """Return the variant with the best score, and those that tie with it."""
    first, *rest = best_first(found)
    return first, [standing for standing in rest if standing.outcome != Placing.LOSES]


def learners_in_order(found: Sequence[Standing]) -> list[str]:
    """Return the variants other than the baseline: any that is enough, and then the best first."""
    ordered = sorted(best_first(found), key=lambda standing: standing.outcome != Placing.ENOUGH)
    return [standing.variant for standing in ordered if standing.variant != NO_LEARNING]


def verdict(found: Sequence[Standing]) -> str:
    """Say what the comparison shows, in one or two sentences."""
    if len(found) < 2:
        return "No one was fitted by every variant, so there is nothing to compare."
    first, tied = ranked(found)
    second = tied[0] if tied else best_first(found)[1]
    lead = f"leads {second.variant} by {second.leading.behind:.1f}"
    if not math.isnan(second.leading.error):
        lead += f" ± {second.leading.error:.1f}"
    lead += f" in {first.score_name}"
    if not tied:
        judge = "The comparison" if first.is_by_prediction else "The evidence"
        return f"{judge} favours {first.variant}: it {lead}."
    text = f"Too close to call: {first.variant} {lead}."
    if enough := _with_outcome(found, Placing.ENOUGH):
        names = " or ".join(enough)
        text += (
            f" The simpler model, {names}, is enough for these data. That does not prove it true."
        )
    elif same := _with_outcome(found, Placing.SAME):
        names = " and ".join([first.variant, *same])
        text += f" The best fits of {names} are equal, so they may be one model in different words."
    return text


def short_verdict(found: Sequence[Standing]) -> str:
    """Say what the comparison shows, in a few words."""
    if enough := _with_outcome(found, Placing.ENOUGH):
        return f"{' or '.join(enough)} is enough"
    if winners := _with_outcome(found, Placing.WINS):
        return f"{winners[0]} wins"
    return TOO_CLOSE


def _with_outcome(found: Sequence[Standing], outcome: Placing) -> list[str]:
    return [standing.variant for standing in best_first(found) if standing.outcome == outcome]
