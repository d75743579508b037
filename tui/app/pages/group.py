"""The Group page fits everyone in the data together, and shows how far that moves each person.

A roomy terminal gets a chart for every parameter. A small one gets a row of dots for each
parameter, and one chart for the parameter of the selected slider.
"""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from reward_lab.api import fitting
from reward_lab.api.request import Setup
from reward_lab.charts.groups import centre_words, group_picture, own_bests, parameter_chart
from reward_lab.charts.picture import Note, Picture, Stack
from reward_lab.charts.text import Line, Lines, Span, bold, brief, dim, line
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.study import VariantFit
from reward_lab.tui.app.drawing.picture import placed, x_at
from reward_lab.tui.app.drawing.text import fitted
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.pages.fit import conflict_notes, next_variant
from reward_lab.tui.app.pages.page import Page, Size, is_roomy, waiting
from reward_lab.tui.app.state.navigating import after, show_person
from reward_lab.tui.app.state.state import State

MINUTES = 3  # the sampler's time limit
# Widths, in columns.
LONGEST_NAME = 10
NARROWEST_NUMBERS = 22
NARROWEST_DOTS = 4
PADDING = 2
NO_PEOPLE = (
    "This page fits a group together, and shows what each person gains from the others. "
    "Press o to open a data file with several people in it."
)


class _RowWidths(NamedTuple):
    """A parameter's row has its name, then its dots, and then its numbers."""

    name: int
    dots: int


def _group_fit(state: State) -> Work[fitting.FitResult] | None:
    if state.data is None or len(state.data.people) < 2:
        return None
    request = fitting.FitRequest(
        Setup(state.experiment_to_fit, state.data),
        variants=[state.view.variant] if state.view.variant else [],
        compare=False,
        group=True,
        minutes=MINUTES,
    )
    return Work("group fit", fitting.fit, request)


def work(state: State, results: Results, size: Size) -> list[Work[Any]]:
    """Return the group fit that this page needs, if the data have a group."""
    fit = _group_fit(state)
    return [] if fit is None else [fit]


def _finished_fit(state: State, results: Results) -> tuple[VariantFit, GroupFit] | None:
    fit = _group_fit(state)
    result = None if fit is None else results.of(fit).result
    if result is None:
        return None
    (variant,) = result.study.variants
    return None if variant.group is None else (variant, variant.group)


def _selected_person(state: State, group: GroupFit) -> int:
    return group.people.index(state.person.people[0]) if state.person else 0


def _selected_parameter(state: State, group: GroupFit) -> str:
    """Return the slider's parameter if it is estimated, or else the first that is."""
    name = state.slider.name.removeprefix(f"{state.slider.prefix}.")
    return name if name in group.means else group.parameters[0].name


def draw(state: State, results: Results, size: Size) -> Picture:
    """Return the page's picture, or the fit's progress while it runs."""
    width, _ = size
    fit = _group_fit(state)
    if fit is None:
        return Stack([[[]], Note(NO_PEOPLE, "")])
    finished = _finished_fit(state, results)
    if finished is None:
        return waiting(results.of(fit), "Fitting everyone together", width)
    result, group = finished
    person, name = _selected_person(state, group), _selected_parameter(state, group)
    symbol = group.parameter(name).symbol
    heading = line(" ", bold(group.variant), dim(f" {len(group.people)} people"))
    about_person = line(
        Span(f" ◆ {group.people[person]}", "warn bold"),
        f": {symbol} {brief(own_bests(result.alone, name)[person])} alone, ",
        f"{brief(group.means[name][person])} in the group",
    )
    parts = conflict_notes(result.conflicts)
    if group.not_converged:
        parts.append(Note("The sampler did not converge in time for every parameter.", "bad"))
    if is_roomy(state, size):
        top_line = [*heading, Span("  "), *about_person]
        return Stack([*parts, [top_line], group_picture(group, result.alone, person)])

    widths = _row_widths(group, width)
    heading = [*fitted(heading, widths.name + widths.dots), dim(" centre (95% interval)")]
    chart = parameter_chart(group, result.alone, name, person)
    parts.append([heading, *_parameter_rows(group, person, name, widths)])
    parts.append(replace(chart, title=f"{symbol}: how far each person moved"))
    parts.append([about_person])
    if group.mostly_prior:
        parts.append([line(dim(" A ? marks an answer that is mostly the prior."))])
    return Stack(parts)


def _figure(state: State, results: Results) -> Picture:
    if (finished := _finished_fit(state, results)) is None:
        return Note(NO_PEOPLE, "")
    result, group = finished
    return Stack([*conflict_notes(result.conflicts), group_picture(group, result.alone)])


def _row_widths(group: GroupFit, width: int) -> _RowWidths:
    name = min(max(len(p.symbol) for p in group.parameters), LONGEST_NAME) + PADDING
    numbers = max(len(centre_words(group, p.name)) for p in group.parameters) + PADDING
    dots = width - name - max(numbers, NARROWEST_NUMBERS)
    return _RowWidths(name, max(dots, NARROWEST_DOTS))


def _cells_of(values: Array, group: GroupFit, name: str, cells: int) -> Array:
    """Return where these values fall in a row that spans the people and the centre's interval."""
    centre = group.term(name)
    shown = np.append(group.means[name], [centre.low, centre.high])
    low, high = np.nanmin(shown), np.nanmax(shown)
    span = high - low if high > low else 1
    return np.asarray(np.rint((values - low) / span * (cells - 1)))


def _parameter_rows(group: GroupFit, person: int, selected: str, widths: _RowWidths) -> Lines:
    rows = []
    for parameter in group.parameters:
        name = parameter.name
        label = Span(f" {parameter.symbol}", "accent bold" if name == selected else "")
        numbers = f" {centre_words(group, name)}"
        if name in group.mostly_prior:
            numbers += "?"
        dots = _dots_on_interval(group, name, person, widths.dots)
        rows.append([*fitted([label], widths.name - 1), Span(" "), *dots, Span(numbers)])
    return rows


def _dots_on_interval(group: GroupFit, name: str, person: int, cells: int) -> Line:
    """Return each person's estimate as a dot, over the bar of the centre's interval."""
    centre = group.term(name)
    people = _cells_of(group.means[name], group, name, cells)
    first, last = _cells_of(np.array([centre.low, centre.high]), group, name, cells)
    row: Line = []
    for cell in range(cells):
        is_in_interval = first <= cell <= last and name not in group.not_converged
        if cell == people[person]:
            row.append(Span("◆", "warn bold"))
        elif is_in_interval and cell in (first, last):
            row.append(Span("├" if cell == first else "┤", "good bold"))
        elif cell in people:
            row.append(Span("●", "accent"))
        elif is_in_interval:
            row.append(Span("─", "good"))
        else:
            row.append(Span(" "))
    return row


def next_dot(state: State, results: Results, by: int) -> State:
    """Select the person whose estimate is the next higher (by = 1) or lower (by = −1)."""
    finished = _finished_fit(state, results)
    if finished is None:
        return state
    _, group = finished
    estimates = group.means[_selected_parameter(state, group)]
    in_order = [group.people[person] for person in estimates.argsort()]
    return show_person(state, after(in_order, group.people[_selected_person(state, group)], by))


def open_trials(state: State, results: Results) -> State:
    """Turn to the selected person's trials, once the fit has finished."""
    return state.with_view(page="trials") if _finished_fit(state, results) else state


def click(state: State, results: Results, size: Size, cell: tuple[int, int]) -> State:
    """Open the trials of the person whose dot is nearest to the click."""
    finished = _finished_fit(state, results)
    if finished is None:
        return state
    result, group = finished
    (width, _), (column, row) = size, cell
    picture = draw(state, results, size)
    boxes = placed(picture, size)
    if clicked := x_at(picture, size, column, row):
        chart, x = clicked
        box = next(box for box in boxes if box.leaf is chart)
        is_among_own_fits = row - box.top < box.height / 3
        values = own_bests(result.alone, chart.key) if is_among_own_fits else group.means[chart.key]
        distances = np.abs(values - x)
    else:
        table = next(box for box in boxes if isinstance(box.leaf, list))
        index = row - table.top - 1  # the first line is the heading
        if is_roomy(state, size) or not 0 <= index < len(group.parameters):
            return state
        name, widths = group.parameters[index].name, _row_widths(group, width)
        columns = widths.name + _cells_of(group.means[name], group, name, widths.dots)
        distances = np.abs(columns - column)
        if np.nanmin(distances) > 1:
            return state
    return open_trials(show_person(state, group.people[np.nanargmin(distances)]), results)


PAGE = Page(
    draw,
    help=(
        "Everyone is fitted at once, as people drawn from one group. Each ● is a person's "
        "estimate, and the bar is the 95% interval of the centre: the median person. ○ is a "
        "person's own best fit, and its line shows how far the group moved it. Those whose "
        "choices say least move most."
    ),
    hints=((",/.", "choose a dot", "."), ("Enter", "their trials", "enter"), ("m", "variant", "m")),
    keys={
        ".": partial(next_dot, by=1),
        ",": partial(next_dot, by=-1),
        "enter": open_trials,
        "m": next_variant,
    },
    work=work,
    click=click,
    figure=_figure,
)
