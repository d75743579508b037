"""The course is the built-in lessons in their teaching order, with the glossary that they share."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from reward_lab.scenarios.document import read_document

BUILTIN = Path(__file__).parent / "builtin"
# Each part takes one class. A lesson keeps its number wherever it stands.
PARTS = {
    "What drives learning": ("surprise", "blocking", "learning-rate", "forgetting", "habit"),
    "From values to choices": ("choosing", "errors", "planning", "eligibility", "stay"),
    "What a fit can tell": ("scale", "estimates", "your-rule", "groups"),
}


class LessonSummary(NamedTuple):
    """This is what a list of the lessons shows of one, which is known without loading it."""

    number: int
    name: str
    title: str
    about: str  # the question that it takes up, which does not reveal the answer
    corrects: str  # the truth that it ends on
    steps: int
    part: str


def builtin_lessons() -> dict[str, Path]:
    """Return each lesson's file by the lesson's name. `04-habit.toml` is lesson 4, `habit`."""
    return {path.stem.partition("-")[2]: path for path in sorted(BUILTIN.glob("[0-9]*.toml"))}


def lesson_number(path: Path) -> int:
    """Return the number of the built-in lesson in this file."""
    return int(path.stem.partition("-")[0])


def outline() -> list[LessonSummary]:
    """Return the built-in lessons in teaching order."""
    paths, summaries = builtin_lessons(), []
    for part, names in PARTS.items():
        for name in names:
            document = read_document(paths[name])
            summary = LessonSummary(
                number=lesson_number(paths[name]),
                name=name,
                title=document.text("title"),
                about=document.text("about"),
                corrects=document.text("corrects"),
                steps=len(document.sections("steps")),
                part=part,
            )
            summaries.append(summary)
    return summaries


class GlossaryEntry(NamedTuple):
    """This is one term that `?` can define."""

    names: Sequence[str]  # its spellings, of which the first is its heading
    meaning: str


def glossary() -> list[GlossaryEntry]:
    tables = read_document(BUILTIN / "glossary.toml").sections("terms")
    return [GlossaryEntry(t.texts("names"), " ".join(t.text("means").split())) for t in tables]


def terms_in(text: str, own_terms: Mapping[str, str]) -> dict[str, str]:
    """Return the meaning of each term in the text, in the order in which the terms first appear.

    A lesson's own definition replaces the glossary's.
    """
    own = [GlossaryEntry([name], meaning) for name, meaning in own_terms.items()]
    found: dict[str, tuple[int, str, str]] = {}
    for entry in *own, *glossary():
        matches = [_pattern(name).search(text) for name in entry.names]
        places = [match.start() for match in matches if match]
        if places:
            heading = entry.names[0]
            found.setdefault(heading.lower(), (min(places), heading, entry.meaning))
    return {heading: meaning for _, heading, meaning in sorted(found.values())}


def _pattern(name: str) -> re.Pattern[str]:
    """A word matches in any case and in the plural. An abbreviation or a symbol does neither."""
    words = r"\s+".join(map(re.escape, name.split()))
    plural = "s?" if len(name) > 2 else ""
    flags = re.IGNORECASE if name == name.lower() and name.isascii() else re.NOFLAG
    return re.compile(rf"(?<![A-Za-z_']){words}{plural}(?![A-Za-z_])", flags)
