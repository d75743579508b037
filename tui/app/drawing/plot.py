"""A chart of curves and marks is drawn here in a terminal, with its heading, phases and strips."""

import math
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from rich.cells import cell_len

from reward_lab.charts.chart import TOLERANCE, Chart, Curve, Point, Strip, has_label_on_left
from reward_lab.charts.text import Line, Lines, Span, dim, emphasised, line
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.tui.app.drawing.canvas import Canvas
from reward_lab.tui.app.drawing.frame import XAxisRows, gutter_for
from reward_lab.tui.app.drawing.labels import (
    LineEnd,
    heading,
    label_near,
    label_style,
    name_beside_line,
    name_in_margin,
)
from reward_lab.tui.app.drawing.look import Pen
from reward_lab.tui.app.drawing.scales import Scale, x_scale, y_scale
from reward_lab.tui.app.drawing.text import fitted, flush_right

FEWEST_PLOT_ROWS = 3
MOST_NAMES_BESIDE_LINES = 4
EIGHTHS = " ▁▂▃▄▅▆▇█"  # a cell that is filled from the bottom, by the number of eighths
STRIP_EIGHTHS = 6  # the height of a full strip; it is less than a row, so that strips stand apart


class _Naming(NamedTuple):
    """Where the names of a chart's lines go, so that each is whole."""

    place: Literal["margin", "beside", "legend"]
    margin: int


def draw_chart(chart: Chart, size: tuple[int, int], gutter: int, pen: Pen) -> Lines:
    """Draw a chart in so many columns and rows. If rows are short, what is above it gives way."""
    width, height = size
    naming = _naming(chart, size, gutter)
    x = x_scale(chart.x, chart.x_limits, max(width - gutter - naming.margin, 2))

    above = _heading(chart, naming, width)
    if chart.has_phase_names:
        above.append(_phase_line(chart, x, gutter, width))
    above += [_strip_line(strip, x.limits, x.cells, gutter) for strip in chart.strips]
    below = XAxisRows.of(chart.x, gutter, height - len(above))
    fewest_rows = min(FEWEST_PLOT_ROWS, len(chart.y.names or ()) or FEWEST_PLOT_ROWS)
    above = above[: max(height - below.height - fewest_rows, 0)]

    y = y_scale(chart.y, chart.y_limits, max(height - len(above) - below.height, 1))
    canvas = Canvas(x, y, gutter, below, naming.margin)
    _paint(chart, canvas, naming, pen)
    return [*above, *canvas.lines()]


def heading_rows(chart: Chart, size: tuple[int, int]) -> int:
    """Return how many rows a chart's title and legend take."""
    width, _ = size
    return len(_heading(chart, _naming(chart, size, gutter_of(chart, width)), width))


def x_at_column(chart: Chart, size: tuple[int, int], gutter: int, column: int) -> float | None:
    """Return the x at one column of a drawn chart, or None outside its axes."""
    (width, _), (low, high) = size, chart.x_limits
    share = (column - gutter) / max(width - gutter - _naming(chart, size, gutter).margin - 1, 1)
    return low + (high - low) * share if 0 <= share <= 1 else None


def gutter_of(chart: Chart, width: int) -> int:
    """Return how many columns the y axis needs, with its labels and those of the strips."""
    if chart.y.is_shared:
        return 1
    names = [f"{name} " for name in (chart.y.names or {}).values()]
    return gutter_for([*names, *(strip.label for strip in chart.strips)], width)


def _is_named_line(curve: Curve) -> bool:
    return bool(curve.kind == "line" and curve.label and np.isfinite(curve.y).any())


def _naming(chart: Chart, size: tuple[int, int], gutter: int) -> _Naming:
    width, height = size
    names = [cell_len(curve.label) for curve in filter(_is_named_line, chart.curves)]
    margin = max(chart.margin, max(names, default=0) + 1) if chart.has_legend else chart.margin
    rows = height - chart.rows_above - (not chart.x.is_shared)
    if chart.margin and margin <= (width - gutter) * 0.45 and len(names) <= max(rows, 1):
        return _Naming("margin", margin)
    has_room = len(names) <= min(MOST_NAMES_BESIDE_LINES, rows / 2) and sum(names) < width - gutter
    return _Naming("beside" if has_room else "legend", 0)


def _heading(chart: Chart, naming: _Naming, width: int) -> Lines:
    """A chart that has no title goes by the name of its y axis."""
    title = chart.title or (chart.y.title if chart.y.names is None else "")
    return heading(title, _legend(chart, naming) if chart.has_legend else [], width)


def _legend(chart: Chart, naming: _Naming) -> Lines:
    """Return an entry for each label, except those of lines that are named in place.

    Curves that share a label share an entry, which has their colour if they share that too.
    """
    sharing: dict[str, list[Curve]] = {}
    for curve in chart.curves:
        if curve.label and (naming.place == "legend" or not _is_named_line(curve)):
            sharing.setdefault(curve.label, []).append(curve)
    entries = []
    for curves in sharing.values():
        first = curves[0]
        style = first.style if all(curve.style == first.style for curve in curves) else ""
        is_lit = any(curve.lit for curve in curves)
        label = Span(first.label, label_style(style, lit=True) if is_lit else "")
        entries.append(line(first.swatch if style else Span(first.swatch.text), " ", label))
    return entries


def _paint(chart: Chart, canvas: Canvas, naming: _Naming, pen: Pen) -> None:
    """Draw the curves, then the cursor and the marks, and last the words, which avoid the rest."""
    lit_last = sorted(chart.curves, key=lambda curve: curve.lit)
    drawn = list(zip(lit_last, canvas.draw_curves(lit_last, pen), strict=True))
    if chart.cursor is not None:
        canvas.draw_cursor(chart.cursor)
        for curve in lit_last:
            if curve.is_main_line:
                canvas.draw_mark(
                    Point(chart.cursor, curve.at(chart.cursor), "", curve.style, glyph="●")
                )
    positions = [canvas.draw_mark(mark) for mark in chart.marks]
    named = [(curve, cells) for curve, cells in drawn if chart.has_legend and _is_named_line(curve)]
    if naming.place == "margin":
        has_pins = any(curve.pin for curve, _ in named)
        ends = [_line_end(curve, canvas, has_pins) for curve, _ in named]
        name_in_margin(canvas.grid, canvas.width, ends)
    for mark, position in zip(chart.marks, positions, strict=True):
        if position and mark.label:
            label = Span(mark.label, label_style(mark.style, mark.lit))
            label_near(canvas.grid, position, label, has_label_on_left(mark), bool(chart.y.names))
    if naming.place == "beside":
        for number, (curve, cells) in enumerate(named, start=1):
            evenly_spaced = canvas.width * number // (len(named) + 1)
            cells = cells or [(_line_end(curve, canvas, False).row, canvas.width - 1)]
            name_beside_line(canvas.grid, _name(curve), curve.style, cells, evenly_spaced)


def _name(curve: Curve) -> Span:
    return Span(curve.label, emphasised(curve.style, bold=not curve.pin, chosen=curve.lit))


def _line_end(curve: Curve, canvas: Canvas, has_pins: bool) -> LineEnd:
    """Among pins, the lines that follow the sliders have the sliders' pointer."""
    y = curve.y[np.isfinite(curve.y)][-1]
    pointer = Span("▸" if has_pins and not curve.pin else " ", f"{curve.style} bold")
    return LineEnd(y, canvas.row(y), [pointer, _name(curve)])


def _phase_line(chart: Chart, x: Scale, gutter: int, width: int) -> Line:
    """Name each phase. The first name may start above the y axis, and the last end in the margin.

    A name that still has no room gives way to one of its parts between commas, or else loses words.
    """
    phases = [(x.cell(start), name) for start, name in chart.phases if start <= x.limits[1]]
    starts = [*(gutter + start for start, _ in phases), width]
    spans: Line = []
    for (_, name), (start, stop) in zip(phases, pairwise(starts), strict=True):
        edge, words = "┊" if start > gutter else "", name.split()
        if not edge and stop > start:
            start = max(min(start, stop - cell_len(name)), 0)
        forms = [name, *name.split(", ")]
        forms += [" ".join(words[:count]) + "…" for count in range(len(words) - 1, 0, -1)]
        text = next((one for one in forms if cell_len(edge + one) <= stop - start), "")
        spans = fitted(spans, start) + fitted([dim(edge + text)], stop - start)
    return spans


def _strip_line(strip: Strip, limits: Range, columns: int, gutter: int) -> Line:
    means = _strip_means(strip, limits, columns).clip(0, 1)
    lowest = 1 if strip.floor else 0
    eighths = np.nan_to_num(lowest + np.rint((STRIP_EIGHTHS - lowest) * means)).astype(int)
    bars = Span("".join(EIGHTHS[height] for height in eighths), strip.style)
    style = label_style(strip.style, lit=True) if strip.lit else strip.style or "dim"
    return [*flush_right(Span(strip.label, style), gutter - 1), Span(" "), bars]


def _strip_means(strip: Strip, limits: Range, columns: int) -> Array:
    """Return the mean height of each column's trials, or NaN if none has a value.

    Where there are several columns to a trial, each shows the trial that is nearest.
    """
    left, right = limits
    trials_per_column = (right - left) / (columns - 1)
    middles = left + trials_per_column * np.arange(columns) - TOLERANCE
    reach = max(trials_per_column, 1) / 2
    starts = np.searchsorted(strip.x, middles - reach)
    stops = np.searchsorted(strip.x, middles + reach)
    # reduceat sums from each bound to the next, so every other sum is a column's. The last stop
    # must be an index too, which the added NaN allows.
    bounds, heights = np.column_stack([starts, stops]).ravel(), np.append(strip.heights, math.nan)
    counts = np.add.reduceat(np.isfinite(heights), bounds, dtype=float)[::2]
    sums = np.add.reduceat(np.nan_to_num(heights), bounds, dtype=float)[::2]
    return np.asarray(sums / np.where((stops > starts) & (counts > 0), counts, math.nan))
