"""Trials of different kinds get a panel each. This module lays those panels out on shared axes."""

import math
from collections.abc import Sequence
from dataclasses import replace

from reward_lab.charts.chart import Axis, Chart
from reward_lab.charts.picture import Picture, Row, Sized, Stack
from reward_lab.charts.text import Line, bold, dim, line, width_of
from reward_lab.charts.views.scene import ChartMaker, Panel, Scene

Y_AXIS_COLUMNS = 6  # that only the first panel of a row needs
NARROWEST_PANEL, LOWEST_PANEL = 12, 6
MOST_PANELS, PANELS_ON_A_PAGE = 6, 4  # more than the most are shown a page at a time
BEST_ASPECT = 3.5  # columns to a row, in a panel of pleasing shape
# With no cursor, as in a figure, the picture grows to hold this many panels.
MOST_PRINTED_PANELS, PRINTED_COLUMNS, PRINTED_ROWS = 24, 3, 9


def panel_grid(
    make: ChartMaker, scene: Scene, panels: Sequence[Panel], size: tuple[int, int]
) -> Picture:
    """Return a chart for each panel under one title. If few fit, the cursor's is among them."""
    width, rows = size
    rows -= 1  # for the title
    if scene.index is None:
        shown = panels[:MOST_PRINTED_PANELS]
        across = len(shown) // 2 if len(shown) == 4 else min(len(shown), PRINTED_COLUMNS)
        rows = max(rows, PRINTED_ROWS * math.ceil(len(shown) / across))
    else:
        across, down = _grid_shape(len(panels), (width, rows))
        shown = _page_with_cursor(panels, across * down)
    down = math.ceil(len(shown) / across)
    made = [make(replace(scene, panel=panel), rows // down) for panel in shown]
    charts = [chart for chart in made if chart]
    if len(charts) < len(shown):
        return []

    heading = _heading(charts[0], panels, shown, width)
    lows, highs = zip(*(chart.y_limits for chart in charts), strict=True)
    y = charts[0].y._replace(limits=(min(lows), max(highs)))
    panel_width = (width - Y_AXIS_COLUMNS) // across
    margin = max(chart.margin for chart in charts)
    strips = min(len(chart.strips) for chart in charts)  # or else the y axis would not suit all
    named = max(shown, key=lambda panel: panel.has_cursor)
    if margin > panel_width // 3:  # the names go beside their lines instead
        margin = 0
    tiles: list[Picture] = []
    for place, (panel, chart) in enumerate(zip(shown, charts, strict=True)):
        chart = replace(chart, title=f"▸ {panel.title}" if panel.has_cursor else panel.title, y=y)
        chart = _without_repeats(chart, place, across, len(shown))
        if not margin and panel is not named and panel.actions == named.actions:
            unnamed = [replace(one, label="") if one.is_main_line else one for one in chart.curves]
            chart = replace(chart, curves=unnamed)
        tiles.append(replace(chart, margin=margin, strips=chart.strips[:strips]))
    tiles += [[]] * (across * down - len(tiles))
    first_share = 1 + Y_AXIS_COLUMNS / panel_width
    grid: list[Picture] = []
    for first in range(0, len(tiles), across):
        row = Row([Sized(tiles[first], first_share), *tiles[first + 1 : first + across]])
        grid.append(Sized(row, cells=(rows + first // across) // down))
    return Stack([[heading], *grid])


def _grid_shape(count: int, size: tuple[int, int]) -> tuple[int, int]:
    """Return the panels across and down: as many as fit, and then as large as they can be."""
    width, rows = size[0] - Y_AXIS_COLUMNS, size[1]
    if count > min(MOST_PANELS, (width // NARROWEST_PANEL) * (rows // LOWEST_PANEL)):
        count = min(count, PANELS_ON_A_PAGE)
    most_down = max(rows // LOWEST_PANEL, 1)
    shapes = [
        (across, min(math.ceil(count / across), most_down))
        for across in range(1, min(max(width // NARROWEST_PANEL, 1), count) + 1)
    ]

    def merit(shape: tuple[int, int]) -> tuple[int, float]:
        across, down = shape
        return min(across * down, count), min(width / across / BEST_ASPECT, rows / down - 2)

    return max(shapes, key=merit)


def _page_with_cursor(panels: Sequence[Panel], page_size: int) -> Sequence[Panel]:
    place = next((place for place, panel in enumerate(panels) if panel.has_cursor), 0)
    first = max(min(place // page_size * page_size, len(panels) - page_size), 0)
    return panels[first : first + page_size]


def _heading(chart: Chart, panels: Sequence[Panel], shown: Sequence[Panel], width: int) -> Line:
    heading = line(" ", bold(chart.title))
    if len(shown) < len(panels):
        first = panels.index(shown[0]) + 1
        return [*heading, dim(f"  panels {first}–{first + len(shown) - 1} of {len(panels)}")]
    explained = [*heading, dim("  strips: how often taken")]
    has_choice_strips = any(strip.key.startswith("action") for strip in chart.strips)
    return explained if has_choice_strips and width_of(explained) <= width else heading


def _without_repeats(chart: Chart, place: int, across: int, count: int) -> Chart:
    """Leave out the axes, the legend and the phases' names that a neighbouring panel shows."""
    if place % across:
        chart = replace(chart, y=chart.y._replace(title="", names={}))
        chart = replace(chart, x=chart.x._replace(short=chart.x.title))  # it has no corner for it
    if place // across < (count - 1) // across:
        chart = replace(chart, x=Axis(limits=chart.x.limits, names={}))
    if place >= across:
        chart = replace(chart, phases=[(x, "") for x, _ in chart.phases])
    if place:
        curves = [
            curve if curve.is_main_line else replace(curve, label="")
            for curve in chart.curves
            if len(curve.x)
        ]
        chart = replace(chart, curves=curves)
    return chart
