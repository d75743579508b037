"""What a task's game shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from reward_lab.engine.dataset import Scale
from reward_lab.engine.numerics import Record
from reward_lab.tui.drawing.text import Lines, Span, line


@dataclass(frozen=True)
class GameView:
    instructions: tuple[str, ...]
    names: str  # what the replay calls the things in the game
    options: int  # the keys are ← → for two, and 1 2 3 for three
    # offer(row, moves so far): what the player sees, and the choice behind each key.
    offer: Callable[[Record, Sequence[int]], tuple[Lines, Sequence[int]]]
    outcome: Callable[[Record, Scale], Lines]
    # What to say before this row, given the row before.
    interlude: Callable[[Record, Record], str] = lambda row, before: ""


def cards(names: Sequence[str], style: str = "bold") -> Lines:
    """Things to choose between, side by side."""
    rows = [
        ["┌" + "─" * 16 + "┐" for _ in names],
        [f"│{name:^16}│" for name in names],
        ["└" + "─" * 16 + "┘" for _ in names],
    ]
    arrows = line(
        Span("←".center(18), "accent bold", "left"),
        " " * 6,
        Span("→".center(18), "accent bold", "right"),
    )
    return [
        *(
            line(Span(left, style, "left"), " " * 6, Span(right, style, "right"))
            for left, right in rows
        ),
        arrows,
    ]
