"""A board covers the lecturer's screen with the class: who is here, or what they have done.

A board is likely to be on a projector, so it shows no name until it is asked to.
"""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from reward_lab.charts.chart import Chart
from reward_lab.charts.text import Line, Lines, Span, bold, dim, line
from reward_lab.engine.core.errors import InputError, counted
from reward_lab.scenarios.lessons.lesson import LessonQuestion
from reward_lab.tui.app.drawing.text import indented, justified, key_hints, wrapped
from reward_lab.tui.app.jobs import Work
from reward_lab.tui.app.pages.page import Hint, Size
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.screens.scenario_screen import ScenarioScreen
from reward_lab.tui.app.state.state import Notice
from reward_lab.tui.app.widgets.dialogs import Prompt
from reward_lab.tui.app.widgets.pane import Pane, banner, notice_lines
from reward_lab.tui.course.lessons.session import LessonSession
from reward_lab.tui.course.live import pictures
from reward_lab.tui.course.live.hosting import Host
from reward_lab.tui.course.live.sketches import goal_charts

SCROLL_ROWS = 3


def class_bar(host: Host, count: str, width: int) -> Lines:
    """Return the row that is always on the lecturer's screen, and any warning below it."""
    joined = f"{len(host.server.present)} joined"
    right = line(
        Span(f"{count}  " if count else "", "warn bold"), Span(f"{joined} ", "good bold", "C")
    )
    lines = [justified(line(" ", bold(host.command)), right, width)]
    if fault := host.record.log.fault:
        words = f"The class's answers are only in memory. {fault} C and then s saves them."
        lines += notice_lines(Notice(words, "bad"), width)
    return lines + notice_lines(Notice(host.fault, "bad") if host.fault else None, width)


def save_prompt(host: Host) -> Prompt:
    """Ask for a folder. The answers are saved there now, and again when the app closes."""

    def save(name: str) -> Notice:
        try:
            folder = Path(name).expanduser()
        except RuntimeError:
            raise InputError(f"{name}: is not a name that a folder can have here.") from None
        saved, host.folder = host.record.save(folder), folder
        return Notice(f"Saved {saved} in {folder}. They are saved again when you quit.")

    suggestion = str(host.folder or f"class-{host.record.name}")
    return Prompt("Save the class's answers, for `reward-lab class`", "Folder:", save, suggestion)


class Board(BaseScreen):
    """A subclass provides `heading` and `body`. The screen `beneath` stays as it is."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,A,C,G,escape", "back", "back"),
        Binding("down", "scroll_by(1)", "down"),
        Binding("up", "scroll_by(-1)", "up"),
        Binding("w", "names", "names"),
        Binding("s", "save", "save"),
    ]

    def __init__(self, host: Host, beneath: ScenarioScreen, heading: str, onward: str) -> None:
        super().__init__()
        self.host, self.beneath = host, beneath
        self.heading, self.onward = heading, onward  # the second says what Enter does
        self.show_names = host.show_names
        self._scrolled = 0
        self._pane = Pane("body")

    # What a subclass provides.

    def body(self, size: Size) -> Lines:
        raise NotImplementedError

    def count(self) -> str:
        """Return the words that say how far the class has come."""
        return ""

    def own_hints(self) -> list[Hint]:
        return []

    def own_work(self) -> list[Work[Any]]:
        """Return the board's slow work. The screen beneath lists it with its own."""
        return []

    @property
    def names(self) -> Mapping[int, str] | None:
        return self.host.record.students if self.show_names else None

    # Drawing.

    def panes(self) -> ComposeResult:
        yield self._pane

    def work(self) -> list[Work[Any]]:
        return self.beneath.work()

    def _around(self) -> tuple[Lines, Lines]:
        width = self.app.size.width
        top = [banner(self.heading, "", width), *class_bar(self.host, self.count(), width)]
        return top, notice_lines(self.notice, width)

    @property
    def body_size(self) -> Size:
        width, height = self.app.size
        return width - 1, height - 1 - sum(map(len, self._around()))

    def draw(self) -> None:
        (top, status), (_, rows) = self._around(), self.body_size
        body = self.body(self.body_size)
        overflow = max(len(body) - rows, 0)
        first = min(self._scrolled, overflow)
        visible = (body[first:] + [line()] * rows)[:rows]
        self._pane.show(
            [*top, *visible, *status, self._hints(overflow - first, overflow)], self.shell.look
        )

    def _hints(self, below: int, overflow: int) -> Line:
        hints = [("Enter", self.onward, "enter"), *self.own_hints()]
        if overflow:
            hints.append(("↑↓", f"{below} more lines" if below else "scroll", "down"))
        names = ("w", "hide names" if self.show_names else "show names", "w")
        return key_hints(*hints, names, ("s", "save", "s"), ("q", "back", "q"))

    # Keys.

    def action_back(self) -> None:
        if self.is_active:
            self.dismiss()

    def action_home(self) -> None:
        self.action_back()
        self.shell.press("M")

    def action_projector(self) -> None:
        self.beneath.action_act("v")

    def action_scroll_by(self, by: int) -> None:
        overflow = len(self.body(self.body_size)) - self.body_size[1]
        self._scrolled = max(min(self._scrolled + by * SCROLL_ROWS, overflow), 0)
        self.redraw()

    def action_names(self) -> None:
        self.show_names = not self.show_names
        self.redraw()

    def action_save(self) -> None:
        self.open(save_prompt(self.host))


class RoomBoard(Board):
    """This shows how to join, and how many have. `words` go below that."""

    words = ""

    def body(self, size: Size) -> Lines:
        width, rows = size
        present = self.host.server.present
        away = self.host.record.students.keys() - present
        lines = pictures.room_lines(
            self.host.command, [*present], [*away], self.names, self.words, width
        )
        return [line()] * max((rows - len(lines)) // 2, 0) + lines


def answered_count(host: Host, lesson: str, session: LessonSession) -> str:
    """Return how many have answered this step's question, or met its goal."""
    if session.step.question:
        done, verb = host.answers(lesson, session.exercise), "answered"
    elif session.step.goal:
        done, verb = host.at_goal(lesson, session.exercise), "met the goal"
    else:
        return ""
    return f"{len(done)} of {host.class_size(done)} {verb}"


class SpreadBoard(Board):
    """This shows the first answers to a question, whose numbers have been filled in."""

    def __init__(
        self,
        host: Host,
        beneath: ScenarioScreen,
        lesson: str,
        session: LessonSession,
        question: LessonQuestion,
    ) -> None:
        super().__init__(
            host, beneath, f"The class's first answers, step {session.index + 1}", "show why"
        )
        self._lesson, self._session, self._question = lesson, session, question

    def count(self) -> str:
        return answered_count(self.host, self._lesson, self._session)

    def body(self, size: Size) -> Lines:
        answers = self.host.answers(self._lesson, self._session.exercise)
        return [[], *pictures.spread_lines(self._question, answers, self.names, size[0])]


class _ChartBoard(Board):
    """A whole class's chart takes longer to draw than a key may, so the worker draws it."""

    def __init__(self, host: Host, beneath: ScenarioScreen, heading: str, onward: str) -> None:
        super().__init__(host, beneath, heading, onward)
        self._drawing: Work[Lines] | None = None
        self._drawn_for: Hashable = None
        self._lines: Lines = []

    def drawing(self, size: Size) -> Work[Lines] | None:
        """Return the work of drawing the chart, or None if there is nothing to draw."""
        raise NotImplementedError

    def instead(self, size: Size) -> Lines:
        """Return what to show while there is no chart."""
        raise NotImplementedError

    def version(self) -> Hashable:
        """Return a value that changes whenever the chart should."""
        return self.host.server.changes, self.show_names, self.body_size, self.shell.look

    def own_work(self) -> list[Work[Any]]:
        return [self._drawing] if self._drawing else []

    def redraw(self) -> None:
        """Begin a newer drawing only once the last is done, or a busy class would never see one."""
        job = self.shell.jobs.of(self._drawing) if self._drawing else None
        if job and job.done:
            self._lines = job.result or indented(wrapped(job.error, self.body_size[0], "bad"))
        if (job is None or job.done) and self._drawn_for != self.version():
            self._drawing = self.drawing(self.body_size)
            self._drawn_for = self.version() if self._drawing else None
        super().redraw()

    def start_afresh(self) -> None:
        self._drawing, self._drawn_for, self._lines = None, None, []

    def action_names(self) -> None:
        self.start_afresh()  # names must go at once
        super().action_names()

    def body(self, size: Size) -> Lines:
        return self._lines or self.instead(size)


class GoalBoard(_ChartBoard):
    """This shows everyone's curves at a goal. `ask` is the goal, with its numbers."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("m", "next_chart", "another curve")]

    def __init__(
        self, host: Host, beneath: ScenarioScreen, lesson: str, session: LessonSession, ask: str
    ) -> None:
        super().__init__(host, beneath, f"The class's curves, step {session.index + 1}", "go back")
        self._lesson, self._session, self._ask = lesson, session, ask
        self._chart = 0
        self._charts: Sequence[tuple[str, Chart]] = ()  # the lecturer's own, once they are ready

    def count(self) -> str:
        return answered_count(self.host, self._lesson, self._session)

    def _own_charts(self) -> Sequence[tuple[str, Chart]]:
        beneath, step = self.beneath, self._session.step
        with suppress(InputError):  # the lecturer's own rule has broken down
            charts = goal_charts(step, beneath.state, self.shell.jobs, beneath.frame.body_size)
            return list(charts.items())
        return []

    def own_hints(self) -> list[Hint]:
        return [("m", "another curve", "m")] if len(self._charts) > 1 else []

    def action_next_chart(self) -> None:
        self._chart += 1
        self.start_afresh()
        self.redraw()

    def _words(self, width: int) -> Lines:
        met = self.host.at_goal(self._lesson, self._session.exercise)
        others = self.host.server.present - met.keys()
        return indented(
            wrapped(self._ask, width - 1, "bold", Span("Goal: ", "warn bold"))
            + pictures.name_lines("Met it: ", [*met], self.names, width - 1)
            + pictures.name_lines("Not yet: ", [*others], self.names, width - 1)
        )

    def instead(self, size: Size) -> Lines:
        return [*self._words(size[0]), [], line(dim(" The curves appear here as they come."))]

    def drawing(self, size: Size) -> Work[Lines] | None:
        self._charts = self._charts or self._own_charts()
        if not self._charts:
            return None
        name, own = self._charts[self._chart % len(self._charts)]
        here = [
            sketch
            for sketch in self.host.server.sketches.values()
            if (sketch.lesson, sketch.step) == (self._lesson, self._session.index)
            and name in sketch.curves
        ]
        met = [sketch.curves[name] for sketch in here if sketch.is_at_goal]
        trying = [sketch.curves[name] for sketch in here if not sketch.is_at_goal]
        arguments = self._words(size[0]), own, met, trying, size, self.shell.look.pen
        return Work("board", pictures.goal_lines, *arguments)


class GameBoard(_ChartBoard):
    """This shows a dot for each player who has finished a game."""

    def __init__(self, host: Host, beneath: ScenarioScreen, game: str) -> None:
        onward = "end the game" if host.game == game else "go back"
        super().__init__(host, beneath, "The class's game", onward)
        self._game = game

    def action_back(self) -> None:
        self.host.game = ""
        super().action_back()

    def count(self) -> str:
        players = self.host.record.players_of(self._game)
        words = f"{len(players)} of {self.host.class_size(players)} finished"
        refused = sum(game == self._game for game, _ in self.host.record.games) - len(players)
        return f"{words}, {refused} unreadable" if refused else words

    def version(self) -> Hashable:
        players = len(self.host.record.players_of(self._game))
        return players, self.show_names, self.body_size, self.shell.look

    def instead(self, size: Size) -> Lines:
        playing = counted(len(self.host.server.present), "student is", "students are")
        words = f"{playing} playing. Each one's dot appears here when they finish."
        if self.host.record.players_of(self._game):
            words = "Drawing the players…"
        return [[], *indented(wrapped(words, size[0] - 1))]

    def drawing(self, size: Size) -> Work[Lines] | None:
        if not (games := list(self.host.record.players_of(self._game).values())):
            return None
        return Work("board", pictures.game_lines, games, self.show_names, size, self.shell.look.pen)
