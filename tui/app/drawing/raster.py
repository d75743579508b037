"""The one place that feeds plotext, which aborts the process on a NaN or an infinity."""

import functools
import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.tui.app.drawing.look import Pen

Cells: TypeAlias = tuple[tuple[int, int, str], ...]  # row, column, character

DOTS: dict[Pen, tuple[int, int]] = {"braille": (2, 4), "hd": (2, 2), "ascii": (1, 1)}


def rasterise(x: Array, y: Array, joined: bool, size: tuple[int, int], pen: Pen) -> Cells:
    """`x` and `y` run from 0 to 1, from the middle of the first column to the middle of the last,
    and from the bottom edge to the top.

    What lies beyond is drawn at the edge, and what is not finite leaves a gap.
    """
    (width, height), (across, down) = size, DOTS[pen]
    known = np.isfinite(x) & np.isfinite(y)
    if not known.any() or width < 2 or height < 1:
        return ()
    stretch = np.cumsum(~known)[known]  # points joined by a line share a number
    columns = _dots((x[known] * (width - 1) + 0.5) / width, width * across)
    rows = _dots(y[known], height * down)
    if len(columns) > width * across:
        columns, rows, stretch = (_extremes if joined else _distinct)(columns, rows, stretch)
    return _plotted(np.column_stack([columns, rows, stretch]).tobytes(), joined, width, height, pen)


def _dots(shares: Array, dots: int) -> Array:
    return np.asarray(np.clip(shares * dots - 1e-9, 0, dots - 1), dtype=int)


def _extremes(columns: Array, rows: Array, _: Array) -> tuple[Array, Array, Array]:
    """Each column's lowest and highest point, in the order that keeps the line's direction."""
    firsts = np.flatnonzero(np.append(True, columns[1:] != columns[:-1]))
    low, high = np.minimum.reduceat(rows, firsts), np.maximum.reduceat(rows, firsts)
    rising = rows[firsts] <= rows[np.append(firsts[1:], len(rows)) - 1]
    rows = np.column_stack([np.where(rising, low, high), np.where(rising, high, low)]).ravel()
    columns = columns[firsts].repeat(2)
    return columns, rows, np.append(0, np.cumsum(columns[1:] - columns[:-1] > 1))


def _distinct(columns: Array, rows: Array, _: Array) -> tuple[Array, Array, Array]:
    taken = np.zeros((columns.max() + 1, rows.max() + 1), bool)
    taken[columns, rows] = True
    columns, rows = np.nonzero(taken)
    return columns, rows, np.zeros_like(rows)


def _corners(points: Array) -> Array:
    """The few points that draw the same line. plotext takes its time over each."""
    points = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
    # Every other point may go if the line between its neighbours passes within half a dot.
    for _ in range(3):
        before, middle, after = points[:-2:2], points[1:-1:2], points[2::2]
        (run, rise, gaps), (along, up, _) = (after - before).T, (middle - before).T
        is_spare = (2 * np.abs(up * run - along * rise) <= run) & (run > 0) & (gaps == 0)
        points = np.delete(points, 2 * np.flatnonzero(is_spare) + 1, axis=0)
    return np.asarray(points)


@functools.cache
def _figure() -> Any:
    """A bare canvas: axes and labels are drawn around it."""
    import plotext

    plotext.terminal.limit(False, False)
    plotext.figure.axes(False)
    plotext.figure.ruler("both").ticks([])
    return plotext.figure


def _cleared(width: int, height: int, x: Range, y: Range, limits_at: str) -> Any:
    figure = _figure()
    figure.clear.data()
    figure.plot_size(width, height)
    for axis, limits in ("x", x), ("y", y):
        figure.ruler(axis).lim(*limits).alignment(lim=limits_at)
    return figure


@functools.lru_cache(maxsize=96)
def _plotted(packed: bytes, joined: bool, width: int, height: int, pen: Pen) -> Cells:
    """One curve at a time, so that a slider redraws only the curves that it moved."""
    import plotext

    points = np.frombuffer(packed, int).reshape(-1, 3)
    across, down = DOTS[pen]
    figure = _cleared(width, height, (0, width * across), (0, height * down), "edge")
    points = _corners(points) if joined else points
    marker = plotext.marker("#" if pen == "ascii" else pen)
    signal = figure.signal(*(points[:, :2].T + 0.5).tolist(), marker=marker)
    if joined:
        signal.lines(True)
        for index in np.flatnonzero(np.diff(points[:, 2])).tolist():
            signal.line(index + 1, False)
    figure.draw(signal)
    rows = figure.build().string(colorless=True).splitlines()
    return tuple(
        (row, mark.start(), mark[0])
        for row, text in enumerate(rows)
        for mark in re.finditer(r"[^ \u2800]", text)
    )


def heat(levels: Array, size: tuple[int, int]) -> Sequence[Sequence[int]]:
    """Bytes `levels[across, up]`, spread over the cells, by row from the top."""
    return _spread(levels.T.tobytes(), len(levels), *size)


@functools.lru_cache(maxsize=4)
def _spread(packed: bytes, across: int, width: int, height: int) -> Sequence[Sequence[int]]:
    """Each level travels through plotext as a shade of red, so that the palette stays ours."""
    levels = np.frombuffer(packed, np.uint8).reshape(-1, across)
    # plotext spreads each colour right and up to the next point. A point at every half step
    # centres it on its value.
    rows, columns = (
        (np.linspace(0, steps - 1, min(2 * steps - 1, cells)) + 0.5).astype(int)
        for steps, cells in zip(levels.shape, (height, width), strict=True)
    )
    colours = [
        [(level, 1, 2) for level in row] for row in levels[np.ix_(rows[::-1], columns)].tolist()
    ]
    figure = _cleared(width, height, (0, len(columns) - 1), (0, len(rows) - 1), "center")
    figure.draw(figure.heatmap(colours, fill=len(rows) < height or len(columns) < width))
    runs = (
        re.findall(r"38;2;(\d+);1;2[;m][^█]*(█+)", text)
        for text in figure.build().string().splitlines()
    )
    return [[int(level) for level, blocks in row for _ in blocks] for row in runs]
