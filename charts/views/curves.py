"""The pieces that every view builds its charts from: a learner's tables, as curves over trials.

A user may call a table anything. A view finds it by its shape and by how the equations index it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Strip, margin_for
from reward_lab.charts.names import Label, nth_style
from reward_lab.charts.views.comparison import items_of, with_pins
from reward_lab.charts.views.scene import CellLabels, Scene
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.trace import Trace

MOST_LINES = 16  # in the chart of one remembered name
FEWEST_OPTIONS_AS_DOTS = 4
PROBABILITY_AXIS = Axis("probability", (0, 1))


def shape_of(trace: Trace, name: str) -> tuple[int, ...]:
    """Return the shape of one of the learner's names, which is () for a single number."""
    return tuple(trace.program.places[name].shape)


def table_indexed_by(trace: Trace, indices: tuple[str, ...], shape: tuple[int, ...]) -> str:
    """Return the name of a remembered table that has this shape and these indices, or ""."""
    main_first = sorted(trace.remembered, key=lambda name: name != trace.shown)
    for name in main_first:
        if shape_of(trace, name) == shape and trace.indexed_by(name) == indices:
            return name
    return ""


def option_table(trace: Trace) -> str:
    """Return the name of the table that has one value for each arm or cue, or ""."""
    for name in trace.shown, *trace.remembered:
        if name and shape_of(trace, name) == (trace.model.options,):
            return name
    return ""


def known_labels(trace: Trace, name: str, cell_labels: CellLabels) -> Sequence[Label]:
    """Return the task's label for each cell of a table, row by row, or none if it cannot tell."""
    labels = cell_labels.get(trace.indexed_by(name), ())
    return labels if len(labels) == np.prod(shape_of(trace, name)) else ()


def _numbered_labels(trace: Trace, name: str) -> list[Label]:
    """Label each cell of a table by its indices, such as T[0,2]."""
    shape = shape_of(trace, name)
    if not shape:
        return [Label(name, nth_style(0))]
    return [
        Label(f"{name}[{','.join(map(str, cell))}]", nth_style(index))
        for index, cell in enumerate(np.ndindex(shape))
    ]


def history(scene: Scene, trace: Trace, name: str) -> tuple[Array, Array]:
    """Return the trials on show, and a remembered name's values[trial, cell] after each.

    Both begin one trial early, with the value that the first trial on show started from.
    """
    first_trial = trace.part(slice(scene.shown.start, scene.shown.start + 1))
    values = np.concatenate([first_trial.before(name), scene.on_show(trace).after(name)])
    trials = scene.trials
    return np.append(trials[0] - 1, trials), values.reshape(len(values), -1)


def table_curves(scene: Scene, trace: Trace, name: str, labels: Sequence[Label]) -> list[Curve]:
    """Return a curve for each cell of a table, whose key is that cell's exported column."""
    if not name:
        return []
    if name in trace.remembered:
        x, values = history(scene, trace, name)
    else:
        x = scene.trials
        values = scene.on_show(trace).after(name).reshape(len(x), -1)
    keys = [f"{name}_{cell}" for cell in range(len(labels))] if len(labels) > 1 else [name]
    return [
        Curve(x, y, label.style, label.name, key=key)
        for y, label, key in zip(values.T, labels, keys, strict=True)
    ]


def over_trials(
    scene: Scene,
    curves: Sequence[Curve],
    *,
    key: str,
    title: str = "",
    y: Axis | None = None,
    behind: Sequence[Curve] = (),
    strips: Sequence[Strip] = (),
    phases: Sequence[tuple[float, str]] = (),
    margin: int | None = None,
) -> Chart | None:
    """Chart curves over the trials on show, or return None if there are no curves.

    `behind` is what the curves try to learn. The y axis covers the rewards' scale unless it is
    given, and widens to hold everything. The margin fits the curves' names unless it is given.
    """
    if not curves:
        return None
    curves = [curve for curve in curves if curve.key not in scene.omitted] or curves
    items = items_of(curves)
    if len(items) == 1 and items[0] not in title:  # its curves are named by whose they are
        title = f"{title}: {items[0]}" if title else items[0]
    if margin is None:
        margin = margin_for(curves)
    trials = scene.trials
    chart = Chart(
        [*behind, *curves],
        x=Axis("trial", (trials[0] - 1, trials[-1]), whole=True),
        title=title,
        cursor=scene.cursor,
        phases=phases,
        strips=strips,
        margin=margin,
        key=key,
    )
    y = y or Axis("value", scene.trace.data.scale)
    return replace(chart, y=y._replace(limits=chart.y_holding(y.limits)))


def true_mean_curve(scene: Scene, means: Array, style: str, key: str) -> Curve:
    """Return a dashed curve of the mean reward that a learner is trying to learn."""
    return Curve(scene.trials, means, style, "true mean", key=key, kind="dashed", glyph="-")


def reward_strip(scene: Scene) -> Strip:
    """Return each trial's reward as a share of the way up the rewards' scale."""
    scale = scene.trace.data.scale
    heights = (scene.shown_rows["reward"] - scale.low) / scale.span
    return Strip("reward", scene.trials, heights, "dim", key="reward", floor=True)


def taken_chart(scene: Scene, options: Sequence[Label], noun: str) -> Chart | None:
    """Chart a row of dots for each option, which takes less room than strips if there are many."""
    if len(options) < FEWEST_OPTIONS_AS_DOTS:
        return None
    shown = scene.shown_rows
    is_high = shown["reward"] > scene.trace.data.scale.midpoint
    dots = []
    for trials, label, glyph in (~is_high, "low reward", "○"), (is_high, "high", "●"):
        for action, option in enumerate(options):
            heights = np.where(trials & (shown["action"] == action), action, np.nan)
            key = f"action_{action}"
            dots.append(
                Curve(scene.trials, heights, option.style, label, key=key, kind="dots", glyph=glyph)
            )
    names = {float(action): option.name for action, option in enumerate(options)}
    y = Axis(noun, (-0.5, len(options) - 0.5), names=names)
    return over_trials(scene, dots, key="taken", title=f"The {noun}s taken", y=y, margin=2)


def memory_chart(scene: Scene, name: str, cell_labels: CellLabels) -> Chart | None:
    """Chart one remembered name. Of a large table, only the cells that move most are shown."""

    def every_cell(trace: Trace) -> list[Curve]:
        if name not in trace.remembered:
            return []
        labels = known_labels(trace, name, cell_labels) or _numbered_labels(trace, name)
        return table_curves(scene, trace, name, labels)

    known = [curve for curve in every_cell(scene.trace) if np.isfinite(curve.y).any()]
    known.sort(key=lambda curve: np.nanmax(curve.y) - np.nanmin(curve.y), reverse=True)
    kept = {curve.key for curve in known[:MOST_LINES]}

    def kept_cells(trace: Trace) -> list[Curve]:
        return [curve for curve in every_cell(trace) if curve.key in kept]

    curves, title = with_pins(scene, kept_cells), f"{name}, as remembered"
    return over_trials(scene, curves, key=f"memory {name}", title=title, y=Axis(name))


def phases_on_show(scene: Scene, names: Sequence[str]) -> list[tuple[float, str]]:
    """Return where each of the scenario's phases begins among the trials on show, and its name."""
    numbers = scene.shown_rows["phase"]  # from 1, or 0 for none
    is_first = np.append(True, np.diff(numbers) != 0) & (numbers > 0)
    return [
        (phase_edge(scene, trial), names[number - 1])
        for trial, number in zip(scene.trials[is_first], numbers[is_first], strict=True)
    ]


def phase_edge(scene: Scene, first_trial: float) -> float:
    """Return the x at which a phase begins: between two trials, or else at the chart's edge."""
    if first_trial > scene.trials[0]:
        return first_trial - 0.5
    return first_trial - 1
