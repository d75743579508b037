"""One learner's trace becomes the grid of a maze here, as it is just after the cursor's move.

A user may call a table anything, so the values are found by their shape.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from reward_lab.charts.maze import MazeGrid, Step
from reward_lab.charts.names import Label
from reward_lab.charts.text import Line, Span, bold, dim, line, number
from reward_lab.charts.views.curves import shape_of
from reward_lab.charts.views.scene import Scene
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.world import slider_name
from reward_lab.engine.simulation.trace import Trace
from reward_lab.engine.tasks.maze import ACTIONS, CLIFF, GOALS, START, STEPS, WALL, Layout, layouts

SMALLEST_CHANGE = 5e-4  # a smaller one does not show in three decimals
NO_TABLE = "It keeps no value for each cell."


def episode_ends(trace: Trace) -> Array:
    """Return the row of each episode's last move. Data need have no column of episodes."""
    rows = trace.data.rows
    return np.flatnonzero((rows["done"] == 1) & ~rows["missed"])


def episode_at(trace: Trace, index: int) -> tuple[int, slice]:
    """Return the number of a row's episode, from 1, and all of that episode's rows."""
    edges = np.concatenate([[0], episode_ends(trace) + 1, [len(trace.data.rows)]])
    episode = int(np.searchsorted(edges, index, side="right"))
    return episode, slice(int(edges[episode - 1]), int(edges[episode]))


def layout_at(scene: Scene, index: int) -> Layout:
    """Return the map of a row's phase."""
    return [one for one in layouts(scene.run.experiment.settings) if one.first_trial <= index][-1]


def grid_of(scene: Scene, trace: Trace, label: Label) -> MazeGrid:
    """Return a trace's grid. With no cursor, it is as the last whole episode left it."""
    last = len(trace.data.rows) - 1
    index = min(scene.at, last)
    if scene.index is None:
        index = int(episode_ends(trace).max(initial=0)) or last
    layout, move = layout_at(scene, index), trace.part(slice(index, index + 1))
    episode, rows = episode_at(trace, index)
    row, tables = trace.data.rows[index], _tables(move, len(layout.cells))
    is_floor = np.array([sign not in WALL + CLIFF + GOALS for sign in layout.cells])

    update = _Update([dim(NO_TABLE)] if not tables else [])
    if tables and scene.index is not None and not row["missed"]:
        update = _update(tables[0], int(row["state"]), int(row["action"]), is_floor)
    goal = trace.values[slider_name("goal")]
    return MazeGrid(
        rows=layout.rows,
        values=np.where(is_floor, tables[0].after.max(axis=1) if tables else np.nan, np.nan),
        best=_best_moves(tables) & is_floor[:, None],
        payoffs={sign: layout.worth.get(sign, goal) for sign in GOALS},
        path=_path(layout, trace.data.rows, rows, index),
        agent=_place_after(trace.data.rows[: index + 1]),
        updated=update.state,
        also_updated=update.others,
        title=", ".join(filter(None, [label.name, f"episode {episode}", layout.label])),
        style=label.style,
        values_name=tables[0].values_name if tables else "",
        caption=update.caption,
    )


class Route(NamedTuple):
    """The way that a learner would go from the start, if it made no random move."""

    steps: list[Step]
    goal: str  # its letter, or "" if the way ends at a wall, at a cliff or in a circle


def route_of(maze: MazeGrid) -> Route:
    """Follow the arrows from the start. Of equally good moves, this takes the first."""
    (across, down), signs = maze.shape, "".join(maze.rows)
    states = [signs.index(START)]
    while maze.best[states[-1]].any():
        row, column = np.add(divmod(states[-1], across), STEPS[maze.best[states[-1]].argmax()])
        ahead = int(row * across + column)
        if not (0 <= row < down and 0 <= column < across):
            break
        if signs[ahead] == WALL or ahead in states:
            break
        states.append(ahead)
    last = signs[states[-1]]
    steps = [Step(*pair) for pair in itertools.pairwise(states)]
    return Route(steps, goal=last if last in GOALS else "")


class _Table(NamedTuple):
    """A remembered table on one move, as [state, action]. One of states alone has one column."""

    name: str
    before: Array
    after: Array

    @property
    def has_actions(self) -> bool:
        return bool(self.after.shape[1] > 1)

    @property
    def values_name(self) -> str:
        return f"max {self.name}" if self.has_actions else self.name


def _tables(move: Trace, states: int) -> list[_Table]:
    """Return the tables that have a row for each state, with the learner's main one first."""
    tables = []
    for name in sorted(move.remembered, key=lambda name: name != move.shown):
        shape = shape_of(move, name)
        if shape in ((states,), (states, len(ACTIONS)), (len(ACTIONS), states)):
            values = move.before(name)[0], move.after(name)[0]
            before, after = (x.reshape(states, -1) if len(x) == states else x.T for x in values)
            tables.append(_Table(name, before, after))
    return tables


def _best_moves(tables: list[_Table]) -> Array:
    """Return which moves are best in each state. Where all of them are equal, none is."""
    for table in tables:
        if table.has_actions:
            is_best = table.after == table.after.max(axis=1, keepdims=True)
            return np.asarray(is_best & ~is_best.all(axis=1, keepdims=True))
    return np.zeros((1, len(ACTIONS)), bool)


class _Update(NamedTuple):
    caption: Line
    state: int | None = None
    others: tuple[int, ...] = ()  # the other states whose values changed


def _update(table: _Table, state: int, action: int, is_floor: Array) -> _Update:
    """Spell out the largest change or, if there was none, this move's own cell."""
    with np.errstate(invalid="ignore"):  # a value may have stayed infinite
        changes = np.nan_to_num(np.abs(table.after - table.before))
    cell = state, action if table.has_actions else 0
    if changes.max() > max(changes[cell], SMALLEST_CHANGE):
        state, action = divmod(int(changes.argmax()), changes.shape[1])
        cell = state, action
    before, after = float(table.before[cell]), float(table.after[cell])
    indices = f"{state}, {ACTIONS[action]}" if table.has_actions else f"{state}"
    caption = line(Span(f"{table.name}[{indices}]", "purple bold"))
    if math.isclose(before, after, abs_tol=SMALLEST_CHANGE):
        caption += line(" stays at ", bold(number(after)))
    else:
        caption += line(f" {number(before)} → ", bold(number(after)))
    changed = np.flatnonzero((changes.max(axis=1) > SMALLEST_CHANGE) & is_floor).tolist()
    others = tuple(other for other in changed if other != state)
    if others:
        caption.append(dim(f", and {len(others)} more (*)"))
    return _Update(caption, state, others)


def _place_after(rows: Array) -> int | None:
    """Return the state in which the last answered move of these left the agent."""
    answered = np.flatnonzero(~rows["missed"])
    return int(rows["next_state"][answered[-1]]) if len(answered) else None


def _path(layout: Layout, rows: Array, episode: slice, index: int) -> list[Step]:
    """Return the episode's steps up to the cursor and, if it ends soon, those still to come."""
    height, width, cells = len(layout.rows), len(layout.rows[0]), layout.cells
    reach = 2 * (height + width)  # in moves. A longer path would cover the whole maze
    stop = episode.stop if episode.stop - index <= reach else index + 1
    moves = rows[episode.start : stop][["state", "action", "next_state", "missed"]].tolist()
    steps = set()
    for place, (state, action, next_state, is_missed) in enumerate(moves, episode.start):
        down, right = STEPS[action]
        row, column = state // width + down, state % width + right
        if is_missed or not (0 <= row < height and 0 <= column < width):
            continue
        ahead = row * width + column
        if ahead == next_state or cells[ahead] == CLIFF:
            steps.add(Step(state, ahead, is_recent=index - reach < place <= index))
    return sorted(steps)
