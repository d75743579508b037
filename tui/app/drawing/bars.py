"""Grouped bars are drawn here in a terminal, each with its value and any error bar.

A bar ends on a half row, and its number gives the rest. Without colour, each series has a fill of
its own.
"""

import math
import textwrap
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from reward_lab.charts.chart import BarGroup, Bars, Series
from reward_lab.charts.text import Line, Lines, Span, emphasised, line
from reward_lab.tui.app.drawing.frame import GUTTER, Frame, Ink, XAxisRows
from reward_lab.tui.app.drawing.grid import Grid, Position
from reward_lab.tui.app.drawing.labels import heading
from reward_lab.tui.app.drawing.raster import stroke
from reward_lab.tui.app.drawing.scales import end_to_end, y_scale

MOST_COLUMNS_PER_BAR = 12
FEWEST_COLUMNS_WITH_GAP = 4  # a bar that has this many leaves one blank beside it
FEWEST_ROWS = 3
SHORTEST_VALUE = len(".50")


class _Bar(NamedTuple):
    """One series's bar in one group."""

    series: Series
    group: BarGroup
    columns: range

    @property
    def mean(self) -> float:
        return self.series.mean(self.group.key)


def draw_bars(bars: Bars, size: tuple[int, int]) -> Lines:
    """Draw a bar chart in so many columns and rows."""
    width, height = size
    columns = max(width - GUTTER, 2)
    legend = [_legend_entry(series) for series in bars.series] if bars.has_legend else []
    above = heading(bars.title, legend, width)
    if any(group.lit and group.remark for group in bars.groups):
        above.append(_remarks(bars, columns))
    below = _group_names(bars, columns)
    rows = max(height - len(above) - len(below), FEWEST_ROWS)

    # The top row is kept for values.
    y = y_scale(bars.y, bars.limits, rows - 1)._replace(cells=rows)
    frame = Frame(end_to_end((0, columns - 1), columns, {}), y, GUTTER, XAxisRows(0))
    _paint(_placed_bars(bars, columns), frame)
    return [*above, *frame.lines(), *below]


def _legend_entry(series: Series) -> Line:
    if series.pin:
        swatch = Span(str(series.pin), f"{series.style} chosen")
    else:
        swatch = Span(series.fill, f"{series.style} solid")
    return line(swatch, " ", Span(series.label, emphasised(bold=series.lit, chosen=series.lit)))


def _group_width(bars: Bars, columns: int) -> int:
    return columns // max(len(bars.groups), 1)


def _remarks(bars: Bars, columns: int) -> Line:
    """Return the remark of each lit group, centred over its bars."""
    group_width, row = _group_width(bars, columns), Grid(columns, 1)
    for index, group in enumerate(bars.groups):
        if group.lit:
            size = len(group.remark)
            start = index * group_width + (group_width - size) // 2
            row.write(0, max(min(start, columns - size), 0), group.remark, "warn bold")
    return [Span(" " * GUTTER), *row.lines()[0]]


def _group_names(bars: Bars, columns: int) -> Lines:
    """Return the x axis with each group's name set into it, and any names of pairs below."""
    group_width = _group_width(bars, columns)
    names = [
        textwrap.wrap(group.label, max(group_width - 1, 1), break_long_words=False)
        for group in bars.groups
    ]
    # Where a word is wider than its group, neighbours take different rows, so that it stays whole.
    longest = max((cell_len(row) for rows in names for row in rows), default=0)
    levels = math.ceil((longest + 1) / max(group_width, 1))
    rows_each = max([1, *map(len, names)])
    grid = Grid(columns, min(levels, max(len(names), 1)) * rows_each)
    grid.put(0, 0, "─" * columns, "dim")
    for index, (group, rows) in enumerate(zip(bars.groups, names, strict=True)):
        for row, name in enumerate(rows, start=index % levels * rows_each):
            if cell_len(name) + 2 < group_width:
                name = f" {name} "
            start = index * group_width + (group_width - cell_len(name)) // 2
            start = max(min(start, columns - cell_len(name)), 0)
            grid.write(row, start, name, "warn bold chosen" if group.lit else "dim")
    rule, *below = grid.lines()
    corner = Span("└".rjust(GUTTER), "dim")
    lines = [[corner, *rule], *([Span(" " * GUTTER), *row] for row in below)]
    if bars.pairs:
        pair_width = group_width * len(bars.groups) // len(bars.pairs)
        lines.append(line(" " * GUTTER + "".join(name.center(pair_width) for name in bars.pairs)))
    return lines


def _placed_bars(bars: Bars, columns: int) -> list[_Bar]:
    group_width, count = _group_width(bars, columns), max(len(bars.series), 1)
    between_groups = max(group_width // 6, 1)
    pitch = max(min((group_width - between_groups) // count, MOST_COLUMNS_PER_BAR), 1)
    thickness = pitch - 1 if pitch >= FEWEST_COLUMNS_WITH_GAP else pitch
    indent = (group_width - pitch * count + 1) // 2
    placed = []
    for group_index, group in enumerate(bars.groups):
        for index, series in enumerate(bars.series):
            left = group_index * group_width + indent + index * pitch
            placed.append(_Bar(series, group, range(left, left + thickness)))
    return placed


def _paint(bars: list[_Bar], frame: Frame) -> None:
    """Draw every bar, and then every value, so that the values can keep clear of the bars."""
    for bar, cells in zip(bars, frame.draw([_ink(bar, frame) for bar in bars]), strict=True):
        _mark_series(bar, cells, frame)
        _draw_error_bar(bar, cells, frame)
    for bar, following in zip(bars, [*bars[1:], None], strict=False):
        _write_value(bar, frame, is_last=not following or following.group is not bar.group)


def _ink(bar: _Bar, frame: Frame) -> Ink:
    """Return a box from 0 to the half row that is nearest to the bar's mean."""
    zero, end = np.rint(2 * frame.y.places(np.array([0, bar.mean]))) / 2
    bottom, top = min(zero, end), max(zero, end)
    if frame.y.limits[0] == 0 and bar.mean > 0:  # it stands on the x axis
        bottom = 0
    x, y = np.array([bar.columns.start, bar.columns.stop]), np.array([bottom, top])
    inwards = np.array([0.25, -0.25]) if top > bottom and math.isfinite(end) else np.nan
    box = stroke("box", "hd", x + inwards, y + inwards, (frame.width, frame.height))
    return Ink(box, f"{bar.series.style} solid")


def _mark_series(bar: _Bar, cells: list[Position], frame: Frame) -> None:
    """Give a bar its fill, and a pin's bar its number, which tell them apart without colour."""
    series, grid = bar.series, frame.grid
    full = [(row, column) for row, column in cells if grid.cells[row][column][0] == "█"]
    for row, column in full:
        grid.put(row, column, series.fill, f"{series.style} solid")
    if series.pin and full:
        number = str(series.pin).center(len(bar.columns))
        grid.put(max(full)[0], bar.columns.start, number, f"{series.style} chosen")


def _draw_error_bar(bar: _Bar, cells: list[Position], frame: Frame) -> None:
    """Draw an interval about a bar's end. One that lies within a row is too small to draw."""
    error, column = bar.series.error(bar.group.key), bar.columns[(len(bar.columns) - 1) // 2]
    if not (error > 0 and math.isfinite(bar.mean)):
        return
    top, bottom = frame.row(bar.mean + error), frame.row(bar.mean - error)
    if bottom > top:
        for row, glyph in enumerate("┬" + "│" * (bottom - top - 1) + "┴", start=top):
            style = emphasised(bar.series.style, chosen=(row, column) in cells)
            frame.grid.put(row, column, glyph, style)


def _write_value(bar: _Bar, frame: Frame, is_last: bool) -> None:
    """Write a value on the lowest free row, or one higher if it would touch another value."""
    series, grid, thickness = bar.series, frame.grid, len(bar.columns)
    if bar.group.key not in series.means:
        text = "?"  # a lesson is asking for it
    else:
        text = _value_text(bar.mean, room=max(thickness, SHORTEST_VALUE)) if thickness > 1 else ""
    size, start = len(text), bar.columns.start
    # A value that is wider than its bar spills outwards, away from its neighbours.
    if not (is_last and size > thickness):
        start += (thickness - size) // 2
    lowest_row = frame.row(bar.mean if bar.mean > 0 else 0)
    free_rows = (row for row in range(lowest_row, -1, -1) if grid.is_free(row, start, size))
    row = next(free_rows, max(lowest_row - 1, 0))
    on_its_left, _ = grid.cells[row][min(max(start - 1, 0), grid.width - 1)]
    if on_its_left.isdigit() and grid.is_free(row - 1, start, size):
        row -= 1
    is_lit = bar.group.lit or series.lit
    grid.put(row, start, text, emphasised(series.style, bold=is_lit, chosen=is_lit))


def _value_text(value: float, room: int) -> str:
    """Write a value in the fullest of the forms 0.25, .25, 0.2 and .2 that fits.

    A minus sign may spill over. A large value loses its decimals, and then becomes 12k.
    """
    if math.isnan(value):
        return "none" if room >= len("none") else "–"
    size, sign = abs(value), "−" if round(value, 2) < 0 else ""
    texts = [f"{size:.2f}", f"{size:.1f}", f"{size:.0f}", f"{size / 1000:.0f}k"]
    for text in texts:
        for form in text, text.removeprefix("0"):
            if len(form) <= room:
                return sign + form
    return ""
