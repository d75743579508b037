"""The true values that `recover` gives its agents: from ranges, or from real people's fits."""

from collections.abc import Callable

import numpy as np

from reward_lab.engine.dataset import Dataset
from reward_lab.engine.errors import InputError, counted
from reward_lab.engine.fitting.estimates import Estimates
from reward_lab.engine.fitting.problem import Problem
from reward_lab.engine.fitting.simulated import agent
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import Range, Values
from reward_lab.engine.priors import Exponential

ATTEMPTS = 200


def agents_of(
    problem: Problem, source: int, count: int, real: Estimates | None, first: Problem
) -> Callable[[int], tuple[Values, Dataset]]:
    """Gives the true values and the trials of each of `count` agents of the `source`th variant.

    A variant that the real people were not fitted with borrows what it shares with the `first`.
    """
    seed, people = problem.experiment.seed, []
    if real and (problem is first or problem.name in real.variants):
        people = list(real.required(problem).values())
    elif real and problem.model.learner == first.model.learner:
        people = [{n: own[n] for n in first.names} for own in real.required(first).values()]
    order = np.random.default_rng([seed, source]).permutation(len(people))

    def make(number: int) -> tuple[Values, Dataset]:
        rng = np.random.default_rng([seed, source, number, 1])
        for attempt in range(ATTEMPTS):
            # Whole people, in turn, so that their parameters keep their relation to one another.
            own = people[order[(number + attempt) % len(order)]] if people else {}
            free = {n: own[n] if n in own else _drawn(problem, n, rng) for n in problem.names}
            values = problem.completed(free)
            try:
                return values, agent(problem.experiment, values, source * count + number)
            except InputError as error:  # these values are impossible, as they are in a fit
                fault = error
        raise fault

    return make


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
