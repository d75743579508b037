"""The editor: a learner's `start` and `trial` text, with the arithmetic and any mistake."""

import asyncio
from dataclasses import dataclass
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.message import Message
from textual.widgets import TextArea

from reward_lab.charts.text import Line, Lines, Span, dim
from reward_lab.scenarios.drafts import Texts
from reward_lab.tui.app.drawing.text import indented, length, wrapped
from reward_lab.tui.app.widgets.equations import EquationArea
from reward_lab.tui.app.widgets.markings import EditorAnnotations, line_keys
from reward_lab.tui.app.widgets.pane import Pane

PAUSE = 0.04  # seconds without a key, after which the text is tried
MOST_FOOT_ROWS = 3


class Editor(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab,shift+tab", "ask('sliders')", "sliders"),
        Binding("escape", "ask('close')", "close"),
        Binding("ctrl+r", "ask('range')", "a slider's range"),
        Binding("ctrl+n", "ask('next')", "the next learner"),
        Binding("ctrl+s", "ask('save')", "save"),
    ]

    class Paused(Message):
        """There is typing to collect."""

    @dataclass
    class Asked(Message):
        editor: "Editor"
        request: str

    def __init__(self) -> None:
        super().__init__()
        self._start, self._trial = EquationArea("start"), EquationArea("trial")
        self._heads, self._foot = (Pane("start-head"), Pane("trial-head")), Pane("foot")
        self._area = self._trial  # where the cursor is, or last was
        self._known: tuple[int, Texts] | None = None
        self._sheet: EditorAnnotations | None = None
        self._pause: asyncio.TimerHandle | None = None

    def compose(self) -> ComposeResult:
        yield from (self._heads[0], self._start, self._heads[1], self._trial, self._foot)

    @property
    def texts(self) -> Texts:
        return Texts(self._start.text, self._trial.text)

    def collect(self) -> Texts | None:
        """What has been typed, if it is new."""
        if self._known is None or self._known[1] == self.texts:
            return None
        self._known = self._known[0], self.texts
        return self.texts

    def hold(self, learner: int, texts: Texts, typing: bool) -> None:
        """Text is loaded only if it came from elsewhere, so that the cursor and undo survive."""
        if self._known != (learner, texts):
            self._start.load_text(texts.start)
            self._trial.load_text(texts.trial)
            self._known, self._area = (learner, self.texts), self._trial
            self._trial.move_cursor(self._trial.document.end)
            self.call_after_refresh(self._trial.scroll_cursor_visible)
        self.screen.set_focus(self._area if typing else None, scroll_visible=False)

    def insert(self, text: str) -> None:
        self._area.replace(text, *self._area.selection, maintain_selection_offset=False)

    def show(self, sheet: EditorAnnotations) -> None:
        self._sheet, self.styles.height = sheet, sheet.height
        self._start.mark(sheet.start)
        self._trial.mark(sheet.each_trial)
        width, look = self.size.width or self.app.size.width, sheet.start.look
        each = [Span(" each trial ", "bold")]
        self._heads[1].show([_rule(each, [dim(f" {sheet.trial} ")], width)], look)
        self._fit()

    def _fit(self) -> None:
        """The foot and the section with the cursor take their rows from the other section."""
        if sheet := self._sheet:
            foot = self._foot_lines(sheet)[:MOST_FOOT_ROWS] or [[]]
            self._foot.fit(foot, sheet.start.look)
            rows = sheet.height - 2 - len(foot)
            least = 1 if self._area is self._start else self._trial.document.line_count
            lines = self._start.document.line_count
            self._start.styles.height = shown = max(min(lines, rows - least), 1)
            title = [Span(" start ", "bold"), dim(f"({lines} lines) " * (shown < lines))]
            width = self.size.width or self.app.size.width
            self._heads[0].show([_rule(title, sheet.learner, width)], sheet.start.look)

    def _foot_lines(self, sheet: EditorAnnotations) -> Lines:
        """A mistake, or the cursor's arithmetic if it is cut short, or a remark."""
        area, remark = self._area, sheet.remark
        row, width = area.cursor_location[0], (self.size.width or self.app.size.width) - 2
        if not (remark and remark.tone != "good") and area.note(row)[2]:
            full = area.markings.notes[line_keys(area.document.lines)[row]][0]
            return indented(wrapped("".join(span.text for span in full), width))
        return indented(wrapped(remark.text, width, remark.tone)) if remark else []

    def action_ask(self, request: str) -> None:
        self.post_message(self.Asked(self, request))

    def on_text_area_changed(self, message: TextArea.Changed) -> None:
        if self._pause:
            self._pause.cancel()
        self._pause = asyncio.get_running_loop().call_later(PAUSE, self.post_message, self.Paused())

    def on_text_area_selection_changed(self) -> None:
        self._fit()

    def on_resize(self) -> None:
        if self._sheet:
            self.show(self._sheet)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, EquationArea) and event.widget.has_focus:
            self._area = event.widget
            self._fit()

    def on_mouse_down(self) -> None:
        self.action_ask("text")

    def on_equation_area_left(self, message: EquationArea.Left) -> None:
        area = self._start if message.upwards else self._trial
        if area is not self._area:
            row = area.document.line_count - 1 if message.upwards else 0
            area.move_cursor((row, len(area.document[row])))
            self._area = area
            self.screen.set_focus(area, scroll_visible=False)

    def on_equation_area_asked_for_names(self) -> None:
        self.action_ask("names")


def _rule(left: Line, right: Line, width: int) -> Line:
    return [dim("─"), *left, dim("─" * (width - length(left + right) - 2)), *right, dim("─")]
