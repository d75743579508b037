"""This module finds one person's best parameters, and how the fit worsens away from them.

A point is a set of free parameters as coordinates in the unit cube, which `Problem` maps to their
values. The objective is the negative log likelihood, plus the prior's penalty in a MAP fit.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.engine.inference.people.optimiser import minimise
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
    """Return the best optimum for one person's trials, by a multistart search.

    It descends roughly from many starts. It then descends more closely from the two best ends and
    from the basins next to the best, and polishes the winner. It does not depend on the seed.
    """
    objective = functools.partial(problem.objective, rows)
    if not problem.free:
        return Optimum(problem, rows, np.zeros(0), float(objective(np.zeros((0, 1)))[0]))
    points, values = minimise(objective, _screened_starts(problem, rows), problem.integers, ROUGH)
    order = np.argsort(values, kind="stable")
    points, values = points[order], values[order]
    rivals = points[values < values[0] + RIVAL_GAP]

    neighbours = _neighbouring_starts(Optimum(problem, rows, points[0], values[0]))
    starts = np.vstack([points[:2], *neighbours])
    points, values = minimise(objective, starts, problem.integers, CLOSE)
    points, values = minimise(objective, points[[values.argmin()]], problem.integers, EXACT)
    return Optimum(problem, rows, points[0], float(values[0]), rivals)


def _screened_starts(problem: Problem, rows: Array) -> Array:
    """Return the best few candidates and a spread of others, for each set of whole numbers."""
    candidates = problem.candidates
    combinations, screened, size = candidates.shape
    values = problem.objective(rows, candidates.reshape(-1, size).T).reshape(combinations, screened)
    starts_each = max(1, problem.model.learner.starts // combinations)
    by_score = math.ceil(SHARE_BY_SCORE * starts_each)
    lowest = values.argsort(axis=1)[:, :by_score]
    spread = np.tile(np.arange(starts_each - by_score), (combinations, 1))
    picks = np.hstack([lowest, spread])
    return np.take_along_axis(candidates, picks[..., None], axis=1).reshape(-1, size)


def _neighbouring_starts(optimum: Optimum) -> Iterator[Array]:
    """Yield starts in nearby basins: a whole number moved by one, or another dip along one axis."""
    problem = optimum.problem
    for index, parameter in enumerate(problem.free):
        axis = problem.levels(parameter) if parameter.integer else SCAN
        line = np.tile(optimum.point, (len(axis), 1))
        line[:, index] = axis
        nearest = np.abs(axis - optimum.point[index]).argmin()
        steps_away = np.abs(np.arange(len(axis)) - nearest)
        if parameter.integer:
            yield line[steps_away == 1]
            continue
        values = problem.objective(optimum.rows, line.T)
        to_the_left, to_the_right = np.append(np.inf, values[:-1]), np.append(values[1:], np.inf)
        is_dip = (values < to_the_left) & (values < to_the_right)
        yield line[is_dip & (steps_away > 1) & (values < optimum.value + DIP_GAP)]
