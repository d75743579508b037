"""Outcomes across a grid of one or two parameters, every cell on the same random draws."""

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
from reward_lab.engine.simulation.behaviour import Summary, acted
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import BLOCK_TRIALS, agent_blocks, draw

MAX_CELLS = 40_000
CELLS_PER_DRAW = 128
AGENTS = 1000


class SweepAxis(NamedTuple):
    parameter: Parameter
    values: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Sweep:
    axes: tuple[SweepAxis, ...]
    size: int  # agents or people
    labels: dict[str, str]
    means: dict[str, Array]  # by outcome, with one dimension per axis
    errors: dict[str, Array]

    def columns(self) -> dict[str, Array]:
        grids = np.meshgrid(*(axis.values for axis in self.axes), indexing="ij")
        table = {a.parameter.name: grid.ravel() for a, grid in zip(self.axes, grids, strict=True)}
        for name, means in self.means.items():
            table |= {name: means.ravel(), f"{name}_se": self.errors[name].ravel()}
        return table


def axis(experiment: Experiment, name: str, low: float, high: float, steps: float) -> SweepAxis:
    parameter = find(experiment.parameters, name)
    with located(name):
        low, high = parameter.checked(low), parameter.checked(high)
        if low >= high:
            raise InputError(f"found {low:g} to {high:g}; the first must be below the second.")
        with located("steps"):
            count = int(checked_number(steps, (2, MAX_CELLS), integer=True))
    values = np.linspace(low, high, count).round(0 if parameter.integer else 12)
    return SweepAxis(parameter, tuple(np.unique(values).tolist()))


def outcome_names(experiment: Experiment, varied: Parameter, with_data: bool) -> list[str]:
    """What a sweep reports, beginning with what `varied` bears on."""
    if with_data and experiment.task.moves:
        return ["nll"]
    return sorted(
        experiment.outcomes, key=lambda name: experiment.outcomes[name].prefix != varied.prefix
    )


def chosen_outcome(
    experiment: Experiment, varied: Parameter, with_data: bool, name: str | None
) -> str:
    names = outcome_names(experiment, varied, with_data)
    for candidate in name or names[0], f"{varied.prefix}_{name}":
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
    names = [axis.parameter.name for axis in axes]
    if not 1 <= len(set(names)) == len(names) <= 2:
        raise InputError(
            f"found {', '.join(names) or 'none'}; vary one or two different parameters."
        )
    shape = tuple(len(axis.values) for axis in axes)
    if (cells := math.prod(shape)) > MAX_CELLS:
        raise InputError(f"too large to finish: {cells:,} cells, and the limit is {MAX_CELLS:,}.")
    size = len(data.people) if data else agents
    trials = len(data.rows) if data else agents * experiment.trials
    refuse_if_too_large(cells * trials, f"{cells:,} cells × {trials:,} trials each")
    experiments = [
        replace(experiment, values={**experiment.values, **dict(zip(names, values, strict=True))})
        for values in itertools.product(*(axis.values for axis in axes))
    ]
    if data and experiment.task.moves:
        labels = {"nll": "Negative log-likelihood"}
        results = {"nll": _likelihoods(experiments, _learner_of(experiment, axes), data, jobs)}
    else:
        labels = {name: outcome.label for name, outcome in experiment.outcomes.items()}
        groups = _groups(experiments, data, agents, jobs)
        results = {name: np.array([group.outcome(name) for group in groups]).T for name in labels}
    means, errors = ({n: both[k].reshape(shape) for n, both in results.items()} for k in (0, 1))
    return Sweep(tuple(axes), size, labels, means, errors)


def _groups(
    experiments: list[Experiment], data: Dataset | None, agents: int, jobs: int | None
) -> list[Summary]:
    blocks: Sequence[Dataset | range]
    blocks = (
        list(data.blocks(BLOCK_TRIALS)) if data else agent_blocks(experiments[0].trials, agents)
    )
    firsts = range(0, len(experiments), CELLS_PER_DRAW)

    def work(item: tuple[Dataset | range, int]) -> list[Summary]:
        block, first = item
        if isinstance(block, range):
            drawn = draw(experiments[0], block)
        else:
            drawn = replace(block, rows=tiled(block.rows))
        pause, parts = on_pause.get(), []
        for experiment in experiments[first : first + CELLS_PER_DRAW]:
            pause()
            parts.append(acted(experiment, drawn))
        return parts

    groups: dict[int, Summary] = {}
    results = in_parallel(work, itertools.product(blocks, firsts), len(blocks) * len(firsts), jobs)
    for parts, first in zip(results, itertools.cycle(firsts)):
        for cell, part in enumerate(parts, first):
            groups[cell] = groups[cell] + part if cell in groups else part
    return list(groups.values())


def _learner_of(experiment: Experiment, axes: Sequence[SweepAxis]) -> int:
    groups = sorted({axis.parameter.prefix for axis in axes} - {""})
    if len(groups) > 1:
        raise InputError(f"a likelihood is one learner's, and this varies {' and '.join(groups)}.")
    return experiment.prefixes.index(groups[0]) if groups else 0


def _likelihoods(
    experiments: list[Experiment], learner: int, data: Dataset, jobs: int | None
) -> Array:
    """The sum over people, and its standard error if people are a sample."""
    model, people = experiments[0].model(data, learner), len(data.people)
    thetas = np.column_stack(
        [model.theta(experiment.resolved(data.scale)) for experiment in experiments]
    )

    def work(person: int) -> Array:
        return model.nll(data.rows_of(person), thetas)

    total, squares = np.zeros((2, len(experiments)))
    for nll in in_parallel(work, range(people), people, jobs):
        total, squares = total + nll, squares + nll**2
    spread = np.maximum(people * squares - total**2, 0)
    return np.array([total, np.sqrt(spread / (people - 1)) if people > 1 else total * np.nan])
