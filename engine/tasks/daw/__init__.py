"""The stochastic two-step task."""

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.equations.description import ChoiceStage, TaskVariable
from reward_lab.engine.tasks.daw import reading, trials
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
    require_high_above_low(settings)
    return int(settings["trials"])


def _draw(settings: Settings, rng: np.random.Generator, rows: Array) -> None:
    chance_rng, luck_rng, screen_rng = rng.spawn(3)
    rows["stimuli_first"] = screen_rng.integers(2, size=rows.shape)
    chances = drifting(
        chance_rng, (*rows.shape, 4), settings["drift"], (settings["low"], settings["high"])
    )
    for index, name in enumerate(reading.CHANCES):
        rows[name] = chances[..., index]
    rows["luck"] = luck_rng.random((*rows.shape, 4))


def _derived(data: Dataset, settings: Settings) -> dict[str, Array]:
    rows = data.rows
    return {"common": np.where(rows["missed"], -1, rows["action"] == rows["s2"]).astype(np.int8)}


def _stay(*weights: float) -> dict[str, float]:
    return dict(zip(trials.MEASURES[:4], weights, strict=True))


TASK = Task(
    name="daw",
    title="stochastic two-step task",
    learners=("daw-hybrid",),
    names={
        "stimuli_first": TaskVariable("the ship that is shown on the left"),
        **CHOICE_NAMES,
        "position": TaskVariable("the side of the ship chosen: 0 for left, 1 for right", after=1),
        "action": TaskVariable("the first choice: the ship", after=1),
        "s2": TaskVariable("the planet reached, usually the one with the ship's number", after=1),
        "action2": TaskVariable("the second choice, on that planet", after=2),
        "reward": TaskVariable("what it paid", after=2),
    },
    parameters=(TRANSITION,),
    settings={
        "trials": TaskSetting(200, (1, MAX_TRIALS)),
        "low": TaskSetting(0.25, (0, 1), integer=False),
        "high": TaskSetting(0.75, (0, 1), integer=False),
        "drift": TaskSetting(0.025, (0, 1), integer=False),
        "restart": RESTART,
    },
    row=trials.ROW,
    columns=("action", "s2", "action2", "reward", *reading.CHANCES, "stimuli_first", "position"),
    derived=_derived,
    length=_length,
    draw=_draw,
    options=lambda _: 2,
    tally=trials.tally,
    measures=trials.MEASURES,
    outcomes={
        "reward_above_chance": Outcome("Reward above chance", {"reward_above_chance": 1}),
        "reward_effect": Outcome("Stay effect of reward", _stay(0.5, 0.5, -0.5, -0.5)),
        "interaction": Outcome("Reward × transition effect", _stay(0.5, -0.5, -0.5, 0.5)),
    },
    layout=reading.LAYOUT,
    decode=reading.decode,
    data_findings=reading.findings,
    moves=(
        ChoiceStage("action", trials.travel, trials.FIRST_CHOICE),
        ChoiceStage("action2", trials.pay, trials.SECOND_CHOICE),
    ),
    baseline="daw-hybrid",
    responses=("action", "action2"),
    payouts=reading.CHANCES,
    humans=_stay(0.763, 0.694, 0.634, 0.706),
    credit="90 people, Kool et al. 2016",
)
