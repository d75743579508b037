"""The model interface: all that `run`, `check`, `sweep`, `fit` and `recover` know of a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.data.table import Column, Table
from reward_lab.engine.dataset import Scale
from reward_lab.engine.errors import InputError, shown, unknown
from reward_lab.engine.jit import Kernel
from reward_lab.engine.numerics import Array, Record
from reward_lab.engine.parameters import Parameter, Values, checked_number

# A task's settings by name, and its schedule under "phases" if the model takes one.
Task: TypeAlias = Mapping[str, Any]


class Finding(NamedTuple):
    """Only a problem makes `check` exit with 1."""

    level: Literal["problem", "caution", "note"]
    title: str
    reason: str
    remedy: str = ""


def contradiction(trials: Array, column: str, other: str) -> list[Finding]:
    """A finding if a data column disagrees with the rest on any of these trials."""
    if not trials.any():
        return []
    reason = f"It differs from {other} on {trials.sum():,} of {len(trials):,} answered trials."
    remedy = "Check that each column holds what its name says."
    level: Literal["problem", "caution"] = "problem" if trials.mean() > 0.05 else "caution"
    return [Finding(level, f"The data's {column} contradicts its other columns", reason, remedy)]


class Setting(NamedTuple):
    """A key of a scenario's [task] table. A tuple as its default makes it a list."""

    default: float | tuple[int, ...]
    valid: tuple[float, float]
    integer: bool = True

    def checked(self, value: object) -> object:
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


class Outcome(NamedTuple):
    """A weighted sum of measures, reported with its sampling error."""

    label: str
    weights: Mapping[str, float]
    group: str = ""


@dataclass(frozen=True)
class Variant:
    name: str
    fixed: Values = field(default_factory=dict)
    tied: Mapping[str, str] = field(default_factory=dict)  # follower: leader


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
class Model:
    name: str
    title: str
    parameters: tuple[Parameter, ...]
    settings: Mapping[str, Setting]
    # The trial record, with `trial` and `missed`; the fields of it that are exported; the terms.
    row: np.dtype[np.void]
    columns: tuple[str, ...]
    terms: np.dtype[np.void]
    # The number of trials in a task; raises InputError for settings that do not go together.
    length: Callable[[Task], int]
    # Fill the task's side of rows (agents, trials). No agent's draws depend on how many follow.
    draw: Callable[[Task, np.random.Generator, Array], None]
    # loop(rows, starts, theta, generate, terms). With one record in `terms`, nothing is traced.
    loop: Kernel
    # tally(rows, starts, midpoint, sums, counts): each person's sum and count for each measure.
    tally: Kernel
    measures: tuple[str, ...]
    outcomes: Mapping[str, Outcome]
    # The columns of a data file, and how to turn them into rows.
    layout: tuple[Column, ...]
    decode: Callable[[Table, Array], None]
    findings: Callable[[Values, Task, Scale], list[Finding]]
    # Which parameters have no effect once these values are set, and why.
    inert: Callable[[Values], dict[str, str]]
    # What is wrong with these answered trials, taken together.
    data_findings: Callable[[Values, Array], list[Finding]] = lambda values, rows: []
    scale: Callable[[Task], Scale] = lambda _: Scale()
    rescaled: Callable[[Task, Scale], Task] = lambda task, _: task  # the task on another scale
    closed_forms: Callable[[Values], dict[str, float]] = lambda _: {}  # for lessons to quote
    # crowd(rows, starts, theta): a faster `loop` for generating with no trace. Its agents all have
    # the same number of trials, and miss the same ones.
    crowd: Kernel | None = None
    restarts: str = ""  # a column at whose every change the learner starts afresh
    scheduled: bool = False  # whether scenarios give it [[phases]]
    choices: Choices | None = None

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(p.group for p in self.parameters if p.group))

    @property
    def defaults(self) -> dict[str, float]:
        return {p.name: float(p.default) for p in self.parameters if p.default is not None}

    def theta(self, values: Values) -> Array:
        """Values in the order in which kernels unpack them."""
        return np.array([values[parameter.name] for parameter in self.parameters], dtype=float)

    def fittable(self) -> Choices:
        if self.choices is None:
            raise InputError(
                f"the {self.name} model makes no choices, so it has no likelihood to fit. "
                "Use a choice task: see `reward-lab list`."
            )
        return self.choices

    def variant(self, name: str | None = None) -> Variant:
        variants = {variant.name: variant for variant in self.fittable().variants}
        if name is not None and name not in variants:
            raise unknown("variant", name, variants)
        return variants[name or next(iter(variants))]

    def __reduce__(self) -> tuple[Callable[[str], "Model"], tuple[str]]:
        # Sent to the app's worker process by name: kernels cannot be pickled.
        from reward_lab.engine.models import model_named

        return model_named, (self.name,)
