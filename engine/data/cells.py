"""This module holds one column of a file, and reads its cells as numbers, names or codes."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reward_lab.engine.core.export import FORMULA_STARTS
from reward_lab.engine.core.numerics import Array

EMPTY = {"", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", "undefined", ".", "[]"}
AMBIGUOUS_COMMA = re.compile(r"-?[1-9]\d{0,2},\d{3}")  # it could mark decimals or thousands

_NUMBER_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0} | dict.fromkeys(EMPTY, math.nan)
_WIN_WORDS = {"win", "won", "reward", "rewarded", "correct", "success"}
_LOSS_WORDS = {"loss", "lose", "lost", "nowin", "noreward", "unrewarded", "incorrect", "wrong"}
# Any one character beyond ASCII may be a currency's sign, as another code page shows £ as a letter.
_SIGN = r"(?:\$|[^\x00-\x7f−–—½¼¾‰])"
_CURRENCY = re.compile(rf"^([-−+]?){_SIGN}\s?|\s?{_SIGN}$")
_MOST_BYTE_LABELS = 100  # Positions among this many labels are kept in one byte each.
_NARROW_RANGE = 40  # Whole numbers in a range narrower than this are labelled without hashing.


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells of one column.

    Without `texts`, `values` are numbers, with NaN for an empty cell. With them, each value is a
    position in `texts`, so that work on text is done once for each distinct cell.
    """

    values: Array
    texts: Sequence[str] | None = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array | slice) -> "Cells":
        return Cells(self.values[rows], self.texts)

    def text(self, row: int) -> str:
        value = self.values[row]
        return written(value) if self.texts is None else self.texts[value]

    def map_texts(self, change: Callable[[str], str]) -> "Cells":
        """Return the column with each text changed. A column of numbers stays as it is."""
        return self if self.texts is None else Cells(self.values, list(map(change, self.texts)))

    def numbers(self) -> Array:
        """Return each cell's number: NaN if it is empty, and infinity if it holds other text."""
        if self.texts is None:
            return self.values.astype(float)
        return np.asarray(np.array([number(text) for text in self.texts], float)[self.values])

    def empty(self) -> Array:
        """Return whether each cell is empty, or holds a word such as NA."""
        if self.texts is not None:
            return self.matching(lambda text: text.lower() in EMPTY)
        if self.values.dtype.kind == "f":
            return np.asarray(np.isnan(self.values))
        return np.zeros(len(self), bool)

    def changes(self) -> Array:
        """Return, for each cell after the first, whether it differs from the one above."""
        above, below = self.values[:-1], self.values[1:]
        both_are_nan = (above != above) & (below != below)
        return np.asarray((above != below) & ~both_are_nan)

    def matching(self, test: Callable[[str], object]) -> Array:
        """Return whether each cell's text passes the test."""
        cells = self.as_text()
        passes = [int(bool(test(text))) for text in cells.texts or ()]
        return look_up(passes, cells.values) == 1 if any(passes) else np.zeros(len(self), bool)

    def holding(self, code: str) -> Array:
        """Return whether each cell holds this code, in any spelling."""
        if self.texts is None:
            return np.asarray(self.values == number(code))
        return self.matching(lambda text: as_code(text) == code)

    def as_text(self) -> "Cells":
        if self.texts is not None:
            return self
        return _from_small_integers(self.values) or _factorised(self.values)

    def labelled(self, tidy: Callable[[str], str]) -> tuple[Array, list[str]]:
        """Return each cell's position among the distinct labels, and those labels.

        `tidy` turns a cell's text into its label. The position is −1 where it leaves nothing.
        """
        cells = self.as_text()
        labels: dict[str, int] = {}
        tidied = map(tidy, cells.texts or ())
        places = [labels.setdefault(label, len(labels)) if label else -1 for label in tidied]
        return look_up(places, cells.values), list(labels)


def cells_of(column: Any) -> Cells:
    """Return the cells of an array, a list, or a pandas column of any type."""
    if isinstance(column, list):
        column = np.fromiter(column, object, len(column))
    kind = column.dtype.kind if isinstance(column.dtype, np.dtype) else "O"
    if kind in "fiub":
        values = np.asarray(column)
        return Cells(values.view(np.uint8) if kind == "b" else values)
    if kind == "S" and len(column) and column.dtype.itemsize % 8 == 0:
        return _from_bytes(np.asarray(column))
    return _factorised(column)


def _from_bytes(values: Array) -> Cells:
    """Return the cells of byte strings. IDs come in long runs, so each run is decoded once."""
    words = np.ascontiguousarray(values).view(np.uint64).reshape(len(values), -1)
    differs = np.logical_or.reduce([column[1:] != column[:-1] for column in words.T])
    firsts = np.flatnonzero(np.append(True, differs))
    distinct, places = np.unique(values[firsts], return_inverse=True)
    runs = places.astype(np.int32).repeat(np.diff(firsts, append=len(values)))
    return Cells(runs, [written(text.decode()) for text in distinct.tolist()])


def _from_small_integers(values: Array) -> Cells | None:
    """Return the cells as text if they are a few whole numbers, as most columns are."""
    if values.dtype.kind != "i" or not len(values):
        return None
    low, high = int(values.min()), int(values.max())
    if high - low >= _NARROW_RANGE:
        return None
    places = values.astype(np.int8)
    places -= np.array(low).astype(np.int8)  # both may wrap around, but their difference is right
    present = places.tobytes()
    texts = [str(low + place) if place in present else "" for place in range(high - low + 1)]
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


def look_up(table: Sequence[int], positions: Array) -> Array:
    """Return `table[positions]`. A position of −1 picks the last entry."""
    if len(table) > _MOST_BYTE_LABELS or max(table, default=0) > np.iinfo(np.int8).max:
        return np.asarray(np.array(table, np.int32)[positions])
    # bytes.translate is several times faster than indexing. As a byte, −1 is 255.
    as_bytes = bytes(entry % 256 for entry in table)
    translation = as_bytes.ljust(255, b"\0") + as_bytes[-1:]
    translated = bytearray(positions.astype(np.int8, copy=False).tobytes()).translate(translation)
    return np.frombuffer(translated, np.int8)


def run_begins(values: Array) -> Array:
    """Return whether each value is the first of a run of equal ones."""
    return np.append(True, values[1:] != values[:-1])


def written(value: object) -> str:
    """Return a cell's value as its owner would type it, such as `1` for 1.0."""
    if isinstance(value, str):
        return value.strip().lstrip("\ufeff")
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return "" if value is None else str(value)


def number(text: str) -> float:
    """Return the number in a cell: NaN if it is empty, and infinity if it holds other text."""
    text = text.lower().replace("−", "-").removeprefix("'")
    if text in _NUMBER_WORDS:
        return _NUMBER_WORDS[text]
    if AMBIGUOUS_COMMA.fullmatch(text) or "_" in text:
        return math.inf
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.inf


def as_name(text: str) -> str:
    """Return a cell as an ID. `007` keeps its zeros, and NA may be someone's initials."""
    if text.isdecimal():
        return text
    if text.startswith("'") and text[1:].startswith(FORMULA_STARTS):
        return text[1:]  # an export's guard against spreadsheet formulas
    return "" if text in ("NaN", "nan", "#N/A") else re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def as_amount(text: str) -> str:
    """Return a reward that is written as a word, or with a currency's sign, as a number's text."""
    word = re.sub(r"[ _-]", "", text.lower())
    if word in _WIN_WORDS:
        return "1"
    if word in _LOSS_WORDS:
        return "0"
    if any(map(str.isdigit, text)):
        return _CURRENCY.sub(lambda found: found[1] or "", text)
    return text


def as_code(text: str) -> str:
    """Return the one spelling of a state or a choice: `1.0` is `1`, and `Left` is `left`."""
    value = number(text)
    if math.isnan(value):
        return ""
    if math.isinf(value) or text.lower() in ("yes", "no"):
        return " ".join(text.casefold().split())
    return written(value + 0.0)  # adding 0 turns −0 into 0


def natural_order(label: str) -> tuple[float, list[tuple[int, str]]]:
    """Return a key that sorts numbers by value, and then names, with `ship2` before `ship10`."""
    value = number(label)
    parts = re.findall(r"[0-9]+|[^0-9]+", label)
    return (
        value if math.isfinite(value) else math.inf,
        [(len(part) if part.isdigit() else 0, part) for part in parts],
    )
