"""The scenery of the two two-step games. Ships share one colour, lest it hint at where they go."""

from collections.abc import Sequence

from reward_lab.charts.names import PLANET_STYLES, PLANETS
from reward_lab.charts.text import Line, Lines, Span, line
from reward_lab.tui.app.drawing.grid import Grid

WIDTH, HEIGHT = 56, 16
MIDDLE, SIDES, PAD = WIDTH // 2, (WIDTH // 2 - 14, WIDTH // 2 + 14), HEIGHT - 6
_SHIPS = {
    "COMET": ("  ^  ", " |o| ", "/|_|\\"),
    "FALCON": ("  A  ", "<=#=>", " / \\ "),
    "OTTER": (" .-. ", "(o o)", " ^-^ "),
    "ZEPHYR": ("| ^ |", "|=H=|", "' \" '"),
}
_PLANETS = (
    ("░▓███▓░", "▓█████████▓", "░▓███▓░"),
    ("▒▓▓▓▓▓▒", "───█████████████───", "▒▓▓▓▓▓▒"),
)
_STARS = ((0, 5), (1, 49), (3, 11), (4, 53), (6, 2), (7, 46), (2, 42), (8, 8))


def sky() -> Grid:
    grid = Grid(WIDTH, HEIGHT)
    for place, (row, column) in enumerate(_STARS):
        grid.put(row, column, ".*"[place % 3 == 0], "dim")
    return grid


def stamp(grid: Grid, row: int, column: int, art: Sequence[str], style: str = "") -> None:
    """Centred on the column."""
    for down, text in enumerate(art):
        grid.put(row + down, column - len(text) // 2, text, style)


def port(name: str, ships: Sequence[str]) -> Lines:
    grid = sky()
    stamp(grid, 3, MIDDLE, [name], "accent bold")
    stamp(grid, 4, MIDDLE, ["Pick a ship."])
    for column, ship in zip(SIDES, ships, strict=True):
        stamp(grid, PAD, column, [*_SHIPS[ship], "━" * 11, ship], "bold")
    return with_arrows(grid)


def with_arrows(grid: Grid) -> Lines:
    def arrow(sign: str, key: str) -> Span:
        return Span(sign.center(MIDDLE + 1)[:MIDDLE], "accent bold", key)

    lines = grid.lines()[:-1]
    # A click anywhere on a side picks that side.
    return [*map(_clickable, lines), line(arrow("←", "left"), arrow("→", "right"))]


def _clickable(spans: Line) -> Line:
    result, column = [], 0
    for span in spans:
        left = span.text[: max(MIDDLE - column, 0)]
        result += [
            Span(left, span.style, "left"),
            Span(span.text[len(left) :], span.style, "right"),
        ]
        column += len(span.text)
    return result


def flight(ship: str, side: int, state: int, flown: float) -> Grid:
    """The ship on its way from its pad to the planet."""
    grid, style = sky(), PLANET_STYLES[state]
    stamp(grid, 0, MIDDLE, [f"{PLANETS[state]} planet"], f"{style} bold")
    stamp(grid, 1, MIDDLE, _PLANETS[state], style)
    row = round(PAD + (4 - PAD) * flown)
    column = round(SIDES[side] + (MIDDLE - SIDES[side]) * flown)
    stamp(grid, row, column, _SHIPS[ship], "bold")
    if flown < 1:
        stamp(grid, row + 3, column, ["vVv", ":"], "orange bold")
    else:
        grid.put(row + 1, column + 5, ship, "dim")
    return grid
