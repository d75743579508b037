"""Fitting styled text to a terminal's cells."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size

from reward_lab.charts.text import Line, Lines, Span, dim, line
from reward_lab.engine.core.export import harmless


def length(spans: Line) -> int:
    return sum(cell_len(harmless(span.text)) for span in spans)


def fitted(spans: Line, width: int, fill: str = "") -> Line:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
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
    return [*result, Span(" " * room, fill)] if room else result


def justified(left: Line, right: Line, width: int, fill: str = "") -> Line:
    return fitted(left, width - length(right), fill) + right


def centred(spans: Line, width: int) -> Line:
    return [Span(" " * max((width - length(spans)) // 2, 0)), *spans]


def indented(lines: Iterable[Line], by: int = 1) -> Lines:
    return [[Span(" " * by), *spans] for spans in lines]


def beside(left: Lines, width: int, right: Lines) -> Lines:
    return [fitted(a, width) + b for a, b in zip_longest(left, right, fillvalue=list[Span]())]


def wrapped(text: str, width: int, style: str = "", lead: Span | None = None) -> Lines:
    """A paragraph. Its later lines are indented to clear `lead`."""
    margin = length([lead]) if lead else 0
    glued = text.replace(" = ", "\xa0=\xa0")  # x = 0.5 stays on one line
    rows = textwrap.wrap(glued, max(width - margin, 8), break_on_hyphens=False)
    rows = [row.replace("\xa0", " ") for row in rows]
    key = lead.key if lead else ""
    return [
        [lead if lead and not number else Span(" " * margin), Span(row, style, key)]
        for number, row in enumerate(rows)
    ]


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = (0,)
) -> Lines:
    """Columns are aligned right, except those in `left`."""
    cells = [list(map(harmless, row)) for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return cell + space if column in left else space + cell

    texts = ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in cells]
    return [[dim(texts[0])], *(line(text) for text in texts[1:])]


def key_hints(*hints: tuple[str, str, str]) -> Line:
    """From (what is shown, what it does, the key that a click presses)."""
    return [
        span
        for shown, meaning, key in hints
        for span in (Span(f" {shown}", "accent bold", key), Span(f" {meaning} ", "dim", key))
    ]
