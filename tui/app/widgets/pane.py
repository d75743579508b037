"""A `Pane` is the widget that shows nearly everything: lines of spans, which can be clicked.

The lines of the title bar and of a notice, which every screen has, are made here too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from reward_lab.charts.text import Line, Lines, Span, line
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.drawing.text import fitted, indented, justified, key_hints, length, wrapped
from reward_lab.tui.app.state.state import Notice
from reward_lab.tui.app.widgets.theme import can_tint

MOST_NOTICE_ROWS = 4
HOME_HINT = Span("   M", "band accent bold", "M"), Span(" home", "band dim", "M")
_FAINT = Style(dim=True, bold=False, reverse=False)


class Pane(Widget):
    """A widget that shows lines of spans, and repaints only the cells that changed."""

    @dataclass
    class Clicked(Message):
        """The user clicked on a pane."""

        pane: "Pane"
        key: str  # of the span under the pointer, if it has one
        place: tuple[int, int]  # the column and the row

    def __init__(self, id: str, lines: Lines | None = None, look: Look | None = None) -> None:
        super().__init__(id=id)
        self._look = look or Look()
        self._lines = _spelled(lines or [], self._look)
        if lines:
            self.styles.height = len(lines)

    def show(self, lines: Lines, look: Look) -> None:
        """Show these lines in place of the last."""
        old_lines, self._lines = self._lines, _spelled(lines, look)
        if look != self._look or not self.size.width:  # while hidden, it has no cells to compare
            self._look = look
            self.refresh()
            return
        regions = []
        for y, (old, new) in enumerate(zip_longest(old_lines, self._lines, fillvalue=line())):
            if columns := _changed_columns(old, new, self.size.width):
                regions.append(Region(columns.start, y, len(columns), 1))
        if regions:
            self.refresh(*regions)

    def fit(self, lines: Lines, look: Look) -> None:
        """Show the lines, and be as tall as they are."""
        self.display = bool(lines)
        if lines and len(lines) != len(self._lines):
            self.styles.height = len(lines)
        self.show(lines, look)

    def _line_at(self, y: int) -> Line:
        return self._lines[y] if 0 <= y < len(self._lines) else []

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        strip = Strip(segments(fitted(self._line_at(y), width), self._look), width)
        if self.screen.is_active or can_tint(self._look):
            return strip
        return Strip(Segment.apply_style(strip, post_style=_FAINT), width)  # it is behind a dialog

    def key_at(self, x: int, y: int) -> str:
        """Return the key of the span in this cell, or "" if it has none."""
        end = 0
        for span in self._line_at(y):
            end += cell_len(span.text)
            if x < end:
                return span.key
        return ""

    def on_click(self, event: events.Click) -> None:
        x, y = event.get_content_offset_capture(self)
        self.post_message(self.Clicked(self, self.key_at(x, y), (x, y)))


def segments(spans: Line, look: Look) -> list[Segment]:
    """Return a line as Rich's segments, in this terminal's characters and colours."""
    return [Segment(look.glyphs(span.text, span.style), look.style(span.style)) for span in spans]


def _spelled(lines: Lines, look: Look) -> Lines:
    if not look.ascii:
        return lines
    return [[span._replace(text=look.spelled(span.text)) for span in spans] for spans in lines]


def _changed_columns(old: Line, new: Line, width: int) -> range:
    """Return the columns from the first that differs to the last."""
    if old == new:
        return range(0)
    before, after = _styled_characters(old, width), _styled_characters(new, width)
    if not len(before) == len(after) == width:  # with wide characters, an index is not a column
        return range(width)
    changed = [x for x in range(width) if before[x] != after[x]]
    return range(changed[0], changed[-1] + 1) if changed else range(0)


def _styled_characters(spans: Line, width: int) -> list[tuple[str, str]]:
    return [(character, span.style) for span in fitted(spans, width) for character in span.text]


def banner(title: str, right: str, width: int, if_room: Sequence[Span] = ()) -> Line:
    """Return the title bar. `if_room` follows the title, unless something would then be cut."""
    left = [Span(" reward-lab ", "band accent bold"), Span(f" {title}", "band bold")]
    end = [Span(f" {right} ", "band")]
    if length([*left, *if_room, *end]) <= width:
        left += if_room
    return justified(left, end, width, fill="band")


def notice_lines(notice: Notice | None, width: int) -> Lines:
    """Return a notice as wrapped lines, with the hint of any key at the end of the last."""
    if notice is None:
        return []
    hint = key_hints((notice.key, notice.key_does, notice.key)) if notice.key else []
    rows = wrapped(notice.text, width - 2 - length(hint), notice.tone)
    lines = indented(rows[:MOST_NOTICE_ROWS])
    if lines:
        lines[-1] = justified(lines[-1], hint, width)
    return lines
