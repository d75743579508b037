"""Heat maps. Without colour, each level shows as a glyph of its own."""

import numpy as np

from reward_lab.charts.chart import HeatMap
from reward_lab.charts.scales import ticks
from reward_lab.charts.text import Line, Lines, Span, dim
from reward_lab.tui.app.drawing.grid import (
    GUTTER,
    Grid,
    axis_lines,
    cell_of,
    heading,
    tick_text,
    with_y_axis,
)
from reward_lab.tui.app.drawing.look import HEAT_GLYPHS
from reward_lab.tui.app.drawing.raster import heat

LEVELS = len(HEAT_GLYPHS)


def _key(dark: str, bright: str) -> Line:
    swatches = [Span(glyph * 2, f"heat{level}") for level, glyph in enumerate(HEAT_GLYPHS)]
    return [Span(f"{' ' * GUTTER}{dark} "), *swatches, Span(f" {bright}")]


def draw_cells(cells: HeatMap, size: tuple[int, int]) -> Lines:
    width = max(size[0] - GUTTER, 2)
    x_limits, y_limits = (cells.across[0], cells.across[-1]), (cells.up[0], cells.up[-1])
    above = heading(cells.title, [[dim(f"↑ {cells.y.title}")]], size[0])
    below = [*axis_lines(cells.x, x_limits, width), _key(*cells.scale)]
    grid = Grid(width, max(size[1] - len(above) - len(below), 2))
    levels = np.nan_to_num(np.clip(cells.shares * LEVELS, 0, LEVELS - 1), nan=LEVELS)
    inks = [(glyph, f"heat{level}") for level, glyph in enumerate(HEAT_GLYPHS)] + [(" ", "")]
    painted = heat(levels.astype(np.uint8), (grid.width, grid.height))
    grid.cells = [[inks[level] for level in row] for row in painted]

    def row_of(value: float) -> int:
        return grid.height - 1 - cell_of(value, y_limits, grid.height)

    for mark in cells.marks:
        row, column = row_of(mark.y), cell_of(mark.x, x_limits, grid.width)
        grid.put(row, column, mark.glyph, "bold")
        size_of = len(mark.label)
        start = column + 1 if column + size_of < grid.width else column - size_of
        if not mark.glyph:
            start = max(min(column - size_of // 2, grid.width - size_of), 0)
        grid.write(row, start, mark.label, "bold")
    values = ticks(y_limits, grid.height // 2, cells.y.whole)
    return [*above, *with_y_axis(grid, {row_of(y): dim(tick_text(y)) for y in values}), *below]
