"""A chart's plotting area: its curves and marks, and names that keep clear of both."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from rich.cells import cell_len

from reward_lab.charts.chart import Curve, Gap, Interval, Level, Mark, Point
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.tui.app.drawing.grid import Grid, cell_of, row_of
from reward_lab.tui.app.drawing.look import Pen
from reward_lab.tui.app.drawing.raster import Cells, rasterise

_ASCII_MARKS = {"blue": "*", "orange": "+", "green": "#", "purple": "%", "yellow": "x", "dim": "."}
PIN_SPACING = 9  # columns between the numbers along a pin's curve


def sample(curve: Curve, pen: Pen) -> str:
    """What stands for the curve in a key."""
    if curve.pin:
        return str(curve.pin)
    if curve.kind == "line":
        return _ASCII_MARKS.get(curve.style, "*") if pen == "ascii" else "━"
    return curve.glyph or {"dots": "●", "specks": "·", "dashed": "--"}[curve.kind]


def emphasised(style: str, lit: bool) -> str:
    return f"{style} bold chosen" if lit else f"{style} bold"


class Canvas:
    def __init__(self, size: tuple[int, int], margin: int, x: Range, y: Range, pen: Pen) -> None:
        self.grid = Grid(*size)
        self.width, self.height = max(self.grid.width - margin, 1), self.grid.height
        self.x, self.y, self.pen = x, y, pen
        self._lines: dict[tuple[int, int], str] = {}

    def column(self, x: float) -> int:
        return cell_of(x, self.x, self.width)

    def row(self, y: float) -> int:
        return row_of(min(max(y, self.y[0]), self.y[1]), self.y, self.height)

    def shows(self, x: float) -> bool:
        return min(self.x) <= x <= max(self.x)

    def upright(self, x: float, glyph: str, style: str) -> None:
        """Behind whatever is there."""
        column = self.column(x)
        for row in range(self.height) if self.shows(x) else ():
            if self.grid.is_free(row, column):
                self.grid.put(row, column, glyph, style)

    def curve(self, curve: Curve) -> Cells:
        for heights in curve.errors or ():
            edge = self._cells(curve.x, heights, True, "braille")
            self._ink([cell for cell in edge if cell[1] % 2], "dim", "." * (self.pen == "ascii"))
        pen: Pen = "hd" if curve.lit else self.pen  # heavy, so as to differ by more than colour
        cells = self._cells(curve.x, curve.y, curve.kind in ("line", "dashed"), pen)
        if curve.pin:
            self._ink(cells, "dim", "." * (self.pen == "ascii"))
        elif curve.kind == "line":
            self._line(cells, curve)
        elif curve.kind == "specks":
            self._ink(cells, curve.style, "." if self.pen == "ascii" else "•" * (pen == "hd"))
        elif curve.kind == "dots":
            self._ink(cells, curve.style + " bold" * curve.lit, sample(curve, pen))
        else:
            dashes = [cell for cell in cells if (cell[1] % 2 if curve.glyph else cell[1] % 3)]
            self._ink(dashes, curve.style, curve.glyph or "-" * (self.pen == "ascii"))
        return cells

    def _cells(self, x: Array, y: Array, joined: bool, pen: Pen) -> Cells:
        with np.errstate(all="ignore"):
            x, y = (
                (np.asarray(values, float) - low) / (high - low or 1)
                for values, (low, high) in ((x, self.x), (y, self.y))
            )
        pen = "ascii" if self.pen == "ascii" else pen
        return rasterise(x, y, joined, (self.width, self.height), pen)

    def _ink(self, cells: Iterable[tuple[int, int, str]], style: str, glyph: str = "") -> None:
        for row, column, char in cells:
            self.grid.cells[row][column] = glyph or char, style

    def _line(self, cells: Cells, curve: Curve) -> None:
        # Where two lines coincide they take turns, so that neither vanishes.
        own = [c for c in cells if not (c[1] % 2 and self._lines.get((c[0], c[1])) == c[2])]
        self._ink(own, curve.style, sample(curve, self.pen) * (self.pen == "ascii"))
        self._lines |= {(row, column): char for row, column, char in cells}

    def number(self, curve: Curve, cells: Cells) -> None:
        """A pin's number, again and again along its curve, in the colour of what it copies."""
        rows = {
            column: row for row, column, char in cells if self._lines.get((row, column)) != char
        }
        due = min(rows, default=0) + 2 * curve.pin - 1
        for column in sorted(rows):
            if column >= due:
                self.grid.put(rows[column], column, str(curve.pin), f"{curve.style} bold")
                due = column + PIN_SPACING

    def mark(self, mark: Mark) -> tuple[int, int] | None:
        """Draws it, and returns the cell by which its label belongs."""
        if isinstance(mark, Point):
            return self._point(mark)
        if isinstance(mark, Gap):
            return self._gap(mark)
        return self._level(mark) if isinstance(mark, Level) else self._interval(mark)

    def _point(self, point: Point) -> tuple[int, int] | None:
        if math.isnan(point.y) or not self.shows(point.x):
            return None
        row, column = self.row(point.y), self.column(point.x)
        self.grid.put(row, column, point.glyph, f"{point.style} bold")
        return row, column

    def _gap(self, gap: Gap) -> tuple[int, int] | None:
        if math.isnan(gap.start + gap.end) or not self.shows(gap.x):
            return None
        first, last, column = self.row(gap.start), self.row(gap.end), self.column(gap.x)
        top, bottom, style = min(first, last), max(first, last), f"{gap.style} bold"
        for row in range(top, bottom + 1):
            ends = "┬" if row == top else "┴" if row == bottom else "│"
            self.grid.put(row, column, "┃" if gap.arrow else "─" if top == bottom else ends, style)
        if gap.arrow:
            head = "▲" if gap.end > gap.start else "▼" if gap.end < gap.start else "─"
            self.grid.put(last, column, head, style)
        return (top + bottom) // 2, column

    def _level(self, level: Level) -> tuple[int, int] | None:
        if not self.y[0] <= level.y <= self.y[1]:
            return None
        row = self.row(level.y)
        for column in range(0, self.width, 2):
            if self.grid.is_free(row, column):
                self.grid.put(row, column, "-", level.style)
        return row, self.width - 1

    def _interval(self, span: Interval) -> tuple[int, int] | None:
        if math.isnan(span.low + span.high + span.at):
            return None
        if span.upright:
            self._gap(Gap(span.at, span.low, span.high, style=span.style))
            centre = self._point(Point(span.at, span.centre, style=span.style, glyph="●"))
            return centre or (self.row(span.high), self.column(span.at))
        row, (first, last) = self.row(span.at), sorted(map(self.column, (span.low, span.high)))
        whisker = "├" + "─" * (last - first - 1) + "┤" if last > first else "│"
        text = "█" * (last - first + 1) if span.solid and span.high != span.low else whisker
        text = "━" * len(text) if span.arrow else text
        self.grid.put(row, first, text, span.style + " bold" * span.lit)
        self._point(Point(span.centre, span.at, style=span.style, glyph="●"))
        if span.label and math.isnan(span.centre) and self._write_within(span, row, first, last):
            return None
        return row, self.column(span.low) if span.arrow else last

    def _write_within(self, span: Interval, row: int, first: int, last: int) -> bool:
        """A label goes in the middle of a long whisker, and in a bar with no room beside it."""
        size = cell_len(span.label)
        if not span.solid and size + 5 <= last - first:
            style = emphasised(span.style, span.lit)
            self.grid.write(row, (first + last - size) // 2, f" {span.label} ", style)
            return True
        if span.solid and size <= last - first + 1 and last + size >= self.grid.width:
            self.grid.write(row, last + 1 - size, span.label, emphasised(span.style, True))
            return True
        return False

    def label(
        self,
        cell: tuple[int, int],
        text: str,
        style: str,
        leftward: bool = False,
        in_row: bool = False,
    ) -> None:
        """As near to the cell as there is room: best beside it, and else over the fewest dots.

        Where rows have names, a label on another row would belong to something else.
        """
        (row, column), size = cell, cell_len(text)
        sides = [(column + gap, column - size - gap + 1) for gap in (2, 1)]
        places = [(row, start) for pair in sides for start in pair[:: -1 if leftward else 1]]
        if in_row:
            nearest = sorted(range(self.grid.width), key=lambda s: abs(s + size / 2 - column))
            places += [(row, start) for start in nearest]
        for away in () if in_row else (-1, 1, -2, 2):
            places += [(row + away, s) for s in (column - size // 2, column, column - size + 1)]
        places = [(r, s) for r, s in places if 0 <= r < self.height]
        inside = [(r, s) for r, s in places if 0 <= s <= self.grid.width - size]
        inside = inside or [(r, max(min(s, self.grid.width - size), 0)) for r, s in places]
        best = min(inside, key=lambda place: self._cost(place[0], place[1], size))
        self.grid.write(*best, text, style)

    def _cost(self, row: int, start: int, size: int) -> int:
        cells = self.grid.cells[row]
        covered = sum(
            20 if "bold" in style else char not in " -│┊"
            for char, style in cells[start : start + size]
        )
        edges = cells[max(start - 1, 0) : start] + cells[start + size : start + size + 1]
        return covered + sum(
            char.isalnum() or char in "+−" for char, _ in edges
        )  # words run together

    def name_beside(self, text: str, style: str, cells: Cells, wanted: int) -> None:
        """In free cells that touch its own curve and, if possible, no other."""
        grid, size = self.grid, cell_len(text)
        nearest = sorted(cells, key=lambda cell: abs(cell[1] - wanted))
        for alone in True, False:
            for row, column, _ in nearest:
                if alone and grid.cells[row][column][1] != style.split()[0]:
                    continue
                for side in -1, 1:
                    start, beyond = column - size // 2, row + 2 * side
                    clear = not 0 <= beyond < grid.height or grid.is_free(beyond, start, size)
                    if grid.is_free(row + side, start, size) and (clear or not alone):
                        return grid.write(row + side, start, text, style)
        return self.label(nearest[0][:2], text, style)

    def name_ends(self, names: Sequence[tuple[float, str, str]]) -> None:
        """In the margin, in the order of the lines' last heights, each on a row of its own."""
        ordered = sorted(names, key=lambda name: -name[0])[: self.height]
        rows: list[int] = []
        for place, (y, _, _) in enumerate(ordered):
            lowest = self.height - len(ordered) + place
            rows.append(min(max(self.row(y), rows[-1] + 1 if rows else 0), lowest))
        for row, (_, text, style) in zip(rows, ordered, strict=True):
            self.grid.write(row, self.width + 1, text, style)
