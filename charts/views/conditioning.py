"""Conditioning: each cue's value, phase by phase."""

from dataclasses import replace

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Interval, Strip
from reward_lab.charts.names import STYLES, Thing
from reward_lab.charts.scales import holding
from reward_lab.charts.text import Line, brief, dim, line
from reward_lab.charts.views.curves import (
    compared,
    over_trials,
    phases_of,
    reward_strip,
    table_curves,
)
from reward_lab.charts.views.maps import named, short
from reward_lab.charts.views.scene import Scene
from reward_lab.charts.views.tables import row_table
from reward_lab.charts.views.view import TaskView, Things, Update
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.trace import Trace

FEWEST_UNDER_STRIPS = 13


def _cues(scene: Scene) -> list[Thing]:
    names = scene.run.experiment.task.cues(scene.run.experiment.settings)
    return [Thing(name, STYLES[place % len(STYLES)]) for place, name in enumerate(names)]


def _present(trace: Trace) -> Array:
    return np.asarray(trace.data.rows["cues"][:, : trace.model.options] > 0)


def _phase_name(scene: Scene, number: int) -> str:
    phase = scene.run.experiment.settings["phases"][number]
    return f"{' '.join(phase.types)} {phase.label}".replace("-", "−").strip()


def _with_phases(scene: Scene, chart: Chart | None) -> Chart | None:
    if scene.trace.data.origins:
        return chart
    return chart and replace(chart, phases=phases_of(scene, lambda n: _phase_name(scene, n)))


def _values(scene: Scene, rows: int) -> Chart | None:
    cues, present = _cues(scene), _present(scene.on_show(scene.trace))
    curves = compared(scene, lambda trace: table_curves(scene, trace, row_table(trace), cues))
    strips = [
        Strip(
            f"cue {cue.name}", scene.trials, present[:, place] * 1.0, cue.style, f"cue_{cue.name}"
        )
        for place, cue in enumerate(cues)
        if rows - len(cues) >= FEWEST_UNDER_STRIPS
    ]
    chart = over_trials(
        scene, "values", "Each cue's value", curves, strips=[*strips, reward_strip(scene)]
    )
    return _with_phases(scene, chart)


def _prediction(scene: Scene, rows: int) -> Chart | None:
    """Dots, as types of trial take turns and a line would zigzag between them."""
    trace = scene.on_show(scene.trace)
    if not (name := row_table(trace)):
        return None
    x, rewards = scene.trials, scene.rows["reward"][scene.shown]
    total, is_probe = (trace.before(name) * _present(trace)).sum(axis=1), np.isnan(rewards)
    dots = [
        Curve(x, rewards, "dim", "reward", "reward", "dots", glyph="○"),
        Curve(x, np.where(is_probe, np.nan, total), "accent", "predicted", "prediction", "dots"),
        *[Curve(x, np.where(is_probe, total, np.nan), "warn", "probe", "probe", "dots", glyph="◆")]
        * bool(is_probe.any()),
    ]
    chart = over_trials(scene, "prediction", "The cues present, summed", dots)
    return _with_phases(scene, chart and replace(chart, margin=0))


def _now(scene: Scene, rows: int) -> Chart | None:
    """Each cue's value after the trial at the cursor or, with none, after the last."""
    trace, cues = scene.trace, _cues(scene)
    if not (name := row_table(trace)):
        return None
    every, index = trace.after(name), -1 if scene.index is None else scene.index
    bars = [
        Interval(
            0, value, -place, label=short(value), style=cue.style, key=f"{name}_{place}", solid=True
        )
        for place, (cue, value) in enumerate(zip(cues, every[index].tolist(), strict=True))
    ]
    y = Axis(
        "cue", (0.5 - len(cues), 0.5), names={-place: cue.name for place, cue in enumerate(cues)}
    )
    title = f"After trial {scene.rows['trial'][index]}"
    return Chart([], Axis("value", holding([every], (0, 1))), y, title, bars, key="now")


def _shown_cues(scene: Scene) -> list[Thing]:
    return [cue for cue, on in zip(_cues(scene), scene.row["cues"] > 0, strict=False) if on]


def _update(scene: Scene) -> Update | None:
    name, cues = row_table(scene.trace), _shown_cues(scene)
    if not (name and cues):
        return None
    thing = cues[0] if len(cues) == 1 else Thing("+".join(cue.name for cue in cues), "accent")
    present = scene.row["cues"][: scene.trace.model.options] > 0
    before, after = (
        float(values[present].sum()) for values in (scene.before(name), scene.after(name))
    )
    return Update(thing, before, scene.row["reward"], after)


def _event(scene: Scene) -> Line:
    cues, reward = _shown_cues(scene), scene.row["reward"]
    names = [span for cue in cues for span in (dim(" and "), named(cue, True))][1:]
    outcome = (
        ", a probe: nothing is learned" if np.isnan(reward) else f", then reward {brief(reward)}"
    )
    return line(dim("cues " if len(cues) > 1 else "cue "), *names, outcome)


def _things(scene: Scene) -> Things:
    return {("",): _cues(scene)}


VIEW = TaskView(
    about=(
        "Each trial shows one or more cues, and then a reward or none. Above the chart, each phase "
        "lists its types of trial: AB+ is cues A and B with a reward, A− is A with none, and A? "
        "is a probe, on which nothing is learned.",
        "The lines are each cue's value. The values of the cues that are present add up to one "
        "prediction, and those cues share the lesson from its error.",
    ),
    charts={"values": _values, "prediction": _prediction, "now": _now},
    aside="now",
    update=_update,
    event=_event,
    things=_things,
    options=lambda scene, move: _cues(scene),
)
