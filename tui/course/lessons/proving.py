"""This module fills a step with the engine's numbers, judges answers, and proves claims."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from reward_lab.api.editing import EquationTexts, revised
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.findings import Finding
from reward_lab.scenarios.lessons.expressions import ROUNDING_ERROR
from reward_lab.scenarios.lessons.lesson import (
    Choice,
    CommonMistake,
    Goal,
    Lesson,
    LessonMark,
    LessonQuestion,
    LessonStep,
    SimulatedStudy,
)
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.course.lessons.quantities import Quantities, evaluate, fill

FEWEST_CHOICES = 3
MOST_IN_ONE_POSITION = 0.4  # the share of a lesson's right choices that one position may hold


def filled(step: LessonStep) -> LessonStep:
    """Return the step with numbers in place of the expressions in its texts, marks and answers.

    A goal's `explain` is filled with the numbers of the goal's solution.
    """
    quantities = Quantities(step.scenario, step.study)
    question, goal = step.question, step.goal
    if question:
        question = _filled_question(question, quantities)
    if goal:
        goal = replace(
            goal,
            ask=fill(goal.ask, quantities),
            hint=fill(goal.hint, quantities),
            now=fill(goal.now, quantities),
            explain=fill(goal.explain, quantities.of(solved(step))),
        )
    text, marks = fill(step.text, quantities), _filled_marks(step.marks, quantities)
    return replace(step, text=text, marks=marks, question=question, goal=goal)


def _filled_question(question: LessonQuestion, quantities: Quantities) -> LessonQuestion:
    return replace(
        question,
        ask=fill(question.ask, quantities),
        explain=fill(question.explain, quantities),
        choices=tuple(
            Choice(fill(each.text, quantities), fill(each.feedback, quantities), each.correct)
            for each in question.choices
        ),
        answer=_as_number(question.answer, quantities),
        mistakes=tuple(
            CommonMistake(_as_number(each.answer, quantities), fill(each.feedback, quantities))
            for each in question.mistakes
        ),
        marks=_filled_marks(question.marks, quantities),
    )


def _filled_marks(marks: Sequence[LessonMark], quantities: Quantities) -> tuple[LessonMark, ...]:
    return tuple(
        replace(
            mark,
            label=fill(mark.label, quantities),
            x=_as_number(mark.x, quantities),
            heights=tuple(_as_number(height, quantities) for height in mark.heights),
        )
        for mark in marks
    )


def _as_number(expression: str, quantities: Quantities) -> str:
    """Return the expression's value as text, at full precision. An empty one stays empty."""
    return repr(evaluate(expression, quantities)) if expression else ""


def placed(
    marks: Sequence[LessonMark], scenario: Scenario, study: SimulatedStudy | None
) -> tuple[LessonMark, ...]:
    """Return the marks filled for the student's own sliders, so that they move with the curves."""
    return _filled_marks(marks, Quantities(scenario, study))


def solved(step: LessonStep) -> Scenario:
    """Return the step's scenario with its goal's solution applied."""
    assert step.goal
    scenario = step.scenario
    if step.goal.equations:  # as if they were typed, so that the old rule stays in view
        typed = EquationTexts(*step.goal.equations)
        scenario = revised(scenario, 0, typed, scenario.experiment.learners)
    return scenario.with_values(step.goal.solution)


class GoalProgress(NamedTuple):
    """This says whether the student's settings meet a goal."""

    reached: bool
    words: str  # the goal's `explain` if it is reached, and otherwise its `now`


def progress_to_goal(step: LessonStep, scenario: Scenario) -> GoalProgress:
    """Test the step's goal on the student's own scenario."""
    assert step.goal
    quantities = Quantities(step.scenario, step.study).of(scenario)
    reached = _is_true(step.goal.test, quantities)
    return GoalProgress(reached, fill(step.goal.explain if reached else step.goal.now, quantities))


def verdict(question: LessonQuestion, answer: float) -> tuple[bool, str]:
    """Return whether an answer to a filled question is right, and the feedback for it.

    The answer is a choice's index, or a number. A number is right if it is within the question's
    tolerance of the true answer, and it is a common mistake if it is that near to one.
    """
    if question.choices:
        choice = question.choices[int(answer)]
        return choice.correct, choice.feedback

    def is_near(target: str) -> bool:
        return abs(answer - float(target)) <= question.tolerance + ROUNDING_ERROR

    if is_near(question.answer):
        return True, ""
    for mistake in question.mistakes:
        if is_near(mistake.answer):
            return False, mistake.feedback
    direction = "high" if answer > float(question.answer) else "low"
    return False, f"{answer:g} is too {direction}."


def _is_true(expression: str, quantities: Quantities) -> bool:
    value = evaluate(expression, quantities)
    return value != 0 and not math.isnan(value)


class _StepFault(NamedTuple):
    title: str
    reason: str


def prove(lesson: Lesson) -> list[Finding]:
    """Run every step. Return a problem for each fault, or else one note of what was proved."""
    problems = []
    for number, step in enumerate(lesson.steps, 1):
        try:
            faults = list(_step_faults(step))
        except InputError as error:
            faults = [_StepFault("it cannot be worked out", str(error))]
        problems += [Finding("problem", f"Step {number}: {f.title}", f.reason) for f in faults]
    if problems:
        return problems
    claims = sum(len(step.claims) for step in lesson.steps)
    goals = sum(step.goal is not None for step in lesson.steps)
    totals = f"Steps: {len(lesson.steps)}. Claims proved: {claims}. Goals reached: {goals}."
    return [Finding("note", "The lesson runs to its end", totals)]


def _step_faults(step: LessonStep) -> Iterator[_StepFault]:
    question = filled(step).question
    quantities = Quantities(step.scenario, step.study)
    quantities.named("trial")  # this fails if the step shows a trial that the task does not have
    for claim in step.claims:
        if not _is_true(claim, quantities):
            yield _StepFault("a claim is false", claim)
    if question and question.answer:
        yield from _answer_faults(question)
    if step.goal:
        yield from _goal_faults(step, step.goal, quantities)


def _answer_faults(question: LessonQuestion) -> Iterator[_StepFault]:
    if not math.isfinite(float(question.answer)):
        yield _StepFault("the answer is not a number", question.answer)
    for mistake in question.mistakes:
        is_right, _ = verdict(question, float(mistake.answer))
        if is_right:
            reason = f"{mistake.answer} is within the tolerance."
            yield _StepFault("a mistake would count as right", reason)


def _goal_faults(step: LessonStep, goal: Goal, quantities: Quantities) -> Iterator[_StepFault]:
    solution = solved(step)
    if _is_true(goal.test, quantities):
        yield _StepFault("the goal is met before anything is done", goal.test)
    if not _is_true(goal.test, quantities.of(solution)):
        yield _StepFault("the solution does not meet the goal", goal.test)
    if step.sliders is not None:
        # A parameter that the student's own equations introduce always gets a slider.
        typed = {p.name for p in solution.experiment.parameters if p.new}
        missing = ", ".join(sorted(set(goal.solution) - set(step.sliders) - typed))
        if missing:
            yield _StepFault("the solution needs a slider that is not shown", missing)


def guessable(lesson: Lesson) -> list[Finding]:
    """Return a caution for each way in which a student could pass by guessing."""
    cautions = []
    right_by_position: Counter[int] = Counter()
    for number, step in enumerate(lesson.steps, 1):
        choices = step.question.choices if step.question else ()
        right_by_position.update(at for at, choice in enumerate(choices, 1) if choice.correct)
        if 0 < len(choices) < FEWEST_CHOICES:
            title = f"Step {number} has only two choices"
            reason = "A guess is right half the time, and a second try is always right."
            remedy = "Add a third choice that a student might pick."
            cautions.append(Finding("caution", title, reason, remedy))
    total = right_by_position.total()
    for position, count in right_by_position.items():
        if count > max(1, MOST_IN_ONE_POSITION * total):
            title = f"Choice {position} is right too often"
            reason = f"Always pressing {position} gets {count} of {total} questions right."
            remedy = (
                f"Reorder them, so that no position holds more than {MOST_IN_ONE_POSITION:.0%}."
            )
            cautions.append(Finding("caution", title, reason, remedy))
    return cautions
