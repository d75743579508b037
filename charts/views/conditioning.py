"""The view of conditioning, which shows each cue's value, phase by phase."""

import itertools

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Interval, Strip, round_limits
from reward_lab.charts.names import Label, nth_style
from reward_lab.charts.text import Line, brief, compact, dim, line
from reward_lab.charts.views.comparison import with_pins
from reward_lab.charts.views.curves import (
    option_table,
    over_trials,
    phases_on_show,
    reward_strip,
    table_curves,
)
from reward_lab.charts.views.scene import Scene, TaskView, Update
from reward_lab.engine.core.numerics import Array

FEWEST_ROWS_UNDER_STRIPS = 13  # with fewer, the cues have no strips


def _cues(scene: Scene) -> list[Label]:
    experiment = scene.run.experiment
    names = experiment.task.cues(experiment.settings)
    return [Label(name, nth_style(index)) for index, name in enumerate(names)]


def _presence(scene: Scene) -> Array:
    """Return whether each cue was present, as [trial on show, cue]."""
    return np.asarray(scene.shown_rows["cues"][:, : scene.trace.model.options] > 0)


def _cues_at_cursor(scene: Scene) -> list[Label]:
    return list(itertools.compress(_cues(scene), scene.row["cues"] > 0))


def _phases(scene: Scene) -> list[tuple[float, str]]:
    """Name each phase by its types of trial and its label, such as "AB+ CD+ compounds"."""
    if scene.is_from_file:
        return []
    names = [
        f"{' '.join(phase.types)} {phase.label}".replace("-", "−").strip()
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
    return over_trials(
        scene,
        with_pins(scene, lambda trace: table_curves(scene, trace, option_table(trace), cues)),
        key="values",
        title="Each cue's value",
        strips=[*strips, reward_strip(scene)],
        phases=_phases(scene),
    )


def _prediction_chart(scene: Scene, rows: int) -> Chart | None:
    """Chart each trial's prediction as a dot. Types of trial take turns, so a line would zigzag."""
    table = option_table(scene.trace)
    if not table:
        return None
    x, rewards = scene.trials, scene.shown_rows["reward"]
    predictions = (scene.on_show(scene.trace).before(table) * _presence(scene)).sum(axis=1)
    is_probe = np.isnan(rewards)
    in_training = np.where(is_probe, np.nan, predictions)
    dots = [
        Curve(x, rewards, "dim", "reward", key="reward", kind="dots", glyph="○"),
        Curve(x, in_training, "accent", "predicted", key="prediction", kind="dots"),
    ]
    if is_probe.any():
        on_probes = np.where(is_probe, predictions, np.nan)
        dots.append(Curve(x, on_probes, "warn", "probe", key="probe", kind="dots", glyph="◆"))
    title = "The cues present, summed"
    return over_trials(scene, dots, key="prediction", title=title, phases=_phases(scene), margin=0)


def _current_values_chart(scene: Scene, rows: int) -> Chart | None:
    """Chart each cue's value as a bar, after the cursor's trial or, with no cursor, the last."""
    table = option_table(scene.trace)
    if not table:
        return None
    values = scene.trace.after(table)
    trial = -1 if scene.index is None else scene.index
    bars, names = [], dict[float, str]()
    for index, (cue, value) in enumerate(zip(_cues(scene), values[trial].tolist(), strict=True)):
        names[-index] = cue.name
        key = f"{table}_{index}"
        bars.append(
            Interval(0, value, -index, label=compact(value), style=cue.style, key=key, solid=True)
        )
    return Chart(
        x=Axis("value", round_limits([values], (0, 1))),
        y=Axis("cue", (0.5 - len(names), 0.5), names=names),
        title=f"After trial {scene.rows['trial'][trial]}",
        marks=bars,
        key="now",
    )


def _update(scene: Scene) -> Update | None:
    """Return the update of the summed value of the cues that are present."""
    table, cues = option_table(scene.trace), _cues_at_cursor(scene)
    if not table or not cues:
        return None
    label = cues[0] if len(cues) == 1 else Label("+".join(cue.name for cue in cues), "accent")
    is_present = scene.row["cues"][: scene.trace.model.options] > 0
    return Update(
        label,
        before=float(scene.before(table)[is_present].sum()),
        reward=scene.row["reward"],
        after=float(scene.after(table)[is_present].sum()),
    )


def _event(scene: Scene) -> Line:
    cues, reward = _cues_at_cursor(scene), scene.row["reward"]
    spans = [dim("cues " if len(cues) > 1 else "cue ")]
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
        "prediction, and those cues share the lesson from its error.",
    ),
    charts={"values": _values_chart, "prediction": _prediction_chart, "now": _current_values_chart},
    aside="now",
    update=_update,
    event=_event,
    cell_labels=lambda scene: {("",): _cues(scene)},
    options=lambda scene, move: _cues(scene),
)
