"""A game's result is charted here: a player, or each student of a class, beside published people.

Each chart shows one contrast, which is how much more often someone did something after one kind
of trial than after another. `quantiles` are always the published people's 10th, 25th, 50th, 75th
and 90th percentiles of it.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Interval, Mark, Point
from reward_lab.charts.picture import Sized
from reward_lab.engine.core.parameters import Range

BIN_WIDTH = 0.03  # students this close are stacked, so that each keeps a dot of their own
TICK_STEP = 0.25
PEOPLE_ROW = 0
FRAME_ROWS = 4  # in a terminal, for the title, the x axis and the published people


def player_chart(title: str, quantiles: Sequence[float], value: float, interval: Range) -> Chart:
    """Chart one player's contrast, with its interval, above the published people's."""
    low, high = interval
    player: Mark = Interval(low, high, at=1, centre=value, style="warn")
    if math.isnan(value):
        player = Point(0.3, 1, "too few trials to tell", glyph="?")
    y = Axis("", (-0.5, 1.5), names={PEOPLE_ROW: " people", 1: "you"})
    marks = [*_box_plot(quantiles), player]
    return Chart(x=_contrast_axis([low]), y=y, title=title, marks=marks, cursor=0)


def class_chart(title: str, quantiles: Sequence[float], values: Sequence[float]) -> Sized:
    """Chart a class as a dot for each student, with no names. It is as tall as its tallest pile."""
    piles = Counter[int]()
    x, y = [], []
    for value in values:
        if not math.isnan(value):
            pile = round(value / BIN_WIDTH)
            piles[pile] += 1
            x.append(pile * BIN_WIDTH)
            y.append(piles[pile])
    dots = Curve(np.array(x), np.array(y), "warn", kind="dots", key="class")
    rows = max([*y, 2])
    return _above_people(title, quantiles, dots, _contrast_axis(values), rows, {1: "class"})


def students_chart(title: str, quantiles: Sequence[float], values: Mapping[str, float]) -> Sized:
    """Chart a class with a named row for each student, the highest on top."""
    ranked = sorted((value, name) for name, value in values.items() if not math.isnan(value))
    x = [value for value, _ in ranked]
    names = {float(row): name for row, (_, name) in enumerate(ranked, start=1)}
    dots = Curve(np.array(x), np.array(list(names)), "warn", kind="dots", key="class")
    return _above_people(title, quantiles, dots, _contrast_axis(x), len(ranked), names)


def _above_people(
    title: str,
    quantiles: Sequence[float],
    dots: Curve,
    x: Axis,
    rows: int,
    row_names: Mapping[float, str],
) -> Sized:
    y = Axis("", (-0.5, rows + 0.5), names={PEOPLE_ROW: " people", **row_names})
    chart = Chart([dots], x, y, title, marks=_box_plot(quantiles), cursor=0)
    return Sized(chart, cells=rows + FRAME_ROWS)


def _box_plot(quantiles: Sequence[float]) -> list[Mark]:
    lowest, low, median, high, highest = quantiles
    return [
        Interval(lowest, highest, at=PEOPLE_ROW, style="dim"),
        Interval(low, high, at=PEOPLE_ROW, centre=median, style="dim", solid=True),
    ]


def _contrast_axis(values: Sequence[float]) -> Axis:
    """Return an axis that runs to +100% from −25%, or from lower if a value needs that."""
    least = min([-TICK_STEP, *(value for value in values if not math.isnan(value))])
    steps = range(math.floor(least / TICK_STEP), round(1 / TICK_STEP) + 1)
    ticks = [step * TICK_STEP for step in steps]
    names = {tick: f"{tick:+.0%}".replace("-", "−") for tick in ticks} | {0: "same"}
    return Axis("how much more often", (ticks[0], 1), names=names)
