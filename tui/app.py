"""The app, and the ways from one screen to another that must not import each other."""

from collections.abc import Callable
from typing import Any

from textual.screen import Screen

from reward_lab.tui.screens import learning
from reward_lab.tui.screens.lab import LabScreen
from reward_lab.tui.shell import Shell


class RewardLab(Shell):
    def __init__(
        self, first_screen: Callable[[], Screen[Any]], ascii: bool = False, projector: bool = False
    ) -> None:
        super().__init__(ascii, projector)
        self._first_screen = first_screen
        self._bookmark = learning.Bookmark()

    def on_mount(self) -> None:
        self.push_screen(self._first_screen())

    def action_lessons(self) -> None:
        if isinstance(lab := self.screen, LabScreen):
            lab.attempt(lambda: learning.choose(lab, self._bookmark))
