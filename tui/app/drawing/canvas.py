"""A `Canvas` is a chart's frame with its curves, and with the cursor and the marks on top."""

import math
from collections.abc import Sequence

import numpy as np
from rich.cells import cell_len

from reward_lab.charts.chart import Curve, Gap, Interval, Level, Mark, Point
from reward_lab.charts.text import emphasised
from reward_lab.tui.app.drawing.frame import Frame, Ink
from reward_lab.tui.app.drawing.grid import Position
from reward_lab.tui.app.drawing.labels import label_style
from reward_lab.tui.app.drawing.look import Pen, ascii_line

COLUMNS_PER_TURN = 2  # where lines lie on one another
SAME_HEIGHT = 0.2  # of a row


def _marker(curve: Curve, pen: Pen) -> str:
    """Return plotext's marker for a curve. A lit one is heavy, to differ by more than colour."""
    if curve.kind == "dots" or (curve.kind == "dashed" and curve.glyph):
        return curve.swatch.text
    if pen == "ascii":
        return {"specks": ".", "dashed": "-"}.get(curve.kind) or ascii_line(curve.style)
    if curve.kind == "specks":
        return "•" if pen == "hd" or curve.lit else "braille"
    return "hd" if curve.lit else pen


class Canvas(Frame):
    """A frame that takes a chart's curves and marks."""

    def draw_curves(self, curves: Sequence[Curve], pen: Pen) -> list[list[Position]]:
        """Draw the curves over the edges of their bands, and return the cells that show each."""
        edges = [
            Ink(self.stroke("line", "." if pen == "ascii" else "braille", curve.x, edge), "dim")
            for curve in curves
            for edge in curve.band or ()
        ]
        inks = [self._ink(curve, pen) for curve in curves]
        taken = self.draw([*edges, *inks])
        for cells in taken[: len(edges)]:
            self._cut_into_dashes(cells, period=2)
        taken = taken[len(edges) :]
        for curve, cells in zip(curves, taken, strict=True):
            if curve.kind == "dashed":
                self._cut_into_dashes(cells, period=2 if curve.glyph else 3)
        self._take_turns(curves, inks, taken)
        return taken

    def _ink(self, curve: Curve, pen: Pen) -> Ink:
        marker = _marker(curve, pen)
        if curve.kind in ("line", "dashed"):
            return Ink(self.stroke("line", marker, curve.x, curve.y), curve.style)
        style = emphasised(curve.style, bold=curve.lit)
        return Ink(self.stroke("dots", marker, curve.x, curve.y), style)

    def _cut_into_dashes(self, cells: Sequence[Position], period: int) -> None:
        for row, column in cells:
            if column % period == 0:
                self.grid.erase(row, column)

    def _take_turns(
        self, curves: Sequence[Curve], inks: Sequence[Ink], taken: Sequence[list[Position]]
    ) -> None:
        """Where lines lie on one another, give the cells to each in turn, so that none vanishes."""
        x = self.x.first + self.x.per_cell * np.arange(self.width)
        heights = {
            index: self.y.places(np.interp(x, curve.x, curve.y, left=np.nan, right=np.nan)).tolist()
            for index, curve in enumerate(curves)
            if curve.kind == "line" and len(curve.x) and (np.diff(curve.x) >= 0).all()
        }
        on_top = [(index, cell) for index in heights for cell in taken[index]]
        for top, (row, column) in on_top if len(heights) > 1 else ():
            height = heights[top][column]
            there = [i for i, own in heights.items() if abs(own[column] - height) < SAME_HEIGHT]
            if len(there) > 1 and not curves[top].lit:
                index = there[column // COLUMNS_PER_TURN % len(there)]
                (character, _), marker = self.grid.cells[row][column], inks[index].stroke.marker
                self.grid.put(
                    row, column, marker if len(marker) == 1 else character, inks[index].style
                )
                taken[index].append((row, column))

    def draw_cursor(self, x: float) -> None:
        """Draw an upright line behind whatever is there."""
        if self.x.holds(x):
            column = self.column(x)
            for row in range(self.height):
                if self.grid.is_free(row, column):
                    self.grid.put(row, column, "│", "dim")

    def draw_mark(self, mark: Mark) -> Position | None:
        """Draw a mark, and return the cell that its label belongs by, or None if it needs none."""
        if isinstance(mark, Point):
            return self._draw_point(mark)
        if isinstance(mark, Gap):
            return self._draw_gap(mark)
        if isinstance(mark, Level):
            return self._draw_level(mark)
        if math.isnan(mark.low + mark.high + mark.at):
            return None
        return self._draw_upright_interval(mark) if mark.upright else self._draw_interval(mark)

    def _draw_point(self, point: Point) -> Position | None:
        if math.isnan(point.y) or not self.x.holds(point.x):
            return None
        row, column = self.row(point.y), self.column(point.x)
        self.grid.put(row, column, point.glyph, f"{point.style} bold")
        return row, column

    def _draw_gap(self, gap: Gap) -> Position | None:
        if math.isnan(gap.start + gap.end) or not self.x.holds(gap.x):
            return None
        top, bottom = sorted((self.row(gap.start), self.row(gap.end)))
        column, style = self.column(gap.x), f"{gap.style} bold"
        for row in range(top, bottom + 1):
            self.grid.put(row, column, "┃" if gap.arrow else "│", style)
        if gap.arrow:
            self.grid.put(self.row(gap.end), column, _arrowhead(gap), style)
        elif top == bottom:
            self.grid.put(top, column, "─", style)
        else:
            self.grid.put(top, column, "┬", style)
            self.grid.put(bottom, column, "┴", style)
        return (top + bottom) // 2, column

    def _draw_level(self, level: Level) -> Position | None:
        if not self.y.holds(level.y):
            return None
        row = self.row(level.y)
        for column in range(0, self.width, 2):
            if self.grid.is_free(row, column):
                self.grid.put(row, column, "-", level.style)
        return row, self.width - 1

    def _draw_upright_interval(self, interval: Interval) -> Position:
        x, style = interval.at, interval.style
        self._draw_gap(Gap(x, interval.low, interval.high, style=style))
        centre = self._draw_point(Point(x, interval.centre, style=style, glyph="●"))
        return centre or (self.row(interval.high), self.column(x))

    def _draw_interval(self, interval: Interval) -> Position | None:
        row = self.row(interval.at)
        first, last = sorted((self.column(interval.low), self.column(interval.high)))
        if interval.arrow:
            text = "━" * (last - first + 1)
        elif interval.solid and interval.high != interval.low:
            text = "█" * (last - first + 1)
        elif last > first:
            text = "├" + "─" * (last - first - 1) + "┤"
        else:
            text = "│"
        self.grid.put(row, first, text, emphasised(interval.style, bold=interval.lit))
        self._draw_point(Point(interval.centre, interval.at, style=interval.style, glyph="●"))
        may_hold_label = interval.label and math.isnan(interval.centre)
        if may_hold_label and self._label_inside(interval, row, first, last):
            return None
        return row, self.column(interval.low) if interval.arrow else last

    def _label_inside(self, interval: Interval, row: int, first: int, last: int) -> bool:
        """Put a label inside a long whisker, or a bar with no room beside it. Tell if it went."""
        size = cell_len(interval.label)
        if not interval.solid and size + len("─  ─┤") <= last - first:
            style = label_style(interval.style, interval.lit)
            self.grid.write(row, (first + last - size) // 2, f" {interval.label} ", style)
            return True
        if interval.solid and size <= last - first + 1 and last + size >= self.grid.width:
            style = emphasised(interval.style, bold=True, chosen=True)
            self.grid.write(row, last + 1 - size, interval.label, style)
            return True
        return False


def _arrowhead(step: Gap) -> str:
    if step.end > step.start:
        return "▲"
    return "▼" if step.end < step.start else "─"
