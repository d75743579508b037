"""The sampler's arithmetic. A lane is one person in one chain, and lanes are the inner loop.

`z` is [parameter, lane], with a person's chains side by side. `group` is [μ | slope | σ, parameter,
chain], and `x` is each person's covariate.
"""

import math

import numpy as np

from reward_lab.engine.core.jit import Kernel
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.hierarchy import EXP, PROBIT

CHAINS = 8  # one vector of the likelihood
TAILS = 6.0  # degrees of freedom of the t distribution that proposals follow
MEAN, SLOPE, SPREAD = range(3)


@Kernel
def link(z: Array, routes: Array, thetas: Array) -> None:
    for row in range(len(routes)):
        place, kind, offset, factor = routes[row, 0], routes[row, 1], routes[row, 2], routes[row, 3]
        own, theta = z[max(int(place), 0)], thetas[row]
        for lane in range(len(theta)):
            inner = own[lane]
            if kind == PROBIT:
                inner = 0.5 * math.erfc(inner * -0.7071067811865476)
            elif kind == EXP:
                inner = math.exp(inner)
            theta[lane] = offset + factor * inner


@Kernel
def log_prior(z: Array, group: Array, x: Array, priors: Array) -> Array:
    """Of each lane's z given its chain's group, with an equal share of that group's own prior."""
    total = np.zeros(z.shape[1])
    for j in range(group.shape[1]):
        m, s = priors[j, 0], priors[j, 1]
        for chain in range(CHAINS):
            mean, slope = group[MEAN, j, chain], group[SLOPE, j, chain]
            spread = group[SPREAD, j, chain]
            squares = (mean - m) * (mean - m) + slope * slope + spread * spread
            height, inverse = -math.log(spread) - squares / (2 * s * s * len(x)), 1 / spread
            for person in range(len(x)):
                lane = person * CHAINS + chain
                score = (z[j, lane] - mean - slope * x[person]) * inverse
                total[lane] += height - 0.5 * score * score
    return total


@Kernel
def step(scores: Array, sizes: Array, squares: Array, moved: Array) -> Array:
    """A step that leaves a standard t distribution as it is. Returns the correction for that.

    `moved` arrives as standard normals, and `squares` is χ² with TAILS + len(scores) degrees.
    """
    correction = np.empty(len(sizes))
    for lane in range(len(sizes)):
        before = after = TAILS
        for j in range(len(scores)):
            before += scores[j, lane] * scores[j, lane]
        kept = math.sqrt(1 - sizes[lane] * sizes[lane])
        added = sizes[lane] * math.sqrt(before / squares[lane])
        for j in range(len(scores)):
            moved[j, lane] = kept * scores[j, lane] + added * moved[j, lane]
            after += moved[j, lane] * moved[j, lane]
        correction[lane] = (TAILS + len(scores)) / 2 * math.log(after / before)
    return correction


@Kernel
def decide(state: Array, offer: Array, correction: Array, luck: Array) -> Array:
    """Metropolis-Hastings, for each lane or each chain: whichever `luck` has exponentials for.

    The last two rows of a state are its log likelihood and log prior.
    """
    accepted = np.empty(len(luck), np.bool_)
    for which in range(len(luck)):
        gain = luck[which]
        for lane in range(which, len(correction), len(luck)):
            gain += offer[-2, lane] - state[-2, lane] + offer[-1, lane] - state[-1, lane]
            gain += correction[lane]
        accepted[which] = gain > 0
        if gain > 0:
            for lane in range(which, len(correction), len(luck)):
                for row in range(len(state)):
                    state[row, lane] = offer[row, lane]
    return accepted


@Kernel
def factorise(curvature: Array, pull: Array, group: Array, x: Array, factor: Array) -> Array:
    """Each lane's posterior, were its log likelihood pull·z − z·curvature·z / 2.

    With its precision as L Lᵀ, `factor` gets L with the diagonal inverted, and in its last row
    Lᵀ × the mean. Returns the volume, 1 / det L.
    """
    size, lanes = pull.shape
    volume = np.ones(lanes)
    for j in range(size):
        for i in range(j, size + 1):
            entry, given = factor[i, j], curvature[i, j] if i < size else pull[j]
            for lane in range(lanes):
                entry[lane] = given[lane]
        for chain in range(CHAINS):
            mean, slope = group[MEAN, j, chain], group[SLOPE, j, chain]
            precision = 1 / (group[SPREAD, j, chain] * group[SPREAD, j, chain])
            for person in range(len(x)):
                factor[j, j, person * CHAINS + chain] += precision
                factor[size, j, person * CHAINS + chain] += precision * (mean + slope * x[person])
        pivot = factor[j, j]
        for i in range(j, size + 1):
            entry = factor[i, j]
            for k in range(j):
                left, right = factor[i, k], factor[j, k]
                for lane in range(lanes):
                    entry[lane] -= left[lane] * right[lane]
            if i == j:
                for lane in range(lanes):
                    entry[lane] = 1 / math.sqrt(entry[lane])
                    volume[lane] *= entry[lane]
            else:
                for lane in range(lanes):
                    entry[lane] *= pivot[lane]
    return volume


@Kernel
def standardise(factor: Array, z: Array, scores: Array) -> None:
    """Lᵀ (z − mean): standard normal, as far as that approximation holds."""
    size, lanes = scores.shape
    for j in range(size):
        score, own, pivot, centre = scores[j], z[j], factor[j, j], factor[size, j]
        for lane in range(lanes):
            score[lane] = own[lane] / pivot[lane] - centre[lane]
        for i in range(j + 1, size):
            entry, other = factor[i, j], z[i]
            for lane in range(lanes):
                score[lane] += entry[lane] * other[lane]


@Kernel
def restore(factor: Array, scores: Array, z: Array) -> None:
    """The inverse of `standardise`."""
    size, lanes = scores.shape
    for j in range(size - 1, -1, -1):
        score, own, pivot, centre = scores[j], z[j], factor[j, j], factor[size, j]
        for lane in range(lanes):
            own[lane] = score[lane] + centre[lane]
        for i in range(j + 1, size):
            entry, other = factor[i, j], z[i]
            for lane in range(lanes):
                own[lane] -= entry[lane] * other[lane]
        for lane in range(lanes):
            own[lane] *= pivot[lane]


@Kernel
def gibbs(z: Array, x: Array, priors: Array, luck: Array, group: Array) -> None:
    """Draw μ, the slope and σ given the people. `x` must sum to 0.

    `luck` holds two standard normals, a χ² with one degree fewer than people, and an exponential.
    """
    people = len(x)
    for j in range(group.shape[1]):
        m, weight = priors[j, 0], 1 / (priors[j, 1] * priors[j, 1])
        for chain in range(CHAINS):
            total = along = extent = squares = 0.0
            for person in range(people):
                total += z[j, person * CHAINS + chain]
                along += z[j, person * CHAINS + chain] * x[person]
                extent += x[person] * x[person]
            variance = group[SPREAD, j, chain] * group[SPREAD, j, chain]
            precision = weight + people / variance
            mean = (weight * m + total / variance) / precision
            mean += luck[0, j, chain] / math.sqrt(precision)
            precision = weight + extent / variance
            slope = along / variance / precision + luck[1, j, chain] / math.sqrt(precision)
            slope *= extent > 0
            for person in range(people):
                miss = z[j, person * CHAINS + chain] - mean - slope * x[person]
                squares += miss * miss
            group[MEAN, j, chain], group[SLOPE, j, chain] = mean, slope
            # Proposed as if σ's prior were flat, and accepted by its half-normal prior.
            proposed = squares / luck[2, j, chain]
            if (proposed - variance) * weight / 2 < luck[3, j, chain]:
                group[SPREAD, j, chain] = math.sqrt(proposed)
