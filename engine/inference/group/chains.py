"""This module holds the Markov chains of one group, and every move that they make.

The target is the posterior of the model in `hierarchy`. For each continuous parameter,

    z_i ~ Normal(μ + b·x_i, σ),   μ ~ Normal(m, s),   b ~ Normal(0, s),   σ ~ HalfNormal(s),

and a whole number's levels are drawn from the group's shares, which are Dirichlet(1, …, 1).

Each move is a Gibbs draw, or a proposal that is accepted with the Metropolis–Hastings probability
min(1, posterior ratio × correction). The correction is the ratio of the proposal's densities, times
the Jacobian of any change of variables (Green 1995). So each move leaves the exact posterior as it
is, and approximations only shape the proposals. `layout` describes the arrays.
"""

from collections.abc import Sequence

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group import tuning
from reward_lab.engine.inference.group.collapsing import Collapsed, slowest_people
from reward_lab.engine.inference.group.following import CORRECTIONS, carry
from reward_lab.engine.inference.group.hierarchy import EXP, WHOLE, Link
from reward_lab.engine.inference.group.layout import CHAINS, MEAN, SPREAD, State
from reward_lab.engine.inference.group.likelihood import LogLikelihood
from reward_lab.engine.inference.group.proposals import Proposals, fit_proposals, mixture_at_starts
from reward_lab.engine.inference.group.tries import Redrawing
from reward_lab.engine.inference.group.tuning import Ridge, StepSizes

FIRST_SPREADS = (0.2, 1)  # in the prior's scale: what is added to the spread of the starts
STEP_ACCEPTANCE, SLIDE_ACCEPTANCE = 0.3, 0.4  # the rates that step sizes adapt towards
LONGEST_STEP = 3
GROUP_MOVES = 3  # in each sweep
SWEEPS_PER_LOCAL_MOVE = 6  # of each kind. They reach what the mixtures have missed


class Chains:
    """The current state of CHAINS chains on one group's posterior.

    `covariate` is x as [person, column], and may have no columns. `starts` is the first z.
    """

    def __init__(
        self,
        links: Sequence[Link],
        likelihood: LogLikelihood,
        covariate: Array,
        starts: Array,
        rng: np.random.Generator,
    ) -> None:
        self.links, self._likelihood, self._rng = links, likelihood, rng
        self.continuous = continuous = sum(link.kind != WHOLE for link in links)
        self._people, self._lanes = len(covariate), starts.shape[1]
        self._person_of_lane, self._chain_of_lane = np.divmod(np.arange(self._lanes), CHAINS)
        self._design = np.column_stack([np.ones(self._people), covariate])
        self._design_squares, self._design_axes = np.linalg.eigh(self._design.T @ self._design)
        shape = self._design.shape[1] + 1, continuous, CHAINS
        self._prior_means = np.zeros(shape)
        self._prior_means[MEAN] = np.reshape([link.m for link in links[:continuous]], (-1, 1))
        self._prior_scales = np.reshape([link.s for link in links[:continuous]], (-1, 1))

        # Where the chains are.
        self.z, self.log_likelihood = starts.copy(), likelihood(starts)
        self.group = np.zeros(shape)
        first_z = self._by_person(starts[:continuous])
        least_spreads = self._prior_scales * rng.uniform(*FIRST_SPREADS, shape[1:])
        self.group[MEAN] = first_z.mean(axis=1)
        self.group[SPREAD] = np.hypot(first_z.std(axis=1), least_spreads)
        self.shares = {  # [level, chain], by the whole number's place in z
            j: np.full((link.levels, CHAINS), 1 / link.levels)
            for j, link in enumerate(links)
            if link.kind == WHOLE
        }

        self.group_moves = np.zeros(CHAINS)  # how many each chain has accepted

        # What `tune` and `adapt` learn.
        self._group_steps = StepSizes(CHAINS, STEP_ACCEPTANCE, largest=1)
        self._people_steps = StepSizes(self._lanes, STEP_ACCEPTANCE, LONGEST_STEP)
        self._slides = {
            j: StepSizes(self._lanes, SLIDE_ACCEPTANCE, LONGEST_STEP)
            for j, link in enumerate(links)
            if link.kind == EXP
        }
        self.redrawing = Redrawing(likelihood, self._people, continuous)
        self.collapse(np.zeros(0, int))
        self.proposals: Proposals | None = None  # until there are draws to fit them to
        with np.errstate(all="ignore"):
            self._mixture = mixture_at_starts(
                likelihood, starts, self._means(self.group), self.group[SPREAD], rng
            )

    @np.errstate(all="ignore")
    def tune(self, z: Array, log_likelihood: Array, groups: Array) -> None:
        """Refit the proposals' shapes to earlier values of `z`, `log_likelihood` and `group`.

        Each argument has the draws as its first axis.
        """
        self.proposals = fit_proposals(
            self.links,
            self._likelihood,
            self._design,
            z,
            log_likelihood,
            groups,
            self._mixture,
            self._rng,
        )
        self._mixture = self.proposals.mixture

    @np.errstate(all="ignore")
    def adapt(self) -> None:
        """Adjust every step size, and how many tries each person gets."""
        for steps in self._group_steps, self._people_steps, *self._slides.values():
            steps.adapt()
        if self.proposals:
            self.redrawing.adapt(self.proposals.posterior_variances)
            self.collapse(slowest_people(self.redrawing.turns))

    def collapse(self, people: Array) -> None:
        """Have `move_group` sum these people out, and carry the others."""
        self._collapsed = Collapsed(self._likelihood, people) if len(people) else None
        self._carried = np.delete(np.arange(self._people), people)

    @np.errstate(all="ignore")  # an impossible proposal is simply rejected
    def sweep(self, number: int) -> None:
        """Make one round of moves. `number` counts the sweeps, as some moves take turns."""
        if self.continuous:
            self.redraw_people()
            self.draw_group()
        self.draw_shares()
        if (proposals := self.proposals) is None:
            return
        if self.continuous:
            self.move_group(proposals)
        for j in self.shares:
            self.change_level(j, proposals)
        turn, kind = divmod(number, SWEEPS_PER_LOCAL_MOVE)
        if kind == 0:
            self.step_people(proposals)
        elif kind == 1 and proposals.ridges:
            self.slide_people(proposals.ridges[turn % len(proposals.ridges)])
        elif kind == 2:
            self.leap(proposals)

    def draw_group(self) -> None:
        """Draw each μ, b and σ given the n people, by Gibbs sampling (Gelman et al. 2013).

        With X as the design, (μ, b) is normal with precision I/s² + XᵀX/σ², and its mean times
        that precision is (m, 0)/s² + Xᵀz/σ². Along the eigenvectors of XᵀX it is independent.

        σ′² = Σ(z − μ − b·x)² / χ²(n − 1) would be exact if σ's prior were flat. It is accepted with
        the ratio of the half-normal prior, exp((σ² − σ′²) / 2s²). This move is enough where each
        person is well measured.
        """
        rng, axes, prior_precision = self._rng, self._design_axes, self._prior_scales**-2.0
        z, variance = self._by_person(self.z[: self.continuous]), self.group[SPREAD] ** 2
        pulls = (self._design.T @ z).swapaxes(0, 1) / variance
        pulls += self._prior_means[:SPREAD] * prior_precision
        precision = prior_precision + self._design_squares[:, None, None] / variance
        rotated = np.einsum("ta,tpc->apc", axes, pulls) / precision
        rotated += rng.standard_normal(rotated.shape) / np.sqrt(precision)
        self.group[:SPREAD] = np.einsum("ta,apc->tpc", axes, rotated)

        residuals = z - self._by_person(self._means(self.group))
        squares = np.einsum("pic,pic->pc", residuals, residuals)
        proposed = squares / rng.chisquare(self._people - 1, variance.shape)
        accepted = self._accepts((variance - proposed) * prior_precision / 2)
        np.copyto(self.group[SPREAD], np.sqrt(proposed), where=accepted)

    def draw_shares(self) -> None:
        """Draw each whole number's shares from Dirichlet(1 + the count of people at each level).

        This is the conjugate Gibbs draw (Gelman et al. 2013), made from normalised gammas.
        """
        for j, shares in self.shares.items():
            cells = self.z[j].astype(int) * CHAINS + self._chain_of_lane
            counts = np.bincount(cells, minlength=shares.size).reshape(shares.shape)
            gammas = self._rng.standard_gamma(1.0 + counts)
            shares[:] = gammas / gammas.sum(axis=0)

    def redraw_people(self) -> None:
        """Offer each person fresh values from an approximation to their posterior: see `tries`."""
        state = State(self.z, self.log_likelihood, self._means(self.group), self.group[SPREAD])
        drawn = self.redrawing.tries.draw(state, self._mixture, self._rng)
        self.redrawing.offer(drawn, self.z, self.log_likelihood, self._rng)

    def move_group(self, proposals: Proposals) -> None:
        """Move every μ, b and σ at once, GROUP_MOVES times, and the people with them.

        `following` says how most people are carried along, and `collapsing` how the slowest are.
        """
        rng, collapsed, mixture = self._rng, self._collapsed, self._mixture
        group, means = self.group, self._means(self.group)
        estimate = new_estimate = np.zeros(CHAINS)
        if collapsed:
            state = State(self.z, self.log_likelihood, means, group[SPREAD])
            estimate = collapsed.estimate(state, mixture, rng)
        for _ in range(GROUP_MOVES):
            new, log_ratio = proposals.group.step(group, self._group_steps.sizes[0], rng)
            prior_change = (group - new) * (group + new - 2 * self._prior_means)
            log_ratio += (prior_change / self._prior_scales**2).sum(axis=(0, 1)) / 2

            z, new_means = self.z.copy(), self._means(new)
            steps = new - group
            steps[SPREAD] = np.sqrt(new[SPREAD]) - np.sqrt(group[SPREAD])
            corrections = (proposals.following @ steps.reshape(-1, CHAINS)).reshape(
                CORRECTIONS, self.continuous, -1
            )
            ends = means, group[SPREAD], new_means, new[SPREAD]
            carry(self._carried, z, *ends, proposals.variances, corrections, log_ratio)
            log_likelihood = self._likelihood(z)
            log_ratio += (log_likelihood - self.log_likelihood).reshape(-1, CHAINS).sum(axis=0)
            if collapsed:
                state = State(z, log_likelihood, new_means, new[SPREAD])
                new_estimate = collapsed.redraw(state, mixture, rng)

            accepted = self._accepts(log_ratio + new_estimate - estimate)
            self._group_steps.record(accepted)
            self.group_moves += accepted
            np.copyto(group, new, where=accepted)
            estimate = np.where(accepted, new_estimate, estimate)
            by_lane = accepted[self._chain_of_lane]
            means = np.where(by_lane, new_means, means)
            self._take(z, log_likelihood, by_lane)

    def step_people(self, proposals: Proposals) -> None:
        """Give each person a random-walk step, as wide as their likelihood and the group allow.

        Its size adapts quickly, so it moves people whom the fitted proposals do not yet suit.
        """
        precisions = 1 / proposals.variances[..., None] + self.group[SPREAD, :, None] ** -2.0
        widths = self._people_steps.sizes / np.sqrt(precisions).reshape(-1, self._lanes)
        z = self.z.copy()
        z[: self.continuous] += widths * self._rng.standard_normal(widths.shape)
        self._people_steps.record(self._decide_each_person(z))

    def slide_people(self, ridge: Ridge) -> None:
        """Slide each person along their own ridge, by a normal step t, which can find new optima.

        This is a Metropolis move on a group of transformations (Liu & Sabatti 2000). A step of −t
        undoes it, so the correction is only the Jacobian Π dz′/dz, which `tuning.slide` gives.
        """
        slides = self._slides[ridge.gain]
        steps = slides.sizes * self._rng.standard_normal(self._lanes)
        slides.record(self._decide_each_person(*tuning.slide(self.links, ridge, self.z, steps)))

    def change_level(self, j: int, proposals: Proposals) -> None:
        """Move the whole number j up or down by one, and the rest to where that level suits them.

        This is a jump between models (Green 1995): z′ = z + c(new level) − c(old level), where c
        is the person's mean z at a level. The levels wrap round, so the proposal is symmetric, and
        a shift has a Jacobian of 1.
        """
        old = self.z[j].astype(int)
        up_or_down = 2 * self._rng.integers(2, size=self._lanes) - 1
        new = (old + up_or_down) % self.links[j].levels
        means, person = proposals.means_by_level[j], self._person_of_lane
        z = self.z.copy()
        z[j] = new
        z[: self.continuous] += (means[person, new] - means[person, old]).T
        self._decide_each_person(z)

    def leap(self, proposals: Proposals) -> None:
        """Propose z′ = z + z₁ − z₂, where z₁ and z₂ are two of that person's earlier draws.

        This is differential evolution from the past (ter Braak & Vrugt 2008). It is symmetric, and
        it reaches beyond the draws so far, and across several levels. Levels wrap round.
        """
        earlier = proposals.earlier_z
        picks = self._rng.integers(len(earlier) * CHAINS, size=(2, self._lanes))
        draws, chains = np.divmod(picks, CHAINS)
        first, second = earlier[draws, :, self._person_of_lane * CHAINS + chains]
        z = self.z + (first - second).T
        for j in self.shares:
            z[j] %= self.links[j].levels
        self._decide_each_person(z)

    def _decide_each_person(self, z: Array, log_correction: Array | float = 0) -> Array:
        """Accept or reject the new z in each lane, and return which lanes accepted."""
        old, new = self.z[: self.continuous], z[: self.continuous]
        log_likelihood = self._likelihood(z)
        squares = self._by_person((old - new) * (old + new - 2 * self._means(self.group)))
        log_ratio = np.einsum("pic,pc->ic", squares, self.group[SPREAD] ** -2.0 / 2).ravel()
        log_ratio += log_likelihood - self.log_likelihood + log_correction
        for j, shares in self.shares.items():
            new_share, old_share = shares[np.array([z[j], self.z[j]], int), self._chain_of_lane]
            log_ratio += np.log(new_share / old_share)
        accepted = self._accepts(log_ratio)
        self._take(z, log_likelihood, accepted)
        return accepted

    def _accepts(self, log_ratio: Array) -> Array:
        """Return where the ratio beats a uniform draw U, as −log U is exponential. NaN does not."""
        return np.asarray(log_ratio + self._rng.standard_exponential(log_ratio.shape) > 0)

    def _take(self, z: Array, log_likelihood: Array, accepted: Array) -> None:
        self.z = np.where(accepted, z, self.z)
        self.log_likelihood = np.where(accepted, log_likelihood, self.log_likelihood)

    def _means(self, group: Array) -> Array:
        """Return μ + b·x as [parameter, lane]."""
        means: Array = self._design @ group[:SPREAD].swapaxes(0, 1)
        return means.reshape(-1, self._lanes)

    def _by_person(self, by_lane: Array) -> Array:
        return by_lane.reshape(-1, self._people, CHAINS)
