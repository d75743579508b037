"""The immutable value that every computation starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from reward_lab.engine.dataset import Dataset, Scale
from reward_lab.engine.errors import InputError, located, unknown
from reward_lab.engine.model import Model, Task
from reward_lab.engine.parameters import Parameter, Range, Values, checked_number, find
from reward_lab.engine.priors import Prior
from reward_lab.engine.schedules import MAX_TRIALS, Phase

SEEDS = (0, 2**32 - 1)


@dataclass(frozen=True)
class Setup:
    model: Model
    task: Task
    values: Values  # without those that are left to follow the reward scale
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

    @property
    def design(self) -> "Setup":
        """All that decides the random draws: everything but the parameters' values."""
        return replace(self, values={})

    def scale(self, data: Dataset | None = None) -> Scale:
        return data.scale if data else self.model.scale(self.task)

    def resolved(self, scale: Scale) -> dict[str, float]:
        """Every parameter's value."""
        return {p.name: self.values.get(p.name, scale.midpoint) for p in self.model.parameters}

    def notes(self, data: Dataset | None) -> list[str]:
        """Which value was used for each parameter that belongs on the reward scale."""
        scale = self.scale(data)
        return [
            f"{p.name} is {self.resolved(scale)[p.name]:g} "
            f"({'as set' if p.name in self.values else f'the midpoint of {scale}'})."
            for p in self.model.parameters
            if p.default is None
        ]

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
            if name not in self.model.settings:
                raise unknown("task setting", name, self.model.settings)
            with located(name):
                checked[name] = self.model.settings[name].checked(value)
        return replace(self, task={**self.task, **checked})

    def with_seed(self, seed: object) -> "Setup":
        with located("seed"):
            return replace(self, seed=int(checked_number(seed, SEEDS, integer=True)))


def default_setup(model: Model, phases: Sequence[Phase] = ()) -> Setup:
    task: dict[str, object] = {name: setting.default for name, setting in model.settings.items()}
    if model.scheduled:
        task["phases"] = tuple(phases)
    return Setup(model, task, model.defaults)


def checked_values(model: Model, given: Mapping[str, object]) -> dict[str, float]:
    """Valid values under their full names, from any spelling."""
    values = {}
    for name, value in given.items():
        parameter = find(model.parameters, name)
        with located(name):
            values[parameter.name] = parameter.checked(value)
    return values
