"""Text with a separator between its cells. pandas splits it; this finds the header, and faults."""

import csv
import io
import itertools
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import cells_of, written
from reward_lab.engine.data.sheet import (
    HEADER_SEARCH_ROWS,
    MAX_BYTES,
    WHOLE,
    Sheet,
    Vocabulary,
    check_size,
    find_header,
    positions,
    spelling,
)

# The first wins a tie, so that a file with one column may have decimal commas.
SEPARATORS = {";": "semicolons", ",": "commas", "\t": "tabs", "|": "bars", " ": "spaces"}
ID_BYTES = 16  # IDs that fit are read as bytes, which is twice as fast as making them strings
TOP_BYTES = 1_000_000


def read_delimited(source: str, content: bytes, vocabulary: Vocabulary) -> Sheet:
    """`content` is UTF-8."""
    start = content[:TOP_BYTES].decode(errors="surrogateescape")
    if not start.strip():
        raise InputError(f"{source}: is empty. Allowed is a header row, then one row per trial.")
    csv.field_size_limit(MAX_BYTES)  # logs hold whole pages of HTML in a cell
    tops = {
        separator: list(itertools.islice(_split(start, separator), HEADER_SEARCH_ROWS))
        for separator in SEPARATORS
        if separator in start or separator == ";"
    }
    headers = {s: find_header(top, vocabulary.known, strict=s == " ") for s, top in tops.items()}
    separator = max(headers, key=lambda separator: headers[separator].score)
    header, top = headers[separator], tops[separator]
    skipped = header.row + header.present
    headings = list(map(written, top[header.row]))
    below = next((row for row in top[skipped:] if "".join(row).strip()), [])
    if separator != "," and len(below) == len(headings) + 1 > 2 and below[-1]:
        headings.insert(0, "")  # R's write.table gives row names no heading
    if not header.present:
        headings = positions(len(headings))
    above = io.StringIO(start, newline="")
    list(itertools.islice(_split(above, separator), skipped))
    body = _Body(
        source, content, len(start[: above.tell()].encode(errors="surrogateescape")), skipped + 1
    )
    check_size(source, body.count(b"\n") or body.count(b"\r"), len(headings))
    has_commas = separator == ";" and re.search(r"\d,\d", start)
    try:
        frame, widths = body.parse(separator, "," if has_commas else ".", headings, vocabulary)
        columns = [cells_of(frame[place]) for place in range(len(headings))]
    except UnicodeDecodeError:
        raise InputError(
            f"{source}: is not in one encoding throughout. Save it in UTF-8."
        ) from None
    facts = header.facts
    if separator != "," and len(headings) > 1:
        facts = (Fact("Cells", f"separated by {SEPARATORS[separator]}"), *facts)
    if has_commas:  # here 1,234 cannot be thousands
        columns = [
            cells.retyped(lambda cell: re.sub(r"^(-?\d+),(\d{3})$", r"\1.\2", cell))
            for cells in columns
        ]
    lines = np.arange(len(frame)) + skipped + 1
    return Sheet(source, headings, columns, lines, "", facts, header.present, widths)


def _split(text: str | io.TextIOBase, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="") if isinstance(text, str) else text
    return csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t", strict=strict)


@dataclass(frozen=True)
class _Body:
    """The rows below a header."""

    source: str
    content: bytes
    offset: int
    first_line: int

    def count(self, byte: bytes) -> int:
        codes = np.frombuffer(self.content, np.uint8, offset=self.offset)
        step = 1 << 18  # several times faster than bytes.count, in pieces that fit the cache
        return sum(
            int(np.count_nonzero(codes[n : n + step] == ord(byte)))
            for n in range(0, len(codes), step)
        )

    def _stream(self) -> io.BytesIO:
        stream = io.BytesIO(self.content)
        stream.seek(self.offset)
        return stream

    def parse(
        self, separator: str, decimal: str, headings: list[str], vocabulary: Vocabulary
    ) -> tuple[Any, Array | None]:
        import pandas as pd

        names = [
            place
            for place, heading in enumerate(headings)
            if spelling(heading) in vocabulary.text or str(place + 1) in vocabulary.text
        ]

        # Skipping spaces halves the parser's speed, and matters only before a quotation mark.
        has_padding = separator == " " or f'{separator} "'.encode() in self.content[:TOP_BYTES]

        def read(width: int, as_text: str = f"S{ID_BYTES}") -> Any:
            empties: Any = {n: ["", "NA", "NaN"] for n in range(width) if n not in names}
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of mixed types, and of rows that are checked here
                frame = pd.read_csv(
                    self._stream(),
                    sep=separator,
                    decimal=decimal,
                    header=None,
                    names=range(width),
                    index_col=False,
                    dtype=dict.fromkeys(names, as_text),
                    keep_default_na=False,
                    na_values=empties,
                    skip_blank_lines=False,
                    skipinitialspace=has_padding,
                )
            ids = (frame[n].to_numpy() for n in names if as_text != "category")
            is_cut = any(
                np.ascontiguousarray(a).view(np.uint8)[ID_BYTES - 1 :: ID_BYTES].any() for a in ids
            )
            return read(width, "category") if is_cut else frame

        width = len(headings)
        try:
            frame = read(width)
            # pandas pads a short row without a word. Unless every row is whole, look closer.
            if self.count(separator.encode()) == (width - 1) * len(frame):
                return frame, None
        except (pd.errors.ParserError, pd.errors.EmptyDataError):
            frame = None
        widths = np.fromiter(self._widths(separator, width), int)
        if not widths.any():
            return pd.DataFrame(columns=range(width)), None
        if frame is None:
            check_size(self.source, len(widths), int(widths.max()))
            try:
                frame = read(max(width, int(widths.max())))
            except pd.errors.ParserError as error:
                raise InputError(f"{self.source}: cannot be split into cells. {error}") from None
        return frame, np.resize(np.where(widths < width, widths, WHOLE), len(frame))

    def _widths(self, separator: str, width: int) -> Iterator[int]:
        """How many cells each row has. Refuses too many, and a quotation mark left open."""
        line = self.first_line
        rows: Any = _split(
            io.TextIOWrapper(self._stream(), "utf-8", "replace"), separator, strict=True
        )
        try:
            lines_read = 0
            for row in rows:
                if len(row) > width and "".join(row[width:]).strip():
                    raise InputError(
                        f"{self.source}, row {line}: found {len(row)} cells, starting "
                        f"{shown(row[:3])}; the header has {width}. Is the row a note rather than "
                        "a trial, or split by a decimal comma?"
                    )
                if rows.line_num > lines_read + 1 and _swallows_rows(row, separator, width):
                    raise csv.Error
                yield len(row)
                line, lines_read = line + 1, rows.line_num
        except csv.Error:
            raise InputError(
                f"{self.source}, row {line}: a quotation mark is not closed where its cell ends. "
                "Close it or remove it."
            ) from None


def _swallows_rows(row: list[str], separator: str, width: int) -> bool:
    """Whether a cell of several lines is really rows, between two stray quotation marks."""
    lines = separator.join(row).split("\n")
    return width > 2 and all(line.count(separator) == width - 1 for line in lines if line)
