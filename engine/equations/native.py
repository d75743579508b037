"""A program compiled by numba: these loops over people and trials, around its emitted steps."""

import functools
import hashlib
import math
import types
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types as numba_types
from numba.extending import intrinsic

from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.jit import Kernel
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.emit import Addresses, Emitter, offset_of
from reward_lab.engine.equations.graph import Node
from reward_lab.engine.equations.lanes import WIDTH, Plan, plan
from reward_lab.engine.equations.lower import (
    CHANCES,
    FAULT,
    GAP,
    HIGH,
    LOW,
    MIDPOINT,
    SHARED_FAULT,
    THETA,
    TOTALS,
    Form,
    Program,
)

SETS = 128  # at a time: few enough to stay in the fastest cache
TRIALS_PER_LOG = 128  # each multiplies TOTALS by 64 at most, so from 1e60 it cannot overflow
AGENTS = 32  # at a time: each reads its own stretch of memory

# Each program's copy of a loop sees its own values of these. Rows arrive as bytes.
start: Any = None
trial: Any = None
CELLS = ROW_BYTES = FRESH = MISSED = 0


def _likelihood(
    rows: Array,
    starts: Array,
    thetas: Array,
    scale: tuple[float, float, float],
    space: Array,
    nll: Array,
) -> None:
    sets, first_row = thetas.shape[2], np.int64(rows.ctypes.data)
    at = -np.int64(space.ctypes.data) // 8 % WIDTH  # where a vector can begin
    memory = np.int64(space.ctypes.data) + 8 * at
    space[at + LOW * WIDTH], space[at + HIGH * WIDTH], space[at + MIDPOINT * WIDTH] = scale
    for person in range(len(starts) - 1):
        for first in range(0, sets, SETS):
            count = min(SETS, sets - first)
            for lane in range((count + WIDTH - 1) // WIDTH * WIDTH):
                own = at + lane // WIDTH * CELLS * WIDTH + lane % WIDTH
                for cell in range(CHANCES + 1):
                    space[own + cell * WIDTH] = cell >= TOTALS
                for k in range(len(thetas)):
                    space[own + (THETA + k) * WIDTH] = thetas[
                        k, person, first + min(lane, count - 1)
                    ]
            for t in range(starts[person], starts[person + 1]):
                if rows[t * ROW_BYTES + FRESH] or t == starts[person]:
                    start(first_row + t * ROW_BYTES, memory, count, 0)
                if not rows[t * ROW_BYTES + MISSED]:
                    trial(first_row + t * ROW_BYTES, memory, count, 0)
                for lane in range(0 if (t + 1 - starts[person]) % TRIALS_PER_LOG else count):
                    own = at + lane // WIDTH * CELLS * WIDTH + lane % WIDTH
                    if space[own + TOTALS * WIDTH] > 1e60:
                        space[own + GAP * WIDTH] += math.log(space[own + TOTALS * WIDTH])
                        space[own + TOTALS * WIDTH] = 1
            for lane in range(count):
                own = at + lane // WIDTH * CELLS * WIDTH + lane % WIDTH
                odds = space[own + TOTALS * WIDTH] / space[own + CHANCES * WIDTH]
                total = space[own + GAP * WIDTH] + math.log(odds)
                failed = space[own + FAULT * WIDTH] + space[at + SHARED_FAULT * WIDTH]
                nll[person, first + lane] = math.inf if failed or math.isnan(total) else total


def _crowd(rows: Array, agents: int, given: Array, space: Array) -> int:
    """All agents have as many trials, and miss the same ones. Returns one that failed, or −1."""
    stride, first_row = len(rows) // agents, np.int64(rows.ctypes.data)
    at = -np.int64(space.ctypes.data) // 8 % WIDTH
    memory = np.int64(space.ctypes.data) + 8 * at
    for cell in range(len(given)):
        space[at + cell * WIDTH] = given[cell]
    for first in range(0, agents, AGENTS):
        count = min(AGENTS, agents - first)
        for row in range(first * stride, (first + 1) * stride, ROW_BYTES):
            if rows[row + FRESH] or row == first * stride:
                start(first_row + row, memory, count, stride)
            if not rows[row + MISSED]:
                trial(first_row + row, memory, count, stride)
        for lane in range(count):
            own = at + lane // WIDTH * CELLS * WIDTH + lane % WIDTH
            if space[own + FAULT * WIDTH] or space[at + SHARED_FAULT * WIDTH]:
                return first + lane
    return -1


def _history(rows: Array, fresh: Array, memory: Array, states: Array) -> None:
    written, first_row = 0, np.int64(rows.ctypes.data)
    for t in range(len(fresh)):
        for is_trial in range(1 - fresh[t], 2):
            if not is_trial:
                start(first_row + t * ROW_BYTES, memory.ctypes.data, 1, 0)
            elif not rows[t * ROW_BYTES + MISSED]:
                trial(first_row + t * ROW_BYTES, memory.ctypes.data, 1, 0)
            for cell in range(CELLS):
                states[written, cell] = memory[cell]
            written += 1


def likelihood(program: Program, rows: Array, starts: Array, thetas: Array, scale: Scale) -> Array:
    """`thetas` is [parameter, person, set], and the result [person, set]."""
    kernel, cells = _kernel(program, "likelihood", rows.dtype)
    nll, space = np.empty(thetas.shape[1:]), np.empty(cells * SETS + WIDTH)
    low_high_midpoint = float(scale.low), float(scale.high), float(scale.midpoint)
    kernel(_as_bytes(rows), starts, thetas, low_high_midpoint, space, nll)
    return nll


def crowd(program: Program, rows: Array, agents: int, given: Array) -> int:
    kernel, cells = _kernel(program, "crowd", rows.dtype)
    return int(kernel(_as_bytes(rows), agents, given, np.zeros(cells * AGENTS + WIDTH)))


def history(program: Program, rows: Array, fresh: Array, memory: Array) -> Array:
    """As `plain.history`."""
    states = np.empty((len(rows) + np.count_nonzero(fresh), program.size))
    _kernel(program, "replay", rows.dtype)[0](_as_bytes(rows), fresh, memory, states)
    return states


def _as_bytes(rows: Array) -> Array:
    return np.ascontiguousarray(rows).view(np.uint8)


@functools.lru_cache(maxsize=64)
def _kernel(program: Program, form: Form, row: np.dtype[np.void]) -> tuple[Kernel, int]:
    """With the number of cells that each lane needs."""
    plans = {name: plan(program, getattr(program, name), form) for name in ("start", "trial")}
    cells = program.size + max(len(one.handed_on) for one in plans.values())

    def emitted(steps: Plan) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            Emitter(builder, program, form, row, Addresses(*arguments)).block(steps, cells)

        def typed(context: Any, row: Any, memory: Any, lanes: Any, stride: Any) -> Any:
            return numba_types.void(*[numba_types.int64] * 4), emit

        return intrinsic(typed)

    own = {name: emitted(steps) for name, steps in plans.items()}
    own |= {"CELLS": cells, "ROW_BYTES": row.itemsize}
    own |= {"FRESH": offset_of(row, "fresh"), "MISSED": offset_of(row, "missed")}
    loops: dict[str, Callable[..., object]] = {"likelihood": _likelihood, "crowd": _crowd}
    copy = types.FunctionType(loops.get(form, _history).__code__, globals() | own)
    # numba names its cache file after the function.
    copy.__qualname__ = f"learner_{_digest(program, form, row)}"
    return Kernel(copy), cells


def _digest(program: Program, form: Form, row: np.dtype[np.void]) -> str:
    numbers: dict[object, int] = {}
    parts: list[object] = [form, row.descr, [(n, p.cells) for n, p in program.places.items()]]
    for steps in program.start, program.trial:
        for step in steps:
            fields = (step.op, step.detail, *step.arguments) if isinstance(step, Node) else step
            parts.append([[numbers[x]] if isinstance(x, Node) else x for x in fields])
            numbers[step] = len(parts)
        parts.append(None)
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
