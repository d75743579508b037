"""This module gives each person's log likelihood at each draw, for leave-one-out cross-validation.

Leaving a person out removes all that is known about their own z. So a likelihood that is given
their z makes importance sampling fail, and z is integrated out (Merkle, Furr & Rabe-Hesketh 2019):

    log ∫ p(choices of i | z) · Normal(z | μ + b·x_i, σ) dz,  at each draw of μ, b and σ.

Each integral is a mean of importance weights, in which one point is the z that the chain itself had
at that draw. Then 1 ÷ the mean is unbiased for 1 ÷ the integral, which is what leave-one-out takes
the mean of. So few points are enough, and a poor proposal adds noise but no bias to that.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import in_parallel
from reward_lab.engine.inference.group.design import ABSENT, Cohort
from reward_lab.engine.inference.group.hierarchy import links
from reward_lab.engine.inference.group.layout import CHAINS, MEAN, SLOPE, SPREAD
from reward_lab.engine.inference.group.likelihood import Likelihood
from reward_lab.engine.inference.group.paired import Pairing
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.people.problem import Problem

POINTS_FOR_A_PERSON = 100_000  # over all the draws, if that is within the next two limits
FEWEST_POINTS, MOST_POINTS = 8, 64  # for one draw
GROUP_SHARE = 0.2  # of the points come from the group's distribution, which bounds every weight


def log_likelihoods(fit: GroupFit, problem: Problem, data: Dataset, jobs: int | None) -> Array:
    """Return [chain, draw, person], with the people in the order of the design's cohorts."""
    linked = links(problem)

    def of_cohort(cohort: Cohort, states: Sequence[Array]) -> list[Array]:
        z, group, *shares = states
        by_person = z.reshape(*z.shape[:2], -1, CHAINS)
        # From here on, the first axis has every chain's draws.
        group, *shares = (_chains_first(one) for one in (group, *shares))

        def of_person(person: int) -> Array:
            visits = cohort.visits[person]
            own = Likelihood(problem, linked, data.picked(visits[visits != ABSENT]))
            return integrated(
                Pairing(linked, visits[None]).likelihood(own),
                z=_chains_first(by_person[:, :, person]),
                means=group[:, MEAN] + cohort.covariates[person] @ group[:, SLOPE:SPREAD],
                spreads=group[:, SPREAD],
                shares=shares,
                rng=np.random.default_rng([problem.experiment.seed, int(visits.max())]),
            )

        count = len(cohort.visits)
        return list(in_parallel(of_person, range(count), count, jobs))

    cohorts = zip(fit.design.cohorts, fit.states, strict=True)
    people = [one for cohort, states in cohorts for one in of_cohort(cohort, states())]
    return np.array(people).T.reshape(CHAINS, -1, len(people))


def _chains_first(draws: Array) -> Array:
    """Return [draw, ..., chain] as [chain and then draw, ...]."""
    return np.moveaxis(draws, -1, 0).reshape(CHAINS * len(draws), *draws.shape[1:-1]).astype(float)


def integrated(
    log_likelihood: Callable[[Array], Array],
    z: Array,
    means: Array,
    spreads: Array,
    shares: Sequence[Array],
    rng: np.random.Generator,
) -> Array:
    """Return one person's log likelihood under each draw of their group.

    `z`, `means` and `spreads` are [draw, parameter], and `z` ends with any whole numbers, whose
    `shares` are each [draw, level]. `log_likelihood` takes [parameter, column].
    """
    draws, size = means.shape
    points = min(max(POINTS_FOR_A_PERSON // draws, FEWEST_POINTS), MOST_POINTS)
    own_u = (z[:, :size] - means) / spreads
    # In u = (z − mean) ÷ σ, the group is standard normal, and the posterior has a precision R Rᵀ.
    curvature, linear = _quadratic(z[:, :size], means, spreads)
    precision = np.eye(size) + curvature * spreads[:, :, None] * spreads[:, None]
    inverse_root = np.linalg.inv(np.linalg.cholesky(precision))
    pull = inverse_root @ (spreads * (linear - means @ curvature))[..., None]
    centre = inverse_root.swapaxes(1, 2) @ pull

    normals = rng.standard_normal((draws, size, points))
    from_group = rng.random((draws, 1, points)) < GROUP_SHARE
    u = np.where(from_group, normals, centre + inverse_root.swapaxes(1, 2) @ normals)
    u[..., 0] = own_u
    log_group = -0.5 * (u**2).sum(axis=1)
    log_own = -0.5 * ((u - centre) * (precision @ (u - centre))).sum(axis=1)
    log_own -= np.log(inverse_root.diagonal(axis1=1, axis2=2)).sum(axis=1, keepdims=True)
    log_proposal = np.logaddexp(
        math.log(GROUP_SHARE) + log_group, math.log(1 - GROUP_SHARE) + log_own
    )

    rows = list((means[..., None] + spreads[..., None] * u).swapaxes(0, 1))
    for own_level, share in zip(z[:, size:].T, shares, strict=True):
        levels = (rng.random((draws, points, 1)) > share.cumsum(axis=1)[:, None, :-1]).sum(axis=2)
        levels[:, 0] = own_level  # the others come from the group, so they need no weight
        rows.append(levels)
    heights = log_likelihood(np.array(rows, float).reshape(len(rows), -1)).reshape(draws, points)
    logs = np.nan_to_num(heights, nan=-np.inf, neginf=-np.inf) + log_group - log_proposal
    return np.asarray(np.logaddexp.reduce(logs, axis=1) - math.log(points))


def _quadratic(z: Array, means: Array, spreads: Array) -> tuple[Array, Array]:
    """Return C and l such that the log likelihood is about l·z − z·C·z / 2.

    That is what turns the group's distribution into the mean and covariance of the person's draws.
    """
    centre, prior_mean = z.mean(axis=0), means.mean(axis=0)
    prior_sd = np.sqrt((spreads**2).mean(axis=0) + means.var(axis=0))
    scores = (z - centre) / prior_sd
    variances, axes = np.linalg.eigh(scores.T @ scores / len(z))
    added = (1 / variances.clip(1e-9) - 1).clip(0)
    curvature = (axes * added) @ axes.T / np.outer(prior_sd, prior_sd)
    return curvature, curvature @ centre + (centre - prior_mean) / prior_sd**2
