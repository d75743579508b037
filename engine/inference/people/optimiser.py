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
VECTORS, NUMBERS, SCRATCH_VECTORS = 7, 4, 4
POINT, GRADIENT, LOW, HIGH, CANDIDATE, STEP, GRADIENT_CHANGE = range(VECTORS)
VALUE, RADIUS, PREDICTED_DROP, QUIET_ROUNDS = range(NUMBERS)


def minimise(
    objective: Callable[[Array], Array], starts: Array, frozen: Array, tolerance: float
) -> tuple[Array, Array]:
    """Search from each row of `starts`, and return the points reached and their values.

    `objective` takes points as columns. Coordinates that are `frozen` stay where they start.
    """
    owners = np.zeros(len(starts), np.int64)
    return minimise_each(lambda points, _: objective(points), starts, owners, frozen, tolerance)


def minimise_each(
    objective: Callable[[Array, Array], Array],
    starts: Array,
    owners: Array,
    frozen: Array,
    tolerance: float,
) -> tuple[Array, Array]:
    """Do as `minimise` does, where each start belongs to one of several functions.

    `owners` numbers them from 0, in order. Beside the points, `objective` is told where each
    owner's columns begin, and where all end.
    """
    count, size = starts.shape
    vectors = np.zeros((count, VECTORS, size))
    vectors[:, POINT] = vectors[:, CANDIDATE] = starts
    vectors[:, LOW], vectors[:, HIGH] = np.where(frozen, starts, 0), np.where(frozen, starts, 1)
    numbers = np.zeros((count, NUMBERS))
    numbers[:, VALUE], numbers[:, RADIUS] = np.inf, FIRST_RADIUS
    curvatures, active = np.zeros((count, size, size)), np.arange(count)
    probes = np.empty((size, count * (size + 1)))  # each candidate, and a nudge along each axis
    first_probes = np.zeros(owners.max(initial=0) + 2, np.int64)
    scratch, factor, pause = (
        np.empty((SCRATCH_VECTORS, size)),
        np.empty((size, size)),
        on_pause.get(),
    )
    for _ in range(MAX_ROUNDS):
        if not len(active):
            break
        pause()
        _write_probes(active, owners, vectors, probes, first_probes)
        values = objective(probes[:, : first_probes[-1]], first_probes)
        _take_in_candidates(active, values, vectors, numbers, curvatures)
        _damped_bfgs_updates(active, vectors, curvatures, scratch)
        active = active[
            : _propose_candidates(active, vectors, numbers, curvatures, scratch, factor, tolerance)
        ]
    return vectors[:, POINT], numbers[:, VALUE]


@Kernel
def _write_probes(
    active: Array, owners: Array, vectors: Array, probes: Array, first_probes: Array
) -> None:
    """Write each active search's candidate, and a nudge from it along each axis that is free."""
    size, written, owner = len(probes), 0, 0
    for search in active:
        while owner < owners[search]:
            owner += 1
            first_probes[owner] = written
        for nudged in range(-1, size):  # −1 stands for the candidate itself
            if nudged < 0 or vectors[search, LOW, nudged] < vectors[search, HIGH, nudged]:
                for i in range(size):
                    centre = vectors[search, CANDIDATE, i]
                    probes[i, written] = centre + _nudge(centre) if i == nudged else centre
                written += 1
    for later in range(owner + 1, len(first_probes)):
        first_probes[later] = written


@rule
def _nudge(coordinate: float) -> float:
    """Return a nudge towards the middle, so that no probe leaves the cube."""
    return NUDGE if coordinate < 0.5 else -NUDGE


@Kernel
def _take_in_candidates(
    active: Array, values: Array, all_vectors: Array, all_numbers: Array, curvatures: Array
) -> None:
    """Read the probes' values, update each radius, and move to the candidate if it is better.

    STEP and GRADIENT_CHANGE are left for the update of the curvature.
    """
    read = 0
    for search in active:
        vectors, numbers, value = all_vectors[search], all_numbers[search], values[read]
        read += 1
        is_first, length = numbers[VALUE] == math.inf, 0.0
        success = (numbers[VALUE] - value) / numbers[PREDICTED_DROP]
        for i in range(vectors.shape[1]):
            gradient, step = 0.0, vectors[CANDIDATE, i] - vectors[POINT, i]
            if vectors[LOW, i] < vectors[HIGH, i]:
                gradient = (values[read] - value) / _nudge(vectors[CANDIDATE, i])
                read += 1
            if is_first:  # the first curvature makes the first step fill the radius
                curvatures[search, i, i] = max(abs(gradient) / FIRST_RADIUS, LEAST_FIRST_CURVATURE)
            # A wild miss says nothing about the curvature here.
            vectors[STEP, i] = step if success > WILD_MISS and not is_first else 0.0
            vectors[GRADIENT_CHANGE, i] = gradient - vectors[GRADIENT, i]
            length = max(length, abs(step))
            if value < numbers[VALUE]:
                vectors[POINT, i], vectors[GRADIENT, i] = vectors[CANDIDATE, i], gradient
        if value < numbers[VALUE]:
            numbers[VALUE] = value
        if is_first:
            continue
        if not success > POOR_SUCCESS:  # or it is NaN
            numbers[RADIUS] = SHRINK * length
        elif success > GOOD_SUCCESS:
            numbers[RADIUS] = max(numbers[RADIUS], GROW * length)


@Kernel
def _damped_bfgs_updates(active: Array, vectors: Array, curvatures: Array, scratch: Array) -> None:
    """Add y yᵀ / sᵀy − Bs (Bs)ᵀ / sᵀBs to each curvature B, for a step s and a gradient change y.

    Powell's damping first mixes y with Bs, just enough to keep B positive definite.
    """
    size, predicted = vectors.shape[2], scratch[0]
    for search in active:
        step, change = vectors[search, STEP], vectors[search, GRADIENT_CHANGE]
        for i in range(size):
            predicted[i] = _dot(curvatures[search, i], step)
        expected, seen = _dot(step, predicted), _dot(step, change)
        if not expected > 0:
            continue
        share = 1.0
        if not seen >= DAMPING * expected:
            share = (1 - DAMPING) * expected / (expected - seen)
        for i in range(size):
            change[i] = share * change[i] + (1 - share) * predicted[i]
        seen = _dot(step, change)
        for i in range(size):
            for j in range(size):
                added = change[i] * change[j] / seen
                curvatures[search, i, j] += added - predicted[i] * predicted[j] / expected


@Kernel
def _propose_candidates(
    active: Array,
    all_vectors: Array,
    numbers: Array,
    curvatures: Array,
    scratch: Array,
    factor: Array,
    tolerance: float,
) -> int:
    """Minimise each model within the cube and the radius. Return how many searches go on.

    Those move to the front of `active`. This is an active-set method. It follows Newton's direction
    as far as the first wall, holds that coordinate there, and solves again for the others.
    """
    slope, step, is_free, direction = scratch[0], scratch[1], scratch[2], scratch[3]
    size, kept = len(slope), 0
    for search in active:
        vectors, curvature, radius = (
            all_vectors[search],
            curvatures[search],
            numbers[search, RADIUS],
        )
        for i in range(size):
            step[i] = 0.0
            if vectors[GRADIENT, i] > 0:
                is_free[i] = vectors[POINT, i] > vectors[LOW, i]
            else:
                is_free[i] = vectors[POINT, i] < vectors[HIGH, i]
        for _ in range(size):
            for i in range(size):
                slope[i] = vectors[GRADIENT, i] + _dot(curvature[i], step)
            _newton_direction(curvature, slope, is_free, direction, factor)
            share, blocked = 1.0, -1
            for i in range(size):
                if direction[i] != 0:
                    face = vectors[HIGH, i] if direction[i] > 0 else vectors[LOW, i]
                    wall = min(max(face - vectors[POINT, i], -radius), radius)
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
            drop -= step[i] * (vectors[GRADIENT, i] + _dot(curvature[i], step) / 2)
            vectors[CANDIDATE, i] = _snapped(vectors[POINT, i] + step[i])
        quiet_rounds = numbers[search, QUIET_ROUNDS] + 1 if drop < tolerance else 0.0
        numbers[search, PREDICTED_DROP], numbers[search, QUIET_ROUNDS] = drop, quiet_rounds
        if quiet_rounds < QUIET_ROUNDS_TO_STOP and drop > 0:  # and so it is not NaN
            active[kept] = search
            kept += 1
    return kept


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
