"""What a file leaves open, and the answers that settle it."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from reward_lab.engine.core.errors import InputError

NONE = "none"  # as a heading, the file has no such column; as a code, none marks a miss
OWN = "own"  # as a coding, each person has their own codes for the same options
ID_RULES = ("same", "different")


class Option(NamedTuple):
    """One option of a command, such as `--column reward=gold`."""

    kind: Literal["column", "missing", "code", "where", "table", "ids", "set", "scenario"]
    value: str
    name: str = ""

    @property
    def words(self) -> list[str]:
        if self.kind == "scenario":
            return []
        text = f"{self.name}={self.value}" if self.name else self.value
        return [f"--{self.kind}={text}"] if text.startswith("-") else [f"--{self.kind}", text]


def column(name: str, heading: str) -> Option:
    return Option("column", heading, name)


class Answer(NamedTuple):
    meaning: str  # completes "If …"
    options: tuple[Option, ...]

    @property
    def scenario(self) -> str:
        return next((option.value for option in self.options if option.kind == "scenario"), "")

    @property
    def words(self) -> list[str]:
        return [word for option in self.options for word in option.words]

    def __str__(self) -> str:
        remedy = f"use the scenario '{self.scenario}'" if self.scenario else shlex.join(self.words)
        return f"If {self.meaning}: {remedy}"


def answer(meaning: str, *options: Option) -> Answer:
    return Answer(meaning, options)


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

    columns: Mapping[str, str] = field(default_factory=dict)
    missing: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # A heading that ends in "!" lists the values to leave out.
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    table: str = ""
    ids: str = ""
    # For a column, what its values stand for, each as "gold:1"; or else `OWN` or `NONE`.
    codes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def given(self, options: Sequence[Option]) -> "ReadingInstructions":
        guide = self
        for kind, value, name in options:
            if kind == "column":
                guide = replace(guide, columns={**guide.columns, name: value or NONE})
            elif kind == "missing":
                guide = replace(guide, missing=_added(guide.missing, name, value))
            elif kind == "code":
                guide = replace(guide, codes=_added(guide.codes, name, value))
            elif kind == "where":
                guide = replace(guide, where=_added(guide.where, name, value))
            elif kind == "table":
                guide = replace(guide, table=value)
            elif kind == "ids":
                guide = replace(guide, ids=value)
        return guide

    @property
    def options(self) -> list[Option]:
        return [
            *(column(name, heading) for name, heading in self.columns.items()),
            *(Option("missing", v, name) for name, values in self.missing.items() for v in values),
            *(Option("code", v, name) for name, values in self.codes.items() for v in values),
            *(Option("where", v, name) for name, values in self.where.items() for v in values),
            *([Option("table", self.table)] if self.table else []),
            *([Option("ids", self.ids)] if self.ids else []),
        ]


def _added(
    lists: Mapping[str, tuple[str, ...]], name: str, value: str
) -> dict[str, tuple[str, ...]]:
    return {**lists, name: tuple(dict.fromkeys((*lists.get(name, ()), value)))}
