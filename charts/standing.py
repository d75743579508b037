"""A player, or each student of a class, against the published people."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Interval, Mark, Point
from reward_lab.engine.parameters import Range

BIN = 0.025  # students this close are stacked, so that each keeps a dot of their own


def _people(quantiles: Sequence[float]) -> list[Mark]:
    """From the 10th, 25th, 50th, 75th and 90th percentiles."""
    lowest, low, median, high, highest = quantiles
    return [
        Interval(lowest, highest, 0, style="dim"),
        Interval(low, high, 0, median, style="dim", solid=True),
    ]


def _axis(values: Sequence[float]) -> Axis:
    least = min([-0.25, *(value for value in values if not math.isnan(value))])
    first = math.floor(least * 4)
    names = {q / 4: f"{25 * q:+}%".replace("-", "−") if q else "same" for q in range(first, 5)}
    return Axis("how much more often", (first / 4, 1), names=names)


def one_among(title: str, quantiles: Sequence[float], value: float, interval: Range) -> Chart:
    own = Interval(*interval, 1, value, style="warn")
    if math.isnan(value):
        marks: list[Mark] = [Point(0.3, 1, "too few trials to tell", glyph="?")]
    else:
        marks = [own]
    y = Axis("who", (-0.5, 1.5), names={0: " people", 1: "you"})
    return Chart([], _axis([interval[0]]), y, title, [*_people(quantiles), *marks], 0)


def class_among(
    title: str, quantiles: Sequence[float], values: Sequence[float], names: Sequence[str] = ()
) -> Chart:
    stacks, places = Counter[int](), []
    for value in values:
        if not math.isnan(value):
            stacks[round(value / BIN)] += 1
        places.append(math.nan if math.isnan(value) else stacks[round(value / BIN)])
    x, top = np.array(values, float), max([*stacks.values(), 2])
    dots = Curve(np.round(x / BIN) * BIN, np.array(places, float), "warn", kind="dots", key="class")
    labels = [
        Point(a, b, name, glyph="●") for a, b, name in zip(dots.x, dots.y, names, strict=False)
    ]
    y = Axis("who", (-0.5, top + 0.5), names={0: " people", 1: "class"})
    return Chart([dots], _axis(values), y, title, [*_people(quantiles), *labels], 0)
