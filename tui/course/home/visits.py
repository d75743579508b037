"""What the home remembers between visits, and how that and the loaders' lists make its menu."""

from typing import TYPE_CHECKING

from reward_lab.scenarios.catalogue import catalogue
from reward_lab.scenarios.lessons.course import outline
from reward_lab.scenarios.loading import DEFAULT, builtin_names, load
from reward_lab.tui.app.state.state import Notice, State
from reward_lab.tui.course.home import games, lessons, scenarios
from reward_lab.tui.course.home.menu import Item, Section
from reward_lab.tui.course.home.screen import LEARN, HomeScreen
from reward_lab.tui.course.lessons.progress import Journal

if TYPE_CHECKING:
    from reward_lab.tui.course.games import Game
    from reward_lab.tui.course.lessons.session import LessonSession

OWN_LAB = "continue"  # the name of the item for a lab that is no built-in scenario's


class Home:
    """It makes the home screen, with the cursor on whatever the user has just left."""

    def __init__(self, journal: Journal | None = None) -> None:
        self.is_visited = False
        self._journal = journal
        self._selected = DEFAULT
        self._lab: State | None = None
        self._lesson: LessonSession | None = None
        self._games: list[Game] = []
        self._has_news_of_game = False

    def remember(self, left: "State | LessonSession") -> None:
        """Keep the last lab and the last lesson. Opening a lesson lets go of the lab."""
        if isinstance(left, State):
            self._lab, self._selected = left, _lab_name(left)
        else:
            self._lab, self._lesson, self._journal = None, left, left.journal
            self._selected = lessons.item_name(left.lesson.name)

    def screen(self, at_lessons: bool = False) -> HomeScreen:
        """Return the home screen. `at_lessons` puts the cursor on the lesson to take next."""
        self.is_visited = True
        journal = self._journal = self._journal or Journal()
        summaries, records, notice = outline(), journal.records(), self._news_of_game()
        learn = [lessons.lesson_item(one, journal, records.get(one.name)) for one in summaries]
        last = self._lesson.lesson.name if self._lesson else ""
        following = lessons.next_lesson(summaries, records, after=last)
        if self._lesson and last in records:
            if records[last].place < records[last].steps:
                following = last
            else:
                notice = lessons.closing_notice(self._lesson.lesson, records[last])
                self._lesson = None
        if at_lessons:
            self._selected = lessons.item_name(following)
        screen = HomeScreen(self._sections(learn), self._selected, journal, self._select)
        screen.notice = notice
        return screen

    def _select(self, name: str) -> None:
        self._selected = name

    def _sections(self, learn: list[Item]) -> list[Section]:
        """What was left takes the place of its own item. If it has none, it goes at the top."""
        summaries = catalogue()
        explore = [scenarios.scenario_item(one) for one in summaries]
        play = [games.game_item(one, self._note_game) for one in summaries if one.has_choices]
        left = {}
        if self._lab:
            name = _lab_name(self._lab)
            left[name] = scenarios.left_lab_item(self._lab, name)
        if self._lesson:
            name = lessons.item_name(self._lesson.lesson.name)
            listed = next((item for item in learn if item.name == name), None)
            left[name] = lessons.paused_item(self._lesson, listed)
        explore, learn = ([left.pop(one.name, one) for one in items] for items in (explore, learn))
        sections = [
            Section("Continue", list(left.values())),
            Section("Explore", explore),
            Section(LEARN, learn),
            Section("Play", play),
            Section("", [scenarios.data_item()]),
        ]
        return [section for section in sections if section.items]

    # Games that were started here.

    def _note_game(self, game: "Game") -> None:
        self._games.append(game)
        self._has_news_of_game = True

    def _news_of_game(self) -> Notice | None:
        has_news, self._has_news_of_game = self._has_news_of_game, False
        if has_news and self._games[-1].done and not self._games[-1].unsaved:
            return Notice(games.parting_words(self._games[-1]))
        return None

    def parting_words(self) -> str:
        """Say where the trials of each game are, to be printed as the app ends."""
        return "\n".join(filter(None, dict.fromkeys(map(games.parting_words, self._games))))


def _lab_name(state: State) -> str:
    origin = state.scenario.origin
    is_listed = origin in builtin_names() and state.opened == load(origin)
    return origin if is_listed else OWN_LAB
