"""One group's chains, tuned as they go, with a bounded record of where they have been."""

from collections.abc import Sequence

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.chains import Chains
from reward_lab.engine.inference.group.hierarchy import WHOLE, Link
from reward_lab.engine.inference.group.kernels import CHAINS, MEAN, SPREAD
from reward_lab.engine.inference.group.mixing import effective_size
from reward_lab.engine.inference.people.fit import why_impossible
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.search import best

WARM_UP, LEAST_WARM_UP = 0.1, 100  # the share of all sweeps that is left out, and the fewest
FIRST_TUNING = 24  # sweeps
STRIDE_SWEEPS = 8  # between adjustments of the strides, at first


class ThinnedDraws:
    """Evenly spaced values. When full, it drops every other one."""

    def __init__(self, room: int) -> None:
        self._room, self._every = room, 1
        self._values: list[Sequence[Array]] = []

    def note(self, sweep: int, *values: Array) -> None:
        if sweep % self._every == 0:
            self._values.append([value.copy() for value in values])
            if len(self._values) > self._room:
                self._values, self._every = self._values[::2], 2 * self._every

    def kept(self, without: float = WARM_UP) -> list[Array]:
        least = min(LEAST_WARM_UP // self._every, len(self._values) // 2)
        later = self._values[max(int(without * len(self._values)), least) :]
        return [np.array(each) for each in zip(*later, strict=True)]


class Sampler:
    def __init__(self, chains: Chains) -> None:
        self.chains, self.sweeps, self._next_adapting = chains, 0, STRIDE_SWEEPS
        self._next_tuning = FIRST_TUNING
        self.groups, self.people = ThinnedDraws(2000), ThinnedDraws(250)

    def sweep(self) -> None:
        chains = self.chains
        with np.errstate(all="ignore"):  # an impossible proposal is simply refused
            chains.sweep(self.sweeps)
        self.groups.note(self.sweeps, chains.group, *chains.shares)
        self.people.note(self.sweeps, chains.z, chains.log_likelihood)
        self.sweeps += 1
        # Ever more rarely, so that the chains settle to the posterior itself.
        if self.sweeps == self._next_adapting:
            chains.adapt()
            self._next_adapting += max(STRIDE_SWEEPS, self.sweeps // 5)
        if self.sweeps == self._next_tuning:
            self._tune()
            self._next_tuning *= 2

    def _tune(self) -> None:
        (groups, *shares), (z, log_likelihood) = self.groups.kept(0.4), self.people.kept(0.4)
        with np.errstate(all="ignore"):
            self.chains.tune(z, log_likelihood, groups)
        # The slower a parameter has been, the more of the moves it gets.
        series = [groups[:, [MEAN, SPREAD], j] for j in range(self.chains.size)] + shares
        times = np.array(
            [max(1 / effective_size(one.T) for one in own.swapaxes(0, 1)) for own in series]
        )
        wanted = self.chains.attention**0.5 * times / times.max()
        self.chains.attention = 0.9 * wanted / wanted.sum() + 0.1 / len(wanted)


def starts(problem: Problem, links: Sequence[Link], data: Dataset, person: int) -> Array:
    """[parameter, chain]: the person's own best fits, so that chains begin in each optimum."""
    optimum = best(problem, data.rows_of(person))
    if not np.isfinite(optimum.value):
        reason = why_impossible(problem, data.people[person], optimum.rows)
        raise InputError(f"{problem.name}, participant {data.people[person]}: {reason}.")
    assert optimum.rivals is not None
    points = optimum.rivals[np.linspace(0, len(optimum.rivals) - 1, CHAINS).astype(int)]
    values = {p.name: problem.value(p, own) for p, own in zip(problem.free, points.T, strict=True)}
    z = np.array([link.z(values[link.name]) for link in links])
    for own, link in zip(z, links, strict=True):
        if link.kind != WHOLE:
            own[:] = own.clip(link.m - 3 * link.s, link.m + 3 * link.s)
    return z
