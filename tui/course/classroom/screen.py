"""This screen shows what a class answered and played.

It shows no name until it is asked to, as it is likely to be on a projector.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from reward_lab.charts.picture import Picture
from reward_lab.charts.text import Line, Lines, Span, line
from reward_lab.engine.core.errors import counted
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import key_hints, length
from reward_lab.tui.app.jobs import Work
from reward_lab.tui.app.pages.page import waiting
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.widgets.pane import Pane, notice_lines
from reward_lab.tui.course.classroom import pages
from reward_lab.tui.course.classroom.handed_in import FEWEST_PLAYERS, Classroom, fit_class
from reward_lab.tui.course.games.played import PlayedGame

PAGE_ROWS = 12  # how far the space bar scrolls
WHEEL_ROWS = 3
NUMBERED_TABS = 9  # the arrows reach any others


class _ClassTab(NamedTuple):
    title: str
    draw: Callable[[int], Picture]  # it is given the width
    fit: Work[GroupFit] | None = None  # the group fit that it waits for


class ClassScreen(BaseScreen):
    """The screen has a numbered tab for the questions, the lessons, and each game and its fit."""

    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(index + 1), f"page({index})", "page") for index in range(NUMBERED_TABS)),
        Binding("tab,right", "turn(1)", "next page"),
        Binding("shift+tab,left", "turn(-1)", "previous page"),
        Binding("down", "scroll_by(1)", "down"),
        Binding("up", "scroll_by(-1)", "up"),
        Binding("space,n", f"scroll_by({PAGE_ROWS})", "more"),
        Binding("b", f"scroll_by({-PAGE_ROWS})", "back"),
        Binding("w", "names", "names"),
    ]

    def __init__(self, room: Classroom, show_names: bool = False) -> None:
        super().__init__()
        self._room = room
        self._groups = room.by_game()
        self._show_names = show_names
        self._page = 0
        self._scrolled = 0
        self._pane = Pane("body")

    def panes(self) -> ComposeResult:
        yield self._pane

    def work(self) -> list[Work[Any]]:
        fit = self._tabs[self._page].fit
        return [fit] if fit else []

    @property
    def _tabs(self) -> list[_ClassTab]:
        room, show_names = self._room, self._show_names
        tabs = []
        if room.reports:
            tabs.append(_ClassTab("Questions", partial(pages.questions, room)))
            tabs.append(_ClassTab("Finished", partial(pages.finished, room, show_names)))
        for name, games in self._groups.items():
            tabs.append(_ClassTab(name, partial(self._players, name, show_names)))
            if len(games) >= FEWEST_PLAYERS:
                fit = Work(f"estimate {name}", fit_class, games)
                tabs.append(_ClassTab("estimate", partial(self._estimate, games, fit), fit))
        if room.skipped:
            title = f"skipped files ({len(room.skipped)})"
            tabs.append(_ClassTab(title, partial(pages.skipped_files, room, show_names)))
        return tabs

    def _players(self, name: str, show_names: bool, width: int) -> Picture:
        """Measuring a whole class is too slow to do again for each line that is scrolled."""
        games = self._groups[name]
        return self.shell.jobs.cached("players", pages.players, games, show_names, width)

    def _estimate(self, games: list[PlayedGame], fit: Work[GroupFit], width: int) -> Picture:
        job = self.shell.jobs.of(fit)
        if job.result is None:
            return waiting(job, "Fitting the whole class", width)
        return pages.estimate(games, job.result, width)

    def _body(self) -> tuple[Lines, int]:
        """Return all the lines of the current tab, and how many of them fit on screen."""
        width, height = self.app.size
        rows = height - 3 - len(notice_lines(self.notice, width))  # the banner, tabs and keys
        picture = self._tabs[self._page].draw(width)
        return to_lines(picture, (width - 1, rows), self.shell.look.pen), rows

    def _tab_bar(self) -> Line:
        """Return the tabs. If they are too many, the first ones make way for the current one."""
        entries: Lines = []
        for index, tab in enumerate(self._tabs):
            key = str(index + 1)
            if index == self._page:
                entries.append([Span(f" {key} {tab.title} ", "bold chosen")])
            else:
                click = key if index < NUMBERED_TABS else "right"
                number = Span(f" {key}", "accent bold", click)
                entries.append([number, Span(f" {tab.title} ", "dim", click)])
        first, width = 0, self.app.size.width
        while first < self._page and sum(map(length, entries[first : self._page + 2])) > width:
            first += 1
        return [span for entry in entries[first:] for span in entry]

    def draw(self) -> None:
        body, rows = self._body()
        overflow = max(len(body) - rows, 0)
        first = min(self._scrolled, overflow)
        visible = body[first : first + rows]
        visible += [line()] * (rows - len(visible))

        hints = [("←→", "page", "right")]
        if overflow:
            below = overflow - first
            hints.append(("↑↓", f"{below} more lines" if below else "scroll", "space"))
        hints.append(("w", "hide names" if self._show_names else "show names", "w"))
        hints += [("v", "projector", "v"), self.back_hint]

        room = self._room
        counts = f"{counted(len(room.reports), 'report')}, {counted(len(room.games), 'game')}"
        top = [*self.banner("The class", counts), self._tab_bar()]
        bottom = [*notice_lines(self.notice, self.app.size.width), key_hints(*hints)]
        self._pane.show([*top, *visible, *bottom], self.shell.look)

    def action_page(self, page: int) -> None:
        if page < len(self._tabs):
            self._page, self._scrolled = page, 0
            self.redraw()

    def action_turn(self, by: int) -> None:
        self.action_page((self._page + by) % len(self._tabs))

    def action_scroll_by(self, by: int) -> None:
        body, rows = self._body()
        self._scrolled = max(min(self._scrolled + by, len(body) - rows), 0)
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.action_scroll_by(WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.action_scroll_by(-WHEEL_ROWS)

    def action_names(self) -> None:
        self._show_names = not self._show_names
        self.redraw()
