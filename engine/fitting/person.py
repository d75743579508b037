"""One person's fit in depth: the estimates, their intervals, and each parameter's profile."""

from typing import NamedTuple

from reward_lab.engine.dataset import Dataset
from reward_lab.engine.errors import InputError
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.fitting.fit import Fit, judged, refuse_if_too_many
from reward_lab.engine.fitting.problem import pose
from reward_lab.engine.fitting.search import best
from reward_lab.engine.numerics import Array
from reward_lab.engine.work import on_progress


class Portrait(NamedTuple):
    fit: Fit
    profiles: dict[str, tuple[Array, Array]]  # values, and how much worse the best fit is at each


def portray(experiment: Experiment, person: Dataset, variant: str | None = None) -> Portrait:
    if person.rows["missed"].all():
        raise InputError(f"participant {person.people[0]} answered no trials.")
    refuse_if_too_many(len(person.rows), 1, 40)
    problem = pose(experiment, person, experiment.variant(variant), {}, prior=False)
    report, total = on_progress.get(), len(problem.free) + 1
    optimum, profiles = best(problem, person.rows), {}
    for index, parameter in enumerate(problem.free):
        report(index, total)
        grid, worse = optimum.profile_of(index)
        profiles[parameter.name] = problem.value(parameter, grid), worse
    return Portrait(judged(optimum, person.people[0], intervals=True), profiles)
