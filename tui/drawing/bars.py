"""Grouped bars with their values. Without colour, each series has a fill of its own."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from reward_lab.engine.parameters import Values
from reward_lab.tui.drawing.grid import GUTTER, Grid, tick_text, with_y_axis, x_axis
from reward_lab.tui.drawing.text import Line, Lines, Span, dim, length

EIGHTHS = " ▁▂▃▄▅▆▇█"


class Series(NamedTuple):
    label: str
    means: Values  # by measure
    style: str
    fill: str


def legend(series: Sequence[Series], width: int) -> Lines:
    lines: Lines = [[]]
    for one in series:
        entry = [Span(f" {one.fill}", f"{one.style} solid"), Span(f" {one.label} ")]
        if lines[-1] and length(lines[-1] + entry) > width:
            lines.append([])
        lines[-1] += entry
    return lines


def bars(
    series: Sequence[Series],
    groups: Sequence[tuple[str, str]],
    pairs: Sequence[str],
    size: tuple[int, int],
    top: float,
) -> Lines:
    """`groups` are (measure, label), and each of `pairs` names two of them."""
    grid = Grid(size[0] - GUTTER, size[1] - 2)
    slot, rows = grid.width // len(groups), grid.height - 1  # the top row is kept for values
    pitch = max(min((slot - max(slot // 6, 1)) // len(series), 8), 1)
    thickness = pitch - 1 if pitch > 3 else pitch
    values = []
    for group, (measure, _) in enumerate(groups):
        for order, one in enumerate(series):
            left = group * slot + (slot - pitch * len(series) + 1) // 2 + order * pitch
            value = one.means.get(measure, math.nan)
            full, part = divmod(
                0 if math.isnan(value) else round(min(value / top, 1) * rows * 8), 8
            )
            for row in range(full):
                grid.put(rows - row, left, one.fill * thickness, f"{one.style} solid")
            if part:
                grid.put(rows - full, left, EIGHTHS[part] * thickness, one.style)
            text = _value(value, max(thickness, 3))
            # A value wider than its bar spills outwards, away from its neighbours.
            spill = (
                0
                if order == len(series) - 1 and len(text) > thickness
                else (thickness - len(text)) // 2
            )
            values.append((rows - full - bool(part), left + spill, text, one))
    for lowest, start, text, one in values:  # each rises until it is clear of its neighbours
        clear = (row for row in range(lowest, -1, -1) if grid.is_free(row, start, len(text)))
        row = next(clear, lowest)
        touches = grid.cells[row][start - 1][0].isdigit() and grid.is_free(
            row - 1, start, len(text)
        )
        grid.put(row - touches, start, text, one.style)
    marks = [
        (group * slot + slot // 2 - 1, f" {label} ") for group, (_, label) in enumerate(groups)
    ]
    below: Line = [Span(" " * GUTTER + "".join(name.center(2 * slot) for name in pairs))]
    labels = {1: dim(tick_text(top)), rows: dim("0")}
    return [*with_y_axis(grid, labels), x_axis(marks, grid.width), below]


def _value(value: float, room: int) -> str:
    if math.isnan(value):
        return "none" if room >= 4 else "–"
    text = f"{value:.2f}"
    options = (text, text.removeprefix("0"), f"{value:.1f}", f"{value:.1f}".removeprefix("0"))
    return next((option for option in options if len(option) <= room), "")
