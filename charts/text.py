"""Lines of styled text, and numbers as they are written in them.

Text is never parsed as markup, so a user's words stay words.
"""

import math
import unicodedata
from typing import Literal, NamedTuple, TypeAlias


class Span(NamedTuple):
    """A run of text in one style.

    A style is words separated by spaces: a colour of the palette, "bold", and "chosen", which is
    reverse video. `key` is the key that a click on the span presses or, on a map, the name by
    which a lesson points at it.
    """

    text: str
    style: str = ""
    key: str = ""


Line: TypeAlias = list[Span]
Lines: TypeAlias = list[Line]


def line(*parts: str | Span) -> Line:
    """Return a line of these parts. A plain string becomes a span with no style."""
    return [Span(part) if isinstance(part, str) else part for part in parts]


def dim(text: str) -> Span:
    return Span(text, "dim")


def bold(text: str) -> Span:
    return Span(text, "bold")


def emphasised(style: str = "", *, bold: bool = False, chosen: bool = False) -> str:
    """Return the style, made bold or put in reverse video if that is asked for."""
    if bold:
        style += " bold"
    if chosen:
        style += " chosen"
    return style.lstrip()


def width_of(spans: Line) -> int:
    """Return how many cells a line takes."""
    return sum(cells_in(span.text) for span in spans)


def cells_in(text: str) -> int:
    """Return how many cells a text takes. A wide letter, such as a Chinese one, takes two."""
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)


def shortened(text: str, cells: int) -> str:
    """Return the text, cut with an ellipsis if it would take more than so many cells."""
    if cells_in(text) <= cells:
        return text
    kept = text[:cells]
    while kept and cells_in(kept) >= cells:
        kept = kept[:-1]
    return f"{kept.rstrip()}…"


def padded(spans: Line, width: int, align: Literal["left", "centre", "right"] = "left") -> Line:
    """Return our own text with enough spaces around it to fill the width."""
    spare = max(width - width_of(spans), 0)
    before = {"left": 0, "centre": spare // 2, "right": spare}[align]
    return [Span(" " * before), *spans, Span(" " * (spare - before))]


def number(value: float, places: int = 3, signed: bool = False) -> str:
    """Write a number to so many decimal places, with a true minus sign. NaN is a dash."""
    if math.isnan(value):
        return "–"
    sign = "+" if signed else ""
    if abs(value) >= 1e7:
        return f"{value:{sign}.2g}".replace("-", "−")
    rounded = round(value, places) + 0.0  # adding 0.0 turns −0.0 into 0.0
    return f"{rounded:{sign}.{places}f}".replace("-", "−")


def brief(value: float) -> str:
    """Write a parameter or a reward with no more digits than it needs."""
    if abs(value) < 100:
        return f"{value + 0.0:.3g}".replace("-", "−")
    return number(value, 0)


def compact(value: float) -> str:
    """Write a number in four cells, or five if it is negative, as a map or a table needs."""
    if abs(value) < 9.995:
        return number(value, 2)
    if abs(value) < 99.95:
        return number(value, 1)
    if abs(value) < 1e4:
        return number(value, 0)
    return f"{value:.0e}"
