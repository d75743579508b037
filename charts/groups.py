"""The pictures of a group fit: each parameter's people, with its centre, groups or slope."""

from collections.abc import Sequence

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Interval, Mark, Point, parameter_axis
from reward_lab.charts.effects import contrast_charts, effect_charts
from reward_lab.charts.picture import Note, Picture, Stack, tiled
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.group.report import findings
from reward_lab.engine.inference.group.sentences import design_sentences, figures, sentences
from reward_lab.engine.inference.people.fit import Fit

# These are the heights of the three rows in a parameter's chart.
ALONE_ROW = 2.0
TOGETHER_ROW = 0.5
CENTRE_ROW = 0.0


def group_picture(
    fit: GroupFit, alone: Sequence[Fit], chosen: int | None = None, columns: int = 3
) -> Picture:
    """Return a chart for each parameter, under any warnings and over a caption.

    `alone` holds each person's own best fit, and `chosen` is the index of a person to highlight.
    """
    names = [parameter.name for parameter in fit.parameters]
    warnings = [Note(f"{finding.title}.", "warn") for finding in findings(fit)]
    contrasts = [
        one for name in fit.contrasts if fit.can_state(name) for one in contrast_charts(fit, name)
    ]
    if fit.design.predictors:
        by_parameter = [effect_charts(fit, name) for name in names]
        charts = [
            chart for of_predictor in zip(*by_parameter, strict=True) for chart in of_predictor
        ]
        caption = "Dots are people's estimates in their group. Intervals are of the centre, at 95%."
    else:
        charts = [parameter_chart(fit, alone, name, chosen) for name in names]
        caption = (
            "○ a person's own best fit, ● their estimate in the group, and below, the centre's 95%."
        )
    if fit.design.within or contrasts:
        caption += (
            " Each grey line is one person. Estimates lean on the group, so lines look alike."
        )
    conclusions = sentences(fit) if fit.design.predictors or contrasts else []
    if fit.design.predictors and len(names) == 2:  # each predictor then has a row of its own
        columns = 2
    return Stack(
        [
            *warnings,
            *([tiled(contrasts, columns)] if contrasts else []),
            tiled(charts, columns),
            *(Note(sentence, "") for sentence in conclusions),
            Note(" ".join([*design_sentences(fit.design), caption])),
        ]
    )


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
