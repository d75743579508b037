"""An outcome across one parameter as a line, or across two as a heat map."""

import numpy as np

from reward_lab.engine import sweep as sweeping
from reward_lab.engine.behaviour import like_data, live_agents
from reward_lab.engine.errors import counted
from reward_lab.engine.parameters import Parameter, Range, Values
from reward_lab.engine.sweep import Axis, Sweep
from reward_lab.tui.bench import Bench
from reward_lab.tui.drawing.chart import Curve, axis, dotted, limits_of, plot
from reward_lab.tui.drawing.heat import heat_key, heat_map
from reward_lab.tui.drawing.look import Pen
from reward_lab.tui.drawing.text import Lines, bold, brief, dim, line
from reward_lab.tui.pages.waiting import waiting

LINE_STEPS, MAP_STEPS = 21, 11


def picture(
    result: Sweep, outcome: str, size: tuple[int, int], pen: Pen, here: Values | None = None
) -> Lines:
    means, errors, (width, height) = result.means[outcome], result.errors[outcome], size
    first, title = result.axes[0], line(" ", bold(result.labels[outcome]))
    if not np.isfinite(means).any():
        return [title, line(dim(" No trial of this design measures it."))]
    typical = float(np.median(errors[np.isfinite(errors)])) if np.isfinite(errors).any() else 0
    if outcome == "nll":
        basis = f" Summed over {counted(result.size, 'person', 'people')}; lower is better"
    else:
        basis = f" Mean of {counted(result.size, 'run')}"
    basis += f"; SE {typical:.2g}" if typical else ""
    if len(result.axes) == 2:
        second, low, high = result.axes[1], np.nanmin(means), np.nanmax(means)
        marker = (here[first.parameter.name], here[second.parameter.name]) if here else None
        shares = (means - low) / (high - low or 1)
        return [
            title,
            line(dim(f" {second.parameter.name} up, {first.parameter.name} across")),
            *heat_map(shares, first.values, second.values, (width, height - 4), marker),
            heat_key(brief(low), brief(high)),
            line(dim(basis)),
        ]
    x = np.array(first.values)
    curves = [dotted(x, means + side * errors) for side in (-2, 2) if typical]
    curves.append(Curve(x, means, "accent"))
    # From zero, so that noise around a flat line does not pass for an effect, unless that would
    # flatten a real one.
    low, high = np.nanmin(means), np.nanmax(means)
    is_slight = high - low > 10 * typical and high - low < 0.2 * abs(high)
    y_limits = limits_of(curves, None if outcome == "nll" or is_slight else (0, 1e-9))
    cursor = here[first.parameter.name] if here else None
    return [
        [*title, dim(f" by {first.parameter.long}")],
        *plot(curves, (width, height - 3), pen, (x[0], x[-1]), y_limits, cursor),
        axis((x[0], x[-1]), width, first.parameter.symbol, first.parameter.integer),
        line(dim(basis + "; dots ±2 SE" * bool(typical))),
    ]


def varied(bench: Bench) -> list[Parameter]:
    against = bench.scenario.view.against
    return [
        bench.slider,
        *(p for p in bench.experiment.parameters if against == p.name != bench.slider.name),
    ]


def span(bench: Bench, parameter: Parameter) -> Range:
    low, high = bench.reach(parameter)
    return (low, high) if low < high else parameter.bounds or parameter.valid


def axes(bench: Bench) -> list[Axis]:
    parameters = varied(bench)
    steps = LINE_STEPS if len(parameters) == 1 else MAP_STEPS
    return [sweeping.axis(bench.experiment, p.name, *span(bench, p), steps) for p in parameters]


def outcomes(bench: Bench) -> list[str]:
    return sweeping.outcome_names(bench.experiment, bench.slider, bench.person is not None)


def outcome(bench: Bench) -> str:
    chosen = bench.scenario.view.outcome
    return chosen if chosen in outcomes(bench) else outcomes(bench)[0]


def draw(bench: Bench, size: tuple[int, int], pen: Pen) -> Lines:
    experiment, wanted = like_data(bench.ignoring(*varied(bench)), bench.data), axes(bench)
    job = bench.background.ask(
        "sweep", sweeping.sweep, experiment, wanted, bench.person, live_agents(experiment)
    )
    if job.latest is None or list(job.latest.axes) != wanted:
        return waiting(job, "Sweeping", size[0])
    return picture(job.latest, outcome(bench), size, pen, bench.values)
