"""What a lesson is made of. Texts may hold {expressions}, which the engine fills in."""

import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from reward_lab.engine.core.parameters import Values
from reward_lab.engine.simulation.editing import edited
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.scenario import Scenario

if TYPE_CHECKING:  # it brings in all of fitting, which the first chart must not wait for
    from reward_lab.scenarios.lessons.study import SimulatedStudy


@dataclass(frozen=True)
class Mark:
    """Something on screen that the text points at."""

    kind: Literal["point", "gap", "level", "curve", "line"]
    of: str  # a curve or bar by its key, or for a line of arithmetic the name that it assigns
    label: str = ""
    # Expressions. With no `x`, the step's trial. A gap has two heights, and a level one.
    x: str = ""
    heights: tuple[str, ...] = ()


@dataclass(frozen=True)
class Choice:
    text: str
    feedback: str
    correct: bool


@dataclass(frozen=True)
class CommonMistake:
    answer: str  # an expression
    feedback: str


@dataclass(frozen=True)
class Question:
    """It has either choices, or an expression for its answer."""

    ask: str
    explain: str
    choices: tuple[Choice, ...] = ()
    answer: str = ""
    tolerance: float = 0.01
    mistakes: tuple[CommonMistake, ...] = ()
    hide: tuple[str, ...] | None = None  # until it is answered. None: all that the learner does
    hide_from: float | None = None  # the first trial to hide; None for all of them
    marks: tuple[Mark, ...] = ()  # added once it is answered


@dataclass(frozen=True)
class Goal:
    ask: str
    test: str  # an expression, checked against the student's own settings and equations
    solution: Values
    hint: str
    explain: str
    now: str  # a live reading of what the goal is about
    equations: tuple[str, str] | None = None  # the solution's start and trial, if it needs typing


@dataclass(frozen=True)
class Step:
    scenario: Scenario
    text: str
    sliders: tuple[str, ...] | None  # None: all of them
    arithmetic: bool
    claims: tuple[str, ...]  # expressions that the text relies on
    question: Question | None
    goal: Goal | None
    marks: tuple[Mark, ...] = ()
    lines: tuple[str, ...] = ()  # only the arithmetic that assigns these names; empty for all
    without: tuple[str, ...] = ()  # the keys of curves and bars to leave out
    beside: tuple[tuple[str, Experiment], ...] = ()  # labelled runs to compare with
    study: "SimulatedStudy | None" = None  # drawn in place of the page
    own_rule: bool = False  # whether the student's last equations stand in for the step's
    editor: bool = False  # whether the equations are open for typing
    heights: tuple[float, ...] = ()  # the ends of the first chart's y axis


class Exercise(NamedTuple):
    """A question or a goal, as progress and reports know it."""

    key: str  # from its wording, so that it survives steps being added before it
    step: int  # from 1
    kind: str


@dataclass(frozen=True)
class Lesson:
    name: str  # a built-in's name, or a file's full path
    title: str
    corrects: str  # the truth that replaces the misconception
    steps: tuple[Step, ...]
    terms: Mapping[str, str] = field(default_factory=dict)  # its own, beside the glossary's

    @property
    def exercises(self) -> tuple[Exercise, ...]:
        seen: Counter[str] = Counter()
        found = []
        for number, step in enumerate(self.steps, 1):
            if asked := step.question or step.goal:
                seen[asked.ask] += 1
                key = zlib.crc32(f"{asked.ask} {seen[asked.ask]}".encode(errors="replace"))
                found.append(
                    Exercise(f"x{key:08x}", number, "question" if step.question else "goal")
                )
        return tuple(found)


def with_equations(scenario: Scenario, start: str, trial: str) -> Scenario:
    return scenario.with_experiment(edited(scenario.experiment, start, trial))
