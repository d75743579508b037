"""The home's items that lead to the lab: the scenarios, and "Check my data"."""

from dataclasses import replace
from functools import partial

from reward_lab.charts.picture import Picture
from reward_lab.charts.views.layout import plain_picture
from reward_lab.engine.core.dataset import Dataset
from reward_lab.scenarios.catalogue import ScenarioSummary
from reward_lab.scenarios.loading import DEFAULT, load
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app import tracing
from reward_lab.tui.app.jobs import Results
from reward_lab.tui.app.pages import trials
from reward_lab.tui.app.pages.page import Size
from reward_lab.tui.app.screens.lab import LabScreen, open_lab
from reward_lab.tui.app.screens.opening import data_finder
from reward_lab.tui.app.state.state import State
from reward_lab.tui.course.home.menu import Item, Preview

EXAMPLE_OF_DATA = "bandit-reversal"
ABOUT_CHECKING = (
    "Open a file of people's choices, and see how it was read and what to doubt. You can then "
    "replay and fit each person, as with this simulated one."
)


def scenario_item(summary: ScenarioSummary) -> Item:
    def preview() -> Preview:
        state = _state_of(summary.name)
        return _preview(state, state.scenario.description)

    def open_it() -> LabScreen:
        scenario = load(summary.name)
        return open_lab(scenario, scenario.read_data())

    return Item(summary.name, summary.title, preview, open_it)


def left_lab_item(state: State, name: str) -> Item:
    """Return the item that leads back to the lab, just as the user left it."""
    words = f"{state.scenario.description} It opens as you left it.".strip()
    shown = replace(state, editing=False, typing=False)
    preview = partial(_preview, shown, words)
    return Item(name, state.scenario.title, preview, partial(LabScreen, state))


def data_item() -> Item:
    return Item(
        "check my data",
        "Check my data",
        lambda: _preview(_state_of(EXAMPLE_OF_DATA), ABOUT_CHECKING),
        lambda: data_finder(_state_of(DEFAULT).with_view(page="check")),
    )


def open_check_page(scenario: Scenario, data: Dataset) -> LabScreen:
    """Return the lab at the page that says how the data were read."""
    return open_lab(scenario.with_view(page="check"), data)


def _state_of(name: str) -> State:
    scenario = load(name)
    return State.of(scenario, scenario.read_data())


def _preview(state: State, words: str) -> Preview:
    def draw(results: Results, size: Size) -> Picture:
        scene, view = tracing.scene(state, results), state.task_view
        if scene and not view.picture:  # only a map needs a cursor
            scene = replace(scene, index=None)
        return trials.picture(state, scene, size, plain_picture)

    return Preview(words, draw, lambda results, size: tracing.runs(state))
