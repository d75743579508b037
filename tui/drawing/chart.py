"""Line and scatter charts. Curves are named where they run, so colour is never the only clue."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import Range
from reward_lab.tui.drawing.grid import (
    GUTTER,
    Grid,
    cell_of,
    rounded_out,
    row_of,
    tick_text,
    ticks,
    with_y_axis,
    x_axis,
)
from reward_lab.tui.drawing.look import Pen
from reward_lab.tui.drawing.raster import Cells, rasterise
from reward_lab.tui.drawing.text import Line, Lines, Span, dim

_ASCII_MARKS = {"blue": "*", "orange": "+", "green": "#", "purple": "o", "yellow": "x", "dim": "."}


class Curve(NamedTuple):
    x: Array
    y: Array
    style: str
    label: str = ""
    joined: bool = True
    label_at: float | None = None  # an x at which the label sits on the curve, not beside it
    mark: str = ""  # drawn in place of the pen's own marks


def dotted(x: Array, y: Array, style: str = "dim", label: str = "", dots: int = 40) -> Curve:
    """A line drawn as spaced dots: a pinned run, or a level to compare with."""
    places = np.linspace(x[0], x[-1], max(dots, 2))
    return Curve(places, np.interp(places, x, y), style, label, joined=False)


def limits_of(curves: Sequence[Curve], least: Range | None = None) -> Range:
    """Limits that show every finite point, and at least the given range."""
    finite = [known for curve in curves if len(known := curve.y[np.isfinite(curve.y)])]
    ends = [*(least or ()), *(float(end) for y in finite for end in (y.min(), y.max()))] or [0, 1]
    if least and min(ends) > least[0] - 1e-9 and max(ends) < least[1] + 1e-9:
        return least
    return rounded_out(min(ends), max(ends))


def plot(
    curves: Sequence[Curve],
    size: tuple[int, int],
    pen: Pen,
    x_limits: Range,
    y_limits: Range,
    cursor: float | None = None,
    name: Span | None = None,
) -> Lines:
    """The curves and their y axis. Later curves cover earlier ones."""
    grid = Grid(size[0] - GUTTER, size[1])
    if cursor is not None and x_limits[0] <= cursor <= x_limits[1]:
        for row in range(grid.height):
            grid.put(row, cell_of(cursor, x_limits, grid.width), "│", "accent")
    drawn, named = [], dict[tuple[int, int], str]()
    for curve in curves:
        x, y = (
            (values - low) / (high - low or 1)
            for values, (low, high) in ((curve.x, x_limits), (curve.y, y_limits))
        )
        cells = rasterise(x, y, curve.joined, (grid.width, grid.height), pen)
        mark = curve.mark or (_ASCII_MARKS.get(curve.style, "*") if pen == "ascii" else "")
        for row, column, char in cells:
            # Where two named curves coincide they take turns, so that neither vanishes.
            if not (column % 2 and curve.label and named.get((row, column)) == char):
                grid.cells[row][column] = mark or char, curve.style
        if curve.label and cells:
            drawn.append((curve, cells))
            named |= {(row, column): char for row, column, char in cells}
    for order, (curve, cells) in enumerate(drawn):
        if curve.label_at is None:
            _label(grid, curve, cells, grid.width * (order + 1) // (len(drawn) + 1))
            continue
        wanted = cell_of(curve.label_at, x_limits, grid.width)
        row, column, _ = min(cells, key=lambda cell: abs(cell[1] - wanted))
        grid.put(row, column - len(curve.label) // 2, curve.label, f"{curve.style} bold")
    values = y_limits if name or grid.height < 5 else ticks(y_limits, (grid.height - 1) // 2)
    labels = {row_of(v, y_limits, grid.height): dim(tick_text(v)) for v in values}
    if name:
        labels[(grid.height - 1) // 2] = name
    return with_y_axis(grid, labels)


def axis(limits: Range, width: int, name: str = "", whole: bool = False) -> Line:
    room = max(width - GUTTER, 1)
    digits = 5 + int(math.log10(max(abs(limits[1]), 1)))
    values = ticks(limits, room // digits, least_step=whole)
    return x_axis([(cell_of(v, limits, room), tick_text(v, 9)) for v in values], room, name)


def _label(grid: Grid, curve: Curve, cells: Cells, wanted: int) -> None:
    """Write the name in free cells that touch its own curve and, if possible, no other."""
    size = len(curve.label)
    nearest = sorted(cells, key=lambda cell: abs(cell[1] - wanted))
    for alone in True, False:
        for row, column, _ in nearest:
            if alone and grid.cells[row][column][1] != curve.style:
                continue
            for side in -1, 1:
                start = column - size // 2
                beyond = row + 2 * side
                clear = not 0 <= beyond < grid.height or grid.is_free(beyond, start, size)
                if grid.is_free(row + side, start, size) and (clear or not alone):
                    grid.put(row + side, start, curve.label, f"{curve.style} bold")
                    return
    grid.put(
        nearest[0][0], min(nearest[0][1], grid.width - size), curve.label, f"{curve.style} bold"
    )
