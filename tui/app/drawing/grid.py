"""A `Grid` is a rectangle of cells to draw on. The axes and the heading around one are here too."""

import math
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from rich.cells import cell_len

from reward_lab.charts.chart import TOLERANCE, Axis, round_ticks
from reward_lab.charts.text import Line, Lines, Span, bold, dim
from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.parameters import Range
from reward_lab.tui.app.drawing.text import centred, flush_right, length

GUTTER = 7  # cells to the left of every chart, so that stacked charts line up
EIGHTHS = " ▁▂▃▄▅▆▇█"  # a cell that is filled from the bottom, by the number of eighths
LONGEST_X_TICK = 9

GridCell: TypeAlias = tuple[str, str]  # a character and its style
_UNTOUCHED = (" ", "")  # this very object, so that a space that was written does not count as free


class Grid:
    """A rectangle of characters, each with a style. Rows count from the top."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = max(width, 1), max(height, 1)
        self.cells: list[list[GridCell]] = [[_UNTOUCHED] * self.width for _ in range(self.height)]

    def put(self, row: int, column: int, text: Iterable[str], style: str = "") -> None:
        """Put one character in each cell from this one on. What falls outside is left out."""
        if 0 <= row < self.height:
            for place, character in enumerate(text, column):
                if 0 <= place < self.width:
                    self.cells[row][place] = character, style

    def write(self, row: int, column: int, text: str, style: str = "") -> None:
        """Put words that may be a user's. A wide letter takes two cells, the second left empty."""
        cells = []
        for character in harmless(text):
            if cell_len(character) == 1:
                cells.append(character)
            elif cell_len(character) == 2:
                cells += [character, ""]
        self.put(row, column, cells, style)

    def is_free(self, row: int, column: int, size: int = 1) -> bool:
        """Tell whether so many cells from this one on are inside the grid and not yet drawn on."""
        if not (0 <= row < self.height and 0 <= column <= self.width - size):
            return False
        return all(cell is _UNTOUCHED for cell in self.cells[row][column : column + size])

    def lines(self) -> Lines:
        return [_spans(row) for row in self.cells]


def _spans(cells: list[GridCell]) -> Line:
    """Join cells into few spans, as each costs about 20 bytes to send to the terminal."""
    texts: list[str] = []
    styles: list[str] = []
    for character, style in cells:
        is_blank = character == " " and not style
        # A blank looks the same in any style that has no background.
        if styles and (style == styles[-1] or (is_blank and not _has_background(styles[-1]))):
            texts[-1] += character
        else:
            texts.append(character)
            styles.append(style)
    return list(map(Span, texts, styles))


def _has_background(style: str) -> bool:
    return "chosen" in style or "heat" in style or "shade" in style


def _share_along(value: float, limits: Range) -> float:
    low, high = limits
    return (value - low) / (high - low or 1)


def cell_of(value: float, limits: Range, cells: int) -> int:
    """Return the cell of a value, where the limits are the middles of the first and last cells."""
    return round(min(max(_share_along(value, limits), 0), 1) * (cells - 1))


def row_of(value: float, limits: Range, rows: int) -> int:
    """Return the row of a value from the top, where the limits are the bottom and top edges."""
    from_bottom = int(_share_along(value, limits) * rows - TOLERANCE)
    return rows - 1 - min(max(from_bottom, 0), rows - 1)


def tick_text(value: float, room: int = GUTTER - 1) -> str:
    """Write a tick's value with as many digits as fit."""
    value = round(value, 10) + 0.0  # this drops rounding error, and turns −0.0 into 0.0
    for digits in 9, 4, 3, 2, 1:
        text = f"{value:.{digits}g}"
        if len(text) <= room:
            return text.replace("-", "−")
    return "…"


def with_y_axis(grid: Grid, labels: Mapping[int, Span], gutter: int = GUTTER) -> Lines:
    """Return the grid's lines beside a y axis. A dim label is a tick; any other names its row."""
    lines = []
    for row, spans in enumerate(grid.lines()):
        label = labels.get(row, Span(""))
        edge = dim("┤" if label.style == "dim" else "│")
        lines.append([*flush_right(label, gutter - 1), edge, *spans])
    return lines


def x_axis_lines(axis: Axis, limits: Range, width: int, gutter: int = GUTTER) -> Lines:
    """Return a rule with the ticks set into it. A title too long for the corner gets a row."""
    if axis.names == {} and not axis.title:  # it shares the axis of the chart below it
        return []
    rule, last_taken = ["─"] * width, -1
    for x, name in _x_ticks(axis, limits, width).items():
        text = harmless(name)
        start = min(max(cell_of(x, limits, width) - (len(text) - 1) // 2, 0), width - len(text))
        if start > last_taken:
            rule[start : start + len(text)] = text
            last_taken = start + len(text)  # the cell after a tick stays clear

    corner_room = gutter - 2
    corner = axis.short
    if not corner and len(axis.title) <= corner_room:
        corner = axis.title
    lead = f"{corner[:corner_room]} ".rjust(gutter - 1) if corner_room >= 0 else ""
    lines = [[dim(f"{lead}└{''.join(rule)}")]]
    if axis.title and not corner:
        lines.append([Span(" " * gutter), *centred([dim(axis.title)], width)])
    return lines


def _x_ticks(axis: Axis, limits: Range, width: int) -> Mapping[float, str]:
    if axis.names is not None:
        return axis.names
    extra_digits = min(int(math.log10(max(*map(abs, limits), 1))), 6)
    ticks = round_ticks(limits, most_gaps=max(width // (5 + extra_digits), 2), whole=axis.whole)
    return {x: tick_text(x, LONGEST_X_TICK) for x in (ticks if len(ticks) > 1 else limits)}


def heading(title: str, legend: Lines, width: int) -> Lines:
    """Return the title and the legend's entries, on as few rows as hold them."""
    entries = [[bold(title)], *legend] if title else legend
    lines: Lines = []
    for entry in entries:
        if lines and length(lines[-1] + entry) + 2 <= width:
            lines[-1] += [Span("  "), *entry]
        else:
            lines.append([Span(" "), *entry])
    return lines
