"""The deterministic two-step task."""

import math

import numpy as np

from reward_lab.engine.dataset import Scale
from reward_lab.engine.errors import InputError
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import HUGE
from reward_lab.engine.schedules import MAX_TRIALS, drifting
from reward_lab.engine.task import RESTART, Choices, Outcome, Settings, Task, TaskSetting
from reward_lab.engine.tasks import two_stage
from reward_lab.engine.tasks.two_step import batches, kernels, reading


def _scale(settings: Settings) -> Scale:
    return Scale(settings["low"], settings["high"])


def _length(settings: Settings) -> int:
    if settings["high"] - settings["low"] < 1e-6:
        raise InputError(
            f"low is {settings['low']:g} and high is {settings['high']:g}; high must be larger."
        )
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
    parameters=(
        two_stage.inverse_temperature(default=2, highest=5, step=0.1, plausible=(1, 5)),
        *two_stage.LEARNING,
        two_stage.stickiness(
            "response_stickiness", "ρ", "side", "rho", "a bonus for pressing the same side again."
        ),
        two_stage.Q_INIT,
    ),
    settings={
        "trials": TaskSetting(140, (1, MAX_TRIALS)),
        "low": TaskSetting(0, (-HUGE, HUGE), integer=False),
        "high": TaskSetting(1, (-HUGE, HUGE), integer=False),
        "drift": TaskSetting(0.2, (0, HUGE), integer=False),
        "whole_points": TaskSetting(False, (0, 1)),
        "restart": RESTART,
    },
    row=kernels.ROW,
    columns=(
        *("s1", "stimuli_first", "action", "s2", "reward"),
        *("position", "reward_0", "reward_1", "observed"),
    ),
    terms=kernels.TERMS,
    length=_length,
    scale=_scale,
    rescaled=_rescaled,
    draw=_draw,
    loop=kernels.loop,
    crowd=batches.crowd,
    tally=kernels.tally,
    measures=kernels.MEASURES,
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
    # Two independent payouts, each uniform on the scale, are a third of it apart on average.
    findings=lambda values, _, scale: two_stage.findings(values, scale, scale.span / 3),
    inert=two_stage.inert,
    choices=Choices(
        likelihood=batches.likelihood,
        variants=two_stage.VARIANTS,
        guessing_nll=math.log(2),
        responses=("action", "position"),
        moves=("action",),
        respond=lambda row, moves, _: kernels.respond(row, moves[0]),
        payouts=("reward_0", "reward_1"),
        starts=32,
        humans={
            "stay_same_low": 0.395,
            "stay_same_high": 0.815,
            "stay_different_low": 0.416,
            "stay_different_high": 0.769,
        },
        credit="24 adults, Smid et al. 2022",
    ),
)
