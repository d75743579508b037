"""An outcome across one parameter as a line, or across two as a heat map."""

from reward_lab.charts.picture import Picture
from reward_lab.charts.sweeps import sweep_picture
from reward_lab.engine.core.parameters import Parameter, Range
from reward_lab.engine.simulation import sweep as sweeping
from reward_lab.engine.simulation.behaviour import like_data, live_agents
from reward_lab.engine.simulation.sweep import SweepAxis
from reward_lab.tui.app.jobs import Jobs
from reward_lab.tui.app.pages.page import Page
from reward_lab.tui.app.pages.waiting import waiting
from reward_lab.tui.app.state.navigating import after
from reward_lab.tui.app.state.state import State

LINE_STEPS, MAP_STEPS = 21, 11


def varied(state: State) -> list[Parameter]:
    against = state.view.against
    return [
        state.slider,
        *(p for p in state.experiment.parameters if against == p.name != state.slider.name),
    ]


def span(state: State, parameter: Parameter) -> Range:
    low, high = state.reach(parameter)
    return (low, high) if low < high else parameter.bounds or parameter.valid


def axes(state: State) -> list[SweepAxis]:
    parameters = varied(state)
    steps = LINE_STEPS if len(parameters) == 1 else MAP_STEPS
    return [sweeping.axis(state.experiment, p.name, *span(state, p), steps) for p in parameters]


def outcomes(state: State) -> list[str]:
    return sweeping.outcome_names(state.experiment, state.slider, state.person is not None)


def outcome(state: State) -> str:
    chosen = state.view.outcome
    return chosen if chosen in outcomes(state) else outcomes(state)[0]


def draw(state: State, jobs: Jobs, size: tuple[int, int]) -> Picture:
    experiment, wanted = like_data(state.ignoring(*varied(state)), state.data), axes(state)
    job = jobs.ask(
        "sweep", sweeping.sweep, experiment, wanted, state.person, live_agents(experiment)
    )
    if job.latest is None or list(job.latest.axes) != wanted:
        return waiting(job, "Sweeping", size[0])
    return sweep_picture(job.latest, outcome(state), state.values)


def next_partner(state: State, jobs: Jobs) -> State:
    others = [p.name for p in state.experiment.parameters if p.name != state.slider.name]
    return state.with_view(against=after(["", *others], state.view.against))


def next_outcome(state: State, jobs: Jobs) -> State:
    names = outcomes(state)
    return state.with_view(outcome=after(names, outcome(state))) if len(names) > 1 else state


PAGE = Page(
    draw,
    "The slider in focus is varied from end to end, with the others held. Every point has the "
    "same random draws. With data, the outcome is how badly this person is predicted.",
    (("a", "2nd parameter", "a"), ("m", "outcome", "m")),
    {"a": next_partner, "m": next_outcome},
)
