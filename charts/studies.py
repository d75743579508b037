"""The figure of `fit`."""

from collections.abc import Sequence

from reward_lab.charts.fits import behaviour_check_picture, comparison_picture, estimates_picture
from reward_lab.charts.groups import group_picture
from reward_lab.charts.picture import Note, Picture, Stack
from reward_lab.engine.inference.behaviour_check import UNJUDGED, BehaviourCheck
from reward_lab.engine.inference.comparison import Standing
from reward_lab.engine.inference.study import StudyFit
from reward_lab.engine.tasks.task import Task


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
