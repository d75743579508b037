"""Finding one person's best parameters, and how the fit worsens away from them."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.engine.inference.people.optimiser import minimise
from reward_lab.engine.inference.people.problem import Problem

# Half the 95% point of χ² with one degree of freedom.
INTERVAL_DROP = 1.920729410347062
PROFILE_POINTS = 21
SCAN = np.linspace(0, 1, 24) ** 2  # finer near the lower bound, where rates change most
ROUGH, CLOSE, EXACT = 1e-2, 1e-4, 1e-9  # tolerances, in units of nll
RIVALRY = 6  # an optimum that is worse by more than this holds next to none of the posterior


@dataclass(frozen=True, eq=False)
class Optimum:
    problem: Problem
    rows: Array
    point: Array
    value: float  # of the objective, so with any prior
    rivals: Array | None = None  # where the search's other good starts ended, best first

    @property
    def nll(self) -> float:
        return float(self.problem.nll(self.rows, self.point[:, None])[0])

    def holding(self, indices: Array, coordinates: Array, starts: Array, tolerance: float) -> Array:
        """The best value with coordinate indices[i] held at coordinates[i], from starts[i]."""
        starts, each = starts.copy(), np.arange(len(indices))
        frozen = np.tile(self.problem.integers, (len(indices), 1))
        starts[each, indices], frozen[each, indices] = coordinates, True
        objective = functools.partial(self.problem.objective, self.rows)
        return minimise(objective, starts, frozen, tolerance)[1]

    def profile(self, indices: Array, coordinates: Array) -> Array:
        """How much worse the best fit is with each coordinate held there."""
        # Another optimum can take over away from the best, so each point gets several starts.
        candidates = self.problem.candidates
        if len(candidates) > 1:
            starts = np.where(self.problem.integers, candidates[:, 0], self.point)
        else:
            starts = np.vstack([self.point, candidates[0, :5]])
        values = self.holding(
            indices.repeat(len(starts)),
            coordinates.repeat(len(starts)),
            np.tile(starts, (len(indices), 1)),
            CLOSE,
        )
        return np.asarray(values.reshape(len(indices), -1).min(axis=1) - self.value).clip(0)

    def profile_of(self, index: int, around: Range | None = None) -> tuple[Array, Array]:
        """Coordinates across one parameter's bounds, the optimum among them, and the profile.

        They are closer together `around` an interval of its values.
        """
        parameter = self.problem.free[index]
        if parameter.integer:
            grid = self.problem.levels(parameter)
        else:
            grid = np.union1d(np.linspace(0, 1, PROFILE_POINTS), self.point[index])
        if around and not parameter.integer:
            near = around[0] + (around[1] - around[0]) * np.linspace(-1, 2, 19)
            grid = np.union1d(grid, self.problem.coordinates(parameter, near).clip(0, 1))
        return grid, self.profile(np.full(len(grid), index), grid)

    def interval(self, index: int) -> Range:
        """The 95% profile-likelihood interval, within the bounds."""
        parameter = self.problem.free[index]
        grid, worse = self.profile_of(index)
        first, last = np.flatnonzero(worse <= max(INTERVAL_DROP, worse.min()))[[0, -1]]
        inside, outside = (
            grid[[first, last]],
            grid[[max(first - 1, 0), min(last + 1, len(grid) - 1)]],
        )
        for _ in range(0 if parameter.integer else 9):
            middle = (inside + outside) / 2
            fits = self.profile(np.full(2, index), middle) <= INTERVAL_DROP
            inside, outside = np.where(fits, middle, inside), np.where(fits, outside, middle)
        low, high = self.problem.value(parameter, inside)
        return float(low), float(high)

    def unidentified(self) -> list[int]:
        """The parameters that fit about as well at both of their bounds as at the optimum."""
        suspects = np.arange(len(self.point))
        far = (self.point < 0.5).astype(float)
        for ends in far, 1 - far:
            starts = np.tile(self.point, (len(suspects), 1))
            worse = self.holding(suspects, ends[suspects], starts, ROUGH) - self.value
            # One start can stop short, so a near miss gets the several starts of a profile.
            if len(near := np.flatnonzero((worse > INTERVAL_DROP) & (worse < 2 * INTERVAL_DROP))):
                worse[near] = self.profile(suspects[near], ends[suspects[near]])
            suspects = suspects[worse <= INTERVAL_DROP]
        return [int(index) for index in suspects]


def best(problem: Problem, rows: Array) -> Optimum:
    """Screen many points, descend from the best and from a spread of others, then polish."""
    objective = functools.partial(problem.objective, rows)
    if not problem.free:
        return Optimum(problem, rows, np.zeros(0), float(objective(np.zeros((0, 1)))[0]))
    candidates = problem.candidates
    combinations, screened, size = candidates.shape
    each = max(1, problem.model.learner.starts // combinations)
    scores = objective(candidates.reshape(-1, size).T).reshape(combinations, screened)
    # The best-screened points crowd into one basin, so only a quarter are picked by score.
    by_score = -(-each // 4)
    picks = np.hstack(
        [
            scores.argsort(axis=1)[:, :by_score],
            np.tile(np.arange(each - by_score), (combinations, 1)),
        ]
    )
    starts = np.take_along_axis(candidates, picks[..., None], axis=1).reshape(-1, size)
    points, values = minimise(objective, starts, problem.integers, ROUGH)
    order = np.argsort(values, kind="stable")
    leaders, rivals = points[order[:2]], points[order[values[order] < values.min() + RIVALRY]]
    starts = np.vstack([leaders, *_hops(Optimum(problem, rows, leaders[0], values.min()))])
    points, values = minimise(objective, starts, problem.integers, CLOSE)
    points, values = minimise(objective, points[[values.argmin()]], problem.integers, EXACT)
    return Optimum(problem, rows, points[0], float(values[0]), rivals)


def _hops(near: Optimum) -> Iterator[Array]:
    """Starts in neighbouring basins: an integer moved by one, or another dip along one axis."""
    problem = near.problem
    for index, parameter in enumerate(problem.free):
        axis = problem.levels(parameter) if parameter.integer else SCAN
        line = np.tile(near.point, (len(axis), 1))
        line[:, index] = axis
        distance = np.abs(np.arange(len(axis)) - np.abs(axis - near.point[index]).argmin())
        if parameter.integer:
            yield line[distance == 1]
            continue
        values = problem.objective(near.rows, line.T)
        walls = np.concatenate([[np.inf], values, [np.inf]])
        dips = (values < walls[:-2]) & (values < walls[2:])
        yield line[dips & (distance > 1) & (values < near.value + 5)]
