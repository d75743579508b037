"""Finding a learner: built in, in a file, or inline in a scenario."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli_w

from reward_lab.engine.checks.declared import declared_findings
from reward_lab.engine.core.errors import InputError, shown, unknown
from reward_lab.engine.simulation.experiment import Experiment, default_experiment
from reward_lab.engine.simulation.learner import Learner
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.document import FORMAT, Section, read_document
from reward_lab.scenarios.learners.reading import as_someones, learner_table, read_learner

BUILTIN = Path(__file__).parent / "builtin"


@functools.cache
def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN.glob("*.toml"))


@functools.cache
def builtin(name: str) -> Learner:
    learner = read_learner(read_document(BUILTIN / f"{name}.toml"), name)
    return replace(learner, builtin=True, origin=name, source=(name, learner.source[1]))


def builtin_learners(task: Task) -> list[Learner]:
    """With the task's usual ones first."""
    own = [learner for learner in map(builtin, builtin_names()) if learner.task == task.name]
    usual = [*task.learners, *(one.name for one in own if one.name != task.baseline), task.baseline]
    return sorted(own, key=lambda learner: usual.index(learner.name))


def load_learner(name: str | Path, task: Task | None = None, folder: Path = Path()) -> Learner:
    """A built-in by name, or else a file, with a relative path taken from `folder`."""
    if isinstance(name, str):
        for known in (f"{task.name}-{name.lower()}" if task else "", name.lower()):
            if known in builtin_names():
                return builtin(known)
        if not ("." in name or "/" in name or (len(name) < 200 and (folder / name).is_file())):
            names = [one.name for one in builtin_learners(task)] if task else builtin_names()
            raise unknown("learner", name, names)
    path = folder / name
    learner = as_someones(read_learner(read_document(path), path.stem), rename=True)
    return replace(learner, origin=str(path))


def read_learners(table: Section, task: Task, folder: Path, key: str = "learner") -> list[Learner]:
    """The key holds a name, a path, a table, or a list of those."""
    content = table.content[key]
    learners = []
    for number, entry in enumerate(content if isinstance(content, list) else [content], 1):
        if isinstance(entry, dict):
            step = (key, f"#{number}") if isinstance(content, list) else (key,)
            inline = read_learner(table.below(step, entry), f"learner{number}", task)
            learners.append(as_someones(inline, rename=False))
            continue
        with table.at(key):
            if not isinstance(entry, str):
                raise InputError(f"found {shown(entry)}; allowed is a name, a file or a table.")
            learners.append(load_learner(entry, task, folder))
    return learners


def learners_entry(learners: Sequence[Learner]) -> Any:
    """What `read_learners` reads back. All but built-ins are inline, so the file stands alone."""
    entries = [one.name if one.builtin else learner_table(one) for one in learners]
    return entries if len(entries) > 1 else entries[0]


def learner_text(learner: Learner) -> str:
    """As a file of its own, which is then named by that file."""
    if learner.builtin:
        return learner.source[1]
    table = {key: value for key, value in learner_table(learner).items() if key != "name"}
    return tomli_w.dumps({"format": FORMAT, **table}, multiline_strings=True)


def usual_experiment(task: Task, phases: Sequence[object] = ()) -> Experiment:
    usual = [builtin(name) for name in task.learners]
    baseline = [builtin(task.baseline)] if task.baseline else []
    return default_experiment(task, usual, phases, usual + baseline)


def with_learners(experiment: Experiment, learners: Sequence[Learner]) -> Experiment:
    """Refuses any mistake in them that can be found before they run."""
    changed = experiment.with_learners(learners)
    for model in changed.models():
        if not model.learner.builtin:
            with model.learner.locating():
                declared_findings(changed, model, changed.resolved(model.scale), every=True)
    return changed
