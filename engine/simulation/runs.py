"""This module runs an experiment, either on fresh draws from its seed or on people's trials."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset, blank_rows, input_field, tiled
from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.jit import COMPILING_SECONDS
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values, checked_number
from reward_lab.engine.core.work import refuse_if_too_large
from reward_lab.engine.equations import plain
from reward_lab.engine.equations.arithmetic import WorkedLine
from reward_lab.engine.simulation import time_steps
from reward_lab.engine.simulation.acting import act
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.trace import (
    Trace,
    cell_columns,
    free_name,
    trace,
    traced_form,
)

# Agents are drawn about this many trials at a time, each block from a random stream of its own.
# So an agent's luck depends on neither the number of agents nor the number of threads.
BLOCK_TRIALS = 80_000
MAX_AGENTS = 10_000_000


@dataclass(frozen=True, eq=False)
class Run:
    """Trials, with a trace of each learner on them. The rows are those of the first learner."""

    experiment: Experiment
    values: Values
    traces: tuple[Trace, ...]

    @property
    def data(self) -> Dataset:
        return self.traces[0].data

    @property
    def rows(self) -> Array:
        return self.data.rows

    def nll(self, learner: int = 0) -> Array:
        """Return each person's negative log-likelihood."""
        return self.data.per_person(np.where(self.rows["missed"], 0, self.traces[learner].nll))

    def steps(self, index: int, learner: int = 0) -> list[WorkedLine]:
        """Return the arithmetic of one row, line by line."""
        return self.traces[learner].steps(index)

    def only_first(self) -> "Run":
        """Return the run of the first agent or person."""
        return replace(self, traces=tuple(trace.only_first() for trace in self.traces))

    def with_cue_names(self) -> "Run":
        """Return the run whose export names a cue's cells by its letter, as in V_A."""
        cues = self.experiment.task.cues(self.experiment.settings)
        return replace(self, traces=tuple(replace(one, cue_names=cues) for one in self.traces))

    def columns(self, anonymous: bool = False, of_a_file: bool = False) -> dict[str, Array]:
        """Return every quantity by name, with one row for each trial.

        An absent code is −1, and an absent number is NaN. An `anonymous` table has no columns for
        who the trials belong to, or for which were missed.
        """
        table = self._trial_columns(anonymous)
        derived = list(self.experiment.task.derived(self.data, self.experiment.settings).items())
        first = self.traces[0]
        if len(self.traces) == 1:
            added = [*derived, *first.columns.items()]
        elif self.experiment.task.choice_stages:
            added = [*derived, *first.columns.items(), *self._prefixed_columns()]
        else:
            added = [*self._shown_columns(), *derived, *self._prefixed_columns()]
        if of_a_file:
            added += first.columns_before.items()
            if "restart" in self.experiment.settings and "fresh" not in table:
                added.append(("fresh", self.rows["fresh"].astype(int)))
        for name, values in added:
            table[free_name(name, table)] = values
        return table

    def _trial_columns(self, anonymous: bool) -> dict[str, Array]:
        """Return who had each trial, and what the task showed and paid on it."""
        data, rows, experiment = self.data, self.rows, self.experiment
        table: dict[str, Array] = {}
        if not anonymous:
            for name, by_person in data.identities().items():
                table[name] = by_person.repeat(np.diff(data.starts))
        table["trial"] = rows["trial"]
        if not anonymous:
            table["missed"] = rows["missed"].astype(int)
        if experiment.settings.get("restart") in ("session", "block"):
            table["fresh"] = rows["fresh"].astype(int)
        table |= {name: _as_numbers(rows[name]) for name in experiment.task.columns}
        return table | {free_name(n, table): rows[input_field(n)] for n in experiment.inputs}

    def _shown_columns(self) -> Iterator[tuple[str, Array]]:
        """Yield each learner's shown value, under the learner's own name."""
        for one in self.traces:
            yield from cell_columns(one.learner.name, one.after(one.shown), one.cue_names)

    def _prefixed_columns(self) -> Iterator[tuple[str, Array]]:
        """Yield each learner's columns under names such as wm_rate, except for its shown value."""
        for one in self.traces:
            shown = one.program.shown
            left_out = dict(cell_columns(shown, one.after(shown), one.cue_names)) if shown else {}
            for name, values in one.columns.items():
                if name not in left_out:
                    yield f"{one.learner.name}_{name}", values

    def exported(self, anonymous: bool = False, of_a_file: bool = False) -> list[dict[str, Array]]:
        """Return the tables of an export, which go one below another.

        Learners that choose each have trials of their own, and so a table of their own. The
        replay `of_a_file` also has its restarts, and the values as they stood before each choice.
        """
        if len(self.traces) == 1 or not self.experiment.task.choice_stages:
            return [self.columns(anonymous, of_a_file)]
        tables = [
            {"learner": np.full(len(self.rows), trace.learner.name, object)}
            | replace(self, traces=(trace,)).columns(of_a_file=of_a_file)
            for trace in self.traces
        ]
        names = dict.fromkeys(name for table in tables for name in table)
        blank = np.full(len(self.rows), np.nan)
        return [{name: table.get(name, blank) for name in names} for table in tables]


def _as_numbers(values: Array) -> Array:
    return values.astype(np.int8) if values.dtype == bool else values


def is_anonymous(experiment: Experiment, data: Dataset | None, agents: int) -> bool:
    """Return whether an export is of just one agent or person, on a task with no choices."""
    people = len(data.people) if data else agents
    return people == 1 and not experiment.task.choice_stages


def agent_blocks(trials: int, agents: int) -> list[range]:
    """Divide agents, who each have this many trials, into the blocks that are drawn together."""
    with located("agents"):
        checked_number(agents, (1, MAX_AGENTS), integer=True)
    refuse_if_too_large(agents * trials, f"{agents:,} agents × {trials:,} trials")
    size = max(1, BLOCK_TRIALS // trials)
    return [range(first, min(first + size, agents)) for first in range(0, agents, size)]


def draw(experiment: Experiment, block: range) -> Dataset:
    """Draw the task's side of the trials for one of `agent_blocks`, and the agents' luck.

    A trial's luck is the uniform random number that turns the probabilities into a choice.
    """
    task, settings, seed = experiment.task, experiment.settings, experiment.seed
    rows = blank_rows((len(block), experiment.trials), experiment.row)
    rows["trial"] = np.arange(experiment.trials)
    task.draw(settings, np.random.default_rng([seed, block.start]), rows)
    for name, values in experiment.input_draws.items():
        rng = np.random.default_rng([seed, block.start, *name.encode()])
        rows[input_field(name)] = rng.choice(values, rows.shape)
    starts = np.arange(len(block) + 1) * experiment.trials
    names = [str(agent + 1) for agent in block]
    return Dataset(rows.ravel(), starts, names, experiment.scale(), options=task.options(settings))


def lacking_payouts(experiment: Experiment, data: Dataset) -> list[str]:
    """Return the fields that generating choices needs, and that some answered trial lacks."""
    lacking = []
    for name in experiment.task.payouts:
        payouts = data.rows[name][~data.rows["missed"]]
        if payouts.ndim > 1:
            payouts = payouts[:, : data.options]
        is_absent = np.isnan(payouts) if payouts.dtype.kind == "f" else payouts < 0
        if is_absent.any():
            lacking.append(name)
    return lacking


def trials_for_agents(experiment: Experiment, data: Dataset, agents: int) -> Iterator[Dataset]:
    """Return blocks of each person's trials with fresh luck, for agents to choose in their place.

    A block's rows are reused for the next block, so copy whatever must be kept.
    """
    if lacking := lacking_payouts(experiment, data):
        raise InputError(
            f"generating choices needs to know what every choice would have paid "
            f"({', '.join(experiment.task.payouts)}), and the data lack {lacking[0]} "
            "on some or all trials."
        )
    refuse_if_too_large(agents * len(data.rows), f"{agents:,} agents × {len(data.rows):,} trials")

    def blocks_of(person: int, name: str) -> Iterator[Dataset]:
        own_rows = data.rows_of(person)
        rng = np.random.default_rng([experiment.seed, *name.encode(errors="replace")])
        blocks = agent_blocks(len(own_rows), agents)
        copies = tiled(own_rows, len(blocks[0]))
        for block in blocks:
            rows = copies[: len(block) * len(own_rows)]
            rows["luck"] = rng.random(rows["luck"].shape)
            experiment.task.redraw(rng, rows.reshape(len(block), -1))
            names = [name] if agents == 1 else [f"{name}/{agent + 1}" for agent in block]
            starts = np.arange(len(block) + 1) * len(own_rows)
            origins = dict.fromkeys(names, data.origins[name]) if data.origins else {}
            yield Dataset(
                rows,
                starts,
                names,
                data.scale,
                options=data.options,
                origins=origins,
                has_offers=data.has_offers,
            )

    return (block for person, name in enumerate(data.people) for block in blocks_of(person, name))


def run_on(
    experiment: Experiment, data: Dataset, generate: bool, compiled: bool | None = None
) -> Run:
    """Trace each of the learners on these trials. With `generate`, they make their own choices."""
    values = experiment.all_values(data.scale)
    traces = (trace(model, values, data, generate, compiled) for model in experiment.models(data))
    return Run(experiment, values, tuple(traces))


def behave(
    experiment: Experiment, data: Dataset, compiled: bool | None = None, learner: int = 0
) -> None:
    """Let one learner act on drawn trials, in place and with no trace."""
    act(experiment.model(data, learner), experiment.all_values(data.scale), data, compiled)


def tracing_seconds(experiment: Experiment, trials: int, data: Dataset | None = None) -> float:
    """Return about how long it takes to trace this many trials without compiling."""
    return sum(
        time_steps.seconds_for(model, trials)
        if model.is_timed
        else plain.seconds_for(model.program(traced_form(model, data is None)), trials)
        for model in experiment.models(data)
    )


def compiled_if_large(experiment: Experiment, trials: int, agents: int) -> bool | None:
    """Return True if so many agents repay compiling, or else None, to let each block decide."""
    at_once = min(agents, max(1, BLOCK_TRIALS // trials))
    each_block = (
        plain.seconds_for(m.program("crowd"), trials, at_once) for m in experiment.models()
    )
    return sum(each_block) * agents / at_once > COMPILING_SECONDS / 2 or None


def run_one(experiment: Experiment, person: Dataset | None = None) -> Run:
    """Replay one person, or simulate the first agent."""
    return run_on(experiment, person or draw(experiment, range(1)), generate=person is None)


def run_all(
    experiment: Experiment,
    data: Dataset | None = None,
    agents: int = 1,
    generate: bool = False,
    compiled: bool | None = None,
) -> Iterator[Run]:
    """Run every agent or person, a block at a time.

    With no data, agents are simulated. With data, people's choices are replayed, or with `generate`
    this many agents choose on each person's trials.
    """
    if data is None:
        trials, generate = agents * experiment.trials, True
        ranges = agent_blocks(experiment.trials, agents)
        blocks: Iterator[Dataset] = (draw(experiment, block) for block in ranges)
    elif generate:
        trials, blocks = agents * len(data.rows), trials_for_agents(experiment, data, agents)
    else:
        trials, blocks = len(data.rows), data.batches(BLOCK_TRIALS)
    if compiled is None:
        compiled = tracing_seconds(experiment, trials, data) > COMPILING_SECONDS
    return (run_on(experiment, block, generate, compiled) for block in blocks)
