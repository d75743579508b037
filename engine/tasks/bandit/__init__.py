"""This is the bandit task: one choice among 2 to 8 arms, each with a reward of its own.

`schedule.py` draws what the arms pay. `reading.py`, `offers.py` and `detectors.py` read data files,
whose trials may each offer only some of up to 52 options.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset, offered_actions, record, tiled
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.equations.description import ChoiceStage
from reward_lab.engine.equations.graph import Value, pick
from reward_lab.engine.equations.measures import Grouping, Measure
from reward_lab.engine.tasks.bandit import reading, schedule
from reward_lab.engine.tasks.schedules import MAX_ARMS, MAX_TRIALS, ArmPhase
from reward_lab.engine.tasks.task import (
    CHOICE_NAMES,
    RESTART,
    Outcome,
    Settings,
    Task,
    TaskSetting,
)

ROW = record(
    trial="i8", missed="?", fresh="?", action="i1",
    forced="?",  # only one arm is on offer
    only_losses="?",  # the problem pays no gains, so a reward of 0 is a win
    block="i4", phase="i4", reward="f8",
    offered="i8",  # a bit for each arm that is on offer. Left blank, it has them all.
    luck="f8",  # the random number that decides an agent's choice
    # These are what each arm would pay on this trial, and its expected reward. Both are NaN for an
    # arm that does not exist, and in data that do not say. Data have a cell for each of their arms.
    payouts=("f8", (MAX_ARMS,)), chances=("f8", (MAX_ARMS,)),
)  # fmt: skip
PARTS = 20  # of a learning curve. Each is one trial of a problem, or a twentieth of a longer one.
_BY_PART = Grouping(
    f"problem_trial * {PARTS} / max(problem_length, {PARTS}) // 1",
    levels=tuple(range(PARTS)),
    suffixes=tuple(str(part + 1) for part in range(PARTS)),
)
_TOOK_BEST = "chances[action] == max(chances)"
_WON = "previous(reward > midpoint or only_losses * (reward == 0))"
_SAME_OFFER = "offered == previous(offered) and not forced"
MEASURES = (
    Measure("win_stay", "action == previous(action)", when=f"{_WON} * ({_SAME_OFFER})"),
    Measure("lose_shift", "action != previous(action)", when=f"(1 - {_WON}) * ({_SAME_OFFER})"),
    Measure("best_choices", _TOOK_BEST, when="not forced"),
    Measure("mean_reward", "reward"),
    Measure("reward_above_chance", "reward - mean(chances)", when="not forced"),
    Measure("best_part", _TOOK_BEST, when="not forced", by=(_BY_PART,)),
    Measure("reward_part", "reward", by=(_BY_PART,)),
)


def _columns_per_arm(data: Dataset, settings: Settings) -> dict[str, Array]:
    count = data.options or schedule.arms(settings)
    is_offered = offered_actions(data.rows, count)
    fields = {"offered": is_offered.astype(int)} if data.has_offers else {}
    for name, field in ("reward", "payouts"), ("expected", "chances"):
        fields[name] = np.where(is_offered, data.rows[field][:, :count], np.nan)
    return {f"{name}_{arm}": fields[name][:, arm] for name in fields for arm in range(count)}


def _payouts_like(data: Dataset, rng: np.random.Generator) -> Dataset:
    """Return the data with payouts that are drawn from each arm's expected reward.

    If every reward is a win or a loss, so is each payout. Otherwise a payout is the expected reward
    plus one of the differences between a real reward and its expectation.
    """
    rows, (low, high) = tiled(data.rows), data.scale
    answered, expected = rows[~rows["missed"]], rows["chances"]
    if np.isin(answered["reward"], (low, high)).all():
        wins = rng.uniform(low, high, expected.shape) < expected
        rows["payouts"] = np.where(np.isnan(expected), np.nan, np.where(wins, high, low))
    else:
        expected_of_chosen = answered["chances"][np.arange(len(answered)), answered["action"]]
        residuals = answered["reward"] - expected_of_chosen
        rows["payouts"] = expected + rng.choice(residuals, expected.shape)
    return replace(data, rows=rows)


def _answer(row: Record, action: Value, values: Mapping[str, Value]) -> None:
    """Write a choice, and what its arm pays."""
    arms = int(values.get("actions", MAX_ARMS))  # type: ignore[arg-type]
    row["action"] = action
    row["reward"] = pick(action, row["payouts"][:arms])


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
        "actions": TaskSetting(0, (0, MAX_ARMS)),  # 0: as many as the phases or the data have
    },
    phase=ArmPhase,
    row=ROW,
    columns=("block", "action", "reward"),
    derived=_columns_per_arm,
    length=schedule.length,
    draw=schedule.draw,
    options=schedule.arms,
    scale=schedule.scale,
    zero_is_neutral=True,
    rescaled=schedule.rescaled,
    resized=schedule.resized,
    declared=MEASURES,
    measures=tuple(cell for measure in MEASURES for cell in measure.cells),
    outcomes={
        "reward_above_chance": Outcome("Reward above chance", {"reward_above_chance": 1}),
        "best_choices": Outcome("Choices of the best arm", {"best_choices": 1}),
        "win_stay": Outcome("Staying after a win", {"win_stay": 1}),
        "lose_shift": Outcome("Shifting after a loss", {"lose_shift": 1}),
    },
    layout=reading.LAYOUT,
    reading_rules=reading.RULES,
    choice_stages=(ChoiceStage("action", _answer),),
    baseline="bandit-biases",
    responses=("action",),
    payouts=("payouts",),
    payouts_like=_payouts_like,
)
