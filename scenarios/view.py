"""A scenario's [view] table, which says what is on screen: the page, the trial and the pins."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.errors import InputError, unknown
from reward_lab.engine.core.parameters import Values, find, typed_number
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import Learner
from reward_lab.engine.tasks.task import Task
from reward_lab.engine.tasks.timing import MAX_STEPS
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.learners.loading import learners_entry, read_learners, with_learners
from reward_lab.scenarios.values import read_values, values_table

MAX_ZOOM = 20
MAX_PINS = 4
_PIN_KEYS = ("label", "learner", "follows")
VIEW_KEYS = (
    *("page", "trial", "time", "zoom", "window", "chart", "hidden", "pinned"),
    *("slider", "against", "outcome", "variant", "effect", "difference", "within"),
)
# The tab of "behaviour" reads Stay or Curves, and that of "people" reads Group.
PAGES = ("trials", "behaviour", "check", "sweep", "fit", "landscape", "recover", "people", "plan")
PAGES_WITHOUT_CHOICES = ("trials", "check", "sweep")
OLDER_PAGE_NAMES = {"group": "behaviour"}  # as files up to release 0.2.0 have them
TRIAL_NUMBERS = (-1e15, 1e15)


def pages_of(task: Task) -> tuple[str, ...]:
    """Return the names of a task's pages, in the order of their tabs."""
    if task.step_names:
        return (*PAGES_WITHOUT_CHOICES, "effects")
    return PAGES if task.choice_stages else PAGES_WITHOUT_CHOICES


@dataclass(frozen=True)
class Pin:
    """A run to compare with, on the same draws."""

    values: Values
    label: str = ""  # in place of what differs
    learners: tuple[Learner, ...] = ()  # its own, where they are not the scenario's
    # If it follows, it takes the sliders' values for any that `values` lacks. This is how a rule
    # as it was stays comparable with the edited rule.
    follows: bool = False

    def applied(self, experiment: Experiment) -> Experiment:
        """Return the pin's own experiment, given the one on screen."""
        if not self.learners:
            return replace(experiment, values=self.values)
        own = experiment.with_learners(self.learners)
        usual = own.values if self.follows else own.defaults
        return replace(own, values={**usual, **self.values})

    def holds(self, experiment: Experiment, scale: Scale) -> bool:
        """Return whether the pin is the same run as the experiment."""
        own = self.applied(experiment)
        is_same = own.learners == experiment.learners
        return is_same and own.all_values(scale) == experiment.all_values(scale)


@dataclass(frozen=True)
class View:
    """What the app shows of a scenario. None of it changes a result."""

    page: str = "trials"
    trial: int | None = None  # None: trial 0 if there is one, or else the first
    zoom: int = 0  # each step halves the trials on show
    hidden: tuple[str, ...] = ()  # the names of learners that are not drawn
    pins: tuple[Pin, ...] = ()
    slider: str = ""  # the one in focus
    against: str = ""  # the second parameter of a sweep or landscape
    outcome: str = ""  # of a sweep
    variant: str = ""  # the one that is fitted
    chart: str = ""  # which of the Trials page's charts
    window: tuple[int, int] | None = None  # the first and last trials on show, in place of a zoom
    time: int | None = None  # the cursor's time step. None: that of the trial's largest error
    effect: str = ""  # at the cursor of the Effects page
    difference: str = ""  # that a plan looks for, as in "alpha=0.1"
    within: bool = False  # whether that plan's people each do both conditions


def read_view(experiment: Experiment, table: Section, view: View) -> View:
    """Return `view` with the table's keys laid over it."""

    def parameter(key: str, unless_given: str) -> str:
        name = table.text(key, unless_given)
        with table.at(key):
            return find(experiment.parameters, name).name if name else ""

    hidden = table.texts("hidden") if "hidden" in table else view.hidden
    for learner in hidden:
        if learner not in experiment.prefixes:
            with table.at("hidden"):
                raise unknown("learner", learner, experiment.prefixes)
    trial = view.trial
    if "trial" in table:
        trial = int(table.number("trial", TRIAL_NUMBERS, integer=True))
    time = view.time
    if "time" in table:
        time = int(table.number("time", (0, MAX_STEPS), integer=True))
    return View(
        time=time,
        effect=table.text("effect", view.effect),
        page=_read_page(table, experiment.task, view.page),
        trial=trial,
        zoom=int(table.number("zoom", (0, MAX_ZOOM), view.zoom, integer=True)),
        hidden=hidden,
        pins=_read_pins(experiment, table) if "pinned" in table else view.pins,
        slider=parameter("slider", view.slider),
        against=parameter("against", view.against),
        outcome=table.choice("outcome", list(experiment.outcomes), view.outcome),
        variant=table.choice("variant", list(experiment.variants), view.variant),
        chart=table.text("chart", view.chart),
        window=_read_window(table) if "window" in table else view.window,
        difference=_read_difference(experiment, table, view.difference),
        within=table.flag("within", view.within),
    )


def _read_difference(experiment: Experiment, table: Section, unless_given: str) -> str:
    name, _, size = table.text("difference", unless_given).partition("=")
    if not name:
        return ""
    with table.at("difference"):
        return f"{find(experiment.parameters, name).name}={typed_number(size):.12g}"


def _read_page(table: Section, task: Task, unless_given: str) -> str:
    newer_name = OLDER_PAGE_NAMES.get(table.text("page").strip().lower())
    if newer_name in pages_of(task):
        return str(newer_name)
    return table.choice("page", pages_of(task), unless_given)


def _read_window(table: Section) -> tuple[int, int] | None:
    if table.content["window"] is False:
        return None
    first, last = table.numbers("window", TRIAL_NUMBERS, count=2)
    if int(first) >= int(last):
        with table.at("window"):
            raise InputError(f"found {first:g} then {last:g}; the earlier trial comes first.")
    return int(first), int(last)


def _read_pins(experiment: Experiment, table: Section) -> tuple[Pin, ...]:
    """`pinned` is false, one table, or a list of them. Each lists what differs from the sliders."""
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
    values = read_values(own, rest)
    if not follows:
        values = {**own.defaults, **values}
    return Pin(values, label, own.learners, follows)


def _pin_table(pin: Pin) -> dict[str, Any]:
    table = values_table(pin.values)
    if pin.label:
        table["label"] = pin.label
    if pin.learners:
        table["learner"] = learners_entry(pin.learners)
    if pin.follows:
        table["follows"] = True
    return table


def view_table(view: View) -> dict[str, Any]:
    """Return the [view] table to save, with the keys that differ from their defaults."""
    usual = vars(View())
    table = {key: value for key, value in vars(view).items() if value != usual[key]}
    if table.pop("pins", None):
        pins = list(map(_pin_table, view.pins))
        table["pinned"] = pins if len(pins) > 1 else pins[0]
    return table
