"""Finding a learner, which may be built in, in a file of its own, or inside a scenario."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from reward_lab.engine.checks.review import declared_findings
from reward_lab.engine.core.errors import InputError, shown, unknown
from reward_lab.engine.simulation.experiment import Experiment, default_experiment
from reward_lab.engine.simulation.learner import Learner
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.document import FORMAT, Section, is_file_name, read_document
from reward_lab.scenarios.learners.file_format import as_users_learner, learner_table, read_learner

BUILTIN = Path(__file__).parent / "builtin"


@functools.cache
def builtin_names() -> list[str]:
    """Return the names of the built-in learners of every task."""
    return sorted(path.stem for path in BUILTIN.glob("*.toml"))


@functools.cache
def builtin(name: str) -> Learner:
    """Return the built-in learner with exactly this name."""
    document = read_document(BUILTIN / f"{name}.toml")
    learner = read_learner(document, name)
    return replace(learner, builtin=True, origin=name, source=(name, document.document))


def builtin_learners(task: Task) -> list[Learner]:
    """Return a task's built-in learners, with its usual ones first and its baseline last."""
    tasks = {task.name, *(builtin(name).task for name in task.learners)}
    own = [learner for learner in map(builtin, builtin_names()) if learner.task in tasks]
    others = [learner.name for learner in own if learner.name != task.baseline]
    order = [*task.learners, *others, task.baseline]
    return sorted(own, key=lambda learner: order.index(learner.name))


def load_learner(name: str | Path, task: Task | None = None, folder: Path = Path()) -> Learner:
    """Return a built-in by name, or else read a file. A relative path starts at `folder`."""
    if isinstance(name, str):
        if task and f"{task.name}-{name.lower()}" in builtin_names():  # daw's hybrid: daw-hybrid
            return builtin(f"{task.name}-{name.lower()}")
        if name.lower() in builtin_names():
            return builtin(name.lower())
        if not is_file_name(name, folder):
            names = [one.name for one in builtin_learners(task)] if task else builtin_names()
            raise unknown("learner", name, names)
    path = folder / name
    learner = as_users_learner(read_learner(read_document(path), path.stem), rename=True)
    return replace(learner, origin=str(path))


def read_learners(table: Section, task: Task, folder: Path, key: str = "learner") -> list[Learner]:
    """Read a scenario's learners. The key holds a name, a path, a table, or a list of those."""
    content = table.content[key]
    learners = []
    for number, entry in enumerate(content if isinstance(content, list) else [content], 1):
        if isinstance(entry, dict):
            step = (key, f"#{number}") if isinstance(content, list) else (key,)
            own = {key: value for key, value in entry.items() if key != "task" or task.is_builtin}
            inline = read_learner(table.below(step, own), f"learner{number}", task)
            learners.append(as_users_learner(inline, rename=False))
            continue
        with table.at(key):
            if not isinstance(entry, str):
                raise InputError(f"found {shown(entry)}; allowed is a name, a file or a table.")
            learners.append(load_learner(entry, task, folder))
    return learners


def learners_entry(learners: Sequence[Learner]) -> Any:
    """Return what `read_learners` reads back. A user's learner is written out in full."""
    entries = [one.name if one.builtin else learner_table(one) for one in learners]
    return entries if len(entries) > 1 else entries[0]


def learner_text(learner: Learner) -> str:
    """Return a learner as a file of its own. It has no `name`, as the file's name gives that."""
    if learner.builtin:
        _, text = learner.source
        return text
    table = {key: value for key, value in learner_table(learner).items() if key != "name"}
    return tomli_w.dumps({"format": FORMAT, **table}, multiline_strings=True)


def usual_experiment(task: Task, phases: Sequence[object] = ()) -> Experiment:
    """Return a task's usual built-in learners, with everything at its default."""
    usual = [builtin(name) for name in task.learners]
    baseline = [builtin(task.baseline)] if task.baseline else []
    return default_experiment(task, usual, phases, usual + baseline)


def with_learners(experiment: Experiment, learners: Sequence[Learner]) -> Experiment:
    """Return the experiment with these learners, refusing any mistake that shows before a run."""
    changed = experiment.with_learners(learners)
    for model in changed.models():
        if not model.learner.builtin:
            with model.learner.locating():
                declared_findings(changed, model, changed.all_values(model.scale), every=True)
    return changed
