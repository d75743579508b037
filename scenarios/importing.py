"""This module opens data files step by step: their likeliest task, and how far they read."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.data.guessing import suitability
from reward_lab.engine.data.opening import data_files
from reward_lab.engine.data.questions import Answer, DataQuestion
from reward_lab.engine.data.reader import open_trial_sheets
from reward_lab.engine.data.recipe import Recipe
from reward_lab.engine.data.sheet import Sheet
from reward_lab.engine.simulation.reading import columns_of, reader_for
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.previews import read_or_ask
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.tasks.loading import builtin_tasks
from reward_lab.scenarios.tasks.recognising import written_task_of


class ImportAttempt(NamedTuple):
    """How far the files can be read. There is either `data` or a `fault`."""

    sheet: Sheet | None  # the table in question, or else the first
    places: dict[str, int]  # which of its columns each of the task's was taken to be
    data: Dataset | None
    fault: InputError | None

    @property
    def answers(self) -> tuple[Answer, ...]:
        return self.fault.answers if isinstance(self.fault, DataQuestion) else ()


def _sample_file(files: Sequence[Path]) -> Path:
    """Return the first file or, of a folder, the largest, which is least likely to be notes."""
    found = data_files(files)
    return found[0] if found[0] in files else max(found, key=lambda path: path.stat().st_size)


def attempt_import(scenario: Scenario) -> ImportAttempt:
    """Read the scenario's files as far as possible, and return the result with a table to show."""
    data = fault = None
    try:
        data = read_or_ask(scenario)
    except InputError as error:
        fault = error
    try:
        reader, files = (
            reader_for(scenario.experiment, scenario.source.recipe),
            scenario.source.files,
        )
        source = fault.source if isinstance(fault, DataQuestion) else ""
        in_question = (file for file in data_files(files) if source.startswith(str(file)))
        sheets = reader.open(next(in_question, _sample_file(files)))
    except InputError:
        return ImportAttempt(None, {}, data, fault)
    try:
        sheet = reader.choose_sheets(sheets)[0]
    except InputError:
        sheet = min(sheets, key=lambda sheet: (len(reader.lacking(sheet)), -len(sheet.lines)))
    return ImportAttempt(sheet, reader.places(sheet), data, fault)


def likeliest_task(files: Sequence[Path]) -> Task:
    """Return the task whose columns best suit these files."""
    sheets = _sample_sheets(files)
    tasks = [task for task in builtin_tasks() if task.layout and not task.world]
    return written_task_of(sheets) or max(
        tasks, key=lambda task: max(suitability(one, columns_of(task)) for one in sheets)
    )


def task_with_every_column(files: Sequence[Path]) -> Task | None:
    """Return the built-in written task whose columns these files all have, if there is one."""
    try:
        return written_task_of(_sample_sheets(files))
    except InputError:  # reading them for their own task will say what is wrong
        return None


def _sample_sheets(files: Sequence[Path]) -> list[Sheet]:
    formats = [task.file_format for task in builtin_tasks()]
    return open_trial_sheets(_sample_file(files), formats, Recipe())
