"""This module computes everyone's log likelihood at once, from their values on the links' scale."""

import itertools
import math
from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.jit import Kernel
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.hierarchy import EXP, PROBIT, Link, routes
from reward_lab.engine.inference.people.problem import Problem

TRIALS_PER_THREAD = 12_000  # with fewer, handing work over costs more than it saves
_ROOT_HALF = math.sqrt(0.5)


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
        self._data, self._pool = data, pool
        people = len(data.people)
        parts = max(1, min(threads, people, len(data.rows) // TRIALS_PER_THREAD))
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
        _apply_links(z, self._routes, thetas)
        by_person = thetas.reshape(len(thetas), len(data.people), -1)
        return -self._model.nll_each(data, by_person).ravel()


@Kernel
def _apply_links(z: Array, routes: Array, thetas: Array) -> None:
    """Write every parameter of the model into `thetas`, as `Link.value` would compute it."""
    for row in range(len(routes)):
        source, kind = routes[row, 0], routes[row, 1]
        offset, factor = routes[row, 2], routes[row, 3]
        # A held parameter has no source and a factor of 0, so any row of z will do.
        values, theta = z[max(int(source), 0)], thetas[row]
        for column in range(len(theta)):
            linked = values[column]
            if kind == PROBIT:
                linked = 0.5 * math.erfc(linked * -_ROOT_HALF)
            elif kind == EXP:
                linked = math.exp(linked)
            theta[column] = offset + factor * linked
