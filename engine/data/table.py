"""A trial table is one sheet on its way to becoming trials.

It has each column that was found under the task's own name for it, and it words the refusals and
the questions about its cells. It never changes: each step of reading returns a new table.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from reward_lab.engine.core.dataset import Fact, Scale, Visit
from reward_lab.engine.core.errors import shown
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, as_code, run_begins
from reward_lab.engine.data.columns import Column
from reward_lab.engine.data.questions import Answer, Question, answer
from reward_lab.engine.data.recipe import NONE, Recipe, column
from reward_lab.engine.data.sheet import Sheet, spelling

# Values in the model's own coding, by name. Those that the task's row has become its trials.
Fields: TypeAlias = Mapping[str, Array]


@dataclass(frozen=True, eq=False, kw_only=True)
class TrialTable:
    """One sheet's trials. `table[name]` is a column, and `name in table` says if there is one."""

    sheet: Sheet
    layout: Mapping[str, Column]  # every column that the task can read
    places: Mapping[str, int]  # where in the sheet each column that was found is
    recipe: Recipe
    settings: Mapping[str, Any]  # the task's
    expected_scale: Scale  # the scenario's
    facts: tuple[Fact, ...] = ()  # the account of how it has been read so far
    findings: tuple[Finding, ...] = ()

    # `selecting.py` gives the places of the columns that have chosen their rows.
    settled: frozenset[int] = frozenset()

    # `parsing.py` gives the columns. Numbers have NaN for an empty cell. Names and codes are
    # positions in the column's `labels`, with −1 for an empty cell.
    cells: Mapping[str, Array] = field(default_factory=dict)
    labels: Mapping[str, list[str]] = field(default_factory=dict)
    marked_missing: Mapping[str, Array] = field(default_factory=dict)  # by --missing, by reason

    # `people.py` gives who did each trial.
    person: Array = field(default_factory=lambda: np.zeros(0, int))  # a position in `people`
    people: list[str] = field(default_factory=list)
    has_merged_ids: bool = False  # `--ids same` merged spellings of an ID, or copies of trials
    visits: Mapping[str, Visit] = field(default_factory=dict)  # by name, from `conditions.py`

    # The later steps give the trials.
    fields: Fields = field(default_factory=dict)
    action_codes: Sequence[str] = ()  # if the file decides how many actions there are
    confirmed: Array | None = None  # the rows on which another column shows the reward to be real
    payouts: tuple[str, ...] = ()  # the columns that agree with the rewards, and show their scale

    # Looking at the columns.

    @property
    def source(self) -> str:
        return self.sheet.source

    @property
    def lines(self) -> Array:
        return self.sheet.lines

    @property
    def answered(self) -> Array:
        return ~self.fields["missed"]

    @property
    def found(self) -> list[Column]:
        """The task's columns that the sheet has."""
        return [wanted for name, wanted in self.layout.items() if name in self.places]

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, name: str) -> bool:
        return name in self.places or name in self.cells

    def __getitem__(self, name: str) -> Array:
        return self.cells[name]

    def heading(self, name: str) -> str:
        """Return what the file calls this column."""
        return self.sheet.name_of(self.places[name])

    def as_written(self, name: str) -> Cells:
        """Return a column as the file has it."""
        return self.sheet.columns[self.places[name]]

    def text(self, name: str, row: int) -> str:
        return self.as_written(name).text(row)

    def empty(self, name: str) -> Array:
        return self[name] < 0 if name in self.labels else np.isnan(self[name])

    def holding(self, name: str, code: str) -> Array:
        """Return the rows on which a column of codes has this one."""
        if code not in self.labels[name]:
            return np.zeros(len(self), bool)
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
        values = self.numbers(name)
        valid = (values >= low) & (values <= high)
        if not valid.all():
            self.refuse(rows & np.isnan(values), name, "an answered trial needs a number here")
            self.refuse(rows & ~valid, name, f"allowed is a number from {low:g} to {high:g}")
            return np.where(valid, values, np.nan)
        return values

    def unused(self, carried: bool = False) -> Iterator[tuple[str, Cells]]:
        """Yield the sheet's other columns, and if asked those that are only carried along.

        Those are the conditions, and in an export the columns of the user's own file.
        """
        taken: set[int | None] = {*self.places.values(), *self.sheet.consumed}
        if self.recipe.within and not carried:
            taken.add(self.sheet.find(self.recipe.within))
        for place, cells in enumerate(self.sheet.columns):
            is_wanted = carried or place not in self.sheet.carried
            if is_wanted and place not in taken and self.sheet.headings[place]:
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

    def problem_begins(self) -> Array:
        """Return the rows on which someone's learning starts, or starts afresh."""
        return np.asarray(self.fields["fresh"] | run_begins(self.person))

    def who(self, row: int) -> str:
        return f"participant {shown(self.people[self.person[row]])}"

    # What the user has said.

    def was_named(self, name: str) -> bool:
        """Return whether the user named a column that is read only on request."""
        return name in self and self.layout[name].asked

    def was_mentioned(self, name: str) -> bool:
        """Return whether the user said which heading this column has, or that there is none."""
        return name in self.recipe.columns

    def is_undecided(self, name: str) -> bool:
        """Return whether this column was neither found nor mentioned."""
        return name not in self and not self.was_mentioned(name)

    def miss_codes(self, name: str) -> list[str]:
        """Return what the user gave with --missing for this column, which may be `NONE`."""
        names = {name, spelling(self.heading(name))}
        given = self.recipe.missing.items()
        return [
            code.lower() for key, codes in given if names & {key, spelling(key)} for code in codes
        ]

    # Changed copies.

    def take(self, rows: Array) -> "TrialTable":
        """Return the table of only these rows, in this order."""

        def taken(columns: Mapping[str, Array]) -> dict[str, Array]:
            return {name: values[rows] for name, values in columns.items()}

        return replace(
            self,
            sheet=self.sheet.take(rows),
            person=self.person[rows] if self.people else self.person,
            cells=taken(self.cells),
            marked_missing=taken(self.marked_missing),
            fields=taken(self.fields),
        )

    def with_column(
        self, name: str, values: Array, labels: list[str] | None = None, heading_of: str = ""
    ) -> "TrialTable":
        """Return the table with a column that was worked out, perhaps from `heading_of`."""
        others = {other: texts for other, texts in self.labels.items() if other != name}
        return replace(
            self,
            cells={**self.cells, name: values},
            labels=others if labels is None else {**others, name: labels},
            places={**self.places, name: self.places[heading_of]} if heading_of else self.places,
        )

    def without(self, *names: str) -> "TrialTable":
        """Return the table with these columns left unused after all."""
        return replace(
            self,
            places={name: place for name, place in self.places.items() if name not in names},
            cells={name: values for name, values in self.cells.items() if name not in names},
        )

    def with_fields(self, **fields: Array) -> "TrialTable":
        return replace(self, fields={**self.fields, **fields})

    def with_findings(self, findings: Sequence[Finding]) -> "TrialTable":
        return replace(self, findings=(*self.findings, *findings))

    def noting(self, topic: str, text: str, doubtful: bool = False) -> "TrialTable":
        """Return the table with one more line in the account of how it was read."""
        return replace(self, facts=(*self.facts, Fact(topic, text, doubtful)))

    # Refusing and asking.

    def question(self, problem: str, *answers: Answer, row: int | None = None) -> Question:
        """Return a question about this file, or about one of its rows."""
        place = self.source if row is None else f"{self.source}, row {self.lines[row]}"
        return Question(self.source, f"{place}: {problem}", answers)

    def refuse(self, bad: Array, name: str, allowed: str, *answers: Answer) -> None:
        """Raise an error for the first bad cell, if there is one."""
        if question := self.fault(bad, name, allowed, *answers):
            raise question.as_error()

    def fault(self, bad: Array, name: str, allowed: str, *answers: Answer) -> Question | None:
        """Return a question that names the first bad cell, if there is one."""
        if not bad.any():
            return None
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
        return Question(self.source, problem, answers)
