"""Values over trials, with the pins' beside them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Strip
from reward_lab.charts.names import Thing, learner_thing
from reward_lab.charts.views.scene import Scene, part_of
from reward_lab.charts.views.tables import cells_of
from reward_lab.charts.views.view import Things
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.engine.simulation.trace import Trace

MOST_LINES, LONGEST_NAME = 16, 10
CHANCE = Axis("probability", (0, 1))


def history(scene: Scene, trace: Trace, name: str) -> tuple[Array, Array]:
    """Trials, and [trial, cell] after each. It begins with what the first on show started from."""
    first, trials = part_of(trace, slice(scene.shown.start, scene.shown.start + 1)), scene.trials
    values = np.concatenate([first.before(name), scene.on_show(trace).after(name)])
    return np.append(trials[0] - 1, trials), values.reshape(len(values), -1)


def table_curves(scene: Scene, trace: Trace, name: str, things: Sequence[Thing]) -> list[Curve]:
    """One for each cell of a remembered name, or of the assigned name on each trial."""
    if not name:
        return []
    if name in trace.remembered:
        x, values = history(scene, trace, name)
    else:
        x, values = scene.trials, scene.on_show(trace).after(name).reshape(len(scene.trials), -1)
    keys = [f"{name}_{cell}" for cell in range(len(things))] if len(things) > 1 else [name]
    return [
        Curve(x, y, thing.style, thing.name, key)
        for y, thing, key in zip(values.T, things, keys, strict=True)
    ]


def pin_copies(own: Sequence[Curve], copies: Iterable[Curve], pin: int, label: str) -> list[Curve]:
    """A copy that lies on its original keeps its place in the key, and draws nothing."""
    originals = {curve.key: curve.y for curve in own}

    def pinned(copy: Curve) -> Curve:
        y = originals.get(copy.key, copy.y[:0])
        is_same = y.shape == copy.y.shape and np.allclose(y, copy.y, atol=1e-9, equal_nan=True)
        copy = replace(copy, x=copy.x[:0], y=copy.y[:0]) if is_same else copy
        return replace(copy, label=label, key=f"{copy.key}@{pin}", pin=pin)

    return list(map(pinned, copies))


def compared(scene: Scene, curves_of: Callable[[Trace], list[Curve]]) -> list[Curve]:
    """The learner's curves, over those of the pins and of any other learners."""
    if not (own := curves_of(scene.trace)):
        return []
    rivals = [trace for trace in scene.visible if trace is not scene.trace]
    others = scene.pinned(scene.trace) + [
        (number, learner_thing(scene.run.experiment, trace.learner.name).name, trace)
        for number, trace in enumerate(rivals, len(scene.pins) + 1)
    ]
    under = [pin_copies(own, curves_of(trace), number, label) for number, label, trace in others]
    return [curve for curves in (*under, own) for curve in curves]


def over_trials(
    scene: Scene,
    key: str,
    title: str,
    curves: Sequence[Curve],
    y: Axis | None = None,
    behind: Sequence[Curve] = (),
    strips: Sequence[Strip] = (),
) -> Chart | None:
    """With the lines' names in the margin. `behind` is what they try to learn."""
    if not curves:
        return None
    names = [len(curve.label) + 1 for curve in curves if curve.label and not curve.pin]
    if any(curve.pin > len(scene.pins) for curve in curves):  # among learners, say whose lines
        name = learner_thing(scene.run.experiment, scene.trace.learner.name).name
        title, behind = f"{title}: {name}", [*behind, Curve(np.zeros(0), np.zeros(0), "dim", name)]
    limits: Range = (scene.trials[0] - 1, scene.trials[-1])
    chart = Chart(
        [*behind, *curves],
        Axis("trial", limits, whole=True),
        title=title,
        cursor=scene.cursor,
        strips=strips,
        margin=min(max(names, default=0), LONGEST_NAME + 1),
        key=key,
    )
    y = y or Axis("value", scene.trace.data.scale)
    return replace(chart, y=y._replace(limits=chart.y_holding(y.limits)))


def reward_strip(scene: Scene) -> Strip:
    scale = scene.trace.data.scale
    heights = (scene.rows["reward"][scene.shown] - scale.low) / scale.span
    return Strip("reward", scene.trials, heights, "dim", "reward", floor=True)


def memory_chart(scene: Scene, name: str, things: Things) -> Chart | None:
    """One remembered name. Of a large table, the cells that move most."""

    def curves(trace: Trace) -> list[Curve]:
        if name not in trace.remembered:
            return []
        return table_curves(scene, trace, name, cells_of(trace, name, things))

    every = [curve for curve in curves(scene.trace) if np.isfinite(curve.y).any()]
    every.sort(key=lambda curve: -float(np.nanmax(curve.y) - np.nanmin(curve.y)))
    kept = {curve.key for curve in every[:MOST_LINES]}
    shown = compared(scene, lambda trace: [curve for curve in curves(trace) if curve.key in kept])
    return over_trials(scene, f"memory {name}", f"{name}, as remembered", shown, Axis(name))


def phases_of(scene: Scene, label: Callable[[int], str]) -> list[tuple[float, str]]:
    """From the rows' phase numbers, which begin at 1. A file's trials have none."""
    numbers = scene.rows["phase"][scene.shown]
    firsts = np.flatnonzero(np.append(True, np.diff(numbers) != 0) & (numbers > 0))
    return [
        (phase_edge(scene, scene.trials[first]), label(int(numbers[first]) - 1)) for first in firsts
    ]


def phase_edge(scene: Scene, first_trial: float) -> float:
    """Return where a phase begins: between two trials, so that neither seems to be in the other's.

    The first phase on show begins at the chart's left edge.
    """
    return first_trial - (0.5 if first_trial > scene.trials[0] else 1)
