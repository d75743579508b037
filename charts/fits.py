"""Fits as pictures: a person's profiles, everyone's estimates, and the model beside people."""

from collections.abc import Sequence

import numpy as np

from reward_lab.charts.behaviour import ROOMY, behaviour_picture
from reward_lab.charts.chart import Axis, Chart, Curve, Interval, Level, Point, Series
from reward_lab.charts.picture import Note, Picture, Sized, Stack, tiled
from reward_lab.charts.sweeps import parameter_axis
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.inference.behaviour_check import BehaviourCheck
from reward_lab.engine.inference.comparison import Standing, verdict
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.people.person import PersonFit
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.search import INTERVAL_DROP
from reward_lab.engine.tasks.task import Task

WORST_SHOWN = 8  # of a profile, in units of nll
_MODELS = (("accent", "█"), ("purple", "░"), ("orange", "▓"))


def profile_chart(
    portrait: PersonFit, parameter: Parameter, title: str, here: float | None = None
) -> Chart:
    """`here` is where the slider is."""
    name, fit = parameter.name, portrait.fit
    x, worse = portrait.profiles[name]
    (low, high), best = fit.intervals[name], fit.values[name]
    # A narrow interval would be a spike on the whole range, so the chart closes in on it.
    margin = (high - low) * 1.2 + parameter.integer * len(x)
    first, last = max(x[0], low - margin), min(x[-1], high + margin)
    fine = np.union1d(np.linspace(x[0], x[-1], 90), np.linspace(first, last, 90))
    heights = np.interp(fine, x, worse)
    # Where it is off the chart, it is left out rather than flattened against the top.
    visible = np.convolve(heights <= WORST_SHOWN, np.ones(3), "same") > 0
    return Chart(
        [Curve(fine, np.where(visible, heights, np.nan), "accent", key=name)],
        parameter_axis(parameter)._replace(limits=(first, last) if first < last else (x[0], x[-1])),
        Axis("nll above the best fit", (0, WORST_SHOWN)),
        title,
        [
            Level(INTERVAL_DROP, key="threshold"),
            Interval(low, high, INTERVAL_DROP, label="95%", style="warn", key="interval"),
            Point(best, 0, style="warn", key="best"),
        ],
        cursor=here if here is not None and first <= here <= last else None,
        key=name,
    )


def comparison_picture(standings: Sequence[Standing]) -> Picture:
    ranked = sorted(standings, key=lambda standing: -standing.delta_log_evidence)
    marks = [
        Interval(behind - reach, behind + reach, place, behind, key=s.variant)
        for place, s in enumerate(ranked)
        for behind, reach in [(s.delta_log_evidence, np.nan_to_num(1.96 * s.delta_se))]
    ]
    names = {float(place): s.variant for place, s in enumerate(ranked)}
    chart = Chart(
        x=Axis("log evidence behind the best, in total, with its 95% interval"),
        y=Axis("variant", (-0.5, len(ranked) - 0.5), names=names),
        title="Which variant?",
        marks=marks,
        key="comparison",
    )
    return Stack([Sized(chart, cells=len(ranked) + 4), Note(verdict(standings), "")])


def estimates_chart(problem: Problem, parameter: Parameter, fits: Sequence[Fit]) -> Chart:
    name = parameter.name
    fits = sorted(fits, key=lambda fit: fit.values[name])
    values, ranks = np.array([fit.values[name] for fit in fits]), np.arange(len(fits)) + 1
    unclear = np.array([name in fit.unidentified for fit in fits])
    at_bound = np.isclose(values[:, None], problem.bounds[name], atol=0).any(axis=1)
    at_bound &= ~unclear & (not parameter.integer)
    curves = [
        Curve(values[which], ranks[which], style, label, kind="dots", glyph=glyph)
        for which, style, label, glyph in (
            (~at_bound & ~unclear, "accent", "estimate", "●"),
            (at_bound, "warn", "at a bound", "×"),
            (unclear, "purple", "not identified", "○"),
        )
        if which.any()
    ]
    if any(name in fit.intervals for fit in fits):
        ends = np.array([[*fit.intervals.get(name, [np.nan] * 2), np.nan] for fit in fits])
        curves.insert(0, Curve(ends.ravel(), ranks.repeat(3), "dim", "95% interval"))
    y = Axis("people, in order", (0, len(values) + 1), whole=True)
    return Chart(curves, parameter_axis(parameter), y, parameter.short, key=name)


def estimates_picture(problem: Problem, fits: Sequence[Fit]) -> Picture:
    fitted = [fit for fit in fits if fit.values]
    return tiled([estimates_chart(problem, p, fitted) for p in problem.free if fitted], 3)


def behaviour_check_picture(
    task: Task, found: Sequence[BehaviourCheck], size: tuple[int, int] = ROOMY
) -> Picture:
    """The people, and up to three variants."""
    rows = [*found[0].outcomes, *found[0].measures]
    series = [
        Series(
            counted(found[0].people, "person", "people"),
            {row.measure: row.people for row in rows},
            "dim",
            "▒",
            "people",
            {row.measure: row.people_error for row in rows},
        )
    ]
    for one, (style, fill) in zip(found, _MODELS, strict=False):
        rows = [*one.outcomes, *one.measures]
        means = {row.measure: row.model for row in rows}
        errors = {row.measure: row.model_error for row in rows}
        series.append(Series(one.variant, means, style, fill, one.variant, errors))
    return behaviour_picture(task, series, size)
