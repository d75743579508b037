"""A scenario: the one immutable value that the app shows, and that saving writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from reward_lab.engine.core.dataset import Dataset, Fact
from reward_lab.engine.core.errors import InputError, shown, unknown
from reward_lab.engine.core.parameters import Values, find_all
from reward_lab.engine.data.layouts import check_column_name
from reward_lab.engine.data.questions import Option
from reward_lab.engine.simulation.experiment import Experiment, successors
from reward_lab.engine.simulation.learner import Learner
from reward_lab.engine.simulation.runs import run_one
from reward_lab.engine.tasks.task import Settings, Task
from reward_lab.scenarios.learners.loading import load_learner, with_learners
from reward_lab.scenarios.source import Source
from reward_lab.scenarios.view import View


@dataclass(frozen=True)
class Scenario:
    title: str
    experiment: Experiment
    description: str = ""
    presets: Mapping[str, Values] = field(default_factory=dict)
    game: Settings = field(default_factory=dict)  # how the task differs when a person plays it
    source: Source = field(default_factory=Source)
    view: View = field(default_factory=View)
    origin: str = field(default="", compare=False)  # a built-in's name, or a file's path

    @property
    def task(self) -> Task:
        return self.experiment.task

    @property
    def truth(self) -> Values | None:
        """The simulated person's parameters. They owe nothing to the sliders."""
        simulated = self.source.simulated
        return None if simulated is None else {**self.experiment.defaults, **simulated}

    def preset(self, name: str) -> Values:
        if name.lower() not in self.presets:
            raise unknown("preset", name, self.presets)
        return self.presets[name.lower()]

    def with_values(self, values: Mapping[str, object]) -> "Scenario":
        return replace(self, experiment=self.experiment.with_values(values))

    def with_learners(self, learners: Sequence[Learner | str | Path]) -> "Scenario":
        loaded = [x if isinstance(x, Learner) else load_learner(x, self.task) for x in learners]
        return self.with_experiment(with_learners(self.experiment, loaded)) if loaded else self

    def with_experiment(self, experiment: Experiment) -> "Scenario":
        """With other learners. Whatever names a parameter that they lack is dropped."""
        old = {parameter.name: parameter for parameter in self.experiment.parameters}

        def renamed(name: str) -> str:
            by_name = len(self.experiment.learners) == 1
            found = successors(old[name], experiment.parameters, by_name) if name in old else []
            return found[0].name if found else ""

        def carried(values: Values) -> Values:
            return {renamed(name): value for name, value in values.items() if renamed(name)}

        view, simulated = self.view, self.source.simulated
        variants = list(experiment.variants)
        return replace(
            self,
            experiment=experiment,
            presets={n: carried(v) for n, v in self.presets.items() if all(map(renamed, v))},
            source=replace(self.source, simulated=simulated and carried(simulated)),
            view=replace(
                view,
                hidden=tuple(name for name in view.hidden if name in experiment.prefixes),
                pins=tuple(
                    pin
                    if pin.learners
                    else replace(pin, values=experiment.defaults | {**carried(pin.values)})
                    for pin in view.pins
                    if all({*x.inputs} <= {*experiment.inputs} for x in pin.learners)
                ),
                slider=renamed(view.slider),
                against=renamed(view.against),
                outcome=view.outcome if view.outcome in experiment.outcomes else "",
                variant=view.variant if view.variant in variants else "",
            ),
        )

    def with_view(self, **changes: object) -> "Scenario":
        return replace(self, view=replace(self.view, **changes))  # type: ignore[arg-type]

    def with_source(self, **changes: object) -> "Scenario":
        return replace(self, source=replace(self.source, **changes))  # type: ignore[arg-type]

    def with_files(self, files: Sequence[str | Path]) -> "Scenario":
        if not files:
            raise InputError("the list of data files is empty.")
        return self.with_source(files=tuple(map(Path, files)), participant="", simulated=None)

    def answered(self, options: Sequence[Option]) -> "Scenario":
        """With these options for reading its data, as a command or a question gives them."""
        settings: dict[str, object] = {}
        for kind, value, name in options:
            if kind in ("column", "code"):
                check_column_name(self.experiment, name)
            elif kind == "set":
                settings[name] = value if self.task.settings[name].words else float(value)
        answered = self.with_source(guide=self.source.guide.given(options))
        return replace(answered, experiment=self.experiment.with_settings(settings))

    def adjusted(
        self, preset: str | None, given: Mapping[str, object], seed: int | None
    ) -> tuple["Scenario", Values]:
        """Apply a preset, then parameters or task settings by name, then a seed.

        Return the new scenario, and the parameter values that the preset and `given` set.
        """
        task, experiment = self.task, self.experiment
        settings: dict[str, object] = {}
        values: dict[str, object] = {}
        shared: dict[str, object] = {}  # from a name that several learners have
        for name, value in given.items():
            rival = next((p for p in experiment.parameters if p.name == name), None)
            if name in task.settings and rival:
                raise InputError(
                    f"{name} is both a parameter and a task setting. "
                    f"Write {rival.owner}.{name} or task.{name}."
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
        """Everyone in the scenario's files, or its simulated person."""
        if self.source.files:
            return self.source.read(self.experiment, generate)
        if (truth := self.truth) is None:
            return None
        agent = run_one(replace(self.experiment, values=truth)).data
        return replace(
            agent, people=["simulated"], account=(Fact("Data", "one simulated agent's"),)
        )

    def person(self, data: Dataset) -> Dataset:
        """The chosen participant, or else the first."""
        return data.only(data.index(self.source.participant) if self.source.participant else 0)

    def narrowed(self, data: Dataset | None) -> Dataset | None:
        """The chosen participant, or else everyone."""
        return self.person(data) if data and self.source.participant else data


def _set_once(values: dict[str, object], name: str, value: object) -> None:
    """Store a value, unless another spelling of its name has already given a different one."""
    if name in values and values[name] != value:
        raise InputError(
            f"{name} is set twice under different names, to {shown(values[name])} and "
            f"{shown(value)}. It takes one value."
        )
    values[name] = value
