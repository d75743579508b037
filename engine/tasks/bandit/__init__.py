"""One choice among 2 to 8 arms, each with a reward of its own."""

from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset, tiled
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.equations.description import ChoiceStage
from reward_lab.engine.tasks.bandit import reading, schedule, trials
from reward_lab.engine.tasks.schedules import MAX_TRIALS, ArmPhase
from reward_lab.engine.tasks.task import (
    CHOICE_NAMES,
    RESTART,
    Outcome,
    Settings,
    Task,
    TaskSetting,
)


def _derived(data: Dataset, settings: Settings) -> dict[str, Array]:
    fields = {"reward": "payouts", "expected": "chances"}
    arms = range(data.options or schedule.arms(settings))
    return {f"{n}_{arm}": data.rows[field][:, arm] for n, field in fields.items() for arm in arms}


def _payouts_like(data: Dataset, rng: np.random.Generator) -> Dataset:
    """From each arm's expected reward: a win or a loss, or that plus a surprise from the data."""
    rows, (low, high) = tiled(data.rows), data.scale
    answered, expected = rows[~rows["missed"]], rows["chances"]
    if np.isin(answered["reward"], data.scale).all():
        wins = rng.uniform(low, high, expected.shape) < expected
        rows["payouts"] = np.where(wins, high, low) + 0 * expected  # still unknown where that is
    else:
        surprises = (
            answered["reward"] - answered["chances"][np.arange(len(answered)), answered["action"]]
        )
        rows["payouts"] = expected + rng.choice(surprises, expected.shape)
    return replace(data, rows=rows)


TASK = Task(
    name="bandit",
    title="bandit task",
    learners=("q-learning",),
    names=CHOICE_NAMES,
    settings={
        "trials": TaskSetting(0, (0, MAX_TRIALS)),  # 0: as many as the phases have
        "low": TaskSetting(0, (-HUGE, HUGE), integer=False),
        "high": TaskSetting(1, (-HUGE, HUGE), integer=False),
        "restart": RESTART,
    },
    phase=ArmPhase,
    row=trials.ROW,
    columns=("block", "action", "reward"),
    derived=_derived,
    length=schedule.length,
    draw=schedule.draw,
    options=schedule.arms,
    scale=schedule.scale,
    zero_is_neutral=True,
    rescaled=schedule.rescaled,
    resized=schedule.resized,
    tally=trials.tally,
    measures=trials.MEASURES,
    outcomes={
        "reward_above_chance": Outcome("Reward above chance", {"reward_above_chance": 1}),
        "best_choices": Outcome("Choices of the best arm", {"best_choices": 1}),
        "win_stay": Outcome("Staying after a win", {"win_stay": 1}),
        "lose_shift": Outcome("Shifting after a loss", {"lose_shift": 1}),
    },
    layout=reading.LAYOUT,
    decode=reading.decode,
    moves=(ChoiceStage("action", trials.answer),),
    baseline="bandit-biases",
    responses=("action",),
    payouts=("payouts",),
    payouts_like=_payouts_like,
)
