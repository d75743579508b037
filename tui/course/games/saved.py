"""Reading a game's file. It alone says what was played: nothing is drawn again from the seed."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import blank_rows
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.roster import Roster, read_roster
from reward_lab.engine.tasks import TASKS
from reward_lab.engine.tasks.schedules import MAX_ARMS
from reward_lab.engine.tasks.task import Task
from reward_lab.tui.course.games.design import Design, described

LEADING = ("participant", "trial", "practice")
DESIGN = "game"  # the last column, filled on the first row. The first release's files lack it
_LARGEST = dict.fromkeys(("s1", "s2", "stimuli_first", "position", "observed", "action2"), 1) | {
    "correct_action": 2,
    "set_size": 9,
}
_LATER = ("stimuli_first", "position")  # the first release's `daw` games lack them
_BY_ARM = {"reward": "payouts", "expected": "chances"}


class Saved(NamedTuple):
    path: Path
    task: Task
    participant: str
    columns: tuple[str, ...]  # the task's, in the file's order
    rows: Array
    practice: Array
    design: Design | None


def columns_of(task: Task, options: int) -> tuple[str, ...]:
    """A bandit's file also says what each arm would have paid, under the names that `run` uses."""
    is_by_arm = "payouts" in task.payouts
    return (*task.columns, *(f"{n}_{arm}" for n in _BY_ARM for arm in range(options * is_by_arm)))


def column(rows: Array, name: str) -> Array:
    """A view, which can be written to."""
    if name in (rows.dtype.names or ()):
        return rows[name]
    kind, _, arm = name.partition("_")
    return rows[_BY_ARM[kind]][:, int(arm)]


def is_game(table: Roster) -> bool:
    return set(LEADING) <= {heading.lower() for heading in table.headings}


def read_game(path: Path, table: Roster | None = None) -> Saved:
    """As it was written, or as a spreadsheet saved it again."""
    table = table or read_roster(path, ())
    if not is_game(table):
        raise InputError(f"{path}: is not a game that `reward-lab play` saved.")
    headings, people, widths = [h.lower() for h in table.headings], table.ids, table.sheet.widths
    if not people:
        raise InputError(f"{path} is damaged: it has no trials.")
    for row, person in enumerate(people):
        is_cut = widths is not None and widths[row] < len(headings) - (DESIGN in headings)
        if is_cut or person != people[0]:
            raise InputError(f"{path}, row {table.lines[row]} is damaged, or is someone else's.")
    cell = next(filter(None, table.texts(DESIGN)), "") if DESIGN in headings else None
    design = None if cell is None else described(cell, path)
    task = design.scenario.task if design else _task(headings, path)
    columns = tuple(name for name in headings if name in columns_of(task, MAX_ARMS))
    if lacking := [
        name for name in task.columns if name not in (*columns, *_LATER * (task.name == "daw"))
    ]:
        raise InputError(f"{path} is damaged: it has no column {lacking[0]}.")
    rows = blank_rows(len(people), task.row)
    for name in ("trial", *columns):
        _fill(column(rows, name), table, name)
    codes = [name for name in columns if column(rows, name).dtype.kind == "i"]
    if any((rows[name] < 0).any() for name in codes) or np.isnan(rows["reward"]).any():
        raise InputError(f"{path} is damaged: a trial lacks its choice or its reward.")
    for name in columns:
        most = rows["set_size"] - 1 if name == "stimulus" else _LARGEST.get(name, HUGE)
        if (wrong := np.abs(column(rows, name)) > most).any():
            place = f"{path}, column '{name}', row {table.lines[wrong.argmax()]}"
            raise InputError(f"{place} is damaged: the game gives no such number.")
    return Saved(path, task, people[0], columns, rows, table.numbers("practice") == 1, design)


def _task(headings: Sequence[str], path: Path) -> Task:
    """Of one of the first release's games."""
    for task in (TASKS[name] for name in ("two-step", "daw", "set-size")):
        if set(task.columns) <= {*headings, *_LATER}:
            return task
    raise InputError(f"{path}: does not have the columns of any game.")


def _fill(blank: Array, table: Roster, name: str) -> None:
    """An empty cell keeps its blank."""
    values = table.numbers(name)
    given = ~np.isnan(values)
    if blank.dtype.kind == "i":
        wrong = given & ((values % 1 != 0) | (np.abs(values) > np.iinfo(blank.dtype).max // 2))
        for row in np.flatnonzero(wrong)[:1]:
            place = f"{table.source}, column '{name}', row {table.lines[row]}"
            raise InputError(f"{place} is damaged: the game gives no such number.")
    blank[given] = values[given]
