"""These compiled loops do the arithmetic of the moves in `chains`.

A lane is one person in one chain: lane = person × CHAINS + chain. The arrays that recur are:

- `z`, [parameter, lane]: each person's parameters on the link's scale, with whole numbers last.
- `group`, [term, parameter, chain]: μ, then a slope b for each covariate, and last σ.
- `means`, [parameter, lane]: μ + b·x, which is what the group expects of each person.
- `spreads`, [parameter, chain]: σ.

Random numbers are drawn outside and passed in, so that they depend on the seed alone.
"""

import math

import numpy as np

from reward_lab.engine.core.jit import Kernel, rule
from reward_lab.engine.core.numerics import Array

CHAINS = 8  # the likelihood is computed for this many parameter sets at a time
MEAN, SLOPE, SPREAD = 0, 1, -1  # on the first axis of `group`; later slopes follow the first
EVEN_SHARE = 0.1  # of the proposals is split evenly among the components


@rule
def t_degrees(dimensions: int) -> int:
    """Return the proposals' degrees of freedom ν. The density is quicker when ν + d is even."""
    return 12 + dimensions % 2


@Kernel
def draw_tries(
    curvatures: Array,
    linears: Array,
    constants: Array,
    means: Array,
    spreads: Array,
    z: Array,
    first_tries: Array,
    uniforms: Array,
    tries: Array,
) -> tuple[Array, Array]:
    """Draw from each person's `Mixture` times the group's normal, with the tails of a t.

    Person i has the columns of `tries` from first_tries[i] up to first_tries[i + 1], in which the
    chains take turns. They arrive as standard t scores, and leave as z. `uniforms` choose the
    components. Return log(group's density / proposal's density) for `z`, and for `tries`.
    """
    size, pairs = len(means), constants.shape[1] * CHAINS  # pair = component × CHAINS + chain
    factor, scratch = np.empty((size + 1, size, pairs)), np.empty((size + 2, pairs))
    shares, heights = np.empty(pairs), np.empty(pairs)
    ratios_now, ratios_tried = np.empty(z.shape[1]), np.empty(tries.shape[1])
    for person in range(len(constants)):
        lane = person * CHAINS
        _factorise(curvatures[person], linears[person], means, spreads, lane, factor)
        _weigh(factor, constants[person], shares, heights)
        first, stop = first_tries[person], first_tries[person + 1]
        for column in range(first, stop):
            pair, left = column % CHAINS, uniforms[column]
            while pair < pairs - CHAINS and left > shares[pair]:
                left -= shares[pair]
                pair += CHAINS
            for j in range(size - 1, -1, -1):  # z = mean + L⁻ᵀu, by back substitution
                value = tries[j, column] + factor[size, j, pair]
                for i in range(j + 1, size):
                    value -= factor[i, j, pair] * tries[i, column]
                tries[j, column] = value / factor[j, j, pair]
        for column in range(first - CHAINS, stop, CHAINS):
            is_try = column >= first  # the first round is for where the chains are now
            points, ratios = (tries, ratios_tried) if is_try else (z, ratios_now)
            at = column if is_try else lane
            _log_ratios(factor, heights, means, spreads, lane, points, at, scratch, ratios)
    return ratios_now, ratios_tried


@rule
def _factorise(
    curvatures: Array, linears: Array, means: Array, spreads: Array, lane: int, factor: Array
) -> None:
    """Multiply each of a person's components by each chain's group, which gives a normal.

    Its precision is P = curvature + diag(1 / σ²), and its mean is P⁻¹(linear + means / σ²). This
    is the Cholesky factorisation P = L Lᵀ. `factor` is [row, column, pair], and it gets L and then
    Lᵀ × the mean as one more row. Pairs are the inner loop, so that it uses vector instructions.
    """
    size, pairs = factor.shape[1:]
    for j in range(size):
        for i in range(j, size + 1):
            for component in range(len(linears)):
                entry = curvatures[component, i, j] if i < size else linears[component, j]
                for chain in range(CHAINS):
                    factor[i, j, component * CHAINS + chain] = entry
        for chain in range(CHAINS):
            precision = 1 / (spreads[j, chain] * spreads[j, chain])
            for pair in range(chain, pairs, CHAINS):
                factor[j, j, pair] += precision
                factor[size, j, pair] += precision * means[j, lane + chain]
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


@rule
def _weigh(factor: Array, constants: Array, shares: Array, heights: Array) -> None:
    """Write each pair's share of its chain's proposals, and that share × det L.

    A component's mass under the group is in proportion to exp(constant + |Lᵀ mean|² / 2) / det L.
    """
    size, pairs = factor.shape[1:]
    for pair in range(pairs):
        log_mass, determinant = constants[pair // CHAINS], 1.0
        for j in range(size):
            log_mass += 0.5 * factor[size, j, pair] * factor[size, j, pair]
            determinant *= factor[j, j, pair]
        shares[pair], heights[pair] = log_mass - math.log(determinant), determinant
    for chain in range(CHAINS):
        largest, total = -math.inf, 0.0
        for pair in range(chain, pairs, CHAINS):
            if shares[pair] > largest:
                largest = shares[pair]
        for pair in range(chain, pairs, CHAINS):
            shares[pair] = math.exp(shares[pair] - largest)
            total += shares[pair]
        for pair in range(chain, pairs, CHAINS):
            shares[pair] = (1 - EVEN_SHARE) * shares[pair] / total + EVEN_SHARE / len(constants)
            heights[pair] *= shares[pair]


@rule
def _log_ratios(
    factor: Array,
    heights: Array,
    means: Array,
    spreads: Array,
    lane: int,
    points: Array,
    first: int,
    scratch: Array,
    ratios: Array,
) -> None:
    """Write log(group's density / proposal's density) for CHAINS columns of `points`.

    The proposal's density is Σ share × det L × (1 + |u|² / ν)^−(ν + d)/2, with u = Lᵀ(z − mean).
    """
    size, pairs, degrees = len(means), len(heights), t_degrees(len(means))
    score, base = size, size + 1  # the rows of `scratch` after a copy of z for each component
    for j in range(size):
        for chain in range(CHAINS):
            for pair in range(chain, pairs, CHAINS):
                scratch[j, pair] = points[j, first + chain]
    for pair in range(pairs):
        scratch[base, pair] = degrees
    for j in range(size):
        for pair in range(pairs):
            scratch[score, pair] = -factor[size, j, pair]
        for i in range(j, size):
            for pair in range(pairs):
                scratch[score, pair] += factor[i, j, pair] * scratch[i, pair]
        for pair in range(pairs):
            scratch[base, pair] += scratch[score, pair] * scratch[score, pair]
    for pair in range(pairs):
        scratch[score, pair], scratch[base, pair] = heights[pair], degrees / scratch[base, pair]
    for _ in range((degrees + size) // 2):
        for pair in range(pairs):
            scratch[score, pair] *= scratch[base, pair]
    for chain in range(CHAINS):
        density = squares = 0.0
        for pair in range(chain, pairs, CHAINS):
            density += scratch[score, pair]
        for j in range(size):
            distance = (scratch[j, chain] - means[j, lane + chain]) / spreads[j, chain]
            squares += distance * distance
        ratios[first + chain] = -0.5 * squares - math.log(density)


@Kernel
def take_tries(
    z: Array,
    log_likelihood: Array,
    ratios_now: Array,
    first_tries: Array,
    tries: Array,
    log_likelihood_tried: Array,
    ratios_tried: Array,
    exponentials: Array,
    jumps: Array,
) -> None:
    """Offer each lane its tries one after another, by the Metropolis–Hastings rule, in place.

    Each squared jump is added to `jumps`, which is [continuous parameter, person].
    """
    for person in range(len(first_tries) - 1):
        for column in range(first_tries[person], first_tries[person + 1]):
            lane = person * CHAINS + column % CHAINS
            gain = log_likelihood_tried[column] - log_likelihood[lane]
            if gain + ratios_tried[column] - ratios_now[lane] + exponentials[column] > 0:
                log_likelihood[lane] = log_likelihood_tried[column]
                ratios_now[lane] = ratios_tried[column]
                for j in range(len(jumps)):
                    jump = tries[j, column] - z[j, lane]
                    jumps[j, person] += jump * jump
                    z[j, lane] = tries[j, column]


@Kernel
def carry(
    z: Array,
    means: Array,
    spreads: Array,
    new_means: Array,
    new_spreads: Array,
    variances: Array,
    corrections: Array,
) -> Array:
    """Move everyone with the group, in place, by the map that `following` describes.

    Return each chain's log of Normal(e′) / Normal(e) × de′/de, summed over people and parameters.
    """
    log_ratios = np.zeros(CHAINS)
    for chain in range(CHAINS):
        jacobian = 1.0
        for j in range(len(means)):
            old_spread, new_spread = spreads[j, chain], new_spreads[j, chain]
            spread, inverse, squares = (old_spread + new_spread) / 2, 1 / old_spread, 0.0
            for person in range(variances.shape[1]):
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
    return log_ratios
