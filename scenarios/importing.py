"""This module opens data files step by step: their likeliest task, and how far they read."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.data.computed import matching_layout
from reward_lab.engine.data.guessing import suitability
from reward_lab.engine.data.opening import data_files
from reward_lab.engine.data.questions import Answer, DataQuestion, ReadingInstructions
from reward_lab.engine.data.reader import open_trial_sheets
from reward_lab.engine.data.sheet import Sheet
from reward_lab.engine.simulation.reading import FORMULAS, columns_of, reader_for
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.loading import default_scenario
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.tasks.loading import builtin_tasks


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
        data = scenario.read_data()
    except InputError as error:
        fault = error
    try:
        reader, files = (
            reader_for(scenario.experiment, scenario.source.instructions),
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
    return _written_task_of(sheets) or max(
        tasks, key=lambda task: max(suitability(one, columns_of(task)) for one in sheets)
    )


def task_with_every_column(files: Sequence[Path]) -> Task | None:
    """Return the built-in written task whose columns these files all have, if there is one."""
    try:
        return _written_task_of(_sample_sheets(files))
    except InputError:  # reading them for their own task will say what is wrong
        return None


def _sample_sheets(files: Sequence[Path]) -> list[Sheet]:
    formats = [task.file_format for task in builtin_tasks()]
    return open_trial_sheets(_sample_file(files), formats, ReadingInstructions())


def _written_task_of(sheets: Sequence[Sheet]) -> Task | None:
    for task in builtin_tasks():
        if task.world and any(_has_every_column(sheet, task) for sheet in sheets):
            return task
    return None


def _has_every_column(sheet: Sheet, task: Task) -> bool:
    """Return whether a sheet has one of a task's layouts, or all the names that it shows."""
    assert task.world
    is_named = bool(task.world.shows) and None not in map(sheet.find, task.columns)
    return is_named or bool(matching_layout(sheet, task.file_format.layouts, FORMULAS))


def with_answer(scenario: Scenario, answer: Answer) -> Scenario:
    """Return the scenario with this answer's options. Another task keeps those that apply to it."""
    if answer.scenario:
        other, instructions = default_scenario(answer.scenario), scenario.source.instructions
        names = {wanted.name for wanted in columns_of(other.task)}
        columns = {name: heading for name, heading in instructions.columns.items() if name in names}
        source = replace(scenario.source, instructions=replace(instructions, columns=columns))
        scenario = replace(other, source=source)
    return scenario.answered(answer.options)
