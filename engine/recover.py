"""Could this design recover the parameters, and tell the variants apart? Simulate, then fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reward_lab.engine.errors import InputError, located
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.fitting.comparison import SCORES, clear_wins, scored
from reward_lab.engine.fitting.fit import refuse_if_too_many
from reward_lab.engine.fitting.problem import NO_LEARNING, Problem, problems
from reward_lab.engine.fitting.search import best
from reward_lab.engine.fitting.simulated import agent
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import Range, Values, checked_number
from reward_lab.engine.runs import MAX_AGENTS
from reward_lab.engine.work import in_parallel

AGENTS = 100
CRITERIA = ("evidence", "aic", "bic")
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
class Recovery:
    """Parameters are those of the first variant, fitted by that variant."""

    variants: tuple[str, ...]
    trials: int
    agents: int  # simulated from each variant
    ranges: dict[str, Range]
    true: dict[str, Array]
    recovered: dict[str, Array]
    # By criterion: agents [simulated from, best fitted by]. By evidence, a last column counts those
    # too close to call.
    confusion: dict[str, Array]

    def summary(self) -> list[Recovered]:
        rows = []
        for name, true in self.true.items():
            found = self.recovered[name]
            varies = np.ptp(true) > 0 and np.ptp(found) > 0
            correlation = float(np.corrcoef(true, found)[0, 1]) if varies else math.nan
            misses = found - true
            rows.append(Recovered(name, correlation, misses.mean(), math.sqrt((misses**2).mean())))
        return rows

    def columns(self) -> dict[str, Array]:
        table = {"agent": np.arange(self.agents) + 1}
        for name, true in self.true.items():
            table |= {f"{name}_true": true, f"{name}_recovered": self.recovered[name]}
        return table


def recover(
    experiment: Experiment,
    variants: Sequence[str] = (),
    fixed: Values | None = None,
    agents: int = AGENTS,
    prior: bool = False,
    jobs: int | None = None,
) -> Recovery:
    """With no variant named, every one that agrees with `fixed` takes part."""
    with located("agents"):
        checked_number(agents, (3, MAX_AGENTS), integer=True)
    fixed = fixed or {}
    posed = problems(experiment, None, variants or _agreeing(experiment, fixed), fixed, prior)
    refuse_if_too_many(agents * experiment.trials, agents, len(posed) ** 2)
    for name, (low, high) in posed[0].experiment.ranges.items():
        lowest, highest = posed[0].bounds[name]
        if low < lowest or high > highest:
            raise InputError(
                f"[recover] draws {name} from {low:g} to {high:g}, but a fit is bounded by "
                f"{lowest:g} to {highest:g}. Widen [bounds], or narrow the range."
            )

    def work(item: tuple[int, int]) -> tuple[Values, Values, Array]:
        source, number = item
        truth = _truth(posed[source], np.random.default_rng([experiment.seed, source, number, 1]))
        rows = agent(posed[source].experiment, truth, source * agents + number).rows
        optima = [best(problem, rows) for problem in posed]
        scores = [scored(optimum, EFFECTIVE_DRAWS) for optimum in optima if len(posed) > 1]
        return truth, posed[source].values_at(optima[source].point), np.array(scores)

    items = [(source, number) for source in range(len(posed)) for number in range(agents)]
    truths, estimates, scores = zip(*in_parallel(work, items, len(items), jobs), strict=True)
    first = posed[0]
    return Recovery(
        tuple(problem.name for problem in posed),
        experiment.trials,
        agents,
        {name: first.experiment.ranges.get(name, first.usual[name]) for name in first.names},
        {name: np.array([values[name] for values in truths[:agents]]) for name in first.names},
        {name: np.array([values[name] for values in estimates[:agents]]) for name in first.names},
        _confusion(np.array(scores), len(posed), agents),
    )


def _agreeing(experiment: Experiment, fixed: Values) -> list[str]:
    """Of several learners, each one's default. Of one, the variants that `fixed` allows."""
    if len(experiment.learners) > 1:
        return []
    every = experiment.learner.variants
    agreeing = [v for v in every if all(v.fixed.get(n, x) == x for n, x in fixed.items())]
    return [*(variant.name for variant in agreeing or every), NO_LEARNING]


def _confusion(scores: Array, variants: int, agents: int) -> dict[str, Array]:
    if variants == 1:
        return {name: np.array([[agents, 0][: 1 + (name == "evidence")]]) for name in CRITERIA}
    by_source = scores.reshape(variants, agents, variants, len(SCORES))
    confusion = {"evidence": np.array([clear_wins(own[..., 0]) for own in by_source])}
    for criterion in CRITERIA[1:]:
        winners = by_source[..., SCORES.index(criterion)].argmin(axis=2)
        confusion[criterion] = np.array([np.bincount(row, minlength=variants) for row in winners])
    return confusion


def _truth(problem: Problem, rng: np.random.Generator) -> Values:
    values = {}
    for parameter in problem.free:
        low, high = problem.experiment.ranges.get(parameter.name, problem.usual[parameter.name])
        drawn = (
            rng.integers(int(low), int(high) + 1) if parameter.integer else rng.uniform(low, high)
        )
        values[parameter.name] = float(drawn)
    return problem.completed(values)
