"""Lines of styled text. They are never parsed as markup, so users' words stay words."""

import math
from typing import NamedTuple, TypeAlias


class Span(NamedTuple):
    text: str
    style: str = ""  # names from the palette, separated by spaces
    key: str = ""  # what a click on it presses


Line: TypeAlias = list[Span]
Lines: TypeAlias = list[Line]


def line(*parts: str | Span) -> Line:
    return [Span(part) if isinstance(part, str) else part for part in parts]


def dim(text: str) -> Span:
    return Span(text, "dim")


def bold(text: str) -> Span:
    return Span(text, "bold")


def number(value: float, places: int = 3, signed: bool = False) -> str:
    if math.isnan(value):
        return "–"
    sign = "+" if signed else ""
    if abs(value) >= 1e7:
        return f"{value:{sign}.2g}".replace("-", "−")
    return f"{round(value, places) + 0.0:{sign}.{places}f}".replace("-", "−")


def brief(value: float) -> str:
    """A parameter or reward, with no more digits than it needs."""
    return f"{value + 0.0:.3g}".replace("-", "−") if abs(value) < 100 else number(value, 0)


def factor(text: str) -> str:
    """A number that follows an operator: in brackets if it is negative."""
    return f"({text})" if text.startswith("−") else text
