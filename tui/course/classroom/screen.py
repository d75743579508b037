"""What a class answered and played. It shows no name until asked, as it will be on a projector."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from reward_lab.charts.picture import Picture
from reward_lab.charts.text import Line, Lines, Span
from reward_lab.engine.core.errors import counted
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import key_hints
from reward_lab.tui.app.pages.waiting import waiting
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.widgets.bars import notice_lines
from reward_lab.tui.app.widgets.pane import Pane
from reward_lab.tui.course.classroom import pages
from reward_lab.tui.course.classroom.handed_in import Class
from reward_lab.tui.course.games.results import Played, group_estimate


class ClassScreen(BaseScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(str(number + 1), f"page({number})", "page") for number in range(9)),
        Binding("tab,right", "turn(1)", "next page"),
        Binding("shift+tab,left", "turn(-1)", "previous page"),
        Binding("down", "scroll_by(1)", "down"),
        Binding("up", "scroll_by(-1)", "up"),
        Binding("space,n", "scroll_by(12)", "more"),
        Binding("b", "scroll_by(-12)", "back"),
        Binding("w", "names", "names"),
    ]

    def __init__(self, room: Class, names: bool = False) -> None:
        super().__init__()
        self._room, self._names = room, names
        self._page, self._scrolled, self._pane = 0, 0, Pane("body")

    def panes(self) -> ComposeResult:
        yield self._pane

    @property
    def _pages(self) -> list[tuple[str, Callable[[int], Picture]]]:
        """Each has a title, and is drawn to a width."""
        room, names = self._room, self._names
        found: list[tuple[str, Callable[[int], Picture]]] = []
        if room.reports:
            found.append(("Questions", partial(pages.questions, room)))
            found.append(("Finished", partial(pages.finished, room, names)))
        for games in room.by_game():
            found.append((games[0].experiment.task.name, partial(pages.players, games, names)))
            found += [("estimate", partial(self._estimate, games))] * (len(games) > 1)
        if room.left_out:
            title = f"skipped files ({len(room.left_out)})"
            found.append((title, partial(pages.left_out, room, names)))
        return found

    def _estimate(self, games: list[Played], width: int) -> Picture:
        lane = f"estimate {self._page}"
        job = self.shell.jobs.ask(lane, group_estimate, games)
        if job.result is None:
            return waiting(job, "Fitting the whole class", width)
        return pages.estimate(games, job.result, width)

    def _body(self) -> tuple[Lines, int]:
        """And the rows that there are for it."""
        width, height = self.app.size
        rows = height - 3 - len(notice_lines(self.notice, width))
        picture = self._pages[self._page][1](width)
        return to_lines(picture, (width - 1, rows), self.shell.look.pen), rows

    def _tabs(self) -> Line:
        spans: Line = []
        for place, (title, _) in enumerate(self._pages):
            key = str(place + 1)
            if place == self._page:
                spans.append(Span(f" {key} {title} ", "bold chosen"))
            else:
                spans += [Span(f" {key}", "accent bold", key), Span(f" {title} ", "dim", key)]
        return spans

    def draw(self) -> None:
        (body, rows), room = self._body(), self._room
        first = min(self._scrolled, max(len(body) - rows, 0))
        below = len(body) - rows - first
        hints = key_hints(
            ("←→", "page", "right"),
            *[("↑↓", f"{below} more lines" if below else "scroll", "space")] * (len(body) > rows),
            ("w", "hide names" if self._names else "show names", "w"),
            *(("v", "projector", "v"), ("q", "quit", "q")),
        )
        facts = f"{counted(len(room.reports), 'report')}, {counted(len(room.games), 'game')}"
        lines = [
            *self.banner("The class", facts),
            self._tabs(),
            *(body[first:] + [[]] * rows)[:rows],
        ]
        notice = notice_lines(self.notice, self.app.size.width)
        self._pane.show([*lines, *notice, hints], self.shell.look)

    def action_page(self, page: int) -> None:
        if page < len(self._pages):
            self._page, self._scrolled = page, 0
            self.redraw()

    def action_turn(self, by: int) -> None:
        self.action_page((self._page + by) % len(self._pages))

    def action_scroll_by(self, by: int) -> None:
        body, rows = self._body()
        self._scrolled = max(min(self._scrolled + by, len(body) - rows), 0)
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self.action_scroll_by(3)

    def on_mouse_scroll_up(self) -> None:
        self.action_scroll_by(-3)

    def action_names(self) -> None:
        self._names = not self._names
        self.redraw()
