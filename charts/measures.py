"""The measures that a task's file declares are charted here, as bars or as curves.

A measure becomes curves if it is grouped by a number with many values, and bars otherwise. A cell
in which no group had any trials is left out.
"""

import ast
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reward_lab.charts.chart import (
    FROM_ZERO,
    Axis,
    BarGroup,
    Bars,
    Chart,
    Series,
    margin_for,
    round_limits,
)
from reward_lab.charts.picture import Note, Picture, Row, Sized, Stack
from reward_lab.charts.series import curve_of
from reward_lab.charts.text import cells_in
from reward_lab.engine.equations.measures import Grouping, Measure
from reward_lab.engine.equations.parse import MEASURES, function_name, parse_expression, target_of
from reward_lab.engine.equations.world import blocks_of
from reward_lab.engine.tasks.task import Task

FEWEST_CURVE_POINTS, FEWEST_POINTS_OF_LINES = 7, 4  # alone, and for each cue
MOST_CHARTS = 12  # of one measure
AXIS_COLUMNS, NARROWEST_CURVES, LOWEST_CHART = 7, 36, 9
BAR_COLUMNS = 2, 4  # at the least, and with room for its value
NARROWEST_LABEL, WIDEST_LABEL = 5, 11
SHARE_AXIS = Axis("share of trials", (0, 1))
_TRIAL_COUNTS = {"t": "", "problem_trial": " within a problem"}
NO_TRIALS = "No trial here counts towards any of the task's measures."


class _Tile(NamedTuple):
    """A chart, and the columns that it needs."""

    chart: Chart | Bars
    width: int


def measures_picture(
    task: Task, groups: Sequence[Series], size: tuple[int, int], chart: str
) -> Picture:
    """Chart the measure that is named, or else all of them. The picture may be taller than `size`.

    The mean reward, which every task has, is charted unasked only if there is nothing else.
    """
    assert task.definition
    width, rows = size
    own = [measure.name for measure in task.definition.measures]
    wanted = [chart] if chart in (measure.name for measure in task.declared) else own
    measured = [measure for measure in task.declared if _has_trials(measure.cells, groups)]
    shown = [measure for measure in measured if measure.name in wanted]
    if not shown and (wanted != own or not measured):
        return Note(NO_TRIALS if wanted == own else f"No trial here counts towards {chart}.")

    shown = shown or measured
    # Shares that have one cell each are alike enough to stand in one chart.
    shares = [measure for measure in shown if not measure.by and is_share(task, measure)]
    tiles: list[_Tile] = []
    notes: list[Picture] = []
    for measure in shown:
        if len(shares) > 1 and measure in shares:
            if measure is shares[0]:
                bars = [BarGroup(one.name, one.label) for one in shares]
                tiles += _bar_tiles(
                    Bars(groups, bars, title="Share of trials", y=SHARE_AXIS), width
                )
            continue
        own_tiles = _tiles(task, measure, groups, width)
        tiles += itertools.islice(own_tiles, MOST_CHARTS)
        if next(own_tiles, None):
            notes.append(Note(f"{measure.label} has more cells. `run --summary` lists them all."))
    return Stack([*_in_rows(tiles, (width, rows - len(notes))), *notes])


def _has_trials(cells: Sequence[str], groups: Sequence[Series]) -> bool:
    return any(math.isfinite(group.mean(cell)) for cell in cells for group in groups)


def is_share(task: Task, measure: Measure) -> bool:
    """Tell whether a measure's value is a test, or a name that the task sets only to tests."""
    assert task.world
    _, value = parse_expression(f"{MEASURES}.{measure.name}.value", measure.value)
    if not isinstance(value, ast.Name):
        return _is_test(value)
    if value.id == "action":
        return task.world.actions == 2
    lines = [
        assignment
        for block in blocks_of(task.world)
        for assignment in block.assignments()
        if target_of(assignment).name.id == value.id
    ]
    return bool(lines) and all(isinstance(one, ast.Assign) and _is_test(one.value) for one in lines)


def _is_test(expression: ast.expr) -> bool:
    match expression:
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
            return True
    return function_name(expression) == "chance"


def is_numbered(grouping: Grouping) -> bool:
    return all(label.lstrip("−").replace(".", "").isdigit() for label in grouping.labels)


def _in_words(grouping: Grouping) -> str:
    """Say what a formula groups by. A name, or a whole division of one, needs no symbols."""
    match = re.fullmatch(r"\s*(\w+)\s*(?://\s*(\d+)\s*)?", grouping.formula)
    if not match:
        return grouping.formula
    name, size = match.groups()
    if name in _TRIAL_COUNTS:
        return (
            f"block of {size} trials{_TRIAL_COUNTS[name]}"
            if size
            else f"trial{_TRIAL_COUNTS[name]}"
        )
    words = name.replace("_", " ")
    return f"{words}, in steps of {size}" if size else words


def _title(measure: Measure, groupings: Sequence[Grouping]) -> str:
    """Return the measure's label, with the formulas behind any labels that say little."""
    unclear = [_in_words(one) for one in groupings if is_numbered(one) or "true" in one.labels]
    if not unclear or " by " in measure.label:
        return measure.label
    return f"{measure.label}, by {' and '.join(unclear)}"


def _tiles(task: Task, measure: Measure, groups: Sequence[Series], width: int) -> Iterator[_Tile]:
    y = SHARE_AXIS if is_share(task, measure) else Axis("mean")
    lengths = [len(one.levels) if is_numbered(one) else 0 for one in measure.by]
    has_several_lines = len(measure.by) > 1 and max(lengths) >= FEWEST_POINTS_OF_LINES
    if max(lengths, default=0) >= FEWEST_CURVE_POINTS or has_several_lines:
        return _curve_tiles(measure, lengths.index(max(lengths)), groups, y)
    labels = itertools.product(*(grouping.labels for grouping in measure.by))
    bars = [
        BarGroup(cell, ", ".join(parts))
        for cell, parts in zip(measure.cells, labels, strict=True)
        if _has_trials([cell], groups)
    ]
    title = _title(measure, measure.by)
    key = measure.name if measure.by else ""  # otherwise that is the key of its one group
    return _bar_tiles(Bars(groups, bars, title=title, y=y, key=key), width)


def _bar_tiles(bars: Bars, width: int) -> Iterator[_Tile]:
    """Yield the bars in as few charts as fit the width, which share their y axis."""
    words = [word for group in bars.groups for word in group.label.split()]
    longest_word = max((cells_in(word) for word in words), default=0)
    longest_label = max(cells_in(group.label) for group in bars.groups)
    label_width = max(min(max(longest_word, longest_label // 3), WIDEST_LABEL), NARROWEST_LABEL)
    narrowest, roomy = (1 + max(bar * len(bars.series), label_width) for bar in BAR_COLUMNS)
    charts = math.ceil(len(bars.groups) / max((width - AXIS_COLUMNS) // narrowest, 1))
    each = math.ceil(len(bars.groups) / charts)
    y = bars.y._replace(limits=bars.limits)
    for first in range(0, len(bars.groups), each):
        part = replace(bars, groups=bars.groups[first : first + each], y=y)
        yield _tile(part, AXIS_COLUMNS + roomy * each)


def _curve_tiles(
    measure: Measure, along: int, groups: Sequence[Series], y: Axis
) -> Iterator[_Tile]:
    """Yield a chart along one grouping for each combination of the others."""
    grouping, others = measure.by[along], [*measure.by[:along], *measure.by[along + 1 :]]
    shape = [len(one.levels) for one in measure.by]
    lines = np.moveaxis(np.reshape(measure.cells, shape), along, -1).reshape(-1, shape[along])
    means = [[group.mean(cell) for cell in measure.cells] for group in groups]
    least = y.limits or round_limits(means, FROM_ZERO)
    labels = itertools.product(*(one.labels for one in others))
    for cells, parts in zip(lines.tolist(), labels, strict=True):
        kept = [place for place, cell in enumerate(cells) if _has_trials([cell], groups)]
        if not kept:
            continue
        x = np.array(grouping.levels, float)[kept]
        # The first group is drawn last, so that it is on top.
        curves = [curve_of(one, [cells[place] for place in kept], x) for one in reversed(groups)]
        title = _title(measure, others) + (f": {', '.join(parts)}" if parts else "")
        limits = (x[0], x[-1]) if len(x) > 1 else None
        x_axis = Axis(_in_words(grouping), limits, whole=not (x % 1).any())
        chart = Chart(curves, x_axis, title=title, margin=margin_for(curves), key=measure.name)
        yield _tile(replace(chart, y=y._replace(limits=chart.y_holding(least))), NARROWEST_CURVES)


def _tile(chart: Chart | Bars, width: int) -> _Tile:
    return _Tile(chart, max(width, cells_in(chart.title) + 1))


def _in_rows(tiles: Sequence[_Tile], size: tuple[int, int]) -> list[Picture]:
    """Stack the charts, or pair them up where they would otherwise not all be in view."""
    width, height = size
    most_rows = max(height // LOWEST_CHART, 1)
    is_wide = width > 2 * max(NARROWEST_CURVES, *(tile.width for tile in tiles))
    rows: list[list[_Tile]] = []
    for tile in tiles:
        may_share = rows and (is_wide or len(tiles) > most_rows) and len(rows[-1]) < 2
        if may_share and rows[-1][0].width + 1 + tile.width <= width:
            rows[-1].append(tile)
        else:
            rows.append([tile])
    for first in range(0, len(rows), most_rows):
        _keep_one_legend(rows[first : first + most_rows])
    if len(rows) <= most_rows:
        return [_side_by_side(row) for row in rows]
    cells = max((height - 1) // most_rows, LOWEST_CHART)  # the app's last row says how to scroll
    return [Sized(_side_by_side(row), cells=cells) for row in rows]


def _side_by_side(tiles: Sequence[_Tile]) -> Row:
    mean_width = sum(tile.width for tile in tiles) / len(tiles)
    return Row([Sized(tile.chart, share=tile.width / mean_width) for tile in tiles])


def _keep_one_legend(rows: Sequence[list[_Tile]]) -> None:
    """Of the bar charts that are in view together, leave the legend to the first."""
    is_first = True
    for row in rows:
        for place, (chart, width) in enumerate(row):
            if isinstance(chart, Bars):
                row[place], is_first = _Tile(replace(chart, has_legend=is_first), width), False
