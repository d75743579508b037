"""A chart in a terminal: its title, key, phases, strips and axes, around the canvas.

plotext draws the curves. What surrounds them is set here, because its legend covers the data, its
ticks are not round, and its frame takes three rows where this takes one.
"""

import math

import numpy as np
from rich.cells import cell_len

from reward_lab.charts.chart import Axis, Chart, Curve, Point, Strip, is_leftward
from reward_lab.charts.scales import ticks
from reward_lab.charts.text import Line, Lines, Span, dim, line
from reward_lab.engine.core.parameters import Range
from reward_lab.tui.app.drawing.bars import EIGHTHS
from reward_lab.tui.app.drawing.canvas import Canvas, emphasised, sample
from reward_lab.tui.app.drawing.grid import (
    GUTTER,
    axis_lines,
    cell_of,
    flush_right,
    heading,
    tick_text,
    with_y_axis,
)
from reward_lab.tui.app.drawing.look import Pen
from reward_lab.tui.app.drawing.text import fitted

FEWEST_PLOT_ROWS = 3
STRIP_EIGHTHS = 6  # less than a row, so that strips stand apart


def draw_chart(chart: Chart, size: tuple[int, int], pen: Pen) -> Lines:
    (width, height), x_limits = size, chart.x_limits
    gutter = _gutter(chart, width)
    room = max(width - gutter - chart.margin, 2)
    below = axis_lines(chart.x, x_limits, room, gutter)
    above = heading(chart.title, _key(chart, pen), width)
    if any(name for _, name in chart.phases):
        above.append(_phases(chart, x_limits, room, gutter))
    above += [_strip(strip, x_limits, room, gutter) for strip in chart.strips]
    least = min(FEWEST_PLOT_ROWS, len(chart.y.names or "") or FEWEST_PLOT_ROWS)
    above = above[: max(height - len(below) - least, 0)]
    rows = max(height - len(above) - len(below), 1)
    canvas = Canvas((room + chart.margin, rows), chart.margin, x_limits, chart.y_limits, pen)
    _paint(chart, canvas)
    return [*above, *with_y_axis(canvas.grid, _y_labels(chart.y, canvas), gutter), *below]


def heading_rows(chart: Chart, width: int) -> int:
    return len(heading(chart.title, _key(chart, "braille"), width))


def x_under(chart: Chart, width: int, column: int) -> float | None:
    gutter, (low, high) = _gutter(chart, width), chart.x_limits
    last = max(width - gutter - chart.margin, 2) - 1
    return low + (high - low) * (column - gutter) / last if 0 <= column - gutter <= last else None


def _gutter(chart: Chart, width: int) -> int:
    if chart.y.names == {}:  # it shares the axis of the chart on its left
        return 1
    names = (chart.y.names or {}).values()
    return max(GUTTER, min(max(map(cell_len, names), default=0) + 2, width // 2))


def _is_line(curve: Curve) -> bool:
    """Lines are named where they run. All else is named in the key."""
    return curve.kind == "line" and not curve.pin


def _key(chart: Chart, pen: Pen) -> Lines:
    """Curves that share a name share an entry, which has their colour if they share that too."""
    sharing: dict[tuple[int, str], list[Curve]] = {}
    for curve in sorted(chart.curves, key=lambda curve: curve.pin):
        if curve.label and not _is_line(curve):
            sharing.setdefault((curve.pin, curve.label), []).append(curve)
    entries = []
    for first, *rest in sharing.values():
        style = first.style if all(curve.style == first.style for curve in rest) else ""
        is_lit = any(curve.lit for curve in (first, *rest))
        name = Span(first.label, emphasised(style, True) if is_lit else "")
        entries.append(line(Span(sample(first, pen), "bold" if first.pin else style), " ", name))
    return entries


def _paint(chart: Chart, canvas: Canvas) -> None:
    drawn = [(curve, canvas.curve(curve)) for curve in sorted(chart.curves, key=lambda c: c.lit)]
    for curve, cells in drawn:
        if curve.pin:
            canvas.number(curve, cells)
    lines = [(curve, cells) for curve, cells in drawn if cells and _is_line(curve)]
    if (cursor := chart.cursor) is not None:
        canvas.upright(cursor, "│", "dim")
        for curve, _ in lines:
            canvas.mark(Point(cursor, curve.at(cursor), style=curve.style, glyph="●"))
    for mark, cell in [(mark, canvas.mark(mark)) for mark in chart.marks]:
        if cell and mark.label:
            style = emphasised(mark.style, mark.lit)
            canvas.label(cell, mark.label, style, is_leftward(mark), bool(chart.y.names))
    named = [(c, cells, emphasised(c.style, c.lit)) for c, cells in lines if c.label]
    if chart.margin:
        canvas.name_ends([(c.y[np.isfinite(c.y)][-1], c.label, style) for c, _, style in named])
        return
    for order, (curve, cells, style) in enumerate(named, 1):
        canvas.name_beside(curve.label, style, cells, canvas.width * order // (len(named) + 1))


def _y_labels(axis: Axis, canvas: Canvas) -> dict[int, Span]:
    if axis.names is not None:
        return {canvas.row(y): Span(f"{name} ") for y, name in axis.names.items()}
    values = ticks(canvas.y, (canvas.height - 1) // 2, axis.whole)
    return {canvas.row(y): dim(tick_text(y)) for y in (values if len(values) > 1 else canvas.y)}


def _phases(chart: Chart, limits: Range, width: int, gutter: int) -> Line:
    starts = [cell_of(x, limits, width) if x <= limits[1] else width for x, _ in chart.phases]
    spans = line(" " * (gutter + starts[0]))
    for (_, name), first, stop in zip(chart.phases, starts, [*starts[1:], width], strict=True):
        text = "┊" * (first > 0) + name * (stop - first > 3)
        spans += fitted([dim(text)], stop - first) if stop > first else []
    return spans


def _strip(strip: Strip, limits: Range, width: int, gutter: int) -> Line:
    """Each cell shows the mean of its trials or, with several cells to a trial, the nearest."""
    pitch = (limits[1] - limits[0]) / (width - 1)
    centres = limits[0] + pitch * np.arange(width)
    reach = max(pitch, 1) / 2
    starts, stops = (np.searchsorted(strip.x, centres + side - 1e-9) for side in (-reach, reach))
    # Summing between each start and its stop needs a place after the last trial.
    heights, bounds = np.append(strip.heights, math.nan), np.column_stack([starts, stops]).ravel()
    known = np.add.reduceat(np.isfinite(heights), bounds, dtype=float)[::2]
    sums = np.add.reduceat(np.nan_to_num(heights), bounds, dtype=float)[::2]
    means = sums / np.where((stops > starts) & (known > 0), known, math.nan)
    levels = np.nan_to_num(
        strip.floor + np.rint((STRIP_EIGHTHS - strip.floor) * means.clip(0, 1))
    ).astype(int)
    name = Span(strip.label, emphasised(strip.style, True) if strip.lit else strip.style or "dim")
    bars = Span("".join(EIGHTHS[level] for level in levels), strip.style)
    return [*flush_right(name, gutter - 1), Span(" "), bars]
