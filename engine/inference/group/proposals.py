"""This module gathers all that the moves learn from earlier draws, other than their step sizes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import on_pause
from reward_lab.engine.inference.group import tuning
from reward_lab.engine.inference.group.following import Following, fit_following
from reward_lab.engine.inference.group.funnels import GroupApproximation, approximate_group
from reward_lab.engine.inference.group.hierarchy import WHOLE, Link
from reward_lab.engine.inference.group.layout import CHAINS, SPREAD
from reward_lab.engine.inference.group.likelihood import LogLikelihood, Standardised
from reward_lab.engine.inference.group.mixtures import (
    Mixture,
    first_mixture,
    refitted_mixture,
)

ByPerson = TypeVar("ByPerson", Following, Mixture)

PEOPLE_AT_ONCE = 8  # few enough that their arrays stay in the processor's cache
MOST_DRAWS = 768  # of the earlier ones, for each person
NUDGE = 1e-7  # of a forward difference, in the group's spreads


@dataclass(frozen=True, eq=False, kw_only=True)
class Proposals:
    """The shapes of the proposals, and the earlier draws that they were fitted to."""

    earlier_z: Array  # [draw, parameter, lane]
    group: GroupApproximation
    mixture: Mixture
    variances: Array  # of each likelihood, as [continuous parameter, person]
    following: Array  # [correction × parameter × person, term × parameter]: see `following`
    ridges: list[tuning.Ridge]
    means_by_level: dict[int, Array]  # by the whole number's place in z
    posterior_variances: Array  # [continuous parameter, person]


def mixture_at_starts(
    likelihood: LogLikelihood, starts: Array, means: Array, spreads: Array, rng: np.random.Generator
) -> Mixture:
    """Return the first mixture, from the chains' first z, μ + b·x and σ."""
    by_person, means = _by_person(starts), _by_person(means)
    return _joined(
        [
            first_mixture(
                _standardised(likelihood, some, means[some], spreads), by_person[some], rng
            )
            for some in _few_at_a_time(len(by_person))
        ]
    )


def fit_proposals(
    links: Sequence[Link],
    likelihood: LogLikelihood,
    design: Array,
    z: Array,
    log_likelihood: Array,
    groups: Array,
    mixture: Mixture,
    rng: np.random.Generator,
) -> Proposals:
    """Fit the proposals to earlier states of the chains, whose arrays have the draws first."""
    size, pooled_groups = groups.shape[2], np.concatenate(groups, axis=-1)
    picks = rng.permutation(len(z) * CHAINS)[:MOST_DRAWS]
    coefficients, spreads = pooled_groups[:SPREAD, :, picks], pooled_groups[SPREAD][:, picks]
    draws, chains = np.divmod(picks, CHAINS)
    wholes = {j: link.levels for j, link in enumerate(links) if link.kind == WHOLE}

    followings, mixtures, levels, posterior_variances = [], [], [], []
    for some in _few_at_a_time(len(design)):
        lanes = some[:, None] * CHAINS + chains
        own, means = z[draws, :, lanes].mT.copy(), np.tensordot(design[some], coefficients, 1)
        standardised = _standardised(likelihood, some, means, spreads)
        gradients = standardised.gradients(standardised.scores(own), NUDGE)
        gradients /= standardised.units[..., None]
        followings.append(fit_following(own[:, :size], gradients, means, spreads))
        earlier, heights = mixture.of(some), log_likelihood[draws, lanes]
        mixtures.append(refitted_mixture(earlier, standardised, own, heights, rng))
        levels.append({j: tuning.means_by_level(own, j, n, size) for j, n in wholes.items()})
        posterior_variances.append(own[:, :size].var(axis=2))

    following = _joined(followings)
    return Proposals(
        earlier_z=z,
        group=approximate_group(pooled_groups),
        mixture=_joined(mixtures),
        variances=following.variances.T.copy(),
        following=_by_group_term(following.weights, design),
        ridges=tuning.find_ridges(links, z[-1], likelihood),
        means_by_level={j: np.concatenate([part[j] for part in levels]) for j in wholes},
        posterior_variances=np.concatenate(posterior_variances).T,
    )


def _few_at_a_time(people: int) -> Iterator[Array]:
    for first in range(0, people, PEOPLE_AT_ONCE):
        on_pause.get()()
        yield np.arange(first, min(first + PEOPLE_AT_ONCE, people))


def _joined(parts: Sequence[ByPerson]) -> ByPerson:
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


def _by_person(by_lane: Array) -> Array:
    """Return [person, parameter, chain]."""
    return by_lane.reshape(len(by_lane), by_lane.shape[1] // CHAINS, CHAINS).swapaxes(0, 1)


def _standardised(
    likelihood: LogLikelihood, people: Array, means: Array, spreads: Array
) -> Standardised:
    """Standardise by the mean and sd that the group gives each person, over these draws of it."""
    units = np.sqrt(means.var(axis=2) + np.square(spreads).mean(axis=1))
    return Standardised(likelihood.of(people), means.mean(axis=2), units)


def _by_group_term(weights: Array, design: Array) -> Array:
    """Turn weights on a person's own m and √σ into weights on the group's μ, b and √σ."""
    on_mean, on_spread = np.split(weights, 2, axis=3)
    on_terms = np.concatenate([on_mean * design[:, None, None, :, None], on_spread], axis=3)
    people, corrections, size, terms, _ = on_terms.shape
    return on_terms.transpose(1, 2, 0, 3, 4).reshape(corrections * size * people, terms * size)
