"""One sitting of a lesson: the step on screen, and the student's answer as it is being given.

What the student does goes into their journal.
"""

import shlex
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace

from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.parameters import typed_number
from reward_lab.engine.simulation.editing import with_range
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.lessons.exercises import Exercise
from reward_lab.scenarios.lessons.lesson import (
    Lesson,
    LessonQuestion,
    LessonStep,
    with_equations,
)
from reward_lab.tui.course.lessons.progress import Attempt, Journal, StudentRule
from reward_lab.tui.course.lessons.proving import verdict

LONGEST_ANSWER = 20  # characters
_NUMBER_KEYS = ("enter", "backspace", "delete", "left", "right", *"0123456789.,+-−/%")


def answer_keys(question: LessonQuestion) -> tuple[str, ...]:
    """Return the keys that go to a question, and not to the lab."""
    if not question.choices:
        return _NUMBER_KEYS
    digits = [str(number) for number in range(1, len(question.choices) + 1)]
    return ("enter", "up", "down", *digits)


@dataclass
class StepEffort:
    """What the student has done so far about one step's question or goal."""

    wrong: list[float] = field(default_factory=list)  # the indices of choices, or typed numbers
    right: bool = False
    hinted: bool = False
    shown: bool = False  # whether they asked for the answer or the solution
    highlighted: int | None = None  # no choice is at first, so that a stray Enter is no answer
    typed: str = ""
    cursor: int = 0  # in what is typed

    @property
    def is_over(self) -> bool:
        return self.right or self.shown

    def press(self, question: LessonQuestion, key: str) -> float | None:
        """Take one of the question's `answer_keys`. Return the answer, if the key gives one."""
        if question.choices:
            return self._pick(key, len(question.choices))
        if key == "enter" and self.typed:
            return self._submit()
        self._edit(key)
        return None

    def _pick(self, key: str, count: int) -> int | None:
        current = self.highlighted
        if key == "down":
            self.highlighted = 0 if current is None else (current + 1) % count
        elif key == "up":
            self.highlighted = count - 1 if current is None else (current - 1) % count
        else:
            self.highlighted = None
            return current if key == "enter" else int(key) - 1
        return None

    def _submit(self) -> float:
        with located("Your answer"):
            number = typed_number(self.typed.removesuffix("%"))
        if self.typed.endswith("%"):
            number /= 100
        self.typed, self.cursor = "", 0
        return number

    def _edit(self, key: str) -> None:
        before, after = self.typed[: self.cursor], self.typed[self.cursor :]
        if key == "backspace":
            before = before[:-1]
        elif key == "delete":
            after = after[1:]
        elif key == "left":
            before, after = before[:-1], before[-1:] + after
        elif key == "right":
            before, after = before + after[:1], after[1:]
        elif len(key) == 1 and len(self.typed) < LONGEST_ANSWER:
            before += key
        self.typed, self.cursor = before + after, len(before)


class LessonSession:
    """A student's way through one lesson. With no `index`, it resumes where they stopped."""

    def __init__(self, lesson: Lesson, journal: Journal, index: int | None = None) -> None:
        self.lesson, self.journal = lesson, journal
        self._efforts: defaultdict[int, StepEffort] = defaultdict(StepEffort)
        self._exercises = {exercise.step - 1: exercise for exercise in lesson.exercises}
        journal.begin(lesson)
        self.record = journal.records()[lesson.name]
        if index is None:
            index = self.record.next_step
        self.go(index if index < len(lesson.steps) else 0)

    def go(self, index: int) -> None:
        """Go to a step, counted from 0."""
        self.index = index
        self.step = _with_students_rule(self.lesson.steps[index], self.record.rule)
        self.journal.reach(self.lesson, index)
        if self.step.goal:  # its sliders start again, and so may the student
            self.effort.shown = False

    @property
    def effort(self) -> StepEffort:
        return self._efforts[self.index]

    @property
    def exercise(self) -> Exercise | None:
        return self._exercises.get(self.index)

    @property
    def is_last(self) -> bool:
        return self.index == len(self.lesson.steps) - 1

    @property
    def is_asking(self) -> bool:
        """Whether a question is waiting for its answer."""
        return self.step.question is not None and not self.effort.is_over

    @property
    def is_open(self) -> bool:
        """Whether a question or a goal is waiting, so that going on now would be skipping."""
        return self.exercise is not None and not self.effort.is_over

    def state_at(self, index: int) -> str:
        """Return "done", "retried", "skipped" or "open", or "" for a step with nothing to do."""
        exercise = self._exercises.get(index)
        return self.record.mark_of(exercise) if exercise else ""

    def answer(self, question: LessonQuestion, answer: float) -> None:
        """Judge and record an answer. The question's numbers have been filled in."""
        is_right, feedback = verdict(question, answer)
        text = question.choices[int(answer)].text if question.choices else f"{answer:g}"
        self.effort.right = is_right
        if not is_right:
            self.effort.wrong.append(answer)
        self.note(Attempt("right" if is_right else "wrong", question.ask, text, feedback))

    def reach_goal(self, ask: str, experiment: Experiment) -> None:
        self.effort.right = True
        self.keep_rule(experiment)
        self.note(Attempt("right", ask))

    def keep_rule(self, experiment: Experiment) -> None:
        """Record the equations that met a goal, for the later steps that take them up."""
        if self.step.goal and self.step.goal.equations:
            learner = experiment.learner
            self.record.rule = StudentRule(learner.start, learner.trial, dict(experiment.values))
            self.journal.keep_rule(self.lesson, self.record.rule)

    def note(self, attempt: Attempt) -> None:
        """Record an attempt at this step's question or goal."""
        assert self.exercise
        self.journal.attempt(self.lesson, self.exercise, attempt)
        self.record = self.journal.records()[self.lesson.name]

    def finish(self) -> None:
        self.journal.reach(self.lesson, len(self.lesson.steps))
        self.record = self.journal.records()[self.lesson.name]

    def command(self) -> str:
        """Return the command that opens this step."""
        return shlex.join(["reward-lab", "learn", self.lesson.name, "--step", str(self.index + 1)])


def _with_students_rule(step: LessonStep, rule: StudentRule | None) -> LessonStep:
    """Put the student's rule into a step, if the step asks for it and it suits the step's task."""
    if not (step.own_rule and rule):
        return step
    with suppress(InputError):
        scenario = with_equations(step.scenario, rule.start, rule.trial)
        experiment = scenario.experiment
        values = {
            p.name: rule.values[p.name] for p in experiment.parameters if p.name in rule.values
        }
        for name in [p.name for p in experiment.parameters if p.new and p.name in values]:
            # A new slider runs from 0 to 1, but the student may have widened it.
            value = values[name]
            high = 2 * value if value > 1 else 1
            experiment = with_range(experiment, name, min(2 * value, 0), high)
        return replace(step, scenario=replace(scenario, experiment=experiment.with_values(values)))
    return step
