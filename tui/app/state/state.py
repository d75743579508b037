"""All that the lab shows, as one value."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from reward_lab.charts.views import VIEWS
from reward_lab.charts.views.view import TaskView
from reward_lab.engine.core.dataset import Dataset, Scale
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import Parameter, Range, Values
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import Learner
from reward_lab.engine.simulation.runs import draw
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.drafts import Drafts
from reward_lab.scenarios.lessons.lesson import Mark
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.view import View
from reward_lab.tui.app.notice import Notice, Tone
from reward_lab.tui.app.state.labels import differences

if TYPE_CHECKING:  # it brings in all of fitting, which the first chart must not wait for
    from reward_lab.scenarios.lessons.study import SimulatedStudy


class Pinned(NamedTuple):
    label: str  # what differs
    experiment: Experiment


@dataclass(frozen=True)
class Framing:
    """How a lesson narrows the lab."""

    title: str
    sliders: tuple[str, ...] | None = None  # None: all of them
    arithmetic: bool = True
    # Until a prediction is made: "chart", "sliders", "arithmetic", or the keys of things in them.
    veiled: frozenset[str] = frozenset()
    veiled_from: float | None = None  # the trial from which curves are hidden
    marks: tuple[Mark, ...] = ()
    lines: tuple[str, ...] = ()  # only the arithmetic that assigns these names
    without: tuple[str, ...] = ()  # the keys of things that the lesson has not come to
    beside: tuple[Pinned, ...] = ()  # drawn as pins are, but free to differ in their task
    heights: tuple[float, ...] = ()  # the ends of the first chart's y axis
    study: "SimulatedStudy | None" = None  # drawn in place of the page


class EditorMistake(NamedTuple):
    problem: str
    section: str = ""  # "start" or "trial", if it has a place
    line: int = 0  # from 1
    column: int = 0


class Unsaved(NamedTuple):
    scenario: Scenario
    drafts: Drafts
    place: str = ""  # where the equations were typed


class Glide(NamedTuple):
    """The sliders on their way to a fit."""

    start: Values
    end: Values
    frame: int = 0


@dataclass(frozen=True)
class State:
    scenario: Scenario
    data: Dataset | None
    person: Dataset | None
    trials: Dataset  # the person's, or else the task as it was drawn for the agent
    opened: Scenario  # what a reset goes back to
    saved: Scenario  # what there is no need to keep for the next start
    offer: Unsaved | None = None  # what `u` brings back
    offering: bool = False  # the status line says so, until the first key
    notice: Notice | None = None  # until the next key
    file_fault: str = ""  # why the edited scenario file was not reloaded
    visited: Mapping[str, Range] = field(default_factory=dict)  # each slider's extremes so far
    stage: int | None = None  # of the trial's arithmetic, once the user steps through it
    whole: bool = False  # all of the arithmetic at once
    scrolled: int = 0
    playing: bool = False
    wants_fit: bool = False  # glide to the fit when it arrives
    glide: Glide | None = None
    projector: bool = False
    framing: Framing | None = None
    editing: bool = False  # the editor is open
    typing: bool = False  # and has the keys, rather than the sliders
    edited: int = 0  # which learner it shows
    unedited: tuple[Learner, ...] = ()  # the learners before anything was typed
    drafts: Drafts = field(default_factory=dict)
    mistakes: Mapping[int, EditorMistake] = field(
        default_factory=dict
    )  # in drafts that were refused

    @classmethod
    def of(cls, scenario: Scenario, data: Dataset | None) -> "State":
        person = data and scenario.person(data)
        trials = person or draw(scenario.experiment, range(1))
        return cls(
            scenario,
            data,
            person,
            trials,
            scenario,
            scenario,
            unedited=scenario.experiment.learners,
        )

    def showing(self, scenario: Scenario) -> "State":
        """Raises InputError if the scenario's data cannot be read."""
        old, person, trials = self.scenario, self.person, self.trials
        data = self.data if _data_key(scenario) == _data_key(old) else scenario.read_data()
        if data is not self.data or scenario.source.participant != old.source.participant:
            person = data and scenario.person(data)
        if self.person or scenario.experiment.design != old.experiment.design or person:
            trials = person or draw(scenario.experiment, range(1))
        new = replace(self, scenario=scenario, data=data, person=person, trials=trials)
        if scenario.view.page != old.view.page:
            new = replace(new, scrolled=0, wants_fit=False)
        if (learners := scenario.experiment.learners) != old.experiment.learners:
            edited = min(self.edited, len(learners) - 1)
            new = replace(new, edited=edited, unedited=learners, drafts={}, mistakes={})
        visited = {p.name: self.reach(p) for p in self.sliders}
        return replace(new, visited=visited if new.subject == self.subject else {})

    def opening(self, scenario: Scenario, data: Dataset | None = None) -> "State":
        """Start afresh from a scenario. Its data are read, unless they are given or at hand."""
        if data is None:
            is_at_hand = _data_key(scenario) == _data_key(self.scenario)
            data = self.data if is_at_hand else scenario.read_data()
        return replace(
            State.of(scenario, data), offer=self.keeping_equations().offer, projector=self.projector
        )

    def keeping_equations(self) -> "State":
        """Before unsaved equations are replaced: they took typing, so `u` brings them back."""
        return replace(self, offer=self.unsaved_equations or self.offer)

    @property
    def place(self) -> str:
        """Each has its own unsaved equations."""
        return (
            f"{self.framing.title if self.framing else ''}/{self.task.name}/{self.scenario.title}"
        )

    @property
    def unsaved_equations(self) -> Unsaved | None:
        is_unsaved = self.mistakes or self.experiment.learners != self.saved.experiment.learners
        return (
            Unsaved(self.scenario, self.drafts, self.place) if self.drafts and is_unsaved else None
        )

    def with_view(self, **changes: object) -> "State":
        return self.showing(self.scenario.with_view(**changes))

    def with_values(self, values: Values) -> "State":
        return self.showing(self.scenario.with_values(values))

    def with_experiment(self, experiment: Experiment) -> "State":
        return self.showing(replace(self.scenario, experiment=experiment))

    def saying(self, text: str, tone: Tone = "good", key: str = "", key_does: str = "") -> "State":
        return replace(self, notice=Notice(text, tone, key, key_does))

    @property
    def subject(self) -> object:
        """When this changes, no earlier result can stand in while a new one is computed."""
        return self.data, self.task, self.experiment.settings, self.experiment.learners

    @property
    def experiment(self) -> Experiment:
        return self.scenario.experiment

    @property
    def task(self) -> Task:
        return self.scenario.task

    @property
    def view(self) -> View:
        return self.scenario.view

    @property
    def display(self) -> TaskView:
        return VIEWS[self.task.name]

    @property
    def scale(self) -> Scale:
        return self.experiment.scale(self.data)

    @cached_property
    def values(self) -> Values:
        return self.experiment.resolved(self.scale)

    @property
    def cursor(self) -> int:
        return self.trials.nearest(self.view.trial)

    @property
    def plain(self) -> bool:
        """Lessons and the projector show one thing at a time."""
        return self.projector or self.framing is not None

    def veils(self, part: str) -> bool:
        return self.framing is not None and part in self.framing.veiled

    @property
    def hidden(self) -> tuple[str, ...]:
        """The learners that are not drawn. The editor shows its own alone."""
        if not self.editing:
            return self.view.hidden
        return tuple(name for at, name in enumerate(self.experiment.prefixes) if at != self.edited)

    @cached_property
    def sliders(self) -> list[Parameter]:
        """Those on offer, a hidden learner's among them."""
        parameters = self.experiment.parameters
        if self.editing:
            parameters = tuple(p for p in parameters if p.prefix not in self.hidden)
        names = self.framing and self.framing.sliders
        return [p for p in parameters if not names or p.name in names or p.new] or list(parameters)

    @cached_property
    def focusable(self) -> list[Parameter]:
        return [p for p in self.sliders if p.prefix not in self.hidden] or self.sliders

    @cached_property
    def slider(self) -> Parameter:
        """The one in focus."""
        if not self.sliders:
            raise InputError(
                "This learner has no parameters. A new name in its equations (=) makes one."
            )
        return next((p for p in self.focusable if p.name == self.view.slider), self.focusable[0])

    def reach(self, parameter: Parameter) -> Range:
        """A slider's ends: its bounds, widened to any value that it has been given."""
        ends = (
            self.values[parameter.name],
            *self.experiment.bounds_of(parameter, self.scale),
            *self.visited.get(parameter.name, ()),
        )
        return min(ends), max(ends)

    def ignoring(self, *parameters: Parameter) -> Experiment:
        """The experiment for work that these sliders have no say in, and so must not restart."""
        usual = {p.name: p.valid[0] for p in parameters}
        return replace(self.experiment, values={**self.experiment.values, **usual})

    @property
    def unfitted(self) -> Experiment:
        return self.ignoring(*(p for p in self.experiment.parameters if p.fitted))

    @cached_property
    def pins(self) -> list[Pinned]:
        experiments = [pin.applied(self.experiment) for pin in self.view.pins]
        labels = differences(experiments, self.experiment, self.scale)
        return [
            Pinned(pin.label or label, experiment)
            for pin, label, experiment in zip(self.view.pins, labels, experiments, strict=True)
        ] + list(self.framing.beside if self.framing else ())


def _data_key(scenario: Scenario) -> object:
    """All that `read_data` depends on."""
    source, experiment = scenario.source, scenario.experiment
    seed = None if source.simulated is None else experiment.seed
    return (
        experiment.task,
        experiment.scale(),
        experiment.inputs,
        experiment.settings.get("restart"),
        seed,
        seed is None or (experiment.settings, experiment.learners),
        replace(source, participant=""),
    )
