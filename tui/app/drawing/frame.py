"""A `Frame` is what plotext draws of one chart: its axes, their ticks, and the data inside them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from rich.cells import cell_len

from reward_lab.charts.chart import Axis
from reward_lab.charts.text import Lines, Span, dim
from reward_lab.engine.core.numerics import Array
from reward_lab.tui.app.drawing.grid import Grid, Position
from reward_lab.tui.app.drawing.raster import Stroke, plotted, stroke
from reward_lab.tui.app.drawing.scales import Scale
from reward_lab.tui.app.drawing.text import centred, flush_right

GUTTER = 7  # columns for the y axis and its numbers, so that stacked charts line up
ROWS_FOR_TICK_MARKS = 18  # a shorter chart has its x axis's labels set into the axis
_NAME_GOES_HERE = "?"  # a name may have wide letters, so it is written over plotext's label


class Ink(NamedTuple):
    """A stroke, and the style in which it is shown."""

    stroke: Stroke
    style: str


class XAxisRows(NamedTuple):
    """What is below a chart."""

    ticks: int  # 2 for the axis above its labels, 1 for both in one row, or 0 for neither
    corner: str = ""  # a title that fits under the y axis's numbers
    title: str = ""  # a longer one, which takes a row

    @classmethod
    def of(cls, axis: Axis, gutter: int, rows: int) -> "XAxisRows":
        """Lay out an x axis, for a chart that has so many rows with it."""
        if axis.is_shared:
            return cls(0)
        ticks, corner = 2 if rows >= ROWS_FOR_TICK_MARKS else 1, axis.short or axis.title
        if cell_len(corner) <= gutter - 2:
            return cls(ticks, corner)
        return cls(ticks, title="" if axis.short else axis.title)

    @property
    def height(self) -> int:
        return self.ticks + bool(self.title)


def gutter_for(names: Sequence[str], width: int) -> int:
    """Return the columns for a y axis that has these names to its left."""
    return max(GUTTER, min(max(map(cell_len, names), default=0) + 1, width * 3 // 5))


class Frame:
    """Call `draw` once, lay anything else over `grid`, and then take `lines`.

    `grid` is the area inside the axes, with `margin` more columns on its right.
    """

    def __init__(self, x: Scale, y: Scale, gutter: int, below: XAxisRows, margin: int = 0) -> None:
        self.x, self.y, self.gutter, self.below = x, y, gutter, below
        self.width, self.height = x.cells, y.cells
        self.grid = Grid(self.width + margin, self.height)
        self._axis_rows: Sequence[str] = ()

    def column(self, x: float) -> int:
        return self.x.cell(x)

    def row(self, y: float) -> int:
        """Return the row of a value, counted from the top."""
        return self.height - 1 - self.y.cell(y)

    def stroke(self, kind: Literal["line", "dots"], marker: str, x: Array, y: Array) -> Stroke:
        """Return a stroke through these values."""
        return stroke(kind, marker, self.x.places(x), self.y.places(y), (self.width, self.height))

    def draw(self, inks: Sequence[Ink]) -> list[list[Position]]:
        """Have plotext draw it all, and return the cells in which each ink is on top."""
        x_ticks = tuple(
            (self.column(x), _NAME_GOES_HERE if self.x.is_named else label)
            for x, label in self.x.ticks.items()
        )
        y_ticks = tuple(
            (self.y.cell(y), (_NAME_GOES_HERE if self.y.is_named else label).rjust(self.gutter - 1))
            for y, label in self.y.ticks.items()
        )
        strokes = tuple(ink.stroke for ink in inks)
        rows = plotted((self.width, self.height), x_ticks, y_ticks, strokes)
        left = len(rows[0]) - self.width
        taken: list[list[Position]] = [[] for _ in inks]
        for row, cells in enumerate(rows[: self.height]):
            for column, (character, index) in enumerate(cells[left:]):
                if index is not None:
                    self.grid.cells[row][column] = character, inks[index].style
                    taken[index].append((row, column))
        self._axis_rows = [
            " " * (self.gutter - left)
            + "".join(character for character, _ in (cells[:left] if row < self.height else cells))
            for row, cells in enumerate(rows)
        ]
        return taken

    def lines(self) -> Lines:
        """Return the grid between its axes."""
        names = {self.row(y): name for y, name in self.y.ticks.items()} if self.y.is_named else {}
        lines = []
        for row, spans in enumerate(self.grid.lines()):
            left = [dim(self._axis_rows[row])]
            if row in names:
                gap = " " * (cell_len(names[row]) < self.gutter - 1)
                left = [*flush_right(Span(names[row] + gap), self.gutter - 1), dim("┤")]
            lines.append(left + spans)
        return lines + self._x_axis()

    def _x_axis(self) -> Lines:
        if not self.below.ticks:
            return []
        rule, *numbers = self._axis_rows[self.height :]
        grid, last = Grid(self.gutter + self.width, self.below.ticks), self.below.ticks - 1
        grid.put(0, 0, rule if last else rule.replace("┬", "─"), "dim")
        if self.x.is_named:
            self._name_x_ticks(grid, last)
        else:
            for column, character in enumerate("".join(numbers)):
                if character != " ":
                    grid.put(last, column, character, "dim")
        corner = self.below.corner
        grid.write(last, self.gutter - 2 - cell_len(corner), corner, "dim")
        title = [[Span(" " * self.gutter), *centred([dim(self.below.title)], self.width)]]
        return grid.lines() + (title if self.below.title else [])

    def _name_x_ticks(self, grid: Grid, row: int) -> None:
        """Centre each name on its tick. It moves right to clear the last, if it still covers it."""
        first_free = 0
        for x, name in sorted(self.x.ticks.items()):
            size, column = cell_len(name), self.column(x)
            start = max(min(column - (size - 1) // 2, self.width - size), first_free)
            if start <= column and start + size <= self.width:
                grid.write(row, self.gutter + start, name, "dim")
                first_free = start + size + 1
