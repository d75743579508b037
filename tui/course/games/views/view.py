"""What a task's game shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reward_lab.charts.text import Lines
from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.numerics import Record


class Moment(NamedTuple):
    row: Record
    moves: Sequence[int]  # made so far in this trial
    shown: float  # how far the last move's animation has run, from 0 to 1
    scale: Scale
    options: int


@dataclass(frozen=True)
class GameView:
    instructions: tuple[str, ...]
    score: str  # what is collected
    offer: Callable[[Moment], Lines]
    outcome: Callable[[Moment], Lines]
    # The choice behind each key. The keys are ← → for two, and digits for more.
    choices: Callable[[Moment], Sequence[int]] = lambda moment: range(moment.options)
    flies: bool = False  # whether a move takes a moment to play out
    # What to say before this row, given the row before.
    interlude: Callable[[Record, Record], str] = lambda row, before: ""


def keys_for(options: int) -> tuple[str, ...]:
    return ("left", "right") if options == 2 else tuple(map(str, range(1, options + 1)))
