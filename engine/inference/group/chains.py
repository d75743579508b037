"""This module holds the Markov chains of one group, and every move that they make.

The target is the posterior of the model in `hierarchy`. For each continuous parameter,

    z_i ~ Normal(μ + b·x_i, σ),   μ ~ Normal(m, s),   b ~ Normal(0, s),   σ ~ HalfNormal(s),

and a whole number's levels are drawn from the group's shares, which are Dirichlet(1, …, 1).

Each move is a Gibbs draw, or a proposal that is accepted with the Metropolis–Hastings probability
min(1, posterior ratio × correction). The correction is the ratio of the proposal's densities, times
the Jacobian of any change of variables (Green 1995). So each move leaves the exact posterior as it
is, and approximations only shape the proposals. `kernels` describes the arrays.
"""

from collections.abc import Callable, Sequence

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group import kernels, tuning
from reward_lab.engine.inference.group.hierarchy import EXP, WHOLE, Link
from reward_lab.engine.inference.group.kernels import (
    CHAINS,
    LOG_LIKELIHOOD,
    LOG_PRIOR,
    MEAN,
    SLOPE,
    SPREAD,
    T_DEGREES,
)
from reward_lab.engine.inference.group.tuning import Ridge, StepSizes

FIRST_SPREADS = (0.3, 1.5)  # the chains' σ start between these multiples of the prior's scale
FIRST_CLOUD = 0.1  # the likelihood's shape is first measured this many prior scales around a start
STEP_ACCEPTANCE, SLIDE_ACCEPTANCE = 0.3, 0.4  # the rates that step sizes adapt towards
LONGEST_SLIDE = 3
FRESH_DRAWS_PER_SWEEP, MOST_PEOPLE_MOVES = 0.9, 4
PARAMETER_MOVES = 4  # in each sweep, shared among the parameters by `attention`
SLIDES_PER_ATTENTION, LEAST_SLIDE_CHANCE = 3, 0.15


class Chains:
    """The current state of CHAINS chains on one group's posterior.

    `likelihood` gives a log likelihood for each column of z, and `starts` is the first z.
    """

    def __init__(
        self,
        links: Sequence[Link],
        likelihood: Callable[[Array], Array],
        covariate: Array,
        starts: Array,
        rng: np.random.Generator,
    ) -> None:
        covariate = np.ascontiguousarray(covariate.reshape(len(covariate), -1))
        slopes = range(SLOPE, SLOPE + covariate.shape[1])
        self.links, self._likelihood, self._covariate, self._rng = links, likelihood, covariate, rng
        self.continuous = continuous = sum(link.kind != WHOLE for link in links)
        self._people, self._lanes = len(covariate), starts.shape[1]
        self._person_of_lane, self._chain_of_lane = np.divmod(np.arange(self._lanes), CHAINS)
        self._group_terms = [MEAN, *slopes, SPREAD] if covariate.any() else [MEAN, SPREAD]
        priors = [(link.m, link.s) for link in links[:continuous]]
        self._priors = np.array(priors, float).reshape(continuous, 2)
        scales = np.array([link.s for link in links[:continuous]], float)[:, None]

        # Where the chains are. `z` and `log_likelihood` are views of the state.
        self._state = np.vstack([starts, likelihood(starts), np.zeros(self._lanes)])
        self.z, self.log_likelihood = self._state[: len(links)], self._state[LOG_LIKELIHOOD]
        self.group = np.zeros((len(slopes) + 2, continuous, CHAINS))
        self.group[SPREAD] = scales * rng.uniform(*FIRST_SPREADS, (continuous, CHAINS))
        self.shares = {  # [level, chain], by the whole number's place in z
            j: np.full((link.levels, CHAINS), 1 / link.levels)
            for j, link in enumerate(links)
            if link.kind == WHOLE
        }

        # Each lane's normal approximation, which `standardise` keeps up to date.
        self._factor = np.zeros((continuous + 1, continuous, self._lanes))
        self._scores, self._volume = np.zeros((continuous, self._lanes)), np.ones(self._lanes)

        # What `tune` and `adapt` learn.
        self.attention = np.ones(len(links)) / len(links)  # each parameter's share of the moves
        self._people_moves = 1
        self._people_steps = StepSizes(self._lanes, STEP_ACCEPTANCE, largest=1)
        self._group_steps = [StepSizes(CHAINS, STEP_ACCEPTANCE, largest=1) for _ in priors]
        gains = [j for j, link in enumerate(links) if link.kind == EXP]
        self._people_slides = {
            j: StepSizes(self._lanes, SLIDE_ACCEPTANCE, LONGEST_SLIDE) for j in gains
        }
        self._group_slides = {j: StepSizes(CHAINS, SLIDE_ACCEPTANCE, LONGEST_SLIDE) for j in gains}
        self._ridges: list[Ridge] = []
        self._group_approximations: list[tuning.GroupApproximation] = []
        self._means_by_level = {
            j: np.zeros((self._people, links[j].levels, continuous)) for j in self.shares
        }
        self._earlier_z = starts[None]
        self._quadratic = self._quadratic_around(starts, FIRST_CLOUD * scales)

    def _quadratic_around(self, starts: Array, widths: Array) -> tuning.Quadratic:
        """Fit each person's quadratic to a cloud of points, as there are no draws yet."""
        # Over all chains, this gives about four points for each of the quadratic's coefficients.
        cloud = starts.repeat(4 + self.continuous**2 // 4, axis=1)
        cloud[: self.continuous] += widths * self._rng.standard_normal(
            (self.continuous, cloud.shape[1])
        )
        by_person = cloud.reshape(len(self.links), self._people, -1).transpose(1, 2, 0)
        heights = self._likelihood(cloud).reshape(self._people, -1)
        return tuning.fit_quadratic(by_person, heights, self.continuous)

    def tune(self, z: Array, log_likelihood: Array, groups: Array) -> None:
        """Refit the proposals' shapes to earlier values of `z`, `log_likelihood` and `group`.

        Each argument has the draws as its first axis.
        """
        draws, parameters, people = len(z), len(self.links), self._people
        by_person: Array = z.reshape(draws, parameters, people, CHAINS).transpose(2, 0, 3, 1)
        by_person = by_person.reshape(people, draws * CHAINS, parameters)
        heights = log_likelihood.reshape(draws, people, CHAINS).transpose(1, 0, 2)
        self._earlier_z = z
        self._quadratic = tuning.fit_quadratic(
            by_person, heights.reshape(people, draws * CHAINS), self.continuous
        )
        self._means_by_level = {
            j: tuning.means_by_level(by_person, j, self.links[j].levels, self.continuous)
            for j in self.shares
        }
        self._ridges = tuning.find_ridges(self.links, self.z, self._likelihood)
        self._group_approximations = [
            tuning.approximate_group(groups[:, self._group_terms, j])
            for j in range(self.continuous)
        ]

    def adapt(self) -> None:
        """Adjust every step size, and how often the people are moved in a sweep."""
        # The group can move only as fast as its people, so they get about one fresh draw a sweep.
        least_progress = FRESH_DRAWS_PER_SWEEP / MOST_PEOPLE_MOVES
        progress = max(self._people_steps.progress_per_move(), least_progress)
        self._people_moves = round(FRESH_DRAWS_PER_SWEEP / progress)
        slides = [*self._people_slides.values(), *self._group_slides.values()]
        for steps in self._people_steps, *self._group_steps, *slides:
            steps.adapt()

    def sweep(self, number: int) -> None:
        """Make one round of moves. `number` counts the sweeps, as some moves take turns."""
        self.draw_group()
        self.draw_shares()
        self.standardise()
        for _ in range(self._people_moves):
            self.move_people()
        # Systematic sampling gives each parameter close to its share of the moves in every sweep.
        marks = (self._rng.random() + np.arange(PARAMETER_MOVES)) / PARAMETER_MOVES
        picked = self.attention.cumsum()[:-1].searchsorted(marks).tolist()
        for j in picked:
            if j < self.continuous and self._group_approximations:
                self.move_group(j)
        # The moves below leave the scores out of date, so they come last.
        for j in picked:
            if j in self.shares:
                self.change_level(j)
        turn, is_odd = divmod(number, 2)
        if is_odd:
            self.leap()
        elif picked[turn % PARAMETER_MOVES] < self.continuous:
            self.redraw_from_group(picked[turn % PARAMETER_MOVES])
        for ridge in self._ridges:
            chance = SLIDES_PER_ATTENTION * self.attention[ridge.gain]
            if self._rng.random() < chance + LEAST_SLIDE_CHANCE:
                self.slide_people(ridge)
            if self._rng.random() < chance:
                self.slide_group(ridge)

    def draw_group(self) -> None:
        """Draw each μ, b and σ given the n people, by Gibbs sampling (Gelman et al. 2013).

            μ ~ Normal with precision 1/s² + n/σ² and mean (m/s² + Σz/σ²) / precision
            b ~ Normal with precision 1/s² + Σx²/σ² and mean (Σxz/σ²) / precision

        σ′² = Σ(z − μ − b·x)² / χ²(n − 1) would be exact if σ's prior were flat. It is accepted with
        the ratio of the half-normal prior, exp((σ² − σ′²) / 2s²). This move is enough where each
        person is well measured.
        """
        shape = (self.continuous, CHAINS)
        normals = self._rng.standard_normal((len(self.group) - 1, *shape))
        chi_squares = self._rng.chisquare(self._people - 1, shape)
        exponentials = self._rng.standard_exponential(shape)
        kernels.draw_group(
            self.z, self._covariate, self._priors, normals, chi_squares, exponentials, self.group
        )

    def draw_shares(self) -> None:
        """Draw each whole number's shares from Dirichlet(1 + the count of people at each level).

        This is the conjugate Gibbs draw (Gelman et al. 2013), made from normalised gammas.
        """
        for j, shares in self.shares.items():
            cells = self.z[j].astype(int) * CHAINS + self._chain_of_lane
            counts = np.bincount(cells, minlength=shares.size).reshape(shares.shape)
            gammas = self._rng.standard_gamma(1.0 + counts)
            shares[:] = gammas / gammas.sum(axis=0)

    def standardise(self) -> None:
        """Bring the log prior, the normal approximations and the scores up to date with the group.

        A person's scores are u = Lᵀ(z − mean), where L Lᵀ is the precision of their approximation.
        """
        self._state[LOG_PRIOR] = self._log_prior(self.z, self.group)
        self._volume = self._factorise(self.group)
        kernels.to_scores(self._factor, self.z, self._scores)

    def move_people(self) -> None:
        """Move each person's scores by a preconditioned Crank–Nicolson step (Cotter et al. 2013).

        The step is reversible for a standard t distribution, so the correction is t(u) / t(u′).
        Where the approximation is good, this gives nearly independent draws.
        """
        scores, log_hastings = self._crank_nicolson_step(self._scores, self._people_steps)
        proposal = self._state.copy()
        kernels.from_scores(self._factor, scores, proposal)
        accepted = self._decide_each_person(proposal, log_hastings)
        np.copyto(self._scores, scores, where=accepted)
        self._people_steps.record(accepted)

    def move_group(self, j: int) -> None:
        """Move parameter j's μ, b and σ while everyone's scores stay as they are.

        This is a partially non-centred update (Papaspiliopoulos, Roberts & Sköld 2007): people
        follow the group as far as their data allow. Without it, σ and poorly measured people hold
        each other still. (μ, b, √σ) takes a Crank–Nicolson step, from v to v′ in the scores of its
        own approximation, and the correction is

            t(v) / t(v′) × √(σ′ / σ) × Π det L_i / det L_i′.

        The second factor is the Jacobian of √σ, and the third is that of the people's z.
        """
        approximation, steps = self._group_approximations[j], self._group_steps[j]
        before = self.group[self._group_terms, j]
        before[-1] = np.sqrt(before[-1])
        scores = approximation.inverse_root @ (before - approximation.mean)
        scores, log_hastings = self._crank_nicolson_step(scores, steps)
        after = approximation.mean + approximation.root @ scores
        log_root_ratio = np.log(after[-1] / before[-1])  # NaN, and so rejected, if √σ′ is negative
        after[-1] **= 2

        group, proposal = self.group.copy(), self._state.copy()
        group[self._group_terms, j] = after
        volume = self._factorise(group)
        kernels.from_scores(self._factor, self._scores, proposal)
        accepted = self._decide_each_chain(
            proposal, group, np.log(volume / self._volume), log_hastings + log_root_ratio
        )
        np.copyto(self._volume, volume, where=accepted[self._chain_of_lane])
        steps.record(accepted)

    def slide_people(self, ridge: Ridge) -> None:
        """Slide each person along their own ridge, by a normal step t.

        This is a Metropolis move on a group of transformations (Liu & Sabatti 2000). A step of −t
        undoes it, so the correction is only the Jacobian Π dz′/dz, which `tuning.slide` gives.
        """
        slides = self._people_slides[ridge.gain]
        steps = slides.sizes * self._rng.standard_normal(self._lanes)
        proposal, log_jacobian = tuning.slide(self.links, ridge, self._state, steps)
        slides.record(self._decide_each_person(proposal, log_jacobian.sum(axis=0)))

    def slide_group(self, ridge: Ridge) -> None:
        """Slide everyone and their group by one step t, along the ridge that most people have.

        This is the move of `slide_people` (Liu & Sabatti 2000), applied to each μ as well. With
        k = dμ′/dμ, the slope becomes k·b and the spread k·σ, so people keep their places in the
        group. The correction is the Jacobian

            Π over people of dz′/dz × Π over parameters of k³,

        with k² in place of k³ if there is no slope.
        """
        slides = self._group_slides[ridge.gain]
        steps = slides.sizes * self._rng.standard_normal(CHAINS)
        common = Ridge(ridge.gain, shrinks=ridge.shrinks.mean(axis=1, keepdims=True) > 0.5)
        proposal, log_jacobian = tuning.slide(
            self.links, common, self._state, steps[self._chain_of_lane]
        )
        means, log_k = tuning.slide(self.links, common, self.group[MEAN], steps)
        group = self.group * np.exp(log_k)
        group[MEAN] = means
        group_log_jacobian = len(self._group_terms) * log_k.sum(axis=0)
        slides.record(
            self._decide_each_chain(proposal, group, log_jacobian.sum(axis=0), group_log_jacobian)
        )

    def redraw_from_group(self, j: int) -> None:
        """Propose for everyone a fresh value of parameter j from Normal(μ + b·x, σ).

        This is an independence sampler (Tierney 1994). Its correction cancels the prior, which
        leaves the likelihood ratio. It reaches the flat tails of a person's likelihood.
        """
        mean, spread = self.group[[MEAN, SPREAD], j]
        expected = mean + self._covariate @ self.group[SLOPE:SPREAD, j]
        before = (self.z[j].reshape(self._people, CHAINS) - expected) / spread
        after = self._rng.standard_normal(before.shape)
        proposal = self._state.copy()
        proposal[j] = (expected + spread * after).ravel()
        self._decide_each_person(proposal, (after**2 - before**2).ravel() / 2)

    def change_level(self, j: int) -> None:
        """Move the whole number j up or down by one, and the rest to where that level suits them.

        This is a jump between models (Green 1995): z′ = z + c(new level) − c(old level), where c
        is the person's mean z at a level. The levels wrap round, so the proposal is symmetric, and
        a shift has a Jacobian of 1.
        """
        old = self.z[j].astype(int)
        up_or_down = 2 * self._rng.integers(2, size=self._lanes) - 1
        new = (old + up_or_down) % self.links[j].levels
        means, person = self._means_by_level[j], self._person_of_lane
        proposal = self._state.copy()
        proposal[j] = new
        proposal[: self.continuous] += (means[person, new] - means[person, old]).T
        self._decide_each_person(proposal, self._log_ratio_of_shares(proposal))

    def leap(self) -> None:
        """Propose z′ = z + z₁ − z₂, where z₁ and z₂ are two of that person's earlier draws.

        This is differential evolution from the past (ter Braak & Vrugt 2008). It is symmetric, and
        when z₁ and z₂ lie in different optima it crosses between them. Levels wrap round.
        """
        picks = self._rng.integers(len(self._earlier_z) * CHAINS, size=(2, self._lanes))
        draws, chains = np.divmod(picks, CHAINS)
        first, second = self._earlier_z[draws, :, self._person_of_lane * CHAINS + chains]
        proposal = self._state.copy()
        proposal[: len(self.links)] += (first - second).T
        for j in self.shares:
            proposal[j] %= self.links[j].levels
        self._decide_each_person(proposal, self._log_ratio_of_shares(proposal))

    def _decide_each_person(self, proposal: Array, log_correction: Array) -> Array:
        """Accept or reject a state with new z in each lane, and return which lanes accepted."""
        return self._decide(proposal, self.group, log_correction, decisions=self._lanes)

    def _decide_each_chain(
        self, proposal: Array, group: Array, lane_correction: Array, chain_correction: Array
    ) -> Array:
        """Accept or reject new z and a new group together, and return which chains accepted.

        The log of the correction comes in a part for each lane and a part for each chain.
        """
        log_correction = lane_correction.copy()
        log_correction[:CHAINS] += chain_correction  # counted once, with the first person
        accepted = self._decide(proposal, group, log_correction, decisions=CHAINS)
        np.copyto(self.group, group, where=accepted)
        return accepted

    def _decide(
        self, proposal: Array, group: Array, log_correction: Array, decisions: int
    ) -> Array:
        z = proposal[: len(self.links)]
        proposal[LOG_LIKELIHOOD] = self._likelihood(z)
        proposal[LOG_PRIOR] = self._log_prior(z, group)
        exponentials = self._rng.standard_exponential(decisions)
        accepted: Array = kernels.accept_or_reject(
            self._state, proposal, log_correction, exponentials
        )
        return accepted

    def _log_prior(self, z: Array, group: Array) -> Array:
        log_prior: Array = kernels.log_prior(z, group, self._covariate, self._priors)
        return log_prior

    def _log_ratio_of_shares(self, proposal: Array) -> Array:
        """Return the whole numbers' part of the log prior ratio, which the state leaves out."""
        log_ratio, chain = np.zeros(self._lanes), self._chain_of_lane
        for j, shares in self.shares.items():
            new, old = proposal[j].astype(int), self.z[j].astype(int)
            log_ratio += np.log(shares[new, chain] / shares[old, chain])
        return log_ratio

    def _factorise(self, group: Array) -> Array:
        """Set each lane's normal approximation under this group, and return its 1 / det L."""
        curvature, linear = self._quadratic
        volume: Array = kernels.factorise(curvature, linear, group, self._covariate, self._factor)
        return volume

    def _crank_nicolson_step(self, scores: Array, steps: StepSizes) -> tuple[Array, Array]:
        """Return proposed scores, and the log of the correction for each column."""
        proposed = self._rng.standard_normal(scores.shape)
        chi_squares = self._rng.chisquare(T_DEGREES + len(scores), len(steps.sizes))
        log_hastings = kernels.crank_nicolson_step(scores, steps.sizes, chi_squares, proposed)
        return proposed, log_hastings
