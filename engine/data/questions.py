"""This module holds the questions that a file leaves open, and the options that settle them.

A question has answers, and each answer is some options of a command. All the options that the user
has given make up their `ReadingInstructions`.
"""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from reward_lab.engine.core.errors import InputError

NONE = "none"  # As a heading, the file has no such column. As a code, no code marks a miss.
OWN = "own"  # As a coding, each person has their own codes for the same options.
NOT = "!"  # After a heading in --where, rows with the value are left out.
ID_RULES = ("same", "different")


class Option(NamedTuple):
    """One option of a command, such as `--column reward=gold`."""

    kind: Literal["column", "missing", "code", "where", "table", "ids", "set", "scenario"]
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


class Answer(NamedTuple):
    """One way to read a file: what would be true of it, and the options that say so."""

    meaning: str  # this completes the sentence "If …"
    options: tuple[Option, ...]

    @property
    def scenario(self) -> str:
        """The scenario to use in place of the present one, if there is one."""
        return next((option.value for option in self.options if option.kind == "scenario"), "")

    @property
    def words(self) -> list[str]:
        return [word for option in self.options for word in option.words]

    def __str__(self) -> str:
        remedy = f"use the scenario '{self.scenario}'" if self.scenario else shlex.join(self.words)
        return f"If {self.meaning}: {remedy}"


def answer(meaning: str, *options: Option) -> Answer:
    return Answer(meaning, options)


def miss_answer(name: str, *codes: str) -> Answer:
    """Return the answer that these codes in a column mark missed trials."""
    options = (Option("missing", code, name) for code in codes)
    return answer(f"{' or '.join(codes)} marks a missed trial", *options)


def no_miss_answer(meaning: str, name: str) -> Answer:
    """Return the answer that every value in a column is real."""
    return answer(meaning, Option("missing", NONE, name))


class DataQuestion(InputError):
    """A file can be read once the user has chosen among `answers`. The first is likeliest."""

    def __init__(self, source: str, problem: str, answers: Sequence[Answer]) -> None:
        super().__init__(source, problem, answers)
        self.source, self.problem, self.answers = source, problem, tuple(answers)

    def at(self, place: object) -> "DataQuestion":
        return DataQuestion(self.source, f"{place}: {self.problem}", self.answers)

    def __str__(self) -> str:
        return "\n".join([self.problem, *map(str, self.answers)])


@dataclass(frozen=True)
class ReadingInstructions:
    """All that the user has said about how to read their files."""

    columns: Mapping[str, str] = field(default_factory=dict)  # the heading for each name
    missing: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the codes for a miss
    # The values of the rows to read or, if the heading ends in `NOT`, of the rows to leave out.
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    table: str = ""  # which of a file's tables holds the trials
    ids: str = ""  # one of `ID_RULES`
    # For a column, what its values stand for, each as "gold:1"; or else `OWN` or `NONE`.
    codes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def with_options(self, options: Sequence[Option]) -> "ReadingInstructions":
        """Return the instructions with these options added."""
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
        return result

    @property
    def options(self) -> list[Option]:
        """The options of a command that give these instructions."""
        options = [column(name, heading) for name, heading in self.columns.items()]
        options += [Option("missing", value, name) for name, value in _pairs(self.missing)]
        options += [Option("code", value, name) for name, value in _pairs(self.codes)]
        options += [Option("where", value, name) for name, value in _pairs(self.where)]
        if self.table:
            options.append(Option("table", self.table))
        if self.ids:
            options.append(Option("ids", self.ids))
        return options


def _pairs(lists: Mapping[str, tuple[str, ...]]) -> list[tuple[str, str]]:
    return [(name, value) for name, values in lists.items() for value in values]


def _added(
    lists: Mapping[str, tuple[str, ...]], name: str, value: str
) -> dict[str, tuple[str, ...]]:
    return {**lists, name: tuple(dict.fromkeys((*lists.get(name, ()), value)))}
