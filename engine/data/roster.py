"""Small tables about people: their groups, their estimates, their answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, listed, shown, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import EMPTY, as_name
from reward_lab.engine.data.columns import PARTICIPANT, Column, match, vocabulary
from reward_lab.engine.data.opening import frame_sheet, open_sheets
from reward_lab.engine.data.sheet import Sheet, spelling


@dataclass(frozen=True)
class Roster:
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
        return match(self.sheet, [_column(name)], {}).get(name)

    def _place(self, name: str) -> int:
        if (place := self._find(name)) is None:
            raise InputError(f"{self.source}: {unknown('column', name, self.headings, most=100)}")
        return place

    def texts(self, name: str) -> list[str]:
        cells = self.sheet.columns[self._place(name)]
        return [as_name(cells.text(row)) for row in range(len(cells))]

    def numbers(self, name: str) -> Array:
        """NaN where a cell is empty."""
        cells = self.sheet.columns[self._place(name)]
        values = cells.numbers()
        for row in np.flatnonzero(np.isinf(values))[:1]:
            raise InputError(
                f"{self.source}, row {self.lines[row]}, column '{name}': found "
                f"{shown(cells.text(row))}; allowed is a finite number, or an empty cell."
            )
        return values

    def rows_of(self, data: Dataset) -> list[list[int]]:
        """Each person's rows: by name, or else by ID, with or without BIDS's `sub-` and zeros."""
        files = self.texts("file") if "file" in self else [""] * len(self.lines)
        exact: dict[str, list[int]] = {}
        loose: dict[str, list[int]] = {}
        for row, name in enumerate(self.ids):
            exact.setdefault(name, []).append(row)
            loose.setdefault(_loosely(name), []).append(row)
        own = {p: data.origins[p].id if p in data.origins else p for p in data.people}
        taken = {row for name in (*own, *own.values()) for row in exact.get(name, ())}
        found = []
        for person, name in own.items():
            rows = exact.get(person) or exact.get(name)
            rows = rows or [row for row in loose.get(_loosely(name), ()) if row not in taken]
            file = data.origins[person].file if person in data.origins else ""
            if file and person != name and person not in exact:  # the ID is in several files
                rows = [r for r in rows if files[r] in ("", file, Path(file).stem)]
            found.append(rows)
        return found


def _column(name: str) -> Column:
    return PARTICIPANT if name == "participant" else Column(name, text=True)


def _loosely(name: str) -> str:
    bids = re.match(r"sub-([^_]+)", name, re.IGNORECASE)
    return (bids[1] if bids else name).casefold().lstrip("0")


def read_roster(table: object, required: Sequence[str] = ("participant",)) -> Roster:
    """From a file's path or a DataFrame. Of several sheets, the first with the required columns."""
    if isinstance(table, str | Path):
        sheets = open_sheets(Path(table), vocabulary([PARTICIPANT, *map(_column, required)]))
    elif hasattr(table, "iloc"):
        sheets = [frame_sheet(table)]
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
        for row in np.flatnonzero(
            roster.sheet.widths <= max(map(roster._place, required), default=0)
        )[:1]:
            raise InputError(f"{roster.source}, row {roster.lines[row]}: is cut short.")
    return roster


def file_tags(files: Sequence[str]) -> dict[str, str]:
    """For each file, the shortest name that tells it from the others, with no path in it."""
    paths = {file: Path(file) for file in files}
    for tags in (
        {file: path.stem for file, path in paths.items()},
        {file: path.parent.name for file, path in paths.items()},
        {file: " ".join((*path.parent.parts, path.stem)) for file, path in paths.items()},
    ):
        if all(tags.values()) and len(set(tags.values())) == len(tags):
            return tags
    return {file: " ".join(path.parts) for file, path in paths.items()}


def trait(data: Dataset, name: str, roster: Roster | None = None) -> list[str]:
    """Each person's value in the roster, in a column that is constant for them, or their file."""
    if roster and name in roster:
        texts, values = roster.texts(name), []
        for person, rows in zip(data.people, roster.rows_of(data), strict=True):
            if len({texts[row] for row in rows}) > 1:
                raise InputError(
                    f"{roster.source}, rows {listed(str(roster.lines[row]) for row in rows)}: "
                    f"participant {shown(person)} has more than one value for {name}."
                )
            values.append(texts[rows[0]] if rows else "")
        return ["" if value.lower() in EMPTY - {"none"} else value for value in values]
    origins = [data.origins[person] for person in data.people if person in data.origins]
    if spelling(name) == "file" and (tags := file_tags([o.file for o in origins if o.file])):
        return [tags[origin.file] for origin in origins]
    headings = dict.fromkeys(heading for origin in origins for heading in origin.traits)
    same = [heading for heading in headings if spelling(heading) == spelling(name)]
    if not same and spelling(name) == "file":
        raise InputError("to compare files, give --data two or more.")
    if not same:
        others = ["file", *headings, *(roster.headings if roster else ())]
        raise InputError(
            f"{unknown('column', name, others)} A column of the data must hold one value for each "
            "person."
        )
    return [next((o.traits[h] for h in same if h in o.traits), "") for o in origins]
