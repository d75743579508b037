"""This module reads small tables about people, such as their groups or their estimates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Origin
from reward_lab.engine.core.errors import InputError, listed, shown, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import EMPTY, as_name
from reward_lab.engine.data.columns import PARTICIPANT, Column, match_columns, vocabulary_of
from reward_lab.engine.data.opening import open_sheets, sheet_from_frame
from reward_lab.engine.data.sheet import Sheet, spelling


@dataclass(frozen=True)
class Roster:
    """A table whose rows are about people. `name in roster` says if it has such a column."""

    sheet: Sheet

    @property
    def source(self) -> str:
        return self.sheet.source

    @property
    def headings(self) -> list[str]:
        return [heading for heading in self.sheet.headings if heading]

    @property
    def lines(self) -> Array:
        return self.sheet.lines

    @property
    def ids(self) -> list[str]:
        return self.texts("participant")

    def __contains__(self, name: str) -> bool:
        return self._find(name) is not None

    def _find(self, name: str) -> int | None:
        return match_columns(self.sheet, [_column(name)], {}).get(name)

    def _place(self, name: str) -> int:
        place = self._find(name)
        if place is None:
            raise InputError(f"{self.source}: {unknown('column', name, self.headings, most=100)}")
        return place

    def texts(self, name: str) -> list[str]:
        cells = self.sheet.columns[self._place(name)]
        return [as_name(cells.text(row)) for row in range(len(cells))]

    def numbers(self, name: str) -> Array:
        """Return a column of numbers, with NaN where a cell is empty."""
        cells = self.sheet.columns[self._place(name)]
        values = cells.numbers()
        if np.isinf(values).any():
            row = int(np.argmax(np.isinf(values)))
            raise InputError(
                f"{self.source}, row {self.lines[row]}, column '{name}': found "
                f"{shown(cells.text(row))}; allowed is a finite number, or an empty cell."
            )
        return values

    def rows_of(self, data: Dataset) -> list[list[int]]:
        """Return each person's rows: by name, or else by ID, or else by a looser form of it."""
        files = self.texts("file") if "file" in self else [""] * len(self.lines)
        exact: dict[str, list[int]] = {}
        loose: dict[str, list[int]] = {}
        for row, name in enumerate(self.ids):
            exact.setdefault(name, []).append(row)
            loose.setdefault(_loose_id(name), []).append(row)
        origins = {name: data.origins.get(name, Origin(name, "", {})) for name in data.people}
        taken = {
            row
            for name, origin in origins.items()
            for row in (*exact.get(name, ()), *exact.get(origin.id, ()))
        }
        found = []
        for name, (own_id, file, *_) in origins.items():
            rows = exact.get(name) or exact.get(own_id)
            rows = rows or [row for row in loose.get(_loose_id(own_id), ()) if row not in taken]
            if file and name != own_id and name not in exact:  # the ID is in several files
                rows = [row for row in rows if files[row] in ("", file, Path(file).stem)]
            found.append(rows)
        return found


def _column(name: str) -> Column:
    return PARTICIPANT if name == "participant" else Column(name, text=True)


def _loose_id(name: str) -> str:
    """Return an ID in lower case, without leading zeros or the `sub-` that BIDS puts before it."""
    bids = re.match(r"sub-([^_]+)", name, re.IGNORECASE)
    return (bids[1] if bids else name).casefold().lstrip("0")


def read_roster(table: object, required: Sequence[str] = ("participant",)) -> Roster:
    """Return the roster in a file or a DataFrame: the first table with the required columns."""
    if isinstance(table, str | Path):
        sheets = open_sheets(Path(table), vocabulary_of([PARTICIPANT, *map(_column, required)]))
    elif hasattr(table, "iloc"):
        sheets = [sheet_from_frame(table)]
    else:
        raise InputError(f"found {shown(table)}; allowed is a file's name or a DataFrame.")
    rosters = [Roster(sheet) for sheet in sheets]
    roster = min(rosters, key=lambda roster: sum(name not in roster for name in required))
    if lacking := [name for name in required if name not in roster]:
        raise InputError(
            f"{roster.source}: has no column for {listed(lacking)}. "
            f"Its columns are: {listed(roster.headings, 100)}."
        )
    if roster.sheet.widths is not None:
        is_short = roster.sheet.widths <= max(map(roster._place, required), default=0)
        if is_short.any():
            raise InputError(f"{roster.source}, row {roster.lines[is_short][0]}: is cut short.")
    return roster


def short_file_names(files: Sequence[str]) -> dict[str, str]:
    """Return, for each file, the shortest name that tells it from the others and is no path."""
    paths = {file: Path(file) for file in files}
    for names in (
        {file: path.stem for file, path in paths.items()},
        {file: path.parent.name for file, path in paths.items()},
        {file: " ".join((*path.parent.parts, path.stem)) for file, path in paths.items()},
    ):
        if all(names.values()) and len(set(names.values())) == len(names):
            return names
    return {file: " ".join(path.parts) for file, path in paths.items()}


def trait(data: Dataset, name: str, roster: Roster | None = None) -> list[str]:
    """Return each person's value of something that does not change for them, such as their group.

    `name` is a column of the roster, or `file`, or a column of the data with one value per person.
    """
    if roster and name in roster:
        return _trait_in_roster(data, name, roster)
    origins = [data.origins[person] for person in data.people if person in data.origins]
    files = [origin.file for origin in origins if origin.file]
    if spelling(name) == "file" and files:
        short_names = short_file_names(files)
        return [short_names[origin.file] for origin in origins]
    headings = dict.fromkeys(heading for origin in origins for heading in origin.traits)
    spellings = [heading for heading in headings if spelling(heading) == spelling(name)]
    if not spellings and spelling(name) == "file":
        raise InputError("to compare files, give --data two or more.")
    if not spellings:
        others = ["file", *headings, *(roster.headings if roster else ())]
        raise InputError(
            f"{unknown('column', name, others)} A column of the data must hold one value for each "
            "person."
        )
    return [
        next((origin.traits[heading] for heading in spellings if heading in origin.traits), "")
        for origin in origins
    ]


def _trait_in_roster(data: Dataset, name: str, roster: Roster) -> list[str]:
    texts, values = roster.texts(name), []
    for person, rows in zip(data.people, roster.rows_of(data), strict=True):
        if len({texts[row] for row in rows}) > 1:
            raise InputError(
                f"{roster.source}, rows {listed(str(roster.lines[row]) for row in rows)}: "
                f"participant {shown(person)} has more than one value for {name}."
            )
        values.append(texts[rows[0]] if rows else "")
    # Here "none" is a value, such as a group that got no drug.
    return ["" if value.lower() in EMPTY - {"none"} else value for value in values]
