"""The lecturer's first screen: the start of a new class, or the place where one was cut off."""

from contextlib import suppress

from reward_lab.engine.core.errors import InputError
from reward_lab.scenarios.lessons.lesson import Lesson
from reward_lab.scenarios.lessons.loading import load_lesson
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app.state.state import State
from reward_lab.tui.course.games.design import GameDesign
from reward_lab.tui.course.lessons.progress import Journal
from reward_lab.tui.course.live.hosting import Host
from reward_lab.tui.course.live.lecturer import (
    LecturersSession,
    TaughtLab,
    TaughtLesson,
    TaughtScreen,
)
from reward_lab.tui.course.live.record import short_id

RESUMED = "The class goes on, with its code and its answers. For a new class, add --new."


def opening_screen(
    host: Host, subject: Lesson | Scenario, step: int | None, game: GameDesign | None, words: str
) -> TaughtScreen:
    """Return the screen, which opens under a board. `step` counts from 1, and `words` go on it."""
    stage, index = host.meeting.bookmark.stage, (step or 1) - 1
    resumes = host.meeting.is_resumed and step is None
    if resumes:
        subject, index = _where_it_stopped(host, subject), stage.step
    screen: TaughtScreen
    if isinstance(subject, Lesson):
        screen = TaughtLesson(LecturersSession(subject, Journal(), index))
    else:
        screen = TaughtLab(State.of(subject, subject.read_data()))

    def begin() -> object:
        if resumes:
            with suppress(InputError):  # the lesson's file may have changed since
                screen.take(screen.resume(stage, scenario))
        if game:
            return screen.play(game)
        if resumes and stage.game in host.record.designs:
            host.reopen_game(stage.game)
            return screen.game_board(stage.game)
        return (
            screen.room("go on", RESUMED)
            if host.meeting.is_resumed
            else screen.room("begin", words)
        )

    scenario = host.last_scenario()
    screen.opening = begin
    return screen


def _where_it_stopped(host: Host, subject: Lesson | Scenario) -> Lesson | Scenario:
    """The lecturer may have gone on to another lesson, or from a lesson to the lab."""
    lesson = host.meeting.bookmark.stage.lesson
    if not lesson:
        return (host.last_scenario() if isinstance(subject, Lesson) else None) or subject
    if not (isinstance(subject, Lesson) and short_id(subject.name) == lesson):
        with suppress(KeyError, InputError):
            return load_lesson(host.record.lessons[lesson].name)
    return subject
