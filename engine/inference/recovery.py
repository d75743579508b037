"""Could this design recover the parameters, and tell the variants apart? Simulate, then fit."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, counted, listed, located
from reward_lab.engine.core.export import as_columns
from reward_lab.engine.core.numerics import Array, ranks
from reward_lab.engine.core.parameters import Parameter, Range, Values, checked_number
from reward_lab.engine.core.work import in_parallel
from reward_lab.engine.inference.comparison import (
    Scores,
    Standing,
    clear_wins,
    lowest_counts,
    score_people,
    standings,
)
from reward_lab.engine.inference.estimates import Estimates
from reward_lab.engine.inference.group.fit import MAX_PEOPLE, fit_group
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.people.fit import refuse_if_too_many
from reward_lab.engine.inference.people.problem import Problem, problems
from reward_lab.engine.inference.people.search import best_each
from reward_lab.engine.inference.predictive import FEWEST_PEOPLE
from reward_lab.engine.inference.true_values import Population, origin, true_range
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import NO_LEARNING
from reward_lab.engine.simulation.runs import MAX_AGENTS

AGENTS = 100
AGENTS_AT_ONCE = 25  # that are fitted together, between reports of progress
CRITERIA = ("predictive", "evidence", "aic", "bic")
LEARNERS_ONLY = "bic_without_no_learning"  # as papers that have no such baseline report it
EFFECTIVE_DRAWS = 150  # for each evidence: an error of 0.08 hardly moves a count of wins
VERDICTS = ((0.9, "good"), (0.7, "rough"), (0.4, "poor"))  # by the least rank correlation
RUNAWAY_REACH = 3  # in interquartile ranges of the estimates, as for Tukey's far outliers


class Recovered(NamedTuple):
    """How well one parameter's estimates follow its true values. These are exported columns."""

    parameter: str
    correlation: float  # Pearson's
    bias: float  # the mean of recovered − true
    rmse: float
    verdict: str
    rank_correlation: float  # Spearman's, which a few wild estimates cannot decide
    runaways: int


@dataclass(frozen=True, eq=False)
class RecoveryStudy:
    """What `recover` finds. The parameters are the first variant's, fitted by that variant."""

    variants: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    trials: int
    agents: int  # simulated from each variant
    ranges: dict[str, Range]
    origin: str  # how the true values were drawn, in words
    true: dict[str, Array]
    recovered: dict[str, Array]
    # For each criterion, the leading one first: agents as [simulated from, best fitted by]. For the
    # two log scores, a last column counts the agents that are too close to call.
    confusion: dict[str, Array]
    comparisons: list[list[Standing]]  # of each variant's agents, as `fit` would compare them
    group: GroupFit | None = None  # of the first variant's agents

    def summary(self, in_group: bool = False) -> list[Recovered]:
        estimates = self.group.means if in_group and self.group else self.recovered
        return [self._recovered(name, found) for name, found in estimates.items()]

    def _recovered(self, name: str, found: Array) -> Recovered:
        true = self.true[name]
        rank_correlation = _correlation(ranks(true), ranks(found))
        return Recovered(
            parameter=name,
            correlation=_correlation(true, found),
            bias=float((found - true).mean()),
            rmse=math.sqrt(((found - true) ** 2).mean()),
            verdict=next((word for least, word in VERDICTS if rank_correlation >= least), "none"),
            rank_correlation=rank_correlation,
            runaways=int((found != found.clip(*self.fences(name, found))).sum()),
        )

    def fences(self, name: str, found: Array) -> Range:
        """An estimate has run away if it is far from the true values and from most estimates."""
        low, high = self.ranges[name]
        lower, median, upper = np.quantile(found, (0.25, 0.5, 0.75))
        reach = max(high - low, RUNAWAY_REACH * (upper - lower))
        return min(low, median) - reach, max(high, median) + reach

    def runaway_sentence(self, parameter: Parameter) -> str:
        """Name the agents whose own estimates ran away. It is empty if none did."""
        found = self.recovered[parameter.name]
        agents = np.flatnonzero(found != found.clip(*self.fences(parameter.name, found)))
        if not len(agents):
            return ""
        farthest = max(found[agents], key=abs)
        numbers = listed(str(agent + 1) for agent in agents)
        return (
            f"{parameter.symbol} ran away, as far as {farthest:.3g}, in "
            f"{counted(len(agents), 'agent')} of {self.agents} (number {numbers}). "
            "That distorts r, the bias and the rmse, but not the rank r."
        )

    def summary_columns(self) -> dict[str, Array]:
        table = as_columns(Recovered._fields, self.summary())
        if self.group:
            pooled = as_columns(Recovered._fields, self.summary(in_group=True))
            del pooled["parameter"]
            table |= {f"group_{name}": column for name, column in pooled.items()}
        return table

    def columns(self) -> dict[str, Array]:
        table = {"agent": np.arange(self.agents) + 1}
        for name, true in self.true.items():
            table[f"{name}_true"] = true
            table[f"{name}_recovered"] = self.recovered[name]
            if self.group:
                table[f"{name}_group"] = self.group.means[name]
        return table


def _correlation(first: Array, second: Array) -> float:
    if np.ptp(first) > 0 and np.ptp(second) > 0:
        return float(np.corrcoef(first, second)[0, 1])
    return math.nan


def recover(
    experiment: Experiment,
    variants: Sequence[str] = (),
    fixed: Values | None = None,
    agents: int = AGENTS,
    prior: bool = False,
    jobs: int | None = None,
    real: Estimates | None = None,
    group: bool = False,
    evidence: bool = False,
) -> RecoveryStudy:
    """Simulate agents from each variant, and fit them with every variant.

    With no variant named, every one that agrees with `fixed` takes part. The true values are those
    of `real` people, if given. `group` also fits the first variant's agents together. `evidence`
    adds the confusion matrix by evidence, which is otherwise found only for very few agents.
    """
    with located("agents"):
        checked_number(agents, (3, MAX_PEOPLE if group else MAX_AGENTS), integer=True)
    posed = _problems(experiment, variants, fixed or {}, prior, real)
    first = posed[0]
    refuse_if_too_many(agents * experiment.trials, agents, len(posed) ** 2)
    populations = [
        Population(problem, source, agents, real, first) for source, problem in enumerate(posed)
    ]
    truths, trials = zip(*(population.everyone() for population in populations), strict=True)
    first = first.sized_to(trials[0])  # assumed bounds and priors follow the data, as in `fit`

    def fit(start: int) -> list[Values]:
        some = trials[0].between(start, min(start + AGENTS_AT_ONCE, agents))
        return [first.values_at(optimum.point) for optimum in best_each(first, some)]

    starts = range(0, agents, AGENTS_AT_ONCE)
    estimates = [values for part in in_parallel(fit, starts, len(starts), jobs) for values in part]
    true = {name: np.array([values[name] for values in truths[0]]) for name in first.names}
    names = tuple(problem.name for problem in posed)
    if len(posed) > 1:
        tables = _score_tables(posed, trials, evidence or agents < FEWEST_PEOPLE, jobs)
    else:  # with no rival, every score gives the same result
        tables = np.zeros((1, agents, 1, len(Scores._fields)))
    together = None
    if group:
        together = fit_group(first, trials[0], seed=experiment.seed, jobs=jobs)
    return RecoveryStudy(
        variants=names,
        parameters=first.free,
        trials=experiment.trials,
        agents=agents,
        ranges={name: true_range(first, name, own, real) for name, own in true.items()},
        origin=origin(first, real),
        true=true,
        recovered={name: np.array([values[name] for values in estimates]) for name in first.names},
        confusion=_confusion(Scores(*np.moveaxis(tables, -1, 0))),
        comparisons=[standings(names, table) for table in tables],
        group=together,
    )


def _problems(
    experiment: Experiment,
    variants: Sequence[str],
    fixed: Values,
    prior: bool,
    real: Estimates | None,
) -> list[Problem]:
    """The first is the one whose parameters are reported, and the baseline is the last."""
    posed = problems(experiment, None, variants or _agreeing(experiment, fixed), fixed, prior)
    if real and not variants:
        fitted = real.posed(experiment, None, None, fixed).name
        posed.sort(key=lambda problem: problem.name != fitted)
    posed.sort(key=lambda problem: (problem.name == NO_LEARNING, not problem.free))
    if not posed[0].free:
        raise InputError(f"{posed[0].name} has no free parameter, so there is nothing to recover.")
    return posed


def _agreeing(experiment: Experiment, fixed: Values) -> list[str]:
    """Return the variants that `fixed` allows. Several learners each use their default."""
    if len(experiment.learners) > 1:
        return []
    every = [variant for variant in experiment.learner.variants if variant.name != NO_LEARNING]
    agreeing = [
        variant
        for variant in every
        if all(variant.fixed.get(name, value) == value for name, value in fixed.items())
    ]
    return [*(variant.name for variant in agreeing or every), NO_LEARNING]


def _score_tables(
    posed: Sequence[Problem], trials: Sequence[Dataset], evidence: bool, jobs: int | None
) -> Array:
    """Return the scores as [simulated from, agent, fitted by, score]."""
    draws = EFFECTIVE_DRAWS if evidence else 0
    pairs = list(itertools.product(trials, posed))
    tables = in_parallel(
        lambda pair: score_people(pair[1], pair[0], draws), pairs, len(pairs), jobs
    )
    by_pair = np.array(list(tables))
    return by_pair.reshape(len(posed), len(posed), *by_pair.shape[1:]).swapaxes(1, 2)


def _confusion(scores: Scores) -> dict[str, Array]:
    """Count the winners, from scores as [simulated from, agent, fitted by]."""
    confusion = {}
    for criterion, logs in ("predictive", scores.log_predictive), ("evidence", scores.log_evidence):
        if not np.isnan(logs).all():
            possible = np.nan_to_num(logs, nan=-math.inf, neginf=-math.inf)
            confusion[criterion] = np.array([clear_wins(own) for own in possible])
    confusion["aic"] = np.array([lowest_counts(own) for own in scores.aic])
    confusion["bic"] = np.array([lowest_counts(own) for own in scores.bic])
    if len(scores.bic) > 2:
        without_baseline = scores.bic[:-1, :, :-1]
        confusion[LEARNERS_ONLY] = np.array([lowest_counts(own) for own in without_baseline])
    return confusion
