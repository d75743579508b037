"""What every screen can count on: the look, the worker, keys in order, and a clean end."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any, Protocol, runtime_checkable

from textual import events
from textual.app import App
from textual.binding import Binding
from textual.dom import DOMNode
from textual.filter import LineFilter
from textual.screen import Screen

from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.jobs import Jobs
from reward_lab.tui.app.widgets.keyboard import ordinary_key
from reward_lab.tui.app.widgets.theme import AsciiOnly, css_variables


@runtime_checkable
class Attentive(Protocol):
    def hear_news(self) -> None: ...

    def keep_work(self) -> None: ...


def key_name(key: str) -> str:
    """Textual's name for a key that is given as a name or a character."""
    return next(iter(Binding.make_bindings([("comma" if key == "," else key, "")]))).key


class Shell(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "reward-lab"
    ALLOW_SELECT = False
    COMMANDS = set()  # noqa: RUF012
    BINDINGS = [Binding("ctrl+c", "quit", "quit", priority=True)]  # noqa: RUF012

    def __init__(self, ascii: bool = False, projector: bool = False) -> None:
        self._ascii, self.projector = ascii, projector
        super().__init__(ansi_color=True)  # send the palette's colours as they are
        self.jobs = Jobs(self._spread_news)
        self.parting_words = ""  # printed on the way out, where they can be copied
        self.parting_notes: set[Callable[[], str]] = set()  # what they return is printed too
        self.typed: asyncio.Queue[events.Event] = asyncio.Queue()
        self._spelling = [AsciiOnly()] if ascii else []

    @property
    def look(self) -> Look:
        palette = "light" if self.projector else "dark"
        if self.console.color_system not in ("256", "truecolor"):
            palette += "16"
        return Look("none" if self.no_color else palette, self._ascii, self.projector)

    def get_css_variables(self) -> dict[str, str]:
        # Textual asks once before it has a console.
        look = self.look if hasattr(self, "console") else Look()
        return super().get_css_variables() | css_variables(look)

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._spelling]

    def set_projector(self, projector: bool) -> None:
        if projector != self.projector:
            self.projector = projector
            self.refresh_css(animate=False)
            self._spread_news()

    def press(self, key: str) -> None:
        """As if it were typed."""
        self.post_message(
            events.Key(key_name(key), {"space": " "}.get(key, key * (len(key) == 1)) or None)
        )

    def go_to(self, screen: Screen[Any]) -> None:
        self.jobs.forget()
        self.switch_screen(screen)

    def _spread_news(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, Attentive):
                screen.call_later(screen.hear_news)

    def on_mount(self) -> None:
        self.run_worker(self._deliver_keys())
        if sys.platform != "win32" and not self.is_headless:
            loop = asyncio.get_running_loop()
            loop.add_signal_handler(signal.SIGHUP, self._hang_up)
            for number in signal.SIGTERM, signal.SIGINT:
                loop.add_signal_handler(number, self.exit, None, 128 + number)
            self.set_interval(1, self._watch_terminal)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            if key := ordinary_key(event):
                self.typed.put_nowait(key)
        elif isinstance(event, events.Paste) and not event.is_forwarded:
            self.typed.put_nowait(event)
        else:
            await super().on_event(event)

    async def _deliver_keys(self) -> None:
        """One at a time, each when the last has had its effect.

        Keys arrive together over a slow connection. Left to itself, Textual would type letters
        ahead of an earlier Backspace, and send a file's name to the screen beneath its prompt.
        """
        while True:
            event = await self.typed.get()
            self.jobs.retry()
            await super().on_event(event)
            await self._drain()
            while not await self._drain():
                pass
            self.typed.task_done()

    async def _drain(self) -> bool:
        """Wait for each queue from the focused widget up. False if the focus has moved."""
        target: DOMNode = self.focused or self.screen
        for node in target.ancestors_with_self:
            reached = asyncio.get_running_loop().create_future()
            if node.call_later(reached.set_result, None) and node is not self:
                await asyncio.wait([reached, node.task], return_when=asyncio.FIRST_COMPLETED)
            elif node is self:
                await asyncio.wait([reached])
        return target is (self.focused or self.screen)

    def on_unmount(self) -> None:
        self.jobs.close()

    def _watch_terminal(self) -> None:
        """Under nohup and the like, a terminal can go away with no signal."""
        if not os.isatty(0):
            self._hang_up()

    def _hang_up(self) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, Attentive):
                screen.keep_work()
        self.jobs.close()
        # There is no terminal left to restore, and Textual would wait for ever to write to it.
        os._exit(128 + signal.SIGHUP)
