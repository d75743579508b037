"""One file's columns as arrays, with the means to decode them or refuse a cell."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from reward_lab.engine.dataset import Scale
from reward_lab.engine.errors import InputError, shown
from reward_lab.engine.numerics import Array


class Column(NamedTuple):
    name: str
    aliases: tuple[str, ...] = ()  # in order of preference
    required: bool = False
    text: bool = False  # labels, not numbers
    generated: bool = False  # not required when the model makes the choices
    replaced_by: str = ""  # not required when that column is there


@dataclass
class Table:
    source: str
    headings: dict[str, str]  # the file's name for each column that was found
    lines: Array  # each row's number in the file
    cells: dict[str, Array]  # NaN where empty. A text column holds positions in `labels`.
    labels: dict[str, list[str]]
    expected: Scale = Scale()  # the scenario's rewards  # noqa: RUF009
    notes: list[str] = field(default_factory=list)
    person: Array = field(default_factory=lambda: np.zeros(0, int))
    people: list[str] = field(default_factory=list)

    def __contains__(self, name: str) -> bool:
        return name in self.cells

    def __getitem__(self, name: str) -> Array:
        return self.cells[name]

    def keep(self, rows: Array) -> None:
        self.lines, self.person = self.lines[rows], self.person[rows]
        self.cells = {name: values[rows] for name, values in self.cells.items()}

    def refuse(self, bad: Array, name: str, allowed: str) -> None:
        """Raise for the first bad cell, if there is one."""
        if not bad.any():
            return
        row = int(np.flatnonzero(bad)[np.argmin(self.lines[bad])])
        value = self.cells[name][row]
        if np.isnan(value):
            found = "nothing"
        else:
            found = shown(self.labels[name][int(value)]) if name in self.labels else f"{value:.15g}"
        others = f" Rows with this fault: {bad.sum():,}." if bad.sum() > 1 else ""
        raise InputError(
            f"{self.source}, row {self.lines[row]}, column '{self.headings[name]}': "
            f"found {found}; {allowed}.{others}"
        )

    def flag(self, name: str) -> Array:
        """A yes-or-no column. Absent or empty is no."""
        if name not in self:
            return np.zeros(len(self.lines), bool)
        values = np.nan_to_num(self[name])
        self.refuse((values != 0) & (values != 1), name, "allowed are 0 and 1")
        return np.asarray(values == 1)

    def missed(self, codes: Sequence[str], numbers: Sequence[str], **others: Array) -> Array:
        """Which trials were missed, with a note of what showed it.

        An empty cell marks one, and so does −1 in the columns of `codes`.
        """
        signs = {f"'{self.headings[n]}' is 1": self.flag(n) for n in MISS_FLAGS if n in self}
        for name in (*codes, *numbers):
            if name in self:
                signs[f"{self.headings[name]} is empty"] = np.isnan(self[name])
                if name in codes:
                    self._refuse_signs(name)
                    signs[f"{self.headings[name]} is −1"] = self[name] == -1
        missed = np.zeros(len(self.lines), bool)
        reasons = []
        for reason, rows in (signs | others).items():
            if (rows & ~missed).any():
                reasons.append(reason)
            missed |= rows
        if reasons:
            self.notes.append(f"A trial is missed when {' or '.join(reasons)}.")
        return missed

    def _refuse_signs(self, name: str) -> None:
        """Choices coded −1 and +1 would otherwise pass for one response and many misses."""
        minus, known = self[name] == -1, ~np.isnan(self[name])
        if minus.sum() > max(0.2 * len(minus), 5) and set(np.unique(self[name][known])) == {-1, 1}:
            self.refuse(minus, name, "−1 marks a missed trial. Code the options 0–1 or 1–2")

    def refuse_strays(self, name: str, rows: Array) -> None:
        """One 999 among rewards of 0 to 1 would otherwise set the scale for everyone."""
        values = np.sort(self[name][rows])
        if len(values) < 20:
            return
        trimmed = len(values) // 10
        low, high = values[trimmed], values[-1 - trimmed]
        reach = 5 * (high - low) or np.inf
        far = (self[name] < min(low - reach, self.expected.low)) | (
            self[name] > max(high + reach, self.expected.high)
        )
        distinct = np.unique(values)
        if len(distinct) > 3 and distinct[0] == -1 < self.expected.low and distinct[1] >= 0:
            far |= self[name] == -1  # the only negative value, and the usual mark of a miss
        allowed = f"most lie from {low:g} to {high:g}. Empty the cell if it marks a miss; "
        self.refuse(rows & far, name, allowed + "if it is real, set low and high in a scenario")

    def first_code(self, name: str, options: int, rows: Array, unless_shown: int = 0) -> int:
        """Whether a column counts from 0 or from 1: whichever leaves fewer impossible cells."""
        zeros, tops = ((self[name][rows] == end).sum() for end in (0, options))
        return unless_shown if zeros == tops == 0 else int(tops > zeros)

    def codes(self, name: str, options: int, rows: Array, unless_shown: int = 0) -> Array:
        """A column of options, counted from 0. Only `rows` must be valid; others may be −1."""
        first = self.first_code(name, options, rows, unless_shown)
        valid = np.isin(self[name], np.arange(first, first + options))
        allowed = f"{first}–{first + options - 1}"
        self.refuse(rows & ~valid, name, f"this column is coded {allowed}")
        self.notes.append(f"Coding: {self.headings[name]} {allowed}")
        return np.where(valid, self[name] - first, -1).astype(int)

    def bounded(self, name: str, low: float, high: float, rows: Array) -> Array:
        """A column of numbers. Only `rows` must be within the limits; others may be NaN."""
        valid = (self[name] >= low) & (self[name] <= high)
        self.refuse(rows & ~valid, name, f"allowed is a number from {low:g} to {high:g}")
        return np.where(valid, self[name], np.nan)


MISS_FLAGS = ("missed", "timeout", "timeout_1", "timeout_2")
COMMON_COLUMNS = (
    Column(
        "participant",
        (
            *("participant_id", "ppt", "subject", "subject_id", "subject_nr", "subjid"),
            *("subno", "subj", "sub", "pid", "id"),
        ),
        text=True,
    ),
    Column("trial", ("trial_number", "trial_num", "trial_no", "trial_nr", "trial_index")),
    Column("session", text=True),
    Column("block", text=True),
    Column("practice"),
    *(Column(name) for name in MISS_FLAGS),
)
