"""The built-in lessons: their numbers, and the order in which to take them."""

from pathlib import Path
from typing import NamedTuple

from reward_lab.scenarios.document import read_document

BUILTIN = Path(__file__).parent / "builtin"
# One part is one class. A lesson keeps its number wherever it stands.
PARTS = {
    "What drives learning": ("surprise", "blocking", "learning-rate", "forgetting", "habit"),
    "From values to choices": ("choosing", "errors", "planning", "eligibility", "stay"),
    "What a fit can tell": ("scale", "estimates", "your-rule", "groups"),
}


class Entry(NamedTuple):
    number: int
    name: str
    title: str
    about: str  # the question that it takes up, which gives nothing away
    corrects: str
    steps: int
    part: str


def builtin_lessons() -> dict[str, Path]:
    """By number, which their file names give."""
    return {path.stem.partition("-")[2]: path for path in sorted(BUILTIN.glob("[0-9]*.toml"))}


def outline() -> list[Entry]:
    """In teaching order."""
    paths, entries = builtin_lessons(), []
    for part, names in PARTS.items():
        for name in filter(paths.__contains__, names):
            top, number = read_document(paths[name]), int(paths[name].stem.partition("-")[0])
            texts = top.text("title"), top.text("about"), top.text("corrects")
            entries.append(Entry(number, name, *texts, len(top.sections("steps")), part))
    return entries
