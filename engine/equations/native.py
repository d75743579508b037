"""This module runs a program as machine code.

The loops over people and trials are written here in Python, and numba compiles them. Each program
gets a copy of its loop, in which the calls of `start` and `trial` are replaced by its own steps.
"""

import functools
import hashlib
import math
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types as numba_types
from numba.extending import intrinsic

from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.jit import LEARNER_PREFIX, Kernel, rule
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.emit import BlockArguments, Emitter, MemoryLayout, field_offset
from reward_lab.engine.equations.graph import Node
from reward_lab.engine.equations.interpreter import (
    InterpreterEmitter,
    allocate_registers,
    is_too_large_to_compile,
)
from reward_lab.engine.equations.lanes import (
    WIDTH,
    LanePlan,
    plan_lanes,
    varying_parts,
    width_of,
    with_scoring_apart,
)
from reward_lab.engine.equations.lower import Form, Program
from reward_lab.engine.equations.memory import (
    CHANCES,
    FAULT,
    FIRST_PARAMETER,
    GAP,
    HIGH,
    LOW,
    MIDPOINT,
    SHARED_FAULT,
    TOTALS,
)

SETS_AT_ONCE = 128  # few enough that their memory stays in the fastest cache
AGENTS_AT_ONCE = 32  # few, as each reads its own stretch of rows
# A trial multiplies TOTALS by 64 at most. So from 1e50, this many trials cannot make it overflow,
# even when it is divided by the smallest CHANCES.
TRIALS_PER_CHECK = 128
LARGE_TOTALS = 1e50
NO_AGENT = -1
_CELL_BYTES = 8

# Each program's copy of a loop has its own values of these. `start` and `trial` take the fields of
# `BlockArguments`. The rows arrive as bytes, and FRESH and MISSED are those fields' offsets.
start: Any = None
trial: Any = None
CELLS = ROW_BYTES = FRESH = MISSED = 0


def _likelihood_loop(
    rows: Array,
    starts: Array,
    thetas: Array,
    first_sets: Array,
    scale: tuple[float, float, float],
    space: Array,
    nll: Array,
) -> None:
    first_row = np.int64(rows.ctypes.data)
    shared = -np.int64(space.ctypes.data) // _CELL_BYTES % WIDTH  # where an aligned vector begins
    memory = np.int64(space.ctypes.data) + _CELL_BYTES * shared
    low, high, midpoint = scale
    space[shared + LOW * WIDTH] = low
    space[shared + HIGH * WIDTH] = high
    space[shared + MIDPOINT * WIDTH] = midpoint
    for person in range(len(starts) - 1):
        for first_set in range(first_sets[person], first_sets[person + 1], SETS_AT_ONCE):
            lanes = min(SETS_AT_ONCE, first_sets[person + 1] - first_set)
            for lane in range((lanes + WIDTH - 1) // WIDTH * WIDTH):
                own = shared + _lane_start(lane, CELLS)
                space[own + FAULT * WIDTH] = space[own + SHARED_FAULT * WIDTH] = 0
                space[own + GAP * WIDTH] = 0
                space[own + TOTALS * WIDTH] = space[own + CHANCES * WIDTH] = 1
                own_set = first_set + min(lane, lanes - 1)  # spare lanes repeat the last set
                for k in range(len(thetas)):
                    space[own + (FIRST_PARAMETER + k) * WIDTH] = thetas[k, own_set]

            for t in range(starts[person], starts[person + 1]):
                if rows[t * ROW_BYTES + FRESH] or t == starts[person]:
                    start(first_row + t * ROW_BYTES, memory, lanes, 0)
                if not rows[t * ROW_BYTES + MISSED]:
                    trial(first_row + t * ROW_BYTES, memory, lanes, 0)
                if (t + 1 - starts[person]) % TRIALS_PER_CHECK == 0:
                    for lane in range(lanes):
                        own = shared + _lane_start(lane, CELLS)
                        if space[own + TOTALS * WIDTH] > LARGE_TOTALS:
                            space[own + GAP * WIDTH] += math.log(space[own + TOTALS * WIDTH])
                            space[own + TOTALS * WIDTH] = 1

            for lane in range(lanes):
                own = shared + _lane_start(lane, CELLS)
                ratio = space[own + TOTALS * WIDTH] / space[own + CHANCES * WIDTH]
                total = space[own + GAP * WIDTH] + math.log(ratio)
                failed = space[own + FAULT * WIDTH] + space[shared + SHARED_FAULT * WIDTH]
                nll[first_set + lane] = math.inf if failed or math.isnan(total) else total


def _crowd_loop(rows: Array, agents: int, given: Array, space: Array) -> int:
    stride, first_row = len(rows) // agents, np.int64(rows.ctypes.data)
    shared = -np.int64(space.ctypes.data) // _CELL_BYTES % WIDTH  # where an aligned vector begins
    memory = np.int64(space.ctypes.data) + _CELL_BYTES * shared
    for cell in range(len(given)):
        space[shared + cell * WIDTH] = given[cell]
    for first_agent in range(0, agents, AGENTS_AT_ONCE):
        lanes = min(AGENTS_AT_ONCE, agents - first_agent)
        for row in range(first_agent * stride, (first_agent + 1) * stride, ROW_BYTES):
            if rows[row + FRESH] or row == first_agent * stride:
                start(first_row + row, memory, lanes, stride)
            if not rows[row + MISSED]:
                trial(first_row + row, memory, lanes, stride)
        for lane in range(lanes):
            own = shared + _lane_start(lane, CELLS)
            if space[own + FAULT * WIDTH] or space[shared + SHARED_FAULT * WIDTH]:
                return first_agent + lane
    return NO_AGENT


@rule
def _lane_start(lane: int, cells: int) -> int:
    """Return where a lane's first cell is, in memory that is laid out as [vector, cell, lane]."""
    return lane // WIDTH * cells * WIDTH + lane % WIDTH


def _history_loop(rows: Array, fresh: Array, memory: Array, states: Array) -> None:
    state, first_row = 0, np.int64(rows.ctypes.data)
    for t in range(len(fresh)):
        if fresh[t]:
            start(first_row + t * ROW_BYTES, memory.ctypes.data, 1, 0)
            for cell in range(states.shape[1]):
                states[state, cell] = memory[cell]
            state += 1
        if not rows[t * ROW_BYTES + MISSED]:
            trial(first_row + t * ROW_BYTES, memory.ctypes.data, 1, 0)
        for cell in range(states.shape[1]):
            states[state, cell] = memory[cell]
        state += 1


def _tally_loop(rows: Array, starts: Array, given: Array, memory: Array, totals: Array) -> None:
    first_row = np.int64(rows.ctypes.data)
    for person in range(len(starts) - 1):
        for cell in range(CELLS):
            memory[cell] = given[cell] if cell < len(given) else 0.0
        first = stop = starts[person]  # the rows of the present problem
        for t in range(starts[person], starts[person + 1]):
            if t == stop:
                first, stop = t, t + 1
                while stop < starts[person + 1] and not rows[stop * ROW_BYTES + FRESH]:
                    stop += 1
            is_missed = rows[t * ROW_BYTES + MISSED]
            if is_missed or t == first:
                start(first_row + t * ROW_BYTES, memory.ctypes.data, 1, 0)
            if not is_missed:
                memory[FIRST_PARAMETER] = t - starts[person]
                memory[FIRST_PARAMETER + 1], memory[FIRST_PARAMETER + 2] = t - first, stop - first
                trial(first_row + t * ROW_BYTES, memory.ctypes.data, 1, 0)
        for cell in range(totals.shape[1]):
            totals[person, cell] = memory[cell]


def likelihood(
    program: Program, rows: Array, starts: Array, thetas: Array, first_sets: Array, scale: Scale
) -> Array:
    """Return the nll of each set of parameter values, which are given as [parameter, set].

    Person p has the rows from starts[p] up to starts[p + 1], and the sets from first_sets[p] up to
    first_sets[p + 1]. A fault gives an infinite nll.
    """
    kernel, cells = _compile(program, "likelihood", rows.dtype)
    nll, space = np.empty(thetas.shape[1:]), np.empty(cells * SETS_AT_ONCE + WIDTH)
    low_high_midpoint = float(scale.low), float(scale.high), float(scale.midpoint)
    kernel(_as_bytes(rows), starts, thetas, first_sets, low_high_midpoint, space, nll)
    return nll


def crowd(program: Program, rows: Array, agents: int, given: Array) -> int | None:
    """Let agents act on the rows, in place. Return the first whose equations failed, if any did.

    All the agents must have the same number of trials, and miss and restart on the same ones.
    """
    kernel, cells = _compile(program, "crowd", rows.dtype)
    failed = int(kernel(_as_bytes(rows), agents, given, np.zeros(cells * AGENTS_AT_ONCE + WIDTH)))
    return None if failed == NO_AGENT else failed


def history(program: Program, rows: Array, fresh: Array, memory: Array) -> Array:
    """Run the trials, and return the memory after every start and every trial, as [state, cell].

    `start` runs before each row where `fresh` is true. Drawn choices are written to `rows`, and
    `memory` is left as it is after the last trial.
    """
    kernel, cells = _compile(program, "replay", rows.dtype)
    states = np.empty((len(rows) + np.count_nonzero(fresh), program.kept))
    padded = np.pad(memory, (0, cells - len(memory)))
    kernel(_as_bytes(rows), fresh, padded, states)
    memory[:] = padded[: len(memory)]
    return states


def tally(program: Program, rows: Array, starts: Array, given: Array) -> Array:
    """Return the memory after each person's trials, as [person, cell].

    `start` runs wherever a trial has no previous one. The first parameters are `measures.COUNTS`.
    """
    kernel, cells = _compile(program, "tally", rows.dtype)
    totals = np.empty((len(starts) - 1, program.size))
    kernel(_as_bytes(rows), np.ascontiguousarray(starts, np.int64), given, np.empty(cells), totals)
    return totals


def _as_bytes(rows: Array) -> Array:
    return np.ascontiguousarray(rows).view(np.uint8)


class _CompiledProgram(NamedTuple):
    kernel: Kernel
    cells: int  # how much memory each lane needs


_LOOPS: dict[Form, Callable[..., object]] = {
    "likelihood": _likelihood_loop,
    "crowd": _crowd_loop,
    "replay": _history_loop,  # which runs a "generate" program too
    "tally": _tally_loop,
}


@functools.lru_cache(maxsize=64)
def _compile(program: Program, form: Form, row: np.dtype[np.void]) -> _CompiledProgram:
    varying = varying_parts(program, form)
    plans = [plan_lanes(steps, varying, form) for steps in (program.start, program.trial)]
    emitter: type[Emitter] = Emitter
    if is_too_large_to_compile(plans):
        emitter = InterpreterEmitter
        extra_cells = [allocate_registers(plan, program.size) for plan in plans]
    else:
        if form == "likelihood":
            plans = [with_scoring_apart(plan, program.size) for plan in plans]
        extra_cells = [dict(plan.handed_on) for plan in plans]
    cells = max((cell + 1 for used in extra_cells for cell in used.values()), default=program.size)
    if emitter is InterpreterEmitter and cells % 2 == 0:
        cells += (
            1  # or the same cell of every vector could fall in one set of the processor's cache
        )
    layout = MemoryLayout(program, row, width=width_of(form), cells=cells, varying=varying)

    start_plan, trial_plan = plans
    own_globals = {
        "start": _as_intrinsic(emitter, layout, start_plan),
        "trial": _as_intrinsic(emitter, layout, trial_plan),
        "CELLS": cells,
        "ROW_BYTES": row.itemsize,
        "FRESH": field_offset(row, "fresh"),
        "MISSED": field_offset(row, "missed"),
    }
    loop = types.FunctionType(_LOOPS[form].__code__, globals() | own_globals)
    # The cache knows a function by its name.
    loop.__qualname__ = LEARNER_PREFIX + _digest(program, form, row, emitter)
    return _CompiledProgram(Kernel(loop), cells)


def _as_intrinsic(emitter: type[Emitter], layout: MemoryLayout, plan: LanePlan) -> Any:
    """Return a function whose every call numba replaces with the block's own instructions."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        emitter(builder, layout, BlockArguments(*arguments)).emit_block(plan)

    def typed(context: Any, row: Any, memory: Any, lanes: Any, stride: Any) -> Any:
        return numba_types.void(*[numba_types.int64] * len(BlockArguments._fields)), emit

    return intrinsic(typed)


def _digest(program: Program, form: Form, row: np.dtype[np.void], emitter: type[Emitter]) -> str:
    """Return a hash of all that decides the machine code. A node is known by its position."""
    places = [(name, place.cells) for name, place in program.places.items()]
    parts: list[object] = [form, emitter.__name__, row.descr, places, len(program.start)]
    positions: dict[Node, int] = {}
    for step in *program.start, *program.trial:
        parts += [positions[x] if isinstance(x, Node) else repr(x) for x in step.arguments]
        if isinstance(step, Node):
            parts += [step.op, *step.locator]
            positions[step] = len(parts)
        else:
            parts += [step.kind, step.place]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
