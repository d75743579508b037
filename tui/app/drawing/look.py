"""How styles and glyphs come out on this terminal."""

import functools
import locale
import os
import sys
import unicodedata
from dataclasses import dataclass
from typing import Literal, TypeAlias

from rich.style import Style

Pen: TypeAlias = Literal["braille", "hd", "ascii"]

_NAMES = "text paper dim band accent good warn bad blue orange green purple yellow".split()  # noqa: SIM905
# The five curve colours follow Okabe and Ito's, which colour-blind viewers can tell apart.
_PALETTES = {
    "dark": (253, 233, 246, 236, 117, 78, 221, 210, 75, 214, 43, 176, 228),
    "light": (16, 231, 240, 254, 25, 22, 94, 124, 26, 166, 29, 126, 94),
    "dark16": (15, 0, 7, 4, 14, 10, 11, 9, 14, 11, 13, 13, 11),
    "light16": (0, 15, 0, 7, 4, 2, 5, 1, 4, 1, 0, 5, 0),
    # For printed output, on a background that may be light or dark.
    "inline": (None, None, 244, None, 32, 35, 166, 160, 32, 166, 35, 133, 136),
}
_HEAT = (17, 60, 24, 30, 36, 71, 149, 226)
HEAT_GLYPHS = ".:-=+*#@"

_SPELLED = {"↑↓": "Up/Dn", "←→": "Lt/Rt", "±": "+/-"}
_SOLID = str.maketrans("▓▒░", "███")
_STAND_INS = {
    "αβγδεηθκλμπρστφχωΔ": "abgdehTkLmprstfXwD",
    "₊₋₀×·−–—±≤≥…“”‘’": "+-0*.---~<>~\"\"''",
    "→←↑↓▸◂▶◀▾▴▲▼●○◆✓✗": "><^v><><v^^vOo*+x",
    "─━│┃┊╳╲╱┿": "-=|#:X\\/=",
    "┤├└┘┌┐┴┬╭╮╰╯┼┏┓┗┛┣┫┳┻": "+++++++++++++########",
    "▁▂▃▄▅▆▇█▓▒░": "__--==##%+:",
}
_ASCII = str.maketrans("".join(_STAND_INS), "".join(_STAND_INS.values()))


def in_ascii(text: str) -> str:
    """One character for each cell, so that columns stay in line."""
    from rich.cells import cell_len

    return "".join(
        char
        if char.isascii()
        else (unicodedata.normalize("NFKD", char).encode("ascii", "ignore").decode()[:1] or "?")
        * cell_len(char)
        for char in text.translate(_ASCII)
    )


def locale_is_unicode() -> bool:
    if sys.platform == "win32":
        return True
    # Python turns a plain C locale into C.UTF-8 for itself, but the terminal knows nothing of that.
    coerced = sys.flags.utf8_mode and os.environ.get("LC_CTYPE") == "C.UTF-8"
    asked = os.environ.get("LC_ALL") or os.environ.get("LANG", "")
    return "utf" in (asked if coerced else locale.getencoding()).lower()


@dataclass(frozen=True)
class Look:
    palette: str = "dark"  # or "none"
    ascii: bool = False
    heavy: bool = False  # bold lines, for a projector

    @property
    def pen(self) -> Pen:
        return "ascii" if self.ascii else "hd" if self.heavy else "braille"

    def glyphs(self, text: str, style: str = "") -> str:
        # Hatching is for want of colour, and for ASCII, whose thin strokes show little of it.
        if style.endswith("solid") and self.palette != "none" and not self.ascii:
            text = text.translate(_SOLID)
        return in_ascii(text) if self.ascii and not text.isascii() else text

    def spelled(self, text: str) -> str:
        """Words for the signs that no single character can stand for. This changes the width."""
        for sign, word in _SPELLED.items() if self.ascii else ():
            text = text.replace(sign, word)
        return text

    def style(self, names: str) -> Style:
        return _style(self.palette, names)


@functools.cache
def _style(palette: str, names: str) -> Style:
    words = names.split()
    emphasis = Style(bold="bold" in words or None, reverse="chosen" in words or None)
    if palette == "none":
        return emphasis
    colours = dict(zip(_NAMES, _PALETTES[palette], strict=True))
    ink = next((colours[w] for w in words if w in colours and w != "band"), colours["text"])
    paper = colours["band" if "band" in words else "paper"]
    if names.startswith("heat") and not palette.endswith("16"):
        ink = paper = _HEAT[int(words[0].removeprefix("heat"))]
    color, bgcolor = (None if code is None else f"color({code})" for code in (ink, paper))
    return Style(color=color, bgcolor=bgcolor) + emphasis
