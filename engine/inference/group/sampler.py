"""This module starts one group's chains, tunes them as they run, and records their draws."""

from collections.abc import Mapping, Sequence

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import on_pause
from reward_lab.engine.inference.group.chains import Chains
from reward_lab.engine.inference.group.hierarchy import WHOLE, Link, links
from reward_lab.engine.inference.group.kernels import CHAINS, MEAN, SPREAD
from reward_lab.engine.inference.group.likelihood import Likelihood
from reward_lab.engine.inference.group.posterior import effective_size
from reward_lab.engine.inference.people.fit import why_impossible
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.search import best

WARM_UP_SHARE, LEAST_WARM_UP = 0.1, 100  # the share of sweeps that is dropped, and the fewest
TUNING_WARM_UP_SHARE = 0.4  # tuning comes early, so it trusts less of the past
FIRST_ADAPTING, FIRST_TUNING = 8, 24  # sweeps
SHORT_RUN = 32  # sweeps
KEPT_GROUP_DRAWS, KEPT_PEOPLE_DRAWS = 2000, 250  # in each chain, at most
EVEN_ATTENTION = 0.1  # the share of the moves that is split evenly among the parameters
FARTHEST_START = 3  # prior scales from the prior's mean, as a bound may be at infinity in z


class ThinnedDraws:
    """A record of evenly spaced draws. When it is full, it drops every other one."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._spacing = capacity, 1
        self._draws: list[Sequence[Array]] = []

    def record(self, sweep: int, *arrays: Array) -> None:
        """Keep a copy of these arrays, if this sweep is one of those that are kept."""
        if sweep % self._spacing == 0:
            self._draws.append([array.copy() for array in arrays])
            if len(self._draws) > self._capacity:
                self._draws, self._spacing = self._draws[::2], 2 * self._spacing

    def after_warm_up(self, share: float = WARM_UP_SHARE) -> list[Array]:
        """Return each recorded array with the draws as a new first axis, less the earliest."""
        fewest = min(LEAST_WARM_UP // self._spacing, len(self._draws) // 2)
        later = self._draws[max(int(share * len(self._draws)), fewest) :]
        return [np.array(draws) for draws in zip(*later, strict=True)]


class Sampler:
    """An adaptive sampler, which runs the chains and keeps their draws in bounded memory.

    It adapts at ever longer intervals. Such diminishing adaptation lets the chains converge to the
    posterior itself (Roberts & Rosenthal 2007).
    """

    def __init__(self, chains: Chains) -> None:
        self.chains, self.sweeps = chains, 0
        self._next_adapting, self._next_tuning = FIRST_ADAPTING, FIRST_TUNING
        self._groups, self._people = ThinnedDraws(KEPT_GROUP_DRAWS), ThinnedDraws(KEPT_PEOPLE_DRAWS)

    def sweep(self) -> None:
        """Make one round of moves and record it, and then adapt or tune if that is due."""
        chains = self.chains
        with np.errstate(all="ignore"):  # an impossible proposal is simply rejected
            chains.sweep(self.sweeps)
        self._groups.record(self.sweeps, chains.group, *chains.shares.values())
        self._people.record(self.sweeps, chains.z, chains.log_likelihood)
        self.sweeps += 1
        if self.sweeps == self._next_adapting:
            chains.adapt()
            self._next_adapting += max(FIRST_ADAPTING, self.sweeps // 5)
        if self.sweeps == self._next_tuning:
            self._tune()
            self._next_tuning *= 2

    def group_draws(self, warm_up: float = WARM_UP_SHARE) -> tuple[Array, dict[int, Array]]:
        """Return the draws of `Chains.group` and of `Chains.shares`, with draws as first axis."""
        group, *shares = self._groups.after_warm_up(warm_up)
        return group, dict(zip(self.chains.shares, shares, strict=True))

    def people_draws(self) -> Array:
        """Return the draws of `Chains.z`, with draws as first axis."""
        return self._people.after_warm_up()[0]

    def _tune(self) -> None:
        """Refit the proposals, and give more of the moves to parameters that have mixed slowly."""
        chains = self.chains
        group, shares = self.group_draws(TUNING_WARM_UP_SHARE)
        z, log_likelihood = self._people.after_warm_up(TUNING_WARM_UP_SHARE)
        with np.errstate(all="ignore"):
            chains.tune(z, log_likelihood, group)
        terms = [group[:, [MEAN, SPREAD], j] for j in range(chains.continuous)]
        slowness = np.array([_slowness(draws) for draws in (*terms, *shares.values())])
        wanted = np.sqrt(chains.attention) * slowness / slowness.max()
        evenly = EVEN_ATTENTION / len(wanted)
        chains.attention = (1 - EVEN_ATTENTION) * wanted / wanted.sum() + evenly


def _slowness(draws: Array) -> float:
    """Return 1 / the least effective sample size among the terms of [draw, term, chain]."""
    return max(1 / effective_size(term) for term in draws.transpose(1, 2, 0))


def starts_at_optima(problem: Problem, linked: Sequence[Link], data: Dataset, person: int) -> Array:
    """Return one person's first z as [parameter, chain], with chains in each of their optima."""
    optimum = best(problem, data.rows_of(person))
    if not np.isfinite(optimum.value):
        reason = why_impossible(problem, data.people[person], optimum.rows)
        raise InputError(f"{problem.name}, participant {data.people[person]}: {reason}.")
    assert optimum.rivals is not None
    points = optimum.rivals[np.linspace(0, len(optimum.rivals) - 1, CHAINS).astype(int)]
    values = {
        parameter.name: problem.value(parameter, coordinates)
        for parameter, coordinates in zip(problem.free, points.T, strict=True)
    }
    return _starting_z(linked, values)


def _starting_z(linked: Sequence[Link], values: Mapping[str, Array]) -> Array:
    rows = []
    for link in linked:
        z = link.z(values[link.name])
        if link.kind == WHOLE:
            rows.append(np.rint(z).clip(0, link.levels - 1))
        else:
            rows.append(z.clip(link.m - FARTHEST_START * link.s, link.m + FARTHEST_START * link.s))
    return np.array(rows)


def short_run(problem: Problem, data: Dataset, estimates: Mapping[str, Array]) -> dict[str, Array]:
    """Return a rough posterior draw of everyone from each chain, by parameter as [chain, person].

    The chains start at the people's `estimates`, and stop after SHORT_RUN sweeps. That is too few
    to report a term, but enough to take the estimates' own noise out of the people's spread.
    """
    linked, pause = links(problem), on_pause.get()
    chains = Chains(
        linked,
        Likelihood(problem, linked, data),
        covariate=np.zeros(len(data.people)),
        starts=_starting_z(linked, estimates).repeat(CHAINS, axis=1),
        rng=np.random.default_rng(problem.experiment.seed),
    )
    sampler = Sampler(chains)
    for _ in range(SHORT_RUN):
        pause()
        sampler.sweep()
    return {
        link.name: link.value(z).reshape(-1, CHAINS).T
        for link, z in zip(linked, chains.z, strict=True)
    }
