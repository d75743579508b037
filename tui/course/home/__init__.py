"""The home lists every scenario, lesson and game. The app is given it, as it cannot import it."""

from reward_lab.tui.course.home.visits import Home

__all__ = ["Home"]
