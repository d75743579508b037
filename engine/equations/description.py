"""This module describes a task as far as a learner's equations need to know it.

Every `Task` is a `TaskDescription`. The compiler sees only this part, and so it knows nothing
about how trials are drawn, read from a file or tallied.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Record


class TaskVariable(NamedTuple):
    """A name that the task gives to the equations. Most are fields of the trial's row."""

    meaning: str
    after: int = 0  # how many of the trial's choices are made before it is known
    # This is set for a count that lasts until the next restart, and so can be a table's size.
    largest: int = 0


class ChoiceStage(NamedTuple):
    """One of the choices in a trial, and the task's answer to it."""

    column: str
    # answer(row, action, values) writes the choice and what follows from it. It also runs on
    # unknown values, to be compiled, so it uses only + − × and the functions of graph.py.
    answer: Callable[[Record, Any, Mapping[str, Any]], None]
    luck: int | None = None  # which of the row's random numbers draws it, if there are several
    scored: str = ""  # the column that the likelihood scores, if that is not `column`


@dataclass(frozen=True, eq=False, kw_only=True)
class TaskDescription:
    """The names that a task gives to the equations, its choices, and the record of one trial."""

    name: str
    title: str
    names: Mapping[str, TaskVariable]
    row: np.dtype[np.void]  # it always has the fields `trial`, `missed` and `fresh`
    choice_stages: tuple[ChoiceStage, ...] = ()  # empty if the learner makes no choices
    restarts: str = ""  # a column at whose every change the learner starts afresh
    probe: str = ""  # a field that is true on trials where nothing may be learned
