"""What a learner carries between trials while its values are unknown: loads, stores, faults."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from reward_lab.engine.equations.graph import Value, node, select
from reward_lab.engine.equations.tables import Table, arranged


class Effect(NamedTuple):
    """Store a value in a cell of memory, put it in a field of the row, or fail if it is true."""

    kind: Literal["store", "put", "fail"]
    value: Value
    place: str = ""
    at: Value = 0.0
    version: int = 0  # loads of this version or earlier see the place as it was before


def load(place: str, index: Value = 0.0, version: int = 0) -> Value:
    return node("load", (index,), (place, version))


class Memory:
    """Tables live in memory, so that a trial touches only the cells that it indexes."""

    def __init__(self) -> None:
        self.shapes: dict[str, Table] = {}
        self.effects: list[Effect] = []
        self._versions: Counter[str] = Counter()

    def read(self, place: str, indices: Sequence[Value] = ()) -> Table:
        whole = self.shapes[place]
        cells = (load(place, at, self._versions[place]) for at in self._cells(place, indices))
        depth = len(indices)
        return Table(arranged(cells, whole.cells.shape[depth:]), whole.sizes[depth:])

    def write(
        self, place: str, value: Table, indices: Sequence[Value] = (), guard: Value = 1.0
    ) -> None:
        """Only where `guard` is true."""
        self.shapes.setdefault(place, value)
        version = self._versions[place]
        for at, cell in zip(self._cells(place, indices), value.flat, strict=True):
            kept = select(guard, cell, load(place, at, version))
            self.effects.append(Effect("store", kept, place, at, version))
        self._versions[place] += 1

    def _cells(self, place: str, indices: Sequence[Value]) -> list[Value]:
        count = self.shapes[place].cells.size
        first: Value = 0.0
        for index, length in zip(indices, self.shapes[place].cells.shape, strict=False):
            count //= length
            first += index * count
        return [first + step for step in range(count)]
