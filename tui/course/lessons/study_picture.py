"""The picture of a lesson's simulated study: estimates against the truth, or which rule won."""

from typing import Any

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Interval, Level, Mark
from reward_lab.charts.picture import Picture, Row
from reward_lab.charts.text import number
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import find
from reward_lab.scenarios.lessons.lesson import Step
from reward_lab.scenarios.lessons.study import (
    Alone,
    SimulatedStudy,
    StudyGroup,
    Together,
    alone,
    contest,
    together,
)
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.pages.page import waiting
from reward_lab.tui.app.state.state import State

MARGIN = 0.05  # of the x axis, at each end
WINNERS = {"rival": "the old rule", "neither": "too close to call", "own": "the new rule"}


def _comparing(study: SimulatedStudy, state: State) -> Work[dict[str, int]]:
    return Work("contest", contest, study, state.experiment)


def _fitting_each(study: SimulatedStudy, state: State) -> Work[Alone]:
    # With a lane for each set of groups, no other study's people stand in for these.
    return Work(f"alone {study.groups}", alone, study, state.experiment)


def _fitting_group(study: SimulatedStudy, state: State) -> Work[Together]:
    return Work("together", together, study, state.experiment)


def study_work(step: Step, state: State, results: Results) -> list[Work[Any]]:
    """Return the fits that `study_picture` draws. The group's comes after each person's."""
    study = step.study
    assert study
    if study.rival:
        return [_comparing(study, state)]
    each = _fitting_each(study, state)
    if results.of(each).latest is None or "group" in step.without:
        return [each]
    return [each, _fitting_group(study, state)]


def study_picture(step: Step, state: State, results: Results, width: int) -> Picture:
    """Return a chart for each group of the step's study, or one of the contest with its rival."""
    study = step.study
    assert study
    if study.rival:
        wins = results.of(_comparing(study, state))
        if wins.latest is None:
            return waiting(wins, "Fitting both rules to each person", width, can_carry_on=False)
        return _wins_chart(study, wins.latest)
    each = results.of(_fitting_each(study, state))
    if each.latest is None:
        return waiting(each, "Fitting each person", width, can_carry_on=False)
    pooled = None
    if "group" not in step.without:
        job = results.of(_fitting_group(study, state))
        if (pooled := job.result) is None:
            return waiting(job, "Fitting the whole group", width, can_carry_on=False)
    return Row([_scatter(study, group, state, each.latest, pooled) for group in study.groups])


def _scatter(
    study: SimulatedStudy, group: StudyGroup, state: State, each: Alone, pooled: Together | None
) -> Chart:
    """Plot one group's fitted values against their true values."""
    parameter, members = find(state.experiment.parameters, study.shows), study.among(group.name)
    bounds, symbol = state.experiment.bounds_of(parameter, state.scale), parameter.symbol
    true, fitted, on_bound = each.true[members], each.fitted[members], each.at_bound[members]
    low, high = (float(true.min()), float(true.max())) if np.ptp(true) else bounds
    is_only_group = len(study.groups) == 1

    def dots(chosen: Array, label: str, glyph: str) -> Curve:
        return Curve(true[chosen], fitted[chosen], "orange", label, "alone", "dots", glyph=glyph)

    diagonal = np.array([low, high])
    curves = [
        Curve(diagonal, diagonal, "dim", "truth" if is_only_group else "", "truth", "dashed"),
        dots(~on_bound, "alone", "○"),
    ]
    if on_bound.any():  # a terminal's rows are too coarse to tell on a bound from near it
        curves.append(dots(on_bound, "on a bound", "×"))
    median = float(np.median(fitted))
    marks: list[Mark] = [Level(median, f"median {number(median, 2)}", "orange", "median")]
    if pooled:
        centre = pooled.centres[group.name]
        curves.append(Curve(true, pooled.fitted[members], "blue", "in the group", "group", "dots"))
        marks += [
            Level(centre.mean, f"centre {number(centre.mean, 2)}", "blue", "centre"),
            Interval(
                centre.low, centre.high, low, centre.mean, style="warn", key="centre", upright=True
            ),
        ]
    margin = (high - low) * MARGIN
    x, y = Axis(f"true {symbol}", (low - margin, high + margin)), Axis(f"fitted {symbol}", bounds)
    title = f"Fitted {symbol}" if is_only_group else f"{group.name}: fitted {symbol}"
    return Chart(curves, x, y, title, marks, key=group.name)


def _wins_chart(study: SimulatedStudy, wins: dict[str, int]) -> Chart:
    bars = [
        Interval(0, wins[key], row, label=str(wins[key]), key=key, solid=True)
        for row, key in enumerate(WINNERS)
    ]
    x = Axis("people", (0, len(study.names)), whole=True)
    y = Axis("the rule", (-0.5, len(WINNERS) - 0.5), names=dict(enumerate(WINNERS.values())))
    return Chart([], x, y, "Which rule does the evidence favour?", bars, key="wins")
