"""Each of the sampler's moves must leave a known distribution as it is.

The distribution is the posterior of a small group model, which is drawn from exactly by rejection
sampling. Chains start at such draws and make only the move under test. If it is right, they are
still exact draws afterwards, so no statistic of theirs has changed on average.
"""

import functools
from typing import NamedTuple

import numpy as np
import pytest

from reward_lab.engine.inference.group.chains import Chains
from reward_lab.engine.inference.group.hierarchy import EXP, PLAIN, PROBIT, WHOLE, Link
from reward_lab.engine.inference.group.kernels import CHAINS
from reward_lab.engine.inference.group.tuning import Ridge

LINKS = [
    Link("gain", EXP, 0, 1, m=0.4, s=0.8),
    Link("rate", PROBIT, 0, 1, m=-0.8, s=0.6),
    Link("weight", PLAIN, 0, 1, m=0.2, s=0.5),
    Link("other gain", EXP, 0, 1, m=0, s=1.2),
    Link("capacity", WHOLE, 2, 1, levels=3),
]
GAIN, RATE, WEIGHT, OTHER_GAIN, CAPACITY = range(5)
PEOPLE, CONTINUOUS, LEVELS = 3, 4, 3
COVARIATES = {"slope": np.array([-1.0, 0.2, 0.8]), "no slope": np.zeros(PEOPLE)}
SEEN = np.array([-0.3, 0.6, 1.4])
STARTS = 300  # of CHAINS chains each
REPEATS = 10  # of the move, from each start
MOST_STANDARD_ERRORS = 4.2  # among about a hundred statistics


class Draws(NamedTuple):
    z: np.ndarray  # [parameter, person, draw]
    group: np.ndarray  # [μ | b | σ, parameter, draw]
    shares: np.ndarray  # [level, draw]

    def picked(self, which):
        return Draws(*(part[..., which] for part in self))


def log_likelihood(z):
    """It is at most 0, and ties the gain to the weight and to the capacity."""
    z = z.reshape(len(LINKS), PEOPLE, -1)
    miss = z[GAIN] + z[WEIGHT] + 0.7 * (z[CAPACITY] - 1) - SEEN[:, None]
    return -(0.4 * miss**2 + 0.1 * z[RATE] ** 2).ravel()


@functools.cache
def exact_draws(design):
    rng, count = np.random.default_rng(0), 40_000
    m, s = np.array([(link.m, link.s) for link in LINKS[:CONTINUOUS]]).T[..., None]
    mean, slope, spread = s * rng.normal(size=(3, CONTINUOUS, count))
    mean, spread = mean + m, np.abs(spread)
    if design == "no slope":
        slope[:] = 0
    expected = mean[:, None] + slope[:, None] * COVARIATES[design][:, None]
    shares = rng.dirichlet(np.ones(LEVELS), count).T
    levels = (rng.random((PEOPLE, 1, count)) > shares.cumsum(axis=0)[:-1]).sum(axis=1)
    z = np.vstack([rng.normal(expected, spread[:, None]), levels[None]])
    chance = np.exp(log_likelihood(z).reshape(PEOPLE, count).sum(axis=0))
    return Draws(z, np.array([mean, slope, spread]), shares).picked(rng.random(count) < chance)


def statistics(draws, design):
    """Return [statistic, draw]: first and second moments, within and between the model's levels."""
    (mean, slope, spread), z = draws.group, draws.z
    expected = mean[:, None] + slope[:, None] * COVARIATES[design][:, None]
    scores = (z[:CONTINUOUS] - expected) / spread[:, None]
    own_shares = np.take_along_axis(draws.shares, z[CAPACITY].astype(int), axis=0)
    by_person = [*z, *z**2, *scores, *scores**2, own_shares, z[GAIN] * z[CAPACITY]]
    by_person.append(log_likelihood(z).reshape(PEOPLE, -1))
    of_group = [mean, mean**2, slope, slope**2, spread, np.log(spread), draws.shares]
    return np.vstack([*by_person, *(one.sum(axis=0) for one in by_person), *of_group])


def tuned_chains(design, earlier):
    """Return chains whose proposals were fitted to other draws than those that are tested."""
    batches = [earlier.picked(slice(k, k + CHAINS)) for k in range(0, 30 * CHAINS, CHAINS)]
    z = np.array([batch.z.reshape(len(LINKS), -1) for batch in batches])
    chains = Chains(LINKS, log_likelihood, COVARIATES[design], z[0], np.random.default_rng(1))
    heights = np.array([log_likelihood(one) for one in z])
    chains.tune(z, heights, np.array([batch.group for batch in batches]))
    return chains


def after_moving(move, design):
    """Return the statistics of exact draws, before and after the move is repeated."""
    draws = exact_draws(design)
    before = draws.picked(np.arange(STARTS * CHAINS))
    chains, ends = tuned_chains(design, draws.picked(slice(STARTS * CHAINS, None))), []
    for first in range(0, STARTS * CHAINS, CHAINS):
        start = before.picked(slice(first, first + CHAINS))
        chains.z[:] = start.z.reshape(len(LINKS), -1)
        chains.log_likelihood[:] = log_likelihood(chains.z)
        chains.group[:], chains.shares[CAPACITY][:] = start.group, start.shares
        chains.standardise()
        for turn in range(REPEATS):
            move(chains, turn)
        z = chains.z.reshape(start.z.shape)
        ends.append((z.copy(), chains.group.copy(), chains.shares[CAPACITY].copy()))
    after = Draws(*(np.concatenate(parts, axis=-1) for parts in zip(*ends, strict=True)))
    return statistics(before, design), statistics(after, design)


def ridge():
    """Every kind of link shrinks as the gain grows, except for the first person's weight."""
    shrinks = np.zeros((len(LINKS), PEOPLE * CHAINS), bool)
    shrinks[[RATE, WEIGHT, OTHER_GAIN]] = True
    shrinks[WEIGHT, :CHAINS] = False
    return Ridge(GAIN, shrinks)


RIDGE = ridge()
MOVES = {
    "draw_group": lambda chains, turn: chains.draw_group(),
    "draw_shares": lambda chains, turn: chains.draw_shares(),
    "move_people": lambda chains, turn: chains.move_people(),
    "move_group": lambda chains, turn: chains.move_group(GAIN if turn < 6 else WEIGHT),
    "slide_people": lambda chains, turn: chains.slide_people(RIDGE),
    "slide_group": lambda chains, turn: chains.slide_group(RIDGE),
    "redraw_from_group": lambda chains, turn: chains.redraw_from_group(GAIN),
    "change_level": lambda chains, turn: chains.change_level(CAPACITY),
    "leap": lambda chains, turn: chains.leap(),
    "sweep": lambda chains, turn: chains.sweep(turn) if turn < 3 else None,
}
# These moves change which of the group's terms they touch when there is no slope.
CASES = [(name, "slope") for name in MOVES]
CASES += [(name, "no slope") for name in ("draw_group", "move_group", "slide_group")]


@pytest.mark.parametrize(("name", "design"), CASES)
def test_a_move_leaves_the_posterior_as_it_is(name, design):
    with np.errstate(all="ignore"):  # as in the sampler, impossible proposals are rejected
        before, after = after_moving(MOVES[name], design)
    changes = after - before
    assert (changes != 0).any(axis=0).mean() > 0.3  # standing still would pass what follows
    changes = changes[changes.std(axis=1) > 1e-9]
    errors = changes.std(axis=1) / np.sqrt(changes.shape[1])
    assert np.abs(changes.mean(axis=1) / errors).max() < MOST_STANDARD_ERRORS
