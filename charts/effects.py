"""The charts of a group fit's comparisons: groups, slopes, conditions and contrasts.

Each shows the people's own posterior means, and the median person's 95% interval.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from reward_lab.charts.chart import (
    Axis,
    Band,
    Chart,
    Curve,
    Interval,
    Mark,
    parameter_axis,
    round_limits,
)
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.contrasts import Operand
from reward_lab.engine.inference.group.design import ABSENT, Cell
from reward_lab.engine.inference.group.posterior import (
    HIGH_QUANTILE,
    LOW_QUANTILE,
    GroupFit,
    posterior_interval,
)
from reward_lab.engine.inference.group.predictors import Predictor

GOLDEN_ANGLE = 2.4  # in radians; the sines of its multiples spread evenly, with no random draws
SLOPE_POINTS = 30
BESIDE = 0.14  # how far an interval stands from the ends of the people's lines
_GROUP_STYLES = ("accent", "orange", "green", "purple")


def effect_charts(fit: GroupFit, name: str) -> list[Chart]:
    """Return a parameter's or a contrast's charts, for each predictor that it can change with."""
    design, charts = fit.design, []
    for predictor in design.predictors:
        if name in fit.contrasts and not fit.centres[name].depends_on(predictor.name):
            continue
        if predictor is design.within:
            charts += conditions_charts(fit, name, predictor)
        elif predictor.is_number:
            charts.append(slope_chart(fit, name, predictor))
        else:
            charts.append(groups_chart(fit, name, predictor))
    return charts


def _axis_and_title(fit: GroupFit, name: str) -> tuple[Axis, str]:
    if name in fit.contrasts:
        return Axis(name), name
    return parameter_axis(fit.parameter(name)), fit.parameter(name).proper_name


def _draws_by_visit(fit: GroupFit, name: str) -> Array:
    """Return [draw, person, condition] for a parameter or a contrast, with NaN where absent."""
    if name in fit.contrasts:
        contrast = fit.contrasts[name].contrast
        return contrast.value([_operand_draws(fit, operand) for operand in contrast.operands])
    draws, visits = fit.people_draws[name], fit.design.visits
    return np.where(visits == ABSENT, np.nan, draws.reshape(-1, draws.shape[2])[:, visits])


def _operand_draws(fit: GroupFit, operand: Operand) -> Array:
    draws, design = _draws_by_visit(fit, operand.parameter), fit.design
    if not operand.cell:
        return draws
    if design.within and design.within.name in operand.cell:
        condition = design.conditions.index(str(operand.cell[design.within.name]))
        return np.broadcast_to(draws[..., condition, None], draws.shape)
    return np.full(draws.shape, np.nan)  # it names a group, and nobody is in two


def _over_conditions(values: Array) -> Array:
    """Return the mean over the last axis of the values that are known, or NaN if none is."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=-1) / np.isfinite(values).sum(axis=-1))


def _people(fit: GroupFit, name: str) -> Array:
    """Return each person's posterior mean, over all their conditions."""
    return _over_conditions(_draws_by_visit(fit, name).mean(axis=0))


def _interval(fit: GroupFit, name: str, cell: Cell, at: float, style: str) -> list[Interval]:
    """Return the median person's interval, unless the fit cannot state it."""
    centre = fit.centres[name]
    if not (fit.can_state(name) and all(map(centre.depends_on, cell))):
        return []
    mean, low, high = posterior_interval(centre.at(cell))
    return [Interval(low, high, at, centre=mean, style=style)]


def groups_chart(fit: GroupFit, name: str, predictor: Predictor) -> Chart:
    """Chart each named group on a row: its people as dots, over its centre's 95% interval."""
    people, groups = _people(fit, name), fit.design.of_each_person(predictor)
    curves, marks, rows = [], [], {}
    for index, group in enumerate(predictor.levels):
        row, style = -float(index), _GROUP_STYLES[index % len(_GROUP_STYLES)]
        rows[row], own = group, people[groups == group]
        jitter = 0.1 * np.sin(GOLDEN_ANGLE * np.arange(len(own)))
        curves.append(Curve(own, row + 0.25 + jitter, style, kind="dots"))
        marks += _interval(fit, name, {predictor.name: group}, row - 0.15, style)
    x, title = _axis_and_title(fit, name)
    y = Axis(predictor.name, (0.5 - len(rows), 0.5), names=rows)
    return Chart(curves, x, y, title, marks=marks, key=name)


def slope_chart(fit: GroupFit, name: str, predictor: Predictor) -> Chart:
    """Chart people's estimates against the covariate, with a line for the median person.

    At each value of the covariate, the line is the posterior mean, and the band runs from the
    posterior's 2.5th percentile to its 97.5th. Near a bound, the band is lopsided.
    """
    values, centre, curves = fit.design.of_each_person(predictor), fit.centres[name], []
    if fit.can_state(name) and centre.depends_on(predictor.name):
        x = np.linspace(values.min(), values.max(), SLOPE_POINTS)
        draws = np.array([centre.at({predictor.name: value}).ravel() for value in x])
        band = Band(*np.quantile(draws, (LOW_QUANTILE, HIGH_QUANTILE), axis=1))
        curves.append(Curve(x, draws.mean(axis=1), "good", "centre, 95%", band=band))
    curves.append(Curve(values, _people(fit, name), label="person", kind="dots"))
    y, title = _axis_and_title(fit, name)
    return Chart(curves, Axis(predictor.name), y, title, key=name)


def conditions_charts(fit: GroupFit, name: str, within: Predictor) -> list[Chart]:
    """Chart a line for each person across the conditions, beside the median person's intervals.

    Groups that were fitted separately each get a chart, and those share their y axis.
    """
    people, groups = _draws_by_visit(fit, name).mean(axis=0), fit.design.separate
    y, title = _axis_and_title(fit, name)

    def chart(members: Array, among: Cell, title: str) -> Chart:
        cells = {level: {**among, within.name: level} for level in within.levels}
        columns = {level: _interval(fit, name, cell, 0, "good") for level, cell in cells.items()}
        return replace(_paired_chart(members, columns, within.name, y, title), key=name)

    if not groups:
        return [chart(people, {}, title)]
    own = fit.design.of_each_person(groups)
    charts = [
        chart(people[own == level], {groups.name: level}, f"{title}, in {groups.label(level)}")
        for level in groups.levels
    ]
    limits = round_limits([one.y_limits for one in charts])
    return [replace(one, y=y._replace(limits=limits)) for one in charts]


def _paired_chart(
    people: Array, columns: Mapping[str, Sequence[Interval]], x_title: str, y: Axis, title: str
) -> Chart:
    """Chart [person, column] as lines. Each column has a name, and may have an interval."""
    count, last = len(people), len(columns) - 1
    # A NaN after each person breaks the line. One who lacks a column is joined across it.
    x = np.tile([*range(len(columns)), np.nan], count)
    heights = np.column_stack([people, np.full(count, np.nan)]).ravel()
    is_drawn = np.isnan(x) | np.isfinite(heights)
    x, heights = x[is_drawn], heights[is_drawn]
    marks: list[Mark] = [
        interval._replace(at=place + (BESIDE if place == last else -BESIDE), upright=True)
        for place, intervals in enumerate(columns.values())
        for interval in intervals
    ]
    curves = [Curve(x, heights, "dim", key="people"), Curve(x, heights, kind="dots")]
    names = {float(place): name for place, name in enumerate(columns)}
    return Chart(curves, Axis(x_title, (-0.4, last + 0.4), names=names), y, title, marks=marks)


def contrast_charts(fit: GroupFit, name: str) -> list[Chart]:
    """Return a contrast's charts: the people's operands, their contrasts, and any effects."""
    centre, charts = fit.contrasts[name], []
    operands = centre.contrast.operands
    people = [_over_conditions(_operand_draws(fit, one).mean(axis=0)) for one in operands]
    ranges = {fit.parameter(one.parameter).valid for one in operands}
    if len(operands) > 1 and len(ranges) == 1 and np.isfinite(people).any():
        columns = {one.text: _interval(fit, one.parameter, one.cell, 0, "good") for one in operands}
        charts.append(_paired_chart(np.column_stack(people), columns, "", Axis("estimate"), name))
    return [*charts, _people_chart(fit, name), *effect_charts(fit, name)]


def _people_chart(fit: GroupFit, name: str) -> Chart:
    """Chart each person's contrast with its 95% interval, in order, below the median person's."""
    draws = _over_conditions(_draws_by_visit(fit, name))
    draws = draws[:, np.isfinite(draws).all(axis=0)]
    draws = draws[:, draws.mean(axis=0).argsort()]
    count = draws.shape[1]
    rows, above = np.arange(1.0, count + 1), count + max(count / 8, 1)
    low, high = np.quantile(draws, (LOW_QUANTILE, HIGH_QUANTILE), axis=0)
    ends = np.column_stack([low, high, np.full(count, np.nan)]).ravel()
    curves = [
        Curve(ends, rows.repeat(3), "dim", key="people"),
        Curve(draws.mean(axis=0), rows, kind="dots"),
    ]
    y = Axis("people, in order", (0, above + count / 8 + 1), whole=True)
    marks = [one._replace(label="centre") for one in _interval(fit, name, {}, above, "good")]
    return Chart(curves, Axis(name), y, name, marks=marks, key=name)
