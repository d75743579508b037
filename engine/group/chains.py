"""Markov chains on one group's posterior. Every move is exact, by the Metropolis-Hastings rule."""

from collections.abc import Sequence

import numpy as np

from reward_lab.engine.group import kernels, tuning
from reward_lab.engine.group.hierarchy import EXP, WHOLE, Link
from reward_lab.engine.group.kernels import CHAINS, MEAN, SLOPE, SPREAD
from reward_lab.engine.group.likelihood import Likelihood
from reward_lab.engine.numerics import Array

TAILS = 6  # degrees of freedom of the t distribution that proposals follow
FOCUSED_MOVES = 4  # in each sweep, shared among the parameters by `attention`


class Stride:
    """The sizes of one kind of move, which follow how often it is accepted."""

    def __init__(self, count: int, target: float, most: float) -> None:
        self.sizes, self._target, self._most = np.full(count, 0.5), target, most
        self._accepted, self._tries = np.zeros(count), 0

    def note(self, accepted: Array) -> None:
        self._accepted += accepted
        self._tries += 1

    def adapt(self) -> None:
        if self._tries:
            rates = self._accepted.reshape(-1, CHAINS).mean(axis=1) / self._tries
            self.sizes *= np.exp(2.5 * (rates - self._target)).repeat(CHAINS)
            self.sizes = self.sizes.clip(0.01, self._most)
        self._accepted[:], self._tries = 0, 0


class Chains:
    def __init__(
        self,
        links: Sequence[Link],
        likelihood: Likelihood,
        x: Array,
        starts: Array,
        rng: np.random.Generator,
    ) -> None:
        self.links, self._likelihood, self._x, self._rng = links, likelihood, x, rng
        self.size = size = sum(link.kind != WHOLE for link in links)
        self._priors = np.array([(link.m, link.s) for link in links[:size]], float).reshape(-1, 2)
        self.z, self.log_likelihood = starts, likelihood(starts)
        lanes = starts.shape[1]
        self.group = np.zeros((3, size, CHAINS))
        self.group[SPREAD] = self._priors[:, 1:] * rng.uniform(0.3, 1.5, (size, CHAINS))
        self._prior_means = np.zeros((3, size, 1))
        self._prior_means[MEAN] = self._priors[:, :1]
        self.shares = [np.full((link.levels, CHAINS), 1 / link.levels) for link in links[size:]]
        self._chain = np.arange(lanes) % CHAINS
        self._factor = np.zeros((size + 1, size, lanes))
        self._terms = [MEAN, SLOPE, SPREAD] if x.any() else [MEAN, SPREAD]
        self._person_stride = Stride(lanes, 0.3, 1)
        gains = sum(link.kind == EXP for link in links)
        self._ridge_strides = [Stride(lanes, 0.4, 3) for _ in range(gains)]
        self._slide_strides = [Stride(CHAINS, 0.4, 3) for _ in range(gains)]
        self._group_strides = [Stride(CHAINS, 0.3, 1) for _ in range(size)]
        self._ridges: list[tuning.Ridge] = []
        self._marginals: list[tuning.Marginal] = []
        self._past, self._prior = starts[None], kernels.log_prior(starts, self.group, x)
        self._by_level = [np.zeros((len(x), link.levels, size)) for link in links[size:]]
        self.attention = np.ones(len(links)) / len(links)
        # A first look at each likelihood's shape, in a small cloud around the start.
        draws = 4 + size**2 // 4
        cloud = starts.repeat(draws, axis=1)
        cloud[:size] += 0.1 * self._priors[:, 1:] * rng.standard_normal(cloud[:size].shape)
        by_person = cloud.reshape(len(links), len(x), -1).transpose(1, 2, 0)
        self._quadratic = tuning.quadratic(by_person, likelihood(cloud).reshape(len(x), -1), size)

    def tune(self, z: Array, log_likelihood: Array, groups: Array) -> None:
        """From earlier values of the attributes of those names, with draws as the first axis."""
        people, self._past = len(self._x), z
        by_person: Array = z.reshape(len(z), len(self.links), people, CHAINS).transpose(2, 0, 3, 1)
        heights = log_likelihood.reshape(len(z), people, CHAINS).transpose(1, 0, 2)
        by_person = by_person.reshape(people, -1, len(self.links))
        self._quadratic = tuning.quadratic(by_person, heights.reshape(people, -1), self.size)
        self._by_level = tuning.means_by_level(by_person, self.links, self.size)
        self._ridges = tuning.ridges(self.links, self.z, self._likelihood)
        self._marginals = [tuning.marginal(groups[:, self._terms, j]) for j in range(self.size)]

    def adapt(self) -> None:
        for stride in (
            self._person_stride,
            *self._ridge_strides,
            *self._slide_strides,
            *self._group_strides,
        ):
            stride.adapt()

    def sweep(self, count: int) -> None:
        self._draw_group()
        volume = kernels.factorise(*self._quadratic, self.group, self._x, self._factor)
        scores = np.empty((self.size, len(volume)))
        kernels.standardise(self._factor, self.z, scores)
        self._prior = kernels.log_prior(self.z, self.group, self._x)
        self._move_people(scores)
        marks = (self._rng.random() + np.arange(FOCUSED_MOVES)) / FOCUSED_MOVES
        picks = self.attention.cumsum()[:-1].searchsorted(marks).tolist()
        for j in picks:
            if j < len(self._marginals):
                volume = self._move_group(j, scores, volume)
        for j in picks:
            if j >= self.size:
                self._change_level(j)
        if (j := picks[count % FOCUSED_MOVES]) < self.size:
            self._redraw(j)
        if count % 2:
            self._leap()
        for ridge, stride in zip(self._ridges, self._ridge_strides, strict=False):
            if count % 2 == 0:
                self._slide_people(ridge, stride)
        for ridge, stride in zip(self._ridges, self._slide_strides, strict=False):
            if self._rng.random() < 3 * self.attention[ridge.gain]:
                self._slide_group(ridge, stride)

    def _offer(self, z: Array, correction: Array | float) -> Array:
        """Each lane takes its new z or not."""
        likelihood = self._likelihood(z)
        prior = kernels.log_prior(z, self.group, self._x)
        gain = likelihood - self.log_likelihood + prior - self._prior + correction
        accepted: Array = gain > -self._rng.standard_exponential(len(gain))
        self._take(accepted, z, likelihood, prior)
        return accepted

    def _take(self, lanes: Array, z: Array, likelihood: Array, prior: Array) -> None:
        self.z = np.where(lanes, z, self.z)
        self.log_likelihood = np.where(lanes, likelihood, self.log_likelihood)
        self._prior = np.where(lanes, prior, self._prior)

    def _draw_group(self) -> None:
        rng, luck = self._rng, np.empty((4, self.size, CHAINS))
        rng.standard_normal(out=luck[:2])
        luck[2] = rng.chisquare(len(self._x) - 1, luck[2].shape)
        rng.standard_exponential(out=luck[3])
        kernels.gibbs(self.z, self._x, self._priors, luck, self.group)
        for place, shares in enumerate(self.shares):
            cells = self.z[self.size + place].astype(int) * CHAINS + self._chain
            counts = np.bincount(cells, minlength=shares.size).reshape(shares.shape)
            weights = rng.standard_gamma(1.0 + counts)
            self.shares[place] = weights / weights.sum(axis=0)

    def _step(self, scores: Array, sizes: Array) -> tuple[Array, Array]:
        """A step that leaves a standard t distribution as it is, and the correction for that."""
        freedom, before = TAILS + len(scores), TAILS + np.square(scores).sum(axis=0)
        moved = self._rng.standard_normal(scores.shape)
        moved *= sizes * np.sqrt(before / self._rng.chisquare(freedom, len(sizes)))
        moved += np.sqrt(1 - sizes**2) * scores
        return moved, freedom / 2 * np.log((TAILS + np.square(moved).sum(axis=0)) / before)

    def _move_people(self, scores: Array) -> None:
        """Each within the approximation to their own posterior."""
        (moved, correction), z = self._step(scores, self._person_stride.sizes), self.z.copy()
        kernels.restore(self._factor, moved, z)
        accepted = self._offer(z, correction)
        np.copyto(scores, moved, where=accepted)
        self._person_stride.note(accepted)

    def _move_group(self, j: int, scores: Array, volume: Array) -> Array:
        """Move one parameter's μ and σ, and carry each person along as far as their data allow."""
        (centre, root, inverse), stride = self._marginals[j], self._group_strides[j]
        old = self.group[self._terms, j]
        old[-1] **= 0.5
        before = inverse @ (old - centre)
        after, correction = self._step(before, stride.sizes)
        new = centre + root @ after
        correction += np.log(new[-1] / old[-1])
        new[-1] **= 2
        group, z = self.group.copy(), self.z.copy()
        group[self._terms, j] = new
        moved = kernels.factorise(*self._quadratic, group, self._x, self._factor)
        kernels.restore(self._factor, scores, z)
        accepted = self._offer_group(group, z, correction, np.log(moved / volume))
        stride.note(accepted)
        return np.where(accepted[self._chain], moved, volume)

    def _slide_people(self, ridge: tuning.Ridge, stride: Stride) -> None:
        steps = stride.sizes * self._rng.standard_normal(len(self._chain))
        z, stretch = tuning.slid(self.links, ridge, self.z, steps)
        stride.note(self._offer(z, stretch.sum(axis=0)))

    def _slide_group(self, ridge: tuning.Ridge, stride: Stride) -> None:
        """Move everyone, and their group, along the ridge that most of them have."""
        steps = stride.sizes * self._rng.standard_normal(CHAINS)
        shared = ridge._replace(offsets=ridge.offsets.mean(axis=1, keepdims=True) > 0.5)
        z, stretch = tuning.slid(self.links, shared, self.z, steps[self._chain])
        means, widening = tuning.slid(self.links, shared, self.group[MEAN], steps)
        group = self.group * np.exp(widening)
        group[MEAN] = means
        correction = len(self._terms) * widening.sum(axis=0)
        stride.note(self._offer_group(group, z, correction, stretch.sum(axis=0)))

    def _offer_group(self, group: Array, z: Array, correction: Array, stretch: Array) -> Array:
        """Each chain takes its new group, with everyone's new z, or none of it."""
        likelihood, prior = self._likelihood(z), kernels.log_prior(z, group, self._x)
        each = likelihood - self.log_likelihood + prior - self._prior + stretch
        before, after = self.group - self._prior_means, group - self._prior_means
        gain = ((before**2 - after**2) / self._priors[:, 1:] ** 2)[self._terms].sum(axis=(0, 1)) / 2
        gain += correction + each.reshape(-1, CHAINS).sum(axis=0)
        accepted: Array = gain > -self._rng.standard_exponential(CHAINS)
        self.group = np.where(accepted, group, self.group)
        self._take(accepted[self._chain], z, likelihood, prior)
        return accepted

    def _log_shares(self, z: Array) -> Array | float:
        levels = z[self.size :].astype(int)
        return sum(np.log(s[own, self._chain]) for s, own in zip(self.shares, levels, strict=True))

    def _redraw(self, j: int) -> None:
        """Offer everyone a fresh value of one parameter from the group."""
        z = self.z.copy()
        mean, slope, spread = self.group[:, j]
        expected = mean + slope * self._x[:, None]
        before = (z[j].reshape(-1, CHAINS) - expected) / spread
        after = self._rng.standard_normal(before.shape)
        z[j] = (expected + spread * after).ravel()
        self._offer(z, (after**2 - before**2).ravel() / 2)

    def _change_level(self, j: int) -> None:
        """A whole number moves by one, and the rest to where they usually are at its new value."""
        z, people = self.z.copy(), np.arange(len(self._chain)) // CHAINS
        z[j] = (z[j] + 2 * self._rng.integers(2, size=len(people)) - 1) % self.links[j].levels
        usual = self._by_level[j - self.size]
        z[: self.size] += (usual[people, z[j].astype(int)] - usual[people, self.z[j].astype(int)]).T
        self._offer(z, self._log_shares(z) - self._log_shares(self.z))

    def _leap(self) -> None:
        """Add the difference between two of a person's earlier draws, to cross between optima."""
        lanes = len(self._chain)
        when = self._rng.integers(len(self._past), size=(2, lanes))
        where = np.arange(lanes) - self._chain + self._rng.integers(CHAINS, size=(2, lanes))
        first, second = self._past[when, :, where]
        z = self.z + (first - second).T
        for place in range(self.size, len(z)):
            z[place] %= self.links[place].levels
        self._offer(z, self._log_shares(z) - self._log_shares(self.z))
