"""This task is a maze on a grid, with one trial for each move.

It is written as equations, like a task's file. Its map and its phases become the tables that those
equations look up. The states are the cells, row by row.
"""

import functools
import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Scale, SignedScale
from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.table import TrialTable
from reward_lab.engine.equations.description import TaskVariable
from reward_lab.engine.equations.expressions import MAX_TABLE_CELLS
from reward_lab.engine.equations.measures import Grouping, Measure
from reward_lab.engine.equations.world import hidden_field, slider_name
from reward_lab.engine.tasks import written
from reward_lab.engine.tasks.definition import (
    DeclaredMeasure,
    Setting,
    SettingValue,
    Shown,
    TaskDefinition,
)
from reward_lab.engine.tasks.schedules import MAX_TRIALS, MazePhase, phase_starts
from reward_lab.engine.tasks.task import RESTART, Settings, Task, TaskSetting

ACTIONS = ("up", "right", "down", "left")
STEPS = ((-1, 0), (0, 1), (1, 0), (0, -1))  # in rows and columns, for each action
START, FLOOR, WALL, CLIFF = "S", ".", "#", "C"
GOALS = "GHIJ"  # all end an episode, and a phase can give each a worth of its own
MAX_STATES = MAX_TABLE_CELLS // len(ACTIONS)
DEFAULT_MOVES = 2000
EPISODES_MEASURED = 300
LATEST_OPENING = 3000  # the screen opens half-way, when there is something learned to show
_DEFAULT_MAP = "....G\n.##..\nS...."
_PAYOFFS = (
    Setting("move", 0, help="what a move pays, even into a wall."),
    Setting("goal", 1, help="what reaching a goal pays."),
    Setting("cliff", -100, help="what falling off a cliff pays."),
)
_SLIDERS: dict[str, dict[str, Any]] = {
    "move": {"bounds": (-2, 0), "step": 0.05},
    "goal": {"bounds": (-1, 5), "step": 0.25},
    "cliff": {"bounds": (-200, 0), "step": 10},
}

_START = """
state = first_state
episode = 1
moves = 0
earned = 0
has_arrived = 0
"""
_TRIAL = """
phase = sum(t >= phase_starts) - 1
if has_arrived:
    episode += 1
    moves = 0
    earned = 0
act()
ahead = beside[state, action]
is_blocked = ahead == state or walls[phase, ahead]
falls = not is_blocked and cliffs[phase, ahead]
done = not is_blocked and goals[phase, ahead]
next_state = state if is_blocked else first_state if falls else ahead
if done:
    reward = worth[phase, ahead] if has_worth[phase, ahead] else goal
else:
    reward = cliff if falls else move
moves += 1
earned += reward
has_arrived = done
state = first_state if done else next_state
"""


class Layout(NamedTuple):
    """A maze during one of its phases."""

    first_trial: int
    rows: tuple[str, ...]  # of its map
    worth: dict[str, float]  # of the goals for which the phases give one, by letter
    label: str = ""

    @property
    def cells(self) -> str:
        """The map's signs, in the order of the states."""
        return "".join(self.rows)


def map_rows(text: str) -> tuple[str, ...]:
    """Return the rows of a map, or refuse one that is not a maze."""
    rows = tuple("".join(line.split()).upper() for line in text.splitlines() if line.strip())
    cells = "".join(rows)
    if len(cells) > MAX_STATES:
        raise InputError(f"the map has {len(cells):,} cells; the limit is {MAX_STATES:,}.")
    for number, row in enumerate(rows, 1):
        if other := [sign for sign in row if sign not in START + FLOOR + WALL + CLIFF + GOALS]:
            raise InputError(
                f"row {number} of the map has {shown(other[0])}; allowed are S for the start, "
                ". for floor, # for a wall, C for a cliff and G for a goal. "
                "Further goals are H, I and J."
            )
        if len(row) != len(rows[0]):
            raise InputError(
                f"row {number} of the map has {len(row)} cells, and row 1 has {len(rows[0])}."
            )
    if cells.count(START) != 1:
        raise InputError(f"the map has {cells.count(START)} starts. Mark exactly one cell with S.")
    if not set(cells) & set(GOALS):
        raise InputError("the map has no goal. Mark a cell with G.")
    return rows


def _length(settings: Settings) -> int:
    return int(settings["trials"] or phase_starts(settings["phases"])[-1] or DEFAULT_MOVES)


def layouts(settings: Settings) -> list[Layout]:
    """Return the maze in each phase. A phase keeps whatever it does not change.

    If `trials` is set, each phase keeps its share of them.
    """
    phases = settings["phases"] or (MazePhase(1),)
    starts, trials = phase_starts(phases), _length(settings)
    found: list[Layout] = []
    maps = phases[0].map, settings["map"], *(phase.map for phase in phases), _DEFAULT_MAP
    rows, worth = map_rows(next(filter(None, maps))), dict[str, float]()
    for number, (phase, start) in enumerate(zip(phases, starts, strict=False), 1):
        changed = map_rows(phase.map) if phase.map else rows
        if (len(changed), len(changed[0])) != (len(rows), len(rows[0])):
            raise InputError(f"the map of phase {number} has another size than the first map.")
        rows, worth = changed, worth | dict(phase.worth)
        found.append(Layout(round(start * trials / starts[-1]), rows, worth, phase.label))
    if len(found) * len(found[0].cells) > MAX_TABLE_CELLS:
        raise InputError(f"the phases' maps have more than {MAX_TABLE_CELLS:,} cells in all.")
    return found


def _findings(settings: Settings) -> list[Finding]:
    """Find a phase in which no goal can be reached, and a worth for a goal that no map has."""
    found, phases = [], layouts(settings)
    for number, layout in enumerate(phases, 1):
        if not _can_be_solved(layout):
            title = "No goal can be reached" + (f" in phase {number}" if len(phases) > 1 else "")
            reason = "Walls or cliffs cut every way from the start, so no episode ends."
            found.append(Finding("problem", title, reason, "Open a way in the map."))
    for goal in phases[-1].worth.keys() - {sign for layout in phases for sign in layout.cells}:
        title = f"A phase says what {goal} pays, and no map has that goal"
        found.append(Finding("caution", title, "It is never paid.", f"Mark a cell with {goal}."))
    return found


def _can_be_solved(layout: Layout) -> bool:
    signs = {(y, x): sign for y, row in enumerate(layout.rows) for x, sign in enumerate(row)}
    frontier = [cell for cell, sign in signs.items() if sign == START]
    for y, x in frontier:  # it grows as it is read, which makes this a breadth-first search
        for cell in ((y + down, x + right) for down, right in STEPS):
            sign = signs.pop(cell, WALL)
            if sign in GOALS:
                return True
            if sign == FLOOR:
                frontier.append(cell)
    return False


def _scale(settings: Settings) -> Scale:
    """Return the range of what the maze can pay. `settings` includes its sliders."""
    move, goal, cliff = (settings.get(slider_name(one.name), one.default) for one in _PAYOFFS)
    payoffs = {0, move}
    for layout in layouts(settings):
        payoffs |= {layout.worth.get(sign, goal) for sign in GOALS if sign in layout.cells}
        payoffs |= {cliff} if CLIFF in layout.cells else set()
    scale = Scale(min(payoffs), max(payoffs) if len(payoffs) > 1 else 1)
    return SignedScale(*scale) if scale.has_both_signs else scale


def _tables(maze: list[Layout]) -> dict[str, SettingValue]:
    """Return what the equations look up. All but `beside` have a row for each phase."""
    height, width = len(maze[0].rows), len(maze[0].rows[0])
    beside = tuple(
        tuple(
            min(max(row + down, 0), height - 1) * width + min(max(column + right, 0), width - 1)
            for down, right in STEPS
        )
        for row, column in itertools.product(range(height), range(width))
    )

    def marked(signs: str) -> SettingValue:
        return tuple(tuple(float(sign in signs) for sign in one.cells) for one in maze)

    return {
        "beside": beside,
        "walls": marked(WALL),
        "cliffs": marked(CLIFF),
        "goals": marked(GOALS),
        "has_worth": tuple(tuple(float(sign in one.worth) for sign in one.cells) for one in maze),
        "worth": tuple(tuple(one.worth.get(sign, 0) for sign in one.cells) for one in maze),
        "starts": tuple(one.cells.index(START) for one in maze),
        "phase_starts": tuple(one.first_trial for one in maze),
    }


def _configured(settings: Settings) -> Task:
    return _maze(settings["map"], settings["phases"], settings["trials"])


@functools.lru_cache(maxsize=16)
def _maze(text: str, phases: tuple[MazePhase, ...], trials: int) -> Task:
    settings = {"map": text, "phases": phases, "trials": trials}
    maze = layouts(settings)
    states = tuple(map(str, range(len(maze[0].cells))))
    definition = TaskDefinition(
        name="maze",
        title="maze",
        actions=ACTIONS,
        start=_START.replace("first_state", "starts[0]"),
        trial=_TRIAL.replace("first_state", "starts[phase]"),
        settings=_PAYOFFS,
        shows=(
            Shown("state", states, "the cell where the move begins, counted row by row"),
            Shown("next_state", states, "the cell where it ends"),
            Shown("done", ("on the way", "at a goal"), "1 if the move reached a goal"),
        ),
        measures=(DeclaredMeasure("per_episode", "episode + moves + earned"),),  # see `_measures`
        learners=("maze-q-learning",),
        builtin=True,
    )
    task = written.built(definition, (("trials", _length(settings)), *_tables(maze).items()))
    names = {name: known for name, known in task.names.items() if not name.endswith("_count")}
    rules = task.reading_rules
    return replace(
        written.with_measures(task, _measures()),
        kind="maze",
        parameters=tuple(replace(one, **_SLIDERS[one.symbol]) for one in task.parameters),
        names={"states": TaskVariable("how many cells there are"), **names},
        constants={"states": len(states)},
        settings={
            "trials": TaskSetting(0, (0, MAX_TRIALS)),  # 0: as many as the phases have
            "map": TaskSetting(""),
            "restart": RESTART,
        },
        phase=MazePhase,
        length=_length,
        scale=_scale,
        design_findings=_findings,
        opening_trial=lambda trials: min(trials // 2, LATEST_OPENING),
        reading_rules=rules._replace(arrange=functools.partial(_with_episodes, rules.arrange)),
        configured=_configured,
        recipe=(_maze, (text, phases, trials)),
        identity=(text, phases, trials),
    )


def _with_episodes(arrange: Callable[[TrialTable], TrialTable], table: TrialTable) -> TrialTable:
    """Arrange the table. Whatever it lacks about the episodes follows from `done`."""
    table = arrange(table)
    answered, rows = table.answered, table.fields
    is_end = answered & (rows["done"] == 1)
    is_new_person = np.isin(np.arange(len(table)), table.starts())
    is_first = is_new_person | np.roll(is_end, 1)
    counted = {
        "episode": _sums_since(is_new_person, is_first),
        "moves": _sums_since(is_first, answered),
        "earned": _sums_since(is_first, np.where(answered, rows["reward"], 0)),
    }
    fields = {hidden_field(name): values for name, values in counted.items()}
    return table.with_fields(**(fields | dict(rows)))


def _sums_since(is_first: Array, values: Array) -> Array:
    """Return running sums, which begin again wherever `is_first` is true."""
    sums = np.cumsum(values, dtype=float)
    return np.asarray(sums - (sums - values)[is_first][np.cumsum(is_first) - 1])


def _measures() -> list[Measure]:
    episodes = tuple(range(1, EPISODES_MEASURED + 1))
    by_episode = (Grouping("episode", episodes, labels=tuple(map(str, episodes))),)
    return [
        Measure("moves_per_episode", "moves", "done", label="Moves in an episode"),
        Measure("return_per_episode", "earned", "done", label="Return of an episode"),
        Measure("goals", "done", label="Share of moves that reach a goal"),
        Measure("moves_in_episode", "moves", "done", by_episode, label="Moves in each episode"),
        Measure("return_in_episode", "earned", "done", by_episode, label="Return of each episode"),
    ]


TASK = _maze("", (), 0)
