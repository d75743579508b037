"""Checking a lesson for its author.

Beyond proving its claims, this checks that each step shows what it points at, and that its words
leave room for its chart at 80×24.
"""

from reward_lab.engine.core.errors import unknown
from reward_lab.engine.core.findings import Finding
from reward_lab.scenarios.lessons.lesson import Lesson, LessonStep
from reward_lab.tui.app import tracing
from reward_lab.tui.app.jobs import Job, Result, Results, Work
from reward_lab.tui.app.pages.trials import FEW_LINES
from reward_lab.tui.app.state.state import State
from reward_lab.tui.course.lessons.marking import is_for, keys_of, matches, titles_of
from reward_lab.tui.course.lessons.panel import step_words
from reward_lab.tui.course.lessons.proving import GoalProgress, filled, guessable, prove
from reward_lab.tui.course.lessons.session import StepEffort
from reward_lab.tui.course.lessons.step_page import WHOLE_PARTS, StepPage, line_names, narrowed_to

# These describe a lesson at 80×24.
CHART_SIZE = (54, 12)
TEXT_WIDTH = 78
TEXT_ROWS = 12  # for the words and the arithmetic, which leaves nine for the chart


class _ImmediateResults(Results):
    """Results with no worker behind them: each is computed when it is read."""

    def of(self, work: Work[Result]) -> Job[Result]:
        return Job(work, self.cached(work.lane, work.function, *work.arguments), done=True)


def review(lesson: Lesson) -> list[Finding]:
    """Return what is wrong with a lesson. Its looks are checked only if its claims hold."""
    findings = prove(lesson)
    if any(finding.level != "note" for finding in findings):
        return findings
    return _missing_targets(lesson) + guessable(lesson) + _crowded_steps(lesson) + findings


def _missing_targets(lesson: Lesson) -> list[Finding]:
    results, findings = _ImmediateResults(), []
    for number, step in enumerate(lesson.steps, 1):
        title = f"Step {number} points at something that is not on screen"
        findings += [Finding("problem", title, fault) for fault in _unknown_names(step, results)]
    return findings


def _unknown_names(step: LessonStep, results: Results) -> list[str]:
    """Return a complaint for each thing that the step names and does not draw."""
    page = StepPage(step, is_asking=False)
    to_hide = (step.question.hide or ()) if step.question else ()
    hidden = [name for name in to_hide if name not in WHOLE_PARTS]
    if not (page.marks or hidden or step.lines or step.colours):
        return []
    state = narrowed_to(step, State.of(step.scenario, step.scenario.read_data()))
    picture = page.plain_picture(state, results, CHART_SIZE)
    keys, titles, lines = keys_of(picture), titles_of(picture), []
    if state.view.page == "trials" and step.arithmetic and (scene := tracing.scene(state, results)):
        lines = line_names(scene)
    marks = step.marks + (step.question.marks if step.question else ())
    keys += [mark.of for mark in marks if mark.kind == "bar"]
    # Each has a name, what kind of thing it names, and the names of that kind that are on screen.
    wanted = [(name, "line", lines) for name in step.lines]
    wanted += [(m.of, "line", list(step.lines) or lines) for m in marks if m.kind == "line"]
    wanted += [(m.of, "key", keys) for m in marks if m.kind != "line"]
    wanted += [(name, "key", keys) for name, _ in step.colours]
    wanted += [(name, "key", keys + lines) for name in hidden]
    astray = [m for m in marks if m.panel and not any(is_for(m, title) for title in titles)]
    wanted += [(m.panel, "panel", titles) for m in astray]
    return [
        str(unknown(kind, name, dict.fromkeys(known)))
        for name, kind, known in wanted
        if not matches(name, known)
    ]


def _crowded_steps(lesson: Lesson) -> list[Finding]:
    findings = []
    for number, step in enumerate(map(filled, lesson.steps), 1):
        rows = _most_rows_of_words(step)
        if step.arithmetic and step.scenario.view.page == "trials":
            rows += len(step.lines) or FEW_LINES
        rows += sum(mark.kind == "bar" for mark in step.marks)
        if (excess := rows - TEXT_ROWS) > 0:
            reason = f"Its words take {excess} more row(s) than leave a legible chart at 80×24."
            remedy = "Shorten it, split it, or set arithmetic = false."
            findings.append(Finding("caution", f"Step {number} is crowded", reason, remedy))
    return findings


def _most_rows_of_words(step: LessonStep) -> int:
    """Return the rows that a step's words take at their tallest, whatever the student does."""
    efforts = [StepEffort(hinted=True), StepEffort(right=True), StepEffort(shown=True)]
    if question := step.question:
        mistakes = [float(mistake.answer) for mistake in question.mistakes]
        efforts += [
            StepEffort(wrong=[wrong]) for wrong in (*range(len(question.choices)), *mistakes)
        ]
    now, explain = (step.goal.now, step.goal.explain) if step.goal else ("", "")
    return max(
        len(step_words(step, effort, progress, TEXT_WIDTH, roomy=False))
        for effort in efforts
        for progress in (GoalProgress(False, now), GoalProgress(True, explain))
    )
