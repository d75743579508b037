"""A map is put together here from pieces of text, which keep the keys that lessons point at."""

from collections import defaultdict

from reward_lab.charts.names import Label
from reward_lab.charts.text import Line, Lines, Span, dim, emphasised, padded, width_of


class Sheet:
    """Rows on which pieces are placed. A piece that would overlap another follows it instead."""

    def __init__(self, height: int) -> None:
        self._height = height
        self._pieces: dict[int, list[tuple[int, Line]]] = defaultdict(list)

    def put(self, row: int, column: int, *lines: Line) -> None:
        """Place lines one under another, with the first one's start at this cell."""
        for below, spans in enumerate(lines):
            if spans:
                self._pieces[row + below].append((column, spans))

    def lines(self) -> Lines:
        lines: Lines = []
        for row in range(self._height):
            lines.append([])
            for column, spans in sorted(self._pieces[row], key=lambda piece: piece[0]):
                lines[-1] += [Span(" " * (column - width_of(lines[-1]))), *spans]
        return lines


def card(
    label: Label, body: Lines, size: tuple[int, int], is_visited: bool, footer: Line | None = None
) -> Lines:
    """Return a thing's box, with its name in the top edge and the numbers that belong to it.

    A box that is much larger than its numbers is shaded in the thing's colour.
    """
    (width, height), style = size, emphasised(label.style, bold=is_visited)
    corners, along, side = ("┏┓┗┛", "━", "┃") if is_visited else ("╭╮╰╯", "─", "│")
    inside, spare_rows = width - 2, height - 2 - len(body)
    fill = "░" if spare_rows >= 2 else " "

    def row(ends: str, middle: Line, filler: str) -> Line:
        if middle and width_of(middle) + 2 <= inside:
            middle = padded(middle, width_of(middle) + 2, "centre")
        spare = max(inside - width_of(middle), 0)
        left, right = ends[0] + filler * (spare // 2), filler * (spare - spare // 2) + ends[1]
        return [Span(left, style), *middle, Span(right, style)]

    widest = max(map(width_of, body), default=0)
    rows: Lines = [[]] * (spare_rows // 2) + [padded(spans, widest) for spans in body]
    rows += [[]] * (height - 2 - len(rows))
    return [
        row(corners[:2], [label.span(bold=is_visited)], along),
        *(row(side * 2, spans, fill) for spans in rows),
        row(corners[2:], footer or [], along),
    ]


def path(heavy: str, light: str, taken: bool) -> Span:
    """Return a piece of a path: the heavy text if the trial went this way, or else the light."""
    return Span(heavy, "accent bold") if taken else dim(light)


def track(length: int, taken: bool) -> Span:
    """Return a level stretch of a path."""
    return path("━" * length, "─" * length, taken)
