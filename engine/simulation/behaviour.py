"""Summaries of behaviour over many agents or people, in memory that does not grow with them."""

import functools
import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset, tiled
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import in_parallel, on_progress
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.model import Model
from reward_lab.engine.simulation.runs import BLOCK_TRIALS, agent_blocks, behave, draw, stand_ins
from reward_lab.engine.tasks.task import Outcome, Task

# A group of this many trials is simulated within a key press.
LIVE_TRIALS = 75_000


class Estimate(NamedTuple):
    mean: float
    error: float  # standard error over agents or people


@dataclass(frozen=True, eq=False)
class Summary:
    """Each measure is a sum over a count. Summaries of separate groups add up."""

    task: Task
    measures: tuple[str, ...]
    outcomes: Mapping[str, Outcome]
    size: int
    sums: Array
    counts: Array
    products: Array  # Σ vvᵀ over people, where v is their sums then counts of `_reported` measures

    def __add__(self, other: "Summary") -> "Summary":
        return replace(
            self,
            size=self.size + other.size,
            sums=self.sums + other.sums,
            counts=self.counts + other.counts,
            products=self.products + other.products,
        )

    @functools.cached_property
    def means(self) -> dict[str, float]:
        """NaN for a measure with no trials."""
        pairs = zip(self.measures, self.sums.tolist(), self.counts.tolist(), strict=True)
        return {name: total / count if count else math.nan for name, total, count in pairs}

    def columns(self) -> dict[str, Array]:
        """The measures that had trials, then the outcomes, which have a standard error."""
        rows = {name: Estimate(mean, math.nan) for name, mean in self.means.items()}
        rows |= {name: self.outcome(name) for name in self.outcomes}
        rows = {name: row for name, row in rows.items() if not math.isnan(row.mean)}
        means, errors = np.array(list(rows.values())).reshape(-1, 2).T
        return {"measure": np.array(list(rows), object), "mean": means, "se": errors}

    def outcome(self, name: str) -> Estimate:
        weights = self.outcomes[name].weights
        mean = sum(weight * self.means[measure] for measure, weight in weights.items())
        if self.size < 2 or math.isnan(mean):
            return Estimate(mean, math.nan)
        # The delta method: how the outcome moves with each person's sums and counts.
        reported = _reported(self.measures, self.outcomes)
        slope = np.zeros((2, len(reported)))
        for measure, weight in weights.items():
            index = self.measures.index(measure)
            share = weight / self.counts[index]
            slope[:, reported.index(index)] = share, -share * self.means[measure]
        variance = slope.ravel() @ self.products @ slope.ravel() * self.size / (self.size - 1)
        return Estimate(mean, math.sqrt(variance) if variance > 1e-14 * mean**2 else 0.0)


def _reported(measures: tuple[str, ...], outcomes: Mapping[str, Outcome]) -> list[int]:
    return sorted(
        {measures.index(name) for outcome in outcomes.values() for name in outcome.weights}
    )


def counted_up(experiment: Experiment, data: Dataset) -> Array:
    """One learner's or the people's sums, then their counts, as [2, person, measure]."""
    both = np.zeros((2, len(data.people), len(experiment.measures) // len(experiment.learners)))
    kernel = experiment.task.tally.for_size(len(data.rows))
    kernel(data.rows, data.starts, data.scale.midpoint, *both)
    return both


def people_columns(experiment: Experiment, data: Dataset) -> dict[str, Array]:
    """Each person's outcomes, then measures. NaN where they had no such trial."""
    one, (sums, counts) = experiment.apart()[0], counted_up(experiment, data)
    means = np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
    measures = dict(zip(one.measures, means.T, strict=True))
    outcomes = {
        name: np.sum([weight * measures[m] for m, weight in outcome.weights.items()], axis=0)
        for name, outcome in one.outcomes.items()
    }
    return outcomes | measures


def _summary(experiment: Experiment, tallies: Sequence[Array], pooled: bool) -> Summary:
    """Agents share parameters, so their trials are pooled. People each count once."""
    sums, counts = np.stack(tallies, axis=3).reshape(2, tallies[0].shape[1], -1)
    if not pooled:
        sums, counts = sums / np.maximum(counts, 1), np.minimum(counts, 1)
    reported = _reported(experiment.measures, experiment.outcomes)
    both = np.hstack([sums[:, reported], counts[:, reported]])
    about = experiment.task, experiment.measures, experiment.outcomes
    return Summary(*about, len(sums), sums.sum(axis=0), counts.sum(axis=0), both.T @ both)


def of_people(experiment: Experiment, data: Dataset) -> Summary:
    def summarise(block: Dataset) -> Summary:
        if not experiment.task.moves:  # the data hold only rewards; the behaviour is the learners'
            return acted(experiment, replace(block, rows=tiled(block.rows)), pooled=False)
        return _summary(experiment.apart()[0], [counted_up(experiment, block)], pooled=False)

    return functools.reduce(operator.add, map(summarise, data.blocks(BLOCK_TRIALS)))


def of_agents(experiment: Experiment, agents: int, jobs: int | None = None) -> Summary:
    def summarise(block: range) -> Summary:
        return acted(experiment, draw(experiment, block))

    blocks = agent_blocks(experiment.trials, agents)
    return functools.reduce(operator.add, in_parallel(summarise, blocks, len(blocks), jobs))


def of_stand_ins(
    experiment: Experiment, data: Dataset, agents: int, pooled: bool = True
) -> Summary:
    """Agents who choose in each person's place, on that person's payouts."""
    report, parts = (
        on_progress.get(),
        (acted(experiment, block, pooled) for block in stand_ins(experiment, data, agents)),
    )
    group = next(parts)
    for part in parts:
        group += part
        report(group.size, agents * len(data.people))
    return group


def acted(experiment: Experiment, drawn: Dataset, pooled: bool = True) -> Summary:
    """Each learner in turn, on the same luck."""
    tallies = []
    for learner in range(len(experiment.learners)):
        behave(experiment, drawn, learner=learner)
        tallies.append(counted_up(experiment, drawn))
    return _summary(experiment, tallies, pooled)


def live_agents(experiment: Experiment) -> int:
    agents = min(max(LIVE_TRIALS // experiment.trials, 2), 1000)
    return round(agents, 1 - len(str(agents)))


_last_draws: tuple[object, list[Dataset]] | None = None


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
    """The task with the data's rewards and actions, so that agents and people can be compared."""
    return like_model(experiment, experiment.model(data)) if data else experiment


def like_model(experiment: Experiment, model: Model) -> Experiment:
    task, settings = experiment.task, experiment.settings
    if model.options != task.options(settings):
        settings = task.resized(settings, model.options)
    if model.scale != task.scale(settings):
        settings = task.rescaled(settings, model.scale)
    return experiment if settings is experiment.settings else replace(experiment, settings=settings)
