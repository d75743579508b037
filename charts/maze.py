"""A `MazeGrid` is the chart of a maze at one moment: its map, its values, and the agent's path.

A state is a cell's number, counted row by row.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from reward_lab.charts.chart import LARGEST_DRAWN
from reward_lab.charts.text import Line
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range

TALLEST_CELL = 15  # in a terminal's rows
TEXT_ROWS = 2  # in a terminal, the title is above the cells and the caption is below them


class Step(NamedTuple):
    """One move of a path, to the next cell. A fall leads to the cliff's cell."""

    start: int
    end: int
    is_recent: bool = True  # it is drawn heavily, and the rest of the episode lightly


@dataclass(frozen=True, eq=False, kw_only=True)
class MazeGrid:
    """A map with what one learner makes of it."""

    rows: tuple[str, ...]  # in the signs of a scenario's `map`
    values: Array  # of each state, or NaN
    best: Array  # [state, action]: whether the move has an arrow
    payoffs: Mapping[str, float] = field(default_factory=dict)  # of each goal, by its letter
    path: Sequence[Step] = ()
    agent: int | None = None
    updated: int | None = None  # the state whose update the caption spells out
    also_updated: Collection[int] = ()
    title: str = ""
    style: str = ""  # of the title
    values_name: str = ""  # what the shades stand for
    caption: Line = field(default_factory=list)
    key: str = "maze"

    @property
    def shape(self) -> tuple[int, int]:
        """Return how many cells the map has across, and down."""
        return len(self.rows[0]), len(self.rows)

    @property
    def limits(self) -> Range:
        """Return the values of the darkest shade and of the brightest. They include 0."""
        known = self.values[np.isfinite(self.values)].clip(-LARGEST_DRAWN, LARGEST_DRAWN)
        low, high = float(known.min(initial=0)), float(known.max(initial=0))
        return (low, high) if high > low else (0, 1)

    @property
    def shares(self) -> Array:
        """Return how far each value lies from the darkest shade (0) to the brightest (1)."""
        low, high = self.limits
        return np.asarray((self.values.clip(low, high) - low) / (high - low))


def cell_size(shape: tuple[int, int], room: tuple[int, int]) -> tuple[int, int]:
    """Return the columns and rows of the largest cells with which a whole grid fits in a terminal.

    A character is about twice as high as it is wide. If the grid cannot fit, this gives (0, 0).
    """
    (across, down), (columns, rows) = shape, room
    width, height = columns // across, (rows - TEXT_ROWS) // down
    if width < 1 or height < 1:
        return 0, 0
    height = min(height, width // 2 + 1 if width > 2 else 1, TALLEST_CELL)
    return min(width, 2 * height + 3), height
