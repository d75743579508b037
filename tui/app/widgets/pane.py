"""A widget that shows lines of spans, and repaints only the cells that changed."""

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

from reward_lab.charts.text import Line, Lines, Span
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.drawing.text import fitted
from reward_lab.tui.app.widgets.theme import can_tint

_FAINT = Style(dim=True, bold=False, reverse=False)


class Pane(Widget):
    @dataclass
    class Clicked(Message):
        pane: "Pane"
        key: str  # of the span under the pointer, if it has one
        place: tuple[int, int]

    def __init__(self, id: str, lines: Lines | None = None, look: Look | None = None) -> None:
        super().__init__(id=id)
        self._look = look or Look()
        self._lines = _spelled(lines or [], self._look)
        if lines:
            self.styles.height = len(lines)

    def show(self, lines: Lines, look: Look) -> None:
        old, self._lines = self._lines, _spelled(lines, look)
        if look != self._look or not self.size.width:  # while hidden, it has no cells to compare
            self._look = look
            self.refresh()
            return
        pairs = zip_longest(old, self._lines, fillvalue=list[Span]())
        changes = [_change(y, *pair, self.size.width) for y, pair in enumerate(pairs)]
        if regions := [region for region in changes if region]:
            self.refresh(*regions)

    def fit(self, lines: Lines, look: Look) -> None:
        """Show the lines, and be as tall as they are."""
        self.display = bool(lines)
        if lines and len(lines) != len(self._lines):
            self.styles.height = len(lines)
        self.show(lines, look)

    def render_line(self, y: int) -> Strip:
        look, width = self._look, self.size.width
        spans = fitted(self._lines[y] if y < len(self._lines) else [], width)
        strip = Strip(
            [Segment(look.glyphs(s.text, s.style), look.style(s.style)) for s in spans], width
        )
        is_behind = not can_tint(look) and not self.screen.is_active
        return Strip(Segment.apply_style(strip, post_style=_FAINT), width) if is_behind else strip

    def key_at(self, x: int, y: int) -> str:
        for span in self._lines[y] if 0 <= y < len(self._lines) else ():
            x -= cell_len(span.text)
            if x < 0:
                return span.key
        return ""

    def on_click(self, event: events.Click) -> None:
        self.post_message(self.Clicked(self, self.key_at(event.x, event.y), (event.x, event.y)))


def _spelled(lines: Lines, look: Look) -> Lines:
    if not look.ascii:
        return lines
    return [[span._replace(text=look.spelled(span.text)) for span in spans] for spans in lines]


def _change(y: int, old: Line, new: Line, width: int) -> Region | None:
    if old == new:
        return None
    before, after = (
        [(char, span.style) for span in fitted(spans, width) for char in span.text]
        for spans in (old, new)
    )
    if not len(before) == len(after) == width:  # wide characters
        return Region(0, y, width, 1)
    changed = [x for x in range(width) if before[x] != after[x]]
    return Region(changed[0], y, changed[-1] - changed[0] + 1, 1) if changed else None
