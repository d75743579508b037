"""A game's result is charted here: a player, or each student of a class, beside others.

A contrast is how much more often someone did something after one kind of trial than after another,
and it is shown beside published people. A written task's measure is shown beside simulated agents,
or beside the rest of the class. `quantiles` are always the 10th, 25th, 50th, 75th and 90th
percentiles of those others.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.charts.chart import (
    Axis,
    Band,
    Chart,
    Curve,
    Interval,
    Mark,
    Point,
    margin_for,
    round_limits,
)
from reward_lab.charts.picture import Sized
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.engine.equations.measures import Grouping

BIN_WIDTH = 0.03  # students this close are stacked, so that each keeps a dot of their own
TICK_STEP = 0.25
PEOPLE_ROW = 0
FRAME_ROWS = 4  # in a terminal, for the title, the x axis and the published people
TITLE_AND_AXIS_ROWS = 2
CURVE_ROWS = 10
MEASURE_BINS = 50  # across a measure's axis, in which students are piled
TALLEST_PILE = 4  # a measure's further students share its top dot


def shares_chart(shares: Mapping[str, float]) -> Sized:
    """Chart how often a player did one thing, as a level bar for each kind of trial."""
    marks: list[Mark] = []
    rows = {-2.0 * place: f"   {name}" for place, name in enumerate(shares)}  # a row between each
    for row, share in zip(rows, shares.values(), strict=True):
        if math.isnan(share):
            marks.append(Point(0, row, "no such trials", "dim", glyph="?"))
        else:
            marks.append(Interval(0, share, row, label=f"{share:.0%}", style="warn", solid=True))
    x = Axis("how often", (0, 1), names={0: "never", 0.5: "half the time", 1: "always"}, short=" ")
    chart = Chart(x=x, y=Axis("", (min(rows) - 0.5, 0.5), names=rows), marks=marks)
    return Sized(chart, cells=2 * len(rows))


def score_chart(trial_name: str, own: Array, guessing: Array) -> Chart:
    """Chart a player's score as it grew, beside that of guessing. Each is given trial by trial."""

    def total(rewards: Array, style: str, label: str) -> Curve:
        return Curve(np.arange(len(rewards) + 1.0), np.append(0, rewards.cumsum()), style, label)

    curves = [total(guessing[: len(own)], "dim", "guessing"), total(own, "warn", "you")]
    x = Axis(trial_name, (0, len(own)), whole=True)
    return Chart(curves, x, margin=margin_for(curves))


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


def _box_plot(quantiles: Sequence[float], at: float = PEOPLE_ROW) -> list[Mark]:
    lowest, low, median, high, highest = quantiles
    return [
        Interval(lowest, highest, at=at, style="dim"),
        Interval(low, high, at=at, centre=median, style="dim", solid=True),
    ]


def _contrast_axis(values: Sequence[float]) -> Axis:
    """Return an axis that runs to +100% from −25%, or from lower if a value needs that."""
    least = min([-TICK_STEP, *(value for value in values if not math.isnan(value))])
    steps = range(math.floor(least / TICK_STEP), round(1 / TICK_STEP) + 1)
    ticks = [step * TICK_STEP for step in steps]
    names = {tick: f"{tick:+.0%}".replace("-", "−") for tick in ticks} | {0: "same"}
    return Axis("how much more often", (ticks[0], 1), names=names)


class Standing(NamedTuple):
    """This is one cell of a measure, as a mean with its interval beside others' values."""

    label: str
    mean: float
    interval: Range
    others: Sequence[float]  # the agents' quantiles, or each student's mean


def rows_beside_agents(title: str, standings: Sequence[Standing], is_share: bool) -> Sized:
    """Chart a player's measure. Each cell has a row for them, above a row for the agents."""
    marks, names = list[Mark](), list[str]()
    for one in standings:
        row = -len(names)
        marks += [_estimate(one.mean, one.interval, row, "warn"), *_box_plot(one.others, row - 1)]
        names += [_row_name(one.label, "you"), "agents"]
    return _named_rows(title, names, _measure_limits(standings, is_share), [], marks)


def class_rows(title: str, standings: Sequence[Standing], is_share: bool) -> Sized:
    """Chart a class's measure. Each cell has a dot for each student, above the class's mean."""
    low, high = limits = _measure_limits(standings, is_share)
    bin_width = (high - low) / MEASURE_BINS
    marks, names, x, y = list[Mark](), list[str](), list[float](), list[int]()
    for one in standings:
        piles = Counter(round(value / bin_width) for value in one.others)
        height = min(max(piles.values()), TALLEST_PILE)
        names += [""] * (height - 1) + [_row_name(one.label, "each"), "mean"]
        mean_row = 1 - len(names)
        for pile, students in piles.items():
            for level in range(min(students, height)):
                x.append(min(max(pile * bin_width, low), high))
                y.append(mean_row + 1 + level)
        marks.append(_estimate(one.mean, one.interval, mean_row, "accent"))
    dots = Curve(np.array(x), np.array(y), "warn", kind="dots", key="class")
    return _named_rows(title, names, limits, [dots], marks)


def student_rows(
    title: str, students: Sequence[Standing], whole: Standing, is_share: bool
) -> Sized:
    """Chart one cell with a named row for each student, the highest on top, above the class's."""
    rows = [*sorted(students, key=lambda one: -one.mean), whole]
    marks = [
        _estimate(one.mean, one.interval, -row, "accent" if one is whole else "warn")
        for row, one in enumerate(rows)
    ]
    names = [one.label for one in rows]
    return _named_rows(title, names, _measure_limits(rows, is_share), [], marks)


def curve_beside_agents(
    title: str, by: Grouping, values: Array, quantiles: Array, is_share: bool
) -> Sized:
    """Chart a player's value at each level of a grouping, over the agents' median and band."""
    x = np.array(by.levels, float)
    lowest, _, median, _, highest = quantiles.T
    curves = [
        Curve(x, median, "dim", "agents", band=Band(lowest, highest)),
        Curve(x, values, "warn", "you", kind="dots"),
    ]
    return _curves(title, by, curves, is_share)


def class_curve(title: str, by: Grouping, standings: Sequence[Standing], is_share: bool) -> Sized:
    """Chart a class's mean at each level of a grouping, with a speck for each student."""
    x = np.array(by.levels, float)
    low, high = np.array([one.interval for one in standings]).T
    each = np.concatenate([one.others for one in standings])
    curves = [
        Curve(x.repeat([len(one.others) for one in standings]), each, "warn", kind="specks"),
        Curve(x, np.array([one.mean for one in standings]), "accent", "mean", band=Band(low, high)),
    ]
    return _curves(title, by, curves, is_share)


def _curves(title: str, by: Grouping, curves: Sequence[Curve], is_share: bool) -> Sized:
    """The x axis ends where the values do, as a measure can have cells that nobody reached."""
    reached = np.concatenate([curve.x[np.isfinite(curve.y)] for curve in curves])
    margin = np.diff(by.levels).min() / 2
    limits = reached.min() - margin, reached.max() + margin
    x = Axis(by.formula, limits, whole=not (reached % 1).any())
    y = Axis(title, (0, 1) if is_share else None)
    return Sized(Chart(curves, x, y, title), cells=CURVE_ROWS)


def _estimate(mean: float, interval: Range, row: int, style: str) -> Mark:
    low, high = interval
    if math.isnan(low):
        return Point(mean, row, style=style, glyph="●")
    return Interval(low, high, at=row, centre=mean, style=style)


def _row_name(label: str, whose: str) -> str:
    return f"{label}: {whose}" if label else whose


def _measure_limits(standings: Sequence[Standing], is_share: bool) -> Range:
    if is_share:
        return 0, 1
    return round_limits([[one.mean, *one.interval, *one.others] for one in standings])


def _named_rows(
    title: str, names: Sequence[str], limits: Range, curves: Sequence[Curve], marks: Sequence[Mark]
) -> Sized:
    """Return a chart whose rows are at 0, −1, −2, … from the top."""
    rows = {float(-row): name for row, name in enumerate(names) if name}
    y = Axis("", (0.5 - len(names), 0.5), names=rows)
    chart = Chart(curves, Axis("", limits), y, title, marks=marks)
    return Sized(chart, cells=len(names) + TITLE_AND_AXIS_ROWS)
