"""The set-size task."""

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.description import ChoiceStage, TaskVariable
from reward_lab.engine.tasks.set_size import humans, reading, trials
from reward_lab.engine.tasks.task import (
    CHOICE_NAMES,
    Outcome,
    Settings,
    Task,
    TaskSetting,
)


def _draw(settings: Settings, rng: np.random.Generator, rows: Array) -> None:
    agents, start, presentations = len(rows), 0, settings["presentations"]
    draws = rng.random((*rows.shape, 3))
    rows["luck"] = draws[..., 0]
    for block, size in enumerate(settings["set_sizes"] * settings["repeats"]):
        span = slice(start, start + size * presentations)
        # Every stimulus comes up once, in a fresh order, before any comes up again.
        order = draws[:, span, 1].reshape(agents, presentations, size).argsort(axis=2)
        stimuli = order.reshape(agents, -1)
        answers = (draws[:, start : start + size, 2] * trials.ACTIONS).astype(int)
        part = rows[:, span]
        part["fresh"][:, 0] = True
        part["block"], part["set_size"], part["stimulus"] = block + 1, size, stimuli
        part["correct_action"] = np.take_along_axis(answers, stimuli, axis=1)
        start = span.stop
    if settings["reliability"] < 1:
        rows["misleading"] = rng.spawn(1)[0].random(rows.shape) >= settings["reliability"]


def _derived(data: Dataset, settings: Settings) -> dict[str, Array]:
    """The last answered trial's action, within the block."""
    rows, previous = data.rows, np.full(len(data.rows), -1, np.int8)
    fresh = rows["fresh"].copy()
    fresh[data.starts[:-1]] = True
    answered = np.flatnonzero(~rows["missed"])
    is_same_block = np.diff(fresh.cumsum()[answered]) == 0
    previous[answered[1:]] = np.where(is_same_block, rows["action"][answered[:-1]], -1)
    return {"previous_action": previous}


TASK = Task(
    name="set-size",
    title="set-size task",
    learners=("collins",),
    names={
        "set_size": TaskVariable("how many stimuli this block has", largest=trials.MAX_SET_SIZE),
        "stimulus": TaskVariable("the one on screen, numbered from 0"),
        **CHOICE_NAMES,
    },
    settings={
        "set_sizes": TaskSetting((6, 2, 4, 3, 5), (1, trials.MAX_SET_SIZE)),
        "repeats": TaskSetting(3, (1, 10_000)),
        "presentations": TaskSetting(12, (1, 1_000)),
        "reliability": TaskSetting(1, (0.5, 1), integer=False),
    },
    restarts="block",
    row=trials.ROW,
    columns=("block", "set_size", "stimulus", "correct_action", "action", "reward"),
    derived=_derived,
    length=lambda settings: (
        sum(settings["set_sizes"]) * settings["repeats"] * settings["presentations"]
    ),
    draw=_draw,
    options=lambda _: trials.ACTIONS,
    tally=trials.tally,
    measures=trials.MEASURES,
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
    decode=reading.decode,
    moves=(ChoiceStage("action", trials.answer),),
    baseline="collins",
    responses=("action",),
    payouts=("correct_action",),
    humans=humans.MEANS,
    credit="79 people, Collins & Frank 2012",
)
