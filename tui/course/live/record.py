"""The lecturer's record of a class: who came, what they answered, and the games that they played.

Each event is on disk as soon as it is known, so a class that was cut off can go on. An event that
comes twice counts once, so a student who comes back can simply send everything again.
"""

import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

from reward_lab.engine.core.errors import InputError, counted
from reward_lab.engine.core.files import check_name, write_text
from reward_lab.engine.data.cells import as_name
from reward_lab.engine.data.columns import PARTICIPANT, vocabulary_of
from reward_lab.engine.data.delimited import read_delimited
from reward_lab.engine.data.roster import Roster
from reward_lab.engine.data.sheet import tidied
from reward_lab.scenarios.document import opening_no_file
from reward_lab.scenarios.lessons.exercises import Exercise
from reward_lab.scenarios.lessons.lesson import Lesson
from reward_lab.tui.course.games.played import PlayedGame, played_game
from reward_lab.tui.course.games.saved import read_game
from reward_lab.tui.course.lessons.progress import Attempt, Event, LessonProgress
from reward_lab.tui.course.lessons.report import report_as_csv, report_of
from reward_lab.tui.course.live.documents import NOWHERE, file_name, received_game
from reward_lab.tui.course.live.log import EventLog

MAX_TRIES = 50  # that are kept of one student at one exercise, besides their first right one
PRIVATE = 0o077  # as a umask. The students have accounts on this machine too

GameKey: TypeAlias = tuple[str, int]  # a game's ID, and its player's account


def short_id(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


class Answer(NamedTuple):
    """This is one student's attempt at a question or a goal."""

    id: str
    attempt: Attempt
    value: float | None  # a choice's index, or a typed number


@dataclass
class TaughtLesson:
    """This is a lesson that the class has opened."""

    name: str  # a built-in's name, or the path of the lecturer's file
    title: str = ""
    steps: int = 0
    exercises: tuple[Exercise, ...] = ()
    is_finished: bool = False
    # These are by the exercise's key, and then by account.
    answers: dict[str, dict[int, list[Answer]]] = field(default_factory=dict)

    def progress_of(self, account: int) -> LessonProgress:
        attempts = {
            key: [answer.attempt for answer in by_account[account]]
            for key, by_account in self.answers.items()
            if account in by_account
        }
        progress = LessonProgress(self.title, self.steps, ended=self.is_finished, attempts=attempts)
        progress.take_up(self.exercises)
        progress.done = not progress.left if self.exercises else self.is_finished
        return progress


class HandedInGame(NamedTuple):
    """This is a game's file as a student sent it, with what it must agree with."""

    text: str
    design: str
    player: str


def checked_games(games: Mapping[GameKey, HandedInGame]) -> dict[GameKey, PlayedGame | None]:
    """Return each game as data, or None if it is not this class's game and that student's."""
    checked: dict[GameKey, PlayedGame | None] = dict.fromkeys(games)
    for key, (text, design, player) in games.items():
        # Whatever a student sent, the other students' games must still be read.
        with suppress(Exception), opening_no_file():
            sheet = read_delimited(player, text.encode(), vocabulary_of([PARTICIPANT]))
            file = read_game(NOWHERE, Roster(tidied(sheet)))
            is_ours = file.design and file.design.has_same_trials(received_game(design))
            if is_ours and file.participant == as_name(player):
                checked[key] = played_game(file)
    return checked


class ClassRecord:
    """The record adds up a class's events. `name` tells its files from another class's."""

    def __init__(self, name: str, path: Path | None) -> None:
        self.name, self.log = name, EventLog(path)
        self.students: dict[int, str] = {}  # each one's login name, by account
        self.lessons: dict[str, TaughtLesson] = {}  # by ID
        self.designs: dict[str, str] = {}  # of the games, by ID, with the latest last
        self.games: dict[GameKey, PlayedGame | None] = {}  # those that have been checked
        self._handed_in: dict[GameKey, str] = {}
        for event in self.log.events:
            with suppress(KeyError, TypeError, ValueError):  # a damaged event spoils no other
                self._apply(event)

    def add(self, kind: str, **facts: object) -> None:
        """Take an event, and keep it unless it is nothing new or is about nothing that we know."""
        event = {"event": kind, **facts}
        if self._apply(event):
            self.log.add(event)

    def begin(self, lesson: Lesson) -> str:
        """Record that a lesson was opened, and return its ID."""
        facts = {"title": lesson.title, "steps": len(lesson.steps), "exercises": lesson.exercises}
        self.add("lesson", name=lesson.name, **facts)
        return short_id(lesson.name)

    def _apply(self, event: Event) -> bool:
        match event["event"]:
            case "joined" if event["account"] not in self.students:
                self.students[event["account"]] = event["name"]
            case "lesson":
                name = event["name"]
                lesson = self.lessons.setdefault(short_id(name), TaughtLesson(name))
                lesson.title, lesson.steps = event["title"], event["steps"]
                lesson.exercises = tuple(Exercise(*each) for each in event["exercises"])
            case "finished":
                self.lessons[event["lesson"]].is_finished = True
            case "answer" if event["lesson"] in self.lessons:
                answer = Answer(event["id"], Attempt(*event["attempt"]), event["value"])
                lesson = self.lessons[event["lesson"]]
                return _add_answer(lesson, event["exercise"], event["account"], answer)
            case "game":
                self.designs.pop(event["game"], None)
                self.designs[event["game"]] = event["design"]
            case "played" if event["game"] in self.designs:
                key = event["game"], event["account"]
                if key in self._handed_in:
                    return False
                self._handed_in[key] = event["text"]
            case _:
                return False
        return True

    def answers(self, lesson: str, exercise: Exercise) -> Mapping[int, list[Answer]]:
        """Return each student's attempts, by account."""
        return self.lessons[lesson].answers.get(exercise.key, {})

    def unchecked_games(self) -> dict[GameKey, HandedInGame]:
        return {
            (game, account): HandedInGame(text, self.designs[game], self.students[account])
            for (game, account), text in self._handed_in.items()
            if (game, account) not in self.games
        }

    def players_of(self, game: str) -> dict[int, PlayedGame]:
        return {who: played for (of, who), played in self.games.items() if of == game and played}

    @property
    def is_empty(self) -> bool:
        return not (self._handed_in or (self.students and self.lessons))

    def _stem(self, account: int) -> str:
        """Return the start of a student's files' names, which is no other student's."""
        name = self.students[account]
        return name if name == file_name(name) else f"{file_name(name)}.{account}"

    def save(self, folder: Path) -> str:
        """Write each student's report and games as `class` reads them, and say what was written.

        Every file has the class's name in its own, so it replaces only its own earlier copy.
        """
        if self.is_empty:
            raise InputError("There is nothing to save yet: nobody has joined a lesson or played.")
        self.games |= checked_games(self.unchecked_games())
        texts = {}
        for account, student in self.students.items() if self.lessons else ():
            progress = {each.name: each.progress_of(account) for each in self.lessons.values()}
            report = report_of(progress, student, short_id(f"{self.name} {account}"))
            texts[self._stem(account)] = "".join(report_as_csv(report))
        reports = len(texts)
        for (game, account), played in self.games.items():
            if played:
                texts[f"{self._stem(account)}-{game}"] = self._handed_in[game, account]
        with _privately():
            _make_folder(folder)
            for stem, text in texts.items():
                write_text(folder / f"{stem}-{self.name}.csv", [text], overwrite=True)
        return f"{counted(reports, 'report')} and {counted(len(texts) - reports, 'game')}"


def _add_answer(lesson: TaughtLesson, key: str, account: int, answer: Answer) -> bool:
    if all(exercise.key != key for exercise in lesson.exercises):
        return False
    earlier = lesson.answers.setdefault(key, {}).setdefault(account, [])
    if any(each.id == answer.id or each.attempt.result == "right" for each in earlier):
        return False
    if len(earlier) >= MAX_TRIES and answer.attempt.result != "right":
        return False
    earlier.append(answer)
    return True


@contextmanager
def _privately() -> Iterator[None]:
    earlier = os.umask(PRIVATE)
    try:
        yield
    finally:
        os.umask(earlier)


def _make_folder(folder: Path) -> None:
    check_name(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made into a folder: {error.strerror}.") from None
