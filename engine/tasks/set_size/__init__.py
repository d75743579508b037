"""This is the set-size task of Collins and Frank (2012).

In each block, people learn by trial and error which of three keys is right for each stimulus. The
number of stimuli is the set size. A small set fits in working memory, and a large one does not.
"""

from collections.abc import Mapping

import numpy as np

from reward_lab.engine.core.dataset import Dataset, record
from reward_lab.engine.core.jit import Kernel
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.equations.description import ChoiceStage, TaskVariable
from reward_lab.engine.equations.graph import Value, differ, same
from reward_lab.engine.equations.measures import Measure
from reward_lab.engine.tasks.set_size import reading
from reward_lab.engine.tasks.set_size.reading import MAX_KEYS, MAX_SET_SIZE, keys_in
from reward_lab.engine.tasks.task import (
    CHOICE_NAMES,
    Outcome,
    Settings,
    Task,
    TaskSetting,
    require_a_choice,
)

ROW = record(
    trial="i8", missed="?", fresh="?",
    set_size="i1", stimulus="i1", action="i1", correct_action="i1",
    misleading="i1",  # 1 where the feedback is the opposite of the truth
    block="i4", reward="f8",
    luck="f8",  # the random number that decides an agent's choice
)  # fmt: skip
CURVE_LENGTH = 15  # presentations of a stimulus
SIZES = range(1, MAX_SET_SIZE + 1)
# For each set size there is a learning curve. Then, for each, two counts are taken at
# an error: how often the same wrong key had been tried before, and how often the other one.
MEASURES = (
    *(f"accuracy_{size}_{shown + 1}" for size in SIZES for shown in range(CURVE_LENGTH)),
    *(f"{error}_error_{size}" for size in SIZES for error in ("same", "other")),
    "reward_above_chance",
)
FIRST_ERROR = MEASURES.index("same_error_1")
ABOVE_CHANCE = Measure(
    "reward_above_chance", "reward - (actions - 1 if misleading == 1 else 1) / actions"
)
_PLAIN_SECONDS = 50e-6  # for one trial of `_count_presentations`


def _length(settings: Settings) -> int:
    require_a_choice(settings)
    return int(sum(settings["set_sizes"]) * settings["repeats"] * settings["presentations"])


def _draw(settings: Settings, rng: np.random.Generator, rows: Array) -> None:
    agents, start, presentations = len(rows), 0, settings["presentations"]
    rows["luck"], order_draws, key_draws = np.moveaxis(rng.random((*rows.shape, 3)), -1, 0)
    for block, size in enumerate(settings["set_sizes"] * settings["repeats"]):
        span = slice(start, start + size * presentations)
        # Every stimulus comes up once, in a fresh order, before any comes up again.
        order = order_draws[:, span].reshape(agents, presentations, size).argsort(axis=2)
        stimuli = order.reshape(agents, -1)
        right_keys = (key_draws[:, start : start + size] * keys_in(settings)).astype(int)
        part = rows[:, span]
        part["fresh"][:, 0] = True
        part["block"], part["set_size"], part["stimulus"] = block + 1, size, stimuli
        part["correct_action"] = np.take_along_axis(right_keys, stimuli, axis=1)
        start = span.stop
    if settings["reliability"] < 1:
        rows["misleading"] = rng.spawn(1)[0].random(rows.shape) >= settings["reliability"]


def _previous_action(data: Dataset, settings: Settings) -> dict[str, Array]:
    """Return a column of the last answered trial's action within the block, or −1."""
    rows, previous = data.rows, np.full(len(data.rows), -1, np.int8)
    fresh = rows["fresh"].copy()
    fresh[data.starts[:-1]] = True
    answered = np.flatnonzero(~rows["missed"])
    is_same_block = np.diff(fresh.cumsum()[answered]) == 0
    previous[answered[1:]] = np.where(is_same_block, rows["action"][answered[:-1]], -1)
    return {"previous_action": previous}


def _answer(row: Record, action: Value, values: Mapping[str, Value]) -> None:
    """Write a choice, and its feedback."""
    row["action"] = action
    row["reward"] = differ(same(action, row["correct_action"]), same(row["misleading"], 1))


def _tally(data: Dataset, sums: Array, counts: Array) -> None:
    count = _count_presentations.for_job(len(data.rows) * _PLAIN_SECONDS)
    # These count each stimulus's presentations in the present block, and each key's tries for it.
    shown, tried = np.zeros(MAX_SET_SIZE, np.int64), np.zeros((MAX_SET_SIZE, MAX_KEYS), np.int64)
    count(data.rows, data.starts, data.options or reading.USUAL_KEYS, shown, tried, sums, counts)


@Kernel
def _count_presentations(
    rows: Array, starts: Array, keys: int, shown: Array, tried: Array, sums: Array, counts: Array
) -> None:
    for person in range(len(starts) - 1):
        for t in range(starts[person], starts[person + 1]):
            row = rows[t]
            if t == starts[person] or row["fresh"] or row["block"] != rows[t - 1]["block"]:
                shown[:], tried[:] = 0, 0
            stimulus, size, action = int(row["stimulus"]), int(row["set_size"]), int(row["action"])
            if stimulus < 0:
                continue
            shown[stimulus] += 1
            if row["missed"]:
                continue
            correct = int(row["correct_action"])
            if shown[stimulus] <= CURVE_LENGTH:
                point = (size - 1) * CURVE_LENGTH + shown[stimulus] - 1
                if correct >= 0:
                    sums[person, point] += action == correct
                else:  # the right key is unknown, so the feedback is taken at its word
                    sums[person, point] += row["reward"]
                counts[person, point] += 1
            # A first try at a stimulus has no past to repeat.
            if correct >= 0 and action != correct and tried[stimulus].any():
                same_error = FIRST_ERROR + 2 * (size - 1)
                other_error = same_error + 1
                sums[person, same_error] += tried[stimulus, action]
                counts[person, same_error] += 1
                if keys > 2:  # with several other wrong keys, this is their mean
                    others = (
                        tried[stimulus].sum() - tried[stimulus, action] - tried[stimulus, correct]
                    )
                    sums[person, other_error] += others / (keys - 2)
                    counts[person, other_error] += 1
            tried[stimulus, action] += 1


# These are the means of the 79 people of Collins and Frank (2012), from AnneCollins/WMH (MIT
# licence). By set size, they give accuracy at the nine presentations that every block has, and then
# the earlier choices of the same wrong key and of the other.
_HUMAN_ACCURACY = {
    2: (0.351, 0.667, 0.940, 0.970, 0.970, 0.981, 0.984, 0.974, 0.975),
    3: (0.385, 0.667, 0.876, 0.922, 0.953, 0.962, 0.965, 0.977, 0.964),
    4: (0.311, 0.579, 0.760, 0.848, 0.904, 0.907, 0.938, 0.948, 0.959),
    5: (0.324, 0.575, 0.659, 0.763, 0.816, 0.852, 0.890, 0.913, 0.924),
    6: (0.377, 0.547, 0.590, 0.700, 0.756, 0.810, 0.842, 0.869, 0.891),
}
_HUMAN_ERRORS = {
    2: (0.204, 0.856),
    3: (0.382, 0.815),
    4: (0.697, 0.960),
    5: (1.002, 1.155),
    6: (1.297, 1.255),
}

HUMAN_MEANS = {
    f"accuracy_{size}_{presentation}": accuracy
    for size, curve in _HUMAN_ACCURACY.items()
    for presentation, accuracy in enumerate(curve, 1)
} | {
    f"{error}_error_{size}": count
    for size, counts in _HUMAN_ERRORS.items()
    for error, count in zip(("same", "other"), counts, strict=True)
}


TASK = Task(
    name="set-size",
    title="set-size task",
    learners=("collins",),
    names={
        "set_size": TaskVariable("how many stimuli this block has", largest=MAX_SET_SIZE),
        "stimulus": TaskVariable("the one on screen, numbered from 0"),
        **CHOICE_NAMES,
    },
    settings={
        "set_sizes": TaskSetting((6, 2, 4, 3, 5), (1, MAX_SET_SIZE)),
        "repeats": TaskSetting(3, (1, 10_000)),
        "presentations": TaskSetting(12, (1, 1_000)),
        "reliability": TaskSetting(1, (0.5, 1), integer=False),
        "actions": TaskSetting(0, (0, MAX_KEYS)),  # 0: three, and ask if the data suggest otherwise
    },
    restarts="block",
    row=ROW,
    columns=("block", "set_size", "stimulus", "correct_action", "action", "reward"),
    derived=_previous_action,
    length=_length,
    draw=_draw,
    options=keys_in,
    tally=_tally,
    declared=(ABOVE_CHANCE,),
    measures=MEASURES,
    outcomes={
        "reward_above_chance": Outcome("Reward above chance", {"reward_above_chance": 1}),
        "set_size_effect": Outcome(
            "Accuracy at the 3rd presentation, set size 2 − 6",
            {"accuracy_2_3": 1, "accuracy_6_3": -1},
        ),
        **{
            f"error_avoidance_{size}": Outcome(
                f"Error avoidance at set size {size}",
                {f"other_error_{size}": 1, f"same_error_{size}": -1},
            )
            for size in (2, 6)
        },
    },
    layout=reading.LAYOUT,
    reading_rules=reading.RULES,
    choice_stages=(ChoiceStage("action", _answer),),
    baseline="collins",
    responses=("action",),
    payouts=("correct_action",),
    human_means=HUMAN_MEANS,
    credit="79 people, Collins & Frank 2012",
)
