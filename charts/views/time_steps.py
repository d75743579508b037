"""The view of a learner with time steps: its error over time and trials, beside one trial."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from reward_lab.charts.chart import (
    CURSOR,
    LARGEST_DRAWN,
    Axis,
    Chart,
    Curve,
    HeatMap,
    Point,
    Strip,
    round_limits,
)
from reward_lab.charts.names import Label
from reward_lab.charts.picture import Picture, Row, Sized, Stack
from reward_lab.charts.text import Line, Span, brief, dim, line
from reward_lab.charts.views.comparison import with_pins
from reward_lab.charts.views.scene import Scene
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.engine.equations.parse import target_of
from reward_lab.engine.simulation.model import PREDICTION
from reward_lab.engine.simulation.trace import Trace
from reward_lab.engine.tasks.timing import STEPS_BEFORE, Timing

TIME = "time"  # the title of the axis
ERRORS = "errors"  # the key of the heat map
NARROWEST_MAP, NARROWEST_TRIAL = 22, 24  # columns
ROWS_FOR_TWO_CHARTS = 11
MOST_TRIALS_MAPPED = 2000


def _timing(trace: Trace) -> Timing:
    assert trace.model.timing
    return trace.model.timing


def error_name(trace: Trace) -> str:
    """Return the name of a step's error: `delta`, or else the first number that uses `reward`."""
    block, shapes = trace.model.equations.step_block, trace.model.batches().shapes
    numbers = [name for name in block.assigned if shapes.get(name) == ()]
    lines = {use.lineno for use in block.names() if use.id == "reward"}
    with_reward = [target_of(one).name.id for one in block.assignments() if one.lineno in lines]
    return next((name for name in ("delta", "δ", *with_reward) if name in numbers), "")


def _drawn_names(trace: Trace) -> list[str]:
    """Return the names of the error and the prediction, of those that the learner has."""
    if not trace.model.is_timed:
        return []
    predicted = PREDICTION if trace.model.names_its_prediction else ""
    return [name for name in (error_name(trace), predicted) if name]


def _on_one_trial(trace: Trace, row: int, name: str) -> Array:
    return np.asarray(trace.part(slice(row, row + 1)).within_trials([name])[name][0])


def time_at_cursor(scene: Scene) -> int | None:
    """Return the time step on show, which is that of the largest error until one is chosen.

    It is None if no learner on show has time steps.
    """
    timed = [trace for trace in (scene.trace, *scene.visible) if trace.model.is_timed]
    if not timed:
        return None
    if scene.time is not None:
        return min(scene.time, _timing(timed[0]).steps - 1)
    name = error_name(timed[0])
    sizes = np.nan_to_num(np.abs(_on_one_trial(timed[0], scene.at, name))) if name else np.zeros(1)
    return int(sizes.argmax()) if sizes.any() else _timing(timed[0]).prediction_time


def has_time_picture(scene: Scene) -> bool:
    """With no cursor, as in a figure, no key leads to a learner that this picture leaves out."""
    traces = scene.visible if scene.index is None else [scene.trace]
    return bool(_drawn_names(scene.trace)) and all(map(_drawn_names, traces))


def time_picture(scene: Scene, size: tuple[int, int], cues: Sequence[Label]) -> Picture:
    """Return a heat map for each design and timed learner that fits, and then one trial."""
    width, rows = size
    scenes = [
        replace(design, learner=trace.learner.name)
        for design in scene.of_each_design()
        for trace in design.visible
        if _drawn_names(trace)
    ]
    own = next(n for n, one in enumerate(scenes) if one.trace is scene.trace)
    count = min(len(scenes), max(width // NARROWEST_MAP, 1))
    first = min(own // count * count, len(scenes) - count)
    scenes = scenes[first : first + count]
    values = list(map(_values_on_show, scenes))
    largest = max(_largest(errors) for _, errors in values)
    parts: list[Picture] = [
        _heat_map(one, *own_values, largest, has_cursor=one.trace is scene.trace)
        for one, own_values in zip(scenes, values, strict=True)
    ]
    if (len(scene.visible) > 1 or scene.beside) and scene.index is not None:
        parts = [
            Stack([[line(" ", *_whose(one, scene))], part])
            for one, part in zip(scenes, parts, strict=True)
        ]
    if ERRORS in scene.omitted:
        parts = []
    if not parts or width >= count * (NARROWEST_MAP + 1) + NARROWEST_TRIAL:
        parts.append(_one_trial(scene, rows, cues, values[own - first][1]))
    return Row([Sized(part, share=1.1) for part in parts])


def _whose(scene: Scene, followed: Scene) -> Line:
    is_followed = scene.trace is followed.trace and followed.index is not None
    words = [Span("▸ " * is_followed + f"{scene.design} " * bool(scene.design), "bold")]
    return (
        [*words, scene.label_of(scene.trace).span(bold=True)] if len(scene.visible) > 1 else words
    )


def _values_on_show(scene: Scene) -> tuple[Array, Array]:
    """Return the trials on show, or an even sample of very many, and their errors in time."""
    stride = -(-len(scene.trials) // MOST_TRIALS_MAPPED)
    first = scene.shown.start + (len(scene.trials) - 1) % stride  # the last trial is among them
    part, name = (
        scene.trace.part(slice(first, scene.shown.stop, stride)),
        _drawn_names(scene.trace)[0],
    )
    return part.data.rows["trial"], part.within_trials([name])[name]


def _largest(values: Array) -> float:
    return float(np.abs(np.nan_to_num(values)).max().clip(max=LARGEST_DRAWN)) or 1.0


def _time_axis(timing: Timing) -> Axis:
    names = {float(STEPS_BEFORE): "cue", float(timing.reward_time): "reward"}
    return Axis(TIME, (0, timing.steps - 1), whole=True, names=names, short=TIME)


def _title(trace: Trace, name: str) -> str:
    return "Prediction" if name == PREDICTION and name != error_name(trace) else "Prediction error"


def _heat_map(
    scene: Scene, trials: Array, values: Array, largest: float, has_cursor: bool
) -> HeatMap:
    timing, name, marks = _timing(scene.trace), _drawn_names(scene.trace)[0], []
    if has_cursor and scene.cursor is not None:
        marks.append(Point(time_at_cursor(scene) or 0, scene.cursor, key=CURSOR))
    title = _title(scene.trace, name)
    if scene.index is None:  # as in a figure, where each panel can be saved alone
        learner = scene.label_of(scene.trace).name if len(scene.visible) > 1 else ""
        title = ": ".join(filter(None, [scene.design, learner, title]))
    return HeatMap(
        shares=0.5 + values[::-1].T / (2 * largest),  # the first trial is at the top
        across=range(timing.steps),
        up=trials[::-1].tolist(),
        x=_time_axis(timing),
        y=Axis("trial", whole=True),
        scale=(brief(-largest), brief(largest)),
        title=title,
        marks=marks,
        key=ERRORS,
        diverging=True,
    )


def _curves(scene: Scene, wanted: str, trace: Trace) -> list[Curve]:
    """Return a learner's prediction, or else its error, on the cursor's trial."""
    name = wanted if wanted == PREDICTION else error_name(trace) if trace.model.is_timed else ""
    if name not in _drawn_names(trace) or name in scene.omitted:
        return []
    values, label = _on_one_trial(trace, scene.at, name), scene.label_of(trace)
    text = label.name if len(scene.visible) > 1 or scene.pins else ""
    style = label.style if text or name == PREDICTION else "orange"
    return [Curve(np.arange(len(values), dtype=float), values, style, text, key=name)]


def _one_trial(scene: Scene, rows: int, cues: Sequence[Label], errors: Array) -> Picture:
    """Return the cursor's trial: its cues and reward, its prediction, and its error."""
    timing, trial = _timing(scene.trace), f"Trial {scene.row['trial']}"
    if scene.design and scene.index is None:  # no cursor says whose it is
        trial += f" of {scene.design}"
    times, present = (
        np.arange(timing.steps, dtype=float),
        _on_one_trial(scene.trace, scene.at, "cues"),
    )
    paid = _on_one_trial(scene.trace, scene.at, "reward")
    strips = [
        Strip(f"cue {cue.name}", times, heights, cue.style, key=f"cue_{cue.name}", floor=True)
        for cue, heights in zip(cues, present.T, strict=True)
        if heights.any()
    ]
    strips.append(
        Strip("reward", times, paid / max(paid.max(), 1), "dim", key="reward", floor=True)
    )

    def chart(curves: Sequence[Curve], title: str, least: Range, key: str) -> Chart:
        limits = round_limits([curve.y for curve in curves], least)
        cursor = None if scene.index is None else time_at_cursor(scene)
        return Chart(curves, _time_axis(timing), Axis("", limits), title, cursor=cursor, key=key)

    values, own_errors = (
        with_pins(scene, partial(_curves, scene, name)) for name in (PREDICTION, "")
    )
    error_limits = round_limits([errors.clip(min=0)], (0, 1))  # so that the axis seldom moves
    legend_rows = 2 * len(scene.pins[::2])
    if values and own_errors and rows >= ROWS_FOR_TWO_CHARTS + len(strips) - 2 + legend_rows:
        above = chart(values, f"{trial}: prediction", (0, 1), "trial prediction")
        above = replace(above, strips=strips, x=above.x._replace(names={}))
        below = chart(own_errors, "Prediction error", error_limits, "trial error")
        below = replace(below, has_legend=False)  # it is the upper chart's
        return Stack([Sized(above, cells=(rows + len(strips) - 1) // 2), below])
    title = f"{trial}: {'error' if own_errors else 'prediction'}"
    return replace(chart(own_errors or values, title, error_limits, "trial error"), strips=strips)


def step_event(scene: Scene, time: int, cues: Sequence[Label]) -> Line:
    """Say what happens on one time step of the cursor's trial."""
    timing, reward = _timing(scene.trace), scene.row["reward"]
    on, since_onset = timing.timeline(timing.patterns[scene.row["pattern"]])
    spans = line(f"at time {time}, ")
    if time == timing.reward_time:
        if np.isnan(reward):
            return [*spans, *line("no reward comes", dim(" (a probe)"))]
        return [*spans, *line(f"reward {brief(reward)} comes" if reward else "no reward comes")]
    for index in np.flatnonzero(on[time]).tolist():
        age = int(since_onset[time, index])
        words = f" came on {counted(age, 'step')} ago" if age else " comes on"
        spans += line(", " if len(spans) > 1 else "", cues[index].span(bold=True), words)
    return spans if len(spans) > 1 else [*spans, *line("no cue is on")]
