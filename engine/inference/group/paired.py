"""This module rewrites the group model for conditions that the same people did.

In condition c, person i has

    z_ic = z_i + Σ_k d_ik · x_ck,    d_ik ~ Normal(δ_k, τ_k),

where x codes the conditions around their mean. So z_i is the person's level, and d_ik is how far
their z in condition k lies from their z in the first. To the sampler, each difference is one more
parameter. Its priors are δ ~ Normal(0, s) and τ ~ half-Normal(s), with the s of its level.

A whole number is the same in every condition. With one condition, nothing is rewritten.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.design import ABSENT, condition_codes
from reward_lab.engine.inference.group.hierarchy import PLAIN, WHOLE, Link
from reward_lab.engine.inference.group.likelihood import LogLikelihood


class Pairing:
    """The map between the z of a cohort's people and the z of their visits.

    `visits` is [person, condition]. The sampler's rows are the levels, then each later condition's
    differences, and then the whole numbers. Each person or visit has equally many columns.
    """

    def __init__(self, links: Sequence[Link], visits: Array) -> None:
        self.visit_links, self.visits = links, visits
        continuous = [link for link in links if link.kind != WHOLE]
        self._people, self._conditions = visits.shape
        self._continuous = len(continuous)
        self.person, self._condition = np.nonzero(visits != ABSENT)  # of each visit
        self.firsts = np.searchsorted(self.person, np.arange(self._people))
        self._codes = condition_codes(self._conditions)[self._condition]
        differences = [
            Link(f"{link.name} in condition {condition}", PLAIN, offset=0, factor=1, s=link.s)
            for condition in range(1, self._conditions)
            for link in continuous
        ]
        self.links = [*continuous, *differences, *links[len(continuous) :]]

    def rows_of(self, name: str) -> list[int]:
        """Return the sampler's rows for a parameter: its level, and then any differences."""
        row = [link.name for link in self.links].index(name)
        if self.links[row].kind == WHOLE:
            return [row]
        return [row + condition * self._continuous for condition in range(self._conditions)]

    def of_visits(self, z: Array) -> Array:
        """Return the visits' z from the people's. Both are [..., row, column]."""
        if self._conditions == 1:
            return z
        *outer, rows, _ = z.shape
        own = z.reshape(*outer, rows, self._people, -1)[..., self.person, :]
        size, paired = self._continuous, self._conditions * self._continuous
        visits = np.concatenate([own[..., :size, :, :], own[..., paired:, :, :]], axis=-3)
        for condition in range(1, self._conditions):
            differences = own[..., condition * size : (condition + 1) * size, :, :]
            visits[..., :size, :, :] += differences * self._codes[:, condition, None]
        return visits.reshape(*outer, len(self.visit_links), -1)

    def of_people(self, z: Array) -> Array:
        """Return the people's z from the visits'. An absent visit is like the person's first."""
        by_visit = z.reshape(len(z), len(self.person), -1)
        grid = by_visit[:, self.firsts, None].repeat(self._conditions, axis=2)
        grid[:, self.person, self._condition] = by_visit
        continuous, whole = grid[: self._continuous], grid[self._continuous :, :, 0]
        differences = [
            continuous[:, :, c] - continuous[:, :, 0] for c in range(1, self._conditions)
        ]
        return np.vstack([continuous.mean(axis=2), *differences, whole]).reshape(
            len(self.links), -1
        )

    def likelihood(self, of_visits: LogLikelihood) -> LogLikelihood:
        """Return the people's log likelihood, given that of their visits."""
        return of_visits if self._conditions == 1 else _SumOverVisits(self, of_visits)


class _SumOverVisits(NamedTuple):
    """A person's log likelihood is the sum of that of their visits."""

    pairing: Pairing
    of_visits: LogLikelihood

    def __call__(self, z: Array) -> Array:
        pairing = self.pairing
        by_visit = self.of_visits(pairing.of_visits(z)).reshape(len(pairing.person), -1)
        return np.add.reduceat(by_visit, pairing.firsts).ravel()

    def of(self, people: Array) -> "_SumOverVisits":
        """Return the likelihood of these people, in this order."""
        was_made = self.pairing.visits != ABSENT
        places = np.where(was_made, was_made.cumsum().reshape(was_made.shape) - 1, ABSENT)[people]
        pairing = Pairing(self.pairing.visit_links, places)
        return _SumOverVisits(pairing, self.of_visits.of(places[places != ABSENT]))
