"""A trial view's picture: as many of its parts as the room holds, the best first."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from reward_lab.charts.chart import Chart
from reward_lab.charts.names import Thing, learner_thing
from reward_lab.charts.picture import Note, Picture, Row, Sized, Stack
from reward_lab.charts.views.curves import memory_chart
from reward_lab.charts.views.scene import Scene
from reward_lab.charts.views.update import NUMBER_LINE_ROWS, number_line, on_curve
from reward_lab.charts.views.view import TaskView, Update

CLOSE = 16  # with this few trials on show, the update is drawn
FEWEST_ROWS, ROOMY_ROWS = 6, 10  # for the one chart, and for each of several
WIDE, TALL = 75, 28  # room for a chart at the side, and for the update at any zoom
NOTHING = "This learner remembers nothing. Give a name a value under `start`, and it is charted."

Drawer = Callable[[Scene, int], Chart | None]


def _drawers(view: TaskView, scene: Scene) -> Mapping[str, Drawer]:
    """The task's own charts, and then one for each name that the learner remembers."""

    def memory(name: str) -> Drawer:
        return lambda scene, rows: memory_chart(scene, name, view.things(scene))

    return {**view.charts, **{f"memory {name}": memory(name) for name in scene.trace.remembered}}


def _is_new(chart: Chart, earlier: Iterable[Chart]) -> bool:
    seen = {curve.y.tobytes() for other in earlier for curve in other.curves}
    return any(curve.y.tobytes() not in seen for curve in chart.curves if not curve.pin)


def chart_names(view: TaskView, scene: Scene) -> list[str]:
    """Those that this learner has, but for any whose lines an earlier one already shows."""
    charts: dict[str, Chart] = {}
    for name, draw in _drawers(view, scene).items():
        chart = draw(scene, ROOMY_ROWS)
        if chart and (name in view.charts or _is_new(chart, charts.values())):
            charts[name] = chart
    names = list(charts)
    return [names[0], "update", *names[1:]] if view.update(scene) else names


def _charts(view: TaskView, scene: Scene, rows: int, most: int) -> list[Chart]:
    """The one asked for, and then the task's own. Those of memory stand in where they are few."""
    drawers, charts = _drawers(view, scene), list[Chart]()
    asked = [name for name in drawers if scene.chart in (name, name.partition(" ")[0])]
    most = min(most, max(len(asked), len(view.charts) - bool(view.aside), 2))
    for name in dict.fromkeys([*asked, *(name for name in drawers if name != view.aside)]):
        chart = drawers[name](scene, rows // most) if len(charts) < most else None
        if chart and (name in (*asked, *view.charts) or _is_new(chart, charts)):
            charts.append(chart)
    return charts


def most_telling(view: TaskView, scene: Scene) -> str:
    """The first chart in which a pin differs from what is on show, if there is one."""
    for name, draw in _drawers(view, scene).items() if scene.pins else ():
        chart = draw(scene, ROOMY_ROWS) if name != view.aside else None
        if chart and any(curve.pin and len(curve.x) for curve in chart.curves):
            return name
    return ""


def trials_picture(
    view: TaskView, scene: Scene, size: tuple[int, int], alone: bool = False
) -> Picture:
    """`alone` gives all the room to the chart that was asked for."""
    scene = scene if _is_known(view, scene) else replace(scene, chart="")
    (width, rows), alone = size, alone and bool(scene.chart)
    if not view.diagram or scene.index is None:
        return _below(view, scene, rows, alone)
    if alone and scene.chart == view.diagram.name:
        return view.diagram.draw(scene, size)
    lines = [] if alone else view.diagram.draw(scene, (width, rows - FEWEST_ROWS))
    if not lines or len(lines) > rows:
        return _below(view, scene, rows, alone)
    rows -= len(lines)
    if rows < FEWEST_ROWS:  # the diagram leads, unless another chart was asked for
        return _below(view, scene, size[1], alone) if scene.chart else lines
    update = view.update(scene) if _is_close(view, scene) else None
    if update and rows <= NUMBER_LINE_ROWS + FEWEST_ROWS:
        line = number_line(update, _thing(scene, update), scene.trace.data.scale)
        titled = replace(line, title="This trial's update")
        return Stack([[*lines, []], Sized(titled, cells=NUMBER_LINE_ROWS + 1)])
    return Stack([lines, _below(view, scene, rows, alone)])


def _is_known(view: TaskView, scene: Scene) -> bool:
    """The chart asked for may be another page's, or that of a learner since edited."""
    diagram = [view.diagram.name] if view.diagram else []
    return scene.chart in ("", "update", "memory", *diagram, *_drawers(view, scene))


def _has_update(view: TaskView, scene: Scene) -> bool:
    """It belongs with the first chart, whose values it moves."""
    return scene.index is not None and scene.chart in ("", "update", next(iter(view.charts)))


def _is_close(view: TaskView, scene: Scene) -> bool:
    return _has_update(view, scene) and (len(scene.trials) <= CLOSE or scene.chart == "update")


def _thing(scene: Scene, update: Update) -> Thing:
    return update.thing or learner_thing(scene.run.experiment, scene.trace.learner.name)


def _below(view: TaskView, scene: Scene, rows: int, alone: bool) -> Picture:
    """The charts over trials, and the update where it is wanted and there is room."""
    is_close = _is_close(view, scene)
    is_room = rows > NUMBER_LINE_ROWS + FEWEST_ROWS if is_close else rows >= TALL
    has_line = is_room and _has_update(view, scene)
    rows -= NUMBER_LINE_ROWS * has_line
    charts = _charts(view, scene, rows, 1 if alone else max(rows // ROOMY_ROWS, 1))
    if not charts:
        return Note(NOTHING if scene.visible else "Every learner is hidden.")
    margin = max(chart.margin for chart in charts)  # so that their trials line up
    first, *rest = (c if c.key == view.aside else replace(c, margin=margin) for c in charts)
    update = view.update(scene) if first.key == next(iter(view.charts)) else None
    line: Picture = []  # on a missed trial, the charts keep their size all the same
    if update and not math.isnan(update.reward):
        thing = _thing(scene, update)
        first = on_curve(first, update, thing, labelled=not has_line) if is_close else first
        line = number_line(update, thing, first.y_limits)
    return Stack([Sized(first, 1.4), *rest, *[Sized(line, cells=NUMBER_LINE_ROWS)] * has_line])


def aside_chart(view: TaskView, scene: Scene, rows: int) -> Chart | None:
    is_apart = view.aside and view.aside != scene.chart
    return view.charts[view.aside](scene, rows) if is_apart else None


def at_most(chart: Chart, rows: int) -> Stack:
    """A small chart that does not stretch. Named rows get two lines each, if there is room."""
    named = len(chart.y.names or ())
    each = 2 if 2 * named + 2 <= rows else 1
    return Stack([Sized(chart, cells=each * named + 2 if named else rows)])


def plain_picture(
    view: TaskView, scene: Scene, size: tuple[int, int], alone: bool = False
) -> Picture:
    """One thing at a time, however tall, for a lesson, a projector or a figure.

    The small chart is in it, as there may be no sliders to put that under.
    """
    width, rows = size = size[0], min(size[1], 2 * ROOMY_ROWS - 1)
    aside = width >= WIDE and not (alone and scene.chart) and aside_chart(view, scene, rows)
    if not aside:
        return trials_picture(view, scene, size, alone)
    beside = at_most(aside, rows)
    return Row([Sized(trials_picture(view, scene, (width * 2 // 3, rows)), 2), beside])
