"""A sheet is a file's table before anything is known about trials: headings, and their cells.

This module also finds a table's header, and tidies away what files commonly add around it.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, cells_of, number, written

MAX_ROWS = 6_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 400_000_000
MAX_BYTES = 2_000_000_000
HEADER_SEARCH_ROWS = 50
FULL_WIDTH = 2**31  # This stands for the width of a row that lacks no cell.
INDEX_HEADING = "file_index"  # In an export, the user's own columns begin with this one.
MAX_SPREAD = 8  # A cell or field with up to this many values becomes as many columns.
_LIST = re.compile(r"\[(.*)\]|c?\((.*)\)|(-?\d+(?:[ ;|]+-?\d+)+)")  # [1, 2], c(1, 2) or 1 2


class Vocabulary(NamedTuple):
    """The headings to look for in a file, each as `spelling` gives it."""

    known: Collection[str]  # those that mean something
    text: Collection[str]  # those whose cells must stay text, so that 007 keeps its zeros


@dataclass(frozen=True, eq=False)
class Sheet:
    """One table of a file, whatever its format. A column's index is called its place."""

    source: str  # the file's name, for messages
    headings: list[str]
    columns: list[Cells]
    lines: Array  # each row's number in the file
    name: str = ""  # of a workbook's sheet, or of a MAT-file's variable
    facts: tuple[Fact, ...] = ()
    has_header: bool = True  # if not, the headings are positions from 1
    widths: Array | None = None  # how many cells each row has, if some have too few
    tag: str = ""  # its name, if it is read together with other tables of its file
    # If the same numbers can be read as two sheets, this says what is true if this one is right.
    interpretation: str = ""
    is_game: bool = False  # `reward-lab play` wrote it
    # The place of each column that a formula gives, by its name, and of those that formulas read.
    computed: Mapping[str, int] = field(default_factory=dict)
    consumed: frozenset[int] = frozenset()
    all_lines: Array | None = None  # `lines` as they were before any row was left out
    code_page: str = ""  # the encoding, if it was guessed and is not Unicode

    @property
    def formulas(self) -> set[int]:
        """The places of the columns that formulas added."""
        return set(self.computed.values()) - self.consumed

    @property
    def carried(self) -> range:
        """In an export of people's trials, the places of the columns of the user's own file."""
        if INDEX_HEADING not in self.headings or not self.is_own:
            return range(0)
        return range(self.headings.index(INDEX_HEADING), len(self.headings) - len(self.formulas))

    @property
    def person_name(self) -> str:
        """What to call the one person of a sheet that has no IDs."""
        return self.tag or Path(self.source).stem

    @property
    def is_own(self) -> bool:
        """Whether reward-lab wrote it, so that its columns and its codes are the task's own."""
        return self.is_game or {"nll", "missed"} <= set(self.headings)

    def take(self, rows: Array | slice) -> "Sheet":
        return replace(
            self,
            columns=[cells.take(rows) for cells in self.columns],
            lines=self.lines[rows],
            widths=None if self.widths is None else self.widths[rows],
        )

    def find(self, heading: str) -> int | None:
        """Return a column's place from its heading, in any spelling, or its position from 1."""
        if heading in self.headings:
            return self.headings.index(heading)
        spellings = [spelling(name) for name in self.headings]
        if spelling(heading) and spelling(heading) in spellings:
            return spellings.index(spelling(heading))
        positions = numbered_headings(len(self.headings))
        return positions.index(heading) if heading in positions else None

    def name_of(self, place: int) -> str:
        """Return the name by which `find` finds this column."""
        heading = self.headings[place]
        return heading if heading and self.headings.index(heading) == place else str(place + 1)


@lru_cache(maxsize=4096)
def spelling(heading: str) -> str:
    """Return a heading's letters and digits in lower case, which is how headings are compared.

    Separators are kept, so that a line that was split in the wrong way matches nothing.
    """
    return re.sub(r"[^\w,;\t|]|_", "", heading.lower())


def numbered_headings(count: int) -> list[str]:
    return [str(place + 1) for place in range(count)]


def check_size(source: str, rows: int, columns: int) -> None:
    """Refuse a table that is larger than the limits."""
    for found, most, kind in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if found > most:
            raise InputError(f"{source}: has {found:,} {kind}; the limit is {most:,}.")


class Header(NamedTuple):
    """Where a table begins."""

    score: float  # how much that row looks like the top of a table
    row: int  # counted from 0. If there is no header, this is the first row of data.
    present: bool

    @property
    def first_data_row(self) -> int:
        return self.row + 1 if self.present else self.row

    @property
    def facts(self) -> tuple[Fact, ...]:
        if not self.present:
            return (Fact("Header", "there is none, so columns are numbered from 1"),)
        skipped = f"it is on row {self.row + 1}, and the rows above it were skipped"
        return (Fact("Header", skipped),) if self.row else ()


def find_header(top: Sequence[Sequence[str]], known: Collection[str], strict: bool) -> Header:
    """Return the row with the most known headings, or else the first as wide as the table.

    A title can mention a column's name. If `strict`, a row's other words count against it.
    """
    filled = [[cell for cell in map(written, row) if cell] for row in top]
    widths = Counter(len(row) for row, cells in zip(top, filled, strict=True) if cells)
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    fullest = max(
        (len(cells) for row, cells in zip(top, filled, strict=True) if len(row) == width), default=0
    )
    nearly_full = max(0.75 * fullest, 1)
    first_full = next((row for row, cells in enumerate(filled) if len(cells) >= nearly_full), 0)
    scores = [_heading_score(cells, known, strict) for cells in filled]
    if width > 1 and 2 * widths[width] >= widths.total():  # most rows agree, as a table's do
        scores[first_full] += 1.5 if width > 2 else 0.5
    row = int(np.argmax(scores)) if max(scores) > 0 else first_full

    has_known_heading = any(spelling(cell) in known for cell in filled[row])
    repeated_below = sum(
        bool(cell) and any(cell == below[place] for below in top[row + 1 :] if place < len(below))
        for place, cell in enumerate(top[row])
    )
    is_like_the_rest = not has_known_heading and 2 * repeated_below > len(top[row])
    is_data = _are_mostly_numbers(filled[row]) or is_like_the_rest
    return Header(scores[row], row, present=not is_data)


def _heading_score(cells: Sequence[str], known: Collection[str], strict: bool) -> float:
    names = len({spelling(cell) for cell in cells if spelling(cell) in known})
    if not names or _are_mostly_numbers(cells):
        return 0
    return names - (len(cells) - names) / 2 if strict else names


def _are_mostly_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(not math.isinf(number(cell)) for cell in cells) >= max(len(cells), 1)


def sheet_from_grid(
    source: str, name: str, grid: Array, known: Collection[str], rows_above: int = 0
) -> Sheet:
    """Return the table in a rectangle of cells whose header is somewhere near the top."""
    first_rows = [[written(cell) for cell in row] for row in grid[:HEADER_SEARCH_ROWS].tolist()]
    header = find_header(first_rows, known, strict=False)
    start = header.first_data_row
    return Sheet(
        source,
        headings=first_rows[header.row] if header.present else numbered_headings(grid.shape[1]),
        columns=[cells_of(column) for column in grid[start:].T],
        lines=np.arange(start, len(grid)) + rows_above + 1,
        name=name,
        facts=header._replace(row=header.row + rows_above).facts,
        has_header=header.present,
    )


def tidied(sheet: Sheet) -> Sheet:
    """Return the sheet without empty rows or repeats of its header, and with lists spread out.

    A column `s` whose cells are lists such as "[1, 2]" becomes the columns `s_1` and `s_2`.
    """
    unwanted = _blank_rows_and_repeated_headers(sheet)
    if len(unwanted):
        sheet = sheet.take(np.delete(np.arange(len(sheet.lines)), unwanted))
    headings, columns = list(sheet.headings), list(sheet.columns)
    for place, (heading, cells) in enumerate(zip(sheet.headings, sheet.columns, strict=True)):
        parts = _spread_lists(cells, heading)
        if len(parts) == 1:
            columns[place] = parts[0]
        elif parts:
            headings[place], columns[place] = f"{heading}_1", parts[0]
            headings += [f"{heading}_{part}" for part in range(2, len(parts) + 1)]
            columns += parts[1:]
    return replace(sheet, headings=headings, columns=columns, all_lines=sheet.lines)


def _blank_rows_and_repeated_headers(sheet: Sheet) -> Array:
    no_rows = np.arange(0)
    if any(cells.texts is None and cells.values.dtype.kind != "f" for cells in sheet.columns):
        return no_rows  # a column of nothing but whole numbers rules both out
    # Both are rare, so each column is looked at only in the rows that could still be one.
    blank = np.arange(len(sheet.lines))
    repeats = blank if any(sheet.headings) else no_rows
    for heading, cells in zip(sheet.headings, sheet.columns, strict=True):
        if cells.texts is None:
            blank = blank[cells.take(blank).empty()]
            if heading:
                repeats = no_rows
            continue
        if "" in cells.texts:
            blank = blank[cells.take(blank).matching(lambda text: not text)]
        if heading and len(repeats):
            is_heading = np.array([text.strip('"') == heading for text in cells.texts], bool)
            repeats = repeats[is_heading[cells.values[repeats]]]
    return np.concatenate([blank, repeats])


def _spread_lists(cells: Cells, heading: str) -> list[Cells]:
    """Return a column for each place in the lists that these cells hold, if all hold lists."""
    lists = []
    for text in cells.texts or ():
        if match := _LIST.fullmatch(text):
            inside = next(group for group in match.groups() if group is not None).strip()
            items = re.split(r"\s*[,;|]\s*" if re.search("[,;|]", inside) else r"\s+", inside)
            lists.append([item.strip("'\"") for item in items] if inside else [])
        elif text == heading or math.isnan(number(text)):
            lists.append([])
        else:
            return []
    longest = max(map(len, lists), default=0)
    if longest > MAX_SPREAD:
        return []
    return [
        Cells(cells.values, [items[place] if place < len(items) else "" for items in lists])
        for place in range(longest)
    ]
