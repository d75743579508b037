"""What a lesson is made of. Texts may hold {expressions}, which the engine fills in."""

from dataclasses import dataclass

from reward_lab.engine.parameters import Values
from reward_lab.scenarios.scenario import Scenario


@dataclass(frozen=True)
class Choice:
    text: str
    feedback: str
    correct: bool


@dataclass(frozen=True)
class Mistake:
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
    mistakes: tuple[Mistake, ...] = ()


@dataclass(frozen=True)
class Goal:
    ask: str
    test: str  # an expression, checked against the learner's own settings
    solution: Values
    hint: str
    explain: str
    now: str  # a live reading of what the goal is about


@dataclass(frozen=True)
class Step:
    scenario: Scenario
    text: str
    sliders: tuple[str, ...] | None  # None: all of them
    arithmetic: bool
    claims: tuple[str, ...]  # expressions that the text relies on
    question: Question | None
    goal: Goal | None


@dataclass(frozen=True)
class Lesson:
    name: str  # a built-in's name, or a file's full path
    title: str
    corrects: str  # the truth that replaces the misconception
    steps: tuple[Step, ...]
