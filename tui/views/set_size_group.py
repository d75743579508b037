"""The set-size task's learning curves and repeated-error bars."""

import math
from collections.abc import Sequence

import numpy as np

from reward_lab.charts.chart import Axis, BarGroup, Bars, Series
from reward_lab.engine.numerics import Array
from reward_lab.engine.tasks.set_size.kernels import SIZES
from reward_lab.tui.drawing.bars import draw_bars
from reward_lab.tui.drawing.chart import Curve, axis, dotted, plot
from reward_lab.tui.drawing.look import Pen
from reward_lab.tui.drawing.text import Lines, Span, beside, bold, line

CURVE_LENGTH = 9  # presentations; every block of Collins' task has this many


def _accuracy(one: Series, size: int, presentations: int) -> tuple[Array, Array]:
    shown = np.arange(1, presentations + 1)
    return shown, np.array([one.means.get(f"accuracy_{size}_{k}", math.nan) for k in shown])


def _curves(
    one: Series, pinned: Series | None, sizes: Sequence[int], size: tuple[int, int], pen: Pen
) -> Lines:
    ends = {sizes[0]: "yellow", sizes[-1]: "orange"}
    curves = [Curve(*_accuracy(one, n, CURVE_LENGTH), "dim") for n in sizes[1:-1]]
    if pinned:
        curves = [dotted(*_accuracy(pinned, n, CURVE_LENGTH), pinned.style, dots=17) for n in ends]
    curves += [Curve(*_accuracy(one, n, CURVE_LENGTH), ends[n], f"n={n}", label_at=5) for n in ends]
    low = 0 if any((curve.y < 0.25).any() for curve in curves) else 0.25
    return [
        line(" ", bold("Accuracy "), Span(one.label.partition(", ")[0], one.style)),
        *plot(curves, (size[0], size[1] - 2), pen, (1, CURVE_LENGTH), (low, 1)),
        axis((1, CURVE_LENGTH), size[0], "seen", whole=True),
    ]


def group(series: Sequence[Series], size: tuple[int, int], pen: Pen) -> Lines:
    (width, height), key = size, [0]
    sizes = [n for n in SIZES if series[0].means.get(f"accuracy_{n}_1", math.nan) >= 0] or [2, 6]
    pinned = next((one for one in series if one.label == "pinned"), None)
    half = width // 2, (height - len(key) - 1) // 2
    left = _curves(series[0], pinned, sizes, half, pen)
    right = _curves(series[-1], None, sizes, half, pen) if len(series) > 1 else []
    ends = sorted({min((n for n in sizes if n > 1), default=sizes[0]), sizes[-1]})
    groups = [(f"{error}_error_{n}", error) for n in ends for error in ("same", "other")]
    counts = [one.means.get(measure, math.nan) for one in series for measure, _ in groups]
    top = max([1.6, *(math.ceil(2 * count) / 2 for count in counts if count > 1.6)])
    room = width, height - half[1] - len(key) - 1
    return [
        *beside(left, half[0], right),
        *draw_bars(
            Bars(
                series,
                [BarGroup(*g) for g in groups],
                [f"set size {n}" for n in ends],
                "Repeated errors",
                Axis("", (0, top)),
            ),
            (room[0], room[1] + 2),
        ),
    ]
