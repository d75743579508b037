"""A player, or each student of a class, against the published people."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Interval, Mark, Point
from reward_lab.charts.picture import Sized
from reward_lab.engine.core.parameters import Range

BIN = 0.03  # students this close are stacked, so that each keeps a dot of their own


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
    y = Axis("", (-0.5, 1.5), names={0: " people", 1: "you"})
    return Chart([], _axis([interval[0]]), y, title, [*_people(quantiles), *marks], 0)


def class_among(title: str, quantiles: Sequence[float], values: Sequence[float]) -> Sized:
    """As tall as its highest stack of dots."""
    stacks, x, y = Counter[int](), [], []
    for place in (round(value / BIN) for value in values if not math.isnan(value)):
        stacks[place] += 1
        x.append(place * BIN)
        y.append(stacks[place])
    dots, top = Curve(np.array(x), np.array(y), "warn", kind="dots", key="class"), max([*y, 2])
    rows = Axis("", (-0.5, top + 0.5), names={0: " people", 1: "class"})
    return Sized(Chart([dots], _axis(values), rows, title, _people(quantiles), 0), cells=top + 4)


def each_among(title: str, quantiles: Sequence[float], values: Mapping[str, float]) -> Sized:
    """A row for each student, by name, the highest on top."""
    ranked = sorted((value, name) for name, value in values.items() if not math.isnan(value))
    x, y = np.array([value for value, _ in ranked]), np.arange(len(ranked)) + 1.0
    names = {0.0: " people"} | {
        row: name for row, (_, name) in zip(y.tolist(), ranked, strict=True)
    }
    rows = Axis("", (-0.5, len(ranked) + 0.5), names=names)
    dots = Curve(x, y, "warn", kind="dots", key="class")
    return Sized(
        Chart([dots], _axis(x.tolist()), rows, title, _people(quantiles), 0), cells=len(ranked) + 4
    )
