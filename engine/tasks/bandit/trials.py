"""A bandit trial: its record, the answer to a choice, and the tally."""

import math
from collections.abc import Mapping

from reward_lab.engine.core.dataset import record
from reward_lab.engine.core.jit import Kernel
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.equations.graph import Value, pick
from reward_lab.engine.tasks.schedules import MAX_ARMS
from reward_lab.engine.tasks.task import is_consecutive

# `payouts` is what each arm would pay on this trial, and `chances` its expected reward. Both are
# NaN for an arm that does not exist, and in data that do not say.
ROW = record(
    trial="i8", missed="?", fresh="?", action="i1", block="i4", phase="i4", reward="f8", luck="f8",
    payouts=("f8", (MAX_ARMS,)), chances=("f8", (MAX_ARMS,)),
)  # fmt: skip
PARTS = 20  # of a learning curve: each is one trial of a problem, or a twentieth of a longer one
WIN_STAY, LOSE_SHIFT, BEST, REWARD, ABOVE_CHANCE, BEST_CURVE = range(6)
REWARD_CURVE = BEST_CURVE + PARTS
MEASURES = (
    *("win_stay", "lose_shift", "best_choices", "mean_reward", "reward_above_chance"),
    *(f"{curve}_part_{part + 1}" for curve in ("best", "reward") for part in range(PARTS)),
)


def answer(row: Record, action: Value, values: Mapping[str, Value]) -> None:
    row["action"] = action
    row["reward"] = pick(action, row["payouts"][: int(values.get("actions", MAX_ARMS))])  # type: ignore[arg-type]


@Kernel
def tally(rows: Array, starts: Array, midpoint: float, sums: Array, counts: Array) -> None:
    for person in range(len(starts) - 1):
        first = stop = starts[person]
        for t in range(starts[person], starts[person + 1]):
            if t == stop:  # a problem lasts until learning starts afresh
                first, stop = t, t + 1
                while stop < starts[person + 1] and not rows[stop]["fresh"]:
                    stop += 1
            row, last = rows[t], rows[t - 1]
            if row["missed"]:
                continue
            if t > first and is_consecutive(last, row):
                won = last["reward"] > midpoint
                cell = WIN_STAY if won else LOSE_SHIFT
                sums[person, cell] += (row["action"] == last["action"]) == won
                counts[person, cell] += 1
            part = (t - first) * PARTS // max(stop - first, PARTS)
            for cell in REWARD, REWARD_CURVE + part:
                sums[person, cell] += row["reward"]
                counts[person, cell] += 1
            chances, arms, total, best = row["chances"], 0, 0.0, -math.inf
            while arms < MAX_ARMS and not math.isnan(chances[arms]):
                arms, total, best = arms + 1, total + chances[arms], max(best, chances[arms])
            if arms:
                sums[person, ABOVE_CHANCE] += row["reward"] - total / arms
                counts[person, ABOVE_CHANCE] += 1
                for cell in BEST, BEST_CURVE + part:
                    sums[person, cell] += chances[row["action"]] == best
                    counts[person, cell] += 1
