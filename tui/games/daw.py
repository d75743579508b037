"""The stochastic two-step task as a game."""

from collections.abc import Sequence

from reward_lab.charts.names import MINES, PLANET_STYLES, PLANETS, SHIPS
from reward_lab.engine.dataset import Scale
from reward_lab.engine.numerics import Record
from reward_lab.tui.drawing.text import Lines, Span, bold, line
from reward_lab.tui.games.game import GameView, cards


def _offer(row: Record, moves: Sequence[int]) -> tuple[Lines, Sequence[int]]:
    if not moves:
        return [line(bold("Spaceport")), line("Pick a ship."), [], *cards(SHIPS)], (0, 1)
    style = f"{PLANET_STYLES[row['s2']]} bold"
    head = [
        line(Span(f"{PLANETS[row['s2']]} planet".upper(), style)),
        line("Pick a place to dig."),
        [],
    ]
    return head + cards(MINES[row["s2"]], style), (0, 1)


def _outcome(row: Record, scale: Scale) -> Lines:
    found = Span("◆ TREASURE ◆", "good bold") if row["reward"] else Span("Nothing", "bad bold")
    planet = Span(f"{PLANETS[row['s2']]} planet".upper(), f"{PLANET_STYLES[row['s2']]} bold")
    return [
        line(planet),
        line(f"You dig in the {MINES[row['s2']][row['action2']]}."),
        [],
        line(found),
    ]


GAME = GameView(
    instructions=(
        "You hunt for treasure on two planets. First pick a ship with ← or →. Each ship "
        "usually flies to its own planet, but sometimes lands on the other. That never "
        "changes.",
        "Then pick one of two places to dig. Each has its own chance of treasure, and those "
        "chances change slowly, so keep track of which is best now.",
    ),
    names="COMET and FALCON are actions 0 and 1. The purple planet is state 0, and the yellow "
    "one state 1.",
    options=2,
    offer=_offer,
    outcome=_outcome,
)
