"""One person's fit in depth: the estimates, their intervals, and each parameter's profile."""

from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import on_progress
from reward_lab.engine.inference.comparison import Standing, scored, standings
from reward_lab.engine.inference.people.fit import Fit, judged, refuse_if_too_many
from reward_lab.engine.inference.people.problem import named, problems
from reward_lab.engine.inference.people.search import best
from reward_lab.engine.simulation.experiment import Experiment

COST = 40  # of the intervals, the profiles and the comparison together, in fits


class PersonFit(NamedTuple):
    fit: Fit
    profiles: dict[str, tuple[Array, Array]]  # values, and how much worse the best fit is at each
    standings: list[Standing]  # of every variant or learner, and `no-learning`


def fit_person(experiment: Experiment, person: Dataset, variant: str | None = None) -> PersonFit:
    """Fit one person with the variant named, or else the first, and compare all the variants."""
    if person.rows["missed"].all():
        raise InputError(f"participant {person.people[0]} answered no trials.")
    refuse_if_too_many(len(person.rows), 1, COST)
    problem = named(experiment, person, variant, {})
    rivals = problems(experiment, person, ["all"], {}, prior=False)
    report, total = on_progress.get(), len(problem.free) + 1
    optimum, profiles = best(problem, person.rows), {}
    fit = judged(optimum, person.people[0], intervals=True, weigh=True)
    for index, parameter in enumerate(problem.free):
        report(index + 1, total)
        grid, worse = optimum.profile_of(index, around=fit.intervals[parameter.name])
        profiles[parameter.name] = problem.value(parameter, grid), worse
    scores = [scored(best(rival, person.rows)) for rival in rivals]
    return PersonFit(fit, profiles, standings([p.name for p in rivals], np.array([scores])))
