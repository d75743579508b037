"""The tasks in Python each have a view with art of its own. `view_of` chooses any game's view."""

from collections.abc import Sequence

from reward_lab.charts.names import MINES, PLANET_STYLES, PLANETS, PORT_SHIPS, PORTS, SHIPS, word
from reward_lab.charts.text import Line, Lines, Span, bold, brief, line
from reward_lab.engine.core.numerics import Record
from reward_lab.tui.app.drawing.grid import Grid
from reward_lab.tui.course.games.game import Game
from reward_lab.tui.course.games.maze_view import maze_view
from reward_lab.tui.course.games.view import ARROW_SIGNS, GameMoment, GameView, keys_for
from reward_lab.tui.course.games.written_view import written_view


def view_of(game: Game) -> GameView:
    """Return the view of a game's kind of task."""
    if game.task.kind == "written":
        return written_view(game.task, game.seed)
    if game.task.kind == "maze":
        return maze_view(game.scenario.experiment)
    return _OWN_VIEWS[game.task.kind]


def _begins_block(moment: GameMoment) -> bool:
    """The practice is a block too, so the first real trial begins a new one."""
    return len(moment.rows) == 1 or bool(moment.row["block"] != moment.rows["block"][-2])


# The bandit task is a row of slot machines.

_ARM_NAMES = "ABCDEFGH"
_SPINNING = ("o * o", "* o *")
_WINDOW_CELLS = 7


def _machine(arm: int, key: str, window: Span, style: str) -> list[Span]:
    """Return one machine, as a span for each of its rows. A click on any of them presses `key`."""
    inside = window.text.center(_WINDOW_CELLS)[:_WINDOW_CELLS]
    return [
        Span(f"╭── {_ARM_NAMES[arm]} ──╮", style, key),
        Span("│       │", style, key),
        Span(f"│{inside}│", window.style, key),
        Span("│       │", style, key),
        Span("╰───────╯", style, key),
        Span(ARROW_SIGNS.get(key, key).center(_WINDOW_CELLS + 2), "accent bold", key),
    ]


def _machines(moment: GameMoment, result: Span | None = None) -> Lines:
    """Return the row of machines. With a `result`, the chosen one shows it and the rest are dim."""
    machines = []
    for arm, key in enumerate(keys_for(moment.options)):
        if result is None:
            machines.append(_machine(arm, key, bold("?"), "bold"))
        elif arm == moment.row["action"]:
            machines.append(_machine(arm, key, result, "bold"))
        else:
            machines.append(_machine(arm, key, Span("", "dim"), "dim"))
    gap = Span(" " * min(24 // moment.options - 3, 9))  # eight machines fit in 80 columns
    lines = []
    for first, *others in zip(*machines, strict=True):
        spans = [first]
        for other in others:
            spans += [gap, other]
        lines.append(spans)
    return lines


def _bandit_offer(moment: GameMoment) -> Lines:
    return [*_machines(moment), [], line("Pick an arm.")]


def _bandit_outcome(moment: GameMoment) -> Lines:
    if moment.is_moving:
        spinning = _SPINNING[moment.frame % len(_SPINNING)]
        return [*_machines(moment, Span(spinning, "warn bold")), [], []]
    reward = float(moment.row["reward"])
    if reward not in (moment.scale.low, moment.scale.high):
        window = brief(reward)
    elif moment.is_win:
        window = "◆ ◆ ◆"
    else:
        window = "✗"
    result = Span(window, "good bold" if moment.is_win else "bad bold")
    sentence = f"Arm {_ARM_NAMES[moment.row['action']]} pays {brief(reward)}."
    return [*_machines(moment, result), [], line(bold(sentence))]


_BANDIT = GameView(
    instructions=(
        "You will see a row of slot machines, which are called arms. On each trial you pick one, "
        "and you see only what that one pays.",
        "Some arms pay better than others, and that may change during the game. Try them to find "
        "out, and win as much as you can.",
    ),
    score_name="winnings",
    offer=_bandit_offer,
    outcome=_bandit_outcome,
    is_animated=True,
    news=lambda moment: ["These are new machines."] if _begins_block(moment) else [],
)


# The set-size task is a card with a word on it, above three keys.

_CARD_CELLS = 20


def _card(moment: GameMoment) -> Lines:
    name = word(int(moment.row["block"]), int(moment.row["stimulus"]))
    blank = line("│", " " * _CARD_CELLS, "│")
    return [
        line("╭", "─" * _CARD_CELLS, "╮"),
        blank,
        line("│", bold(name.center(_CARD_CELLS)), "│"),
        blank,
        line("╰", "─" * _CARD_CELLS, "╯"),
        [],
    ]


def _number_keys(moment: GameMoment, pressed: int | None = None) -> Line:
    spans = []
    for action in range(moment.options):
        key = str(action + 1)
        is_lit = pressed is None or pressed == action
        spans.append(Span(f"  [ {key} ]  ", "accent bold" if is_lit else "dim", key))
    return spans


def _set_size_offer(moment: GameMoment) -> Lines:
    return [*_card(moment), _number_keys(moment), [], []]


def _set_size_outcome(moment: GameMoment) -> Lines:
    verdict = Span("✓ Correct", "good bold") if moment.is_win else Span("✗ Wrong", "bad bold")
    return [*_card(moment), _number_keys(moment, int(moment.row["action"])), [], line(verdict)]


def _set_size_news(moment: GameMoment) -> list[str]:
    if not _begins_block(moment):
        return []
    return [f"A new block begins. It has {moment.row['set_size']} new words."]


_SET_SIZE = GameView(
    instructions=(
        "You will see words, one at a time. For each word, one of the numbered keys is "
        "correct, and it stays correct. Try the keys to find out which.",
        "Several words can have the same key. Each block of trials has new words. Answer quickly, "
        "and do not write anything down.",
    ),
    score_name="points",
    offer=_set_size_offer,
    outcome=_set_size_outcome,
    news=_set_size_news,
)


# Both two-step tasks are set in space. All ships have one colour, as a ship's own colour could
# suggest where it goes.

_SKY_WIDTH = 56
_SKY_HEIGHT = 16
_MIDDLE = _SKY_WIDTH // 2
_SIDES = (_MIDDLE - 14, _MIDDLE + 14)  # the columns of the left option and of the right one
_GROUND_ROW = 10  # the top row of a waiting ship
_LANDED_ROW = 4  # the top row of a ship that has reached its planet
_SHIP_ART = {
    "COMET": ("  ^  ", " |o| ", "/|_|\\"),
    "FALCON": ("  A  ", "<=#=>", " / \\ "),
    "OTTER": (" .-. ", "(o o)", " ^-^ "),
    "ZEPHYR": ("| ^ |", "|=H=|", "' \" '"),
}
_PLANET_ART = (
    ("░▓███▓░", "▓█████████▓", "░▓███▓░"),
    ("▒▓▓▓▓▓▒", "───█████████████───", "▒▓▓▓▓▓▒"),
)
_MINE_ART = ("╭───╮", "│   │", "━━━┻━━━┻━━━")
_STARS = {"*": ((0, 5), (4, 53), (2, 42)), ".": ((1, 49), (3, 11), (6, 2), (7, 46), (8, 8))}
_GEMS = 10  # the highest reward is drawn as this many


def _sky() -> Grid:
    grid = Grid(_SKY_WIDTH, _SKY_HEIGHT)
    for star, places in _STARS.items():
        for row, column in places:
            grid.put(row, column, star, "dim")
    return grid


def _put_centred(grid: Grid, row: int, column: int, art: Sequence[str], style: str = "") -> None:
    for offset, text in enumerate(art):
        grid.put(row + offset, column - len(text) // 2, text, style)


def _port(name: str, ships: Sequence[str]) -> Lines:
    grid = _sky()
    _put_centred(grid, 3, _MIDDLE, [name], "accent bold")
    _put_centred(grid, 4, _MIDDLE, ["Pick a ship."])
    for column, ship in zip(_SIDES, ships, strict=True):
        _put_centred(grid, _GROUND_ROW, column, [*_SHIP_ART[ship], "━" * 11, ship], "bold")
    return _with_arrows(grid)


def _with_arrows(grid: Grid) -> Lines:
    """Return the scene with the arrow keys on its last row. A click on a side picks that side."""
    arrows = [
        Span(ARROW_SIGNS[key].center(_MIDDLE + 1)[:_MIDDLE], "accent bold", key)
        for key in keys_for(2)
    ]
    return [*map(_split_into_sides, grid.lines()[:-1]), arrows]


def _split_into_sides(spans: Line) -> Line:
    result, column = [], 0
    for span in spans:
        cut = max(_MIDDLE - column, 0)
        result.append(Span(span.text[:cut], span.style, "left"))
        result.append(Span(span.text[cut:], span.style, "right"))
        column += len(span.text)
    return result


def _flight(ship: str, row: Record, progress: float) -> Grid:
    """Return the trial's planet, with the ship that share of the way from the ground to it."""
    grid, planet = _sky(), row["s2"]
    style = PLANET_STYLES[planet]
    _put_centred(grid, 0, _MIDDLE, [f"{PLANETS[planet]} planet"], f"{style} bold")
    _put_centred(grid, 1, _MIDDLE, _PLANET_ART[planet], style)
    start = _SIDES[row["position"]]
    top = round(_GROUND_ROW + (_LANDED_ROW - _GROUND_ROW) * progress)
    column = round(start + (_MIDDLE - start) * progress)
    _put_centred(grid, top, column, _SHIP_ART[ship], "bold")
    if progress < 1:
        _put_centred(grid, top + 3, column, ["vVv", ":"], "orange bold")  # its flame
    else:
        grid.put(top + 1, column + 5, ship, "dim")
    return grid


def _sides(moment: GameMoment) -> dict[str, int]:
    """The ships change sides at random. The places to dig, which come second, do not."""
    left = 0 if moment.moves else int(moment.row["stimuli_first"])
    return {"left": left, "right": 1 - left}


def _two_step_offer(moment: GameMoment) -> Lines:
    port = moment.row["s1"]
    ships = [PORT_SHIPS[port][action] for action in _sides(moment).values()]
    return _port(PORTS[port], ships)


def _two_step_outcome(moment: GameMoment) -> Lines:
    row, scale = moment.row, moment.scale
    grid = _flight(PORT_SHIPS[row["s1"]][row["action"]], row, moment.progress)
    if not moment.is_moving:
        gems = round(_GEMS * (row["reward"] - scale.low) / scale.span)
        _put_centred(grid, 9, _MIDDLE, ["· " * _GEMS], "dim")
        grid.put(9, _MIDDLE - _GEMS, "◆ " * gems, f"{PLANET_STYLES[row['s2']]} bold")
        amount = f"Treasure: {brief(round(row['reward'], 2))} out of {brief(scale.high)}"
        _put_centred(grid, 11, _MIDDLE, [amount], "bold")
    return grid.lines()


_TWO_STEP = GameView(
    instructions=(
        "You collect treasure from two planets. Each trip begins at one of two ports, "
        "where you pick a ship with ← or →.",
        "A ship always flies to the same planet, whether it is shown on the left or on the right. "
        "The amount of treasure on each planet changes slowly, so try to remember which planet is "
        "better now.",
    ),
    score_name="treasure",
    offer=_two_step_offer,
    outcome=_two_step_outcome,
    is_animated=True,
    choices=_sides,
)


def _daw_flight(row: Record, progress: float) -> Grid:
    """Return the flight, and once the ship has landed, the planet's two places to dig."""
    grid = _flight(SHIPS[row["action"]], row, progress)
    if progress == 1:
        style = f"{PLANET_STYLES[row['s2']]} bold"
        for column, mine in zip(_SIDES, MINES[row["s2"]], strict=True):
            _put_centred(grid, _GROUND_ROW + 1, column, [*_MINE_ART, mine], style)
    return grid


def _daw_offer(moment: GameMoment) -> Lines:
    if not moment.moves:
        return _port("Spaceport", [SHIPS[action] for action in _sides(moment).values()])
    grid = _daw_flight(moment.row, moment.progress)
    if not moment.is_moving:
        _put_centred(grid, 8, _MIDDLE, ["Pick a place to dig."])
    return _with_arrows(grid)


def _daw_outcome(moment: GameMoment) -> Lines:
    grid, column = _daw_flight(moment.row, progress=1), _SIDES[moment.row["action2"]]
    if moment.is_moving:
        inside, words, style = ("." * round(3 * moment.progress)).ljust(3), "", "bold"
    elif moment.is_win:
        inside, words, style = "◆◆◆", "◆ TREASURE ◆", "good bold"
    else:
        inside, words, style = " ✗ ", "Nothing", "bad bold"
    _put_centred(grid, _GROUND_ROW + 2, column, [inside], style)
    _put_centred(grid, _GROUND_ROW - 1, column, [words], style)
    return grid.lines()


_DAW = GameView(
    instructions=(
        "You look for treasure on two planets. First pick a ship with ← or →. Each ship usually "
        "flies to its own planet, but sometimes it lands on the other one. That never changes, "
        "whether the ship is shown on the left or on the right.",
        "Then pick one of two places to dig. Each place has its own chance of treasure. Those "
        "chances change slowly, so try to remember which place is best now.",
    ),
    score_name="treasure",
    offer=_daw_offer,
    outcome=_daw_outcome,
    is_animated=True,
    choices=_sides,
)

_OWN_VIEWS = {"two-step": _TWO_STEP, "daw": _DAW, "set-size": _SET_SIZE, "bandit": _BANDIT}
