"""A picture as a terminal's lines."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reward_lab.charts.chart import Bars, Chart, HeatMap
from reward_lab.charts.picture import Leaf, Note, Picture, Row, Sized, Stack, has_chart, share_of
from reward_lab.charts.text import Lines
from reward_lab.tui.app.drawing.bars import draw_bars
from reward_lab.tui.app.drawing.heat import draw_cells
from reward_lab.tui.app.drawing.look import Pen
from reward_lab.tui.app.drawing.plot import draw_chart, heading_rows, x_under
from reward_lab.tui.app.drawing.text import beside, indented, wrapped

FEWEST_ROWS = 5  # of a chart. A picture that needs more room than it has comes out too tall


class Placed(NamedTuple):
    leaf: Leaf
    left: int
    top: int
    width: int
    height: int


def to_lines(picture: Picture, size: tuple[int, int], pen: Pen) -> Lines:
    lines: Lines = []
    for leaf, left, top, width, height in _placed(picture, 0, 0, *size):
        drawn = _drawn(leaf, (width, height), pen)
        rows = slice(top, top + len(drawn))
        lines += [[] for _ in range(rows.stop - len(lines))]
        lines[rows] = beside(lines[rows], left, drawn) if left else drawn
    return lines


def placed(picture: Picture, size: tuple[int, int]) -> list[Placed]:
    return list(_placed(picture, 0, 0, *size))


def x_at(
    picture: Picture, size: tuple[int, int], column: int, row: int
) -> tuple[Chart, float] | None:
    """The chart under a click, and where along its x axis that was."""
    for leaf, left, top, width, height in _placed(picture, 0, 0, *size):
        if isinstance(leaf, Chart) and left <= column < left + width and top <= row < top + height:
            x = x_under(leaf, width, column - left)
            return None if x is None else (leaf, x)
    return None


def _drawn(leaf: Leaf, size: tuple[int, int], pen: Pen) -> Lines:
    if isinstance(leaf, Chart):
        return draw_chart(leaf, size, pen)
    if isinstance(leaf, Bars):
        return draw_bars(leaf, size)
    if isinstance(leaf, HeatMap):
        return draw_cells(leaf, size)
    return _text(leaf, size[0])


def _text(leaf: Note | Lines, width: int) -> Lines:
    return indented(wrapped(leaf.text, width - 2, leaf.style)) if isinstance(leaf, Note) else leaf


def _placed(picture: Picture, left: int, top: int, width: int, height: int) -> Iterator[Placed]:
    if isinstance(picture, Sized):
        yield from _placed(picture.part, left, top, width, height)
    elif isinstance(picture, Row):
        widths = _widths(picture, width)
        heads = list(map(_heading_rows, picture.parts, widths))
        for part, own, head in zip(picture.parts, widths, heads, strict=True):
            drop = max(heads) - head if head else 0  # so that neighbours' axes line up
            yield from _placed(part, left, top + drop, own, height - drop)
            left += own + 1
    elif isinstance(picture, Stack):
        for part, own in zip(picture.parts, _heights(picture, width, height), strict=True):
            yield from _placed(part, left, top, width, own)
            top += own
    else:
        yield Placed(picture, left, top, width, height)


def _heading_rows(part: Picture, width: int) -> int:
    if isinstance(part, Sized):
        return _heading_rows(part.part, width)
    return heading_rows(part, width) if isinstance(part, Chart) else 0


def _is_fixed(part: Picture) -> bool:
    return isinstance(part, Sized) and part.cells > 0


def _widths(row: Row, width: int) -> list[int]:
    least = [part.cells if isinstance(part, Sized) else 0 for part in row.parts]
    shares = [0 if _is_fixed(part) else share_of(part) for part in row.parts]
    return _shared(width - len(least) + 1, least, shares)


def _heights(stack: Stack, width: int, height: int) -> list[int]:
    least = [_rows_in_stack(part, width) for part in stack.parts]
    shares = [share_of(part) * (has_chart(part) and not _is_fixed(part)) for part in stack.parts]
    return _shared(height, least, shares)


def _rows_in_stack(part: Picture, width: int) -> int:
    return part.cells if isinstance(part, Sized) and part.cells else _least_rows(part, width)


def _least_rows(picture: Picture, width: int) -> int:
    if isinstance(picture, Sized):
        return _least_rows(picture.part, width)
    if isinstance(picture, Stack):
        return sum(_rows_in_stack(part, width) for part in picture.parts)
    if isinstance(picture, Row):
        return max(map(_least_rows, picture.parts, _widths(picture, width)), default=0)
    return len(_text(picture, width)) if isinstance(picture, Note | list) else FEWEST_ROWS


def _shared(total: int, least: Sequence[int], shares: Sequence[float]) -> list[int]:
    """Each spare cell goes to whichever part is furthest below its share."""
    sizes, growing = list(least), [part for part, share in enumerate(shares) if share]
    for _ in range(total - sum(least) if growing else 0):
        sizes[min(growing, key=lambda part: sizes[part] / shares[part])] += 1
    return sizes
