"""A dataset holds the trials of people or of simulated agents, in the model's own coding.

All the trials are in one numpy array of records, whose fields each task declares. A dataset also
has its reward scale and, if it was read from files, an account of how they were read.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from reward_lab.engine.core.errors import InputError, counted, unknown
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


# These topics are shared by facts from several steps of reading, which are later joined.
CODING, LEFT_OUT = "Coding", "Left out"


class Fact(NamedTuple):
    """One line of the account of how data were read."""

    topic: str
    text: str
    doubtful: bool = False  # the file did not prove it

    def __str__(self) -> str:
        return f"{self.topic}: {self.text}."


class Visit(NamedTuple):
    """One person's trials in one condition, which a dataset holds as a person of its own."""

    person: str
    condition: str


class Origin(NamedTuple):
    """Where one person's trials came from."""

    id: str  # as the file has it
    file: str  # empty unless there were several
    traits: Mapping[str, str]  # by heading, each column that holds one value for this person
    visit: Visit | None = None  # if conditions are compared within people


class OriginalRows(Protocol):
    """The rows of the user's files that became trials. Each array has an entry for each."""

    @property
    def is_own(self) -> bool:
        """Whether reward-lab wrote the files."""

    @property
    def began_as_own(self) -> bool:
        """Whether it also made their trials, in a simulation or a game."""

    @property
    def file_names(self) -> Sequence[str]:
        """The files' names, if there are several."""

    @property
    def indices(self) -> Array:
        """Each row's place in its file, from 0."""

    @property
    def ranks(self) -> Array:
        """Numbers that sort the rows as the files have them."""

    @property
    def columns(self) -> Mapping[str, Array]: ...

    def files(self, places: Array) -> Array:
        """Return the name of each of these rows' files, if there are several files."""


# A field `offered` has a bit for each action that is on offer. Equations hold it in a float.
MAX_OFFERS = 52


def offered_actions(rows: Array | Mapping[str, Array], options: int) -> Array:
    """Return, as [trial, action], whether each action is on offer. A blank field offers all."""
    return np.asarray((rows["offered"][:, None] >> np.arange(options)) & 1 == 1)


def record(**fields: object) -> np.dtype[np.void]:
    """Return a record type with these fields, which kernels and screens both read by name."""
    return np.dtype(list(fields.items()), align=True)


def input_field(name: str) -> str:
    """Return the field that holds one of a learner's [inputs]. No task has such a field."""
    return f"[{name}]"


def blank_rows(shape: int | tuple[int, ...], dtype: np.dtype[np.void]) -> Array:
    """Return rows in which nothing is known yet: codes are −1, and numbers are NaN."""
    blank: Array = np.zeros(1, dtype)
    for name in dtype.names or ():
        if name != "trial" and dtype[name].kind != "b":
            blank[name] = np.nan if dtype[name].base.kind == "f" else -1
    return tiled(blank, int(np.prod(shape))).reshape(shape)


def tiled(rows: Array, copies: int = 1) -> Array:
    """Return copies of the rows, end to end. Copying bytes is much faster than copying fields."""
    return np.tile(np.ascontiguousarray(rows).view(np.uint8), copies).view(rows.dtype)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Everyone's trials. A person is given by their place in `people`, which holds names."""

    rows: Array  # one record per trial, each person's together and in order
    starts: Array  # person i has rows[starts[i]:starts[i + 1]]
    people: Sequence[str]
    scale: Scale
    account: tuple[Fact, ...] = ()  # how the files were read
    options: int = 0  # actions to choose among, or cues; 0 where the task fixes it
    origins: Mapping[str, Origin] = field(default_factory=dict)  # by person, if read from files
    findings: tuple[Finding, ...] = ()  # what is wrong with the files, found while reading them
    scale_is_confirmed: bool = False  # the user said that everyone was paid in the same unit
    ids_are_reused: bool = False  # the user said that an ID is another person in each file
    has_offers: bool = False  # the field `offered` says which actions each trial offers
    file_rows: OriginalRows | None = None  # if it was read from files
    places_in_files: Array | None = None  # of each trial, among `file_rows`

    def __getstate__(self) -> dict[str, object]:
        """Leave the files' own columns out of a pickle, as the app's worker exports nothing."""
        return {**vars(self), "file_rows": None, "places_in_files": None}

    @property
    def visits(self) -> list[Visit]:
        """The visit that each of `people` is. There are none unless conditions were read."""
        origins = (self.origins[name] for name in self.people if name in self.origins)
        return [origin.visit for origin in origins if origin.visit]

    @property
    def counts(self) -> str:
        """The people, trials and misses, in words."""
        count = len({visit.person for visit in self.visits} or self.people)
        people, missed = counted(count, "person", "people"), self.rows["missed"]
        return f"{people}, {counted(len(self.rows), 'trial')}, {np.count_nonzero(missed):,} missed"

    @property
    def notes(self) -> tuple[str, ...]:
        """The account, as sentences."""
        return tuple(map(str, self.account))

    def identities(self, people: Sequence[str] | None = None) -> dict[str, Array]:
        """Return an export's columns that name people, and any conditions or files."""
        people = self.people if people is None else people
        columns = {"participant": np.array(people, object)}
        first = next(iter(self.origins.values()), None)
        if first and first.visit:
            visits = np.array([self.origins[name].visit for name in people], object)
            columns = {"participant": visits[:, 0], "condition": visits[:, 1]}
        if first and first.file:
            columns["file"] = np.array([self.origins[name].file for name in people], object)
        return columns

    def rows_of(self, person: int) -> Array:
        return self.rows[self.starts[person] : self.starts[person + 1]]

    def between(self, first: int, stop: int) -> "Dataset":
        """Return the people from `first` up to `stop`. Their rows are shared, and not copied."""
        starts = self.starts[first : stop + 1]
        span, places = slice(starts[0], starts[-1]), self.places_in_files
        return replace(
            self,
            rows=self.rows[span],
            starts=starts - starts[0],
            people=self.people[first:stop],
            places_in_files=None if places is None else places[span],
        )

    def picked(self, people: Iterable[int]) -> "Dataset":
        """Return these people, in this order, with a copy of their rows."""
        parts = [self.only(person) for person in dict.fromkeys(people)]
        rows = np.concatenate([part.rows.view(np.uint8) for part in parts]).view(self.rows.dtype)
        places = [part.places_in_files for part in parts if part.places_in_files is not None]
        return replace(
            self,
            rows=rows,
            starts=np.cumsum([0, *(len(part.rows) for part in parts)]),
            people=[part.people[0] for part in parts],
            places_in_files=np.concatenate(places) if places else None,
        )

    def only(self, person: int) -> "Dataset":
        return self.between(person, person + 1)

    def index(self, participant: str) -> int:
        """Return the place of the person with this name."""
        if participant not in self.people:
            raise unknown("participant", participant, self.people)
        return self.people.index(participant)

    def nearest_row(self, trial: int | None) -> int:
        """Return the row of one person's trial, or of the next that exists. None means trial 0."""
        numbers = self.rows["trial"]
        within_range = min(max(trial or 0, int(numbers[0])), int(numbers[-1]))
        return int(np.searchsorted(numbers, within_range))

    def row_of_trial(self, trial: int) -> int:
        """Return the row of one person's trial, which must exist."""
        numbers, index = self.rows["trial"], self.nearest_row(trial)
        if int(numbers[index]) != trial:
            raise InputError(
                f"there is no trial {trial}; they run from {numbers[0]} to {numbers[-1]}."
            )
        return index

    def stretch(self, column: str, index: int) -> slice:
        """Return the rows around `index` that share its value in a column."""
        changes = np.flatnonzero(np.diff(self.rows[column])) + 1
        edges = np.concatenate([[0], changes, [len(self.rows)]])
        place = int(np.searchsorted(edges, index, side="right"))
        return slice(int(edges[place - 1]), int(edges[place]))

    def batches(self, trials: int) -> Iterator["Dataset"]:
        """Yield the people in batches of about this many trials. Nobody is divided."""
        first = 0
        while first < len(self.people):
            stop = int(np.searchsorted(self.starts, self.starts[first] + trials))
            stop = min(stop, len(self.people))
            yield self.between(first, stop)
            first = stop

    def per_person(self, values: Array) -> Array:
        """Return each person's sum of a quantity that has a value for each trial."""
        return np.add.reduceat(values.astype(float), self.starts[:-1])
