"""The course is the built-in lessons in their teaching order, with the glossary that they share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.files import read_bytes
from reward_lab.scenarios.document import Section, read_document
from reward_lab.scenarios.lessons.exercises import Exercise, by_any_key, read_exercises

BUILTIN = Path(__file__).parent / "builtin"
# This is the teaching order, and each part takes one class. A lesson's number is only its place
# here, so nothing that is stored, and no lesson's text, may depend on it.
PARTS = {
    "What drives learning": ("surprise", "blocking", "learning-rate", "forgetting", "habit"),
    "Testing a rule": ("choosing", "go-no-go", "your-rule", "what-fails", "dopamine"),
    "Habits and plans": ("errors", "cliff", "devaluation", "planning", "eligibility"),
    "What data can tell": ("stay", "scale", "estimates", "groups"),
}
OWN_PART = "From your lecturer"
# The home must open at once, whatever else is in the folder.
MOST_FILES_SEARCHED, LARGEST_SEARCHED = 50, 300_000  # the size is in bytes


class LessonSummary(NamedTuple):
    """This is what a list of the lessons shows of one, which is known without loading it."""

    number: int | None  # a lecturer's own lesson has none
    name: str  # for a lecturer's own lesson, the full path of its file
    title: str
    about: str  # the question that it takes up, which does not reveal the answer
    corrects: str  # the truth that it ends on
    steps: int
    part: str


def builtin_lessons() -> dict[str, Path]:
    """Return each lesson's file by the lesson's name, in teaching order."""
    return {name: BUILTIN / f"{name}.toml" for names in PARTS.values() for name in names}


def outline() -> list[LessonSummary]:
    """Return the built-in lessons in teaching order."""
    parts = {name: part for part, names in PARTS.items() for name in names}
    return [
        _summary(read_document(path), name, parts[name], number)
        for number, (name, path) in enumerate(builtin_lessons().items(), 1)
    ]


def own_lessons(begun: Iterable[str], folder: Path) -> list[LessonSummary]:
    """Return the lecturers' lessons that were begun and still exist, and those in the folder.

    `begun` holds the names of lessons. A file that is no lesson is passed over.
    """
    paths = [Path(name) for name in begun if Path(name).is_absolute()]
    with suppress(OSError):
        paths += sorted(islice(folder.glob("*.toml"), MOST_FILES_SEARCHED))
    found: dict[str, LessonSummary] = {}
    for path in paths:
        with suppress(InputError, OSError):
            name = str(path.resolve())
            if name not in found and _may_be_lesson(path):
                document = read_document(path)
                if document.sections("steps"):
                    found[name] = _summary(document, name, OWN_PART, None)
    return sorted(found.values(), key=lambda summary: (summary.title.casefold(), summary.name))


def _may_be_lesson(path: Path) -> bool:
    """This spares other files the work of finding their encoding. UTF-16 has zeros in its words."""
    return path.is_file() and b"steps" in read_bytes(path, LARGEST_SEARCHED).replace(b"\0", b"")


def _summary(document: Section, name: str, part: str, number: int | None) -> LessonSummary:
    return LessonSummary(
        number=number,
        name=name,
        title=" ".join(document.text("title").split()) or Path(name).stem,
        about=document.text("about"),
        corrects=document.text("corrects"),
        steps=len(document.sections("steps")),
        part=part,
    )


@cache
def builtin_exercises(lesson: str) -> Mapping[str, Exercise]:
    """Return a built-in lesson's exercises by every key that they have had. Others have none."""
    path = builtin_lessons().get(lesson)
    return by_any_key(read_exercises(read_document(path))) if path else {}


class GlossaryEntry(NamedTuple):
    """This is one term that `?` can define."""

    names: Sequence[str]  # its spellings, of which the first is its heading
    meaning: str


def glossary() -> list[GlossaryEntry]:
    tables = read_document(BUILTIN / "glossary.toml").sections("terms")
    return [GlossaryEntry(t.texts("names"), " ".join(t.text("means").split())) for t in tables]


def terms_in(text: str, own_terms: Mapping[str, str]) -> dict[str, str]:
    """Return the meaning of each term in the text, in the order in which the terms first appear.

    A lesson's own definition replaces the glossary's, and an empty one removes the term.
    """
    own = [GlossaryEntry([name], meaning) for name, meaning in own_terms.items()]
    found: dict[str, tuple[int, str, str]] = {}
    for entry in *own, *glossary():
        matches = [_pattern(name).search(text) for name in entry.names]
        places = [match.start() for match in matches if match]
        if places:
            heading = entry.names[0]
            found.setdefault(heading.lower(), (min(places), heading, entry.meaning))
    return {heading: meaning for _, heading, meaning in sorted(found.values()) if meaning}


def _pattern(name: str) -> re.Pattern[str]:
    """A word matches in any case and in the plural. An abbreviation or a symbol does neither."""
    words = r"\s+".join(map(re.escape, name.split()))
    plural = "s?" if len(name) > 2 else ""
    flags = re.IGNORECASE if name == name.lower() and name.isascii() else re.NOFLAG
    return re.compile(rf"(?<![A-Za-z_']){words}{plural}(?![A-Za-z_])", flags)
