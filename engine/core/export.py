"""This module turns tables into CSV, JSON and DataFrames, at full precision.

A table is a mapping from each column's name to an array. A user's text always stays text: neither
a terminal nor a spreadsheet will act on it.
"""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from reward_lab.engine.core.numerics import Array

if TYPE_CHECKING:
    import pandas as pd

Columns: TypeAlias = Mapping[str, Array]

ROWS_PER_PIECE = 4096  # so that a long table is never all in memory as text
FORMULA_STARTS = ("=", "+", "-", "@")  # a spreadsheet runs a cell that begins with one of these
CODE_TYPE = np.int8  # of a column of codes, such as actions, in which −1 means absent
# Control codes, marks that reverse or break a line, and bytes that a file name failed to decode.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Return the text with a ? in place of anything that a terminal would act on."""
    return _UNSAFE.sub("?", text)


def is_absent(values: Array) -> Array:
    """Return where a column has no value: a NaN among numbers, or −1 among codes."""
    if values.dtype.kind == "f":
        return np.asarray(np.isnan(values))
    if values.dtype == CODE_TYPE:
        return values < 0
    return np.zeros(len(values), bool)


def as_columns(names: Sequence[str], rows: Sequence[Sequence[object]]) -> dict[str, Array]:
    """Return a table from its rows."""
    table = {}
    for place, name in enumerate(names):
        cells = [row[place] for row in rows]
        is_text = bool(cells) and isinstance(cells[0], str)
        table[name] = np.array(cells, object if is_text else None)
    return table


def records(table: Columns) -> list[dict[str, object]]:
    """Return a table's rows as dicts, with None for an absent value."""
    rows = zip(*map(_cells, table.values()), strict=True)
    return [dict(zip(table, row, strict=True)) for row in rows]


def to_frame(tables: Iterable[Columns]) -> "pd.DataFrame":
    """Return tables with the same columns as one DataFrame, with NaN for an absent value."""
    import pandas as pd  # it takes half a second to load, and the app never needs it

    frames = []
    for table in tables:
        frame = pd.DataFrame(dict(table))
        for name, values in table.items():
            if values.dtype == CODE_TYPE:
                frame[name] = frame[name].astype("int64").mask(is_absent(values))
        frames.append(frame)
    return pd.concat(frames, ignore_index=True)


def as_csv(tables: Iterable[Columns], header: bool = True) -> Iterator[str]:
    """Yield tables with the same columns as one CSV file, piece by piece."""
    for piece in _pieces(tables):
        buffer = io.StringIO()
        writer = csv.writer(buffer, lineterminator="\n")
        if header:
            writer.writerow(map(_spreadsheet_text, piece))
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
    """Yield a JSON object that holds `head`, and then under `key` the tables' rows, one a line."""
    text = json.dumps(_json_value(head), indent=2)
    if not key:
        yield text + "\n"
        return
    unclosed = text.removesuffix("\n}")
    yield f'{unclosed},\n  "{key}": ['
    separator = "\n    "
    for piece in _pieces(tables):
        for row in records({name: _without_infinity(values) for name, values in piece.items()}):
            yield separator + json.dumps(row)
            separator = ",\n    "
    yield "\n  ]\n}\n"


def _pieces(tables: Iterable[Columns]) -> Iterator[dict[str, Array]]:
    for table in tables:
        rows = len(next(iter(table.values())))
        for first in range(0, rows, ROWS_PER_PIECE):
            yield {name: values[first : first + ROWS_PER_PIECE] for name, values in table.items()}


def _cells(values: Array) -> list[Any]:
    cells = values.astype(object)
    cells[is_absent(values)] = None
    return list(cells)


def _spreadsheet_text(text: str) -> str:
    text = harmless(text)
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def _without_infinity(values: Array) -> Array:
    """Mark infinities as absent, since JSON has none. One is the nll of an impossible choice."""
    return np.where(np.isinf(values), np.nan, values) if values.dtype == float else values


def _json_value(value: object) -> object:
    """Return the value made of the types that JSON has, with None for a NaN or an infinity."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_value(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
