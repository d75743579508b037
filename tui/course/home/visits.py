"""What the home remembers between visits."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from reward_lab.tui.app.state.state import State

if TYPE_CHECKING:
    from reward_lab.tui.course.games import Game
    from reward_lab.tui.course.lessons.progress import Journal
    from reward_lab.tui.course.lessons.session import LessonSession


@dataclass
class Visits:
    """What the user has opened and left."""

    journal: "Journal | None" = None  # it is read at the first visit
    lab: State | None = None
    lesson: "LessonSession | None" = None
    games: "list[Game]" = field(default_factory=list)
    just_left: "State | LessonSession | Game | None" = None
    selected: str = ""  # the name of the item that the cursor was last on

    def remember(self, left: "State | LessonSession") -> None:
        """Keep the last lab and the last lesson. Opening a lesson lets go of the lab."""
        self.just_left = left
        if isinstance(left, State):
            self.lab = left
        else:
            self.lab, self.lesson, self.journal = None, left, left.journal

    def note_game(self, game: "Game") -> None:
        self.games.append(game)
        self.just_left = game

    def select(self, name: str) -> None:
        self.selected = name


def where_trials_are(game: "Game") -> str:
    """Say where a game's trials are. If they could not be saved, give the whole game to copy."""
    if game.unsaved:
        return f"{game.text}The game above could not be saved. {game.save_error}"
    return f"Your trials are in {game.path}." if game.done else ""
