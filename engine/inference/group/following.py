"""This module learns how each person should follow when the group moves.

Where people are poorly measured, they and the group hold each other still, so the two must move
together. Write a person's value as z = m + σ·e, where m = μ + b·x. If the likelihood were normal
with variance v, the person would keep their place in their own posterior by about

    de = −(dm + e·dσ) / (σ + v / σ).

That leaves z as it is for a well-measured person, and e for a poorly measured one. It is the partly
non-centred update of Papaspiliopoulos, Roberts & Sköld (2007). But a likelihood can also tie one
parameter to another: a weak learner's choices fix only β × α and β × stickiness. So the step is

    de = (−dm + c₀ + c₁·m + c₂·σ + e·(−dσ + c₃ + c₄·σ)) / (σ + v / σ),

where each correction c is linear in the steps of every parameter's m and √σ. The weights are fitted
for each person by least squares, so that the log posterior changes as little as it can. That is
the regression of zero-variance control variates (Mira, Solgi & Imparato 2013).

A whole step uses the mean of the old and new m, σ and e. So the opposite step undoes it exactly.
"""

import math
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.jit import Kernel
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.layout import CHAINS

CORRECTIONS = 5
SHRINKAGE = 5.0  # the ridge penalty, in draws that favour no correction
FLATTEST = 1e-12  # stands in for the precision of a likelihood that is flat


class Following(NamedTuple):
    """How some people follow the group. Each array has the people on its first axis."""

    variances: Array  # [person, parameter]: v
    weights: Array  # [person, correction, parameter, step in m | step in √σ, its parameter]


def fit_following(z: Array, gradients: Array, means: Array, spreads: Array) -> Following:
    """Fit the weights to earlier draws, and to the log likelihood's gradients at those draws.

    Each argument is [person, parameter, draw], or broadcasts to that.
    """
    people, size, draws = z.shape
    # Fisher's identity gives the likelihood's precision as its mean squared gradient.
    variances = 1 / (np.square(gradients).mean(axis=2) + FLATTEST)
    e, mobility = (z - means) / spreads, 1 / (spreads + variances[..., None] / spreads)
    # These are the rates at which a shift and a stretch of e change the log posterior.
    pull = gradients * spreads - e
    shift, stretch = mobility * pull, mobility * (1 + e * pull)
    effects = np.hstack([shift, shift * means, shift * spreads, stretch, stretch * spreads])
    uncorrected = np.hstack([gradients - shift, (gradients * e - stretch) * 2 * np.sqrt(spreads)])

    effects -= effects.mean(axis=2, keepdims=True)
    products = effects @ effects.mT
    diagonal = np.arange(CORRECTIONS * size)
    products[:, diagonal, diagonal] *= 1 + SHRINKAGE / draws
    products[:, diagonal, diagonal] += FLATTEST**3
    weights = -np.linalg.solve(products, effects @ uncorrected.mT)
    return Following(variances, weights.reshape(people, CORRECTIONS, size, 2, size))


@Kernel
def carry(
    people: Array,
    z: Array,
    means: Array,
    spreads: Array,
    new_means: Array,
    new_spreads: Array,
    variances: Array,
    corrections: Array,
    log_ratios: Array,
) -> None:
    """Move these people with the group, in place, by the step above. `corrections` holds each c.

    Add to each chain's `log_ratios` the log of Normal(e′) / Normal(e) × de′/de for them all.
    """
    for chain in range(CHAINS):
        jacobian = 1.0
        for j in range(len(means)):
            old_spread, new_spread = spreads[j, chain], new_spreads[j, chain]
            spread, inverse, squares = (old_spread + new_spread) / 2, 1 / old_spread, 0.0
            for person in people:
                lane = person * CHAINS + chain
                old_mean, new_mean = means[j, lane], new_means[j, lane]
                shift = old_mean - new_mean + corrections[0, j, lane]
                shift += corrections[1, j, lane] * (old_mean + new_mean) / 2
                shift += corrections[2, j, lane] * spread
                stretch = old_spread - new_spread + corrections[3, j, lane]
                stretch += corrections[4, j, lane] * spread
                inertia = spread + variances[j, person] / spread
                over = 1 / (inertia - stretch / 2)
                slope = (inertia + stretch / 2) * over
                old = (z[j, lane] - old_mean) * inverse
                new = old * slope + shift * over
                z[j, lane] = new_mean + new_spread * new
                squares += old * old - new * new
                jacobian *= abs(slope)
                if not 1e-100 < jacobian < 1e100:  # one product saves a logarithm for each
                    log_ratios[chain] += math.log(jacobian)
                    jacobian = 1.0
            log_ratios[chain] += squares / 2
        log_ratios[chain] += math.log(jacobian)
