"""What a student has done, kept as a journal that is only ever added to.

So two open copies cannot undo each other, and a first answer stays first.
"""

import json
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.files import read_bytes
from reward_lab.scenarios.document import read_document
from reward_lab.scenarios.lessons.lesson import Exercise, Lesson
from reward_lab.scenarios.memory import state_file

JOURNAL, MAX_BYTES = "progress-2.jsonl", 100_000_000
# The first release kept only a place in each lesson, and counted one as done at these.
_RELEASED_STEPS = {
    "surprise": 8, "learning-rate": 7, "forgetting": 7, "habit": 6, "errors": 8,
    "planning": 9, "eligibility": 8, "stay": 8, "scale": 7, "estimates": 8,
}  # fmt: skip


class Attempt(NamedTuple):
    """At a question or a goal. `answer` is empty for a goal, and for a skip."""

    result: Literal["right", "wrong", "skipped"]
    ask: str = ""  # as the student saw it, with its numbers
    answer: str = ""
    feedback: str = ""


class Rule(NamedTuple):
    start: str
    trial: str
    values: dict[str, float]


@dataclass
class LessonProgress:
    """One student in one lesson."""

    title: str = ""
    steps: int = 0
    exercises: tuple[Exercise, ...] = ()
    place: int = 0  # the step last seen, from 0
    ended: bool = False  # whether they have gone past the last step
    done: bool = False  # it stays so, even if the lesson is later rewritten
    attempts: dict[str, list[Attempt]] = field(default_factory=dict)  # by exercise
    rule: Rule | None = None  # the last that they typed to meet a goal

    def state_of(self, exercise: Exercise) -> Literal["done", "skipped", "open"]:
        results = {attempt.result for attempt in self.attempts.get(exercise.key, ())}
        return "done" if "right" in results else "skipped" if "skipped" in results else "open"

    def mark_of(self, exercise: Exercise) -> str:
        """Its state, but `retried` if it was done only after a wrong answer or a skip."""
        state = self.state_of(exercise)
        is_late = state == "done" and self.attempts[exercise.key][0].result != "right"
        return "retried" if is_late else state

    @property
    def retried(self) -> int:
        return sum(self.mark_of(exercise) == "retried" for exercise in self.exercises)

    @property
    def left(self) -> list[Exercise]:
        return [exercise for exercise in self.exercises if self.state_of(exercise) != "done"]

    @property
    def state(self) -> Literal["done", "skipped", "started"]:
        return "done" if self.done else "skipped" if self.ended else "started"

    @property
    def next_step(self) -> int:
        """Where to resume: after the end, at the first thing left undone."""
        if self.ended and self.place >= self.steps:
            return self.left[0].step - 1 if self.left and not self.done else 0
        return self.place


class Journal:
    """With nowhere safe to keep it, it lasts as long as the app."""

    def __init__(self) -> None:
        self._unsaved: list[dict[str, Any]] = []

    def begin(self, lesson: Lesson) -> None:
        self._add(
            lesson,
            "begin",
            title=lesson.title,
            steps=len(lesson.steps),
            exercises=lesson.exercises,
            key=secrets.token_hex(6),
        )

    def reach(self, lesson: Lesson, place: int) -> None:
        """A step counted from 0, or with the number of steps, the end."""
        self._add(lesson, "reach", place=place)

    def attempt(self, lesson: Lesson, exercise: Exercise, attempt: Attempt) -> None:
        self._add(lesson, "attempt", exercise=exercise.key, attempt=attempt)

    def keep_rule(self, lesson: Lesson, rule: Rule) -> None:
        self._add(lesson, "rule", **rule._asdict())

    def key(self) -> str:
        """Random, and the same in all of one student's reports."""
        return next((str(event["key"]) for event in self._events() if "key" in event), "")

    def records(self) -> dict[str, LessonProgress]:
        records = _released_records()
        for event in self._events():
            with suppress(KeyError, TypeError, ValueError):
                _apply(records.setdefault(event["lesson"], LessonProgress()), event)
        return records

    def _add(self, lesson: Lesson, kind: str, **facts: object) -> None:
        # The break comes first, so that a line cut short by a full disk spoils no other.
        line = "\n" + json.dumps({"lesson": lesson.name, "event": kind, **facts})
        if path := state_file(JOURNAL):
            with suppress(OSError), path.open("ab", buffering=0) as file:
                if file.write(line.encode()) == len(line):
                    return
        self._unsaved.append(json.loads(line))

    def _events(self) -> list[dict[str, Any]]:
        events, content = [], b""
        if path := state_file(JOURNAL):
            with suppress(InputError):
                content = read_bytes(path, MAX_BYTES)
        for line in content.splitlines():
            with suppress(ValueError, RecursionError):
                events.append(json.loads(line))
        return [event for event in events if isinstance(event, dict)] + self._unsaved


def _apply(record: LessonProgress, event: dict[str, Any]) -> None:
    match event["event"]:
        case "begin":
            # The first release marked a lecturer's own lesson as done by its place alone.
            record.done |= not record.steps and record.place >= int(event["steps"])
            entries = event["exercises"]
            record.exercises = tuple(Exercise(str(a), int(b), str(c)) for a, b, c in entries)
            record.title, record.steps = str(event["title"]), int(event["steps"])
        case "reach":
            record.place = max(int(event["place"]), 0)
            record.ended |= record.place >= record.steps
        case "attempt":
            record.attempts.setdefault(event["exercise"], []).append(Attempt(*event["attempt"]))
        case "rule":
            values = {str(name): float(value) for name, value in dict(event["values"]).items()}
            record.rule = Rule(str(event["start"]), str(event["trial"]), values)
    record.done |= not record.left if record.exercises else record.ended


def _released_records() -> dict[str, LessonProgress]:
    records = {}
    if (path := state_file("lessons.toml")) and path.exists():
        with suppress(InputError):
            for entry in read_document(path).sections("lessons"):
                name, place = entry.text("name"), int(entry.number("step", (0, 1e6)))
                done = place >= _RELEASED_STEPS.get(name, 1e7)
                records[name] = LessonProgress(place=0 if done else place, ended=done, done=done)
    return records
