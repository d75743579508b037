"""A trial of the stochastic task: its record, the answers to its choices, and the tally."""

import math
from collections.abc import Mapping

from reward_lab.engine.core.dataset import record
from reward_lab.engine.core.jit import Kernel
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.equations.graph import Value, below, differ, pick, same, select
from reward_lab.engine.tasks.task import is_consecutive

# Chances are numbered 2 × state + second action.
ROW = record(
    trial="i8", missed="?", fresh="?", action="i1", s2="i1", action2="i1", reward="f8",
    stimuli_first="i1", position="i1",
    chance_0="f8", chance_1="f8", chance_2="f8", chance_3="f8", luck=("f8", (4,)),
)  # fmt: skip
FIRST_CHOICE, TRANSITION, SECOND_CHOICE, PAYOUT = range(4)  # what each number in `luck` decides
MEASURES = (
    "stay_reward_common", "stay_reward_rare", "stay_none_common", "stay_none_rare",
    "reward_above_chance",
)  # fmt: skip


def travel(row: Record, action: Value, values: Mapping[str, Value]) -> None:
    row["action"], row["position"] = action, differ(same(row["stimuli_first"], 1), action)
    is_common = below(row["luck"][TRANSITION], values["transition_probability"])
    row["s2"] = select(is_common, action, 1 - action)


def pay(row: Record, action2: Value, values: Mapping[str, Value]) -> None:
    row["action2"] = action2
    chance = pick(2 * row["s2"] + action2, [row[f"chance_{cell}"] for cell in range(4)])
    wins = below(row["luck"][PAYOUT], chance)
    row["reward"] = select(wins, values.get("high", 1), values.get("low", 0))


@Kernel
def tally(rows: Array, starts: Array, midpoint: float, sums: Array, counts: Array) -> None:
    for person in range(len(starts) - 1):
        for t in range(starts[person], starts[person + 1]):
            row, last = rows[t], rows[t - 1]
            if row["missed"]:
                continue
            chance = (row["chance_0"] + row["chance_1"] + row["chance_2"] + row["chance_3"]) / 4
            if not math.isnan(chance):
                sums[person, 4] += (row["reward"] > midpoint) - chance
                counts[person, 4] += 1
            if t > starts[person] and is_consecutive(last, row):
                cell = 2 * int(last["reward"] <= midpoint) + int(last["action"] != last["s2"])
                sums[person, cell] += row["action"] == last["action"]
                counts[person, cell] += 1
