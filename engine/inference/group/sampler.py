"""This module starts one group's chains, tunes them as they run, and records their draws."""

from collections.abc import Mapping, Sequence

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import on_pause
from reward_lab.engine.inference.group.chains import Chains
from reward_lab.engine.inference.group.hierarchy import links
from reward_lab.engine.inference.group.layout import CHAINS
from reward_lab.engine.inference.group.likelihood import Likelihood
from reward_lab.engine.inference.group.starts import starts_at_estimates
from reward_lab.engine.inference.people.problem import Problem

WARM_UP_SHARE, LEAST_WARM_UP = 0.1, 100  # the share of sweeps that is dropped, and the fewest
TUNING_WARM_UP_SHARE = 0.25  # tuning comes early, so it trusts less of the past
FIRST_ADAPTING, FIRST_TUNING = 4, 12  # sweeps
TUNING_GROWTH = 2.5  # of the number of sweeps, from one tuning to the next
WATCHED_SWEEPS, STUCK_SHARE = 80, 0.3  # a chain is stuck if it moves this share as often as most
RESCUE_GROWTH, RESCUE_SHARE = 1.1, 0.25  # the least wait for a rescue, and the draws that it uses
SHORT_RUN = 24  # sweeps
KEPT_GROUP_DRAWS, KEPT_PEOPLE_DRAWS = 2000, 250  # in each chain, at most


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
        self._next_adapting, self._next_tuning = FIRST_ADAPTING, float(FIRST_TUNING)
        self._last_tuning = 0
        self._groups, self._people = ThinnedDraws(KEPT_GROUP_DRAWS), ThinnedDraws(KEPT_PEOPLE_DRAWS)

    def sweep(self) -> None:
        """Make one round of moves and record it, and then adapt or tune if that is due."""
        chains = self.chains
        chains.sweep(self.sweeps)
        self._groups.record(self.sweeps, chains.group, *chains.shares.values())
        self._people.record(self.sweeps, chains.z, chains.log_likelihood, chains.group)
        self.sweeps += 1
        if self.sweeps == self._next_adapting:
            chains.adapt()
            self._next_adapting += max(FIRST_ADAPTING, self.sweeps // 8)
        if self.sweeps >= self._next_tuning:
            chains.tune(*self._people.after_warm_up(TUNING_WARM_UP_SHARE))
            self._next_tuning *= TUNING_GROWTH
            self._last_tuning = self.sweeps
        elif self.sweeps % WATCHED_SWEEPS == 0:
            self._rescue_if_stuck()

    def _rescue_if_stuck(self) -> None:
        """Tune to the latest draws if a chain has strayed to where the proposals fail it."""
        moves, self.chains.group_moves = self.chains.group_moves, np.zeros(CHAINS)
        is_due = self.sweeps >= RESCUE_GROWTH * self._last_tuning
        if is_due and moves.min() < STUCK_SHARE * moves.mean():
            self.chains.tune(*self._people.after_warm_up(1 - RESCUE_SHARE))
            self._last_tuning = self.sweeps

    def group_draws(self) -> tuple[Array, dict[int, Array]]:
        """Return the draws of `Chains.group` and of `Chains.shares`, with draws as first axis."""
        group, *shares = self._groups.after_warm_up()
        return group, dict(zip(self.chains.shares, shares, strict=True))

    def people_draws(self) -> Array:
        """Return the draws of `Chains.z`, with draws as first axis."""
        return self._people.after_warm_up()[0]


def short_run(problem: Problem, data: Dataset, estimates: Mapping[str, Array]) -> dict[str, Array]:
    """Return a rough posterior draw of everyone from each chain, by parameter as [chain, person].

    The chains start at the people's `estimates`, and stop after SHORT_RUN sweeps. That is too few
    to report a term, but enough to take the estimates' own noise out of the people's spread.
    """
    linked, pause = links(problem), on_pause.get()
    chains = Chains(
        linked,
        Likelihood(problem, linked, data),
        covariate=np.zeros((len(data.people), 0)),
        starts=starts_at_estimates(linked, estimates),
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
