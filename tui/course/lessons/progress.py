"""A student's progress is kept in a journal: a file of events that is only ever added to.

So two open copies of the app cannot undo each other's work, and a first answer stays the first.
An event that cannot be added waits, in memory and in a temporary folder, until it can be.
"""

import json
import math
import os
import secrets
import tempfile
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from platformdirs import user_state_path

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.files import private_folder, read_bytes, write_text
from reward_lab.scenarios.document import read_document
from reward_lab.scenarios.lessons.exercises import Exercise
from reward_lab.scenarios.lessons.lesson import Lesson
from reward_lab.scenarios.memory import login, state_file

JOURNAL_NAME = "progress-2.jsonl"
MAX_BYTES = 100_000_000

# Release 0.1.0 kept only a place in each lesson, and counted a lesson as done at these places.
_FIRST_RELEASE_FILE = "lessons.toml"
_FIRST_RELEASE_STEPS = {
    "surprise": 8, "learning-rate": 7, "forgetting": 7, "habit": 6, "errors": 8,
    "planning": 9, "eligibility": 8, "stay": 8, "scale": 7, "estimates": 8,
}  # fmt: skip

Event: TypeAlias = dict[str, Any]  # one line of the journal


class Attempt(NamedTuple):
    """This is one attempt at a question or a goal."""

    result: Literal["right", "wrong", "skipped"]
    ask: str = ""  # as the student saw it, with its numbers
    answer: str = ""  # empty for a goal, and for a skip
    feedback: str = ""


class StudentRule(NamedTuple):
    """These are the equations and values with which a student met a goal."""

    start: str
    trial: str
    values: dict[str, float]


@dataclass
class LessonProgress:
    """This is what one student has done in one lesson."""

    title: str = ""
    steps: int = 0
    exercises: tuple[Exercise, ...] = ()
    place: int = 0  # the step last seen, counted from 0
    ended: bool = False  # whether they have gone past the last step
    done: bool = False  # it stays true, even if the lesson is later rewritten
    attempts: dict[str, list[Attempt]] = field(default_factory=dict)  # by the exercise's key
    rule: StudentRule | None = None  # the last that they typed to meet a goal

    def take_up(self, exercises: Iterable[Exercise]) -> None:
        """Take these as the lesson's exercises, each with the attempts under its former keys."""
        known = {each.key: each.former_keys for each in self.exercises}
        self.exercises = tuple(  # a wording that the file has dropped may be in others' reports
            each._replace(former_keys=tuple(sorted({*known.get(each.key, ()), *each.former_keys})))
            for each in exercises
        )
        new_keys = {old: each.key for each in self.exercises for old in each.former_keys}
        new_keys |= {each.key: each.key for each in self.exercises}  # a key in use stays its own
        attempts, self.attempts = self.attempts, {}
        for key, made in attempts.items():  # they are in the order of their first attempts
            self.attempts.setdefault(new_keys.get(key, key), []).extend(made)

    def state_of(self, exercise: Exercise) -> Literal["done", "skipped", "open"]:
        results = {attempt.result for attempt in self.attempts.get(exercise.key, ())}
        if "right" in results:
            return "done"
        return "skipped" if "skipped" in results else "open"

    def mark_of(self, exercise: Exercise) -> str:
        """Return its state, or `retried` if it was done only after a wrong answer or a skip."""
        state = self.state_of(exercise)
        if state == "done" and self.attempts[exercise.key][0].result != "right":
            return "retried"
        return state

    @property
    def retried(self) -> int:
        """This is the number of exercises that were done, but not at the first try."""
        return sum(self.mark_of(exercise) == "retried" for exercise in self.exercises)

    @property
    def left(self) -> list[Exercise]:
        """These are the exercises that are still to be done."""
        return [exercise for exercise in self.exercises if self.state_of(exercise) != "done"]

    @property
    def state(self) -> Literal["done", "skipped", "started"]:
        if self.done:
            return "done"
        return "skipped" if self.ended else "started"

    @property
    def next_step(self) -> int:
        """This is where to resume: where they stopped, or after the end at the first skip."""
        if not self.ended or self.place < self.steps:
            return self.place
        if self.left and not self.done:
            return self.left[0].step - 1
        return 0


class Journal:
    """The journal records what this user does in lessons, and adds it up as progress."""

    def __init__(self) -> None:
        self.save_error = ""  # why events are waiting, if any are
        # These events are not in the journal yet. They are kept by ID, oldest first.
        self._waiting: dict[str, Event] = {}
        self._copies: dict[str, Path] = {}  # the temporary file of each that has one
        for path in _temporary_copies():
            for event in read_events(path):
                self._waiting[path.stem] = event
                self._copies[path.stem] = path
        self.save()

    def begin(self, lesson: Lesson) -> None:
        """Record that the lesson was opened, and which exercises it has now."""
        self._add(
            lesson,
            "begin",
            title=lesson.title,
            steps=len(lesson.steps),
            # Release 0.2.0 may share this journal, and it reads exactly these three fields.
            exercises=[(each.key, each.step, each.kind) for each in lesson.exercises],
            former_keys={each.key: each.former_keys for each in lesson.exercises},
            key=secrets.token_hex(6),
        )

    def reach(self, lesson: Lesson, place: int) -> None:
        """Record the step on screen, counted from 0. The number of steps stands for the end."""
        self._add(lesson, "reach", place=place)

    def attempt(self, lesson: Lesson, exercise: Exercise, attempt: Attempt) -> None:
        self._add(lesson, "attempt", exercise=exercise.key, attempt=attempt)

    def keep_rule(self, lesson: Lesson, rule: StudentRule) -> None:
        self._add(lesson, "rule", **rule._asdict())

    def key(self) -> str:
        """Return a random code that is the same in all of one student's reports."""
        return next((str(event["key"]) for event in self._events() if "key" in event), "")

    def records(self) -> dict[str, LessonProgress]:
        """Return the progress in each lesson that was begun, by the lesson's name."""
        records = _first_release_records()
        for event in self._events():
            with suppress(KeyError, TypeError, ValueError):  # a damaged event spoils no other
                _apply(event, records.setdefault(event["lesson"], LessonProgress()))
        return records

    @property
    def answers_only_in_memory(self) -> int:
        """This is the number of attempts that would be lost if the app ended now."""
        at_risk = [event for name, event in self._waiting.items() if name not in self._copies]
        return sum(event["event"] == "attempt" for event in at_risk)

    @property
    def has_temporary_copy(self) -> bool:
        """This is true if events are waiting, and the temporary folder has them all."""
        return bool(self._waiting) and self._waiting.keys() == self._copies.keys()

    def save(self) -> bool:
        """Add the waiting events to the journal. On failure, set `save_error` and return False."""
        try:
            for name, event in list(self._waiting.items()):
                _append(event)
                del self._waiting[name]
                if name in self._copies:
                    with suppress(OSError):
                        self._copies.pop(name).unlink()
        except InputError as error:
            self.save_error = str(error)
            self._copy_waiting_events()
            return False
        self.save_error = ""
        return True

    def parting_words(self) -> str:
        """Try once more to save, and return anything that a student who is leaving must know."""
        if self.save():
            return ""
        if self.has_temporary_copy:
            return (
                f"Your answers could not be saved in the usual place. {self.save_error} They are "
                "in a temporary folder, and reward-lab will move them when it can. To keep them "
                "safe now, run: reward-lab learn --report -o FOLDER/NAME.csv"
            )
        return f"Your latest progress in the lessons could not be saved. {self.save_error}"

    def _add(self, lesson: Lesson, kind: str, **facts: object) -> None:
        name = f"{time.time_ns()}-{secrets.token_hex(3)}"  # these sort by age
        event = {"lesson": lesson.name, "event": kind, **facts, "id": name}
        self._waiting[name] = event
        self.save()

    def _copy_waiting_events(self) -> None:
        """Give each event a file of its own, so that two open copies never write the same one."""
        with suppress(InputError, OSError):
            folder = private_folder(_temporary_folder())
            for name, event in self._waiting.items():
                if folder and name not in self._copies:
                    write_text(folder / f"{name}.json", [json.dumps(event)])
                    self._copies[name] = folder / f"{name}.json"

    def _events(self) -> list[Event]:
        """Return each event once, although two open copies may both have added a waiting one."""
        path = state_file(JOURNAL_NAME)
        saved = read_events(path) if path else []
        unique: dict[str, Event] = {}
        for number, event in enumerate([*saved, *self._waiting.values()]):
            unique.setdefault(str(event.get("id", number)), event)  # those of 0.2.0 have no ID
        return list(unique.values())


def _append(event: Event) -> None:
    path = state_file(JOURNAL_NAME)
    if path is None:
        folder = user_state_path("reward-lab")
        raise InputError(f"{folder}: cannot be created, or other users can change it.")
    try:
        with path.open("ab") as file:
            # The line break comes first, so that a line cut short by a full disk spoils no other.
            file.write(f"\n{json.dumps(event)}".encode())
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


def read_events(path: Path) -> list[Event]:
    """Return the file's events, leaving out any line that is damaged."""
    try:
        lines = read_bytes(path, MAX_BYTES).splitlines()
    except InputError:
        return []
    events = []
    for line in lines:
        with suppress(ValueError, RecursionError):
            events.append(json.loads(line))
    return [event for event in events if isinstance(event, dict)]


def _temporary_folder() -> Path:
    """Return the place for waiting events. Each user and each journal has its own."""
    owner = os.fsencode(f"{login()} {user_state_path('reward-lab')}")
    return Path(tempfile.gettempdir()) / f"reward-lab-answers-{zlib.crc32(owner):08x}"


def _temporary_copies() -> list[Path]:
    """Return the files of the events that an earlier run left waiting, oldest first."""
    with suppress(OSError):
        folder = _temporary_folder()
        if folder.exists() and private_folder(folder):
            return sorted(folder.glob("*.json"))
    return []


def _apply(event: Event, record: LessonProgress) -> None:
    match event["event"]:
        case "begin":
            # For a lecturer's own lesson, release 0.1.0 kept a place but not the lesson's length.
            if not record.steps and record.place >= int(event["steps"]):
                record.done = True
            former = dict(event.get("former_keys", {}))
            record.take_up(
                Exercise(str(key), int(step), str(kind), tuple(map(str, former.get(key, ()))))
                for key, step, kind in event["exercises"]
            )
            record.title = str(event["title"])
            record.steps = int(event["steps"])
        case "reach":
            record.place = max(int(event["place"]), 0)
            if record.place >= record.steps:
                record.ended = True
        case "attempt":
            record.attempts.setdefault(event["exercise"], []).append(Attempt(*event["attempt"]))
        case "rule":
            values = {str(name): float(value) for name, value in dict(event["values"]).items()}
            record.rule = StudentRule(str(event["start"]), str(event["trial"]), values)
    is_complete = not record.left if record.exercises else record.ended
    if is_complete:
        record.done = True


def _first_release_records() -> dict[str, LessonProgress]:
    records = {}
    path = state_file(_FIRST_RELEASE_FILE)
    if path and path.exists():
        with suppress(InputError):
            for entry in read_document(path).sections("lessons"):
                name = entry.text("name")
                place = int(entry.number("step", (0, 1e6)))
                if place >= _FIRST_RELEASE_STEPS.get(name, math.inf):
                    records[name] = LessonProgress(ended=True, done=True)
                else:
                    records[name] = LessonProgress(place=place)
    return records
