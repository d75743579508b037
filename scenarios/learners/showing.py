"""A learner as text: as a file to start from, or as a NumPy likelihood."""

from pathlib import Path

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.equations.portable import as_numpy
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios import loading
from reward_lab.scenarios.learners.loading import learner_text, load_learner


def as_file(name: str | Path) -> str:
    learner = _on_its_task(name).learner
    return learner.source[1] if learner.origin else learner_text(learner)


def as_python(name: str | Path) -> str:
    experiment = _on_its_task(name)
    experiment.task.require_choices()
    model = experiment.model()
    values = model.given(experiment.resolved(model.scale))
    return as_numpy(model.task, model.equations, model.options, model.learner.title, values)


def _on_its_task(name: str | Path) -> Experiment:
    """`name` is a learner, or a scenario that has just one."""
    is_file = Path(name).suffix or Path(name).is_file()
    if not is_file and str(name).lower() not in loading.builtin_names():
        learner = load_learner(name)
        return loading.plainest(learner.task).with_learners([learner]).experiment
    experiment = loading.load(name).experiment
    if len(experiment.learners) > 1:
        raise InputError(
            f"{name} has several learners. Name one: {', '.join(experiment.prefixes)}."
        )
    return experiment
