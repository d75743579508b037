"""Fitting every person under every variant, with flags for what cannot be trusted."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, counted
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range, Values
from reward_lab.engine.core.work import in_parallel, refuse_if_too_large
from reward_lab.engine.inference.people.chance import beats_chance
from reward_lab.engine.inference.people.evidence import log_evidence
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.search import Optimum, best
from reward_lab.engine.simulation.learner import NO_LEARNING
from reward_lab.engine.simulation.trace import trace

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
    log_predictive: float = math.nan
    log_evidence: float = math.nan
    intervals: Mapping[str, Range] = field(default_factory=dict)
    at_bound: tuple[str, ...] = ()
    unidentified: tuple[str, ...] = ()
    at_chance: bool = False
    unsettled: tuple[str, ...] = ()  # in a group fit that did not converge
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
        flags += [f"not converged: {name}" for name in self.unsettled]
        flags += ["no better than a fixed bias"] * self.at_chance
        flags += [f"at bound: {name}" for name in self.at_bound]
        flags += [f"not identified: {name}" for name in self.unidentified]
        return "; ".join(flags)


def refuse_if_too_many(trials: int, people: int, fits_each: int) -> None:
    size = max(trials, people * MIN_FIT_COST) * fits_each
    request = f"{counted(people, 'person', 'people')} × {counted(fits_each, 'fit')} each"
    refuse_if_too_large(size, request, MAX_FITTED_TRIALS)


def fit_all(
    posed: Sequence[Problem], data: Dataset, intervals: bool = False, jobs: int | None = None
) -> list[Fit]:
    people = len(data.people)
    refuse_if_too_many(len(data.rows), people, len(posed) * (INTERVAL_COST if intervals else 1))
    pairs = list(itertools.product(range(people), posed))

    def fit(pair: tuple[int, Problem]) -> Fit:
        person, problem = pair
        return fit_one(problem, data.people[person], data.rows_of(person), intervals, weigh=True)

    return list(in_parallel(fit, pairs, len(pairs), jobs))


def fit_one(
    problem: Problem,
    participant: str,
    rows: Array,
    intervals: bool = False,
    weigh: bool = False,
) -> Fit:
    """`weigh` adds the evidence and the test against chance, which take longer than the fit."""
    trials = int((~rows["missed"]).sum())
    if not trials:
        return Fit(participant, problem.name, 0, problem.names, failure="no answered trials")
    try:
        return judged(best(problem, rows), participant, intervals, weigh)
    except (ArithmeticError, ValueError, IndexError) as error:  # the others' results must survive
        return Fit(participant, problem.name, trials, problem.names, failure=str(error))


def why_impossible(problem: Problem, participant: str, rows: Array) -> str:
    """With the line that fails at the default values, if one does."""
    model, reason = problem.model, "the choices are impossible at every value tried"
    person = Dataset(
        rows, np.array([0, len(rows)]), [participant], model.scale, options=model.options
    )
    defaults = {p.name: p.default for p in problem.free if p.default is not None}
    try:
        trace(model, problem.completed(defaults), person, False, None)
    except InputError as error:
        return f"{reason}: {str(error).rstrip('.')}"
    return reason


def judged(optimum: Optimum, participant: str, intervals: bool, weigh: bool) -> Fit:
    problem, rows = optimum.problem, optimum.rows
    free, trials, nll = problem.names, int((~rows["missed"]).sum()), optimum.nll
    if not math.isfinite(nll):
        raise ArithmeticError(why_impossible(problem, participant, rows))
    # What the data can tell is judged on the data alone.
    plain = best(problem.unpenalised, rows) if problem.penalised else optimum
    at_bound = (np.minimum(optimum.point, 1 - optimum.point) < AT_BOUND) & ~problem.integers
    return Fit(
        participant,
        problem.name,
        trials,
        free,
        values={
            n: v for n, v in problem.values_at(optimum.point).items() if n not in problem.inert
        },
        nll=nll,
        log_evidence=log_evidence(plain) if weigh else math.nan,
        intervals={name: optimum.interval(index) for index, name in enumerate(free) if intervals},
        at_bound=tuple(free[index] for index in np.flatnonzero(at_bound)),
        unidentified=tuple(free[index] for index in plain.unidentified()),
        at_chance=weigh and problem.name != NO_LEARNING and not beats_chance(plain, trials),
    )
