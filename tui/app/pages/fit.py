"""The person on screen: estimates with intervals, a likelihood profile, and a landscape."""

from collections.abc import Sequence

import numpy as np

from reward_lab.charts.chart import HeatMap, Point
from reward_lab.charts.fits import profile_chart
from reward_lab.charts.picture import Note, Picture, Row, Sized, Stack, tiled
from reward_lab.charts.sweeps import parameter_axis
from reward_lab.charts.text import Line, Lines, Span, bold, dim, line, number
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import Parameter, Values
from reward_lab.engine.inference.comparison import ranked
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.people.person import PersonFit, fit_person
from reward_lab.engine.simulation import sweep as sweeping
from reward_lab.tui.app.drawing.heat import LEVELS
from reward_lab.tui.app.drawing.text import indented, length, table
from reward_lab.tui.app.jobs import Job, Jobs
from reward_lab.tui.app.pages import sweep
from reward_lab.tui.app.pages.comparison import comparison_lines
from reward_lab.tui.app.pages.page import Page, Size
from reward_lab.tui.app.pages.waiting import waiting
from reward_lab.tui.app.state.navigating import after
from reward_lab.tui.app.state.state import State

ROOMY = (90, 28)  # from this size, every parameter gets its profile
LANDSCAPE_DEPTH = 32  # at least: with many trials it deepens, so that most cells have a shade
NO_PERSON = (
    "There is no one to fit yet. Press f to freeze the choices of the agent on screen and fit "
    "them as if they were a person's. To fit real people, start with --data FILE."
)


def estimates(parameters: Sequence[Parameter], fit: Fit, truth: Values | None = None) -> Lines:
    def doubt(name: str) -> str:
        return "unclear" if name in fit.unidentified else "at bound" if name in fit.at_bound else ""

    rows = [
        [
            p.short,
            *([number(truth[p.name], 2)] if truth else []),
            number(fit.values[p.name], 2),
            " to ".join(number(end, 2) for end in fit.intervals[p.name]),
            doubt(p.name),
        ]
        for p in parameters
        if p.name in fit.intervals
    ]
    header = ["", *(["true"] if truth else []), "best", "95% interval", ""]
    return table(header, rows, left=(0, len(header) - 1))


def portrait(state: State, jobs: Jobs) -> Job[PersonFit]:
    experiment = state.unfitted
    return jobs.ask("fit", fit_person, experiment, state.person, state.view.variant or None)


def draw(state: State, jobs: Jobs, size: Size) -> Picture:
    if state.person is None:
        return Stack([[[]], Note(NO_PERSON, "")])
    job = portrait(state, jobs)
    if (result := job.result) is None:
        return waiting(job, "Fitting", size[0])
    fit, truth = result.fit, None if state.framing else state.scenario.truth
    own = _own(state, fit)
    sliders = [own[p.name] for p in state.sliders if p.name in own]
    truth = truth if truth and all(p.name in truth for p in sliders) else None
    head = line(" ", bold(fit.variant), dim(f" {fit.trials} trials"))
    head += [] if state.framing else [dim(f", nll {fit.nll:.2f}")]
    head += [Span(" no better than chance", "warn bold")] * fit.at_chance
    numbers = [head, *indented(estimates(sliders, fit, truth))]
    here = {parameter.name: state.values[name] for name, parameter in own.items()}
    if size[0] >= ROOMY[0] and size[1] >= ROOMY[1] and len(sliders) > 1 and not state.projector:
        width = max(map(length, numbers)) + 3
        compared = [] if state.framing else comparison_lines(result.standings, size[0] - width - 2)
        charts = [profile_chart(result, p, p.short, here[p.name]) for p in sliders]
        return Stack(
            [
                Row([Sized(numbers, cells=width), compared]),
                [[], line(" ", bold("Profiles"), dim(": nll above the best fit, at each value"))],
                tiled(charts, min(len(charts), 3) if len(charts) != 4 else 2),
            ]
        )
    parts: list[Picture] = [numbers] if state.framing else [[_evidence(result)], numbers]
    if not sliders:
        return Stack([*parts[:-1], [head], Note("There is no parameter to estimate.")])
    # Among several learners, the focus may be on another's slider.
    if (
        parameter := own.get(state.slider.name, sliders[0] if state.slider.prefix else None)
    ) is None:
        return Stack(
            [*parts, [[]], Note(f"{state.slider.name} is not estimated by {fit.variant}.")]
        )
    title = f"Profile of {parameter.symbol}: nll above the best fit"
    return Stack([*parts, profile_chart(result, parameter, title, here[parameter.name])])


def _own(state: State, fit: Fit) -> dict[str, Parameter]:
    """The fit's free parameters by their sliders' names, which have a prefix among learners."""
    if fit.variant not in state.experiment.variants:  # the learner is a copy of the baseline
        return {}
    learner = state.experiment.learners[state.experiment.variants[fit.variant][0]]
    prefix = f"{learner.name}." * (len(state.experiment.learners) > 1)
    return {prefix + p.name: p for p in learner.parameters if p.name in fit.intervals}


def slider_values(state: State, fit: Fit) -> Values:
    return {name: fit.values[parameter.name] for name, parameter in _own(state, fit).items()}


def _evidence(result: PersonFit) -> Line:
    if len(result.standings) < 2:
        return []
    first, close = ranked(result.standings)
    if close:
        return line(dim(" Evidence: "), f"{first.variant} and {close[0].variant} too close")
    return line(dim(" Evidence favours "), Span(first.variant, "good bold"))


def landscape_pair(state: State) -> list[Parameter]:
    other = next((p for p in state.experiment.parameters if p.name != state.slider.name), None)
    if other is None:
        raise InputError("A landscape needs two parameters, and this learner has one.")
    return [*sweep.varied(state), other][:2]


def draw_landscape(state: State, jobs: Jobs, size: Size) -> Picture:
    if state.person is None:
        return draw(state, jobs, size)
    if len(state.experiment.parameters) < 2:
        return Note("A landscape needs two parameters, and this learner has one.")
    pair = landscape_pair(state)
    axes = [
        sweeping.axis(state.experiment, p.name, *sweep.span(state, p), min(max(cells, 2), 60))
        for p, cells in zip(pair, (size[0] // 2, size[1] - 4), strict=True)
    ]
    job = jobs.ask("landscape", sweeping.sweep, state.ignoring(*pair), axes, state.person)
    if job.latest is None or list(job.latest.axes) != axes:
        return waiting(job, "Computing the landscape", size[0])
    nll = job.latest.means["nll"]
    # A root scale spends the colours near the best fit, where the shape matters.
    worse = nll - nll.min()
    depth = max(LANDSCAPE_DEPTH, np.quantile(np.nan_to_num(worse, posinf=0), 0.7))
    shares, darkest = 1 - np.sqrt(worse / depth), depth * (1 - 1 / LEVELS) ** 2
    cells = HeatMap(
        np.nan_to_num(shares, neginf=0),
        axes[0].values,
        axes[1].values,
        parameter_axis(pair[0]),
        parameter_axis(pair[1]),
        (f"{nll.min() + darkest:.0f} or worse", f"best, {nll.min():.1f}"),
        f"nll by {pair[0].short} (across) and {pair[1].short} (up)",
        [Point(state.values[pair[0].name], state.values[pair[1].name])],
        "landscape",
    )
    return Stack([cells, Note("◆ is where the sliders are. The rest are held.")])


def next_variant(state: State, jobs: Jobs) -> State:
    names = list(state.experiment.variants) or [""]
    return state.with_view(variant=after(names, state.view.variant or names[0]))


def next_partner(state: State, jobs: Jobs) -> State:
    if len(state.experiment.parameters) < 2:
        return state
    others = [p.name for p in state.experiment.parameters if p.name != state.slider.name]
    return state.with_view(against=after(others, landscape_pair(state)[1].name))


PAGE = Page(
    draw,
    "The values that make this person's choices most likely. nll is the negative log-likelihood: "
    "lower is better. The profile shows how much worse the best fit gets with the focused "
    "parameter held at each value; the bar across it is the 95% interval. "
    "The evidence is the likelihood averaged over the priors: a variant must win by ln 3. "
    "'Unclear' means that both ends of the range fit about as well, and 'at bound' that the fit "
    "would go further if it could.",
    (("f", "go to the fit", "f"), ("m", "variant", "m")),
    {"m": next_variant},
)
LANDSCAPE = Page(
    draw_landscape,
    "How well each pair of values predicts this person, with the other sliders held. Bright is "
    "better. A long ridge means that the two parameters trade off.",
    (("a", "2nd parameter", "a"), ("f", "fit", "f")),
    {"a": next_partner},
)
