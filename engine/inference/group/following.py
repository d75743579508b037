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

from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array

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
