"""Many agents at the sliders' values, beside people."""

from reward_lab.charts.behaviour import BEHAVIOUR_VIEWS, behaviour_picture, series
from reward_lab.charts.chart import Series
from reward_lab.charts.picture import Note, Picture, Stack
from reward_lab.charts.text import Lines, dim, line, number
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.inference.people.problem import named
from reward_lab.engine.inference.people.search import best
from reward_lab.engine.simulation.behaviour import Summary, like_data, of_live_group, of_people
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.tui.app.drawing.text import key_hints, wrapped
from reward_lab.tui.app.jobs import Job, Jobs
from reward_lab.tui.app.pages.page import Page, Size
from reward_lab.tui.app.pages.waiting import waiting
from reward_lab.tui.app.state.navigating import after
from reward_lab.tui.app.state.state import State

WIDE = 90  # columns in which a person's fit has bars of its own


def live(state: State, jobs: Jobs) -> Job[Summary]:
    return jobs.ask("group", of_live_group, like_data(state.experiment, state.data))


def of_own_fit(experiment: Experiment, person: Dataset, variant: str) -> Summary:
    """Agents with the values that fit this person best."""
    problem = named(experiment, person, variant, {})
    values = problem.values_at(best(problem, person.rows).point)
    return of_live_group(like_data(experiment.with_values(values), person))


def _others(state: State, jobs: Jobs, with_fit: bool) -> list[Series]:
    """Each joins the chart when it arrives."""
    ask, held, others = jobs.ask, state.unfitted.apart()[0], []
    for place, pin in enumerate(state.pins, 1):
        asked = ask(
            f"pinned group {place}", of_live_group, like_data(pin.experiment.apart()[0], state.data)
        )
        others += [series.pinned(asked.latest, pin.label, place)] if asked.latest else []
    if state.person and (own := ask("person", of_people, held, state.person).latest):
        others.append(series.person(own))
        if with_fit and not state.person.rows["missed"].all():
            job = ask("own fit", of_own_fit, held, state.person, state.view.variant)
            others += [series.fitted(job.result)] if job.result else []
    if not state.data or len(state.data.people) == 1:
        others += series.published(state.task)
    elif everyone := ask("people", of_people, held, state.data).latest:
        others.append(series.people(everyone))
    return others


def picture(
    state: State, jobs: Jobs, size: Size, chart: str = "", with_fit: bool = False
) -> Picture:
    job = live(state, jobs)
    if job.latest is None:
        return waiting(job, "Simulating a group", size[0])
    groups = [*series.of_learners(state.experiment, job.latest), *_others(state, jobs, with_fit)]
    drawn = behaviour_picture(state.task, groups, size, chart)
    caution = BEHAVIOUR_VIEWS[state.task.name].beside_data
    return (
        Stack([drawn, Note(caution, "warn")]) if caution and state.scenario.source.files else drawn
    )


def draw(state: State, jobs: Jobs, size: Size) -> Picture:
    with_fit = not state.framing and (BEHAVIOUR_VIEWS[state.task.name].has_fit or size[0] >= WIDE)
    return picture(state, jobs, size, state.view.chart, with_fit)


def _following(state: State) -> str:
    """The chart that `m` turns to. After the last comes the first, with all else that fits."""
    return after(["", *BEHAVIOUR_VIEWS[state.task.name].charts[1:]], _current(state))


def _current(state: State) -> str:
    return (
        state.view.chart if state.view.chart in BEHAVIOUR_VIEWS[state.task.name].charts[1:] else ""
    )


def _caption(state: State, jobs: Jobs, width: int) -> Lines:
    group, portrayal = live(state, jobs).latest, BEHAVIOUR_VIEWS[state.task.name]
    if group is None or state.framing:
        return []
    lines = [line(dim("Reward above chance"))]
    lines += [line(dim("of the agents"))] * bool(state.data)
    for name in state.experiment.prefixes or [""]:
        mean, error = group.outcome(f"{name}_reward_above_chance".lstrip("_"))
        lines.append(line(f"{number(mean)} ± {number(error)} {name or 'a trial'}"))
    if portrayal.charts:
        shows = _following(state) or portrayal.charts[0]
        lines = [key_hints(("m", f"shows the {shows}", "m")), [], *lines]
    if portrayal.charts and not _current(state):
        return lines
    return [*wrapped(portrayal.note, width, "dim"), [], *lines]


PAGE = Page(
    draw,
    "Many simulated agents share the sliders' values. Their behaviour is shown beside people's, "
    "and moves as the sliders do. 'Their fit' is agents with the values that fit this person best.",
    (("t", "preset", "t"), ("p", "pin", "p")),
    {"m": lambda state, jobs: state.with_view(chart=_following(state))},
    side=_caption,
)
