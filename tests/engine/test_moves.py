"""Each of the sampler's moves must leave a known distribution as it is.

The distribution is the posterior of a small group model, which is drawn from exactly by rejection
sampling. Chains start at such draws and make only the move under test. If it is right, they are
still exact draws afterwards, so no statistic of theirs has changed on average.
"""

import functools
from typing import NamedTuple

import numpy as np
import pytest
from known_groups import ByFormula

from reward_lab.engine.inference.group.chains import Chains
from reward_lab.engine.inference.group.hierarchy import EXP, PLAIN, PROBIT, WHOLE, Link
from reward_lab.engine.inference.group.layout import CHAINS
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
COVARIATES = {
    "slopes": np.array([[-1.0, 0.3], [0.2, 0.9], [0.8, -0.4]]),
    "no slope": np.zeros((PEOPLE, 0)),
}
SEEN = np.array([-0.3, 0.6, 1.4])
STARTS = 300  # of CHAINS chains each
REPEATS = 10  # of the move, from each start
MOST_STANDARD_ERRORS = 4.2  # among about a hundred statistics


class Draws(NamedTuple):
    z: np.ndarray  # [parameter, person, draw]
    group: np.ndarray  # [μ | each b | σ, parameter, draw]
    shares: np.ndarray  # [level, draw]

    def picked(self, which):
        return Draws(*(part[..., which] for part in self))


def formula(z, seen):
    """It is at most 0, and ties the gain to the weight and to the capacity."""
    miss = z[GAIN] + z[WEIGHT] + 0.7 * (z[CAPACITY] - 1) - seen
    return -(0.4 * miss**2 + 0.1 * z[RATE] ** 2)


def log_likelihood(z):
    return ByFormula(formula, SEEN)(z.reshape(len(LINKS), -1))


def expected_z(group, design):
    return group[0][:, None] + np.einsum("ic,cpd->pid", COVARIATES[design], group[1:-1])


@functools.cache
def exact_draws(design):
    rng, count = np.random.default_rng(0), 40_000
    m, s = np.array([(link.m, link.s) for link in LINKS[:CONTINUOUS]]).T[..., None]
    group = s * rng.normal(size=(2 + COVARIATES[design].shape[1], CONTINUOUS, count))
    group[0], group[-1] = group[0] + m, np.abs(group[-1])
    expected, spread = expected_z(group, design), group[-1]
    shares = rng.dirichlet(np.ones(LEVELS), count).T
    levels = (rng.random((PEOPLE, 1, count)) > shares.cumsum(axis=0)[:-1]).sum(axis=1)
    z = np.vstack([rng.normal(expected, spread[:, None]), levels[None]])
    chance = np.exp(log_likelihood(z).reshape(PEOPLE, count).sum(axis=0))
    return Draws(z, group, shares).picked(rng.random(count) < chance)


def statistics(draws, design):
    """Return [statistic, draw]: first and second moments, within and between the model's levels."""
    expected, spread, z = expected_z(draws.group, design), draws.group[-1], draws.z
    scores = (z[:CONTINUOUS] - expected) / spread[:, None]
    own_shares = np.take_along_axis(draws.shares, z[CAPACITY].astype(int), axis=0)
    by_person = [*z, *z**2, *scores, *scores**2, own_shares, z[GAIN] * z[CAPACITY]]
    by_person.append(log_likelihood(z).reshape(PEOPLE, -1))
    of_group = [*draws.group, *draws.group**2, np.log(spread), draws.shares]
    return np.vstack([*by_person, *(one.sum(axis=0) for one in by_person), *of_group])


def tuned_chains(design, earlier):
    """Return chains whose proposals were fitted to other draws than those that are tested."""
    batches = [earlier.picked(slice(k, k + CHAINS)) for k in range(0, 30 * CHAINS, CHAINS)]
    z = np.array([batch.z.reshape(len(LINKS), -1) for batch in batches])
    likelihood = ByFormula(formula, SEEN)
    chains = Chains(LINKS, likelihood, COVARIATES[design], z[0], np.random.default_rng(1))
    heights = np.array([log_likelihood(one) for one in z])
    chains.tune(z, heights, np.array([batch.group for batch in batches]))
    chains.redrawing.give_turns(np.array([1, 3, 2]))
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


def move_group_with_two_people_summed_out(chains, turn):
    if turn < 2:
        chains.collapse(np.array([2, 0]))
        chains.move_group(chains.proposals)


RIDGE = ridge()
MOVES = {
    "draw_group": lambda chains, turn: chains.draw_group(),
    "draw_shares": lambda chains, turn: chains.draw_shares(),
    "redraw_people": lambda chains, turn: chains.redraw_people() if turn < 3 else None,
    "move_group": lambda chains, turn: chains.move_group(chains.proposals) if turn < 3 else None,
    "move_group, collapsed": move_group_with_two_people_summed_out,
    "step_people": lambda chains, turn: chains.step_people(chains.proposals),
    "slide_people": lambda chains, turn: chains.slide_people(RIDGE),
    "change_level": lambda chains, turn: chains.change_level(CAPACITY, chains.proposals),
    "leap": lambda chains, turn: chains.leap(chains.proposals),
    "sweep": lambda chains, turn: chains.sweep(turn) if turn < 3 else None,
}
CASES = [(name, "slopes") for name in MOVES] + [
    ("draw_group", "no slope"),
    ("move_group", "no slope"),
]


@pytest.mark.parametrize(("name", "design"), CASES)
def test_a_move_leaves_the_posterior_as_it_is(name, design):
    with np.errstate(all="ignore"):  # as in the sampler, impossible proposals are rejected
        before, after = after_moving(MOVES[name], design)
    changes = after - before
    assert (changes != 0).any(axis=0).mean() > 0.3  # standing still would pass what follows
    changes = changes[changes.std(axis=1) > 1e-9]
    errors = changes.std(axis=1) / np.sqrt(changes.shape[1])
    assert np.abs(changes.mean(axis=1) / errors).max() < MOST_STANDARD_ERRORS
