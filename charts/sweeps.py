"""An outcome across one parameter as a line, or across two as a heat map."""

from dataclasses import replace

import numpy as np

from reward_lab.charts.chart import Axis, Band, Chart, Curve, HeatMap, Point
from reward_lab.charts.picture import Note, Picture, Stack
from reward_lab.charts.text import brief
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.parameters import Parameter, Values
from reward_lab.engine.simulation.sweep import Sweep


def parameter_axis(parameter: Parameter) -> Axis:
    short = parameter.symbol if len(parameter.symbol) <= 5 else ""
    return Axis(parameter.long, whole=parameter.integer, short=short)


def sweep_picture(result: Sweep, outcome: str, here: Values | None = None) -> Picture:
    """`here` is where the sliders are."""
    means, errors = result.means[outcome], result.errors[outcome]
    if not np.isfinite(means).any():
        return Note(f"{result.labels[outcome]}: no trial of this design measures it.")
    typical = float(np.median(errors[np.isfinite(errors)])) if np.isfinite(errors).any() else 0
    if outcome == "nll":
        basis = f"Summed over {counted(result.size, 'person', 'people')}; lower is better."
    else:
        basis = f"Mean of {counted(result.size, 'run')}."
    if len(result.axes) == 2:
        basis += f" Luck moves a cell by about {typical:.2g}." * bool(typical)
        return Stack([_map(result, outcome, here), Note(basis)])
    if (errors > 0).any():
        basis += " The band is its 95% interval."
    return Stack([_line(result, outcome, here, typical), Note(basis)])


def _line(result: Sweep, outcome: str, here: Values | None, typical_error: float) -> Chart:
    (parameter, values), means = result.axes[0], result.means[outcome]
    label, errors = result.labels[outcome], result.errors[outcome]
    band = Band.around(means, 1.96 * errors) if (errors > 0).any() else None
    name = "total" if outcome == "nll" else "mean"
    chart = Chart(
        [Curve(np.array(values), means, "accent", name, outcome, errors=band)],
        parameter_axis(parameter)._replace(limits=(values[0], values[-1])),
        title=f"{label} by {parameter.long}",
        cursor=here[parameter.name] if here else None,
        key=outcome,
    )
    # From zero, so that noise around a flat line does not pass for an effect, unless that would
    # flatten a real one.
    low, high = np.nanmin(means), np.nanmax(means)
    is_slight = 10 * typical_error < high - low < 0.2 * abs(high)
    least = None if outcome == "nll" or is_slight else (0, 1e-9)
    return replace(chart, y=Axis(label, chart.y_holding(least)))


def _map(result: Sweep, outcome: str, here: Values | None) -> HeatMap:
    (across, up), means = result.axes, result.means[outcome]
    low, high = np.nanmin(means), np.nanmax(means)
    return HeatMap(
        (means - low) / (high - low or 1),
        across.values,
        up.values,
        parameter_axis(across.parameter),
        parameter_axis(up.parameter),
        (brief(low), brief(high)),
        result.labels[outcome],
        [Point(here[across.parameter.name], here[up.parameter.name])] if here else [],
        outcome,
    )
