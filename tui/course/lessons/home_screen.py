"""The course's home screen."""

from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList, option_list

from reward_lab.charts.text import Line, Span, dim, line
from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.files import write_text
from reward_lab.scenarios.lessons.course import outline
from reward_lab.scenarios.lessons.lesson import Lesson
from reward_lab.scenarios.lessons.loading import load_lesson
from reward_lab.scenarios.loading import DEFAULT, load
from reward_lab.scenarios.memory import login
from reward_lab.tui.app.drawing.text import indented, key_hints, wrapped
from reward_lab.tui.app.notice import Notice
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.screens.lab import LabScreen
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.bars import notice_lines
from reward_lab.tui.app.widgets.pane import Pane
from reward_lab.tui.course.lessons import home
from reward_lab.tui.course.lessons.progress import Journal
from reward_lab.tui.course.lessons.report import report_of, written
from reward_lab.tui.course.lessons.screen import LessonScreen
from reward_lab.tui.course.lessons.session import LessonSession


def start(lesson: Lesson, journal: Journal, index: int | None = None) -> LessonScreen:
    return LessonScreen(LessonSession(lesson, journal, index), HomeScreen)


class HomeScreen(BaseScreen):
    AUTO_FOCUS = "OptionList"
    DEFAULT_CSS = "HomeScreen OptionList { height: 1fr; max-height: 100%; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("l,escape", "lab", "the lab"),
        Binding("r", "report", "report"),
        Binding("enter", "open", "open", priority=True),
    ]

    def __init__(
        self, journal: Journal, lab: State | None = None, guide: LessonSession | None = None
    ) -> None:
        """`guide` is a lesson that was left, or has just ended."""
        super().__init__()
        self._journal, self._lab, self._guide = journal, lab, guide
        self._entries, self._records = outline(), journal.records()
        self._top, self._list, self._bottom = Pane("top"), OptionList(), Pane("bottom")
        self._listed_as: object = None
        self._digit = ""  # the last key
        last = guide.lesson.name if guide else ""
        record = self._records.get(last)
        self._is_paused = bool(record and record.place < record.steps)
        self._next = (
            last if self._is_paused else home.next_lesson(self._entries, self._records, last)
        )
        if guide and record and not self._is_paused:
            skipped = (
                f"That is the end, with {len(record.left)} skipped. Open it again to do those."
            )
            done = f"✓ Lesson done. {guide.lesson.corrects}"
            done += f" ~ marks {record.retried} that took a later try." * bool(record.retried)
            self.notice = Notice(done, "good") if record.done else Notice(skipped, "warn")

    def panes(self) -> ComposeResult:
        yield from (self._top, self._list, self._bottom)

    def _options(self) -> list[option_list.Option]:
        def option(spans: Line, name: str | None = None) -> option_list.Option:
            look = self.shell.look
            # The highlight has its own colours, against which these would not show.
            is_lit = name == self._chosen
            text = Text(no_wrap=True, overflow="ellipsis")
            for span in spans:
                style = look.style(span.style).without_color if is_lit else look.style(span.style)
                text.append(harmless(span.text), style)
            return option_list.Option(text, name, disabled=name is None)

        options, part = [], ""
        if self._guide and self._is_paused and self._next not in {e.name for e in self._entries}:
            options.append(option(line(f"  Return to: {self._guide.lesson.title}"), self._next))
        for entry in self._entries:
            if entry.part != part:
                gap = [option([])] * (bool(part) and self.app.size.height > 23)
                options += [*gap, option(line(Span(f" {entry.part}", "accent bold")))]
            part, record = entry.part, self._records.get(entry.name)
            options.append(option(home.row(entry, record, entry.name == self._next), entry.name))
        return options

    @property
    def _chosen(self) -> str:
        option = self._list.highlighted_option
        return option.id if option and option.id else self._next

    def draw(self) -> None:
        width, look, chosen = self.app.size.width, self.shell.look, self._chosen
        if self._listed_as != (listed_as := (look, self.app.size.height, chosen)):
            self._listed_as = listed_as
            self._list.set_options(self._options())
            self._list.highlighted = self._list.get_option_index(chosen)
        done = sum(self._records[e.name].done for e in self._entries if e.name in self._records)
        title = "Lessons, about ten minutes each"
        self._top.fit(self.banner(title, f"{done} of {len(self._entries)} done"), look)
        about = next((entry.about for entry in self._entries if entry.name == chosen), "")
        status = notice_lines(self.notice, width) or indented(wrapped(about, width - 2))
        keys = key_hints(
            *(("↑↓", "pick", "down"), ("Enter", "open", "enter"), ("r", "report to hand in", "r")),
            *(("l", "the lab", "l"), ("q", "quit", "q")),
        )
        self._bottom.fit(
            [[dim("─" * width)], *[*status, [], []][: max(len(status), 2)], keys], look
        )

    def on_option_list_option_highlighted(self) -> None:
        self.redraw()

    def on_mount(self) -> None:
        self.draw()  # at once, as an arrow key may already be on its way

    def on_key(self, event: events.Key) -> None:
        """A lesson's number goes to it."""
        names = {str(entry.number): entry.name for entry in self._entries}
        digits, self._digit = self._digit + event.key, event.key
        if name := names.get(digits) or names.get(event.key):
            self._list.highlighted = self._list.get_option_index(name)

    def on_option_list_option_selected(self) -> None:
        self.action_open()

    def action_open(self) -> None:
        name, guide = self._chosen, self._guide
        if guide and self._is_paused and guide.lesson.name == name:
            self.attempt(lambda: LessonScreen(guide, HomeScreen))
        else:
            self.attempt(lambda: start(load_lesson(name), self._journal))

    def action_lab(self) -> None:
        self.attempt(lambda: LabScreen(self._lab or State.of(load(DEFAULT), None)))

    def action_report(self) -> None:
        def write(path: Path, overwrite: bool) -> None:
            report = report_of(self._journal.records(), path.stem, self._journal.key())
            write_text(path, written(report), overwrite)

        self.ask_file("Save your first answers, in a file with your name", f"{login()}.csv", write)
