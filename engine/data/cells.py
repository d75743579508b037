"""Turning the rows below a header into arrays, a chunk at a time."""

import csv
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from reward_lab.engine.data.header import Header, split
from reward_lab.engine.data.table import Column, Table
from reward_lab.engine.errors import InputError, shown
from reward_lab.engine.numerics import Array

CHUNK_ROWS = 512  # few enough that they are freed before the garbage collector looks at them
EMPTY = {"", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", "."}
WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0} | dict.fromkeys(EMPTY, math.nan)
FORMULA_STARTS = ("=", "+", "-", "@")


def read_cells(
    source: str, lines: Iterable[str], header: Header, columns: Sequence[Column], first_line: int
) -> Table:
    """`lines` follow the header, and the first of them has the number `first_line`."""
    labels: dict[str, dict[str, int]] = {
        column.name: {} for column in columns if column.text and column.name in header.positions
    }
    parts: dict[str, list[Array]] = {name: [] for name in header.positions}
    numbers: list[Array] = []
    rows = _rows(source, lines, header, first_line)
    while chunk := list(itertools.islice(rows, CHUNK_ROWS)):
        places, records = zip(*chunk, strict=True)
        numbers.append(np.array(places))
        for name, position in header.positions.items():
            cells = [record[position] for record in records]
            if name in labels:
                parts[name].append(_positions(cells, labels[name]))
                continue
            try:
                parts[name].append(_numbers(cells, header.separator))
            except _NotANumber as fault:
                cell, allowed = fault.args
                raise InputError(
                    f"{source}, row {places[cells.index(cell)]}, column "
                    f"'{header.headings[position]}': found {shown(cell)}; {allowed}."
                ) from None
    if not numbers:
        raise InputError(f"{source}: has a header but no rows below it.")
    return Table(
        source,
        {name: header.headings[position] for name, position in header.positions.items()},
        np.concatenate(numbers),
        {name: np.concatenate(parts.pop(name)) for name in header.positions},
        {name: list(known) for name, known in labels.items()},
    )


def _rows(
    source: str, lines: Iterable[str], header: Header, first_line: int
) -> Iterator[tuple[int, list[str]]]:
    width, needed = len(header.headings), max(header.positions.values()) + 1
    number, has_row_names = first_line - 1, None
    try:
        for number, row in enumerate(split(lines, header.separator), first_line):
            if not "".join(row).strip() or row == header.headings:  # joined files repeat it
                continue
            if has_row_names is None:  # R's write.table gives them no heading
                has_row_names = (
                    header.separator != "," and len(row) == width + 1 > 2 and row[-1] != ""
                )
            if has_row_names:
                del row[0]
            if len(row) < needed or (len(row) > width and "".join(row[width:]).strip()):
                raise InputError(
                    f"{source}, row {number}: found {len(row)} cells, starting {shown(row[:3])}; "
                    f"the header has {width}. Is the row cut short, a note rather than a trial, "
                    "or split by a decimal comma?"
                )
            yield number, row
    except csv.Error:
        raise InputError(f"{source}, row {number + 1}: a quotation mark is never closed.") from None


class _NotANumber(Exception):
    pass


def _numbers(cells: list[str], separator: str) -> Array:
    try:
        values = np.array(cells, dtype=float)
        if not np.isinf(values).any():
            return values
    except ValueError:
        pass
    known = {cell: _number(cell, separator) for cell in dict.fromkeys(cells)}
    return np.array([known[cell] for cell in cells])


def _number(cell: str, separator: str) -> float:
    text = cell.strip().lower().replace("−", "-")
    if text in WORDS:
        return WORDS[text]
    if separator != ";" and re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise _NotANumber(cell, "that comma could mark decimals or thousands. Save it without")
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.inf
    if math.isinf(value):
        raise _NotANumber(cell, "allowed is a finite number, or an empty cell")
    return value


def _positions(cells: list[str], labels: dict[str, int]) -> Array:
    known = {}
    for cell in dict.fromkeys(cells):
        label = re.sub(r"^(-?\d+)[.,]0+$", r"\1", cell.strip())
        if label.startswith("'") and label[1:].startswith(FORMULA_STARTS):
            label = label[1:]  # an export's guard against spreadsheet formulas
        is_empty = label in ("", "NA", "NaN", "nan", "#N/A")
        known[cell] = math.nan if is_empty else labels.setdefault(label, len(labels))
    return np.array([known[cell] for cell in cells], dtype=float)
