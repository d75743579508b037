"""Summaries of behaviour over many agents or people, in memory that does not grow with them."""

import functools
import math
import operator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.dataset import Dataset, Scale, tiled
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.numerics import Array
from reward_lab.engine.runs import BLOCK_TRIALS, agent_blocks, behave, draw, run_all, stand_ins
from reward_lab.engine.task import Task
from reward_lab.engine.work import in_parallel, on_progress

# A group of this many trials is simulated within a key press.
LIVE_TRIALS = 75_000


class Estimate(NamedTuple):
    mean: float
    error: float  # standard error over agents or people


@dataclass(frozen=True, eq=False)
class Summary:
    """Each measure is a sum over a count. Summaries of separate groups add up."""

    task: Task
    size: int
    sums: Array
    counts: Array
    products: Array  # Σ vvᵀ over people, where v is their sums then counts of `_reported` measures

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(
            self.task,
            self.size + other.size,
            self.sums + other.sums,
            self.counts + other.counts,
            self.products + other.products,
        )

    @functools.cached_property
    def means(self) -> dict[str, float]:
        """NaN for a measure with no trials."""
        pairs = zip(self.task.measures, self.sums.tolist(), self.counts.tolist(), strict=True)
        return {name: total / count if count else math.nan for name, total, count in pairs}

    def columns(self) -> dict[str, Array]:
        """The measures that had trials, then the outcomes, which have a standard error."""
        rows = {name: Estimate(mean, math.nan) for name, mean in self.means.items()}
        rows |= {name: self.outcome(name) for name in self.task.outcomes}
        rows = {name: row for name, row in rows.items() if not math.isnan(row.mean)}
        means, errors = np.array(list(rows.values())).reshape(-1, 2).T
        return {"measure": np.array(list(rows), object), "mean": means, "se": errors}

    def outcome(self, name: str) -> Estimate:
        weights = self.task.outcomes[name].weights
        mean = sum(weight * self.means[measure] for measure, weight in weights.items())
        if self.size < 2 or math.isnan(mean):
            return Estimate(mean, math.nan)
        # The delta method: how the outcome moves with each person's sums and counts.
        reported = _reported(self.task)
        slope = np.zeros((2, len(reported)))
        for measure, weight in weights.items():
            index = self.task.measures.index(measure)
            share = weight / self.counts[index]
            slope[:, reported.index(index)] = share, -share * self.means[measure]
        variance = slope.ravel() @ self.products @ slope.ravel() * self.size / (self.size - 1)
        return Estimate(mean, math.sqrt(variance) if variance > 1e-14 * mean**2 else 0.0)


@functools.cache
def _reported(task: Task) -> list[int]:
    names = {name for outcome in task.outcomes.values() for name in outcome.weights}
    return sorted(map(task.measures.index, names))


def _sums_and_counts(task: Task, data: Dataset) -> tuple[Array, Array]:
    sums, counts = np.zeros((2, len(data.people), len(task.measures)))
    task.tally.for_size(len(data.rows))(data.rows, data.starts, data.scale.midpoint, sums, counts)
    return sums, counts


def each_person(experiment: Experiment, data: Dataset) -> Array:
    """[person, measure], with NaN where someone had no such trial."""
    sums, counts = _sums_and_counts(experiment.task, data)
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)


def tally(task: Task, data: Dataset, pooled: bool) -> Summary:
    """Agents share parameters, so their trials are pooled. People each count once."""
    sums, counts = _sums_and_counts(task, data)
    if not pooled:
        sums, counts = sums / np.maximum(counts, 1), np.minimum(counts, 1)
    both = np.hstack([sums[:, _reported(task)], counts[:, _reported(task)]])
    return Summary(task, len(data.people), sums.sum(axis=0), counts.sum(axis=0), both.T @ both)


def of_people(experiment: Experiment, data: Dataset) -> Summary:
    blocks = data.blocks(BLOCK_TRIALS)
    if not experiment.task.moves:  # the data hold only rewards, and the behaviour is the model's
        blocks = (run.data for run in run_all(experiment, data))
    return functools.reduce(operator.add, (tally(experiment.task, b, pooled=False) for b in blocks))


def of_agents(experiment: Experiment, agents: int, jobs: int | None = None) -> Summary:
    def summarise(block: range) -> Summary:
        return acted(experiment, draw(experiment, block))

    blocks = agent_blocks(experiment.trials, agents)
    return functools.reduce(operator.add, in_parallel(summarise, blocks, len(blocks), jobs))


def of_stand_ins(experiment: Experiment, data: Dataset, agents: int) -> Summary:
    """Agents who choose in each person's place, on that person's payouts."""
    report, parts = (
        on_progress.get(),
        (acted(experiment, block) for block in stand_ins(experiment, data, agents)),
    )
    group = next(parts)
    for part in parts:
        group += part
        report(group.size, agents * len(data.people))
    return group


def acted(experiment: Experiment, drawn: Dataset) -> Summary:
    behave(experiment, drawn)
    return tally(experiment.task, drawn, pooled=True)


def live_agents(experiment: Experiment) -> int:
    agents = min(max(LIVE_TRIALS // experiment.trials, 2), 1000)
    return round(agents, 1 - len(str(agents)))


_last_draws: tuple[Experiment, list[Dataset]] | None = None


def of_live_group(experiment: Experiment) -> Summary:
    """The group that the app, `check` and lessons show. A slider reuses the last draws."""
    global _last_draws
    design, last = experiment.design, _last_draws
    if last is None or last[0] != design:
        blocks = agent_blocks(experiment.trials, live_agents(experiment))
        last = _last_draws = design, [draw(experiment, block) for block in blocks]
    copies = (replace(d, rows=tiled(d.rows)) for d in last[1])
    return functools.reduce(operator.add, (acted(experiment, drawn) for drawn in copies))


def like_data(experiment: Experiment, data: Dataset | None) -> Experiment:
    """The task on the data's reward scale, so that agents and people can be compared."""
    return on_scale(experiment, experiment.scale(data))


def on_scale(experiment: Experiment, scale: Scale) -> Experiment:
    if scale == experiment.scale():
        return experiment
    return replace(experiment, settings=experiment.task.rescaled(experiment.settings, scale))
