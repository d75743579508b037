"""The look, for Textual's own widgets."""

from rich.color import ANSI_COLOR_NAMES
from rich.color import Color as RichColor
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

from reward_lab.tui.app.drawing.look import Look, in_ascii


def can_tint(look: Look) -> bool:
    """Whether there are colours enough to dim what is behind a dialog. If not, it is made faint."""
    return look.palette in ("dark", "light")


def css_variables(look: Look) -> dict[str, str]:
    inks = {f"lab-{name}": look.style(name).color for name in ("text", "dim", "accent", "bad")}
    papers = {"lab-paper": look.style("").bgcolor, "lab-band": look.style("band").bgcolor}
    variables = {name: _css(colour) for name, colour in (inks | papers).items()}
    paper = papers["lab-paper"]
    shade = f"{paper.get_truecolor().hex} 70%" if paper and can_tint(look) else "transparent"
    return variables | {"lab-shade": shade}


def _css(colour: RichColor | None) -> str:
    if colour is None or colour.number is None:
        return "ansi_default"
    if colour.number < 16:  # the terminal's own
        return next(f"ansi_{name}" for name, n in ANSI_COLOR_NAMES.items() if n == colour.number)
    return colour.get_truecolor().hex


class AsciiOnly(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [s if s.text.isascii() else s._replace(text=in_ascii(s.text)) for s in segments]
