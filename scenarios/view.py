"""What of a scenario is on screen: its [view] table."""

from dataclasses import asdict, dataclass
from typing import Any

from reward_lab.engine.errors import unknown
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.parameters import Values, find
from reward_lab.engine.task import Task
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.values import nested, read_values

MAX_ZOOM = 20
VIEW_KEYS = ("page", "trial", "zoom", "hidden", "pinned", "slider", "against", "outcome", "variant")
PAGES = ("trials", "group", "check", "sweep", "fit", "landscape", "recover")


def pages_of(task: Task) -> tuple[str, ...]:
    return PAGES if task.moves else ("trials", "check", "sweep")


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


def read_view(experiment: Experiment, table: Section, view: View) -> View:
    """The keys that are there, laid over `view`. A pin lists what differs from the setup."""
    task = experiment.task

    def parameter(key: str, unless_given: str) -> str:
        name = table.text(key, unless_given)
        with table.at(key):
            return name and find(experiment.parameters, name).name

    hidden = table.texts("hidden") if "hidden" in table else view.hidden
    for learner in hidden:
        if learner not in experiment.groups:
            with table.at("hidden"):
                raise unknown("learner", learner, experiment.groups)
    pinned = view.pinned
    if "pinned" in table:
        pinned = None
        if table.content["pinned"] is not False:
            pinned = {**experiment.values, **read_values(experiment, table.section("pinned"))}
    variants = [variant.name for variant in experiment.learner.variants]
    return View(
        table.choice("page", pages_of(task), view.page),
        int(table.number("trial", (-1e15, 1e15), integer=True)) if "trial" in table else view.trial,
        int(table.number("zoom", (0, MAX_ZOOM), view.zoom, integer=True)),
        hidden,
        pinned,
        parameter("slider", view.slider),
        parameter("against", view.against),
        table.choice("outcome", list(experiment.outcomes), view.outcome),
        table.choice("variant", variants, view.variant),
    )


def view_table(view: View) -> dict[str, Any]:
    usual = asdict(View())
    table = {key: value for key, value in asdict(view).items() if value != usual[key]}
    if "pinned" in table:
        table["pinned"] = nested(table["pinned"])
    return table
