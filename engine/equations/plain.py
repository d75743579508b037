"""This module runs a program as Python, for jobs too small to repay loading numba.

It runs on single numbers, one trial after another, or on NumPy arrays that have a cell for each
agent. `plain_source` writes the Python.
"""

import array
import itertools
from typing import Any

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.graph import Locator
from reward_lab.engine.equations.lower import Program
from reward_lab.engine.equations.memory import FAULT
from reward_lab.engine.equations.plain_source import as_python

# These are the seconds that one instruction takes: on a number, on an array, and for each of its
# cells. They decide which way a job is run.
_NUMBER_SECONDS, _ARRAY_SECONDS, _CELL_SECONDS = 8e-9, 500e-9, 0.8e-9
_ROW_SECONDS = 600e-9  # to pass one trial's row in and out, on single numbers


def seconds_for(program: Program, trials: int, agents: int = 1) -> float:
    """Return about how long agents take in Python, if each has this many trials."""
    return trials * min(_seconds_per_trial(program, agents))


def _seconds_per_trial(program: Program, agents: int) -> tuple[float, float]:
    """Return the time for all the agents on single numbers, and on arrays."""
    instructions = len(program.trial)
    on_numbers = agents * (_ROW_SECONDS + instructions * _NUMBER_SECONDS)
    return on_numbers, instructions * (_ARRAY_SECONDS + agents * _CELL_SECONDS)


def history(program: Program, rows: Array, fresh: Array, memory: Array) -> Array:
    """Run the trials, and return the kept cells after every start and trial, as [state, cell].

    `start` runs before each row where `fresh` is true. Drawn choices are written to `rows`, and
    `memory` is left as it is after the last trial.
    """
    states = np.frombuffer(_run(program, rows, fresh, memory, program.kept))
    return states.reshape(len(rows) + np.count_nonzero(fresh), program.kept)


def advance(program: Program, rows: Array, fresh: Array, memory: Array) -> None:
    """Run the trials as `history` does, but keep nothing except the rows and the last memory."""
    _run(program, rows, fresh, memory, kept_cells=0)


def _run(program: Program, rows: Array, fresh: Array, memory: Array, kept_cells: int) -> bytearray:
    start, trial, fields, written = as_python(program)
    table = np.empty((len(rows), len(fields)))
    for column, field in enumerate(fields):
        table[:, column] = _column(rows, field)
    # A list is quicker to index, and an array is far quicker to copy.
    cells: Any = array.array("d", memory) if kept_cells else memory.tolist()
    kept = memoryview(cells)[:kept_cells].cast("B") if kept_cells else b""
    states, row_lists, missed = bytearray(), table.tolist(), rows["missed"].tolist()
    for row, is_fresh, is_missed in zip(row_lists, fresh.tolist(), missed, strict=True):
        if is_fresh:
            start(row, cells)
            states += kept
        if not is_missed:
            trial(row, cells)
        states += kept
    table = np.fromiter(itertools.chain.from_iterable(row_lists), float).reshape(table.shape)
    for field in written:
        _column(rows, field)[:] = table[:, fields.index(field)]
    memory[:] = cells
    return states


def crowd(program: Program, rows: Array, agents: int, given: Array) -> int | None:
    """Let agents act on the rows, in place. Return the first whose equations failed, if any did.

    All the agents must have the same number of trials, and miss and restart on the same ones.
    """
    by_agent, memory = rows.reshape(agents, -1), np.pad(given, (0, program.size - len(given)))
    fresh = by_agent["fresh"][0].copy()
    fresh[0] = True
    on_numbers, on_arrays = _seconds_per_trial(program, agents)
    if on_arrays < on_numbers:
        return _crowd_on_arrays(program, by_agent, fresh, memory)
    for agent, own_rows in enumerate(by_agent):
        advance(program, own_rows, fresh, memory)
        if memory[FAULT]:
            return agent
    return None


def _crowd_on_arrays(program: Program, by_agent: Array, fresh: Array, memory: Array) -> int | None:
    start, trial, fields, written = as_python(program, on_arrays=True)
    rows, agents = by_agent.reshape(-1), np.arange(len(by_agent))
    table = np.empty((len(fresh), len(fields), len(agents)))
    for column, field in enumerate(fields):
        table[:, column] = _column(rows, field).reshape(by_agent.shape).T
    cells = np.repeat(memory[:, None], len(agents), axis=1)
    with np.errstate(all="ignore"):
        for row, is_fresh, is_missed in zip(table, fresh, by_agent["missed"][0], strict=True):
            if is_fresh:
                start(row, cells, agents)
            if not is_missed:
                trial(row, cells, agents)
        for field in written:
            _column(rows, field)[:] = table[:, fields.index(field)].T.ravel()
    return int(np.argmax(cells[FAULT] > 0)) if cells[FAULT].any() else None


def _column(rows: Array, field: Locator) -> Array:
    values: Array = rows[field.name]
    return values[:, field.number] if values.ndim > 1 else values
