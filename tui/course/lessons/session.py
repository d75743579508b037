"""One sitting of a lesson. What a student does in it goes into their journal."""

import shlex
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.simulation.editing import with_range
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.lessons.lesson import Exercise, Lesson, Question, Step, with_equations
from reward_lab.tui.app.state.state import Framing, Pinned
from reward_lab.tui.course.lessons.marking import LEARNERS
from reward_lab.tui.course.lessons.progress import Attempt, Journal, Rule
from reward_lab.tui.course.lessons.proving import verdict


@dataclass
class Effort:
    """At one step's question or goal."""

    wrong: list[float] = field(default_factory=list)  # choices' indices, or numbers
    right: bool = False
    hinted: bool = False
    shown: bool = False  # the answer or solution was asked for
    highlighted: int | None = None  # none at first, so that a stray Enter is not an answer
    typed: str = ""
    cursor: int = 0


class LessonSession:
    def __init__(self, lesson: Lesson, journal: Journal, index: int | None = None) -> None:
        self.lesson, self.journal = lesson, journal
        self._efforts: defaultdict[int, Effort] = defaultdict(Effort)
        self._exercises = {exercise.step - 1: exercise for exercise in lesson.exercises}
        journal.begin(lesson)
        self.record = journal.records()[lesson.name]
        place = self.record.next_step if index is None else index
        self.go(place if place < len(lesson.steps) else 0)

    def go(self, index: int) -> None:
        self.index, self.step = index, _own(self.lesson.steps[index], self.record.rule)
        self.journal.reach(self.lesson, index)
        if self.step.goal:  # its sliders start again, and so may the student
            self.effort.shown = False

    @property
    def effort(self) -> Effort:
        return self._efforts[self.index]

    @property
    def exercise(self) -> Exercise | None:
        return self._exercises.get(self.index)

    @property
    def is_last(self) -> bool:
        return self.index == len(self.lesson.steps) - 1

    @property
    def is_asking(self) -> bool:
        return self.step.question is not None and not (self.effort.right or self.effort.shown)

    @property
    def is_open(self) -> bool:
        """Whether going on now would be skipping."""
        return self.exercise is not None and not (self.effort.right or self.effort.shown)

    def state_at(self, index: int) -> str:
        """done, retried, skipped or open; empty for a step with nothing to do."""
        exercise = self._exercises.get(index)
        return self.record.mark_of(exercise) if exercise else ""

    def answer(self, question: Question, answer: float) -> None:
        """`question` is filled."""
        is_right, feedback = verdict(question, answer)
        text = question.choices[int(answer)].text if question.choices else f"{answer:g}"
        self.effort.right = is_right
        self.effort.wrong += [] if is_right else [answer]
        self.note(Attempt("right" if is_right else "wrong", question.ask, text, feedback))

    def reach_goal(self, ask: str, experiment: Experiment) -> None:
        self.effort.right = True
        self.keep_rule(experiment)
        self.note(Attempt("right", ask))

    def keep_rule(self, experiment: Experiment) -> None:
        """For the later steps that take it up."""
        if self.step.goal and self.step.goal.equations:
            learner = experiment.learner
            self.record.rule = Rule(learner.start, learner.trial, dict(experiment.values))
            self.journal.keep_rule(self.lesson, self.record.rule)

    def note(self, attempt: Attempt) -> None:
        assert self.exercise
        self.journal.attempt(self.lesson, self.exercise, attempt)
        self.record = self.journal.records()[self.lesson.name]

    def finish(self) -> None:
        self.journal.reach(self.lesson, len(self.lesson.steps))
        self.record = self.journal.records()[self.lesson.name]

    def framing(self) -> Framing:
        return framing_of(self.lesson, self.step, self.is_asking)

    def command(self) -> str:
        return shlex.join(["reward-lab", "learn", self.lesson.name, "--step", str(self.index + 1)])


def _own(step: Step, rule: Rule | None) -> Step:
    """With the student's rule, if the step asks for it and it suits the step's task."""
    if step.own_rule and rule:
        with suppress(InputError):
            scenario = with_equations(step.scenario, rule.start, rule.trial)
            experiment, values = scenario.experiment, rule.values
            for new in (p for p in experiment.parameters if p.new and p.name in values):
                value = values[new.name]  # its slider may have been given a wider range
                experiment = with_range(
                    experiment, new.name, min(2 * value, 0), 2 * value if value > 1 else 1
                )
            known = {p.name: values[p.name] for p in experiment.parameters if p.name in values}
            return replace(
                step, scenario=replace(scenario, experiment=experiment.with_values(known))
            )
    return step


def framing_of(lesson: Lesson, step: Step, is_asking: bool) -> Framing:
    framing = Framing(
        lesson.title,
        step.sliders,
        step.arithmetic,
        frozenset(["sliders"] if step.sliders == () else []),
        marks=step.marks,
        lines=step.lines,
        without=step.without,
        heights=step.heights,
        study=step.study,
        beside=tuple(Pinned(*entry) for entry in step.beside),
    )
    if (question := step.question) is None:
        return framing
    if not is_asking:
        return replace(framing, marks=question.marks + step.marks)
    if (hide := question.hide) is None:
        # The other pages print their results as well as drawing them.
        is_drawn = step.scenario.view.page in ("trials", "group", "sweep")
        hide = ("sliders", "arithmetic", LEARNERS if is_drawn else "chart")
    return replace(framing, veiled=framing.veiled | set(hide), veiled_from=question.hide_from)
