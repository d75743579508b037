"""The course's home screen lists the lessons, each with the student's progress in it."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList, option_list

from reward_lab.charts.text import Line, Span, dim, line
from reward_lab.engine.core.export import harmless
from reward_lab.scenarios.lessons.course import LessonSummary, outline
from reward_lab.scenarios.lessons.lesson import Lesson
from reward_lab.scenarios.lessons.loading import load_lesson
from reward_lab.scenarios.loading import DEFAULT, load
from reward_lab.tui.app.drawing.text import fitted, indented, key_hints, wrapped
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.screens.lab import LabScreen
from reward_lab.tui.app.state.state import Notice, State
from reward_lab.tui.app.widgets.pane import Pane, notice_lines
from reward_lab.tui.course.lessons import saving
from reward_lab.tui.course.lessons.panel import SIGNS
from reward_lab.tui.course.lessons.progress import Journal, LessonProgress
from reward_lab.tui.course.lessons.screen import LessonScreen
from reward_lab.tui.course.lessons.session import LessonSession

TITLE_CELLS = 42
SIGN_CELLS = 12
STATUS_ROWS = 2  # at least, so that the list does not move as the text below it changes
ROWS_FOR_GAPS = 24  # a shorter terminal has no room for a blank row between the course's parts
RETRY_SECONDS = 1


def start(lesson: Lesson, journal: Journal, index: int | None = None) -> LessonScreen:
    """Return the lesson's screen, at the step `index` or else where the student stopped."""
    return LessonScreen(LessonSession(lesson, journal, index), HomeScreen)


class HomeScreen(BaseScreen):
    """On this screen a student picks a lesson, or saves a report to hand in."""

    AUTO_FOCUS = "OptionList"
    DEFAULT_CSS = "HomeScreen OptionList { height: 1fr; max-height: 100%; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("l,escape", "lab", "the lab"),
        Binding("r", "report", "report"),
        Binding("enter", "open", "open", priority=True),
    ]

    def __init__(
        self, journal: Journal, lab: State | None = None, session: LessonSession | None = None
    ) -> None:
        """`lab` is the state that `l` opens. `session` is a lesson that was just left or ended."""
        super().__init__()
        self._journal = journal
        self._lab = lab
        self._lessons = outline()
        self._records = journal.records()
        self._top, self._list, self._bottom = Pane("top"), OptionList(), Pane("bottom")
        self._listed_for: object = None  # what the list's rows were last drawn for
        self._last_key = ""
        self._paused: LessonSession | None = None  # a lesson that was left before its end

        last = session.lesson.name if session else ""
        self._next = _next_lesson(self._lessons, self._records, after=last)
        if session and last in self._records:
            record = self._records[last]
            if record.place < record.steps:
                self._paused, self._next = session, last
            else:
                self.notice = _closing_notice(session.lesson, record)

    def panes(self) -> ComposeResult:
        yield from (self._top, self._list, self._bottom)

    def on_mount(self) -> None:
        self.shell.parting_notes.add(self._journal.parting_words)
        self.set_interval(RETRY_SECONDS, self._retry_saving)
        self.draw()  # at once, as an arrow key may already be on its way

    def _retry_saving(self) -> None:
        if self._journal.save_error and self._journal.save():
            self.redraw()

    @property
    def _chosen(self) -> str:
        """This is the name of the highlighted lesson."""
        option = self._list.highlighted_option
        return option.id if option and option.id else self._next

    # Drawing.

    def draw(self) -> None:
        (width, height), look, chosen = self.app.size, self.shell.look, self._chosen
        if self._listed_for != (look, height, chosen):
            self._listed_for = (look, height, chosen)
            self._list.set_options(self._options())
            self._list.highlighted = self._list.get_option_index(chosen)
        records = [self._records.get(lesson.name, LessonProgress()) for lesson in self._lessons]
        count = f"{sum(record.done for record in records)} of {len(records)} done"
        self._top.fit(self.banner("Lessons, about ten minutes each", count), look)

        about = next((lesson.about for lesson in self._lessons if lesson.name == chosen), "")
        status = notice_lines(self.notice, width) or indented(wrapped(about, width - 2))
        status += [line()] * (STATUS_ROWS - len(status))
        keys = key_hints(
            ("↑↓", "pick", "down"),
            ("Enter", "open", "enter"),
            ("r", "save a report", "r"),
            ("l", "the lab", "l"),
            ("q", "quit", "q"),
        )
        warning = saving.warning_lines(self._journal, width)
        self._bottom.fit([[dim("─" * width)], *warning, *status, keys], look)

    def _options(self) -> list[option_list.Option]:
        options = []
        if self._paused and all(lesson.name != self._next for lesson in self._lessons):
            title = self._paused.lesson.title  # a lecturer's own lesson has no row of its own
            options.append(self._option(line(f"  Return to: {title}"), self._next))
        part = ""
        for lesson in self._lessons:
            if lesson.part != part:
                if part and self.app.size.height >= ROWS_FOR_GAPS:
                    options.append(self._option(line()))
                part = lesson.part
                options.append(self._option(line(Span(f" {part}", "accent bold"))))
            row = lesson_row(lesson, self._records.get(lesson.name), lesson.name == self._next)
            options.append(self._option(row, lesson.name))
        return options

    def _option(self, spans: Line, name: str | None = None) -> option_list.Option:
        """Return a row of the list. One with no name is a heading, and cannot be chosen."""
        text = Text(no_wrap=True, overflow="ellipsis")
        for span in spans:
            style = self.shell.look.style(span.style)
            if name == self._chosen:  # the highlight has its own colours, which would hide these
                style = style.without_color
            text.append(harmless(span.text), style)
        return option_list.Option(text, name, disabled=name is None)

    # Keys.

    def on_option_list_option_highlighted(self) -> None:
        self.redraw()

    def on_option_list_option_selected(self) -> None:
        self.action_open()

    def on_key(self, event: events.Key) -> None:
        """Typing a lesson's number, of one digit or two, highlights it."""
        by_number = {str(lesson.number): lesson.name for lesson in self._lessons}
        name = by_number.get(self._last_key + event.key) or by_number.get(event.key)
        self._last_key = event.key
        if name:
            self._list.highlighted = self._list.get_option_index(name)

    def action_open(self) -> None:
        name, paused = self._chosen, self._paused
        if paused and paused.lesson.name == name:
            self.attempt(lambda: LessonScreen(paused, HomeScreen))
        else:
            self.attempt(lambda: start(load_lesson(name), self._journal))

    def action_lab(self) -> None:
        self.attempt(lambda: LabScreen(self._lab or State.of(load(DEFAULT), None)))

    def action_report(self) -> None:
        self.open(saving.report_prompt(self._journal))

    def action_quit(self) -> None:
        self.attempt(lambda: saving.quit_or_ask(self._journal, self.app.exit))


def lesson_row(lesson: LessonSummary, record: LessonProgress | None, is_next: bool) -> Line:
    """Return a lesson's number and title, a sign for each exercise, and how far the student is."""
    title = fitted(line(f"  {lesson.number:>2}  {lesson.title}"), TITLE_CELLS)
    if record is None:
        return [*title, *fitted([], SIGN_CELLS), Span("next" if is_next else "", "accent bold")]
    signs = [SIGNS[record.mark_of(exercise)] for exercise in record.exercises]
    return [*title, *fitted(signs, SIGN_CELLS), *_progress_words(lesson, record)]


def _progress_words(lesson: LessonSummary, record: LessonProgress) -> Line:
    if record.done and record.retried:
        return [Span("done", "good"), Span(f", {record.retried} on a later try", "warn")]
    if record.done:
        return [Span("✓ done", "good bold")]
    if record.ended:
        return [Span(f"{len(record.left)} skipped", "warn")]
    words = line(f"at step {min(record.place + 1, lesson.steps)}/{lesson.steps}")
    skipped = sum(record.state_of(exercise) == "skipped" for exercise in record.exercises)
    if skipped:
        words.append(Span(f", {skipped} skipped", "warn"))
    return words


def _next_lesson(
    lessons: Sequence[LessonSummary], records: Mapping[str, LessonProgress], after: str
) -> str:
    """Return the first lesson after `after` that has not been ended, or else the first not done."""
    names = [lesson.name for lesson in lessons]
    first = names.index(after) + 1 if after in names else 0

    def how_far(name: str) -> tuple[bool, bool]:
        record = records.get(name, LessonProgress())
        return record.done, record.ended

    return min(names[first:] + names[:first], key=how_far)


def _closing_notice(lesson: Lesson, record: LessonProgress) -> Notice:
    if not record.done:
        words = f"That is the end, with {len(record.left)} skipped. Open it again to do those."
        return Notice(words, "warn")
    words = f"✓ Lesson done. {lesson.corrects}"
    if record.retried:
        words += f" The sign ~ marks the {record.retried} that you got right at a later try."
    return Notice(words, "good")
