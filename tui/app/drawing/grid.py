"""A rectangle of cells to draw on, and axes with round ticks."""

import math
from collections.abc import Iterable

from rich.cells import cell_len

from reward_lab.charts.chart import Axis
from reward_lab.charts.scales import ticks
from reward_lab.charts.text import Line, Lines, Span, bold, dim
from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.parameters import Range
from reward_lab.tui.app.drawing.text import centred, fitted, length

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

    def write(self, row: int, column: int, text: str, style: str = "") -> None:
        """Words that may be a user's. A wide letter takes two cells, the second left empty."""
        cells = [part for char in harmless(text) for part in (char, "")[: cell_len(char)]]
        if 0 <= row < self.height:
            for place, char in enumerate(cells, column):
                if 0 <= place < self.width:
                    self.cells[row][place] = char, style

    def is_free(self, row: int, column: int, size: int = 1) -> bool:
        inside = 0 <= row < self.height and 0 <= column <= self.width - size
        return inside and all(cell is _BLANK for cell in self.cells[row][column : column + size])

    def lines(self) -> Lines:
        return [_spans(row) for row in self.cells]


def _spans(cells: list[tuple[str, str]]) -> Line:
    """A space joins the span before it where that looks the same. Each span costs 20 bytes."""
    texts: list[str] = []
    styles: list[str] = []
    for char, style in cells:
        is_neutral = char == " " and not style and styles and not _has_ground(styles[-1])
        if is_neutral or (styles and style == styles[-1]):
            texts[-1] += char
        else:
            texts.append(char)
            styles.append(style)
    return list(map(Span, texts, styles))


def _has_ground(style: str) -> bool:
    return "chosen" in style or "heat" in style


def share(value: float, limits: Range) -> float:
    return (value - limits[0]) / (limits[1] - limits[0] or 1)


def cell_of(value: float, limits: Range, cells: int) -> int:
    return round(min(max(share(value, limits), 0), 1) * (cells - 1))


def row_of(value: float, limits: Range, rows: int) -> int:
    """Counted from the top. The limits are the top and bottom edges."""
    return rows - 1 - min(max(int(share(value, limits) * rows - 1e-9), 0), rows - 1)


def tick_text(value: float, room: int = GUTTER - 1) -> str:
    options = (f"{round(value, 10) + 0.0:.{digits}g}" for digits in (9, 4, 3, 2, 1))
    return next((text for text in options if len(text) <= room), "…").replace("-", "−")


def with_y_axis(grid: Grid, labels: dict[int, Span], gutter: int = GUTTER) -> Lines:
    """Labels by row. A dim one is a tick; any other names the chart."""
    lines = []
    for row, spans in enumerate(grid.lines()):
        label = labels.get(row, Span(""))
        edge = dim("┤" if label.style == "dim" else "│")
        lines.append([*flush_right(label, gutter - 1), edge, *spans])
    return lines


def flush_right(label: Span, width: int) -> Line:
    return fitted([Span(" " * max(width - length([label]), 0)), label], width)


def x_axis(
    marks: Iterable[tuple[int, str]], width: int, name: str = "", gutter: int = GUTTER
) -> Line:
    """A rule with each label set into it at its column."""
    rule, taken = ["─"] * width, -1
    for column, text in marks:
        start = min(max(column - (len(text) - 1) // 2, 0), width - len(text))
        if start > taken and start >= 0:
            rule[start : start + len(text)], taken = text, start + len(text)
    return [dim(f"{name[: gutter - 2]} ".rjust(gutter - 1)[: gutter - 1] + "└" + "".join(rule))]


def axis_lines(axis: Axis, limits: Range, width: int, gutter: int = GUTTER) -> Lines:
    """The x axis. A title too long for the corner gets a row of its own."""
    digits = 5 + min(int(math.log10(max(*map(abs, limits), 1))), 6)
    names = axis.names
    if names is None:
        values = ticks(limits, width // digits, axis.whole)
        names = {x: tick_text(x, 9) for x in (values if len(values) > 1 else limits)}
    marks = [(cell_of(x, limits, width), harmless(name)) for x, name in names.items()]
    corner = axis.short or (axis.title if len(axis.title) <= gutter - 2 else "")
    rule = x_axis(marks, width, corner, gutter)
    if corner or not axis.title:
        return [rule]
    return [rule, [Span(" " * gutter), *centred([dim(axis.title)], width)]]


def heading(title: str, key: Lines, width: int) -> Lines:
    """The title and the key's entries, on as few rows as hold them."""
    lines: Lines = []
    for entry in [[bold(title)]] * bool(title) + key:
        if lines and length(lines[-1] + entry) + 2 <= width:
            lines[-1] += [Span("  "), *entry]
        else:
            lines.append([Span(" "), *entry])
    return lines
