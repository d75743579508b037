"""The view of Daw's two-step task, which has two ships, and two places to dig on each planet.

Each ship usually flies to the planet that has its own number.
"""

import numpy as np

from reward_lab.charts.chart import Chart, Curve
from reward_lab.charts.names import MINE_LABELS, PLANET_LABELS, SHIP_LABELS, Label
from reward_lab.charts.text import Line, Lines, Span, bold, brief, dim, line, padded, width_of
from reward_lab.charts.views.curves import (
    history,
    over_trials,
    table_curves,
    table_indexed_by,
    with_pins,
)
from reward_lab.charts.views.scene import CellLabels, Diagram, Scene, TaskView, Update, update_of
from reward_lab.charts.views.two_stage import (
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

_SHIPS = SHIP_LABELS[0]
_MINES = [mine for planet in MINE_LABELS for mine in planet]
SHIP_COLUMNS = 23
FLIGHT_COLUMNS = 7
PLANET_COLUMNS = 24


def _mine_table(trace: Trace) -> str:
    return table_indexed_by(trace, ("s2", "action2"), (2, 2))


def _ship_table(trace: Trace) -> str:
    return table_indexed_by(trace, ("action",), (2,))


def _map(scene: Scene, size: tuple[int, int]) -> Lines:
    """Draw the ships, their flights and the planets from left to right."""
    columns, _ = size
    ships = [*_ship(scene, 0), padded([bold("Port")], SHIP_COLUMNS), *reversed(_ship(scene, 1))]
    upper_name, *upper_mines = _planet(scene, 0)
    lower_name, *lower_mines = _planet(scene, 1)
    planets = [upper_name, *upper_mines, line("  ", *reward_paid(scene)), *lower_mines, lower_name]
    indent = Span(" " * max((columns - SHIP_COLUMNS - FLIGHT_COLUMNS - PLANET_COLUMNS) // 2, 0))
    return [
        [indent, *ship, *flight, *planet]
        for ship, flight, planet in zip(ships, _flights(scene), planets, strict=True)
    ]


def _ship(scene: Scene, action: int) -> Lines:
    """Draw the start of a ship's path, and then its model-based and model-free values."""
    taken = scene.row["action"] == action
    start = [
        path("┏", "┌", taken) if action == 0 else path("┗", "└", taken),
        _SHIPS[action].span(bold=taken),
        *labelled(" value", computed_value(scene, "Q", action)),
        *chance_of(scene, action),
    ]
    length = max(SHIP_COLUMNS - width_of(start) - 1, 0)
    table = _ship_table(scene.trace)
    model_free = remembered_value(scene, table, (action,), on_offer=True, taken=taken)
    side = path("┃", "│", taken)
    lines = [
        [*start, path(" " + "━" * length, " " + "─" * length, taken)],
        [side, *labelled("model-based", computed_value(scene, "Q_mb", action))],
        [side, *labelled(ship_table_name(scene, table), model_free)],
    ]
    return [padded(spans, SHIP_COLUMNS) for spans in lines]


def _flights(scene: Scene) -> Lines:
    """Draw each ship's common flight straight across, and the two rare ones as a cross."""
    flown = (scene.row["action"], scene.row["s2"])

    def common(ship: int) -> Line:
        length = FLIGHT_COLUMNS - 1
        shaft = path("━" * length, "─" * length, taken=flown == (ship, ship))
        return [shaft, path("▶", "▸", taken=scene.row["s2"] == ship)]

    falling = path("╲", "╲", taken=flown == (0, 1))
    rising = path("╱", "╱", taken=flown == (1, 0))
    cross = [
        line(falling, "   ", rising),
        line(falling, " ", rising),
        line(path("rare", "╳", taken=flown in ((0, 1), (1, 0)))),
        line(rising, " ", falling),
        line(rising, "   ", falling),
    ]
    return [common(0), *(padded(spans, FLIGHT_COLUMNS, "centre") for spans in cross), common(1)]


def _planet(scene: Scene, state: int) -> Lines:
    """Draw a planet's name, and then a row for each of its places to dig."""
    is_here, table = scene.row["s2"] == state, _mine_table(scene.trace)
    lines = [line(" ", PLANET_LABELS[state].span(bold=is_here))]
    for mine, label in enumerate(MINE_LABELS[state]):
        taken = is_here and scene.row["action2"] == mine
        name = padded([label.span(bold=taken)], len("CRATER"))
        chance = padded(chance_of(scene, mine, move=1) if is_here else [], len(" 100%"), "right")
        value = remembered_value(scene, table, (state, mine), on_offer=is_here, taken=taken)
        lines.append(line(path("▶", " ", taken), *name, *chance, " ", *value))
    return lines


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
    diagram=Diagram("map", _map),
)
