"""A game's file holds one row for each answered trial, and the game's design in its first row.

This module lays out that file and reads it back. The file alone says what was played: no answered
trial is ever drawn again from the seed. So each real trial of a written task keeps its random
numbers too, from which the task's memory can be worked out again.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.core.dataset import blank_rows
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.roster import Roster, read_roster
from reward_lab.engine.equations.world import DRAWS_FIELD, SWITCHES, hidden_field
from reward_lab.engine.tasks import TASKS
from reward_lab.engine.tasks.schedules import MAX_ARMS
from reward_lab.engine.tasks.task import Task
from reward_lab.engine.tasks.written import playing
from reward_lab.engine.tasks.written.reading import hidden_heading
from reward_lab.tui.course.games.design import GameDesign, read_design

PRACTICE_TRIALS = 5
MAX_BYTES = 10_000_000
LEADING_COLUMNS = ("participant", "trial", "practice")
# This column comes last, and holds the design and then the luck. Files of 0.1.0 lack it.
DESIGN_COLUMN = "game"

_BYTES_PER_NUMBER = 25  # at most, with its separator
_LARGEST_CODE = {
    "s1": 1,
    "s2": 1,
    "stimuli_first": 1,
    "position": 1,
    "observed": 1,
    "action2": 1,
    "correct_action": 2,
    "set_size": 9,
}
# A bandit's file has the columns reward_0, reward_1, … and expected_0, …, as `run` writes them.
_FIELD_OF_ARM_COLUMN = {"reward": "payouts", "expected": "chances"}
# Release 0.1.0 had these games, and its `daw` files do not say which ship was on which side.
_FIRST_RELEASE_TASKS = ("two-step", "daw", "set-size")
_SIDE_COLUMNS = ("stimuli_first", "position")


class Place(NamedTuple):
    """This is the part of a row that one of the file's columns holds."""

    field: str
    cell: int | None = None

    def of(self, rows: Array) -> Array:
        """Return the column. Writing to it changes the rows."""
        return rows[self.field] if self.cell is None else rows[self.field][:, self.cell]


Places: TypeAlias = Mapping[str, Place]  # by heading, in the file's order


class GameFile(NamedTuple):
    """This is what a game's file holds."""

    path: Path
    task: Task
    participant: str
    columns: Places  # the task's own
    rows: Array
    practice: Array  # for each row, whether it is a practice trial
    design: GameDesign | None  # files of 0.1.0 have none

    def copy_into(self, rows: Array) -> None:
        """Write the file's columns over the first of these rows."""
        for place in self.columns.values():
            place.of(rows)[: len(self.rows)] = place.of(self.rows)


def task_columns(task: Task, options: int) -> Places:
    """Return the task's columns in a game's file.

    A bandit's include what each arm would pay. A written task's include the hidden names that its
    measures need.
    """
    columns = {name: Place(name) for name in task.columns}
    if "payouts" in task.payouts:
        for name, field in _FIELD_OF_ARM_COLUMN.items():
            columns |= {f"{name}_{arm}": Place(field, arm) for arm in range(options)}
    if task.world:
        wanted, prefix = {column.name for column in task.layout}, hidden_field("")
        for field in task.row.names or ():
            heading = hidden_heading(field.removeprefix(prefix))
            if field.startswith(prefix) and heading in wanted:
                columns[heading] = Place(field)
    return columns


def _draw_count(task: Task) -> int:
    return int(task.row[DRAWS_FIELD].shape[0]) if task.world else 0


def check_size(design: GameDesign, columns: Places) -> None:
    """Refuse a game whose file could grow too large to be read back."""
    numbers = len(LEADING_COLUMNS) + len(columns) + _draw_count(design.scenario.task)
    most = (MAX_BYTES - len(design.as_json())) // (numbers * _BYTES_PER_NUMBER) - PRACTICE_TRIALS
    if design.trials > most:
        raise InputError(
            f"each trial of this game saves {numbers:,} numbers, so its file can hold only "
            f"{most:,} trials. Use --trials."
        )


def luck_text(task: Task, row: Record) -> str:
    """Return a real trial's cell in the `game` column: any random numbers of a written task."""
    return json.dumps(row[DRAWS_FIELD].tolist()) if _draw_count(task) else ""


def is_game(table: Roster) -> bool:
    return set(LEADING_COLUMNS) <= {heading.lower() for heading in table.headings}


def read_game(path: Path, table: Roster | None = None) -> GameFile:
    """Read a game as it was written, or as a spreadsheet saved it again.

    `table` is the file's content, if the caller has read it already.
    """
    table = table or read_roster(path, ())
    if not is_game(table):
        raise InputError(f"{path}: is not a game that `reward-lab play` saved.")
    headings = [heading.lower() for heading in table.headings]
    _check_rows_are_whole(table, headings, path)
    if DESIGN_COLUMN in headings:
        design = read_design(next(filter(None, table.texts(DESIGN_COLUMN)), ""), path)
        task = design.scenario.task
    else:
        design, task = None, _first_release_task(headings, path)
    columns = _columns_in(table, task, path)
    rows, practice = blank_rows(len(table.ids), task.row), table.numbers("practice") == 1
    for heading, place in {"trial": Place("trial"), **columns}.items():
        _fill(place.of(rows), table, heading)
    _check_values(task, rows, columns, table)
    if _draw_count(task):
        _fill_luck(rows, ~practice, table)
    return GameFile(
        path=path,
        task=task,
        participant=table.ids[0],
        columns=columns,
        rows=rows,
        practice=practice,
        design=design,
    )


def _check_rows_are_whole(table: Roster, headings: Sequence[str], path: Path) -> None:
    people, widths = table.ids, table.sheet.widths
    if not people:
        raise InputError(f"{path} is damaged: it has no trials.")
    needed = len(headings) - 1 if DESIGN_COLUMN in headings else len(headings)
    for row, person in enumerate(people):
        is_cut_short = widths is not None and widths[row] < needed
        if is_cut_short or person != people[0]:
            raise InputError(f"{path}, row {table.lines[row]} is damaged, or is someone else's.")


def _first_release_task(headings: Sequence[str], path: Path) -> Task:
    """Return the task of a file that has no design, judging by its columns."""
    for name in _FIRST_RELEASE_TASKS:
        if set(TASKS[name].columns) <= {*headings, *_SIDE_COLUMNS}:
            return TASKS[name]
    raise InputError(f"{path}: does not have the columns of any game.")


def _columns_in(table: Roster, task: Task, path: Path) -> Places:
    """Return the task's columns that the file has, or refuse a file that lacks a needed one."""
    known = task_columns(task, MAX_ARMS)
    places = {heading: table.sheet.find(heading) for heading in known}
    for heading in known if task.world else task.columns:
        is_optional = task.kind == "daw" and heading in _SIDE_COLUMNS
        if places[heading] is None and not is_optional:
            raise InputError(f"{path} is damaged: it has no column {heading}.")
    found = sorted((place, heading) for heading, place in places.items() if place is not None)
    return {heading: known[heading] for _, heading in found}


def _fill(field: Array, table: Roster, heading: str) -> None:
    """Copy a column's numbers into a field of blank rows. An empty cell leaves its row blank."""
    place = table.sheet.find(heading)
    assert place is not None
    values = table.sheet.columns[place].numbers()
    given = ~np.isnan(values)
    _refuse_any(np.isinf(values), table, heading)
    if field.dtype.kind == "b":
        _refuse_any(~np.isin(values, (0, 1)), table, heading)
    elif field.dtype.kind == "i":
        is_too_large = np.abs(values) > np.iinfo(field.dtype).max // 2
        _refuse_any(given & ((values % 1 != 0) | is_too_large), table, heading)
    field[given] = values[given]


def _fill_luck(rows: Array, is_real: Array, table: Roster) -> None:
    texts, luck = table.texts(DESIGN_COLUMN), rows[DRAWS_FIELD]
    for row in np.flatnonzero(is_real):
        try:
            numbers = [float(text) for text in texts[row].strip("[]").split(",")]
        except ValueError:
            continue
        if len(numbers) == luck.shape[1]:
            luck[row] = numbers
    _refuse_any(is_real & ~np.isfinite(luck).all(axis=1), table, DESIGN_COLUMN)


def _check_values(task: Task, rows: Array, columns: Places, table: Roster) -> None:
    codes = [place.field for place in columns.values() if place.of(rows).dtype.kind == "i"]
    if any((rows[name] < 0).any() for name in codes) or np.isnan(rows["reward"]).any():
        raise InputError(f"{table.source} is damaged: a trial lacks its choice or its reward.")
    if task.world:
        _check_written_values(task, rows, table)
        return
    for name, place in columns.items():
        largest = rows["set_size"] - 1 if name == "stimulus" else _LARGEST_CODE.get(name, HUGE)
        _refuse_any(np.abs(place.of(rows)) > largest, table, name)


def _check_written_values(task: Task, rows: Array, table: Roster) -> None:
    assert task.world
    for name, labels in {"reward": 0, **task.world.shows}.items():
        if name not in SWITCHES:
            is_valid = rows[name] < labels if labels else np.abs(rows[name]) <= HUGE
            _refuse_any(~is_valid, table, name)
    is_offered = np.array([row["action"] in playing.on_offer(task, row) for row in rows])
    _refuse_any(~is_offered, table, "action")


def _refuse_any(is_wrong: Array, table: Roster, name: str) -> None:
    if is_wrong.any():
        place = f"{table.source}, column '{name}', row {table.lines[is_wrong.argmax()]}"
        raise InputError(f"{place} is damaged: the game gives no such number.")
