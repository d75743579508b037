"""The true values that `recover` gives its agents: from ranges, or from real people's fits."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, counted
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range, Values
from reward_lab.engine.core.priors import Exponential
from reward_lab.engine.inference.estimates import Estimates
from reward_lab.engine.inference.group.hierarchy import PROBIT, links
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.simulated import agent

ATTEMPTS = 200


def agents_of(
    problem: Problem, source: int, count: int, real: Estimates | None, first: Problem
) -> Callable[[int], tuple[Values, Dataset]]:
    """Gives the true values and the trials of each of `count` agents of the `source`th variant.

    A variant that the real people were not fitted with borrows what it shares with the `first`.
    """
    seed, people = problem.experiment.seed, []
    fitted = problem if real and problem.name in real.variants else first
    if real and fitted.model.learner == problem.model.learner:
        intervals, are_pooled = real.intervals(fitted), real.are_pooled
        people = [
            ({name: own[name] for name in fitted.names}, intervals[row] if are_pooled[row] else {})
            for row, own in real.required(fitted).items()
        ]
    order = np.random.default_rng([seed, source]).permutation(len(people))

    def make(number: int) -> tuple[Values, Dataset]:
        rng = np.random.default_rng([seed, source, number, 1])
        for attempt in range(ATTEMPTS):
            # Whole people, in turn, so that their parameters keep their relation to one another.
            own, doubts = people[order[(number + attempt) % len(order)]] if people else ({}, {})
            own = own | _within(problem, doubts, rng)
            free = {n: own[n] if n in own else _drawn(problem, n, rng) for n in problem.names}
            values = problem.completed(free)
            try:
                return values, agent(problem.experiment, values, source * count + number)
            except InputError as error:  # these values are impossible, as they are in a fit
                fault = error
        raise fault

    return make


def _within(
    problem: Problem, intervals: Mapping[str, Range], rng: np.random.Generator
) -> dict[str, float]:
    """A group fit's means lie closer together than its people do, so draw from each posterior."""
    values = {}
    for link in links(problem) if intervals else ():
        if link.name in intervals:
            low, high = link.z(np.array(intervals[link.name]))
            if link.kind == PROBIT:
                low, high = max(low, -6), min(high, 6)
            z = rng.normal((low + high) / 2, abs(high - low) / 3.92)
            z = min(max(round(z), 0), link.levels - 1) if link.levels else z
            values[link.name] = float(link.value(np.array(z)))
    return {name: value for name, value in values.items() if math.isfinite(value)}


def _range(problem: Problem, name: str) -> Range | Exponential:
    return problem.experiment.ranges.get(name, problem.usual[name])


def _drawn(problem: Problem, name: str, rng: np.random.Generator) -> float:
    source, (lowest, highest) = _range(problem, name), problem.bounds[name]
    low, high = (
        (source.least, source.least + source.mean) if isinstance(source, Exponential) else source
    )
    if low < lowest or high > highest:
        raise InputError(
            f"[recover] draws {name} from {_words(source)}, but a fit is bounded by "
            f"{lowest:g} to {highest:g}. Widen [bounds], or narrow the range."
        )
    is_whole = problem.integers[problem.names.index(name)]
    if isinstance(source, Exponential):
        value = min(source.least + rng.exponential(source.mean), highest)
        return float(round(value) if is_whole else value)
    return float(rng.integers(int(low), int(high) + 1) if is_whole else rng.uniform(low, high))


def _words(source: Range | Exponential) -> str:
    if isinstance(source, Exponential):
        return f"{source.least:g} plus an exponential of mean {source.mean:g}"
    return f"{source[0]:.3g} to {source[1]:.3g}".replace("-", "−")


def extent(problem: Problem, name: str, drawn: Array, real: Estimates | None) -> Range:
    source = _range(problem, name)
    if real or isinstance(source, Exponential):
        return float(drawn.min()), float(drawn.max())
    return source


def origin(problem: Problem, real: Estimates | None) -> str:
    if real:
        people = counted(len(real.required(problem)), "person", "people")
        return f"True values are those of the {people} in {real.roster.source}."
    ranges = ", ".join(f"{p.symbol} {_words(_range(problem, p.name))}" for p in problem.free)
    return f"True values are drawn from: {ranges}."
