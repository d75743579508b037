"""The pictures of fits.

The figure of `fit` has up to three parts: the comparison of variants, everyone's estimates, and the
people's behaviour beside the models'. The app also charts one person's profile likelihoods.
"""

import math
from collections.abc import Sequence

import numpy as np

from reward_lab.charts.behaviour import FIGURE_SIZE, behaviour_picture
from reward_lab.charts.chart import (
    Z_95,
    Axis,
    Chart,
    Curve,
    Interval,
    Level,
    Point,
    Series,
    parameter_axis,
)
from reward_lab.charts.groups import group_picture
from reward_lab.charts.picture import Note, Picture, Sized, Stack, tiled
from reward_lab.charts.series import PEOPLE
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.inference.behaviour_check import UNJUDGED, BehaviourCheck, by_group
from reward_lab.engine.inference.comparison import Standing, best_first, verdict
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.search import INTERVAL_DROP
from reward_lab.engine.inference.person import PersonFit
from reward_lab.engine.inference.study import StudyFit
from reward_lab.engine.tasks.task import Task

WORST_SHOWN = 8  # the top of a profile's chart, in units of negative log-likelihood
PROFILE_POINTS = 90
FRAME_ROWS = 4  # in a terminal, around the rows of the comparison
_VARIANT_STYLES_AND_FILLS = (("accent", "█"), ("purple", "░"), ("orange", "▓"))


def study_picture(study: StudyFit, behaviour_checks: Sequence[BehaviourCheck]) -> Picture:
    """Return the figure of `fit`, under any conflict between a prior and the data."""
    leader = study.leader
    if leader.group:
        estimates = group_picture(leader.group, leader.alone)
    else:
        estimates = estimates_picture(leader.problem, leader.fits)
    task = leader.problem.model.task
    results = fit_picture(task, study.standings, leader.problem.name, estimates, behaviour_checks)
    conflicts = []
    for variant in study.learners:
        whose = f"{variant.problem.name}: " if len(study.learners) > 1 else ""
        conflicts += [Note(f"{whose}{conflict.title}.", "warn") for conflict in variant.conflicts]
    return Stack([*conflicts, results])


def fit_picture(
    task: Task,
    standings: Sequence[Standing],
    variant: str,
    estimates: Picture,
    behaviour_checks: Sequence[BehaviourCheck],
) -> Picture:
    """Put one variant's estimates under any comparison, and over each group's checks."""
    parts = [comparison_picture(standings)] if len(standings) > 1 else []
    parts += [Note(f"Estimates under {variant}", "bold"), estimates]
    for checks in by_group([check for check in behaviour_checks if check.people]):
        heading = f"Behaviour{checks[0].where}: the people and the fitted models (95% intervals)"
        variant_first = sorted(checks, key=lambda check: check.variant != variant)
        parts += [Note(heading, "bold"), behaviour_check_picture(task, variant_first)]
        if not checks[0].on_own_trials:
            parts.append(Note(UNJUDGED, "warn"))
        misses = [check.missed_outcomes() for check in checks]
        parts += [Note(miss, "warn") for miss in misses if miss]
    return Stack(parts)


def profile_chart(
    person: PersonFit, parameter: Parameter, title: str, here: float | None = None
) -> Chart:
    """Chart a parameter's profile likelihood, with its 95% interval. `here` is the slider's value.

    The profile is how much worse the best fit becomes when the parameter is held at each value.
    """
    name = parameter.name
    values, worse = person.profiles[name]
    low, high = person.fit.intervals[name]

    # A narrow interval would be a spike on the whole range, so the chart closes in on it.
    left, right = values[0], values[-1]
    if not parameter.integer:
        margin = 1.2 * (high - low)
        left, right = max(left, low - margin), min(right, high + margin)
    limits = (left, right) if left < right else (values[0], values[-1])

    x = np.union1d(
        np.linspace(values[0], values[-1], PROFILE_POINTS), np.linspace(left, right, PROFILE_POINTS)
    )
    heights = np.interp(x, values, worse)
    # Above the chart the curve is left out, or it would be flattened against the top. One more
    # point is kept on either side, so that it reaches the edge.
    is_shown = np.convolve(heights <= WORST_SHOWN, np.ones(3), "same") > 0
    return Chart(
        curves=[Curve(x, np.where(is_shown, heights, np.nan), key=name)],
        x=parameter_axis(parameter)._replace(limits=limits),
        y=Axis("nll above the best fit", (0, WORST_SHOWN)),
        title=title,
        marks=[
            Level(INTERVAL_DROP, key="threshold"),
            Interval(low, high, at=INTERVAL_DROP, label="95%", style="warn", key="interval"),
            Point(person.fit.values[name], 0, key="best"),
        ],
        cursor=here if here is not None and left <= here <= right else None,
        key=name,
    )


def comparison_picture(standings: Sequence[Standing]) -> Picture:
    """Chart how far each variant is behind the best, on the score that leads the comparison."""
    bottom_first = list(reversed(best_first(standings)))
    marks, names = [], {}
    for row, standing in enumerate(bottom_first):
        behind, error = standing.leading.behind, standing.leading.error
        reach = 0 if math.isnan(error) else Z_95 * error
        names[float(row)] = standing.variant
        marks.append(
            Interval(behind - reach, behind + reach, at=row, centre=behind, key=standing.variant)
        )
    chart = Chart(
        x=Axis(f"{standings[0].score_name} behind the best, in total, with its 95% interval"),
        y=Axis("variant", (-0.5, len(names) - 0.5), names=names),
        title="Which variant?",
        marks=marks,
        key="comparison",
    )
    return Stack([Sized(chart, cells=len(names) + FRAME_ROWS), Note(verdict(standings), "")])


def estimates_picture(problem: Problem, fits: Sequence[Fit]) -> Picture:
    """Return a chart of everyone's estimates for each free parameter."""
    fitted = [fit for fit in fits if fit.values]
    if not fitted:
        return Stack([])
    charts = [estimates_chart(problem, parameter, fitted) for parameter in problem.free]
    return tiled(charts, columns=3)


def estimates_chart(problem: Problem, parameter: Parameter, fits: Sequence[Fit]) -> Chart:
    """Chart one parameter with a row for each person, in the order of their estimates."""
    name = parameter.name
    fits = sorted(fits, key=lambda fit: fit.values[name])
    values = np.array([fit.values[name] for fit in fits])
    rows = np.arange(len(fits)) + 1

    curves = []
    if any(name in fit.intervals for fit in fits):
        # A NaN after each person's two ends breaks the line before the next person's.
        ends = [[*fit.intervals.get(name, (np.nan, np.nan)), np.nan] for fit in fits]
        curves.append(Curve(np.ravel(ends), rows.repeat(3), "dim", "95% interval"))

    unidentified = np.array([name in fit.unidentified for fit in fits])
    at_bound: Array = np.zeros(len(fits), bool)
    if not parameter.integer:  # the ends of a whole number's range are ordinary estimates
        low, high = problem.bounds[name]
        at_bound = np.isclose(values, low, atol=0) | np.isclose(values, high, atol=0)
    for people, style, label, glyph in (
        (~at_bound & ~unidentified, "accent", "estimate", "●"),
        (at_bound & ~unidentified, "warn", "at a bound", "×"),
        (unidentified, "purple", "not identified", "○"),
    ):
        if people.any():
            curves.append(
                Curve(values[people], rows[people], style, label, kind="dots", glyph=glyph)
            )
    y = Axis("people, in order", (0, len(fits) + 1), whole=True)
    return Chart(curves, parameter_axis(parameter), y, title=parameter.proper_name, key=name)


def behaviour_check_picture(
    task: Task, checks: Sequence[BehaviourCheck], size: tuple[int, int] = FIGURE_SIZE
) -> Picture:
    """Chart the people's behaviour beside that of the first three variants, with 95% intervals."""
    rows = [*checks[0].outcomes, *checks[0].measures]
    groups = [
        Series(
            label=counted(checks[0].people, "person", "people"),
            means={row.measure: row.people for row in rows},
            errors={row.measure: row.people_error for row in rows},
            style="dim",
            fill="▒",
            key=PEOPLE,
        )
    ]
    for check, (style, fill) in zip(checks, _VARIANT_STYLES_AND_FILLS, strict=False):
        rows = [*check.outcomes, *check.measures]
        groups.append(
            Series(
                label=check.variant,
                means={row.measure: row.model for row in rows},
                errors={row.measure: row.model_error for row in rows},
                style=style,
                fill=fill,
                key=check.variant,
            )
        )
    return behaviour_picture(task, groups, size)
