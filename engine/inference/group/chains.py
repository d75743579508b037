"""Markov chains on one group's posterior. Every move is exact, by the Metropolis-Hastings rule."""

from collections.abc import Sequence

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group import kernels, tuning
from reward_lab.engine.inference.group.hierarchy import EXP, WHOLE, Link
from reward_lab.engine.inference.group.kernels import CHAINS, MEAN, SPREAD, TAILS
from reward_lab.engine.inference.group.likelihood import Likelihood
from reward_lab.engine.inference.group.tuning import Ridge, Stride

FOCUSED_MOVES = 4  # in each sweep, shared among the parameters by `attention`
LIKELIHOOD, PRIOR = -2, -1  # the rows of a state that follow its z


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
        lanes = starts.shape[1]
        self._state = np.vstack([starts, likelihood(starts), np.zeros(lanes)])
        self.z, self.log_likelihood = self._state[:LIKELIHOOD], self._state[LIKELIHOOD]
        self.group = np.zeros((3, size, CHAINS))
        self.group[SPREAD] = self._priors[:, 1:] * rng.uniform(0.3, 1.5, (size, CHAINS))
        self.shares = [np.full((link.levels, CHAINS), 1 / link.levels) for link in links[size:]]
        self.attention = np.ones(len(links)) / len(links)
        self._person, self._chain = np.divmod(np.arange(lanes), CHAINS)
        self._terms = slice(None, None, 1 if x.any() else 2)  # with the slope, or without
        self._factor = np.zeros((size + 1, size, lanes))
        self._person_stride, self._person_moves = Stride(lanes, 0.3, 1), 1
        self._group_strides = [Stride(CHAINS, 0.3, 1) for _ in range(size)]
        self._ridge_strides = {
            place: (Stride(lanes, 0.4, 3), Stride(CHAINS, 0.4, 3))
            for place, link in enumerate(links)
            if link.kind == EXP
        }
        self._ridges: list[Ridge] = []
        self._marginals: list[tuning.Marginal] = []
        self._by_level = [np.zeros((len(x), link.levels, size)) for link in links[size:]]
        self._past = starts[None]
        # A first look at each likelihood's shape, in a small cloud around the start.
        cloud = starts.repeat(4 + size**2 // 4, axis=1)
        cloud[:size] += 0.1 * self._priors[:, 1:] * rng.standard_normal(cloud[:size].shape)
        by_person = cloud.reshape(len(links), len(x), -1).transpose(1, 2, 0)
        self._quadratic = tuning.quadratic(by_person, likelihood(cloud).reshape(len(x), -1), size)

    def tune(self, z: Array, log_likelihood: Array, groups: Array) -> None:
        """From earlier values of the attributes of those names, with draws as the first axis."""
        people, self._past = len(self._x), z
        by_person: Array = z.reshape(len(z), len(self.links), people, CHAINS).transpose(2, 0, 3, 1)
        by_person = by_person.reshape(people, -1, len(self.links))
        heights = log_likelihood.reshape(len(z), people, CHAINS).transpose(1, 0, 2)
        self._quadratic = tuning.quadratic(by_person, heights.reshape(people, -1), self.size)
        self._by_level = tuning.means_by_level(by_person, self.links, self.size)
        self._ridges = tuning.ridges(self.links, self.z, self._likelihood)
        self._marginals = [tuning.marginal(groups[:, self._terms, j]) for j in range(self.size)]

    def adapt(self) -> None:
        # The group can move only as fast as its people, so they get about one fresh draw a sweep.
        self._person_moves = round(0.9 / max(self._person_stride.renewal(), 0.225))
        ridges = (stride for pair in self._ridge_strides.values() for stride in pair)
        for stride in self._person_stride, *self._group_strides, *ridges:
            stride.adapt()

    def sweep(self, count: int) -> None:
        self._draw_group()
        volume = kernels.factorise(*self._quadratic, self.group, self._x, self._factor)
        scores = np.empty((self.size, len(volume)))
        kernels.standardise(self._factor, self.z, scores)
        for _ in range(self._person_moves):
            self._move_people(scores)
        marks = (self._rng.random() + np.arange(FOCUSED_MOVES)) / FOCUSED_MOVES
        picks = self.attention.cumsum()[:-1].searchsorted(marks).tolist()
        for j in picks:
            if j < len(self._marginals):
                volume = self._move_group(j, scores, volume)
        # The moves below leave `scores` out of date.
        for j in picks:
            if j >= self.size:
                self._change_level(j)
        if count % 2:
            self._leap()
        elif (j := picks[count // 2 % FOCUSED_MOVES]) < self.size:
            self._redraw(j)
        for ridge in self._ridges:
            need = 3 * self.attention[ridge.gain]
            if self._rng.random() < need + 0.15:
                self._slide_people(ridge)
            if self._rng.random() < need:
                self._slide_group(ridge)

    def _offer(self, offer: Array, correction: Array, group: Array | None = None) -> Array:
        """`offer` is a state with new z. Each lane takes it or not; with a `group`, each chain."""
        z = offer[:LIKELIHOOD]
        offer[LIKELIHOOD] = self._likelihood(z)
        offer[PRIOR] = kernels.log_prior(
            z, self.group if group is None else group, self._x, self._priors
        )
        luck = self._rng.standard_exponential(len(correction) if group is None else CHAINS)
        accepted: Array = kernels.decide(self._state, offer, correction, luck)
        if group is not None:
            np.copyto(self.group, group, where=accepted)
        return accepted

    def _draw_group(self) -> None:
        rng, luck = self._rng, np.empty((4, self.size, CHAINS))
        rng.standard_normal(out=luck[:2])
        luck[2] = rng.chisquare(len(self._x) - 1, luck[2].shape)
        rng.standard_exponential(out=luck[3])
        kernels.gibbs(self.z, self._x, self._priors, luck, self.group)
        self._state[PRIOR] = kernels.log_prior(self.z, self.group, self._x, self._priors)
        for place, shares in enumerate(self.shares):
            cells = self.z[self.size + place].astype(int) * CHAINS + self._chain
            counts = np.bincount(cells, minlength=shares.size).reshape(shares.shape)
            weights = rng.standard_gamma(1.0 + counts)
            self.shares[place] = weights / weights.sum(axis=0)

    def _step(self, scores: Array, stride: Stride) -> tuple[Array, Array]:
        moved = self._rng.standard_normal(scores.shape)
        squares = self._rng.chisquare(TAILS + len(scores), len(stride.sizes))
        return moved, kernels.step(scores, stride.sizes, squares, moved)

    def _move_people(self, scores: Array) -> None:
        """Each within the approximation to their own posterior."""
        (moved, correction), offer = self._step(scores, self._person_stride), self._state.copy()
        kernels.restore(self._factor, moved, offer)
        accepted = self._offer(offer, correction)
        np.copyto(scores, moved, where=accepted)
        self._person_stride.note(accepted)

    def _move_group(self, j: int, scores: Array, volume: Array) -> Array:
        """Move one parameter's μ and σ, and carry each person along as far as their data allow."""
        (centre, root, inverse), stride = self._marginals[j], self._group_strides[j]
        group, offer = self.group.copy(), self._state.copy()
        terms = group[self._terms, j]
        terms[-1] = old_root = np.sqrt(terms[-1])
        after, correction = self._step(inverse @ (terms - centre), stride)
        terms[:] = centre + root @ after
        correction += np.log(terms[-1] / old_root)  # NaN, and so refused, below 0
        terms[-1] **= 2
        moved = kernels.factorise(*self._quadratic, group, self._x, self._factor)
        kernels.restore(self._factor, scores, offer)
        stretch = np.log(moved / volume)
        stretch[:CHAINS] += correction
        accepted = self._offer(offer, stretch, group)
        stride.note(accepted)
        return np.where(accepted[self._chain], moved, volume)

    def _slide_people(self, ridge: Ridge) -> None:
        stride = self._ridge_strides[ridge.gain][0]
        steps = stride.sizes * self._rng.standard_normal(len(self._chain))
        offer, stretch = tuning.slid(self.links, ridge, self._state, steps)
        stride.note(self._offer(offer, stretch.sum(axis=0)))

    def _slide_group(self, ridge: Ridge) -> None:
        """Move everyone, and their group, along the ridge that most of them have."""
        stride = self._ridge_strides[ridge.gain][1]
        steps = stride.sizes * self._rng.standard_normal(CHAINS)
        shared = ridge._replace(offsets=ridge.offsets.mean(axis=1, keepdims=True) > 0.5)
        offer, stretch = tuning.slid(self.links, shared, self._state, steps[self._chain])
        means, widening = tuning.slid(self.links, shared, self.group[MEAN], steps)
        group = self.group * np.exp(widening)
        group[MEAN] = means
        stretch[0, :CHAINS] += len(group[self._terms]) * widening.sum(axis=0)
        stride.note(self._offer(offer, stretch.sum(axis=0), group))

    def _redraw(self, j: int) -> None:
        """Offer everyone a fresh value of one parameter from the group."""
        (mean, slope, spread), offer = self.group[:, j], self._state.copy()
        expected = mean + slope * self._x[:, None]
        before = (offer[j].reshape(-1, CHAINS) - expected) / spread
        after = self._rng.standard_normal(before.shape)
        offer[j] = (expected + spread * after).ravel()
        self._offer(offer, (after**2 - before**2).ravel() / 2)

    def _change_level(self, j: int) -> None:
        """A whole number moves by one, and the rest to where they usually are at its new value."""
        offer, old, usual = self._state.copy(), self.z[j].astype(int), self._by_level[j - self.size]
        offer[j] = new = (old + 2 * self._rng.integers(2, size=len(old)) - 1) % self.links[j].levels
        offer[: self.size] += (usual[self._person, new] - usual[self._person, old]).T
        self._offer(offer, self._gain_in_shares(offer))

    def _leap(self) -> None:
        """Add the difference between two of a person's earlier draws, to cross between optima."""
        picks = self._rng.integers(len(self._past) * CHAINS, size=(2, len(self._chain)))
        first, second = self._past[picks // CHAINS, :, self._person * CHAINS + picks % CHAINS]
        offer = self._state.copy()
        offer[:LIKELIHOOD] += (first - second).T
        for place in range(self.size, len(self.links)):
            offer[place] %= self.links[place].levels
        self._offer(offer, self._gain_in_shares(offer))

    def _gain_in_shares(self, offer: Array) -> Array:
        gain = np.zeros(len(self._chain))
        for place, shares in enumerate(self.shares, self.size):
            new, old = offer[place].astype(int), self.z[place].astype(int)
            gain += np.log(shares[new, self._chain] / shares[old, self._chain])
        return gain
