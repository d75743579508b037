"""Grouped bars with their values. Without colour, each series has a fill of its own.

They are not plotext's, whose bars end on a half row at best. At 80×24 that is 0.04 of a stay
probability, and people's effects are about 0.06. These end on an eighth.
"""

import math

from reward_lab.charts.chart import Bars, Series
from reward_lab.charts.text import Line, Lines, Span, dim, line
from reward_lab.tui.app.drawing.grid import GUTTER, Grid, heading, tick_text, with_y_axis

EIGHTHS = " ▁▂▃▄▅▆▇█"
THICKEST = 8


def draw_bars(bars: Bars, size: tuple[int, int]) -> Lines:
    width = max(size[0] - GUTTER, 1)
    above = heading(bars.title, [_entry(one) for one in bars.series], size[0])
    above += [_remarks(bars, width)] * any(group.lit and group.remark for group in bars.groups)
    below = _names(bars, width)
    grid = Grid(width, max(size[1] - len(above) - len(below), 3))
    _paint(bars, grid)
    labels = {1: dim(tick_text(bars.top)), grid.height - 1: dim("0")}
    return [*above, *with_y_axis(grid, labels), *below]


def _entry(one: Series) -> Line:
    swatch = (
        Span(str(one.pin), f"{one.style} chosen")
        if one.pin
        else Span(one.fill, f"{one.style} solid")
    )
    return line(swatch, " ", Span(one.label, "bold chosen" * one.lit))


def _remarks(bars: Bars, width: int) -> Line:
    slot, row = width // len(bars.groups), Grid(width, 1)
    for place, group in enumerate(bars.groups):
        size = len(group.remark)
        start = max(min(place * slot + (slot - size) // 2, width - size), 0)
        row.write(0, start, group.remark * group.lit, "warn bold")
    return [Span(" " * GUTTER), *row.lines()[0]]


def _names(bars: Bars, width: int) -> Lines:
    slot, rule = width // max(len(bars.groups), 1), Grid(width, 1)
    rule.put(0, 0, "─" * width, "dim")
    for place, group in enumerate(bars.groups):
        name = f" {group.label} " if len(group.label) + 2 < slot else group.label[: slot - 1]
        style = "warn bold chosen" if group.lit else "dim"
        rule.write(0, place * slot + (slot - len(name)) // 2, name, style)
    lines = [[dim("└".rjust(GUTTER)), *rule.lines()[0]]]
    if bars.pairs:
        each = slot * len(bars.groups) // len(bars.pairs)
        lines.append(line(" " * GUTTER + "".join(name.center(each) for name in bars.pairs)))
    return lines


def _paint(bars: Bars, grid: Grid) -> None:
    slot, rows = grid.width // max(len(bars.groups), 1), grid.height - 1  # one is kept for values
    count, top = max(len(bars.series), 1), bars.top
    pitch = max(min((slot - max(slot // 6, 1)) // count, THICKEST), 1)
    thickness = pitch - 1 if pitch > 3 else pitch
    values = []
    for place, group in enumerate(bars.groups):
        for order, one in enumerate(bars.series):
            left = place * slot + (slot - pitch * count + 1) // 2 + order * pitch
            value = one.means.get(group.key, math.nan)
            eighths = 0 if math.isnan(value) else round(min(max(value / top, 0), 1) * rows * 8)
            full, part = divmod(eighths, 8)
            for row in range(full):
                grid.put(rows - row, left, one.fill * thickness, f"{one.style} solid")
            if part:
                grid.put(rows - full, left, EIGHTHS[part] * thickness, one.style)
            if one.pin and full:
                grid.put(rows, left, str(one.pin).center(thickness), f"{one.style} chosen")
            reach = (one.errors or {}).get(group.key, math.nan) / top * rows
            if reach > 0 and not math.isnan(value):
                highest = _whisker(grid, left + (thickness - 1) // 2, eighths / 8, reach, one)
                full, part = (highest + 1, 0) if highest >= full + bool(part) else (full, part)
            text = _value(value, max(thickness, 3)) if pitch > 1 else ""
            text = text if group.key in one.means else "?"  # a lesson is asking for it
            # A value wider than its bar spills outwards, away from its neighbours.
            is_last = order == count - 1 and len(text) > thickness
            start = left + (0 if is_last else (thickness - len(text)) // 2)
            style = one.style + " bold chosen" * (group.lit or one.lit)
            values.append((rows - full - bool(part), start, text, style))
    for lowest, start, text, style in values:
        _above(grid, lowest, start, text, style)


def _whisker(grid: Grid, column: int, height: float, reach: float, one: Series) -> int:
    """An interval about a bar's top, in rows from the floor. Returns the highest that it takes."""
    low, high = (min(max(int(end), 0), grid.height - 2) for end in (height - reach, height + reach))
    for row in range(low, high + 1) if high > low else ():
        glyph = "┴" if row == low else "┬" if row == high else "│"
        grid.put(grid.height - 1 - row, column, glyph, one.style + " chosen" * (row + 0.5 < height))
    return high


def _above(grid: Grid, lowest: int, start: int, text: str, style: str) -> None:
    """A value rises until it is clear of its neighbours."""
    clear = (row for row in range(lowest, -1, -1) if grid.is_free(row, start, len(text)))
    row = next(clear, lowest)
    before = grid.cells[row][min(max(start - 1, 0), grid.width - 1)][0]
    touches = before.isdigit() and grid.is_free(row - 1, start, len(text))
    grid.put(row - touches, start, text, style)


def _value(value: float, room: int) -> str:
    if math.isnan(value):
        return "none" if room >= 4 else "–"
    text = f"{value:.2f}"
    options = (text, text.removeprefix("0"), f"{value:.1f}", f"{value:.1f}".removeprefix("0"))
    return next((option for option in options if len(option) <= room), "")
