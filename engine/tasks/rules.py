"""This task gives a reward on every trial, from a schedule. There is no choice.

It shows what a learning rule does by itself, as its value follows the rewards.
"""

import numpy as np

from reward_lab.engine.core.dataset import Dataset, record
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.columns import REWARD
from reward_lab.engine.data.context import TaskRules
from reward_lab.engine.data.table import TrialTable
from reward_lab.engine.equations.description import TaskVariable
from reward_lab.engine.equations.measures import Measure
from reward_lab.engine.tasks.schedules import Phase, phase_starts
from reward_lab.engine.tasks.task import RESTART, Outcome, Settings, Task, TaskSetting

ROW = record(
    trial="i8", missed="?", fresh="?", reward="f8",
    expected="f8",  # the reward's mean under the schedule
    before="f8", after="f8",  # the learner's value before and after the update
)  # fmt: skip
MEASURES = ("final_value", "tracking_error")


def _draw(settings: Settings, rng: np.random.Generator, rows: Array) -> None:
    phases = settings["phases"]
    rows["trial"] += settings["first_trial"]
    starts, streams = phase_starts(phases)[:-1], rng.spawn(len(phases))
    for phase, start, stream in zip(phases, starts, streams, strict=True):
        part = rows[:, start : start + phase.trials]
        part["reward"], part["expected"] = phase.draw(stream, len(rows))


def _with_expected_rewards(table: TrialTable) -> TrialTable:
    return table.with_fields(expected=table.fields["reward"])


def _rewarded_column(data: Dataset, settings: Settings) -> dict[str, Array]:
    rewarded = np.where(data.rows["missed"], -1, data.rows["reward"] > 0.5)
    return {"rewarded": rewarded.astype(np.int8)}


def _final_value(data: Dataset, sums: Array, counts: Array) -> None:
    rows, starts = data.rows, data.starts
    last = np.maximum.reduceat(np.where(rows["missed"], -1, np.arange(len(rows))), starts[:-1])
    counts[:, 0] = last >= 0
    sums[:, 0] = np.where(last >= 0, rows["after"][last], 0)


TASK = Task(
    name="rules",
    title="reward schedule",
    learners=("wm", "rl", "habit"),
    names={"reward": TaskVariable("this trial's reward, from 0 to 1")},
    settings={"first_trial": TaskSetting(0, (-1e9, 1e9)), "restart": RESTART},
    phase=Phase,
    row=ROW,
    columns=("reward",),
    derived=_rewarded_column,
    length=lambda settings: sum(phase.trials for phase in settings["phases"]),
    draw=_draw,
    tally=_final_value,
    declared=(Measure("tracking_error", "abs(before - expected)"),),
    measures=MEASURES,
    outcomes={
        "tracking_error": Outcome("Tracking error", {"tracking_error": 1}),
        "final_value": Outcome("Final value", {"final_value": 1}),
    },
    layout=(REWARD._replace(limits=(0, 1), generated=False, unless=()),),
    reading_rules=TaskRules(arrange=_with_expected_rewards),
)
