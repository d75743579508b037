"""The figure of `fit`."""

import math
from collections.abc import Sequence

from reward_lab.charts.chart import Axis, Chart, Interval
from reward_lab.charts.fits import behaviour_check_picture, estimates_picture
from reward_lab.charts.groups import group_picture
from reward_lab.charts.picture import Note, Picture, Sized, Stack
from reward_lab.engine.inference.behaviour_check import UNJUDGED, BehaviourCheck
from reward_lab.engine.inference.comparison import Standing, best_first, verdict
from reward_lab.engine.inference.study import StudyFit
from reward_lab.engine.tasks.task import Task

ERRORS_IN_95 = 1.96


def comparison_picture(standings: Sequence[Standing]) -> Picture:
    """Draw how far each variant is behind the best, on the score that leads the comparison."""
    ranked = best_first(standings)[::-1]  # places count from the bottom
    marks = []
    for place, standing in enumerate(ranked):
        behind, error = standing.leading.behind, standing.leading.error
        reach = 0 if math.isnan(error) else ERRORS_IN_95 * error
        marks.append(Interval(behind - reach, behind + reach, place, behind, key=standing.variant))
    names = {float(place): standing.variant for place, standing in enumerate(ranked)}
    chart = Chart(
        x=Axis(f"{ranked[0].score_name} behind the best, in total, with its 95% interval"),
        y=Axis("variant", (-0.5, len(ranked) - 0.5), names=names),
        title="Which variant?",
        marks=marks,
        key="comparison",
    )
    return Stack([Sized(chart, cells=len(ranked) + 4), Note(verdict(standings), "")])


def study_picture(study: StudyFit, behaviour_checks: Sequence[BehaviourCheck]) -> Picture:
    first = study.leader
    if first.group:
        estimates = group_picture(first.group, first.alone)
    else:
        estimates = estimates_picture(first.problem, first.fits)
    task = first.problem.model.task
    return fit_picture(task, study.standings, first.problem.name, estimates, behaviour_checks)


def fit_picture(
    task: Task,
    standings: Sequence[Standing],
    variant: str,
    estimates: Picture,
    behaviour_checks: Sequence[BehaviourCheck],
) -> Picture:
    parts = [comparison_picture(standings)] if len(standings) > 1 else []
    parts += [Note(f"Estimates under {variant}", "bold"), estimates]
    if behaviour_checks := [one for one in behaviour_checks if one.people]:
        parts += [Note("People, and each simulated from their estimates (95% intervals)", "bold")]
        parts += [
            behaviour_check_picture(
                task, sorted(behaviour_checks, key=lambda one: one.variant != variant)
            )
        ]
        parts += [Note(UNJUDGED, "warn")] * (not behaviour_checks[0].on_own_trials)
        parts += [Note(miss, "") for one in behaviour_checks if (miss := one.missed_outcomes())]
    return Stack(parts)
