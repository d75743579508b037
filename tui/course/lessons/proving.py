"""Filling a step with the engine's numbers, and proving that what a lesson says is so."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.findings import Finding
from reward_lab.scenarios.drafts import Texts
from reward_lab.scenarios.lessons.expressions import evaluate, fill
from reward_lab.scenarios.lessons.lesson import Choice, CommonMistake, Lesson, Mark, Question, Step
from reward_lab.scenarios.lessons.quantities import Quantities
from reward_lab.scenarios.lessons.study import SimulatedStudy
from reward_lab.scenarios.revising import revised
from reward_lab.scenarios.scenario import Scenario

FEWEST_CHOICES = 3
MOST_IN_ONE_PLACE = 0.4


def filled(step: Step) -> Step:
    """The step with numbers in its texts and answers. A goal's `explain` is of its solution."""
    now = Quantities(step.scenario, step.study)
    question, goal = step.question, step.goal
    if question:
        question = replace(
            question,
            ask=fill(question.ask, now),
            explain=fill(question.explain, now),
            choices=tuple(
                Choice(fill(c.text, now), fill(c.feedback, now), c.correct)
                for c in question.choices
            ),
            answer=question.answer and repr(evaluate(question.answer, now)),
            mistakes=tuple(
                CommonMistake(repr(evaluate(mistake.answer, now)), fill(mistake.feedback, now))
                for mistake in question.mistakes
            ),
            marks=_placed(question.marks, now),
        )
    if goal:
        ask, hint, reading = (fill(text, now) for text in (goal.ask, goal.hint, goal.now))
        explain = fill(goal.explain, now.of(solved(step)))
        goal = replace(goal, ask=ask, hint=hint, now=reading, explain=explain)
    marks = _placed(step.marks, now)
    return replace(step, text=fill(step.text, now), question=question, goal=goal, marks=marks)


def solved(step: Step) -> Scenario:
    goal = step.goal
    assert goal
    scenario = step.scenario
    if goal.equations:  # as if they were typed, so that the rule as it was stays in view
        scenario = revised(scenario, 0, Texts(*goal.equations), scenario.experiment.learners)
    return scenario.with_values(goal.solution)


def placed(
    marks: Sequence[Mark], scenario: Scenario, study: SimulatedStudy | None
) -> tuple[Mark, ...]:
    """With numbers for their expressions. Marks follow the sliders, as the curves do."""
    return _placed(marks, Quantities(scenario, study))


def _placed(marks: Sequence[Mark], now: Quantities) -> tuple[Mark, ...]:
    return tuple(
        replace(
            mark,
            label=fill(mark.label, now),
            x=mark.x and repr(evaluate(mark.x, now)),
            heights=tuple(repr(evaluate(height, now)) for height in mark.heights),
        )
        for mark in marks
    )


class GoalProgress(NamedTuple):
    reached: bool
    words: str  # the goal's `explain` if it is reached, or else its `now`


def progress_to_goal(step: Step, scenario: Scenario) -> GoalProgress:
    assert step.goal
    now = Quantities(scenario, step.study)
    reached = _holds(step.goal.test, now)
    return GoalProgress(reached, fill(step.goal.explain if reached else step.goal.now, now))


def verdict(question: Question, answer: float) -> tuple[bool, str]:
    """Whether a choice's index, or a number, answers a filled question, and the feedback."""
    if question.choices:
        choice = question.choices[int(answer)]
        return choice.correct, choice.feedback

    def near(target: str) -> bool:
        return abs(answer - float(target)) <= question.tolerance + 1e-12

    if near(question.answer):
        return True, ""
    otherwise = f"{answer:g} is too {'high' if answer > float(question.answer) else 'low'}."
    return False, next((m.feedback for m in question.mistakes if near(m.answer)), otherwise)


def prove(lesson: Lesson) -> list[Finding]:
    found = []
    for number, step in enumerate(lesson.steps, 1):
        try:
            faults = _faults(step)
        except InputError as error:
            faults = [("it cannot be worked out", str(error))]
        found += [Finding("problem", f"Step {number}: {title}", reason) for title, reason in faults]
    claims = sum(len(step.claims) for step in lesson.steps)
    goals = sum(bool(step.goal) for step in lesson.steps)
    reason = f"Steps: {len(lesson.steps)}. Claims proved: {claims}. Goals reached: {goals}."
    return found or [Finding("note", "The lesson runs to its end", reason)]


def guessable(lesson: Lesson) -> list[Finding]:
    """What would let a student through without understanding."""
    found, places = [], Counter[int]()
    for number, step in enumerate(lesson.steps, 1):
        choices = step.question.choices if step.question else ()
        places.update(place for place, choice in enumerate(choices, 1) if choice.correct)
        if 0 < len(choices) < FEWEST_CHOICES:
            reason = "A guess is right half the time, and a second try always is."
            title = f"Step {number} has only two choices"
            found.append(
                Finding("caution", title, reason, "Add a third that a student might pick.")
            )
    for place, count in places.items():
        if count > max(1, MOST_IN_ONE_PLACE * places.total()):
            found.append(
                Finding(
                    "caution",
                    f"Choice {place} is right too often",
                    f"Always pressing {place} gets {count} of {places.total()} questions right.",
                    f"Reorder them, so that no position holds more than {MOST_IN_ONE_PLACE:.0%}.",
                )
            )
    return found


def _holds(expression: str, quantities: Quantities) -> bool:
    value = evaluate(expression, quantities)
    return bool(value) and not math.isnan(value)


def _faults(step: Step) -> list[tuple[str, str]]:
    now, question = Quantities(step.scenario, step.study), filled(step).question
    now.named("trial")
    faults = [("a claim is false", claim) for claim in step.claims if not _holds(claim, now)]
    if question and question.answer:
        if not math.isfinite(float(question.answer)):
            faults.append(("the answer is not a number", question.answer))
        faults += [
            ("a mistake would count as right", f"{mistake.answer} is within the tolerance.")
            for mistake in question.mistakes
            if verdict(question, float(mistake.answer))[0]
        ]
    if goal := step.goal:
        if _holds(goal.test, now):
            faults.append(("the goal is met before anything is done", goal.test))
        if not _holds(goal.test, now.of(solved(step))):
            faults.append(("the solution does not meet the goal", goal.test))
        new = {p.name for p in solved(step).experiment.parameters if p.new}  # these are always out
        if step.sliders is not None and (absent := set(goal.solution) - {*step.sliders, *new}):
            faults.append(
                ("the solution needs a slider that is not out", ", ".join(sorted(absent)))
            )
    return faults
