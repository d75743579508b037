"""The Fit page: one person's estimates, their 95% intervals, and profiles of the likelihood."""

from collections.abc import Sequence
from typing import Any

from reward_lab.charts.fits import profile_chart
from reward_lab.charts.picture import Note, Picture, Row, Sized, Stack, tiled
from reward_lab.charts.text import Line, Lines, Span, bold, dim, line, number
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.parameters import Parameter, Values
from reward_lab.engine.inference.comparison import ranked
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.person import PersonFit, fit_person
from reward_lab.tui.app.drawing.text import indented, length, table
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.pages.comparison import comparison_lines
from reward_lab.tui.app.pages.page import (
    NO_PERSON,
    ROOMY_HEIGHT,
    ROOMY_WIDTH,
    Page,
    Size,
    is_roomy,
    waiting,
)
from reward_lab.tui.app.state.navigating import after
from reward_lab.tui.app.state.state import State

MOST_PROFILES_ACROSS = 3
TABLE_GAP = 3  # columns between the estimates and the comparison of variants


def person_fit(state: State) -> Work[PersonFit]:
    """Return the work of fitting the person on screen."""
    return Work(
        "fit", fit_person, state.experiment_to_fit, state.person, state.view.variant or None
    )


def slider_values(state: State, fit: Fit) -> Values:
    """Return a fit's estimates, by the names of their sliders."""
    return {slider: fit.values[p.name] for slider, p in _free_parameters(state, fit).items()}


def _free_parameters(state: State, fit: Fit) -> dict[str, Parameter]:
    """Return the free parameters by their sliders' names, which have a prefix among learners."""
    experiment = state.experiment
    if fit.variant not in experiment.variants:  # the learner is a copy of the baseline
        return {}
    learner = experiment.learners[experiment.variants[fit.variant][0]]
    prefix = f"{learner.name}." if len(experiment.learners) > 1 else ""
    return {prefix + p.name: p for p in learner.parameters if p.name in fit.intervals}


def work(state: State, results: Results, size: Size) -> list[Work[Any]]:
    return [person_fit(state)] if state.person else []


def draw(state: State, results: Results, size: Size, estimates_only: bool = False) -> Picture:
    """With `estimates_only`, the true values, the nll and the other variants are left out."""
    if state.person is None:
        return NO_PERSON
    job = results.of(person_fit(state))
    if (result := job.result) is None:
        return waiting(job, "Fitting", size[0])
    fit = result.fit
    free = _free_parameters(state, fit)
    shown = {slider.name: free[slider.name] for slider in state.sliders if slider.name in free}
    truth = None if estimates_only else state.scenario.truth
    heading = _heading(fit, with_nll=not estimates_only)
    estimates = [heading, *indented(estimates_table(list(shown.values()), fit, truth))]
    above = conflict_notes(result.conflicts)

    if len(shown) > 1 and is_roomy(state, size):
        width = max(map(length, estimates)) + TABLE_GAP
        variants = [] if estimates_only else comparison_lines(result.standings, size[0] - width - 2)
        numbers = Row([Sized(estimates, cells=width), variants])
        return Stack([*above, numbers, *_every_profile(state, result, shown)])
    if not estimates_only:
        above.append([_evidence(result)])
    if not shown:
        return Stack([*above, [heading], Note("There is no parameter to estimate.")])
    return Stack([*above, estimates, *_focused_profile(state, result, shown)])


def _figure(state: State, results: Results) -> Picture:
    """Return each profile, with its estimate and interval in its title."""
    result = results.of(person_fit(state)).result if state.person else None
    if result is None or not (free := _free_parameters(state, result.fit)):
        return draw(state, results, (ROOMY_WIDTH, ROOMY_HEIGHT))
    charts = []
    for parameter in free.values():
        best = number(result.fit.values[parameter.name], 2)
        title = f"{parameter.symbol} = {best} ({_interval(result.fit, parameter.name)})"
        title = ", ".join(filter(None, [title, _doubt(result.fit, parameter.name)]))
        charts.append(profile_chart(result, parameter, title))
    return Stack([*conflict_notes(result.conflicts), _tiled_profiles(charts)])


def _tiled_profiles(charts: Sequence[Picture]) -> Picture:
    return tiled(charts, 2 if len(charts) == 4 else min(len(charts), MOST_PROFILES_ACROSS))


def _interval(fit: Fit, name: str) -> str:
    return " to ".join(number(end, 2) for end in fit.intervals[name])


def conflict_notes(conflicts: Sequence[Finding]) -> list[Picture]:
    """Say where a bound or a prior overrules the data. This goes above any estimate."""
    return [Note(f"✗ {finding.title}", "bad") for finding in conflicts]


def _heading(fit: Fit, with_nll: bool) -> Line:
    heading = line(" ", bold(fit.variant), dim(f" {fit.trials} trials"))
    if with_nll:
        heading.append(dim(f", nll {fit.nll:.2f}"))
    if fit.like_fixed_bias:
        heading.append(Span(" no better than a fixed bias", "warn bold"))
    return heading


def estimates_table(
    parameters: Sequence[Parameter], fit: Fit, truth: Values | None = None
) -> Lines:
    """Return each estimate with its interval, and with its true value if all of those are known."""
    if truth and not all(parameter.name in truth for parameter in parameters):
        truth = None
    rows = []
    for parameter in parameters:
        name = parameter.name
        if name in fit.intervals:
            true = [number(truth[name], 2)] if truth else []
            interval = _interval(fit, name)
            best = number(fit.values[name], 2)
            rows.append([parameter.slider_name, *true, best, interval, _doubt(fit, name)])
    header = ["", "best", "95% interval", ""]
    if truth:
        header.insert(1, "true")
    return table(header, rows, left=(0, len(header) - 1))


def _doubt(fit: Fit, name: str) -> str:
    if name in fit.unidentified:
        return "unclear"
    return "at bound" if name in fit.at_bound else ""


def _evidence(result: PersonFit) -> Line:
    if len(result.standings) < 2:
        return []
    first, close = ranked(result.standings)
    if close:
        return line(dim(" Evidence: "), f"{first.variant} and {close[0].variant} too close")
    return line(dim(" Evidence favours "), Span(first.variant, "good bold"))


def _every_profile(state: State, result: PersonFit, shown: dict[str, Parameter]) -> list[Picture]:
    charts = [
        profile_chart(result, p, p.proper_name, state.values[name]) for name, p in shown.items()
    ]
    heading = line(" ", bold("Profiles"), dim(": nll above the best fit, at each value"))
    return [[[], heading], _tiled_profiles(charts)]


def _focused_profile(state: State, result: PersonFit, shown: dict[str, Parameter]) -> list[Picture]:
    slider = state.slider.name
    if slider not in shown:
        if not state.focused_learner:
            return [[[]], Note(f"{slider} is not estimated by {result.fit.variant}.")]
        slider = next(iter(shown))  # the focus is on another learner's slider
    parameter = shown[slider]
    title = f"Profile of {parameter.symbol}: nll above the best fit"
    return [profile_chart(result, parameter, title, state.values[slider])]


def next_variant(state: State, results: Results) -> State:
    names = list(state.experiment.variants) or [""]
    return state.with_view(variant=after(names, state.view.variant or names[0]))


PAGE = Page(
    draw,
    help="The values that make this person's choices most likely. nll is the negative "
    "log-likelihood: lower is better. The profile shows how much worse the best fit gets with the "
    "focused parameter held at each value; the bar across it is the 95% interval. "
    "The evidence is the likelihood averaged over the priors: a variant must win by ln 3. "
    "'Unclear' means that both ends of the range fit about as well, and 'at bound' that the fit "
    "would go further if it could.",
    hints=(("f", "go to the fit", "f"), ("m", "variant", "m")),
    keys={"m": next_variant},
    work=work,
    figure=_figure,
)
