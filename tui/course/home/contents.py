"""The home's contents: all that the loaders find, with what the user has left in its place."""

from pathlib import Path

from reward_lab.scenarios.catalogue import catalogue
from reward_lab.scenarios.lessons.course import outline, own_lessons
from reward_lab.scenarios.loading import DEFAULT, builtin_names, load
from reward_lab.tui.app.state.state import Notice, State
from reward_lab.tui.course.home import games, lessons, scenarios
from reward_lab.tui.course.home.menu import Item, Section
from reward_lab.tui.course.home.screen import LEARN, HomeScreen
from reward_lab.tui.course.home.visits import Visits, where_trials_are
from reward_lab.tui.course.lessons.progress import Journal

OWN_LAB = "continue"  # the name of the item for a lab that is no built-in scenario's


def home_screen(visits: Visits, at_lessons: bool) -> HomeScreen:
    """Return the home, with the cursor on what was just left, or on the lesson to take next."""
    journal = visits.journal = visits.journal or Journal()
    records, session = journal.records(), visits.lesson
    summaries = [*outline(), *own_lessons(records, Path())]
    last = session.lesson.name if session else ""
    following, notice = lessons.next_lesson(summaries, records, after=last), _news_of_game(visits)
    if session and last in records:
        if records[last].place < records[last].steps:
            following = last
        else:
            notice, visits.lesson = lessons.closing_notice(session.lesson, records[last]), None
    if at_lessons or (session and visits.just_left is session):
        visits.select(lessons.item_name(following))
    elif isinstance(visits.just_left, State):
        visits.select(_lab_name(visits.just_left))
    visits.just_left = None
    learn = [lessons.lesson_item(one, journal, records.get(one.name)) for one in summaries]
    screen = HomeScreen(
        _sections(visits, learn), visits.selected or DEFAULT, journal, visits.select
    )
    screen.notice = notice
    return screen


def _sections(visits: Visits, learn: list[Item]) -> list[Section]:
    """What was left takes the place of its own item. If it has none, it goes at the top."""
    summaries = catalogue()
    explore = [scenarios.scenario_item(one) for one in summaries]
    play = [games.game_item(one, visits.note_game) for one in summaries if one.has_choices]
    left = {}
    if visits.lab:
        name = _lab_name(visits.lab)
        left[name] = scenarios.left_lab_item(visits.lab, name)
    if visits.lesson:
        name = lessons.item_name(visits.lesson.lesson.name)
        listed = next((item for item in learn if item.name == name), None)
        left[name] = lessons.paused_item(visits.lesson, listed)
    explore, learn = ([left.pop(one.name, one) for one in items] for items in (explore, learn))
    sections = [
        Section("Continue", list(left.values())),
        Section("Explore", explore),
        Section(LEARN, learn),
        Section("Play", play),
        Section("", [scenarios.data_item()]),
    ]
    return [section for section in sections if section.items]


def _news_of_game(visits: Visits) -> Notice | None:
    game = visits.games[-1] if visits.games else None
    if game and game is visits.just_left and game.done and not game.unsaved:
        return Notice(where_trials_are(game))
    return None


def _lab_name(state: State) -> str:
    origin = state.scenario.origin
    is_listed = origin in builtin_names() and state.opened == load(origin)
    return origin if is_listed else OWN_LAB
