"""The true values that `recover` gives its agents: from ranges, or from real people's fits."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, counted
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range, Values
from reward_lab.engine.core.priors import Exponential
from reward_lab.engine.core.work import on_pause
from reward_lab.engine.inference.estimates import Estimates
from reward_lab.engine.inference.group.hierarchy import PROBIT, links
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.simulated import agent, as_one_dataset

ATTEMPTS = 200  # to draw values at which the learner's equations do not fail
INTERVAL_WIDTH = 3.92  # of a 95% interval, in standard deviations
FARTHEST_PROBIT = 6  # stands in for the infinite z at the end of a range


class RealPerson(NamedTuple):
    estimates: Values
    intervals: Mapping[str, Range]  # only from a group fit


FEWEST_TO_STAND_FOR_ALL = 8  # real people, whose estimates give the true values


class Population:
    """The `count` agents of one variant, which is number `source` among those compared.

    A variant that the real people were not fitted with borrows what it shares with the `first`.
    """

    def __init__(
        self, problem: Problem, source: int, count: int, real: Estimates | None, first: Problem
    ) -> None:
        self._problem, self._source, self._count = problem, source, count
        fitted = problem if real and problem.name in real.variants else first
        people = []
        if real and fitted.model.learner == problem.model.learner:
            people = _real_people(real, fitted)
        order = np.random.default_rng([problem.experiment.seed, source]).permutation(len(people))
        self._people = [people[place] for place in order] or [RealPerson({}, {})]

    def agent(self, number: int) -> tuple[Values, Dataset]:
        """Return one agent's true values and trials."""
        on_pause.get()()
        problem = self._problem
        rng = np.random.default_rng([problem.experiment.seed, self._source, number, 1])
        for attempt in range(ATTEMPTS):
            # Whole people, in turn, so that their parameters keep their relation to one another.
            person = self._people[(number + attempt) % len(self._people)]
            free = {**person.estimates, **_drawn_within(problem, person.intervals, rng)}
            for name in problem.names:
                if name not in free:
                    free[name] = _drawn(problem, name, rng)
            values = problem.completed({name: free[name] for name in problem.names})
            try:
                return values, agent(
                    problem.experiment, values, self._source * self._count + number
                )
            except InputError as error:  # these values are impossible, as they are in a fit
                fault = error
        raise fault

    def everyone(self) -> tuple[Sequence[Values], Dataset]:
        """Return every agent's true values, and all their trials."""
        values, trials = zip(*map(self.agent, range(self._count)), strict=True)
        return values, as_one_dataset(trials)


def _real_people(real: Estimates, fitted: Problem) -> list[RealPerson]:
    intervals, are_pooled = real.intervals(fitted), real.are_pooled
    return [
        RealPerson(
            estimates={name: values[name] for name in fitted.names},
            intervals=intervals[row] if are_pooled[row] else {},
        )
        for row, values in real.required(fitted).items()
    ]


def _drawn_within(
    problem: Problem, intervals: Mapping[str, Range], rng: np.random.Generator
) -> dict[str, float]:
    """A group fit's means lie closer together than its people do, so draw from each posterior."""
    if not intervals:
        return {}
    values = {}
    for link in links(problem):
        if link.name not in intervals:
            continue
        low, high = link.z(np.array(intervals[link.name]))
        if link.kind == PROBIT:
            low, high = max(low, -FARTHEST_PROBIT), min(high, FARTHEST_PROBIT)
        z = rng.normal((low + high) / 2, abs(high - low) / INTERVAL_WIDTH)
        if link.levels:
            z = min(max(round(z), 0), link.levels - 1)
        values[link.name] = float(link.value(np.array(z)))
    return {name: value for name, value in values.items() if math.isfinite(value)}


def _distribution(problem: Problem, name: str) -> Range | Exponential:
    """The scenario's [recover] table comes before the parameter's plausible range."""
    return problem.experiment.recovery_ranges.get(name, problem.plausible_ranges[name])


def _drawn(problem: Problem, name: str, rng: np.random.Generator) -> float:
    distribution = _distribution(problem, name)
    lowest, highest = problem.bounds[name]
    if isinstance(distribution, Exponential):
        low, high = distribution.least, distribution.least + distribution.mean
    else:
        low, high = distribution
    if low < lowest or high > highest:
        raise InputError(
            f"[recover] draws {name} from {_in_words(distribution)}, but a fit is bounded by "
            f"{lowest:g} to {highest:g}. Widen [bounds], or narrow the range."
        )
    is_whole = problem.integers[problem.names.index(name)]
    if isinstance(distribution, Exponential):
        value = min(distribution.least + rng.exponential(distribution.mean), highest)
        return float(round(value) if is_whole else value)
    return float(rng.integers(int(low), int(high) + 1) if is_whole else rng.uniform(low, high))


def _in_words(distribution: Range | Exponential) -> str:
    if isinstance(distribution, Exponential):
        return f"{distribution.least:g} plus an exponential of mean {distribution.mean:g}"
    low, high = distribution
    return f"{low:.3g} to {high:.3g}".replace("-", "−")


def true_range(problem: Problem, name: str, drawn: Array, real: Estimates | None) -> Range:
    """Return the range that the values were drawn from, or else the range that they cover."""
    distribution = _distribution(problem, name)
    if real or isinstance(distribution, Exponential):
        return float(drawn.min()), float(drawn.max())
    return distribution


def origin(problem: Problem, real: Estimates | None) -> str:
    """Say where the true values come from."""
    if real:
        count, source = len(real.required(problem)), real.roster.source
        doubt = " So few say little about how people differ." * (count < FEWEST_TO_STAND_FOR_ALL)
        who = counted(count, "person", "people")
        if "condition" in real.roster:
            who = f"{count:,} fits, of all conditions,"
        return f"True values are those of the {who} in {source}.{doubt}"
    ranges = ", ".join(
        f"{parameter.symbol} {_in_words(_distribution(problem, parameter.name))}"
        for parameter in problem.free
    )
    return f"True values are drawn from: {ranges}."
