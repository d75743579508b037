"""A scenario: the one immutable value that the app shows, and that saving writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from reward_lab.engine.data.reading import read_files
from reward_lab.engine.dataset import Dataset
from reward_lab.engine.errors import InputError, unknown
from reward_lab.engine.model import Model, Task
from reward_lab.engine.parameters import Values, find
from reward_lab.engine.runs import run_one
from reward_lab.engine.settings import Setup

PAGES = ("trials", "group", "check", "sweep", "fit", "landscape", "recover")


def pages_of(model: Model) -> tuple[str, ...]:
    return PAGES if model.choices else ("trials", "check", "sweep")


@dataclass(frozen=True)
class View:
    page: str = "trials"
    trial: int | None = None  # None: trial 0 if there is one, or else the first
    zoom: int = 0  # each step halves the trials on show
    hidden: tuple[str, ...] = ()  # learners
    pinned: Values | None = None
    slider: str = ""  # the one in focus
    against: str = ""  # the second parameter of a sweep or landscape
    outcome: str = ""
    variant: str = ""


@dataclass(frozen=True)
class Source:
    """Whose trials are replayed. With neither files nor `simulated`, the model acts freely."""

    files: tuple[Path, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    participant: str = ""
    simulated: Values | None = None  # the true parameters of an agent who stands in for a person


@dataclass(frozen=True)
class Scenario:
    title: str
    setup: Setup
    description: str = ""
    presets: Mapping[str, Values] = field(default_factory=dict)
    game: Task = field(default_factory=dict)  # how the task differs when a person plays it
    source: Source = Source()
    view: View = View()
    origin: str = field(default="", compare=False)  # a built-in's name, or a file's path

    @property
    def model(self) -> Model:
        return self.setup.model

    @property
    def truth(self) -> Values | None:
        """The simulated person's parameters. They owe nothing to the sliders."""
        simulated = self.source.simulated
        return None if simulated is None else {**self.model.defaults, **simulated}

    def preset(self, name: str) -> Values:
        if name.lower() not in self.presets:
            raise unknown("preset", name, self.presets)
        return self.presets[name.lower()]

    def with_values(self, values: Mapping[str, object]) -> "Scenario":
        return replace(self, setup=self.setup.with_values(values))

    def with_view(self, **changes: object) -> "Scenario":
        return replace(self, view=replace(self.view, **changes))  # type: ignore[arg-type]

    def with_source(self, **changes: object) -> "Scenario":
        return replace(self, source=replace(self.source, **changes))  # type: ignore[arg-type]

    def with_files(self, files: Sequence[str | Path]) -> "Scenario":
        if not files:
            raise InputError("the list of data files is empty.")
        return self.with_source(files=tuple(map(Path, files)), participant="", simulated=None)

    def adjusted(
        self, preset: str | None, settings: Mapping[str, object], seed: int | None
    ) -> tuple["Scenario", Values]:
        """With a preset, then parameters or task settings by name. Also returns the values set."""
        model, setup = self.model, self.setup
        task = {name: value for name, value in settings.items() if name in model.settings}
        values: dict[str, object] = dict(self.preset(preset)) if preset else {}
        for name, value in settings.items():
            if name not in task:
                values[find(model.parameters, name, model.settings).name] = value
        setup = setup.with_task(task).with_values(values)
        setup = setup if seed is None else setup.with_seed(seed)
        return replace(self, setup=setup), {name: setup.values[name] for name in values}

    def read_data(self, generate: bool = False) -> Dataset | None:
        """Everyone in the scenario's files, or its simulated person."""
        if self.source.files:
            return read_files(self.setup, self.source.files, self.source.columns, generate)
        if (truth := self.truth) is None:
            return None
        agent = run_one(replace(self.setup, values=truth)).data
        return replace(agent, people=["simulated"], notes=("The data are one simulated agent's.",))

    def person(self, data: Dataset) -> Dataset:
        """The chosen participant, or else the first."""
        return data.only(data.index(self.source.participant) if self.source.participant else 0)

    def narrowed(self, data: Dataset | None) -> Dataset | None:
        """The chosen participant, or else everyone."""
        return self.person(data) if data and self.source.participant else data
