"""One choice among 2 to 8 arms, each with a reward of its own."""

from reward_lab.engine.dataset import Dataset
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import HUGE
from reward_lab.engine.schedules import MAX_TRIALS, ArmPhase
from reward_lab.engine.task import CHOICE_NAMES, RESTART, Move, Outcome, Settings, Task, TaskSetting
from reward_lab.engine.tasks.bandit import reading, schedule, trials


def _derived(data: Dataset, settings: Settings) -> dict[str, Array]:
    fields = {"reward": "payouts", "expected": "chances"}
    arms = range(data.options or schedule.arms(settings))
    return {f"{n}_{arm}": data.rows[field][:, arm] for n, field in fields.items() for arm in arms}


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
    moves=(Move("action", trials.answer),),
    baseline="bandit-biases",
    responses=("action",),
    payouts=("payouts",),
)
