"""plotext draws axes, ticks, lines, dots and boxes here, and is called nowhere else.

It aborts the process on a NaN or an infinity, and a far value costs it gigabytes. So it is given
only places inside its canvas, measured in cells from the bottom left corner. Its figure is global,
so only one thread may draw.
"""

import functools
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.core.numerics import Array

Ticks: TypeAlias = tuple[tuple[int, str], ...]  # each one's cell along its axis, and its label
InkedCell: TypeAlias = tuple[str, int | None]  # a character, and which stroke drew it, if any did

THINNING_PASSES = 3
_DOTS_PER_CELL = {"braille": (2, 4), "hd": (2, 2)}  # any other marker fills a cell
# A stroke's colour is its index, so that each terminal's palette can be applied afterwards.
_COLOURED_RUN = re.compile(r"\x1b\[(?:38;2;0;(\d+);(\d+)|[\d;]*)m([^\x1b]*)")


class Stroke(NamedTuple):
    """Something to draw in one colour. Its points are bytes, so that a drawing can be cached."""

    kind: Literal["line", "dots", "box"]
    marker: str  # "braille", "hd" for quarter blocks, or one character
    points: bytes  # rows of (x, y, part). A line joins the points of one part


def stroke(
    kind: Literal["line", "dots", "box"], marker: str, x: Array, y: Array, size: tuple[int, int]
) -> Stroke:
    """Return the fewest points that draw these places. A box is given two opposite corners.

    What lies beyond the canvas is drawn at its edge, and what is not finite leaves a gap.
    """
    (width, height), (across, up) = size, _DOTS_PER_CELL.get(marker, (1, 1))
    known = np.isfinite(x) & np.isfinite(y)
    columns = np.clip(x[known] * across, 0, width * across - 1).astype(int)
    rows = np.clip(y[known] * up, 0, height * up - 1).astype(int)
    points = np.column_stack([columns, rows, np.cumsum(~known)[known]])
    if kind == "dots":
        points = _distinct_dots(columns, rows, height * up)
    elif kind == "line" and len(points) > 2:
        if len(points) > width * across and (np.diff(columns) >= 0).all():
            points = _column_extremes(*points.T)
        points = _thinned(points)
    middles = (points + np.array([0.5, 0.5, 0])) / (across, up, 1)
    return Stroke(kind, marker, middles.tobytes())


def _distinct_dots(columns: Array, rows: Array, height: int) -> Array:
    columns, rows = np.divmod(np.flatnonzero(np.bincount(columns * height + rows)), height)
    return np.column_stack([columns, rows, np.zeros_like(rows)])


def _column_extremes(columns: Array, rows: Array, parts: Array) -> Array:
    """Keep each column's lowest and highest point, so that no spike is lost.

    They come in the order that keeps the line's direction. Only a gap that empties a column stays.
    """
    firsts = np.flatnonzero(np.append(True, np.diff(columns)))
    lasts = np.append(firsts[1:], len(rows)) - 1
    low, high = np.minimum.reduceat(rows, firsts), np.maximum.reduceat(rows, firsts)
    rising = rows[firsts] <= rows[lasts]
    rows = np.column_stack([np.where(rising, low, high), np.where(rising, high, low)]).ravel()
    is_gap = (np.diff(columns[firsts]) > 1) & (parts[firsts[1:]] != parts[lasts[:-1]])
    parts = np.append(0, np.cumsum(is_gap))
    return np.column_stack([columns[firsts].repeat(2), rows, parts.repeat(2)])


def _thinned(points: Array) -> Array:
    """Return fewer points that draw the same line, as plotext's time goes by their number.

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
        is_spare = is_close & (run > 0) & (along >= 0) & (along <= run) & (breaks == 0)
        points = np.delete(points, 2 * np.flatnonzero(is_spare) + 1, axis=0)
    return np.asarray(points)


@functools.cache
def _figure() -> Any:
    """Return plotext's one figure. It has axes only at the left and below, as panes have frames."""
    import plotext

    plotext.terminal.limit(False, False)
    figure = plotext.figure
    figure.theme("colorless")
    figure.axes(False, side=1)
    figure.ruler("both").alignment(lim="edge")
    return figure


@functools.lru_cache(maxsize=48)
def plotted(
    size: tuple[int, int], x_ticks: Ticks, y_ticks: Ticks, strokes: tuple[Stroke, ...]
) -> Sequence[Sequence[InkedCell]]:
    """Return a chart's rows from the top. Where strokes share a cell, the last one takes it.

    The canvas has this size. To its left are the y axis and its labels, which must be equally long.
    Below it are a row for the x axis and, if that has ticks, a row for their labels.
    """
    figure, (width, height) = _figure(), size
    figure.clear.data()
    label_width = len(y_ticks[0][1]) if y_ticks else 0
    figure.plot_size(label_width + 1 + width, height + 1 + bool(x_ticks))
    for axis, cells, ticks in ("x", width, x_ticks), ("y", height, y_ticks):
        places, labels = [cell + 0.5 for cell, _ in ticks], [label for _, label in ticks]
        figure.ruler(axis).lim(0, cells).ticks(places, labels)
    for index, one in enumerate(strokes):
        if one.points:
            figure.draw(_signal(figure, one, colour=(0, *divmod(index, 256))))
    return [_cells(row) for row in figure.build().string().splitlines()]


def _signal(figure: Any, drawn: Stroke, colour: tuple[int, ...]) -> Any:
    import plotext

    x, y, parts = np.frombuffer(drawn.points).reshape(-1, 3).T
    marker = plotext.marker(drawn.marker, pixel=colour)
    if drawn.kind == "box":
        return figure.rectangle(x.tolist(), y.tolist(), marker=marker)
    signal = figure.signal(x.tolist(), y.tolist(), marker=marker)
    if drawn.kind == "line":
        signal.lines(True)
        for last_of_part in np.flatnonzero(np.diff(parts)).tolist():
            signal.line(last_of_part + 1, False)
    return signal


def _cells(row: str) -> list[InkedCell]:
    cells: list[InkedCell] = []
    for high, low, text in _COLOURED_RUN.findall(f"\x1b[m{row}"):
        index = 256 * int(high) + int(low) if high else None
        cells += [(character, index) for character in text]
    return cells
