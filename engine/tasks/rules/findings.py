"""Where each rule levels off, how fast, and whether it stays in range: all in closed form."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from reward_lab.engine.dataset import Scale
from reward_lab.engine.findings import Finding
from reward_lab.engine.parameters import Values
from reward_lab.engine.schedules import Phase
from reward_lab.engine.task import Settings
from reward_lab.engine.tasks.rules.kernels import (
    LEARNERS,
    START,
    biased_rate,
    habit_target,
    wm_rate,
)

NAMES = {"wm": "Working memory", "rl": "RL", "habit": "Habit"}


class LongRun(NamedTuple):
    level: float  # NaN if the value never moves
    half_life: float  # trials until the mean is half-way there


def long_run(learner: str, values: Values, chance: float, size: float = 1.0) -> LongRun:
    """With a reward of `size` at probability `chance`, and otherwise 0."""
    forgetting = values["wm.phi"] if learner == "wm" else 0.0
    pull, weighted = forgetting, forgetting * START
    for share, reward in (chance, size), (1 - chance, 0.0):
        if learner == "wm":
            rate = wm_rate(reward, values["wm.alpha_pos"], values["wm.alpha_neg"])
        else:
            rate = biased_rate(reward, values[f"{learner}.alpha"], values[f"{learner}.bias"])
        target = habit_target(reward, values["habit.r0"]) if learner == "habit" else reward
        pull, weighted = pull + share * rate, weighted + share * rate * target
    kept = abs(1 - pull)
    half_life = math.inf if kept >= 1 else math.log(0.5) / math.log(kept) if kept else 0.0
    return LongRun(weighted / pull if pull else math.nan, half_life)


def closed_forms(values: Values) -> dict[str, float]:
    forms = {}
    for learner in LEARNERS:
        forms[f"{learner}_level"], forms[f"{learner}_half_life"] = long_run(learner, values, 1)
        forms[f"{learner}_floor"] = long_run(learner, values, 0).level
    return forms


def findings(values: Values, settings: Settings, scale: Scale) -> list[Finding]:
    return _instability(values) + [
        _levels(learner, values, settings["phases"]) for learner in LEARNERS
    ]


def _instability(values: Values) -> list[Finding]:
    sums = {
        "α₊ + φ": values["wm.alpha_pos"] + values["wm.phi"],
        "α₋ + φ": values["wm.alpha_neg"] + values["wm.phi"],
    }
    name = max(sums, key=sums.__getitem__)
    remedy = "Keep α₊ + φ and α₋ + φ at or below 1."
    if min(sums.values()) >= 2:
        reason = (
            "With α = φ = 1 each update mirrors the old value instead of shrinking it, so it never "
            "settles, and alternating rewards push it outwards without limit."
        )
        return [Finding("problem", "Working memory diverges: α + φ = 2", reason, remedy)]
    if sums[name] > 1 + 1e-12:
        reason = (
            "Learning and forgetting both act on the old value, so together they carry it past "
            "its resting level. It swings back and forth, and can leave 0 to 1."
        )
        title = f"Working memory overshoots: {name} = {sums[name]:g}, above 1"
        return [Finding("problem", title, reason, remedy)]
    return []


def _levels(learner: str, values: Values, phases: Sequence[Phase]) -> Finding:
    regimes = {(1.0, 1.0): "with constant reward", (0.0, 1.0): "with no reward"}
    for phase in phases:
        if phase.kind == "probability":
            chance, size = phase.numbers
            regimes.setdefault(
                (chance, size), f"with a reward of {size:g} on {chance:.0%} of trials"
            )
        elif phase.kind == "reward" and 0 < phase.numbers[0] < 1:
            regimes[1.0, phase.numbers[0]] = f"with a constant reward of {phase.numbers[0]:g}"
    sentences = [
        f"{words.capitalize()} it {_course(long_run(learner, values, *regime))}."
        for regime, words in list(regimes.items())[:6]
    ]
    title = f"{NAMES[learner]} {_course(long_run(learner, values, 1))}"
    return Finding("note", title, " ".join(sentences))


def _course(course: LongRun) -> str:
    if math.isnan(course.level):
        return "does not move"
    if math.isinf(course.half_life):
        return f"does not settle at {course.level:.2f}"
    speed = f"{course.half_life:.1f} trials" if course.half_life >= 1 else "under 1 trial"
    return f"levels off at {course.level:.2f} (half-life {speed})"


def inert(values: Values) -> dict[str, str]:
    reasons = {}
    for learner in ("rl", "habit"):
        if values.get(f"{learner}.alpha") == 0:
            reasons[f"{learner}.bias"] = f"{learner}.alpha is 0, so that learner never learns"
    for name in ("habit.bias", "habit.alpha"):
        if values.get(name) == 0:
            reasons["habit.r0"] = f"{name} is 0, so omissions change nothing"
    return reasons
