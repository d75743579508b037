"""These functions draw a picture with matplotlib, which is imported only when one is called."""

from typing import TYPE_CHECKING

from reward_lab.charts.picture import Picture
from reward_lab.charts.printing import caption_of, panels_of, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_FORMATS = ("png", "svg", "pdf")


def panel_names(picture: Picture) -> list[str]:
    """Return the names of the panels that can be saved alone, in reading order."""
    return list(panels_of(picture))


def as_figure(picture: Picture, panel: str | None = None) -> "Figure":
    """Return the picture, or one of its panels, as a matplotlib figure."""
    from reward_lab.charts.figure import figure

    return figure(printable(picture, panel))


def figure_bytes(picture: Picture, format: str, title: str = "", panel: str | None = None) -> bytes:
    """Return the content of a figure's file, in one of `FIGURE_FORMATS`.

    The caption is not drawn, but kept in the file's description. A panel has only its own title.
    """
    from reward_lab.charts.figure import render

    return render(printable(picture, panel), format, "" if panel else title, caption_of(picture))
