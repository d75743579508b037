"""This is the deterministic two-step task of Kool, Cushman and Gershman (2016).

A trial starts at one of two ports (`s1`), each of which has two ships. Each ship always goes to the
same one of two planets (`s2`), whose rewards drift. A learner that plans carries a reward over to
the other port's ship for that planet, and one that only repeats what paid does not.
"""

from collections.abc import Mapping

import numpy as np

from reward_lab.engine.core.dataset import Scale, record
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.equations.description import ChoiceStage, TaskVariable
from reward_lab.engine.equations.graph import Value, differ, select
from reward_lab.engine.equations.measures import Grouping, Measure
from reward_lab.engine.tasks.schedules import MAX_TRIALS, drifting
from reward_lab.engine.tasks.task import (
    CHOICE_NAMES,
    NARROWEST_SCALE,
    RESTART,
    Outcome,
    Settings,
    Task,
    TaskSetting,
    require_high_above_low,
)
from reward_lab.engine.tasks.two_step import reading

ROW = record(
    trial="i8", missed="?", fresh="?",
    s1="i1", stimuli_first="i1", action="i1", s2="i1", position="i1",
    observed="i1",  # the choice that the likelihood scores
    renumbered="i1",  # 1 where the file numbered the actions the other way round
    reward="f8",
    reward_0="f8", reward_1="f8",  # what each planet would pay
    luck="f8",  # the random number that decides an agent's choice
)  # fmt: skip
EXPORTED = (
    "s1", "stimuli_first", "action", "s2", "reward", "position", "reward_0", "reward_1", "observed",
)  # fmt: skip
# Staying is going to the same planet again: from the same or the other port, after a low or a high
# reward.
STAY = Measure(
    "stay",
    "s2 == previous(s2)",
    by=(
        Grouping("s1 != previous(s1)", suffixes=("same", "different")),
        Grouping("previous(reward) > midpoint", suffixes=("low", "high")),
    ),
)
ABOVE_CHANCE = Measure("reward_above_chance", "reward - (reward_0 + reward_1) / 2")
FEWEST_WHOLE_POINTS = 5  # A narrower scale is not taken to be in whole points.


def _scale(settings: Settings) -> Scale:
    return Scale(settings["low"], settings["high"])


def _length(settings: Settings) -> int:
    require_high_above_low(settings, by=NARROWEST_SCALE)
    if settings["whole_points"] and (settings["low"] % 1 or settings["high"] % 1):
        raise InputError("with whole_points, low and high must be whole numbers.")
    return int(settings["trials"])


def _rescaled(settings: Settings, scale: Scale) -> Settings:
    drift = settings["drift"] * scale.span / _scale(settings).span
    whole = scale.span >= FEWEST_WHOLE_POINTS and not (scale.low % 1 or scale.high % 1)
    return {**settings, "low": scale.low, "high": scale.high, "drift": drift, "whole_points": whole}


def _draw(settings: Settings, rng: np.random.Generator, rows: Array) -> None:
    payout_rng, screen_rng, luck_rng = rng.spawn(3)
    payouts = drifting(
        payout_rng, (*rows.shape, 2), settings["drift"], _scale(settings), settings["whole_points"]
    )
    rows["reward_0"], rows["reward_1"] = payouts[..., 0], payouts[..., 1]
    screens = screen_rng.integers(4, size=rows.shape)
    rows["s1"], rows["stimuli_first"] = screens & 1, screens >> 1  # a bit for each
    rows["luck"] = luck_rng.random(rows.shape)


def _answer(row: Record, action: Value, values: Mapping[str, Value]) -> None:
    """Write a choice and what follows from it. Action 1 leads to state 0, and 0 to state 1."""
    row["action"] = row["observed"] = action
    row["s2"] = 1 - action
    row["position"] = differ(row["stimuli_first"], action)
    row["reward"] = select(action, row["reward_0"], row["reward_1"])


TASK = Task(
    name="two-step",
    title="deterministic two-step task",
    learners=("hybrid",),
    names={
        "s1": TaskVariable("the port where the trial starts, 0 or 1"),
        "stimuli_first": TaskVariable("the action that is shown on the left"),
        **CHOICE_NAMES,
        "s2": TaskVariable("the planet reached: 1 after action 0, and 0 after action 1", after=1),
        "position": TaskVariable("the side pressed: 0 for left, 1 for right", after=1),
    },
    settings={
        "trials": TaskSetting(140, (1, MAX_TRIALS)),
        "low": TaskSetting(0, (-HUGE, HUGE), integer=False),
        "high": TaskSetting(1, (-HUGE, HUGE), integer=False),
        "drift": TaskSetting(0.2, (0, HUGE), integer=False),
        "whole_points": TaskSetting(False, (0, 1)),
        "restart": RESTART,
    },
    row=ROW,
    columns=EXPORTED,
    length=_length,
    scale=_scale,
    rescaled=_rescaled,
    draw=_draw,
    options=lambda _: 2,
    declared=(STAY, ABOVE_CHANCE),
    measures=(*STAY.cells, ABOVE_CHANCE.name),
    outcomes={
        "reward_above_chance": Outcome("Reward above chance", {"reward_above_chance": 1}),
        "same_start_effect": Outcome(
            "Stay effect, same start", {"stay_same_high": 1, "stay_same_low": -1}
        ),
        "different_start_effect": Outcome(
            "Stay effect, different start", {"stay_different_high": 1, "stay_different_low": -1}
        ),
    },
    layout=reading.LAYOUT,
    reading_rules=reading.RULES,
    choice_stages=(ChoiceStage("action", _answer, scored="observed"),),
    baseline="hybrid",
    responses=("action", "position"),
    payouts=("reward_0", "reward_1"),
    human_means={
        "stay_same_low": 0.395,
        "stay_same_high": 0.815,
        "stay_different_low": 0.416,
        "stay_different_high": 0.769,
    },
    credit="24 adults, Smid et al. 2022",
)
