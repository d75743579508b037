"""Tables as CSV and JSON at full precision, with users' text kept as text."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from reward_lab.engine.core.numerics import Array

Columns: TypeAlias = Mapping[str, Array]

ROWS_PER_PIECE = 4096
FORMULA_STARTS = ("=", "+", "-", "@")
# Control codes, marks that reverse or break a line, and bytes that a file name failed to decode.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Text with nothing in it that a terminal would act on."""
    return _UNSAFE.sub("?", text)


def is_absent(values: Array) -> Array:
    """NaN, or −1 in a column of codes (which, unlike counts, are single bytes)."""
    if values.dtype.kind == "f":
        return np.asarray(np.isnan(values))
    return values < 0 if values.dtype == np.int8 else np.zeros(len(values), bool)


def _cells(values: Array) -> list[Any]:
    cells = values.astype(object)
    cells[is_absent(values)] = None
    return list(cells)


def _spreadsheet_text(text: str) -> str:
    text = harmless(text)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def _pieces(tables: Iterable[Columns]) -> Iterator[dict[str, Array]]:
    for table in tables:
        for first in range(0, len(next(iter(table.values()))), ROWS_PER_PIECE):
            yield {name: values[first : first + ROWS_PER_PIECE] for name, values in table.items()}


def as_csv(tables: Iterable[Columns], header: bool = True) -> Iterator[str]:
    """Tables with the same columns, as one."""
    for piece in _pieces(tables):
        buffer = io.StringIO()
        writer = csv.writer(buffer, lineterminator="\n")
        if header:
            writer.writerow(piece)
            header = False
        columns = [
            map(_spreadsheet_text, values) if values.dtype == object else _cells(values)
            for values in piece.values()
        ]
        writer.writerows(zip(*columns, strict=True))
        yield buffer.getvalue()


def as_json(
    head: Mapping[str, object], key: str = "", tables: Iterable[Columns] = ()
) -> Iterator[str]:
    """`head`, then under `key` the tables' rows, one to a line."""
    text = json.dumps(_plain(head), indent=2)
    if not key:
        yield text + "\n"
        return
    yield f'{text[:-2]},\n  "{key}": ['
    separator = "\n    "
    for piece in _pieces(tables):
        # JSON has no infinity, which is the nll of a choice that the learner rules out.
        finite = (
            np.where(np.isinf(x), np.nan, x) if x.dtype == float else x for x in piece.values()
        )
        for row in zip(*map(_cells, finite), strict=True):
            yield separator + json.dumps(dict(zip(piece, row, strict=True)))
            separator = ",\n    "
    yield "\n  ]\n}\n"


def as_columns(names: Sequence[str], rows: Sequence[Sequence[object]]) -> dict[str, Array]:
    columns = {name: [row[place] for row in rows] for place, name in enumerate(names)}
    return {
        name: np.array(own, object if own and isinstance(own[0], str) else None)
        for name, own in columns.items()
    }


def records(table: Columns) -> list[dict[str, object]]:
    rows = zip(*map(_cells, table.values()), strict=True)
    return [dict(zip(table, row, strict=True)) for row in rows]


def _plain(value: object) -> object:
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
