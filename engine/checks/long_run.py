"""Where a rule levels off on a steady schedule of rewards, and how fast."""

import math
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.equations.lower import FAULT
from reward_lab.engine.equations.plain import as_python
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.model import Model
from reward_lab.engine.tasks.schedules import Phase

SIMULATED_TRIALS = 2000
_NOTHING = 1e-12


class LongRun(NamedTuple):
    level: float  # NaN if the value never moves, or never stops growing
    half_life: float  # trials until the mean is half-way there
    pull: float = math.nan  # the share of the gap to that level that a trial closes, if constant


class _Rule:
    """A learner stepped by hand, through its plain Python."""

    def __init__(self, model: Model, values: Values) -> None:
        program = model.program("replay")
        self.code, self.cell = as_python(program), program.places[program.shown].first
        self.memory = model.memory(values, program.size).tolist()
        self.code.start(self._row(0), self.memory)
        changed = set(model.equations.blocks[1].assigned) & set(program.remembered)
        self.has_one_value = changed <= {program.shown} and not program.places[program.shown].shape

    def _row(self, reward: float) -> list[float]:
        return [reward if name == "reward" else 0.0 for name, _ in self.code.fields]

    def step(self, reward: float, value: float | None = None) -> float:
        if value is not None:
            self.memory[self.cell] = value
        self.code.trial(self._row(reward), self.memory)
        return math.nan if self.memory[FAULT] else float(self.memory[self.cell])


def applies(experiment: Experiment) -> bool:
    return experiment.task.phase is Phase and not experiment.inputs


def long_run(model: Model, values: Values, chance: float, size: float = 1.0) -> LongRun:
    """With a reward of `size` at probability `chance`, and otherwise 0.

    Exact where the update is a straight line in one remembered value, and otherwise simulated.
    """
    rule, points = _Rule(model, values), (0.0, 1.0, 0.17, 0.43, 0.71)
    means = [chance * rule.step(size, x) + (1 - chance) * rule.step(0, x) for x in points]
    slope = means[1] - means[0]
    if not rule.has_one_value or not all(
        abs(means[0] + slope * x - mean) < _NOTHING for x, mean in zip(points, means, strict=True)
    ):
        return _simulated(_Rule(model, values), chance, size)
    pull, kept = 1 - slope, abs(slope)
    if abs(pull) < _NOTHING:
        return LongRun(math.nan, math.inf, 0.0 if abs(means[0]) < _NOTHING else math.nan)
    half_life = math.inf if kept > 1 - _NOTHING else math.log(0.5, kept) if kept > _NOTHING else 0.0
    return LongRun(means[0] / pull, half_life, pull)


def _simulated(rule: _Rule, chance: float, size: float) -> LongRun:
    start = rule.memory[rule.cell]
    rewards = size * (np.random.default_rng(0).random(SIMULATED_TRIALS) < chance)
    path = np.array([rule.step(reward) for reward in rewards.tolist()])
    if not (np.abs(path) < 1e6).all() or (path == start).all():
        return LongRun(math.nan, math.inf, 0.0 if (path == start).all() else math.nan)
    early, late = path[SIMULATED_TRIALS // 2 :].reshape(2, -1).mean(axis=1)
    level = float(early + late) / 2
    if abs(late - early) > 0.1:
        return LongRun(math.nan, math.inf)
    return LongRun(level, float(np.argmax(np.abs(path - level) <= abs(start - level) / 2) + 1))


def long_run_forms(experiment: Experiment, values: Values) -> dict[str, float]:
    """Levels and half-lives, for lessons to quote."""
    forms: dict[str, float] = {}
    for model in experiment.models() if applies(experiment) else ():
        level, half_life, _ = long_run(model, values, 1)
        own = {"level": level, "half_life": half_life, "floor": long_run(model, values, 0).level}
        forms |= {f"{model.learner.name}_{name}": value for name, value in own.items()}
        forms |= own if len(experiment.learners) == 1 else {}
    return forms


def findings(experiment: Experiment, model: Model, values: Values) -> list[Finding]:
    """Any overshooting, and then where the learner levels off in each of the phases."""
    if not applies(experiment):
        return []
    regimes = {(1.0, 1.0): "with constant reward", (0.0, 1.0): "with no reward"}
    for phase in experiment.settings["phases"]:
        first, *rest = phase.numbers[:2]
        if phase.kind == "probability":
            regimes.setdefault(
                (first, rest[0]), f"with a reward of {rest[0]:g} on {first:.0%} of trials"
            )
        elif phase.kind == "reward" and 0 < first < 1:
            regimes[1.0, first] = f"with a constant reward of {first:g}"
    courses = {
        words: long_run(model, values, *regime) for regime, words in list(regimes.items())[:6]
    }
    sentences = [f"{words.capitalize()} it {_said(course)}." for words, course in courses.items()]
    title = model.learner.title
    found = [Finding("note", f"{title} {_said(next(iter(courses.values())))}", " ".join(sentences))]
    if (pull := max((c.pull for c in courses.values() if c.pull > 1 + _NOTHING), default=0)) > 0:
        reason = (
            f"One update moves it {pull:.3g} times the distance to its resting level, so it swings "
            "back and forth" + (", and never settles." if pull >= 2 else ".")
        )
        remedy = "Keep the rates that act on the old value at or below 1 in total."
        verb = "diverges" if pull >= 2 else "overshoots"
        found.insert(0, Finding("problem", f"{title} {verb}", reason, remedy))
    return found


def _said(course: LongRun) -> str:
    if math.isnan(course.level):
        return "does not move" if course.pull == 0 else "never comes to rest"
    if math.isinf(course.half_life):
        return f"does not settle at {course.level:.2f}"
    speed = f"{course.half_life:.1f} trials" if course.half_life >= 1 else "under 1 trial"
    return f"levels off at {course.level:.2f} (half-life {speed})"
