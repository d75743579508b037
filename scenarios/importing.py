"""Opening files step by step: the likeliest task, a first look, and what is still open."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.data.guessing import suitability
from reward_lab.engine.data.layouts import columns_of, sheets_in
from reward_lab.engine.data.opening import data_files
from reward_lab.engine.data.questions import Answer, DataQuestion, ReadingInstructions
from reward_lab.engine.data.reading import Reader
from reward_lab.engine.data.sheet import Sheet
from reward_lab.engine.tasks import TASKS
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.loading import plainest
from reward_lab.scenarios.scenario import Scenario


class ImportAttempt(NamedTuple):
    """How far the files can be read. There is either `data` or a `fault`."""

    sheet: Sheet | None  # the table in question, or else the first
    places: dict[str, int]  # which of its columns each of the task's was taken to be
    data: Dataset | None
    fault: InputError | None

    @property
    def answers(self) -> tuple[Answer, ...]:
        return self.fault.answers if isinstance(self.fault, DataQuestion) else ()


def _largest(files: Sequence[Path]) -> Path:
    """In a folder, the file least likely to be notes."""
    found = data_files(files)
    return found[0] if found[0] in files else max(found, key=lambda path: path.stat().st_size)


def progress(scenario: Scenario) -> ImportAttempt:
    data = fault = None
    try:
        data = scenario.read_data()
    except InputError as error:
        fault = error
    try:
        reader = Reader(scenario.experiment, scenario.source.guide)
        asked = fault.source if isinstance(fault, DataQuestion) else ""
        files = scenario.source.files
        path = next((f for f in data_files(files) if asked.startswith(str(f))), _largest(files))
        sheets = sheets_in(path, reader.guide, scenario.experiment.inputs)
    except InputError:
        return ImportAttempt(None, {}, data, fault)
    try:
        sheet = reader.chosen(sheets)[0]
    except InputError:
        sheet = min(sheets, key=lambda sheet: (len(reader.lacking(sheet)), -len(sheet.lines)))
    return ImportAttempt(sheet, reader.places(sheet), data, fault)


def likeliest_task(files: Sequence[Path]) -> Task:
    sheets = sheets_in(_largest(files), ReadingInstructions())
    tasks = [task for task in TASKS.values() if task.layout]
    return max(tasks, key=lambda task: max(suitability(s, columns_of(task)) for s in sheets))


def with_answer(scenario: Scenario, answer: Answer) -> Scenario:
    if answer.scenario:
        other, guide = plainest(answer.scenario), scenario.source.guide
        names = {wanted.name for wanted in columns_of(other.task)}
        columns = {name: heading for name, heading in guide.columns.items() if name in names}
        source = replace(scenario.source, guide=replace(guide, columns=columns))
        scenario = replace(other, source=source)
    return scenario.answered(answer.options)
