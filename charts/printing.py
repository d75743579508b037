"""A picture is made ready here for a slide or a paper, whole or one panel at a time.

A figure has nothing that only serves a screen, and no caption, which is for its user to write.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from reward_lab.charts.chart import (
    CURSOR,
    Axis,
    Bars,
    Chart,
    Curve,
    HeatMap,
    Interval,
    Point,
    round_limits,
)
from reward_lab.charts.maze import MazeGrid
from reward_lab.charts.picture import (
    Leaf,
    Note,
    Picture,
    Row,
    Sized,
    Stack,
    has_chart,
    leaves,
    mapped,
)
from reward_lab.charts.text import brief
from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.numerics import Array

Panel: TypeAlias = Chart | Bars | HeatMap | MazeGrid | Stack

KEPT_NOTES = ("bold", "warn", "bad")  # these styles are headings and warnings, and not captions
FEWEST_DOTS = 5  # among which one can be called extreme
FAR_OUT = 3  # interquartile ranges beyond a quartile, as in Tukey's fences
FLATTENED = 0.4  # of an axis. If the other dots have less, the extreme ones go to its edge
MOST_LABELLED_EXTREMES = 2


def printable(picture: Picture, panel: str | None = None) -> Picture:
    """Return the picture as a figure shows it, or else only the panel of this name."""
    if panel is not None:
        panels = panels_of(picture)
        if panel not in panels:
            allowed = f"allowed are {', '.join(panels)}" if panels else "this figure has no panels"
            raise InputError(f"--panel: found {shown(panel)}; {allowed}.")
        picture = _standing_alone(panels[panel])
    if not has_chart(picture):
        return picture
    return _without_repeated_legends(mapped(picture, _printable_leaf))


def caption_of(picture: Picture) -> str:
    """Return the words that a figure of this picture leaves out."""
    notes = [leaf for leaf in leaves(picture) if isinstance(leaf, Note)]
    return " ".join(note.text for note in notes if _is_caption(note))


def panels_of(picture: Picture) -> dict[str, Panel]:
    """Return by name each chart, and each grid of charts that make one point together.

    A name is the chart's key. Charts that share a key have their titles after it.
    """
    panels = list(_panels(picture))
    key_counts = Counter(panel.key for panel in panels)
    named: dict[str, Panel] = {}
    for panel in panels:
        words = panel.key
        if not isinstance(panel, Stack) and (not words or key_counts[words] > 1):
            words += f" {panel.title}"
        name = stem = "-".join(re.findall(r"\w[\w.]*", words.lower())) or "chart"
        for number in range(2, len(panels) + 1):
            if name in named:
                name = f"{stem}-{number}"
        named[name] = panel
    return named


def _panels(picture: Picture) -> Iterator[Panel]:
    if isinstance(picture, Sized):
        yield from _panels(picture.part)
    elif isinstance(picture, Stack | Row):
        if isinstance(picture, Stack) and picture.key:
            yield picture
        for part in picture.parts:
            yield from _panels(part)
    elif not isinstance(picture, Note | list):
        yield picture


def _standing_alone(panel: Panel) -> Panel:
    """Give a panel back the axes and the legend that its neighbours showed for it."""

    def own(axis: Axis) -> Axis:
        return axis._replace(names=None) if axis.is_shared else axis

    if isinstance(panel, Chart):
        return replace(panel, x=own(panel.x), y=own(panel.y), has_legend=True)
    return replace(panel, has_legend=True) if isinstance(panel, Bars) else panel


def _is_caption(leaf: Leaf) -> bool:
    return isinstance(leaf, Note) and leaf.style not in KEPT_NOTES


def _printable_leaf(leaf: Leaf) -> Picture:
    if isinstance(leaf, Chart):
        chart = replace(leaf, cursor=None, marks=[one for one in leaf.marks if one.key != CURSOR])
        return _unflattened(_unflattened(chart, "x"), "y")
    if isinstance(leaf, HeatMap):
        return replace(leaf, marks=[mark for mark in leaf.marks if mark.key != CURSOR])
    return [] if _is_caption(leaf) else leaf


def _without_repeated_legends(picture: Picture) -> Picture:
    """Leave out a chart's legend if the earlier ones have all of its entries."""
    seen: set[tuple[str, str, str]] = set()

    def change(leaf: Leaf) -> Leaf:
        if not isinstance(leaf, Chart) or not leaf.has_legend:
            return leaf
        entries = {(one.label, one.style, one.kind) for one in leaf.curves if one.label}
        is_new = not entries <= seen
        seen.update(entries)
        return replace(leaf, has_legend=is_new)

    return mapped(picture, change)


def _unflattened(chart: Chart, along: str) -> Chart:
    """Keep a few extreme dots from squeezing the rest along "x" or "y", unless it has limits.

    They wait at the edge as arrowheads, with their values beside them if they are few.
    """
    axis: Axis = getattr(chart, along)
    dots = [curve for curve in chart.curves if curve.kind == "dots"]
    values = np.concatenate([[], *(getattr(curve, along) for curve in dots)])
    values = values[np.isfinite(values)]
    if axis.limits or len(values) < FEWEST_DOTS:
        return chart
    lower, upper = np.quantile(values, (0.25, 0.75), method="nearest")
    fences = lower - FAR_OUT * (upper - lower), upper + FAR_OUT * (upper - lower)

    def usual(values: Array) -> Array:
        return np.asarray(values[(fences[0] <= values) & (values <= fences[1])])

    if not 0 < np.ptp(usual(values)) < FLATTENED * np.ptp(values):
        return chart
    of_marks = getattr(Chart(marks=chart.marks), f"{along}_limits") if chart.marks else ()
    parts = [np.asarray(getattr(curve, along)) for curve in chart.curves] + [np.array(of_marks)]
    intervals = Chart(marks=[mark for mark in chart.marks if isinstance(mark, Interval)])
    whole = getattr(intervals, f"{along}_limits") if intervals.marks else ()  # none may be cut
    low, high = round_limits([*map(usual, parts), whole])

    curves, marks = [], list[Point]()
    for curve in chart.curves:
        if curve.kind == "dots":
            own = getattr(curve, along)
            is_beyond = (own < low) | (own > high)
            for index in np.flatnonzero(is_beyond):
                edge, is_high = min(max(own[index], low), high), bool(own[index] > high)
                at_x, at_y = (edge, curve.y[index]) if along == "x" else (curve.x[index], edge)
                glyph, label = {"x": "◀▶", "y": "▼▲"}[along][is_high], brief(own[index])
                marks.append(Point(at_x, at_y, label, curve.style, glyph=glyph, leftward=is_high))
            curve = replace(curve, x=curve.x[~is_beyond], y=curve.y[~is_beyond])
        curves.append(curve)
    if len(marks) > MOST_LABELLED_EXTREMES:
        marks = [mark._replace(label="") for mark in marks]
    if marks:
        nowhere, glyph = np.zeros(0), marks[0].glyph
        curves.append(Curve(nowhere, nowhere, "dim", "beyond the axis", kind="dots", glyph=glyph))
    axis = axis._replace(limits=(low, high))
    x, y = (axis, chart.y) if along == "x" else (chart.x, axis)
    return replace(chart, curves=curves, marks=[*chart.marks, *marks], x=x, y=y)
