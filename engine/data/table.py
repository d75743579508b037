"""A trial table holds one sheet's trials as arrays while they are decoded.

It has each column that was found under the task's own name for it, and it words the refusals and
the questions about its cells. What is left of it at the end is a `FileTrials`.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from reward_lab.engine.core.dataset import CODING, Fact, Scale
from reward_lab.engine.core.errors import InputError, listed, shown
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import (
    AMBIGUOUS_COMMA,
    EMPTY,
    Cells,
    as_amount,
    as_code,
    as_name,
    natural_order,
    number,
    written,
)
from reward_lab.engine.data.columns import Column
from reward_lab.engine.data.questions import (
    NONE,
    OWN,
    Answer,
    DataQuestion,
    Option,
    ReadingInstructions,
    answer,
    column,
    miss_answer,
)
from reward_lab.engine.data.sheet import Sheet, spelling

# Values for the fields of a task's row, by name. Fields that are left out stay blank.
Fields: TypeAlias = dict[str, Array]

_AMOUNTS = ("reward", "correct", "total")  # These columns may hold words such as "win".
_LOW_WORDS = re.compile(r"lo|small|no|zero|bad|stone|rock|empty|neg|fail|pun")
_HIGH_WORDS = re.compile(r"hi|large|big|gold|good|coin|pos|gain")


@dataclass(kw_only=True)
class TrialTable:
    """One sheet's trials. `table[name]` is a column, and `name in table` says if there is one."""

    sheet: Sheet
    layout: Mapping[str, Column]  # every column that the task can read
    places: dict[str, int]  # where in the sheet each column that was found is
    instructions: ReadingInstructions
    settings: Mapping[str, Any]  # the task's
    expected_scale: Scale  # the scenario's

    # The columns. Numbers have NaN for an empty cell. Names and codes are positions in the column's
    # `labels`, with −1 for an empty cell.
    cells: dict[str, Array] = field(default_factory=dict)
    labels: dict[str, list[str]] = field(default_factory=dict)
    marked_missing: dict[str, Array] = field(default_factory=dict)  # by --missing, for each reason

    # Who did each trial.
    person: Array = field(default_factory=lambda: np.zeros(0, int))  # a position in `people`
    people: list[str] = field(default_factory=list)
    has_merged_ids: bool = False  # IDs that differ in letter case or spaces were taken as one

    # What decoding has found so far.
    facts: list[Fact] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    action_codes: list[str] = field(default_factory=list)  # if the file decides how many there are
    has_payouts: bool = False  # they agree with the rewards, and so help to show their scale
    # Rewards and actions that may mark misses. Each question waits until every file has been read.
    suspect_rewards: dict[float, InputError] = field(default_factory=dict)
    suspect_actions: dict[str, InputError] = field(default_factory=dict)

    def __post_init__(self) -> None:
        blanked = self._mark_missing()
        for name, place in self.places.items():
            self._read_column(name, self._recoded(name, self.sheet.columns[place]))
            if place in blanked:
                self.cells[name][blanked[place]] = -1 if name in self.labels else np.nan
            if name not in self.labels:
                self._refuse_text(name)

    def _read_column(self, name: str, cells: Cells) -> None:
        wanted = self.layout[name]
        if wanted.options:
            self.cells[name], self.labels[name] = cells.labelled(as_code)
        elif wanted.text:
            tidy = as_name if name == "participant" else _name_unless_empty
            self.cells[name], self.labels[name] = cells.labelled(tidy)
        elif name in _AMOUNTS:
            self.cells[name] = cells.map_texts(as_amount).numbers()
            words = [text for text in cells.texts or () if text[:1].isalpha()]
            pairs = [f"{word} as {as_amount(word)}" for word in words if as_amount(word) != word]
            if pairs:
                self.note(CODING, f"{self.heading(name)} {listed(pairs)}")
        else:
            self.cells[name] = cells.numbers()

    def _mark_missing(self) -> dict[int, Array]:
        """Find the cells that --missing names, and return their rows by their column's place."""
        blanked: dict[int, Array] = {}
        for name, values in self.instructions.missing.items():
            place = self.places.get(name, self.sheet.find(name))
            if place is None and name not in self.layout:
                raise InputError(
                    f"{self.source}: --missing names {shown(name)}, and there is no such column. "
                    f"Its columns are: {listed(self.sheet.headings, len(self.sheet.headings))}."
                )
            if place is None:
                continue
            for value in values:
                if code := as_code(value):
                    rows = self.sheet.columns[place].holding(code)
                    self.marked_missing[f"{self.sheet.headings[place]} is {value}"] = rows
                    blanked[place] = blanked.get(place, False) | rows
        return blanked

    def _recoded(self, name: str, cells: Cells) -> Cells:
        """Return a column with the numbers that --code gives to its values."""
        meanings = {}
        for given in self.instructions.codes.get(name, ()):
            value, _, meaning = given.rpartition(":")
            if as_code(value) and math.isfinite(number(meaning)):
                meanings[as_code(value)] = meaning
            elif given != NONE and not (given == OWN and self.layout[name].options):
                raise InputError(
                    f"--code {name}: found {shown(given)}; allowed is VALUE:NUMBER, such as gold:1."
                )
        if not meanings:
            return cells
        pairs = listed(f"{value} as {meaning}" for value, meaning in meanings.items())
        self.note(CODING, f"{self.heading(name)} {pairs}")
        return cells.as_text().map_texts(lambda text: meanings.get(as_code(text), text))

    def _refuse_text(self, name: str) -> None:
        """Refuse any cell of a column of numbers that holds something else."""
        bad = np.isinf(self[name])
        if not bad.any():
            return
        text = self.text(name, int(np.argmax(bad)))
        if AMBIGUOUS_COMMA.fullmatch(text):
            self.refuse(bad, name, "that comma could mark decimals or thousands. Save it without")
        if self.layout[name].levels and not np.isfinite(self[name]).any():
            positions, labels = self.sheet.columns[self.places[name]].take(bad).labelled(as_code)
            words = [labels[position] for position in np.unique(positions)]
            allowed = f"allowed is a number, and it holds {listed(words)}"
            answers = self.recoding_answers(name, words)
            if not answers:
                allowed += f". Give each its number with --code {name}=VALUE:NUMBER"
            self.refuse(bad, name, allowed, *answers)
        is_code = self.layout[name].required and not bad.all() and not any(map(str.isdigit, text))
        answers = [miss_answer(name, text)] if is_code else []
        self.refuse(bad, name, "allowed is a finite number, or an empty cell", *answers)

    # Looking at the columns.

    @property
    def source(self) -> str:
        return self.sheet.source

    @property
    def lines(self) -> Array:
        return self.sheet.lines

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return name in self.cells

    def __getitem__(self, name: str) -> Array:
        return self.cells[name]

    def heading(self, name: str) -> str:
        """Return what the file calls this column."""
        return self.sheet.name_of(self.places[name])

    def text(self, name: str, row: int) -> str:
        """Return a cell as the file has it."""
        return self.sheet.columns[self.places[name]].text(row)

    def empty(self, name: str) -> Array:
        return self[name] < 0 if name in self.labels else np.isnan(self[name])

    def holding(self, name: str, code: str) -> Array:
        """Return the rows on which a column of codes has this one, which must be in its labels."""
        return np.asarray(self[name] == self.labels[name].index(code))

    def numbers(self, name: str) -> Array:
        """Return any column as numbers: NaN where it is empty, and infinity where it has text."""
        if name not in self.labels:
            return self[name]
        return Cells(self[name], [*self.labels[name], ""]).numbers()

    def flag(self, name: str) -> Array:
        """Return a yes-or-no column. An absent column or an empty cell means no."""
        if name not in self:
            return np.zeros(len(self), bool)
        values = self.numbers(name)
        self.refuse((values != 0) & (values != 1) & ~np.isnan(values), name, "allowed are 0 and 1")
        return np.asarray(values == 1)

    def bounded(self, name: str, low: float, high: float, rows: Array) -> Array:
        """Return a column that must be within limits on these rows. Other bad cells become NaN."""
        valid = (self[name] >= low) & (self[name] <= high)
        self.refuse(rows & ~valid, name, f"allowed is a number from {low:g} to {high:g}")
        return self[name] if valid.all() else np.where(valid, self[name], np.nan)

    def unused(self) -> Iterator[tuple[str, Cells]]:
        """Yield the heading and the cells of each of the sheet's other columns."""
        for place, cells in enumerate(self.sheet.columns):
            if (
                place not in (*self.places.values(), *self.sheet.consumed)
                and self.sheet.headings[place]
            ):
                yield self.sheet.name_of(place), cells

    def unused_like(self, name: str) -> list[tuple[str, Cells]]:
        """Return the unused columns whose headings suggest that they are this one."""
        wanted = self.layout[name]
        return [(heading, cells) for heading, cells in self.unused() if wanted.hints_in(heading)]

    def first_in_file(self, rows: Array) -> int:
        """Return the one of these rows that comes first in the file."""
        return int(np.flatnonzero(rows)[np.argmin(self.lines[rows])])

    # Looking at people, once the rows are in order.

    def starts(self) -> Array:
        """Return each person's first row, and then the number of rows."""
        numbers = np.arange(len(self.people) + 1, dtype=self.person.dtype)
        return np.searchsorted(self.person, numbers)

    def same_person(self) -> Array:
        """Return, for each row after the first, whether the row above is the same person's."""
        return np.asarray(self.person[1:] == self.person[:-1])

    def count_per_person(self, rows: Array) -> Array:
        """Return how many of these rows each person has."""
        return np.add.reduceat(rows, self.starts()[:-1], dtype=np.int32)

    # What the user has said.

    def was_named(self, name: str) -> bool:
        """Return whether the user named a column that is read only on request."""
        return name in self and self.layout[name].asked

    def was_mentioned(self, name: str) -> bool:
        """Return whether the user said which heading this column has, or that there is none."""
        return name in self.instructions.columns

    def is_undecided(self, name: str) -> bool:
        """Return whether this column was neither found nor mentioned."""
        return name not in self and not self.was_mentioned(name)

    def has_no_miss_codes(self, name: str) -> bool:
        """Return whether the user said that no code in this column marks a miss."""
        names = {name, spelling(self.heading(name))}
        return any(
            names & {key, spelling(key)} and NONE in map(str.lower, values)
            for key, values in self.instructions.missing.items()
        )

    # Changing the table.

    def keep(self, rows: Array) -> None:
        """Keep only these rows, in this order."""
        self.sheet, self.person = self.sheet.take(rows), self.person[rows]
        self.cells = {name: values[rows] for name, values in self.cells.items()}
        self.marked_missing = {why: marks[rows] for why, marks in self.marked_missing.items()}

    def drop(self, name: str) -> None:
        """Leave a column unused after all."""
        del self.cells[name], self.places[name]

    def note(self, topic: str, text: str, doubtful: bool = False) -> None:
        """Add a line to the account of how the file was read."""
        self.facts.append(Fact(topic, text, doubtful))

    # Refusing and asking.

    def question(self, problem: str, *answers: Answer, row: int | None = None) -> DataQuestion:
        """Return a question about this file, or about one of its rows, for the caller to raise."""
        place = self.source if row is None else f"{self.source}, row {self.lines[row]}"
        return DataQuestion(self.source, f"{place}: {problem}", answers)

    def refuse(self, bad: Array, name: str, allowed: str, *answers: Answer) -> None:
        """Raise an error for the first bad cell, if there is one."""
        if bad.any():
            raise self.fault(bad, name, allowed, *answers)

    def fault(self, bad: Array, name: str, allowed: str, *answers: Answer) -> InputError:
        """Return the error that names the first bad cell. With answers, it is a question."""
        row = self.first_in_file(bad)
        text = self.text(name, row)
        if as_code(text) == text and math.isfinite(self.numbers(name)[row]):
            found = text
        else:
            found = shown(text) if text else "nothing"
        others = f" Rows with this fault: {bad.sum():,}." if bad.sum() > 1 else ""
        problem = (
            f"{self.source}, row {self.lines[row]}, column '{self.heading(name)}': "
            f"found {found}; {allowed}.{others}"
        )
        if not (self.layout[name].required or self.was_mentioned(name) or name == "participant"):
            answers += (answer(f"'{self.heading(name)}' holds something else", column(name, NONE)),)
        return DataQuestion(self.source, problem, answers) if answers else InputError(problem)

    def recoding_answers(self, name: str, found: Sequence[str]) -> list[Answer]:
        """Return answers that pair these values with the column's levels, in either order."""
        levels = list(map(written, self.layout[name].levels))
        if len(found) != len(levels):
            return []
        order = sorted(found, key=lambda text: (_likely_sign(text), natural_order(text)))
        answers = []
        for values in order, order[::-1]:
            pairs = list(zip(values, levels, strict=True))
            meaning = listed(f"{value} is {level}" for value, level in pairs)
            options = (Option("code", f"{value}:{level}", name) for value, level in pairs)
            answers.append(answer(meaning, *options))
        return answers


def _likely_sign(word: str) -> int:
    """Return whether a word sounds low (−1) or high (1). It only puts the likelier answer first."""
    if _LOW_WORDS.match(word):
        return -1
    return 1 if _HIGH_WORDS.match(word) else 0


def _name_unless_empty(text: str) -> str:
    return "" if text.lower() in EMPTY else as_name(text)


@dataclass(frozen=True, eq=False, kw_only=True)
class FileTrials:
    """One table's decoded trials, before they are joined with any others."""

    source: str
    tag: str  # the table's name, if it is one of several in its file
    facts: list[Fact]
    fields: Fields = field(default_factory=dict)
    lines: Array = field(default_factory=lambda: np.zeros(0, int))  # each row's number in the file

    people: Sequence[str] = ()
    starts: Array = field(default_factory=lambda: np.zeros(1, int))  # as in a Dataset
    traits: Mapping[str, list[str]] = field(default_factory=dict)  # each person's, by heading
    sessions: Sequence[str] = ()  # each person's first, if the table has such a column
    has_ids: bool = True  # if not, its one person is named for it
    has_merged_ids: bool = False  # `--ids same` merged spellings of an ID, or copies of trials

    # These are as in the TrialTable.
    findings: Sequence[Finding] = ()
    action_codes: Sequence[str] = ()
    has_payouts: bool = False
    suspect_rewards: Mapping[float, InputError] = field(default_factory=dict)
    suspect_actions: Mapping[str, InputError] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return int(self.starts[-1])
