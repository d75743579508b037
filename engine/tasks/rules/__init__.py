"""Three update rules that track one value each on a reward schedule."""

from dataclasses import replace

import numpy as np

from reward_lab.engine.data.columns import REWARD
from reward_lab.engine.data.table import Table
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import Parameter
from reward_lab.engine.schedules import phase_starts
from reward_lab.engine.task import RESTART, Outcome, Settings, Task, TaskSetting
from reward_lab.engine.tasks.rules import findings, kernels


def _parameter(name: str, symbol: str, default: float, step: float, help: str) -> Parameter:
    learner, _, short = name.partition(".")
    parameter = Parameter(name, symbol, help, default, step=step, group=learner)
    return parameter if short in ("alpha", "bias") else replace(parameter, aliases=(short,))


PARAMETERS = (
    _parameter("wm.alpha_pos", "α₊", 0.1, 0.02, "how far one reward moves working memory."),
    _parameter("wm.alpha_neg", "α₋", 0.1, 0.02, "how far one omission moves working memory."),
    _parameter("wm.phi", "φ", 0.1, 0.02, "forgetting: the pull back to 0.5 on every trial."),
    _parameter("rl.alpha", "α", 0.1, 0.02, "the share of each surprise that RL takes in."),
    _parameter("rl.bias", "bias", 1, 0.05, "how much an omission counts (1 = fully)."),
    _parameter("habit.alpha", "α", 0.1, 0.02, "how fast the habit builds."),
    _parameter("habit.bias", "bias", 0.1, 0.05, "how much an omission counts (1 = fully)."),
    _parameter("habit.r0", "r0", 1, 0.05, "what an omission is worth (0 in plain RL)."),
)


def _draw(settings: Settings, rng: np.random.Generator, rows: Array) -> None:
    phases = settings["phases"]
    rows["trial"] += settings["first_trial"]
    for phase, start, stream in zip(
        phases, phase_starts(phases), rng.spawn(len(phases)), strict=False
    ):
        part = rows[:, start : start + phase.trials]
        part["reward"], part["expected"] = phase.draw(stream, len(rows))


def _decode(table: Table, rows: Array) -> None:
    rows["missed"] = table.missed(codes=(), numbers=("reward",))
    rewards = table.bounded("reward", 0, 1, ~rows["missed"])
    rows["reward"] = rows["expected"] = np.where(rows["missed"], np.nan, rewards)


TASK = Task(
    name="rules",
    title="three update rules",
    parameters=PARAMETERS,
    settings={"first_trial": TaskSetting(0, (-1e9, 1e9)), "restart": RESTART},
    scheduled=True,
    row=kernels.ROW,
    columns=("reward", *kernels.LEARNERS),
    terms=kernels.TERMS,
    length=lambda settings: sum(phase.trials for phase in settings["phases"]),
    draw=_draw,
    loop=kernels.loop,
    tally=kernels.tally,
    measures=kernels.MEASURES,
    outcomes={
        f"{learner}_{measure}": Outcome(
            f"{name}: {measure.replace('_', ' ')}", {f"{learner}_{measure}": 1}, learner
        )
        for measure in ("tracking_error", "final_value")
        for learner, name in findings.NAMES.items()
    },
    layout=(REWARD._replace(generated=False, unless=()),),
    decode=_decode,
    findings=findings.findings,
    inert=findings.inert,
    closed_forms=findings.closed_forms,
)
