"""The view of the deterministic two-step task, which has two ports, four ships and two planets.

From either port, action 1 flies to state 0 (Purple), and action 0 to state 1 (Yellow).
"""

import numpy as np

from reward_lab.charts.chart import Chart, Curve
from reward_lab.charts.names import PLANET_LABELS, PORTS, SHIP_LABELS
from reward_lab.charts.text import Line, Lines, Span, brief, dim, line, padded, width_of
from reward_lab.charts.views.curves import over_trials, table_curves, table_indexed_by, with_pins
from reward_lab.charts.views.scene import Diagram, Scene, TaskView, Update, update_of
from reward_lab.charts.views.two_stage import (
    MODEL_FREE,
    chance_of,
    choice_chart,
    computed_value,
    labelled,
    model_based_chart,
    path,
    planet_chart,
    remembered_value,
    reward_paid,
    ship_table_name,
)
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.trace import Trace

_SHIPS = [ship for port in SHIP_LABELS for ship in port]
PLANET_COLUMNS = 10
MOST_PORT_COLUMNS = 28
PATH_END_COLUMNS = 5  # the corner, the arrowhead and the spaces around a ship's name
# These are the heavy and the light corner of a ship's path, by port and action.
_CORNERS = {(0, 1): ("┏", "┌"), (0, 0): ("┗", "└"), (1, 1): ("┓", "┐"), (1, 0): ("┛", "┘")}


def _planet_table(trace: Trace) -> str:
    return table_indexed_by(trace, ("s2",), (2,))


def _ship_table(trace: Trace) -> str:
    return table_indexed_by(trace, ("s1", "action"), (2, 2))


def _map(scene: Scene, size: tuple[int, int]) -> Lines:
    """Draw the planets between the ports, so that no paths cross. The lower half is a mirror."""
    columns, _ = size
    port_columns = min((columns - PLANET_COLUMNS - 1) // 2, MOST_PORT_COLUMNS)
    port_a, port_b = _port(scene, 0, port_columns), _port(scene, 1, port_columns)
    planets = [*_planet(scene, 0), reward_paid(scene), *reversed(_planet(scene, 1))]
    indent = Span(" " * max((columns - 2 * port_columns - PLANET_COLUMNS) // 2, 0))
    return [
        [indent, *left, *padded(middle, PLANET_COLUMNS, "centre"), *right]
        for left, middle, right in zip(port_a, planets, port_b, strict=True)
    ]


def _planet(scene: Scene, state: int) -> Lines:
    is_here, table = scene.row["s2"] == state, _planet_table(scene.trace)
    value = remembered_value(scene, table, (state,), on_offer=True, taken=is_here)
    return [[PLANET_LABELS[state].span(bold=is_here)], value, []]


def _port(scene: Scene, port: int, width: int) -> Lines:
    name = Span(PORTS[port], "bold" if scene.row["s1"] == port else "dim")
    return [
        *_ship(scene, port, action=1, width=width),
        padded([name], width, "left" if port == 0 else "right"),
        *reversed(_ship(scene, port, action=0, width=width)),
    ]


def _ship(scene: Scene, port: int, action: int, width: int) -> Lines:
    """Draw a ship's path to its planet, and then its two values. Port B's run to the left."""
    is_here = scene.row["s1"] == port
    taken = is_here and scene.row["action"] == action
    name = [SHIP_LABELS[port][action].span(bold=taken)]
    value: Line = []
    if is_here:
        name += chance_of(scene, action)
        value = labelled("value", computed_value(scene, "Q", action))
    table = _ship_table(scene.trace)
    remembered = remembered_value(scene, table, (port, action), on_offer=is_here, taken=taken)
    values = [value, labelled(ship_table_name(scene, table), remembered)]

    length = max(width - width_of(name) - PATH_END_COLUMNS, 0)
    heavy_corner, light_corner = _CORNERS[port, action]
    side = path("┃", "│", taken)
    if port == 0:
        start = path(f"{heavy_corner}━ ", f"{light_corner}─ ", taken)
        arrow = path(f" {'━' * length}▶", f" {'─' * length}▸", taken)
        return [[start, *name, arrow], *(padded([side, *spans], width) for spans in values)]
    start = path(f" ━{heavy_corner}", f" ─{light_corner}", taken)
    arrow = path(f"◀{'━' * length} ", f"◂{'─' * length} ", taken)
    return [[arrow, *name, start], *(padded([*spans, side], width, "right") for spans in values)]


def _payoffs(rows: Array, state: int) -> Array:
    """Return what a planet paid when it was visited, and would have paid if the data say so."""
    return np.where(rows["s2"] == state, rows["reward"], rows[f"reward_{state}"])


def _planet_curves(scene: Scene, trace: Trace) -> list[Curve]:
    return table_curves(scene, trace, _planet_table(trace), PLANET_LABELS)


def _planets_chart(scene: Scene, rows: int) -> Chart | None:
    return planet_chart(
        scene,
        title="The planets' values",
        learned=lambda trace: _planet_curves(scene, trace),
        payoffs=_payoffs,
        payoffs_label="what they pay",
    )


def _model_free_chart(scene: Scene, rows: int) -> Chart | None:
    """Chart the two ships that fly to this trial's planet, over the planet's own value."""
    state = max(int(scene.row["s2"]), 0)  # a missed trial has the state −1
    planet = PLANET_LABELS[state]
    ships_there = [ships[1 - state].name for ships in SHIP_LABELS]

    def ship_curves(trace: Trace) -> list[Curve]:
        curves = table_curves(scene, trace, _ship_table(trace), _SHIPS)
        return [curve for curve in curves if curve.label in ships_there]

    ships = with_pins(scene, ship_curves)
    if not ships:
        return None
    behind = [curve for curve in _planet_curves(scene, scene.trace) if curve.label == planet.name]
    name = ship_table_name(scene, _ship_table(scene.trace))
    if name == MODEL_FREE:
        name = "Model-free values"
    title = f"{name}: the ships to {planet.name}"
    return over_trials(scene, behind + ships, key="model-free", title=title)


def _choice_chart(scene: Scene, rows: int) -> Chart | None:
    return choice_chart(scene, "The chance of flying to Purple", PLANET_LABELS[0])


def _model_based_chart(scene: Scene, rows: int) -> Chart | None:
    return model_based_chart(scene, "Model-based values, the same from Port B")


def _update(scene: Scene) -> Update | None:
    state = scene.row["s2"]
    return update_of(scene, _planet_table(scene.trace), PLANET_LABELS[state], cell=(state,))


def _event(scene: Scene) -> Line:
    row = scene.row
    ship, planet = SHIP_LABELS[row["s1"]][row["action"]], PLANET_LABELS[row["s2"]]
    return line(
        ship.span(bold=True), dim(" to "), planet.span(bold=True), f", paid {brief(row['reward'])}"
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
        "planets": _planets_chart,
        "model-free": _model_free_chart,
        "choice": _choice_chart,
        "model-based": _model_based_chart,
    },
    update=_update,
    event=_event,
    cell_labels=lambda scene: {("s2",): PLANET_LABELS, ("s1", "action"): _SHIPS},
    options=lambda scene, move: SHIP_LABELS[scene.row["s1"]],
    diagram=Diagram("map", _map),
)
