"""Words go on top of a chart here, where they cover least. Its heading is made here too."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len

from reward_lab.charts.text import Line, Lines, Span, emphasised
from reward_lab.tui.app.drawing.grid import Grid, Position
from reward_lab.tui.app.drawing.text import length, wrapped

COST_OF_COVERING_BOLD = 20  # marks and other labels are bold; a curve's cell costs 1


class LineEnd(NamedTuple):
    """A line's name, and the last height that the line reaches, with that height's row."""

    y: float
    row: int
    name: Line


def label_style(style: str, lit: bool) -> str:
    """Return the style of a label, which is in reverse video while a lesson points at it."""
    return emphasised(style, bold=True, chosen=lit)


def heading(title: str, legend: Lines, width: int) -> Lines:
    """Return the title and the legend's entries, whole, on as few rows as hold them."""
    for_wide_letters = cell_len(title) - len(title)
    lines = wrapped(title, width - for_wide_letters, "bold", lead=Span(" "))
    for entry in legend:
        if lines and length(lines[-1] + entry) + 2 <= width:
            lines[-1] += [Span("  "), *entry]
        elif length(entry) < width:
            lines.append([Span(" "), *entry])
        else:
            *swatch, name = entry
            first, *rest = wrapped(name.text, width, name.style, Span(" " * (length(swatch) + 1)))
            lines += [[Span(" "), *swatch, *first[1:]], *rest]
    return lines


def label_near(
    grid: Grid, cell: Position, label: Span, leftward: bool = False, same_row: bool = False
) -> None:
    """Write a label where it covers least. Of equal places, the one nearest the cell wins.

    `same_row` is for rows that have names, where a label on another would be misread.
    """
    row, column = cell
    size = cell_len(label.text)
    places = []
    for gap in 1, 0:
        right, left = (row, column + 1 + gap), (row, column - gap - size)
        places += [left, right] if leftward else [right, left]
    if same_row:
        starts = sorted(range(grid.width), key=lambda x: abs(x + size / 2 - column))
        places += [(row, start) for start in starts]
    else:
        starts = [column - size // 2, column, column - size + 1]
        rows = [near for near in (row - 1, row + 1, row - 2, row + 2) if 0 <= near < grid.height]
        places += [(near, start) for near in rows for start in starts]

    last_start = grid.width - size
    inside = [(row, start) for row, start in places if 0 <= start <= last_start]
    if not inside:
        inside = [(row, max(min(start, last_start), 0)) for row, start in places]
    row, start = min(inside, key=lambda place: _cost_of_label(grid, place, size))
    grid.write(row, start, label.text, label.style)


def _cost_of_label(grid: Grid, place: Position, size: int) -> int:
    """Count what a label here would cover, and the words that it would run into."""
    row, start = place
    cells, cost = grid.cells[row], 0
    for character, style in cells[start : start + size]:
        if "bold" in style:
            cost += COST_OF_COVERING_BOLD
        elif character not in " -│┊":
            cost += 1
    neighbours = cells[max(start - 1, 0) : start] + cells[start + size : start + size + 1]
    for character, _ in neighbours:
        if character.isalnum() or character in "+−":
            cost += 1
    return cost


def name_beside_line(
    grid: Grid, name: Span, style: str, cells: Sequence[Position], near_column: int
) -> None:
    """Write a name in free cells that touch its line, which is drawn in `style` in these cells.

    The best place is where the line is on top, and no other touches the name's far side.
    """
    size = cell_len(name.text)
    nearest = sorted(cells, key=lambda cell: abs(cell[1] - near_column))
    for must_be_clear in True, False:
        for row, column in nearest:
            _, style_on_top = grid.cells[row][column]
            if must_be_clear and style_on_top != style:
                continue
            start = column - size // 2
            for side in -1, 1:
                beyond = row + 2 * side
                is_clear = not 0 <= beyond < grid.height or grid.is_free(beyond, start, size)
                if grid.is_free(row + side, start, size) and (is_clear or not must_be_clear):
                    grid.write(row + side, start, name.text, name.style)
                    return
    label_near(grid, nearest[0], name)


def name_in_margin(grid: Grid, column: int, ends: Sequence[LineEnd]) -> None:
    """Write each name on a row of its own, as near to its line's end as the others allow."""
    highest_first = sorted(ends, key=lambda end: -end.y)[: grid.height]
    first_free_row = 0
    for index, end in enumerate(highest_first):
        last_allowed_row = grid.height - len(highest_first) + index
        row, start = min(max(end.row, first_free_row), last_allowed_row), column
        for span in end.name:
            grid.write(row, start, span.text, span.style)
            start += cell_len(span.text)
        first_free_row = row + 1
