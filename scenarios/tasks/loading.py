"""Finding a task, which may be built in, in a file of its own, or inside a scenario."""

import functools
from dataclasses import replace
from pathlib import Path
from typing import Any

from reward_lab.engine.core.errors import InputError, shown, unknown
from reward_lab.engine.tasks import TASKS
from reward_lab.engine.tasks.task import Task
from reward_lab.engine.tasks.written import task_of
from reward_lab.scenarios.document import Section, is_file_name, read_document
from reward_lab.scenarios.tasks.file_format import definition_table, is_task, read_definition

BUILTIN = Path(__file__).parent / "builtin"
_LEARNERS = Path(__file__).parents[1] / "learners" / "builtin"


@functools.cache
def task_names() -> list[str]:
    """Return the names of the built-in tasks: those of the engine, and then those in files."""
    return [*TASKS, *sorted(path.stem for path in BUILTIN.glob("*.toml"))]


@functools.cache
def builtin_task(name: str) -> Task:
    """Return the built-in task with exactly this name."""
    if name in TASKS:
        return TASKS[name]
    table = read_document(BUILTIN / f"{name}.toml")
    definition = read_definition(table, name, _learner_names())
    return task_of(replace(definition, builtin=True, source=(name, table.document)))


def builtin_tasks() -> list[Task]:
    return list(map(builtin_task, task_names()))


def _learner_names() -> list[str]:
    return [path.stem for path in _LEARNERS.glob("*.toml")]


def task_in(table: Section, name: str) -> Task:
    """Return the task that a table defines."""
    if not is_task(table):
        raise InputError(
            f"{table.source}: is not a task. A task has `actions`, and act() in `trial`."
        )
    return task_of(read_definition(table, name, _learner_names()))


def task_reference(table: Section, key: str, folder: Path) -> str:
    """Return the built-in's name or the file's path that a key gives."""
    name = table.text(key).strip()
    if name.lower() in task_names():
        return name.lower()
    if not is_file_name(name, folder):
        with table.at(key):
            raise unknown(key, name.lower(), task_names())
    return str(folder / name)


def read_task(top: Section, folder: Path) -> tuple[Task, Section | None]:
    """Return the task under a scenario's `model`, and its table unless it is built in."""
    content = top.content["model"]
    if isinstance(content, dict):
        table = top.section("model")
        return task_in(table, "task"), table
    if not isinstance(content, str):
        with top.at("model"):
            raise InputError(f"found {shown(content)}; allowed is a task's name, file or table.")
    reference = task_reference(top, "model", folder)
    if reference in task_names():
        return builtin_task(reference), None
    with top.at("model"):
        table = read_document(Path(reference))
    return task_in(table, Path(reference).stem), table


def task_entry(task: Task) -> Any:
    """Return what `read_task` reads back. A user's task is written out in full."""
    return (
        task.name if task.is_builtin or not task.definition else definition_table(task.definition)
    )
