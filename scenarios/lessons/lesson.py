"""A lesson is a list of steps. Each shows a scenario and some text, and may set an exercise.

Texts may hold {expressions}, and so may a question's answer and a mark's place. They stay as
they were written here, until the engine's numbers are filled in for the screen.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.core.errors import unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range, Values
from reward_lab.engine.simulation.editing import edited
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.lessons.exercises import Exercise
from reward_lab.scenarios.scenario import Scenario

DEFAULT_TOLERANCE = 0.01

MarkKind: TypeAlias = Literal["point", "gap", "level", "curve", "line", "route", "bar"]


@dataclass(frozen=True)
class LessonMark:
    """A mark points at the thing on screen that the text is about."""

    kind: MarkKind
    of: str  # the key of a curve or a bar, the name that a line assigns, or a new bar's name
    label: str = ""
    x: str = ""  # an expression. If it is empty, the mark is at the step's trial
    heights: tuple[str, ...] = ()  # expressions: two for a gap, and one for a level or a point
    panel: str = ""  # if given, it marks only the charts that have these words in their title


@dataclass(frozen=True)
class Choice:
    """This is one of the answers that a question offers."""

    text: str
    feedback: str
    correct: bool


@dataclass(frozen=True)
class CommonMistake:
    """This is a wrong number that students often type, and what to tell them."""

    answer: str  # an expression
    feedback: str


@dataclass(frozen=True)
class LessonQuestion:
    """A question asks for a prediction. It has either `choices`, or a number as its `answer`."""

    ask: str
    explain: str
    choices: tuple[Choice, ...] = ()
    answer: str = ""  # an expression
    tolerance: float = DEFAULT_TOLERANCE  # how far from the answer, or a mistake, still counts
    mistakes: tuple[CommonMistake, ...] = ()
    # These keys are hidden until it is answered. None hides all that the learner does.
    hide: tuple[str, ...] | None = None
    hide_from: float | None = None  # the first trial to hide, or None to hide every trial
    marks: tuple[LessonMark, ...] = ()  # they appear once it is answered


@dataclass(frozen=True)
class Goal:
    """A goal asks the student to move sliders, or to change the equations, until a test holds."""

    ask: str
    test: str  # an expression, worked out with the student's own settings and equations
    solution: Values
    hint: str
    explain: str
    now: str  # a live reading of the number that the goal is about
    equations: tuple[str, ...] | None = None  # the solution's sections, if it needs typing


class StudyGroup(NamedTuple):
    """This is one group of a study's simulated people."""

    name: str
    people: int
    values: Values  # those that differ from the sliders
    spread: Mapping[str, Range]  # for some parameters, the range over which the people lie evenly


@dataclass(frozen=True)
class SimulatedStudy:
    """A study simulates people, and either estimates one parameter or compares two learners."""

    groups: tuple[StudyGroup, ...]
    shows: str = ""  # the parameter whose estimates are drawn
    free: tuple[str, ...] = ()  # the parameters that are fitted. If none is named, all are
    rival: Experiment | None = None  # if it is given, the study compares the two learners

    @property
    def names(self) -> Array:
        """This is the name of each person's group."""
        return np.array([group.name for group in self.groups for _ in range(group.people)])

    def among(self, name: str) -> Array:
        """Return for each person whether they are in the group. Everyone is in `everyone`."""
        if name == "everyone":
            return np.ones(len(self.names), bool)
        if name not in self.names:
            raise unknown("group", name, [group.name for group in self.groups])
        return np.asarray(self.names == name)


@dataclass(frozen=True, kw_only=True)
class LessonStep:
    """A step is one screen of a lesson. docs/lessons.md describes the keys that set each field."""

    scenario: Scenario
    text: str
    sliders: tuple[str, ...] | None  # the only ones to show, or None to show them all
    arithmetic: bool  # whether the trial's arithmetic is shown
    claims: tuple[str, ...]  # expressions that must be true for the text to be true
    question: LessonQuestion | None
    goal: Goal | None
    marks: tuple[LessonMark, ...] = ()
    lines: tuple[str, ...] = ()  # if given, only the arithmetic that assigns these names is shown
    without: tuple[str, ...] = ()  # the keys of curves and bars to leave out
    beside: tuple[tuple[str, Experiment], ...] = ()  # labelled runs to compare with
    study: SimulatedStudy | None = None  # it is drawn in place of the page
    own_rule: bool = False  # whether the student's last equations replace the step's
    editor: bool = False  # whether the equations are open for typing
    heights: tuple[float, ...] = ()  # the two ends of the first chart's y axis, if they are fixed
    title: str = ""  # in place of the first chart's own
    colours: tuple[tuple[str, str], ...] = ()  # the key of a curve, and the colour to give it
    panels: tuple[str, ...] = ()  # if given, the step's run and each other one has a titled panel


@dataclass(frozen=True)
class Lesson:
    """A lesson is a built-in one, or one that a lecturer wrote in a file."""

    name: str  # a built-in lesson's name, or a file's full path
    title: str
    corrects: str  # the truth that replaces the misconception
    steps: tuple[LessonStep, ...]
    terms: Mapping[str, str] = field(default_factory=dict)  # its additions to the glossary
    exercises: tuple[Exercise, ...] = ()


def with_equations(scenario: Scenario, start: str, trial: str, step: str | None = None) -> Scenario:
    """Return the scenario with these equations in place of its first learner's."""
    if step is None:
        step = scenario.experiment.learner.step
    return scenario.with_experiment(edited(scenario.experiment, start, trial, step=step))
