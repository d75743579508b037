"""A lesson's marks laid over a picture, and its answer taken out. Views know nothing of either."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from reward_lab.charts.chart import Bars, Chart, Curve, Gap, HeatMap, Level, Point, Series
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
from reward_lab.charts.text import Lines, Span
from reward_lab.scenarios.lessons.lesson import Mark

LEARNERS = "learners"  # among things to hide: all but what is given
_GIVEN = ("reward*", "chance*", "expected*", "people", "person", "*@*")
_OF_AN_UPDATE = ("before", "reward", "gap", "step", "after")


class Veil(NamedTuple):
    names: Collection[str] = ()  # keys, in which * stands for anything
    first: float | None = None  # the x from which curves are hidden
    without: Collection[str] = ()  # left out, with no question mark in their place

    def omits(self, key: str) -> bool:
        if key == "update" and "cursor" in self.without:  # it is the cursor's trial's
            return True
        return any(_is(key, name) for name in self.without)

    def covers(self, key: str) -> bool:
        if LEARNERS in self.names and key:
            is_given = any(fnmatchcase(key, given) for given in _GIVEN)
            return not is_given or key == "reward_above_chance"
        return any(_is(key, name) for name in self.names)


def _is(key: str, name: str) -> bool:
    """A pin's copy answers only to a name that has its @."""
    return bool(key) and fnmatchcase(key, name) and ("@" in key) == ("@" in name)


def annotated(picture: Picture, marks: Sequence[Mark], veil: Veil) -> Picture:
    """The marks have numbers for their expressions."""
    is_chart = has_chart(picture)
    curves = (c for leaf in leaves(picture) if isinstance(leaf, Chart) for c in leaf.curves)
    if any(veil.covers(curve.key) for curve in curves):  # the drawn update would tell
        veil = veil._replace(names={*veil.names, "step", "after"})

    def change(leaf: Leaf) -> Picture:
        if isinstance(leaf, Chart):
            return [] if veil.omits(leaf.key) else _veiled(_marked(_pared(leaf, veil), marks), veil)
        if isinstance(leaf, Bars):
            return [] if veil.omits(leaf.key) else _bars(leaf, marks, veil)
        if isinstance(leaf, Note):  # the lesson's own words take a caption's place
            return [] if is_chart else leaf
        if isinstance(leaf, HeatMap):
            return leaf
        return [] if is_chart and veil.omits("table") else _lines(leaf, marks, veil)

    return _closed_up(mapped(picture, change))


def _closed_up(picture: Picture) -> Picture:
    """What was left out gives up its room."""
    if isinstance(picture, Sized):
        return replace(picture, part=part) if (part := _closed_up(picture.part)) != [] else []
    if isinstance(picture, Stack | Row):
        return replace(
            picture, parts=[p for p in map(_closed_up, picture.parts) if p != []] or [[]]
        )
    return picture


def keys_of(picture: Picture) -> list[str]:
    """All that a lesson can point at."""
    keys: list[str] = []
    for leaf in leaves(picture):
        if isinstance(leaf, Chart):
            keys += [leaf.key, *(part.key for part in (*leaf.curves, *leaf.marks, *leaf.strips))]
        elif isinstance(leaf, Bars):
            keys += [leaf.key, *(one.key for one in leaf.series), *(g.key for g in leaf.groups)]
        elif isinstance(leaf, list):
            keys += [span.key for spans in leaf for span in spans]
    return list(dict.fromkeys(filter(None, keys)))


def matches(name: str, keys: Collection[str]) -> bool:
    return any(_is(key, name) for key in keys)


def _mark_for(key: str, marks: Sequence[Mark]) -> Mark | None:
    return next((mark for mark in marks if mark.kind == "curve" and _is(key, mark.of)), None)


def _pared(chart: Chart, veil: Veil) -> Chart:
    parts = _OF_AN_UPDATE if veil.omits("update") else ()
    return replace(
        chart,
        curves=[  # a chart's only line needs no name
            replace(curve, label="") if curve.key == chart.key and not curve.lit else curve
            for curve in chart.curves
            if not veil.omits(curve.key)
        ],
        marks=[m for m in chart.marks if not veil.omits(m.key) and m.key not in parts],
        strips=[strip for strip in chart.strips if not veil.omits(strip.key)],
        cursor=None if veil.omits("cursor") else chart.cursor,
    )


def _marked(chart: Chart, marks: Sequence[Mark]) -> Chart:
    curves = [
        replace(curve, lit=True, label=mark.label or curve.label)
        if (mark := _mark_for(curve.key, marks))
        else curve
        for curve in chart.curves
    ]
    drawn = [
        own._replace(lit=True, label=mark.label or own.label)
        if (mark := _mark_for(own.key, marks))
        else own
        for own in chart.marks
    ]
    strips = [s._replace(lit=True) if _mark_for(s.key, marks) else s for s in chart.strips]
    for mark in marks:
        curve = next((curve for curve in curves if _is(curve.key, mark.of)), None)
        if curve is None and not _is(chart.key, mark.of):
            continue
        x = float(mark.x) if mark.x else math.nan if chart.cursor is None else chart.cursor
        heights = [float(height) for height in mark.heights]
        if mark.kind == "point" and curve:
            drawn.append(Point(x, curve.at(x), mark.label, key=curve.key))
        elif mark.kind == "gap":
            drawn.append(Gap(x, heights[0], heights[1], mark.label))
        elif mark.kind == "level":
            drawn.append(Level(heights[0], mark.label, "warn"))
    return replace(chart, curves=curves, marks=drawn, strips=strips)


def _veiled(chart: Chart, veil: Veil) -> Chart:
    def hides(key: str) -> bool:
        return veil.covers(key) or (chart.key in veil.names and "@" not in key)

    hidden = [curve for curve in chart.curves if hides(curve.key)]
    marks = [mark for mark in chart.marks if not hides(mark.key)]
    if not hidden and len(marks) == len(chart.marks):
        return chart
    (left, right), (low, high) = chart.x_limits, chart.y_limits
    first = left if veil.first is None else max(veil.first, left)
    curves = [_cut(curve, veil.first) if curve in hidden else curve for curve in chart.curves]
    if hidden or chart.key in veil.names:  # all the way up, so as to hint at no height
        at = chart.cursor if veil.first is not None and chart.cursor is not None else None
        at = (first + right) / 2 if at is None or at < first else at
        marks += [Point(at, low + (high - low) * share, glyph="?") for share in (0.2, 0.5, 0.8)]
    return replace(
        chart,
        curves=[curve for curve in curves if len(curve.x)],
        marks=marks,
        margin=0 if hidden else chart.margin,  # a name there would read as where its line ends
        strips=[strip for strip in chart.strips if not hides(strip.key)],
        x=chart.x._replace(limits=(left, right)),
        y=chart.y._replace(limits=(low, high)),
    )


def _cut(curve: Curve, first: float | None) -> Curve:
    kept = np.zeros(len(curve.x), bool) if first is None else curve.x < first
    return replace(curve, x=curve.x[kept], y=curve.y[kept], errors=None)


def _bars(bars: Bars, marks: Sequence[Mark], veil: Veil) -> Bars:
    gone = {group.key for group in bars.groups if veil.covers(group.key)}

    def series(one: Series) -> Series:
        if mark := _mark_for(one.key, marks):
            one = one._replace(lit=True, label=mark.label or one.label)
        is_given = any(fnmatchcase(one.key, given) for given in _GIVEN)
        lost = set(one.means) if veil.covers(one.key) else set() if is_given else gone
        return one._replace(means={k: v for k, v in one.means.items() if k not in lost})

    groups = []
    for group in bars.groups:
        mark = _mark_for(group.key, marks)
        remark = mark.label if mark and group.key not in gone else ""
        groups.append(
            group._replace(lit=True, remark=remark) if mark or group.key in gone else group
        )
    shown = [series(one) for one in bars.series if not veil.omits(one.key)]
    if sum(bool(one.pin) for one in shown) == 1:  # its name is enough, and a 1 reads as a value
        shown = [one._replace(pin=0) for one in shown]
    return replace(bars, series=shown, groups=groups, y=bars.y._replace(limits=(0, bars.top)))


def _lines(lines: Lines, marks: Sequence[Mark], veil: Veil) -> Lines:
    def changed(span: Span) -> Span:
        if veil.omits(span.key.removeprefix("label ")):
            return span._replace(text=" " * len(span.text))
        if veil.covers(span.key) and not span.key.startswith("label "):
            return span._replace(text="?".center(len(span.text)), style="warn bold")
        return (
            span._replace(style=f"{span.style} bold chosen") if _mark_for(span.key, marks) else span
        )

    return [[changed(span) for span in spans] for spans in lines]
