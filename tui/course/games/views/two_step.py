"""The deterministic two-step task as a game."""

from reward_lab.charts.names import PLANET_STYLES, PORT_SHIPS, PORTS
from reward_lab.charts.text import Lines, brief
from reward_lab.tui.course.games.views import space
from reward_lab.tui.course.games.views.view import GameView, Moment

GEMS = 10


def _choices(moment: Moment) -> tuple[int, int]:
    return int(moment.row["stimuli_first"]), 1 - int(moment.row["stimuli_first"])


def _offer(moment: Moment) -> Lines:
    start = moment.row["s1"]
    return space.port(PORTS[start], [PORT_SHIPS[start][action] for action in _choices(moment)])


def _outcome(moment: Moment) -> Lines:
    row, scale = moment.row, moment.scale
    ship = PORT_SHIPS[row["s1"]][row["action"]]
    grid = space.flight(ship, row["position"], row["s2"], moment.shown)
    if moment.shown == 1:
        found = round(GEMS * (row["reward"] - scale.low) / scale.span)
        space.stamp(grid, 9, space.MIDDLE, ["· " * GEMS], "dim")
        grid.put(9, space.MIDDLE - GEMS, "◆ " * found, f"{PLANET_STYLES[row['s2']]} bold")
        words = f"Treasure: {brief(round(row['reward'], 2))} out of {brief(scale.high)}"
        space.stamp(grid, 11, space.MIDDLE, [words], "bold")
    return grid.lines()


GAME = GameView(
    instructions=(
        "You collect treasure from two planets. Each trip begins at one of two ports, "
        "where you pick a ship with ← or →.",
        "A ship always flies to the same planet, whichever side it is shown on. How much "
        "treasure a planet gives changes gradually, so keep track of which is better now.",
    ),
    score="treasure",
    offer=_offer,
    outcome=_outcome,
    choices=_choices,
    flies=True,
)
