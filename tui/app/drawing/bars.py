"""Grouped bars are drawn here in a terminal, each with its value and any error bar.

They are not plotext's, whose bars end on a half row at best. At 80×24 that is 0.04 of a stay
probability, and people's effects are about 0.06. These end on an eighth of a row. Without colour,
each series has a fill of its own.
"""

import math

from reward_lab.charts.chart import Bars, Series
from reward_lab.charts.text import Line, Lines, Span, dim, emphasised, line
from reward_lab.tui.app.drawing.grid import EIGHTHS, GUTTER, Grid, heading, tick_text, with_y_axis

MOST_COLUMNS_PER_BAR = 8
FEWEST_COLUMNS_WITH_GAP = 4  # a bar that has this many leaves one blank beside it
FEWEST_ROWS = 3
SHORTEST_VALUE = len(".50")


def draw_bars(bars: Bars, size: tuple[int, int]) -> Lines:
    """Draw a bar chart in so many columns and rows."""
    width, height = size
    columns = max(width - GUTTER, 1)
    above = heading(bars.title, [_legend_entry(series) for series in bars.series], width)
    if any(group.lit and group.remark for group in bars.groups):
        above.append(_remarks(bars, columns))
    below = _group_names(bars, columns)
    grid = Grid(columns, max(height - len(above) - len(below), FEWEST_ROWS))
    _paint(bars, grid)
    ticks = {1: dim(tick_text(bars.top)), grid.height - 1: dim("0")}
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
    group_width, rule = _group_width(bars, columns), Grid(columns, 1)
    rule.put(0, 0, "─" * columns, "dim")
    for index, group in enumerate(bars.groups):
        name = f" {group.label} "
        if len(name) >= group_width:
            name = group.label[: group_width - 1]
        start = index * group_width + (group_width - len(name)) // 2
        rule.write(0, start, name, "warn bold chosen" if group.lit else "dim")
    lines = [[dim("└".rjust(GUTTER)), *rule.lines()[0]]]
    if bars.pairs:
        pair_width = group_width * len(bars.groups) // len(bars.pairs)
        lines.append(line(" " * GUTTER + "".join(name.center(pair_width) for name in bars.pairs)))
    return lines


def _paint(bars: Bars, grid: Grid) -> None:
    """Draw every bar, and then every value, so that the values can keep clear of the bars."""
    group_width, count = _group_width(bars, grid.width), max(len(bars.series), 1)
    between_groups = max(group_width // 6, 1)
    pitch = max(min((group_width - between_groups) // count, MOST_COLUMNS_PER_BAR), 1)
    thickness = pitch - 1 if pitch >= FEWEST_COLUMNS_WITH_GAP else pitch
    indent, top = (group_width - pitch * count + 1) // 2, bars.top

    values = []
    for group_index, group in enumerate(bars.groups):
        for index, series in enumerate(bars.series):
            left = group_index * group_width + indent + index * pitch
            mean, error = series.mean(group.key), series.error(group.key)
            rows = _draw_bar(grid, series, range(left, left + thickness), mean / top, error / top)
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
            values.append((value, grid.height - 1 - rows, start))
    for value, lowest_row, start in values:
        _write_value(grid, value, lowest_row, start)


def _draw_bar(grid: Grid, series: Series, columns: range, height: float, error: float) -> int:
    """Draw a bar and its error bar, and return how many rows they take.

    The height and the error are shares of the y axis.
    """
    if math.isnan(height):
        return 0
    rows = grid.height - 1  # the top row is kept for values
    floor, left, thickness = grid.height - 1, columns.start, len(columns)
    eighths = round(min(max(height, 0), 1) * rows * 8)
    full_rows, rest = divmod(eighths, 8)
    for row in range(full_rows):
        grid.put(floor - row, left, series.fill * thickness, f"{series.style} solid")
    if rest:
        grid.put(floor - full_rows, left, EIGHTHS[rest] * thickness, series.style)
    if series.pin and full_rows:
        grid.put(floor, left, str(series.pin).center(thickness), f"{series.style} chosen")
    rows_taken = math.ceil(eighths / 8)
    if error > 0:
        middle = left + (thickness - 1) // 2
        highest = _draw_error_bar(grid, series.style, middle, eighths / 8, error * rows)
        rows_taken = max(rows_taken, highest + 1)
    return rows_taken


def _draw_error_bar(grid: Grid, style: str, column: int, height: float, reach: float) -> int:
    """Draw an interval about a bar's top, and return its highest row. Rows count from the floor.

    An interval that lies within one row is too small to draw.
    """
    low, high = (min(max(int(end), 0), grid.height - 2) for end in (height - reach, height + reach))
    if high > low:
        for row, glyph in enumerate("┴" + "│" * (high - low - 1) + "┬", start=low):
            is_in_bar = row + 0.5 < height
            grid.put(grid.height - 1 - row, column, glyph, emphasised(style, chosen=is_in_bar))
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
    """Write a value in the fullest of the forms 0.25, .25, 0.2 and .2 that fits."""
    if math.isnan(value):
        return "none" if room >= len("none") else "–"
    for text in f"{value:.2f}", f"{value:.1f}":
        for form in text, text.removeprefix("0"):
            if len(form) <= room:
                return form
    return ""
