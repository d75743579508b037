"""A picture is laid out here as a matplotlib figure.

Import this module only when a figure is wanted, because matplotlib takes half a second to load.
"""

import io
import math
import textwrap
import warnings
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec

from reward_lab.charts.axes import STRIP_HEIGHT, colour, draw_bars, draw_chart, draw_heat_map
from reward_lab.charts.chart import Bars, Chart, HeatMap
from reward_lab.charts.maze import MazeGrid
from reward_lab.charts.maze_axes import draw_maze
from reward_lab.charts.picture import Note, Picture, Row, Sized, Stack, leaves, share_of
from reward_lab.charts.text import Line, Lines, Span
from reward_lab.engine.core.export import harmless

# These sizes are in inches.
NARROWEST_FIGURE = 8.0
TITLE_HEIGHT = 0.35
CHART_WIDTH = 4.4
CHART_HEIGHT = 3.1
LONE_CHART_WIDTH, LONE_CHART_EXTRA_HEIGHT = 6.8, 0.7  # a journal's page, and a slide's shape
MAZE_WIDTH, TALLEST_MAZE, MAZE_MARGIN = 7.0, 6.0, 0.8
NAMED_ROW_HEIGHT = 0.3  # in a chart whose rows have names
NAMED_ROWS_MARGIN = 1.2
LETTER_WIDTH = 0.0753
LINE_HEIGHT = 0.146
TEXT_MARGIN = 0.8
LEAST_HEIGHT = 0.01  # matplotlib cannot lay out a row of no height

POINTS_PER_INCH = 72
TEXT_POINTS, NOTE_POINTS = 9, 10
NOTE_MARGIN_LETTERS = 12
SLIM_CHART_ROWS = 8  # a chart that is fixed at fewer of a terminal's rows gets half the height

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
# Journals ask for TrueType in a PDF. In an SVG, words stay words that can be edited.
_SAVING_SETTINGS: Any = {"pdf.fonttype": 42, "svg.fonttype": "none"}


def figure(picture: Picture, title: str = "") -> Figure:
    """Return the picture as a figure. It has no window, so it needs no display and no closing."""
    width = max(_width(picture), NARROWEST_FIGURE)
    height = max(_height(picture, width), 1)
    drawn = [leaf for leaf in leaves(picture) if leaf != []]
    if len(drawn) == 1 and isinstance(drawn[0], Chart | Bars | HeatMap):
        width, height = LONE_CHART_WIDTH, height + LONE_CHART_EXTRA_HEIGHT
    if title:
        height += TITLE_HEIGHT
    with matplotlib.rc_context(_SETTINGS):
        sheet = Figure((width, height), dpi=100, layout="constrained")
        if title:
            sheet.suptitle(harmless(title), fontweight="bold")
        _draw(picture, sheet, sheet.add_gridspec()[0], width)
        if sum(isinstance(leaf, Chart) for leaf in drawn) > 1:
            _share_a_lone_legend(sheet)
    return sheet


def _share_a_lone_legend(sheet: Figure) -> None:
    """Move the only legend of several panels beside them all, so that they stay equally wide."""
    legends = [legend for axes in sheet.axes if (legend := axes.get_legend())]
    if len(legends) == 1:
        (legend,) = legends
        samples = [sample for sample in legend.legend_handles if sample]
        labels = [text.get_text() for text in legend.get_texts()]
        sheet.legend(samples, labels, loc="outside right center")
        legend.remove()


def render(picture: Picture, format: str, title: str = "", description: str = "") -> bytes:
    """Return the contents of a figure's file. `format` is png, svg or pdf."""
    file = io.BytesIO()
    metadata = {"Subject" if format == "pdf" else "Description": harmless(description)}
    with matplotlib.rc_context(_SAVING_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # it is drawn as a box
        figure(picture, title).savefig(file, format=format, dpi=200, metadata=metadata)
    return file.getvalue()


def _text_lines(text: Note | Lines, width: float) -> Lines:
    if not isinstance(text, Note):
        return text
    letters = int(width / LETTER_WIDTH * TEXT_POINTS / NOTE_POINTS) - NOTE_MARGIN_LETTERS
    rows = textwrap.wrap(text.text, letters, break_on_hyphens=False)
    return [[Span(row, text.style)] for row in rows]


def _width(picture: Picture) -> float:
    """Return the width that a picture needs, in inches."""
    if isinstance(picture, Sized):
        return _width(picture.part)
    if isinstance(picture, Stack):
        return max(map(_width, picture.parts), default=0)
    if isinstance(picture, Row):
        return sum(_column_widths(picture))
    if isinstance(picture, list):
        rows = ("".join(span.text for span in spans).rstrip() for spans in picture)
        return TEXT_MARGIN + LETTER_WIDTH * max(map(len, rows), default=0)
    return MAZE_WIDTH if isinstance(picture, MazeGrid) else CHART_WIDTH


def _column_widths(row: Row) -> list[float]:
    """Return the width of each part. Shares count for less than in a terminal, where room is short.

    A blank keeps a chart's width, so that tiled charts stay in their columns.
    """
    return [_width(part) * math.sqrt(share_of(part)) if part else CHART_WIDTH for part in row.parts]


def _height(picture: Picture, width: float) -> float:
    """Return the height that a picture needs at this width, in inches."""
    if isinstance(picture, Sized):
        height = _height(picture.part, width)
        has_axes = any(isinstance(leaf, Chart | Bars) for leaf in leaves(picture))
        is_slim = has_axes and 0 < picture.cells < SLIM_CHART_ROWS
        return height / 2 if is_slim else height
    if isinstance(picture, Stack):
        return sum(_height(part, width) for part in picture.parts)
    if isinstance(picture, Row):
        return max((_height(part, width / len(picture.parts)) for part in picture.parts), default=0)
    if isinstance(picture, Note | list):
        with_padding = 1.35
        return LINE_HEIGHT * len(_text_lines(picture, width)) * with_padding + LEAST_HEIGHT
    if isinstance(picture, MazeGrid):
        across, down = picture.shape
        return min((width - MAZE_MARGIN) * down / across, TALLEST_MAZE) + MAZE_MARGIN
    if not isinstance(picture, Chart):
        return CHART_HEIGHT
    if picture.y.names:
        return NAMED_ROWS_MARGIN + NAMED_ROW_HEIGHT * len(picture.y.names)
    return CHART_HEIGHT + STRIP_HEIGHT * len(picture.strips)


def _draw(picture: Picture, sheet: Figure, place: SubplotSpec, width: float) -> None:
    if isinstance(picture, Sized):
        _draw(picture.part, sheet, place, width)
    elif isinstance(picture, Stack):
        _draw_stack(picture, sheet, place, width)
    elif isinstance(picture, Row):
        _draw_row(picture, sheet, place, width)
    elif isinstance(picture, Chart):
        draw_chart(picture, sheet.add_subplot(place))
    elif isinstance(picture, Bars):
        draw_bars(picture, sheet.add_subplot(place))
    elif isinstance(picture, HeatMap):
        draw_heat_map(picture, sheet.add_subplot(place))
    elif isinstance(picture, MazeGrid):
        draw_maze(picture, sheet.add_subplot(place))
    elif lines := _text_lines(picture, width):
        font = "DejaVu Sans" if isinstance(picture, Note) else "DejaVu Sans Mono"
        _draw_text(lines, sheet.add_subplot(place), font)


def _flattened(picture: Picture) -> list[Picture]:
    """Return the parts of nested stacks as one list, since charts line up only in one grid."""
    if isinstance(picture, Stack):
        return [inner for part in picture.parts for inner in _flattened(part)]
    if isinstance(picture, list) and len(picture) == 1 and _is_heading(picture[0]):
        return [Note("".join(span.text for span in picture[0]).strip(), "bold")]
    is_blank = all(leaf == [] for leaf in leaves(picture))
    return [] if is_blank else [picture]


def _is_heading(spans: Line) -> bool:
    """Tell whether a line begins in bold, and so needs no letters of a fixed width."""
    return next((span.style == "bold" for span in spans if span.text.strip()), False)


def _draw_stack(stack: Stack, sheet: Figure, place: SubplotSpec, width: float) -> None:
    parts = _flattened(stack)
    if not parts:
        return
    heights = [_height(part, width) + LEAST_HEIGHT for part in parts]
    grid = place.subgridspec(len(parts), 1, height_ratios=heights)
    for index, part in enumerate(parts):
        _draw(part, sheet, grid[index], width)


def _draw_row(row: Row, sheet: Figure, place: SubplotSpec, width: float) -> None:
    if not row.parts:
        return
    ratios = _column_widths(row)
    grid = place.subgridspec(1, len(row.parts), width_ratios=ratios)
    for index, part in enumerate(row.parts):
        part_width = width * ratios[index] / sum(ratios)
        part_height = _height(part, part_width)
        spare_height = _height(row, width) - part_height
        cell = grid[index]
        is_map = any(isinstance(leaf, HeatMap) for leaf in leaves(part))
        if spare_height > 1 and part_height > 0 and not is_map:  # a short part stays at the top
            cell = cell.subgridspec(2, 1, height_ratios=[part_height, spare_height])[0]
        _draw(part, sheet, cell, part_width)


def _draw_text(lines: Lines, axes: Axes, font: str) -> None:
    """Write each span at its own column, so that tables and maps keep their shape."""
    axes.set_axis_off()
    for row, spans in enumerate(lines):
        column = 0
        for span in spans:
            text = harmless(span.text)
            if text.strip():
                start = column + len(text) - len(text.lstrip())
                axes.annotate(
                    text.strip().replace(" ", "\xa0"),  # an SVG would close up runs of spaces
                    xy=(0, 1),
                    xytext=(
                        POINTS_PER_INCH * LETTER_WIDTH * start,
                        -POINTS_PER_INCH * LINE_HEIGHT * (row + 1),
                    ),
                    xycoords="axes fraction",
                    textcoords="offset points",
                    family=font,
                    size=TEXT_POINTS if font.endswith("Mono") else NOTE_POINTS,
                    color=colour(span.style),
                    weight="bold" if "bold" in span.style else "normal",
                    in_layout=row == len(lines) - 1,  # so that no line is cut off
                )
            column += len(text)
