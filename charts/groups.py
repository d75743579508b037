"""A group fit as pictures."""

from collections.abc import Sequence

import numpy as np

from reward_lab.charts.chart import Axis, Band, Chart, Curve, Interval, Mark, Point
from reward_lab.charts.picture import Note, Picture, Stack, tiled
from reward_lab.charts.sweeps import parameter_axis
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.group.report import figures, findings, sentences
from reward_lab.engine.inference.people.fit import Fit

ALONE, TOGETHER, CENTRE = 2.0, 0.5, 0.0  # the heights of a parameter's three rows
_STYLES = ("accent", "orange", "green", "purple")


def own_bests(alone: Sequence[Fit], name: str) -> Array:
    return np.array([fit.values.get(name, np.nan) for fit in alone])


def centre_words(fit: GroupFit, name: str) -> str:
    if name in fit.unsettled:
        return "not converged"
    term = fit.term(name)
    return "{} ({} to {})".format(*figures(term.mean, term.low, term.high))


def parameter_chart(
    fit: GroupFit, alone: Sequence[Fit], name: str, chosen: int | None = None
) -> Chart:
    """Each person's own best fit, joined to their estimate in the group, above the centre."""
    parameter = next(p for p in fit.parameters if p.name == name)
    before, after = own_bests(alone, name), fit.means[name]

    def joins(people: Array | list[int], style: str, key: str) -> Curve:
        x = np.stack([before[people], after[people], after[people] * np.nan], axis=1).ravel()
        return Curve(x, np.tile([ALONE, TOGETHER, np.nan], len(people)), style, key=key)

    everyone, ones = np.arange(len(before)), np.ones(len(before))
    curves = [
        joins(everyone, "dim", "moves"),
        Curve(before, ALONE * ones, "", key="alone", kind="dots", glyph="○"),
        Curve(after, TOGETHER * ones, "accent", key="together", kind="dots", glyph="●"),
    ]
    marks: list[Mark] = []
    if name not in fit.unsettled:
        term = fit.term(name)
        marks.append(Interval(term.low, term.high, CENTRE, term.mean, style="good", key="centre"))
    if chosen is not None:
        curves.insert(1, joins([chosen], "warn", "person"))
        marks += [Point(before[chosen], ALONE), Point(after[chosen], TOGETHER)]
    rows = {ALONE: "alone", TOGETHER: "group", CENTRE: "centre"}
    title = f"{parameter.short}  {centre_words(fit, name)}"
    y = Axis("how it was fitted", (CENTRE - 0.15, ALONE + 0.15), names=rows)
    return Chart(curves, parameter_axis(parameter), y, title, marks, key=name)


def cohorts_chart(fit: GroupFit, name: str) -> Chart:
    """Each named group's people, over its centre's interval."""
    parameter, curves, marks = next(p for p in fit.parameters if p.name == name), [], []
    for place, cohort in enumerate(fit.cohorts):
        style, term = _STYLES[place % len(_STYLES)], fit.term(name, group=cohort.name)
        heights = 0.25 - place + 0.1 * np.sin(2.4 * np.arange(len(cohort.people)))
        curves.append(Curve(fit.means[name][cohort.people], heights, style, kind="dots"))
        if name not in fit.unsettled:
            marks.append(Interval(term.low, term.high, -place - 0.15, term.mean, style=style))
    rows = {-float(place): cohort.name for place, cohort in enumerate(fit.cohorts)}
    y = Axis(fit.by.name if fit.by else "", (0.5 - len(rows), 0.5), names=rows)
    return Chart(curves, parameter_axis(parameter), y, parameter.short, marks, key=name)


def slope_chart(fit: GroupFit, name: str) -> Chart:
    """People against the covariate, with the median person's line and its 95% band."""
    assert fit.by
    parameter, cohort = next(p for p in fit.parameters if p.name == name), fit.cohorts[0]
    along = np.array(fit.by.values, float)[cohort.people]
    curves = [Curve(along, fit.means[name][cohort.people], "accent", "person", kind="dots")]
    if not parameter.integer and name not in fit.unsettled:
        x = np.linspace(along.min(), along.max(), 30)
        draws = fit.centre_at(name, (x - along.mean()) / cohort.x_sd)
        band = Band(*np.quantile(draws, (0.025, 0.975), axis=1))
        curves.insert(0, Curve(x, draws.mean(axis=1), "good", "centre, 95%", errors=band))
    return Chart(curves, Axis(fit.by.name), parameter_axis(parameter), parameter.short, key=name)


def group_picture(
    fit: GroupFit, alone: Sequence[Fit], chosen: int | None = None, columns: int = 3
) -> Picture:
    names = [parameter.name for parameter in fit.parameters]
    doubts = [Note(f"{finding.title}.", "warn") for finding in findings(fit)]
    if fit.by is None:
        charts = [parameter_chart(fit, alone, name, chosen) for name in names]
        key = (
            "○ a person's own best fit, ● their estimate in the group, and below, the centre's 95%."
        )
        return Stack([*doubts, tiled(charts, columns), Note(key)])
    chart = slope_chart if fit.by.is_number else cohorts_chart
    key = "Dots are people's estimates in their group. Intervals are of the centre, at 95%."
    words = [Note(sentence, "") for sentence in sentences(fit)]
    return Stack([*doubts, tiled([chart(fit, n) for n in names], columns), *words, Note(key)])
