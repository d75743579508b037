"""The behaviour page (Stay, Curves or Means): many agents at the sliders' values, beside people."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from reward_lab.charts import series
from reward_lab.charts.behaviour import behaviour_picture, behaviour_view
from reward_lab.charts.chart import Series
from reward_lab.charts.picture import Note, Picture, Stack
from reward_lab.charts.text import Lines, dim, line, number
from reward_lab.charts.views.comparison import changed_parameters, is_as_now, values_text
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.simulation.behaviour import (
    Summary,
    matched_to_data,
    summarise_live_group,
    summarise_people,
)
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.tui.app.drawing.text import key_hints, wrapped
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.pages.page import Page, Size, waiting
from reward_lab.tui.app.state.navigating import after
from reward_lab.tui.app.state.state import State

COLUMNS_FOR_OWN_FIT = 90  # from this width, a person's fit has bars of its own in every task
REWARD_OUTCOMES = ("reward_above_chance", "mean_reward")  # every task with choices has one


class _Comparison(NamedTuple):
    """Behaviour that is drawn beside the agents', as soon as it has been worked out."""

    work: Work[Summary]
    as_series: Callable[[Summary], Series]
    may_lag: bool = True  # whether the last result may stand in while a new one is computed


def _agents(state: State) -> Work[Summary]:
    return Work("agents", summarise_live_group, matched_to_data(state.experiment, state.data))


def _comparisons(state: State, with_own_fit: bool) -> list[_Comparison]:
    """Return the pins, the person on screen, agents with that person's fit, and everyone."""
    comparisons = []
    for index, pin in enumerate(state.pins, 1):
        if len(state.pins) > 1 and is_as_now(pin.experiment, state.experiment, state.scale):
            continue  # the agents' own bars have its name
        pinned = matched_to_data(pin.experiment.one_per_learner()[0], state.data)
        as_pin = partial(series.pinned, state.experiment, pin.label, index)
        comparisons.append(_Comparison(Work(f"pin {index}", summarise_live_group, pinned), as_pin))
    experiment, person = state.experiment_to_fit.one_per_learner()[0], state.person
    if person:
        own = Work("person", summarise_people, experiment, person)
        comparisons.append(_Comparison(own, series.person))
        if with_own_fit and not person.rows["missed"].all():
            fitted = Work("own fit", behaviour_at_best_fit, experiment, person, state.view.variant)
            comparisons.append(_Comparison(fitted, series.fitted, may_lag=False))
    if _has_several_people(state):
        everyone = Work("people", summarise_people, experiment, state.data)
        comparisons.append(_Comparison(everyone, series.people))
    return comparisons


def _values_unlike_pins(state: State) -> str:
    """Return the sliders' values that some pin does not share, such as "w = 0.5"."""
    pinned = [pin.experiment.all_values(state.scale) for pin in state.pins]
    changed = changed_parameters(state.experiment.parameters, state.values, pinned)
    return values_text(changed, state.values)


def _has_several_people(state: State) -> bool:
    return state.data is not None and len(state.data.people) > 1


def behaviour_at_best_fit(experiment: Experiment, person: Dataset, variant: str) -> Summary:
    """Return the behaviour of agents that have the values that fit this person best."""
    # Only the worker calls this, so the first chart need not wait for these.
    from reward_lab.engine.inference.people.problem import problem_named
    from reward_lab.engine.inference.people.search import best

    problem = problem_named(experiment, person, variant, {})
    values = problem.values_at(best(problem, person.rows).point)
    return summarise_live_group(matched_to_data(experiment.with_values(values), person))


def behaviour_work(state: State, results: Results, with_own_fit: bool = False) -> list[Work[Any]]:
    """Return the work for `picture`. The agents come first, as nothing is drawn without them."""
    agents = _agents(state)
    if results.of(agents).latest is None:
        return [agents]
    return [agents, *(comparison.work for comparison in _comparisons(state, with_own_fit))]


def picture(
    state: State, results: Results, size: Size, chart: str = "", with_own_fit: bool = False
) -> Picture:
    """Return the agents' behaviour beside the data's, or beside published results."""
    job = results.of(_agents(state))
    if job.latest is None:
        return waiting(job, "Simulating a group", size[0])
    shown = [*series.of_learners(state.experiment, job.latest)]
    if len(shown) == 1 and (values := _values_unlike_pins(state)):
        shown[0] = shown[0]._replace(label=values)
    for comparison in _comparisons(state, with_own_fit):
        other = results.of(comparison.work)
        if summary := other.latest if comparison.may_lag else other.result:
            shown.append(comparison.as_series(summary))
    if not _has_several_people(state):
        shown += series.published(state.task)
    drawn = behaviour_picture(state.task, shown, size, chart)
    caution = behaviour_view(state.task).beside_data
    if caution and state.has_data_files:
        return Stack([drawn, Note(caution, "warn")])
    return drawn


def _shows_own_fit(state: State, size: Size) -> bool:
    return behaviour_view(state.task).has_fit or size[0] >= COLUMNS_FOR_OWN_FIT


def work(state: State, results: Results, size: Size) -> list[Work[Any]]:
    return behaviour_work(state, results, _shows_own_fit(state, size))


def draw(state: State, results: Results, size: Size) -> Picture:
    return picture(state, results, size, state.view.chart, _shows_own_fit(state, size))


def _chart_names(state: State) -> list[str]:
    """Return the charts that `m` goes through. The first, with all else that fits, has no name."""
    return ["", *behaviour_view(state.task).charts[1:]]


def _current_chart(state: State) -> str:
    return state.view.chart if state.view.chart in _chart_names(state) else ""


def _next_chart(state: State) -> str:
    return after(_chart_names(state), _current_chart(state))


def _caption(state: State, results: Results, width: int) -> Lines:
    summary, view = results.of(_agents(state)).latest, behaviour_view(state.task)
    if summary is None:
        return []
    lines: Lines = []
    if view.note and (not view.charts or _current_chart(state)):
        lines += [*wrapped(view.note, width, "dim"), []]
    if view.charts:
        following = _next_chart(state) or view.charts[0]
        is_measure = any(measure.name == following for measure in state.task.declared)
        words = (
            f"shows {following}" if is_measure and state.task.world else f"shows the {following}"
        )
        lines += [key_hints(("m", words, "m")), []]
    name = next(name for name in REWARD_OUTCOMES if name in state.task.outcomes)
    lines.append(line(dim(state.task.outcomes[name].label)))
    if state.data:
        lines.append(line(dim("of the agents")))
    for learner in state.experiment.prefixes or [""]:
        mean, error = summary.outcome(f"{learner}_{name}" if learner else name)
        lines.append(line(f"{number(mean)} ± {number(error)} {learner or 'a trial'}"))
    return lines


PAGE = Page(
    draw,
    help="Many simulated agents share the sliders' values. Their behaviour is shown beside "
    "people's, and moves as the sliders do. 'Their fit' is agents with the values that fit this "
    "person best.",
    hints=(("t", "preset", "t"), ("p", "pin", "p")),
    keys={"m": lambda state, results: state.with_view(chart=_next_chart(state))},
    work=work,
    side=_caption,
)
