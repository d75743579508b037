"""The view of the deterministic two-step task, which has two ports, four ships and two planets.

From either port, action 1 flies to state 0 (Purple), and action 0 to state 1 (Yellow).
"""

from typing import NamedTuple

import numpy as np

from reward_lab.charts.chart import Chart, Curve
from reward_lab.charts.names import PLANET_LABELS, PORTS, SHIP_LABELS
from reward_lab.charts.text import Line, Lines, Span, brief, dim, line, width_of
from reward_lab.charts.views.comparison import with_pins
from reward_lab.charts.views.curves import over_trials, table_curves, table_indexed_by
from reward_lab.charts.views.scene import Diagram, Scene, TaskView, Update, update_of
from reward_lab.charts.views.sheet import Sheet, card, path, track
from reward_lab.charts.views.two_stage import (
    MODEL_FREE,
    chance_of,
    choice_chart,
    computed_value,
    labelled,
    model_based_chart,
    planet_chart,
    remembered_value,
    reward_paid,
    ship_table_name,
)
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.trace import Trace

_SHIPS = [ship for port in SHIP_LABELS for ship in port]
FEWEST_MAP_ROWS = 7
NARROWEST_PLANET, WIDEST_PLANET, TALLEST_PLANET = 11, 34, 13
SHIP_CARD_COLUMNS = 25
VALUES_COLUMNS = len("model-free 0.50→0.60")


def _planet_table(trace: Trace) -> str:
    return table_indexed_by(trace, ("s2",), (2,))


def _ship_table(trace: Trace) -> str:
    return table_indexed_by(trace, ("s1", "action"), (2, 2))


class _Plan(NamedTuple):
    """Where the parts of the map go. Its right half mirrors its left, and its lower its upper."""

    width: int
    height: int
    planet: tuple[int, int]  # the columns and rows of each

    @property
    def port_columns(self) -> int:
        return (self.width - self.planet[0]) // 2

    def top_of(self, state: int) -> int:
        return self.height - self.planet[1] if state else 0

    def path_row(self, state: int) -> int:
        return self.top_of(state) + (self.planet[1] - 1) // 2

    def column(self, port: int, inset: int, size: int = 1) -> int:
        """Return where a piece starts, that is so far in from its port's side."""
        return self.planet[0] + 2 * self.port_columns - inset - size if port else inset


def _map(scene: Scene, size: tuple[int, int]) -> Lines:
    """Draw the planets between the ports, so that no paths cross."""
    width, height = size[0], max(size[1] - 1 + size[1] % 2, FEWEST_MAP_ROWS)
    rows = min(height // 2, TALLEST_PLANET)
    columns = min(width - 2 * (VALUES_COLUMNS + 4), 4 * rows + 1, width // 4, WIDEST_PLANET)
    plan, sheet = _Plan(width, height, (max(columns, NARROWEST_PLANET), rows)), Sheet(height)
    for state in 0, 1:
        sheet.put(plan.top_of(state), plan.port_columns, *_planet(scene, state, plan.planet))
    for port in 0, 1:
        name = Span(PORTS[port], "bold" if scene.row["s1"] == port else "dim")
        sheet.put(height // 2, plan.column(port, 0, len(name.text)), [name])
        for action in 0, 1:
            _draw_ship(scene, port, action, plan, sheet)
    if scene.row["missed"]:
        sheet.put(height // 2, plan.port_columns + 2, reward_paid(scene))
    return sheet.lines()


def _planet(scene: Scene, state: int, size: tuple[int, int]) -> Lines:
    is_here, table = scene.row["s2"] == state, _planet_table(scene.trace)
    value = remembered_value(scene, table, (state,), on_offer=True, taken=is_here)
    paid = reward_paid(scene) if is_here else []
    return card(PLANET_LABELS[state], [value], size, is_here, footer=paid)


def _ship_values(scene: Scene, port: int, action: int, room: int) -> tuple[Line, Line]:
    """Return a ship's value for the choice, if it is on offer, and its remembered value."""
    is_here, table = scene.row["s1"] == port, _ship_table(scene.trace)
    taken = is_here and scene.row["action"] == action
    value = labelled("value", computed_value(scene, "Q", action)) if is_here else []
    remembered = remembered_value(scene, table, (port, action), on_offer=is_here, taken=taken)
    name = ship_table_name(scene, table) if room >= VALUES_COLUMNS else table
    return value, labelled(name, remembered)


def _draw_ship(scene: Scene, port: int, action: int, plan: _Plan, sheet: Sheet) -> None:
    """Draw a ship on its path. Its numbers are in its box or, in a small map, around its name."""
    is_here, state, room = scene.row["s1"] == port, 1 - action, plan.port_columns
    taken, label = is_here and scene.row["action"] == action, SHIP_LABELS[port][action]
    row, outwards = plan.path_row(state), 1 if state else -1
    chance = chance_of(scene, action) if is_here else []
    value, remembered = _ship_values(scene, port, action, room)

    def put(row: int, inset: int, spans: Line) -> None:
        sheet.put(row, plan.column(port, inset, width_of(spans)), spans)

    if plan.planet[1] >= 5 and room >= SHIP_CARD_COLUMNS + 5:
        inset = (room - SHIP_CARD_COLUMNS) // 2
        body = [labelled("chance", chance[1:]), value, remembered]
        for place, spans in enumerate(card(label, body, (SHIP_CARD_COLUMNS, 5), taken), row - 2):
            put(place, inset, spans)
        taken_up = SHIP_CARD_COLUMNS
    else:
        inset, name = 2, line(" ", label.span(bold=taken), *chance, " ")
        put(row, inset, name)
        put(row + outwards, min(max(room - width_of(remembered) - 1, 0), 3), remembered)
        put(row - outwards, 3, value)
        taken_up = width_of(name)

    corner = path(("┏┓", "┗┛")[state][port], ("┌┐", "└┘")[state][port], taken)
    put(row, 0, [corner])
    put(row, 1, [track(inset - 1, taken)])
    put(row, inset + taken_up, [track(room - inset - taken_up - 1, taken)])
    put(row, room - 1, [path("▶◀"[port], "▸◂"[port], taken)])
    for place in range(row - outwards, plan.height // 2, -outwards):
        put(place, 0, [path("┃", "│", taken)])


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
    diagram=Diagram("map", _map, stands_alone=True),
)
