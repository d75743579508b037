"""A game's file holds one row for each answered trial, and the game's design in its first row.

This module makes a design from a scenario, and reads a file back. The file alone says what was
played: no answered trial is ever drawn again from the seed.
"""

import itertools
import json
import math
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import blank_rows
from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE, checked_number
from reward_lab.engine.data.roster import Roster, read_roster
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks import TASKS
from reward_lab.engine.tasks.schedules import MAX_ARMS
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.document import parse_document
from reward_lab.scenarios.loading import as_toml, read_scenario
from reward_lab.scenarios.scenario import Scenario

MAX_TRIALS = 5_000  # the whole file is rewritten after each trial, so it is never half-written
LEADING_COLUMNS = ("participant", "trial", "practice")
DESIGN_COLUMN = "game"  # it comes last, and is filled on the first row. Files of 0.1.0 lack it

_DESIGN_KEYS = ("format", "title", "model", "seed", "task", "phases", "parameters")
_FEWEST_BLOCKS = 2  # the results of a set-size game compare two set sizes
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


class GameDesign(NamedTuple):
    """A design is all that is fixed before anyone plays: a task, a seed and a length."""

    scenario: Scenario
    trials: int  # a set-size game can stop before it has shown every stimulus equally often

    def as_json(self) -> str:
        """Return the one line of JSON that the game's file keeps. It leaves out the learner."""
        experiment = self.scenario.experiment
        task_parameters = {p.name for p in experiment.parameters if not p.fitted}
        values = {name: v for name, v in experiment.values.items() if name in task_parameters}
        bare = Scenario(self.scenario.title, replace(experiment, values=values))
        table = tomllib.loads(as_toml(bare, Path()))
        kept = {key: table[key] for key in _DESIGN_KEYS if key in table}
        return json.dumps(kept | {"end": self.trials})

    def has_same_trials(self, other: "GameDesign") -> bool:
        """Return whether the two designs give a player the same trials."""
        ours, theirs = self.scenario.experiment, other.scenario.experiment
        return (
            self.trials == other.trials
            and ours.task == theirs.task
            and ours.seed == theirs.seed
            and ours.settings == theirs.settings
        )


def design_of(scenario: Scenario, trials: int | None = None) -> GameDesign:
    """Return the scenario as it is played: with its [game] settings, and `trials` long if given."""
    scenario.task.require_choices()
    experiment = scenario.experiment.with_settings(scenario.game)
    if trials is None:
        trials = experiment.trials
        if trials > MAX_TRIALS:
            raise InputError(f"the game has {trials:,} trials; the limit is {MAX_TRIALS:,}.")
    with located("--trials"):
        checked_number(trials, (1, MAX_TRIALS), integer=True)
    if trials != experiment.trials:
        experiment = _resized(experiment, trials)
    return GameDesign(replace(scenario, experiment=experiment, game={}), trials)


def _resized(experiment: Experiment, trials: int) -> Experiment:
    """Return the experiment with that many trials, or a few more if they come in blocks."""
    settings = experiment.settings
    if "trials" in experiment.task.settings:
        return experiment.with_settings({"trials": trials})
    sizes: list[int] = []
    for size in itertools.cycle(settings["set_sizes"]):
        sizes.append(size)
        if len(sizes) >= _FEWEST_BLOCKS and sum(sizes) * settings["presentations"] >= trials:
            break
    rounds = math.ceil(trials / sum(sizes))
    return experiment.with_settings({"set_sizes": sizes, "repeats": 1, "presentations": rounds})


def _read_design(text: str, path: Path) -> GameDesign:
    table = parse_document(text, str(path), json.loads)
    table.allow(*_DESIGN_KEYS, "end")
    content = {key: value for key, value in table.content.items() if key != "end"}
    scenario = read_scenario(replace(table, content=content), path)
    # Whole blocks can make the experiment longer than the game, but never twice as long.
    if scenario.experiment.trials > 2 * MAX_TRIALS:
        raise InputError(f"{path}: describes a game longer than {MAX_TRIALS:,} trials.")
    most = min(scenario.experiment.trials, MAX_TRIALS)
    return GameDesign(scenario, int(table.number("end", (1, most), integer=True)))


class GameFile(NamedTuple):
    """This is what a game's file holds."""

    path: Path
    task: Task
    participant: str
    columns: tuple[str, ...]  # the task's own, in the file's order
    rows: Array
    practice: Array  # for each row, whether it is a practice trial
    design: GameDesign | None  # files of 0.1.0 have none


def task_columns(task: Task, options: int) -> tuple[str, ...]:
    """Return the task's columns in a game's file. A bandit's include what each arm would pay."""
    if "payouts" not in task.payouts:
        return task.columns
    by_arm = [f"{name}_{arm}" for name in _FIELD_OF_ARM_COLUMN for arm in range(options)]
    return (*task.columns, *by_arm)


def column(rows: Array, name: str) -> Array:
    """Return the part of the rows that a file's column holds. Writing to it changes the rows."""
    if name in (rows.dtype.names or ()):
        return rows[name]
    kind, _, arm = name.partition("_")
    return rows[_FIELD_OF_ARM_COLUMN[kind]][:, int(arm)]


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
        design = _read_design(next(filter(None, table.texts(DESIGN_COLUMN)), ""), path)
        task = design.scenario.task
    else:
        design, task = None, _first_release_task(headings, path)
    columns = tuple(name for name in headings if name in task_columns(task, MAX_ARMS))
    for name in task.columns:
        is_optional = task.name == "daw" and name in _SIDE_COLUMNS
        if name not in columns and not is_optional:
            raise InputError(f"{path} is damaged: it has no column {name}.")
    rows = blank_rows(len(table.ids), task.row)
    for name in ("trial", *columns):
        _fill(column(rows, name), table, name)
    _check_values(rows, columns, table, path)
    return GameFile(
        path=path,
        task=task,
        participant=table.ids[0],
        columns=columns,
        rows=rows,
        practice=table.numbers("practice") == 1,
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


def _fill(field: Array, table: Roster, name: str) -> None:
    """Copy a column's numbers into a field of blank rows. An empty cell leaves its row blank."""
    values = table.numbers(name)
    given = ~np.isnan(values)
    if field.dtype.kind == "i":
        is_too_large = np.abs(values) > np.iinfo(field.dtype).max // 2
        _refuse_any(given & ((values % 1 != 0) | is_too_large), table, name)
    field[given] = values[given]


def _check_values(rows: Array, columns: Sequence[str], table: Roster, path: Path) -> None:
    codes = [name for name in columns if column(rows, name).dtype.kind == "i"]
    if any((rows[name] < 0).any() for name in codes) or np.isnan(rows["reward"]).any():
        raise InputError(f"{path} is damaged: a trial lacks its choice or its reward.")
    for name in columns:
        largest = rows["set_size"] - 1 if name == "stimulus" else _LARGEST_CODE.get(name, HUGE)
        _refuse_any(np.abs(column(rows, name)) > largest, table, name)


def _refuse_any(is_wrong: Array, table: Roster, name: str) -> None:
    if is_wrong.any():
        place = f"{table.source}, column '{name}', row {table.lines[is_wrong.argmax()]}"
        raise InputError(f"{place} is damaged: the game gives no such number.")
