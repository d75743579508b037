"""This is the stochastic two-step task of Daw, Gershman, Seymour, Dayan and Dolan (2011).

Each of two ships usually goes to its own planet (`s2`), and rarely to the other one. There, a
second choice wins with a chance that drifts. After a rare transition, a learner that plans and one
that only repeats what paid choose different ships.
"""

from collections.abc import Mapping

import numpy as np

from reward_lab.engine.core.dataset import Dataset, record
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.equations.description import ChoiceStage, TaskVariable
from reward_lab.engine.equations.graph import Value, below, differ, pick, same, select
from reward_lab.engine.equations.measures import Grouping, Measure
from reward_lab.engine.tasks.daw import reading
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

ROW = record(
    trial="i8", missed="?", fresh="?",
    action="i1", s2="i1", action2="i1", reward="f8", stimuli_first="i1", position="i1",
    # The chances of a reward are numbered 2 × state + second action.
    chance_0="f8", chance_1="f8", chance_2="f8", chance_3="f8",
    luck=("f8", (4,)),
)  # fmt: skip
FIRST_CHOICE, FLIGHT, SECOND_CHOICE, PAYOUT = range(4)  # what each random number in `luck` decides
# Staying is taking the same ship again, after a reward or none, and a common or a rare transition.
STAY = Measure(
    "stay",
    "action == previous(action)",
    by=(
        Grouping("previous(reward) <= midpoint", suffixes=("reward", "none")),
        Grouping("previous(action) != previous(s2)", suffixes=("common", "rare")),
    ),
)
ABOVE_CHANCE = Measure(
    "reward_above_chance", "(reward > midpoint) - (chance_0 + chance_1 + chance_2 + chance_3) / 4"
)

TRANSITION = Parameter(
    name="transition_probability",
    symbol="T",
    help="how often a choice leads to its usual state, as the learner knows.",
    default=0.7,
    valid=(0.5, 1),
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


def _transition_column(data: Dataset, settings: Settings) -> dict[str, Array]:
    rows = data.rows
    return {"common": np.where(rows["missed"], -1, rows["action"] == rows["s2"]).astype(np.int8)}


def _by_stay(*numbers: float) -> dict[str, float]:
    """Return a number for each of the four stay probabilities, by its name."""
    return dict(zip(STAY.cells, numbers, strict=True))


def _travel(row: Record, action: Value, values: Mapping[str, Value]) -> None:
    """Write the first choice, and the planet that it leads to."""
    row["action"], row["position"] = action, differ(same(row["stimuli_first"], 1), action)
    is_common = below(row["luck"][FLIGHT], values["transition_probability"])
    row["s2"] = select(is_common, action, 1 - action)


def _pay(row: Record, action2: Value, values: Mapping[str, Value]) -> None:
    """Write the second choice, and its reward."""
    row["action2"] = action2
    chance = pick(2 * row["s2"] + action2, [row[name] for name in reading.CHANCES])
    wins = below(row["luck"][PAYOUT], chance)
    row["reward"] = select(wins, values.get("high", 1), values.get("low", 0))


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
    row=ROW,
    columns=("action", "s2", "action2", "reward", *reading.CHANCES, "stimuli_first", "position"),
    derived=_transition_column,
    length=_length,
    draw=_draw,
    options=lambda _: 2,
    declared=(STAY, ABOVE_CHANCE),
    measures=(*STAY.cells, ABOVE_CHANCE.name),
    outcomes={
        "reward_above_chance": Outcome("Reward above chance", {"reward_above_chance": 1}),
        "reward_effect": Outcome("Stay effect of reward", _by_stay(0.5, 0.5, -0.5, -0.5)),
        "interaction": Outcome("Reward × transition effect", _by_stay(0.5, -0.5, -0.5, 0.5)),
    },
    layout=reading.LAYOUT,
    reading_rules=reading.RULES,
    data_findings=reading.transition_findings,
    choice_stages=(
        ChoiceStage("action", _travel, luck=FIRST_CHOICE),
        ChoiceStage("action2", _pay, luck=SECOND_CHOICE),
    ),
    baseline="daw-hybrid",
    responses=("action", "action2"),
    payouts=reading.CHANCES,
    human_means=_by_stay(0.763, 0.694, 0.634, 0.706),
    credit="90 people, Kool et al. 2016",
)
