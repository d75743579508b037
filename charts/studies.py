"""The figure of `fit`."""

from collections.abc import Sequence

from reward_lab.charts.fits import comparison_picture, estimates_picture, likeness_picture
from reward_lab.charts.groups import group_picture
from reward_lab.charts.picture import Note, Picture, Stack
from reward_lab.engine.fitting.comparison import Standing
from reward_lab.engine.fitting.predictive import UNJUDGED, Likeness
from reward_lab.engine.study import Study
from reward_lab.engine.task import Task


def study_picture(study: Study, likenesses: Sequence[Likeness]) -> Picture:
    first = study.leader
    if first.group:
        estimates = group_picture(first.group, first.alone)
    else:
        estimates = estimates_picture(first.problem, first.fits)
    task = first.problem.model.task
    return fit_picture(task, study.standings, first.problem.name, estimates, likenesses)


def fit_picture(
    task: Task,
    standings: Sequence[Standing],
    variant: str,
    estimates: Picture,
    likenesses: Sequence[Likeness],
) -> Picture:
    parts = [comparison_picture(standings)] if len(standings) > 1 else []
    parts += [Note(f"Estimates under {variant}", "bold"), estimates]
    if likenesses := [one for one in likenesses if one.people]:
        parts += [Note("People, and each simulated from their estimates (95% intervals)", "bold")]
        parts += [
            likeness_picture(task, sorted(likenesses, key=lambda one: one.variant != variant))
        ]
        parts += [Note(UNJUDGED, "warn")] * (not likenesses[0].on_own_trials)
        parts += [Note(miss, "") for one in likenesses if (miss := one.missed_outcomes())]
    return Stack(parts)
