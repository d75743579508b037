"""A `Canvas` is a chart's plotting area: its curves, its marks, and labels that avoid both."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from rich.cells import cell_len

from reward_lab.charts.chart import Curve, Gap, Interval, Level, Mark, Point
from reward_lab.charts.text import Span, emphasised
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.tui.app.drawing.grid import Grid, cell_of, row_of
from reward_lab.tui.app.drawing.look import Pen
from reward_lab.tui.app.drawing.raster import InkedCell, InkedCells, rasterise

Position: TypeAlias = tuple[int, int]  # a row and a column

PIN_NUMBER_SPACING = 9  # columns between the numbers along a pin's curve
COST_OF_COVERING_BOLD = 20  # marks and other labels are bold; a curve's cell costs 1
_ASCII_LINES = {"blue": "*", "orange": "+", "green": "#", "purple": "%", "yellow": "x", "dim": "."}
_LEGEND_GLYPHS = {"dots": "●", "specks": "·", "dashed": "--"}


def legend_glyph(curve: Curve, pen: Pen) -> str:
    """Return what stands for a curve in a legend."""
    if curve.pin:
        return str(curve.pin)
    if curve.kind != "line":
        return curve.glyph or _LEGEND_GLYPHS[curve.kind]
    return _ASCII_LINES.get(curve.style, "*") if pen == "ascii" else "━"


def label_style(style: str, lit: bool) -> str:
    """Return the style of a label, which is in reverse video while a lesson points at it."""
    return emphasised(style, bold=True, chosen=lit)


class LineEnd(NamedTuple):
    """A line's name, and the last height that the line reaches."""

    y: float
    name: Span


class Canvas:
    """A grid with limits for x and y. Its last `margin` columns are kept for the lines' names."""

    def __init__(self, size: tuple[int, int], margin: int, x: Range, y: Range, pen: Pen) -> None:
        self.grid = Grid(*size)
        self.width, self.height = max(self.grid.width - margin, 1), self.grid.height
        self.x_limits, self.y_limits, self.pen = x, y, pen
        self._line_characters: dict[Position, str] = {}  # of the solid lines drawn so far

    def column(self, x: float) -> int:
        return cell_of(x, self.x_limits, self.width)

    def row(self, y: float) -> int:
        low, high = self.y_limits
        return row_of(min(max(y, low), high), self.y_limits, self.height)

    def shows(self, x: float) -> bool:
        return min(self.x_limits) <= x <= max(self.x_limits)

    # Curves.

    def draw_curve(self, curve: Curve) -> InkedCells:
        """Draw a curve and the edges of its band, and return the curve's cells."""
        if curve.band:
            for heights in curve.band:
                edge = self._rasterise(curve.x, heights, joined=True, pen="braille")
                self._ink([cell for cell in edge if cell.column % 2], "dim", self._in_ascii("."))
        pen: Pen = "hd" if curve.lit else self.pen  # heavy, so as to differ by more than colour
        cells = self._rasterise(curve.x, curve.y, joined=curve.kind in ("line", "dashed"), pen=pen)
        if curve.pin:
            self._ink(cells, "dim", self._in_ascii("."))
        elif curve.kind == "line":
            self._ink_line(cells, curve)
        elif curve.kind == "specks":
            self._ink(cells, curve.style, self._in_ascii(".", otherwise="•" if pen == "hd" else ""))
        elif curve.kind == "dots":
            self._ink(cells, emphasised(curve.style, bold=curve.lit), legend_glyph(curve, pen))
        else:
            period = 2 if curve.glyph else 3  # one column in so many is a gap
            dashes = [cell for cell in cells if cell.column % period]
            self._ink(dashes, curve.style, curve.glyph or self._in_ascii("-"))
        return cells

    def _in_ascii(self, glyph: str, otherwise: str = "") -> str:
        return glyph if self.pen == "ascii" else otherwise

    def _rasterise(self, x: Array, y: Array, joined: bool, pen: Pen) -> InkedCells:
        if self.pen == "ascii":
            pen = "ascii"
        across, up = _shares_along(x, self.x_limits), _shares_along(y, self.y_limits)
        return rasterise(across, up, joined, (self.width, self.height), pen)

    def _ink(self, cells: Iterable[InkedCell], style: str, glyph: str) -> None:
        """Fill the cells with the glyph or, if it is empty, with their own characters."""
        for row, column, character in cells:
            self.grid.cells[row][column] = glyph or character, style

    def _lies_on_a_line(self, cell: InkedCell) -> bool:
        return self._line_characters.get((cell.row, cell.column)) == cell.character

    def _ink_line(self, cells: InkedCells, curve: Curve) -> None:
        # Where two lines coincide they take turns, column by column, so that neither vanishes.
        own = [cell for cell in cells if cell.column % 2 == 0 or not self._lies_on_a_line(cell)]
        self._ink(own, curve.style, self._in_ascii(legend_glyph(curve, self.pen)))
        self._line_characters |= {(row, column): character for row, column, character in cells}

    def number_pin(self, curve: Curve, cells: InkedCells) -> None:
        """Repeat a pin's number along its curve, in the colour of the line that it copies."""
        rows = {cell.column: cell.row for cell in cells if not self._lies_on_a_line(cell)}
        next_column = min(rows, default=0) + 2 * curve.pin - 1  # each pin starts further along
        for column in sorted(rows):
            if column >= next_column:
                self.grid.put(rows[column], column, str(curve.pin), f"{curve.style} bold")
                next_column = column + PIN_NUMBER_SPACING

    # Marks.

    def draw_cursor(self, x: float) -> None:
        """Draw an upright line behind whatever is there."""
        if self.shows(x):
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
        if math.isnan(point.y) or not self.shows(point.x):
            return None
        row, column = self.row(point.y), self.column(point.x)
        self.grid.put(row, column, point.glyph, f"{point.style} bold")
        return row, column

    def _draw_gap(self, gap: Gap) -> Position | None:
        if math.isnan(gap.start + gap.end) or not self.shows(gap.x):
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
        low, high = self.y_limits
        if not low <= level.y <= high:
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

    # Labels.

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

    def label_near(
        self, cell: Position, label: Span, leftward: bool = False, same_row: bool = False
    ) -> None:
        """Write a label where it covers least. Of equal places, the one nearest the cell wins.

        `same_row` is for rows that have names, where a label on another would be misread.
        """
        row, column = cell
        size = cell_len(label.text)
        places = []
        for gap in 1, 0:
            right, left = (row, column + 1 + gap), (row, column - gap - size)
            places += [left, right] if leftward else [right, left]
        if same_row:
            starts = sorted(range(self.grid.width), key=lambda x: abs(x + size / 2 - column))
            places += [(row, start) for start in starts]
        else:
            starts = [column - size // 2, column, column - size + 1]
            rows = [
                near for near in (row - 1, row + 1, row - 2, row + 2) if 0 <= near < self.height
            ]
            places += [(near, start) for near in rows for start in starts]

        last_start = self.grid.width - size
        inside = [(row, start) for row, start in places if 0 <= start <= last_start]
        if not inside:
            inside = [(row, max(min(start, last_start), 0)) for row, start in places]
        row, start = min(inside, key=lambda place: self._cost_of_label(place, size))
        self.grid.write(row, start, label.text, label.style)

    def _cost_of_label(self, place: Position, size: int) -> int:
        """Count what a label here would cover, and the words that it would run into."""
        row, start = place
        cells, cost = self.grid.cells[row], 0
        for character, style in cells[start : start + size]:
            if "bold" in style:
                cost += COST_OF_COVERING_BOLD
            elif character not in " -│┊":
                cost += 1
        neighbours = cells[max(start - 1, 0) : start] + cells[start + size : start + size + 1]
        for character, _ in neighbours:
            if character.isalnum() or character in "+−":
                cost += 1
        return cost

    def name_beside_line(self, name: Span, style: str, cells: InkedCells, near_column: int) -> None:
        """Write a name in free cells that touch its line, which is drawn in `style`.

        The best place is where the line is on top, and no other touches the name's far side.
        """
        size = cell_len(name.text)
        nearest = sorted(cells, key=lambda cell: abs(cell.column - near_column))
        for must_be_clear in True, False:
            for row, column, _ in nearest:
                _, style_on_top = self.grid.cells[row][column]
                if must_be_clear and style_on_top != style:
                    continue
                start = column - size // 2
                for side in -1, 1:
                    beyond = row + 2 * side
                    is_clear = not 0 <= beyond < self.height or self.grid.is_free(
                        beyond, start, size
                    )
                    if self.grid.is_free(row + side, start, size) and (
                        is_clear or not must_be_clear
                    ):
                        self.grid.write(row + side, start, name.text, name.style)
                        return
        self.label_near((nearest[0].row, nearest[0].column), name)

    def name_in_margin(self, ends: Sequence[LineEnd]) -> None:
        """Write each name on a row of its own, as near to its line's end as the others allow."""
        highest_first = sorted(ends, key=lambda end: -end.y)[: self.height]
        first_free_row = 0
        for index, (y, name) in enumerate(highest_first):
            last_allowed_row = self.height - len(highest_first) + index
            row = min(max(self.row(y), first_free_row), last_allowed_row)
            self.grid.write(row, self.width + 1, name.text, name.style)
            first_free_row = row + 1


def _shares_along(values: Array, limits: Range) -> Array:
    low, high = limits
    with np.errstate(all="ignore"):  # a learner's values may be infinite
        return np.asarray((values - low) / (high - low or 1), float)


def _arrowhead(step: Gap) -> str:
    if step.end > step.start:
        return "▲"
    return "▼" if step.end < step.start else "─"
