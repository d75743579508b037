"""Actions that move through trials, pages and people."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from reward_lab.charts.views.scene import FEWEST_ON_SHOW
from reward_lab.engine.core.errors import InputError
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.view import pages_of
from reward_lab.tui.app.state.state import State, Tone

Item = TypeVar("Item")


def after(items: Sequence[Item], current: Item, by: int = 1) -> Item:
    """Return the item `by` places on, going round at the ends, or the first for an unknown one."""
    if current not in items:
        return items[0]
    return items[(items.index(current) + by) % len(items)]


def _clamped(value: int, highest: int) -> int:
    return min(max(value, 0), highest)


# Trials.


def step(state: State, by: int) -> State:
    """Move the cursor by some trials, and stop at the first or the last."""
    numbers = state.trials.rows["trial"]
    return go_to_trial(state, int(numbers[_clamped(state.cursor + by, len(numbers) - 1)]))


def go_to_trial(state: State, trial: int) -> State:
    return state.with_view(page="trials", trial=trial)


def step_in_time(state: State, by: int, time: int) -> State:
    """Go to the next or the previous time step, which may be in another trial."""
    timing = state.task.timing(state.experiment.settings)
    assert timing
    last = len(state.trials.rows) * timing.steps - 1
    row, time = divmod(_clamped(state.cursor * timing.steps + time + by, last), timing.steps)
    return step(state, row - state.cursor).with_view(time=time)


def step_stage(state: State, by: int, stages: int, time: int | None = None) -> State:
    """Go through the arithmetic one stage at a time, and then on to the next time step or trial."""
    if time is not None and stages == 1:
        return step_in_time(state, by, time)
    if state.stage is None and by > 0:
        return replace(state, stage=0)
    shown = stages - 1 if state.stage is None else state.stage
    if 0 <= shown + by < stages:
        return replace(state, stage=shown + by)
    moved = step(state, by) if time is None else step_in_time(state, by, time)
    return replace(moved, stage=0 if by > 0 else None)


def zoom(state: State, by: int) -> State:
    """Zoom in or out. Each level halves the trials on show."""
    closest = (len(state.trials.rows) // (FEWEST_ON_SHOW + 1)).bit_length()
    level = _clamped(min(state.view.zoom, closest) + by, closest)
    return state.with_view(page="trials", zoom=level, window=None)


def play_or_pause(state: State) -> State:
    """Start or stop playing through the trials. From the last trial, it starts at the first."""
    if state.playing:
        return replace(state, playing=False)
    by = -state.cursor if _is_at_last_trial(state) else 1
    return replace(step(state, by), playing=True, plays_episodes=False)


def play_on(state: State) -> State:
    """Take the next step while playing."""
    if state.view.page != "trials" or _is_at_last_trial(state):
        return replace(state, playing=False)
    return step(state, 1)


def _is_at_last_trial(state: State) -> bool:
    return state.cursor == len(state.trials.rows) - 1


# Pages.


def go_to_page(state: State, number: int) -> State:
    """Go to a page by its number from 1, if the task has that many."""
    pages = pages_of(state.task)
    return state.with_view(page=pages[number - 1]) if number <= len(pages) else state


def turn_page(state: State, by: int) -> State:
    return state.with_view(page=after(pages_of(state.task), state.view.page, by))


def page_key(state: State, page: str) -> str:
    """Return the digit that goes to a page."""
    return str(pages_of(state.task).index(page) + 1)


def scroll(state: State, by: int, overflow: int) -> State:
    """Scroll by some rows through a page that has `overflow` more rows than fit."""
    return replace(state, scrolled=_clamped(min(state.scrolled, overflow) + by, overflow))


# People.


def people(state: State) -> tuple[Sequence[str], str]:
    """Return everyone in the data, and the one on screen."""
    if not (state.has_data_files and state.data and state.person):
        raise InputError("No people are loaded. Press o to open a data file.")
    return state.data.people, state.person.people[0]


def show_person(state: State, name: str) -> State:
    return state.with_scenario(state.scenario.with_source(participant=name))


def switch(state: State, by: int) -> State:
    """Go to another person or, where designs are compared, to another design."""
    experiment = state.experiment
    if experiment.compared and not state.data:
        index = (experiment.design_index + by) % len(experiment.designs)

        def at_design(scenario: Scenario) -> Scenario:
            own = scenario.experiment
            is_same = len(own.designs) == len(experiment.designs)
            return (
                replace(scenario, experiment=own.with_designs(own.designs, index))
                if is_same
                else scenario
            )

        return replace(state, saved=at_design(state.saved)).with_scenario(at_design(state.scenario))
    everyone, current = people(state)
    return show_person(state, after(everyone, current, by))


def announce_data(state: State) -> State:
    """Say how much was read from the data files, if there are any."""
    data = state.data
    if data is None or not state.has_data_files:
        return state
    tone: Tone = "warn" if any(fact.doubtful for fact in data.account) else "good"
    key = page_key(state, "check")
    return state.with_notice(f"{data.counts}.", tone, key, "how they were read")
