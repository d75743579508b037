"""The immutable value that every computation starts from."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Scale, input_field, record
from reward_lab.engine.core.errors import InputError, located, shown, unknown
from reward_lab.engine.core.parameters import Parameter, Range, Values, checked_number, find_all
from reward_lab.engine.core.priors import Exponential, Prior
from reward_lab.engine.simulation.learner import NO_LEARNING, Learner, Variant
from reward_lab.engine.simulation.model import Model, parameters_of
from reward_lab.engine.simulation.typed_parameters import with_assumptions
from reward_lab.engine.tasks.schedules import MAX_TRIALS
from reward_lab.engine.tasks.task import Outcome, Settings, Task

SEEDS = (0, 2**32 - 1)
MAX_LEARNERS = 12
Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Experiment:
    """A task, its settings, and the learners on it. Among several, a parameter is `wm.phi`."""

    task: Task
    learners: tuple[Learner, ...]
    settings: Settings
    values: Values  # without those that are left to follow the reward scale
    seed: int = 1
    bounds: Mapping[str, Range] = field(default_factory=dict)
    priors: Mapping[str, Prior] = field(default_factory=dict)
    ranges: Mapping[str, Range | Exponential] = field(default_factory=dict)  # for `recover`
    # The task's usual learner and its baseline, which others are modelled on and compared with.
    builtins: tuple[Learner, ...] = field(default=(), compare=False, repr=False)
    chosen: frozenset[str] = field(default=frozenset(), compare=False)  # values that someone set
    freed: frozenset[str] = frozenset()  # what a fit estimates although its file says not to

    def __post_init__(self) -> None:
        if self.trials > MAX_TRIALS:
            raise InputError(f"the task has {self.trials:,} trials; the limit is {MAX_TRIALS:,}.")

    @property
    def trials(self) -> int:
        return self.task.length(self.settings)

    @property
    def design(self) -> object:
        """All that decides the random draws."""
        return self.task, self.settings, self.seed, self.input_draws

    @property
    def learner(self) -> Learner:
        """The first."""
        return self.learners[0]

    @functools.cached_property
    def _named(self) -> list[tuple[Parameter, ...]]:
        """Each learner's parameters, and the task's, under their names here."""

        def named(learner: Learner) -> Iterator[Parameter]:
            declared, options = parameters_of(self.task, learner), self.task.options(self.settings)
            model = Model(self.task, learner, Scale(), options, declared)
            for index, p in enumerate(with_assumptions(model, self.builtins)):
                is_prefixed = len(self.learners) > 1 and index < len(learner.parameters)
                own = p
                if is_prefixed:
                    own = replace(p, name=f"{learner.name}.{p.name}", prefix=learner.name)
                yield replace(own, fitted=True) if own.name in self.freed else own

        return [tuple(named(learner)) for learner in self.learners]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        every = {parameter.name: parameter for own in self._named for parameter in own}
        return tuple(sorted(every.values(), key=lambda p: p in self.task.parameters))

    @property
    def defaults(self) -> dict[str, float]:
        return {p.name: float(p.default) for p in self.parameters if p.default is not None}

    @property
    def prefixes(self) -> tuple[str, ...]:
        return tuple(learner.name for learner in self.learners if len(self.learners) > 1)

    @functools.cached_property
    def measures(self) -> tuple[str, ...]:
        cues = self.task.cues(self.settings) or [""]
        names = dict.fromkeys(name.format(cue) for name in self.task.measures for cue in cues)
        return tuple(
            f"{group}_" * bool(group) + n for n in names for group in self.prefixes or [""]
        )

    @functools.cached_property
    def outcomes(self) -> Mapping[str, Outcome]:
        outcomes, several = {}, len(self.learners) > 1
        for name, (label, weights, _) in self.task.outcomes.items():
            for cue in self.task.cues(self.settings) or [""]:
                for learner in self.learners:
                    prefix, said = f"{learner.name}_" * several, label.format(cue)
                    outcomes[prefix + name.format(cue)] = Outcome(
                        f"{learner.title}: {said[0].lower()}{said[1:]}" if several else said,
                        {prefix + measure.format(cue): x for measure, x in weights.items()},
                        learner.name * several,
                    )
        return outcomes

    @property
    def inputs(self) -> tuple[str, ...]:
        """The further data columns that the learners read."""
        return tuple(self.input_draws)

    @property
    def input_draws(self) -> dict[str, tuple[float, ...]]:
        return {name: draws for one in self.learners[::-1] for name, draws in one.inputs.items()}

    @functools.cached_property
    def row(self) -> np.dtype[np.void]:
        """The task's trial record, and a field `input_field(name)` for each input."""
        own = {name: self.task.row[name] for name in self.task.row.names or ()}
        return record(**own, **{input_field(name): "f8" for name in self.inputs})

    def model(self, data: Dataset | None = None, index: int = 0) -> Model:
        """One learner, on the data's reward scale and options, or else the task's."""
        options = (data and data.options) or self.task.options(self.settings)
        return Model(self.task, self.learners[index], self.scale(data), options, self._named[index])

    def models(self, data: Dataset | None = None) -> list[Model]:
        return [self.model(data, index) for index in range(len(self.learners))]

    def apart(self) -> list["Experiment"]:
        """One experiment for each learner, on the same draws."""
        if len(self.learners) == 1:
            return [self]
        return [self._with((self._reading_inputs(learner),), True) for learner in self.learners]

    def baseline(self) -> "Experiment":
        """With biases only: the learner's own `no-learning` variant, or else the task's."""
        self.task.require_choices()
        learners = (*self.learners, *self.builtins)
        learner, variant = next(
            (one, v) for one in learners for v in one.variants if v.name == NO_LEARNING
        )
        null = replace(self._reading_inputs(learner), variants=(variant,))
        baseline = self._with((null,), learner in self.learners, by_name=False)
        return replace(baseline, freed=frozenset())

    def _reading_inputs(self, learner: Learner) -> Learner:
        return replace(learner, inputs=self.input_draws) if self.inputs else learner

    def with_learners(self, learners: Sequence[Learner]) -> "Experiment":
        """What was set for a parameter passes to one of the same name."""
        names = [learner.name for learner in learners]
        if not 1 <= len(names) <= MAX_LEARNERS:
            raise InputError(f"found {len(names)} learners; allowed are 1 to {MAX_LEARNERS}.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two learners are called {shown(twice[0])}. Rename one of the files.")
        for learner in learners:
            if learner.task != self.task.name:
                raise InputError(
                    f"{learner.origin or learner.name} is a learner for the task {learner.task}, "
                    f"and this scenario's task is {self.task.name}."
                )
        changed = self._with(tuple(learners), False)
        for model in changed.models():
            model.program("generate" if self.task.moves else "replay")
        return changed

    def _with(
        self, learners: tuple[Learner, ...], keep_all: bool, by_name: bool = True
    ) -> "Experiment":
        new = Experiment(self.task, learners, self.settings, {}, self.seed, builtins=self.builtins)
        sources = {}
        for old in sorted(self.parameters, key=lambda p: p.owner in [x.name for x in learners]):
            for successor in successors(old, new.parameters, by_name and len(self.learners) == 1):
                sources[successor.name] = old

        def carried(entries: Mapping[str, Entry]) -> dict[str, Entry]:
            return {name: entries[old.name] for name, old in sources.items() if old.name in entries}

        values = {
            name: value
            for name, value in carried(self.values).items()
            if keep_all or value != sources[name].default
        }
        return replace(
            new,
            values=new.defaults | values,
            bounds=carried(self.bounds),
            priors=carried(self.priors),
            ranges=carried(self.ranges),
            chosen=frozenset(n for n in values if sources[n].name in self.chosen),
            freed=frozenset(name for name, old in sources.items() if old.name in self.freed),
        )

    @property
    def variants(self) -> dict[str, tuple[int, Variant]]:
        """All but `no-learning`, with their learners' places. A shared name gets a prefix."""
        pairs = [(i, v) for i, one in enumerate(self.learners) for v in one.variants]
        names, found = [variant.name for _, variant in pairs], {}
        for place, variant in pairs:
            name = f"{self.learners[place].name}." * (names.count(variant.name) > 1) + variant.name
            if variant.name != NO_LEARNING:
                found[name] = place, replace(variant, name=name)
        return found

    def variant(self, name: str | None = None) -> Variant:
        self.task.require_choices()
        return self.learner.variant(name)

    def scale(self, data: Dataset | None = None) -> Scale:
        return data.scale if data else self.task.scale(self.settings)

    def resolved(self, scale: Scale) -> dict[str, float]:
        """Every parameter's value."""
        return {p.name: self.values.get(p.name, scale.midpoint) for p in self.parameters}

    def notes(self, data: Dataset | None) -> list[str]:
        """Return sentences that give each starting value, and say whether it was assumed."""
        scale = self.scale(data)
        if scale.midpoint == (scale.low + scale.high) / 2:
            assumption = f"assumed: the midpoint of {scale}"
        else:
            assumption = f"assumed: the neutral point of rewards of {scale}"
        starting_values = [
            p for p in self.parameters if p.default is None and p.name not in self.freed
        ]
        any_is_set = any(p.name in self.values for p in starting_values)
        sentences = []
        for parameter in starting_values:
            # Where every learner has the same assumed value, one sentence does for them all.
            name = parameter.name if any_is_set else parameter.own_name
            if parameter.name in self.values:
                sentences.append(f"{name} is {self.values[parameter.name]:g} (as set).")
            else:
                sentences.append(f"{name} is {scale.midpoint:g} ({assumption}).")
        return list(dict.fromkeys(sentences))

    def bounds_of(self, parameter: Parameter, scale: Scale) -> Range:
        """The scenario's own, or else the learner's in the rewards' unit."""
        low, high = parameter.bounds or parameter.valid
        unit = scale.span**parameter.reward_power
        ends = [low * unit, high * unit]
        if parameter.has_implied_unit:  # they may have been written for these very rewards
            ends += [low, high]
        usual = max(min(ends), parameter.valid[0]), min(max(ends), parameter.valid[1])
        low, high = self.bounds.get(parameter.name, scale if parameter.default is None else usual)
        return float(low), float(high)

    def prior_of(self, parameter: Parameter, scale: Scale) -> Prior:
        usual = parameter.prior.scaled(scale.span**parameter.reward_power)
        return self.priors.get(parameter.name, usual)

    def with_values(self, changes: Mapping[str, object]) -> "Experiment":
        values = checked_values(self, changes)
        return replace(self, values={**self.values, **values}, chosen=self.chosen.union(values))

    def with_free(self, names: Sequence[str]) -> "Experiment":
        """Return the experiment in which a fit also estimates these parameters, such as q_init."""
        freed = set(self.freed)
        for name in names:
            for parameter in find_all(self.parameters, name):
                if parameter in self.task.parameters:
                    raise InputError(
                        f"{parameter.name} belongs to the task, so a fit cannot estimate it."
                    )
                freed.add(parameter.name)
        return replace(self, freed=frozenset(freed))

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


def successors(old: Parameter, parameters: Sequence[Parameter], by_name: bool) -> list[Parameter]:
    """The same parameter of the same learner or, `by_name`, of any."""

    def identity(p: Parameter) -> tuple[object, ...]:
        return p.name.removeprefix(f"{p.prefix}."), p.valid, p.integer

    return [
        p for p in parameters if identity(p) == identity(old) and (by_name or p.owner == old.owner)
    ]


def default_experiment(
    task: Task,
    learners: Sequence[Learner],
    phases: Sequence[object] = (),
    builtins: Sequence[Learner] = (),
) -> Experiment:
    settings: dict[str, object] = {name: setting.default for name, setting in task.settings.items()}
    if task.scheduled:
        settings["phases"] = tuple(phases)
    return Experiment(task, (), settings, {}, builtins=tuple(builtins)).with_learners(learners)


def checked_values(experiment: Experiment, given: Mapping[str, object]) -> dict[str, float]:
    """Valid values under their full names, from any spelling."""
    values = {}
    for name, value in given.items():
        for parameter in find_all(experiment.parameters, name):
            with located(name):
                values[parameter.name] = parameter.checked(value)
    return values
