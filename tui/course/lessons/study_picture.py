"""A step's study is drawn as its estimates against the truth, or as which of two rules won."""

from typing import Any

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Interval, Level, Mark
from reward_lab.charts.picture import Picture, Row, Stack
from reward_lab.charts.text import number
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import find
from reward_lab.engine.inference.comparison import TOO_CLOSE, Standing, verdict
from reward_lab.scenarios.lessons.lesson import LessonStep, SimulatedStudy, StudyGroup
from reward_lab.tui.app.drawing.text import indented, wrapped
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.pages.page import waiting
from reward_lab.tui.app.state.state import State
from reward_lab.tui.course.lessons.marking import VERDICT
from reward_lab.tui.course.lessons.study import (
    RULE_NAMES,
    HierarchicalEstimates,
    IndividualEstimates,
    compare_rules,
    count_wins,
    fit_hierarchically,
    fit_individually,
)

MARGIN = 0.05  # of the x axis, at each end
# These name the bars of a comparison, from the bottom up.
BAR_NAMES = {"rival": RULE_NAMES["rival"], "neither": TOO_CLOSE, "own": RULE_NAMES["own"]}


def _comparing(study: SimulatedStudy, state: State) -> Work[dict[str, Standing]]:
    return Work("compare rules", compare_rules, study, state.experiment)


def _fitting_each(study: SimulatedStudy, state: State) -> Work[IndividualEstimates]:
    # With a lane for each set of groups, no other study's people stand in for these.
    return Work(f"alone {study.groups}", fit_individually, study, state.experiment)


def _fitting_group(study: SimulatedStudy, state: State) -> Work[HierarchicalEstimates]:
    return Work("group fit", fit_hierarchically, study, state.experiment)


def study_work(step: LessonStep, state: State, results: Results) -> list[Work[Any]]:
    """Return the fits that `study_picture` draws. The group's comes after each person's."""
    study = step.study
    assert study
    if study.rival:
        return [_comparing(study, state)]
    each = _fitting_each(study, state)
    if results.of(each).latest is None or "group" in step.without:
        return [each]
    return [each, _fitting_group(study, state)]


def study_picture(step: LessonStep, state: State, results: Results, width: int) -> Picture:
    """Return a chart for each group of the step's study, or the comparison with its rival."""
    study = step.study
    assert study
    if study.rival:
        comparing = results.of(_comparing(study, state))
        if comparing.latest is None:
            return waiting(
                comparing, "Fitting both rules to each person", width, can_carry_on=False
            )
        return _comparison_picture(study, comparing.latest, width)
    each = results.of(_fitting_each(study, state))
    if each.latest is None:
        return waiting(each, "Fitting each person", width, can_carry_on=False)
    pooled = None
    if "group" not in step.without:
        job = results.of(_fitting_group(study, state))
        if job.result is None:
            return waiting(job, "Fitting the whole group", width, can_carry_on=False)
        pooled = job.result
    return Row([_scatter(study, group, state, each.latest, pooled) for group in study.groups])


def _scatter(
    study: SimulatedStudy,
    group: StudyGroup,
    state: State,
    each: IndividualEstimates,
    pooled: HierarchicalEstimates | None,
) -> Chart:
    """Plot one group's fitted values against their true values."""
    parameter, members = find(state.experiment.parameters, study.shows), study.among(group.name)
    bounds, symbol = state.experiment.slider_ends(parameter, state.scale), parameter.symbol
    true, fitted, on_bound = each.true[members], each.fitted[members], each.at_bound[members]
    low, high = (float(true.min()), float(true.max())) if np.ptp(true) else bounds
    is_only_group = len(study.groups) == 1

    def dots(chosen: Array, label: str, glyph: str) -> Curve:
        return Curve(
            true[chosen],
            fitted[chosen],
            "orange",
            label=label,
            key="alone",
            kind="dots",
            glyph=glyph,
        )

    diagonal = np.array([low, high])
    truth_label = "truth" if is_only_group else ""
    curves = [
        Curve(diagonal, diagonal, "dim", label=truth_label, key="truth", kind="dashed"),
        dots(~on_bound, "alone", "○"),
    ]
    if on_bound.any():  # a terminal's rows are too coarse to show which are exactly on it
        curves.append(dots(on_bound, "on a bound", "×"))
    median = float(np.median(fitted))
    marks: list[Mark] = [Level(median, f"median {number(median, 2)}", "orange", key="median")]
    if pooled:
        centre = pooled.centres[group.name]
        curves.append(
            Curve(
                true, pooled.fitted[members], "blue", label="in the group", key="group", kind="dots"
            )
        )
        marks += [
            Level(centre.mean, f"centre {number(centre.mean, 2)}", "blue", key="centre"),
            Interval(
                centre.low,
                centre.high,
                at=low,
                centre=centre.mean,
                style="warn",
                key="centre",
                upright=True,
            ),
        ]
    margin = (high - low) * MARGIN
    x, y = Axis(f"true {symbol}", (low - margin, high + margin)), Axis(f"fitted {symbol}", bounds)
    title = f"Fitted {symbol}" if is_only_group else f"{group.name}: fitted {symbol}"
    return Chart(curves, x=x, y=y, title=title, marks=marks, key=group.name)


def _comparison_picture(study: SimulatedStudy, results: dict[str, Standing], width: int) -> Picture:
    """Return a bar for the people whom each rule wins, above the verdict that `fit` would give."""
    wins = count_wins(results)
    chart = Chart(
        x=Axis("people", (0, len(study.names)), whole=True),
        y=Axis("the rule", (-0.5, len(BAR_NAMES) - 0.5), names=dict(enumerate(BAR_NAMES.values()))),
        title="Which rule predicts each person better?",
        marks=[
            Interval(0, wins[key], at=row, label=str(wins[key]), key=key, solid=True)
            for row, key in enumerate(BAR_NAMES)
        ],
        key="wins",
    )
    lines = wrapped(verdict(list(results.values())), width - 2)
    keyed = [[span._replace(key=VERDICT) for span in spans] for spans in lines]
    return Stack([chart, indented(keyed)])
