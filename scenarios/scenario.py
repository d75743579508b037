"""A scenario is the one immutable value that the app shows, and that saving writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from reward_lab.engine.core.dataset import Dataset, Fact
from reward_lab.engine.core.errors import InputError, shown, unknown
from reward_lab.engine.core.parameters import Values, find_all
from reward_lab.engine.data.recipe import Option
from reward_lab.engine.simulation.effects import ClassicEffect
from reward_lab.engine.simulation.experiment import Experiment, successors
from reward_lab.engine.simulation.learner import Learner
from reward_lab.engine.simulation.reading import check_column_name
from reward_lab.engine.simulation.runs import run_one
from reward_lab.engine.tasks.task import Settings, Task
from reward_lab.scenarios.designs import designs_from, in_place_of_own, with_designs
from reward_lab.scenarios.learners.loading import load_learner, with_learners
from reward_lab.scenarios.source import DataSource
from reward_lab.scenarios.view import View


@dataclass(frozen=True)
class Scenario:
    """A scenario is an experiment, with the data that it replays and what of it is on screen."""

    title: str
    experiment: Experiment
    description: str = ""
    presets: Mapping[str, Values] = field(default_factory=dict)
    game: Settings = field(default_factory=dict)  # how the task differs when a person plays it
    source: DataSource = field(default_factory=DataSource)
    view: View = field(default_factory=View)
    effects: tuple[ClassicEffect, ...] = ()  # that its Effects page has beside the built-in ones
    origin: str = field(default="", compare=False)  # a built-in's name, or a file's path

    @property
    def task(self) -> Task:
        return self.experiment.task

    @property
    def truth(self) -> Values | None:
        """Return the simulated person's parameter values, which the sliders do not change."""
        if self.source.simulated is None:
            return None
        return {**self.experiment.defaults, **self.source.simulated}

    def preset(self, name: str) -> Values:
        if name.lower() not in self.presets:
            raise unknown("preset", name, self.presets)
        return self.presets[name.lower()]

    def with_values(self, values: Mapping[str, object]) -> "Scenario":
        return replace(self, experiment=self.experiment.with_values(values))

    def with_learners(self, learners: Sequence[Learner | str | Path]) -> "Scenario":
        """Return the scenario with these learners, names or files. With none, it is unchanged."""
        if not learners:
            return self
        loaded = [
            learner if isinstance(learner, Learner) else load_learner(learner, self.task)
            for learner in learners
        ]
        return self.with_experiment(with_learners(self.experiment, loaded))

    def with_experiment(self, experiment: Experiment) -> "Scenario":
        """Return the scenario with an experiment that may have other learners.

        The presets and the view follow each parameter to its new name. Whatever names a parameter
        that the new learners lack is dropped.
        """
        new_names = _new_names(self.experiment, experiment)

        def renamed(values: Values) -> dict[str, float]:
            return {new_names[name]: value for name, value in values.items() if name in new_names}

        presets = {
            name: renamed(values)
            for name, values in self.presets.items()
            if all(parameter in new_names for parameter in values)
        }
        source = self.source
        if source.simulated is not None:
            source = replace(source, simulated=renamed(source.simulated))
        pins = []
        for pin in self.view.pins:
            if not pin.learners:
                pins.append(replace(pin, values={**experiment.defaults, **renamed(pin.values)}))
            elif all(set(learner.inputs) <= set(experiment.inputs) for learner in pin.learners):
                pins.append(pin)
        view = replace(
            self.view,
            hidden=tuple(name for name in self.view.hidden if name in experiment.prefixes),
            pins=tuple(pins),
            slider=new_names.get(self.view.slider, ""),
            against=new_names.get(self.view.against, ""),
            outcome=self.view.outcome if self.view.outcome in experiment.outcomes else "",
            variant=self.view.variant if self.view.variant in experiment.variants else "",
        )
        return replace(self, experiment=experiment, presets=presets, source=source, view=view)

    def with_design_lines(self, lines: Sequence[object]) -> "Scenario":
        """Return the scenario with the designs of these lines, or with its own of these names."""
        own = self.experiment.designs
        designs = designs_from(lines, self.task, own)
        if set(designs) <= set(own):
            return self.with_experiment(with_designs(self.experiment, designs))
        changed = self.with_experiment(in_place_of_own(self.experiment, designs))
        # What the scenario said of its own design may not be true of these.
        title = designs[0].label if len(designs) == 1 else f"{len(designs)} designs"
        return replace(changed, title=title, description="").with_view(window=None)

    def with_view(self, **changes: object) -> "Scenario":
        return replace(self, view=replace(self.view, **changes))  # type: ignore[arg-type]

    def with_source(self, **changes: object) -> "Scenario":
        return replace(self, source=replace(self.source, **changes))  # type: ignore[arg-type]

    def with_files(self, files: Sequence[str | Path]) -> "Scenario":
        """Return the scenario with these data files in place of whomever it replayed."""
        if not files:
            raise InputError("the list of data files is empty.")
        return self.with_source(files=tuple(map(Path, files)), participant="", simulated=None)

    def answered(self, options: Sequence[Option]) -> "Scenario":
        """Return the scenario with options for its data, from a command or a question's answer."""
        settings: dict[str, object] = {}
        for kind, value, name in options:
            if kind in ("column", "code"):
                check_column_name(self.experiment, name)
            elif kind == "set":
                settings[name] = value if self.task.settings[name].words else float(value)
        answered = self.with_source(recipe=self.source.recipe.with_options(options))
        return replace(answered, experiment=self.experiment.with_settings(settings))

    def adjusted(
        self, preset: str | None, given: Mapping[str, object], seed: int | None
    ) -> tuple["Scenario", Values]:
        """Apply a preset, then parameters or task settings by name, then a seed.

        Return the new scenario, and the parameter values that the preset and `given` set.
        """
        task, experiment = self.task, self.experiment
        owners = {parameter.name: parameter.owner for parameter in experiment.parameters}
        settings: dict[str, object] = {}
        values: dict[str, object] = {}
        shared: dict[str, object] = {}  # from a name that several learners have
        for name, value in given.items():
            if name in (*task.settings, *task.sliders) and name in owners:
                raise InputError(
                    f"{name} is both a parameter and a task setting. "
                    f"Write {owners[name]}.{name} or task.{name}."
                )
            if name.removeprefix("task.") in task.settings:
                _set_once(settings, name.removeprefix("task."), value)
                continue
            meant = find_all(experiment.parameters, name, task.settings)
            if len(meant) == 1:
                _set_once(values, meant[0].name, value)
            else:
                for parameter in meant:
                    _set_once(shared, parameter.name, value)
        # A value for one learner overrides one for them all, and both override the preset.
        values = {**(self.preset(preset) if preset else {}), **shared, **values}
        experiment = experiment.with_settings(settings).with_values(values)
        if seed is not None:
            experiment = experiment.with_seed(seed)
        checked = {name: experiment.values[name] for name in values}
        return replace(self, experiment=experiment), checked

    def read_data(self, generate: bool = False) -> Dataset | None:
        """Return everyone in the scenario's files, or its simulated person, or else None."""
        if self.source.files:
            return self.source.read(self.experiment, generate)
        if self.truth is None:
            return None
        agent = run_one(replace(self.experiment, values=self.truth)).data
        return replace(
            agent, people=["simulated"], account=(Fact("Data", "one simulated agent's"),)
        )

    def person(self, data: Dataset) -> Dataset:
        """Return the trials of the chosen participant, or else of the first."""
        return data.only(data.index(self.source.participant) if self.source.participant else 0)


def _new_names(old: Experiment, new: Experiment) -> dict[str, str]:
    """Return the name in `new` of each parameter of `old` that is still there."""
    names = {}
    for parameter in old.parameters:
        if found := successors(parameter, new.parameters, by_name=len(old.learners) == 1):
            names[parameter.name] = found[0].name
    return names


def _set_once(values: dict[str, object], name: str, value: object) -> None:
    """Store a value, unless another spelling of its name has already given a different one."""
    if name in values and values[name] != value:
        raise InputError(
            f"{name} is set twice under different names, to {shown(values[name])} and "
            f"{shown(value)}. It takes one value."
        )
    values[name] = value
