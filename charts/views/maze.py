"""The view of a maze: each learner's grid, as large as it can be, and the episodes' curves."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from reward_lab.charts.chart import Chart, Curve
from reward_lab.charts.episodes import TITLES, episode_chart
from reward_lab.charts.maze import TEXT_ROWS, MazeGrid, cell_size
from reward_lab.charts.names import Label
from reward_lab.charts.picture import Note, Picture, Row, Sized, Stack, tiled
from reward_lab.charts.text import Line, brief, dim, line
from reward_lab.charts.views.comparison import contenders, with_pins
from reward_lab.charts.views.maze_grid import episode_at, episode_ends, grid_of, layout_at
from reward_lab.charts.views.scene import Scene, TaskView
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.trace import Trace
from reward_lab.engine.tasks.maze import ACTIONS, CLIFF, GOALS, layouts

Size = tuple[int, int]  # columns and rows

NARROWEST_COMPARED_CELL = 3  # rather than have narrower cells, fewer grids are shown
FEWEST_CHART_ROWS, MOST_CHART_ROWS, FEWEST_CHART_COLUMNS = 8, 16, 34
ROWS_THAT_SPARE_A_CHART = 19  # with fewer, a chart gets only the room that the grids do not use
COLUMNS_FOR_BOTH_CHARTS = 100
TITLE_COLUMNS = 45  # a narrow grid keeps so many for its title and its caption
MOST_ASIDE_ROWS = 15  # a taller terminal has the chart under the grid
RECENT_EPISODES = 10  # whose length tells how many more a run will have
EPISODES = "episodes"  # the name of the charts that go with the grids

_MOVES = tuple(Label(action, "text") for action in ACTIONS)


# The layout.


def _picture(scene: Scene, size: Size) -> Picture:
    """Return the grids with the episodes' curves, or else the one chart that was asked for."""
    if not scene.visible:
        return Note("Every learner is hidden.")
    if scene.chart in TITLES:
        return _chart(scene.chart, scene)
    (columns, rows), map_rows = size, layout_at(scene, 0).rows
    shape = len(map_rows[0]), len(map_rows)
    shown = _compared(scene, shape, size)
    grids = [replace(grid_of(scene, one, label), key=_key(scene, one)) for one, label in shown]

    def tiling(columns: int, rows: int) -> tuple[Size, int]:
        return _best_tiling(shape, len(grids), (columns, rows))

    def area(columns: int, rows: int) -> int:
        return math.prod(tiling(columns, rows)[0])

    # The grids get one of three rooms, and the charts get what that leaves.
    above_chart = columns, rows - FEWEST_CHART_ROWS
    beside_chart = columns - FEWEST_CHART_COLUMNS, rows
    room = max(above_chart, beside_chart, key=lambda room: area(*room))
    (width, height), across = tiling(*room)
    costs_too_much = rows < ROWS_THAT_SPARE_A_CHART and area(*room) < area(*size)
    has_no_room = width < NARROWEST_COMPARED_CELL or rows < FEWEST_CHART_ROWS
    if costs_too_much or has_no_room or EPISODES in scene.omitted:
        room = size
        (width, height), across = tiling(*room)

    grid_rows = math.ceil(len(grids) / across) * (shape[1] * height + TEXT_ROWS) if width else rows
    lines_of_grids = tiled(grids, across).parts
    each = grid_rows // len(lines_of_grids)
    picture = Stack([Sized(part, cells=each) for part in lines_of_grids])
    if room == above_chart:
        chart_rows = min(rows - grid_rows, MOST_CHART_ROWS)
        return Stack([*picture.parts, Sized(Row(_charts(scene, columns)), cells=chart_rows)])
    if room == beside_chart:
        grid_columns = max(across * (shape[0] * width + 2), min(room[0] - 1, TITLE_COLUMNS))
        return Row([Sized(picture, cells=grid_columns), Stack(_charts(scene, 0))])
    return picture


def _compared(scene: Scene, shape: Size, size: Size) -> Sequence[tuple[Trace, Label]]:
    """Return the traces that get a grid: as many of the learners and the pins as fit."""
    learners = [(trace, _label(scene, trace)) for trace in scene.visible]
    now, *pinned = contenders(scene, scene.trace)
    pins = [(pin.trace, pin.label) for pin in pinned if len(pin.trace.data.rows) > scene.at]
    if pins:
        learners[scene.visible.index(scene.trace)] = now.trace, now.label
    for shown in learners + pins, learners + pins[-1:], learners:
        (width, _), _ = _best_tiling(shape, len(shown), size)
        if width >= NARROWEST_COMPARED_CELL:
            return shown
    return [(scene.trace, _label(scene, scene.trace))]


def _key(scene: Scene, trace: Trace) -> str:
    """Return a grid's key: "maze", or among several learners its learner's name, or a pin's."""
    for number, pin in enumerate(scene.pins, 1):
        if trace in pin.run.traces:
            return f"{MazeGrid.key}@{number}"
    return trace.learner.name if len(scene.run.traces) > 1 else MazeGrid.key


def _best_tiling(shape: Size, count: int, size: Size) -> tuple[Size, int]:
    """Return the largest cells with which so many grids fit, and how many then go side by side."""
    columns, rows = size

    def cell(across: int) -> Size:
        each = (columns - across + 1) // across - 1, rows // math.ceil(count / across)
        return cell_size(shape, each)

    across = max(range(count, 0, -1), key=lambda across: math.prod(cell(across)))
    return cell(across), across


def _label(scene: Scene, trace: Trace) -> Label:
    """Return a learner's name and colour. One that is alone goes by its title."""
    return scene.label_of(trace) if len(scene.run.traces) > 1 else Label(trace.learner.title, "")


# The curves.


def _charts(scene: Scene, columns: int) -> list[Chart]:
    """Return the chart that says most about this maze, and both where there is room."""
    signs = set(layout_at(scene, 0).cells)
    if CLIFF not in signs and len(signs & set(GOALS)) == 1:
        return [_chart("moves", scene)]  # the return follows from the moves
    names = ["return", "moves"] if columns >= COLUMNS_FOR_BOTH_CHARTS else ["return"]
    return [_chart(name, scene) for name in names]


def _aside(scene: Scene, rows: int) -> Chart | None:
    if rows > MOST_ASIDE_ROWS or scene.chart in TITLES or not scene.visible:
        return None
    [chart] = _charts(scene, 0)
    phases = [(x, "") for x, _ in chart.phases]
    # The grids have the names, in the same colours.
    return replace(chart, title=TITLES[chart.key], margin=0, phases=phases, has_legend=False)


def _chart(name: str, scene: Scene, rows: int = 0) -> Chart:
    """Chart each learner's and each pin's episodes, as far as they end among the moves on show."""

    def curves_of(trace: Trace) -> list[Curve]:
        ends, rewards = episode_ends(trace), np.nan_to_num(trace.data.rows["reward"])
        answered = ~trace.data.rows["missed"]
        so_far = np.cumsum(answered if name == "moves" else rewards * answered)[ends]
        is_shown = (ends >= scene.shown.start) & (ends < scene.shown.stop)
        x, y = np.flatnonzero(is_shown) + 1.0, np.diff(so_far, prepend=0.0)[is_shown]
        return [Curve(x, y, scene.label_of(trace).style, key=name)]

    curves = with_pins(scene, curves_of)
    episode, _ = episode_at(scene.trace, scene.at)
    chart = episode_chart(name, curves, max(episode, _episodes_to_come(scene)))
    phases = [
        (episode_at(scene.trace, one.first_trial)[0] - 0.5, one.label)
        for one in layouts(scene.run.experiment.settings)[1:]
        if scene.shown.start < one.first_trial < scene.shown.stop
    ]
    return replace(chart, cursor=None if scene.index is None else episode, phases=phases)


def _episodes_to_come(scene: Scene) -> float:
    """Return about how many episodes a run will have, if only its first part has arrived."""
    ends, lacking = episode_ends(scene.trace), scene.run.experiment.trials - len(scene.rows)
    if scene.is_from_file or scene.zoom or scene.window or lacking <= 0 or len(ends) < 2:
        return 0
    return round(len(ends) + lacking / float(np.diff(ends[-RECENT_EPISODES:]).mean()))


def _episode_ends(scene: Scene) -> Array:
    return episode_ends(scene.trace)


# The words.


def _event(scene: Scene) -> Line:
    row = scene.row
    way = f" from {row['state']} to {row['next_state']}"
    if row["state"] == row["next_state"]:
        way = f" from {row['state']}, and stayed"
    return line(_MOVES[row["action"]].span(bold=True), dim(way), f", paid {brief(row['reward'])}")


def _cell_name(scene: Scene, name: str, cell: tuple[int, ...]) -> str:
    states = len(layout_at(scene, 0).cells)
    if scene.trace.program.places[name].shape != (states, len(ACTIONS)):
        return ""
    state, action = cell
    return f"{state}, {ACTIONS[action]}"


VIEW = TaskView(
    about=(
        "Each trial is one move. An episode runs from S to a goal, and its return is the sum of "
        "its rewards. Solid cells are walls, and ╳ is a cliff, which leads back to S.",
        "A cell's shade is its value, and its arrow is the move that the learner thinks best. @ is "
        "the agent. The heavy line has its latest moves, and the thin one the rest of the episode. "
        "[ ] marks the cell that this move updated, and * any others.",
        "j goes to the end of an episode, J goes back, and E plays episode by episode. A long "
        "curve shows the means of several episodes. Its first returns may lie below the chart.",
        "The cells are numbered row by row from 0. In exports, up, right, down and left are "
        "actions 0 to 3.",
    ),
    charts={EPISODES: _aside, **{name: partial(_chart, name) for name in TITLES}},
    update=lambda scene: None,
    event=_event,
    options=lambda scene, move: _MOVES,
    cell_name=_cell_name,
    aside=EPISODES,
    picture=_picture,
    episode_ends=_episode_ends,
)
