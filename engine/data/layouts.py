"""Each task's columns, and the tasks that a table's headings fit."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from reward_lab.engine.core.errors import unknown
from reward_lab.engine.data.columns import (
    COMMON_COLUMNS,
    PARTICIPANT,
    Column,
    absent,
    match,
    vocabulary,
)
from reward_lab.engine.data.opening import open_sheets
from reward_lab.engine.data.questions import ReadingInstructions
from reward_lab.engine.data.sheet import Sheet, Vocabulary
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks import TASKS
from reward_lab.engine.tasks.task import Task


def columns_of(task: Task, inputs: Sequence[str] = ()) -> list[Column]:
    columns = {wanted.name: wanted for wanted in (*COMMON_COLUMNS, *task.layout)}
    for name in inputs:
        new = Column(name, about="an input of the learner", hints=name.lower())
        own = columns[name] if name in columns and not columns[name].asked else new
        columns[name] = own._replace(required=True, generated=False, unless=())
    return list(columns.values())


def check_column_name(experiment: Experiment, name: str) -> None:
    names = [wanted.name for wanted in columns_of(experiment.task, experiment.inputs)]
    if name not in names:
        raise unknown("column", name, names, most=len(names))


def sheets_in(path: Path, guide: ReadingInstructions, inputs: Sequence[str] = ()) -> list[Sheet]:
    """A file's tables. Every task's names count, so that another task's header is found too."""
    columns = [wanted for task in TASKS.values() for wanted in columns_of(task, inputs)]
    known = vocabulary(columns, guide.columns.values()).known
    # Only IDs must keep their zeros, and pandas reads a column faster if it may find numbers.
    ids = [guide.columns["participant"]] if "participant" in guide.columns else []
    words = Vocabulary(known, vocabulary([PARTICIPANT], ids).text)
    return [_without_game(sheet) for sheet in open_sheets(path, words)]


def _without_game(sheet: Sheet) -> Sheet:
    """A played game's last column holds what is needed to resume it."""
    if sheet.headings[-1] == "game" and len(sheet.lines) and sheet.columns[-1].text(0)[:1] == "{":
        return replace(sheet, headings=sheet.headings[:-1], columns=sheet.columns[:-1])
    return sheet


def fitting_tasks(sheet: Sheet) -> list[Task]:
    """The tasks whose every required column is there by name, the most particular first."""
    fitting = [
        task
        for task in TASKS.values()
        if task.layout and not absent(match(sheet, columns_of(task), {}), columns_of(task), False)
    ]
    return sorted(fitting, key=lambda task: -particulars(task))


def particulars(task: Task) -> int:
    return sum(wanted.required for wanted in task.layout)
