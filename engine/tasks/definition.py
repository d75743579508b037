"""A task's definition is all that its file holds. docs/tasks.md describes each key."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from reward_lab.engine.core.parameters import Range
from reward_lab.engine.equations.locating import located_in
from reward_lab.engine.equations.parse import MEASURES, WORLD_START, WORLD_TRIAL

DEFAULT_TRIALS = 100
# A number, true or false, a list of numbers, or a list of such lists.
SettingValue: TypeAlias = float | tuple[float, ...] | tuple[tuple[float, ...], ...]


class Setting(NamedTuple):
    """One of the [settings]."""

    name: str
    default: SettingValue
    valid: Range | None = None
    step: float | None = None
    help: str = ""


class Shown(NamedTuple):
    """One of the names under [shows]. It has labels, or else it is any number."""

    name: str
    labels: tuple[str, ...] = ()
    about: str = ""


class DeclaredMeasure(NamedTuple):
    """One of the [measures]."""

    name: str
    value: str
    when: str = ""
    by: tuple[str, ...] = ()
    label: str = ""
    labels: tuple[str, ...] = ()  # of the first `by`, whose values are then 0, 1, …


@dataclass(frozen=True, kw_only=True)
class TaskDefinition:
    """A task that is written as equations."""

    name: str
    title: str
    actions: tuple[str, ...]  # their labels
    trial: str
    start: str = ""
    rewards: Range = (0, 1)
    offers: str = ""
    settings: tuple[Setting, ...] = ()
    shows: tuple[Shown, ...] = ()
    measures: tuple[DeclaredMeasure, ...] = ()
    layouts: tuple[tuple[tuple[str, str], ...], ...] = ()  # each column's name and formula
    learners: tuple[str, ...] = ()  # the built-in ones that it has unless others are named
    about: str = ""
    instructions: str = ""  # for a person who plays it
    # The names whose labels a player must not see. With None, the game judges by the labels.
    masked: tuple[str, ...] | None = None
    builtin: bool = False
    # The name and the text of the file that it was read from.
    source: tuple[str, str] = field(default=("", ""), compare=False, repr=False)

    def labels(self, name: str) -> tuple[str, ...]:
        """Return the labels of the action or of a shown name. Any other number has none."""
        if name == "action":
            return self.actions
        return next((shown.labels for shown in self.shows if shown.name == name), ())

    def locating(self, occasion: str = "") -> AbstractContextManager[None]:
        """Give any EquationError raised inside its line and column in the task's file."""
        texts: dict[str, tuple[str, ...]] = {
            WORLD_START: (self.start,),
            WORLD_TRIAL: (self.trial,),
            "offers": (self.offers,),
        }
        for measure in self.measures:
            section = f"{MEASURES}.{measure.name}"
            texts[f"{section}.value"], texts[f"{section}.when"] = (measure.value,), (measure.when,)
            texts[f"{section}.by"] = measure.by
        return located_in(self.source, texts, occasion)
