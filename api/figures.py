"""These functions draw a picture with matplotlib, which is imported only when one is called."""

from typing import TYPE_CHECKING

from reward_lab.charts.picture import Picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_FORMATS = ("png", "svg", "pdf")


def as_figure(picture: Picture) -> "Figure":
    """Return the picture as a matplotlib figure."""
    from reward_lab.charts.figure import figure

    return figure(picture)


def figure_bytes(picture: Picture, format: str, title: str = "") -> bytes:
    """Return the picture as the content of a file in one of `FIGURE_FORMATS`."""
    from reward_lab.charts.figure import render

    return render(picture, format, title)
