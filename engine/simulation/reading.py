"""This module gives an experiment its reader of data files.

`engine/data` knows nothing of tasks or experiments, so what it needs of them is gathered here.
"""

from collections.abc import Sequence

from reward_lab.engine.core.errors import unknown
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.columns import Column
from reward_lab.engine.data.computed import Formulas
from reward_lab.engine.data.context import ReadingContext
from reward_lab.engine.data.reader import TrialReader
from reward_lab.engine.data.recipe import Recipe
from reward_lab.engine.equations.formulas import computed_column, names_in
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks import TASKS
from reward_lab.engine.tasks.task import Task

FORMULAS = Formulas(names_in, computed_column)


def reader_for(experiment: Experiment, recipe: Recipe, generate: bool = False) -> TrialReader:
    """Return a reader of this experiment's data. To `generate` choices, files need not have any."""

    def find_problems(answered: Array) -> list[Finding]:
        return experiment.task.data_findings(experiment.all_values(experiment.scale()), answered)

    context = ReadingContext(
        task=experiment.task.file_format,
        all_tasks=[task.file_format for task in TASKS.values()],
        settings=experiment.settings,
        scale=experiment.scale(),
        row=experiment.row,
        inputs=experiment.input_draws,
        formulas=FORMULAS,
        find_problems=find_problems,
    )
    return TrialReader(context, recipe, generate)


def columns_of(task: Task, inputs: Sequence[str] = ()) -> list[Column]:
    """Return every column that the task can read, with a learner's further inputs."""
    return task.file_format.columns(inputs)


def check_column_name(experiment: Experiment, name: str) -> None:
    """Refuse a name that is none of the experiment's columns."""
    names = [wanted.name for wanted in columns_of(experiment.task, experiment.inputs)]
    if name not in names:
        raise unknown("column", name, names, most=len(names))
