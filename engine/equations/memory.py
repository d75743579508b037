"""This module lays out a compiled learner's memory, and records what each trial does to it.

Memory is one array of numbers, which are called cells. A place is a named run of cells, and holds
one number or one table. The compiler's own places come first, then the parameters, and then the
learner's names. The compiler's own names are all defined here.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.graph import RESERVED, Locator, Node, Value, node, select
from reward_lab.engine.equations.tables import Table, arranged

# The first cells of every program.
FAULT = 0  # above 0 once the equations have failed
SHARED_FAULT = 1  # the same, for a failure that all vector lanes have in common
GAP, TOTALS, CHANCES = 2, 3, 4  # the nll so far is GAP + log(TOTALS / CHANCES)
LOW, HIGH, MIDPOINT = 5, 6, 7  # the scale of the rewards
FIRST_PARAMETER = 8

SCALE_NAMES = ("low", "high", "midpoint")
SCALE_PLACES = tuple(RESERVED + name for name in SCALE_NAMES)
SCORE_PLACES = tuple(RESERVED + name for name in ("gap", "totals", "chances"))
FIRST_PLACES = (f"{RESERVED}fault", f"{RESERVED}shared fault", *SCORE_PLACES, *SCALE_PLACES)
NLL_PLACE = f"{RESERVED}nll"  # one trial's negative log-likelihood, in a trace
_PARAMETER_PREFIX = f"{RESERVED}parameter "
WORLD_PREFIX = f"{RESERVED}world "  # begins the places of what a task remembers


def first_cells(scale: Scale, parameters: Sequence[float], size: int = 0) -> Array:
    """Return a program's memory before it starts, with at least `size` cells."""
    end = FIRST_PARAMETER + len(parameters)
    cells = np.zeros(max(size, end))
    cells[LOW], cells[HIGH], cells[MIDPOINT] = scale.low, scale.high, scale.midpoint
    cells[FIRST_PARAMETER:end] = parameters
    return cells


def parameter_place(name: str) -> str:
    return _PARAMETER_PREFIX + name


def is_parameter_place(place: str) -> bool:
    return place.startswith(_PARAMETER_PREFIX)


def policy_place(choice: int) -> str:
    """Return the name of the probabilities of a trial's first choice (0) or its second (1)."""
    return f"{RESERVED}policy {choice}"


def cost_place(choice: int) -> str:
    """Return the name of the terms of a choice's negative log-likelihood."""
    return f"{RESERVED}cost {choice}"


def column_place(name: str) -> str:
    """Return the name of the value of one of the learner's [columns]."""
    return f"{RESERVED}column {name}"


def copy_place(section: str, number: int) -> str:
    """Return the name of a copy of a table, which is kept in memory so that it can be indexed."""
    return f"{RESERVED}copy {section} {number}"


def field_place(field: str) -> str:
    """Return the name of a value that the task has written to the row during this trial."""
    return f"{RESERVED}row {field}"


class Effect(NamedTuple):
    """Store a value in memory, put it in a field of the row, or fail if it is true."""

    kind: Literal["store", "put", "fail"]
    value: Value
    place: str = ""  # the place in memory, or the field
    offset: Value = 0.0  # which of its cells
    version: int = 0  # loads of this version or an earlier one see the place as it was before

    @property
    def arguments(self) -> tuple[Value, Value]:
        return self.offset, self.value

    @property
    def field(self) -> Locator:
        """The cell of the row that a "put" writes."""
        assert not isinstance(self.offset, Node)
        return Locator(self.place, int(self.offset))


Instruction: TypeAlias = Node | Effect


def load(place: str, index: Value = 0.0, version: int = 0) -> Node:
    """Return the unknown value of a cell, after its place has been written `version` times."""
    return node("load", (index,), Locator(place, version))


class Memory:
    """The places that a block reads and writes, and its effects in the order of the text.

    A remembered table lives in memory, and not in the graph, so that a trial touches only the cells
    that it indexes.
    """

    def __init__(self, prefix: str = "", effects: list[Effect] | None = None) -> None:
        """A task's memory has a `prefix` to its places, and shares its learner's `effects`."""
        self.prefix = prefix
        self.shapes: dict[str, Table] = {}  # for each place, a table of its shape
        self.effects = [] if effects is None else effects
        self._versions: Counter[str] = Counter()

    def read(self, place: str, indices: Sequence[Value] = ()) -> Table:
        """Return the whole place, or the row or the cell at these indices."""
        whole, version, depth = self.shapes[place], self._versions[place], len(indices)
        offsets = self._flat_indices(place, indices)
        cells = (load(self.prefix + place, offset, version) for offset in offsets)
        return Table(arranged(cells, whole.cells.shape[depth:]), whole.sizes[depth:])

    def write(
        self, place: str, value: Table, indices: Sequence[Value] = (), guard: Value = 1.0
    ) -> None:
        """Store the value if `guard` is true, and otherwise store again what was there."""
        self.shapes.setdefault(place, value)
        version, full_name = self._versions[place], self.prefix + place
        for index, cell in zip(self._flat_indices(place, indices), value.flat, strict=True):
            stored = cell if guard == 1 else select(guard, cell, load(full_name, index, version))
            self.effects.append(Effect("store", stored, full_name, index, version))
        self._versions[place] += 1

    def _flat_indices(self, place: str, indices: Sequence[Value]) -> list[Value]:
        """Return where the indexed cells are, counting row by row from the start of the place."""
        count = self.shapes[place].cells.size
        first: Value = 0.0
        for index, length in zip(indices, self.shapes[place].cells.shape, strict=False):
            count //= length
            first += index * count
        return [first + step for step in range(count)]
