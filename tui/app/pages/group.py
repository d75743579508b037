"""The Group page: everyone in the data, fitted together."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from reward_lab.charts.groups import (
    centre_words,
    group_picture,
    own_bests,
    parameter_chart,
)
from reward_lab.charts.picture import Note, Picture, Stack
from reward_lab.charts.text import Line, Lines, Span, bold, brief, dim, line
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.study import VariantFit, of_variant
from reward_lab.tui.app.drawing.picture import placed, x_at
from reward_lab.tui.app.drawing.text import fitted
from reward_lab.tui.app.jobs import Job, Jobs
from reward_lab.tui.app.pages.fit import ROOMY, next_variant
from reward_lab.tui.app.pages.page import Page, Size
from reward_lab.tui.app.pages.waiting import waiting
from reward_lab.tui.app.state.navigating import after, show_person
from reward_lab.tui.app.state.state import State

MINUTES = 3
LONGEST_NAME = 10
NO_PEOPLE = (
    "This page fits a group together, and shows what each person gains from the others. "
    "Press o to open a data file with several people in it."
)


def _job(state: State, jobs: Jobs) -> Job[VariantFit] | None:
    if state.data is None or len(state.data.people) < 2:
        return None
    return jobs.ask(
        "group fit", of_variant, state.unfitted, state.data, state.view.variant, MINUTES
    )


def _result(state: State, jobs: Jobs) -> tuple[VariantFit, GroupFit] | None:
    job = _job(state, jobs)
    return (job.result, job.result.group) if job and job.result and job.result.group else None


def _chosen(state: State, group: GroupFit) -> int:
    return group.people.index(state.person.people[0]) if state.person else 0


def _focus(state: State, group: GroupFit) -> str:
    """The slider's parameter if it is estimated, or else the first."""
    name = state.slider.name.removeprefix(f"{state.slider.prefix}.")
    return name if name in group.means else group.parameters[0].name


def _is_roomy(state: State, size: Size) -> bool:
    return size[0] >= ROOMY[0] and size[1] >= ROOMY[1] and not state.projector


def draw(state: State, jobs: Jobs, size: Size) -> Picture:
    if (job := _job(state, jobs)) is None:
        return Stack([[[]], Note(NO_PEOPLE, "")])
    if (found := _result(state, jobs)) is None:
        return waiting(job, "Fitting everyone together", size[0])
    result, group = found
    chosen, name = _chosen(state, group), _focus(state, group)
    symbol = next(p.symbol for p in group.parameters if p.name == name)
    head = line(" ", bold(group.variant), dim(f" {len(group.people)} people"))
    person = line(
        Span(f" ◆ {group.people[chosen]}", "warn bold"),
        f": {symbol} {brief(own_bests(result.alone, name)[chosen])} alone, ",
        f"{brief(group.means[name][chosen])} in the group",
    )
    if _is_roomy(state, size):
        return Stack([[[*head, Span("  "), *person]], group_picture(group, result.alone, chosen)])
    head = [*fitted(head, sum(_widths(group, size[0]))), dim(" centre (95% interval)")]
    parts: list[Picture] = [[head, *_rows(group, chosen, name, size[0])]]
    parts.append(
        replace(
            parameter_chart(group, result.alone, name, chosen),
            title=f"{symbol}: how far each person moved",
        )
    )
    if group.unsettled:
        parts.insert(0, Note("The sampler did not converge in time for every parameter.", "bad"))
    notes = [line(dim(" A ? marks an answer that is mostly the prior."))] * bool(group.mostly_prior)
    return Stack([*parts, [person], notes])


def _widths(group: GroupFit, width: int) -> tuple[int, int]:
    """Of the names, and of the rows of dots that lie between them and the numbers."""
    names = min(max(len(p.symbol) for p in group.parameters), LONGEST_NAME) + 2
    words = max(22, *(len(centre_words(group, p.name)) + 2 for p in group.parameters))
    return names, max(width - names - words, 4)


def _cells(group: GroupFit, name: str, width: int) -> Callable[[Array], Array]:
    """From a parameter's values to cells in its row."""
    term = group.term(name)
    ends = np.append(group.means[name], [term.low, term.high])
    low, high, room = np.nanmin(ends), np.nanmax(ends), _widths(group, width)[1]
    return lambda values: np.rint((values - low) / (high - low or 1) * (room - 1))


def _rows(group: GroupFit, chosen: int, focus: str, width: int) -> Lines:
    """Each parameter's people as dots, on the bar of its centre's interval."""
    rows, (names, room) = [], _widths(group, width)
    for parameter in group.parameters:
        name, term = parameter.name, group.term(parameter.name)
        place = _cells(group, name, width)
        people, (first, last) = place(group.means[name]), place(np.array([term.low, term.high]))
        strip: Line = []
        for cell in range(room):
            inside = first <= cell <= last and name not in group.unsettled
            if cell == people[chosen]:
                strip.append(Span("◆", "warn bold"))
            elif inside and cell in (first, last):
                strip.append(Span("├" if cell == first else "┤", "good bold"))
            elif cell in people:
                strip.append(Span("●", "accent"))
            else:
                strip.append(Span("─", "good") if inside else Span(" "))
        label = Span(f" {parameter.symbol}", "accent bold" if name == focus else "")
        words = f" {centre_words(group, name)}" + "?" * (name in group.mostly_prior)
        rows.append([*fitted([label], names - 1), Span(" "), *strip, Span(words)])
    return rows


def next_dot(state: State, jobs: Jobs, by: int) -> State:
    if (found := _result(state, jobs)) is None:
        return state
    group = found[1]
    order = [group.people[place] for place in group.means[_focus(state, group)].argsort()]
    return show_person(state, after(order, group.people[_chosen(state, group)], by))


def open_trials(state: State, jobs: Jobs) -> State:
    return state.with_view(page="trials") if _result(state, jobs) else state


def click(state: State, jobs: Jobs, size: Size, where: tuple[int, int]) -> State:
    """The nearest dot's person."""
    if (found := _result(state, jobs)) is None:
        return state
    (result, group), (column, row) = found, where
    picture = draw(state, jobs, size)
    if under := x_at(picture, size, column, row):
        chart, x = under
        box = next(p for p in placed(picture, size) if p.leaf is chart)
        is_upper = row - box.top < box.height / 3
        values = own_bests(result.alone, chart.key) if is_upper else group.means[chart.key]
        distances = np.abs(values - x)
    else:
        lists = [p for p in placed(picture, size) if isinstance(p.leaf, list)]
        index = row - lists[0].top - 1
        if _is_roomy(state, size) or not 0 <= index < len(group.parameters):
            return state
        name = group.parameters[index].name
        cells = _widths(group, size[0])[0] + _cells(group, name, size[0])(group.means[name])
        distances = np.abs(cells - column)
        if np.nanmin(distances) > 1:
            return state
    return open_trials(show_person(state, group.people[np.nanargmin(distances)]), jobs)


PAGE = Page(
    draw,
    "Everyone is fitted at once, as people drawn from one group. Each ● is a person's estimate, "
    "and the bar is the 95% interval of the centre: the median person. ○ is a person's own best "
    "fit, and its line shows how far the group moved it. Those whose choices say least move most.",
    ((",/.", "choose a dot", "."), ("Enter", "their trials", "enter"), ("m", "variant", "m")),
    {
        ".": partial(next_dot, by=1),
        ",": partial(next_dot, by=-1),
        "enter": open_trials,
        "m": next_variant,
    },
    click=click,
)
