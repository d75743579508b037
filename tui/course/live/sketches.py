"""At a goal, each student sends a few points of their curves, and the lecturer draws them together.

Only numbers are sent. So the lecturer's app never runs a student's equations, and no word of a
student's reaches the projector: the titles and the axes come from the lecturer's own screen.
"""

import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from reward_lab.charts.chart import LARGEST_DRAWN, Axis, Bars, Chart, Curve, Level, round_limits
from reward_lab.charts.picture import Leaf, leaves
from reward_lab.charts.views.layout import ONE_CHART_SIZE
from reward_lab.engine.core.errors import InputError
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.lessons.lesson import LessonStep
from reward_lab.tui.app import tracing
from reward_lab.tui.app.jobs import Results
from reward_lab.tui.app.pages.page import Size
from reward_lab.tui.app.state.state import State
from reward_lab.tui.course.lessons.marking import LEARNERS, Concealment, matches
from reward_lab.tui.course.lessons.step_page import StepPage

MAX_CURVES, MAX_POINTS = 4, 120
MET, TRYING = "blue", "orange"  # the colours of those who are at the goal, and of the others
MOST_IN_BOLD = 6
DIGITS = 5  # that are significant
OUTLYING_PERCENT = 5  # so many of the students' curves may be cut off at each end of the y axis


class Points(NamedTuple):
    """These are the points of one curve."""

    x: tuple[float, ...]
    y: tuple[float, ...]


Sketch: TypeAlias = Mapping[str, Points]  # one student's curves, by the names of `goal_charts`


def goal_charts(step: LessonStep, state: State, results: Results, size: Size) -> dict[str, Chart]:
    """Return a chart for each curve that the goal may be about, with the likeliest first.

    A curve has the same name in every terminal. `size` is that of the step's picture.
    """
    assert step.goal
    tested = re.findall(r"\w+", step.goal.test)
    marked = [mark.of for mark in step.marks]
    found: dict[str, Chart] = {}
    for leaf in _leaves(step, replace(state, editing=False), results, size):
        for chart in _single_curves(leaf, Concealment(without=step.without)):
            [curve] = chart.curves
            found.setdefault(f"{zlib.crc32(curve.key.encode()):x}", chart)

    def rank(name: str) -> tuple[bool, bool]:
        keys = [found[name].curves[0].key]
        is_tested, is_marked = (any(matches(x, keys) for x in names) for names in (tested, marked))
        return not is_tested, not is_marked

    return {name: found[name] for name in sorted(found, key=rank)[:MAX_CURVES]}


def _leaves(step: LessonStep, state: State, results: Results, size: Size) -> Iterator[Leaf]:
    """Yield the step's own charts, and then the task's, as a map or a table has no curve."""
    is_trials = state.view.page == "trials" and not step.study
    if is_trials:  # beside pins, a curve would be named after its own sliders or panel
        state = replace(state.with_view(pins=()), fixed_pins=())
    page = StepPage(step, is_asking=False)
    yield from leaves(page.draw(state, results, ONE_CHART_SIZE if is_trials else size))
    if (is_trials or state.view.page == "effects") and (scene := tracing.scene(state, results)):
        _, rows = ONE_CHART_SIZE
        yield from filter(None, (make(scene, rows) for make in state.task_view.charts.values()))


def _single_curves(leaf: Leaf, left_out: Concealment) -> Iterator[Chart]:
    """Yield a chart for each curve or set of bars that depends on the student's settings."""
    if isinstance(leaf, Bars):
        leaf = _as_curves(leaf)
    if not isinstance(leaf, Chart) or left_out.omits(leaf.key):
        return
    learned = Concealment({LEARNERS})
    for curve in leaf.curves:
        key = curve.key or leaf.key or leaf.title
        is_own = learned.hides(key) and not (curve.pin or left_out.omits(key))
        if is_own and curve.kind in ("line", "dots") and np.isfinite(curve.y).sum() > 1:
            title = leaf.title or leaf.y.title
            names_a_value = "=" in curve.label  # which would be the lecturer's own
            if curve.label not in title and len(leaf.curves) > 1 and not names_a_value:
                title = f"{title}: {curve.label}" if title else curve.label
            x = leaf.x._replace(limits=leaf.x_limits, names=leaf.x.names or None)
            y = leaf.y._replace(limits=leaf.y_limits, names=leaf.y.names or None)
            levels = [mark for mark in leaf.marks if isinstance(mark, Level)]
            yield Chart([replace(curve, key=key)], x, y, title, levels, phases=leaf.phases)


def _as_curves(bars: Bars) -> Chart:
    """Return the bars' tops as lines, since a whole class's bars would not fit side by side."""
    places = np.arange(len(bars.groups), dtype=float)
    names = {}
    for place, group in enumerate(bars.groups):
        pair = bars.pairs[place * len(bars.pairs) // len(places)] if bars.pairs else ""
        names[float(place)] = f"{pair} {group.label}".strip()
    curves = [
        Curve(places, np.array([one.mean(x.key) for x in bars.groups]), key=one.key, pin=one.pin)
        for one in bars.series
    ]
    x = Axis(bars.x_title, (-0.5, len(places) - 0.5), names=names)
    return Chart(curves, x, bars.y._replace(limits=bars.limits), bars.title, key=bars.key)


def sketch_of(charts: Mapping[str, Chart]) -> Sketch:
    """Return each chart's curve as at most MAX_POINTS points, within the chart's own trials."""
    sketch = {}
    for name, chart in charts.items():
        [curve], (left, right) = chart.curves, chart.x_limits
        is_drawn = (np.abs(curve.y) < LARGEST_DRAWN) & (left <= curve.x) & (curve.x <= right)
        if len(rows := np.flatnonzero(is_drawn)):
            rows = rows[np.linspace(0, len(rows) - 1, min(len(rows), MAX_POINTS)).astype(int)]
            x, y = (tuple(float(f"{v:.{DIGITS}g}") for v in z[rows]) for z in (curve.x, curve.y))
            sketch[name] = Points(x, y)
    return sketch


def sketch_table(sketch: Sketch) -> dict[str, object]:
    return {name: points._asdict() for name, points in sketch.items()}


def read_sketch(message: Section) -> Sketch:
    message.limit_entries({"curves": MAX_CURVES})
    curves, sketch = message.section("curves"), {}
    for name in curves.content:
        table = curves.section(name)
        sketch[name] = points = Points(_coordinates(table, "x"), _coordinates(table, "y"))
        if len(points.x) != len(points.y):
            raise InputError("a curve's x and y differ in length.")
    return sketch


def _coordinates(table: Section, key: str) -> tuple[float, ...]:
    """A class sends 100,000 of these in a second, which is too many to check one by one."""
    items = table.content.get(key)
    if (
        isinstance(items, list)
        and len(items) <= MAX_POINTS
        and set(map(type, items)) == {float}
        and np.abs(items).max() <= LARGEST_DRAWN  # this is false of a NaN
    ):
        return tuple(items)
    raise InputError(f"a curve's {key} is not a list of up to {MAX_POINTS} numbers.")


def class_chart(own: Chart, met: Sequence[Points], trying: Sequence[Points]) -> Chart:
    """Return everyone's curves on the axes of the lecturer's `own` chart, with no names."""
    everyone = [*met, *trying]
    if not everyone:
        return replace(own, curves=[])
    # One rule that runs away must not flatten all the others.
    low = np.percentile([min(y) for _, y in everyone], OUTLYING_PERCENT, method="nearest")
    high = np.percentile([max(y) for _, y in everyone], 100 - OUTLYING_PERCENT, method="nearest")
    limits, kind = round_limits([[low, high]], own.y_limits), own.curves[0].kind

    def drawn(points: Points) -> Curve:
        x, y = np.clip(points.x, *own.x_limits), np.clip(points.y, *limits)
        order = np.argsort(x, kind="stable")
        return Curve(x[order], y[order], MET, kind=kind)

    # Many students have the same sliders, and each curve is drawn once.
    behind = [drawn(points) for points in dict.fromkeys(trying)]
    ahead = [drawn(points) for points in dict.fromkeys(met)]
    curves = [
        replace(x, style=TRYING, kind="specks" if kind == "dots" else "dashed") for x in behind
    ]
    curves += [replace(x, lit=kind == "line" and len(ahead) <= MOST_IN_BOLD) for x in ahead]
    return replace(own, curves=curves, y=own.y._replace(limits=limits))
