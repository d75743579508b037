"""The pictures of a group fit: each parameter's people, with its centre, groups or slope."""

from collections.abc import Sequence

import numpy as np

from reward_lab.charts.chart import Axis, Band, Chart, Curve, Interval, Mark, Point, parameter_axis
from reward_lab.charts.picture import Note, Picture, Stack, tiled
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.posterior import HIGH_QUANTILE, LOW_QUANTILE, GroupFit
from reward_lab.engine.inference.group.report import figures, findings, sentences
from reward_lab.engine.inference.people.fit import Fit

# These are the heights of the three rows in a parameter's chart.
ALONE_ROW = 2.0
TOGETHER_ROW = 0.5
CENTRE_ROW = 0.0

GOLDEN_ANGLE = 2.4  # in radians; the sines of its multiples spread evenly, with no random draws
SLOPE_POINTS = 30
_COHORT_STYLES = ("accent", "orange", "green", "purple")


def group_picture(
    fit: GroupFit, alone: Sequence[Fit], chosen: int | None = None, columns: int = 3
) -> Picture:
    """Return a chart for each parameter, under any warnings and over a caption.

    `alone` holds each person's own best fit, and `chosen` is the index of a person to highlight.
    """
    names = [parameter.name for parameter in fit.parameters]
    warnings = [Note(f"{finding.title}.", "warn") for finding in findings(fit)]
    if fit.by is None:
        charts = [parameter_chart(fit, alone, name, chosen) for name in names]
        caption = (
            "○ a person's own best fit, ● their estimate in the group, and below, the centre's 95%."
        )
        return Stack([*warnings, tiled(charts, columns), Note(caption)])
    draw = slope_chart if fit.by.is_number else cohorts_chart
    charts = [draw(fit, name) for name in names]
    conclusions = [Note(sentence, "") for sentence in sentences(fit)]
    caption = "Dots are people's estimates in their group. Intervals are of the centre, at 95%."
    return Stack([*warnings, tiled(charts, columns), *conclusions, Note(caption)])


def own_bests(alone: Sequence[Fit], name: str) -> Array:
    """Return each person's own best value of a parameter, or NaN if they could not be fitted."""
    return np.array([fit.values.get(name, np.nan) for fit in alone])


def centre_words(fit: GroupFit, name: str) -> str:
    """Write a parameter's centre and its 95% interval, such as "0.62 (0.55 to 0.70)"."""
    if name in fit.not_converged:
        return "not converged"
    centre = fit.term(name)
    return "{} ({} to {})".format(*figures(centre.mean, centre.low, centre.high))


def parameter_chart(
    fit: GroupFit, alone: Sequence[Fit], name: str, chosen: int | None = None
) -> Chart:
    """Chart each person's own best fit, joined to their estimate in the group, above the centre."""
    parameter = fit.parameter(name)
    own, together = own_bests(alone, name), fit.means[name]
    count = len(own)

    def joining_lines(people: Sequence[int], style: str, key: str) -> Curve:
        """Return one curve, in which a NaN breaks the line after each person."""
        x = np.ravel([(own[person], together[person], np.nan) for person in people])
        return Curve(x, np.tile([ALONE_ROW, TOGETHER_ROW, np.nan], len(people)), style, key=key)

    curves = [joining_lines(range(count), "dim", "moves")]
    marks: list[Mark] = []
    if name not in fit.not_converged:
        term = fit.term(name)
        marks.append(
            Interval(term.low, term.high, CENTRE_ROW, centre=term.mean, style="good", key="centre")
        )
    if chosen is not None:
        curves.append(joining_lines([chosen], "warn", "person"))
        marks += [Point(own[chosen], ALONE_ROW), Point(together[chosen], TOGETHER_ROW)]
    curves += [
        Curve(own, np.full(count, ALONE_ROW), "", key="alone", kind="dots", glyph="○"),
        Curve(together, np.full(count, TOGETHER_ROW), key="together", kind="dots", glyph="●"),
    ]
    rows = {ALONE_ROW: "alone", TOGETHER_ROW: "group", CENTRE_ROW: "centre"}
    return Chart(
        curves,
        x=parameter_axis(parameter),
        y=Axis("how it was fitted", (CENTRE_ROW - 0.15, ALONE_ROW + 0.15), names=rows),
        title=f"{parameter.proper_name}  {centre_words(fit, name)}",
        marks=marks,
        key=name,
    )


def cohorts_chart(fit: GroupFit, name: str) -> Chart:
    """Chart each named group on a row: its people as dots, over its centre's 95% interval."""
    parameter = fit.parameter(name)
    curves, marks, rows = [], [], {}
    for index, cohort in enumerate(fit.cohorts):
        row, style = -float(index), _COHORT_STYLES[index % len(_COHORT_STYLES)]
        rows[row] = cohort.name
        jitter = 0.1 * np.sin(GOLDEN_ANGLE * np.arange(len(cohort.people)))
        curves.append(
            Curve(fit.means[name][cohort.people], row + 0.25 + jitter, style, kind="dots")
        )
        if name not in fit.not_converged:
            term = fit.term(name, group=cohort.name)
            marks.append(Interval(term.low, term.high, row - 0.15, centre=term.mean, style=style))
    y = Axis(fit.by.name if fit.by else "", (0.5 - len(rows), 0.5), names=rows)
    return Chart(curves, parameter_axis(parameter), y, parameter.proper_name, marks=marks, key=name)


def slope_chart(fit: GroupFit, name: str) -> Chart:
    """Chart people's estimates against the covariate, with a line for the median person.

    At each value of the covariate, the line is the posterior mean, and the band runs from the
    posterior's 2.5th percentile to its 97.5th. Near a bound, the band is lopsided.
    """
    assert fit.by
    parameter, cohort = fit.parameter(name), fit.cohorts[0]
    covariate = np.array(fit.by.values, float)[cohort.people]
    curves = []
    if not parameter.integer and name not in fit.not_converged:
        x = np.linspace(covariate.min(), covariate.max(), SLOPE_POINTS)
        draws = fit.centre_at(name, (x - covariate.mean()) / cohort.covariate_sd)
        band = Band(*np.quantile(draws, (LOW_QUANTILE, HIGH_QUANTILE), axis=1))
        curves.append(Curve(x, draws.mean(axis=1), "good", "centre, 95%", band=band))
    curves.append(Curve(covariate, fit.means[name][cohort.people], label="person", kind="dots"))
    return Chart(
        curves, Axis(fit.by.name), parameter_axis(parameter), parameter.proper_name, key=name
    )
