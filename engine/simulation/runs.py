"""Running an experiment: on fresh draws from the seed, or on people's trials."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset, blank_rows, input_field, tiled
from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.jit import PLAIN_TRIALS, repays_compiling
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values, checked_number
from reward_lab.engine.core.work import refuse_if_too_large
from reward_lab.engine.equations.spell import WorkedLine
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.trace import Trace, act, free_name, spread, trace

# Agents are drawn about this many trials at a time, each block from a stream of its own. So an
# agent's luck depends on neither the number of agents nor the number of threads.
BLOCK_TRIALS = 80_000
MAX_AGENTS = 10_000_000


@dataclass(frozen=True, eq=False)
class Run:
    """Trials, and a trace of each learner on them. Its rows and its nll are the first learner's."""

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
        """Each person's negative log-likelihood."""
        return self.data.per_person(np.where(self.rows["missed"], 0, self.traces[learner].nll))

    def steps(self, index: int, learner: int = 0) -> list[WorkedLine]:
        return self.traces[learner].steps(index)

    def only_first(self) -> "Run":
        """The first agent or person."""
        return replace(self, traces=tuple(trace.only_first() for trace in self.traces))

    def columns(self, anonymous: bool = False) -> dict[str, Array]:
        """Every quantity by name, one row to a trial. Codes are −1 and numbers NaN where absent.

        Learners stand side by side as `wm_rate`, and with choices the first also goes unprefixed.
        """
        several, table = len(self.traces) > 1, self._trials(self.data, anonymous)
        added = list(self._derived(self.data).items())
        if several and self.experiment.task.moves:
            added += self.traces[0].columns.items()
        elif several:
            added[:0] = [c for t in self.traces for c in spread(t.learner.name, t.after(t.shown))]
        for one in self.traces:
            prefix, shown = f"{one.learner.name}_" * several, one.program.shown
            again = dict(spread(shown, one.after(shown))) if several and shown else {}
            added += [(prefix + n, x) for n, x in one.columns.items() if n not in again]
        for name, values in added:
            table[free_name(name, table)] = values
        return table

    def exported(self, anonymous: bool = False) -> list[dict[str, Array]]:
        """Learners that choose each have trials of their own, so they go one below another."""
        if len(self.traces) == 1 or not self.experiment.task.moves:
            return [self.columns(anonymous)]
        tables = [
            {"learner": np.full(len(self.rows), trace.learner.name, object)}
            | replace(self, traces=(trace,)).columns()
            for trace in self.traces
        ]
        names = dict.fromkeys(name for table in tables for name in table)
        blank = np.full(len(self.rows), np.nan)
        return [{name: table.get(name, blank) for name in names} for table in tables]

    def _trials(self, data: Dataset, anonymous: bool) -> dict[str, Array]:
        rows, experiment, table = data.rows, self.experiment, dict[str, Array]()
        if not anonymous:
            table = {n: who.repeat(np.diff(data.starts)) for n, who in data.identities().items()}
        table["trial"] = rows["trial"]
        table |= {} if anonymous else {"missed": rows["missed"].astype(int)}
        if experiment.settings.get("restart") in ("session", "block"):
            table["fresh"] = rows["fresh"].astype(int)
        table |= {name: rows[name] for name in experiment.task.columns}
        return table | {free_name(n, table): rows[input_field(n)] for n in experiment.inputs}

    def _derived(self, data: Dataset) -> dict[str, Array]:
        return self.experiment.task.derived(data, self.experiment.settings)


def is_anonymous(experiment: Experiment, data: Dataset | None, agents: int) -> bool:
    """One learner that makes no choices needs no columns for who it is and what it missed."""
    return not experiment.task.moves and (len(data.people) if data else agents) == 1


def agent_blocks(trials: int, agents: int) -> list[range]:
    with located("agents"):
        checked_number(agents, (1, MAX_AGENTS), integer=True)
    refuse_if_too_large(agents * trials, f"{agents:,} agents × {trials:,} trials")
    size = max(1, BLOCK_TRIALS // trials)
    return [range(first, min(first + size, agents)) for first in range(0, agents, size)]


def draw(experiment: Experiment, block: range) -> Dataset:
    """The task's side of the trials, and the luck, for one of `agent_blocks`."""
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
    answered = {name: data.rows[name][~data.rows["missed"]] for name in experiment.task.payouts}
    answered = {n: x[:, : data.options] if x.ndim > 1 else x for n, x in answered.items()}
    return [
        name
        for name, payouts in answered.items()
        if (np.isnan(payouts) if payouts.dtype.kind == "f" else payouts < 0).any()
    ]


def stand_ins(experiment: Experiment, data: Dataset, agents: int) -> Iterator[Dataset]:
    """Each person's trials with fresh luck, for agents to choose in that person's place.

    A block's rows are reused for the next, so copy what must be kept.
    """
    for name in lacking_payouts(experiment, data):
        raise InputError(
            f"generating choices needs to know what every choice would have paid "
            f"({', '.join(experiment.task.payouts)}), and the data lack {name} "
            "on some or all trials."
        )
    refuse_if_too_large(agents * len(data.rows), f"{agents:,} agents × {len(data.rows):,} trials")

    def blocks() -> Iterator[Dataset]:
        for person, name in enumerate(data.people):
            own = data.rows_of(person)
            rng = np.random.default_rng([experiment.seed, *name.encode(errors="replace")])
            groups = agent_blocks(len(own), agents)
            copies = tiled(own, len(groups[0]))
            for block in groups:
                rows = copies[: len(block) * len(own)]
                rows["luck"] = rng.random(rows["luck"].shape)
                names = [name] if agents == 1 else [f"{name}/{agent + 1}" for agent in block]
                starts = np.arange(len(block) + 1) * len(own)
                origins = dict.fromkeys(names, data.origins[name]) if data.origins else {}
                yield Dataset(
                    rows, starts, names, data.scale, options=data.options, origins=origins
                )

    return blocks()


def traced(
    experiment: Experiment, data: Dataset, generate: bool, compiled: bool | None = None
) -> Run:
    values = experiment.resolved(data.scale)
    traces = (trace(model, values, data, generate, compiled) for model in experiment.models(data))
    return Run(experiment, values, tuple(traces))


def behave(
    experiment: Experiment, data: Dataset, compiled: bool | None = None, learner: int = 0
) -> None:
    """Let one learner act on drawn trials, in place and with no trace."""
    model = experiment.model(data, learner)
    if compiled is None:
        compiled = repays_compiling(model.equations, len(data.rows))
    act(model, experiment.resolved(data.scale), data, compiled)


def run_one(experiment: Experiment, person: Dataset | None = None) -> Run:
    """Replay one person, or simulate the first agent."""
    return traced(experiment, person or draw(experiment, range(1)), generate=person is None)


def run_all(
    experiment: Experiment,
    data: Dataset | None = None,
    agents: int = 1,
    generate: bool = False,
    compiled: bool | None = None,
) -> Iterator[Run]:
    """Every agent or person, a block at a time."""
    if compiled is None:
        each = len(data.rows) if data else experiment.trials
        compiled = each * (agents if generate or not data else 1) > PLAIN_TRIALS
    if data is None:
        blocks = agent_blocks(experiment.trials, agents)
        return (traced(experiment, draw(experiment, block), True, compiled) for block in blocks)
    people = stand_ins(experiment, data, agents) if generate else data.blocks(BLOCK_TRIALS)
    return (traced(experiment, block, generate, compiled) for block in people)
