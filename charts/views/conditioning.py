"""The view of conditioning, which shows each cue's value, phase by phase."""

import itertools
from dataclasses import replace
from functools import partial

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Interval, Point, Strip, round_limits
from reward_lab.charts.names import Label, nth_style
from reward_lab.charts.text import Line, brief, compact, dim, line
from reward_lab.charts.views.comparison import with_pins
from reward_lab.charts.views.curves import (
    over_trials,
    phases_on_show,
    reward_strip,
    shape_of,
    table_curves,
)
from reward_lab.charts.views.scene import Scene, TaskView, Update
from reward_lab.charts.views.time_steps import (
    has_time_picture,
    step_event,
    time_at_cursor,
    time_picture,
)
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.trace import Trace

MOST_PROBES_MARKED = 2
FEWEST_ROWS_UNDER_STRIPS = 13  # with fewer, the cues have no strips


def _cues(scene: Scene) -> list[Label]:
    """Return the design's cues. A letter has one colour in all the designs that are drawn."""
    experiments = [scene.run.experiment, *(design.run.experiment for design in scene.beside)]
    own, *others = (one.task.cues(one.settings) for one in experiments)
    everyone = sorted(set(own).union(*others))
    return [Label(name, nth_style(everyone.index(name))) for name in own]


def _cue_curves(scene: Scene, trace: Trace) -> list[Curve]:
    if not trace.model.probes_for_cue_values:
        return table_curves(scene, trace, trace.model.cue_table, _cues(scene))
    shown, trials = scene.on_show(trace), scene.trials
    states = np.append(shown.ends[0] - 1, shown.ends)
    values = shown.cue_values_at(states, shown.data.rows[np.arange(-1, len(trials)).clip(0)])
    return [
        Curve(np.append(trials[0] - 1, trials), y, cue.style, cue.name, key=f"value_{cue.name}")
        for y, cue in zip(values.T, _cues(scene), strict=True)
    ]


def _probe_marks(scene: Scene) -> list[Point]:
    """Mark the prediction on each probe, if there are few and there is one learner to mark."""
    probes, timing = np.flatnonzero(scene.shown_rows["probe"]), scene.trace.model.timing
    if not timing or len(probes) > MOST_PROBES_MARKED or len(scene.visible) > 1 or scene.pins:
        return []
    predictions, marks = scene.on_show(scene.trace).predictions, []
    for row in probes.tolist():
        periods = timing.patterns[scene.shown_rows["pattern"][row]]
        label = f"{'>'.join(periods)}? {compact(predictions[row])}"
        marks.append(Point(scene.trials[row], predictions[row], label, key="probe", leftward=True))
    return marks


def _presence(scene: Scene) -> Array:
    """Return whether each cue was present, as [trial on show, cue]."""
    return np.asarray(scene.shown_rows["cues"][:, : scene.trace.model.options] > 0)


def _cues_at_cursor(scene: Scene) -> list[Label]:
    return list(itertools.compress(_cues(scene), scene.row["cues"] > 0))


def _phases(scene: Scene) -> list[tuple[float, str]]:
    """Name each phase by its types of trial and its label, such as "AB+ CD+, compounds"."""
    if scene.is_from_file:
        return []
    names = [
        ", ".join(filter(None, [" ".join(phase.types).replace("-", "−"), phase.label]))
        for phase in scene.run.experiment.settings["phases"]
    ]
    return phases_on_show(scene, names)


def _values_chart(scene: Scene, rows: int) -> Chart | None:
    cues, strips = _cues(scene), []
    if rows - len(cues) >= FEWEST_ROWS_UNDER_STRIPS:
        for cue, heights in zip(cues, _presence(scene).T.astype(float), strict=False):
            strips.append(
                Strip(f"cue {cue.name}", scene.trials, heights, cue.style, key=f"cue_{cue.name}")
            )
    chart = over_trials(
        scene,
        with_pins(scene, partial(_cue_curves, scene)),
        key="values",
        title="Each cue's value",
        strips=[*strips, reward_strip(scene)],
        phases=_phases(scene),
    )
    if chart is None:
        return None
    chart = replace(chart, marks=_probe_marks(scene))
    return replace(chart, y=chart.y._replace(limits=chart.y_holding(chart.y_limits)))


def _prediction_chart(scene: Scene, rows: int) -> Chart | None:
    """Chart each trial's prediction as a dot. Types of trial take turns, so a line would zigzag."""
    x, rewards = scene.trials, scene.shown_rows["reward"]
    predictions = scene.on_show(scene.trace).predictions
    if np.isnan(predictions).all():
        return None
    is_probe = np.isnan(rewards)
    in_training = np.where(is_probe, np.nan, predictions)
    dots = [
        Curve(x, rewards, "dim", "reward", key="reward", kind="dots", glyph="○"),
        Curve(x, in_training, "accent", "predicted", key="prediction", kind="dots"),
    ]
    if is_probe.any():
        on_probes = np.where(is_probe, predictions, np.nan)
        dots.append(Curve(x, on_probes, "warn", "probe", key="probe", kind="dots", glyph="◆"))
    title = "Each trial's prediction"
    return over_trials(scene, dots, key="prediction", title=title, phases=_phases(scene), margin=0)


def _current_values_chart(scene: Scene, rows: int) -> Chart | None:
    """Chart each cue's value as a bar, after the cursor's trial or, with no cursor, the last."""
    curves = _cue_curves(scene, scene.trace)
    if not curves or rows < len(curves) + 2 + (len(scene.visible) > 1):  # each bar needs a row
        return None
    trial = scene.trials[-1] if scene.cursor is None else scene.cursor
    bars, names, learner = [], dict[float, str](), scene.label_of(scene.trace)
    whose = f": {learner.name}" if len(scene.visible) > 1 else ""
    for index, curve in enumerate(curves):
        names[-index], value = curve.label, curve.at(trial)
        # Beside pins, colour says whose a value is.
        style = learner.style if scene.pins else curve.style
        bar = Interval(0, value, -index, label=compact(value), style=style, solid=True)
        bars.append(bar._replace(key=curve.key))
    return Chart(
        x=Axis("value", round_limits([curve.y for curve in curves], (0, 1))),
        y=Axis("cue", (0.5 - len(names), 0.5), names=names),
        title=f"After trial {trial:.0f}{whose}",
        marks=bars,
        key="now",
    )


def _update(scene: Scene) -> Update | None:
    """Return the update of the summed value of the cues that are present."""
    table, cues = scene.trace.model.cue_table, _cues_at_cursor(scene)
    if not table or not cues or scene.trace.model.is_timed:
        return None
    label = cues[0] if len(cues) == 1 else Label("+".join(cue.name for cue in cues), "accent")
    is_present = scene.row["cues"][: scene.trace.model.options] > 0
    return Update(
        label,
        before=float(scene.before(table)[is_present].sum()),
        reward=scene.row["reward"],
        after=float(scene.after(table)[is_present].sum()),
    )


def _cell_name(scene: Scene, name: str, cell: tuple[int, ...]) -> str:
    """Write a cue's letter for its index, along each side of a table that has a cell for each."""
    cues, shape = _cues(scene), shape_of(scene.trace, name) if name in scene.trace.assigned else ()
    if len(shape) != len(cell):
        return ""
    sides = zip(cell, shape, strict=True)
    return ", ".join(cues[n].name if size == len(cues) else str(n) for n, size in sides)


def _event(scene: Scene) -> Line:
    if (time := time_at_cursor(scene)) is not None:
        return step_event(scene, time, _cues(scene))
    cues, reward = _cues_at_cursor(scene), scene.row["reward"]
    spans = [dim({0: "no cue", 1: "cue "}.get(len(cues), "cues "))]
    for index, cue in enumerate(cues):
        if index > 0:
            spans.append(dim(" and "))
        spans.append(cue.span(bold=True))
    if np.isnan(reward):
        return line(*spans, ", a probe: nothing is learned")
    return line(*spans, f", then reward {brief(reward)}")


VIEW = TaskView(
    about=(
        "Each trial shows one or more cues, and then a reward or none. Above the chart, each phase "
        "lists its types of trial: AB+ is cues A and B with a reward, A− is A with none, and A? "
        "is a probe, on which nothing is learned.",
        "The lines are each cue's value. The values of the cues that are present add up to one "
        "prediction, and those cues share the lesson from its error. ◆ is the prediction on a "
        "probe. If a learner has no table of values, a cue's value is its prediction for that cue.",
        "A learner with time steps leads with its prediction error. Time runs to the right, and "
        "the trials run down. Orange is better than expected, and blue is worse. The keys . and , "
        "step through time, and m shows each cue's value.",
    ),
    charts={"values": _values_chart, "prediction": _prediction_chart, "now": _current_values_chart},
    aside="now",
    has_lead=has_time_picture,
    lead=lambda scene, size: time_picture(scene, size, _cues(scene)),
    cell_name=_cell_name,
    update=_update,
    event=_event,
    cell_labels=lambda scene: {("",): _cues(scene)},
    options=lambda scene, move: _cues(scene),
)
