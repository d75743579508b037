"""Could this design recover the parameters, and tell the variants apart? Simulate, then fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.errors import InputError, located
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.fitting.fit import refuse_if_too_many
from reward_lab.engine.fitting.problem import Problem, pose
from reward_lab.engine.fitting.search import best
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import Range, Values, checked_number
from reward_lab.engine.runs import MAX_AGENTS, behave, draw
from reward_lab.engine.work import in_parallel

AGENTS = 100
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
    confusion: dict[str, Array]  # by criterion: agents [simulated from, best fitted by]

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
    experiment.task.require_choices()
    fixed = fixed or {}
    if variants and "all" not in variants:
        chosen = [experiment.variant(name) for name in dict.fromkeys(variants)]
    else:
        every = experiment.learner.variants
        agreeing = [v for v in every if all(v.fixed.get(n, x) == x for n, x in fixed.items())]
        chosen = agreeing or list(every)
    posed = [pose(experiment, None, variant, fixed, prior) for variant in chosen]
    refuse_if_too_many(agents * experiment.trials, agents, len(posed) ** 2)
    for name, (low, high) in experiment.ranges.items():
        lowest, highest = posed[0].bounds[name]
        if low < lowest or high > highest:
            raise InputError(
                f"[recover] draws {name} from {low:g} to {high:g}, but a fit is bounded by "
                f"{lowest:g} to {highest:g}. Widen [bounds], or narrow the range."
            )
    sizes = np.array([len(problem.free) for problem in posed])

    def work(item: tuple[int, int]) -> tuple[Values, Values, Array]:
        source, agent = item
        truth = _truth(
            experiment, posed[source], np.random.default_rng([experiment.seed, source, agent, 1])
        )
        number = source * agents + agent
        drawn = draw(experiment, range(number, number + 1))
        behave(replace(experiment, values=truth), drawn, compiled=True)
        optima = [best(problem, drawn.rows) for problem in posed]
        nll = [found.problem.nll(drawn.rows, found.point[:, None])[0] for found in optima]
        return truth, posed[source].values_at(optima[source].point), np.array(nll)

    items = [(source, agent) for source in range(len(posed)) for agent in range(agents)]
    truths, estimates, nlls = zip(*in_parallel(work, items, len(items), jobs), strict=True)
    confusion = {}
    for criterion, price in ("aic", 2), ("bic", math.log(experiment.trials)):
        winners = (2 * np.array(nlls) + price * sizes).argmin(axis=1).reshape(len(posed), agents)
        confusion[criterion] = np.array([np.bincount(row, minlength=len(posed)) for row in winners])
    names = [parameter.name for parameter in posed[0].free]
    return Recovery(
        tuple(variant.name for variant in chosen),
        experiment.trials,
        agents,
        {name: experiment.ranges.get(name, posed[0].usual[name]) for name in names},
        {name: np.array([values[name] for values in truths[:agents]]) for name in names},
        {name: np.array([values[name] for values in estimates[:agents]]) for name in names},
        confusion,
    )


def _truth(experiment: Experiment, problem: Problem, rng: np.random.Generator) -> Values:
    values = dict(problem.values)
    for parameter in problem.free:
        low, high = experiment.ranges.get(parameter.name, problem.usual[parameter.name])
        drawn = (
            rng.integers(int(low), int(high) + 1) if parameter.integer else rng.uniform(low, high)
        )
        values[parameter.name] = float(drawn)
    return values | {name: values[leader] for name, leader in problem.variant.tied.items()}
