"""A task's view is fitted here into the room that there is, with its most useful parts first.

From top to bottom, the parts are a map of the trial, charts over trials, and the trial's update on
a number line. Sizes are a terminal's columns and rows.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from reward_lab.charts.chart import Axis, Chart, Gap, Interval, Mark, Point
from reward_lab.charts.picture import Note, Picture, Row, Sized, Stack
from reward_lab.charts.text import Lines, brief, dim, line, number, width_of
from reward_lab.charts.views.comparison import Split, splits_of
from reward_lab.charts.views.curves import memory_chart
from reward_lab.charts.views.panels import panel_grid
from reward_lab.charts.views.scene import ChartMaker, Panel, Scene, TaskView, Update
from reward_lab.engine.core.parameters import Range
from reward_lab.engine.tasks.schedules import design_line

FEWEST_ROWS = 6  # for a chart on its own
ROOMY_ROWS = 10
ROWS_FOR_EACH_CHART = 12  # of several. A terminal gets larger charts before it gets more of them
DIAGRAM_SHARE = 0.55  # of a tall terminal's rows
NUMBER_LINE_ROWS = 4
ONE_CHART_SIZE = (70, 19)  # columns and rows enough for one chart with all its strips
FIGURE_COLUMNS = 110
COLUMNS_FOR_ASIDE = 75
LONGEST_ASIDE_TITLE = 22  # that fits one row
ROWS_FOR_UPDATE_AT_ANY_ZOOM = 28
MOST_TRIALS_FOR_UPDATE = 16  # with this few trials on show, the update is drawn

UPDATE_CHART = "update"  # its name, by which it is asked for like a task's own charts
NUMBER_LINE = "number line"  # if a scene omits it, the update is labelled on the chart instead
NOTHING_REMEMBERED = (
    "This learner remembers nothing. Give a name a value under `start`, and it is charted."
)


def trials_picture(
    view: TaskView, scene: Scene, size: tuple[int, int], alone: bool = False, plain: bool = False
) -> Picture:
    """Return as much of a view as fits.

    `alone` gives all the room to a chart that is asked for. `plain` shows one chart at a time.
    """
    if view.picture:
        return view.picture(scene, size)
    if not _has_asked_chart(view, scene):  # it may be another page's, or an earlier learner's
        scene = replace(scene, chart="")
    if _has_lead(view, scene):
        return view.lead(scene, size)
    width, rows = size
    alone = alone and bool(scene.chart)

    def charts(rows: int) -> Picture:
        return _charts_and_update(view, scene, (width, rows), alone or plain)

    if not view.diagram or scene.index is None:
        return charts(rows)
    if scene.chart == view.diagram.name:
        return view.diagram.draw(scene, size) or charts(rows)
    diagram_rows = min(rows - FEWEST_ROWS, max(round(rows * DIAGRAM_SHARE), ROOMY_ROWS + 1))
    diagram = [] if alone else view.diagram.draw(scene, (width, diagram_rows))
    if not diagram or len(diagram) > rows:
        return charts(rows)

    rows_left = rows - len(diagram)
    if scene.pins and view.diagram.stands_alone and rows_left < ROOMY_ROWS and not plain:
        return charts(rows)  # a comparison needs the rows more
    if rows_left < FEWEST_ROWS:  # the diagram leads, unless a chart was asked for
        return charts(rows) if scene.chart else view.diagram.draw(scene, size)
    update = view.update(scene) if _is_zoomed_to_update(view, scene) else None
    if update and rows_left <= NUMBER_LINE_ROWS + FEWEST_ROWS:
        chart = replace(_number_line(update, scene.trace.data.scale), title="This trial's update")
        return Stack([[*diagram, []], Sized(chart, cells=NUMBER_LINE_ROWS + 1)])
    return Stack([diagram, charts(rows_left)])


def plain_picture(
    view: TaskView, scene: Scene, size: tuple[int, int], alone: bool = False
) -> Picture:
    """Return one chart at a time, however tall the room is, for a lesson or a projector.

    The view's small chart goes beside it, as there may be no sliders to put that under.
    """
    if view.picture:
        return view.picture(scene, size)
    width, rows = size
    aside = None
    if width >= COLUMNS_FOR_ASIDE and not (alone and scene.chart):
        aside = aside_chart(view, scene, rows)
    if not aside:
        return trials_picture(view, scene, size, alone, plain=True)
    main = trials_picture(view, scene, (width * 2 // 3, rows), plain=True)
    return Row([Sized(main, share=2), unstretched(aside, rows)])


def trials_figure(view: TaskView, scene: Scene) -> Picture:
    """Return the chart on show as a figure has it: with no cursor, and nothing of one trial."""
    if not view.picture:  # a maze's figure is of the move at the cursor
        scene = replace(scene, index=None, focus=scene.at, lit=())
    columns, rows = ONE_CHART_SIZE
    return trials_picture(view, scene, (columns if view.picture else FIGURE_COLUMNS, rows))


def aside_chart(view: TaskView, scene: Scene, rows: int) -> Chart | None:
    """Return the view's small chart, unless it has none or that is the main chart now."""
    if not view.aside or view.aside == scene.chart or scene.beside or _has_lead(view, scene):
        return None
    return view.charts[view.aside](scene, rows)


def unstretched(chart: Chart, most_rows: int) -> Stack:
    """Fix a small chart's height. Each named row gets up to four lines, if there is room."""
    if not chart.y.names:
        return Stack([Sized(chart, cells=most_rows)])
    title_and_axis = 2 if len(chart.title) <= LONGEST_ASIDE_TITLE else 3
    each = min(max((most_rows - title_and_axis) // len(chart.y.names), 1), 4)
    return Stack([Sized(chart, cells=each * len(chart.y.names) + title_and_axis)])


def _has_lead(view: TaskView, scene: Scene) -> bool:
    return not scene.chart and view.has_lead(scene)


def _design_panels(scene: Scene) -> list[Panel]:
    return [Panel(one.label, (), (), one.run is scene.run, one) for one in scene.beside]


def _design_lines(scene: Scene, width: int) -> Lines:
    """Write out the designs whose panels have only their names."""
    lines: Lines = []
    for label, run, _ in scene.beside:
        text = design_line(run.experiment.settings["phases"])
        if text != label:
            words = line(dim(f" {label}: "), f"{text}  ")
            if lines and width_of(lines[-1] + words) <= width:
                lines[-1] += words
            else:
                lines.append(words)
    return lines


def chart_names(view: TaskView, scene: Scene) -> list[str]:
    """Return the names of this learner's charts, without any that only repeat earlier curves."""
    if view.picture:  # which comes first, and has no name
        return ["", *(name for name in view.charts if name != view.aside)]
    names, earlier = [], list[Chart]()
    for name, make in _chart_makers(view, scene).items():
        chart = make(scene, ROOMY_ROWS)
        if chart and (name in view.charts or _has_new_curve(chart, earlier)):
            names.append(name)
            panels = view.panels(scene) if name in view.charts else ()
            in_panels = (make(replace(scene, panel=panel), ROOMY_ROWS) for panel in panels)
            earlier += [chart, *filter(None, in_panels)]
    if view.update(scene):
        names.insert(1, UPDATE_CHART)
    if view.diagram and view.diagram.stands_alone and view.diagram.draw(scene, ONE_CHART_SIZE):
        names.append(view.diagram.name)
    return ["", *names] if view.has_lead(scene) else names


def first_chart_changed(view: TaskView, scene: Scene) -> str:
    """Return the name of the first chart in which a pin differs from the run on show, or ""."""
    if not scene.pins or view.picture or view.has_lead(scene):
        return ""
    for name, make in _chart_makers(view, scene).items():
        chart = None if name == view.aside else make(scene, ROOMY_ROWS)
        if chart and any(curve.pin and len(curve.x) for curve in chart.curves):
            return name
    return ""


def _chart_makers(view: TaskView, scene: Scene) -> Mapping[str, ChartMaker]:
    """Return the task's own charts, and then one for each name that the learner remembers."""

    def memory(name: str) -> ChartMaker:
        return lambda scene, rows: memory_chart(scene, name, view.cell_labels(scene))

    return {**view.charts, **{f"memory {name}": memory(name) for name in scene.trace.remembered}}


def _has_asked_chart(view: TaskView, scene: Scene) -> bool:
    if view.diagram and scene.chart == view.diagram.name:
        return True
    return scene.chart in ("", UPDATE_CHART, "memory", *_chart_makers(view, scene))


def _has_new_curve(chart: Chart, earlier: Iterable[Chart]) -> bool:
    seen = {curve.y.tobytes() for other in earlier for curve in other.curves}
    return any(curve.y.tobytes() not in seen for curve in chart.curves if not curve.pin)


def _best_charts(view: TaskView, scene: Scene, rows: int, most: int) -> list[Chart]:
    """Return the chart that was asked for, and then the task's own.

    Charts of memory stand in where the task's own are few. The name "memory" asks for all of them.
    """
    makers = _chart_makers(view, scene)
    asked = [name for name in makers if scene.chart in (name, name.partition(" ")[0])]
    others = [name for name in makers if name not in asked and name != view.aside]
    task_charts = [name for name in view.charts if name != view.aside]
    most = min(most, max(len(asked), len(task_charts), 2))
    charts: list[Chart] = []
    for name in asked + others:
        if len(charts) == most:
            break
        chart = makers[name](scene, rows // most)
        if chart and (name in asked or name in view.charts or _has_new_curve(chart, charts)):
            charts.append(chart)
    return charts


def _may_show_update(view: TaskView, scene: Scene) -> bool:
    """Tell whether there is a cursor, and the chart on show is the one that the update moves."""
    if scene.beside and scene.chart != UPDATE_CHART:
        return False
    return scene.index is not None and scene.chart in ("", UPDATE_CHART, view.first_chart)


def _is_zoomed_to_update(view: TaskView, scene: Scene) -> bool:
    if not _may_show_update(view, scene):
        return False
    if scene.chart == UPDATE_CHART:
        return True
    if len(scene.trials) > MOST_TRIALS_FOR_UPDATE:
        return False
    # The update takes the place of the other panels, so a short run alone does not ask for it.
    return bool(scene.zoom or scene.window) or len(view.panels(scene)) < 2


def _charts_and_update(
    view: TaskView, scene: Scene, size: tuple[int, int], single: bool
) -> Picture:
    """Return the charts over trials, and the update if it is wanted and there is room.

    Each kind of trial has a panel, until the user zooms in to the update of one.
    """
    width, rows = size
    is_zoomed = _is_zoomed_to_update(view, scene)
    if is_zoomed:
        has_number_line = rows > NUMBER_LINE_ROWS + FEWEST_ROWS
    else:
        has_room = rows >= ROWS_FOR_UPDATE_AT_ANY_ZOOM and not single
        has_number_line = has_room and _may_show_update(view, scene)
    has_number_line = has_number_line and NUMBER_LINE not in scene.omitted
    if has_number_line:
        rows -= NUMBER_LINE_ROWS

    kinds = () if is_zoomed else _design_panels(scene) or view.panels(scene)
    kinds = [kind for kind in kinds if kind.title not in scene.omitted]
    designs = _design_lines(scene, width) if kinds and rows > ROOMY_ROWS else []
    rows -= len(designs)
    most = 1 if single or len(kinds) > 1 else max(rows // ROWS_FOR_EACH_CHART, 1)
    charts = _best_charts(view, scene, rows, most)
    if not charts:
        return Note(NOTHING_REMEMBERED if scene.visible else "Every learner is hidden.")
    first = charts[0]
    update = view.update(scene) if first.key == view.first_chart else None
    if update and math.isnan(update.reward):
        update = None

    def with_update(chart: Chart, split: Split) -> Chart:
        if update and is_zoomed and split.holds(scene, update.label.name):
            return _with_update_marks(chart, update, labelled=not has_number_line)
        return chart

    def splits_for(scene: Scene) -> list[Split]:
        is_compared = scene.pins or len(scene.visible) > 1
        chart = make(scene, ROOMY_ROWS) if is_compared and (scene.panel or scene.beside) else first
        return splits_of(chart or first, scene)

    has_kinds = len(kinds) > 1 and (first.key in view.charts or bool(scene.beside))
    if has_kinds or len(splits_of(first, scene)) > 1:
        make = _chart_makers(view, scene)[first.key]
        each = kinds if has_kinds else [None]
        parts = [panel_grid(make, scene, each, splits_for, (width, rows), with_update)]
        if designs and scene.index is not None:
            parts.append(designs)
    else:
        first = with_update(first, Split(""))
        rest = [chart for chart in charts[1:] if len(splits_of(chart, scene)) == 1]
        margin = max(chart.margin for chart in (first, *rest))  # so that their trials line up
        first, *rest = (
            chart if chart.key == view.aside else replace(chart, margin=margin)
            for chart in (first, *rest)
        )
        parts = [Sized(first, share=1.4), *rest]
    if has_number_line:  # on a missed trial it is blank, and the charts keep their size
        number_line: Picture = _number_line(update, first.y_limits) if update else []
        parts.append(Sized(number_line, cells=NUMBER_LINE_ROWS))
    return Stack(parts)


class _UpdateTexts(NamedTuple):
    """The labels of an update's five marks."""

    before: str = ""
    reward: str = ""
    gap: str = ""
    step: str = ""
    after: str = ""


def _update_texts(update: Update) -> _UpdateTexts:
    places = 3 if max(abs(update.before), abs(update.reward)) < 10 else 1
    return _UpdateTexts(
        before=f"old {number(update.before, places)}",
        reward=f"{update.target} {brief(update.reward)}",
        gap=number(update.reward - update.before, places, signed=True),
        step=number(update.after - update.before, places, signed=True),
        after=f"new {number(update.after, places)}",
    )


def _number_line(update: Update, limits: Range) -> Chart:
    """Chart the old value, the reward, the gap between them, and the step to the new value.

    It lies sideways, since a usual step is less than one row high but several columns wide.
    """
    label, before, reward, after, _ = update
    texts, style = _update_texts(update), label.style
    top_row, gap_row, step_row = 2.0, 1.0, 0.0
    marks: list[Mark] = [
        Point(
            before, top_row, texts.before, style, key="before", glyph="○", leftward=before <= reward
        ),
        Point(reward, top_row, texts.reward, "text", key="reward", leftward=reward < before),
        Interval(before, reward, gap_row, label=texts.gap, style="warn", key="gap"),
        Interval(before, after, step_row, label=texts.step, style=style, key="step", arrow=True),
        Point(after, step_row, texts.after, style, key="after", glyph="●", leftward=after < before),
    ]
    low, high = limits
    x = Axis("value", (min(low, before, reward, after), max(high, before, reward, after)))
    names = {top_row: label.name, gap_row: "gap", step_row: "step"}
    y = Axis("", (step_row - 0.5, top_row + 0.5), names=names)
    return Chart(x=x, y=y, marks=marks, key=UPDATE_CHART)


def _with_update_marks(chart: Chart, update: Update, labelled: bool) -> Chart:
    """Mark the update where it happens, on a chart of values over trials."""
    assert chart.cursor is not None
    label, before, reward, after, _ = update
    trial, texts = chart.cursor, _UpdateTexts()
    if labelled:
        texts = _update_texts(update)
        texts = texts._replace(gap=f"gap {texts.gap}", step=f"step {texts.step}")
    marks: list[Mark] = [
        Gap(trial - 1, before, reward, texts.gap, key="gap"),
        Gap(trial, before, after, texts.step, label.style, key="step", arrow=True),
        Point(trial - 1, before, texts.before, label.style, key="before", glyph="○", leftward=True),
        Point(trial, reward, texts.reward, "text", key="reward"),
    ]
    marked = replace(chart, marks=[*chart.marks, *marks])
    return replace(marked, y=chart.y._replace(limits=marked.y_holding(chart.y_limits)))
