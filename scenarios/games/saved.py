"""Reading a game's file. It alone says what was played: nothing is drawn again from the seed."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

import numpy as np

from reward_lab.engine.dataset import blank_rows
from reward_lab.engine.errors import InputError
from reward_lab.engine.files import as_text, read_bytes
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import HUGE
from reward_lab.engine.schedules import MAX_ARMS
from reward_lab.engine.task import Task
from reward_lab.engine.tasks import TASKS
from reward_lab.scenarios.games.design import Design, described

MAX_BYTES = 10_000_000
LEADING = ("participant", "trial", "practice")
DESIGN = "game"  # the last column, filled on the first row. The first release's files lack it
_LARGEST = dict.fromkeys(("s1", "s2", "stimuli_first", "position", "observed", "action2"), 1) | {
    "correct_action": 2,
    "set_size": 9,
}
_BY_ARM = {"reward": "payouts", "expected": "chances"}


class Saved(NamedTuple):
    path: Path
    text: str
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


def text_of(path: Path) -> str:
    return as_text(read_bytes(path, MAX_BYTES), path)


def is_game(text: str) -> bool:
    return text.startswith(",".join(LEADING) + ",")


def read_game(text: str, path: Path) -> Saved:
    if not is_game(text):
        raise InputError(f"{path}: is not a game that `reward-lab play` saved.")
    try:
        header, *records = filter(None, csv.reader(io.StringIO(text), strict=True))
    except csv.Error:
        raise InputError(f"{path}: is damaged: a quotation mark is never closed.") from None
    if not records or not text.endswith("\n"):
        raise InputError(f"{path}: is damaged: it is cut short.")
    for number, record in enumerate(records, 2):
        if len(record) != len(header) or record[0] != records[0][0]:
            raise InputError(f"{path}, row {number}: is damaged, or is someone else's trial.")
    cells = dict(zip(header, zip(*records, strict=True), strict=True))
    design = described(cells[DESIGN][0], path) if DESIGN in cells else None
    columns = tuple(name for name in header[len(LEADING) :] if name != DESIGN)
    task = _task(columns, design, path)
    rows = blank_rows(len(records), task.row)
    for name in ("trial", *columns):
        column(rows, name)[:] = _numbers(
            cells[name], column(rows, name), f"{path}, column '{name}'"
        )
    codes = [name for name in columns if column(rows, name).dtype.kind == "i"]
    if any((rows[name] < 0).any() for name in codes) or np.isnan(rows["reward"]).any():
        raise InputError(f"{path}: is damaged: a trial lacks its choice or its reward.")
    for name in columns:
        most = rows["set_size"] - 1 if name == "stimulus" else _LARGEST.get(name, HUGE)
        if (wrong := np.abs(column(rows, name)) > most).any():
            place = f"{path}, column '{name}', row {wrong.argmax() + 2}"
            raise InputError(f"{place}: is damaged: the game gives no such number.")
    practice = np.array(cells["practice"]) == "1"
    return Saved(path, text, task, records[0][0].removeprefix("'"), columns, rows, practice, design)


def _task(columns: tuple[str, ...], design: Design | None, path: Path) -> Task:
    for task in [design.scenario.task] if design else TASKS.values():
        needed = {"reward", *(move.column for move in task.moves)}
        if task.moves and needed <= set(columns) <= set(columns_of(task, MAX_ARMS)):
            return task
    raise InputError(f"{path}: does not have the columns of any game.")


def _numbers(cells: tuple[str, ...], blank: Array, place: str) -> Array:
    """An empty cell keeps its blank."""
    values = blank.copy()
    for index, cell in enumerate(cells):
        try:
            if cell:
                values[index] = float(cell) if blank.dtype.kind == "f" else int(cell)
        except (ValueError, OverflowError):
            raise InputError(f"{place}, row {index + 2}: is damaged: it is not a number.") from None
    return values
