"""A chart or a heat map is drawn here in a terminal, with its title, legend, strips and axes.

plotext draws only the curves and colours. What surrounds them is our own, because its legend
covers the data, its ticks are not round, and its frame takes three rows where ours takes one.
"""

import math

import numpy as np
from rich.cells import cell_len

from reward_lab.charts.chart import (
    TOLERANCE,
    Axis,
    Chart,
    Curve,
    HeatMap,
    Point,
    Strip,
    has_label_on_left,
    round_ticks,
)
from reward_lab.charts.text import Line, Lines, Span, dim, line
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.tui.app.drawing.canvas import Canvas, LineEnd, label_style, legend_glyph
from reward_lab.tui.app.drawing.grid import (
    EIGHTHS,
    GUTTER,
    Grid,
    cell_of,
    heading,
    tick_text,
    with_y_axis,
    x_axis_lines,
)
from reward_lab.tui.app.drawing.look import HEAT_GLYPHS, Pen
from reward_lab.tui.app.drawing.raster import spread_levels
from reward_lab.tui.app.drawing.text import fitted, flush_right

FEWEST_PLOT_ROWS = 3
STRIP_EIGHTHS = 6  # the height of a full strip; it is less than a row, so that strips stand apart
FEWEST_PHASE_NAME_COLUMNS = 4
HEAT_LEVELS = len(HEAT_GLYPHS)


def draw_chart(chart: Chart, size: tuple[int, int], pen: Pen) -> Lines:
    """Draw a chart in so many columns and rows. If rows are short, what is above it gives way."""
    width, height = size
    x_limits, gutter = chart.x_limits, _gutter(chart, width)
    columns = _plot_columns(chart, width)

    below = x_axis_lines(chart.x, x_limits, columns, gutter)
    above = heading(chart.title, _legend(chart, pen), width)
    if any(name for _, name in chart.phases):
        above.append(_phase_line(chart, x_limits, columns, gutter))
    above += [_strip_line(strip, x_limits, columns, gutter) for strip in chart.strips]
    fewest_rows = FEWEST_PLOT_ROWS
    if chart.y.names:
        fewest_rows = min(fewest_rows, len(chart.y.names))
    above = above[: max(height - len(below) - fewest_rows, 0)]

    rows = max(height - len(above) - len(below), 1)
    canvas = Canvas((columns + chart.margin, rows), chart.margin, x_limits, chart.y_limits, pen)
    _paint(chart, canvas)
    return [*above, *with_y_axis(canvas.grid, _y_labels(chart.y, canvas), gutter), *below]


def heading_rows(chart: Chart, width: int) -> int:
    """Return how many rows a chart's title and legend take."""
    return len(heading(chart.title, _legend(chart, "braille"), width))


def x_at_column(chart: Chart, width: int, column: int) -> float | None:
    """Return the x at one column of a drawn chart, or None outside its plotting area."""
    low, high = chart.x_limits
    share = (column - _gutter(chart, width)) / (_plot_columns(chart, width) - 1)
    return low + (high - low) * share if 0 <= share <= 1 else None


def _gutter(chart: Chart, width: int) -> int:
    """Return how many columns the y axis takes, with its labels."""
    if chart.y.names is None:
        return GUTTER
    if not chart.y.names:  # it shares the axis of the chart on its left
        return 1
    longest_name = max(map(cell_len, chart.y.names.values()))
    return max(GUTTER, min(longest_name + 2, width // 2))


def _plot_columns(chart: Chart, width: int) -> int:
    return max(width - _gutter(chart, width) - chart.margin, 2)


def _legend(chart: Chart, pen: Pen) -> Lines:
    """Return an entry for each label, except those of the main lines, which are named in place.

    Curves that share a label share an entry, which has their colour if they share that too.
    """
    sharing: dict[tuple[int, str], list[Curve]] = {}
    for curve in sorted(chart.curves, key=lambda curve: curve.pin):
        if curve.label and not curve.is_main_line:
            sharing.setdefault((curve.pin, curve.label), []).append(curve)
    entries = []
    for curves in sharing.values():
        first = curves[0]
        style = first.style if all(curve.style == first.style for curve in curves) else ""
        glyph = Span(legend_glyph(first, pen), "bold" if first.pin else style)
        is_lit = any(curve.lit for curve in curves)
        label = Span(first.label, label_style(style, lit=True) if is_lit else "")
        entries.append(line(glyph, " ", label))
    return entries


def _paint(chart: Chart, canvas: Canvas) -> None:
    """Draw the curves, then the cursor and the marks, and last the words, which avoid the rest."""
    lit_last = sorted(chart.curves, key=lambda curve: curve.lit)
    drawn = [(curve, canvas.draw_curve(curve)) for curve in lit_last]
    for curve, cells in drawn:
        if curve.pin:
            canvas.number_pin(curve, cells)
    lines = [(curve, cells) for curve, cells in drawn if cells and curve.is_main_line]

    if chart.cursor is not None:
        canvas.draw_cursor(chart.cursor)
        for curve, _ in lines:
            height = curve.at(chart.cursor)
            canvas.draw_mark(Point(chart.cursor, height, style=curve.style, glyph="●"))
    positions = [canvas.draw_mark(mark) for mark in chart.marks]
    for mark, position in zip(chart.marks, positions, strict=True):
        if position and mark.label:
            label = Span(mark.label, label_style(mark.style, mark.lit))
            canvas.label_near(position, label, has_label_on_left(mark), bool(chart.y.names))

    named = [(curve, cells) for curve, cells in lines if curve.label]
    if chart.margin:
        ends = [LineEnd(curve.y[np.isfinite(curve.y)][-1], _name(curve)) for curve, _ in named]
        canvas.name_in_margin(ends)
        return
    for number, (curve, cells) in enumerate(named, start=1):
        evenly_spaced = canvas.width * number // (len(named) + 1)
        canvas.name_beside_line(_name(curve), curve.style, cells, near_column=evenly_spaced)


def _name(curve: Curve) -> Span:
    return Span(curve.label, label_style(curve.style, curve.lit))


def _y_labels(axis: Axis, canvas: Canvas) -> dict[int, Span]:
    """Return the y axis's labels by row."""
    if axis.names is not None:
        return {canvas.row(y): Span(f"{name} ") for y, name in axis.names.items()}
    ticks = round_ticks(canvas.y_limits, most_gaps=(canvas.height - 1) // 2, whole=axis.whole)
    return {
        canvas.row(y): dim(tick_text(y)) for y in (ticks if len(ticks) > 1 else canvas.y_limits)
    }


def _phase_line(chart: Chart, limits: Range, columns: int, gutter: int) -> Line:
    _, right = limits
    starts = [cell_of(x, limits, columns) if x <= right else columns for x, _ in chart.phases]
    spans = line(" " * (gutter + starts[0]))
    for (_, name), start, stop in zip(chart.phases, starts, [*starts[1:], columns], strict=True):
        text = "┊" if start > 0 else ""
        if stop - start >= FEWEST_PHASE_NAME_COLUMNS:
            text += name
        if stop > start:
            spans += fitted([dim(text)], stop - start)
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


def draw_heat_map(heat_map: HeatMap, size: tuple[int, int]) -> Lines:
    """Draw a heat map in so many columns and rows, with its scale below."""
    width, height = size
    columns = max(width - GUTTER, 2)
    x_limits = (heat_map.across[0], heat_map.across[-1])
    y_limits = (heat_map.up[0], heat_map.up[-1])
    above = heading(heat_map.title, [[dim(f"↑ {heat_map.y.title}")]], width)
    below = [*x_axis_lines(heat_map.x, x_limits, columns), _heat_scale(*heat_map.scale)]
    grid = Grid(columns, max(height - len(above) - len(below), 2))

    # A value that is unknown takes the level after the last, which is blank.
    inks = [(glyph, f"heat{level}") for level, glyph in enumerate(HEAT_GLYPHS)] + [(" ", "")]
    levels = np.clip(heat_map.shares * HEAT_LEVELS, 0, HEAT_LEVELS - 1)
    spread = spread_levels(np.nan_to_num(levels, nan=HEAT_LEVELS), (grid.width, grid.height))
    grid.cells = [[inks[level] for level in row] for row in spread]

    def row_at(y: float) -> int:
        return grid.height - 1 - cell_of(y, y_limits, grid.height)

    for mark in heat_map.marks:
        _draw_heat_mark(mark, grid, row_at(mark.y), cell_of(mark.x, x_limits, grid.width))
    ticks = round_ticks(y_limits, most_gaps=grid.height // 2, whole=heat_map.y.whole)
    return [*above, *with_y_axis(grid, {row_at(y): dim(tick_text(y)) for y in ticks}), *below]


def _draw_heat_mark(mark: Point, grid: Grid, row: int, column: int) -> None:
    size = len(mark.label)
    if not mark.glyph:
        start = max(min(column - size // 2, grid.width - size), 0)
    elif column + size < grid.width:
        start = column + 1
    else:
        start = column - size
    grid.put(row, column, mark.glyph, "bold")
    grid.write(row, start, mark.label, "bold")


def _heat_scale(dark: str, bright: str) -> Line:
    swatches = [Span(glyph * 2, f"heat{level}") for level, glyph in enumerate(HEAT_GLYPHS)]
    return [Span(f"{' ' * GUTTER}{dark} "), *swatches, Span(f" {bright}")]
