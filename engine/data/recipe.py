"""A recipe holds all that the user has said about how to read their files.

It is made of options, such as `--column reward=gold`, and it is what a scenario saves.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

NONE = "none"  # As a heading, the file has no such column. As a code, no code marks a miss.
OWN = "own"  # As a coding, each person has their own codes for the same options.
BLANK = "empty"  # In --code, this stands for an empty cell.
DAY_FIRST, MONTH_FIRST = "day-first", "month-first"  # As a coding, how dates are written.
NOT = "!"  # After a heading in --where, rows with the value are left out.
EACH_FILE = "file"  # In --within, each file is a condition.
ID_RULES = ("same", "different")


class Option(NamedTuple):
    """One option of a command, such as `--column reward=gold`."""

    kind: Literal[
        "column",
        "missing",
        "code",
        "where",
        "table",
        "ids",
        "encoding",
        "within",
        "set",
        "scenario",
    ]
    value: str
    name: str = ""

    @property
    def words(self) -> list[str]:
        """The words to add to a command. A scenario has none, as it replaces the command's own."""
        if self.kind == "scenario":
            return []
        text = f"{self.name}={self.value}" if self.name else self.value
        return [f"--{self.kind}={text}"] if text.startswith("-") else [f"--{self.kind}", text]


SAME_PERSON, DIFFERENT_PEOPLE = Option("ids", "same"), Option("ids", "different")


def column(name: str, heading: str) -> Option:
    """Return the option `--column name=heading`."""
    return Option("column", heading, name)


def leave_out(heading: str, value: str) -> Option:
    """Return the option `--where heading!=value`."""
    return Option("where", value, heading + NOT)


def setting(name: str, value: object) -> Option:
    """Return the option `--set name=value`."""
    return Option("set", str(value), name)


@dataclass(frozen=True)
class Recipe:
    """The answers to every question so far, as data."""

    columns: Mapping[str, str] = field(default_factory=dict)  # a heading or a formula, by name
    missing: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the codes for a miss
    # The values of the rows to read or, if the heading ends in `NOT`, of the rows to leave out.
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    table: str = ""  # which of a file's tables holds the trials
    ids: str = ""  # one of `ID_RULES`
    # For a column, what its values stand for, each as "gold:1"; or else one of the codings above.
    codes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    encoding: str = ""  # of text files. By default it is detected.
    within: str = ""  # the heading of each person's conditions, or `EACH_FILE`

    def with_options(self, options: Sequence[Option]) -> "Recipe":
        """Return the recipe with these options added."""
        result = self
        for kind, value, name in options:
            if kind == "column":
                result = replace(result, columns={**result.columns, name: value or NONE})
            elif kind == "missing":
                result = replace(result, missing=_added(result.missing, name, value))
            elif kind == "code":
                result = replace(result, codes=_added(result.codes, name, value))
            elif kind == "where":
                result = replace(result, where=_added(result.where, name, value))
            elif kind == "table":
                result = replace(result, table=value)
            elif kind == "ids":
                result = replace(result, ids=value)
            elif kind == "encoding":
                result = replace(result, encoding=value)
            elif kind == "within":
                result = replace(result, within=value)
        return result

    @property
    def options(self) -> list[Option]:
        """The options of a command that give this recipe."""
        options = [column(name, heading) for name, heading in self.columns.items()]
        options += [Option("missing", value, name) for name, value in _pairs(self.missing)]
        options += [Option("code", value, name) for name, value in _pairs(self.codes)]
        options += [Option("where", value, name) for name, value in _pairs(self.where)]
        single = [
            Option("table", self.table),
            Option("ids", self.ids),
            Option("encoding", self.encoding),
            Option("within", self.within),
        ]
        return options + [option for option in single if option.value]


def _pairs(lists: Mapping[str, tuple[str, ...]]) -> list[tuple[str, str]]:
    return [(name, value) for name, values in lists.items() for value in values]


def _added(
    lists: Mapping[str, tuple[str, ...]], name: str, value: str
) -> dict[str, tuple[str, ...]]:
    return {**lists, name: tuple(dict.fromkeys((*lists.get(name, ()), value)))}
