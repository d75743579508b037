"""This module computes everyone's log likelihood at once, from their values on the links' scale."""

import copy
import functools
import itertools
import math
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import NamedTuple, Protocol, Self

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.jit import Kernel
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.hierarchy import EXP, PROBIT, Link, routes
from reward_lab.engine.inference.people.problem import Problem

TRIALS_PER_THREAD = 12_000  # with fewer, handing work over costs more than it saves
STEEPEST = 1e12  # of a gradient, so that its square is finite
_ROOT_HALF = math.sqrt(0.5)
TABLE_END, TABLE_STEPS = 6, 256  # Φ is tabulated within this z, with so many steps to a unit


class LogLikelihood(Protocol):
    """A function that gives a log likelihood for each column of z, as `Likelihood` does."""

    def __call__(self, z: Array) -> Array: ...

    def of(self, people: Array) -> "LogLikelihood": ...


class Likelihood:
    """A function from z to log likelihoods, which shares the people among a pool's threads."""

    def __init__(
        self,
        problem: Problem,
        links: Sequence[Link],
        data: Dataset,
        pool: Executor | None = None,
        threads: int = 1,
    ) -> None:
        self._model, self._routes = problem.model, routes(problem, links)
        self._pool, self._threads = pool, threads
        self._share_out(data)

    def of(self, people: Array) -> Self:
        """Return the likelihood of these people, in this order. Someone may come several times."""
        data, picked = self._data, copy.copy(self)
        rows = [data.rows_of(person).view(np.uint8) for person in people]
        picked._share_out(
            Dataset(
                rows=np.concatenate(rows).view(data.rows.dtype),
                starts=np.append(0, np.diff(data.starts)[people].cumsum()),
                people=[data.people[person] for person in people],
                scale=data.scale,
            )
        )
        return picked

    def _share_out(self, data: Dataset) -> None:
        self._data, people = data, len(data.people)
        parts = max(1, min(self._threads, people, len(data.rows) // TRIALS_PER_THREAD))
        edges = np.linspace(0, people, parts + 1).astype(int)
        self._parts = [
            (first, stop, data.between(first, stop)) for first, stop in itertools.pairwise(edges)
        ]

    def __call__(self, z: Array) -> Array:
        """Return the log likelihood of each column of `z`, which is [parameter, column].

        Each person has equally many columns, side by side.
        """
        if self._pool is None or len(self._parts) == 1:
            return self._log_likelihood(z, self._data)
        each = z.shape[1] // len(self._data.people)
        here, *elsewhere = [
            (z[:, first * each : stop * each].copy(), part) for first, stop, part in self._parts
        ]
        futures = [self._pool.submit(self._log_likelihood, *piece) for piece in elsewhere]
        return np.concatenate([self._log_likelihood(*here), *(one.result() for one in futures)])

    def _log_likelihood(self, z: Array, data: Dataset) -> Array:
        thetas = np.empty((len(self._routes), z.shape[1]))
        _apply_links(z, self._routes, _probit_table(), thetas)
        by_person = thetas.reshape(len(thetas), len(data.people), -1)
        return -self._model.nll_each(data, by_person).ravel()


class Standardised(NamedTuple):
    """Some people's likelihood, as a function of the scores (z − origin) / unit.

    Points are [person, parameter, point]. The whole numbers among them stay as they are.
    """

    likelihood: LogLikelihood
    origins: Array  # [person, continuous parameter]
    units: Array

    def of(self, people: Array) -> "Standardised":
        return Standardised(self.likelihood.of(people), self.origins[people], self.units[people])

    def scores(self, z: Array) -> Array:
        scores, size = z.copy(), self.units.shape[1]
        scores[:, :size] = (z[:, :size] - self.origins[..., None]) / self.units[..., None]
        return scores

    def __call__(self, scores: Array) -> Array:
        """Return the log likelihood as [person, point]."""
        z, size = scores.swapaxes(0, 1).copy(), self.units.shape[1]
        z[:size] *= self.units.T[..., None]
        z[:size] += self.origins.T[..., None]
        return self.likelihood(z.reshape(len(z), -1)).reshape(len(scores), -1)

    def gradients(self, scores: Array, nudge: float) -> Array:
        """Return forward differences as [person, parameter, point], or 0 where equations fail."""
        here, slopes = self(scores), np.empty((*self.units.shape, scores.shape[2]))
        for j in range(self.units.shape[1]):
            nudged = scores.copy()
            nudged[:, j] += nudge
            slopes[:, j] = (self(nudged) - here) / nudge
        return np.where(np.isfinite(slopes), slopes, 0).clip(-STEEPEST, STEEPEST)


@functools.cache
def _probit_table() -> Array:
    """Return [step, power]: the Taylor series of Φ at each step, which is right to 1e-15.

    It is several times quicker than `erfc`.
    """
    z = np.arange(-TABLE_END * TABLE_STEPS, TABLE_END * TABLE_STEPS + 1) / TABLE_STEPS
    density = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    values = [0.5 * math.erfc(one * -_ROOT_HALF) for one in z]
    return np.column_stack(
        [values, *(density * [z**0, -z / 2, (z**2 - 1) / 6, (3 * z - z**3) / 24])]
    )


@Kernel
def _apply_links(z: Array, routes: Array, table: Array, thetas: Array) -> None:
    """Write every parameter of the model into `thetas`, as `Link.value` would compute it."""
    for row in range(len(routes)):
        source, kind = routes[row, 0], routes[row, 1]
        offset, factor = routes[row, 2], routes[row, 3]
        # A held parameter has no source and a factor of 0, so any row of z will do.
        values, theta = z[max(int(source), 0)], thetas[row]
        for column in range(len(theta)):
            linked = values[column]
            if kind == PROBIT and abs(linked) < TABLE_END:
                step = int((linked + TABLE_END) * TABLE_STEPS + 0.5)
                x = linked - (step / TABLE_STEPS - TABLE_END)
                linked = table[step, 2] + x * (table[step, 3] + x * table[step, 4])
                linked = table[step, 0] + x * (table[step, 1] + x * linked)
            elif kind == PROBIT:
                linked = 0.5 * math.erfc(linked * -_ROOT_HALF)
            elif kind == EXP:
                linked = math.exp(linked)
            theta[column] = offset + factor * linked
