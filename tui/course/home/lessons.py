"""The home's items that open a lesson, each with the student's progress in it.

The code that runs a lesson is loaded only once one is selected.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from reward_lab.charts.text import Line, Span, line
from reward_lab.engine.core.errors import counted
from reward_lab.scenarios.lessons.course import LessonSummary, builtin_lessons
from reward_lab.scenarios.lessons.lesson import Lesson
from reward_lab.tui.app.state.state import Notice, State
from reward_lab.tui.course.home.menu import Item, Preview
from reward_lab.tui.course.lessons.progress import Journal, LessonProgress

if TYPE_CHECKING:
    from reward_lab.tui.course.lessons.session import LessonSession


def item_name(lesson: str) -> str:
    return f"learn {lesson}"


def lesson_item(summary: LessonSummary, journal: Journal, record: LessonProgress | None) -> Item:
    def load() -> Lesson:
        from reward_lab.scenarios.lessons.loading import load_lesson

        return load_lesson(summary.name)

    about = summary.about or f"This lesson is in the file {summary.name}."

    def start() -> object:
        from reward_lab.tui.course.lessons.session import LessonSession

        return _screen(LessonSession(load(), journal))

    return Item(
        item_name(summary.name),
        summary.title,
        lambda: _preview(load(), about, record),
        start,
        _sign(record, summary.steps),
        summary.part,
        str(summary.number or ""),
    )


def paused_item(session: "LessonSession", listed: Item | None) -> Item:
    """Return the item that leads back into a lesson. One whose file is gone is not `listed`."""
    lesson, resume = session.lesson, partial(_screen, session)
    if listed:
        return listed._replace(open=resume)
    preview = partial(_preview, lesson, "Your place in this lesson is kept.", session.record)
    return Item(item_name(lesson.name), lesson.title, preview, resume)


def _screen(session: "LessonSession") -> object:
    from reward_lab.tui.course.lessons.screen import LessonScreen

    return LessonScreen(session)


def _preview(lesson: Lesson, words: str, record: LessonProgress | None) -> Preview:
    """Show the first step's picture, without whatever that step asks the student to predict."""
    from reward_lab.tui.course.lessons.panel import SIGNS
    from reward_lab.tui.course.lessons.step_page import StepPage, narrowed_to

    step = lesson.steps[0]
    state = narrowed_to(step, State.of(step.scenario, step.scenario.read_data()))
    page = StepPage(step, is_asking=step.question is not None)
    duration = ", about ten minutes" if lesson.name in builtin_lessons() else ""
    status = line(Span(counted(len(lesson.steps), "step") + duration, "dim"))
    if record:
        signs = [SIGNS[record.mark_of(exercise)] for exercise in record.exercises]
        status = [*signs, Span(" "), *_progress_words(lesson, record)]
    return Preview(words, partial(page.draw, state), partial(page.work, state), status)


def _sign(record: LessonProgress | None, steps: int) -> Span:
    if record is None:
        return Span("")
    if record.done:
        return Span("✓", "good bold")
    if record.ended:
        return Span("–", "warn")
    return Span(f"{min(record.place + 1, steps)}/{steps}", "dim")


def _progress_words(lesson: Lesson, record: LessonProgress) -> Line:
    if record.done and record.retried:
        return [Span("done", "good"), Span(f", {record.retried} on a later try", "warn")]
    if record.done:
        return [Span("✓ done", "good bold")]
    if record.ended:
        return [Span(f"{len(record.left)} skipped", "warn")]
    steps = len(lesson.steps)
    words = line(f"at step {min(record.place + 1, steps)}/{steps}")
    skipped = sum(record.state_of(exercise) == "skipped" for exercise in record.exercises)
    if skipped:
        words.append(Span(f", {skipped} skipped", "warn"))
    return words


def next_lesson(
    lessons: Sequence[LessonSummary], records: Mapping[str, LessonProgress], after: str
) -> str:
    """Return the first lesson after `after` that has not been ended, or else the first not done."""
    names = [lesson.name for lesson in lessons]
    first = names.index(after) + 1 if after in names else 0

    def how_far(name: str) -> tuple[bool, bool]:
        record = records.get(name, LessonProgress())
        return record.done, record.ended

    return min(names[first:] + names[:first], key=how_far)


def closing_notice(lesson: Lesson, record: LessonProgress) -> Notice:
    if not record.done:
        words = f"That is the end, with {len(record.left)} skipped. Open it again to do those."
        return Notice(words, "warn")
    words = f"✓ Lesson done. {lesson.corrects}"
    if record.retried:
        words += f" The sign ~ marks the {record.retried} that you got right at a later try."
    return Notice(words, "good")
