"""A picture as a matplotlib figure. Import this only when one is wanted: it takes half a second."""

import io
import textwrap
import warnings
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec

from reward_lab.charts import axes
from reward_lab.charts.chart import Bars, Chart, HeatMap
from reward_lab.charts.picture import Note, Picture, Row, Sized, Stack, has_chart, leaves, share_of
from reward_lab.charts.text import Lines, Span
from reward_lab.engine.core.export import harmless

# In inches.
NARROWEST, CHART_WIDTH, CHART_HEIGHT = 8.0, 4.4, 3.1
TEXT_POINTS, LETTER, LINE = 9, 0.0753, 0.146

_SETTINGS: Any = {
    "text.parse_math": False,  # a $ in a user's title is a $
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "legend.frameon": False,
    "legend.fontsize": 9,
}


def figure(picture: Picture, title: str = "") -> Figure:
    """It belongs to no window, so it needs no display and no closing."""
    width = max(_width(picture), NARROWEST)
    with matplotlib.rc_context(_SETTINGS):
        size = width, max(_height(picture, width), 1) + 0.35 * bool(title)
        whole = Figure(size, dpi=100, layout="constrained")
        if title:
            whole.suptitle(harmless(title), fontweight="bold")
        _draw(picture, whole, whole.add_gridspec()[0], width)
    return whole


def render(picture: Picture, format: str, title: str = "") -> bytes:
    """`format` is png, svg or pdf."""
    file = io.BytesIO()
    # Journals ask for TrueType in a PDF. In an SVG, words stay words that can be edited.
    saving: Any = {"pdf.fonttype": 42, "svg.fonttype": "none"}
    with matplotlib.rc_context(saving), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # it is drawn as a box
        figure(picture, title).savefig(file, format=format, dpi=200)
    return file.getvalue()


def _lines(leaf: Note | Lines, width: float) -> Lines:
    if not isinstance(leaf, Note):
        return leaf
    rows = textwrap.wrap(leaf.text, int(width / LETTER) - 12, break_on_hyphens=False)
    return [[Span(row, leaf.style)] for row in rows]


def _width(picture: Picture) -> float:
    if isinstance(picture, Sized):
        return _width(picture.part)
    if isinstance(picture, Stack):
        return max(map(_width, picture.parts), default=0)
    if isinstance(picture, Row):
        return sum(_widths(picture))
    if isinstance(picture, list):
        rows = ("".join(span.text for span in spans).rstrip() for spans in picture)
        return 0.8 + LETTER * max(map(len, rows), default=0)
    return CHART_WIDTH


def _widths(row: Row) -> list[float]:
    return [_width(part) * share_of(part) ** 0.5 if part else CHART_WIDTH for part in row.parts]


def _height(picture: Picture, width: float) -> float:
    if isinstance(picture, Sized):
        is_slim = has_chart(picture) and 0 < picture.cells < 8
        return _height(picture.part, width) * (0.5 if is_slim else 1)
    if isinstance(picture, Stack):
        return sum(_height(part, width) for part in picture.parts)
    if isinstance(picture, Row):
        return max((_height(p, width / len(picture.parts)) for p in picture.parts), default=0)
    if isinstance(picture, Note | list):
        return LINE * len(_lines(picture, width)) * 1.35 + 0.01
    if isinstance(picture, Chart) and picture.y.names:
        return 1.2 + 0.3 * len(picture.y.names)
    return CHART_HEIGHT + (
        axes.STRIP_HEIGHT * len(picture.strips) if isinstance(picture, Chart) else 0
    )


def _draw(picture: Picture, whole: Figure, place: SubplotSpec, width: float) -> None:
    if isinstance(picture, Sized):
        _draw(picture.part, whole, place, width)
    elif isinstance(picture, Stack | Row):
        _split(picture, whole, place, width)
    elif isinstance(picture, Chart):
        axes.draw_chart(picture, whole.add_subplot(place))
    elif isinstance(picture, Bars):
        axes.draw_bars(picture, whole.add_subplot(place))
    elif isinstance(picture, HeatMap):
        axes.draw_cells(picture, whole.add_subplot(place))
    elif lines := _lines(picture, width):
        font = "DejaVu Sans" if isinstance(picture, Note) else "DejaVu Sans Mono"
        _write(lines, whole.add_subplot(place), font)


def _flattened(picture: Picture) -> list[Picture]:
    """Charts line up only if they are in one grid."""
    if isinstance(picture, Stack):
        return [leaf for part in picture.parts for leaf in _flattened(part)]
    return [picture] if any(leaf != [] for leaf in leaves(picture)) else []


def _split(picture: Stack | Row, whole: Figure, place: SubplotSpec, width: float) -> None:
    picture = Stack(_flattened(picture)) if isinstance(picture, Stack) else picture
    if not (count := len(picture.parts)):
        return
    if isinstance(picture, Row):
        ratios = _widths(picture)
        grid = place.subgridspec(1, count, width_ratios=ratios)
        widths = [width * ratio / sum(ratios) for ratio in ratios]
    else:
        heights = [_height(part, width) + 0.01 for part in picture.parts]
        grid, widths = place.subgridspec(count, 1, height_ratios=heights), [width] * count
    for at, part in enumerate(picture.parts):
        own, spare = _height(part, widths[at]), _height(picture, width) - _height(part, widths[at])
        is_short = isinstance(picture, Row) and spare > 1 and own > 0
        cell = grid[at].subgridspec(2, 1, height_ratios=[own, spare])[0] if is_short else grid[at]
        _draw(part, whole, cell, widths[at])


def _write(lines: Lines, on: Axes, font: str) -> None:
    """Tables and maps keep their columns."""
    on.set_axis_off()
    for row, spans in enumerate(lines):
        column = 0
        for span in spans:
            text = harmless(span.text)
            if words := text.strip():
                start = column + len(text) - len(text.lstrip())
                on.annotate(
                    words.replace(" ", "\xa0"),  # an SVG would close up runs of spaces
                    (0, 1),
                    (72 * LETTER * start, -72 * LINE * (row + 1)),
                    xycoords="axes fraction",
                    textcoords="offset points",
                    family=font,
                    size=TEXT_POINTS,
                    color=axes.colour(span.style),
                    weight="bold" if "bold" in span.style else "normal",
                    in_layout=row == len(lines) - 1,  # so that none is cut off
                )
            column += len(text)
