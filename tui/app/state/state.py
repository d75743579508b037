"""All that the lab shows, as one immutable value."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from reward_lab.charts.text import brief
from reward_lab.charts.views import VIEWS
from reward_lab.charts.views.scene import TaskView
from reward_lab.engine.core.dataset import Dataset, Scale
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import Parameter, Range, Values
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import Learner
from reward_lab.engine.simulation.runs import draw
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.drafts import EXPERIMENT, Subject, Typed
from reward_lab.scenarios.experiment_texts import has_same_texts
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.view import View

Tone: TypeAlias = Literal["good", "warn", "bad"]

MOST_NAMED_DIFFERENCES = 2  # in a pin's label


class Notice(NamedTuple):
    """What the status line says."""

    text: str
    tone: Tone = "good"
    key: str = ""  # a key that follows it up
    key_does: str = ""
    is_tip: bool = False  # it only points to what else the lab can do, and may be left out


class LabelledPin(NamedTuple):
    """A run to compare with, and the words that tell it from the sliders' own."""

    label: str
    experiment: Experiment


class EditorMistake(NamedTuple):
    """Why typed texts were refused."""

    problem: str
    section: str = ""  # such as "start" or "trial", if the mistake has a place
    line: int = 0  # from 1
    column: int = 0


class Glide(NamedTuple):
    """The sliders on their way to a fit."""

    start: Values
    end: Values
    frame: int = 0


@dataclass(frozen=True)
class State:
    """The lab at one moment. A key is a function from one state to the next."""

    # What is being shown.
    scenario: Scenario
    data: Dataset | None  # everyone in the scenario's files, or its one simulated person
    person: Dataset | None  # the one on screen
    trials: Dataset  # the person's, or else the task as it was drawn for the agent
    opened: Scenario  # what a reset goes back to
    saved: Scenario  # what there is no need to keep for the next start
    only_sliders: tuple[str, ...] = ()  # if any are named, the other sliders are not offered
    offers_time_steps: bool = True  # whether the editor has a `step` for a learner with none
    fixed_pins: tuple[LabelledPin, ...] = ()  # drawn after the view's own. No key changes them

    # How it is being shown.
    slider_extremes: Mapping[str, Range] = field(default_factory=dict)  # the widest ends so far
    stage: int | None = None  # of the trial's arithmetic, once the user steps through it
    all_arithmetic: bool = False  # whether every stage is shown at once
    scrolled: int = 0  # rows
    playing: bool = False
    plays_episodes: bool = False  # whether each step of playing is a whole episode
    wants_fit: bool = False  # whether the sliders are to glide to the fit when it arrives
    glide: Glide | None = None
    projector: bool = False
    way_back: Callable[["State"], "State"] | None = None  # to the page that opened this view

    # The editor.
    editing: bool = False  # whether it is open
    typing: bool = False  # whether it has the keys, rather than the sliders
    edits_experiment: bool = False  # whether it shows the experiment, rather than a learner
    edited_index: int = 0  # which learner it shows, or last showed
    unedited: tuple[Learner, ...] = ()  # the learners before anything was typed
    typed: Typed = field(default_factory=dict)
    mistakes: Mapping[Subject, EditorMistake] = field(default_factory=dict)

    # The status line.
    notice: Notice | None = None  # until the next key
    offer: Notice | None = None  # of unsaved work, until a key is pressed while it shows
    unsaved_sliders: Scenario | None = None  # from the last start, for `u` to restore
    reload_fault: str = ""  # why a file that was edited elsewhere was not reloaded
    draft_fault: str = ""  # why typed equations cannot be kept on disk

    @classmethod
    def of(cls, scenario: Scenario, data: Dataset | None) -> "State":
        """Return the state in which a scenario opens. `data` is what `read_data` gave."""
        person = scenario.person(data) if data else None
        return cls(
            scenario=scenario,
            data=data,
            person=person,
            trials=person or _agent_trials(scenario),
            opened=scenario,
            saved=scenario,
            unedited=scenario.experiment.learners,
        )

    # From one state to another.

    def opening(self, scenario: Scenario) -> "State":
        """Start afresh from a scenario. Raises InputError if its data cannot be read."""
        return replace(
            State.of(scenario, self._data_of(scenario)),
            projector=self.projector,
            unsaved_sliders=self.unsaved_sliders,
            draft_fault=self.draft_fault,
        )

    def with_scenario(self, scenario: Scenario) -> "State":
        """Carry on with a changed scenario. Raises InputError if its data cannot be read."""
        old, data, person, trials = self.scenario, self._data_of(scenario), self.person, self.trials
        if data is not self.data or scenario.source.participant != old.source.participant:
            person = scenario.person(data) if data else None
        if person:
            trials = person
        elif self.person or scenario.experiment.design != old.experiment.design:
            trials = _agent_trials(scenario)
        new = replace(self, scenario=scenario, data=data, person=person, trials=trials)
        if scenario.view.page != old.view.page:
            new = replace(new, scrolled=0, wants_fit=False)
        learners = scenario.experiment.learners
        if learners != old.experiment.learners:
            index = min(self.edited_index, len(learners) - 1)
            new = replace(
                new,
                edited_index=index,
                unedited=learners,
                typed={key: x for key, x in self.typed.items() if key == EXPERIMENT},
                mistakes={key: x for key, x in self.mistakes.items() if key == EXPERIMENT},
            )
        if not new.has_same_model_and_data(self):
            return replace(new, slider_extremes={})
        return replace(new, slider_extremes={p.name: self.slider_ends(p) for p in self.sliders})

    def with_view(self, **changes: object) -> "State":
        return self.with_scenario(self.scenario.with_view(**changes))

    def with_values(self, values: Values) -> "State":
        return self.with_scenario(self.scenario.with_values(values))

    def with_experiment(self, experiment: Experiment) -> "State":
        return self.with_scenario(replace(self.scenario, experiment=experiment))

    def with_typing_of(self, other: "State") -> "State":
        """Carry on with what was typed in another state, which a change of learner would drop."""
        return replace(self, unedited=other.unedited, typed=other.typed, mistakes=other.mistakes)

    def with_notice(
        self, text: str, tone: Tone = "good", key: str = "", key_does: str = ""
    ) -> "State":
        """Return the state with a notice in its status line."""
        return replace(self, notice=Notice(text, tone, key, key_does))

    def _data_of(self, scenario: Scenario) -> Dataset | None:
        is_at_hand = _data_key(scenario) == _data_key(self.scenario)
        return self.data if is_at_hand else scenario.read_data()

    # What follows from the scenario.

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
    def task_view(self) -> TaskView:
        """How this task's trials are drawn."""
        return VIEWS[self.task.kind]

    @property
    def scale(self) -> Scale:
        return self.experiment.scale(self.data)

    @cached_property
    def values(self) -> Values:
        """Every parameter's value, with the defaults filled in."""
        return self.experiment.all_values(self.scale)

    @property
    def cursor(self) -> int:
        """The row of `trials` that the cursor is on."""
        return self.trials.nearest_row(self.view.trial)

    @property
    def has_data_files(self) -> bool:
        """Whether the person on screen is a real one, and not a frozen agent."""
        return bool(self.scenario.source.files)

    @property
    def subject(self) -> Subject:
        """What the editor shows."""
        return EXPERIMENT if self.edits_experiment else self.edited_index

    def differs_from_saved(self, subject: Subject) -> bool:
        """Tell whether the learners or the experiment, whichever the subject is, have changed."""
        now, saved = self.experiment, self.saved.experiment
        if subject == EXPERIMENT:
            return not has_same_texts(now, saved)
        return now.learners != saved.learners

    @property
    def has_unsaved_edits(self) -> bool:
        return any(self.differs_from_saved(one) or one in self.mistakes for one in self.typed)

    def has_same_model_and_data(self, other: "State") -> bool:
        """Return whether the other state's results may stand in while this one's are computed."""
        mine, theirs = self.experiment, other.experiment
        return (self.data, self.task, mine.settings, mine.learners) == (
            other.data,
            other.task,
            theirs.settings,
            theirs.learners,
        )

    def ignoring(self, *parameters: Parameter) -> Experiment:
        """Return the experiment with these sliders at fixed values.

        Work in which they have no say is given this, so that moving them does not restart it.
        """
        fixed = {p.name: p.valid[0] for p in parameters}
        return replace(self.experiment, values={**self.experiment.values, **fixed})

    @cached_property
    def experiment_to_fit(self) -> Experiment:
        """The experiment for a fit, in which the sliders of the fitted parameters have no say."""
        return self.ignoring(*(p for p in self.experiment.parameters if p.fitted))

    @cached_property
    def pins(self) -> list[LabelledPin]:
        experiments = [pin.applied(self.experiment) for pin in self.view.pins]
        labels = _pin_labels(experiments, self.experiment, self.scale)
        own = [
            LabelledPin(pin.label or label, experiment)
            for pin, label, experiment in zip(self.view.pins, labels, experiments, strict=True)
        ]
        return [*own, *self.fixed_pins]

    # The sliders.

    @property
    def hidden(self) -> tuple[str, ...]:
        """The learners that are not drawn. The editor shows its own learner alone."""
        if not self.editing or self.edits_experiment:
            return self.view.hidden
        names = self.experiment.prefixes
        return tuple(name for index, name in enumerate(names) if index != self.edited_index)

    @cached_property
    def sliders(self) -> list[Parameter]:
        """The parameters that have a slider. A hidden learner's are among them."""
        parameters = list(self.experiment.parameters)
        if self.editing and not self.edits_experiment:
            parameters = [p for p in parameters if p.prefix not in self.hidden]
        if not self.only_sliders:
            return parameters
        return [p for p in parameters if p.name in self.only_sliders or p.new] or parameters

    @cached_property
    def focusable(self) -> list[Parameter]:
        """The sliders that the arrow keys can pick."""
        return [p for p in self.sliders if p.prefix not in self.hidden] or self.sliders

    @cached_property
    def slider(self) -> Parameter:
        """The slider in focus. Raises InputError if there are no sliders."""
        if not self.sliders:
            raise InputError(
                "This learner has no parameters. A new name in its equations (=) makes one."
            )
        return next((p for p in self.focusable if p.name == self.view.slider), self.focusable[0])

    @property
    def focused_learner(self) -> str:
        """The name of the focused slider's learner. It is empty unless there are several."""
        return self.slider.prefix if self.sliders else ""

    def slider_ends(self, parameter: Parameter) -> Range:
        """Return a slider's ends: its bounds, widened to any value that it has been given."""
        ends = (
            self.values[parameter.name],
            *self.experiment.slider_ends(parameter, self.scale),
            *self.slider_extremes.get(parameter.name, ()),
        )
        return min(ends), max(ends)


def _agent_trials(scenario: Scenario) -> Dataset:
    """Return the task's random draws for the one agent on screen."""
    return draw(scenario.experiment, range(1))


def _data_key(scenario: Scenario) -> list[object]:
    """Return all that `Scenario.read_data` depends on."""
    source, experiment = scenario.source, scenario.experiment
    key: list[object] = [
        experiment.task,
        experiment.scale(),
        experiment.inputs,
        experiment.settings.get("restart"),
        replace(source, participant=""),
    ]
    if source.simulated is not None:
        key += [experiment.seed, experiment.settings, experiment.learners]
    return key


def _pin_labels(pins: Sequence[Experiment], current: Experiment, scale: Scale) -> list[str]:
    """Return for each pin its values of the parameters in which it differs from the sliders."""
    labels = [_difference(pin, current, scale) for pin in pins]
    # A pin that is the same as the sliders is named by what sets it apart from the newest other.
    others = [pin for pin, label in zip(pins, labels, strict=True) if label]
    if_same = ""
    if others and others[-1].learners == current.learners:
        if_same = _difference(current, others[-1], scale)
    return [label or if_same or "as now" for label in labels]


def _difference(pin: Experiment, current: Experiment, scale: Scale) -> str:
    pinned, now = pin.all_values(scale), current.all_values(scale)
    parts = [
        f"{_unique_symbol(p, pin.parameters)} = {brief(pinned[p.name])}"
        for p in pin.parameters
        if p.name in now and pinned[p.name] != now[p.name]
    ]
    if pin.learners != current.learners:
        is_edit = [x.name for x in pin.learners] == [x.name for x in current.learners]
        parts.insert(0, "as it was" if is_edit else ", ".join(x.title for x in pin.learners))
    label = ", ".join(parts[:MOST_NAMED_DIFFERENCES])
    if len(parts) > MOST_NAMED_DIFFERENCES:
        label += f" +{len(parts) - MOST_NAMED_DIFFERENCES} more"
    return label


def _unique_symbol(parameter: Parameter, among: Sequence[Parameter]) -> str:
    is_shared = sum(p.symbol == parameter.symbol for p in among) > 1
    return f"{parameter.prefix} {parameter.symbol}".strip() if is_shared else parameter.symbol
