"""A lesson's simulated study: estimates against the truth, or which of two learners won."""

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Interval, Level, Mark
from reward_lab.charts.picture import Picture, Row
from reward_lab.charts.text import number
from reward_lab.engine.core.parameters import find
from reward_lab.scenarios.lessons.study import (
    Alone,
    SimulatedStudy,
    StudyGroup,
    Together,
    alone,
    contest,
    together,
)
from reward_lab.tui.app.jobs import Jobs
from reward_lab.tui.app.pages.waiting import waiting
from reward_lab.tui.app.state.state import State


def study_picture(study: SimulatedStudy, state: State, jobs: Jobs, width: int) -> Picture:
    assert state.framing
    experiment = state.experiment
    if study.rival:
        wins = jobs.ask("contest", contest, study, experiment)
        if wins.latest is None:
            return waiting(wins, "Fitting both rules to each person", width)[:-1]
        return _contest(study, wins.latest)
    own = jobs.ask(f"alone {study.groups}", alone, study, experiment)
    if own.latest is None:
        return waiting(own, "Fitting each person", width)[:-1]
    pooled = None
    if "group" not in state.framing.without:
        job = jobs.ask("together", together, study, experiment)
        if (pooled := job.result) is None:
            return waiting(job, "Fitting the whole group", width)[:-1]
    return Row([_scatter(study, group, state, own.latest, pooled) for group in study.groups])


def _scatter(
    study: SimulatedStudy, group: StudyGroup, state: State, own: Alone, pooled: Together | None
) -> Chart:
    parameter, among = find(state.experiment.parameters, study.shows), study.among(group.name)
    limits, symbol = state.experiment.bounds_of(parameter, state.scale), parameter.symbol
    true, is_one = own.true[among], len(study.groups) == 1
    across = (float(true.min()), float(true.max())) if np.ptp(true) else limits
    margin = (across[1] - across[0]) / 20
    fitted, piled = own.fitted[among], own.at_bound[among]
    curves = [
        Curve(np.array(across), np.array(across), "dim", "truth" * is_one, "truth", "dashed"),
        Curve(true[~piled], fitted[~piled], "orange", "alone", "alone", "dots", glyph="○"),
    ]
    if piled.any():  # a terminal's rows are too coarse to tell on a bound from near it
        curves.append(
            Curve(true[piled], fitted[piled], "orange", "on a bound", "alone", "dots", glyph="×")
        )
    middle = float(np.median(fitted))
    marks: list[Mark] = [Level(middle, f"median {number(middle, 2)}", "orange", "median")]
    if pooled:
        term = pooled.centres[group.name]
        centre = term.mean
        curves.append(Curve(true, pooled.fitted[among], "blue", "in the group", "group", "dots"))
        marks.append(Level(centre, f"centre {number(centre, 2)}", "blue", "centre"))
        marks.append(
            Interval(
                term.low, term.high, across[0], centre, style="warn", key="centre", upright=True
            )
        )
    x = Axis(f"true {symbol}", (across[0] - margin, across[1] + margin))
    title = f"Fitted {symbol}" if is_one else f"{group.name}: fitted {symbol}"
    return Chart(curves, x, Axis(f"fitted {symbol}", limits), title, marks, key=group.name)


def _contest(study: SimulatedStudy, wins: dict[str, int]) -> Chart:
    names = {"rival": "the old rule", "neither": "too close to call", "own": "the new rule"}
    bars = [
        Interval(0, wins[key], place, label=str(wins[key]), key=key, solid=True)
        for place, key in enumerate(names)
    ]
    x = Axis("people", (0, len(study.names)), whole=True)
    y = Axis("the rule", (-0.5, 2.5), names=dict(enumerate(names.values())))
    return Chart([], x, y, "Which rule does the evidence favour?", bars, key="wins")
