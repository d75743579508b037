"""The model interface: all that `run`, `check`, `sweep`, `fit` and `recover` know of a model."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.data.columns import Column
from reward_lab.engine.data.table import Table
from reward_lab.engine.dataset import Scale
from reward_lab.engine.errors import InputError, shown
from reward_lab.engine.findings import Finding
from reward_lab.engine.jit import Kernel
from reward_lab.engine.learner import Variant
from reward_lab.engine.numerics import Array, Record
from reward_lab.engine.parameters import Parameter, Values, checked_number

# A task's settings by name, and its schedule under "phases" if the model takes one.
Settings: TypeAlias = Mapping[str, Any]


class TaskSetting(NamedTuple):
    """A key of a scenario's [task] table. A tuple as its default makes it a list."""

    default: float | str | tuple[int, ...]
    valid: tuple[float, float] = (0, 1)
    integer: bool = True
    words: tuple[str, ...] = ()  # if it is text, what is allowed

    def checked(self, value: object) -> object:
        if self.words:
            word = str(value).strip().lower()
            if word not in (*self.words, self.default):
                raise InputError(f"found {shown(value)}; allowed are {', '.join(self.words)}.")
            return word

        def number(item: object) -> float:
            checked = checked_number(item, self.valid, self.integer)
            return int(checked) if self.integer else checked

        if isinstance(self.default, bool):
            if value not in (True, False):
                raise InputError(f"found {shown(value)}; allowed is true or false.")
            return bool(value)
        if not isinstance(self.default, tuple):
            return number(value)
        items = value if isinstance(value, list | tuple) else [value]
        if not items:
            raise InputError(
                f"found an empty list; allowed is a list such as {list(self.default)}."
            )
        return tuple(map(number, items))


# When a person's learning starts afresh. Left empty, data that raise the question are refused.
RESTART = TaskSetting("", words=("session", "block", "never"))


class Outcome(NamedTuple):
    """A weighted sum of measures, reported with its sampling error."""

    label: str
    weights: Mapping[str, float]
    group: str = ""


@dataclass(frozen=True)
class Choices:
    """What a model adds if it makes choices, and so can be fitted."""

    # likelihood(rows, thetas, nll): one person's nll for each column of `thetas`.
    likelihood: Kernel
    variants: tuple[Variant, ...]  # the first is the default
    guessing_nll: float  # per answered trial
    responses: tuple[str, ...]  # the columns that show whether a person varied their answers
    moves: tuple[str, ...]  # the choices within one trial, in order
    # respond(row, choices so far, values): the task's answer to the latest, when a person plays.
    respond: Callable[[Record, Sequence[int], Values], None]
    payouts: tuple[str, ...]  # the columns that generating choices needs
    starts: int  # how many starts a fit needs in order to find the best optimum
    humans: Values  # published means of the measures
    credit: str


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    title: str
    parameters: tuple[Parameter, ...]
    settings: Mapping[str, TaskSetting]
    # The trial record, with `trial` and `missed`; the fields of it that are exported; the terms.
    row: np.dtype[np.void]
    columns: tuple[str, ...]
    terms: np.dtype[np.void]
    # The number of trials in a task; raises InputError for settings that do not go together.
    length: Callable[[Settings], int]
    # Fill the task's side of rows (agents, trials). No agent's draws depend on how many follow.
    draw: Callable[[Settings, np.random.Generator, Array], None]
    # loop(rows, starts, theta, generate, terms). With one record in `terms`, nothing is traced.
    loop: Kernel
    # tally(rows, starts, midpoint, sums, counts): each person's sum and count for each measure.
    tally: Kernel
    measures: tuple[str, ...]
    outcomes: Mapping[str, Outcome]
    # The columns of a data file, and how to turn them into rows.
    layout: tuple[Column, ...]
    decode: Callable[[Table, Array], None]
    findings: Callable[[Values, Settings, Scale], list[Finding]]
    # Which parameters have no effect once these values are set, and why.
    inert: Callable[[Values], dict[str, str]]
    # What is wrong with these answered trials, taken together.
    data_findings: Callable[[Values, Array], list[Finding]] = lambda values, rows: []
    scale: Callable[[Settings], Scale] = lambda _: Scale()
    rescaled: Callable[[Settings, Scale], Settings] = lambda settings, _: (
        settings
    )  # the task on another scale
    closed_forms: Callable[[Values], dict[str, float]] = lambda _: {}  # for lessons to quote
    # crowd(rows, starts, theta): a faster `loop` for generating with no trace. Its agents all have
    # the same number of trials, and miss the same ones.
    crowd: Kernel | None = None
    restarts: str = ""  # a column at whose every change the learner starts afresh
    scheduled: bool = False  # whether scenarios give it [[phases]]
    choices: Choices | None = None

    @property
    def moves(self) -> tuple["Move", ...]:
        return tuple(map(Move, self.choices.moves)) if self.choices else ()

    @property
    def humans(self) -> Values:
        return self.require_choices().humans

    @property
    def credit(self) -> str:
        return self.require_choices().credit

    @property
    def payouts(self) -> tuple[str, ...]:
        return self.require_choices().payouts

    def respond(self, row: Record, choices: Sequence[int], values: Values) -> None:
        """The task's answer to the latest of a trial's choices, when a person plays."""
        self.require_choices().respond(row, choices, values)

    def require_choices(self) -> Choices:
        if self.choices is None:
            raise InputError(
                f"the {self.name} model makes no choices, so it has no likelihood to fit. "
                "Use a choice task: see `reward-lab list`."
            )
        return self.choices

    def __reduce__(self) -> tuple[Callable[[str], object], tuple[str]]:
        # Sent to the app's worker process by name: kernels cannot be pickled.
        return pkgutil.resolve_name, (
            f"reward_lab.engine.tasks.{self.name.replace('-', '_')}:TASK",
        )


class Move(NamedTuple):
    """One of a trial's choices."""

    column: str
