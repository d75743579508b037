"""A two-step trial: its record, the answer to a choice, and the tally of staying."""

import math
from collections.abc import Mapping

from reward_lab.engine.core.dataset import record
from reward_lab.engine.core.jit import Kernel
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.equations.graph import Value, differ, select
from reward_lab.engine.tasks.task import is_consecutive

ROW = record(
    trial="i8", missed="?", fresh="?", s1="i1", stimuli_first="i1", action="i1", s2="i1",
    position="i1",
    observed="i1", renumbered="i1", reward="f8", reward_0="f8", reward_1="f8", luck="f8",
)  # fmt: skip
MEASURES = (
    "stay_same_low", "stay_same_high", "stay_different_low", "stay_different_high",
    "reward_above_chance",
)  # fmt: skip


def answer(row: Record, action: Value, values: Mapping[str, Value]) -> None:
    """Action 1 leads to state 0."""
    row["action"] = row["observed"] = action
    row["s2"] = 1 - action
    row["position"] = differ(row["stimuli_first"], action)
    row["reward"] = select(action, row["reward_0"], row["reward_1"])


@Kernel
def tally(rows: Array, starts: Array, midpoint: float, sums: Array, counts: Array) -> None:
    for person in range(len(starts) - 1):
        for t in range(starts[person], starts[person + 1]):
            row, last = rows[t], rows[t - 1]
            if row["missed"]:
                continue
            chance = (row["reward_0"] + row["reward_1"]) / 2
            if not math.isnan(chance):
                sums[person, 4] += row["reward"] - chance
                counts[person, 4] += 1
            if t > starts[person] and is_consecutive(last, row):
                cell = 2 * int(row["s1"] != last["s1"]) + int(last["reward"] > midpoint)
                sums[person, cell] += row["s2"] == last["s2"]
                counts[person, cell] += 1
