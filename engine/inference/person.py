"""One person's fit in depth: the estimates, their intervals, and each parameter's profile."""

from typing import NamedTuple

import numpy as np

from reward_lab.engine.checks.assumptions import BoundsAndPrior
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import on_progress
from reward_lab.engine.inference.comparison import Standing, scored, standings
from reward_lab.engine.inference.conflicts import bounds_and_priors, conflicts
from reward_lab.engine.inference.people.fit import Fit, fit_from_optimum, refuse_if_too_many
from reward_lab.engine.inference.people.problem import problem_named, problems
from reward_lab.engine.inference.people.search import Optimum, best
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import ALL_VARIANTS

COST = 40  # of the intervals, the profiles and the comparison together, in fits
SIZES_SHOWN = 4  # assumed bounds lie so far away that a profile between them would be a spike


class PersonFit(NamedTuple):
    """What the Fit page shows about one person."""

    fit: Fit
    profiles: dict[str, tuple[Array, Array]]  # values, and how much worse the best fit is at each
    standings: list[Standing]  # of every variant or learner, and `no-learning`
    conflicts: list[Finding]  # where a bound or a prior overrules the data
    bounds_and_priors: list[BoundsAndPrior]


def fit_person(experiment: Experiment, person: Dataset, variant: str | None = None) -> PersonFit:
    """Fit one person with the variant named, or else the first, and compare all the variants."""
    if person.rows["missed"].all():
        raise InputError(f"participant {person.people[0]} answered no trials.")
    refuse_if_too_many(len(person.rows), 1, COST)
    problem = problem_named(experiment, person, variant, {})
    optimum = best(problem, person.rows)
    fit = fit_from_optimum(optimum, person.people[0], intervals=True, with_evidence=True)
    profiles = {}
    for index, name in enumerate(problem.names):
        on_progress.get()(index + 1, len(problem.names) + 1)
        profiles[name] = _profile(optimum, fit, index)
    rivals = problems(experiment, person, [ALL_VARIANTS], {}, prior=False)
    scores = [scored(best(rival, person.rows)) for rival in rivals]
    return PersonFit(
        fit=fit,
        profiles=profiles,
        standings=standings([rival.name for rival in rivals], np.array([scores])),
        conflicts=conflicts(problem, person, [fit.values], compared=True),
        bounds_and_priors=bounds_and_priors(problem),
    )


def _profile(optimum: Optimum, fit: Fit, index: int) -> tuple[Array, Array]:
    problem = optimum.problem
    parameter = problem.free[index]
    grid, worse = optimum.profile_of(index, around=fit.intervals[parameter.name])
    values = problem.value(parameter, grid)
    if size := problem.sizes.get(parameter.name):
        estimate = fit.values[parameter.name]
        reach = max(SIZES_SHOWN * size.scale, 1.5 * abs(estimate - size.centre))
        is_near = np.abs(values - size.centre) <= reach
        return values[is_near], worse[is_near]
    return values, worse
