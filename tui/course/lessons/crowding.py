"""Whether a lesson's words leave room for its chart at 80×24."""

from reward_lab.engine.core.findings import Finding
from reward_lab.scenarios.lessons.lesson import Lesson, Step
from reward_lab.tui.course.lessons.panel import words
from reward_lab.tui.course.lessons.proving import GoalProgress, filled
from reward_lab.tui.course.lessons.session import Effort

ROOM = 12  # rows for the words and the arithmetic, which leaves nine for the chart
WIDTH = 78


def _tallest(step: Step) -> int:
    efforts, goal = [Effort(hinted=True), Effort(right=True), Effort(shown=True)], step.goal
    if question := step.question:
        wrong = [*range(len(question.choices)), *(float(m.answer) for m in question.mistakes)]
        efforts += [Effort([answer]) for answer in wrong]
    states = [
        GoalProgress(False, goal.now if goal else ""),
        GoalProgress(True, goal.explain if goal else ""),
    ]
    return max(len(words(step, e, state, WIDTH, False)) for e in efforts for state in states)


def crowded_steps(lesson: Lesson) -> list[Finding]:
    found = []
    for number, step in enumerate(map(filled, lesson.steps), 1):
        has_arithmetic = step.arithmetic and step.scenario.view.page == "trials"
        excess = _tallest(step) + has_arithmetic * (len(step.lines) or 3) - ROOM
        if excess > 0:
            reason = f"Its words take {excess} more row(s) than leave a legible chart at 80×24."
            remedy = "Shorten it, split it, or set arithmetic = false."
            found.append(Finding("caution", f"Step {number} is crowded", reason, remedy))
    return found
