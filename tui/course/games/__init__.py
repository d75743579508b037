"""A game is a task that a person plays. This package holds its rules, file, screen and results."""

from reward_lab.tui.course.games.game import Game

__all__ = ["Game"]
