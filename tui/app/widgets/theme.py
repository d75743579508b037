"""Textual's own widgets, such as text fields and lists, are given our `Look` here."""

from rich.color import ANSI_COLOR_NAMES
from rich.color import Color as RichColor
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

from reward_lab.tui.app.drawing.look import Look, in_ascii

TERMINALS_OWN_COLOURS = 16  # the first so many numbers stand for whatever the user's theme says


def can_tint(look: Look) -> bool:
    """Tell whether there are colours enough to tint what is behind a dialog, or it goes faint."""
    return look.palette in ("dark", "light")


def css_variables(look: Look) -> dict[str, str]:
    """Return the values of the $lab- variables that app.tcss uses."""
    paper = look.style("").bgcolor
    variables = {
        f"lab-{name}": _css_colour(look.style(name).color)
        for name in ("text", "dim", "accent", "bad", "wall")
    }
    variables["lab-paper"] = _css_colour(paper)
    variables["lab-band"] = _css_colour(look.style("band").bgcolor)
    variables["lab-shade"] = "transparent"
    if paper and can_tint(look):
        variables["lab-shade"] = f"{paper.get_truecolor().hex} 70%"
    return variables


def _css_colour(colour: RichColor | None) -> str:
    if colour is None or colour.number is None:
        return "ansi_default"
    if colour.number < TERMINALS_OWN_COLOURS:
        names = (name for name, number in ANSI_COLOR_NAMES.items() if number == colour.number)
        return f"ansi_{next(names)}"
    return colour.get_truecolor().hex


class AsciiOnly(LineFilter):
    """A filter that turns whatever any widget draws, such as a border, into ASCII."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            segment if segment.text.isascii() else segment._replace(text=in_ascii(segment.text))
            for segment in segments
        ]
