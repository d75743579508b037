"""What the words and signs on a lesson's screen mean."""

import re
from collections.abc import Mapping

from reward_lab.scenarios.document import read_document
from reward_lab.scenarios.lessons.course import BUILTIN


def glossary() -> dict[tuple[str, ...], str]:
    """By a term's spellings, of which the first is its heading."""
    entries = read_document(BUILTIN / "glossary.toml").sections("terms")
    return {entry.texts("names"): " ".join(entry.text("means").split()) for entry in entries}


def terms_in(text: str, own: Mapping[str, str]) -> dict[str, str]:
    """Those that the text uses, in the order in which it does. A lesson's own come first."""
    found: dict[str, tuple[int, str, str]] = {}
    for names, meaning in (*(((name,), m) for name, m in own.items()), *glossary().items()):
        places = [match.start() for name in names if (match := _pattern(name).search(text))]
        if places:
            found.setdefault(names[0].lower(), (min(places), names[0], meaning))
    return {name: meaning for _, name, meaning in sorted(found.values())}


def _pattern(name: str) -> re.Pattern[str]:
    """An abbreviation matches in its own case only, and a word in its plural too."""
    words = r"\s+".join(map(re.escape, name.split()))
    flags = re.IGNORECASE if name == name.lower() and name.isascii() else re.NOFLAG
    return re.compile(rf"(?<![A-Za-z_']){words}{'s?' * (len(name) > 2)}(?![A-Za-z_])", flags)
