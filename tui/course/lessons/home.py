"""The course's outline, with a student's progress."""

from reward_lab.charts.text import Line, Span, line
from reward_lab.scenarios.lessons.course import Entry
from reward_lab.tui.app.drawing.text import fitted
from reward_lab.tui.course.lessons.panel import SIGNS
from reward_lab.tui.course.lessons.progress import LessonProgress


def row(entry: Entry, record: LessonProgress | None, is_next: bool) -> Line:
    title = fitted(line(f"  {entry.number:>2}  {entry.title}"), 42)
    if record is None:
        return [*title, *fitted([], 12), Span("next" * is_next, "accent bold")]
    signs = fitted([SIGNS[record.mark_of(exercise)] for exercise in record.exercises], 12)
    if record.done and record.retried:
        return [
            *title,
            *signs,
            Span("done", "good"),
            Span(f", {record.retried} on a later try", "warn"),
        ]
    if record.done:
        return [*title, *signs, Span("✓ done", "good bold")]
    skipped = sum(record.state_of(exercise) == "skipped" for exercise in record.exercises)
    if record.ended:
        return [*title, *signs, Span(f"{len(record.left)} skipped", "warn")]
    place = f"at step {min(record.place + 1, entry.steps)}/{entry.steps}"
    return [*title, *signs, Span(place), Span(f", {skipped} skipped" * bool(skipped), "warn")]


def next_lesson(entries: list[Entry], records: dict[str, LessonProgress], after: str = "") -> str:
    """The first not yet taken to its end, looking on from `after`; or else the first not done."""
    names = [entry.name for entry in entries]
    first = names.index(after) + 1 if after in names else 0
    order = [(name, records.get(name, LessonProgress())) for name in names[first:] + names[:first]]
    return min(order, key=lambda pair: (pair[1].done, pair[1].ended))[0]
