"""This module lays a step's marks over a picture, and hides the answer to its question.

It finds the parts of a picture by their keys, so the code that draws them knows nothing of lessons.
In a lesson's name for a key, * stands for any letters. The key of a pin's copy ends in @ and the
pin's number, as in `rl@1`.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from reward_lab.charts.chart import (
    CURSOR,
    BarGroup,
    Bars,
    Chart,
    Curve,
    Gap,
    HeatMap,
    Level,
    Point,
    Series,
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
from reward_lab.charts.text import Lines, Span, line
from reward_lab.charts.views.maze_grid import route_of
from reward_lab.charts.views.time_steps import TIME
from reward_lab.scenarios.lessons.lesson import LessonMark

LEARNERS = "learners"  # as a name to hide, this stands for all that the learners do
VERDICT = "verdict"  # the key of a sentence that says what its picture's chart shows
_PINS_KEYS = "*@[0-9]*"
# These are what the task, a person or a pin did. They are not the answer to a prediction.
_GIVEN_KEYS = ("reward*", "chance*", "expected*", "shown_*", "people", "person", _PINS_KEYS)
# A drawn update has these parts, and the last two show its result.
_UPDATE_INPUT_KEYS = ("before", "reward", "gap")
_UPDATE_RESULT_KEYS = ("step", "after")
_MAZE_PARTS = ("path", "values", "arrows")  # the keys of what a grid has in its cells
_LABEL_PREFIX = "label "  # in text, a number with the key K has a label with the key "label K"
_QUESTION_MARK_HEIGHTS = (0.2, 0.5, 0.8)  # they span the chart, so that they suggest no answer


class Concealment(NamedTuple):
    """This says what a step does not show."""

    names: Collection[str] = ()  # these are hidden, and a question mark takes their place
    first: float | None = None  # the x from which curves are hidden, or None for all of them
    without: Collection[str] = ()  # these are omitted, and nothing takes their place

    def omits(self, key: str) -> bool:
        if key == "update" and "cursor" in self.without:  # the update is of the cursor's trial
            return True
        return any(_is_named(key, name) for name in self.without)

    def hides(self, key: str) -> bool:
        if LEARNERS in self.names and key:
            return not _is_given(key) or key == "reward_above_chance"
        return any(_is_named(key, name) for name in self.names)


def _is_named(key: str, name: str) -> bool:
    """Return whether a lesson's name stands for the key. Only a name with @ means a pin's copy."""
    return bool(key) and fnmatchcase(key, name) and ("@" in key) == ("@" in name)


def _is_given(key: str) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in _GIVEN_KEYS)


def matches(name: str, keys: Collection[str]) -> bool:
    """Return whether a lesson's name stands for any of the keys."""
    return any(_is_named(key, name) for key in keys)


def keys_of(picture: Picture) -> list[str]:
    """Return the key of everything in the picture that a lesson can point at."""
    keys: list[str] = []
    for leaf in leaves(picture):
        if isinstance(leaf, Chart):
            keys += [leaf.key, *(part.key for part in (*leaf.curves, *leaf.marks, *leaf.strips))]
        elif isinstance(leaf, Bars):
            keys.append(leaf.key)
            keys += [series.key for series in leaf.series]
            keys += [group.key for group in leaf.groups]
        elif isinstance(leaf, HeatMap):
            keys.append(leaf.key)
        elif isinstance(leaf, MazeGrid):
            keys += [leaf.key, *_MAZE_PARTS]
        elif isinstance(leaf, list):
            keys += [span.key for spans in leaf for span in spans]
    return [key for key in dict.fromkeys(keys) if key]


def titles_of(picture: Picture) -> list[str]:
    """Return the titles by which a mark can pick its panel."""
    return [leaf.title for leaf in leaves(picture) if not isinstance(leaf, Note | list)]


def is_for(mark: LessonMark, title: str) -> bool:
    """Return whether a mark belongs on the panel with this title."""
    return mark.panel.lower() in title.lower()


def annotated(picture: Picture, marks: Sequence[LessonMark], concealment: Concealment) -> Picture:
    """Return the picture as the step shows it. The marks' expressions must be numbers by now."""
    charts = [leaf for leaf in leaves(picture) if isinstance(leaf, Chart)]
    if any(concealment.hides(curve.key) for chart in charts for curve in chart.curves):
        # The result of the drawn update would reveal the hidden curve's next value.
        concealment = concealment._replace(names={*concealment.names, *_UPDATE_RESULT_KEYS})
    if any(concealment.hides(part.key) for chart in charts for part in (chart, *chart.marks)):
        concealment = concealment._replace(without={*concealment.without, VERDICT})
    is_text_only = not has_chart(picture)

    def annotate(leaf: Leaf) -> Picture:
        if isinstance(leaf, Note):  # the step's own text replaces a chart's caption
            return leaf if is_text_only else []
        if isinstance(leaf, list):
            is_omitted = concealment.omits("table") and not is_text_only
            return [] if is_omitted else _annotated_text(leaf, marks, concealment)
        if concealment.omits(leaf.key):
            return []
        own = [mark for mark in marks if is_for(mark, leaf.title)]
        if isinstance(leaf, Bars):
            return _annotated_bars(leaf, own, concealment)
        if isinstance(leaf, HeatMap):
            return _annotated_heat_map(leaf, own, concealment)
        if isinstance(leaf, MazeGrid):
            return _annotated_maze(leaf, own, concealment)
        chart = _with_marks(_without_omitted(leaf, concealment), own)
        if chart.x.title == TIME:  # `first` counts trials, and this is all within one
            return _with_answer_hidden(chart, concealment._replace(first=None))
        return _with_answer_hidden(chart, concealment)

    return _without_empty_parts(mapped(picture, annotate))


def _without_empty_parts(picture: Picture) -> Picture:
    """Return the picture without the parts that were omitted, so that the rest take their room."""
    if isinstance(picture, Sized):
        part = _without_empty_parts(picture.part)
        return [] if part == [] else replace(picture, part=part)
    if isinstance(picture, Stack | Row):
        parts = [part for part in map(_without_empty_parts, picture.parts) if part != []]
        return replace(picture, parts=parts or [[]])
    return picture


def _highlight_of(key: str, marks: Sequence[LessonMark]) -> LessonMark | None:
    """Return the mark that puts this part in bold, if there is one."""
    return next((mark for mark in marks if mark.kind == "curve" and _is_named(key, mark.of)), None)


def _without_omitted(chart: Chart, concealment: Concealment) -> Chart:
    curves, is_alone = [], not any(curve.key.startswith(f"{chart.key}@") for curve in chart.curves)
    for curve in chart.curves:
        if curve.key == chart.key and is_alone and not curve.lit:  # the title already names it
            curve = replace(curve, label="")
        if not concealment.omits(curve.key):
            curves.append(curve)
    marks = [mark for mark in chart.marks if not concealment.omits(mark.key)]
    if concealment.omits("update"):
        update_keys = (*_UPDATE_INPUT_KEYS, *_UPDATE_RESULT_KEYS)
        marks = [mark for mark in marks if mark.key not in update_keys]
    return replace(
        chart,
        title=chart.title.removeprefix("▸ ") if concealment.omits("cursor") else chart.title,
        curves=curves,
        marks=marks,
        strips=[strip for strip in chart.strips if not concealment.omits(strip.key)],
        cursor=None if concealment.omits("cursor") else chart.cursor,
    )


def _with_marks(chart: Chart, marks: Sequence[LessonMark]) -> Chart:
    """Return the chart with the marked parts in bold, and with the new points, gaps and levels."""
    curves, drawn, strips = list(chart.curves), list(chart.marks), list(chart.strips)
    for index, curve in enumerate(curves):
        if highlight := _highlight_of(curve.key, marks):
            curves[index] = replace(curve, lit=True, label=highlight.label or curve.label)
    for index, own in enumerate(drawn):
        if highlight := _highlight_of(own.key, marks):
            drawn[index] = own._replace(lit=True, label=highlight.label or own.label)
    for index, strip in enumerate(strips):
        if _highlight_of(strip.key, marks):
            strips[index] = strip._replace(lit=True)

    cursor = math.nan if chart.cursor is None else chart.cursor
    for mark in marks:
        target = next((curve for curve in curves if _is_named(curve.key, mark.of)), None)
        if target is None and not _is_named(chart.key, mark.of):
            continue  # the mark belongs to another chart
        x = float(mark.x) if mark.x else cursor
        if mark.kind == "point" and mark.heights:
            drawn.append(Point(x, float(mark.heights[0]), mark.label, key=mark.of))
        elif mark.kind == "point" and target:
            drawn.append(Point(x, target.at(x), mark.label, key=target.key))
        elif mark.kind == "gap":
            start, end = map(float, mark.heights)
            drawn.append(Gap(x, start, end, mark.label))
        elif mark.kind == "level":
            drawn.append(Level(float(mark.heights[0]), mark.label, style="warn"))
    return replace(chart, curves=curves, marks=drawn, strips=strips)


def _with_answer_hidden(chart: Chart, concealment: Concealment) -> Chart:
    """Return the chart with question marks in place of what is hidden, and with the same axes."""
    hides_whole_chart = chart.key in concealment.names

    def is_hidden(key: str) -> bool:
        return concealment.hides(key) or (hides_whole_chart and not fnmatchcase(key, _PINS_KEYS))

    hides_a_curve = any(is_hidden(curve.key) for curve in chart.curves)
    marks = [mark for mark in chart.marks if not is_hidden(mark.key)]
    if not hides_a_curve and len(marks) == len(chart.marks):
        return chart
    if hides_a_curve or hides_whole_chart:
        marks += _question_marks(chart, concealment.first)
    curves = [
        _part_before(curve, concealment.first) if is_hidden(curve.key) else curve
        for curve in chart.curves
    ]
    return replace(
        chart,
        curves=[curve for curve in curves if len(curve.x)],
        marks=marks,
        # A curve's name in the margin would look like the height at which it ends.
        margin=0 if hides_a_curve else chart.margin,
        strips=[strip for strip in chart.strips if not is_hidden(strip.key)],
        x=chart.x._replace(limits=chart.x_limits),
        y=chart.y._replace(limits=chart.y_limits),
    )


def _question_marks(chart: Chart, first_hidden: float | None) -> list[Point]:
    """Return a column of them: at the cursor if it is in the hidden part, or in its middle."""
    (left, right), (low, high) = chart.x_limits, chart.y_limits
    if first_hidden is not None:
        left = max(first_hidden, left)
    x = (left + right) / 2
    if first_hidden is not None and chart.cursor is not None and chart.cursor >= left:
        x = chart.cursor
    return [Point(x, low + (high - low) * share, glyph="?") for share in _QUESTION_MARK_HEIGHTS]


def _part_before(curve: Curve, x: float | None) -> Curve:
    """Return the part of the curve to the left of x, or none of it if x is None."""
    kept = np.zeros(len(curve.x), bool) if x is None else curve.x < x
    return replace(curve, x=curve.x[kept], y=curve.y[kept], band=None)


def _annotated_bars(bars: Bars, marks: Sequence[LessonMark], concealment: Concealment) -> Bars:
    hidden_groups = {group.key for group in bars.groups if concealment.hides(group.key)}

    def annotated_series(series: Series) -> Series:
        if highlight := _highlight_of(series.key, marks):
            series = series._replace(lit=True, label=highlight.label or series.label)
        if concealment.hides(series.key):
            return series._replace(means={})
        if _is_given(series.key):
            return series
        means = {key: mean for key, mean in series.means.items() if key not in hidden_groups}
        return series._replace(means=means)

    def annotated_group(group: BarGroup) -> BarGroup:
        if group.key in hidden_groups:
            return group._replace(lit=True, remark="")
        if highlight := _highlight_of(group.key, marks):
            return group._replace(lit=True, remark=highlight.label)
        return group

    shown = [
        annotated_series(series) for series in bars.series if not concealment.omits(series.key)
    ]
    if sum(series.pin != 0 for series in shown) == 1:
        # The only pin is known by its name, and its number on a bar would look like a value.
        shown = [series._replace(pin=0) for series in shown]
    groups = [annotated_group(group) for group in bars.groups]
    return replace(bars, series=shown, groups=groups, y=bars.y._replace(limits=bars.limits))


def _points_on(key: str, marks: Sequence[LessonMark]) -> list[LessonMark]:
    return [mark for mark in marks if mark.kind == "point" and mark.x and _is_named(key, mark.of)]


def _annotated_heat_map(
    heat_map: HeatMap, marks: Sequence[LessonMark], concealment: Concealment
) -> HeatMap:
    """Add the points. Of a hidden map, blank the rows from the first hidden one on."""
    points = [point for point in heat_map.marks if not concealment.omits(point.key)]
    for mark in _points_on(heat_map.key, marks):
        points += [Point(float(mark.x), float(y), mark.label) for y in mark.heights]
    rows = np.asarray(heat_map.up, float)
    is_hidden = rows >= (-math.inf if concealment.first is None else concealment.first)
    if not (concealment.hides(heat_map.key) and is_hidden.any()):
        return replace(heat_map, marks=points)
    # The cursor rests on the largest error, so it would give the answer away.
    points = [point for point in points if point.key != CURSOR]
    points.append(Point(float(np.mean(heat_map.across)), rows[is_hidden].mean(), glyph="?"))
    return replace(heat_map, shares=np.where(is_hidden, np.nan, heat_map.shares), marks=points)


def _annotated_maze(
    maze: MazeGrid, marks: Sequence[LessonMark], concealment: Concealment
) -> MazeGrid:
    """Draw the route and the marked cells, whose labels go in the caption."""
    is_hidden = concealment.hides(maze.key)

    def lacks(part: str) -> bool:
        return is_hidden or concealment.omits(part) or part in concealment.names

    routes = [mark for mark in marks if mark.kind == "route" and _is_named(maze.key, mark.of)]
    if routes and not is_hidden:
        maze = replace(maze, path=route_of(maze).steps)
    elif lacks("path"):
        maze = replace(maze, path=())
    if lacks("cursor"):
        maze = replace(maze, agent=None)
    if lacks("update") or lacks("values"):
        maze = replace(maze, updated=None, also_updated=(), caption=[])
    if lacks("values"):
        maze = replace(maze, values=np.full_like(maze.values, np.nan), values_name="")
    if lacks("arrows"):
        maze = replace(maze, best=np.zeros_like(maze.best))
    if is_hidden:
        return replace(maze, caption=line(Span("? Predict first.", "warn bold")))
    points = [one for one in _points_on(maze.key, marks) if 0 <= float(one.x) < len(maze.values)]
    if points:
        first, *others = (int(float(mark.x)) for mark in points)
        maze = replace(maze, updated=first, also_updated=others, caption=[])
    labels = [Span(f"{mark.label}  ", "warn bold") for mark in routes if mark.label]
    for place, mark in enumerate(points):
        labels.append(Span(f"{'*' if place else '[ ]'} {mark.label}  ", "purple bold"))
    return replace(maze, caption=labels + maze.caption)


def _annotated_text(lines: Lines, marks: Sequence[LessonMark], concealment: Concealment) -> Lines:
    """Every span keeps its width, so that a map or a table keeps its layout."""

    def annotated_span(span: Span) -> Span:
        if concealment.omits(span.key.removeprefix(_LABEL_PREFIX)):
            return span._replace(text=" " * len(span.text))
        if concealment.hides(span.key) and not span.key.startswith(_LABEL_PREFIX):
            return span._replace(text="?".center(len(span.text)), style="warn bold")
        if _highlight_of(span.key, marks):
            return span._replace(style=f"{span.style} bold chosen")
        return span

    return [[annotated_span(span) for span in spans] for spans in lines]
