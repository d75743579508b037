"""One file's trials as arrays, with the means to refuse a cell or to ask about it."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from reward_lab.engine.core.dataset import Fact, Scale
from reward_lab.engine.core.errors import InputError, listed, shown
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import (
    EMPTY,
    TWO_WAYS,
    Cells,
    as_amount,
    as_code,
    as_name,
    natural,
    number,
    written,
)
from reward_lab.engine.data.columns import MISS_FLAGS, Column
from reward_lab.engine.data.questions import (
    NONE,
    OWN,
    Answer,
    DataQuestion,
    Option,
    ReadingInstructions,
    answer,
    column,
)
from reward_lab.engine.data.sheet import Sheet, spelling

MISSES = "Miss"  # the topic of each reason for one, until they are joined
# Values for the fields of a task's row, by name. Those that are left out stay blank.
Fields: TypeAlias = dict[str, Array]


@dataclass
class TrialTable:
    sheet: Sheet
    layout: Mapping[str, Column]
    places: dict[str, int]  # where in the sheet each column that was found is
    guide: ReadingInstructions
    settings: Mapping[str, Any]
    expected: Scale  # the scenario's rewards
    facts: list[Fact] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    # Numbers, with NaN for none; or for names and codes, positions in `labels`, with −1 for none.
    cells: dict[str, Array] = field(default_factory=dict)
    labels: dict[str, list[str]] = field(default_factory=dict)
    marked: dict[str, Array] = field(default_factory=dict)  # rows that --missing marks, by reason
    person: Array = field(default_factory=lambda: np.zeros(0, int))
    people: list[str] = field(default_factory=list)
    options: list[str] = field(
        default_factory=list
    )  # the codes of the actions, if the file decides
    has_payouts: bool = False  # that agree with the rewards, and so help to show their scale
    strays: dict[float, InputError] = field(default_factory=dict)  # rewards that may be codes
    unpaid: dict[str, InputError] = field(default_factory=dict)  # actions that may mark misses
    respelt: bool = False  # IDs that differ in case or spaces were merged

    def __post_init__(self) -> None:
        blanked = self._mark_missing()
        for name, place in self.places.items():
            cells, wanted = self.sheet.columns[place], self.layout[name]
            cells = self._recoded(name, cells)
            if wanted.text or wanted.options:
                tidy = as_code if wanted.options else as_name if name == "participant" else _name
                self.cells[name], self.labels[name] = cells.labelled(tidy)
            elif name in ("reward", "correct", "total"):
                self.cells[name] = cells.retyped(as_amount).numbers()
                if words := [t for t in cells.texts or () if t[:1].isalpha() and as_amount(t) != t]:
                    pairs = listed(f"{word} as {as_amount(word)}" for word in words)
                    self.note("Coding", f"{self.heading(name)} {pairs}")
            else:
                self.cells[name] = cells.numbers()
            if place in blanked:
                self.cells[name][blanked[place]] = -1 if name in self.labels else np.nan
            if name not in self.labels:
                self._refuse_text(name)

    def _mark_missing(self) -> dict[int, Array]:
        blanked: dict[int, Array] = {}
        for name, values in self.guide.missing.items():
            place = self.places.get(name, self.sheet.find(name))
            if place is None and name not in self.layout:
                raise InputError(
                    f"{self.source}: --missing names {shown(name)}, and there is no such column. "
                    f"Its columns are: {listed(self.sheet.headings, len(self.sheet.headings))}."
                )
            for value in values if place is not None else ():
                if place is not None and (code := as_code(value)):
                    rows = self.sheet.columns[place].holding(code)
                    self.marked[f"{self.sheet.headings[place]} is {value}"] = rows
                    blanked[place] = blanked.get(place, False) | rows
        return blanked

    def _recoded(self, name: str, cells: Cells) -> Cells:
        """With the numbers that --code gives to its values."""
        meanings = {}
        for given in self.guide.codes.get(name, ()):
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
        self.note("Coding", f"{self.heading(name)} {pairs}")
        return cells.as_text().retyped(lambda text: meanings.get(as_code(text), text))

    def recodings(self, name: str, found: Sequence[str]) -> list[Answer]:
        """Answers that pair these values with the column's levels: in order, or else reversed."""
        levels, answers = list(map(written, self.layout[name].levels)), []
        if len(found) == len(levels):
            order = sorted(found, key=lambda text: (_rank(text), natural(text)))
            for values in order, order[::-1]:
                pairs = list(zip(values, levels, strict=True))
                options = (Option("code", f"{value}:{level}", name) for value, level in pairs)
                answers.append(answer(listed(f"{v} is {level}" for v, level in pairs), *options))
        return answers

    def _refuse_text(self, name: str) -> None:
        bad = np.isinf(self[name])
        if not bad.any():
            return
        text = self.text(name, int(np.argmax(bad)))
        if TWO_WAYS.fullmatch(text):
            self.refuse(bad, name, "that comma could mark decimals or thousands. Save it without")
        if self.layout[name].levels and not np.isfinite(self[name]).any():
            words = self.sheet.columns[self.places[name]].take(bad)
            label, labels = words.labelled(as_code)
            found = [labels[place] for place in np.unique(label)]
            allowed = f"allowed is a number, and it holds {listed(found)}"
            if not (answers := self.recodings(name, found)):
                allowed += f". Give each its number with --code {name}=VALUE:NUMBER"
            self.refuse(bad, name, allowed, *answers)
        is_code = self.layout[name].required and not bad.all() and not any(map(str.isdigit, text))
        answers = [self.a_miss(name, text)] if is_code else []
        self.refuse(bad, name, "allowed is a finite number, or an empty cell", *answers)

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

    def was_named(self, name: str) -> bool:
        """Whether the user gave a column that is read only then, and it is no learner's input."""
        return name in self and self.layout[name].asked

    def is_open(self, name: str) -> bool:
        """Whether neither the user nor the learner has said anything of such a column."""
        return name not in self and name not in self.guide.columns

    def heading(self, name: str) -> str:
        return self.sheet.name_of(self.places[name])

    def text(self, name: str, row: int) -> str:
        return self.sheet.columns[self.places[name]].text(row)

    def empty(self, name: str) -> Array:
        return self[name] < 0 if name in self.labels else np.isnan(self[name])

    def numbers(self, name: str) -> Array:
        """Also of names and codes: NaN where empty, and infinity where not a number."""
        if name not in self.labels:
            return self[name]
        return Cells(self[name], [*self.labels[name], ""]).numbers()

    def unused(self) -> Iterator[tuple[str, Cells]]:
        for place, cells in enumerate(self.sheet.columns):
            if place not in self.places.values() and self.sheet.headings[place]:
                yield self.sheet.name_of(place), cells

    def keep(self, rows: Array) -> None:
        self.sheet, self.person = self.sheet.take(rows), self.person[rows]
        self.cells = {name: values[rows] for name, values in self.cells.items()}
        self.marked = {reason: marks[rows] for reason, marks in self.marked.items()}

    def drop(self, name: str) -> None:
        """Leave a column unused after all."""
        del self.cells[name], self.places[name]

    def note(self, topic: str, text: str, doubtful: bool = False) -> None:
        self.facts.append(Fact(topic, text, doubtful))

    def is_literal(self, name: str) -> bool:
        """Whether the user said that no code in this column marks a miss."""
        own = {name, spelling(self.heading(name))}
        said = (v for key, v in self.guide.missing.items() if own & {key, spelling(key)})
        return any(value.lower() == NONE for values in said for value in values)

    def a_miss(self, name: str, *codes: str) -> Answer:
        options = (Option("missing", code, name) for code in codes)
        return answer(f"{' or '.join(codes)} marks a missed trial", *options)

    def ask(self, problem: str, *answers: Answer, row: int | None = None) -> DataQuestion:
        place = self.source if row is None else f"{self.source}, row {self.lines[row]}"
        return DataQuestion(self.source, f"{place}: {problem}", answers)

    def per_person(self, rows: Array) -> Array:
        """How many of these rows each person has. The table must be in order."""
        starts = np.searchsorted(self.person, np.arange(len(self.people), dtype=self.person.dtype))
        return np.add.reduceat(rows, starts, dtype=np.int32)

    def first(self, rows: Array) -> int:
        """Of these rows, the one that comes first in the file."""
        return int(np.flatnonzero(rows)[np.argmin(self.lines[rows])])

    def refuse(self, bad: Array, name: str, allowed: str, *answers: Answer) -> None:
        """Raise for the first bad cell, if there is one."""
        if bad.any():
            raise self.fault(bad, name, allowed, *answers)

    def fault(self, bad: Array, name: str, allowed: str, *answers: Answer) -> InputError:
        row = self.first(bad)
        text = self.text(name, row)
        is_number = as_code(text) == text and math.isfinite(self.numbers(name)[row])
        found = text if is_number else shown(text) if text else "nothing"
        others = f" Rows with this fault: {bad.sum():,}." if bad.sum() > 1 else ""
        problem = (
            f"{self.source}, row {self.lines[row]}, column '{self.heading(name)}': "
            f"found {found}; {allowed}.{others}"
        )
        if not self.layout[name].required and name not in (*self.guide.columns, "participant"):
            answers += (answer(f"'{self.heading(name)}' holds something else", column(name, NONE)),)
        return DataQuestion(self.source, problem, answers) if answers else InputError(problem)

    def flag(self, name: str) -> Array:
        """A yes-or-no column. Absent or empty is no."""
        if name not in self:
            return np.zeros(len(self), bool)
        values = self.numbers(name)
        self.refuse((values != 0) & (values != 1) & ~np.isnan(values), name, "allowed are 0 and 1")
        return np.asarray(values == 1)

    def bounded(self, name: str, low: float, high: float, rows: Array) -> Array:
        """A column of numbers. Only `rows` must be within the limits; others may be NaN."""
        valid = (self[name] >= low) & (self[name] <= high)
        self.refuse(rows & ~valid, name, f"allowed is a number from {low:g} to {high:g}")
        return self[name] if valid.all() else np.where(valid, self[name], np.nan)

    def missed(self, codes: Sequence[str], numbers: Sequence[str], **others: Array) -> Array:
        """Which trials were missed, with a note of what showed it.

        An empty cell marks one, and so does −1 in the columns of `codes`.
        """
        flags = [name for name in MISS_FLAGS if name in self]
        signs = {f"'{self.heading(name)}' is 1": self.flag(name) for name in flags}
        signs |= self.marked | others
        empties = {}
        for name in (*codes, *numbers):
            if name in self:
                empties[name] = self.empty(name)
                if name in codes and "-1" in self.labels[name] and self._minus_is_a_miss(name):
                    signs[f"{self.heading(name)} is −1"] = self[name] == self.labels[name].index(
                        "-1"
                    )
        missed = np.zeros(len(self), bool)
        reasons, doubts = [], []
        for reason, rows in signs.items():
            if (rows & ~missed).any():
                reasons.append(reason)
                missed |= rows
        for name, rows in empties.items():
            if (rows := rows & ~missed).any():
                reasons.append(f"{self.heading(name)} is empty")
                missed |= rows
                if flags:
                    where = listed(map(str, np.sort(self.lines[rows]).tolist()))
                    doubts.append(
                        f"{self.heading(name)} is empty on row {where}, though "
                        f"'{self.heading(flags[0])}' marks no miss there; that counts as one too"
                    )
        for reason in reasons:
            self.note(MISSES, reason)
        for doubt in doubts:
            self.note("Unflagged misses", doubt, doubtful=True)
        return missed

    def _minus_is_a_miss(self, name: str) -> bool:
        """Choices coded −1 and +1 would otherwise pass for one response and many misses."""
        if self.is_literal(name):
            return False
        if not set(self.labels[name]) <= {"-1", "1"} | ({"0"} if self.marked else set()):
            return True
        minus = self[name] == self.labels[name].index("-1")
        if "0" in self.labels[name] and (self[name] == self.labels[name].index("0")).any():
            return True
        paid = self["reward"][minus] if "reward" in self else np.zeros(0)
        if len(np.unique(paid[~np.isnan(paid)])) > 1:
            return False  # a missed trial is not paid now one thing and now another
        if minus.sum() > max(0.2 * len(self), 5) and "1" in self.labels[name]:
            self.refuse(
                minus,
                name,
                "that is the usual mark of a miss, but the only other code here is 1",
                answer("−1 is one of the options", Option("missing", NONE, name)),
                self.a_miss(name, "-1"),
            )
        return True


def _rank(word: str) -> int:
    """Only to put the likelier answer first."""
    low = re.match(r"lo|small|no|zero|bad|stone|rock|empty|neg|fail|pun", word)
    return -1 if low else int(bool(re.match(r"hi|large|big|gold|good|coin|pos|gain", word)))


def _name(text: str) -> str:
    return "" if text.lower() in EMPTY else as_name(text)
