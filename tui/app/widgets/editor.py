"""The editor holds the texts of a learner or an experiment, with any arithmetic beside them.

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
from reward_lab.scenarios.drafts import Subject
from reward_lab.scenarios.experiment_texts import MOST_SECTIONS, Texts, main_section
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.drawing.text import fitted, indented, justified, length, wrapped
from reward_lab.tui.app.widgets.borders import MIDDLE, OPEN, border
from reward_lab.tui.app.widgets.dialogs import INNER_WIDTH, Dialog
from reward_lab.tui.app.widgets.markings import (
    AT_THE_FOOT,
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
_SIGN = re.compile(r"\S")


class PlacedNote(NamedTuple):
    """The form of a line's note that fits beside it, which is empty if none does."""

    column: int
    spans: Line
    is_shortened: bool  # its numbers are left out, and go to the foot


class EquationArea(TextArea):
    """A text area for equations, which highlights them and has a note beside each line."""

    @dataclass
    class Left(Message):
        """The cursor ran off the top or the bottom."""

        by: int  # −1 for the top

    class AskedForNames(Message):
        """The user typed ? to see the names that can be used."""

    def __init__(self) -> None:
        self.markings = Markings()
        super().__init__(soft_wrap=False, highlight_cursor_line=False)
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
        if event.character == "?" and self.markings.offers_names and "#" not in before:
            self.post_message(self.AskedForNames())
        elif event.key == "enter":
            indent = len(before) - len(before.lstrip())
            if code_of(before).endswith(":"):
                indent += INDENT
            self.type_text("\n" + " " * indent)
        elif event.key == "up" and row == 0:
            self.post_message(self.Left(-1))
        elif event.key == "down" and row == self.document.line_count - 1:
            self.post_message(self.Left(1))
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
        tokens = _TOKEN if self.markings.has_comments else _SIGN
        for token in tokens.finditer(plain):
            if style := self._token_style(token.group()):
                text.stylize(_ink(look, style), token.start(), token.end())
        if mistake and mistake.line == line_index + 1:
            start = max(min(mistake.column, len(self._code(plain))) - 1, 0)
            word = re.match(r"\w+|.", plain[start:])
            if word:
                underlined = _ink(look, "bad bold") + Style(underline=True)
                text.stylize(underlined, start, start + word.end())
        return text

    def _code(self, text: str) -> str:
        return code_of(text) if self.markings.has_comments else text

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
        text, code = lines[row], self._code(lines[row])
        cursor_row, cursor_column = self.cursor_location
        is_in_comment = self.has_focus and cursor_row == row and cursor_column > len(code)
        both_fit = cell_len(text) + NOTE_GAP + length(forms[0]) <= width
        earliest = cell_len(text if is_in_comment or both_fit else code) + NOTE_GAP

        # Notes line up after the longest line, but between 40% and 55% of the way across.
        after_longest = max(cell_len(self._code(other)) for other in lines) + NOTE_GAP + 1
        aligned = min(max(after_longest, width * 40 // 100), width * 55 // 100)
        for form in forms:
            latest = width - length(form)
            if earliest <= latest:
                column = min(max(aligned, earliest), latest)
                return PlacedNote(column, form, is_shortened=form[0].text.startswith(AT_THE_FOOT))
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
        kept = note.column - 1 if has_room_for_comment else cell_len(self._code(text)) + 1
        gap = note.spans[0]._replace(text=" " * (note.column - kept))
        beside = segments(fitted([gap, *note.spans], width - kept), self.markings.look)
        return Strip.join([strip.crop(0, kept), Strip(beside)])


def _ink(look: Look, names: str) -> Style:
    """Return a style with no background, which would cover the selection's."""
    style = look.style(names)
    return Style(color=style.color, bold=style.bold)


class Editor(Vertical):
    """The texts, each under a heading, and a foot for a mistake or a remark."""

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
        self._headings = [Pane(f"heading-{index}") for index in range(MOST_SECTIONS)]
        self._areas = [EquationArea() for _ in range(MOST_SECTIONS)]
        self._foot = Pane("foot")
        self._in_use: dict[str, EquationArea] = {}  # by the name of its section
        self._active = self._areas[0]  # the area in which the cursor is, or last was
        # These are the subject and the texts, as the screen last gave or collected them.
        self._subject: Subject | None = None
        self._collected: Texts | None = None
        self._annotations: EditorAnnotations | None = None
        self._pause: asyncio.TimerHandle | None = None

    def compose(self) -> ComposeResult:
        for heading, area in zip(self._headings, self._areas, strict=True):
            yield from (heading, area)
        yield self._foot

    @property
    def texts(self) -> Texts:
        return {name: area.text for name, area in self._in_use.items()}

    def collect(self) -> Texts | None:
        """Return the texts, if anything has been typed since they were last collected."""
        if self._collected is None or self._collected == self.texts:
            return None
        self._collected = self.texts
        return self._collected

    def hold(self, subject: Subject, texts: Texts, typing: bool) -> None:
        """Hold these texts, and take the keys while the user is `typing`.

        Texts that came from the editor are not loaded again, so that the cursor and undo survive.
        """
        if subject != self._subject or texts != self._collected:
            self._load(texts)
            self._subject, self._collected = subject, self.texts
        self.screen.set_focus(self._active if typing else None, scroll_visible=False)

    def _load(self, texts: Texts) -> None:
        """The cursor goes to the end of the main equations, or else of the first text."""
        self._in_use = dict(zip(texts, self._areas, strict=False))
        for index, (heading, area) in enumerate(zip(self._headings, self._areas, strict=True)):
            heading.display = area.display = index < len(texts)
        for name, area in self._in_use.items():
            area.load_text(texts[name])
        self._active = self._in_use.get(main_section(texts), self._areas[0])
        self._active.move_cursor(self._active.document.end)
        self.call_after_refresh(self._active.scroll_cursor_visible)
        self._annotations = None  # they are of the last texts

    def insert(self, text: str) -> None:
        """Type this text at the cursor."""
        self._active.type_text(text)

    def show(self, annotations: EditorAnnotations) -> None:
        """Show the highlighting, the notes, the headings and the foot."""
        self._annotations = annotations
        self.styles.height = annotations.room.height
        for name, area in self._in_use.items():
            area.mark(annotations.sections[name].markings)
        self._share_rows()

    def _share_rows(self) -> None:
        """Give the foot and the text with the cursor their rows, and the other texts the rest."""
        annotations = self._annotations
        if annotations is None:
            return
        room, areas = annotations.room, list(self._in_use.values())
        foot = self._foot_lines(annotations)[:MOST_FOOT_ROWS] or [[]]
        spare = room.height - 2 * len(areas) - len(foot)  # each has a heading, and a row at least
        foot = annotations.guide[: max(spare, 0)] + foot
        self._foot.fit(foot, annotations.look)

        spare, rows = room.height - 2 * len(areas) - len(foot), {}
        for area in sorted(areas, key=lambda area: area is not self._active):
            rows[area] = 1 + max(min(area.document.line_count - 1, spare), 0)
            spare -= rows[area] - 1
        rows[self._in_use.get(main_section(self.texts), areas[-1])] += max(spare, 0)
        for heading, (name, area) in zip(self._headings, self._in_use.items(), strict=False):
            area.styles.height = rows[area]
            section, lines = annotations.sections[name], area.document.line_count
            title = [bold(f" {section.title}")]
            if rows[area] < lines:
                title.append(dim(f" ({lines} lines)"))
            words = justified(title, section.aside, room.width - 2)
            junction = room.junction if area is areas[0] else None
            signs = MIDDLE if room.is_bordered else OPEN
            heading.show([border(signs, room.width, words, junction)], annotations.look)

    def _foot_lines(self, annotations: EditorAnnotations) -> Lines:
        """Return a mistake, or else any arithmetic with no room beside its line, and a remark."""
        remark, width = annotations.remark, annotations.room.width - 4
        said = wrapped(remark.text, width, remark.tone) if remark else []
        if remark and remark.tone != "good":
            return indented(said)
        area, lines = self._active, []
        cursor_row, _ = area.cursor_location
        for row in sorted(range(area.document.line_count), key=lambda row: abs(row - cursor_row)):
            if area.placed_note(row).is_shortened:
                numbers = "".join(span.text for span in area.note_forms(row)[0])
                lines += wrapped(numbers, width, lead=dim(f"↓ line {row + 1}: "))
        return indented(lines[: MOST_FOOT_ROWS - 1] + said if len(lines) < 2 else lines)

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
        areas = list(self._in_use.values())
        index = areas.index(self._active) + message.by
        if 0 <= index < len(areas):
            area = areas[index]
            row = area.document.line_count - 1 if message.by < 0 else 0
            area.move_cursor((row, len(area.document[row])))
            self._active = area
            self.screen.set_focus(area, scroll_visible=False)

    def on_equation_area_asked_for_names(self) -> None:
        self.action_ask("names")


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
