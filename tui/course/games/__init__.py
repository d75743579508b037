"""Tasks played by a person: the game, its file, and what the results say."""

from reward_lab.tui.course.games.game import Game

__all__ = ["Game"]
