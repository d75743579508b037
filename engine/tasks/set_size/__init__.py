"""The set-size task."""

import math

import numpy as np

from reward_lab.engine.learner import Variant
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import Parameter
from reward_lab.engine.priors import Prior
from reward_lab.engine.task import Choices, Outcome, Settings, Task, TaskSetting
from reward_lab.engine.tasks.set_size import batches, findings, humans, kernels, reading

_LOW, _MIDDLE, _HIGH = (Prior("beta", shape) for shape in ((1.2, 4), (2, 2), (4, 1.2)))
PARAMETERS = (
    Parameter("learning_rate", "α", "how fast the slow process learns.", 0.05,
              step=0.01, label="slow", aliases=("alpha",), prior=_LOW, plausible=(0.02, 0.2)),
    Parameter("stickiness", "sticky", "a bonus for the last action, whatever the stimulus.", 0,
              (-1, 1), step=0.01, prior=Prior("normal", (0, 0.1)), plausible=(-0.03, 0.05)),
    Parameter("wm_weight", "wm weight", "reliance on working memory when the set fits.", 0.97,
              step=0.01, prior=_HIGH, plausible=(0.7, 1)),
    Parameter("wm_decay", "wm decay", "how much of working memory fades on every trial.", 0.14,
              step=0.01, aliases=("decay", "phi"), prior=_LOW, plausible=(0.02, 0.3)),
    Parameter("lapse", "lapse", "the share of choices that are pure guesses.", 0.02,
              step=0.01, prior=_LOW, plausible=(0, 0.08)),
    Parameter("wm_bias", "wm bias", "how much working memory learns from an error.", 0.44,
              prior=_MIDDLE, plausible=(0.1, 1)),
    Parameter("slow_bias", "slow bias", "how much the slow process learns from an error.", 0.44,
              prior=_MIDDLE, plausible=(0.1, 1)),
    Parameter("r0", "r0", "what an error is worth to the slow process: 0 is RL, 1 a habit.", 1,
              step=0.1, prior=_MIDDLE),
    Parameter("capacity", "capacity", "how many stimuli working memory can hold.", 3,
              (2, 5), step=1, integer=True),
)  # fmt: skip
_SHARED_BIAS = {"slow_bias": "wm_bias"}
_UNBIASED = {"wm_bias": 1, "slow_bias": 1}
VARIANTS = (
    Variant("wm-habit", {"r0": 1}, _SHARED_BIAS),
    Variant("wm-free-r0", _UNBIASED),
    Variant("wm-rl-gains", {"r0": 0, "slow_bias": 0}),
    Variant("wm-rl", {"r0": 0}, _SHARED_BIAS),
    Variant("wm-rl-unbiased", {"r0": 0, **_UNBIASED}),
)


def _draw(settings: Settings, rng: np.random.Generator, rows: Array) -> None:
    agents, start, presentations = len(rows), 0, settings["presentations"]
    draws = rng.random((*rows.shape, 3))
    rows["luck"] = draws[..., 0]
    for block, size in enumerate(settings["set_sizes"] * settings["repeats"]):
        trials = slice(start, start + size * presentations)
        # Every stimulus comes up once, in a fresh order, before any comes up again.
        order = draws[:, trials, 1].reshape(agents, presentations, size).argsort(axis=2)
        stimuli = order.reshape(agents, -1)
        answers = (draws[:, start : start + size, 2] * kernels.ACTIONS).astype(int)
        part = rows[:, trials]
        part["block"], part["set_size"], part["stimulus"] = block + 1, size, stimuli
        part["correct_action"] = np.take_along_axis(answers, stimuli, axis=1)
        start = trials.stop


TASK = Task(
    name="set-size",
    title="set-size task",
    parameters=PARAMETERS,
    settings={
        "set_sizes": TaskSetting((6, 2, 4, 3, 5), (1, kernels.MAX_SET_SIZE)),
        "repeats": TaskSetting(3, (1, 10_000)),
        "presentations": TaskSetting(12, (1, 1_000)),
    },
    restarts="block",
    row=kernels.ROW,
    columns=("block", "set_size", "stimulus", "correct_action", "action", "reward"),
    terms=kernels.TERMS,
    length=lambda settings: (
        sum(settings["set_sizes"]) * settings["repeats"] * settings["presentations"]
    ),
    draw=_draw,
    loop=kernels.loop,
    tally=kernels.tally,
    measures=kernels.MEASURES,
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
    findings=findings.findings,
    inert=findings.inert,
    choices=Choices(
        likelihood=batches.likelihood,
        variants=VARIANTS,
        guessing_nll=math.log(kernels.ACTIONS),
        responses=("action",),
        moves=("action",),
        respond=lambda row, moves, _: kernels.respond(row, moves[0]),
        payouts=("correct_action",),
        starts=8,
        humans=humans.MEANS,
        credit="79 people, Collins & Frank 2012",
    ),
)
