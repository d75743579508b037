"""Running a model: on fresh draws from the seed, or on people's trials."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reward_lab.engine.dataset import Dataset, blank_rows, tiled
from reward_lab.engine.errors import InputError, located
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.jit import PLAIN_TRIALS
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import Values, checked_number
from reward_lab.engine.work import refuse_if_too_large

# Agents are drawn about this many trials at a time, each block from a stream of its own. So an
# agent's luck depends on neither the number of agents nor the number of threads.
BLOCK_TRIALS = 80_000
MAX_AGENTS = 10_000_000


@dataclass(frozen=True, eq=False)
class Run:
    """Trials, with every term of every update."""

    experiment: Experiment
    values: Values
    data: Dataset
    terms: Array

    @property
    def rows(self) -> Array:
        return self.data.rows

    def nll(self) -> Array:
        """Each person's negative log-likelihood."""
        return self.data.per_person(np.where(self.rows["missed"], 0, self.terms["nll"]))

    def columns(self, anonymous: bool = False) -> dict[str, Array]:
        """What is exported, by name. Integer codes are −1 and numbers NaN where there is none."""
        task = self.experiment.task
        people = np.array(self.data.people, object).repeat(np.diff(self.data.starts))
        table = {"participant": people, "trial": self.rows["trial"]}
        table["missed"] = self.rows["missed"].astype(int)
        table |= {name: self.rows[name] for name in task.columns}
        table |= {n: self.terms[n] for n in task.terms.names or () if self.terms[n].ndim == 1}
        if anonymous:
            del table["participant"], table["missed"]
        return table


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
    rows = blank_rows((len(block), experiment.trials), experiment.task.row)
    rows["trial"] = np.arange(experiment.trials)
    experiment.task.draw(
        experiment.settings, np.random.default_rng([experiment.seed, block.start]), rows
    )
    starts = np.arange(len(block) + 1) * experiment.trials
    return Dataset(rows.ravel(), starts, [str(agent + 1) for agent in block], experiment.scale())


def lacking_payouts(experiment: Experiment, data: Dataset) -> list[str]:
    answered = {name: data.rows[name][~data.rows["missed"]] for name in experiment.task.payouts}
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
                yield Dataset(rows, np.arange(len(block) + 1) * len(own), names, data.scale)

    return blocks()


def traced(
    experiment: Experiment, data: Dataset, generate: bool, compiled: bool | None = None
) -> Run:
    task, values = experiment.task, experiment.resolved(data.scale)
    data = replace(data, rows=tiled(data.rows))
    terms = blank_rows(len(data.rows), task.terms)
    loop, theta = task.loop.for_size(len(terms), compiled), experiment.model(data).theta(values)
    if loop is task.loop or len(terms) > PLAIN_TRIALS:
        loop(data.rows, data.starts, theta, generate, terms)
    else:  # plain Python is twice as fast on dicts as on numpy's records, and a slider waits on it
        rows, fields = _as_dicts(data.rows), _as_dicts(terms)
        loop(rows, data.starts.tolist(), theta.tolist(), generate, fields)
        data.rows[:], terms[:] = ([tuple(d.values()) for d in dicts] for dicts in (rows, fields))
    return Run(experiment, values, data, terms)


def _as_dicts(records: Array) -> list[dict[str, object]]:
    names = records.dtype.names or ()
    return [dict(zip(names, record, strict=True)) for record in records.tolist()]


def behave(experiment: Experiment, data: Dataset, compiled: bool | None = None) -> None:
    """Let the model act on drawn trials, in place and with no trace."""
    task = experiment.task
    theta = experiment.model(data).theta(experiment.resolved(data.scale))
    loop = task.loop.for_size(len(data.rows), compiled)
    if task.crowd and loop is task.loop and len(data.people) > 1:
        task.crowd(data.rows, data.starts, theta)
    else:
        loop(data.rows, data.starts, theta, True, np.zeros(1, task.terms))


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
    if data is None:
        blocks = agent_blocks(experiment.trials, agents)
        return (traced(experiment, draw(experiment, block), True, compiled) for block in blocks)
    people = stand_ins(experiment, data, agents) if generate else data.blocks(BLOCK_TRIALS)
    return (traced(experiment, block, generate, compiled) for block in people)
