"""A `Grid` is a rectangle of cells to draw on."""

from collections.abc import Iterable
from typing import TypeAlias

from rich.cells import cell_len

from reward_lab.charts.text import Line, Lines, Span
from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.parameters import Range

Position: TypeAlias = tuple[int, int]  # a row and a column
GridCell: TypeAlias = tuple[str, str]  # a character and its style
_UNTOUCHED = (" ", "")  # this very object, so that a space that was written does not count as free


class Grid:
    """A rectangle of characters, each with a style. Rows count from the top."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = max(width, 1), max(height, 1)
        self.cells: list[list[GridCell]] = [[_UNTOUCHED] * self.width for _ in range(self.height)]

    def put(self, row: int, column: int, text: Iterable[str], style: str = "") -> None:
        """Put one character in each cell from this one on. What falls outside is left out."""
        if 0 <= row < self.height:
            for place, character in enumerate(text, column):
                if 0 <= place < self.width:
                    self.cells[row][place] = character, style

    def write(self, row: int, column: int, text: str, style: str = "") -> None:
        """Put words that may be a user's. A wide letter takes two cells, the second left empty."""
        cells = []
        for character in harmless(text):
            if cell_len(character) == 1:
                cells.append(character)
            elif cell_len(character) == 2:
                cells += [character, ""]
        self.put(row, column, cells, style)

    def erase(self, row: int, column: int) -> None:
        self.cells[row][column] = _UNTOUCHED

    def is_free(self, row: int, column: int, size: int = 1) -> bool:
        """Tell whether so many cells from this one on are inside the grid and not yet drawn on."""
        if not (0 <= row < self.height and 0 <= column <= self.width - size):
            return False
        return all(cell is _UNTOUCHED for cell in self.cells[row][column : column + size])

    def lines(self) -> Lines:
        return [_spans(row) for row in self.cells]


def _spans(cells: list[GridCell]) -> Line:
    """Join cells into few spans, as each costs about 20 bytes to send to the terminal."""
    texts: list[str] = []
    styles: list[str] = []
    for character, style in cells:
        is_blank = character == " " and not style
        # A blank looks the same in any style that has no background.
        if styles and (style == styles[-1] or (is_blank and not _has_background(styles[-1]))):
            texts[-1] += character
        else:
            texts.append(character)
            styles.append(style)
    return list(map(Span, texts, styles))


def _has_background(style: str) -> bool:
    return "chosen" in style or "heat" in style or "signed" in style or "shade" in style


def cell_of(value: float, limits: Range, cells: int) -> int:
    """Return the cell of a value, where the limits are the middles of the first and last cells."""
    low, high = limits
    return round(min(max((value - low) / (high - low or 1), 0), 1) * (cells - 1))
