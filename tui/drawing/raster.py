"""The one place that feeds plotext, which aborts the process on a NaN or an infinity."""

import functools
import re
from typing import TypeAlias

import numpy as np

from reward_lab.engine.numerics import Array
from reward_lab.tui.drawing.look import Pen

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
    if joined:
        points = _outline(columns, rows, stretch, width * across)
    else:
        columns, rows = np.divmod(np.unique(columns * height * down + rows), height * down)
        points = np.column_stack([columns, rows, np.arange(len(rows))])
    return _plotted(points.astype(np.int64).tobytes(), width, height, pen)


def _dots(shares: Array, dots: int) -> Array:
    return np.asarray(np.clip(shares * dots - 1e-9, 0, dots - 1), dtype=int)


def _outline(columns: Array, rows: Array, stretch: Array, room: int) -> Array:
    """The few points that draw the same line: each column's extremes, and no flat middles."""
    if len(columns) > room:
        firsts = np.flatnonzero(np.diff(columns, prepend=-1))
        low, high = np.minimum.reduceat(rows, firsts), np.maximum.reduceat(rows, firsts)
        rising = rows[firsts] <= rows[np.append(firsts[1:], len(rows)) - 1]
        rows = np.column_stack([np.where(rising, low, high), np.where(rising, high, low)]).ravel()
        columns = columns[firsts].repeat(2)
        stretch = np.cumsum(np.diff(columns, prepend=columns[0]) > 1)
    points = np.column_stack([columns, rows, stretch])
    points = points[np.append(True, np.diff(points, axis=0).any(axis=1))]
    level = ~np.diff(points[:, 1:], axis=0).any(axis=1)
    return np.asarray(points[~(np.append(False, level) & np.append(level, False))])


@functools.lru_cache(maxsize=48)
def _plotted(packed: bytes, width: int, height: int, pen: Pen) -> Cells:
    """One curve at a time, so that a slider redraws only the curves that it moved."""
    import plotext

    points = np.frombuffer(packed, np.int64).reshape(-1, 3)
    figure = plotext.figure
    plotext.terminal.limit(False, False)
    figure.clear()
    figure.plot_size(width, height)
    figure.axes(False)
    for axis, cells, each in zip("xy", (width, height), DOTS[pen], strict=True):
        figure.ruler(axis).lim(0, cells * each).ticks([]).alignment(lim="edge")
    marker = plotext.marker("#" if pen == "ascii" else pen)
    signal = figure.signal(
        (points[:, 0] + 0.5).tolist(), (points[:, 1] + 0.5).tolist(), marker=marker
    )
    for index in np.flatnonzero(np.diff(points[:, 2]) == 0).tolist():
        signal.line(index + 1, True)
    figure.draw(signal)
    rows = figure.build().string(colorless=True).splitlines()
    return tuple(
        (row, mark.start(), mark[0])
        for row, text in enumerate(rows)
        for mark in re.finditer(r"[^ \u2800]", text)
    )
