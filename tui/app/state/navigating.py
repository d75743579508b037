"""Actions that move through trials, pages and people."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from reward_lab.charts.views.scene import FEWEST_ON_SHOW
from reward_lab.engine.core.errors import InputError, counted
from reward_lab.scenarios.view import pages_of
from reward_lab.tui.app.notice import Tone
from reward_lab.tui.app.state.state import State

Item = TypeVar("Item")


def after(items: Sequence[Item], current: Item, by: int = 1) -> Item:
    return items[(items.index(current) + by) % len(items) if current in items else 0]


def step(state: State, by: int) -> State:
    numbers = state.trials.rows["trial"]
    return go_to_trial(state, int(numbers[min(max(state.cursor + by, 0), len(numbers) - 1)]))


def go_to_trial(state: State, trial: int) -> State:
    return state.with_view(page="trials", trial=trial)


def step_stage(state: State, by: int, stages: int) -> State:
    """Through a trial's arithmetic one stage at a time, and then on to the next trial."""
    if state.stage is None and by > 0:
        return replace(state, stage=0)
    stage = (stages - 1 if state.stage is None else state.stage) + by
    if 0 <= stage < stages:
        return replace(state, stage=stage)
    return replace(step(state, by), stage=0 if by > 0 else None)


def scroll(state: State, by: int, most: int) -> State:
    return replace(state, scrolled=min(max(min(state.scrolled, most) + by, 0), most))


def zoom(state: State, by: int) -> State:
    closest = (len(state.trials.rows) // (FEWEST_ON_SHOW + 1)).bit_length()
    level = min(max(min(state.view.zoom, closest) + by, 0), closest)
    return state.with_view(page="trials", zoom=level, window=None)


def turn_to(state: State, number: int) -> State:
    pages = pages_of(state.task)
    return state.with_view(page=pages[number - 1]) if number <= len(pages) else state


def turn(state: State, by: int) -> State:
    return state.with_view(page=after(pages_of(state.task), state.view.page, by))


def page_key(state: State, page: str) -> str:
    return str(pages_of(state.task).index(page) + 1)


def people(state: State) -> tuple[Sequence[str], str]:
    """Everyone in the data, and the one on screen."""
    if not (state.scenario.source.files and state.data and state.person):
        raise InputError("No people are loaded. Press o to open a data file.")
    return state.data.people, state.person.people[0]


def show_person(state: State, name: str) -> State:
    return state.showing(state.scenario.with_source(participant=name))


def switch_person(state: State, by: int) -> State:
    return show_person(state, after(*people(state), by))


def arriving(state: State) -> State:
    """With a word on any data that have just been read."""
    data = state.data
    if data is None or not state.scenario.source.files:
        return state
    who, trials = counted(len(data.people), "person", "people"), counted(len(data.rows), "trial")
    words = f"{who}, {trials}, {data.rows['missed'].sum():,} missed."
    tone: Tone = "warn" if any(fact.doubtful for fact in data.account) else "good"
    return state.saying(words, tone, page_key(state, "check"), "how they were read")
