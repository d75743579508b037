"""Trials of one or more people or simulated agents, in the model's own coding."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.errors import InputError, unknown
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array


class Scale(NamedTuple):
    """The range of the rewards. Rare rewards may lie outside it."""

    low: float = 0.0
    high: float = 1.0

    @property
    def midpoint(self) -> float:
        """Values start here unless they are set, and a reward above it is a win."""
        return (self.low + self.high) / 2

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def has_both_signs(self) -> bool:
        return self.low < 0 < self.high

    def holds(self, other: "Scale") -> bool:
        return self.low <= other.low and other.high <= self.high

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


class SignedScale(Scale):
    """A scale of gains and losses, whose midpoint is 0 however far its two ends reach."""

    __slots__ = ()

    @property
    def midpoint(self) -> float:
        return 0.0


class Fact(NamedTuple):
    """One line of the account of how data were read."""

    topic: str
    text: str
    doubtful: bool = False  # the file did not prove it

    def __str__(self) -> str:
        return f"{self.topic}: {self.text}."


class Origin(NamedTuple):
    """Where one person's trials came from."""

    id: str  # as the file has it
    file: str  # empty unless there were several
    traits: Mapping[str, str]  # by heading, each column that holds one value for this person


def record(**fields: object) -> np.dtype[np.void]:
    """A record type with named fields. Kernels and screens both read it by name."""
    return np.dtype(list(fields.items()), align=True)


def input_field(name: str) -> str:
    """Where rows keep one of a learner's [inputs]. No task's field has such a name."""
    return f"[{name}]"


def blank_rows(shape: int | tuple[int, ...], dtype: np.dtype[np.void]) -> Array:
    """Rows in which nothing is known yet: −1 for a code, NaN for a number."""
    blank: Array = np.zeros(1, dtype)
    for name in dtype.names or ():
        if name not in ("trial", "missed", "fresh", "probe"):
            blank[name] = np.nan if dtype[name].base.kind == "f" else -1
    return tiled(blank, int(np.prod(shape))).reshape(shape)


def tiled(rows: Array, copies: int = 1) -> Array:
    """Copies of the rows, end to end. Made as bytes, many times faster than field by field."""
    return np.tile(np.ascontiguousarray(rows).view(np.uint8), copies).view(rows.dtype)


@dataclass(frozen=True, eq=False)
class Dataset:
    rows: Array  # one record per trial, each person's together and in order
    starts: Array  # person i has rows[starts[i]:starts[i + 1]]
    people: Sequence[str]
    scale: Scale
    account: tuple[Fact, ...] = ()  # how the files were read
    options: int = 0  # actions to choose among, or cues; 0 where the task fixes it
    origins: Mapping[str, Origin] = field(default_factory=dict)  # by person, if read from files
    findings: tuple[Finding, ...] = ()  # what is wrong with the files, found while reading them
    scale_is_confirmed: bool = False  # the user said that everyone was paid in the same unit

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(map(str, self.account))

    def identities(self, people: Sequence[str] | None = None) -> dict[str, Array]:
        """The columns that say who is who in an export: `participant`, and `file` if several."""
        people = self.people if people is None else people
        columns = {"participant": np.array(people, object)}
        if self.origins and next(iter(self.origins.values())).file:
            columns["file"] = np.array([self.origins[name].file for name in people], object)
        return columns

    def rows_of(self, person: int) -> Array:
        return self.rows[self.starts[person] : self.starts[person + 1]]

    def between(self, first: int, stop: int) -> "Dataset":
        starts = self.starts[first : stop + 1]
        rows = self.rows[starts[0] : starts[-1]]
        return replace(self, rows=rows, starts=starts - starts[0], people=self.people[first:stop])

    def picked(self, people: Iterable[int]) -> "Dataset":
        parts = {self.people[person]: self.rows_of(person) for person in people}
        rows = np.concatenate([own.view(np.uint8) for own in parts.values()]).view(self.rows.dtype)
        starts = np.cumsum([0, *map(len, parts.values())])
        return replace(self, rows=rows, starts=starts, people=list(parts))

    def only(self, person: int) -> "Dataset":
        return self.between(person, person + 1)

    def index(self, participant: str) -> int:
        if participant not in self.people:
            raise unknown("participant", participant, self.people)
        return self.people.index(participant)

    def nearest(self, trial: int | None) -> int:
        """The index of that trial or the next that exists. None stands for trial 0."""
        numbers = self.rows["trial"]
        return int(
            np.searchsorted(numbers, min(max(trial or 0, int(numbers[0])), int(numbers[-1])))
        )

    def index_of(self, trial: int) -> int:
        numbers, index = self.rows["trial"], self.nearest(trial)
        if int(numbers[index]) != trial:
            raise InputError(
                f"there is no trial {trial}; they run from {numbers[0]} to {numbers[-1]}."
            )
        return index

    def stretch(self, column: str, index: int) -> slice:
        """The rows around `index` that share its value in a column."""
        changes = np.flatnonzero(np.diff(self.rows[column])) + 1
        edges = np.concatenate([[0], changes, [len(self.rows)]])
        place = int(np.searchsorted(edges, index, side="right"))
        return slice(int(edges[place - 1]), int(edges[place]))

    def blocks(self, trials: int) -> Iterator["Dataset"]:
        """Whole people, about this many trials at a time."""
        first = 0
        while first < len(self.people):
            stop = int(np.searchsorted(self.starts, self.starts[first] + trials))
            stop = min(stop, len(self.people))
            yield self.between(first, stop)
            first = stop

    def per_person(self, values: Array) -> Array:
        """Each person's sum of a per-trial quantity."""
        return np.add.reduceat(values.astype(float), self.starts[:-1])
