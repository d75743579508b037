"""This module keeps a long run's memory only now and then, and runs any stretch again on demand.

A planner in a maze has a thousand cells on each of ten thousand moves, and its screen reads those
of one move. All luck is in the rows, so a stretch gives the same numbers whenever it is run.
"""

import math
from collections.abc import Callable

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.work import on_pause
from reward_lab.engine.equations import plain
from reward_lab.engine.equations.lower import Program
from reward_lab.engine.equations.memory import FAULT

STRETCH_SECONDS = 0.004  # that running one stretch again should take
MOST_SAVED_CELLS = 2_000_000  # in all the checkpoints together
KEPT_STRETCHES = 4

Advance = Callable[[Program, Array, Array, Array], object]  # such as `plain.advance`


class Checkpoints:
    """The memory before each stretch of trials. Making one runs the trials, in place."""

    def __init__(
        self, program: Program, rows: Array, fresh: Array, memory: Array, advance: Advance
    ) -> None:
        """The run stops after a stretch in which the equations fail, and leaves `memory` so."""
        quick_length = STRETCH_SECONDS / plain.seconds_for(program, 1)
        self._length = math.ceil(max(quick_length, len(rows) * program.size / MOST_SAVED_CELLS))
        self._rows, self._fresh = rows, fresh
        self._memories: list[Array] = []
        self._stretches: dict[int, Array] = {}
        firsts = np.arange(0, len(rows), self._length)
        self._first_states = firsts + (fresh.cumsum() - fresh)[firsts]
        for stretch in map(self._rows_of, range(len(firsts))):
            on_pause.get()()
            self._memories.append(memory.copy())
            advance(program, rows[stretch], fresh[stretch], memory)
            if memory[FAULT]:
                break

    @property
    def trials_run(self) -> int:
        return min(len(self._memories) * self._length, len(self._rows))

    def read(self, program: Program, states: Array, cells: slice) -> Array:
        """Return what `plain.history` would have kept at [states, cells]."""
        found = np.empty((len(states), cells.stop - cells.start))
        stretches = np.searchsorted(self._first_states, states, side="right") - 1
        for stretch in np.unique(stretches).tolist():
            is_here = stretches == stretch
            within = states[is_here] - self._first_states[stretch]
            found[is_here] = self._states_of(program, stretch)[within, cells]
        return found

    def _rows_of(self, stretch: int) -> slice:
        return slice(stretch * self._length, (stretch + 1) * self._length)

    def _states_of(self, program: Program, stretch: int) -> Array:
        if stretch not in self._stretches:
            if len(self._stretches) == KEPT_STRETCHES:
                del self._stretches[next(iter(self._stretches))]
            rows, memory = self._rows_of(stretch), self._memories[stretch].copy()
            states = plain.history(program, self._rows[rows].copy(), self._fresh[rows], memory)
            self._stretches[stretch] = states
        return self._stretches[stretch]
