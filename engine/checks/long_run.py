"""Where a rule levels off on a steady schedule of rewards, and how fast it gets there.

If the expected update is a straight line in one remembered value, E[x′] = a + b·x, then the
level is a / (1 − b), and the half-life is ln ½ / ln |b|. Any other rule is simulated.
"""

import math
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.equations.memory import FAULT
from reward_lab.engine.equations.plain_source import as_python
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.model import Model
from reward_lab.engine.tasks.schedules import Phase

SIMULATED_TRIALS = 2000
DIVERGED = 1e6
STILL_DRIFTING = 0.1  # between the means of a simulation's last two quarters
MOST_SCHEDULES = 6  # that a finding describes
_ROUNDING_ERROR = 1e-12
_STRAIGHTNESS_TESTED_AT = (0.17, 0.43, 0.71)


class LongRun(NamedTuple):
    """What a rule's value does on one schedule."""

    level: float  # NaN if the value never moves, or never comes to rest
    half_life: float  # trials until the mean is half-way there
    pull: float = math.nan  # the share of the gap to the level that each trial closes, if constant


_NEVER_MOVES = LongRun(math.nan, math.inf, pull=0.0)
_NEVER_RESTS = LongRun(math.nan, math.inf)


class _SteppedRule:
    """A learner that is run one trial at a time, from any value, through its plain Python."""

    def __init__(self, model: Model, values: Values) -> None:
        program = model.program("replay")
        self._code, self._cell = as_python(program), program.places[program.shown].first
        self._memory = model.memory(values, program.size).tolist()
        self._code.start(self._row(0), self._memory)
        _, trial = model.equations.blocks
        changed = set(trial.assigned) & set(program.remembered)
        self.has_one_value = changed <= {program.shown} and not program.places[program.shown].shape

    @property
    def value(self) -> float:
        """The shown value, or NaN once the equations have failed."""
        return math.nan if self._memory[FAULT] else float(self._memory[self._cell])

    def step(self, reward: float, from_value: float | None = None) -> float:
        """Run one trial, and return the value after it."""
        if from_value is not None:
            self._memory[self._cell] = from_value
        self._code.trial(self._row(reward), self._memory)
        return self.value

    def _row(self, reward: float) -> list[float]:
        return [reward if name == "reward" else 0.0 for name, _ in self._code.fields]


def applies(experiment: Experiment) -> bool:
    """Return whether the learners see nothing but a schedule of rewards."""
    return experiment.task.phase is Phase and not experiment.inputs


def long_run(model: Model, values: Values, chance: float, size: float = 1.0) -> LongRun:
    """Return what the rule does if the reward is `size` with this chance, and otherwise 0."""
    rule = _SteppedRule(model, values)

    def expected_after(value: float) -> float:
        return chance * rule.step(size, value) + (1 - chance) * rule.step(0, value)

    intercept = expected_after(0)
    slope = expected_after(1) - intercept
    is_straight = all(
        abs(intercept + slope * value - expected_after(value)) < _ROUNDING_ERROR
        for value in _STRAIGHTNESS_TESTED_AT
    )
    if not (rule.has_one_value and is_straight):
        return _simulated(_SteppedRule(model, values), chance, size)
    pull = 1 - slope
    if abs(pull) < _ROUNDING_ERROR:
        return _NEVER_MOVES if abs(intercept) < _ROUNDING_ERROR else _NEVER_RESTS
    if abs(slope) > 1 - _ROUNDING_ERROR:
        half_life = math.inf
    elif abs(slope) > _ROUNDING_ERROR:
        half_life = math.log(0.5, abs(slope))
    else:
        half_life = 0.0
    return LongRun(intercept / pull, half_life, pull)


def _simulated(rule: _SteppedRule, chance: float, size: float) -> LongRun:
    start = rule.value
    rewards = size * (np.random.default_rng(0).random(SIMULATED_TRIALS) < chance)
    path = np.array([rule.step(reward) for reward in rewards.tolist()])
    if (path == start).all():
        return _NEVER_MOVES
    if not (np.abs(path) < DIVERGED).all():
        return _NEVER_RESTS
    _, _, third_quarter, last_quarter = path.reshape(4, -1).mean(axis=1)
    if abs(last_quarter - third_quarter) > STILL_DRIFTING:
        return _NEVER_RESTS
    level = float(third_quarter + last_quarter) / 2
    is_half_way = np.abs(path - level) <= abs(start - level) / 2
    return LongRun(level, half_life=float(np.argmax(is_half_way) + 1))


def long_run_forms(experiment: Experiment, values: Values) -> dict[str, float]:
    """Return each learner's `level`, `half_life` and `floor` by name, for lessons to quote."""
    if not applies(experiment):
        return {}
    forms: dict[str, float] = {}
    for model in experiment.models():
        rewarded, unrewarded = long_run(model, values, 1), long_run(model, values, 0)
        own = {"level": rewarded.level, "half_life": rewarded.half_life, "floor": unrewarded.level}
        forms |= {f"{model.learner.name}_{name}": value for name, value in own.items()}
        if len(experiment.learners) == 1:
            forms |= own
    return forms


def findings(experiment: Experiment, model: Model, values: Values) -> list[Finding]:
    """Return any overshooting, and then a note of where the learner levels off in each phase."""
    if not applies(experiment):
        return []
    courses, sentences = [], []
    for (chance, size), schedule in list(_schedules(experiment).items())[:MOST_SCHEDULES]:
        courses.append(long_run(model, values, chance, size))
        sentences.append(f"With {schedule} it {_in_words(courses[-1])}.")
    learner = model.learner.title
    note = Finding("note", f"{learner} {_in_words(courses[0])}", " ".join(sentences))
    overshoots = [course.pull for course in courses if course.pull > 1 + _ROUNDING_ERROR]
    if not overshoots:
        return [note]
    pull = max(overshoots)
    verb, ending = ("diverges", ", and never settles") if pull >= 2 else ("overshoots", "")
    reason = (
        f"One update moves it {pull:.3g} times the distance to its resting level, so it swings "
        f"back and forth{ending}."
    )
    remedy = "Keep the rates that act on the old value at or below 1 in total."
    return [Finding("problem", f"{learner} {verb}", reason, remedy), note]


def _schedules(experiment: Experiment) -> dict[tuple[float, float], str]:
    """Describe each steady schedule by its reward's (chance, size). Constant reward is first."""
    schedules = {(1.0, 1.0): "constant reward", (0.0, 1.0): "no reward"}
    for phase in experiment.settings["phases"]:
        if phase.kind == "probability":
            chance, size, *_ = phase.numbers
            schedules.setdefault((chance, size), f"a reward of {size:g} on {chance:.0%} of trials")
        elif phase.kind == "reward" and 0 < phase.numbers[0] < 1:
            size = phase.numbers[0]
            schedules[1.0, size] = f"a constant reward of {size:g}"
    return schedules


def _in_words(course: LongRun) -> str:
    if math.isnan(course.level):
        return "does not move" if course.pull == 0 else "never comes to rest"
    if math.isinf(course.half_life):
        return f"does not settle at {course.level:.2f}"
    speed = f"{course.half_life:.1f} trials" if course.half_life >= 1 else "under 1 trial"
    return f"levels off at {course.level:.2f} (half-life {speed})"
