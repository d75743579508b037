"""`log_predictive` says how well a model predicts each person from the other people.

Each free parameter is normal in the group, on its link's scale: z ~ Normal(μ, σ). Person i scores

    log ∫ p(choices of i | z) · Normal(z | μ₋ᵢ, σ₋ᵢ) dz

where μ₋ᵢ and σ₋ᵢ are fitted to everyone else. This is leave-one-out cross-validation (Stone 1977)
of an empirical Bayes model. The people supply the distribution that the likelihood is averaged
over, so the score judges a model's equations and not its priors.

The integrals are found by adaptive importance sampling, and μ and σ by Newton's method.
"""

import copy
import functools
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.core.work import on_pause
from reward_lab.engine.inference.group.hierarchy import PLAIN, Link, links
from reward_lab.engine.inference.people.problem import Problem

FEWEST_PEOPLE = 8  # fewer say too little about a group's distribution
MOST_PEOPLE = 2_000  # more are scored in batches, which bounds the memory


class Effort(NamedTuple):
    draws: int  # for each person
    effective: int  # how many of those must count
    most_steps: int  # of Newton's method
    small_gain: float  # in log likelihood; a step that gains less is the last


ROUGH = Effort(draws=256, effective=70, most_steps=30, small_gain=0.5)
FINAL = Effort(draws=1024, effective=350, most_steps=8, small_gain=0.1)
MOST_DRAWS = 4096
MOST_ADAPTATIONS = 10
GROUP_SHARE = 0.25  # of the draws come from the group's distribution, which bounds every weight
WIDENING = 1.25  # of both parts of the proposal, so that they cover the posterior's tails

NORMAL_IQR = 1.35  # the interquartile range of a normal distribution, in standard deviations
LONGEST_STEP = 1.0  # for μ in units of σ, and for log σ; the draws cover little beyond it
FARTHEST_START = 2.5  # from the median person, on a probit or log scale
LARGE_INFLUENCE = 0.7  # a score that falls by more, when its person is left out, is checked
STEP_LENGTHS = (0.5, 0.75, 1, 1.4, 2)  # as multiples of Newton's step
LEAST_CURVATURE = 1.0  # stands in where the people say nothing about μ or σ
DAMPINGS = (LEAST_CURVATURE, 5, 25, 125)  # each is tried as the least curvature


@dataclass(frozen=True, eq=False)
class GroupDistribution:
    """μ and σ, each with one entry for each free parameter."""

    mean: Array
    spread: Array

    def standardised(self, z: Array) -> Array:
        return np.asarray((z - self.mean[:, None]) / self.spread[:, None])

    @functools.cached_property
    def weights_of_powers(self) -> Array:
        """The weights of z, z² and 1 in the log density, without the factors of 2π."""
        precision = self.spread**-2
        constant = -precision @ self.mean**2 / 2 - np.log(self.spread).sum()
        return np.concatenate([precision * self.mean, -precision / 2, [constant]])

    @functools.cached_property
    def widened(self) -> "GroupDistribution":
        return GroupDistribution(self.mean, WIDENING * self.spread)

    def moved(self, step: Array) -> "GroupDistribution":
        """A step holds the changes of μ in units of σ, and then the changes of log σ."""
        mean_step, spread_step = step.reshape(2, -1)
        return GroupDistribution(
            self.mean + self.spread * mean_step, self.spread * np.exp(spread_step)
        )


def log_predictive(problem: Problem, data: Dataset, estimates: Sequence[Values | None]) -> Array:
    """Return each person's score. `estimates` are their own best fits, where the draws start.

    The score is NaN for someone with no estimates, and for everyone if too few have them.
    """
    scores = np.full(len(data.people), math.nan)
    fitted = {person: values for person, values in enumerate(estimates) if values is not None}
    if len(fitted) < FEWEST_PEOPLE:
        return scores
    linked = _continuous_links(problem)
    # The order of the people in the file must not matter.
    order = sorted(fitted, key=lambda person: _seed(data.rows_of(person)))
    for batch in np.array_split(order, math.ceil(len(order) / MOST_PEOPLE)):
        starts = _starting_z(linked, [fitted[person] for person in batch])
        people = [
            PersonIntegral(problem, linked, data.rows_of(person), start)
            for person, start in zip(batch, starts, strict=True)
        ]
        with np.errstate(all="ignore"):  # a draw at which the equations fail gets no weight
            scores[batch] = _left_out_scores(people, linked)
    return scores


def _continuous_links(problem: Problem) -> list[Link]:
    """A whole number is a normal variable that is rounded, and kept within its bounds."""
    continuous = tuple(parameter for parameter in problem.free if not parameter.integer)
    linked = links(replace(problem, free=continuous))
    for parameter in problem.free:
        if parameter.integer:
            low, high = problem.bounds[parameter.name]
            linked.append(Link(parameter.name, PLAIN, 0, 1, (low + high) / 2, (high - low) / 2))
    return linked


def _seed(rows: Array) -> int:
    """The seed comes from the choices, so that people's errors are independent and cancel."""
    return zlib.crc32(rows["action"].tobytes())


class PersonIntegral:
    """One person's likelihood at many draws of z, which can be weighted for any nearby group.

    The proposal is a defensive mixture (Hesterberg 1995) of the group's distribution and a normal
    distribution that is fitted to this person's posterior.
    """

    def __init__(self, problem: Problem, linked: Sequence[Link], rows: Array, start: Array) -> None:
        self._problem, self._links, self._rows, self.start = problem, linked, rows, start
        self._rng = np.random.default_rng(_seed(rows))
        self._z = np.zeros((len(linked), 0))  # [parameter, draw]
        self._powers = np.zeros((2 * len(linked) + 1, 0))  # z, z² and 1
        self._latest: tuple[GroupDistribution, Array, float] | None = None
        self._log_ratios = np.zeros(0)  # the log of likelihood ÷ proposal, at each draw
        self.is_possible = False  # whether the person's choices are possible at any of the draws

    def log_likelihood(self, z: Array) -> Array:
        problem = self._problem
        free = {link.name: link.value(row) for link, row in zip(self._links, z, strict=True)}
        for parameter in problem.free:
            if parameter.integer:
                low, high = problem.bounds[parameter.name]
                free[parameter.name] = free[parameter.name].round().clip(low, high)
        thetas = np.empty((len(problem.model.parameters), z.shape[1]))
        for row, parameter in zip(thetas, problem.model.parameters, strict=True):
            leader = problem.variant.tied.get(parameter.name, parameter.name)
            row[:] = free.get(leader, problem.values[leader])
        return -problem.model.nll(self._rows, thetas)

    def cover(self, group: GroupDistribution, effort: Effort) -> None:
        """Draw again if the group has moved so far that too few of the draws are effective."""
        if not self._is_covered(group, effort):
            self.redraw(group, effort)

    def redraw(self, group: GroupDistribution, effort: Effort) -> None:
        """Draw again, and refit the proposal until enough of the draws are effective."""
        draws = effort.draws
        for attempt in range(MOST_ADAPTATIONS):
            on_pause.get()()
            self._draw(group, draws, *self._proposal(group))
            if self._is_covered(group, effort):
                return
            if attempt % 2:
                draws = min(2 * draws, MOST_DRAWS)

    def _is_covered(self, group: GroupDistribution, effort: Effort) -> bool:
        return _effective_size(self._weights(group)) >= effort.effective

    def log_marginal(self, group: GroupDistribution) -> float:
        """Return the log of the likelihood averaged over the group's distribution."""
        return self._weighed(group)[1]

    def log_marginals(self, groups: Sequence[GroupDistribution]) -> Array:
        """Return `log_marginal` for each of several groups, in less time."""
        return self._weighed_by(np.array([group.weights_of_powers for group in groups]))[1]

    def derivatives(self, group: GroupDistribution) -> tuple[Array, Array]:
        """Return the gradient and the negated Hessian of `log_marginal`, for a step of the group.

        With u = (z − μ) ÷ σ, the gradient is the posterior mean of t = (u, u² − 1). By the
        identity of Louis (1982), the negated Hessian is the posterior mean of
        [[1, 2u], [2u, 2u²]] less the posterior covariance of t.
        """
        weights, u = self._weights(group), group.standardised(self._z)
        terms = np.vstack([u, u * u - 1])
        gradient = terms @ weights
        curvature = np.outer(gradient, gradient) - (terms * weights) @ terms.T
        of_mean, of_spread = gradient.reshape(2, -1)
        diagonals = np.einsum("ajbj->abj", curvature.reshape(2, len(u), 2, len(u)))  # a view
        diagonals += [[np.ones(len(u)), 2 * of_mean], [2 * of_mean, 2 * (of_spread + 1)]]
        return gradient, curvature

    def _weights(self, group: GroupDistribution) -> Array:
        return self._weighed(group)[0]

    def _weighed(self, group: GroupDistribution) -> tuple[Array, float]:
        """Return the draws' weights, and the log marginal. The latest are kept, as they recur."""
        if self._latest is None or self._latest[0] is not group:
            weights, log_marginals = self._weighed_by(group.weights_of_powers[None])
            self._latest = group, weights[0] / weights.sum(), float(log_marginals[0])
        return self._latest[1:]

    def _weighed_by(self, weights_of_powers: Array) -> tuple[Array, Array]:
        logs = weights_of_powers @ self._powers + self._log_ratios
        tops = logs.max(axis=1)
        weights = np.exp(logs - tops[:, None])
        return weights, tops + np.log(weights.sum(axis=1) / len(self._log_ratios))

    def _proposal(self, group: GroupDistribution) -> tuple[Array, Array]:
        """Return the posterior's mean, and a root of its covariance, from the last draws."""
        if not self.is_possible:  # there are no draws yet, or none of use
            return self.start, np.diag(group.spread / 2)
        weights = self._weights(group)
        enough = min(4 * len(self.start) + 4, np.count_nonzero(weights) / 2)
        while _effective_size(weights) < enough:  # too few draws count, so go part of the way
            weights = weights**0.6
        weights = weights / weights.sum()
        mean = self._z @ weights
        apart = self._z - mean[:, None]
        covariance = (apart * weights) @ apart.T + np.diag(1e-8 * group.spread**2)
        return mean, WIDENING * np.linalg.cholesky(covariance)

    def _draw(self, group: GroupDistribution, draws: int, mean: Array, root: Array) -> None:
        from_group = round(GROUP_SHARE * draws)
        group = group.widened
        z = _even_normals(len(mean), draws, self._rng)
        z[:, :from_group] = group.mean[:, None] + group.spread[:, None] * z[:, :from_group]
        z[:, from_group:] = mean[:, None] + root @ z[:, from_group:]
        scores = np.linalg.inv(root) @ (z - mean[:, None])
        own_density = -0.5 * np.einsum("ps,ps->s", scores, scores) - np.log(root.diagonal()).sum()
        self._powers, self._latest = np.concatenate([z, z * z, np.ones((1, draws))]), None
        group_density = group.weights_of_powers @ self._powers
        top = np.maximum(group_density, own_density)  # np.logaddexp is several times slower
        mixed = GROUP_SHARE * np.exp(group_density - top) + (1 - GROUP_SHARE) * np.exp(
            own_density - top
        )
        log_proposal = top + np.log(mixed)
        self._z, self._log_ratios = z, self.log_likelihood(z) - log_proposal
        self.is_possible = bool(np.isfinite(self._log_ratios).any())


def _starting_z(linked: Sequence[Link], estimates: Sequence[Values]) -> Array:
    """Return z as [person, parameter].

    An estimate at the end of its range has an infinite z, so it starts nearer to the others.
    """
    starts = np.empty((len(estimates), len(linked)))
    for column, link in zip(starts.T, linked, strict=True):
        column[:] = link.z(np.array([values[link.name] for values in estimates]))
        if link.kind != PLAIN:
            finite = column[np.isfinite(column)]
            middle = np.median(finite) if len(finite) else link.m
            column[:] = column.clip(middle - FARTHEST_START, middle + FARTHEST_START)
    return starts


def _even_normals(dimensions: int, count: int, rng: np.random.Generator) -> Array:
    """Return standard normal columns that are spread more evenly than random ones.

    They come from a Kronecker sequence with a random shift (Cranley & Patterson 1976). Its strides
    are the powers of the generalised golden ratio, the root of x^(dimensions + 1) = x + 1.
    """
    from scipy.special import ndtri

    points = rng.random((dimensions, 1)) + _kronecker_sequence(dimensions, count // 2)
    normals = np.empty((dimensions, count))
    normals[:, ::2] = ndtri(points - np.floor(points))
    normals[:, 1::2] = -normals[:, ::2]
    return normals


@functools.lru_cache(32)
def _kronecker_sequence(dimensions: int, count: int) -> Array:
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (dimensions + 1))
    return np.outer(ratio ** -np.arange(1.0, dimensions + 1), np.arange(count))


def _effective_size(weights: Array) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))


def _left_out_scores(people: Sequence[PersonIntegral], linked: Sequence[Link]) -> list[float]:
    """Score each person under the group without them, which is one Newton step from the whole.

    For someone who moves the group far, the length of that step is fitted to the others.
    """
    if not linked:
        return [float(person.log_likelihood(np.zeros((0, 1)))[0]) for person in people]
    group = _fitted_group(people, linked)
    _, curvature = _total_derivatives(people, linked, group)

    def score(person: PersonIntegral) -> float:
        own_gradient, own_curvature = person.derivatives(group)
        step = _newton_step(-own_gradient, curvature - own_curvature)
        without = group.moved(step)
        if person.log_marginal(group) - person.log_marginal(without) > LARGE_INFLUENCE:
            others = [other for other in people if other is not person]
            candidates = [group.moved(length * step) for length in STEP_LENGTHS]
            without = candidates[_objectives(others, linked, candidates).argmax()]
        person = copy.copy(person)  # the old draws are still needed, to score the others
        person.cover(without, FINAL)
        return person.log_marginal(without)

    return [score(person) if person.is_possible else math.nan for person in people]


def _fitted_group(people: Sequence[PersonIntegral], linked: Sequence[Link]) -> GroupDistribution:
    """Return the μ and σ under which everyone's choices are most likely."""
    starts = np.array([person.start for person in people])
    low, middle, high = np.quantile(starts, (0.25, 0.5, 0.75), axis=0)
    scales = np.array([link.s for link in linked])
    group = GroupDistribution(middle, np.where(high > low, (high - low) / NORMAL_IQR, scales))
    for effort in ROUGH, FINAL:
        for person in people:
            person.redraw(group, effort)
        for _ in range(effort.most_steps):
            group, gain = _improved(people, linked, group)
            for person in people:
                person.cover(group, effort)
            if gain < effort.small_gain:
                break
    return group


def _improved(
    people: Sequence[PersonIntegral], linked: Sequence[Link], group: GroupDistribution
) -> tuple[GroupDistribution, float]:
    """Take the best of several Newton steps, damped as by Levenberg and Marquardt.

    Return the new group, and what it gains.
    """
    gradient, curvature = _total_derivatives(people, linked, group)
    steps = [_newton_step(gradient, curvature, least) for least in DAMPINGS]
    candidates = [group, *map(group.moved, steps)]
    values = _objectives(people, linked, candidates)
    return candidates[values.argmax()], float(values.max() - values[0])


def _objectives(
    people: Sequence[PersonIntegral], linked: Sequence[Link], groups: Sequence[GroupDistribution]
) -> Array:
    on_pause.get()()
    priors = np.array([_weak_prior(linked, group)[0] for group in groups])
    return sum((person.log_marginals(groups) for person in people if person.is_possible), priors)


def _total_derivatives(
    people: Sequence[PersonIntegral], linked: Sequence[Link], group: GroupDistribution
) -> tuple[Array, Array]:
    _, gradient, curvature = _weak_prior(linked, group)
    for person in people:
        if person.is_possible:
            own_gradient, own_curvature = person.derivatives(group)
            gradient += own_gradient
            curvature += own_curvature
    return gradient, curvature


def _weak_prior(linked: Sequence[Link], group: GroupDistribution) -> tuple[float, Array, Array]:
    """Return the log density of (μ, log σ), its gradient, and a positive curvature.

    μ is Cauchy(m, s) and σ is half-Cauchy(s). They keep μ finite and σ above 0 where the people
    say nothing. Their pull is bounded, so they cannot outweigh the people, and they are no part of
    the score.
    """
    centres, scales = np.array([(link.m, link.s) for link in linked]).T
    offset, ratio = (group.mean - centres) / scales, group.spread / scales
    log_density = (np.log(ratio) - np.log1p(ratio**2) - np.log1p(offset**2)).sum()
    gradient = [-2 * offset * ratio / (1 + offset**2), (1 - ratio**2) / (1 + ratio**2)]
    curvature = [2 * ratio**2 / (1 + offset**2), (2 * ratio / (1 + ratio**2)) ** 2]
    return float(log_density), np.concatenate(gradient), np.diag(np.concatenate(curvature))


def _newton_step(gradient: Array, curvature: Array, least: float = LEAST_CURVATURE) -> Array:
    """Return a step that goes uphill even at a saddle, and is no longer than LONGEST_STEP."""
    sizes, directions = np.linalg.eigh(curvature)
    along = directions.T @ gradient / np.maximum(np.abs(sizes), least)
    return np.asarray(directions @ along.clip(-LONGEST_STEP, LONGEST_STEP))
