"""This module says how the sampler's arrays are laid out.

A lane is one person in one chain: lane = person × CHAINS + chain. The arrays that recur are:

- `z`, [parameter, lane]: each person's parameters on the link's scale, with whole numbers last.
- `group`, [term, parameter, chain]: μ, then a slope b for each covariate, and last σ.
- `means`, [parameter, lane]: μ + b·x, which is what the group expects of each person.
- `spreads`, [parameter, chain]: σ.
"""

from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array

CHAINS = 8  # the likelihood is computed for this many parameter sets at a time
MEAN, SLOPE, SPREAD = 0, 1, -1  # on the first axis of `group`; later slopes follow the first


class State(NamedTuple):
    """Where the people are in each chain, and what the group expects of them."""

    z: Array
    log_likelihood: Array  # [lane]
    means: Array
    spreads: Array

    def of(self, lanes: Array) -> "State":
        z, means = self.z.take(lanes, axis=1), self.means.take(lanes, axis=1)
        return State(z, self.log_likelihood[lanes], means, self.spreads)


def lanes_of(people: Array) -> Array:
    """Return all the lanes of each of these people in turn."""
    return np.asarray(people[:, None] * CHAINS + np.arange(CHAINS)).ravel()
