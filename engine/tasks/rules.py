"""This task gives a reward on every trial, from a schedule. There is no choice.

It shows what a learning rule does by itself, as its value follows the rewards.
"""

import numpy as np

from reward_lab.engine.core.dataset import Dataset, record
from reward_lab.engine.core.jit import Kernel
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.columns import REWARD
from reward_lab.engine.data.misses import missed_trials
from reward_lab.engine.data.table import Fields, TrialTable
from reward_lab.engine.equations.description import TaskVariable
from reward_lab.engine.tasks.schedules import Phase, phase_starts
from reward_lab.engine.tasks.task import RESTART, Outcome, Settings, Task, TaskSetting

ROW = record(
    trial="i8", missed="?", fresh="?", reward="f8",
    expected="f8",  # the reward's mean under the schedule
    before="f8", after="f8",  # the learner's value before and after the update
)  # fmt: skip
MEASURES = ("final_value", "tracking_error")
FINAL_VALUE, TRACKING_ERROR = range(len(MEASURES))


def _draw(settings: Settings, rng: np.random.Generator, rows: Array) -> None:
    phases = settings["phases"]
    rows["trial"] += settings["first_trial"]
    starts, streams = phase_starts(phases)[:-1], rng.spawn(len(phases))
    for phase, start, stream in zip(phases, starts, streams, strict=True):
        part = rows[:, start : start + phase.trials]
        part["reward"], part["expected"] = phase.draw(stream, len(rows))


def _decode(table: TrialTable, rows: Fields) -> None:
    rows["missed"] = missed_trials(table, codes=(), numbers=("reward",))
    rewards = table.bounded("reward", 0, 1, ~rows["missed"])
    rows["reward"] = rows["expected"] = np.where(rows["missed"], np.nan, rewards)


def _rewarded_column(data: Dataset, settings: Settings) -> dict[str, Array]:
    rewarded = np.where(data.rows["missed"], -1, data.rows["reward"] > 0.5)
    return {"rewarded": rewarded.astype(np.int8)}


@Kernel
def _tally(rows: Array, starts: Array, midpoint: float, sums: Array, counts: Array) -> None:
    for person in range(len(starts) - 1):
        final, error, count = 0.0, 0.0, 0
        for row in rows[starts[person] : starts[person + 1]]:
            if not row["missed"]:
                final = row["after"]
                error += abs(row["before"] - row["expected"])
                count += 1
        sums[person, FINAL_VALUE], counts[person, FINAL_VALUE] = final, min(count, 1)
        sums[person, TRACKING_ERROR], counts[person, TRACKING_ERROR] = error, count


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
    tally=_tally,
    measures=MEASURES,
    outcomes={
        "tracking_error": Outcome("Tracking error", {"tracking_error": 1}),
        "final_value": Outcome("Final value", {"final_value": 1}),
    },
    layout=(REWARD._replace(generated=False, unless=()),),
    decode=_decode,
)
