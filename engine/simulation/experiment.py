"""An experiment: the immutable value that every computation starts from."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Scale, input_field, record
from reward_lab.engine.core.errors import InputError, listed, located, shown, unknown
from reward_lab.engine.core.parameters import (
    Parameter,
    Range,
    Values,
    checked_number,
    clipped,
    find_all,
)
from reward_lab.engine.core.priors import Exponential, Prior
from reward_lab.engine.simulation.learner import NO_LEARNING, Learner, Variant
from reward_lab.engine.simulation.model import Model, inputs_of, parameters_of
from reward_lab.engine.tasks.schedules import MAX_TRIALS, Design
from reward_lab.engine.tasks.task import Outcome, Settings, Task

SEEDS = (0, 2**32 - 1)
MAX_LEARNERS = 12
MAX_DESIGNS = 6
MAX_TIME_STEPS = 5_000_000  # in one agent's run
Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Experiment:
    """A task, its settings, the learners on it, and their parameters' values.

    Among several learners, a parameter's name has its learner's as a prefix, as in `wm.phi`.
    """

    task: Task
    learners: tuple[Learner, ...]
    settings: Settings
    values: Values  # a starting value that nobody set is absent, as it follows the reward scale
    seed: int = 1
    # These are a scenario's [bounds], [priors] and [recover]. They override the learners' own.
    bounds: Mapping[str, Range] = field(default_factory=dict)
    priors: Mapping[str, Prior] = field(default_factory=dict)
    recovery_ranges: Mapping[str, Range | Exponential] = field(default_factory=dict)
    # The task's usual learners and its baseline, which any other learner is compared with.
    builtins: tuple[Learner, ...] = field(default=(), compare=False, repr=False)
    set_by_user: frozenset[str] = field(default=frozenset(), compare=False)  # names of values
    freed: frozenset[str] = frozenset()  # what a fit estimates although its file says not to
    # Where several designs are compared, the one at `design_index` is in force. Its phases are
    # those in `settings`, which may have been changed since.
    compared: tuple[Design, ...] = ()
    design_index: int = 0

    def __post_init__(self) -> None:
        if self.task.configured:
            object.__setattr__(self, "task", self.task.configured(self.settings))
        if self.trials > MAX_TRIALS:
            raise InputError(f"the task has {self.trials:,} trials; the limit is {MAX_TRIALS:,}.")
        if self.steps > MAX_TIME_STEPS:
            raise InputError(
                f"the trials have {self.steps:,} time steps in all; the limit is "
                f"{MAX_TIME_STEPS:,}. Use fewer trials, or a shorter duration."
            )

    # The task.

    @property
    def trials(self) -> int:
        return self.task.length(self.settings)

    @property
    def steps(self) -> int:
        """The time steps of all the trials, if any learner takes them, or else the trials."""
        timing = self.task.timing(self.settings)
        is_timed = any(learner.step.strip() for learner in self.learners)
        return self.trials * timing.steps if timing and is_timed else self.trials

    @property
    def design(self) -> object:
        """A value that is equal for two experiments when their random draws are the same."""
        return self.task, self.settings, self.seed, self.input_draws, self.scale()

    def scale(self, data: Dataset | None = None) -> Scale:
        """Return the data's reward scale, or with no data the task's."""
        return data.scale if data else self.task.scale({**self.values, **self.settings})

    @property
    def inputs(self) -> tuple[str, ...]:
        """The further data columns that the learners read."""
        return tuple(self.input_draws)

    @property
    def input_draws(self) -> dict[str, tuple[float, ...]]:
        """The values that a simulation draws for each input. An earlier learner's take priority."""
        draws: dict[str, tuple[float, ...]] = {}
        for learner in reversed(self.learners):
            draws |= inputs_of(self.task, learner)
        return draws

    @functools.cached_property
    def row(self) -> np.dtype[np.void]:
        """The type of a trial's record: the task's fields, and `input_field(name)` for inputs."""
        tasks_fields = {name: self.task.row[name] for name in self.task.row.names or ()}
        for name in self.task.reading_rules.per_action:  # data can bring more actions than usual
            cells = max(*tasks_fields[name].shape, self.task.options(self.settings))
            tasks_fields[name] = np.dtype((tasks_fields[name].base, (cells,)))
        return record(**tasks_fields, **{input_field(name): "f8" for name in self.inputs})

    @functools.cached_property
    def measures(self) -> tuple[str, ...]:
        """The names of the task's measures, for each cue and each learner."""
        cues = self.task.cues(self.settings) or [""]
        names = dict.fromkeys(name.format(cue) for name in self.task.measures for cue in cues)
        if not self.prefixes:
            return tuple(names)
        return tuple(f"{prefix}_{name}" for name in names for prefix in self.prefixes)

    @functools.cached_property
    def outcomes(self) -> Mapping[str, Outcome]:
        """The task's outcomes by name, for each cue and each learner."""
        outcomes = {}
        for template, outcome in self.task.outcomes.items():
            for cue in self.task.cues(self.settings) or [""]:
                name, label = template.format(cue), outcome.label.format(cue)
                weights = {measure.format(cue): x for measure, x in outcome.weights.items()}
                if not self.prefixes:
                    outcomes[name] = Outcome(label, weights)
                    continue
                for learner in self.learners:
                    outcomes[f"{learner.name}_{name}"] = Outcome(
                        f"{learner.title}: {label[0].lower()}{label[1:]}",
                        {f"{learner.name}_{measure}": x for measure, x in weights.items()},
                        learner.name,
                    )
        return outcomes

    @property
    def designs(self) -> tuple[Design, ...]:
        """Every design that is compared, or else the only one."""
        designs = list(self.compared or [Design("", ())])
        name, _ = designs[self.design_index]
        designs[self.design_index] = Design(name, self.settings.get("phases", ()))
        return tuple(designs)

    def with_designs(self, designs: Sequence[Design], index: int = 0) -> "Experiment":
        """Return the experiment that compares these designs, with the one at `index` in force."""
        labels = [design.label for design in designs]
        if not 1 <= len(labels) <= MAX_DESIGNS:
            raise InputError(f"found {len(labels)} designs; allowed are 1 to {MAX_DESIGNS}.")
        if twice := [label for label in labels if labels.count(label) > 1]:
            raise InputError(f"the design {shown(twice[0])} is given twice.")
        compared = tuple(designs) if len(designs) > 1 else ()
        settings = {**self.settings, "phases": designs[index].phases}
        return replace(self, settings=settings, compared=compared, design_index=index)

    def one_per_design(self) -> dict[str, "Experiment"]:
        """Return, by its label, each design as it would run alone. An only design's label is ""."""
        if not self.compared:
            return {"": self}
        return {design.label: self.with_designs([design]) for design in self.designs}

    # The learners.

    @property
    def learner(self) -> Learner:
        """The first learner."""
        return self.learners[0]

    @property
    def prefixes(self) -> tuple[str, ...]:
        """The learners' names if there are several. A learner that is alone has no prefix."""
        if len(self.learners) == 1:
            return ()
        return tuple(learner.name for learner in self.learners)

    def model(self, data: Dataset | None = None, index: int = 0) -> Model:
        """Return one learner on the data's reward scale and options, or else on the task's."""
        options = data.options if data and data.options else self.task.options(self.settings)
        parameters = self._parameters_by_learner[index]
        learner, has_offers = self.learners[index], bool(data and data.has_offers)
        timing = self.task.timing(self.settings)
        return Model(self.task, learner, self.scale(data), options, parameters, has_offers, timing)

    def models(self, data: Dataset | None = None) -> list[Model]:
        return [self.model(data, index) for index in range(len(self.learners))]

    def one_per_learner(self) -> list["Experiment"]:
        """Return one experiment for each learner. They all have the same random draws."""
        if len(self.learners) == 1:
            return [self]
        return [
            self._handed_to((self._with_all_inputs(learner),), keep_defaults=True, by_name=False)
            for learner in self.learners
        ]

    def baseline(self) -> "Experiment":
        """Return the experiment of `no-learning`: the learner's own variant, or else the task's."""
        self.task.require_choices()
        learner, variant = next(
            (learner, variant)
            for learner in (*self.learners, *self.builtins)
            for variant in learner.variants
            if variant.name == NO_LEARNING
        )
        non_learner = replace(self._with_all_inputs(learner), variants=(variant,))
        is_own = learner in self.learners
        baseline = self._handed_to((non_learner,), keep_defaults=is_own, by_name=False)
        return replace(baseline, freed=frozenset())

    def _with_all_inputs(self, learner: Learner) -> Learner:
        """A learner must declare the others' inputs too, if it is to read the same rows."""
        return replace(learner, inputs=self.input_draws) if self.inputs else learner

    @property
    def variants(self) -> dict[str, tuple[int, Variant]]:
        """Each variant but `no-learning` by name, with the index of its learner.

        A name that two learners share gets its learner's as a prefix.
        """
        names = [variant.name for learner in self.learners for variant in learner.variants]
        found = {}
        for index, learner in enumerate(self.learners):
            for variant in learner.variants:
                if variant.name == NO_LEARNING:
                    continue
                is_shared = names.count(variant.name) > 1
                name = f"{learner.name}.{variant.name}" if is_shared else variant.name
                found[name] = index, replace(variant, name=name)
        return found

    def variant(self, name: str | None = None) -> Variant:
        """Return the first learner's variant of that name, or its default one."""
        self.task.require_choices()
        return self.learner.variant(name)

    # The parameters.

    @functools.cached_property
    def _parameters_by_learner(self) -> list[tuple[Parameter, ...]]:
        """For each learner, its parameters and the task's, under their names in this experiment."""

        def named(parameter: Parameter, learner: Learner) -> Parameter:
            if self.prefixes and parameter in learner.parameters:
                name = f"{learner.name}.{parameter.name}"
                parameter = replace(parameter, name=name, prefix=learner.name)
            return replace(parameter, fitted=True) if parameter.name in self.freed else parameter

        return [
            tuple(named(parameter, learner) for parameter in parameters_of(self.task, learner))
            for learner in self.learners
        ]

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """Every learner's parameters, and then the task's."""
        by_name = {p.name: p for own in self._parameters_by_learner for p in own}
        return tuple(sorted(by_name.values(), key=lambda p: p in self.task.parameters))

    @property
    def defaults(self) -> dict[str, float]:
        return {p.name: float(p.default) for p in self.parameters if p.default is not None}

    def all_values(self, scale: Scale) -> dict[str, float]:
        """Return every parameter's value. A starting value that is not set is the midpoint."""
        return {p.name: self.values.get(p.name, scale.midpoint) for p in self.parameters}

    def notes(self, data: Dataset | None) -> list[str]:
        """Return sentences that give each starting value, and say whether it was assumed."""
        scale = self.scale(data)
        if scale.midpoint == (scale.low + scale.high) / 2:
            assumption = f"assumed: the midpoint of {scale}"
        else:
            assumption = f"assumed: the neutral point of rewards of {scale}"
        held = [p for p in self.parameters if p.default is None and p.name not in self.freed]
        # Where every learner has the same value, one sentence does for them all.
        are_alike = len({self.values.get(p.name) for p in held}) == 1
        sentences = []
        for parameter in held:
            name = parameter.own_name if are_alike else parameter.name
            if parameter.name in self.values:
                sentences.append(f"{name} is {self.values[parameter.name]:g} (as set).")
            else:
                sentences.append(f"{name} is {scale.midpoint:g} ({assumption}).")
        if self.inputs and not data:
            sentences.append(drawn_inputs_note(self.inputs))
        return list(dict.fromkeys(sentences))

    def slider_ends(self, parameter: Parameter, scale: Scale) -> Range:
        """Return the ends of a parameter's slider, in the unit of these rewards."""
        low, high = parameter.slider_range
        if parameter.name in self.bounds:
            low, high = self.bounds[parameter.name]
        elif parameter.default is None and not parameter.bounds:
            low, high = (clipped(end, parameter.valid) for end in (scale.low, scale.high))
        else:
            unit = scale.span**parameter.reward_power
            low, high = (clipped(end * unit, parameter.valid) for end in (low, high))
        return float(low), float(high)

    def stated_bounds(self, parameter: Parameter, scale: Scale) -> Range | None:
        """Return a fit's bounds if the scenario or the learner's file gives finite ones."""
        if parameter.name in self.bounds or parameter.bounds:
            return self.slider_ends(parameter, scale)
        if parameter.is_endless or parameter.range_is_assumed:
            return None
        return parameter.valid

    def stated_prior(self, parameter: Parameter, scale: Scale) -> Prior | None:
        """Return the scenario's prior, or else the learner's in the unit of these rewards."""
        if parameter.name in self.priors:
            return self.priors[parameter.name]
        if parameter.prior:
            return parameter.prior.scaled(scale.span**parameter.reward_power)
        return None

    # Changed copies.

    def with_values(self, changes: Mapping[str, object]) -> "Experiment":
        values = checked_values(self, changes)
        return replace(
            self, values={**self.values, **values}, set_by_user=self.set_by_user.union(values)
        )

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
        checked, values = {}, dict(self.values)
        for name, value in changes.items():
            if name not in (*self.task.settings, *self.task.sliders):
                raise unknown("task setting", name, [*self.task.settings, *self.task.sliders])
            with located(name):
                if slider := self.task.sliders.get(name):
                    values[slider.name] = slider.checked(value)
                else:
                    checked[name] = self.task.settings[name].checked(value)
        return replace(self, settings={**self.settings, **checked}, values=values)

    def with_seed(self, seed: object) -> "Experiment":
        with located("seed"):
            return replace(self, seed=int(checked_number(seed, SEEDS, integer=True)))

    def with_learners(self, learners: Sequence[Learner]) -> "Experiment":
        """Return the experiment with other learners, whose equations are checked.

        Whatever was set for a parameter passes to its `successors`.
        """
        names = [learner.name for learner in learners]
        if not 1 <= len(names) <= MAX_LEARNERS:
            raise InputError(f"found {len(names)} learners; allowed are 1 to {MAX_LEARNERS}.")
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two learners are called {shown(twice[0])}. Rename one of the files.")
        was_alone = len(self.learners) == 1
        changed = self._handed_to(tuple(learners), keep_defaults=False, by_name=was_alone)
        for model in (m for alone in changed.one_per_design().values() for m in alone.models()):
            try:  # building the program raises for any mistake in the equations
                model.program("generate" if self.task.choice_stages else "replay")
            except InputError as error:
                learner = model.learner
                if learner.is_written_for(self.task.name) or not learner.origin:
                    raise
                raise InputError(
                    f"{learner.origin} is a learner for the task {learner.task}, and does not run "
                    f"on {self.task.name}. {error}"
                ) from None
        return changed

    def _handed_to(
        self, learners: tuple[Learner, ...], keep_defaults: bool, by_name: bool
    ) -> "Experiment":
        """Return the experiment with other learners, who inherit what was set for the old ones.

        A value that is still the old default is inherited only with `keep_defaults`.
        """
        new = Experiment(self.task, learners, self.settings, {}, self.seed, builtins=self.builtins)
        staying = {learner.name for learner in learners}
        predecessors = {}
        # The parameters of a learner that stays come last, so that they take priority.
        for old in sorted(self.parameters, key=lambda p: p.owner in staying):
            for successor in successors(old, new.parameters, by_name):
                predecessors[successor.name] = old

        def inherited(entries: Mapping[str, Entry]) -> dict[str, Entry]:
            pairs = predecessors.items()
            return {name: entries[old.name] for name, old in pairs if old.name in entries}

        values = {
            name: value
            for name, value in inherited(self.values).items()
            if keep_defaults or value != predecessors[name].default
        }
        return replace(
            new,
            compared=self.compared,
            design_index=self.design_index,
            values=new.defaults | values,
            bounds=inherited(self.bounds),
            priors=inherited(self.priors),
            recovery_ranges=inherited(self.recovery_ranges),
            set_by_user=frozenset(
                name for name in values if predecessors[name].name in self.set_by_user
            ),
            freed=frozenset(name for name, old in predecessors.items() if old.name in self.freed),
        )


def drawn_inputs_note(inputs: Sequence[str]) -> str:
    """Return the sentence that says that a simulation's inputs mean nothing to its task."""
    return (
        f"The task does not give {listed(inputs)}: simulations draw from the learner's [inputs] at "
        "random, and no reward depends on them. To make them matter, write a task file that shows "
        "them (see `reward-lab show go-no-go`)."
    )


def successors(old: Parameter, parameters: Sequence[Parameter], by_name: bool) -> list[Parameter]:
    """Return those with the old one's name and range: in its learner or, `by_name`, in any."""
    return [
        new
        for new in parameters
        if (new.own_name, new.valid, new.integer) == (old.own_name, old.valid, old.integer)
        and (by_name or new.owner == old.owner)
    ]


def default_experiment(
    task: Task,
    learners: Sequence[Learner],
    phases: Sequence[object] = (),
    builtins: Sequence[Learner] = (),
) -> Experiment:
    """Return these learners on a task, with every setting and parameter at its default."""
    settings: dict[str, object] = {name: setting.default for name, setting in task.settings.items()}
    if task.scheduled:
        settings["phases"] = tuple(phases)
    return Experiment(task, (), settings, {}, builtins=tuple(builtins)).with_learners(learners)


def checked_values(experiment: Experiment, given: Mapping[str, object]) -> dict[str, float]:
    """Return valid values under their full names, from names in any spelling."""
    values = {}
    for name, value in given.items():
        for parameter in find_all(experiment.parameters, name):
            with located(name):
                values[parameter.name] = parameter.checked(value)
    return values
