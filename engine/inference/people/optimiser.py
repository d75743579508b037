"""A trust-region BFGS search within a box, for many starts at once.

All starts advance together, so that one call of the vectorised likelihood serves them all and
their gradients too. docs/performance.md compares it with SciPy's L-BFGS-B.
"""

import math
from collections.abc import Callable

import numpy as np

from reward_lab.engine.core.jit import Kernel, rule
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import on_pause

NUDGE = 1e-7  # for forward differences, in the unit cube
FIRST_RADIUS = 0.1
MAX_ROUNDS = 400
# Each search keeps these vectors, and these numbers.
POINT, GRADIENT, LOW, HIGH, CANDIDATE = range(5)
VALUE, RADIUS, PROMISE, QUIET_ROUNDS = range(4)


def minimise(
    objective: Callable[[Array], Array], starts: Array, frozen: Array, tolerance: float
) -> tuple[Array, Array]:
    """Search the unit cube from each row of `starts`; return the points reached and their values.

    `objective` takes points as columns. Coordinates that are `frozen` stay where they start.
    """
    count, size = starts.shape
    vectors = np.zeros((count, 5, size))
    vectors[:, POINT] = vectors[:, CANDIDATE] = starts
    vectors[:, LOW], vectors[:, HIGH] = np.where(frozen, starts, 0), np.where(frozen, starts, 1)
    numbers = np.zeros((count, 4))
    numbers[:, VALUE], numbers[:, RADIUS] = np.inf, FIRST_RADIUS
    curvatures, active = np.zeros((count, size, size)), np.arange(count)
    probes = np.empty((size, count * (size + 1)))
    values, pause = np.empty(0), on_pause.get()
    for _ in range(MAX_ROUNDS):
        pause()
        count, used = _advance(
            values, active[:count], vectors, numbers, curvatures, probes, tolerance
        )
        if not count:
            break
        values = objective(probes[:, :used])
    return vectors[:, POINT], numbers[:, VALUE]


@Kernel
def _advance(
    values: Array,
    active: Array,
    vectors: Array,
    numbers: Array,
    curvatures: Array,
    probes: Array,
    tolerance: float,
) -> tuple[int, int]:
    """Take in the last probes' values and write the next probes. Finished searches drop out."""
    size = vectors.shape[2]
    scratch, factor = np.empty((5, size)), np.empty((size, size))
    kept = read = written = 0
    for position in range(len(active)):
        search = active[position]
        own, state, curvature = vectors[search], numbers[search], curvatures[search]
        if len(values):
            gradient, value = scratch[0], values[read]
            read += 1
            for i in range(size):
                gradient[i] = 0.0
                if own[LOW, i] < own[HIGH, i]:
                    gradient[i] = (values[read] - value) / _nudge(own[CANDIDATE, i])
                    read += 1
            _learn(own, state, curvature, value, scratch)
            state[PROMISE] = _propose(own, curvature, state[RADIUS], scratch, factor)
            state[QUIET_ROUNDS] = state[QUIET_ROUNDS] + 1 if state[PROMISE] < tolerance else 0
            if state[QUIET_ROUNDS] >= 3 or not state[PROMISE] > 0:
                continue
        active[kept] = search
        kept += 1
        for nudged in range(-1, size):
            if nudged < 0 or own[LOW, nudged] < own[HIGH, nudged]:
                for i in range(size):
                    centre = own[CANDIDATE, i]
                    probes[i, written] = centre + _nudge(centre) if i == nudged else centre
                written += 1
    return kept, written


@rule
def _nudge(coordinate: float) -> float:
    return NUDGE if coordinate < 0.5 else -NUDGE


@rule
def _learn(own: Array, state: Array, curvature: Array, value: float, scratch: Array) -> None:
    """Update the curvature and the radius from a candidate, and move there if it is better."""
    size = own.shape[1]
    gradient, step, change, bent = scratch[0], scratch[1], scratch[2], scratch[3]
    if math.isinf(state[VALUE]):
        for i in range(size):
            curvature[i, i] = max(abs(gradient[i]) / FIRST_RADIUS, 0.1)
    else:
        length = expected = seen = 0.0
        for i in range(size):
            step[i], change[i] = own[CANDIDATE, i] - own[POINT, i], gradient[i] - own[GRADIENT, i]
            length = max(length, abs(step[i]))
        for i in range(size):
            bent[i] = _dot(curvature[i], step)
        expected, seen = _dot(step, bent), _dot(step, change)
        gain = (state[VALUE] - value) / state[PROMISE]
        if expected > 0 and gain > -20:  # a wild miss says nothing about the curvature here
            # Powell's damping keeps the curvature positive definite.
            share = 1.0 if seen >= 0.2 * expected else 0.8 * expected / (expected - seen)
            for i in range(size):
                change[i] = share * change[i] + (1 - share) * bent[i]
            seen = _dot(step, change)
            for i in range(size):
                for j in range(size):
                    curvature[i, j] += change[i] * change[j] / seen - bent[i] * bent[j] / expected
        if not gain > 0.1:
            state[RADIUS] = 0.4 * length
        elif gain > 0.5:
            state[RADIUS] = max(state[RADIUS], 2 * length)
    if value < state[VALUE]:
        state[VALUE] = value
        for i in range(size):
            own[POINT, i], own[GRADIENT, i] = own[CANDIDATE, i], gradient[i]


@rule
def _propose(own: Array, curvature: Array, radius: float, scratch: Array, factor: Array) -> float:
    """Minimise the quadratic model within the box and the radius. Returns the promised drop."""
    size = own.shape[1]
    slope, step, free, move = scratch[0], scratch[1], scratch[2], scratch[3]
    for i in range(size):
        step[i], gradient = 0.0, own[GRADIENT, i]
        room = own[POINT, i] - own[LOW, i] if gradient > 0 else own[HIGH, i] - own[POINT, i]
        free[i] = room > 0
    for _ in range(size):
        for i in range(size):
            slope[i] = own[GRADIENT, i] + _dot(curvature[i], step)
        _newton(curvature, slope, free, move, factor)
        # Go as far as the first wall, hold that coordinate there, and solve again.
        share, wall = 1.0, -1
        for i in range(size):
            if move[i] != 0:
                edge = own[HIGH if move[i] > 0 else LOW, i] - own[POINT, i]
                reach = (min(max(edge, -radius), radius) - step[i]) / move[i]
                if reach < share:
                    share, wall = max(reach, 0.0), i
        for i in range(size):
            step[i] += share * move[i]
        if wall < 0:
            break
        free[wall] = 0
    promise = 0.0
    for i in range(size):
        promise -= step[i] * (own[GRADIENT, i] + _dot(curvature[i], step) / 2)
        moved = own[POINT, i] + step[i]
        own[CANDIDATE, i] = 0.0 if moved < 1e-13 else 1.0 if moved > 1 - 1e-13 else moved
    return promise


@rule
def _newton(curvature: Array, slope: Array, free: Array, move: Array, factor: Array) -> None:
    """Solve curvature · move = −slope over the free coordinates, by Cholesky."""
    size = len(slope)
    for i in range(size):
        for j in range(i + 1):
            entry = curvature[i, j] if free[i] and free[j] else 1.0 * (i == j)
            for k in range(j):
                entry -= factor[i, k] * factor[j, k]
            factor[i, j] = math.sqrt(max(entry, 1e-10)) if i == j else entry / factor[j, j]
        move[i] = -slope[i] * free[i]
        for k in range(i):
            move[i] -= factor[i, k] * move[k]
        move[i] /= factor[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            move[i] -= factor[k, i] * move[k]
        move[i] /= factor[i, i]


@rule
def _dot(left: Array, right: Array) -> float:
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total
