"""What every screen has: dialogs, notices, and one place where jobs start and drawing follows."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, cast

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from reward_lab.charts.text import Lines
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.files import write_text
from reward_lab.tui.app.application import RewardLab
from reward_lab.tui.app.drawing.text import centred, wrapped
from reward_lab.tui.app.jobs import Work
from reward_lab.tui.app.state.state import Notice, Tone
from reward_lab.tui.app.widgets.dialogs import Act, Dialog, commands_dialog, file_prompt
from reward_lab.tui.app.widgets.pane import HOME_HINT, Pane, banner
from reward_lab.tui.app.widgets.theme import can_tint

# A row or two under 24 still works: tmux and screen keep some for themselves.
FEWEST_COLUMNS, FEWEST_ROWS = 80, 22
WAIT_FOR_KEYS = 0.001  # seconds


class BaseScreen(Screen[None]):
    """A screen made of panes. A subclass provides `panes` and `draw`, and perhaps `work`."""

    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("i", "picture", "save a picture"),
        Binding("v", "projector", "projector view"),
        Binding("q", "back", "back"),
        Binding("M", "home", "home"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.notice: Notice | None = None  # until the next key
        self.redraw_due = False
        self.is_replaced = False  # whether another screen has taken its place
        self._too_small = Pane("cover")

    @property
    def shell(self) -> RewardLab:
        """The app, with its own type."""
        return cast(RewardLab, self.app)

    # What a subclass provides.

    def panes(self) -> ComposeResult:
        """Yield the widgets that `draw` fills."""
        raise NotImplementedError

    def work(self) -> list[Work[Any]]:
        """Return the slow work whose results the screen needs as it now stands."""
        return []

    def draw(self) -> None:
        """Fill the panes. This reads results, and starts and changes nothing."""
        raise NotImplementedError

    def keep_work(self) -> None:
        """Put on disk whatever would be lost. The screen is going, perhaps not by choice."""

    def leave(self, go: Act, doing: str) -> object:
        """Go, or first ask about work that would be lost. `doing` is "quit" or "go home"."""
        return go()

    def hear_news(self) -> None:
        """React to a job that has advanced or finished."""
        self.redraw()

    # Acts and their results.

    def attempt(self, act: Act | None) -> None:
        """Carry out an act and take its result. An InputError becomes a notice."""
        try:
            if act:
                self.take(act())
        except InputError as error:
            self.take(Notice(str(error), "bad"))
        self.redraw()

    def take(self, result: object) -> None:
        """Open a dialog, go to a screen, or show a notice, whichever the result is."""
        if isinstance(result, Dialog):
            self.open(result)
        elif isinstance(result, Screen):
            self.is_replaced = True
            self.shell.go_to(result)
        elif isinstance(result, Notice):
            self.notice = result

    def open(self, dialog: Dialog) -> None:
        """Show a dialog, and attempt the act that it closes with."""
        self.app.push_screen(dialog, self.attempt)

    def say(self, text: str, tone: Tone = "good") -> None:
        self.attempt(lambda: Notice(text, tone))

    def ask_file(self, title: str, suggestion: str, write: Callable[[Path, bool], object]) -> None:
        """Ask for a file's name. `write` is given the path, and whether it may replace a file."""
        self.open(file_prompt(title, suggestion, write))

    def show_commands(self, commands: Mapping[str, str]) -> None:
        """Show command lines by their purposes. The first is printed again as the app ends."""
        self.shell.parting_words = next(iter(commands.values()))
        self.open(commands_dialog(commands))

    # Keys and other events.

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action == "back" or not self.is_too_small

    @property
    def goes_back_home(self) -> bool:
        """Whether going back leads to the home. If a command opened this screen, it quits."""
        return self.shell.home.is_visited and not self.is_too_small

    @property
    def back_hint(self) -> tuple[str, str, str]:
        """The key bar's last entry."""
        return "q", "back" if self.goes_back_home else "quit", "q"

    def action_back(self) -> None:
        if self.goes_back_home:
            self.action_home()
        else:
            self.attempt(lambda: self.leave(self.app.exit, "quit"))

    def action_home(self) -> None:
        self.attempt(lambda: self.leave(self.shell.home.screen, "go home"))

    def action_projector(self) -> None:
        self.shell.set_projector(not self.shell.projector)

    def action_picture(self) -> None:
        picture = self.app.export_screenshot(title="reward-lab", simplify=True)
        self.ask_file(
            "Save the screen as SVG",
            "screen.svg",
            lambda path, overwrite: write_text(path, [picture], overwrite),
        )

    def on_key(self, event: events.Key) -> None:
        if self.notice:
            self.notice = None
            self.redraw()

    def on_pane_clicked(self, message: Pane.Clicked) -> None:
        if message.key:
            self.shell.press(message.key)

    def on_mount(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def on_unmount(self) -> None:
        self.keep_work()

    @on(events.ScreenSuspend)
    @on(events.ScreenResume)
    def _repaint_behind_dialog(self) -> None:
        """Where the terminal has no colours to tint them with, the panes make themselves faint."""
        if not can_tint(self.shell.look):
            self.query(Pane).refresh()

    # Drawing.

    def compose(self) -> ComposeResult:
        yield from self.panes()
        yield self._too_small

    def banner(self, title: str, right: str) -> Lines:
        """Return the title bar. It shows the key to the home, if there is room."""
        return [banner(title, right, self.app.size.width, HOME_HINT)]

    @property
    def is_too_small(self) -> bool:
        return self.app.size.width < FEWEST_COLUMNS or self.app.size.height < FEWEST_ROWS

    def redraw(self) -> None:
        """Say that something has changed. Changes that come together are caught up with once."""
        if not self.redraw_due:
            self.redraw_due = self.call_later(self._catch_up)

    def _catch_up(self) -> None:
        """Bring the jobs into line with the screen's state, and then draw it."""
        if not self.shell.waiting_keys.empty():  # a held key costs one drawing for each batch
            # This is not one of Textual's timers, which skips its only tick if that is late.
            asyncio.get_running_loop().call_later(WAIT_FOR_KEYS, self.call_later, self._catch_up)
            return
        self.redraw_due = False
        self._too_small.display = self.is_too_small
        if self.is_too_small:
            self._draw_too_small()
        elif self in self.app.screen_stack:
            self.shell.jobs.keep_up_with(self.work())
            self.draw()

    def _draw_too_small(self) -> None:
        width, height = self.app.size
        words = f"The window is too small ({width}×{height}). Make it 80×24, or press q."
        lines = [centred(spans, width) for spans in wrapped(words, width)]
        above: Lines = [[] for _ in range((height - len(lines)) // 2)]
        self._too_small.show(above + lines, self.shell.look)
