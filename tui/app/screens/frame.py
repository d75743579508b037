"""How a page, the sliders and the editor share the terminal. These functions only return lines."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from reward_lab.charts.text import Line, Lines, Span
from reward_lab.engine.core.errors import InputError
from reward_lab.tui.app.drawing.look import Pen
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import indented, key_hints, wrapped
from reward_lab.tui.app.jobs import Results
from reward_lab.tui.app.pages.page import Page, Size, nothing
from reward_lab.tui.app.screens.editor_view import editor_height, offered_names
from reward_lab.tui.app.state.state import Notice, State
from reward_lab.tui.app.widgets.borders import BOTTOM, MIDDLE, OPEN, TOP, border
from reward_lab.tui.app.widgets.pane import banner
from reward_lab.tui.app.widgets.sliders import SLIDER, least_width, slider_rows

NARROWEST_SIDE, WIDEST_SIDE = 23, 34  # columns for the sliders, between their borders
WIDEST_LONE_SLIDER = 50
COLUMNS_FOR_ASIDE = 110  # from this width, a small chart is worth a pane with one slider
FEWEST_BODY_ROWS = 4
LONGEST_PERSON_NAME = 14


@dataclass(frozen=True)
class Contents:
    """What a screen puts in the frame."""

    page: Page
    top: Lines
    bottom: Lines
    heading: Line = field(default_factory=list)  # words in the panes' top border
    footing: Line = field(default_factory=list)  # words in their bottom border
    below: Lines = field(default_factory=list)  # text below the panes
    beside: Lines = field(default_factory=list)  # text in a column at the right
    beside_width: int = 0
    has_sliders: bool = True
    has_slider_notes: bool = True  # whether room below the sliders is used
    has_editor_arithmetic: bool = True  # whether each equation has this trial's numbers beside it
    rows_above_editor: int = 10  # that the editor leaves to the chart, if the terminal has them


class Frame(NamedTuple):
    """The contents, and the room that each of the other parts gets, inside its borders."""

    contents: Contents
    width: int  # of all the panes, with their borders
    is_bordered: bool
    has_slider_below: bool  # whether one slider is under the picture, in place of a pane beside it
    detail: Lines  # such as the arithmetic. Its first line goes in the border above it
    body_size: Size  # for the page's main picture
    side_size: Size  # for the sliders
    editor_height: int

    @property
    def junction(self) -> int | None:
        """The column of the border between the picture and the sliders, if there is one."""
        (body_width, _), (side_width, _) = self.body_size, self.side_size
        return body_width + 1 if side_width and not self.has_slider_below else None


def lay_out(state: State, results: Results, contents: Contents, size: Size) -> Frame:
    """Share out the terminal. The projector view has no borders, and one slider."""
    width, height = size
    width -= contents.beside_width
    is_bordered = not state.projector
    inner_width = width - 2 if is_bordered else width - 1
    height -= len(contents.top) + len(contents.below) + len(contents.bottom)
    height -= 2 if is_bordered else bool(contents.footing)
    has_sliders = contents.has_sliders and bool(state.sliders)
    has_slider_below = has_sliders and (state.projector or _needs_no_pane(state, contents, width))
    spared_rows = 1 + has_slider_below  # a slider stays in view
    detail = _detail(state, results, contents.page, (inner_width, height - spared_rows))
    height -= len(detail)
    editor_rows = editor_height(state, (width - 2, height), contents.rows_above_editor)
    height -= editor_rows
    body_width, side_size = inner_width, (0, 0)
    if has_slider_below:
        height -= 1
        side_size = inner_width if state.projector else WIDEST_LONE_SLIDER, 1
    elif has_sliders:
        side_width = min(max(width // 5, NARROWEST_SIDE), WIDEST_SIDE)
        side_width = max(side_width, min(least_width(state), width * 3 // 8))
        body_width, side_size = inner_width - side_width - 1, (side_width, height)
    body_size = body_width, max(height, FEWEST_BODY_ROWS)
    return Frame(
        contents, width, is_bordered, has_slider_below, detail, body_size, side_size, editor_rows
    )


def _needs_no_pane(state: State, contents: Contents, width: int) -> bool:
    """One slider gets a pane only for the sake of what the page would put below it."""
    page = contents.page
    has_aside = page.aside is not nothing and bool(state.task_view.aside)
    has_notes = page.side is not nothing or (has_aside and width >= COLUMNS_FOR_ASIDE)
    return len(state.sliders) == 1 and not (contents.has_slider_notes and has_notes)


def _detail(state: State, results: Results, page: Page, most: Size) -> Lines:
    if not state.editing:
        with suppress(InputError):  # the body reports it
            return indented(page.detail(state, results, most))
    return []


# The borders that run across.


def top_border(frame: Frame) -> Lines:
    """Return the line above the picture and the sliders."""
    heading = frame.contents.heading
    return [border(TOP, frame.width, heading, frame.junction)] if frame.is_bordered else []


def middle_border(frame: Frame) -> Lines:
    """Return the line between the picture and the detail, if there is any detail."""
    heading = frame.detail[:1]
    if not frame.is_bordered:
        return heading
    return [border(MIDDLE, frame.width, words, frame.junction) for words in heading]


def bottom_border(frame: Frame) -> Lines:
    """Return the line below all the panes."""
    footing = frame.contents.footing
    if not frame.is_bordered:
        return [border(OPEN, frame.width, footing)] if footing else []
    junction = None if frame.detail or frame.editor_height else frame.junction
    return [border(BOTTOM, frame.width, footing, junction)]


# The page's main picture.


def body_lines(state: State, results: Results, frame: Frame, pen: Pen) -> tuple[Lines, int]:
    """Return the part of the picture that is in view, and by how many rows it can be scrolled."""
    width, height = size = frame.body_size
    try:
        lines = to_lines(frame.contents.page.draw(state, results, size), size, pen)
    except InputError as error:  # such as a rule that breaks down at these values
        lines = [[], *indented(wrapped(str(error), width - 2, "bad"))]
    if len(lines) <= height or state.view.page == "trials":
        return lines, 0
    in_view = height - 1  # the last row says how to scroll
    overflow = len(lines) - in_view
    first = min(state.scrolled, overflow)
    if first < overflow:
        hint = key_hints(("n", f"{overflow - first} more lines ▾", "n"))
    else:
        hint = key_hints(("b", "up ▴", "b"))
    return [*lines[first : first + in_view], hint], overflow


# The sliders, and what goes below them.


def side_lines(state: State, results: Results, frame: Frame, pen: Pen) -> Lines:
    """Return the sliders, with whatever fits below them."""
    if not (frame.contents.has_sliders and state.sliders):
        return []
    width, height = frame.side_size
    rows = slider_rows(state, width, alone=frame.has_slider_below)
    if frame.has_slider_below:
        return rows
    if len(rows) > height:  # keep the focused slider in view
        focused = next(y for y, row in enumerate(rows) if row[0].key == SLIDER + state.slider.name)
        return rows[max(focused - height + 1, 0) :]
    if not frame.contents.has_slider_notes:
        return rows
    room = width, height - len(rows)
    return rows + _below_sliders(state, results, frame.contents.page, room, pen)


def _below_sliders(state: State, results: Results, page: Page, room: Size, pen: Pen) -> Lines:
    width, height = room
    text_width, chart_size = width - 1, (width, height - 1)
    if state.editing:
        names = indented(offered_names(state, text_width))
        return [[], *names] if len(names) < height else []
    text: Lines = []
    with suppress(InputError):  # the body reports it
        text = page.side(state, results, text_width)
        if chart := to_lines(page.aside(state, results, chart_size), chart_size, pen):
            return [[], *chart]
    if not text and width > NARROWEST_SIDE:
        text = _slider_meanings(state, text_width)
    if len(text) > height:
        return []
    gap: Lines = [[]] if len(text) < height else []
    return gap + indented(text)


def _slider_meanings(state: State, width: int) -> Lines:
    margin = max(len(p.symbol) for p in state.focusable) + 1
    lines: Lines = []
    for parameter in state.focusable:
        if parameter.help and parameter.prefix == state.focused_learner:
            symbol = Span(parameter.symbol.ljust(margin), "bold")
            lines += wrapped(parameter.help, width, "dim", symbol)
    return lines


# Parts of the title bar and the status line. An empty one is left out.


def person_fact(state: State) -> str:
    """Return words such as "person 007 (1/2)", if a data file is open."""
    if not (state.data and state.person and state.has_data_files):
        return ""
    name = state.person.people[0]
    position = f"{state.data.index(name) + 1}/{len(state.data.people)}"
    return f"person {name[:LONGEST_PERSON_NAME]} ({position})"


def trial_fact(state: State) -> str:
    """Return words such as "trial 3/199", on the Trials page."""
    numbers = state.trials.rows["trial"]
    return f"trial {numbers[state.cursor]}/{numbers[-1]}" if state.view.page == "trials" else ""


def title_bar(state: State, title: str, facts: list[str], width: int, hint: Line) -> Line:
    """Return the top row, with the facts at its right. The hint is left out if it does not fit."""
    if state.projector:
        facts = [*facts, "v exits"]
    return banner(title, "   ".join(fact for fact in facts if fact), width, hint)


def pressing_notice(state: State) -> Notice | None:
    """Return the most pressing thing that the state has to say."""
    if state.notice:
        return state.notice
    if state.draft_fault:
        words = f"Your edits are not being kept for the next start. {state.draft_fault}"
        return Notice(f"{words} Save them in another folder.", "bad")
    if state.reload_fault:
        return Notice(f"Not reloaded. {state.reload_fault}", "bad")
    return None if state.projector else state.offer
