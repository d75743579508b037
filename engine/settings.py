"""The immutable value that every computation starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from reward_lab.engine.dataset import Dataset, Scale
from reward_lab.engine.errors import InputError, located, shown
from reward_lab.engine.model import Model, Setting, Task
from reward_lab.engine.parameters import Parameter, Range, Values, checked_number, find
from reward_lab.engine.priors import Prior
from reward_lab.engine.schedules import MAX_TRIALS

SEEDS = (0, 2**32 - 1)


@dataclass(frozen=True)
class Setup:
    model: Model
    task: Task
    values: Values = field(default_factory=dict)  # only those that were set
    seed: int = 1
    bounds: Mapping[str, Range] = field(default_factory=dict)
    priors: Mapping[str, Prior] = field(default_factory=dict)
    ranges: Mapping[str, Range] = field(default_factory=dict)  # what `recover` draws from

    def __post_init__(self) -> None:
        if self.trials > MAX_TRIALS:
            raise InputError(f"the task has {self.trials:,} trials; the limit is {MAX_TRIALS:,}.")

    @property
    def trials(self) -> int:
        return self.model.length(self.task)

    def scale(self, data: Dataset | None = None) -> Scale:
        return data.scale if data else self.model.scale(self.task)

    def resolved(self, scale: Scale) -> dict[str, float]:
        """Every parameter's value, with defaults for those that were not set."""
        return {
            p.name: float(self.values.get(p.name, scale.midpoint if p.default is None else p.default))
            for p in self.model.parameters
        }

    def bounds_of(self, parameter: Parameter, scale: Scale) -> Range:
        usual = tuple(scale) if parameter.default is None else parameter.bounds or parameter.valid
        low, high = self.bounds.get(parameter.name, usual)
        return float(low), float(high)

    def prior_of(self, parameter: Parameter, scale: Scale) -> Prior:
        usual = parameter.prior.scaled(scale.span**parameter.reward_power)
        return self.priors.get(parameter.name, usual)

    def with_values(self, changes: Mapping[str, object]) -> "Setup":
        return replace(self, values={**self.values, **checked_values(self.model, changes)})

    def with_task(self, changes: Mapping[str, object]) -> "Setup":
        checked = {}
        for name, value in changes.items():
            with located(name):
                checked[name] = _checked_setting(self.model.settings[name], value)
        return replace(self, task={**self.task, **checked})

    def with_seed(self, seed: object) -> "Setup":
        with located("seed"):
            return replace(self, seed=int(checked_number(seed, SEEDS, integer=True)))


def default_task(model: Model) -> dict[str, object]:
    return {name: setting.default for name, setting in model.settings.items()}


def checked_values(model: Model, given: Mapping[str, object]) -> dict[str, float]:
    """Valid values under their full names, from any spelling."""
    values = {}
    for name, value in given.items():
        parameter = find(model.parameters, name)
        with located(name):
            values[parameter.name] = parameter.checked(value)
    return values


def _checked_setting(setting: Setting, value: object) -> object:
    def number(item: object) -> float:
        checked = checked_number(item, setting.valid, setting.integer)
        return int(checked) if setting.integer else checked

    if isinstance(setting.default, bool):
        if value not in (True, False):
            raise InputError(f"found {shown(value)}; allowed is true or false.")
        return bool(value)
    if not isinstance(setting.default, tuple):
        return number(value)
    items = value if isinstance(value, list | tuple) else [value]
    if not items:
        raise InputError(f"found an empty list; allowed is a list such as {list(setting.default)}.")
    return tuple(map(number, items))
