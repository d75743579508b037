"""This module minimises a function within the unit cube, from many starts at once.

The method is trust-region BFGS with Powell's damping (Nocedal & Wright 2006, chapters 4, 6 and 18).
Each search models the function near its point as

    value + gradient·step + step·curvature·step / 2,

and tries the step that minimises this model within the cube and within a radius. All searches
advance together, so that one call of the vectorised function serves them all and their gradients
too. docs/performance.md compares it with SciPy's L-BFGS-B.
"""

import math
from collections.abc import Callable

import numpy as np

from reward_lab.engine.core.jit import Kernel, rule
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import on_pause

NUDGE = 1e-7  # the step of the forward differences
FIRST_RADIUS, LEAST_FIRST_CURVATURE = 0.1, 0.1
MAX_ROUNDS = 400
QUIET_ROUNDS_TO_STOP = 3  # in a row, whose predicted drop is less than the tolerance
# A step's success is its actual drop over its predicted drop.
WILD_MISS, POOR_SUCCESS, GOOD_SUCCESS = -20, 0.1, 0.5
SHRINK, GROW = 0.4, 2  # the next radius after a poor or a good step, in lengths of that step
DAMPING = 0.2  # an update may cut the curvature along the step to this share, and no lower
SNAP = 1e-13  # a coordinate this close to a face of the cube is put on it

# Compiled code takes arrays, so each search is a row of `vectors` and a row of `numbers`.
VECTORS, NUMBERS, SCRATCH_VECTORS = 5, 4, 4
POINT, GRADIENT, LOW, HIGH, CANDIDATE = range(VECTORS)
VALUE, RADIUS, PREDICTED_DROP, QUIET_ROUNDS = range(NUMBERS)


def minimise(
    objective: Callable[[Array], Array], starts: Array, frozen: Array, tolerance: float
) -> tuple[Array, Array]:
    """Search from each row of `starts`, and return the points reached and their values.

    `objective` takes points as columns. Coordinates that are `frozen` stay where they start.
    """
    count, size = starts.shape
    vectors = np.zeros((count, VECTORS, size))
    vectors[:, POINT] = vectors[:, CANDIDATE] = starts
    vectors[:, LOW], vectors[:, HIGH] = np.where(frozen, starts, 0), np.where(frozen, starts, 1)
    numbers = np.zeros((count, NUMBERS))
    numbers[:, VALUE], numbers[:, RADIUS] = np.inf, FIRST_RADIUS
    curvatures, active = np.zeros((count, size, size)), np.arange(count)
    probes = np.empty((size, count * (size + 1)))  # each candidate, and a nudge along each axis
    values, pause = np.empty(0), on_pause.get()
    for _ in range(MAX_ROUNDS):
        pause()
        still_active, probe_count = _advance(
            values, active, vectors, numbers, curvatures, probes, tolerance
        )
        if not still_active:
            break
        active = active[:still_active]
        values = objective(probes[:, :probe_count])
    return vectors[:, POINT], numbers[:, VALUE]


@Kernel
def _advance(
    values: Array,
    active: Array,
    all_vectors: Array,
    all_numbers: Array,
    curvatures: Array,
    probes: Array,
    tolerance: float,
) -> tuple[int, int]:
    """Take in the last probes' values, of which there are none at first, and write the next probes.

    Unfinished searches move to the front of `active`. Return their number, and that of the probes.
    """
    size = all_vectors.shape[2]
    gradient = np.empty(size)
    scratch, factor = np.empty((SCRATCH_VECTORS, size)), np.empty((size, size))
    kept = read = written = 0
    for position in range(len(active)):
        search = active[position]
        vectors, numbers, curvature = all_vectors[search], all_numbers[search], curvatures[search]
        if len(values):
            value = values[read]
            read += 1
            for i in range(size):
                gradient[i] = 0.0
                if vectors[LOW, i] < vectors[HIGH, i]:
                    gradient[i] = (values[read] - value) / _nudge(vectors[CANDIDATE, i])
                    read += 1
            _take_in_candidate(vectors, numbers, curvature, value, gradient, scratch)
            drop = _propose_candidate(vectors, curvature, numbers[RADIUS], scratch, factor)
            numbers[PREDICTED_DROP] = drop
            numbers[QUIET_ROUNDS] = numbers[QUIET_ROUNDS] + 1 if drop < tolerance else 0
            if numbers[QUIET_ROUNDS] >= QUIET_ROUNDS_TO_STOP or not drop > 0:  # or it is NaN
                continue
        active[kept] = search
        kept += 1
        for nudged in range(-1, size):  # −1 stands for the candidate itself
            if nudged < 0 or vectors[LOW, nudged] < vectors[HIGH, nudged]:
                for i in range(size):
                    centre = vectors[CANDIDATE, i]
                    probes[i, written] = centre + _nudge(centre) if i == nudged else centre
                written += 1
    return kept, written


@rule
def _nudge(coordinate: float) -> float:
    """Return a nudge towards the middle, so that no probe leaves the cube."""
    return NUDGE if coordinate < 0.5 else -NUDGE


@rule
def _take_in_candidate(
    vectors: Array, numbers: Array, curvature: Array, value: float, gradient: Array, scratch: Array
) -> None:
    """Update the curvature and the radius from the candidate, and move there if it is better."""
    size, step, change = len(gradient), scratch[0], scratch[1]
    if math.isinf(numbers[VALUE]):  # the first curvature makes the first step fill the radius
        for i in range(size):
            curvature[i, i] = max(abs(gradient[i]) / FIRST_RADIUS, LEAST_FIRST_CURVATURE)
    else:
        length = 0.0
        for i in range(size):
            step[i] = vectors[CANDIDATE, i] - vectors[POINT, i]
            change[i] = gradient[i] - vectors[GRADIENT, i]
            length = max(length, abs(step[i]))
        success = (numbers[VALUE] - value) / numbers[PREDICTED_DROP]
        if success > WILD_MISS:  # a wild miss says nothing about the curvature here
            _damped_bfgs_update(curvature, step, change, scratch[2])
        if not success > POOR_SUCCESS:  # or it is NaN
            numbers[RADIUS] = SHRINK * length
        elif success > GOOD_SUCCESS:
            numbers[RADIUS] = max(numbers[RADIUS], GROW * length)
    if value < numbers[VALUE]:
        numbers[VALUE] = value
        for i in range(size):
            vectors[POINT, i], vectors[GRADIENT, i] = vectors[CANDIDATE, i], gradient[i]


@rule
def _damped_bfgs_update(curvature: Array, step: Array, change: Array, predicted: Array) -> None:
    """Add y yᵀ / sᵀy − Bs (Bs)ᵀ / sᵀBs to the curvature B, for a step s and a gradient change y.

    Powell's damping first mixes y with Bs, just enough to keep B positive definite.
    """
    size = len(step)
    for i in range(size):
        predicted[i] = _dot(curvature[i], step)
    expected, seen = _dot(step, predicted), _dot(step, change)
    if expected > 0:
        share = 1.0
        if not seen >= DAMPING * expected:
            share = (1 - DAMPING) * expected / (expected - seen)
        for i in range(size):
            change[i] = share * change[i] + (1 - share) * predicted[i]
        seen = _dot(step, change)
        for i in range(size):
            for j in range(size):
                added = change[i] * change[j] / seen
                curvature[i, j] += added - predicted[i] * predicted[j] / expected


@rule
def _propose_candidate(
    vectors: Array, curvature: Array, radius: float, scratch: Array, factor: Array
) -> float:
    """Minimise the model within the cube and the radius, and return the drop that it predicts.

    This is an active-set method. It follows Newton's direction as far as the first wall, holds that
    coordinate there, and solves again for the others.
    """
    point, gradient, size = vectors[POINT], vectors[GRADIENT], vectors.shape[1]
    slope, step, is_free, direction = scratch[0], scratch[1], scratch[2], scratch[3]
    for i in range(size):
        step[i] = 0.0
        if gradient[i] > 0:
            is_free[i] = point[i] > vectors[LOW, i]
        else:
            is_free[i] = point[i] < vectors[HIGH, i]
    for _ in range(size):
        for i in range(size):
            slope[i] = gradient[i] + _dot(curvature[i], step)
        _newton_direction(curvature, slope, is_free, direction, factor)
        share, blocked = 1.0, -1
        for i in range(size):
            if direction[i] != 0:
                face = vectors[HIGH, i] if direction[i] > 0 else vectors[LOW, i]
                wall = min(max(face - point[i], -radius), radius)
                reach = (wall - step[i]) / direction[i]
                if reach < share:
                    share, blocked = max(reach, 0.0), i
        for i in range(size):
            step[i] += share * direction[i]
        if blocked < 0:
            break
        is_free[blocked] = False
    drop = 0.0
    for i in range(size):
        drop -= step[i] * (gradient[i] + _dot(curvature[i], step) / 2)
        vectors[CANDIDATE, i] = _snapped(point[i] + step[i])
    return drop


@rule
def _snapped(coordinate: float) -> float:
    if coordinate < SNAP:
        return 0.0
    if coordinate > 1 - SNAP:
        return 1.0
    return coordinate


@rule
def _newton_direction(
    curvature: Array, slope: Array, is_free: Array, direction: Array, factor: Array
) -> None:
    """Solve curvature · direction = −slope over the free coordinates, by Cholesky's method."""
    size = len(slope)
    for i in range(size):
        for j in range(i + 1):
            # A held coordinate gets a row of the identity and no slope, so it does not move.
            entry = 1.0 if i == j else 0.0
            if is_free[i] and is_free[j]:
                entry = curvature[i, j]
            for k in range(j):
                entry -= factor[i, k] * factor[j, k]
            factor[i, j] = math.sqrt(max(entry, 1e-10)) if i == j else entry / factor[j, j]
        direction[i] = -slope[i] if is_free[i] else 0.0
        for k in range(i):
            direction[i] -= factor[i, k] * direction[k]
        direction[i] /= factor[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            direction[i] -= factor[k, i] * direction[k]
        direction[i] /= factor[i, i]


@rule
def _dot(left: Array, right: Array) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total
