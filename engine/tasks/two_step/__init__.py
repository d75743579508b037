"""The deterministic two-step task."""

import numpy as np

from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.equations.description import ChoiceStage, TaskVariable
from reward_lab.engine.tasks.schedules import MAX_TRIALS, drifting
from reward_lab.engine.tasks.task import (
    CHOICE_NAMES,
    RESTART,
    Outcome,
    Settings,
    Task,
    TaskSetting,
    require_high_above_low,
)
from reward_lab.engine.tasks.two_step import reading, trials


def _scale(settings: Settings) -> Scale:
    return Scale(settings["low"], settings["high"])


def _length(settings: Settings) -> int:
    require_high_above_low(settings, by=1e-6)
    if settings["whole_points"] and (settings["low"] % 1 or settings["high"] % 1):
        raise InputError("with whole_points, low and high must be whole numbers.")
    return int(settings["trials"])


def _rescaled(settings: Settings, scale: Scale) -> Settings:
    drift = settings["drift"] * scale.span / _scale(settings).span
    whole = scale.span >= 5 and not (scale.low % 1 or scale.high % 1)
    return {**settings, "low": scale.low, "high": scale.high, "drift": drift, "whole_points": whole}


def _draw(settings: Settings, rng: np.random.Generator, rows: Array) -> None:
    payout_rng, screen_rng, luck_rng = rng.spawn(3)
    payouts = drifting(
        payout_rng, (*rows.shape, 2), settings["drift"], _scale(settings), settings["whole_points"]
    )
    rows["reward_0"], rows["reward_1"] = payouts[..., 0], payouts[..., 1]
    screens = screen_rng.integers(4, size=rows.shape)
    rows["s1"], rows["stimuli_first"] = screens & 1, screens >> 1
    rows["luck"] = luck_rng.random(rows.shape)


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
    row=trials.ROW,
    columns=(
        *("s1", "stimuli_first", "action", "s2", "reward"),
        *("position", "reward_0", "reward_1", "observed"),
    ),
    length=_length,
    scale=_scale,
    rescaled=_rescaled,
    draw=_draw,
    options=lambda _: 2,
    tally=trials.tally,
    measures=trials.MEASURES,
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
    decode=reading.decode,
    moves=(ChoiceStage("action", trials.answer, scored="observed"),),
    baseline="hybrid",
    responses=("action", "position"),
    payouts=("reward_0", "reward_1"),
    humans={
        "stay_same_low": 0.395,
        "stay_same_high": 0.815,
        "stay_different_low": 0.416,
        "stay_different_high": 0.769,
    },
    credit="24 adults, Smid et al. 2022",
)
