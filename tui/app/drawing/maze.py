"""A maze's grid is drawn here in a terminal, with cells as large as the room allows."""

import itertools
import math

import numpy as np

from reward_lab.charts.maze import TEXT_ROWS, MazeGrid, Step, cell_size
from reward_lab.charts.text import Line, Lines, Span, brief, compact, dim, line
from reward_lab.engine.tasks.maze import CLIFF, GOALS, START, WALL
from reward_lab.tui.app.drawing.grid import Grid
from reward_lab.tui.app.drawing.look import SHADE_GLYPHS
from reward_lab.tui.app.drawing.text import fitted, justified, length

ARROWS = "▲▶▼◀"  # by action
AGENT = "@"
SMALLEST_CELL = (2, 1)  # of a map that is too large to show whole
NARROWEST_WITH_MARKS = 3  # columns for an arrow with something on each side of it
NARROWEST_WITH_NUMBERS = 6
NARROWEST_WITH_LONG_ARROWS = 9
PATH_STYLE, LIT_STYLE = "warn", "purple bold chosen"


def draw_maze(maze: MazeGrid, size: tuple[int, int]) -> Lines:
    """Draw a maze in so many columns and rows. Of a larger one, draw the part around the agent."""
    columns, rows = size[0] - 1, size[1]
    width, height = cell_size(maze.shape, (columns, rows))
    if not width:
        width, height = SMALLEST_CELL
    across, down = maze.shape
    row, column = divmod(maze.agent or 0, across)
    shown_columns = _page(column, across, columns // width)
    shown_rows = _page(row, down, (rows - TEXT_ROWS) // height)
    cells = _Cells(maze, (width, height), shown_columns, shown_rows)

    where = []
    if len(shown_rows) < down:
        where.append(f"rows {shown_rows[0] + 1}–{shown_rows[-1] + 1}")
    if len(shown_columns) < across:
        where.append(f"columns {shown_columns[0] + 1}–{shown_columns[-1] + 1}")
    heading = _heading(maze, ", ".join(where), cells.grid.width, columns)
    return [
        [Span(" "), *spans] for spans in (heading, *cells.drawn(), fitted(maze.caption, columns))
    ]


def _page(place: int, total: int, room: int) -> range:
    """Return the rows or columns on show. They turn like a page, so that a move seldom does it."""
    size = min(max(room, 1), total)
    first = min(place // size * size, total - size)
    return range(first, first + size)


def _heading(maze: MazeGrid, where: str, grid_width: int, room: int) -> Line:
    """Return the title and, as far as it fits, the scale of the shades."""
    title = [Span(maze.title, f"{maze.style} bold"), dim(f" {where}  " if where else "  ")]
    if maze.values_name:
        low, high = maze.limits
        shades = [Span(glyph, f"shade{level}") for level, glyph in enumerate(SHADE_GLYPHS)]
        scale = line(dim(f"{brief(low)} "), *shades, dim(f" {brief(high)}"))
        for legend in [dim(f"{maze.values_name}: "), *scale], scale:
            if length(title + legend) <= room:
                return justified(title, legend, max(grid_width, length(title + legend)))
    return fitted(title, room)


class _Cells:
    """The cells on show, on a grid of characters. What is drawn later covers what was before."""

    def __init__(self, maze: MazeGrid, size: tuple[int, int], columns: range, rows: range) -> None:
        self.maze, self.signs = maze, "".join(maze.rows)
        self.width, self.height = size
        self.columns, self.rows = columns, rows
        self.grid = Grid(len(columns) * self.width, len(rows) * self.height)
        top = len(SHADE_GLYPHS) - 1
        # Any value above the lowest is brighter than that, so that a first trace of reward shows.
        self.levels = np.ceil(np.nan_to_num(maze.shares) * top - 0.01).astype(int).tolist()
        self.has_numbers = self.width >= NARROWEST_WITH_NUMBERS and self.height > 1

    def drawn(self) -> Lines:
        maze, (across, _) = self.maze, self.maze.shape
        states = [
            row * across + column for row, column in itertools.product(self.rows, self.columns)
        ]
        for state in states:
            self._draw_ground(state)
        on_path, leading_down = dict[int, str](), set[int]()
        for step in sorted(maze.path, key=lambda step: step.is_recent):
            self._draw_step(step)
            style = f"{PATH_STYLE} bold chosen" if step.is_recent else f"{PATH_STYLE} bold"
            on_path |= dict.fromkeys((step.start, step.end), style)
            if step.is_recent and abs(step.end - step.start) == across:
                leading_down.add(min(step.start, step.end))
        for state in states:
            self._draw_signs(state, on_path.get(state, "bold"))
        for state in maze.also_updated:
            self._write(state, 0, self.width - 1, "*", "purple bold")
        if maze.updated is not None:
            self._draw_lit(maze.updated)
        for state in states if self.has_numbers else ():
            self._draw_number(state, is_crossed=state in leading_down)
        if maze.agent is not None:
            self._write_centred(maze.agent, self._middle[0], self._agent, "text bold chosen")
        return self.grid.lines()

    @property
    def _agent(self) -> str:
        return f"({AGENT})" if self.width >= NARROWEST_WITH_MARKS + 2 else AGENT

    @property
    def _middle(self) -> tuple[int, int]:
        """The row and the column of a cell's arrow, within the cell."""
        return (self.height - 1) // 2, (self.width - 1) // 2

    def _corner(self, state: int) -> tuple[int, int]:
        row, column = divmod(state, len(self.maze.rows[0]))
        return (row - self.rows[0]) * self.height, (column - self.columns[0]) * self.width

    def _write(self, state: int, row: int, column: int, text: str, style: str) -> None:
        """Write within a cell. Unless the style is reversed, the cell's shade stays behind it."""
        if "chosen" not in style and self.signs[state] not in WALL + CLIFF + GOALS:
            style = f"shade{self.levels[state]} {style}"
        top, left = self._corner(state)
        self.grid.put(top + row, left + column, text, style)

    def _write_centred(self, state: int, row: int, text: str, style: str) -> None:
        column = min(self._middle[1] - (len(text) - 1) // 2, self.width - len(text))
        self._write(state, row, max(column, 0), text[: self.width], style)

    def _draw_ground(self, state: int) -> None:
        sign = self.signs[state]
        glyph, style = SHADE_GLYPHS[self.levels[state]], ""
        if sign == WALL:
            glyph, style = "█", "wall"
        elif sign == CLIFF:
            glyph, style = "╳", "bad"
        elif sign in GOALS:
            glyph, style = " ", "good bold chosen"
        for row in range(self.height):
            self._write(state, row, 0, glyph * self.width, style)

    def _draw_step(self, step: Step) -> None:
        """Draw a line from the middle of each of the two cells to the edge that they share."""
        row, column = self._middle
        first, second = sorted((step.start, step.end))
        style = f"{PATH_STYLE} bold" if step.is_recent else PATH_STYLE
        along, down = "━┃" if step.is_recent else "─│"
        is_sideways = second - first < len(self.maze.rows[0])
        for state in first, second:
            if self.signs[state] in GOALS:
                continue
            if is_sideways:
                columns = range(column, self.width) if state == first else range(column + 1)
                self._write(state, row, columns[0], along * len(columns), style)
            else:
                for place in range(row, self.height) if state == first else range(row + 1):
                    self._write(state, place, column, down, style)

    def _draw_signs(self, state: int, style: str) -> None:
        """Draw a cell's arrows, in this style, and its letter."""
        maze, sign, (row, _) = self.maze, self.signs[state], self._middle
        if sign in GOALS:
            self._write_centred(state, row, sign, "good bold chosen")
            payoff = brief(maze.payoffs[sign])
            if self.height > 1 and len(payoff) <= self.width:
                self._write_centred(state, row + 1, payoff, "good bold chosen")
        elif sign not in WALL + CLIFF:
            if sign == START:
                self._write(state, 0, 0, START, "good bold chosen")
            if sign != START or self.width >= NARROWEST_WITH_MARKS:
                self._write_centred(state, row, self._arrows(state), style)

    def _draw_number(self, state: int, is_crossed: bool) -> None:
        """Write a cell's value under its arrow, where the path may cross it."""
        value, (row, column) = float(self.maze.values[state]), self._middle
        if math.isnan(value):
            return
        text = compact(value) if value else "0"
        self._write_centred(state, row + 1, text, "")
        if is_crossed and self.height == 2:  # no other row would show it
            digit = text[(len(text) - 1) // 2]
            self._write(state, row + 1, column, digit, f"{PATH_STYLE} chosen")

    def _arrows(self, state: int) -> str:
        """Return an arrow for each of the best moves, as far as they leave the cell's edge free."""
        best = "".join(itertools.compress(ARROWS, self.maze.best[state]))
        if len(best) == 1 and self.width >= NARROWEST_WITH_LONG_ARROWS:
            return best * 3
        return best[: max(self.width - 2, 1)] or "·"

    def _draw_lit(self, state: int) -> None:
        """Put the cell between brackets or, if it is too narrow for that, change its colour."""
        if self.width < NARROWEST_WITH_MARKS:
            self._write(state, 0, 0, self._arrows(state).ljust(self.width), LIT_STYLE)
            return
        for row in range(self.height):
            self._write(state, row, 0, "[", LIT_STYLE)
            self._write(state, row, self.width - 1, "]", LIT_STYLE)
