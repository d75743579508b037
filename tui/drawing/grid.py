"""A rectangle of cells to draw on, and axes with round ticks."""

import itertools
import math
from collections.abc import Iterable

from reward_lab.engine.parameters import Range
from reward_lab.tui.drawing.text import Line, Lines, Span, dim

GUTTER = 7  # cells left of every chart, so that stacked charts line up
_BLANK = (" ", "")


class Grid:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = max(width, 1), max(height, 1)
        self.cells = [[_BLANK] * self.width for _ in range(self.height)]

    def put(self, row: int, column: int, text: str, style: str = "") -> None:
        if 0 <= row < self.height:
            for place, char in enumerate(text, column):
                if 0 <= place < self.width:
                    self.cells[row][place] = char, style

    def is_free(self, row: int, column: int, size: int = 1) -> bool:
        inside = 0 <= row < self.height and 0 <= column <= self.width - size
        return inside and all(cell is _BLANK for cell in self.cells[row][column : column + size])

    def lines(self) -> Lines:
        return [
            [
                Span("".join([char for char, _ in run]), style)
                for style, run in itertools.groupby(row, key=lambda cell: cell[1])
            ]
            for row in self.cells
        ]


def share(value: float, limits: Range) -> float:
    return (value - limits[0]) / (limits[1] - limits[0] or 1)


def cell_of(value: float, limits: Range, cells: int) -> int:
    return round(min(max(share(value, limits), 0), 1) * (cells - 1))


def row_of(value: float, limits: Range, rows: int) -> int:
    """Counted from the top. The limits are the top and bottom edges."""
    return rows - 1 - min(max(int(share(value, limits) * rows - 1e-9), 0), rows - 1)


def round_step(span: float, most: int) -> float:
    """The smallest round step that cuts the span into at most that many parts."""
    rough = span / max(most, 1) if 1e-12 < span < math.inf else 1
    unit = 10.0 ** math.floor(math.log10(rough))
    sizes = (1, 2, 2.5, 5, 10) if unit != 1 else (1, 2, 5, 10)
    return next(size * unit for size in sizes if size * unit >= rough * (1 - 1e-9))


def ticks(limits: Range, most: int, least_step: float = 0) -> list[float]:
    step = max(round_step(limits[1] - limits[0], most), least_step)
    first, last = math.ceil(limits[0] / step - 1e-9), math.floor(limits[1] / step + 1e-9)
    return [count * step for count in range(first, min(last, first + 50) + 1)]


def rounded_out(low: float, high: float) -> Range:
    """Round limits that hold the range."""
    if not high - low > 1e-9 * max(abs(low), 1):
        low, high = (low - 0.5, low + 0.5) if math.isfinite(low) else (0, 1)
    step = round_step(high - low, 8)
    return math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step


def tick_text(value: float, room: int = GUTTER - 1) -> str:
    options = (f"{round(value, 10) + 0.0:.{digits}g}" for digits in (9, 4, 3, 2, 1))
    return next((text for text in options if len(text) <= room), "…").replace("-", "−")


def with_y_axis(grid: Grid, labels: dict[int, Span]) -> Lines:
    """Labels by row. A dim one is a tick; any other names the chart."""
    lines = []
    for row, spans in enumerate(grid.lines()):
        label = labels.get(row, Span(""))
        edge = dim("┤" if label.style == "dim" else "│")
        lines.append([label._replace(text=label.text.rjust(GUTTER - 1)), edge, *spans])
    return lines


def x_axis(marks: Iterable[tuple[int, str]], width: int, name: str = "") -> Line:
    """A rule with each label set into it at its column."""
    rule, taken = ["─"] * width, -1
    for column, text in marks:
        start = min(max(column - (len(text) - 1) // 2, 0), width - len(text))
        if start > taken:
            rule[start : start + len(text)], taken = text, start + len(text)
    return [dim(f"{name[: GUTTER - 2]} ".rjust(GUTTER - 1) + "└" + "".join(rule))]
