"""Learners that each keep a value on a schedule of rewards."""

from dataclasses import replace

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Level
from reward_lab.charts.names import STYLES, learner_thing
from reward_lab.charts.text import Line, brief, line
from reward_lab.charts.views.curves import (
    history,
    over_trials,
    phase_edge,
    pin_copies,
    reward_strip,
)
from reward_lab.charts.views.scene import Scene
from reward_lab.charts.views.tables import shape_of
from reward_lab.charts.views.view import TaskView, Update, update_of
from reward_lab.engine.simulation.trace import Trace
from reward_lab.engine.tasks.schedules import phase_starts


def _curves(scene: Scene, trace: Trace, thing_of: Trace) -> list[Curve]:
    """Its value and, for a learner on its own, whatever else it remembers on the same scale."""
    name, thing = thing_of.learner.name, learner_thing(scene.run.experiment, thing_of.learner.name)
    curves, spare = [], (style for style in STYLES if style != thing.style)
    for own in dict.fromkeys(filter(None, (trace.shown, *trace.remembered))):
        if shape_of(trace, own):
            continue
        x, y = history(scene, trace, own)
        if own == trace.shown:
            curves.append(Curve(x, y[:, 0], thing.style, thing.name, name))
        elif len(scene.visible) == 1 and np.abs(y).max() <= 2 and (style := next(spare, "")):
            curves.insert(0, Curve(x, y[:, 0], style, own, own))
    return curves


def _values(scene: Scene, rows: int) -> Chart | None:
    own = [curve for trace in scene.visible for curve in _curves(scene, trace, trace)]
    pins = [
        copy
        for trace in scene.visible
        for number, label, pinned in scene.pinned(trace)
        for copy in pin_copies(own, _curves(scene, pinned, trace), number, label)
    ]
    shown, behind = scene.rows[scene.shown], []
    if (shown["expected"] != shown["reward"])[~shown["missed"]].any():
        behind.append(
            Curve(
                scene.trials, shown["expected"], "dim", "true mean", "expected", "dashed", glyph="-"
            )
        )
    chart = over_trials(
        scene, "values", "", [*pins, *own], behind=behind, strips=[reward_strip(scene)]
    )
    return chart and replace(chart, phases=_phases(scene), margin=0)


def _gaps(scene: Scene, rows: int) -> Chart | None:
    def curves(trace: Trace, name: str) -> list[Curve]:
        if not trace.shown or shape_of(trace, trace.shown):
            return []
        gaps = scene.rows["reward"][scene.shown] - scene.on_show(trace).before(trace.shown)
        thing = learner_thing(scene.run.experiment, name)
        return [Curve(scene.trials, gaps, thing.style, thing.name, f"{name}_gap")]

    every = [curve for trace in scene.visible for curve in curves(trace, trace.learner.name)]
    title, y = "The gap: reward − old value", Axis("reward − old value", (-1, 1))
    chart = over_trials(scene, "gaps", title, every, y)
    return chart and replace(chart, marks=[Level(0)], margin=0)


def _phases(scene: Scene) -> list[tuple[float, str]]:
    if scene.trace.data.origins:  # the rewards came from a file
        return []
    phases, first = scene.run.experiment.settings["phases"], scene.rows["trial"][0]
    return [
        (phase_edge(scene, first + start), phase.label)
        for start, phase in zip(phase_starts(phases), phases, strict=False)
    ]


def _update(scene: Scene) -> Update | None:
    name = scene.trace.shown
    return None if shape_of(scene.trace, name) else update_of(scene, name, None)


def _event(scene: Scene) -> Line:
    return line(f"reward {brief(scene.row['reward'])}")


VIEW = TaskView(
    about=(
        "Every learner sees the same rewards, shown in the strip above the chart, and keeps a "
        "value. The built-in three start at 0.5, and take a reward of 0.5 or less as an omission.",
        "RL moves its value a share α of the way to each reward. Working memory (WM) does too, but "
        "also forgets, drifting back to 0.5. The habit treats an omission as if it were worth r0.",
    ),
    charts={"values": _values, "gaps": _gaps},
    update=_update,
    event=_event,
)
