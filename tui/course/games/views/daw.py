"""The stochastic two-step task as a game."""

from reward_lab.charts.names import MINES, PLANET_STYLES, SHIPS
from reward_lab.charts.text import Lines
from reward_lab.tui.app.drawing.grid import Grid
from reward_lab.tui.course.games.views import space
from reward_lab.tui.course.games.views.view import GameView, Moment

_MINE = ("╭───╮", "│   │", "━━━┻━━━┻━━━")


def _landed(moment: Moment, flown: float) -> Grid:
    row = moment.row
    grid = space.flight(SHIPS[row["action"]], row["position"], row["s2"], flown)
    for column, mine in zip(space.SIDES, MINES[row["s2"]], strict=True):
        art = [*_MINE, mine] if flown == 1 else []
        space.stamp(grid, space.PAD + 1, column, art, f"{PLANET_STYLES[row['s2']]} bold")
    return grid


def _choices(moment: Moment) -> tuple[int, int]:
    """The ships change sides at random. The places to dig do not."""
    left = 0 if moment.moves else int(moment.row["stimuli_first"])
    return left, 1 - left


def _offer(moment: Moment) -> Lines:
    if not moment.moves:
        return space.port("Spaceport", [SHIPS[action] for action in _choices(moment)])
    grid = _landed(moment, moment.shown)
    space.stamp(grid, 8, space.MIDDLE, ["Pick a place to dig."] * (moment.shown == 1))
    return space.with_arrows(grid)


def _outcome(moment: Moment) -> Lines:
    grid, column = _landed(moment, 1), space.SIDES[moment.row["action2"]]
    if moment.shown < 1:
        inside, words, style = ("." * round(3 * moment.shown)).ljust(3), "", "bold"
    elif moment.row["reward"] > moment.scale.midpoint:
        inside, words, style = "◆◆◆", "◆ TREASURE ◆", "good bold"
    else:
        inside, words, style = " ✗ ", "Nothing", "bad bold"
    space.stamp(grid, space.PAD + 2, column, [inside], style)
    space.stamp(grid, space.PAD - 1, column, [words], style)
    return grid.lines()


GAME = GameView(
    instructions=(
        "You hunt for treasure on two planets. First pick a ship with ← or →. Each ship "
        "usually flies to its own planet, but sometimes lands on the other. That never "
        "changes, whichever side the ship is shown on.",
        "Then pick one of two places to dig. Each has its own chance of treasure, and those "
        "chances change slowly, so keep track of which is best now.",
    ),
    score="treasure",
    flies=True,
    choices=_choices,
    offer=_offer,
    outcome=_outcome,
)
