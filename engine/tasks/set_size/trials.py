"""A set-size trial: its record, the answer to a choice, and the tally of curves and errors."""

from collections.abc import Mapping

import numpy as np

from reward_lab.engine.core.dataset import record
from reward_lab.engine.core.jit import Kernel
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.equations.graph import Value, differ, same

ACTIONS = 3
MAX_SET_SIZE = 9
MAX_PRESENTATION = 15  # the length of a learning curve

# Where `misleading` is 1, the feedback is the opposite of the truth.
ROW = record(
    trial="i8", missed="?", fresh="?", set_size="i1", stimulus="i1", action="i1",
    correct_action="i1", misleading="i1", block="i4", reward="f8", luck="f8",
)  # fmt: skip
SIZES = range(1, MAX_SET_SIZE + 1)
MEASURES = (
    *(f"accuracy_{size}_{shown + 1}" for size in SIZES for shown in range(MAX_PRESENTATION)),
    *(f"{error}_error_{size}" for size in SIZES for error in ("same", "other")),
    "reward_above_chance",
)


def answer(row: Record, action: Value, values: Mapping[str, Value]) -> None:
    row["action"] = action
    row["reward"] = differ(same(action, row["correct_action"]), same(row["misleading"], 1))


@Kernel
def tally(rows: Array, starts: Array, midpoint: float, sums: Array, counts: Array) -> None:
    shown, chosen = np.zeros(MAX_SET_SIZE, np.int64), np.zeros((MAX_SET_SIZE, ACTIONS), np.int64)
    for person in range(len(starts) - 1):
        for t in range(starts[person], starts[person + 1]):
            row = rows[t]
            if t == starts[person] or row["fresh"] or row["block"] != rows[t - 1]["block"]:
                shown[:], chosen[:] = 0, 0
            stimulus, size, action = int(row["stimulus"]), int(row["set_size"]), int(row["action"])
            if stimulus < 0:
                continue
            shown[stimulus] += 1
            if row["missed"]:
                continue
            sums[person, -1] += row["reward"] - (1 + (row["misleading"] == 1)) / ACTIONS
            counts[person, -1] += 1
            correct = int(row["correct_action"])
            if shown[stimulus] <= MAX_PRESENTATION:
                point = (size - 1) * MAX_PRESENTATION + shown[stimulus] - 1
                sums[person, point] += (action == correct) * 1.0 if correct >= 0 else row["reward"]
                counts[person, point] += 1
            # A first try at a stimulus has no past to repeat.
            if correct >= 0 and action != correct and chosen[stimulus].any():
                bar = MAX_SET_SIZE * MAX_PRESENTATION + 2 * (size - 1)
                sums[person, bar] += chosen[stimulus, action]
                sums[person, bar + 1] += chosen[stimulus, 3 - action - correct]
                counts[person, bar] += 1
                counts[person, bar + 1] += 1
            chosen[stimulus, action] += 1
