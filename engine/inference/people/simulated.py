"""Simulated people, each with parameter values of their own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import behave, draw


def agent(experiment: Experiment, values: Values, number: int) -> Dataset:
    """Its luck comes from the seed and its number."""
    drawn = draw(experiment, range(number, number + 1))
    behave(replace(experiment, values={**experiment.values, **values}), drawn, compiled=True)
    return drawn


def simulate(experiment: Experiment, people: Sequence[Values], first: int = 0) -> Dataset:
    return joined(
        [agent(experiment, values, number) for number, values in enumerate(people, first)]
    )


def joined(agents: Sequence[Dataset]) -> Dataset:
    return replace(
        agents[0],
        rows=np.concatenate([one.rows.view(np.uint8) for one in agents]).view(agents[0].rows.dtype),
        starts=np.arange(len(agents) + 1) * len(agents[0].rows),
        people=[one.people[0] for one in agents],
    )
