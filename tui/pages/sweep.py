"""An outcome across one parameter as a line, or across two as a heat map."""

import numpy as np

from reward_lab.engine import sweep as sweeping
from reward_lab.engine.behaviour import like_data, live_agents
from reward_lab.engine.errors import counted
from reward_lab.engine.parameters import Parameter, Range, Values
from reward_lab.engine.sweep import Axis, Sweep
from reward_lab.tui.drawing.chart import Curve, axis, dotted, limits_of, plot
from reward_lab.tui.drawing.heat import heat_key, heat_map
from reward_lab.tui.drawing.look import Pen
from reward_lab.tui.drawing.text import Lines, bold, brief, dim, line
from reward_lab.tui.jobs import Jobs
from reward_lab.tui.pages.page import Page
from reward_lab.tui.pages.waiting import waiting
from reward_lab.tui.state.navigating import after
from reward_lab.tui.state.state import State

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


def varied(state: State) -> list[Parameter]:
    against = state.view.against
    return [
        state.slider,
        *(p for p in state.experiment.parameters if against == p.name != state.slider.name),
    ]


def span(state: State, parameter: Parameter) -> Range:
    low, high = state.reach(parameter)
    return (low, high) if low < high else parameter.bounds or parameter.valid


def axes(state: State) -> list[Axis]:
    parameters = varied(state)
    steps = LINE_STEPS if len(parameters) == 1 else MAP_STEPS
    return [sweeping.axis(state.experiment, p.name, *span(state, p), steps) for p in parameters]


def outcomes(state: State) -> list[str]:
    return sweeping.outcome_names(state.experiment, state.slider, state.person is not None)


def outcome(state: State) -> str:
    chosen = state.view.outcome
    return chosen if chosen in outcomes(state) else outcomes(state)[0]


def draw(state: State, jobs: Jobs, size: tuple[int, int], pen: Pen) -> Lines:
    experiment, wanted = like_data(state.ignoring(*varied(state)), state.data), axes(state)
    job = jobs.ask(
        "sweep", sweeping.sweep, experiment, wanted, state.person, live_agents(experiment)
    )
    if job.latest is None or list(job.latest.axes) != wanted:
        return waiting(job, "Sweeping", size[0])
    return picture(job.latest, outcome(state), size, pen, state.values)


def next_partner(state: State, jobs: Jobs) -> State:
    others = [p.name for p in state.experiment.parameters if p.name != state.slider.name]
    return state.with_view(against=after(["", *others], state.view.against))


def next_outcome(state: State, jobs: Jobs) -> State:
    names = outcomes(state)
    return state.with_view(outcome=after(names, outcome(state))) if len(names) > 1 else state


PAGE = Page(
    "Sweep",
    draw,
    "The slider in focus is varied from end to end, with the others held. Every point has the "
    "same random draws. With data, the outcome is how badly this person is predicted.",
    (("a", "2nd parameter", "a"), ("m", "outcome", "m")),
    {"a": next_partner, "m": next_outcome},
)
