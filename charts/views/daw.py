"""The stochastic two-step task: two ships, and two places to dig on each of two planets."""

import numpy as np

from reward_lab.charts.chart import Chart, Curve
from reward_lab.charts.names import MINE_THINGS, PLANET_THINGS, SHIP_THINGS, Thing
from reward_lab.charts.text import Line, Lines, Span, bold, brief, dim, line
from reward_lab.charts.views import two_stage
from reward_lab.charts.views.curves import compared, history, over_trials, table_curves
from reward_lab.charts.views.maps import Numbers, labelled, named, padded, path, width_of
from reward_lab.charts.views.scene import Scene
from reward_lab.charts.views.tables import table_by
from reward_lab.charts.views.view import Diagram, TaskView, Things, Update, update_of
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.trace import Trace

_SHIPS = SHIP_THINGS[0]
_MINES = [mine for planet in MINE_THINGS for mine in planet]
LEFT, CROSSING, RIGHT = 23, 7, 24


def _mine_table(trace: Trace) -> str:
    return table_by(trace, ("s2", "action2"), (2, 2))


def _ship_table(trace: Trace) -> str:
    return table_by(trace, ("action",), (2,))


def _map(scene: Scene, size: tuple[int, int]) -> Lines:
    """Each ship's usual flight runs straight across, and the rare ones cross."""
    row, numbers = scene.row, Numbers(scene)
    ships = [*_ship(scene, 0), padded([bold("Port")], LEFT), *_ship(scene, 1)[::-1]]
    planets = [*_planet(scene, 0), [Span("  "), *numbers.paid()], *_planet(scene, 1)[::-1]]
    down, up = (row["action"] == ship and row["s2"] == 1 - ship for ship in (0, 1))

    def usual(side: int) -> Line:
        taken = row["action"] == row["s2"] == side
        return [
            path("━" * (CROSSING - 1), "─" * (CROSSING - 1), taken),
            path("▶", "▸", row["s2"] == side),
        ]

    def rare(first: Span, apart: int, second: Span) -> Line:
        return padded([first, Span(" " * apart), second], CROSSING, "^")

    falling, rising = (
        Span(glyph, "accent bold" if on else "dim") for glyph, on in (("╲", down), ("╱", up))
    )
    middle = Span("rare", "accent bold") if down or up else dim("╳")
    flights = [
        *(usual(0), rare(falling, 3, rising), rare(falling, 1, rising)),
        padded([middle], CROSSING, "^"),
        *(rare(rising, 1, falling), rare(rising, 3, falling), usual(1)),
    ]
    indent = Span(" " * max((size[0] - LEFT - CROSSING - RIGHT) // 2, 0))
    return [[indent, *a, *b, *c] for a, b, c in zip(ships, flights, planets, strict=True)]


def _ship(scene: Scene, action: int) -> Lines:
    numbers, table, taken = Numbers(scene), _ship_table(scene.trace), scene.row["action"] == action
    value = labelled(" value", numbers.assigned("Q", action))
    first = [
        path("┏┗"[action], "┌└"[action], taken),
        named(_SHIPS[action], taken),
        *value,
        *numbers.chance(action),
    ]
    run = max(LEFT - width_of(first) - 1, 0)
    details = (
        labelled("model-based", numbers.assigned("Q_mb", action)),
        labelled(numbers.label(table), numbers.remembered(table, (action,), True, taken)),
    )
    return [
        padded([*first, path(" " + "━" * run, " " + "─" * run, taken)], LEFT),
        *(padded([path("┃", "│", taken), *words], LEFT) for words in details),
    ]


def _planet(scene: Scene, state: int) -> Lines:
    numbers, table, is_here = Numbers(scene), _mine_table(scene.trace), scene.row["s2"] == state
    lines = [line(" ", named(PLANET_THINGS[state], is_here))]
    for mine in (0, 1)[:: 1 - 2 * state]:  # the lower planet's rows are turned over
        taken = is_here and scene.row["action2"] == mine
        name = padded([named(MINE_THINGS[state][mine], taken)], 6)
        chance = padded(numbers.chance(mine, move=1) * is_here, 5, ">")
        value = numbers.remembered(table, (state, mine), is_here, taken)
        lines.append([path("▶", " ", taken), *name, *chance, Span(" "), *value])
    return lines


def _best_chance(rows: Array, state: int) -> Array:
    """Or, if the data do not give the chances, what the planet did pay."""
    chance = np.maximum(rows[f"chance_{2 * state}"], rows[f"chance_{2 * state + 1}"])
    return np.where(np.isnan(chance) & (rows["s2"] == state), rows["reward"], chance)


def _planets(scene: Scene, rows: int) -> Chart | None:
    def learned(trace: Trace) -> list[Curve]:
        if not (name := _mine_table(trace)):
            return []
        x, values = history(scene, trace, name)
        best = values.reshape(-1, 2, 2).max(axis=2)
        return [
            Curve(x, best[:, s], t.style, t.name, f"best_{s}") for s, t in enumerate(PLANET_THINGS)
        ]

    truth = "what they paid" if np.isnan(scene.rows["chance_0"]).all() else "true chance"
    return two_stage.planet_chart(
        scene, "Each planet's better place", learned, (truth, _best_chance)
    )


def _model_free(scene: Scene, rows: int) -> Chart | None:
    curves = compared(scene, lambda trace: table_curves(scene, trace, _ship_table(trace), _SHIPS))
    title = f"The ships' {Numbers(scene).label(_ship_table(scene.trace))} values"
    return over_trials(scene, "model-free", title, curves)


def _things(scene: Scene) -> Things:
    return {("action",): _SHIPS, ("s2",): PLANET_THINGS, ("s2", "action2"): _MINES}


def _update(scene: Scene) -> Update | None:
    state, mine = scene.row["s2"], scene.row["action2"]
    return update_of(scene, _mine_table(scene.trace), MINE_THINGS[state][mine], state, mine)


def _options(scene: Scene, move: int) -> tuple[Thing, ...]:
    return MINE_THINGS[scene.row["s2"]] if move else _SHIPS


def _event(scene: Scene) -> Line:
    row = scene.row
    return line(
        named(_SHIPS[row["action"]], True),
        dim(" to "),
        named(PLANET_THINGS[row["s2"]], True),
        dim(" (rare), " if row["action"] != row["s2"] else ", "),
        named(MINE_THINGS[row["s2"]][row["action2"]], True),
        f" paid {brief(row['reward'])}",
    )


VIEW = TaskView(
    about=(
        "A trial has two choices. Each ship usually flies straight to its own planet (a common "
        "flight), and sometimes to the other (rare). There one of two places is dug, each with a "
        "chance of treasure that drifts. The map shows each choice's chance, and each value "
        "before → after the trial.",
        "Q2 is what the learner expects each place to pay. A ship's model-based value, Q_mb, "
        "weighs each planet's better place by the chance of getting there. Its model-free value, "
        "Q1, is learned from what followed it. w mixes the two, and π is a bonus for repeating.",
        "In exports, COMET and FALCON are action 0 and 1, and Purple and Yellow are s2 = 0 and 1.",
    ),
    charts={
        "planets": _planets,
        "model-free": _model_free,
        "model-based": lambda scene, rows: two_stage.model_based(
            scene, "The ships' model-based values"
        ),
        "choice": lambda scene, rows: two_stage.choice(
            scene, "The chance of taking FALCON", *_SHIPS[1]
        ),
    },
    update=_update,
    event=_event,
    things=_things,
    options=_options,
    diagram=Diagram("map", _map),
)
