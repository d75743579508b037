"""The deterministic two-step task: two ports, four ships and two planets."""

import numpy as np

from reward_lab.charts.chart import Chart, Curve
from reward_lab.charts.names import PLANET_THINGS, PORTS, SHIP_THINGS, Thing
from reward_lab.charts.text import Line, Lines, Span, brief, dim, line
from reward_lab.charts.views import two_stage
from reward_lab.charts.views.curves import compared, over_trials, table_curves
from reward_lab.charts.views.maps import Numbers, labelled, named, padded, path, width_of
from reward_lab.charts.views.scene import Scene
from reward_lab.charts.views.tables import table_by
from reward_lab.charts.views.view import Diagram, TaskView, Things, Update, update_of
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.trace import Trace

_SHIPS = [ship for port in SHIP_THINGS for ship in port]
MIDDLE, WIDEST_SIDE = 10, 28


def _planet_table(trace: Trace) -> str:
    return table_by(trace, ("s2",), (2,))


def _ship_table(trace: Trace) -> str:
    return table_by(trace, ("s1", "action"), (2, 2))


def _map(scene: Scene, size: tuple[int, int]) -> Lines:
    """The planets lie between the ports, so that no paths cross. Action 1 flies to state 0."""
    side, numbers = min((size[0] - MIDDLE - 1) // 2, WIDEST_SIDE), Numbers(scene)
    ports = [_port(scene, port, side) for port in (0, 1)]
    planets = [
        [
            line(named(thing, scene.row["s2"] == state)),
            numbers.remembered(
                _planet_table(scene.trace), (state,), True, scene.row["s2"] == state
            ),
            [],
        ]
        for state, thing in enumerate(PLANET_THINGS)
    ]
    middle = [*planets[0], numbers.paid(), *planets[1][::-1]]
    indent = Span(" " * max((size[0] - 2 * side - MIDDLE) // 2, 0))
    return [
        [indent, *left, *padded(centre, MIDDLE, "^"), *right]
        for left, centre, right in zip(ports[0], middle, ports[1], strict=True)
    ]


def _port(scene: Scene, port: int, width: int) -> Lines:
    """Port B is Port A in a mirror."""
    numbers, table, is_here = Numbers(scene), _ship_table(scene.trace), scene.row["s1"] == port

    def lane(action: int, corners: str) -> Lines:
        taken = is_here and scene.row["action"] == action
        ship = [named(SHIP_THINGS[port][action], taken), *numbers.chance(action) * is_here]
        run = max(width - width_of(ship) - 5, 0)
        heavy, light = corners[2 * port], corners[2 * port + 1]
        own = numbers.remembered(table, (port, action), is_here, taken)
        details = (
            labelled("value", numbers.assigned("Q", action) * is_here),
            labelled(numbers.label(table), own),
        )
        wall = path("┃", "│", taken)
        if port:
            first = [
                path(f"◀{'━' * run} ", f"◂{'─' * run} ", taken),
                *ship,
                path(f" ━{heavy}", f" ─{light}", taken),
            ]
            return [first, *(padded([*words, wall], width, ">") for words in details)]
        first = [
            path(f"{heavy}━ ", f"{light}─ ", taken),
            *ship,
            path(f" {'━' * run}▶", f" {'─' * run}▸", taken),
        ]
        return [first, *(padded([wall, *words], width) for words in details)]

    name = padded([Span(PORTS[port], "bold" if is_here else "dim")], width, "<>"[port])
    return [*lane(1, "┏┌┓┐"), name, *lane(0, "┗└┛┘")[::-1]]


def _pays(rows: Array, state: int) -> Array:
    """What the planet would have paid or, if the data do not say, what it did pay."""
    return np.where(rows["s2"] == state, rows["reward"], rows[f"reward_{state}"])


def _planets(scene: Scene, rows: int) -> Chart | None:
    def learned(trace: Trace) -> list[Curve]:
        return table_curves(scene, trace, _planet_table(trace), PLANET_THINGS)

    return two_stage.planet_chart(scene, "The planets' values", learned, ("what they pay", _pays))


def _model_free(scene: Scene, rows: int) -> Chart | None:
    """The two ships that fly to this trial's planet, against the planet's own value."""
    state = max(int(scene.row["s2"]), 0)

    def ships(trace: Trace) -> list[Curve]:
        return table_curves(scene, trace, _ship_table(trace), _SHIPS)[1 - state :: 2]

    planet = table_curves(scene, scene.trace, _planet_table(scene.trace), PLANET_THINGS)
    curves = compared(scene, ships)
    label = (
        Numbers(scene).label(_ship_table(scene.trace)).replace("model-free", "Model-free values")
    )
    title = f"{label}: the ships to {PLANET_THINGS[state].name}"
    return over_trials(scene, "model-free", title, curves and [*planet[state : state + 1], *curves])


def _things(scene: Scene) -> Things:
    return {("s2",): PLANET_THINGS, ("s1", "action"): _SHIPS}


def _update(scene: Scene) -> Update | None:
    state = scene.row["s2"]
    return update_of(scene, _planet_table(scene.trace), PLANET_THINGS[state], state)


def _options(scene: Scene, move: int) -> tuple[Thing, ...]:
    return SHIP_THINGS[scene.row["s1"]]


def _event(scene: Scene) -> Line:
    row = scene.row
    ship, planet = SHIP_THINGS[row["s1"]][row["action"]], PLANET_THINGS[row["s2"]]
    return line(
        named(ship, True), dim(" to "), named(planet, True), f", paid {brief(row['reward'])}"
    )


VIEW = TaskView(
    about=(
        "A trial begins at one of two ports. Each ship always flies to the same planet, and each "
        "planet pays a reward that drifts. The map shows the path taken, the chance of taking each "
        "ship, and each value before → after the trial.",
        "A ship has two values. Its model-based value, Q_mb, is that of the planet it flies to, "
        "Q2. Its model-free value, Q1, is learned only when it is flown. w mixes the two, π and ρ "
        "add bonuses for repeating, and softmax turns values into chances.",
        "In exports, Port A and B are s1 = 0 and 1, Purple and Yellow are s2 = 0 and 1, and the "
        "ships to Purple are action 1.",
    ),
    charts={
        "planets": _planets,
        "model-free": _model_free,
        "choice": lambda scene, rows: two_stage.choice(
            scene, "The chance of flying to Purple", "Purple", "purple"
        ),
        "model-based": lambda scene, rows: two_stage.model_based(
            scene, "Model-based values, the same from Port B"
        ),
    },
    update=_update,
    event=_event,
    things=_things,
    options=_options,
    diagram=Diagram("map", _map),
)
