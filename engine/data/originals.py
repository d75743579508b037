"""This module keeps the user's own rows, so that an export can stand beside them."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells
from reward_lab.engine.data.sheet import Sheet

# A text that loses nothing as a number. An ID may have leading zeros, or too many digits.
_PLAIN_NUMBER = re.compile(r"[-−]?(0|[1-9]\d{0,14})([.,]\d+)?")


@dataclass(frozen=True, eq=False)
class FileRows:
    """The rows that became trials. A row's place counts through the sheets, one after another."""

    sheets: Sequence[Sheet]
    file_names: Sequence[str]  # empty if there is only one file

    @property
    def is_own(self) -> bool:
        return all(sheet.is_own for sheet in self.sheets)

    @property
    def began_as_own(self) -> bool:
        return self.is_own and not any(sheet.carried for sheet in self.sheets)

    @functools.cached_property
    def indices(self) -> Array:
        """Each row's place among the rows below its file's header, from 0, without empty ones."""
        every_row = [one.lines if one.all_lines is None else one.all_lines for one in self.sheets]
        return np.concatenate(list(map(np.searchsorted, every_row, (s.lines for s in self.sheets))))

    @functools.cached_property
    def ranks(self) -> Array:
        """Numbers that sort the rows as the files have them."""
        return np.asarray(self._sheet_numbers * (self.indices.max() + 1) + self.indices)

    @functools.cached_property
    def _sheet_numbers(self) -> Array:
        return np.arange(len(self.sheets)).repeat([len(sheet.lines) for sheet in self.sheets])

    def files(self, places: Array) -> Array:
        return np.asarray(np.array(self.file_names, object)[self._sheet_numbers[places]])

    @functools.cached_property
    def columns(self) -> dict[str, Array]:
        """Every column by its heading: as numbers if every file has numbers there."""
        by_heading: dict[str, dict[int, Cells]] = {}
        for number, sheet in enumerate(self.sheets):
            for place in sheet.carried or range(len(sheet.headings)):
                if sheet.headings[place] and place not in sheet.formulas:
                    heading = sheet.name_of(place)
                    heading = f"column_{heading}" if heading == str(place + 1) else heading
                    by_heading.setdefault(heading, {})[number] = _tidied(sheet.columns[place])
        return {heading: self._joined(parts) for heading, parts in by_heading.items()}

    def _joined(self, parts: dict[int, Cells]) -> Array:
        are_numbers = all(cells.texts is None for cells in parts.values())
        pieces = []
        for number, sheet in enumerate(self.sheets):
            if number not in parts:
                blank = np.nan if are_numbers else ""
                pieces.append(np.full(len(sheet.lines), blank, float if are_numbers else object))
            elif are_numbers:
                values = parts[number].values
                # In an export, a column of single bytes would be taken for codes.
                pieces.append(values.astype(int) if values.itemsize == 1 else values)
            else:
                cells = parts[number].as_text()
                pieces.append(np.array(cells.texts, object)[cells.values])
        return np.concatenate(pieces)


def _tidied(cells: Cells) -> Cells:
    """Return a column as numbers if it holds nothing else, and as whole ones if they all are."""
    if cells.texts is not None:
        if not (cells.empty() | cells.matching(_PLAIN_NUMBER.fullmatch)).all():
            return cells
    elif cells.values.dtype.kind != "f":
        return cells
    values = cells.numbers()
    if np.isinf(values).any():
        return cells
    are_whole = ((values % 1 == 0) & (np.abs(values) < 2**53)).all()
    return Cells(values.astype(int) if are_whole else values)
