"""A learner or a task as text: a file to start from, a NumPy likelihood, or its bounds and priors.

Each function takes the name or file of a learner, or of a scenario that has just one.
"""

import os
from pathlib import Path

from reward_lab.engine.checks.assumptions import NOTE_TITLE, before_a_fit
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.equations.numpy_export import as_numpy
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios import loading
from reward_lab.scenarios.document import read_document
from reward_lab.scenarios.learners.loading import learner_text, load_learner
from reward_lab.scenarios.tasks.file_format import is_task
from reward_lab.scenarios.tasks.loading import BUILTIN as TASK_FILES
from reward_lab.scenarios.tasks.loading import task_in, task_names


def as_file(name: str | Path) -> str:
    """Return the TOML of a task or a learner. One that has a file of its own is left unchanged."""
    if text := _task_file(name):
        return text
    learner = _on_its_task(name).learner
    _, text = learner.source
    return text if learner.origin else learner_text(learner)


def as_python(name: str | Path) -> str:
    """Return a program that computes the learner's likelihood and needs only NumPy."""
    experiment = _on_its_task(name)
    experiment.task.require_choices("no likelihood to print")
    model = experiment.model()
    values = model.given(experiment.all_values(model.scale))
    return as_numpy(model.task, model.equations, model.options, model.learner.title, values)


def bounds_and_priors(name: str | Path) -> list[str]:
    """Return a heading and a line for each free parameter, or nothing if none can be fitted."""
    if _task_file(name):
        return []
    experiment = _on_its_task(name)
    rows = before_a_fit(experiment)
    if not rows:
        return []
    return [f"{NOTE_TITLE}, for rewards of {experiment.scale()}:", *map(str, rows)]


def _task_file(name: str | Path) -> str:
    """Return the text of the task's file that this names, or "" if it names none."""
    path = TASK_FILES / f"{str(name).lower()}.toml"
    if str(name).lower() not in task_names():
        path = Path(name)
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a very long name)
        return ""
    table = read_document(path)
    if not is_task(table):
        return ""
    task_in(table, path.stem)  # this refuses any mistake
    return table.document


def _on_its_task(name: str | Path) -> Experiment:
    is_file = Path(name).suffix or Path(name).is_file()
    if not is_file and str(name).lower() not in loading.builtin_names():
        learner = load_learner(name)
        return loading.default_scenario(learner.task).with_learners([learner]).experiment
    experiment = loading.load(name).experiment
    if len(experiment.learners) > 1:
        raise InputError(
            f"{name} has several learners. Name one: {', '.join(experiment.prefixes)}."
        )
    return experiment
