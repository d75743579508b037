"""Fitting every person under every variant, with flags for what cannot be trusted."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from reward_lab.engine.dataset import Dataset
from reward_lab.engine.errors import counted
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.fitting.problem import Problem, pose
from reward_lab.engine.fitting.search import Optimum, best
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import Range, Values
from reward_lab.engine.work import in_parallel, refuse_if_too_large

MAX_FITTED_TRIALS = 40_000_000  # over all variants
INTERVAL_COST = 20  # in fits
MIN_FIT_COST = 100  # in trials: even the shortest fit takes this long
AT_BOUND = 1e-4  # as a share of the bounds' width


@dataclass(frozen=True)
class Fit:
    participant: str
    variant: str
    trials: int
    free: tuple[str, ...]
    values: Values = field(default_factory=dict)  # without parameters that have no effect
    nll: float = math.nan
    intervals: Mapping[str, Range] = field(default_factory=dict)
    at_bound: tuple[str, ...] = ()
    unidentified: tuple[str, ...] = ()
    at_chance: bool = False
    failure: str = ""

    @property
    def aic(self) -> float:
        return 2 * self.nll + 2 * len(self.free)

    @property
    def bic(self) -> float:
        return 2 * self.nll + len(self.free) * math.log(max(self.trials, 1))

    @property
    def flags(self) -> str:
        flags = [f"not fitted: {self.failure}"] if self.failure else []
        flags += ["no better than chance"] * self.at_chance
        flags += [f"at bound: {name}" for name in self.at_bound]
        flags += [f"not identified: {name}" for name in self.unidentified]
        return "; ".join(flags)


def problems(
    experiment: Experiment, data: Dataset, variants: Sequence[str], fixed: Values, prior: bool
) -> list[Problem]:
    """No variant named means the default; "all" means each of them."""
    experiment.task.require_choices()
    every = [variant.name for variant in experiment.learner.variants]
    names = every if "all" in variants else list(dict.fromkeys(variants)) or every[:1]
    return [pose(experiment, data, experiment.variant(name), fixed, prior) for name in names]


def refuse_if_too_many(trials: int, people: int, fits_each: int) -> None:
    size = max(trials, people * MIN_FIT_COST) * fits_each
    request = f"{counted(people, 'person', 'people')} × {counted(fits_each, 'fit')} each"
    refuse_if_too_large(size, request, MAX_FITTED_TRIALS)


def fit_all(
    posed: Sequence[Problem], data: Dataset, intervals: bool = False, jobs: int | None = None
) -> list[Fit]:
    people = len(data.people)
    refuse_if_too_many(len(data.rows), people, len(posed) * (INTERVAL_COST if intervals else 1))
    pairs = [(person, problem) for person in range(people) for problem in posed]

    def fit(pair: tuple[int, Problem]) -> Fit:
        person, problem = pair
        return fit_one(problem, data.people[person], data.rows_of(person), intervals)

    return list(in_parallel(fit, pairs, len(pairs), jobs))


def fit_one(problem: Problem, participant: str, rows: Array, intervals: bool = False) -> Fit:
    free, trials = tuple(p.name for p in problem.free), int((~rows["missed"]).sum())
    if not trials:
        return Fit(participant, problem.variant.name, 0, free, failure="no answered trials")
    try:
        return judged(best(problem, rows), participant, intervals)
    except (ArithmeticError, ValueError, IndexError) as error:  # the others' results must survive
        return Fit(participant, problem.variant.name, trials, free, failure=str(error))


def judged(optimum: Optimum, participant: str, intervals: bool) -> Fit:
    problem, rows = optimum.problem, optimum.rows
    free, trials = tuple(p.name for p in problem.free), int((~rows["missed"]).sum())
    nll = float(problem.nll(rows, optimum.point[:, None])[0])
    if not math.isfinite(nll):
        raise ArithmeticError("the likelihood is not finite")
    ranges = {name: optimum.interval(index) for index, name in enumerate(free) if intervals}
    if intervals:
        unidentified = [name for name in free if np.allclose(ranges[name], problem.bounds[name])]
    else:
        unidentified = [free[index] for index in optimum.unidentified()]
    at_bound = (np.minimum(optimum.point, 1 - optimum.point) < AT_BOUND) & ~problem.integers
    guessing = trials * problem.model.guessing_nll
    return Fit(
        participant,
        problem.variant.name,
        trials,
        free,
        {n: v for n, v in problem.values_at(optimum.point).items() if n not in problem.inert},
        nll,
        ranges,
        tuple(free[index] for index in np.flatnonzero(at_bound)),
        tuple(unidentified),
        at_chance=2 * (guessing - nll) <= _chi_square_95(len(free)),
    )


def _chi_square_95(freedom: int) -> float:
    """Wilson & Hilferty's approximation, within 0.1 of the exact point."""
    if not freedom:
        return 1e-9
    spread = 2 / (9 * freedom)
    return freedom * (1 - spread + 1.6448536 * math.sqrt(spread)) ** 3
