"""This module summarises the behaviour of many agents or people.

A task tallies each person's measures, such as how often they stayed after a win. Summaries of those
tallies can be added, so the memory that is needed does not grow with the number of people.
"""

import functools
import math
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset, tiled
from reward_lab.engine.core.jit import repays_compiling
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import in_parallel, on_progress
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.model import Model
from reward_lab.engine.simulation.runs import (
    BLOCK_TRIALS,
    agent_blocks,
    behave,
    compiled_if_large,
    draw,
    trials_for_agents,
)
from reward_lab.engine.tasks.task import Outcome, Task

# A group of this many trials is simulated within a key press.
LIVE_TRIALS = 75_000
FEWEST_LIVE_AGENTS, MOST_LIVE_AGENTS = 2, 1000
ROUNDING_ERROR = 1e-14  # A variance below this share of the squared mean is really 0.


class Estimate(NamedTuple):
    """A group's mean, with its sampling error."""

    mean: float
    error: float  # standard error over agents or people


@dataclass(frozen=True, eq=False)
class Summary:
    """A group's behaviour. Each measure is a sum over a count, so separate groups add up."""

    task: Task
    measures: tuple[str, ...]
    outcomes: Mapping[str, Outcome]
    size: int  # how many agents or people
    sums: Array
    counts: Array
    # Σ v vᵀ over people, where v is a person's sums, and then counts, of the outcomes' measures.
    products: Array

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
        """Each measure's mean, which is NaN if it had no trials."""
        pairs = zip(self.measures, self.sums.tolist(), self.counts.tolist(), strict=True)
        return {name: total / count if count else math.nan for name, total, count in pairs}

    def columns(self) -> dict[str, Array]:
        """Return a table of the measures that had trials, and of the outcomes with their errors."""
        rows = {name: Estimate(mean, math.nan) for name, mean in self.means.items()}
        rows |= {name: self.outcome(name) for name in self.outcomes}
        rows = {name: row for name, row in rows.items() if not math.isnan(row.mean)}
        means, errors = np.array(list(rows.values())).reshape(-1, 2).T
        return {"measure": np.array(list(rows), object), "mean": means, "se": errors}

    def outcome(self, name: str) -> Estimate:
        """Return an outcome's mean, and its standard error by the delta method.

        The outcome is Σ w S / N over its measures, where S and N total the people's sums and
        counts. Its gradient g has w / N for each S, and −w S / N² for each N. People are
        independent, and their terms gᵀv add up to 0, so the variance is n / (n − 1) × Σ (gᵀv)².
        This is the usual linearised variance of a ratio (Cochran 1977, Sampling Techniques).
        """
        weights = self.outcomes[name].weights
        mean = sum(weight * self.means[measure] for measure, weight in weights.items())
        if self.size < 2 or math.isnan(mean):
            return Estimate(mean, math.nan)
        used = _in_outcomes(self.measures, self.outcomes)
        gradient = np.zeros((2, len(used)))
        for measure, weight in weights.items():
            index = self.measures.index(measure)
            share = weight / self.counts[index]
            gradient[:, used.index(index)] = share, -share * self.means[measure]
        variance = gradient.ravel() @ self.products @ gradient.ravel() * self.size / (self.size - 1)
        return Estimate(mean, math.sqrt(variance) if variance > ROUNDING_ERROR * mean**2 else 0.0)


def _in_outcomes(measures: tuple[str, ...], outcomes: Mapping[str, Outcome]) -> list[int]:
    """Return the places of the measures that some outcome uses."""
    return sorted(
        {measures.index(name) for outcome in outcomes.values() for name in outcome.weights}
    )


def tally_each(experiment: Experiment, data: Dataset, compiled: bool | None = None) -> Array:
    """Return the sums, and then the counts, of the trials in the data as [2, person, measure]."""
    task = experiment.task
    both = np.zeros((2, len(data.people), len(experiment.measures) // len(experiment.learners)))
    if task.tally:
        task.tally(data, *both)
    if task.declared:
        tally = task.declared_tally(data.options or task.options(experiment.settings))
        if compiled is None:
            compiled = repays_compiling(tally, tally.seconds_for(len(data.rows)))
        places = {name: place for place, name in enumerate(task.measures)}
        both[..., [places[cell] for cell in tally.cells]] = tally(data, experiment.values, compiled)
    return both


def measures_by_person(experiment: Experiment, data: Dataset) -> dict[str, Array]:
    """Return each person's outcomes and measures, with NaN where they had no such trial."""
    one = experiment.one_per_learner()[0]  # people's measures have no learner's name before them
    sums, counts = tally_each(experiment, data)
    means = np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)
    measures = dict(zip(one.measures, means.T, strict=True))
    outcomes = {
        name: np.sum([weight * measures[m] for m, weight in outcome.weights.items()], axis=0)
        for name, outcome in one.outcomes.items()
    }
    return outcomes | measures


def _summary(experiment: Experiment, tallies: Sequence[Array], pooled: bool) -> Summary:
    """Return the summary of a tally for each learner.

    Agents share their parameters, so their trials are `pooled`. Otherwise each person's mean counts
    once, however many trials it has.
    """
    sums, counts = np.stack(tallies, axis=3).reshape(2, tallies[0].shape[1], -1)
    if not pooled:
        sums, counts = sums / np.maximum(counts, 1), np.minimum(counts, 1)
    used = _in_outcomes(experiment.measures, experiment.outcomes)
    both = np.hstack([sums[:, used], counts[:, used]])
    return Summary(
        task=experiment.task,
        measures=experiment.measures,
        outcomes=experiment.outcomes,
        size=len(sums),
        sums=sums.sum(axis=0),
        counts=counts.sum(axis=0),
        products=both.T @ both,
    )


def summarise_people(experiment: Experiment, data: Dataset) -> Summary:
    """Return the behaviour of the people in the data, each of whom counts once."""

    def summarise(block: Dataset) -> Summary:
        if not experiment.task.choice_stages:
            # The data hold only rewards, so the behaviour is the learners'.
            return simulate_and_summarise(
                experiment, replace(block, rows=tiled(block.rows)), pooled=False
            )
        return _summary(
            experiment.one_per_learner()[0], [tally_each(experiment, block)], pooled=False
        )

    return functools.reduce(operator.add, map(summarise, data.batches(BLOCK_TRIALS)))


def summarise_agents(experiment: Experiment, agents: int, jobs: int | None = None) -> Summary:
    """Return the behaviour of this many simulated agents."""

    def summarise(block: range) -> Summary:
        return simulate_and_summarise(experiment, draw(experiment, block), compiled=compiled)

    blocks = agent_blocks(experiment.trials, agents)
    compiled = compiled_if_large(experiment, experiment.trials, agents)
    return functools.reduce(operator.add, in_parallel(summarise, blocks, len(blocks), jobs))


def summarise_agents_on_data(
    experiment: Experiment, data: Dataset, agents: int, pooled: bool = True
) -> Summary:
    """Return the behaviour of agents who choose in each person's place, on their payouts."""
    report, blocks = on_progress.get(), trials_for_agents(experiment, data, agents)
    trials_each = math.ceil(len(data.rows) / len(data.people))
    compiled = compiled_if_large(experiment, trials_each, agents * len(data.people))
    parts = (simulate_and_summarise(experiment, block, pooled, compiled) for block in blocks)
    group = next(parts)
    for part in parts:
        group += part
        report(group.size, agents * len(data.people))
    return group


def simulate_and_summarise(
    experiment: Experiment, drawn: Dataset, pooled: bool = True, compiled: bool | None = None
) -> Summary:
    """Let each learner in turn act on the same drawn trials, and return their behaviour."""
    tallies = []
    for learner in range(len(experiment.learners)):
        behave(experiment, drawn, compiled, learner)
        tallies.append(tally_each(experiment, drawn, compiled))
    return _summary(experiment, tallies, pooled)


def live_agents(experiment: Experiment) -> int:
    """Return how many agents can be simulated within a key press, to one significant digit."""
    agents = min(max(LIVE_TRIALS // experiment.trials, FEWEST_LIVE_AGENTS), MOST_LIVE_AGENTS)
    return round(agents, -math.floor(math.log10(agents)))


class _Draws(NamedTuple):
    design: object  # all that decided them
    blocks: list[Dataset]


_last_draws: _Draws | None = None


def summarise_live_group(experiment: Experiment) -> Summary:
    """Return the behaviour of the agents that the app, `check` and lessons show.

    A slider changes no draws, so the last ones are kept and used again.
    """
    global _last_draws
    draws = _last_draws  # another thread may replace them meanwhile
    if draws is None or draws.design != experiment.design:
        blocks = agent_blocks(experiment.trials, live_agents(experiment))
        draws = _Draws(experiment.design, [draw(experiment, block) for block in blocks])
        _last_draws = draws
    copies = (replace(block, rows=tiled(block.rows)) for block in draws.blocks)
    return functools.reduce(
        operator.add, (simulate_and_summarise(experiment, drawn) for drawn in copies)
    )


def matched_to_data(experiment: Experiment, data: Dataset | None) -> Experiment:
    """Return the experiment with the data's scale and actions, to compare agents with people."""
    return matched_to_model(experiment, experiment.model(data)) if data else experiment


def matched_to_model(experiment: Experiment, model: Model) -> Experiment:
    """Return the experiment with its task on the model's scale, and with as many actions."""
    task, settings = experiment.task, experiment.settings
    if model.options != task.options(settings):
        settings = task.resized(settings, model.options)
    if model.scale != experiment.scale():
        settings = task.rescaled(settings, model.scale)
    return experiment if settings is experiment.settings else replace(experiment, settings=settings)
