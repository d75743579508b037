"""A `Look` says how styles and glyphs come out on this terminal, which may lack colour or UTF-8."""

import functools
import locale
import os
import sys
import unicodedata
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rich.cells import cell_len
from rich.style import Style

# A pen is the kind of character that curves are drawn with. "hd" is plotext's quarter blocks.
Pen: TypeAlias = Literal["braille", "hd", "ascii"]

# Each colour has a terminal's number in each palette. The "16" palettes are for terminals that have
# only 16 colours, and "inline" is for printed output, whose background may be light or dark. The
# five colours of curves follow Okabe and Ito's, which colour-blind viewers can tell apart.
# fmt: off
_PALETTES =    ("dark", "light", "dark16", "light16", "inline")
_COLOURS = {
    "text":    (253,    16,      15,       0,         None),
    "paper":   (233,    231,     0,        15,        None),
    "dim":     (246,    240,     7,        0,         244),
    "band":    (236,    254,     4,        7,         None),  # the background of the title bar
    "wall":    (241,    244,     7,        0,         244),
    "accent":  (117,    25,      14,       4,         32),
    "good":    (78,     22,      10,       2,         35),
    "warn":    (221,    94,      11,       5,         166),
    "bad":     (210,    124,     9,        1,         160),
    "blue":    (75,     26,      14,       4,         32),
    "orange":  (214,    166,     11,       1,         166),
    "green":   (43,     29,      13,       0,         35),
    "purple":  (176,    126,     13,       5,         133),
    "yellow":  (228,    94,      11,       0,         136),
}
# fmt: on
# The styles heat0 to heat7 are a heat map's levels. Without colour, each is a glyph of its own.
_HEAT_COLOURS = (17, 60, 24, 30, 36, 71, 149, 226)
HEAT_GLYPHS = ".:-=+*#@"
# The styles signed0 to signed10 run from blue below zero, through the background, to orange above.
_DARK_SIGNED = (117, 75, 32, 25, 24, 235, 94, 130, 172, 214, 222)
_SIGNED = {
    "dark": _DARK_SIGNED,
    "inline": _DARK_SIGNED,
    "light": (19, 26, 69, 111, 153, 255, 223, 215, 208, 166, 88),
}
SIGNED_GLYPHS = "WVv=-.:+*#@"
# The styles shade0 to shade7 are backgrounds that text can be read on. Where a palette has none,
# their glyphs stand in.
_DARK_SHADES = (234, 17, 18, 19, 25, 26, 32, 33)
_SHADES = {
    "dark": _DARK_SHADES,
    "inline": _DARK_SHADES,
    "light": (255, 195, 159, 123, 117, 81, 75, 39),
}
SHADE_GLYPHS = " ⠂⠂⠂░░▒▒"  # all are far lighter than a solid wall

_ASCII_LINES = {
    "blue": "*", "orange": "+", "green": "#", "purple": "%", "yellow": "x", "text": "=", "bad": "~",
    "dim": ".",
}  # fmt: skip
_ASCII_WORDS = {"↑↓←→": "Arrows", "↑↓": "Up/Dn", "←→": "Lt/Rt", "±": "+/-"}
_ASCII_STAND_INS = {
    "αβγδεηθκλμπρστφχωΔ": "abgdehTkLmprstfXwD",
    "₊₋₀×·−–—±≤≥…“”‘’": "+-0*.---~<>~\"\"''",
    "→←↑↓▸◂▶◀▾▴▲▼●○◆✓✗": "><^v><><v^^vOo*+x",
    "─━│┃┊╳╲╱┿": "-=|#:X\\/=",
    "┤├└┘┌┐┴┬╭╮╰╯┼┏┓┗┛┣┫┳┻": "+++++++++++++########",
    "▁▂▃▄▅▆▇█▓▒░⠂": "__--==##%+:.",
    "▔▀": "-=",
}
_TO_ASCII = str.maketrans("".join(_ASCII_STAND_INS), "".join(_ASCII_STAND_INS.values()))
_TO_BLANK = str.maketrans("⠂░▒", "   ")
_TO_SOLID = str.maketrans("▓▒░", "███")


def ascii_line(style: str) -> str:
    """Return the character with which a line of this colour is drawn in ASCII."""
    return _ASCII_LINES.get(style, "*")


def in_ascii(text: str) -> str:
    """Return the text with one ASCII character for each cell, so that columns stay in line."""
    return "".join(map(_ascii_cells, text.translate(_TO_ASCII)))


def _ascii_cells(character: str) -> str:
    if character.isascii():
        return character
    unaccented = unicodedata.normalize("NFKD", character).encode("ascii", "ignore").decode()
    return (unaccented[:1] or "?") * cell_len(character)


def locale_is_unicode() -> bool:
    """Tell whether the user's locale says that the terminal can show more than ASCII."""
    if sys.platform == "win32":
        return True
    # Python turns a plain C locale into C.UTF-8 for itself, but the terminal knows nothing of that.
    if sys.flags.utf8_mode and os.environ.get("LC_CTYPE") == "C.UTF-8":
        encoding = os.environ.get("LC_ALL") or os.environ.get("LANG", "")
    else:
        encoding = locale.getencoding()
    return "utf" in encoding.lower()


@dataclass(frozen=True)
class Look:
    """The palette and the characters that are in use."""

    palette: str = "dark"  # one of _PALETTES, or "none" for no colour
    ascii: bool = False
    heavy: bool = False  # curves are bold, for a projector

    @property
    def pen(self) -> Pen:
        if self.ascii:
            return "ascii"
        return "hd" if self.heavy else "braille"

    def glyphs(self, text: str, style: str = "") -> str:
        """Return a span's text in characters that this terminal has, at the same width.

        A hatched bar whose style ends in "solid" is filled in where colour tells the bars apart.
        """
        if style.startswith("shade") and self.palette in _SHADES:
            text = text.translate(_TO_BLANK)
        if self.ascii and style.startswith("shade"):  # in a maze, # is a wall
            text = text.replace("┃", "|")
        if self.ascii and style.endswith(" line"):  # a legend's sample of a line
            text = text.replace("━", ascii_line(style.removesuffix(" line")))
        if self.ascii:
            return text if text.isascii() else in_ascii(text)
        if style.endswith("solid") and self.palette != "none":
            return text.translate(_TO_SOLID)
        return text

    def spelled(self, text: str) -> str:
        """In ASCII, spell out the signs that no one character can stand for. The width changes."""
        if self.ascii:
            for sign, word in _ASCII_WORDS.items():
                text = text.replace(sign, word)
        return text

    def style(self, names: str) -> Style:
        """Return Rich's style for a span's style, such as "accent bold"."""
        return _rich_style(self.palette, names)


@functools.cache
def _rich_style(palette: str, names: str) -> Style:
    words = names.split()
    # None leaves an attribute as it is, where False would switch it off.
    emphasis = Style(
        bold=True if "bold" in words else None, reverse=True if "chosen" in words else None
    )
    if palette == "none":
        return emphasis
    column = _PALETTES.index(palette)
    ink_name = next((word for word in words if word in _COLOURS and word != "band"), "text")
    ink = _COLOURS[ink_name][column]
    paper = _COLOURS["band" if "band" in words else "paper"][column]
    if names.startswith("heat") and not palette.endswith("16"):
        ink = paper = _HEAT_COLOURS[int(words[0].removeprefix("heat"))]
    if names.startswith("signed") and palette in _SIGNED:
        ink = paper = _SIGNED[palette][int(words[0].removeprefix("signed"))]
    if names.startswith("shade") and palette in _SHADES:
        paper = _SHADES[palette][int(words[0].removeprefix("shade"))]
        ink = _COLOURS[ink_name][_PALETTES.index("light" if palette == "light" else "dark")]
    return Style(color=_rich_colour(ink), bgcolor=_rich_colour(paper)) + emphasis


def _rich_colour(number: int | None) -> str | None:
    return None if number is None else f"color({number})"
