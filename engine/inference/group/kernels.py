"""These compiled loops do the arithmetic of the moves in `chains`.

A lane is one person in one chain: lane = person × CHAINS + chain. Lanes are the inner loop, so
that the compiler can use vector instructions. The arrays that recur are:

- `z`, [parameter, lane]: each person's parameters on the link's scale, with whole numbers last.
- `group`, [MEAN | each slope | SPREAD, parameter, chain]: each continuous parameter's μ, b and σ.
- `covariate`, [person, slope]: x. Its columns are orthogonal, and each sums to 0. If there is no
  slope, it is one column of zeros.
- `priors`, [parameter, 2]: m and s, where μ ~ Normal(m, s), b ~ Normal(0, s), σ ~ HalfNormal(s).
- a state, [row, lane]: the rows of `z`, and then the log likelihood and the log prior.

Random numbers are drawn outside and passed in, so that they depend on the seed alone.
"""

import math

import numpy as np

from reward_lab.engine.core.jit import Kernel
from reward_lab.engine.core.numerics import Array

CHAINS = 8  # the likelihood is computed for this many parameter sets at a time
T_DEGREES = 6.0  # the degrees of freedom of the t distribution that proposals follow
MEAN, SLOPE, SPREAD = 0, 1, -1  # on the first axis of `group`, where more slopes follow the first
LOG_LIKELIHOOD, LOG_PRIOR = -2, -1  # the last two rows of a state


@Kernel
def log_prior(z: Array, group: Array, covariate: Array, priors: Array) -> Array:
    """Return each lane's log Normal(z | μ + b·x, σ), plus its share of log p(μ, b, σ).

    The shares are equal, so a chain's lanes sum to its whole log prior, up to a constant.
    """
    people, total = len(covariate), np.zeros(z.shape[1])
    for j in range(group.shape[1]):
        m, s = priors[j, 0], priors[j, 1]
        for chain in range(CHAINS):
            mean, spread = group[MEAN, j, chain], group[SPREAD, j, chain]
            squares = (mean - m) * (mean - m) + spread * spread
            for k in range(covariate.shape[1]):
                squares += group[SLOPE + k, j, chain] * group[SLOPE + k, j, chain]
            shared = -math.log(spread) - squares / (2 * s * s * people)
            inverse_spread = 1 / spread
            for person in range(people):
                lane = person * CHAINS + chain
                residual = z[j, lane] - mean
                for k in range(covariate.shape[1]):
                    residual -= group[SLOPE + k, j, chain] * covariate[person, k]
                score = residual * inverse_spread
                total[lane] += shared - 0.5 * score * score
    return total


@Kernel
def crank_nicolson_step(scores: Array, sizes: Array, chi_squares: Array, proposed: Array) -> Array:
    """Propose u′ = √(1 − h²)·u + h·√((ν + |u|²) / χ²)·ε, and return log t(u) − log t(u′).

    This is the preconditioned Crank–Nicolson proposal (Cotter, Roberts, Stuart & White 2013), made
    reversible for a standard t distribution by writing that as a scale mixture of normals. A step
    size h of 1 gives an almost fresh draw, and a small one gives a random walk.

    u is a column of `scores`, with d entries. `chi_squares` have ν + d degrees of freedom.
    `proposed` arrives holding the standard normals ε, and leaves holding u′.
    """
    dimensions, log_hastings = len(scores), np.empty(len(sizes))
    for lane in range(len(sizes)):
        before = after = T_DEGREES
        for j in range(dimensions):
            before += scores[j, lane] * scores[j, lane]
        kept = math.sqrt(1 - sizes[lane] * sizes[lane])
        added = sizes[lane] * math.sqrt(before / chi_squares[lane])
        for j in range(dimensions):
            proposed[j, lane] = kept * scores[j, lane] + added * proposed[j, lane]
            after += proposed[j, lane] * proposed[j, lane]
        log_hastings[lane] = (T_DEGREES + dimensions) / 2 * math.log(after / before)
    return log_hastings


@Kernel
def accept_or_reject(
    state: Array, proposal: Array, log_correction: Array, exponentials: Array
) -> Array:
    """Apply the Metropolis–Hastings rule (Hastings 1970) in place, and return what was accepted.

    A proposal is accepted if Δ log likelihood + Δ log prior + `log_correction` > log U, where
    −log U is a standard exponential. With one of those for each lane, each lane decides alone. With
    one for each chain, a chain's lanes are summed and decide together. A NaN is rejected.
    """
    decisions, lanes = len(exponentials), len(log_correction)
    accepted = np.empty(decisions, np.bool_)
    for decision in range(decisions):
        margin = exponentials[decision]
        for lane in range(decision, lanes, decisions):
            margin += proposal[LOG_LIKELIHOOD, lane] - state[LOG_LIKELIHOOD, lane]
            margin += proposal[LOG_PRIOR, lane] - state[LOG_PRIOR, lane]
            margin += log_correction[lane]
        accepted[decision] = margin > 0
        if margin > 0:
            for lane in range(decision, lanes, decisions):
                for row in range(len(state)):
                    state[row, lane] = proposal[row, lane]
    return accepted


@Kernel
def factorise(
    curvature: Array, linear: Array, group: Array, covariate: Array, factor: Array
) -> Array:
    """Write a normal approximation to each lane's posterior into `factor`, and return 1 / det L.

    If the log likelihood is linear·z − z·curvature·z / 2, then given the group, z is normal with
    precision P = curvature + diag(1 / σ²) and mean P⁻¹(linear + (μ + b·x) / σ²). This is the
    Cholesky factorisation P = L Lᵀ. `factor` is [row, column, lane]. It gets L with its diagonal
    inverted, and Lᵀ × the mean as one more row.
    """
    size, lanes = linear.shape
    volume = np.ones(lanes)
    for j in range(size):
        for i in range(j, size + 1):
            entry = factor[i, j]
            from_likelihood = curvature[i, j] if i < size else linear[j]
            for lane in range(lanes):
                entry[lane] = from_likelihood[lane]
        for chain in range(CHAINS):
            precision = 1 / (group[SPREAD, j, chain] * group[SPREAD, j, chain])
            for person in range(len(covariate)):
                lane = person * CHAINS + chain
                factor[j, j, lane] += precision
                expected = group[MEAN, j, chain]
                for k in range(covariate.shape[1]):
                    expected += group[SLOPE + k, j, chain] * covariate[person, k]
                factor[size, j, lane] += precision * expected
        inverse_pivot = factor[j, j]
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
                    entry[lane] *= inverse_pivot[lane]
    return volume


@Kernel
def to_scores(factor: Array, z: Array, scores: Array) -> None:
    """Write u = Lᵀ(z − mean) into `scores`. It is standard normal where the approximation holds."""
    size, lanes = scores.shape
    for j in range(size):
        score, value, inverse_pivot, centre = scores[j], z[j], factor[j, j], factor[size, j]
        for lane in range(lanes):
            score[lane] = value[lane] / inverse_pivot[lane] - centre[lane]
        for i in range(j + 1, size):
            entry, other = factor[i, j], z[i]
            for lane in range(lanes):
                score[lane] += entry[lane] * other[lane]


@Kernel
def from_scores(factor: Array, scores: Array, z: Array) -> None:
    """Write mean + L⁻ᵀu into `z`, by back substitution. This is the inverse of `to_scores`."""
    size, lanes = scores.shape
    for j in range(size - 1, -1, -1):
        score, value, inverse_pivot, centre = scores[j], z[j], factor[j, j], factor[size, j]
        for lane in range(lanes):
            value[lane] = score[lane] + centre[lane]
        for i in range(j + 1, size):
            entry, other = factor[i, j], z[i]
            for lane in range(lanes):
                value[lane] -= entry[lane] * other[lane]
        for lane in range(lanes):
            value[lane] *= inverse_pivot[lane]


@Kernel
def draw_group(
    z: Array,
    covariate: Array,
    priors: Array,
    normals: Array,
    chi_squares: Array,
    exponentials: Array,
    group: Array,
) -> None:
    """Draw μ, b and σ given the n people, in place. `Chains.draw_group` gives the formulas.

    The random numbers are [parameter, chain]. `normals` has one such array for MEAN and one for
    each slope, and `chi_squares` have n − 1 degrees of freedom.
    """
    people = len(covariate)
    for j in range(group.shape[1]):
        m, prior_precision = priors[j, 0], 1 / (priors[j, 1] * priors[j, 1])
        for chain in range(CHAINS):
            sum_z = 0.0
            for person in range(people):
                sum_z += z[j, person * CHAINS + chain]
            variance = group[SPREAD, j, chain] * group[SPREAD, j, chain]

            precision = prior_precision + people / variance
            mean = (prior_precision * m + sum_z / variance) / precision
            mean += normals[MEAN, j, chain] / math.sqrt(precision)
            group[MEAN, j, chain] = mean
            for k in range(covariate.shape[1]):
                sum_xz = sum_xx = slope = 0.0
                for person in range(people):
                    sum_xz += z[j, person * CHAINS + chain] * covariate[person, k]
                    sum_xx += covariate[person, k] * covariate[person, k]
                if sum_xx > 0:
                    precision = prior_precision + sum_xx / variance
                    slope = sum_xz / variance / precision
                    slope += normals[SLOPE + k, j, chain] / math.sqrt(precision)
                group[SLOPE + k, j, chain] = slope

            squares = 0.0
            for person in range(people):
                residual = z[j, person * CHAINS + chain] - mean
                for k in range(covariate.shape[1]):
                    residual -= group[SLOPE + k, j, chain] * covariate[person, k]
                squares += residual * residual
            proposed = squares / chi_squares[j, chain]
            if (proposed - variance) * prior_precision / 2 < exponentials[j, chain]:
                group[SPREAD, j, chain] = math.sqrt(proposed)
