"""What a numbered page provides, the list of pages, and what one shows while it waits."""

import importlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from reward_lab.charts.picture import Note, Picture, Stack
from reward_lab.charts.text import Lines, Span, dim, line
from reward_lab.engine.core.export import Columns
from reward_lab.tui.app.drawing.text import indented, wrapped
from reward_lab.tui.app.jobs import Job, Results, Work
from reward_lab.tui.app.state.state import State

Size: TypeAlias = tuple[int, int]  # columns and rows
Hint: TypeAlias = tuple[str, str, str]  # what is shown, what it does, the key that a click presses

ROOMY_WIDTH, ROOMY_HEIGHT = 90, 28
PROGRESS_BAR_WIDTH = 30
_HOW_TO_GET_A_PERSON = (
    "There is no one to fit yet. Press f to freeze the choices of the agent on screen and fit "
    "them as if they were a person's. To fit real people, start with --data FILE."
)
NO_PERSON = Stack([[[]], Note(_HOW_TO_GET_A_PERSON, "")])


def nothing(state: State, results: Results, room: object) -> list[Any]:
    """Return an empty list. This stands for a part that a page does not have."""
    return []


def _ignore_click(state: State, results: Results, size: Size, cell: tuple[int, int]) -> State:
    return state


@dataclass(frozen=True)
class Page:
    """A page is a set of functions that read the state and the results, and change nothing."""

    # The main picture. If it is too long, it is scrolled.
    draw: Callable[[State, Results, Size], Picture]
    help: str = ""
    hints: tuple[Hint, ...] = ()
    # The page's own keys, which come before the lab's.
    keys: Mapping[str, Callable[[State, Results], State]] = field(default_factory=dict)
    # The slow work whose results the other functions read, given the size of the main picture.
    work: Callable[[State, Results, Size], list[Work[Any]]] = nothing
    # Text below the sliders, given the width.
    side: Callable[[State, Results, int], Lines] = nothing
    # A chart below the sliders, given the room that they leave.
    aside: Callable[[State, Results, Size], Picture] = nothing
    # Text below both the picture and the sliders, given the most room that it may take.
    detail: Callable[[State, Results, Size], Lines] = nothing
    # The state after a click, given the size that was drawn and the column and row of the click.
    click: Callable[[State, Results, Size, tuple[int, int]], State] = _ignore_click
    # The picture to save, where that is not the main picture with room for everything.
    figure: Callable[[State, Results], Picture] | None = None
    # The page's own table, if it has one to export.
    table: Callable[[State, Results], Columns] | None = None
    follows_editor: bool = False  # whether it stays in view above the editor, as Trials does


class _PageEntry(NamedTuple):
    title: str  # on its tab. If it is empty, the task names the page
    module: str
    attribute: str = "PAGE"


# The keys are the names that a scenario stores. `scenarios.view.pages_of` gives the order.
_PAGES = {
    "trials": _PageEntry("Trials", "trials"),
    "behaviour": _PageEntry("", "behaviour"),
    "check": _PageEntry("Check", "check"),
    "sweep": _PageEntry("Sweep", "sweep"),
    "fit": _PageEntry("Fit", "fit"),
    "landscape": _PageEntry("Landscape", "sweep", "LANDSCAPE"),
    "recover": _PageEntry("Recover", "recover"),
    "people": _PageEntry("Group", "group"),
    "plan": _PageEntry("Plan", "plan"),
    "effects": _PageEntry("Effects", "effects"),
}


def page_title(name: str) -> str:
    """Return the title on a page's tab, or an empty text if the task gives the title."""
    return _PAGES[name].title


def page_named(name: str) -> Page:
    """Return a page. It is imported only now, so that the first chart waits for no other."""
    entry = _PAGES[name]
    module = importlib.import_module(f"{__package__}.{entry.module}")
    page: Page = getattr(module, entry.attribute)
    return page


def is_roomy(state: State, size: Size) -> bool:
    """Return whether a page has room to give every parameter a chart of its own."""
    width, height = size
    return width >= ROOMY_WIDTH and height >= ROOMY_HEIGHT and not state.projector


def waiting(job: Job[Any], doing: str, width: int, can_carry_on: bool = True) -> Lines:
    """Return what a page shows in place of a result: the job's progress, or why it failed."""
    if job.error:
        return [[], *indented(wrapped(job.error, width - 2, "bad"))]
    lines = [[], line(f" {doing}…"), []]
    if job.progress is None:
        lines.append(line(dim(" The first time takes a few seconds.")))
    else:
        filled = round(job.progress * PROGRESS_BAR_WIDTH)
        bar = Span("█" * filled, "accent"), dim("░" * (PROGRESS_BAR_WIDTH - filled))
        lines.append(line(" ", *bar, f" {job.progress:.0%}"))
    if can_carry_on:
        lines.append(line(dim(" You can carry on meanwhile.")))
    return lines
