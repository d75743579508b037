"""The editor holds a learner's `start` and `trial` equations, with their arithmetic beside them.

It only edits and shows. The lab screen collects the text, tries it, and hands back what to mark.
"""

import asyncio
import keyword
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.message import Message
from textual.strip import Strip
from textual.widgets import DataTable, TextArea

from reward_lab.charts.text import Line, Lines, Span, bold, dim
from reward_lab.engine.core.export import harmless
from reward_lab.scenarios.drafts import EquationTexts
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.drawing.text import fitted, indented, length, wrapped
from reward_lab.tui.app.widgets.dialogs import INNER_WIDTH, Dialog
from reward_lab.tui.app.widgets.markings import (
    HEADING_ROWS,
    EditorAnnotations,
    Markings,
    code_of,
    line_keys,
)
from reward_lab.tui.app.widgets.pane import Pane, segments

PAUSE_SECONDS = 0.04  # without a key, after which the text is tried
MOST_FOOT_ROWS = 3
INDENT = 4
NOTE_GAP = 2  # the fewest columns between a line and its note
_TOKEN = re.compile(r"#.*|\d[\w.]*|\w+")  # a comment, a number or a name


class PlacedNote(NamedTuple):
    """The form of a line's note that fits beside it, which is empty if none does."""

    column: int
    spans: Line
    is_shortened: bool


class EquationArea(TextArea):
    """A text area for equations, which highlights them and has a note beside each line."""

    @dataclass
    class Left(Message):
        """The cursor ran off the top or the bottom."""

        upwards: bool

    class AskedForNames(Message):
        """The user typed ? to see the names that can be used."""

    def __init__(self, id: str) -> None:
        self.markings = Markings()
        super().__init__(id=id, soft_wrap=False, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False

    def mark(self, markings: Markings) -> None:
        if markings != self.markings:
            self.markings = markings
            self.notify_style_update()  # so that it highlights its lines again
            self.refresh()

    def type_text(self, text: str) -> None:
        """Put text in place of the selection, and leave the cursor after it."""
        self.replace(text, *self.selection, maintain_selection_offset=False)

    def on_key(self, event: events.Key) -> None:
        row, column = self.cursor_location
        before = self.document[row][:column]
        if event.character == "?" and "#" not in before:  # it means nothing in an equation
            self.post_message(self.AskedForNames())
        elif event.key == "enter":
            indent = len(before) - len(before.lstrip())
            if code_of(before).endswith(":"):
                indent += INDENT
            self.type_text("\n" + " " * indent)
        elif event.key == "up" and row == 0:
            self.post_message(self.Left(upwards=True))
        elif event.key == "down" and row == self.document.line_count - 1 and self.id == "start":
            self.post_message(self.Left(upwards=False))
        else:
            return
        event.stop()
        event.prevent_default()

    def on_resize(self) -> None:
        self.call_after_refresh(self.scroll_cursor_visible)

    def on_paste(self, event: events.Paste) -> None:
        """Take tabs and control characters out of pasted text, before the text area inserts it."""
        rows = re.split("\r\n?|\n", event.text)
        event.text = "\n".join(harmless(row.expandtabs(INDENT)) for row in rows)

    def get_line(self, line_index: int) -> Text:
        """Return a line with its highlighting, and any mistake underlined. Textual calls this."""
        look, mistake = self.markings.look, self.markings.mistake
        plain = harmless(self.document[line_index].replace("\t", " "))
        text = Text(plain, end="", no_wrap=True)
        for token in _TOKEN.finditer(plain):
            if style := self._token_style(token.group()):
                text.stylize(_ink(look, style), token.start(), token.end())
        if mistake and mistake.line == line_index + 1:
            start = max(min(mistake.column, len(code_of(plain))) - 1, 0)
            word = re.match(r"\w+|.", plain[start:])
            if word:
                underlined = _ink(look, "bad bold") + Style(underline=True)
                text.stylize(underlined, start, start + word.end())
        return text

    def _token_style(self, token: str) -> str:
        if token in self.markings.names:
            return self.markings.names[token]
        if token.startswith("#"):
            return "dim"
        return "accent" if keyword.iskeyword(token) else ""

    def note_forms(self, row: int) -> Sequence[Line]:
        """Return the forms of a line's arithmetic, with the fullest first."""
        return self.markings.notes.get(line_keys(self.document.lines[: row + 1])[row], ())

    def placed_note(self, row: int) -> PlacedNote:
        """Return the fullest form of a line's note that fits, and the column where it begins."""
        lines, width = self.document.lines, self.scrollable_content_region.width
        mistake, forms = self.markings.mistake, self.note_forms(row)
        if mistake and mistake.line == row + 1:
            forms = [[Span("◀ ✗", "bad bold")]]
        if not forms:
            return PlacedNote(width, [], is_shortened=False)

        # A comment gives way to the note, unless the cursor is in it or both fit.
        text, code = lines[row], code_of(lines[row])
        cursor_row, cursor_column = self.cursor_location
        is_in_comment = self.has_focus and cursor_row == row and cursor_column > len(code)
        both_fit = cell_len(text) + NOTE_GAP + length(forms[0]) <= width
        earliest = cell_len(text if is_in_comment or both_fit else code) + NOTE_GAP

        # Notes line up after the longest line, but between 40% and 55% of the way across.
        after_longest = max(cell_len(code_of(other)) for other in lines) + NOTE_GAP + 1
        aligned = min(max(after_longest, width * 40 // 100), width * 55 // 100)
        for form in forms:
            latest = width - length(form)
            if earliest <= latest:
                column = min(max(aligned, earliest), latest)
                return PlacedNote(column, form, is_shortened=form is not forms[0])
        return PlacedNote(width, [], is_shortened=not mistake)

    def render_line(self, y: int) -> Strip:
        strip, row = super().render_line(y), y + self.scroll_offset.y
        if row >= self.document.line_count or self.scroll_offset.x:
            return strip
        note = self.placed_note(row)
        if not note.spans:
            return strip
        text, width = self.document[row], self.scrollable_content_region.width
        has_room_for_comment = cell_len(text) < note.column
        kept = note.column - 1 if has_room_for_comment else cell_len(code_of(text)) + 1
        gap = note.spans[0]._replace(text=" " * (note.column - kept))
        beside = segments(fitted([gap, *note.spans], width - kept), self.markings.look)
        return Strip.join([strip.crop(0, kept), Strip(beside)])


def _ink(look: Look, names: str) -> Style:
    """Return a style with no background, which would cover the selection's."""
    style = look.style(names)
    return Style(color=style.color, bold=style.bold)


class Editor(Vertical):
    """The two texts, each under a heading, and a foot for a mistake or a remark."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab,shift+tab", "ask('sliders')", "sliders"),
        Binding("escape", "ask('close')", "close"),
        Binding("ctrl+r", "ask('range')", "a slider's range"),
        Binding("ctrl+n", "ask('next')", "the next learner"),
        Binding("ctrl+s", "ask('save')", "save"),
    ]

    class Paused(Message):
        """The user has stopped typing for a moment, so there is text to collect."""

    @dataclass
    class Asked(Message):
        """The user wants something that only the screen can do, such as "save" or "close"."""

        editor: "Editor"
        request: str

    def __init__(self) -> None:
        super().__init__()
        self._start_heading, self._start = Pane("start-head"), EquationArea("start")
        self._trial_heading, self._trial = Pane("trial-head"), EquationArea("trial")
        self._foot = Pane("foot")
        self._active = self._trial  # the area in which the cursor is, or last was
        # These are the learner's index and the texts, as the screen last gave or collected them.
        self._learner: int | None = None
        self._collected: EquationTexts | None = None
        self._annotations: EditorAnnotations | None = None
        self._pause: asyncio.TimerHandle | None = None

    def compose(self) -> ComposeResult:
        yield from (self._start_heading, self._start, self._trial_heading, self._trial, self._foot)

    @property
    def texts(self) -> EquationTexts:
        return EquationTexts(self._start.text, self._trial.text)

    def collect(self) -> EquationTexts | None:
        """Return the texts, if anything has been typed since they were last collected."""
        if self._collected is None or self._collected == self.texts:
            return None
        self._collected = self.texts
        return self._collected

    def hold(self, learner: int, texts: EquationTexts, typing: bool) -> None:
        """Hold this learner's texts, and take the keys while the user is `typing`.

        Texts that came from the editor are not loaded again, so that the cursor and undo survive.
        """
        if learner != self._learner or texts != self._collected:
            self._start.load_text(texts.start)
            self._trial.load_text(texts.trial)
            self._learner, self._collected = learner, self.texts
            self._active = self._trial
            self._trial.move_cursor(self._trial.document.end)
            self.call_after_refresh(self._trial.scroll_cursor_visible)
        self.screen.set_focus(self._active if typing else None, scroll_visible=False)

    def insert(self, text: str) -> None:
        """Type this text at the cursor."""
        self._active.type_text(text)

    def show(self, annotations: EditorAnnotations) -> None:
        """Show the highlighting, the notes, the headings and the foot."""
        self._annotations = annotations
        self.styles.height = annotations.height
        self._start.mark(annotations.start)
        self._trial.mark(annotations.each_trial)
        heading = _heading([bold(" each trial ")], [dim(f" {annotations.trial} ")], self._width)
        self._trial_heading.show([heading], annotations.start.look)
        self._share_rows()

    @property
    def _width(self) -> int:
        return self.size.width or self.app.size.width  # it has no size until it is laid out

    def _share_rows(self) -> None:
        """Give the foot and the text with the cursor their rows, and the other text the rest."""
        annotations = self._annotations
        if annotations is None:
            return
        look = annotations.start.look
        foot = self._foot_lines(annotations)[:MOST_FOOT_ROWS] or [[]]
        self._foot.fit(foot, look)

        text_rows = annotations.height - HEADING_ROWS - len(foot)
        trial_rows = 1 if self._active is self._start else self._trial.document.line_count
        start_lines = self._start.document.line_count
        start_rows = max(min(start_lines, text_rows - trial_rows), 1)
        self._start.styles.height = start_rows
        title = [bold(" start ")]
        if start_rows < start_lines:
            title.append(dim(f"({start_lines} lines) "))
        self._start_heading.show([_heading(title, annotations.learner, self._width)], look)

    def _foot_lines(self, annotations: EditorAnnotations) -> Lines:
        """Return a mistake, or else the cursor's arithmetic if it is cut short, or a remark."""
        remark, width = annotations.remark, self._width - 2
        row, _ = self._active.cursor_location
        is_urgent = remark is not None and remark.tone != "good"
        if not is_urgent and self._active.placed_note(row).is_shortened:
            fullest = self._active.note_forms(row)[0]
            return indented(wrapped("".join(span.text for span in fullest), width))
        return indented(wrapped(remark.text, width, remark.tone)) if remark else []

    def action_ask(self, request: str) -> None:
        self.post_message(self.Asked(self, request))

    def on_text_area_changed(self) -> None:
        if self._pause:
            self._pause.cancel()
        loop = asyncio.get_running_loop()
        self._pause = loop.call_later(PAUSE_SECONDS, self.post_message, self.Paused())

    def on_text_area_selection_changed(self) -> None:
        self._share_rows()

    def on_resize(self) -> None:
        if self._annotations:
            self.show(self._annotations)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, EquationArea) and event.widget.has_focus:
            self._active = event.widget
            self._share_rows()

    def on_mouse_down(self) -> None:
        self.action_ask("text")

    def on_equation_area_left(self, message: EquationArea.Left) -> None:
        area = self._start if message.upwards else self._trial
        if area is not self._active:
            row = area.document.line_count - 1 if message.upwards else 0
            area.move_cursor((row, len(area.document[row])))
            self._active = area
            self.screen.set_focus(area, scroll_visible=False)

    def on_equation_area_asked_for_names(self) -> None:
        self.action_ask("names")


def _heading(left: Line, right: Line, width: int) -> Line:
    """Return a rule across the editor, with words set into each end."""
    return [dim("─"), *left, dim("─" * (width - length(left + right) - 2)), *right, dim("─")]


class Glossary(Dialog):
    """A table of the names that equations can use. `choose` is given the one that is chosen."""

    HINTS = (("↑↓", "pick", "down"), ("Enter", "type it", "enter"), ("q", "back", "q"))

    def __init__(
        self, heading: str, entries: Sequence[tuple[str, str]], choose: Callable[[str], object]
    ) -> None:
        super().__init__(heading)
        self._entries, self._choose = entries, choose

    def content(self) -> ComposeResult:
        table = DataTable[Text](cursor_type="row")
        name_width = min(max(len(name) for name, _ in self._entries), INNER_WIDTH // 3)
        padding = 4 * table.cell_padding  # on both sides of both columns
        table.add_column("name", width=name_width)
        table.add_column("meaning", width=INNER_WIDTH - name_width - padding)
        for name, meaning in self._entries:
            table.add_row(Text(harmless(name), "bold"), Text(harmless(meaning)), height=None)
        yield table

    def on_data_table_row_selected(self, message: DataTable.RowSelected) -> None:
        name, _ = self._entries[message.cursor_row]
        self.finish(partial(self._choose, name))
