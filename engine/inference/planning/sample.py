"""This module simulates one large study, in which each person is seen without and with an effect.

Between groups, the two visits stand for a person in each group. Within people, they are one
person's conditions.
"""

from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Parameter, Values, clipped
from reward_lab.engine.inference.estimates import Estimates
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.simulated import agent, as_one_dataset
from reward_lab.engine.inference.true_values import Population

MOST_AT_AN_END = 0.5  # the share of people whom an effect may push to the end of the range


class Effect(NamedTuple):
    """What a study looks for."""

    parameter: Parameter
    difference: float  # the second group or condition less the first, in the parameter's units
    within: bool = False  # whether the same people do both conditions
    spread: float = 0.0  # within people, the standard deviation of their differences


class Sample(NamedTuple):
    """Simulated people. The first visit of each has no effect, and the second has it."""

    data: Dataset  # each person's two visits are together
    values: dict[str, Array]  # each free parameter's true value, as [person, visit]
    log_ratios: Array  # [person, visit]: the log likelihood with the effect, less that without
    share_at_an_end: float  # of the people, whose value the effect would have taken out of range


def simulated_sample(
    problem: Problem, effect: Effect, people: int, real: Estimates | None
) -> Sample:
    """Draw people as `recover` does, and simulate each of them without and with the effect."""
    experiment, name, valid = problem.experiment, effect.parameter.name, effect.parameter.valid
    population = Population(problem, 0, people, real, problem)
    own_changes = np.random.default_rng([experiment.seed, 2]).normal(0, effect.spread, people)
    visits: list[Dataset] = []
    candidates: list[list[Values]] = []  # for each visit, its values without and with the effect
    at_an_end = 0
    for person, change in enumerate(own_changes):
        drawn, trials = population.agent(person)
        # A person's own part of the change is shared between their visits, so that with no
        # difference the two conditions are alike.
        for visit, value in enumerate((drawn[name] - change / 2, drawn[name] + change / 2)):
            pair = [
                problem.completed({**drawn, name: clipped(value + shift, valid)})
                for shift in (0, effect.difference)
            ]
            if visit or change:
                with located(f"with {name} at {pair[visit][name]:g}"):
                    trials = agent(experiment, pair[visit], (1 + visit) * people + person)
            visits.append(trials)
            candidates.append(list(pair))
        wanted = drawn[name] - change / 2, drawn[name] + change / 2 + effect.difference
        at_an_end += not all(valid[0] <= value <= valid[1] for value in wanted)
    if at_an_end > MOST_AT_AN_END * people:
        raise InputError(
            f"--difference: adding {effect.difference:g} takes {name} out of its range for "
            f"{at_an_end / people:.0%} of the people. Give a smaller difference"
            + (" or --spread." if effect.spread else ".")
        )

    data, model = as_one_dataset(visits), problem.model
    thetas = np.array([[model.theta(values) for values in pair] for pair in candidates])
    nll = model.nll_each(data, thetas.transpose(2, 0, 1))
    true = [pair[place % 2] for place, pair in enumerate(candidates)]
    return Sample(
        data,
        values={one: np.reshape([own[one] for own in true], (-1, 2)) for one in problem.names},
        log_ratios=(nll[:, 0] - nll[:, 1]).reshape(-1, 2),
        share_at_an_end=at_an_end / people,
    )
