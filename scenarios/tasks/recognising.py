"""This module recognises the data of the built-in tasks that are written as files."""

from collections.abc import Sequence

from reward_lab.engine.data.computed import matching_layout
from reward_lab.engine.data.sheet import Sheet
from reward_lab.engine.simulation.reading import FORMULAS
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.tasks.loading import builtin_tasks


def written_task_of(sheets: Sequence[Sheet]) -> Task | None:
    """Return the task whose columns one of these sheets has, if there is one."""
    for task in builtin_tasks():
        if task.world and any(_has_every_column(sheet, task) for sheet in sheets):
            return task
    return None


def _has_every_column(sheet: Sheet, task: Task) -> bool:
    """Return whether a sheet has one of a task's layouts, or all the names that it shows."""
    assert task.world
    is_named = bool(task.world.shows) and None not in map(sheet.find, task.columns)
    return is_named or bool(matching_layout(sheet, task.file_format.layouts, FORMULAS))
