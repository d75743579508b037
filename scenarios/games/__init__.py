"""Tasks played by a person: the game, its file, and what the results say."""

from reward_lab.scenarios.games.game import Game

__all__ = ["Game"]
