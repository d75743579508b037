"""The immutable value that every computation starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from reward_lab.engine.dataset import Dataset, Scale
from reward_lab.engine.errors import InputError, located, unknown
from reward_lab.engine.learner import Learner, Variant
from reward_lab.engine.model import Model
from reward_lab.engine.parameters import Parameter, Range, Values, checked_number, find
from reward_lab.engine.priors import Exponential, Prior
from reward_lab.engine.schedules import MAX_TRIALS, Phase
from reward_lab.engine.task import Outcome, Settings, Task

SEEDS = (0, 2**32 - 1)


@dataclass(frozen=True)
class Experiment:
    task: Task
    settings: Settings
    values: Values  # without those that are left to follow the reward scale
    seed: int = 1
    bounds: Mapping[str, Range] = field(default_factory=dict)
    priors: Mapping[str, Prior] = field(default_factory=dict)
    ranges: Mapping[str, Range | Exponential] = field(default_factory=dict)  # for `recover`

    def __post_init__(self) -> None:
        if self.trials > MAX_TRIALS:
            raise InputError(f"the task has {self.trials:,} trials; the limit is {MAX_TRIALS:,}.")

    @property
    def trials(self) -> int:
        return self.task.length(self.settings)

    @property
    def design(self) -> "Experiment":
        """All that decides the random draws: everything but the parameters' values."""
        return replace(self, values={})

    @property
    def learners(self) -> tuple[Learner, ...]:
        task = self.task
        variants, starts = (task.choices.variants, task.choices.starts) if task.choices else ((), 0)
        return (Learner(task.name, task.title, task.parameters, variants, starts),)

    @property
    def learner(self) -> Learner:
        """The first."""
        return self.learners[0]

    def apart(self) -> list["Experiment"]:
        """One experiment for each learner."""
        return [self]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.learner.parameters

    @property
    def defaults(self) -> dict[str, float]:
        return {p.name: float(p.default) for p in self.parameters if p.default is not None}

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(p.group for p in self.parameters if p.group))

    @property
    def measures(self) -> tuple[str, ...]:
        return self.task.measures

    @property
    def outcomes(self) -> Mapping[str, Outcome]:
        return self.task.outcomes

    @property
    def inputs(self) -> tuple[str, ...]:
        """The further data columns that the learners read."""
        return ()

    @property
    def row(self) -> np.dtype[np.void]:
        """The task's trial record, and a field `input_field(name)` for each input."""
        return self.task.row

    def model(self, data: Dataset | None = None) -> Model:
        """The first learner, on the data's reward scale and options, or else the task's."""
        return Model(self.task, self.learner, self.scale(data), data.options if data else 0)

    def variant(self, name: str | None = None) -> Variant:
        self.task.require_choices()
        return self.learner.variant(name)

    def scale(self, data: Dataset | None = None) -> Scale:
        return data.scale if data else self.task.scale(self.settings)

    def resolved(self, scale: Scale) -> dict[str, float]:
        """Every parameter's value."""
        return {p.name: self.values.get(p.name, scale.midpoint) for p in self.parameters}

    def notes(self, data: Dataset | None) -> list[str]:
        """Which value was used for each parameter that belongs on the reward scale."""
        scale = self.scale(data)
        return [
            f"{p.name} is {self.resolved(scale)[p.name]:g} "
            f"({'as set' if p.name in self.values else f'the midpoint of {scale}'})."
            for p in self.parameters
            if p.default is None
        ]

    def bounds_of(self, parameter: Parameter, scale: Scale) -> Range:
        usual = tuple(scale) if parameter.default is None else parameter.bounds or parameter.valid
        low, high = self.bounds.get(parameter.name, usual)
        return float(low), float(high)

    def prior_of(self, parameter: Parameter, scale: Scale) -> Prior:
        usual = parameter.prior.scaled(scale.span**parameter.reward_power)
        return self.priors.get(parameter.name, usual)

    def with_values(self, changes: Mapping[str, object]) -> "Experiment":
        return replace(self, values={**self.values, **checked_values(self, changes)})

    def with_settings(self, changes: Mapping[str, object]) -> "Experiment":
        checked = {}
        for name, value in changes.items():
            if name not in self.task.settings:
                raise unknown("task setting", name, self.task.settings)
            with located(name):
                checked[name] = self.task.settings[name].checked(value)
        return replace(self, settings={**self.settings, **checked})

    def with_seed(self, seed: object) -> "Experiment":
        with located("seed"):
            return replace(self, seed=int(checked_number(seed, SEEDS, integer=True)))


def default_experiment(task: Task, phases: Sequence[Phase] = ()) -> Experiment:
    settings: dict[str, object] = {name: setting.default for name, setting in task.settings.items()}
    if task.scheduled:
        settings["phases"] = tuple(phases)
    experiment = Experiment(task, settings, {})
    return replace(experiment, values=experiment.defaults)


def checked_values(experiment: Experiment, given: Mapping[str, object]) -> dict[str, float]:
    """Valid values under their full names, from any spelling."""
    values = {}
    for name, value in given.items():
        parameter = find(experiment.parameters, name)
        with located(name):
            values[parameter.name] = parameter.checked(value)
    return values
