"""This module reads text with a separator between its cells, such as CSV.

pandas does the splitting. The code here finds the separator and the header, and finds the faults
that pandas would pass over without a word, such as a row that is cut short.
"""

import csv
import io
import itertools
import math
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, cells_of, number, written
from reward_lab.engine.data.sheet import (
    FULL_WIDTH,
    HEADER_SEARCH_ROWS,
    MAX_BYTES,
    Header,
    Sheet,
    Vocabulary,
    check_size,
    find_header,
    numbered_headings,
    spelling,
)

# The first wins a tie, so that a file with one column may have decimal commas.
SEPARATORS = {";": "semicolons", ",": "commas", "\t": "tabs", "|": "bars", " ": "spaces"}
ID_BYTES = 16  # IDs that fit are read as bytes, which is twice as fast as making them strings.
_SMALL = 60  # Even the difference of two such numbers fits in a byte.
TOP_BYTES = 1_000_000  # This much of a file is searched for its header.
CACHE_BYTES = 1 << 18  # A piece of this size fits in the processor's cache.


def read_delimited(source: str, content: bytes, vocabulary: Vocabulary) -> Sheet:
    """Return the table in a file whose `content` is UTF-8."""
    start = content[:TOP_BYTES].decode(errors="surrogateescape")
    if not start.strip():
        raise InputError(f"{source}: is empty. Allowed is a header row, then one row per trial.")
    csv.field_size_limit(MAX_BYTES)  # logs hold whole pages of HTML in a cell
    separator, header, headings = _find_layout(start, vocabulary)
    first_line = header.first_data_row + 1
    offset = _bytes_above(start, separator, header.first_data_row)
    body = _Body(source, content, separator, offset=offset, first_line=first_line)
    check_size(source, body.count("\n") or body.count("\r"), len(headings))
    has_decimal_commas = separator == ";" and re.search(r"\d,\d", start)
    try:
        frame, widths = body.parse("," if has_decimal_commas else ".", headings, vocabulary)
        columns = [_narrowed(cells_of(frame.pop(place))) for place in range(len(headings))]
    except UnicodeDecodeError:
        raise InputError(
            f"{source}: is not in one encoding throughout. Save it in UTF-8."
        ) from None
    facts = header.facts
    if separator != "," and len(headings) > 1:
        facts = (Fact("Cells", f"separated by {SEPARATORS[separator]}"), *facts)
    if has_decimal_commas:  # here 1,234 cannot be thousands
        columns = [
            cells.map_texts(lambda cell: re.sub(r"^(-?\d+),(\d{3})$", r"\1.\2", cell))
            for cells in columns
        ]
    lines = np.arange(len(frame)) + first_line
    return Sheet(
        source, headings, columns, lines, facts=facts, has_header=header.present, widths=widths
    )


def _narrowed(cells: Cells) -> Cells:
    """Return small whole numbers in one byte each. A sheet is kept for as long as its trials."""
    values = cells.values
    if cells.texts is not None or values.dtype.kind != "i" or not len(values):
        return cells
    is_small = values.min() >= -_SMALL and values.max() <= _SMALL
    return Cells(values.astype(np.int8)) if is_small else cells


def _find_layout(start: str, vocabulary: Vocabulary) -> tuple[str, Header, list[str]]:
    """Return the separator that gives the best header, that header, and the headings."""
    tops, headers = {}, {}
    for separator in SEPARATORS:
        if separator in start or separator == ";":
            top = list(itertools.islice(_split(start, separator), HEADER_SEARCH_ROWS))
            tops[separator] = top
            headers[separator] = find_header(top, vocabulary.known, strict=separator == " ")
    separator = max(headers, key=lambda separator: headers[separator].score)
    header, top = headers[separator], tops[separator]
    headings = list(map(written, top[header.row]))
    below = next((row for row in top[header.first_data_row :] if "".join(row).strip()), [])
    # After commas, an extra cell may also be a decimal comma, unless rows begin with names.
    may_have_names = separator != "," or _begin_with_names(top[header.first_data_row :])
    if may_have_names and len(below) == len(headings) + 1 > 2 and below[-1]:
        headings.insert(0, "")  # R's write.table gives row names no heading
    if not header.present:
        headings = numbered_headings(len(headings))
    return separator, header, headings


def _begin_with_names(rows: list[list[str]]) -> bool:
    """Return whether the rows are equally long, and each begins with a text of its own."""
    names = [row[0] for row in rows if row]
    are_texts = all(math.isinf(number(name)) for name in names)
    return are_texts and len(set(names)) == len(names) > 1 == len({len(row) for row in rows if row})


def _bytes_above(start: str, separator: str, rows: int) -> int:
    """Return the length of the first rows. A quoted cell can make one of them several lines."""
    stream = io.StringIO(start, newline="")
    list(itertools.islice(_split(stream, separator), rows))
    return len(start[: stream.tell()].encode(errors="surrogateescape"))


def _split(text: str | io.TextIOBase, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="") if isinstance(text, str) else text
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=strict)


@dataclass(frozen=True)
class _Body:
    """The rows below a header, which begin `offset` bytes into the file."""

    source: str
    content: bytes
    separator: str
    offset: int
    first_line: int

    def count(self, character: str) -> int:
        """Count a character in the rows, several times faster than `bytes.count` does."""
        codes = np.frombuffer(self.content, np.uint8, offset=self.offset)
        return sum(
            int(np.count_nonzero(codes[first : first + CACHE_BYTES] == ord(character)))
            for first in range(0, len(codes), CACHE_BYTES)
        )

    def parse(
        self, decimal: str, headings: list[str], vocabulary: Vocabulary
    ) -> tuple[Any, Array | None]:
        """Return the rows as a DataFrame, and each row's width if some may be cut short."""
        import pandas as pd

        ids = [
            place
            for place, heading in enumerate(headings)
            if spelling(heading) in vocabulary.text or str(place + 1) in vocabulary.text
        ]
        width = len(headings)
        try:
            frame = self._read(width, decimal, ids)
            # pandas pads a short row without a word. Unless every row is whole, look closer.
            if self.count(self.separator) == (width - 1) * len(frame):
                return frame, None
        except (pd.errors.ParserError, pd.errors.EmptyDataError):
            frame = None
        widths = np.fromiter(self._widths(width), int)
        if not widths.any():
            return pd.DataFrame(columns=range(width)), None
        if frame is None:
            check_size(self.source, len(widths), int(widths.max()))
            try:
                frame = self._read(max(width, int(widths.max())), decimal, ids)
            except pd.errors.ParserError as error:
                raise InputError(f"{self.source}: cannot be split into cells. {error}") from None
        return frame, np.resize(np.where(widths < width, widths, FULL_WIDTH), len(frame))

    def _read(self, width: int, decimal: str, ids: list[int]) -> Any:
        """Return the rows as a DataFrame in which the columns at `ids` stay text."""
        frame = self._read_csv(width, decimal, ids, id_type=f"S{ID_BYTES}")
        for place in ids:
            id_bytes = np.ascontiguousarray(frame[place].to_numpy()).view(np.uint8)
            if id_bytes[ID_BYTES - 1 :: ID_BYTES].any():  # an ID fills its bytes, and may be cut
                return self._read_csv(width, decimal, ids, id_type="category")
        return frame

    def _read_csv(self, width: int, decimal: str, ids: list[int], id_type: str) -> Any:
        import pandas as pd

        # Skipping spaces halves the parser's speed, and matters only before a quotation mark.
        padded_quote = f'{self.separator} "'.encode()
        has_padding = self.separator == " " or padded_quote in self.content[:TOP_BYTES]
        empties: Any = {place: ["", "NA", "NaN"] for place in range(width) if place not in ids}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of mixed types, and of rows that are checked here
            return pd.read_csv(
                self._stream(),
                sep=self.separator,
                decimal=decimal,
                header=None,
                names=range(width),
                index_col=False,
                dtype=dict.fromkeys(ids, id_type),
                keep_default_na=False,
                na_values=empties,
                skip_blank_lines=False,
                skipinitialspace=has_padding,
            )

    def _stream(self) -> io.BytesIO:
        stream = io.BytesIO(self.content)
        stream.seek(self.offset)
        return stream

    def _widths(self, width: int) -> Iterator[int]:
        """Yield how many cells each row has. Refuse too many, and a quotation mark left open."""
        line, lines_read = self.first_line, 0
        text = io.TextIOWrapper(self._stream(), "utf-8", "replace")
        rows: Any = _split(text, self.separator, strict=True)
        try:
            for row in rows:
                if len(row) > width and "".join(row[width:]).strip():
                    raise InputError(
                        f"{self.source}, row {line}: found {len(row)} cells, starting "
                        f"{shown(row[:3])}; the header has {width}. Is the row a note rather than "
                        "a trial, or split by a decimal comma?"
                    )
                if rows.line_num > lines_read + 1 and _swallows_rows(row, self.separator, width):
                    raise csv.Error
                yield len(row)
                line, lines_read = line + 1, rows.line_num
        except csv.Error:
            raise InputError(
                f"{self.source}, row {line}: a quotation mark is not closed where its cell ends. "
                "Close it or remove it."
            ) from None


def _swallows_rows(row: list[str], separator: str, width: int) -> bool:
    """Return whether a cell of several lines is really rows, between stray quotation marks."""
    lines = separator.join(row).split("\n")
    return width > 2 and all(line.count(separator) == width - 1 for line in lines if line)
