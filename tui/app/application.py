"""The Textual app. It gives every screen the look, the jobs, keys in order, and a clean end."""

import asyncio
import os
import shutil
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

from textual import events
from textual.app import App
from textual.binding import Binding
from textual.dom import DOMNode
from textual.filter import LineFilter
from textual.geometry import Size
from textual.screen import Screen

from reward_lab.scenarios.drafts import DraftKeeper
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.jobs import Jobs
from reward_lab.tui.app.widgets.keyboard import key_event, ordinary_key
from reward_lab.tui.app.widgets.theme import AsciiOnly, css_variables

SIGNAL_STATUS = 128  # by convention, a process that a signal ends exits with this plus its number
TERMINAL_CHECK_INTERVAL = 1  # seconds


@runtime_checkable
class _MainScreen(Protocol):
    """A screen that is not a dialog. `screens.base.BaseScreen` is the one implementation."""

    def hear_news(self) -> None: ...

    def keep_work(self) -> None: ...


class Home(Protocol):
    """The way to the home screen. That lists the course, of which the lab knows nothing."""

    is_visited: bool  # once it is, going back leads there, and does not end the app

    def remember(self, left: Any) -> None:
        """Keep the lab's state, or a lesson's session, so that the user can return to it."""

    def screen(self, at_lessons: bool = False) -> Screen[Any]: ...


class RewardLab(App[None]):
    """The app."""

    CSS_PATH = "app.tcss"
    TITLE = "reward-lab"
    ALLOW_SELECT = False
    COMMANDS = set()  # noqa: RUF012
    BINDINGS = [Binding("ctrl+c", "quit", "quit", priority=True)]  # noqa: RUF012

    def __init__(
        self,
        first_screen: Callable[[], Screen[Any]],
        home: Home,
        ascii: bool = False,
        projector: bool = False,
    ) -> None:
        self._ascii, self.projector = ascii, projector
        super().__init__(ansi_color=True)  # send the palette's colours as they are
        self._first_screen = first_screen
        self.home = home
        self.jobs = Jobs(self._spread_news)
        self.drafts = DraftKeeper()
        # These are printed after the app has ended, where they can be copied.
        self.parting_words = ""
        self.parting_notes: set[Callable[[], str]] = {self.drafts.parting_words}
        self.waiting_keys: asyncio.Queue[events.Event] = asyncio.Queue()
        self._ascii_filters = [AsciiOnly()] if ascii else []

    def on_mount(self) -> None:
        self.push_screen(self._first_screen())
        self.run_worker(self._deliver_keys())
        if sys.platform != "win32" and not self.is_headless:
            loop = asyncio.get_running_loop()
            loop.add_signal_handler(signal.SIGHUP, self._hang_up)
            loop.add_signal_handler(signal.SIGWINCH, self._take_new_size)
            for number in signal.SIGTERM, signal.SIGINT:
                loop.add_signal_handler(number, self.exit, None, SIGNAL_STATUS + number)
            self.set_interval(TERMINAL_CHECK_INTERVAL, self._check_terminal)

    def _take_new_size(self) -> None:
        """Textual's own handler can interrupt itself, and then reports the older size last."""
        size = Size(*shutil.get_terminal_size())
        self.post_message(events.Resize(size, size))

    def go_to(self, screen: Screen[Any]) -> None:
        """Replace the current screen, and drop its work."""
        self.jobs.forget()
        self.switch_screen(screen)

    def _spread_news(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, _MainScreen):
                screen.call_later(screen.hear_news)

    # The look.

    @property
    def look(self) -> Look:
        """The colours and characters that suit this terminal and the projector view."""
        palette = "light" if self.projector else "dark"
        if self.no_color:
            palette = "none"
        elif self.console.color_system not in ("256", "truecolor"):
            palette += "16"
        return Look(palette, self._ascii, self.projector)

    def get_css_variables(self) -> dict[str, str]:
        # Textual asks once before it has a console.
        look = self.look if hasattr(self, "console") else Look()
        return super().get_css_variables() | css_variables(look)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._ascii_filters]

    def set_projector(self, projector: bool) -> None:
        if projector != self.projector:
            self.projector = projector
            self.refresh_css(animate=False)
            self._spread_news()

    # Keys, in the order in which they were pressed.

    def press(self, key: str) -> None:
        """Act as if the user had pressed a key, given as a character or by its name."""
        self.post_message(key_event(key))

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            if key := ordinary_key(event):
                self.waiting_keys.put_nowait(key)
        elif isinstance(event, events.Paste) and not event.is_forwarded:
            self.waiting_keys.put_nowait(event)
        else:
            await super().on_event(event)

    async def _deliver_keys(self) -> None:
        """Hand keys to Textual one at a time, each when the last has had its effect.

        Keys arrive together over a slow connection. Left to itself, Textual would type letters
        ahead of an earlier Backspace, and send a file's name to the screen beneath its prompt.
        """
        while True:
            event = await self.waiting_keys.get()
            self.jobs.retry()
            await super().on_event(event)
            await self._drain_queues()  # the key itself
            while not await self._drain_queues():  # and what it has set off
                pass
            self.waiting_keys.task_done()

    async def _drain_queues(self) -> bool:
        """Wait for each queue from the focused widget up. Return whether it kept the focus."""
        target: DOMNode = self.focused or self.screen
        for node in target.ancestors_with_self:
            reached = asyncio.get_running_loop().create_future()
            is_running = node.call_later(reached.set_result, None)
            if node is self:
                await asyncio.wait([reached])
            elif is_running:
                await asyncio.wait([reached, node.task], return_when=asyncio.FIRST_COMPLETED)
        return target is (self.focused or self.screen)

    # The end.

    def on_unmount(self) -> None:
        self.jobs.close()

    def _check_terminal(self) -> None:
        """Under nohup and the like, a terminal can go away with no signal."""
        if not os.isatty(0):
            self._hang_up()

    def _hang_up(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, _MainScreen):
                screen.keep_work()
        self.jobs.close()
        # There is no terminal left to restore, and Textual would wait for ever to write to it.
        os._exit(SIGNAL_STATUS + signal.SIGHUP)
