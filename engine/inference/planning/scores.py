"""This module finds what each simulated person tells a group fit about the group's means.

With u = (z − μ) ÷ σ, a person's score for μ is the posterior mean of u, and their information is
1 less its posterior covariance (Louis 1982). The group is the one that has no effect in it, and
that is as wide as the whole sample. The posteriors come from adaptive importance sampling.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import on_pause
from reward_lab.engine.inference.group.hierarchy import PLAIN, PROBIT, WHOLE, Link, links
from reward_lab.engine.inference.group.likelihood import Likelihood
from reward_lab.engine.inference.group.paired import Pairing
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.planning.sample import Effect, Sample

DRAWS, FINAL_DRAWS = 96, 192  # for each person: in a round of adapting, and in a half of the result
PILOT_PEOPLE = 200  # on whom the noise of measurement is first found
FEWEST_ROUNDS, MOST_ROUNDS = 2, 8
ENOUGH_EFFECTIVE = 0.25  # of the median person's draws, which ends the adapting
WIDENING = 1.15  # of each proposal, so that it covers the posterior's tails
FARTHEST_Z = 2.5  # from the middle of a probit or log scale, where a range's end is at infinity
LEAST_SPREAD = 0.1  # in prior scales
# Where people hardly differ, a study of the usual size still finds a σ or τ of about this share of
# the noise in one person's estimate. Its prior keeps it to about that share of its scale.
SPREAD_IN_NOISE, SPREAD_IN_PRIOR = 0.45, 0.6


class Scores(NamedTuple):
    """Each person's part in the test. Between groups, a person stands for one in each group.

    The columns are the parameters' means, or within people the means of their differences.
    """

    shift: Array  # [person, column]: its mean is how far the effect moves the mean score
    halves: Array  # [half, person, group, column]: two independent estimates of each score
    information: Array  # [person, column, column]
    spreads: Array  # [column]: σ on the link's scale, which is the unit of the three above
    prior_scales: Array  # [column]: each link's s
    target: int  # the column of the effect
    true_spread: float  # of the target on the link's scale, within a group


class _Group(NamedTuple):
    """The group under which the scores are found. Its rows are those of a `Pairing`."""

    means: Array
    spreads: Array
    tested: list[int]  # the rows whose means are compared


def scores_of(problem: Problem, effect: Effect, sample: Sample, rng: np.random.Generator) -> Scores:
    """Return the scores of the sample's people, in the fit that the study would use."""
    linked, people = links(problem), len(sample.log_ratios)
    visits = np.arange(2 * people).reshape(-1, 2 if effect.within else 1)
    pairing = Pairing(linked, visits)
    of_visits = np.array([finite_z(link, sample.values[link.name].ravel()) for link in linked])
    true_z = pairing.of_people(of_visits)
    scales = np.array([one.levels / 2 if one.kind == WHOLE else one.s for one in pairing.links])

    def posteriors(group: _Group, count: int) -> tuple[Array, Array]:
        """Return the scores and the information of the first `count` rows of `visits`."""
        data = sample.data.between(0, visits[:count].size)
        likelihood = Pairing(linked, visits[:count]).likelihood(Likelihood(problem, linked, data))

        def log_likelihood(u: Array) -> Array:
            by_row = u.transpose(1, 0, 2).reshape(len(scales), -1)
            z = group.means[:, None] + group.spreads[:, None] * by_row
            return likelihood(_rounded(pairing.links, z)).reshape(count, -1)

        halves, covariances = _posteriors(log_likelihood, count, len(scales), rng)
        rows = group.tested
        return halves[..., rows], np.eye(len(rows)) - covariances[:, rows][:, :, rows]

    pilot = _first_group(pairing, true_z, scales, effect.within)
    rows, spreads = pilot.tested, pilot.spreads.copy()
    reliability = posteriors(pilot, PILOT_PEOPLE)[1].mean(axis=0).diagonal().clip(1e-3, 1 - 1e-3)
    noise = spreads[rows] * np.sqrt(1 / reliability - 1)
    least = np.minimum(SPREAD_IN_NOISE * noise, SPREAD_IN_PRIOR * scales[rows])
    spreads[rows] = np.maximum(true_z[rows].std(axis=1), least)

    halves, information = posteriors(pilot._replace(spreads=spreads), len(visits))
    halves = halves.reshape(2, people, -1, len(rows))
    target = [link.name for link in linked].index(effect.parameter.name)
    true_z = true_z[rows].reshape(len(rows), people, -1)
    return Scores(
        shift=_shifts(halves.mean(axis=0), sample.log_ratios, true_z.mean(axis=2)),
        halves=halves,
        information=information.reshape(people, -1, len(rows), len(rows)).mean(axis=1),
        spreads=spreads[rows],
        prior_scales=scales[rows],
        target=target,
        true_spread=float(np.sqrt(true_z[target].var(axis=0).mean())),
    )


def _first_group(pairing: Pairing, true_z: Array, scales: Array, within: bool) -> _Group:
    """Return a group that is as wide as the true values, and has no effect in it."""
    means, spreads = true_z.mean(axis=1), np.maximum(true_z.std(axis=1), LEAST_SPREAD * scales)
    if not within:
        return _Group(means, spreads, tested=list(range(len(means))))
    continuous = [link for link in pairing.visit_links if link.kind != WHOLE]
    levels, differences = np.transpose([pairing.rows_of(link.name) for link in continuous])
    means[differences] = 0
    spreads[differences] = np.maximum(spreads[differences], spreads[levels] / 2)
    return _Group(means, spreads, tested=differences.tolist())


def finite_z(link: Link, values: Array) -> Array:
    """Return the values on the link's scale. One at the end of its range comes a little way in."""
    z = link.z(values)
    if link.kind in (PLAIN, WHOLE):
        return z
    middle = 0 if link.kind == PROBIT else np.median(z)
    return np.asarray(z.clip(middle - FARTHEST_Z, middle + FARTHEST_Z))


def _rounded(linked: Sequence[Link], z: Array) -> Array:
    """Here a whole number is a normal variable that is rounded, and kept within its levels."""
    for link, row in zip(linked, z, strict=True):
        if link.kind == WHOLE:
            row[:] = row.round().clip(0, link.levels - 1)
    return z


def _shifts(scores: Array, log_ratios: Array, true_z: Array) -> Array:
    """Return an estimate, from each person, of how far the effect moves the mean score.

    `scores` are [person, group, column]. Subtracting two groups' mean scores would lose a small
    effect in the noise. So each score is weighted by P(effect) − P(no effect) given the choices,
    which is tanh(log likelihood ratio ÷ 2). That has the same mean, and shrinks with the effect.
    """
    if scores.shape[1] == 1:  # within people, the rival is that the first visit had the effect
        return np.asarray(scores[:, 0] * np.tanh(np.diff(log_ratios) / 2))
    # The weights sum to 0 for any true values, so what those predict of a score is only noise.
    predictors = np.column_stack([np.ones(len(scores)), true_z.T])
    predicted = predictors @ np.linalg.lstsq(predictors, scores.mean(axis=1), rcond=None)[0]
    return np.asarray(((scores - predicted[:, None]) * np.tanh(log_ratios / 2)[..., None]).sum(1))


def _posteriors(
    log_likelihood: Callable[[Array], Array], people: int, size: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return two independent estimates of each person's mean u, and their covariances.

    The prior of u is standard normal, and `log_likelihood` takes u as [person, row, draw]. The
    product of the two estimates is free of the sampling error that either's square would have.
    """
    mean, root = np.zeros((people, size, 1)), np.tile(np.eye(size), (people, 1, 1))

    def weighted_draws(count: int) -> tuple[Array, Array]:
        on_pause.get()()
        normals = rng.standard_normal((people, size, count // 2))
        normals = np.concatenate([normals, -normals], axis=2)
        u = mean + root @ normals
        logs = log_likelihood(u) + 0.5 * ((normals**2).sum(axis=1) - (u**2).sum(axis=1))
        logs = np.nan_to_num(logs, nan=-1e300, neginf=-1e300)  # where the equations fail
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        return u, (weights / weights.sum(axis=1, keepdims=True))[:, None]

    for turn in range(1, MOST_ROUNDS + 1):
        u, weights = weighted_draws(DRAWS)
        is_adapted = np.median(_effective(weights)) > ENOUGH_EFFECTIVE * DRAWS
        mean, root = _proposal(u, weights)
        if is_adapted and turn >= FEWEST_ROUNDS:
            break
    halves = [weighted_draws(FINAL_DRAWS) for _ in range(2)]
    first, second = ((u * weights).sum(axis=2, keepdims=True) for u, weights in halves)
    squares = np.mean([(u * weights) @ u.swapaxes(1, 2) for u, weights in halves], axis=0)
    products = first @ second.swapaxes(1, 2)
    return np.array([first, second])[..., 0], squares - (products + products.swapaxes(1, 2)) / 2


def _effective(weights: Array) -> Array:
    return np.asarray(1 / (weights**2).sum(axis=2, keepdims=True))


def _proposal(u: Array, weights: Array) -> tuple[Array, Array]:
    """Return each person's mean, and a root of their covariance, from their weighted draws."""
    size = u.shape[1]
    for _ in range(MOST_ROUNDS):  # where too few draws count, go only part of the way
        weights = np.where(_effective(weights) < size + 4, weights**0.6, weights)
        weights /= weights.sum(axis=2, keepdims=True)
    mean, effective = (u * weights).sum(axis=2, keepdims=True), _effective(weights)
    own = ((u - mean) * weights) @ (u - mean).swapaxes(1, 2)
    # Few draws say little about a covariance, so each leans on the mean of everyone's.
    leaning = 3 * size / (3 * size + effective)
    covariance = (1 - leaning) * own + leaning * own.mean(axis=0)
    return mean, WIDENING * np.linalg.cholesky(covariance)
