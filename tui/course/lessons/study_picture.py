"""A step's study is drawn as its estimates against the truth, or as which of two rules won."""

from collections.abc import Collection
from typing import Any

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Interval, Level, Mark
from reward_lab.charts.picture import Picture, Row, Stack
from reward_lab.charts.text import Lines, Span, bold, dim, line, number
from reward_lab.charts.views.comparison import values_text
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import find
from reward_lab.engine.inference.comparison import TOO_CLOSE, Standing, verdict
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.lessons.lesson import LessonStep, SimulatedStudy, StudyGroup
from reward_lab.tui.app.drawing.text import fitted, indented, wrapped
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

MOST_RULE_LINES = 5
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


def study_picture(
    step: LessonStep, state: State, results: Results, width: int, hidden: Collection[str]
) -> Picture:
    """Return a chart for each group of the step's study, or the comparison with its rival."""
    study = step.study
    assert study
    if study.rival:
        comparing = results.of(_comparing(study, state))
        if comparing.latest is None:
            return waiting(
                comparing, "Fitting both rules to each person", width, can_carry_on=False
            )
        rule = _rule_lines(state.experiment, study.rival, width)
        return Stack([rule, *_comparison_parts(study, comparing.latest, width)])
    each = results.of(_fitting_each(study, state))
    if each.latest is None:
        return waiting(each, "Fitting each person", width, can_carry_on=False)
    pooled = None
    if "group" not in step.without:
        job = results.of(_fitting_group(study, state))
        if job.result is None:
            return waiting(job, "Fitting the whole group", width, can_carry_on=False)
        pooled = job.result
    # A line between a person's two estimates would show where a missing one is.
    is_linked = {"alone", "group"}.isdisjoint([*step.without, *hidden])
    return Row(
        [_scatter(study, one, state, each.latest, pooled, is_linked) for one in study.groups]
    )


def _scatter(
    study: SimulatedStudy,
    group: StudyGroup,
    state: State,
    each: IndividualEstimates,
    pooled: HierarchicalEstimates | None,
    is_linked: bool,
) -> Chart:
    """Plot one group's fitted values against their true values."""
    parameter, members = find(state.experiment.parameters, study.shows), study.among(group.name)
    bounds, symbol = state.experiment.slider_ends(parameter, state.scale), parameter.symbol
    true, alone, on_bound = each.true[members], each.fitted[members], each.at_bound[members]
    low, high = (float(true.min()), float(true.max())) if np.ptp(true) else bounds
    is_only_group = len(study.groups) == 1

    def dots(chosen: Array, label: str, glyph: str) -> Curve:
        return Curve(
            true[chosen],
            alone[chosen],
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
    median = float(np.median(alone))
    marks: list[Mark] = [Level(median, f"median alone {number(median, 2)}", "orange", key="median")]
    if pooled:
        centre = pooled.centres[group.name]
        if is_linked:
            curves.insert(1, _links(true, alone, pooled.fitted[members]))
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


def _links(true: Array, alone: Array, in_group: Array) -> Curve:
    """Return an upright line for each person, from one of their estimates to the other."""
    gaps = np.full(len(true), np.nan)
    heights = np.column_stack([alone, in_group, gaps]).ravel()
    return Curve(true.repeat(3), heights, "blue", key="link")


def _rule_lines(experiment: Experiment, rival: Experiment, width: int) -> Lines:
    """Write out the rule that the people follow, which the student may never have seen."""
    learner, values = experiment.learner, experiment.values
    start = learner.start if learner.start != rival.learner.start else ""
    texts = [text.partition("#")[0].rstrip() for text in f"{start}\n{learner.trial}".splitlines()]
    texts = [text for text in texts if text]
    if len(texts) > MOST_RULE_LINES:  # what was added is usually at the end
        texts = ["…", *texts[1 - MOST_RULE_LINES :]]
    added = values_text([one for one in experiment.parameters if one.new], values)
    heading = line(bold(RULE_NAMES["own"].capitalize()), dim(f", with {added}" if added else ""))
    lines = [heading, *(line("  ", Span(text, "accent")) for text in texts)]
    return indented([fitted(spans, width - 1) for spans in lines])


def _comparison_parts(
    study: SimulatedStudy, results: dict[str, Standing], width: int
) -> list[Picture]:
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
    return [chart, indented(keyed)]
