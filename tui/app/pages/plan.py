"""The Plan page draws a study's power to find a difference in the focused slider's parameter."""

from functools import partial
from typing import Any

from reward_lab.api.planning import PlanRequest, plan
from reward_lab.api.request import Setup
from reward_lab.charts.picture import Note, Picture, Sized, Stack
from reward_lab.charts.planning import plan_picture, power_chart
from reward_lab.engine.core.parameters import Parameter, round_step
from reward_lab.engine.inference.planning.plan import MOST_TRIALS, Plan, can_change_length
from reward_lab.engine.simulation.behaviour import matched_to_data
from reward_lab.tui.app.drawing.text import wrapped
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.pages.fit import next_variant
from reward_lab.tui.app.pages.page import Page, Size, waiting
from reward_lab.tui.app.state.state import State

FIRST_SHARE = 0.15  # of the people's range, which is about half of their standard deviation
FEWEST_CHART_ROWS = 11
_NOT_ESTIMATED = (
    "A fit does not estimate {}, so a study cannot find a difference in it. Pick another slider."
)


def _is_estimated(state: State) -> bool:
    return bool(state.sliders) and state.slider.fitted and state.slider not in state.task.parameters


def _peoples_range(state: State, parameter: Parameter) -> tuple[float, float]:
    stated = state.experiment.recovery_ranges.get(parameter.name)
    if isinstance(stated, tuple):
        return stated
    if parameter.plausible:
        unit = state.scale.span**parameter.reward_power
        return parameter.plausible[0] * unit, parameter.plausible[1] * unit
    return state.experiment.slider_ends(parameter, state.scale)


def _step(state: State) -> float:
    return 1 if state.slider.integer else round_step(_peoples_range(state, state.slider))


def _difference(state: State) -> float:
    """Return the difference that was chosen for the focused parameter, or else a usual one."""
    name, _, size = state.view.difference.partition("=")
    if name == state.slider.name:
        return float(size)
    low, high = _peoples_range(state, state.slider)
    return float(f"{max(round(FIRST_SHARE * (high - low) / _step(state)), 1) * _step(state):.12g}")


def _request(state: State) -> PlanRequest:
    experiment = matched_to_data(state.experiment_to_fit, state.data)
    lengths = [experiment.trials, 2 * experiment.trials]
    has_both = can_change_length(experiment) and max(lengths) <= MOST_TRIALS
    # Among several learners, the one that is planned for is the focused slider's.
    owners = {name: experiment.learners[own].name for name, (own, _) in experiment.variants.items()}
    variants = [name for name, owner in owners.items() if state.focused_learner in ("", owner)]
    variant = state.view.variant if state.view.variant in variants else next(iter(variants), None)
    return PlanRequest(
        {state.scenario.title: Setup(experiment)},
        {state.slider.own_name: _difference(state)},
        within=state.view.within,
        trials=lengths if has_both else (),
        variant=variant,
    )


def options(state: State) -> list[str]:
    """Return the options with which the command gives this page's plan."""
    request = _request(state)
    words = ["--difference", f"{state.slider.own_name}={_difference(state):.12g}"]
    if request.within:
        words.append("--within")
    if request.trials:
        words += ["--trials", ",".join(map(str, request.trials))]
    if request.variant and len(state.experiment.variants) > 1:
        words += ["--variant", request.variant]
    return words


def _work(state: State) -> Work[Plan]:
    return Work("plan", plan, _request(state))


def work(state: State, results: Results, size: Size) -> list[Work[Any]]:
    return [_work(state)] if _is_estimated(state) else []


def draw(state: State, results: Results, size: Size) -> Picture:
    """Draw the answer over the chart. What was assumed comes below, and may need scrolling."""
    width, height = size
    if not _is_estimated(state):
        return Stack([[[]], Note(_NOT_ESTIMATED.format(state.slider.symbol), "")])
    job = results.of(_work(state))
    if job.result is None:
        doing = f"Simulating a difference of {_difference(state):g} in {state.slider.symbol}"
        return waiting(job, doing, width)
    result = job.result
    notes = [Note(sentence, "bold") for sentence in result.answers()]
    notes += [Note(sentence, "") for sentence in result.advice()]
    below = [Note(f"{finding.title}.", "warn") for finding in result.findings()]
    below.append(Note(" ".join(result.assumptions())))
    text_rows = sum(len(wrapped(note.text, width - 2)) for note in (*notes, *below))
    chart = Sized(power_chart(result), cells=max(height - text_rows, FEWEST_CHART_ROWS))
    return Stack([*notes, chart, *below])


def _figure(state: State, results: Results) -> Picture:
    result = results.of(_work(state)).result if _is_estimated(state) else None
    return plan_picture(result) if result else draw(state, results, (80, 24))


def _change_difference(state: State, results: Results, by: int) -> State:
    """Step the difference. It passes over 0, where there would be nothing to find."""
    if not _is_estimated(state):
        return state
    steps = round(_difference(state) / _step(state)) + by or by
    return state.with_view(difference=f"{state.slider.name}={steps * _step(state):.12g}")


def _switch_design(state: State, results: Results) -> State:
    return state.with_view(within=not state.view.within)


PAGE = Page(
    draw,
    help=(
        "Power is the chance that a study finds a difference that is really there. The difference "
        "is in the focused slider's parameter, between two groups or within people. People "
        "are drawn from the usual ranges, so the sliders' values do not matter. The dashed line is "
        "for perfect measurement: if a curve is close to it, more trials would help little."
    ),
    hints=(("+/-", "difference", "+"), ("a", "within people", "a")),
    keys={
        "+": partial(_change_difference, by=1),
        "-": partial(_change_difference, by=-1),
        "a": _switch_design,
        "m": next_variant,
    },
    work=work,
    figure=_figure,
)
