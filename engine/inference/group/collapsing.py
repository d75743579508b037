"""This module lets the group move as if its slowest people were summed out of the posterior.

Someone with two optima can suit a narrow group in one and a wide group in the other. Then neither
they nor the group can change alone, and no small step carries them across. So a move of the group
judges them by their likelihood averaged over the group, which is estimated from many tries. If it
is accepted, they take one of those tries, in proportion to its weight. This is particle marginal
Metropolis–Hastings (Andrieu, Doucet & Holenstein 2010), which is exact however noisy the estimate.
"""

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.layout import CHAINS, State, lanes_of
from reward_lab.engine.inference.group.likelihood import LogLikelihood
from reward_lab.engine.inference.group.mixtures import Mixture
from reward_lab.engine.inference.group.tries import Tries

FEWEST_TURNS = 3  # someone is slow if they need this many
MOST_PEOPLE = 2  # as the noise of their estimates adds up
TURNS = 12  # for one estimate


def slowest_people(turns: Array) -> Array:
    """Return the few people who need the most turns, if they need many."""
    slowest = np.argsort(-turns, kind="stable")[:MOST_PEOPLE]
    return slowest[turns[slowest] >= FEWEST_TURNS]


class Collapsed:
    """The people who are summed out. The methods take everyone's state."""

    def __init__(self, likelihood: LogLikelihood, people: Array) -> None:
        self.people, self._lanes = people, lanes_of(people)
        self._tries = Tries(likelihood.of(people), np.full(len(people), TURNS))

    def estimate(self, state: State, mixture: Mixture, rng: np.random.Generator) -> Array:
        """Return each chain's log estimate for its present group, with z as one of the tries."""
        drawn = self._tries.draw(state.of(self._lanes), mixture.of(self.people), rng)
        log_weights = self._by_person(drawn.log_weights)
        log_weights[:, 0] = drawn.log_weights_now.reshape(-1, CHAINS)
        return self._log_estimate(log_weights, state.spreads)

    def redraw(self, state: State, mixture: Mixture, rng: np.random.Generator) -> Array:
        """Return each chain's log estimate for a proposed group, and put a try in place of z."""
        drawn = self._tries.draw(state.of(self._lanes), mixture.of(self.people), rng)
        log_weights = self._by_person(drawn.log_weights)
        # The largest of log weight + Gumbel noise is a draw in proportion to the weights.
        picks = (log_weights + rng.gumbel(size=log_weights.shape)).argmax(axis=1)
        columns = (self._tries.firsts[:-1, None] + picks * CHAINS + np.arange(CHAINS)).ravel()
        state.z[:, self._lanes] = drawn.z[:, columns]
        state.log_likelihood[self._lanes] = drawn.log_likelihood[columns]
        return self._log_estimate(log_weights, state.spreads)

    def _by_person(self, log_weights: Array) -> Array:
        """Return [person, try, chain]."""
        return np.fmax(log_weights, -np.inf).reshape(len(self.people), -1, CHAINS)

    def _log_estimate(self, log_weights: Array, spreads: Array) -> Array:
        largest = log_weights.max(axis=1)
        each = largest + np.log(np.exp(log_weights - largest[:, None]).sum(axis=1))
        return np.asarray(each.sum(axis=0) - len(self.people) * np.log(spreads).sum(axis=0))
