"""This module fits every person under every variant, and flags what cannot be trusted."""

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
from reward_lab.engine.inference.people.evidence import log_evidence
from reward_lab.engine.inference.people.fixed_bias import beats_fixed_bias
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.search import Optimum, best
from reward_lab.engine.simulation.learner import NO_LEARNING
from reward_lab.engine.simulation.trace import trace

MAX_FITTED_TRIALS = 40_000_000  # over all variants
INTERVAL_COST = 20  # a fit with intervals takes as long as this many without
MIN_FIT_COST = 100  # even the shortest fit takes as long as one of this many trials
AT_BOUND = 1e-4  # an estimate is at a bound if it is this close, as a share of the bounds' width


@dataclass(frozen=True)
class Fit:
    """One person's estimates under one variant, with their scores and the reasons to doubt them."""

    participant: str
    variant: str
    trials: int  # that were answered, and not forced
    free: tuple[str, ...]  # the names of the parameters that were estimated
    values: Values = field(default_factory=dict)  # without parameters that have no effect
    nll: float = math.nan  # the negative log likelihood at those values
    log_predictive: float = math.nan  # under a group that was fitted to the other people
    log_evidence: float = math.nan  # under the priors
    intervals: Mapping[str, Range] = field(default_factory=dict)  # at 95%
    at_bound: tuple[str, ...] = ()
    unidentified: tuple[str, ...] = ()
    like_fixed_bias: bool = False  # the fit is no better than a fixed bias with no learning
    not_converged: tuple[str, ...] = ()  # the parameters on which a group fit did not converge
    failure: str = ""  # why there is no fit, if there is none

    @property
    def aic(self) -> float:
        """Akaike's (1974) criterion, 2·nll + 2k for k free parameters."""
        return 2 * self.nll + 2 * len(self.free)

    @property
    def bic(self) -> float:
        """Schwarz's (1978) criterion, 2·nll + k·ln(n) for n answered trials."""
        return 2 * self.nll + len(self.free) * math.log(max(self.trials, 1))

    @property
    def flags(self) -> str:
        """The text of the `flags` column."""
        flags = []
        if self.failure:
            flags.append(f"not fitted: {self.failure}")
        flags += [f"not converged: {name}" for name in self.not_converged]
        if self.like_fixed_bias:
            flags.append("no better than a fixed bias")
        flags += [f"at bound: {name}" for name in self.at_bound]
        flags += [f"not identified: {name}" for name in self.unidentified]
        return "; ".join(flags)


def refuse_if_too_many(trials: int, people: int, fits_each: int) -> None:
    """Raise an InputError if fitting all these trials that many times would take too long."""
    size = max(trials, people * MIN_FIT_COST) * fits_each
    request = f"{counted(people, 'person', 'people')} × {counted(fits_each, 'fit')} each"
    refuse_if_too_large(size, request, MAX_FITTED_TRIALS)


def fit_all(
    problems: Sequence[Problem],
    data: Dataset,
    intervals: bool = False,
    jobs: int | None = None,
    with_evidence: bool = True,
) -> list[Fit]:
    """Return the first person's fit under each variant, then the second person's, and so on."""
    people, cost = len(data.people), INTERVAL_COST if intervals else 1
    refuse_if_too_many(len(data.rows), people, len(problems) * cost)
    pairs = list(itertools.product(range(people), problems))

    def fit(pair: tuple[int, Problem]) -> Fit:
        person, problem = pair
        return fit_one(problem, data.people[person], data.rows_of(person), intervals, with_evidence)

    return list(in_parallel(fit, pairs, len(pairs), jobs))


def fit_one(
    problem: Problem,
    participant: str,
    rows: Array,
    intervals: bool = False,
    with_evidence: bool = False,
) -> Fit:
    """Return one person's fit. If it fails, the result says why, so that other people's survive.

    `with_evidence` adds the evidence and the test against a fixed bias. Both take longer than
    the fit.
    """
    trials = _free_trials(problem, rows)
    if not trials:
        return Fit(participant, problem.name, trials, problem.names, failure="no answered trials")
    try:
        return fit_from_optimum(best(problem, rows), participant, intervals, with_evidence)
    except (ArithmeticError, ValueError, IndexError) as error:
        return Fit(participant, problem.name, trials, problem.names, failure=str(error))


def fit_from_optimum(
    optimum: Optimum, participant: str, intervals: bool, with_evidence: bool
) -> Fit:
    """Return the fit at an optimum, with its flags. The options are those of `fit_one`."""
    problem, rows, nll = optimum.problem, optimum.rows, optimum.nll
    if not math.isfinite(nll):
        raise ArithmeticError(why_impossible(problem, participant, rows))
    names, trials = problem.names, _free_trials(problem, rows)
    values = problem.values_at(optimum.point)
    # What the data can tell is judged on the data alone.
    without_prior = best(problem.unpenalised, rows) if problem.penalised else optimum
    is_at_bound = (np.minimum(optimum.point, 1 - optimum.point) < AT_BOUND) & ~problem.integers
    is_tested = with_evidence and problem.name != NO_LEARNING
    return Fit(
        participant=participant,
        variant=problem.name,
        trials=trials,
        free=names,
        values={name: value for name, value in values.items() if name not in problem.inert},
        nll=nll,
        log_evidence=log_evidence(without_prior) if with_evidence else math.nan,
        intervals={name: optimum.interval(j) for j, name in enumerate(names)} if intervals else {},
        at_bound=tuple(names[j] for j in np.flatnonzero(is_at_bound)),
        unidentified=tuple(names[j] for j in without_prior.unidentified()),
        like_fixed_bias=is_tested and not beats_fixed_bias(without_prior, trials),
    )


def why_impossible(problem: Problem, participant: str, rows: Array) -> str:
    """Return why no values fit, with the equation that fails at the defaults if there is one."""
    model, reason = problem.model, "the choices are impossible at every value tried"
    person = Dataset(
        rows, np.array([0, len(rows)]), [participant], model.scale, options=model.options
    )
    defaults = {p.name: p.default for p in problem.free if p.default is not None}
    try:
        trace(model, problem.completed(defaults), person, generate=False, compiled=None)
    except InputError as error:
        return f"{reason}: {str(error).rstrip('.')}"
    return reason


def _free_trials(problem: Problem, rows: Array) -> int:
    is_free = problem.model.task.offer_counts(rows, problem.model.options) > 1
    return int((is_free & ~rows["missed"]).sum())
