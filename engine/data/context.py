"""This module says what the reader is told about the tasks and about the experiment.

The reader knows no task by name. It is given each task's `FileFormat`, and a `ReadingContext`
that `engine/simulation/reading.py` fills in from an experiment.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.columns import COMMON_COLUMNS, Column
from reward_lab.engine.data.computed import Formulas
from reward_lab.engine.data.questions import Question
from reward_lab.engine.data.table import TrialTable

Step: TypeAlias = Callable[[TrialTable], TrialTable]
Detector: TypeAlias = Callable[[TrialTable], Question | None]


def _unchanged(table: TrialTable) -> TrialTable:
    return table


class TaskRules(NamedTuple):
    """What a task's columns cannot declare. The reader runs these in the order written here."""

    prepare: Step = _unchanged  # drops doubtful columns, and works out absent ones
    before_decoding: tuple[Detector, ...] = ()
    arrange: Step = _unchanged  # makes the task's own row of the decoded columns
    after_decoding: tuple[Detector, ...] = ()
    across_files: tuple[Callable[[Sequence[TrialTable]], Question | None], ...] = ()
    per_action: tuple[str, ...] = ()  # the row's fields that have a cell for each action
    # What tells the task that a trial is forced, if it can learn from one without scoring it.
    forced_trials: Literal["", "offers", "column"] = ""


@dataclass(frozen=True, kw_only=True)
class FileFormat:
    """The columns of one task's data files, and how they become its trials."""

    name: str
    title: str
    layout: tuple[Column, ...]  # the task's own columns, which are none if it reads no files
    rules: TaskRules
    has_choices: bool
    zero_is_neutral: bool  # if so, rewards of both signs have a midpoint of 0
    states_scale: bool = False  # the task gives the scale of the rewards, so a file cannot
    layouts: tuple[Mapping[str, str], ...] = ()  # each has a formula for some of the columns

    @property
    def required_count(self) -> int:
        """The number of required columns. A task with more of them is the more particular."""
        return sum(wanted.required for wanted in self.layout)

    def columns(self, inputs: Sequence[str] = ()) -> list[Column]:
        """Return every column that can be read: the common ones, the task's, and the inputs."""
        columns = {wanted.name: wanted for wanted in (*COMMON_COLUMNS, *self.layout)}
        for name in inputs:
            if name not in columns or columns[name].asked:
                columns[name] = Column(
                    name, about="an input of the learner", hints=name.lower(), raw=True
                )
            columns[name] = columns[name]._replace(
                required=True, generated=False, unless=(), is_input=True
            )
        return list(columns.values())


@dataclass(frozen=True, kw_only=True)
class ReadingContext:
    """All that the reader needs to know about an experiment."""

    task: FileFormat
    all_tasks: Sequence[FileFormat]  # to recognise a file that is from another task
    settings: Mapping[str, Any]
    scale: Scale  # the scenario's
    row: np.dtype[np.void]  # the record of one trial, with a field for each input
    inputs: Mapping[str, tuple[float, ...]]  # further columns for the learners, and their values
    formulas: Formulas
    find_problems: Callable[[Array], list[Finding]]  # in the rows of some answered trials

    def columns(self) -> list[Column]:
        """Return every column that can be read, with the values that the learners expect."""
        columns = self.task.columns(list(self.inputs))
        for place, wanted in enumerate(columns):
            if wanted.name in self.inputs:
                levels = tuple(sorted(set(self.inputs[wanted.name])))
                columns[place] = wanted._replace(levels=levels)
        return columns
