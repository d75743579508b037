"""What a page provides."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from reward_lab.charts.picture import Picture
from reward_lab.charts.text import Lines
from reward_lab.tui.app.jobs import Jobs
from reward_lab.tui.app.state.state import State

Size: TypeAlias = tuple[int, int]
Hint: TypeAlias = tuple[str, str, str]  # what is shown, what it does, the key that a click presses


def _nothing(state: State, jobs: Jobs, width: int) -> Lines:
    return []


@dataclass(frozen=True)
class Page:
    """Its functions read the state, ask `jobs` for results, and change nothing."""

    draw: Callable[[State, Jobs, Size], Picture]  # what is too long is scrolled
    help: str = ""
    hints: tuple[Hint, ...] = ()
    # Its own keys, which come before the lab's.
    keys: Mapping[str, Callable[[State, Jobs], State]] = field(default_factory=dict)
    side: Callable[[State, Jobs, int], Lines] = _nothing  # below the sliders, given the width
    aside: Callable[[State, Jobs, Size], Picture] = lambda *_: []  # there too, in the room left
    detail: Callable[[State, Jobs, Size], Lines] = lambda *_: []  # below both, at most this large
    # A click, given the size that was drawn and the column and row.
    click: Callable[[State, Jobs, Size, tuple[int, int]], State] = lambda state, *_: state
