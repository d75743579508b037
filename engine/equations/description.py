"""This module describes a task as far as a learner's equations need to know it.

Every `Task` is a `TaskDescription`. The compiler sees only this part, and so it knows nothing
about how trials are drawn, read from a file or tallied.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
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
    # A task that has a `World` answers by its equations instead.
    answer: Callable[[Record, Any, Mapping[str, Any]], None] = lambda *_: None
    luck: int | None = None  # which of the row's random numbers draws it, if there are several
    scored: str = ""  # the column that the likelihood scores, if that is not `column`


class Draw(NamedTuple):
    """One call of `chance`, `uniform`, `normal`, `pick` or `deal`, and where its luck is kept."""

    function: str
    stream: int  # its number among all such calls, in the order written
    cells: range  # of the row's random numbers
    is_in_start: bool
    cards: int = 0  # the n of deal(n)


class World(NamedTuple):
    """A task's own equations, with all that decides their compiled code."""

    start: str
    trial: str
    actions: int
    shows: Mapping[str, int]  # how many labels each shown name has, or 0 for any number
    sliders: tuple[str, ...] = ()  # the settings that stay unknown until the program runs
    constants: Mapping[str, object] = {}  # the other settings, each a number or a list
    offers: str = ""  # an expression for the actions that are on offer
    measured: frozenset[str] = frozenset()  # the names that the measures use
    # Whether a person's recorded cues can stand in for those that the task would draw.
    takes_recorded_cues: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class TaskDescription:
    """The names that a task gives to the equations, its choices, and the record of one trial."""

    name: str
    title: str
    names: Mapping[str, TaskVariable]
    row: np.dtype[np.void]  # it always has the fields `trial`, `missed` and `fresh`
    # Further names, if a trial has time steps. They give way to a learner's own.
    step_names: Mapping[str, TaskVariable] = field(default_factory=dict)
    choice_stages: tuple[ChoiceStage, ...] = ()  # empty if the learner makes no choices
    restarts: str = ""  # a column at whose every change the learner starts afresh
    probe: str = ""  # a field that is true on trials where nothing may be learned
    constants: Mapping[str, float] = field(default_factory=dict)  # those of `names` that are fixed
    world: World | None = None  # if the task is written as equations
