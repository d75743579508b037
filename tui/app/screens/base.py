"""What every screen has: dialogs, notices, and redraws that coalesce."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, cast

from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from reward_lab.charts.text import Lines, Span
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.files import write_text
from reward_lab.tui.app.drawing.text import centred, wrapped
from reward_lab.tui.app.jobs import Work
from reward_lab.tui.app.notice import Notice, Tone
from reward_lab.tui.app.shell import Shell
from reward_lab.tui.app.widgets.bars import banner
from reward_lab.tui.app.widgets.dialogs import Act, Dialog
from reward_lab.tui.app.widgets.filing import command_reader, file_prompt
from reward_lab.tui.app.widgets.pane import Pane
from reward_lab.tui.app.widgets.theme import can_tint

# A row or two under 24 still works: tmux and screen keep some for themselves.
SMALLEST = (80, 22)


class BaseScreen(Screen[None]):
    AUTO_FOCUS = ""
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("i", "picture", "save a picture"),
        Binding("v", "projector", "projector view"),
        Binding("q", "quit", "quit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.notice: Notice | None = None  # until the next key
        self.redraw_due = False
        self._too_small = Pane("cover")

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    def panes(self) -> ComposeResult:
        raise NotImplementedError

    def work(self) -> list[Work[Any]]:
        """Return the slow work whose results the screen needs as it now stands."""
        return []

    def draw(self) -> None:
        """Fill the panes, and change nothing else."""
        raise NotImplementedError

    def keep_work(self) -> None:
        """The screen is going, perhaps not by choice."""

    def compose(self) -> ComposeResult:
        yield from self.panes()
        yield self._too_small

    def attempt(self, act: Act | None) -> None:
        """Carry out an act and take its result. An InputError becomes a notice."""
        try:
            self.take(act() if act else None)
        except InputError as error:
            self.take(Notice(str(error), "bad"))
        self.redraw()

    def take(self, result: object) -> None:
        """Open a dialog, go to a screen, or show a notice."""
        if isinstance(result, Dialog):
            self.open(result)
        elif isinstance(result, Screen):
            self.shell.go_to(result)
        elif isinstance(result, Notice):
            self.notice = result

    def open(self, dialog: Dialog) -> None:
        self.app.push_screen(dialog, self.attempt)

    def say(self, text: str, tone: Tone = "good") -> None:
        self.attempt(lambda: Notice(text, tone))

    def ask_file(self, title: str, suggestion: str, write: Callable[[Path, bool], object]) -> None:
        self.open(file_prompt(title, suggestion, write))

    def show_commands(self, commands: Mapping[str, str]) -> None:
        """The first is printed again on the way out, where it can be copied."""
        self.shell.parting_words = next(iter(commands.values()))
        self.open(command_reader(commands))

    def banner(self, title: str, right: str, if_room: Sequence[Span] = ()) -> Lines:
        return [banner(title, right, self.app.size.width, if_room)]

    @property
    def is_too_small(self) -> bool:
        return self.app.size.width < SMALLEST[0] or self.app.size.height < SMALLEST[1]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action == "quit" or not self.is_too_small

    def action_quit(self) -> None:
        self.app.exit()

    def action_projector(self) -> None:
        self.shell.set_projector(not self.shell.projector)

    def action_picture(self) -> None:
        picture = self.app.export_screenshot(title="reward-lab", simplify=True)
        self.ask_file(
            "Save the screen as SVG",
            "screen.svg",
            lambda path, replace: write_text(path, [picture], replace),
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

    @on(events.ScreenSuspend)
    @on(events.ScreenResume)
    def _repaint_faintly_or_not(self) -> None:
        if not can_tint(self.shell.look):
            self.query(Pane).refresh()

    def on_unmount(self) -> None:
        self.keep_work()

    def hear_news(self) -> None:
        """Some work has progressed or finished."""
        self.redraw()

    def redraw(self) -> None:
        if not self.redraw_due:
            self.redraw_due = self.call_later(self._redraw)

    def _redraw(self) -> None:
        if not self.shell.typed.empty():  # a held key costs one redraw for each batch
            # Not one of Textual's timers, which skips its only tick if that is late.
            asyncio.get_running_loop().call_later(0.001, self.call_later, self._redraw)
            return
        self.redraw_due = False
        (width, height), look = self.app.size, self.shell.look
        self._too_small.display = self.is_too_small
        if self.is_too_small:
            words = f"The window is too small ({width}×{height}). Make it 80×24, or press q."
            lines = [centred(spans, width) for spans in wrapped(words, width)]
            self._too_small.show([[]] * ((height - len(lines)) // 2) + lines, look)
        elif self in self.app.screen_stack:
            self.draw()
            self.shell.jobs.drop_unwanted()
