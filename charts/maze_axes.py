"""A maze's grid is drawn here on one of matplotlib's axes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle

from reward_lab.charts.axes import colour
from reward_lab.charts.maze import MazeGrid
from reward_lab.charts.text import brief, compact
from reward_lab.engine.core.export import harmless
from reward_lab.engine.tasks.maze import CLIFF, GOALS, START, STEPS, WALL

MOST_CELLS_WITH_NUMBERS = 16  # across or down
# An arrow is 0.3 of a cell long, and its shaft is 0.04 of one wide.
_ARROWS: dict[str, Any] = {
    **{"angles": "xy", "scale_units": "xy", "scale": 1 / 0.3, "units": "x", "width": 0.04},
    **{"headwidth": 4, "headlength": 4, "headaxislength": 4},
}
_SHADES = LinearSegmentedColormap.from_list("shades", ["#ffffff", "#5aa9dc"])  # under black text


def draw_maze(maze: MazeGrid, axes: Axes) -> None:
    """Draw the shades, the map, the path and the arrows. A cell's middle is at (column, row)."""
    across, down = maze.shape
    low, high = maze.limits
    values = np.ma.masked_invalid(maze.values.clip(low, high).reshape(down, across))
    mesh = axes.pcolormesh(
        np.arange(across + 1) - 0.5,
        np.arange(down + 1) - 0.5,
        values,
        cmap=_SHADES,
        vmin=low,
        vmax=high,
        edgecolors="#cccccc",
        linewidth=0.5,
    )
    if maze.values_name:
        bar = axes.inset_axes((1.02, 0, 0.02, 1))
        axes.figure.colorbar(mesh, cax=bar, label=harmless(maze.values_name))
    for state, sign in enumerate("".join(maze.rows)):
        _draw_cell(maze, state, sign, axes)
    _draw_path(maze, axes)
    _draw_arrows(maze, axes)
    axes.set(xlim=(-0.5, across - 0.5), ylim=(down - 0.5, -0.5), xticks=[], yticks=[])
    axes.set_aspect("equal")
    axes.spines[:].set_visible(True)
    axes.set_title(harmless(maze.title))
    axes.set_xlabel(harmless("".join(span.text for span in maze.caption)))


def _middle(maze: MazeGrid, state: int) -> tuple[int, int]:
    row, column = divmod(state, len(maze.rows[0]))
    return column, row


def _draw_cell(maze: MazeGrid, state: int, sign: str, axes: Axes) -> None:
    x, y = _middle(maze, state)
    corner, has_numbers = (x - 0.5, y - 0.5), max(maze.shape) <= MOST_CELLS_WITH_NUMBERS
    size = 10 if has_numbers else 6
    if sign == WALL:
        axes.add_patch(Rectangle(corner, 1, 1, color="#555555", linewidth=0))
    elif sign == CLIFF:
        axes.add_patch(Rectangle(corner, 1, 1, fill=False, hatch="xx", color=colour("bad"), lw=0))
    elif sign in GOALS:
        axes.add_patch(Rectangle(corner, 1, 1, color=colour("good"), linewidth=0, zorder=2.5))
        text = f"{sign}\n{brief(maze.payoffs[sign])}" if has_numbers else sign
        axes.text(x, y, text, ha="center", va="center", color="white", weight="bold", size=size)
    elif has_numbers and np.isfinite(value := maze.values[state]):
        text = compact(value) if value else "0"
        axes.text(x + 0.46, y + 0.47, text, ha="right", va="bottom", size=7)
    if sign == START:
        axes.text(x - 0.44, y - 0.44, START, va="top", weight="bold", size=size)
    if state == maze.updated:
        axes.add_patch(Rectangle(corner, 1, 1, fill=False, color=colour("purple"), lw=3, zorder=3))


def _draw_path(maze: MazeGrid, axes: Axes) -> None:
    for is_recent, width in (False, 1.5), (True, 5):
        steps = [step for step in maze.path if step.is_recent == is_recent]
        ends = [[_middle(maze, step.start), _middle(maze, step.end)] for step in steps]
        axes.add_collection(LineCollection(ends, colors="#f0a030", lw=width, capstyle="round"))
    if maze.agent is not None and "".join(maze.rows)[maze.agent] not in GOALS:
        x, y = _middle(maze, maze.agent)
        size = min(180 / max(maze.shape), 16)
        axes.plot(x, y, "o", color=colour("orange"), markeredgecolor="black", markersize=size)


def _draw_arrows(maze: MazeGrid, axes: Axes) -> None:
    states, actions = np.nonzero(maze.best)
    if len(states):
        y, x = np.divmod(states, len(maze.rows[0]))
        down, right = np.array(STEPS)[actions].T
        axes.quiver(x, y, right, down, color=colour(""), zorder=4, **_ARROWS)
