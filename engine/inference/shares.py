"""Random-effects model selection: what share of the population follows each variant?

In the model of Stephan et al. (2009), each person follows one variant, and the shares r have a flat
Dirichlet prior. With mᵢₖ as the probability of person i's choices under variant k,

    p(r | choices) ∝ Πᵢ Σₖ rₖ·mᵢₖ

The usual variational approximation to this is far too sure of itself where variants predict nearly
the same, so it is sampled by tempered sequential Monte Carlo (Del Moral et al. 2006).
"""

import math

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import on_pause

PARTICLES = 4000
MOVES = 8  # Metropolis steps at each temperature
PEOPLE_AT_ONCE = 64


def random_effects(logs: Array) -> tuple[Array, Array]:
    """Return each variant's expected share and its protected exceedance probability.

    `logs` holds log m as [person, variant]. The exceedance is the probability that a share is the
    largest. It is protected by mixing it with 1 ÷ variants, according to the probability that all
    the shares are equal (Rigoux et al. 2014).
    """
    variants = logs.shape[1]
    if variants == 1:
        return np.ones(1), np.ones(1)
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    shares, log_evidence_if_unequal = _posterior(chances)
    log_evidence_if_equal = np.log(chances.mean(axis=1)).sum()
    log_total = np.logaddexp(log_evidence_if_equal, log_evidence_if_unequal)
    chance_equal = math.exp(log_evidence_if_equal - log_total)
    exceedances = np.bincount(shares.argmax(axis=1), minlength=variants) / PARTICLES
    return shares.mean(axis=0), (1 - chance_equal) * exceedances + chance_equal / variants


def _posterior(chances: Array) -> tuple[Array, float]:
    """Return draws of the shares as [particle, variant], and the model's log evidence."""
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.ones(chances.shape[1]), PARTICLES)
    log_likelihood = _log_likelihood(chances, shares)
    log_evidence, remaining = 0.0, 1.0  # of the likelihood's power, which rises from 0 to 1
    while remaining > 0:
        # A rise of one standard deviation keeps about half of the particles effective.
        rise = min(remaining, 1 / max(float(log_likelihood.std()), 1))
        remaining -= rise
        weights = np.exp(rise * (log_likelihood - log_likelihood.max()))
        log_evidence += rise * log_likelihood.max() + math.log(weights.mean())
        evenly = (rng.random() + np.arange(PARTICLES)) / PARTICLES
        kept = np.searchsorted(weights.cumsum()[:-1], evenly * weights.sum())
        shares, log_likelihood = shares[kept], log_likelihood[kept]
        for _ in range(MOVES):
            _move(chances, shares, log_likelihood, 1 - remaining, rng)
    return shares, log_evidence


def _move(
    chances: Array, shares: Array, log_likelihood: Array, power: float, rng: np.random.Generator
) -> None:
    """Take a Metropolis step along the difference of two other particles (ter Braak 2006)."""
    on_pause.get()()
    one, other = rng.integers(PARTICLES, size=(2, PARTICLES))
    proposed = shares + (shares[one] - shares[other]) / math.sqrt(shares.shape[1])
    inside = np.flatnonzero((proposed > 0).all(axis=1))
    proposed_likelihood = _log_likelihood(chances, proposed[inside])
    gain = power * (proposed_likelihood - log_likelihood[inside])
    accepted = gain > -rng.exponential(size=len(inside))
    shares[inside[accepted]] = proposed[inside[accepted]]
    log_likelihood[inside[accepted]] = proposed_likelihood[accepted]


def _log_likelihood(chances: Array, shares: Array) -> Array:
    total = np.zeros(len(shares))
    for first in range(0, len(chances), PEOPLE_AT_ONCE):
        total += np.log(chances[first : first + PEOPLE_AT_ONCE] @ shares.T).sum(axis=0)
    return total
