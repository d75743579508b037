"""A task: it draws trials, answers choices, reads data and tallies behaviour. It learns nothing."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Scale
from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.jit import Kernel, rule
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.core.parameters import Parameter, Values, checked_number
from reward_lab.engine.data.columns import Column
from reward_lab.engine.data.table import Fields, TrialTable
from reward_lab.engine.equations.description import TaskDescription, TaskVariable

# A task's settings by name, and its schedule under "phases" if it takes one.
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


def require_high_above_low(settings: Settings, by: float = 0) -> None:
    low, high = settings["low"], settings["high"]
    if high <= low or high - low < by:
        raise InputError(f"low is {low:g} and high is {high:g}; high must be larger.")


class Outcome(NamedTuple):
    """A weighted sum of measures, reported with its sampling error."""

    label: str
    weights: Mapping[str, float]
    prefix: str = ""  # the learner, where there are several


CHOICE_NAMES = {
    "actions": TaskVariable("how many actions there are"),
    "options": TaskVariable("the table 0, 1, …: each action's number"),
    "low": TaskVariable("the lowest reward"),
    "high": TaskVariable("the highest reward"),
    "midpoint": TaskVariable("half-way from low to high; in a bandit with gains and losses, 0"),
    "action": TaskVariable("the action chosen", after=1),
    "reward": TaskVariable("what it paid", after=1),
}


@rule
def is_consecutive(last: Any, row: Any) -> Any:
    """Return whether `row` can show what was learned from `last`, the trial just before it.

    Both must have been answered, and learning must not start afresh between them. Every tally of
    staying and shifting uses this rule. It takes two trials, or two arrays of them.
    """
    return ~(last["missed"] | row["missed"] | row["fresh"])


@dataclass(frozen=True, eq=False, kw_only=True)
class Task(TaskDescription):
    learners: tuple[str, ...]  # the built-in ones that it has unless others are named
    settings: Mapping[str, TaskSetting]
    phase: type | None = None  # the class of its [[phases]], if scenarios give it any
    parameters: tuple[Parameter, ...] = ()  # of the task itself, which sliders move

    # The trial record, with `trial`, `missed` and `fresh`, and the fields of it that are exported.
    columns: tuple[str, ...]
    derived: Callable[[Dataset, Settings], dict[str, Array]] = lambda data, settings: {}

    # The number of trials; raises InputError for settings that do not go together.
    length: Callable[[Settings], int]
    # Fill the task's side of rows (agents, trials). No agent's draws depend on how many follow.
    draw: Callable[[Settings, np.random.Generator, Array], None]
    options: Callable[[Settings], int] = lambda _: 0  # actions to choose among, or cues
    cues: Callable[[Settings], Sequence[str]] = lambda _: ()
    scale: Callable[[Settings], Scale] = lambda _: Scale()
    zero_is_neutral: bool = False  # if so, rewards of both signs have a midpoint of 0
    # The same task on another scale, or with another number of actions.
    rescaled: Callable[[Settings, Scale], Settings] = lambda settings, _: settings
    resized: Callable[[Settings, int], Settings] = lambda settings, _: settings

    # tally(rows, starts, midpoint, sums, counts): each person's sum and count for each measure.
    # With no choices it finds the learner's shown value in the row's `before` and `after`.
    tally: Kernel
    measures: tuple[str, ...]  # one with {} in its name is repeated for each cue
    outcomes: Mapping[str, Outcome]

    # The columns of a data file, how to turn them into rows, and what is wrong with those.
    layout: tuple[Column, ...] = ()  # empty if it has no data files
    decode: Callable[[TrialTable, Fields], None] = lambda table, rows: None
    data_findings: Callable[[Values, Array], list[Finding]] = lambda values, rows: []

    baseline: str = ""  # the built-in learner whose `no-learning` variant any other must beat
    responses: tuple[str, ...] = ()  # the columns that show whether a person varied their answers
    payouts: tuple[str, ...] = ()  # the fields that generating choices needs
    # Data that lack them, with payouts like those seen, where the data say enough for that.
    payouts_like: Callable[[Dataset, np.random.Generator], Dataset] = lambda data, _: data
    humans: Values = field(default_factory=dict)  # published means of the measures
    credit: str = ""

    @property
    def scheduled(self) -> bool:
        return self.phase is not None

    def respond(self, row: Record, choices: Sequence[int], values: Values) -> None:
        """The task's answer to the latest of a trial's choices, when a person plays."""
        self.moves[len(choices) - 1].answer(row, choices[-1], values)

    def require_choices(self) -> None:
        if not self.moves:
            raise InputError(
                f"the {self.name} task's learner makes no choices, so there is nothing to fit. "
                "Use a choice task: see `reward-lab list`."
            )

    def __reduce__(self) -> tuple[Callable[[str], object], tuple[str]]:
        # Sent to the app's worker process by name: kernels cannot be pickled.
        return pkgutil.resolve_name, (
            f"reward_lab.engine.tasks.{self.name.replace('-', '_')}:TASK",
        )
