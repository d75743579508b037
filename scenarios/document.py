"""This module reads a TOML file key by key, so that every complaint gives its line and key."""

import itertools
import os
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reward_lab.engine.core.errors import InputError, shown, unknown
from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.files import as_text, on_read, read_bytes
from reward_lab.engine.core.parameters import HUGE, Range, checked_number

MAX_NAME = 60
FORMAT = 1  # the version of the file format, which every file states
MAX_BYTES = 32_000_000  # room for a list of a million rewards
MAX_KEY_PARTS = 16  # tomllib's memory grows with the square of this
MAX_ENTRIES = 300_000  # keys, tables and lists, each of which can take it a kilobyte
_LONGEST_FILE_NAME = 200  # asking the system about a much longer one is an error
_SEARCHED_FOR_HINTS = 500  # characters of a line
# A bare or quoted part of a dotted key.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
# Each pattern finds something that would exhaust the parser.
_TOO_LARGE = {
    rf"\.(?:{_KEY_PART}\.){{{MAX_KEY_PARTS - 2}}}{_KEY_PART}[.=\]]": (
        f"a key of more than {MAX_KEY_PARTS - 1} dotted parts"
    ),
    r"\b(?:0[xob]\w{200}|\d[\d_]{300})": "a number too long to read",
}
_CAPTIONS = ("title", "description", "label", "text")
# The first pattern that a line with bad syntax matches gives the hint.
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
    """A section is one table of a document, whose keys match in any letter case.

    Each method that returns a value refuses one of the wrong kind, and says where it is.
    """

    source: str  # the file's name
    document: str  # its whole text, in which a complaint's line is looked up
    path: tuple[str, ...]  # the keys that lead here, with "#2" for a list's second table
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
            parts = self.source, f"line {line}" if line else "", name
            place = ", ".join(part for part in parts if part)
            message = str(error).removeprefix(f"{key}: ")  # the place already names the key
            raise InputError(f"{place}: {message}") from None

    def allow(self, *keys: str) -> None:
        """Refuse any key but these."""
        for key in self.content:
            if key not in keys:
                with self.at(key):
                    raise unknown("key", key, keys)

    def require(self, *keys: str) -> None:
        """Refuse a table that lacks one of these keys."""
        for key in keys:
            if key not in self:
                with self.at():
                    raise InputError(f"the key '{key}' is missing.")

    def limit_entries(self, limits: Mapping[str, int]) -> None:
        """Refuse a list or a table that has more entries than its key's limit."""
        for key, most in limits.items():
            entries = self.content.get(key)
            if isinstance(entries, list | dict) and len(entries) > most:
                with self.at(key):
                    raise InputError(f"found {len(entries):,}; the limit is {most}.")

    def own_name(self, default: str) -> str:
        """Return `name`, from its first letter or digit. It heads columns and starts options."""
        return re.sub(r"^\W+", "", harmless(self.text("name", default)))[:MAX_NAME]

    def _typed(self, key: str, kind: type, default: object, allowed: str) -> Any:
        value = self.content.get(key, default)
        if not isinstance(value, kind):
            with self.at(key):
                raise InputError(f"found {shown(value)}; allowed is {allowed}.")
        return value

    def text(self, key: str, default: str = "") -> str:
        return self._without_null(key, self._typed(key, str, default, "text in quotation marks"))

    def _without_null(self, key: str, text: str) -> str:
        """Refuse a null character outside a caption, as other text may be a file's name."""
        if "\0" in text and key not in _CAPTIONS:
            with self.at(key):
                raise InputError("has the character \\u0000. Take it out.")
        return text

    def flag(self, key: str, default: bool) -> bool:
        return bool(self._typed(key, bool, default, "true or false"))

    def choice(self, key: str, options: Sequence[str], default: str = "") -> str:
        """Return the key's text in lower case, which must be one of the options."""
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
        """Return a list of exactly `count` numbers or, if that is 0, of one or more."""
        allowed = f"a list of {count or 'one or more'} numbers"
        items = self._typed(key, list, None, allowed)
        with self.at(key):
            if not items or (count and len(items) != count):
                raise InputError(f"found {shown(items)}; allowed is {allowed}.")
            return tuple(checked_number(item, valid) for item in items)

    def texts(self, key: str) -> tuple[str, ...]:
        """Return a list of texts. One text alone counts as a list."""
        items = self.content.get(key, [])
        items = [items] if isinstance(items, str) else items
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            with self.at(key):
                raise InputError(
                    f'found {shown(items)}; allowed is a list of texts, such as ["a"].'
                )
        return tuple(self._without_null(key, item) for item in items)

    def section(self, key: str) -> "Section":
        """Return the table under a key, which is empty if the key is absent."""
        return self.below((key,), self._typed(key, dict, {}, f"a table, such as [{key}]"))

    def cased(self, key: str) -> "Section":
        """Return a table whose keys are a user's own names, in which letter case counts."""
        content = self._typed(key, dict, {}, f"a table, such as [{key}]")
        return replace(self, path=(*self.path, key), content=content)

    def sections(self, key: str) -> list["Section"]:
        """Return the tables headed [[key]]."""
        items = self.content.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            with self.at(key):
                raise InputError(f"found {shown(items)}; allowed are tables headed [[{key}]].")
        return [self.below((key, f"#{number}"), item) for number, item in enumerate(items, 1)]

    def flat(self) -> "Section":
        """Return the table with `wm.phi` as one key, however it was written."""
        content: dict[str, Any] = {}
        for key, value in self.content.items():
            if isinstance(value, dict) and value:
                content |= {f"{key}.{inner}": item for inner, item in value.items()}
            else:
                content[key] = value
        return replace(self, content=content)

    def below(self, steps: tuple[str, ...], content: dict[str, Any]) -> "Section":
        """Return the content as a section at these steps below this one."""
        lowered = {key.lower(): value for key, value in content.items()}
        section = replace(self, path=(*self.path, *steps), content=lowered)
        if len(lowered) < len(content):
            with section.at():
                raise InputError("a key is given twice, in different letter case.")
        return section


def is_file_name(name: str, folder: Path) -> bool:
    """Return whether a name that is no built-in's stands for a file, and is not a slip."""
    return (
        "." in name or "/" in name or (len(name) < _LONGEST_FILE_NAME and (folder / name).is_file())
    )


@contextmanager
def opening_no_file() -> Iterator[None]:
    """Refuse to read any file inside this block, except the built-in scenarios and learners."""

    def refuse(path: Path) -> None:
        if not Path(os.path.normpath(path)).is_relative_to(Path(__file__).parent):
            raise InputError(f"{shown(path.name)} is a file. Only a built-in can be named here.")

    earlier = on_read.set(refuse)
    try:
        yield
    finally:
        on_read.reset(earlier)


def read_document(path: Path) -> Section:
    """Return the top table of a TOML file in any common encoding."""
    content = read_bytes(path, MAX_BYTES)
    # A built-in's encoding is known, and the first chart should not wait for the detector to load.
    is_builtin = path.is_relative_to(Path(__file__).parent)
    return parse_document(content.decode() if is_builtin else as_text(content, path), str(path))


def parse_document(text: str, path: str, loads: Callable[[str], Any] = tomllib.loads) -> Section:
    """Return the top table of a text that states our `FORMAT`. Messages call it `path`."""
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
    # Each key, table and list has an equals sign, an opening bracket or a key's dot.
    entries = re.finditer(rf"[=\[{{]|\.(?={_KEY_PART}[.=\]])", text)
    if next(itertools.islice(entries, MAX_ENTRIES, None), None):
        raise InputError(f"{path}: has more than {MAX_ENTRIES:,} keys, tables and lists.")


def _syntax_message(error: str, text: str) -> str:
    """Return the parser's complaint, with the line that it is about and any hint."""
    if place := re.search(r"at line (\d+)", error):
        line = text.split("\n")[int(place[1]) - 1]
    else:  # the text ended too soon
        line = text.rstrip().split("\n")[-1]
    message = f"is not valid TOML. {error}, in {shown(line.strip())}."
    for pattern, hint in _SYNTAX_HINTS.items():
        if re.search(pattern, line[:_SEARCHED_FOR_HINTS]):
            return f"{message} {hint}"
    return message


def _line_of(document: str, path: tuple[str, ...]) -> int:
    """Return the number of the line that leads furthest along the path, or 0 if none does."""
    best, best_depth = 0, 0
    for number, here in _paths_by_line(document):
        if len(here) > best_depth and here == path[: len(here)]:
            best, best_depth = number, len(here)
    return best


def _paths_by_line(document: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yield the line number and path of each header and key, as tomllib keeps no positions."""
    table: list[str] = []
    tables_so_far: Counter[str] = Counter()  # under each [[header]]
    for number, line in enumerate(document.lower().replace('"', "").split("\n"), 1):
        if header := re.match(r"\s*(?P<brackets>\[\[?)(?P<name>[\w. -]+)\]", line):
            name = header["name"].strip()
            if header["brackets"] == "[[":
                tables_so_far[name] += 1
            table, parts = [], name.split(".")
            for depth, part in enumerate(parts, 1):
                table.append(part)
                if count := tables_so_far[".".join(parts[:depth])]:
                    table.append(f"#{count}")
            yield number, tuple(table)
        elif key := re.match(r"\s*(?P<name>[\w.-]+)\s*=", line):
            yield number, (*table, *key["name"].split("."))


def one_line(text: str) -> str:
    """Return a file's text with no line breaks, and with nothing that could control a terminal."""
    return harmless(" ".join(text.split()))
