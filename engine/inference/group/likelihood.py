"""Everyone's log likelihood at once, from their z."""

import itertools
from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group import kernels
from reward_lab.engine.inference.group.hierarchy import Link, routes
from reward_lab.engine.inference.people.problem import Problem

TRIALS_PER_THREAD = 12_000  # with fewer, handing work over costs more than it saves


class Likelihood:
    def __init__(
        self, problem: Problem, links: Sequence[Link], data: Dataset, pool: Executor, threads: int
    ) -> None:
        self._model, self._routes, self._pool = problem.model, routes(problem, links), pool
        self._people = len(data.people)
        parts = max(1, min(threads, self._people, len(data.rows) // TRIALS_PER_THREAD))
        edges = np.linspace(0, self._people, parts + 1).astype(int)
        self._parts = [(a, b, data.between(a, b)) for a, b in itertools.pairwise(edges)]

    def __call__(self, z: Array) -> Array:
        """For [parameter, lane], in which each person has equally many lanes."""
        each, rest = z.shape[1] // self._people, self._parts[1:]
        if not rest:
            return self._of(z, self._parts[0][2])
        pieces = [(z[:, a * each : b * each].copy(), part) for a, b, part in self._parts]
        others = [self._pool.submit(self._of, *piece) for piece in pieces[1:]]
        return np.concatenate([self._of(*pieces[0]), *(other.result() for other in others)])

    def _of(self, z: Array, data: Dataset) -> Array:
        thetas = np.empty((len(self._routes), z.shape[1]))
        kernels.link(z, self._routes, thetas)
        return -self._model.nll_each(
            data, thetas.reshape(len(thetas), len(data.people), -1)
        ).ravel()
