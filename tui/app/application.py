"""The app, and the ways from one screen to another that must not import each other."""

from collections.abc import Callable
from typing import Any

from textual.screen import Screen

from reward_lab.tui.app.screens.lab import LabScreen
from reward_lab.tui.app.shell import Shell


class RewardLab(Shell):
    def __init__(
        self, first_screen: Callable[[], Screen[Any]], ascii: bool = False, projector: bool = False
    ) -> None:
        super().__init__(ascii, projector)
        self._first_screen = first_screen
        self._lesson: LabScreen | None = None  # the last, to return to after wandering off

    def on_mount(self) -> None:
        self.push_screen(self._first_screen())

    def go_to(self, screen: Screen[Any]) -> None:
        if isinstance(self.screen, LabScreen) and self.screen.state.framing:
            self._lesson = self.screen
        super().go_to(screen)

    def action_lessons(self) -> None:
        from reward_lab.tui.course.lessons.home_screen import HomeScreen
        from reward_lab.tui.course.lessons.progress import Journal
        from reward_lab.tui.course.lessons.screen import LessonScreen

        if isinstance(lab := self.screen, LabScreen):
            guide = self._lesson.guide if isinstance(self._lesson, LessonScreen) else None
            lab.attempt(lambda: HomeScreen(guide.journal if guide else Journal(), lab.state, guide))
