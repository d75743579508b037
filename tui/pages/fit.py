"""The person on screen: estimates with intervals, a likelihood profile, and a landscape."""

from collections.abc import Sequence

import numpy as np

from reward_lab.engine import sweep as sweeping
from reward_lab.engine.fitting.fit import Fit
from reward_lab.engine.fitting.person import Portrait, portray
from reward_lab.engine.fitting.search import INTERVAL_DROP
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import Parameter, Values
from reward_lab.tui.drawing.chart import Curve, axis, dotted, plot
from reward_lab.tui.drawing.heat import LEVELS, heat_key, heat_map
from reward_lab.tui.drawing.look import Pen
from reward_lab.tui.drawing.text import (
    Lines,
    Span,
    bold,
    dim,
    indented,
    line,
    number,
    table,
    wrapped,
)
from reward_lab.tui.jobs import Job, Jobs
from reward_lab.tui.pages import sweep
from reward_lab.tui.pages.page import Page
from reward_lab.tui.pages.waiting import waiting
from reward_lab.tui.state.navigating import after
from reward_lab.tui.state.state import State

WORST_SHOWN = 8  # of a profile, in units of nll
LANDSCAPE_DEPTH = 32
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


def portrait(state: State, jobs: Jobs) -> Job[Portrait]:
    experiment = state.unfitted
    return jobs.ask("fit", portray, experiment, state.person, state.view.variant or None)


def draw(state: State, jobs: Jobs, size: tuple[int, int], pen: Pen = "braille") -> Lines:
    (width, height), parameter = size, state.slider
    if state.person is None:
        return [[], *indented(wrapped(NO_PERSON, width - 2))]
    job = portrait(state, jobs)
    if job.result is None:
        return waiting(job, "Fitting", width)
    fit, truth = job.result.fit, None if state.framing else state.scenario.truth
    doubt = (
        Span(" no better than chance", "warn bold") if fit.at_chance else dim(f" AIC {fit.aic:.1f}")
    )
    head = line(" ", bold(fit.variant), dim(f" {fit.trials} trials, nll {fit.nll:.2f},"), doubt)
    lines = [head, *indented(estimates(state.sliders, fit, truth))]
    if parameter.name not in job.result.profiles:
        return [*lines, [], line(dim(f" {parameter.name} is not estimated by {fit.variant}."))]
    x, worse = job.result.profiles[parameter.name]
    curves = [
        dotted(x, np.full(len(x), INTERVAL_DROP), label="95%"),
        Curve(*_clipped(x, worse), "accent"),
    ]
    limits, room = (x[0], x[-1]), (width, height - len(lines) - 2)
    return [
        *lines,
        line(" ", bold(f"Profile of {parameter.symbol}"), dim(": nll above the best fit")),
        *plot(curves, room, pen, limits, (0, WORST_SHOWN), state.values[parameter.name]),
        axis(limits, width, parameter.symbol, parameter.integer),
    ]


def _clipped(x: Array, worse: Array) -> tuple[Array, Array]:
    """The profile where it is on the chart, rather than flattened against the top."""
    fine = np.union1d(np.linspace(x[0], x[-1], 90), x)
    values = np.interp(fine, x, worse)
    visible = np.convolve(values <= WORST_SHOWN, np.ones(3), "same") > 0
    return fine, np.where(visible, values, np.nan)


def landscape_pair(state: State) -> list[Parameter]:
    other = next(p for p in state.experiment.parameters if p.name != state.slider.name)
    return [*sweep.varied(state), other][:2]


def draw_landscape(state: State, jobs: Jobs, size: tuple[int, int], pen: Pen = "braille") -> Lines:
    if state.person is None:
        return draw(state, jobs, size, pen)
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
    shares = 1 - np.sqrt((nll - nll.min()) / LANDSCAPE_DEPTH)
    darkest = LANDSCAPE_DEPTH * (1 - 1 / LEVELS) ** 2
    here = state.values[pair[0].name], state.values[pair[1].name]
    return [
        line(" ", bold(f"nll by {pair[0].short} (across) and {pair[1].short} (up)")),
        *heat_map(shares, axes[0].values, axes[1].values, (size[0], size[1] - 3), here),
        heat_key(f"{nll.min() + darkest:.0f} or worse", f"best, {nll.min():.1f}"),
        line(dim(" ◆ is where the sliders are. The rest are held.")),
    ]


def next_variant(state: State, jobs: Jobs) -> State:
    names = [variant.name for variant in state.experiment.learner.variants]
    return state.with_view(variant=after(names, state.view.variant or names[0]))


def next_partner(state: State, jobs: Jobs) -> State:
    others = [p.name for p in state.experiment.parameters if p.name != state.slider.name]
    return state.with_view(against=after(others, landscape_pair(state)[1].name))


PAGE = Page(
    "Fit",
    draw,
    "The values that make this person's choices most likely. nll is the negative log-likelihood: "
    "lower is better. The profile shows how much worse the best fit gets with the focused "
    "parameter held at each value; where it is below the dots is the 95% interval. 'Unclear' means "
    "that both ends of the range fit about as well, and 'at bound' that the fit would go further "
    "if it could.",
    (("f", "go to the fit", "f"), ("m", "variant", "m")),
    {"m": next_variant},
)
LANDSCAPE = Page(
    "Landscape",
    draw_landscape,
    "How well each pair of values predicts this person, with the other sliders held. Bright is "
    "better. A long ridge means that the two parameters trade off.",
    (("a", "2nd parameter", "a"), ("f", "fit", "f")),
    {"a": next_partner},
)
