"""This module finds one person's best parameters, and how the fit worsens away from them.

A point is a set of free parameters as coordinates in the unit cube, which `Problem` maps to their
values. The objective is the negative log likelihood, plus the prior's penalty in a MAP fit.
"""

import functools
import itertools
import math
from dataclasses import dataclass

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.engine.inference.people.optimiser import minimise, minimise_each
from reward_lab.engine.inference.people.problem import Problem

# These are in units of the objective.
INTERVAL_DROP = 1.920729410347062  # half the 95% point of χ² with one degree of freedom
ROUGH, CLOSE, EXACT = 1e-2, 1e-4, 1e-9  # the optimiser's tolerances
RIVAL_GAP = 6  # an optimum that is worse by more than this holds next to none of the posterior
DIP_GAP = 5  # a dip that is higher than the optimum by more than this is not worth a descent

SCAN = np.linspace(0, 1, 24) ** 2  # finer near the lower bound, where rates change most
SHARE_BY_SCORE = 0.25  # of the starts; the best-screened points all crowd into one basin
PROFILE_POINTS, POINTS_NEAR_INTERVAL = 21, 19
PROFILE_STARTS = 5  # besides the optimum
BISECTIONS = 9
TRIALS_AT_ONCE = 8_000  # people are searched together up to this, which shares Python's overhead


@dataclass(frozen=True, eq=False)
class Optimum:
    """The best point that the search found for one person's trials."""

    problem: Problem
    rows: Array
    point: Array
    value: float  # of the objective, so with any prior
    rivals: Array | None = None  # where the search's good starts ended, best first

    @property
    def nll(self) -> float:
        """The negative log likelihood at the point, with no prior."""
        return float(self.problem.nll(self.rows, self.point[:, None])[0])

    def profile(self, indices: Array, coordinates: Array) -> Array:
        """Return how much worse the best fit is with parameter indices[i] held at coordinates[i].

        This is the profile likelihood: min over the others of the objective, less its optimum.
        """
        # Another optimum can take over away from the best, so each point gets several starts.
        candidates = self.problem.candidates
        if len(candidates) > 1:  # one for each combination of the whole numbers
            starts = np.where(self.problem.integers, candidates[:, 0], self.point)
        else:
            starts = np.vstack([self.point, candidates[0, :PROFILE_STARTS]])
        values = self._refit_holding(
            indices.repeat(len(starts)),
            coordinates.repeat(len(starts)),
            np.tile(starts, (len(indices), 1)),
            CLOSE,
        )
        return np.asarray(values.reshape(len(indices), -1).min(axis=1) - self.value).clip(0)

    def profile_of(self, index: int, around: Range | None = None) -> tuple[Array, Array]:
        """Return coordinates across one parameter's bounds, and the profile at each.

        They include the optimum, and lie closer together `around` an interval of values.
        """
        parameter = self.problem.free[index]
        if parameter.integer:
            grid = self.problem.levels(parameter)
        else:
            grid = np.union1d(np.linspace(0, 1, PROFILE_POINTS), self.point[index])
            if around:
                low, high = around
                # These reach one width of the interval beyond each of its ends.
                near = low + (high - low) * np.linspace(-1, 2, POINTS_NEAR_INTERVAL)
                grid = np.union1d(grid, self.problem.coordinates(parameter, near).clip(0, 1))
        return grid, self.profile(np.full(len(grid), index), grid)

    def interval(self, index: int) -> Range:
        """Return the 95% profile-likelihood interval (Wilks 1938; Venzon & Moolgavkar 1988).

        It holds the values whose profile is at most INTERVAL_DROP, within the bounds. Its outer
        ends are found on a grid, and then by bisection.
        """
        parameter = self.problem.free[index]
        grid, worse = self.profile_of(index)
        good = np.flatnonzero(worse <= max(INTERVAL_DROP, worse.min()))
        first, last = good.min(), good.max()
        inside = grid[[first, last]]
        outside = grid[[max(first - 1, 0), min(last + 1, len(grid) - 1)]]
        if not parameter.integer:
            for _ in range(BISECTIONS):
                middle = (inside + outside) / 2
                is_good = self.profile(np.full(2, index), middle) <= INTERVAL_DROP
                inside = np.where(is_good, middle, inside)
                outside = np.where(is_good, outside, middle)
        low, high = self.problem.value(parameter, inside)
        return float(low), float(high)

    def unidentified(self) -> list[int]:
        """Return the parameters whose 95% interval reaches both of their bounds.

        The profile is then flat, which is the sign of non-identifiability in Raue et al. (2009).
        """
        suspects = np.arange(len(self.point))
        # The farther bound comes first, as it clears the most suspects.
        farther_bounds = np.where(self.point < 0.5, 1.0, 0.0)
        for bounds in farther_bounds, 1 - farther_bounds:
            starts = np.tile(self.point, (len(suspects), 1))
            worse = self._refit_holding(suspects, bounds[suspects], starts, ROUGH) - self.value
            # One start can stop short, so a close call gets the several starts of a profile.
            is_close = (worse > INTERVAL_DROP) & (worse < 2 * INTERVAL_DROP)
            if is_close.any():
                worse[is_close] = self.profile(suspects[is_close], bounds[suspects[is_close]])
            suspects = suspects[worse <= INTERVAL_DROP]
        return [int(index) for index in suspects]

    def _refit_holding(
        self, indices: Array, coordinates: Array, starts: Array, tolerance: float
    ) -> Array:
        """Return the value reached from starts[i], with parameter indices[i] at coordinates[i]."""
        starts, searches = starts.copy(), np.arange(len(indices))
        frozen = np.tile(self.problem.integers, (len(indices), 1))
        starts[searches, indices] = coordinates
        frozen[searches, indices] = True
        objective = functools.partial(self.problem.objective, self.rows)
        _, values = minimise(objective, starts, frozen, tolerance)
        return values


def best(problem: Problem, rows: Array) -> Optimum:
    """Return the best optimum for one person's trials."""
    return _Search(problem, rows, np.array([0, len(rows)])).optima()[0]


def best_each(problem: Problem, data: Dataset) -> list[Optimum]:
    """Return what `best` does for each person, in less time."""
    firsts = np.flatnonzero(np.diff(data.starts[:-1] // TRIALS_AT_ONCE, prepend=-1))
    parts = [data.between(*ends) for ends in itertools.pairwise([*firsts, len(data.people)])]
    return [one for part in parts for one in _Search(problem, part.rows, part.starts).optima()]


@dataclass(frozen=True, eq=False)
class _Search:
    """A multistart search for each of some people. Nobody's result depends on the others.

    It descends roughly from many starts. It then descends more closely from the two best ends and
    from the basins next to the best, and polishes the winner. It does not depend on the seed.
    """

    problem: Problem
    rows: Array
    starts: Array  # where each person's rows begin, and where all end

    @property
    def people(self) -> int:
        return len(self.starts) - 1

    def optima(self) -> list[Optimum]:
        problem, everyone = self.problem, np.arange(self.people)
        own_rows = [self.rows[first:stop] for first, stop in itertools.pairwise(self.starts)]
        if not problem.free:
            values = self._values_at(np.zeros((self.people, 1, 0)))[:, 0].tolist()
            pairs = zip(own_rows, values, strict=True)
            return [Optimum(problem, rows, np.zeros(0), value) for rows, value in pairs]
        starts = self._screened_starts()
        ends, values = self._descend(starts, np.ones(starts.shape[:2], bool), ROUGH)
        rivals = [
            own[found < found[0] + RIVAL_GAP] for own, found in zip(ends, values, strict=True)
        ]

        neighbours, is_new_basin = self._neighbours(ends[:, 0], values[:, 0])
        starts = np.hstack([ends[:, :2], neighbours])
        is_used = np.hstack([np.ones(values[:, :2].shape, bool), is_new_basin])
        ends, _ = self._descend(starts, is_used, CLOSE)
        ends, values = self._descend(ends[:, :1], is_used[:, :1], EXACT)
        return [
            Optimum(problem, own_rows[i], ends[i, 0], float(values[i, 0]), rivals[i])
            for i in everyone
        ]

    def _values_at(self, points: Array) -> Array:
        """Return the objective as [person, point], for points as [person, point, coordinate]."""
        people, count, size = points.shape
        columns, first_points = (
            points.reshape(people * count, size).T,
            np.arange(people + 1) * count,
        )
        values = self.problem.objective_by_person(self.rows, self.starts, columns, first_points)
        return values.reshape(people, count)

    def _descend(self, starts: Array, is_used: Array, tolerance: float) -> tuple[Array, Array]:
        """Descend from those of [person, start, coordinate] that are used. Sort the ends."""
        objective = functools.partial(self.problem.objective_by_person, self.rows, self.starts)
        owners = np.nonzero(is_used)[0].copy()
        ends, values = starts.copy(), np.full(is_used.shape, np.inf)
        ends[is_used], values[is_used] = minimise_each(
            objective, starts[is_used], owners, self.problem.integers, tolerance
        )
        order = np.arange(self.people)[:, None], values.argsort(axis=1, kind="stable")
        return ends[order], values[order]

    def _screened_starts(self) -> Array:
        """Return the best few candidates and a spread of others, for each set of whole numbers."""
        candidates = self.problem.candidates
        combinations, screened, size = candidates.shape
        values = self._values_at(np.tile(candidates.reshape(-1, size), (self.people, 1, 1)))
        starts_each = max(1, self.problem.model.learner.starts // combinations)
        by_score = math.ceil(SHARE_BY_SCORE * starts_each)
        lowest = values.reshape(self.people, combinations, screened).argsort()[..., :by_score]
        spread = np.tile(np.arange(starts_each - by_score), (self.people, combinations, 1))
        picks = np.concatenate([lowest, spread], axis=2)
        return np.asarray(
            candidates[np.arange(combinations)[:, None], picks].reshape(self.people, -1, size)
        )

    def _neighbours(self, points: Array, values: Array) -> tuple[Array, Array]:
        """Return points along each axis from each person's, and which of them lie in other basins.

        Those are a whole number that is moved by one, and any other dip along one axis.
        """
        lines, is_new_basin = [], []
        for index, parameter in enumerate(self.problem.free):
            axis = self.problem.levels(parameter) if parameter.integer else SCAN
            line = points[:, None].repeat(len(axis), axis=1)
            line[..., index] = axis
            lines.append(line)
            nearest = np.abs(axis - points[:, index, None]).argmin(axis=1, keepdims=True)
            steps_away = np.abs(np.arange(len(axis)) - nearest)
            if parameter.integer:
                is_new_basin.append(steps_away == 1)
                continue
            along = self._values_at(line)
            is_dip = (steps_away > 1) & (along < values[:, None] + DIP_GAP)
            is_dip[:, 1:] &= along[:, 1:] < along[:, :-1]
            is_dip[:, :-1] &= along[:, :-1] < along[:, 1:]
            is_new_basin.append(is_dip)
        return np.hstack(lines), np.hstack(is_new_basin)
