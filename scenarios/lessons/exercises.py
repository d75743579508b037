"""An exercise is a question or a goal, as saved progress and reports know it.

They know it by its `name`. An exercise with no name is known by a code that comes from its wording,
as every exercise was up to release 0.2.0. A named exercise keeps the codes of its wordings, so that
the answers that were stored under those are still found.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from reward_lab.engine.core.errors import InputError, shown
from reward_lab.scenarios.document import Section

LONGEST_NAME = 40
MAX_WORDINGS = 20  # earlier ones, of one exercise
_NAME = re.compile(rf"[a-z][a-z0-9_-]{{0,{LONGEST_NAME - 1}}}")
_CODE = re.compile("x[0-9a-f]{8}")


class Exercise(NamedTuple):
    """This is how saved progress and reports refer to a question or a goal."""

    key: str  # its name, or else the code of its wording. It never depends on its place
    step: int  # counted from 1
    kind: str  # question or goal
    former_keys: tuple[str, ...] = ()  # under which answers to it may have been stored


def read_exercises(lesson: Section) -> tuple[Exercise, ...]:
    """Return the exercises in a lesson's file, without loading the scenarios of its steps."""
    times_asked: Counter[str] = Counter()  # two steps may ask in the same words

    def code(wording: str) -> str:
        wording = " ".join(wording.split())
        times_asked[wording] += 1
        numbered = f"{wording} {times_asked[wording]}"
        return f"x{zlib.crc32(numbered.encode(errors='replace')):08x}"

    exercises: list[Exercise] = []
    for number, step in enumerate(lesson.sections("steps"), 1):
        for kind in "question", "goal":
            if kind in step:
                table = step.section(kind)
                keys = [code(wording) for wording in _wordings(table)]
                if "name" in table:
                    keys.insert(0, _read_name(table, exercises))
                exercises.append(Exercise(keys[0], number, kind, tuple(keys[1:])))
    return tuple(exercises)


def by_any_key(exercises: Iterable[Exercise]) -> dict[str, Exercise]:
    """Return each exercise under its key, and under each of its former keys."""
    return {key: each for each in exercises for key in (each.key, *each.former_keys)}


def _wordings(table: Section) -> list[str]:
    """Return what the exercise asks now, and then what it asked before."""
    earlier = table.texts("was")
    if len(earlier) > MAX_WORDINGS:
        with table.at("was"):
            raise InputError(f"found {len(earlier):,} wordings; allowed are {MAX_WORDINGS}.")
    return list(dict.fromkeys([table.text("ask"), *earlier]))


def _read_name(table: Section, earlier: Iterable[Exercise]) -> str:
    name = table.text("name")
    with table.at("name"):
        if not _NAME.fullmatch(name) or _CODE.fullmatch(name):
            raise InputError(
                f"found {shown(name)}; allowed are up to {LONGEST_NAME} small letters, digits, - "
                "and _, with a letter first, as in 'first-guess'."
            )
        for other in earlier:
            if other.key == name:
                raise InputError(f"step {other.step} has the name {shown(name)} too. Change one.")
    return name
