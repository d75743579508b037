"""This module computes outcomes over a grid of one or two parameters.

Every cell of the grid uses the same random draws (common random numbers), so that the difference
between two cells comes from the parameters and not from luck.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset, tiled
from reward_lab.engine.core.errors import InputError, located, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Parameter, checked_number, find
from reward_lab.engine.core.work import in_parallel, on_pause, refuse_if_too_large
from reward_lab.engine.simulation.behaviour import Summary, simulate_and_summarise
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import BLOCK_TRIALS, agent_blocks, compiled_if_large, draw

AGENTS = 1000  # in each cell, unless another number is asked for
MAX_CELLS = 40_000
CELLS_PER_JOB = 128  # one thread draws a block of agents once for this many cells
_DECIMALS = 12  # so that a grid has 0.3, and not 0.30000000000000004


class SweepAxis(NamedTuple):
    """A parameter, and the values that it takes in a sweep."""

    parameter: Parameter
    values: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Sweep:
    """Each outcome in each cell of a grid. The arrays have one dimension for each axis."""

    axes: tuple[SweepAxis, ...]
    size: int  # how many agents or people each cell has
    labels: dict[str, str]
    means: dict[str, Array]
    errors: dict[str, Array]  # standard errors

    def columns(self) -> dict[str, Array]:
        """Return the table to export, with one row for each cell."""
        grids = np.meshgrid(*(axis.values for axis in self.axes), indexing="ij")
        table = {a.parameter.name: grid.ravel() for a, grid in zip(self.axes, grids, strict=True)}
        for name, means in self.means.items():
            table |= {name: means.ravel(), f"{name}_se": self.errors[name].ravel()}
        return table


def axis(experiment: Experiment, name: str, low: float, high: float, steps: float) -> SweepAxis:
    """Return evenly spaced values of a parameter. A whole-number parameter may get fewer."""
    if name in experiment.task.settings and all(p.name != name for p in experiment.parameters):
        raise InputError(
            f"{name} changes the trials themselves, so it cannot be swept. Run each value with "
            f"--set {name}=VALUE."
        )
    parameter = find(experiment.parameters, name)
    with located(name):
        low, high = parameter.checked(low), parameter.checked(high)
        if low >= high:
            raise InputError(f"found {low:g} to {high:g}; the first must be below the second.")
        with located("steps"):
            count = int(checked_number(steps, (2, MAX_CELLS), integer=True))
    values = np.linspace(low, high, count).round(0 if parameter.integer else _DECIMALS)
    return SweepAxis(parameter, tuple(np.unique(values).tolist()))


def outcome_names(experiment: Experiment, varied: Parameter, with_data: bool) -> list[str]:
    """Return what a sweep reports, beginning with the outcomes of the learner that is varied."""
    if with_data and experiment.task.choice_stages:
        return ["nll"]
    outcomes = experiment.outcomes
    own = [name for name in outcomes if outcomes[name].prefix == varied.prefix]
    return own + [name for name in outcomes if name not in own]


def chosen_outcome(
    experiment: Experiment, varied: Parameter, with_data: bool, name: str | None
) -> str:
    """Return the full name of the outcome that was asked for, or the first if none was."""
    names = outcome_names(experiment, varied, with_data)
    if not name:
        return names[0]
    for candidate in name, f"{varied.prefix}_{name}":
        if candidate in names:
            return candidate
    raise unknown("outcome", name, names)


def sweep(
    experiment: Experiment,
    axes: Sequence[SweepAxis],
    data: Dataset | None = None,
    agents: int = AGENTS,
    jobs: int | None = None,
) -> Sweep:
    """Simulate agents in every cell of the grid, or score people's choices there."""
    names = [axis.parameter.name for axis in axes]
    if len(names) not in (1, 2) or len(set(names)) < len(names):
        raise InputError(
            f"found {', '.join(names) or 'none'}; vary one or two different parameters."
        )
    shape = tuple(len(axis.values) for axis in axes)
    count = math.prod(shape)
    if count > MAX_CELLS:
        raise InputError(f"too large to finish: {count:,} cells, and the limit is {MAX_CELLS:,}.")
    trials = len(data.rows) if data else agents * experiment.steps
    refuse_if_too_large(count * trials, f"{count:,} cells × {trials:,} trials each")

    cells = [
        replace(experiment, values={**experiment.values, **dict(zip(names, values, strict=True))})
        for values in itertools.product(*(axis.values for axis in axes))
    ]
    means, errors = {}, {}
    if data and experiment.task.choice_stages:
        labels = {"nll": "Negative log-likelihood"}
        means["nll"], errors["nll"] = _total_nll(
            cells, _varied_learner(experiment, axes), data, jobs
        )
    else:
        labels = {name: outcome.label for name, outcome in experiment.outcomes.items()}
        summaries = _summaries(cells, data, agents, jobs)
        for name in labels:
            means[name], errors[name] = np.array([one.outcome(name) for one in summaries]).T
    return Sweep(
        axes=tuple(axes),
        size=len(data.people) if data else agents,
        labels=labels,
        means={name: values.reshape(shape) for name, values in means.items()},
        errors={name: values.reshape(shape) for name, values in errors.items()},
    )


def _summaries(
    cells: list[Experiment], data: Dataset | None, agents: int, jobs: int | None
) -> list[Summary]:
    """Return the behaviour in each cell, of new agents or of a rule on people's rewards."""
    blocks: Sequence[Dataset | range]
    blocks = list(data.batches(BLOCK_TRIALS)) if data else agent_blocks(cells[0].trials, agents)
    first_cells = range(0, len(cells), CELLS_PER_JOB)
    people = len(data.people) if data else agents
    trials_each = math.ceil(len(data.rows) / people) if data else cells[0].trials
    compiled = compiled_if_large(cells[0], trials_each, people * len(cells))

    def summarise(job: tuple[Dataset | range, int]) -> dict[int, Summary]:
        block, first = job
        if isinstance(block, range):
            trials = draw(cells[0], block)
        else:
            trials = replace(block, rows=tiled(block.rows))
        pause, parts = on_pause.get(), {}
        for number, cell in enumerate(cells[first : first + CELLS_PER_JOB], first):
            pause()
            parts[number] = simulate_and_summarise(cell, trials, compiled=compiled)
        return parts

    totals: dict[int, Summary] = {}
    work = itertools.product(blocks, first_cells)
    for parts in in_parallel(summarise, work, len(blocks) * len(first_cells), jobs):
        for number, part in parts.items():
            totals[number] = totals[number] + part if number in totals else part
    return list(totals.values())


def _varied_learner(experiment: Experiment, axes: Sequence[SweepAxis]) -> int:
    names = sorted({axis.parameter.prefix for axis in axes} - {""})
    if len(names) > 1:
        raise InputError(f"a likelihood is one learner's, and this varies {' and '.join(names)}.")
    return experiment.prefixes.index(names[0]) if names else 0


def _total_nll(
    cells: list[Experiment], learner: int, data: Dataset, jobs: int | None
) -> tuple[Array, Array]:
    """Return each cell's nll summed over people, and its standard error if they are a sample.

    For n people with nlls x, that error is √n × sd(x) = √((n Σx² − (Σx)²) / (n − 1)). It is NaN for
    one person, and where the sum is infinite.
    """
    model, people = cells[0].model(data, learner), len(data.people)
    thetas = np.column_stack([model.theta(cell.all_values(data.scale)) for cell in cells])

    def nll_of(person: int) -> Array:
        return model.nll(data.rows_of(person), thetas)

    total, squares = np.zeros(len(cells)), np.zeros(len(cells))
    with np.errstate(all="ignore"):
        for nll in in_parallel(nll_of, range(people), people, jobs):
            total += nll
            squares += nll**2
        variance = np.maximum(people * squares - total**2, 0) / (people - 1)
    return total, np.sqrt(variance)
