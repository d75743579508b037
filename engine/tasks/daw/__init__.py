"""The stochastic two-step task."""

import math
from collections.abc import Sequence

import numpy as np

from reward_lab.engine.errors import InputError
from reward_lab.engine.numerics import Array, Record
from reward_lab.engine.parameters import Parameter, Values
from reward_lab.engine.schedules import MAX_TRIALS, drifting
from reward_lab.engine.task import RESTART, Choices, Outcome, Settings, Task, TaskSetting
from reward_lab.engine.tasks import two_stage
from reward_lab.engine.tasks.daw import batches, kernels, reading

TRANSITION = Parameter(
    "transition_probability",
    "T",
    "how often a choice leads to its usual state, as the learner knows.",
    0.7,
    (0.5, 1),
    label="common",
    aliases=("common",),
    fitted=False,
)


def _length(settings: Settings) -> int:
    if settings["low"] >= settings["high"]:
        raise InputError(
            f"low is {settings['low']:g} and high is {settings['high']:g}; high must be larger."
        )
    return int(settings["trials"])


def _draw(settings: Settings, rng: np.random.Generator, rows: Array) -> None:
    chance_rng, luck_rng = rng.spawn(2)
    chances = drifting(
        chance_rng, (*rows.shape, 4), settings["drift"], (settings["low"], settings["high"])
    )
    for index, name in enumerate(reading.CHANCES):
        rows[name] = chances[..., index]
    rows["luck"] = luck_rng.random((*rows.shape, 4))


def _respond(row: Record, moves: Sequence[int], values: Values) -> None:
    if len(moves) == 1:
        kernels.travel(row, moves[0], values[TRANSITION.name])
    else:
        kernels.pay(row, moves[1])


def _stay(*weights: float) -> dict[str, float]:
    return dict(zip(kernels.MEASURES[:4], weights, strict=True))


TASK = Task(
    name="daw",
    title="stochastic two-step task",
    parameters=(
        two_stage.inverse_temperature(default=5, highest=20, step=0.5, plausible=(2, 10)),
        *two_stage.LEARNING,
        two_stage.Q_INIT,
        TRANSITION,
    ),
    settings={
        "trials": TaskSetting(200, (1, MAX_TRIALS)),
        "low": TaskSetting(0.25, (0, 1), integer=False),
        "high": TaskSetting(0.75, (0, 1), integer=False),
        "drift": TaskSetting(0.025, (0, 1), integer=False),
        "restart": RESTART,
    },
    row=kernels.ROW,
    columns=("action", "s2", "action2", "reward", *reading.CHANCES),
    terms=kernels.TERMS,
    length=_length,
    draw=_draw,
    loop=kernels.loop,
    tally=kernels.tally,
    measures=kernels.MEASURES,
    outcomes={
        "reward_above_chance": Outcome("Reward above chance", {"reward_above_chance": 1}),
        "reward_effect": Outcome("Stay effect of reward", _stay(0.5, 0.5, -0.5, -0.5)),
        "interaction": Outcome("Reward × transition effect", _stay(0.5, -0.5, -0.5, 0.5)),
    },
    layout=reading.LAYOUT,
    decode=reading.decode,
    data_findings=reading.findings,
    # Values learned from payouts of 0 and 1 are about a quarter apart.
    findings=lambda values, _, scale: two_stage.findings(values, scale, 0.25),
    inert=two_stage.inert,
    choices=Choices(
        likelihood=batches.likelihood,
        variants=two_stage.VARIANTS,
        guessing_nll=2 * math.log(2),
        responses=("action", "action2"),
        moves=("action", "action2"),
        respond=_respond,
        payouts=reading.CHANCES,
        starts=32,
        humans=_stay(0.763, 0.694, 0.634, 0.706),
        credit="90 people, Kool et al. 2016",
    ),
)
