"""One column of a file, whatever its format, as numbers or as labels."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reward_lab.engine.core.export import FORMULA_STARTS
from reward_lab.engine.core.numerics import Array

EMPTY = {"", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", "undefined", ".", "[]"}
WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0} | dict.fromkeys(EMPTY, math.nan)
FEW = 100
TWO_WAYS = re.compile(r"-?[1-9]\d{0,2},\d{3}")  # decimals, or thousands


@dataclass(frozen=True, eq=False)
class Cells:
    """Numbers, with NaN where there is none; or positions in `texts`."""

    values: Array
    texts: Sequence[str] | None = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array | slice) -> "Cells":
        return Cells(self.values[rows], self.texts)

    def text(self, row: int) -> str:
        value = self.values[row]
        return written(value) if self.texts is None else self.texts[value]

    def retyped(self, change: Callable[[str], str]) -> "Cells":
        return self if self.texts is None else Cells(self.values, list(map(change, self.texts)))

    def numbers(self) -> Array:
        """NaN for an empty cell, and infinity for one that holds no number."""
        if self.texts is None:
            return self.values.astype(float)
        return np.asarray(np.array([number(text) for text in self.texts], float)[self.values])

    def empty(self) -> Array:
        if self.texts is None:
            return (
                np.isnan(self.values)
                if self.values.dtype.kind == "f"
                else np.zeros(len(self), bool)
            )
        return self.matching(lambda text: text.lower() in EMPTY)

    def changes(self) -> Array:
        """For each cell after the first, whether it differs from the one above."""
        above, below = self.values[:-1], self.values[1:]
        return np.asarray((above != below) & ((above == above) | (below == below)))

    def matching(self, test: Callable[[str], object]) -> Array:
        cells = self.as_text()
        found = [int(bool(test(text))) for text in cells.texts or ()]
        return looked_up(found, cells.values) == 1 if any(found) else np.zeros(len(self), bool)

    def holding(self, code: str) -> Array:
        if self.texts is None:
            return np.asarray(self.values == number(code))
        return self.matching(lambda text: as_code(text) == code)

    def as_text(self) -> "Cells":
        if self.texts is not None:
            return self
        return _few_codes(self.values) or _factorised(self.values)

    def labelled(self, tidy: Callable[[str], str]) -> tuple[Array, list[str]]:
        """Each cell's position among the distinct labels, or −1 where `tidy` leaves nothing."""
        cells = self.as_text()
        labels: dict[str, int] = {}
        tidied = map(tidy, cells.texts or ())
        places = [labels.setdefault(label, len(labels)) if label else -1 for label in tidied]
        return looked_up(places, cells.values), list(labels)


def cells_of(column: Any) -> Cells:
    """From an array, a list, or a pandas column of any type."""
    if isinstance(column, list):
        column = np.fromiter(column, object, len(column))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiub":
        values = np.asarray(column)
        return Cells(values.view(np.uint8) if values.dtype == bool else values)
    if (
        isinstance(column.dtype, np.dtype)
        and column.dtype.kind == "S"
        and len(column)
        and not column.dtype.itemsize % 8
    ):
        return _from_bytes(np.asarray(column))
    return _factorised(column)


def _from_bytes(values: Array) -> Cells:
    """IDs come in long runs, and only the first of each is decoded."""
    words = np.ascontiguousarray(values).view(np.uint64).reshape(len(values), -1)
    differs = np.logical_or.reduce([column[1:] != column[:-1] for column in words.T])
    firsts = np.flatnonzero(np.append(True, differs))
    distinct, places = np.unique(values[firsts], return_inverse=True)
    runs = places.astype(np.int32).repeat(np.diff(firsts, append=len(values)))
    return Cells(runs, [written(text.decode()) for text in distinct.tolist()])


def looked_up(places: Sequence[int], positions: Array) -> Array:
    """`places[positions]`, in a single byte each if they fit."""
    if len(places) > FEW:
        return np.asarray(np.array(places, np.int32)[positions])
    lookup = bytes(place % 256 for place in places).ljust(255, b"\0") + bytes([places[-1] % 256])
    translated = bytearray(positions.astype(np.int8, copy=False).tobytes()).translate(lookup)
    return np.frombuffer(translated, np.int8)


def _few_codes(values: Array) -> Cells | None:
    """Most columns hold a few small whole numbers, which need no hashing."""
    if values.dtype.kind != "i" or not len(values):
        return None
    low, high = int(values.min()), int(values.max())
    if high - low >= 40:
        return None
    places = values.astype(np.int8)
    places -= np.array(low).astype(np.int8)
    content = places.tobytes()
    texts = [str(low + n) if n in content else "" for n in range(high - low + 1)]
    return Cells(places, texts)


def _factorised(column: Any) -> Cells:
    import pandas as pd

    if isinstance(column.dtype, pd.CategoricalDtype):
        places, distinct = column.array.codes, column.array.categories
    else:
        try:
            places, distinct = pd.factorize(column)
        except TypeError:  # cells that hold lists, or a spreadsheet's errors
            places, distinct = pd.factorize(np.array([written(cell) for cell in column], object))
    return Cells(places, [*map(written, distinct.tolist()), ""])  # pandas' −1 picks the last


def written(value: object) -> str:
    """A cell as its owner would type it."""
    if isinstance(value, str):
        return value.strip().lstrip("\ufeff")
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return "" if value is None else str(value)


def number(text: str) -> float:
    text = text.lower().replace("−", "-").removeprefix("'")
    if text in WORDS:
        return WORDS[text]
    if TWO_WAYS.fullmatch(text) or "_" in text:
        return math.inf
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.inf


def as_name(text: str) -> str:
    """An ID or another name. `007` keeps its zeros, and NA may be someone's initials."""
    if text.isdecimal():
        return text
    if text.startswith("'") and text[1:].startswith(FORMULA_STARTS):
        return text[1:]  # an export's guard against spreadsheet formulas
    return "" if text in ("NaN", "nan", "#N/A") else re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def as_amount(text: str) -> str:
    """A reward written as a word, or with a currency's sign, as a number."""
    word = re.sub(r"[ _-]", "", text.lower())
    if word in ("win", "won", "reward", "rewarded", "correct", "success"):
        return "1"
    if word in ("loss", "lose", "lost", "nowin", "noreward", "unrewarded", "incorrect", "wrong"):
        return "0"
    return re.sub(r"^(-?)[$£€¥] ?| ?[$£€¥]$", r"\1", text)


def as_code(text: str) -> str:
    """One spelling for each state or choice: `1.0` is `1`, and `Left` is `left`."""
    value = number(text)
    if math.isnan(value):
        return ""
    if math.isinf(value) or text.lower() in ("yes", "no"):
        return " ".join(text.casefold().split())
    return written(value + 0.0)


def natural(label: str) -> tuple[float, list[tuple[int, str]]]:
    """A sort key: numbers by value, then names, with `ship2` before `ship10`."""
    value = number(label)
    parts = re.findall(r"[0-9]+|[^0-9]+", label)
    return (
        value if math.isfinite(value) else math.inf,
        [(len(part) if part.isdigit() else 0, part) for part in parts],
    )
