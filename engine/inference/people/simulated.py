"""This module simulates people who each have parameter values of their own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import behave, draw


def agent(experiment: Experiment, values: Values, number: int) -> Dataset:
    """Return one simulated person's trials. Their luck comes from the seed and their number."""
    trials = draw(experiment, range(number, number + 1))
    behave(replace(experiment, values={**experiment.values, **values}), trials, compiled=True)
    return trials


def simulate(experiment: Experiment, people: Sequence[Values], first: int = 0) -> Dataset:
    """Return the trials of one person for each set of values, numbered from `first`."""
    agents = [agent(experiment, values, number) for number, values in enumerate(people, first)]
    return as_one_dataset(agents)


def as_one_dataset(agents: Sequence[Dataset]) -> Dataset:
    """Return these simulated people, who all have as many trials, one after another."""
    first = agents[0]
    # Records are joined as bytes, which is many times faster than field by field.
    rows = np.concatenate([one.rows.view(np.uint8) for one in agents]).view(first.rows.dtype)
    starts = np.arange(len(agents) + 1) * len(first.rows)
    return replace(first, rows=rows, starts=starts, people=[one.people[0] for one in agents])
