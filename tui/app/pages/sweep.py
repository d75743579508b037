"""The pages that vary sliders from end to end.

Sweep draws an outcome across one parameter as a line, or across two as a heat map. Landscape draws
how well each pair of values of two parameters predicts the person on screen.
"""

from typing import Any

import numpy as np

from reward_lab.api.request import Setup
from reward_lab.api.running import SweepRequest, SweepResult, Varied, sweep
from reward_lab.charts.chart import CURSOR, HeatMap, Point, parameter_axis
from reward_lab.charts.picture import Note, Picture, Stack
from reward_lab.charts.simulations import sweep_picture
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.simulation.behaviour import live_agents, matched_to_data
from reward_lab.engine.simulation.sweep import Sweep, outcome_names
from reward_lab.tui.app.drawing.heat import HEAT_LEVELS
from reward_lab.tui.app.jobs import Job, Results, Work
from reward_lab.tui.app.pages.page import NO_PERSON, Page, Size, waiting
from reward_lab.tui.app.state.navigating import after
from reward_lab.tui.app.state.state import State

LINE_STEPS, MAP_STEPS = 21, 11
FEWEST_LANDSCAPE_STEPS, MOST_LANDSCAPE_STEPS = 2, 60
LANDSCAPE_MARGIN = 4  # rows, for its title, axis and note
# The landscape's colours span at least this much negative log-likelihood above the best cell.
# With many trials they span more, so that this share of the cells has a shade.
LEAST_DEPTH, SHADED_SHARE = 32, 0.7
_NO_SAY = (
    "{} is a setting of the task. This person's trials have already happened, so it does not "
    "change how well they are predicted. Pick one of the learner's sliders."
)


def _other_parameters(state: State) -> list[Parameter]:
    return [p for p in _sweepable(state) if p.name != state.slider.name]


def _sweepable(state: State) -> list[Parameter]:
    """A written task's settings have no say in how well a person's choices are predicted."""
    settings = state.task.sliders.values() if state.person else ()
    return [p for p in state.experiment.parameters if p not in settings]


def _swept_parameters(state: State) -> list[Parameter]:
    """Return the focused slider's parameter, and the second one if one has been chosen."""
    return [state.slider, *(p for p in _other_parameters(state) if p.name == state.view.against)]


def _end_to_end(state: State, parameter: Parameter, steps: int) -> Varied:
    low, high = state.slider_ends(parameter)
    if low == high:
        low, high = parameter.bounds or parameter.valid
    return Varied(parameter.name, low, high, steps)


def _grid(job: Job[SweepResult], request: SweepRequest) -> Sweep | None:
    """Return the job's result. An earlier one stands in only if it has the same axes."""
    if job.latest is None or list(job.latest.grid.axes) != request.axes():
        return None
    return job.latest.grid


# The Sweep page.


def varied(state: State) -> list[Varied]:
    """Return the parameters that the Sweep page varies, each with its range and steps."""
    parameters = _swept_parameters(state)
    steps = LINE_STEPS if len(parameters) == 1 else MAP_STEPS
    return [_end_to_end(state, parameter, steps) for parameter in parameters]


def _outcomes(state: State) -> list[str]:
    return outcome_names(state.experiment, state.slider, state.person is not None)


def outcome(state: State) -> str:
    """Return the name of the outcome on show."""
    names = _outcomes(state)
    return state.view.outcome if state.view.outcome in names else names[0]


def _sweep_request(state: State) -> SweepRequest:
    experiment = matched_to_data(state.ignoring(*_swept_parameters(state)), state.data)
    agents = None if state.person else live_agents(experiment)
    return SweepRequest(Setup(experiment, state.person), varied(state), agents=agents)


def work(state: State, results: Results, size: Size) -> list[Work[Any]]:
    if state.slider not in _sweepable(state):
        return []
    return [Work("sweep", sweep, _sweep_request(state))]


def draw(state: State, results: Results, size: Size) -> Picture:
    if state.slider not in _sweepable(state):
        return Stack([[[]], Note(_NO_SAY.format(state.slider.symbol), "")])
    request = _sweep_request(state)
    job = results.of(Work("sweep", sweep, request))
    if (grid := _grid(job, request)) is None:
        return waiting(job, "Sweeping", size[0])
    return sweep_picture(grid, outcome(state), state.values)


def _next_second_parameter(state: State, results: Results) -> State:
    names = ["", *(p.name for p in _other_parameters(state))]
    return state.with_view(against=after(names, state.view.against))


def _next_outcome(state: State, results: Results) -> State:
    names = _outcomes(state)
    return state.with_view(outcome=after(names, outcome(state))) if len(names) > 1 else state


PAGE = Page(
    draw,
    help="The slider in focus is varied from end to end, with the others held. Every point has the "
    "same random draws. With data, the outcome is how badly this person is predicted.",
    hints=(("a", "2nd parameter", "a"), ("m", "outcome", "m")),
    keys={"a": _next_second_parameter, "m": _next_outcome},
    work=work,
)


# The Landscape page.


def _has_pair(state: State) -> bool:
    return len(_sweepable(state)) > 1


def _landscape_pair(state: State) -> tuple[Parameter, Parameter]:
    """Return the parameters that run across and up."""
    wanted = dict.fromkeys([*_swept_parameters(state), *_other_parameters(state)])
    across, up, *_ = (parameter for parameter in wanted if parameter in _sweepable(state))
    return across, up


def _landscape_request(state: State, size: Size) -> SweepRequest:
    """Each value gets two columns, or one row."""
    (across, up), (width, height) = _landscape_pair(state), size
    vary = []
    for parameter, room in (across, width // 2), (up, height - LANDSCAPE_MARGIN):
        steps = min(max(room, FEWEST_LANDSCAPE_STEPS), MOST_LANDSCAPE_STEPS)
        vary.append(_end_to_end(state, parameter, steps))
    return SweepRequest(Setup(state.ignoring(across, up), state.person), vary)


def _landscape_work(state: State, results: Results, size: Size) -> list[Work[Any]]:
    if state.person is None or not _has_pair(state):
        return []
    return [Work("landscape", sweep, _landscape_request(state, size))]


def draw_landscape(state: State, results: Results, size: Size) -> Picture:
    if state.person is None:
        return NO_PERSON
    if not _has_pair(state):
        return Note("A landscape needs two parameters, and this learner has one.")
    request = _landscape_request(state, size)
    job = results.of(Work("landscape", sweep, request))
    if (grid := _grid(job, request)) is None:
        return waiting(job, "Computing the landscape", size[0])
    return Stack([_heat_map(state, grid), Note("◆ is where the sliders are. The rest are held.")])


def _heat_map(state: State, landscape: Sweep) -> HeatMap:
    """A cell's brightness is 1 − √(its nll above the best / depth).

    The root spends the colours near the best fit, where the shape matters.
    """
    across, up = _landscape_pair(state)
    nll = landscape.means["nll"]
    above_best = nll - nll.min()
    depth = max(LEAST_DEPTH, np.quantile(np.nan_to_num(above_best, posinf=0), SHADED_SHARE))
    brightness = 1 - np.sqrt(above_best / depth)
    darkest_from = nll.min() + depth * (1 - 1 / HEAT_LEVELS) ** 2
    return HeatMap(
        np.nan_to_num(brightness, neginf=0),
        landscape.axes[0].values,
        landscape.axes[1].values,
        parameter_axis(across),
        parameter_axis(up),
        (f"{darkest_from:.0f} or worse", f"best, {nll.min():.1f}"),
        title="Negative log-likelihood",
        marks=[Point(state.values[across.name], state.values[up.name], key=CURSOR)],
        key="landscape",
    )


def _next_landscape_parameter(state: State, results: Results) -> State:
    if not _has_pair(state):
        return state
    _, up = _landscape_pair(state)
    return state.with_view(against=after([p.name for p in _other_parameters(state)], up.name))


LANDSCAPE = Page(
    draw_landscape,
    help="How well each pair of values predicts this person, with the other sliders held. Bright "
    "is better. A long ridge means that the two parameters trade off.",
    hints=(("a", "2nd parameter", "a"), ("f", "fit", "f")),
    keys={"a": _next_landscape_parameter},
    work=_landscape_work,
)
