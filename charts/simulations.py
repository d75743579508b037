"""The pictures of `run` and `sweep`.

A run shows its first agent or person trial by trial, and then how all of them behaved. A sweep
shows an outcome across one parameter as a line, or across two as a heat map.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from reward_lab.charts import series
from reward_lab.charts.behaviour import FIGURE_SIZE, behaviour_picture
from reward_lab.charts.chart import (
    CURSOR,
    FROM_ZERO,
    Z_95,
    Axis,
    Band,
    Chart,
    Curve,
    HeatMap,
    Point,
    parameter_axis,
)
from reward_lab.charts.picture import Note, Picture, Stack
from reward_lab.charts.text import brief
from reward_lab.charts.views import VIEWS
from reward_lab.charts.views.layout import ONE_CHART_SIZE, trials_figure, trials_picture
from reward_lab.charts.views.scene import DesignRun, Scene
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.simulation.behaviour import Summary
from reward_lab.engine.simulation.runs import Run
from reward_lab.engine.simulation.sweep import Sweep


def run_picture(
    runs: Mapping[str, Run], summaries: Sequence[Summary], are_people: bool, chart: str = ""
) -> Picture:
    """Return a run's whole figure, with a caption that gives its values and its seed.

    `runs` and `summaries` have one for each design.
    If `chart` names one of the task's charts over trials, that one leads.
    """
    run, summary, caption = next(iter(runs.values())), summaries[0], ""
    if are_people or summary.size > 1:
        who = "participant" if are_people else "agent"
        caption += f"Any single trials are those of {who} {run.data.people[0]}. "
    if parameters := run.experiment.parameters:
        caption += ", ".join(f"{x.proper_name} = {run.values[x.name]:g}" for x in parameters) + "; "
    caption += f"seed {run.experiment.seed}."
    trials = trials_figure(VIEWS[run.experiment.task.kind], _scene(runs, chart))
    parts = [trials]
    for (design, run), summary in zip(runs.items(), summaries, strict=True):
        if behaviour := group_behaviour(run, summary, are_people):
            parts += [Note(design, "bold"), behaviour] if design else [behaviour]
    return Stack([*parts, Note(caption)])


def _scene(runs: Mapping[str, Run], chart: str = "") -> Scene:
    """Return the first agent or person. One trial is drawn only beside a heat map: the last."""
    designs = [DesignRun(label, run.only_first()) for label, run in runs.items()]
    first = designs[0].run
    last = len(first.rows) - 1 if first.traces[0].model.is_timed else 0
    return Scene(first, chart=chart, focus=last, beside=designs if len(designs) > 1 else ())


def first_trials(runs: Mapping[str, Run]) -> Picture:
    """Return the trials of the first agent or person, in each design."""
    scene = _scene(runs)
    return trials_picture(VIEWS[scene.run.experiment.task.kind], scene, ONE_CHART_SIZE)


def group_behaviour(
    run: Run, summary: Summary, are_people: bool, size: tuple[int, int] = FIGURE_SIZE
) -> Picture:
    """Return everyone's behaviour beside the published people's, if the task has choices."""
    task = run.experiment.task
    if not task.choice_stages:
        return []
    if are_people:
        groups = [series.people(summary)._replace(style="warn", fill="▓")]
    else:
        groups = series.of_learners(run.experiment, summary)
    return behaviour_picture(task, [*groups, *series.published(task)], size)


def sweep_picture(result: Sweep, outcome: str, here: Values | None = None) -> Picture:
    """Return a sweep's chart of one outcome. `here` marks where the sliders are."""
    if not np.isfinite(result.means[outcome]).any():
        return Note(f"{result.labels[outcome]}: no trial of this design measures it.")
    if outcome == "nll":
        caption = f"Summed over {counted(result.size, 'person', 'people')}; lower is better."
    else:
        caption = f"Mean of {counted(result.size, 'run')}."
    if len(result.axes) == 2:
        if typical_error := _typical(result.errors[outcome]):
            caption += f" Luck moves a cell by about {typical_error:.2g}."
        return Stack([_sweep_heat_map(result, outcome, here), Note(caption)])
    chart = _sweep_chart(result, outcome, here)
    if chart.curves[0].band:
        caption += " The band is its 95% interval."
    return Stack([chart, Note(caption)])


def _typical(errors: Array) -> float:
    """Return the median of the standard errors that are known, or 0 if none is."""
    known = errors[np.isfinite(errors)]
    return float(np.median(known)) if len(known) else 0


def _sweep_chart(result: Sweep, outcome: str, here: Values | None) -> Chart:
    parameter, values = result.axes[0]
    label, means, errors = result.labels[outcome], result.means[outcome], result.errors[outcome]
    curve = Curve(
        np.array(values),
        means,
        label="total" if outcome == "nll" else "mean",
        key=outcome,
        band=Band.around(means, Z_95 * errors) if (errors > 0).any() else None,
    )
    chart = Chart(
        [curve],
        x=parameter_axis(parameter)._replace(limits=(values[0], values[-1])),
        title=f"{label} by {parameter.proper_name}",
        cursor=here[parameter.name] if here else None,
        key=outcome,
    )
    # The y axis starts from zero, so that noise around a flat line does not pass for an effect,
    # unless that would flatten a real one.
    low, high = np.nanmin(means), np.nanmax(means)
    is_real = high - low > 10 * _typical(errors)
    is_small = high - low < 0.2 * abs(high)
    least = None if outcome == "nll" or (is_real and is_small) else FROM_ZERO
    if low == high == 0:
        least = (0, 1)
    return replace(chart, y=Axis(label, chart.y_holding(least)))


def _sweep_heat_map(result: Sweep, outcome: str, here: Values | None) -> HeatMap:
    across, up = result.axes
    means = result.means[outcome]
    low, high = np.nanmin(means), np.nanmax(means)
    return HeatMap(
        shares=(means - low) / (high - low or 1),
        across=across.values,
        up=up.values,
        x=parameter_axis(across.parameter),
        y=parameter_axis(up.parameter),
        scale=(brief(low), brief(high)),
        title=result.labels[outcome],
        marks=[Point(here[across.parameter.name], here[up.parameter.name], key=CURSOR)]
        if here
        else [],
        key=outcome,
    )
