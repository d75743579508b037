"""A widget that shows lines of spans, and repaints only the cells that changed."""

from dataclasses import dataclass

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from reward_lab.tui.drawing.look import Look
from reward_lab.tui.drawing.text import Line, Lines, fitted


class Pane(Widget):
    @dataclass
    class Clicked(Message):
        pane: "Pane"
        key: str  # of the span under the pointer, if it has one
        column: int

    class Resized(Message):
        pass

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._lines: Lines = []
        self._look = Look()

    def show(self, lines: Lines, look: Look) -> None:
        width, height = self.size
        if look.ascii:
            lines = [[s._replace(text=look.spelled(s.text)) for s in spans] for spans in lines]
        old, new = self._lines, (lines + [[]] * height)[:height]
        self._lines = new
        if look != self._look or len(old) != len(new):
            self._look = look
            self.refresh()
            return
        changes = [_change(y, *pair, width) for y, pair in enumerate(zip(old, new, strict=True))]
        if regions := [region for region in changes if region]:
            self.refresh(*regions)

    def fit(self, lines: Lines, look: Look) -> None:
        """Show the lines, and be as tall as they are."""
        self.display = bool(lines)
        if lines and self.size.height != len(lines):
            self.styles.height = len(lines)
        self.show(lines, look)

    def render_line(self, y: int) -> Strip:
        look, width = self._look, self.size.width
        spans = fitted(self._lines[y] if y < len(self._lines) else [], width)
        return Strip(
            [Segment(look.glyphs(s.text, s.style), look.style(s.style)) for s in spans], width
        )

    def key_at(self, x: int, y: int) -> str:
        for span in self._lines[y] if 0 <= y < len(self._lines) else ():
            x -= cell_len(span.text)
            if x < 0:
                return span.key
        return ""

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def on_click(self, event: events.Click) -> None:
        self.post_message(self.Clicked(self, self.key_at(event.x, event.y), event.x))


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
