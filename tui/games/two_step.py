"""The deterministic two-step task as a game."""

from collections.abc import Sequence

from reward_lab.charts.names import PLANET_STYLES, PLANETS, PORT_SHIPS
from reward_lab.engine.dataset import Scale
from reward_lab.engine.numerics import Record
from reward_lab.tui.drawing.text import Lines, Span, bold, brief, dim, line
from reward_lab.tui.games.game import GameView, cards


def _offer(row: Record, moves: Sequence[int]) -> tuple[Lines, Sequence[int]]:
    actions = int(row["stimuli_first"]), 1 - int(row["stimuli_first"])
    names = [PORT_SHIPS[row["s1"]][action] for action in actions]
    return [
        line(bold(f"Spaceport {'AB'[row['s1']]}")),
        line("Pick a ship."),
        [],
        *cards(names),
    ], actions


def _outcome(row: Record, scale: Scale) -> Lines:
    state, filled = int(row["s2"]), round(20 * (row["reward"] - scale.low) / scale.span)
    return [
        line(f"{PORT_SHIPS[row['s1']][row['action']]} flies to the"),
        line(Span(f"{PLANETS[state]} planet".upper(), f"{PLANET_STYLES[state]} bold")),
        [],
        line(Span("█" * filled, PLANET_STYLES[state]), dim("░" * (20 - filled))),
        line(
            bold(f"Treasure: {brief(round(row['reward'], 2))}"), dim(f" out of {brief(scale.high)}")
        ),
    ]


GAME = GameView(
    instructions=(
        "You collect treasure from two planets. Each trip begins at one of two spaceports, "
        "where you pick a ship with ← or →.",
        "A ship always flies to the same planet, whichever side it is shown on. How much "
        "treasure a planet gives changes gradually, so keep track of which is better now.",
    ),
    names="Spaceports A and B are starts 0 and 1. The purple planet is state 0, and the yellow "
    "one state 1.",
    options=2,
    offer=_offer,
    outcome=_outcome,
)
