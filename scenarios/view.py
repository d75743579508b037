"""What of a scenario is on screen: its [view] table."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.errors import InputError, unknown
from reward_lab.engine.core.parameters import Values, find
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import Learner
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.learners.loading import learners_entry, read_learners, with_learners
from reward_lab.scenarios.values import nested, read_values

MAX_ZOOM = 20
MAX_PINS = 4
_PIN_KEYS = ("label", "learner", "follows")
VIEW_KEYS = (
    *("page", "trial", "zoom", "window", "chart", "hidden", "pinned"),
    *("slider", "against", "outcome", "variant"),
)
PAGES = ("trials", "group", "check", "sweep", "fit", "landscape", "recover", "people")


def pages_of(task: Task) -> tuple[str, ...]:
    return PAGES if task.moves else ("trials", "check", "sweep")


@dataclass(frozen=True)
class Pin:
    """A run to compare with, on the same draws."""

    values: Values
    label: str = ""  # in place of what differs
    learners: tuple[Learner, ...] = ()  # its own, where they are not the scenario's
    follows: bool = False  # it has the sliders' values, but for `values`: a rule as it was

    def applied(self, experiment: Experiment) -> Experiment:
        if not self.learners:
            return replace(experiment, values=self.values)
        own = experiment.with_learners(self.learners)
        return replace(
            own, values={**(own.values if self.follows else own.defaults), **self.values}
        )

    def holds(self, experiment: Experiment, scale: Scale) -> bool:
        own = self.applied(experiment)
        is_same = own.learners == experiment.learners
        return is_same and own.resolved(scale) == experiment.resolved(scale)


@dataclass(frozen=True)
class View:
    page: str = "trials"
    trial: int | None = None  # None: trial 0 if there is one, or else the first
    zoom: int = 0  # each step halves the trials on show
    hidden: tuple[str, ...] = ()  # learners
    pins: tuple[Pin, ...] = ()
    slider: str = ""  # the one in focus
    against: str = ""  # the second parameter of a sweep or landscape
    outcome: str = ""
    variant: str = ""
    chart: str = ""  # which of the Trials page's charts
    window: tuple[int, int] | None = None  # the first and last trials on show, in place of a zoom


def read_view(experiment: Experiment, table: Section, view: View) -> View:
    """The keys that are there, laid over `view`. A pin lists what differs from the sliders."""
    task = experiment.task

    def parameter(key: str, unless_given: str) -> str:
        name = table.text(key, unless_given)
        with table.at(key):
            return name and find(experiment.parameters, name).name

    hidden = table.texts("hidden") if "hidden" in table else view.hidden
    for learner in hidden:
        if learner not in experiment.prefixes:
            with table.at("hidden"):
                raise unknown("learner", learner, experiment.prefixes)
    variants = list(experiment.variants)
    return View(
        table.choice("page", pages_of(task), view.page),
        int(table.number("trial", (-1e15, 1e15), integer=True)) if "trial" in table else view.trial,
        int(table.number("zoom", (0, MAX_ZOOM), view.zoom, integer=True)),
        hidden,
        _read_pins(experiment, table) if "pinned" in table else view.pins,
        parameter("slider", view.slider),
        parameter("against", view.against),
        table.choice("outcome", list(experiment.outcomes), view.outcome),
        table.choice("variant", variants, view.variant),
        table.text("chart", view.chart),
        _window(table) if "window" in table else view.window,
    )


def _window(table: Section) -> tuple[int, int] | None:
    if table.content["window"] is False:
        return None
    first, last = table.numbers("window", (-1e15, 1e15), count=2)
    if int(first) >= int(last):
        with table.at("window"):
            raise InputError(f"found {first:g} then {last:g}; the earlier trial comes first.")
    return int(first), int(last)


def _read_pins(experiment: Experiment, table: Section) -> tuple[Pin, ...]:
    """`pinned` is false, one table, or a list of them."""
    content = table.content["pinned"]
    if content is False:
        return ()
    entries = table.sections("pinned") if isinstance(content, list) else [table.section("pinned")]
    if len(entries) > MAX_PINS:
        with table.at("pinned"):
            raise InputError(f"found {len(entries)} pins; allowed are {MAX_PINS}.")
    return tuple(_read_pin(experiment, entry) for entry in entries)


def _read_pin(experiment: Experiment, entry: Section) -> Pin:
    rest = replace(entry, content={k: v for k, v in entry.content.items() if k not in _PIN_KEYS})
    label = entry.text("label", "")
    if "learner" not in entry:
        return Pin({**experiment.values, **read_values(experiment, rest)}, label)
    learners = read_learners(entry, experiment.task, Path(entry.source).parent)
    with entry.at("learner"):
        own = with_learners(experiment, learners)
        if lacking := set(own.inputs) - set(experiment.inputs):
            raise InputError(f"it reads {min(lacking)}, which the scenario's own learner does not.")
    follows = entry.flag("follows", False)
    values = {**({} if follows else own.defaults), **read_values(own, rest)}
    return Pin(values, label, own.learners, follows)


def _pin_table(pin: Pin) -> dict[str, Any]:
    own: dict[str, object] = {
        "label": pin.label,
        "learner": pin.learners and learners_entry(pin.learners),
    }
    own["follows"] = pin.follows
    return nested(pin.values) | {key: value for key, value in own.items() if value}


def view_table(view: View) -> dict[str, Any]:
    """The keys that differ from their defaults."""
    usual = vars(View())
    table = {key: value for key, value in vars(view).items() if value != usual[key]}
    if table.pop("pins", None):
        pins = list(map(_pin_table, view.pins))
        table["pinned"] = pins if len(pins) > 1 else pins[0]
    return table
