"""A file's table before anything is known of trials: headings, and columns of cells."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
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
WHOLE = 2**31  # the width of a row that lacks no cell
MAX_SPREAD = 8  # a cell or field with up to this many values becomes as many columns
_BRACKETED = re.compile(r"\[(.*)\]|c?\((.*)\)|(-?\d+(?:[ ;|]+-?\d+)+)")


class Vocabulary(NamedTuple):
    """The spellings of headings that mean something, and of those whose cells must stay text."""

    known: Collection[str]
    text: Collection[str]


@dataclass(frozen=True, eq=False)
class Sheet:
    source: str
    headings: list[str]
    columns: list[Cells]
    lines: Array  # each row's number in the file
    name: str = ""  # of a workbook's sheet, or a MAT-file's variable
    facts: tuple[Fact, ...] = ()
    headed: bool = True  # if not, the headings are positions from 1
    widths: Array | None = None  # how many cells each row has, if some have too few
    tag: str = ""  # its name, if it is read together with others of its file
    if_so: str = ""  # what is true if this, of two readings of the same numbers, is the right one

    def take(self, rows: Array | slice) -> "Sheet":
        return replace(
            self,
            columns=[cells.take(rows) for cells in self.columns],
            lines=self.lines[rows],
            widths=None if self.widths is None else self.widths[rows],
        )

    def find(self, heading: str) -> int | None:
        """A column by its exact heading, in another spelling, or by its position from 1."""
        if heading in self.headings:
            return self.headings.index(heading)
        spelt = [spelling(name) for name in self.headings]
        if spelling(heading) and spelling(heading) in spelt:
            return spelt.index(spelling(heading))
        positions = [str(place + 1) for place in range(len(spelt))]
        return positions.index(heading) if heading in positions else None

    def name_of(self, place: int) -> str:
        """What `find` takes to mean this column."""
        heading = self.headings[place]
        return heading if heading and self.headings.index(heading) == place else str(place + 1)


@lru_cache(maxsize=4096)
def spelling(heading: str) -> str:
    """Letters and digits. Separators stay, so that a line split the wrong way matches nothing."""
    return re.sub(r"[^\w,;\t|]|_", "", heading.lower())


def check_size(source: str, rows: int, columns: int) -> None:
    for found, most, kind in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if found > most:
            raise InputError(f"{source}: has {found:,} {kind}; the limit is {most:,}.")


class Header(NamedTuple):
    score: float
    row: int  # counted from 0. If there is no header, the first row of data.
    present: bool

    @property
    def facts(self) -> tuple[Fact, ...]:
        if not self.present:
            return (Fact("Header", "there is none, so columns are numbered from 1"),)
        skipped = f"it is on row {self.row + 1}, and the rows above it were skipped"
        return (Fact("Header", skipped),) if self.row else ()


def find_header(top: Sequence[Sequence[str]], known: Collection[str], strict: bool) -> Header:
    """The row with the most known names, or else the first that is as wide as the table.

    A title can mention a column's name. If `strict`, words that are no heading count against a row.
    """
    filled = [[cell for cell in map(written, row) if cell] for row in top]
    widths = Counter(len(row) for row, cells in zip(top, filled, strict=True) if cells)
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    fullest = max((len(c) for r, c in zip(top, filled, strict=True) if len(r) == width), default=0)
    first = next(
        (n for n, cells in enumerate(filled) if len(cells) >= max(0.75 * fullest, 1)),
        0,
    )
    is_table = width > 1 and 2 * widths[width] >= widths.total()
    scores = []
    for row, cells in enumerate(filled):
        names = len({spelling(cell) for cell in cells if spelling(cell) in known})
        if _share_of_numbers(cells) >= 0.5:
            names = 0
        score = names - (len(cells) - names) / 2 * strict if names else 0
        scores.append(score + (is_table and row == first) * (1.5 if width > 2 else 0.5))
    row = int(np.argmax(scores)) if max(scores) > 0 else first
    is_named = any(spelling(cell) in known for cell in filled[row])
    echoes = sum(
        bool(cell) and any(cell == below[n] for below in top[row + 1 :] if n < len(below))
        for n, cell in enumerate(top[row])
    )
    is_data = _share_of_numbers(filled[row]) >= 0.5 or (not is_named and 2 * echoes > len(top[row]))
    return Header(scores[row], row, not is_data)


def _share_of_numbers(cells: Sequence[str]) -> float:
    return sum(not math.isinf(number(cell)) for cell in cells) / max(len(cells), 1)


def positions(count: int) -> list[str]:
    return [str(place + 1) for place in range(count)]


def from_grid(source: str, name: str, grid: Array, known: Collection[str], top: int = 0) -> Sheet:
    """A rectangle of cells with its header somewhere near the top. `top` rows lie above it."""
    first_rows = [[written(cell) for cell in row] for row in grid[:HEADER_SEARCH_ROWS].tolist()]
    header = find_header(first_rows, known, strict=False)
    start = header.row + header.present
    return Sheet(
        source,
        first_rows[header.row] if header.present else positions(grid.shape[1]),
        [cells_of(column) for column in grid[start:].T],
        np.arange(start, len(grid)) + top + 1,
        name,
        header._replace(row=header.row + top).facts,
        header.present,
    )


def tidied(sheet: Sheet) -> Sheet:
    """Without empty rows or repeats of the header, and with pairs such as "[1, 2]" spread out."""
    # Both are rare, so each column is looked at only in the rows that still could be one.
    # A column of nothing but whole numbers rules both out.
    is_full = any(c.texts is None and c.values.dtype.kind != "f" for c in sheet.columns)
    blank = repeats = np.arange(0 if is_full else len(sheet.lines))
    for heading, cells in zip(sheet.headings, sheet.columns, strict=True):
        if cells.texts is None:
            blank, repeats = blank[cells.take(blank).empty()], repeats[: 0 if heading else None]
            continue
        if "" in cells.texts:
            blank = blank[cells.take(blank).matching(lambda text: not text)]
        if heading and len(repeats):
            texts = [text.strip('"') == heading for text in cells.texts]
            repeats = repeats[np.array(texts, bool)[cells.values[repeats]]]
    unwanted = np.concatenate([blank, repeats if any(sheet.headings) else repeats[:0]])
    if len(unwanted):
        sheet = sheet.take(np.delete(np.arange(len(sheet.lines)), unwanted))
    headings, columns = list(sheet.headings), list(sheet.columns)
    for place, (heading, cells) in enumerate(zip(sheet.headings, sheet.columns, strict=True)):
        parts = _spread(cells, heading)
        if len(parts) == 1:
            columns[place] = parts[0]
        elif parts:
            headings[place], columns[place] = f"{heading}_1", parts[0]
            headings += [f"{heading}_{n}" for n in range(2, len(parts) + 1)]
            columns += parts[1:]
    return replace(sheet, headings=headings, columns=columns)


def _spread(cells: Cells, heading: str) -> list[Cells]:
    """A column for each place in the lists that these cells hold. Nothing if they hold others."""
    lists = []
    for text in cells.texts or ():
        if match := _BRACKETED.fullmatch(text):
            inside = next(group for group in match.groups() if group is not None).strip()
            items = re.split(r"\s*[,;|]\s*" if re.search("[,;|]", inside) else r"\s+", inside)
            lists.append([item.strip("'\"") for item in items] if inside else [])
        elif text == heading or math.isnan(number(text)):
            lists.append([])
        else:
            return []
    count = max(map(len, lists), default=0)
    return [
        Cells(cells.values, [items[n] if n < len(items) else "" for items in lists])
        for n in range(count if count <= MAX_SPREAD else 0)
    ]
