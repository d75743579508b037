"""The bandit task: each arm's value, the choices, and the curve that turns one into the other."""

from dataclasses import replace

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Strip
from reward_lab.charts.names import ARM_THINGS, Thing
from reward_lab.charts.text import Line, brief, dim, line
from reward_lab.charts.views.curves import (
    CHANCE,
    compared,
    over_trials,
    phase_edge,
    phases_of,
    reward_strip,
    table_curves,
)
from reward_lab.charts.views.maps import named
from reward_lab.charts.views.scene import Scene
from reward_lab.charts.views.softmax import softmax_chart
from reward_lab.charts.views.tables import row_table
from reward_lab.charts.views.view import TaskView, Things, Update, update_of
from reward_lab.engine.simulation.trace import Trace

FEWEST_UNDER_STRIPS = 9
ROWS_PER_TRUTH = 4  # with fewer for each arm, true means would bury the values


def _arms(scene: Scene) -> tuple[Thing, ...]:
    return ARM_THINGS[: scene.trace.model.options]


def _strips(scene: Scene, rows: int) -> list[Strip]:
    """How often each arm was chosen, where there are rows for that."""
    actions, arms = scene.rows["action"][scene.shown], _arms(scene)
    chosen = [
        Strip(
            f"took {arm.name}", scene.trials, (actions == place) * 1.0, arm.style, f"action_{place}"
        )
        for place, arm in enumerate(arms)
    ]
    return [*chosen * (rows - len(arms) > FEWEST_UNDER_STRIPS), reward_strip(scene)]


def _phases(scene: Scene) -> list[tuple[float, str]]:
    """The scenario's or, in a file, the blocks at which learning starts afresh."""
    if not scene.trace.data.origins:
        phases = scene.run.experiment.settings["phases"]
        return phases_of(scene, lambda number: phases[number].label) * (len(phases) > 1)
    if not scene.rows["fresh"][1:].any():
        return []
    rows = scene.rows[scene.shown]
    firsts = sorted({0, *np.flatnonzero(rows["fresh"]).tolist()})
    return [
        (phase_edge(scene, scene.trials[first]), f"block {rows['block'][first]}")
        for first in firsts
    ]


def _with_phases(scene: Scene, chart: Chart | None) -> Chart | None:
    return chart and replace(chart, phases=_phases(scene))


def _values(scene: Scene, rows: int) -> Chart | None:
    arms, means = _arms(scene), scene.rows["chances"][scene.shown]
    curves = compared(scene, lambda trace: table_curves(scene, trace, row_table(trace), arms))
    name = row_table(scene.trace)
    behind = [
        Curve(
            scene.trials,
            means[:, place],
            arm.style,
            "true mean",
            f"expected_{place}",
            "dashed",
            glyph="-",
        )
        for place, arm in enumerate(arms)
        if np.isfinite(means[:, place]).any()
        and not scene.pins
        and rows >= ROWS_PER_TRUTH * len(arms)
    ]
    title = f"Each arm's {'value' if name == 'Q' else name}"
    return _with_phases(
        scene, over_trials(scene, "values", title, curves, None, behind, _strips(scene, rows))
    )


def _choice(scene: Scene, rows: int) -> Chart | None:
    arms = _arms(scene)

    def curves(trace: Trace) -> list[Curve]:
        chances = scene.on_show(trace).policy()
        every = [
            Curve(scene.trials, chances[:, a], arm.style, arm.name, f"policy_{a}")
            for a, arm in enumerate(arms)
        ]
        return every[1:] if len(arms) == 2 else every  # the other is its mirror

    is_first = scene.chart == "choice" or not row_table(scene.trace)
    title = "The chance of taking " + ("B" if len(arms) == 2 else "each arm")
    chart = over_trials(
        scene,
        "choice",
        title,
        compared(scene, curves),
        CHANCE,
        strips=_strips(scene, rows) * is_first,
    )
    return _with_phases(scene, chart) if is_first else chart


def _taken(scene: Scene, rows: int) -> Chart | None:
    """A row of dots for each arm, which takes less room than its strips when there are many."""
    shown, arms = scene.rows[scene.shown], _arms(scene)
    won = shown["reward"] > scene.trace.data.scale.midpoint
    dots = [
        Curve(
            scene.trials,
            np.where((shown["action"] == a) & (won == wins), a, np.nan),
            arm.style,
            label,
            f"action_{a}",
            "dots",
            glyph=glyph,
        )
        for wins, label, glyph in ((False, "low reward", "○"), (True, "high", "●"))
        for a, arm in enumerate(arms)
    ]
    y = Axis("arm", (-0.5, len(arms) - 0.5), names={a: arm.name for a, arm in enumerate(arms)})
    chart = over_trials(scene, "taken", "The arms taken", dots, y) if len(arms) > 3 else None
    return chart and replace(chart, margin=2)


def _things(scene: Scene) -> Things:
    return dict.fromkeys([("action",), ("",)], _arms(scene))


def _update(scene: Scene) -> Update | None:
    arm = scene.row["action"]
    return update_of(scene, row_table(scene.trace), ARM_THINGS[arm], arm)


def _event(scene: Scene) -> Line:
    row = scene.row
    return line(
        dim("took "), named(ARM_THINGS[row["action"]], True), f", paid {brief(row['reward'])}"
    )


VIEW = TaskView(
    about=(
        "On each trial one arm is taken, and only that arm's reward is seen. The strips above the "
        "chart show which arm was taken and what it paid. The lines are what the learner expects "
        "of each arm, and the dashes are the truth.",
        "The S-curve is the softmax: how far one arm leads another gives the chance of taking it. "
        "A larger β makes it steeper. ◆ is the trial at the cursor.",
        "In exports, arms A, B, … are actions 0, 1, ….",
    ),
    charts={"values": _values, "taken": _taken, "choice": _choice, "softmax": softmax_chart},
    update=_update,
    event=_event,
    things=_things,
    options=lambda scene, move: _arms(scene),
    aside="softmax",
)
