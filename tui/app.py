"""The Textual app: its look, its worker, and how it ends."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable

from textual.app import App

from reward_lab.tui.background import Background
from reward_lab.tui.drawing.look import Look
from reward_lab.tui.screens.stage import Stage


class RewardLab(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "reward-lab"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(
        self, first_screen: Callable[[], Stage], ascii: bool = False, projector: bool = False
    ) -> None:
        super().__init__(ansi_color=True)  # send the palette's colours as they are
        self._first_screen, self._ascii, self.projector = first_screen, ascii, projector
        self.background = Background(self._tell_screen)
        self.parting_words = ""  # printed on the way out, where they can be copied
        self._stage: Stage | None = None

    @property
    def look(self) -> Look:
        palette = "light" if self.projector else "dark"
        if self.console.color_system not in ("256", "truecolor"):
            palette += "16"
        return Look("none" if self.no_color else palette, self._ascii, self.projector)

    def on_mount(self) -> None:
        self._stage = self._first_screen()
        self.push_screen(self._stage)
        if sys.platform != "win32" and not self.is_headless:
            loop = asyncio.get_running_loop()
            loop.add_signal_handler(signal.SIGHUP, self._hang_up)
            for number in signal.SIGTERM, signal.SIGINT:
                loop.add_signal_handler(number, self.exit, None, 128 + number)
            self.set_interval(1, self._watch_terminal)

    def go_to(self, stage: Stage) -> None:
        self._stage = stage
        self.background.forget()
        self.switch_screen(stage)

    def on_unmount(self) -> None:
        self._wind_up()

    def _tell_screen(self) -> None:
        if self._stage:
            self._stage.redraw()

    def _wind_up(self) -> None:
        if self._stage:
            self._stage.keep_work()
        self.background.close()

    def _watch_terminal(self) -> None:
        """Under nohup and the like, a terminal can go away with no signal."""
        if not os.isatty(0):
            self._hang_up()

    def _hang_up(self) -> None:
        self._wind_up()
        # There is no terminal left to restore, and Textual would wait for ever to write to it.
        os._exit(128 + signal.SIGHUP)
