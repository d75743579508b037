"""What the lecturer's app and a student's have in common."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from textual.screen import Screen

from reward_lab.charts.text import Line
from reward_lab.tui.app import application
from reward_lab.tui.app.application import RewardLab
from reward_lab.tui.app.screens.frame import Contents


class ClassApp(RewardLab):
    """In this app, the lab and the lessons are part of a class, however the user came to them."""

    # Textual would look for it beside the subclass.
    CSS_PATH = str(Path(application.__file__).with_name(RewardLab.CSS_PATH))

    def in_class(self, screen: Screen[Any]) -> Screen[Any]:
        """Return the class's own form of a screen, or else the screen itself."""
        raise NotImplementedError

    def go_to(self, screen: Screen[Any]) -> None:
        super().go_to(self.in_class(screen))


def with_hints(contents: Contents, hints: Line) -> Contents:
    """Return a screen's contents with these keys in its last row."""
    return replace(contents, bottom=[*contents.bottom[:-1], hints])
