"""A chart is split here into panels on shared axes: by kind of trial or design, learner or cue."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from reward_lab.charts.chart import Chart
from reward_lab.charts.picture import Picture, Row, Sized, Stack
from reward_lab.charts.text import Line, Lines, bold, cells_in, dim, line, width_of
from reward_lab.charts.views.comparison import Split
from reward_lab.charts.views.scene import ChartMaker, Panel, Scene

Y_AXIS_COLUMNS = 6  # that only the first panel of a row needs
NARROWEST_PANEL, LOWEST_PANEL = 10, 6
MOST_PANELS, PANELS_ON_A_PAGE = 6, 4  # more than the most are shown a page at a time
ROWS_FOR_STRIPS = 8  # a lower panel of a comparison has no rewards, and no names of phases
COLUMNS_FOR_PHASES = 24  # nor has a narrower one those names
BEST_ASPECT = 3.5  # columns to a row, in a panel of pleasing shape
# With no cursor, as in a figure, the picture grows to hold this many panels.
MOST_PRINTED_PANELS, PRINTED_COLUMNS, PRINTED_ROWS = 24, 3, 9


def panel_grid(
    make: ChartMaker,
    scene: Scene,
    kinds: Sequence[Panel | None],
    splits_for: Callable[[Scene], Sequence[Split]],
    size: tuple[int, int],
    finish: Callable[[Chart, Split], Chart],
) -> Picture:
    """Return a panel for each split of each kind of trial, under one title.

    If few fit, the cursor's is among them. `finish` may add marks to a panel's chart.
    """
    width, rows = size
    rows -= 1  # for the title
    panels = [(kind, split) for kind in kinds for split in splits_for(scene.in_panel(kind))]
    if scene.index is None:
        first, count = 0, min(len(panels), MOST_PRINTED_PANELS)
        across = count // 2 if count == 4 else min(count, PRINTED_COLUMNS)
        rows = max(rows, PRINTED_ROWS * math.ceil(count / across))
    else:
        across, down = _grid_shape(len(panels), (width, rows))
        count = min(across * down, len(panels))
        place = next((i for i, one in enumerate(panels) if _is_followed(*one, scene)), 0)
        first = min(place // count * count, len(panels) - count)
    down, charts, whole = math.ceil(count / across), [], None
    for kind, split in panels[first : first + count]:
        if (whole := split.chart(make, scene.in_panel(kind), rows // down)) is None:
            return []
        title = ": ".join(filter(None, [kind.title if kind else "", split.title]))
        pointer = "▸ " if kind and kind.has_cursor and scene.index is not None else ""
        charts.append(replace(finish(whole, split), title=pointer + title))
    assert whole

    heading = [_heading(whole, range(first, first + count), len(panels), width, scene)]
    if rows // down < ROWS_FOR_STRIPS and len(panels) > len(kinds):
        charts = [_bare(chart) for chart in charts]
    elif width // across < COLUMNS_FOR_PHASES and len(panels) > len(kinds):
        charts = [_without_phase_names(chart) for chart in charts]
    if legend := _common_legend(charts, (width // across, rows // down)):
        charts = [replace(chart, margin=0, has_legend=False) for chart in charts]
        for entry in legend:
            if width_of(heading[-1] + entry) > width:
                heading.append([])
                rows -= 1
            heading[-1] += entry
    charts = _on_shared_axes(charts, across, width)
    grid = [
        Sized(_row(charts[start : start + across], across, width), cells=(rows + index) // down)
        for index, start in enumerate(range(0, count, across))
    ]
    return Stack([heading, *grid], key=whole.key)


def _is_followed(kind: Panel | None, split: Split, scene: Scene) -> bool:
    return (not kind or kind.has_cursor) and (not split.who or split.who.trace is scene.trace)


def _grid_shape(count: int, size: tuple[int, int]) -> tuple[int, int]:
    """Return the panels across and down: as many as fit, and then as large as they can be."""
    width, rows = size[0] - Y_AXIS_COLUMNS, size[1]
    most_across, most_down = max(width // NARROWEST_PANEL, 1), max(rows // LOWEST_PANEL, 1)
    if count > min(MOST_PANELS, most_across * most_down):
        count = min(count, PANELS_ON_A_PAGE)
    shapes = [
        (across, min(math.ceil(count / across), most_down))
        for across in range(1, min(most_across, count) + 1)
    ]

    def merit(shape: tuple[int, int]) -> tuple[int, float]:
        across, down = shape
        return min(across * down, count), min(width / across / BEST_ASPECT, rows / down - 2)

    return max(shapes, key=merit)


def _heading(chart: Chart, shown: range, total: int, width: int, scene: Scene) -> Line:
    heading = line(" ", bold(chart.title or chart.y.title))
    if len(shown) < total:
        return [*heading, dim(f"  panels {shown.start + 1}–{shown.stop} of {total}")]
    if scene.index is None:
        return heading
    explained = [*heading, dim("  strips: how often taken")]
    has_choice_strips = any(strip.key.startswith("action") for strip in chart.strips)
    return explained if has_choice_strips and width_of(explained) <= width else heading


def _names(chart: Chart) -> set[tuple[str, str]]:
    return {(curve.label, curve.style) for curve in chart.curves if curve.label}


def _bare(chart: Chart) -> Chart:
    strips = [strip for strip in chart.strips if strip.style != "dim"]
    return replace(_without_phase_names(chart), strips=strips)


def _without_phase_names(chart: Chart) -> Chart:
    return replace(chart, phases=[(x, "") for x, _ in chart.phases])


def _common_legend(charts: Sequence[Chart], size: tuple[int, int]) -> Lines:
    """Return one legend for all, if panels of this size have no room for their lines' names."""
    width, rows = size
    lines = {curve.label: curve for curve in charts[0].curves if curve.kind == "line"}
    rows -= charts[0].rows_above + 1
    has_room = len(lines) <= rows and charts[0].margin < width * 0.6
    if has_room or any(_names(chart) != _names(charts[0]) for chart in charts):
        return []
    return [line("  ", curve.swatch, f" {name}") for name, curve in lines.items() if name]


def _on_shared_axes(charts: Sequence[Chart], across: int, width: int) -> list[Chart]:
    """Give the panels one y axis, and leave out of each what a neighbour shows for it.

    Narrow panels leave the names of their lines to the last of their row, if it has the same.
    """
    lows, highs = zip(*(chart.y_limits for chart in charts), strict=True)
    y = charts[0].y._replace(limits=(min(lows), max(highs)))
    count = min(len(chart.strips) for chart in charts)  # or else the y axis would not suit all
    common = set.intersection(*({strip.key for strip in chart.strips} for chart in charts))
    margin = max(chart.margin for chart in charts)
    is_narrow = 4 * margin > (width - Y_AXIS_COLUMNS) // across
    shared = []
    for place, chart in enumerate(charts):
        row, column = divmod(place, across)
        last = charts[min((row + 1) * across, len(charts)) - 1]
        kept = sorted(chart.strips, key=lambda strip: strip.key not in common)[:count]
        strips = [strip for strip in chart.strips if any(strip is one for one in kept)]
        chart = replace(chart, y=y, strips=strips, margin=margin)
        if is_narrow and column < across - 1 and last is not charts[place]:
            chart = replace(chart, margin=0, has_legend=not _names(chart) <= _names(last))
        if column:
            x = chart.x._replace(short=chart.x.title)  # it has no corner for it
            chart = replace(chart, x=x, y=y._replace(names={}))
        is_like_all = all(other.x_limits == chart.x_limits for other in charts)
        if row < (len(charts) - 1) // across and is_like_all:
            chart = replace(chart, x=chart.x._replace(names={}))
        if row and chart.phases == charts[column].phases:
            chart = _without_phase_names(chart)
        if place:  # the first panel has the legend
            curves = [
                curve if curve.kind == "line" else replace(curve, label="")
                for curve in chart.curves
                if len(curve.x)
            ]
            chart = replace(chart, curves=curves)
        shared.append(chart)
    return shared


def _row(charts: Sequence[Chart], across: int, width: int) -> Row:
    """Share a row so that the panels are equally wide between their axes and their names."""
    labels = [cells_in(strip.label) for strip in charts[0].strips]
    extras = [chart.margin for chart in charts] + [0] * (across - len(charts))
    extras[0] += max([Y_AXIS_COLUMNS, *labels])
    inside = max((width - sum(extras)) / across, 1)
    tiles: list[Picture] = [*charts, *[[]] * (across - len(charts))]
    shares = [(inside + extra) * across / width for extra in extras]
    return Row(list(map(Sized, tiles, shares)))
