"""plotext turns curves and heat maps into characters here, and is called nowhere else.

It aborts the process on a NaN or an infinity, and is slow with many points. So it is given only
whole-numbered dots that lie inside its canvas, and as few of them as draw the same curve.
"""

import functools
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from reward_lab.charts.chart import TOLERANCE
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.tui.app.drawing.look import Pen


class InkedCell(NamedTuple):
    """A cell that a curve passes through, and the character that draws it there."""

    row: int
    column: int
    character: str


InkedCells: TypeAlias = Sequence[InkedCell]

DOTS_PER_CELL: dict[Pen, tuple[int, int]] = {"braille": (2, 4), "hd": (2, 2), "ascii": (1, 1)}
THINNING_PASSES = 3
_INKED = re.compile(r"[^ \u2800]")  # U+2800 is the braille character with no dots


def rasterise(x: Array, y: Array, joined: bool, size: tuple[int, int], pen: Pen) -> InkedCells:
    """Return the cells that draw these points, as a line if they are `joined`, or else as dots.

    `x` runs from 0 in the middle of the first column to 1 in the middle of the last, and `y` from
    0 at the bottom edge to 1 at the top. What lies beyond is drawn at the edge, and what is not
    finite leaves a gap.
    """
    width, height = size
    dots_across, dots_down = DOTS_PER_CELL[pen]
    known = np.isfinite(x) & np.isfinite(y)
    if not known.any() or width < 2 or height < 1:
        return ()
    columns = _dot_indices((x[known] * (width - 1) + 0.5) / width, width * dots_across)
    rows = _dot_indices(y[known], height * dots_down)
    # Each point is a row of (column, row, stroke). A line joins points that have the same stroke.
    if len(columns) <= width * dots_across:
        points = np.column_stack([columns, rows, np.cumsum(~known)[known]])
    elif joined:
        points = _column_extremes(columns, rows)
    else:
        points = _distinct_dots(columns, rows)
    return _plot(points.tobytes(), joined, width, height, pen)


def _dot_indices(shares: Array, dots: int) -> Array:
    return np.asarray(np.clip(shares * dots - TOLERANCE, 0, dots - 1), dtype=int)


def _column_extremes(columns: Array, rows: Array) -> Array:
    """Keep each column's lowest and highest point, so that no spike is lost.

    They come in the order that keeps the line's direction. An empty column ends a stroke.
    """
    firsts = np.flatnonzero(np.append(True, columns[1:] != columns[:-1]))
    lasts = np.append(firsts[1:], len(rows)) - 1
    low, high = np.minimum.reduceat(rows, firsts), np.maximum.reduceat(rows, firsts)
    rising = rows[firsts] <= rows[lasts]
    rows = np.column_stack([np.where(rising, low, high), np.where(rising, high, low)]).ravel()
    columns = columns[firsts].repeat(2)
    strokes = np.append(0, np.cumsum(np.diff(columns) > 1))
    return np.column_stack([columns, rows, strokes])


def _distinct_dots(columns: Array, rows: Array) -> Array:
    taken = np.zeros((columns.max() + 1, rows.max() + 1), bool)
    taken[columns, rows] = True
    columns, rows = np.nonzero(taken)
    return np.column_stack([columns, rows, np.zeros_like(rows)])


def _thinned(points: Array) -> Array:
    """Return fewer points that draw the same line.

    Repeats go first. Then, in each pass, every other point goes if the line between its two
    neighbours passes within half a dot of it.
    """
    points = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
    for _ in range(THINNING_PASSES):
        before, middle, after = points[:-2:2], points[1:-1:2], points[2::2]
        run, rise, breaks = (after - before).T
        along, up, _ = (middle - before).T
        # This is |up − along × rise / run| ≤ 1/2, multiplied out to stay in whole numbers.
        is_close = 2 * np.abs(up * run - along * rise) <= run
        is_spare = is_close & (run > 0) & (breaks == 0)
        points = np.delete(points, 2 * np.flatnonzero(is_spare) + 1, axis=0)
    return np.asarray(points)


@functools.cache
def _bare_figure() -> Any:
    """Return plotext's one figure, with no frame and no ticks, since we draw those ourselves."""
    import plotext

    plotext.terminal.limit(False, False)
    plotext.figure.axes(False)
    plotext.figure.ruler("both").ticks([])
    return plotext.figure


def _cleared_figure(width: int, height: int, x: Range, y: Range, limits_at: str) -> Any:
    """Return the figure, empty. The limits lie at the outer cells' "edge" or "center"."""
    figure = _bare_figure()
    figure.clear.data()
    figure.plot_size(width, height)
    figure.ruler("x").lim(*x).alignment(lim=limits_at)
    figure.ruler("y").lim(*y).alignment(lim=limits_at)
    return figure


@functools.lru_cache(maxsize=96)
def _plot(packed_points: bytes, joined: bool, width: int, height: int, pen: Pen) -> InkedCells:
    """Plot one curve. Its points are bytes so that it is cached until a slider moves it."""
    import plotext

    points = np.frombuffer(packed_points, int).reshape(-1, 3)
    columns, rows, strokes = (_thinned(points) if joined else points).T
    dots_across, dots_down = DOTS_PER_CELL[pen]
    x_limits, y_limits = (0, width * dots_across), (0, height * dots_down)
    figure = _cleared_figure(width, height, x_limits, y_limits, limits_at="edge")
    marker = plotext.marker("#" if pen == "ascii" else pen)
    signal = figure.signal((columns + 0.5).tolist(), (rows + 0.5).tolist(), marker=marker)
    if joined:
        signal.lines(True)
        for last_of_stroke in np.flatnonzero(np.diff(strokes)).tolist():
            signal.line(last_of_stroke + 1, False)
    # plotext would go through every point to note its colour, which takes as long as the drawing.
    signal._get_unique_pixels = list
    figure.draw(signal)
    return tuple(
        InkedCell(row, ink.start(), ink.group())
        for row, text in enumerate(figure.build().string(colorless=True).splitlines())
        for ink in _INKED.finditer(text)
    )


def spread_levels(levels: Array, size: tuple[int, int]) -> Sequence[Sequence[int]]:
    """Spread a heat map's `levels[across, up]` over the cells, and return the rows from the top."""
    width, height = size
    return _spread(levels.astype(np.uint8).T.tobytes(), len(levels), width, height)


@functools.lru_cache(maxsize=4)
def _spread(packed_levels: bytes, across: int, width: int, height: int) -> Sequence[Sequence[int]]:
    """Pass each level through plotext as the colour (level, 1, 2), so that the palette is ours."""
    levels = np.frombuffer(packed_levels, np.uint8).reshape(-1, across)
    rows, columns = _half_steps(len(levels), height), _half_steps(across, width)
    top_first = levels[np.ix_(rows[::-1], columns)]
    colours = [[(level, 1, 2) for level in row] for row in top_first.tolist()]
    x_limits, y_limits = (0, len(columns) - 1), (0, len(rows) - 1)
    figure = _cleared_figure(width, height, x_limits, y_limits, limits_at="center")
    figure.draw(figure.heatmap(colours, fill=len(rows) < height or len(columns) < width))
    spread = []
    for text in figure.build().string().splitlines():
        runs = re.findall(r"38;2;(\d+);1;2[;m][^█]*(█+)", text)  # a colour's code, and its blocks
        spread.append([int(level) for level, blocks in runs for _ in blocks])
    return spread


def _half_steps(steps: int, cells: int) -> Array:
    """Return the index of the nearest value at every half step along one side of a heat map.

    plotext spreads each colour right and up to the next point. Half steps centre it on its value.
    """
    return (np.linspace(0, steps - 1, min(2 * steps - 1, cells)) + 0.5).astype(int)
