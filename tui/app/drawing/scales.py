"""A `Scale` says which cell a value falls in, and has ticks that suit the cells that there are."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from reward_lab.charts.chart import TOLERANCE, Axis, round_step, round_ticks
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range

# A round value lies on the edge between two dots. This keeps rounding error from choosing the side.
NUDGE = 1e-6
LONGEST_X_TICK, LONGEST_Y_TICK = 9, 6
MOST_Y_GAPS, ROWS_PER_TICK = 8, 4
COST_OF_TWO_TICKS, COST_PER_TICK = 0.25, 0.02  # as shares of the height that could be left unused


class Scale(NamedTuple):
    """One axis, in cells from the left or from the bottom. Curves, marks and ticks all use it."""

    limits: Range  # a value beyond them is drawn at the limit
    cells: int
    first: float  # the value in the middle of the first cell
    per_cell: float
    ticks: Mapping[float, str]
    is_named: bool = False  # its ticks are names, and not numbers

    def places(self, values: Array) -> Array:
        """Return how many cells each value is from the axis's start. A NaN stays one."""
        within = np.where(
            np.isinf(values), np.nan, np.clip(values, min(self.limits), max(self.limits))
        )
        return np.asarray((within - self.first) / self.per_cell + 0.5 + NUDGE)

    def cell(self, value: float) -> int:
        within = min(max(value, min(self.limits)), max(self.limits))
        return min(max(int((within - self.first) / self.per_cell + 0.5 + NUDGE), 0), self.cells - 1)

    def holds(self, value: float) -> bool:
        return min(self.limits) <= value <= max(self.limits)


def end_to_end(limits: Range, cells: int, ticks: Mapping[float, str]) -> Scale:
    """Return the scale whose limits are in the middles of its first and last cells."""
    first, last = limits
    return Scale(limits, cells, first, (last - first) / max(cells - 1, 1) or 1, ticks)


def edge_to_edge(limits: Range, cells: int, ticks: Mapping[float, str]) -> Scale:
    """Return the scale whose limits are the outer edges of its first and last cells."""
    first, last = limits
    per_cell = (last - first) / cells or 1
    return Scale(limits, cells, first + per_cell / 2, per_cell, ticks)


def x_scale(axis: Axis, limits: Range, columns: int) -> Scale:
    """Return a scale with the axis's names, or else as many round numbers as stand well apart."""
    if axis.names is not None:
        return end_to_end(limits, columns, axis.names)._replace(is_named=True)
    extra_digits = min(int(math.log10(max(*map(abs, limits), 1))), 6)
    most_gaps = min(max(columns // (5 + extra_digits), 2), 10)
    ticks = round_ticks((min(limits), max(limits)), most_gaps, axis.whole)
    labels = {x: tick_text(x, LONGEST_X_TICK) for x in (ticks if len(ticks) > 1 else limits)}
    return end_to_end(limits, columns, labels)


def y_scale(axis: Axis, limits: Range, rows: int) -> Scale:
    """Return a scale whose ticks are round, in the middles of rows, and equally many rows apart.

    To allow that, a row or two at the top may lie above the upper limit.
    """
    if axis.names:
        return edge_to_edge(limits, rows, axis.names)._replace(is_named=True)
    wanted_ticks = min(max(rows / ROWS_PER_TICK + 1, 3), 6)

    def merit(scale: Scale) -> float:
        used = (limits[1] - limits[0]) / scale.per_cell / max(rows - 1, 1)
        cost = COST_PER_TICK * abs(len(scale.ticks) - wanted_ticks)
        return used - cost - COST_OF_TWO_TICKS * (len(scale.ticks) == 2)

    plain = end_to_end(limits, rows, {y: tick_text(y) for y in limits})
    best = max(_even_scales(limits, rows, axis.whole), key=merit, default=plain)
    return best if axis.names is None else best._replace(ticks={})


def _even_scales(limits: Range, rows: int, whole: bool) -> Iterator[Scale]:
    """Yield for each round step the tallest scale on which it is a whole number of rows."""
    low, high = limits
    if not low < high:
        return
    gaps_by_step = {round_step(high - low, gaps, whole): gaps for gaps in range(1, MOST_Y_GAPS + 1)}
    for step, gaps in gaps_by_step.items():
        ticks = round_ticks(limits, gaps, whole)
        if len(ticks) < 2:
            continue
        fewest_apart = 1 if len(ticks) <= 3 else 2
        for apart in range(int((rows - 1) * step / (high - low) + TOLERANCE), fewest_apart - 1, -1):
            per_row = step / apart
            bottom, top = math.floor(low / per_row + NUDGE), math.ceil(high / per_row - NUDGE)
            if top - bottom < rows:
                labels = {y: tick_text(y) for y in ticks}
                yield Scale(limits, rows, bottom * per_row, per_row, labels)
                break


def tick_text(value: float, room: int = LONGEST_Y_TICK) -> str:
    """Write a tick's value with as many digits as fit."""
    value = round(value, 10) + 0.0  # this drops rounding error, and turns −0.0 into 0.0
    for digits in 9, 4, 3, 2, 1:
        text = f"{value:.{digits}g}"
        if len(text) <= room:
            return text.replace("-", "−")
    return "…"
