"""This module offers each person fresh values, from their mixture times the group's distribution.

This is an independence sampler (Tierney 1994). No try depends on the one before it, so one call of
the likelihood serves them all, and a try can land in any optimum that the mixture has.

In the compiled loops, a pair is one of a person's components in one chain: pair = component ×
CHAINS + chain. Pairs are the inner loop, so that the compiler can use vector instructions.
"""

import math
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.jit import Kernel
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.layout import CHAINS, State, lanes_of
from reward_lab.engine.inference.group.likelihood import LogLikelihood
from reward_lab.engine.inference.group.mixtures import COMPONENTS, TINY, Mixture

DEGREES = 12  # at least, of the t distribution that each component's tries follow
EVEN_SHARE = 0.1  # of the tries is split evenly among the components
TRIES_PER_TURN = 2  # the likelihood is quicker with more sets for each person
FRESH_DRAWS_PER_SWEEP = 0.6  # people get turns until they move this far
MOST_TURNS, MOST_MEAN_TURNS = 32, 3  # in a sweep: for one person, and on average
PEOPLE_AT_ONCE = 32  # few enough that their factors stay in the processor's cache


class Drawn(NamedTuple):
    """Tries, and their log weights: likelihood × the group's density ÷ the proposal's density."""

    z: Array  # [parameter, try]
    log_likelihood: Array
    log_weights: Array
    log_weights_now: Array  # of each lane's present z


class Tries:
    """A source of tries for some people, who each have a number of `turns`.

    A person's tries are columns side by side, in which the chains alternate.
    """

    def __init__(self, likelihood: LogLikelihood, turns: Array) -> None:
        people = np.arange(len(turns)).repeat(turns)
        self._likelihood = likelihood.of(people)
        self.firsts = np.append(0, turns.cumsum()) * TRIES_PER_TURN * CHAINS
        self.lanes = lanes_of(people.repeat(TRIES_PER_TURN))  # of each try

    def draw(self, state: State, mixture: Mixture, rng: np.random.Generator) -> Drawn:
        """Return fresh tries, which keep the state's whole numbers."""
        z, log_likelihood, means, spreads = state
        size, count = len(means), len(self.lanes)
        power = (DEGREES + size + 1) // 2  # a t's density is quicker with a whole (ν + d) / 2
        degrees = 2 * power - size
        tries, uniforms = np.empty((len(z), count)), rng.random(count)
        rng.standard_normal(out=tries[:size])
        tries[:size] *= np.sqrt(degrees / rng.chisquare(degrees, count))
        tries[size:] = z[size:, self.lanes]

        people, pairs = len(self.firsts) - 1, COMPONENTS * CHAINS
        first_lanes, scratch = np.arange(people + 1) * CHAINS, np.empty((size + 2, pairs))
        now, tried = np.empty(z.shape[1]), np.empty(count)
        for first in range(0, people, PEOPLE_AT_ONCE):
            factors = np.empty((min(PEOPLE_AT_ONCE, people - first), size + 1, size, pairs))
            _factorise(first, mixture.curvatures, mixture.linears, means, spreads, factors)
            shares, heights = _weigh(factors, mixture.constants[first:])
            _draw(factors, shares, self.firsts[first:], uniforms, tries)
            proposal = first, factors, heights, power, means, spreads, scratch
            _log_ratios(*proposal, z, first_lanes, now)
            _log_ratios(*proposal, tries, self.firsts, tried)
        of_tries = self._likelihood(tries)
        return Drawn(tries, of_tries, of_tries + tried, log_likelihood + now)


class Redrawing:
    """The move that offers everyone their tries, with more for those whose tries seldom get far.

    The group can move only as fast as its slowest people, and those are usually few.
    """

    def __init__(self, likelihood: LogLikelihood, people: int, continuous: int) -> None:
        self._likelihood = likelihood
        self._squared_jumps, self._tried = np.zeros((continuous, people)), np.zeros(people)
        self.give_turns(np.ones(people, int))

    def give_turns(self, turns: Array) -> None:
        self.turns, self.tries = turns, Tries(self._likelihood, turns)

    def adapt(self, posterior_variances: Array) -> None:
        """Give each person the turns that they need, by how far their tries have taken them."""
        # An independent draw has a squared jump of twice the variance, on average.
        fresh_draws = self._squared_jumps / (2 * posterior_variances * self._tried)
        slowest = np.fmin.reduce(fresh_draws, axis=0, initial=1)
        wanted = np.fmin(FRESH_DRAWS_PER_SWEEP / TRIES_PER_TURN / slowest, MOST_TURNS)
        wanted *= min(1, MOST_MEAN_TURNS / wanted.mean())
        turns = np.rint(wanted).clip(1).astype(int)
        if (turns != self.turns).any():
            self.give_turns(turns)
        self._squared_jumps /= 2  # so that the past fades
        self._tried /= 2

    def offer(
        self, drawn: Drawn, z: Array, log_likelihood: Array, rng: np.random.Generator
    ) -> None:
        """Offer each lane its tries one after another. `z` and `log_likelihood` change in place."""
        exponentials = rng.standard_exponential(len(self.tries.lanes))
        _take(*drawn, self.tries.lanes, exponentials, z, log_likelihood, self._squared_jumps)
        self._tried += np.diff(self.tries.firsts)


@Kernel
def _factorise(
    first: int, curvatures: Array, linears: Array, means: Array, spreads: Array, factors: Array
) -> None:
    """Multiply each component by each chain's group, for the people from `first` onwards.

    That gives a normal with precision P = curvature + diag(1 / σ²) and mean P⁻¹(linear + means /
    σ²). This is the Cholesky factorisation P = L Lᵀ. `factors` is [person, row, column, pair], and
    it gets L, and then Lᵀ × the mean as one more row.
    """
    size, pairs = factors.shape[2:]
    for place in range(len(factors)):
        person, factor = first + place, factors[place]
        for j in range(size):
            for component in range(linears.shape[1]):
                for chain in range(CHAINS):
                    pair, precision = (
                        component * CHAINS + chain,
                        1 / (spreads[j, chain] * spreads[j, chain]),
                    )
                    pull = precision * means[j, person * CHAINS + chain]
                    factor[j, j, pair] = curvatures[person, component, j, j] + precision
                    factor[size, j, pair] = linears[person, component, j] + pull
                for i in range(j + 1, size):
                    entry = curvatures[person, component, i, j]
                    for chain in range(CHAINS):
                        factor[i, j, component * CHAINS + chain] = entry
            for i in range(j, size + 1):
                for k in range(j):
                    for pair in range(pairs):
                        factor[i, j, pair] -= factor[i, k, pair] * factor[j, k, pair]
                if i == j:
                    for pair in range(pairs):
                        factor[j, j, pair] = math.sqrt(factor[j, j, pair])
                else:
                    for pair in range(pairs):
                        factor[i, j, pair] /= factor[j, j, pair]


def _weigh(factors: Array, constants: Array) -> tuple[Array, Array]:
    """Return each pair's share of its chain's tries, and that share × det L, as [person, pair].

    A component's mass under the group is in proportion to exp(constant + |Lᵀ mean|² / 2) / det L.
    """
    people, centres = len(factors), factors[:, -1]
    determinants = np.einsum("ijjp->ijp", factors[:, :-1]).prod(axis=1)
    logs = np.einsum("ijp,ijp->ip", centres, centres) / 2 - np.log(determinants)
    logs = logs.reshape(people, COMPONENTS, CHAINS) + constants[:people, :, None]
    masses = np.exp((logs - logs.max(axis=1, keepdims=True)).clip(TINY))
    shares = (1 - EVEN_SHARE) * masses / masses.sum(axis=1, keepdims=True) + EVEN_SHARE / COMPONENTS
    return shares.reshape(people, -1), shares.reshape(people, -1) * determinants


@Kernel
def _draw(factors: Array, shares: Array, first_tries: Array, uniforms: Array, tries: Array) -> None:
    """Turn standard t scores u into z = mean + L⁻ᵀu, in place. `uniforms` choose the components."""
    size, pairs = factors.shape[2:]
    for person in range(len(factors)):
        for column in range(first_tries[person], first_tries[person + 1]):
            pair, left = column % CHAINS, uniforms[column]
            while pair < pairs - CHAINS and left > shares[person, pair]:
                left -= shares[person, pair]
                pair += CHAINS
            for j in range(size - 1, -1, -1):
                value = tries[j, column] + factors[person, size, j, pair]
                for i in range(j + 1, size):
                    value -= factors[person, i, j, pair] * tries[i, column]
                tries[j, column] = value / factors[person, j, j, pair]


@Kernel
def _log_ratios(
    first: int,
    factors: Array,
    heights: Array,
    power: int,
    means: Array,
    spreads: Array,
    scratch: Array,
    points: Array,
    first_points: Array,
    ratios: Array,
) -> None:
    """Write log(the group's density / the proposal's density) at these people's `points`.

    The proposal's density is Σ share × det L × (1 + |u|² / ν)^−power, with u = Lᵀ(z − mean).
    The group's density lacks its factors of 1 / σ.
    """
    size, pairs = factors.shape[2:]
    degrees, term, base = 2 * power - size, scratch[size], scratch[size + 1]
    for place in range(len(factors)):
        person, factor = first + place, factors[place]
        for column in range(first_points[person], first_points[person + 1], CHAINS):
            for pair in range(0, pairs, CHAINS):  # each component gets a copy of z
                for j in range(size):
                    for chain in range(CHAINS):
                        scratch[j, pair + chain] = points[j, column + chain]
            for pair in range(pairs):
                base[pair] = degrees
            for j in range(size):
                for pair in range(pairs):
                    term[pair] = -factor[size, j, pair]
                for i in range(j, size):
                    for pair in range(pairs):
                        term[pair] += factor[i, j, pair] * scratch[i, pair]
                for pair in range(pairs):
                    base[pair] += term[pair] * term[pair]
            for pair in range(pairs):
                term[pair], base[pair] = heights[place, pair], degrees / base[pair]
            for _ in range(power):
                for pair in range(pairs):
                    term[pair] *= base[pair]
            for chain in range(CHAINS):
                density = squares = 0.0
                for pair in range(chain, pairs, CHAINS):
                    density += term[pair]
                for j in range(size):
                    e = (scratch[j, chain] - means[j, person * CHAINS + chain]) / spreads[j, chain]
                    squares += e * e
                ratios[column + chain] = -0.5 * squares - math.log(density)


@Kernel
def _take(
    tries: Array,
    log_likelihood_tried: Array,
    log_weights: Array,
    log_weights_now: Array,
    lanes: Array,
    exponentials: Array,
    z: Array,
    log_likelihood: Array,
    squared_jumps: Array,
) -> None:
    """Accept or reject each try in turn, by the Metropolis–Hastings rule. A NaN is rejected."""
    for column in range(len(lanes)):
        lane = lanes[column]
        if log_weights[column] - log_weights_now[lane] + exponentials[column] > 0:
            log_likelihood[lane] = log_likelihood_tried[column]
            log_weights_now[lane] = log_weights[column]
            for j in range(len(squared_jumps)):
                jump = tries[j, column] - z[j, lane]
                squared_jumps[j, lane // CHAINS] += jump * jump
                z[j, lane] = tries[j, column]
