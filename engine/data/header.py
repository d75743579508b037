"""Finding the header row, its separator, and which heading is which column."""

import csv
import difflib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from reward_lab.engine.data.table import Column
from reward_lab.engine.errors import InputError, listed, unknown

HEADER_SEARCH_LINES = 50
# The first wins a tie, so that a file with one column may have decimal commas.
SEPARATORS = {";": "semicolons", ",": "commas", "\t": "tabs", "|": "bars", " ": "spaces"}


@dataclass(frozen=True)
class Header:
    line: int  # counted from 0
    separator: str
    headings: list[str]
    positions: dict[str, int]


def split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")


def spelling(heading: str) -> str:
    """Letters and digits. Separators stay, so that a line split the wrong way matches nothing."""
    return re.sub(r"[^\w,;\t|]|_", "", heading.lower())


def match(
    headings: Sequence[str], columns: Sequence[Column], mapping: Mapping[str, str]
) -> dict[str, int]:
    """The position of each column that is there. The user's mapping comes first."""
    spelt = [spelling(heading) for heading in headings]
    claimed = set(map(spelling, mapping.values()))
    positions = {}
    for column in columns:
        if column.name in mapping:
            wanted = [spelling(mapping[column.name])]
        else:
            wanted = [n for n in map(spelling, (column.name, *column.aliases)) if n not in claimed]
        found = next((name for name in wanted if name in spelt), None)
        if found is not None:
            positions[column.name] = spelt.index(found)
    return positions


def find_header(
    lines: Sequence[str], columns: Sequence[Column], mapping: Mapping[str, str]
) -> Header:
    """The line and separator that give the most known names."""
    candidates = []
    for number, line in enumerate(lines):
        for separator in SEPARATORS:
            headings = [cell.strip() for cell in next(split([line[:100_000]], separator), [])]
            positions = match(headings, columns, mapping)
            # A title can mention a column's name, but a header has little else.
            strays = len(headings) - len(positions)
            known = len(positions) - (strays / 2 if separator == " " else 0)
            rank = (known, 0 if positions else len(headings))
            candidates.append((rank, Header(number, separator, headings, positions)))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def missing(positions: Mapping[str, int], columns: Sequence[Column], generate: bool) -> list[str]:
    return [
        column.name
        for column in columns
        if column.required
        and column.name not in positions
        and column.replaced_by not in positions
        and not (generate and column.generated)
    ]


def check_header(header: Header, mapping: Mapping[str, str]) -> None:
    for name, heading in mapping.items():
        if name not in header.positions:
            raise InputError(
                f"{name} is mapped to an {unknown('column', heading, header.headings)}"
            )
    spelt = [spelling(heading) for heading in header.headings]
    for position in header.positions.values():
        if spelt.count(spelt[position]) > 1:
            raise InputError(
                f"two columns are named '{header.headings[position]}'. Rename or remove one."
            )


def describe(header: Header, columns: Sequence[Column]) -> list[str]:
    notes = []
    if header.separator != "," and len(header.headings) > 1:
        notes.append(f"Cells are separated by {SEPARATORS[header.separator]}.")
    if header.line:
        notes.append(f"The header is on row {header.line + 1}; the rows above it were skipped.")
    renamed = [
        f"{header.headings[position]} as {name}"
        for name, position in header.positions.items()
        if spelling(header.headings[position]) != spelling(name)
    ]
    if renamed:
        notes.append(f"Columns read: {', '.join(renamed)}.")
    absent = [column.name for column in columns if column.name not in header.positions]
    unused = []
    for position, heading in enumerate(header.headings):
        if heading and position not in header.positions.values():
            close = difflib.get_close_matches(heading.lower(), absent, n=1, cutoff=0.85)
            close = [
                name for name in close if name[:-1] != heading.lower()[:-1] or name[-1].isalpha()
            ]
            unused.append(f"{heading} (a misspelling of {close[0]}?)" if close else heading)
    if unused:
        notes.append(f"Columns not used: {listed(unused, 40)}.")
    return notes
