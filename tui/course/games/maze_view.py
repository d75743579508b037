"""This view shows a maze as a game. A player sees only what their own moves have found.

A learner is not given the map either, so the two can be compared.
"""

import bisect
import functools
from collections.abc import Sequence

from reward_lab.charts.text import Line, Lines, Span, dim, line
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks.maze import ACTIONS, CLIFF, FLOOR, STEPS, WALL, Layout, layouts
from reward_lab.tui.course.games.view import ARROW_SIGNS, GameMoment, GameView, amount

CELL_SIZES = (
    (9, 4),
    (7, 3),
    (5, 2),
    (3, 1),
    (2, 1),
)  # columns and rows. The largest that fits wins
OTHER_ROWS = 6  # the frame, the legend, the last move and the arrows
_GOAL, _UNKNOWN, _PLAYER = "goal", "unknown", "player"
# Each kind of cell has a character that fills it, one for its middle, and a style.
_LOOKS = {
    _UNKNOWN: ("░", "░", "dim"),
    FLOOR: (" ", "·", "dim"),
    WALL: ("█", "█", "text"),
    CLIFF: ("╳", "╳", "bad"),
    _GOAL: (" ", "G", "good bold"),
    _PLAYER: (" ", "@", "warn bold"),
}
_LEGEND = {_PLAYER: "you", _UNKNOWN: "not yet seen", WALL: "wall", CLIFF: "cliff", _GOAL: "goal"}


def maze_view(experiment: Experiment) -> GameView:
    """Return the view of this experiment's maze."""
    maze = layouts(experiment.settings)
    return GameView(
        instructions=(
            "You are in a maze, and you see only the places that you have tried. Move with the "
            "arrow keys, and look for a goal. Each time that you reach one, you start again.",
            "Score as much as you can. A move into a wall counts as a move. The maze may change "
            "with no warning, and your map shows only what you last found.",
        ),
        score_name="score",
        offer=functools.partial(_scene, maze, is_answered=False),
        outcome=functools.partial(_scene, maze, is_answered=True),
        choices=lambda moment: {key: ACTIONS.index(key) for key in ARROW_SIGNS},
        # Only a move that leads back to the start waits, so that a held key does not run on.
        pause=lambda moment: float(_tried(maze, moment.row)[1] in (_GOAL, CLIFF)),
    )


def _tried(maze: Sequence[Layout], row: Record) -> tuple[int | None, str]:
    """Return the cell that a move tried to enter, and its kind. The edge is a wall with no cell."""
    layout = maze[bisect.bisect_right([one.first_trial for one in maze], row["trial"]) - 1]
    height, width = len(layout.rows), len(layout.rows[0])
    (down, right), (y, x) = STEPS[row["action"]], divmod(int(row["state"]), width)
    y, x = y + down, x + right
    if not (0 <= y < height and 0 <= x < width):
        return None, WALL
    sign = layout.rows[y][x]
    return y * width + x, _GOAL if row["done"] else sign if sign in (WALL, CLIFF) else FLOOR


def _found(maze: Sequence[Layout], moves: Array) -> dict[int, str]:
    """Return the kind of each cell, as the last move to try it found it."""
    found = {}
    for row in moves:
        cell, kind = _tried(maze, row)
        found[int(row["state"])] = FLOOR
        if cell is not None:
            found[cell] = kind
    return found


def _scene(maze: Sequence[Layout], moment: GameMoment, is_answered: bool) -> Lines:
    moves = moment.rows if is_answered else moment.rows[:-1]
    found, here = _found(maze, moves), int(moment.row["state"])
    if is_answered:
        here = int(moment.row["next_state"])
    legend = []
    for kind, name in _LEGEND.items():
        if kind in (_PLAYER, _UNKNOWN, *found.values()):
            _, sign, style = _LOOKS[kind]
            legend += [Span(f"  {sign}", style), dim(f" {name}  ")]
    arrows = [Span(f"  [ {sign} ]  ", "accent bold", key) for key, sign in ARROW_SIGNS.items()]
    grid = _grid(maze[0], found | {here: _PLAYER}, here, moment.size)
    return [*grid, legend, _last_move(maze, moves), line(), arrows]


def _last_move(maze: Sequence[Layout], moves: Array) -> Line:
    if not len(moves):
        return line("Find a goal.")
    _, kind = _tried(maze, moves[-1])
    pays = f"That pays {amount(float(moves['reward'][-1]))}."
    if kind == _GOAL:
        length = len(moves) - 1 - max(moves["done"][:-1].nonzero()[0], default=-1)
        return line(Span(f"You reached a goal on move {length} of this try. {pays}", "good bold"))
    if kind == CLIFF:
        return line(Span(f"You fell off a cliff, and are back at the start. {pays}", "bad bold"))
    words = (
        "A wall is in the way." if kind == WALL else f"You moved {ACTIONS[moves['action'][-1]]}."
    )
    return line(f"{words} {pays}" if moves["reward"][-1] else words)


def _grid(layout: Layout, kinds: dict[int, str], here: int, size: tuple[int, int]) -> Lines:
    """Return the map in a frame. Of one that is too large, return the part around the player."""
    height, width = len(layout.rows), len(layout.rows[0])
    room_across, room_down = size[0] - 2, size[1] - OTHER_ROWS
    fitting = (x for x in CELL_SIZES if x[0] * width <= room_across and x[1] * height <= room_down)
    cell_width, cell_height = next(fitting, CELL_SIZES[-1])
    ys = _window(here // width, height, room_down // cell_height)
    xs = _window(here % width, width, room_across // cell_width)

    def part(cell: int, is_middle: bool) -> Line:
        fill, sign, style = _LOOKS[kinds.get(cell, _UNKNOWN)]
        if cell == here:
            style += " chosen"
        return [Span((sign if is_middle else fill).center(cell_width, fill), style)]

    lines = []
    for y in ys:
        for row in range(cell_height):
            is_middle = row == (cell_height - 1) // 2
            cells = (span for x in xs for span in part(y * width + x, is_middle))
            lines.append([dim("│"), *cells, dim("│")])
    rule = "─" * (len(xs) * cell_width)
    return [[dim(f"╭{rule}╮")], *lines, [dim(f"╰{rule}╯")]]


def _window(centre: int, length: int, room: int) -> range:
    """Return as many of the places 0 to length − 1 as there is room for, around the centre."""
    shown = max(min(length, room), 1)
    first = min(max(centre - shown // 2, 0), length - shown)
    return range(first, first + shown)
