"""This module defines what a task is.

A task draws trials, answers choices, reads data files and tallies behaviour. It learns nothing:
that is a learner's part. `written` makes one from a file, and the others here are Python.
"""

import functools
import pkgutil
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Scale, offered_actions
from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.core.parameters import Parameter, Values, checked_number
from reward_lab.engine.data.columns import Column
from reward_lab.engine.data.context import FileFormat, TaskRules
from reward_lab.engine.equations.description import TaskDescription, TaskVariable
from reward_lab.engine.equations.formulas import field as unknown_field
from reward_lab.engine.equations.formulas import offered_on
from reward_lab.engine.equations.measures import Measure, MeasureGraph, Tally
from reward_lab.engine.equations.tables import Table, number, row_of
from reward_lab.engine.tasks.definition import SettingValue, TaskDefinition
from reward_lab.engine.tasks.timing import Timing

# A task's settings by name, and its schedule under "phases" if it takes one.
Settings: TypeAlias = Mapping[str, Any]


class TaskSetting(NamedTuple):
    """A key of a scenario's [task] table. The type of its default decides what it can hold."""

    default: SettingValue | str
    valid: tuple[float, float] = (0, 1)
    integer: bool = True
    words: tuple[str, ...] = ()  # if it is text, what is allowed

    def checked(self, value: object) -> object:
        """Return the user's value in the setting's own type, or refuse it."""
        if self.words:
            word = str(value).strip().lower()
            if word not in (*self.words, self.default):
                raise InputError(f"found {shown(value)}; allowed are {', '.join(self.words)}.")
            return word
        if isinstance(self.default, str):
            if not isinstance(value, str):
                raise InputError(f"found {shown(value)}; allowed is text in quotation marks.")
            return value
        if isinstance(self.default, bool):
            if value not in (True, False):
                raise InputError(f"found {shown(value)}; allowed is true or false.")
            return bool(value)
        if not isinstance(self.default, tuple):
            return self._checked_number(value)
        items = value if isinstance(value, list | tuple) else [value]
        if not items:
            raise InputError(
                f"found an empty list; allowed is a list such as {list(self.default)}."
            )
        checked = tuple(map(self._replace(default=self.default[0]).checked, items))
        if len({len(item) for item in checked if isinstance(item, tuple)}) > 1:
            raise InputError("found rows of different lengths; all need as many numbers.")
        return checked

    def _checked_number(self, value: object) -> float:
        checked = checked_number(value, self.valid, self.integer)
        return int(checked) if self.integer else checked


# When a person's learning starts afresh. Left empty, data that raise the question are refused.
RESTART = TaskSetting("", words=("session", "block", "never"))


NARROWEST_SCALE = 1e-6


def require_high_above_low(settings: Settings, by: float = 0) -> None:
    """Refuse settings in which `high` is not at least this much above `low`."""
    low, high = settings["low"], settings["high"]
    if high <= low or high - low < by:
        raise InputError(f"low is {low:g} and high is {high:g}; high must be larger.")


def require_a_choice(settings: Settings) -> None:
    if settings["actions"] == 1:
        raise InputError("actions is 1, and a choice needs at least 2.")


class Outcome(NamedTuple):
    """A weighted sum of measures, reported with its sampling error."""

    label: str
    weights: Mapping[str, float]
    prefix: str = ""  # the learner, where there are several


# Every task with a choice gives these names to a learner's equations.
CHOICE_NAMES = {
    "actions": TaskVariable("how many actions there are"),
    "options": TaskVariable("the table 0, 1, …: each action's number"),
    "low": TaskVariable("the lowest reward"),
    "high": TaskVariable("the highest reward"),
    "midpoint": TaskVariable("half-way from low to high; in a bandit with gains and losses, 0"),
    "action": TaskVariable("the action chosen", after=1),
    "reward": TaskVariable("what it paid", after=1),
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Task(TaskDescription):
    """One kind of experiment. Its name, trial record and choices are in its `TaskDescription`."""

    kind: str = ""  # what chooses its views. It is "written" for any file, or else its name.
    definition: TaskDefinition | None = None  # if it is written as equations
    learners: tuple[str, ...]  # the built-in ones that it has unless others are named
    baseline: str = ""  # the built-in learner whose `no-learning` variant any other must beat

    # What a scenario can set.
    settings: Mapping[str, TaskSetting]
    phase: type | None = None  # the class of its [[phases]], if scenarios give it any
    parameters: tuple[Parameter, ...] = ()  # of the task itself, which sliders move

    # What follows from the settings. `length` is the number of trials, and raises InputError for
    # settings that do not go together.
    length: Callable[[Settings], int]
    options: Callable[[Settings], int] = lambda _: 0  # actions to choose among, or cues
    cues: Callable[[Settings], Sequence[str]] = lambda _: ()
    timing: Callable[[Settings], Timing | None] = lambda _: None  # if a trial has time steps
    scale: Callable[[Settings], Scale] = lambda _: Scale()
    # Given the number of trials, this is the one on screen unless a scenario names another.
    opening_trial: Callable[[int], int | None] = lambda _: None
    zero_is_neutral: bool = False  # if so, rewards of both signs have a midpoint of 0
    # These return the settings of the same task on another scale, or with more or fewer actions.
    rescaled: Callable[[Settings, Scale], Settings] = lambda settings, _: settings
    resized: Callable[[Settings, int], Settings] = lambda settings, _: settings

    design_findings: Callable[[Settings], list[Finding]] = lambda _: []  # for `check`

    # This fills the task's side of rows that are [agent, trial]. No agent's draws may depend on how
    # many agents follow.
    draw: Callable[[Settings, np.random.Generator, Array], None]

    # This gives copies of a person's trials whatever else agents need, beside new `luck`.
    redraw: Callable[[np.random.Generator, Array], None] = lambda rng, rows: None
    # An export has these fields of the row, and these further columns that are worked out from it.
    columns: tuple[str, ...]
    derived: Callable[[Dataset, Settings], dict[str, Array]] = lambda data, settings: {}

    # tally(data, sums, counts) adds up each person's sum and count for each
    # measure. With no choices, it finds the learner's value in the row's `before` and `after`.
    # It adds only those that are not `declared`, which formulas cannot express.
    tally: Callable[[Dataset, Array, Array], None] | None = None
    declared: tuple[Measure, ...] = ()
    measure_names: Mapping[str, Table] | None = None  # for their formulas; by default, the fields
    measures: tuple[str, ...]  # one with {} in its name is repeated for each cue
    outcomes: Mapping[str, Outcome]
    human_means: Values = field(default_factory=dict)  # published means of the measures
    credit: str = ""  # whose means those are

    # The columns of a data file, how to turn them into rows, and what is wrong with those.
    layout: tuple[Column, ...] = ()  # empty if it has no data files
    reading_rules: TaskRules = TaskRules()  # noqa: RUF009 (it is a tuple)
    data_findings: Callable[[Values, Array], list[Finding]] = lambda values, rows: []
    responses: tuple[str, ...] = ()  # the columns that show whether a person varied their answers
    payouts: tuple[str, ...] = ()  # the fields that agents need, to choose in a person's place
    # For data that lack those fields, this draws payouts like the rewards seen, if it can.
    payouts_like: Callable[[Dataset, np.random.Generator], Dataset] = lambda data, _: data

    # A written task's code depends on some of its settings. `configured` returns the task for
    # others, `recipe` makes it again in another process, and `identity` says which are equal.
    configured: Callable[[Settings], "Task"] | None = None
    recipe: tuple[Callable[..., "Task"], tuple[object, ...]] | None = field(
        default=None, repr=False
    )
    identity: Hashable = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", self.kind or self.name)

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, Task) and self.identity and self.identity == other.identity
        return self is other or bool(is_alike)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"Task({self.identity or self.name!r})"

    @property
    def is_builtin(self) -> bool:
        return self.definition is None or self.definition.builtin

    @property
    def origin(self) -> str:
        """What loads it: a built-in's name, or the file that it was read from."""
        return self.definition.source[0] if self.definition and not self.is_builtin else self.name

    @property
    def sliders(self) -> dict[str, Parameter]:
        """The settings of a written task that are parameters too, by their names in its file."""
        return {one.symbol: one for one in self.parameters} if self.world else {}

    @property
    def defaults(self) -> dict[str, float]:
        """The default of each of the task's own parameters."""
        return {one.name: float(one.default or 0) for one in self.parameters}

    def offer_counts(self, rows: Array, options: int) -> Array:
        """Return how many actions each trial offers. With just one, the trial is forced."""
        if self.world and self.world.offers:
            return np.asarray(offered_on(self.world, rows, len(rows)).sum(axis=1))
        if "offered" in (self.row.names or ()):
            return np.asarray(offered_actions(rows, options).sum(axis=1))
        return np.full(len(rows), options)

    def measure_graph(self, options: int) -> MeasureGraph:
        """Return a graph in which formulas can use this task's names."""
        names = self.measure_names
        if names is None:
            names = {
                name: row_of(unknown_field(name, cell) for cell in range(options))
                if self.row[name].shape
                else number(unknown_field(name))
                for name in self.row.names or ()
            } | {"actions": number(options)}
        return MeasureGraph(self.row, names, {name: one.name for name, one in self.sliders.items()})

    def declared_tally(self, options: int) -> Tally:
        """Return the tally of the declared measures, for this many actions."""
        if options not in self._tallies:
            self._tallies[options] = Tally(self.measure_graph(options), self.declared)
        return self._tallies[options]

    @functools.cached_property
    def _tallies(self) -> dict[int, Tally]:
        return {}

    @property
    def scheduled(self) -> bool:
        """Whether a scenario gives it [[phases]]."""
        return self.phase is not None

    @functools.cached_property
    def file_format(self) -> FileFormat:
        """The part of the task that the reader of data files needs."""
        return FileFormat(
            name=self.name,
            title=self.title,
            layout=self.layout,
            rules=self.reading_rules,
            has_choices=bool(self.choice_stages),
            zero_is_neutral=self.zero_is_neutral,
            states_scale=self.definition is not None,
            layouts=tuple(map(dict, self.definition.layouts)) if self.definition else (),
        )

    def respond(self, row: Record, choices: Sequence[int], values: Values) -> None:
        """Write the task's answer to the latest of a trial's choices, when a person plays."""
        self.choice_stages[len(choices) - 1].answer(row, choices[-1], values)

    def require_choices(self, lacking: str = "nothing to fit") -> None:
        if not self.choice_stages:
            raise InputError(
                f"the {self.name} task's learner makes no choices, so there is {lacking}. "
                "Use a choice task: see `reward-lab list`."
            )

    def __reduce__(self) -> tuple[Callable[..., object], tuple[object, ...]]:
        if self.recipe:
            return self.recipe
        # Kernels cannot be pickled, so a task is sent to the app's worker process by its name.
        module = self.name.replace("-", "_")
        return pkgutil.resolve_name, (f"reward_lab.engine.tasks.{module}:TASK",)
