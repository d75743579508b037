"""Styled text is fitted here to a terminal's cells. It may be a user's, and hold wide letters."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size

from reward_lab.charts.text import Line, Lines, Span, dim, line
from reward_lab.engine.core.export import harmless

NARROWEST_PARAGRAPH = 8
_NO_BREAK_SPACE = "\xa0"


def length(spans: Line) -> int:
    """Return how many cells a line takes."""
    return sum(cell_len(harmless(span.text)) for span in spans)


def fitted(spans: Line, width: int, fill: str = "") -> Line:
    """Return a line of exactly `width` cells: cut with an ellipsis, or padded in style `fill`."""
    result: Line = []
    room = max(width, 0)
    for span in spans:
        text = harmless(span.text)
        size = cell_len(text)
        if size > room:
            cut = set_cell_size(text, room - 1) + "…" if room else ""
            return [*result, span._replace(text=cut)]
        result.append(span if text == span.text else span._replace(text=text))
        room -= size
    if room:
        result.append(Span(" " * room, fill))
    return result


def justified(left: Line, right: Line, width: int, fill: str = "") -> Line:
    """Return a line with one part at each end. If they do not fit, the left one is cut."""
    return fitted(left, width - length(right), fill) + right


def centred(spans: Line, width: int) -> Line:
    return [Span(" " * max((width - length(spans)) // 2, 0)), *spans]


def flush_right(span: Span, width: int) -> Line:
    return fitted([Span(" " * max(width - length([span]), 0)), span], width)


def indented(lines: Iterable[Line], by: int = 1) -> Lines:
    return [[Span(" " * by), *spans] for spans in lines]


def beside(left: Lines, width: int, right: Lines) -> Lines:
    """Put two blocks of lines side by side, with the left one fitted to `width`."""
    pairs = zip_longest(left, right, fillvalue=line())
    return [fitted(left_line, width) + right_line for left_line, right_line in pairs]


def wrapped(text: str, width: int, style: str = "", lead: Span | None = None) -> Lines:
    """Wrap a paragraph. `lead` goes before its first line, and the others are indented to match."""
    margin = length([lead]) if lead else 0
    key = lead.key if lead else ""
    glued = text.replace(" = ", f"{_NO_BREAK_SPACE}={_NO_BREAK_SPACE}")  # x = 0.5 stays together
    rows = textwrap.wrap(glued, max(width - margin, NARROWEST_PARAGRAPH), break_on_hyphens=False)
    lines = [
        [Span(" " * margin), Span(row.replace(_NO_BREAK_SPACE, " "), style, key)] for row in rows
    ]
    if lead and lines:
        lines[0][0] = lead
    return lines


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = (0,)
) -> Lines:
    """Return a table under a dim header. Columns are aligned right, except those in `left`."""
    cells = [list(map(harmless, row)) for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def aligned(column: int, cell: str) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return cell + space if column in left else space + cell

    heading, *body = (
        "  ".join(aligned(column, cell) for column, cell in enumerate(row)).rstrip()
        for row in cells
    )
    return [[dim(heading)], *(line(text) for text in body)]


def key_hints(*hints: tuple[str, str, str]) -> Line:
    """Return a key bar. A hint is the key as shown, what it does, and the key a click presses."""
    spans = []
    for shown, meaning, key in hints:
        spans += [Span(f" {shown}", "accent bold", key), Span(f" {meaning} ", "dim", key)]
    return spans
