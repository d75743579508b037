"""Grouped bars are drawn here in a terminal, each with its value and any error bar.

They are not plotext's, whose bars end on a half row at best. At 80×24 that is 0.04 of a stay
probability, and people's effects are about 0.06. These end on an eighth of a row. Without colour,
each series has a fill of its own.
"""

import math
import textwrap
from typing import NamedTuple

from rich.cells import cell_len

from reward_lab.charts.chart import Bars, Series
from reward_lab.charts.text import Line, Lines, Span, dim, emphasised, line
from reward_lab.tui.app.drawing.grid import EIGHTHS, GUTTER, Grid, heading, tick_text, with_y_axis
from reward_lab.tui.app.drawing.text import fitted

MOST_COLUMNS_PER_BAR = 8
FEWEST_COLUMNS_WITH_GAP = 4  # a bar that has this many leaves one blank beside it
FEWEST_ROWS = 3
SHORTEST_VALUE = len(".50")
MOST_NAME_ROWS = 3
_HANGING_EIGHTHS = " ▔▔▀▀▀▀██"  # terminals have fewer ways to fill a cell from its top


class _Axis(NamedTuple):
    """How values map to a grid's rows. Zero lies between two rows."""

    floor: int  # the lowest row of the bars that rise
    rows_per_unit: float


def _y_axis(bars: Bars, grid: Grid) -> tuple[_Axis, dict[int, Span]]:
    """Return the axis and its ticks by row. The top row is kept for values."""
    (low, high), rows = bars.limits, grid.height - 1
    below = min(max(round(rows * low / (low - high)), 1), rows - (high > 0)) if low < 0 else 0
    sides = [count / reach for count, reach in ((rows - below, high), (below, -low)) if reach > 0]
    axis = _Axis(rows - below, min(sides))
    ticks = {axis.floor: dim("0")}
    for end, side in (high, -1), (low, 1):
        if end:
            count = max(round(abs(end) * axis.rows_per_unit), 1)
            ticks.setdefault(axis.floor + side * count + (side < 0), dim(tick_text(end)))
    return axis, ticks


def draw_bars(bars: Bars, size: tuple[int, int]) -> Lines:
    """Draw a bar chart in so many columns and rows."""
    width, height = size
    columns = max(width - GUTTER, 1)
    legend = [_legend_entry(series) for series in bars.series] if bars.has_legend else []
    above = heading(bars.title, legend, width)
    if any(group.lit and group.remark for group in bars.groups):
        above.append(_remarks(bars, columns))
    below = _group_names(bars, columns)
    grid = Grid(columns, max(height - len(above) - len(below), FEWEST_ROWS))
    axis, ticks = _y_axis(bars, grid)
    _paint(bars, grid, axis)
    return [*above, *with_y_axis(grid, ticks), *below]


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
    names = [_name_rows(group.label, group_width - 1) for group in bars.groups]
    grid = Grid(columns, max(map(len, names), default=1))
    grid.put(0, 0, "─" * columns, "dim")
    for index, (group, rows) in enumerate(zip(bars.groups, names, strict=True)):
        for row, name in enumerate(rows):
            if cell_len(name) + 2 < group_width:
                name = f" {name} "
            start = index * group_width + (group_width - cell_len(name)) // 2
            grid.write(row, start, name, "warn bold chosen" if group.lit else "dim")
    rule, *below = grid.lines()
    lines = [[dim("└".rjust(GUTTER)), *rule], *([Span(" " * GUTTER), *row] for row in below)]
    if bars.pairs:
        pair_width = group_width * len(bars.groups) // len(bars.pairs)
        lines.append(line(" " * GUTTER + "".join(name.center(pair_width) for name in bars.pairs)))
    return lines


def _name_rows(name: str, width: int) -> list[str]:
    """Wrap a group's name between its words, and cut whatever is still too long."""
    rows = textwrap.wrap(name, max(width, 1), break_long_words=False, break_on_hyphens=False)
    rows[MOST_NAME_ROWS - 1 :] = [" ".join(rows[MOST_NAME_ROWS - 1 :])]
    return [fitted([Span(row)], width)[0].text for row in rows if row and width > 0]


def _paint(bars: Bars, grid: Grid, axis: _Axis) -> None:
    """Draw every bar, and then every value, so that the values can keep clear of the bars."""
    group_width, count = _group_width(bars, grid.width), max(len(bars.series), 1)
    between_groups = max(group_width // 6, 1)
    pitch = max(min((group_width - between_groups) // count, MOST_COLUMNS_PER_BAR), 1)
    thickness = pitch - 1 if pitch >= FEWEST_COLUMNS_WITH_GAP else pitch
    indent = (group_width - pitch * count + 1) // 2

    values = []
    for group_index, group in enumerate(bars.groups):
        for index, series in enumerate(bars.series):
            left = group_index * group_width + indent + index * pitch
            mean, error = series.mean(group.key), series.error(group.key)
            rows = _draw_bar(grid, axis, series, range(left, left + thickness), mean, error)
            if group.key not in series.means:
                text = "?"  # a lesson is asking for it
            elif pitch == 1:
                text = ""
            else:
                text = _value_text(mean, room=max(thickness, SHORTEST_VALUE))
            # A value that is wider than its bar spills outwards, away from its neighbours.
            spills_right = index == count - 1 and len(text) > thickness
            start = left if spills_right else left + (thickness - len(text)) // 2
            is_lit = group.lit or series.lit
            value = Span(text, emphasised(series.style, bold=is_lit, chosen=is_lit))
            values.append((value, axis.floor - rows, start))
    for value, lowest_row, start in values:
        _write_value(grid, value, lowest_row, start)


def _draw_bar(
    grid: Grid, axis: _Axis, series: Series, columns: range, mean: float, error: float
) -> int:
    """Draw a bar and its error bar, and return how many rows they take above zero."""
    if math.isnan(mean):
        return 0
    floor, left, thickness = axis.floor, columns.start, len(columns)
    height = min(max(mean * axis.rows_per_unit, floor + 1 - grid.height), floor)
    eighths = round(height * 8)
    full_rows, rest = divmod(abs(eighths), 8)
    first, step, ends = (floor, -1, EIGHTHS) if eighths >= 0 else (floor + 1, 1, _HANGING_EIGHTHS)
    for row in range(full_rows):
        grid.put(first + step * row, left, series.fill * thickness, f"{series.style} solid")
    if rest:
        grid.put(first + step * full_rows, left, ends[rest] * thickness, series.style)
    if series.pin and full_rows:
        grid.put(first, left, str(series.pin).center(thickness), f"{series.style} chosen")
    rows_taken = max(math.ceil(eighths / 8), 0)
    if error > 0:
        middle, reach = left + (thickness - 1) // 2, min(error * axis.rows_per_unit, grid.height)
        highest = _draw_error_bar(grid, floor, series.style, middle, eighths / 8, reach)
        rows_taken = max(rows_taken, highest + 1)
    return rows_taken


def _draw_error_bar(
    grid: Grid, floor: int, style: str, column: int, height: float, reach: float
) -> int:
    """Draw an interval about a bar's end, and return its highest row. Rows count from the floor.

    An interval that lies within one row is too small to draw.
    """
    low, high = (
        min(max(math.floor(end), floor + 1 - grid.height), floor - 1)
        for end in (height - reach, height + reach)
    )
    if high > low:
        for row, glyph in enumerate("┴" + "│" * (high - low - 1) + "┬", start=low):
            is_in_bar = min(height, 0) < row + 0.5 < max(height, 0)
            grid.put(floor - row, column, glyph, emphasised(style, chosen=is_in_bar))
    return high


def _write_value(grid: Grid, value: Span, lowest_row: int, start: int) -> None:
    """Write a value on the lowest free row, or one higher if it would touch another value."""
    size = len(value.text)
    free_rows = (row for row in range(lowest_row, -1, -1) if grid.is_free(row, start, size))
    row = next(free_rows, lowest_row)
    on_its_left, _ = grid.cells[row][min(max(start - 1, 0), grid.width - 1)]
    if on_its_left.isdigit() and grid.is_free(row - 1, start, size):
        row -= 1
    grid.put(row, start, value.text, value.style)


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
