"""A picture is laid out here in a terminal's columns and rows, and drawn as lines of text."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reward_lab.charts.chart import Bars, Chart, HeatMap
from reward_lab.charts.maze import MazeGrid
from reward_lab.charts.picture import (
    Leaf,
    Note,
    Picture,
    Row,
    Sized,
    Stack,
    fixed_cells,
    has_chart,
    share_of,
)
from reward_lab.charts.text import Lines
from reward_lab.tui.app.drawing.bars import draw_bars
from reward_lab.tui.app.drawing.heat import draw_heat_map
from reward_lab.tui.app.drawing.look import Pen
from reward_lab.tui.app.drawing.maze import draw_maze
from reward_lab.tui.app.drawing.plot import draw_chart, gutter_of, heading_rows, x_at_column
from reward_lab.tui.app.drawing.text import beside, indented, wrapped

FEWEST_CHART_ROWS = 5  # a picture that needs more room than it has comes out too tall


class Placed(NamedTuple):
    """A chart or a piece of text, and the rectangle of cells that it gets."""

    leaf: Leaf
    left: int
    top: int
    width: int
    height: int
    gutter: int = 0  # a chart's columns for its y axis

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def holds(self, column: int, row: int) -> bool:
        return 0 <= column - self.left < self.width and 0 <= row - self.top < self.height


def to_lines(picture: Picture, size: tuple[int, int], pen: Pen) -> Lines:
    """Draw a picture in so many columns and rows."""
    lines: Lines = []
    for part in placed(picture, size):
        drawn = _draw_leaf(part, pen)
        rows = slice(part.top, part.top + len(drawn))
        lines += [[] for _ in range(rows.stop - len(lines))]
        lines[rows] = beside(lines[rows], part.left, drawn) if part.left else drawn
    return lines


def placed(picture: Picture, size: tuple[int, int]) -> list[Placed]:
    """Return where each leaf of a picture goes, in reading order."""
    width, height = size
    parts = list(_place(picture, 0, 0, width, height))
    # Charts of the same x, one above another, get the same gutter, so that their columns line up.
    columns: dict[object, dict[int, int]] = {}
    for index, part in enumerate(parts):
        if isinstance(part.leaf, Chart):
            column = part.left, part.leaf.x.title, part.leaf.y.is_shared
            columns.setdefault(column, {})[index] = gutter_of(part.leaf, part.width)
    for gutters in columns.values():
        for index in gutters:
            parts[index] = parts[index]._replace(gutter=max(gutters.values()))
    return parts


def x_at(
    picture: Picture, size: tuple[int, int], column: int, row: int
) -> tuple[Chart, float] | None:
    """Return the chart under a click, and where along its x axis the click was."""
    for part in placed(picture, size):
        if isinstance(part.leaf, Chart) and part.holds(column, row):
            x = x_at_column(part.leaf, part.size, part.gutter, column - part.left)
            return None if x is None else (part.leaf, x)
    return None


def _draw_leaf(part: Placed, pen: Pen) -> Lines:
    leaf, size = part.leaf, part.size
    if isinstance(leaf, Chart):
        return draw_chart(leaf, size, part.gutter, pen)
    if isinstance(leaf, Bars):
        return draw_bars(leaf, size)
    if isinstance(leaf, HeatMap):
        return draw_heat_map(leaf, size)
    if isinstance(leaf, MazeGrid):
        return draw_maze(leaf, size)
    return _text_lines(leaf, part.width)


def _text_lines(text: Note | Lines, width: int) -> Lines:
    if isinstance(text, Note):
        return indented(wrapped(text.text, width - 2, text.style))
    return text


def _place(picture: Picture, left: int, top: int, width: int, height: int) -> Iterator[Placed]:
    if isinstance(picture, Sized):
        yield from _place(picture.part, left, top, width, height)
    elif isinstance(picture, Row):
        widths = _column_widths(picture, width)
        headings = list(map(_heading_rows, picture.parts, ((one, height) for one in widths)))
        for part, part_width, heading in zip(picture.parts, widths, headings, strict=True):
            drop = max(headings) - heading if heading else 0  # so that neighbours' axes line up
            yield from _place(part, left, top + drop, part_width, height - drop)
            left += part_width + 1
    elif isinstance(picture, Stack):
        heights = _row_heights(picture, width, height)
        for part, part_height in zip(picture.parts, heights, strict=True):
            yield from _place(part, left, top, width, part_height)
            top += part_height
    else:
        yield Placed(picture, left, top, width, height)


def _heading_rows(part: Picture, size: tuple[int, int]) -> int:
    if isinstance(part, Sized):
        return _heading_rows(part.part, size)
    return heading_rows(part, size) if isinstance(part, Chart) else 0


def _column_widths(row: Row, width: int) -> list[int]:
    """Return the width of each part of a row. One blank column lies between each two."""
    least = [fixed_cells(part) for part in row.parts]
    shares = [0 if fixed_cells(part) else share_of(part) for part in row.parts]
    gaps = len(row.parts) - 1
    return _share_out(width - gaps, least, shares)


def _row_heights(stack: Stack, width: int, height: int) -> list[int]:
    """Return the height of each part of a stack. Only charts stretch."""
    least = [_least_rows_in_stack(part, width) for part in stack.parts]
    shares = [
        share_of(part) if has_chart(part) and not fixed_cells(part) else 0 for part in stack.parts
    ]
    return _share_out(height, least, shares)


def _least_rows_in_stack(part: Picture, width: int) -> int:
    return fixed_cells(part) or _least_rows(part, width)


def _least_rows(picture: Picture, width: int) -> int:
    if isinstance(picture, Sized):
        return _least_rows(picture.part, width)
    if isinstance(picture, Stack):
        return sum(_least_rows_in_stack(part, width) for part in picture.parts)
    if isinstance(picture, Row):
        return max(map(_least_rows, picture.parts, _column_widths(picture, width)), default=0)
    if isinstance(picture, Note | list):
        return len(_text_lines(picture, width))
    return FEWEST_CHART_ROWS


def _share_out(total: int, least: Sequence[int], shares: Sequence[float]) -> list[int]:
    """Give each part its least size, and each spare cell to the part furthest below its share."""
    sizes = list(least)
    growing = [part for part, share in enumerate(shares) if share]
    if growing:
        for _ in range(total - sum(least)):
            neediest = min(growing, key=lambda part: sizes[part] / shares[part])
            sizes[neediest] += 1
    return sizes
