"""The lab's screen as lines: a function of the state and the size."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from reward_lab.charts.behaviour import BEHAVIOUR_VIEWS
from reward_lab.charts.picture import Picture
from reward_lab.charts.text import Line, Lines, Span, dim, line
from reward_lab.engine.core.errors import InputError
from reward_lab.scenarios.view import pages_of
from reward_lab.tui.app.drawing.look import Look, Pen
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import indented, justified, key_hints, length, wrapped
from reward_lab.tui.app.jobs import Jobs
from reward_lab.tui.app.pages.page import Page, Size, page_named, page_title
from reward_lab.tui.app.screens.sheet import editor_height, names_at_hand
from reward_lab.tui.app.screens.status import status_lines
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.bars import banner
from reward_lab.tui.app.widgets.sliders import SLIDER, slider_rows

NARROW_SIDE, WIDE_SIDE = 26, 40
_SLIDE = (("↑↓", "pick", "down"), ("←→", "adjust", "right"))
_SAVE = ("s", "save", "s")
_ALWAYS = (("=", "edit", "="), _SAVE, ("?", "help", "?"), ("q", "quit", "q"))


class Frame(NamedTuple):
    top: Lines
    body: Lines
    side: Lines
    detail: Lines
    bottom: Lines
    body_size: Size
    side_width: int
    overflow: int  # how far the page can be scrolled
    editor_height: int


def page_of(state: State) -> Page:
    return page_named(state.view.page)


def picture_of(state: State, jobs: Jobs, size: Size) -> Picture:
    """For the terminal and for a figure alike."""
    if state.framing is None:
        return page_of(state).draw(state, jobs, size)
    from reward_lab.tui.course.lessons.step_page import dressed

    return dressed(page_of(state), state, jobs, size)


def frame(state: State, jobs: Jobs, size: Size, pen: Pen, hints: Line, taken: Size) -> Frame:
    """`taken` is the columns and rows that a lesson's text has."""
    width, inner = size[0], size[0] - taken[0]
    top = [_title(state, width), *([] if state.plain or state.editing else [_tabs(state, width)])]
    bottom = [*status_lines(state, jobs, width), *[hints] * bool(hints)]
    room = size[1] - taken[1] - len(top) - len(bottom)
    detail = _detail(state, jobs, (inner, room - 1 - state.projector))  # a slider stays in view
    room -= len(detail)
    editor = editor_height(state, room)
    room -= editor
    side_width = inner if state.projector else min(max(inner // 4 - 2, NARROW_SIDE), WIDE_SIDE)
    if state.veils("sliders") and not state.projector:
        side_width = 1
    across, down = (inner - 1, room - 1) if state.projector else (inner - side_width, room)
    body_size = across, max(down, 4)
    body, overflow = _body(state, jobs, body_size, pen)
    side = _side(state, jobs, (side_width, room), pen)
    return Frame(top, body, side, detail, bottom, body_size, side_width, overflow, editor)


def usual_hints(state: State, width: int, look: Look) -> Line:
    """Where they do not all fit, the least needed go."""
    hints = [*_SLIDE, *page_of(state).hints, *_ALWAYS]
    for spare in _SAVE, _SLIDE[0]:
        if len(look.spelled("".join(span.text for span in key_hints(*hints)))) > width:
            hints.remove(spare)
    return [] if state.projector else key_hints(*hints)


def _title(state: State, width: int) -> Line:
    facts = []
    if state.data and state.person and state.scenario.source.files:
        who = state.person.people[0]
        facts.append(f"person {who[:14]} ({state.data.index(who) + 1}/{len(state.data.people)})")
    elif state.person and not state.framing:
        facts.append("simulated person")
    if state.view.pins and not (state.editing or state.framing):
        facts.append(f"{len(state.view.pins)} pinned")
    if state.view.page == "trials" and not (state.framing and "cursor" in state.framing.without):
        numbers = state.trials.rows["trial"]
        facts.append(f"trial {numbers[state.cursor]}/{numbers[-1]}")
    if state.projector:
        facts.append("v exits")
    has_people = state.data is not None and len(state.data.people) > 1
    key, does = ("]", "next person") if has_people else ("o", "other tasks")
    opener = [Span(f"   {key}", "band accent bold", key), Span(f" {does}", "band dim", key)]
    name = state.framing.title if state.framing else state.scenario.title
    unusual = [
        x.title
        for x in state.experiment.learners
        if not x.builtin or x.name not in state.task.learners
    ]
    if unusual and not (state.framing or state.editing):
        name += f" · {', '.join(unusual)}"
    return banner(name, "   ".join(facts), width, [] if state.plain or state.editing else opener)


def _tabs(state: State, width: int) -> Line:
    def tabs(gap: str) -> Line:
        spans: Line = []
        for key, page in enumerate(pages_of(state.task), 1):
            name = page_title(page) or BEHAVIOUR_VIEWS[state.task.name].title
            if page == state.view.page:
                spans += [Span(" " * (not gap)), Span(f"{gap}{key} {name}{gap}", "bold chosen")]
            else:
                spans += [Span(f" {key}", "accent bold", str(key))]
                spans += [Span(f" {name}{gap}", "dim", str(key))]
        return spans

    lessons = [Span(" l", "accent bold", "l"), Span(" Lessons ", "bold", "l")]
    for left, right in (tabs(" "), lessons), (tabs(""), lessons):
        if length(left + right) <= width:
            return justified(left, right, width)
    return tabs("")


def _body(state: State, jobs: Jobs, size: Size, pen: Pen) -> tuple[Lines, int]:
    width, height = size
    if state.veils("chart"):
        words = "Predict first. Then the chart appears.".center(width)
        return [*[line()] * (height // 2), line(dim(words))], 0
    try:
        lines = to_lines(picture_of(state, jobs, size), size, pen)
    except InputError as error:  # such as a rule that breaks down at these values
        lines = [[], *indented(wrapped(str(error), width - 2, "bad"))]
    if len(lines) <= height or state.view.page == "trials":
        return lines, 0
    overflow = len(lines) - height + 1
    first = min(state.scrolled, overflow)
    hint = (
        ("n", f"{overflow - first} more lines ▾", "n") if first < overflow else ("b", "back ▴", "b")
    )
    return [*lines[first : first + height - 1], key_hints(hint)], overflow


def _part(draw: Callable[[State, Jobs, int], Lines], state: State, jobs: Jobs, width: int) -> Lines:
    try:
        return draw(state, jobs, width)
    except InputError:  # the body reports it
        return []


def _side(state: State, jobs: Jobs, size: Size, pen: Pen) -> Lines:
    if state.veils("sliders") or not state.sliders:
        return []
    (width, height), focus = size, SLIDER + state.slider.name
    rows = slider_rows(state, width)
    if state.projector:
        return rows
    if len(rows) > height:  # keep the focused slider in view
        focused = next(y for y, row in enumerate(rows) if row[0].key == focus)
        return rows[max(focused - height + 1, 0) :]
    if state.editing:
        names = [] if state.plain else indented(names_at_hand(state, width - 3), 2)
        return [*rows, [], *names] if len(rows) + len(names) < height else rows
    below = [] if state.veils("chart") else _part(page_of(state).side, state, jobs, width - 3)
    room = width - 2, height - len(rows) - 1
    with suppress(InputError):  # the body reports it
        if chart := to_lines(page_of(state).aside(state, jobs, room), room, pen):
            return [*rows, [], *indented(chart)]
    if not (below or state.plain) and width > NARROW_SIDE:
        below = _glossary(state, width - 3)
    spare = height - len(rows) - len(below)
    return rows + [[]] * min(spare, 1) + indented(below, 2) if spare >= 0 else rows


def _glossary(state: State, width: int) -> Lines:
    """A large terminal has room to say what each slider means."""
    margin = max(len(p.symbol) for p in state.focusable) + 1
    return [
        row
        for p in state.focusable
        if p.help and p.prefix == state.slider.prefix
        for row in wrapped(p.help, width, "dim", Span(p.symbol.ljust(margin), "bold"))
    ]


def _detail(state: State, jobs: Jobs, most: Size) -> Lines:
    if (
        state.editing
        or state.veils("arithmetic")
        or (state.framing and not state.framing.arithmetic)
    ):
        return []
    with suppress(InputError):  # the body reports it
        return indented(page_of(state).detail(state, jobs, (most[0] - 1, most[1])))
    return []
