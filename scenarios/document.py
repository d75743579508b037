"""Reading a TOML file key by key, so that every complaint says where."""

import itertools
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reward_lab.engine.core.errors import InputError, shown, unknown
from reward_lab.engine.core.files import as_text, read_bytes
from reward_lab.engine.core.parameters import HUGE, Range, checked_number

FORMAT = 1
MAX_BYTES = 32_000_000  # room for a list of a million rewards
MAX_KEY_PARTS = 16  # tomllib's memory grows with the square of this
MAX_ENTRIES = 300_000  # keys, tables and lists, each of which can take it a kilobyte
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_TOO_LARGE = {
    rf"\.(?:{_KEY_PART}\.){{{MAX_KEY_PARTS - 2}}}{_KEY_PART}[.=\]]": (
        f"a key of more than {MAX_KEY_PARTS - 1} dotted parts"
    ),
    r"\b(?:0[xob]\w{200}|\d[\d_]{300})": "a number too long to read",
}
_CAPTIONS = ("title", "description", "label", "text")
_SYNTAX_HINTS = {
    "\xa0": "The line has a non-breaking space. Type it again.",
    r"""^\s*[^\s"'#=]*[^\x00-\x7f][^\s=]*\s*=""": 'Put such a name in quotation marks: "α" = 0.3.',
    r"=\s*-?\d+,\d": "Write decimals with a point, as in 0.5.",
    r"[=\[,]\s*-?\.\d": "Put a 0 before the point, as in 0.5.",
    "[“”‘’]": 'Use straight quotation marks (").',
    r"=\s*(True|TRUE|False|FALSE)": "Write true and false in lower case.",
    r"=\s*[^\W\d]": 'Put text in quotation marks, as in title = "Mine".',
    r'"[^"]*\\': "Write a path with / in place of \\.",
    r"^[^=\[]*$": "Each line is key = value. Start a comment with #.",
}


@dataclass(frozen=True)
class Section:
    """One table of a document. Keys match in any letter case."""

    source: str
    document: str
    path: tuple[str, ...]
    content: dict[str, Any]

    def __contains__(self, key: str) -> bool:
        return key in self.content

    @contextmanager
    def at(self, key: str = "") -> Iterator[None]:
        """Say where any InputError raised inside comes from."""
        try:
            yield
        except InputError as error:
            path = (*self.path, *key.split(".")) if key else self.path
            line = _line_of(self.document, tuple(step.lower() for step in path))
            name = re.sub(r"\.#(\d+)", r"[\1]", ".".join(path))
            place = ", ".join(filter(None, (self.source, f"line {line}" if line else "", name)))
            raise InputError(f"{place}: {str(error).removeprefix(f'{key}: ')}") from None

    def allow(self, *keys: str) -> None:
        for key in self.content:
            if key not in keys:
                with self.at(key):
                    raise unknown("key", key, keys)

    def require(self, *keys: str) -> None:
        for key in keys:
            if key not in self:
                with self.at():
                    raise InputError(f"the key '{key}' is missing.")

    def _typed(self, key: str, kind: type, default: object, allowed: str) -> Any:
        value = self.content.get(key, default)
        if not isinstance(value, kind):
            with self.at(key):
                raise InputError(f"found {shown(value)}; allowed is {allowed}.")
        return value

    def text(self, key: str, default: str = "") -> str:
        return self._whole(key, self._typed(key, str, default, "text in quotation marks"))

    def _whole(self, key: str, text: str) -> str:
        """Any text but a caption may name a file, and no file's name holds a null."""
        if "\0" in text and key not in _CAPTIONS:
            with self.at(key):
                raise InputError("has the character \\u0000. Take it out.")
        return text

    def flag(self, key: str, default: bool) -> bool:
        return bool(self._typed(key, bool, default, "true or false"))

    def choice(self, key: str, options: Sequence[str], default: str = "") -> str:
        value = self.text(key, default).strip().lower()
        if key in self and value not in options:
            with self.at(key):
                raise unknown(key, value, options)
        return value

    def number(
        self, key: str, valid: Range = (-HUGE, HUGE), default: float = 0, integer: bool = False
    ) -> float:
        with self.at(key):
            return checked_number(self.content.get(key, default), valid, integer)

    def numbers(self, key: str, valid: Range, count: int = 0) -> tuple[float, ...]:
        allowed = f"a list of {count or 'one or more'} numbers"
        items = self._typed(key, list, None, allowed)
        with self.at(key):
            if not items or (count and len(items) != count):
                raise InputError(f"found {shown(items)}; allowed is {allowed}.")
            return tuple(checked_number(item, valid) for item in items)

    def texts(self, key: str) -> tuple[str, ...]:
        items = self.content.get(key, [])
        items = [items] if isinstance(items, str) else items
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            with self.at(key):
                raise InputError(
                    f'found {shown(items)}; allowed is a list of texts, such as ["a"].'
                )
        return tuple(self._whole(key, item) for item in items)

    def section(self, key: str) -> "Section":
        return self.below((key,), self._typed(key, dict, {}, f"a table, such as [{key}]"))

    def cased(self, key: str) -> "Section":
        """A table whose keys are a user's own names, in which letter case counts."""
        content = self._typed(key, dict, {}, f"a table, such as [{key}]")
        return replace(self, path=(*self.path, key), content=content)

    def sections(self, key: str) -> list["Section"]:
        items = self.content.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            with self.at(key):
                raise InputError(f"found {shown(items)}; allowed are tables headed [[{key}]].")
        return [self.below((key, f"#{number}"), item) for number, item in enumerate(items, 1)]

    def flat(self) -> "Section":
        """With `wm.phi` as one key, however it was written."""
        content: dict[str, Any] = {}
        for key, value in self.content.items():
            is_group = isinstance(value, dict) and value
            content |= {f"{key}.{k}": v for k, v in value.items()} if is_group else {key: value}
        return replace(self, content=content)

    def below(self, steps: tuple[str, ...], content: dict[str, Any]) -> "Section":
        lowered = {key.lower(): value for key, value in content.items()}
        section = replace(self, path=(*self.path, *steps), content=lowered)
        if len(lowered) < len(content):
            with section.at():
                raise InputError("a key is given twice, in different letter case.")
        return section


def read_document(path: Path) -> Section:
    content = read_bytes(path, MAX_BYTES)
    # A built-in's encoding is known, and the first chart should not wait for the detector to load.
    is_builtin = path.is_relative_to(Path(__file__).parent)
    return parse_document(content.decode() if is_builtin else as_text(content, path), str(path))


def parse_document(text: str, path: str, loads: Callable[[str], Any] = tomllib.loads) -> Section:
    _refuse_if_too_large(text, path)
    try:
        content = loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {_syntax_message(str(error), text)}") from None
    except (RecursionError, ValueError):
        content = None
    if not isinstance(content, dict):
        raise InputError(f"{path}: has a value that is damaged, too long or too deeply nested.")
    top = Section(path, text, (), {}).below((), content)
    with top.at("format"):
        if "format" not in top:
            raise InputError(f"is missing. Begin the file with the line: format = {FORMAT}")
        if top.content["format"] != FORMAT or top.content["format"] is True:
            found = shown(top.content["format"])
            raise InputError(f"found {found}; this release of reward-lab reads format {FORMAT}.")
    return top


def _refuse_if_too_large(text: str, path: str) -> None:
    for pattern, fault in _TOO_LARGE.items():
        if found := re.search(pattern, text):
            line = text.count("\n", 0, found.start()) + 1
            raise InputError(f"{path}, line {line}: has {fault}.")
    entries = re.finditer(rf"[=\[{{]|\.(?={_KEY_PART}[.=\]])", text)
    if next(itertools.islice(entries, MAX_ENTRIES, None), None):
        raise InputError(f"{path}: has more than {MAX_ENTRIES:,} keys, tables and lists.")


def _syntax_message(error: str, text: str) -> str:
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    hint = next((hint for sign, hint in _SYNTAX_HINTS.items() if re.search(sign, line[:500])), "")
    return f"is not valid TOML. {error}, in {shown(line.strip())}. {hint}".strip()


def _line_of(document: str, path: tuple[str, ...]) -> int:
    """The line that shares the longest start with the path, or 0. tomllib keeps no positions."""
    table: list[str] = []
    arrays: Counter[str] = Counter()
    best, best_depth = 0, 0
    for number, line in enumerate(document.lower().replace('"', "").split("\n"), 1):
        if header := re.match(r"\s*(\[\[?)([\w. -]+)\]", line):
            name, table = header[2].strip(), []
            arrays[name] += header[1] == "[["
            for part in name.split("."):
                table.append(part)
                if count := arrays[".".join(step for step in table if step[:1] != "#")]:
                    table.append(f"#{count}")
            here = table
        elif key := re.match(r"\s*([\w.-]+)\s*=", line):
            here = table + key[1].split(".")
        else:
            continue
        if len(here) > best_depth and tuple(here) == path[: len(here)]:
            best, best_depth = number, len(here)
    return best
