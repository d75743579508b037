"""This module simulates two-step groups from the priors that the manual states for them."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from reward_lab.engine.inference.people.problem import problem_named
from reward_lab.engine.inference.people.simulated import simulate

# The link, m and s, for rewards of 0 to 1.
PRIORS = {
    "inv_temperature": (np.exp, math.log(3), 1),
    "learning_rate": (ndtr, 0, 1),
    "eligibility_trace": (ndtr, 0, 1),
    "mb_weight": (ndtr, 0, 1),
    "choice_stickiness": (float, 0, 0.5),
    "response_stickiness": (float, 0, 0.5),
}


def drawn_group(experiment, held, people, seed, spreads=None):
    """Return the problem to fit, the people's trials, and each free parameter's true centre.

    `spreads` is a dict that is to receive each true σ.
    """
    rng = np.random.default_rng(seed)
    centres, values = {}, [dict(held) for _ in range(people)]
    for name, (link, m, s) in PRIORS.items():
        if name not in held:
            mu, sigma = rng.normal(m, s), abs(rng.normal(0, s))
            centres[name] = link(mu)
            if spreads is not None:
                spreads[name] = sigma
            for own in values:
                own[name] = float(link(rng.normal(mu, sigma)))
    data = simulate(experiment.with_seed(seed), values)
    return problem_named(experiment, data, None, held), data, centres


class ByFormula(NamedTuple):
    """A likelihood for the sampler, from a formula of z and of a number that each person has."""

    formula: Callable
    seen: np.ndarray

    def __call__(self, z):
        return self.formula(z, self.seen.repeat(z.shape[1] // len(self.seen)))

    def of(self, people):
        return self._replace(seen=self.seen[people])
