"""The person on screen: estimates with intervals, a likelihood profile, and a landscape."""

from collections.abc import Sequence

import numpy as np

from reward_lab.engine import sweep as sweeping
from reward_lab.engine.fitting.fit import Fit
from reward_lab.engine.fitting.person import Portrait, portray
from reward_lab.engine.fitting.search import INTERVAL_DROP
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import Parameter, Values
from reward_lab.tui.background import Job
from reward_lab.tui.bench import Bench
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
from reward_lab.tui.pages import sweep
from reward_lab.tui.pages.waiting import waiting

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


def portrait(bench: Bench) -> Job[Portrait]:
    experiment = bench.unfitted
    return bench.background.ask(
        "fit", portray, experiment, bench.person, bench.scenario.view.variant or None
    )


def draw(bench: Bench, size: tuple[int, int], pen: Pen, shows_truth: bool = True) -> Lines:
    (width, height), parameter = size, bench.slider
    if bench.person is None:
        return [[], *indented(wrapped(NO_PERSON, width - 2))]
    job = portrait(bench)
    if job.result is None:
        return waiting(job, "Fitting", width)
    fit, truth = job.result.fit, bench.scenario.truth if shows_truth else None
    doubt = (
        Span(" no better than chance", "warn bold") if fit.at_chance else dim(f" AIC {fit.aic:.1f}")
    )
    head = line(" ", bold(fit.variant), dim(f" {fit.trials} trials, nll {fit.nll:.2f},"), doubt)
    lines = [head, *indented(estimates(bench.sliders, fit, truth))]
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
        *plot(curves, room, pen, limits, (0, WORST_SHOWN), bench.values[parameter.name]),
        axis(limits, width, parameter.symbol, parameter.integer),
    ]


def _clipped(x: Array, worse: Array) -> tuple[Array, Array]:
    """The profile where it is on the chart, rather than flattened against the top."""
    fine = np.union1d(np.linspace(x[0], x[-1], 90), x)
    values = np.interp(fine, x, worse)
    visible = np.convolve(values <= WORST_SHOWN, np.ones(3), "same") > 0
    return fine, np.where(visible, values, np.nan)


def landscape_pair(bench: Bench) -> list[Parameter]:
    other = next(p for p in bench.experiment.parameters if p is not bench.slider)
    return [*sweep.varied(bench), other][:2]


def draw_landscape(bench: Bench, size: tuple[int, int], pen: Pen) -> Lines:
    if bench.person is None:
        return draw(bench, size, pen)
    pair = landscape_pair(bench)
    axes = [
        sweeping.axis(bench.experiment, p.name, *sweep.span(bench, p), min(max(cells, 2), 60))
        for p, cells in zip(pair, (size[0] // 2, size[1] - 4), strict=True)
    ]
    job = bench.background.ask(
        "landscape", sweeping.sweep, bench.ignoring(*pair), axes, bench.person
    )
    if job.latest is None or list(job.latest.axes) != axes:
        return waiting(job, "Computing the landscape", size[0])
    nll = job.latest.means["nll"]
    # A root scale spends the colours near the best fit, where the shape matters.
    shares = 1 - np.sqrt((nll - nll.min()) / LANDSCAPE_DEPTH)
    darkest = LANDSCAPE_DEPTH * (1 - 1 / LEVELS) ** 2
    here = bench.values[pair[0].name], bench.values[pair[1].name]
    return [
        line(" ", bold(f"nll by {pair[0].short} (across) and {pair[1].short} (up)")),
        *heat_map(shares, axes[0].values, axes[1].values, (size[0], size[1] - 3), here),
        heat_key(f"{nll.min() + darkest:.0f} or worse", f"best, {nll.min():.1f}"),
        line(dim(" ◆ is where the sliders are. The rest are held.")),
    ]
