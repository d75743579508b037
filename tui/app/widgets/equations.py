"""A text area for equations: highlighted, with a note beside each line."""

import keyword
import re
from dataclasses import dataclass

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.message import Message
from textual.strip import Strip
from textual.widgets import TextArea

from reward_lab.charts.text import Line, Span
from reward_lab.engine.core.export import harmless
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.drawing.text import fitted, length
from reward_lab.tui.app.widgets.markings import Markings, code_of, line_keys

_TOKEN = re.compile(r"#.*|\d[\w.]*|\w+")
_UNDERLINE = Style(underline=True)


class EquationArea(TextArea):
    @dataclass
    class Left(Message):
        """The cursor ran off the top or the bottom."""

        upwards: bool

    class AskedForNames(Message):
        pass

    def __init__(self, id: str) -> None:
        self.markings = Markings()
        super().__init__(id=id, soft_wrap=False, compact=True, highlight_cursor_line=False)
        self.cursor_blink = False

    def mark(self, markings: Markings) -> None:
        if markings != self.markings:
            self.markings = markings
            self.notify_style_update()  # so that it highlights its lines again
            self.refresh()

    def on_key(self, event: events.Key) -> None:
        row, column = self.cursor_location
        before = self.document[row][:column]
        if event.character == "?" and "#" not in before:  # it means nothing in an equation
            self.post_message(self.AskedForNames())
        elif event.key == "enter":
            indent = len(before) - len(before.lstrip()) + 4 * code_of(before).endswith(":")
            self.replace("\n" + " " * indent, *self.selection, maintain_selection_offset=False)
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
        event.text = "\n".join(
            harmless(row.expandtabs(4)) for row in re.split("\r\n?|\n", event.text)
        )

    def get_line(self, line_index: int) -> Text:
        look, mistake = self.markings.look, self.markings.mistake
        plain = harmless(self.document[line_index].replace("\t", " "))
        text = Text(plain, end="", no_wrap=True)
        for token in _TOKEN.finditer(plain):
            usual = "dim" if token[0][0] == "#" else "accent" * keyword.iskeyword(token[0])
            style = self.markings.names.get(token[0], usual)
            if style:
                text.stylize(_ink(look, style), *token.span())
        if mistake and mistake.line == line_index + 1:
            first = max(min(mistake.column, len(code_of(plain))) - 1, 0)
            word = re.match(r"\w+|.?", plain[first:])
            text.stylize(
                _ink(look, "bad bold") + _UNDERLINE, first, first + len(word[0] if word else "")
            )
        return text

    def note(self, row: int) -> tuple[int, Line, bool]:
        """The column where a line's note begins, the fullest form that fits, and if any was cut."""
        lines, width = self.document.lines, self.scrollable_content_region.width
        forms = self.markings.notes.get(line_keys(lines[: row + 1])[-1], ())
        if self.markings.mistake and self.markings.mistake.line == row + 1:
            forms = [[Span("◀ ✗", "bad bold")]]
        has_cursor = self.has_focus and row == self.cursor_location[0]
        code = code_of(lines[row])
        # A comment gives way to the note, unless the cursor is in it or both fit.
        in_comment = has_cursor and self.cursor_location[1] > len(code)
        has_room = bool(forms) and cell_len(lines[row]) + 2 + length(forms[0]) <= width
        taken = cell_len(lines[row] if in_comment or has_room else code) + 2
        longest = max(cell_len(code_of(text)) for text in lines) + 3
        aligned = max(min(max(longest, width * 2 // 5), width * 11 // 20), taken)
        for form in forms:
            if taken + length(form) <= width:
                return min(aligned, width - length(form)), form, form is not forms[0]
        return width, [], bool(forms) and not self.markings.mistake

    def render_line(self, y: int) -> Strip:
        strip, row, look = super().render_line(y), y + self.scroll_offset.y, self.markings.look
        if row >= self.document.line_count or self.scroll_offset.x:
            return strip
        column, note, _ = self.note(row)
        if not note:
            return strip
        text, width = self.document[row], self.scrollable_content_region.width
        kept = column - 1 if cell_len(text) < column else cell_len(code_of(text)) + 1
        spans = fitted([note[0]._replace(text=" " * (column - kept)), *note], width - kept)
        segments = [Segment(look.glyphs(span.text), look.style(span.style)) for span in spans]
        return Strip.join([strip.crop(0, kept), Strip(segments)])


def _ink(look: Look, names: str) -> Style:
    """With no background, which would cover the selection's."""
    style = look.style(names)
    return Style(color=style.color, bold=style.bold)
