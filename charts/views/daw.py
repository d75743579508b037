"""The view of Daw's two-step task, which has two ships, and two places to dig on each planet.

Each ship usually flies to the planet that has its own number.
"""

import numpy as np

from reward_lab.charts.chart import Chart, Curve
from reward_lab.charts.names import MINE_LABELS, PLANET_LABELS, SHIP_LABELS, Label
from reward_lab.charts.text import Line, Lines, bold, brief, dim, line, padded, width_of
from reward_lab.charts.views.comparison import with_pins
from reward_lab.charts.views.curves import (
    history,
    over_trials,
    table_curves,
    table_indexed_by,
)
from reward_lab.charts.views.scene import CellLabels, Diagram, Scene, TaskView, Update, update_of
from reward_lab.charts.views.sheet import Sheet, card, path, track
from reward_lab.charts.views.two_stage import (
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

_SHIPS = SHIP_LABELS[0]
_MINES = [mine for planet in MINE_LABELS for mine in planet]
FEWEST_MAP_ROWS = 7
# These are the least columns for each part of the map. A wider map shares out the rest.
SHIP_COLUMNS, FLIGHT_COLUMNS, PLANET_COLUMNS = 22, 5, 23
ROOMY_SHIP_COLUMNS, TALLEST_PLANET = 30, 12


def _mine_table(trace: Trace) -> str:
    return table_indexed_by(trace, ("s2", "action2"), (2, 2))


def _ship_table(trace: Trace) -> str:
    return table_indexed_by(trace, ("action",), (2,))


def _map(scene: Scene, size: tuple[int, int]) -> Lines:
    """Draw the ships, their flights and the planets from left to right."""
    width, height = size[0], max(size[1] - 1 + size[1] % 2, FEWEST_MAP_ROWS)
    spare = max(width - SHIP_COLUMNS - FLIGHT_COLUMNS - PLANET_COLUMNS, 0)
    rows, sheet = min(height // 2, TALLEST_PLANET), Sheet(height)
    flights = range(SHIP_COLUMNS + spare // 3, width - PLANET_COLUMNS - spare // 3)
    if not spare:
        flights = range(SHIP_COLUMNS, SHIP_COLUMNS + FLIGHT_COLUMNS)
    tops = 0, height - rows
    upper, lower = (rows - 1) // 2, height - 1 - (rows - 1) // 2
    sheet.put(height // 2, 0, [bold("Port")])
    for index, row in enumerate((upper, lower)):
        _draw_ship(scene, index, (row, height // 2), flights.start, sheet)
        planet = _planet(scene, index, (max(width - flights.stop, PLANET_COLUMNS), rows))
        sheet.put(tops[index], flights.stop, *planet)
    _draw_flights(scene, range(upper, lower + 1), flights, sheet)
    if scene.row["missed"]:
        sheet.put(height // 2, flights.stop + 2, reward_paid(scene))
    return sheet.lines()


def _draw_ship(scene: Scene, action: int, rows: tuple[int, int], width: int, sheet: Sheet) -> None:
    """Draw a ship on its path from the port. `rows` are those of its path and of the port."""
    (row, port_row), outwards = rows, 1 if action else -1
    taken, table = scene.row["action"] == action, _ship_table(scene.trace)
    remembered = remembered_value(scene, table, (action,), on_offer=True, taken=taken)
    model_free = labelled(ship_table_name(scene, table), remembered)
    model_based = labelled("model-based", computed_value(scene, "Q_mb", action))
    value, chance = labelled("value", computed_value(scene, "Q", action)), chance_of(scene, action)
    if abs(port_row - row) >= 3 and width >= ROOMY_SHIP_COLUMNS:
        inset, body = (
            3,
            [model_based, model_free, line(*value, " ", *labelled("chance", chance[1:]))],
        )
        ship = card(_SHIPS[action], body, (width - 5, 5), taken)
        sheet.put(row - 2, inset, *ship)
    else:
        inset, ship = 1, [line(_SHIPS[action].span(bold=taken), *chance, " ", *value)]
        sheet.put(row, inset, *ship)
        sheet.put(row + outwards, 1, model_free)
        sheet.put(row - outwards, 1, model_based)
    end = inset + width_of(ship[0])
    sheet.put(row, 0, [path("┏┗"[action], "┌└"[action], taken), track(inset - 1, taken)])
    sheet.put(row, end, [track(width - end, taken)])
    for place in range(row - outwards, port_row, -outwards):
        sheet.put(place, 0, [path("┃", "│", taken)])


def _draw_flights(scene: Scene, rows: range, columns: range, sheet: Sheet) -> None:
    """Draw each ship's common flight straight across, and the two rare ones as a cross."""
    flown = (scene.row["action"], scene.row["s2"])
    for ship, row in enumerate((rows[0], rows[-1])):
        shaft = track(len(columns) - 1, taken=flown == (ship, ship))
        sheet.put(row, columns.start, [shaft, path("▶", "▸", taken=scene.row["s2"] == ship)])
    middle_row, middle = rows[len(rows) // 2], columns[len(columns) // 2]
    slope = max((len(columns) // 2 - 1) / (len(rows) // 2), 1)
    for row in rows[1:-1]:
        if reach := round(slope * (row - middle_row)):
            sheet.put(row, middle + reach, [path("╲", "╲", taken=flown == (0, 1))])
            sheet.put(row, middle - reach, [path("╱", "╱", taken=flown == (1, 0))])
    cross = path("rare", "╳", taken=flown in ((0, 1), (1, 0)))
    sheet.put(middle_row, middle - len(cross.text) // 2, [cross])


def _planet(scene: Scene, state: int, size: tuple[int, int]) -> Lines:
    """Draw a planet with what it paid, and a row for each of its places to dig."""
    is_here, table = scene.row["s2"] == state, _mine_table(scene.trace)
    mines = []
    for mine, label in enumerate(MINE_LABELS[state]):
        taken = is_here and scene.row["action2"] == mine
        name = padded([label.span(bold=taken)], len("CRATER"))
        chance = padded(chance_of(scene, mine, move=1) if is_here else [], len(" 100%"), "right")
        value = remembered_value(scene, table, (state, mine), on_offer=is_here, taken=taken)
        mines.append(line(path("▶", " ", taken), *name, *chance, " ", *value))
    (columns, rows), paid = size, reward_paid(scene) if is_here else []
    if rows > len(mines) + 1 and columns > PLANET_COLUMNS:
        return card(PLANET_LABELS[state], mines, size, is_here, footer=paid)
    return [line(" ", PLANET_LABELS[state].span(bold=is_here), " ", *paid), *mines]


def _best_chance(rows: Array, state: int) -> Array:
    """Return the chance of treasure at a planet's better place or, if unknown, what it paid."""
    chance = np.maximum(rows[f"chance_{2 * state}"], rows[f"chance_{2 * state + 1}"])
    return np.where(np.isnan(chance) & (rows["s2"] == state), rows["reward"], chance)


def _planets_chart(scene: Scene, rows: int) -> Chart | None:
    def best_values(trace: Trace) -> list[Curve]:
        table = _mine_table(trace)
        if not table:
            return []
        x, values = history(scene, trace, table)
        best = values.reshape(-1, 2, 2).max(axis=2)
        return [
            Curve(x, best[:, state], planet.style, planet.name, key=f"best_{state}")
            for state, planet in enumerate(PLANET_LABELS)
        ]

    knows_chances = not np.isnan(scene.rows["chance_0"]).all()
    return planet_chart(
        scene,
        title="Each planet's better place",
        learned=best_values,
        payoffs=_best_chance,
        payoffs_label="true chance" if knows_chances else "what they paid",
    )


def _model_free_chart(scene: Scene, rows: int) -> Chart | None:
    curves = with_pins(scene, lambda trace: table_curves(scene, trace, _ship_table(trace), _SHIPS))
    title = f"The ships' {ship_table_name(scene, _ship_table(scene.trace))} values"
    return over_trials(scene, curves, key="model-free", title=title)


def _model_based_chart(scene: Scene, rows: int) -> Chart | None:
    return model_based_chart(scene, "The ships' model-based values")


def _choice_chart(scene: Scene, rows: int) -> Chart | None:
    return choice_chart(scene, "The chance of taking FALCON", _SHIPS[1])


def _cell_labels(scene: Scene) -> CellLabels:
    return {("action",): _SHIPS, ("s2",): PLANET_LABELS, ("s2", "action2"): _MINES}


def _update(scene: Scene) -> Update | None:
    state, mine = scene.row["s2"], scene.row["action2"]
    return update_of(scene, _mine_table(scene.trace), MINE_LABELS[state][mine], cell=(state, mine))


def _options(scene: Scene, move: int) -> tuple[Label, ...]:
    return MINE_LABELS[scene.row["s2"]] if move else _SHIPS


def _event(scene: Scene) -> Line:
    row = scene.row
    return line(
        _SHIPS[row["action"]].span(bold=True),
        dim(" to "),
        PLANET_LABELS[row["s2"]].span(bold=True),
        dim(" (rare), " if row["action"] != row["s2"] else ", "),
        MINE_LABELS[row["s2"]][row["action2"]].span(bold=True),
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
        "planets": _planets_chart,
        "model-free": _model_free_chart,
        "model-based": _model_based_chart,
        "choice": _choice_chart,
    },
    update=_update,
    event=_event,
    cell_labels=_cell_labels,
    options=_options,
    diagram=Diagram("map", _map, stands_alone=True),
)
