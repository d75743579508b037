"""Could this design recover the parameters, and tell the variants apart? Simulate, then fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.export import as_columns
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Parameter, Range, Values, checked_number
from reward_lab.engine.core.work import in_parallel
from reward_lab.engine.inference.comparison import SCORES, clear_wins, lowest, scored
from reward_lab.engine.inference.estimates import Estimates
from reward_lab.engine.inference.group.fit import MAX_PEOPLE, fit_group
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.people.fit import refuse_if_too_many
from reward_lab.engine.inference.people.problem import problems
from reward_lab.engine.inference.people.search import best
from reward_lab.engine.inference.people.simulated import joined
from reward_lab.engine.inference.true_values import agents_of, extent, origin
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import NO_LEARNING
from reward_lab.engine.simulation.runs import MAX_AGENTS

AGENTS = 100
CRITERIA = ("evidence", "aic", "bic")
LEARNERS_ONLY = "bic_without_no_learning"  # as papers that have no such baseline report it
EFFECTIVE_DRAWS = 150  # for each evidence: an error of 0.08 hardly moves a count of wins
VERDICTS = ((0.9, "good"), (0.7, "rough"), (0.4, "poor"))


class Recovered(NamedTuple):
    parameter: str
    correlation: float
    bias: float  # the mean of recovered − true
    rmse: float

    @property
    def verdict(self) -> str:
        return next((words for least, words in VERDICTS if self.correlation >= least), "none")


@dataclass(frozen=True, eq=False)
class RecoveryStudy:
    """Parameters are those of the first variant, fitted by that variant."""

    variants: tuple[str, ...]
    parameters: tuple[Parameter, ...]
    trials: int
    agents: int  # simulated from each variant
    ranges: dict[str, Range]
    origin: str  # how the true values were drawn, in words
    true: dict[str, Array]
    recovered: dict[str, Array]
    # By criterion: agents [simulated from, best fitted by]. By evidence, a last column counts those
    # too close to call.
    confusion: dict[str, Array]
    group: GroupFit | None = None  # of the same agents

    def summary(self, in_group: bool = False) -> list[Recovered]:
        rows = []
        for name, found in (
            self.group.means if in_group and self.group else self.recovered
        ).items():
            true = self.true[name]
            varies = np.ptp(true) > 0 and np.ptp(found) > 0
            correlation = float(np.corrcoef(true, found)[0, 1]) if varies else math.nan
            misses = found - true
            rows.append(Recovered(name, correlation, misses.mean(), math.sqrt((misses**2).mean())))
        return rows

    def summary_columns(self) -> dict[str, Array]:
        names = (*Recovered._fields, "verdict")
        table = as_columns(names, [(*row, row.verdict) for row in self.summary()])
        if self.group:
            pooled = as_columns(names, [(*row, row.verdict) for row in self.summary(in_group=True)])
            table |= {f"group_{name}": pooled[name] for name in names[1:]}
        return table

    def columns(self) -> dict[str, Array]:
        table = {"agent": np.arange(self.agents) + 1}
        for name, true in self.true.items():
            table |= {f"{name}_true": true, f"{name}_recovered": self.recovered[name]}
            table |= {f"{name}_group": self.group.means[name]} if self.group else {}
        return table


def recover(
    experiment: Experiment,
    variants: Sequence[str] = (),
    fixed: Values | None = None,
    agents: int = AGENTS,
    prior: bool = False,
    jobs: int | None = None,
    real: Estimates | None = None,
    group: bool = False,
) -> RecoveryStudy:
    """With no variant named, every one that agrees with `fixed` takes part.

    True values are those of `real` people, if given. `group` also fits the agents together.
    """
    with located("agents"):
        checked_number(agents, (3, MAX_PEOPLE if group else MAX_AGENTS), integer=True)
    fixed = fixed or {}
    posed = problems(experiment, None, variants or _agreeing(experiment, fixed), fixed, prior)
    if real and not variants:  # those that were fitted come first, and the first is reported
        leader = real.posed(experiment, None, None, fixed).name
        posed.sort(key=lambda problem: problem.name != leader)
    posed.sort(key=lambda problem: (problem.name == NO_LEARNING, not problem.free))
    first = posed[0]
    if not first.free:
        raise InputError(f"{first.name} has no free parameter, so there is nothing to recover.")
    refuse_if_too_many(agents * experiment.trials, agents, len(posed) ** 2)
    makers = [
        agents_of(problem, source, agents, real, first) for source, problem in enumerate(posed)
    ]

    def work(item: tuple[int, int]) -> tuple[Values, Values, Array]:
        source, number = item
        truth, trials = makers[source](number)
        optima = [best(problem, trials.rows) for problem in posed]
        scores = [scored(optimum, EFFECTIVE_DRAWS) for optimum in optima if len(posed) > 1]
        return truth, posed[source].values_at(optima[source].point), np.array(scores)

    items = [(source, number) for source in range(len(posed)) for number in range(agents)]
    truths, estimates, scores = zip(*in_parallel(work, items, len(items), jobs), strict=True)
    true = {name: np.array([values[name] for values in truths[:agents]]) for name in first.names}
    together = None
    if group:
        people = joined([makers[0](number)[1] for number in range(agents)])
        together = fit_group(first, people, seed=experiment.seed, jobs=jobs)
    return RecoveryStudy(
        tuple(problem.name for problem in posed),
        first.free,
        experiment.trials,
        agents,
        {name: extent(first, name, own, real) for name, own in true.items()},
        origin(first, real),
        true,
        {name: np.array([values[name] for values in estimates[:agents]]) for name in first.names},
        _confusion(np.array(scores), len(posed), agents),
        together,
    )


def _agreeing(experiment: Experiment, fixed: Values) -> list[str]:
    """Of several learners, each one's default. Of one, the variants that `fixed` allows."""
    if len(experiment.learners) > 1:
        return []
    every = [variant for variant in experiment.learner.variants if variant.name != NO_LEARNING]
    agreeing = [v for v in every if all(v.fixed.get(n, x) == x for n, x in fixed.items())]
    return [*(variant.name for variant in agreeing or every), NO_LEARNING]


def _confusion(scores: Array, variants: int, agents: int) -> dict[str, Array]:
    if variants == 1:
        return {name: np.array([[agents, 0][: 1 + (name == "evidence")]]) for name in CRITERIA}
    by_source = scores.reshape(variants, agents, variants, len(SCORES))
    confusion = {"evidence": np.array([clear_wins(own[..., 0]) for own in by_source])}
    for criterion in CRITERIA[1:]:
        winners = lowest(by_source[..., SCORES.index(criterion)], axis=2)
        confusion[criterion] = np.array([np.bincount(row, minlength=variants) for row in winners])
    if variants > 2:  # the baseline is last
        winners = lowest(by_source[:-1, :, :-1, SCORES.index("bic")], axis=2)
        confusion[LEARNERS_ONLY] = np.array(
            [np.bincount(row, minlength=variants - 1) for row in winners]
        )
    return confusion
