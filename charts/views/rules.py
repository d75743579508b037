"""The view of the rules task, in which each learner keeps one value on a schedule of rewards."""

from dataclasses import replace
from functools import partial

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Level
from reward_lab.charts.names import STYLES
from reward_lab.charts.text import Line, brief, line
from reward_lab.charts.views.comparison import with_pins
from reward_lab.charts.views.curves import (
    history,
    over_trials,
    phase_edge,
    reward_strip,
    shape_of,
    true_mean_curve,
)
from reward_lab.charts.views.scene import Scene, TaskView, Update, update_of
from reward_lab.engine.simulation.trace import Trace
from reward_lab.engine.tasks.schedules import phase_starts

LARGEST_BESIDE_VALUE = 2  # a remembered number beyond this would flatten the value's curve


def _learner_curves(scene: Scene, trace: Trace) -> list[Curve]:
    """Return a learner's value, over any other small numbers that it remembers if it is alone."""
    label = scene.label_of(trace)
    curves = []
    if trace.shown and not shape_of(trace, trace.shown):
        x, values = history(scene, trace, trace.shown)
        curves.append(Curve(x, values[:, 0], label.style, label.name, key=trace.learner.name))
    if len(scene.visible) > 1 or scene.pins:
        return curves
    spare_styles = [style for style in STYLES if style != label.style]
    for name in trace.remembered:
        if name == trace.shown or shape_of(trace, name):
            continue
        x, values = history(scene, trace, name)
        if spare_styles and np.abs(values).max() <= LARGEST_BESIDE_VALUE:
            curves.insert(0, Curve(x, values[:, 0], spare_styles.pop(0), name, key=name))
    return curves


def _value_name(scene: Scene) -> str:
    """Return the name that all the learners give their value, if they agree."""
    names = {trace.shown for trace in scene.visible}
    return names.pop() if len(names) == 1 else "value"


def _values_chart(scene: Scene, rows: int) -> Chart | None:
    shown, behind = scene.shown_rows, []
    is_noisy = (shown["expected"] != shown["reward"])[~shown["missed"]].any()
    if is_noisy:
        behind.append(true_mean_curve(scene, shown["expected"], "dim", key="expected"))
    return over_trials(
        scene,
        with_pins(scene, partial(_learner_curves, scene)),
        key="values",
        y=Axis(f"{_value_name(scene)}, the expected reward", scene.trace.data.scale),
        behind=behind,
        strips=[reward_strip(scene)],
        phases=_phases(scene),
    )


def _gaps_chart(scene: Scene, rows: int) -> Chart | None:
    def gaps(trace: Trace) -> list[Curve]:
        if not trace.shown or shape_of(trace, trace.shown):
            return []
        y = scene.shown_rows["reward"] - scene.on_show(trace).before(trace.shown)
        label, key = scene.label_of(trace), f"{trace.learner.name}_gap"
        return [Curve(scene.trials, y, label.style, label.name, key=key)]

    title, y = "The gap: reward − old value", Axis("reward − old value", (-1, 1))
    chart = over_trials(scene, with_pins(scene, gaps), key="gaps", title=title, y=y)
    return replace(chart, marks=[Level(0)]) if chart else None


def _phases(scene: Scene) -> list[tuple[float, str]]:
    if scene.is_from_file:
        return []
    phases, first_trial = scene.run.experiment.settings["phases"], scene.rows["trial"][0]
    return [
        (phase_edge(scene, first_trial + start), phase.label)
        for start, phase in zip(phase_starts(phases), phases, strict=False)
    ]


def _update(scene: Scene) -> Update | None:
    name = scene.trace.shown
    if not name or shape_of(scene.trace, name):
        return None
    return update_of(scene, name, scene.label_of(scene.trace))


def _event(scene: Scene) -> Line:
    return line(f"reward {brief(scene.row['reward'])}")


VIEW = TaskView(
    about=(
        "Every learner sees the same rewards, shown in the strip above the chart, and keeps a "
        "value x, which is the reward that it expects. The built-in three start at 0.5, and "
        "take a reward of 0.5 or less as an omission.",
        "RL moves its value a share α of the way to each reward. Working memory (WM) does too, but "
        "also forgets, drifting back to 0.5. The habit treats an omission as if it were worth r0.",
    ),
    charts={"values": _values_chart, "gaps": _gaps_chart},
    update=_update,
    event=_event,
)
