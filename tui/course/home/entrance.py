"""The app's way to the home. The home's own code is loaded only when the user goes there."""

from typing import TYPE_CHECKING

from reward_lab.tui.course.home.visits import Visits, where_trials_are

if TYPE_CHECKING:
    from reward_lab.tui.course.home.screen import HomeScreen


class Home(Visits):
    """It makes the home screen from what it remembers."""

    is_visited = False

    def screen(self, at_lessons: bool = False) -> "HomeScreen":
        from reward_lab.tui.course.home.contents import home_screen

        self.is_visited = True
        return home_screen(self, at_lessons)

    def parting_words(self) -> str:
        """Say where the trials of each game are, to be printed as the app ends."""
        return "\n".join(filter(None, dict.fromkeys(map(where_trials_are, self.games))))
