"""Numbers and tables of values, with NumPy's rules for their shapes."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.graph import (
    Node,
    Value,
    apply,
    below,
    both,
    difference,
    pick,
    same,
    select,
)


class ShapeError(Exception):
    """Says what is wrong. Whoever catches it knows where."""


class Odds(NamedTuple):
    """A softmax before its division: −log of a probability is its `gap` + log(total)."""

    gap: Callable[[Value], Value]  # of an action: how far its logit is below the largest
    total: Value


@dataclass(frozen=True, eq=False)
class Table:
    """With no dimensions, a number."""

    cells: Array
    # The length in use along each axis. One that is not yet known has cells for its largest.
    sizes: tuple[Value, ...] = ()
    odds: Odds | None = None
    sometimes_number: bool = False  # a number on one side of an `if`, a table on the other

    @property
    def flat(self) -> list[Value]:
        return self.cells.ravel().tolist()

    @property
    def described(self) -> str:
        sizes = [s.detail[0] or "n" if isinstance(s, Node) else f"{s:g}" for s in self.sizes]
        return f"a table of {' × '.join(sizes)}" if sizes else "a number"

    def like(self, values: Iterable[Value]) -> "Table":
        return Table(arranged(values, self.cells.shape), self.sizes)

    def number(self, role: str) -> Value:
        if self.sizes:
            raise ShapeError(f"{role} must be one number, and this is {self.described}.")
        return self.flat[0]

    def definite(self) -> "Table":
        if self.sometimes_number:
            raise ShapeError(
                "this is a number on one side of an if and a table on the other. "
                "Make both tables, with table(value, n)."
            )
        return self

    def in_use(self) -> list[Value]:
        """For each cell, whether it exists."""
        if not any(isinstance(size, Node) for size in self.sizes):
            return [1.0] * self.cells.size
        places = np.ndindex(self.cells.shape)
        return [functools.reduce(both, map(below, place, self.sizes)) for place in places]


def arranged(values: Iterable[Value], shape: Sequence[int]) -> Array:
    return np.fromiter(values, object, math.prod(shape)).reshape(shape)


def number(value: Value) -> Table:
    return Table(np.array(value if isinstance(value, Node) else float(value), object))


def filled(values: Iterable[Value], shape: Sequence[int]) -> Table:
    cells = (value if isinstance(value, Node) else float(value) for value in values)
    return Table(arranged(cells, shape), tuple(map(float, shape)))


def cellwise(function: Callable[..., Value], *tables: Table) -> Table:
    if not any(table.sizes for table in tables):
        return number(function(*(table.cells.item() for table in tables)))
    sizes: list[Value] = []
    for axis in range(-max(len(table.sizes) for table in tables), 0):
        along = {table.sizes[axis] for table in tables if len(table.sizes) >= -axis} - {1}
        if len(along) > 1:
            shapes = " and ".join(table.described for table in tables if table.sizes)
            raise ShapeError(
                f"the shapes disagree: {shapes}. Pick a row or a cell with [ ], "
                "or make the tables the same size."
            )
        sizes.append(along.pop() if along else 1.0)
    together = np.broadcast(*(table.cells for table in tables))
    cells = arranged((function(*values) for values in together), together.shape)
    loose = bool(sizes) and all(table.sometimes_number for table in tables if table.sizes)
    return Table(cells, tuple(sizes), sometimes_number=loose)


def merged(condition: Table, yes: Table, no: Table) -> Table:
    """One or the other, cell by cell."""
    table = cellwise(select, condition, yes, no)
    if condition.sizes:
        return table
    if yes.sizes and no.sizes and yes.sizes != no.sizes:
        raise ShapeError(f"one side of the if gives {yes.described}, and one {no.described}.")
    loose = yes.sizes != no.sizes or yes.sometimes_number or no.sometimes_number
    return replace(table, sometimes_number=loose)


def spread(value: Table, onto: Table) -> Table:
    """The value in the shape of what it is assigned to."""
    table = cellwise(lambda cell, _: cell, value, onto)
    if table.sizes != onto.sizes:
        raise ShapeError(
            f"the shapes disagree: the left side is {onto.described}, and the right side is "
            f"{value.described}. Pick a row or a cell with [ ], or use sum( )."
        )
    return Table(table.cells, onto.sizes)


def stacked(items: Sequence[Table]) -> Table:
    first = items[0]
    if any(item.definite().sizes != first.sizes for item in items) or len(first.sizes) > 1:
        raise ShapeError("the items in [ ] must all be numbers, or all be rows of one length.")
    cells = (cell for item in items for cell in item.flat)
    shape = (len(items), *first.cells.shape)
    return Table(arranged(cells, shape), (float(len(items)), *first.sizes))


def part(table: Table, indices: Sequence[Value]) -> Table:
    """A row or a cell."""
    for index in indices:
        rows = table.cells.reshape(len(table.cells), -1)
        cells = (pick(index, list(column)) for column in rows.T)
        table = Table(arranged(cells, table.cells.shape[1:]), table.sizes[1:])
    return table


def with_part(table: Table, indices: Sequence[Value], value: Table) -> Table:
    def cell(place: tuple[int, ...]) -> Value:
        is_here = functools.reduce(both, map(same, indices, place))
        return select(is_here, value.cells[place[len(indices) :]], table.cells[place])

    return table.like(map(cell, np.ndindex(table.cells.shape)))


def folded(function: Callable[[Value, Value], Value], table: Table) -> Value:
    result, *rest = table.flat
    for cell, exists in zip(rest, table.in_use()[1:], strict=True):
        result = select(exists, function(result, cell), result)
    return result


def total(table: Table) -> Value:
    return folded(functools.partial(apply, "add"), table.definite())


def softmax(table: Table) -> Table:
    """Taken from the largest value, so that nothing overflows and one exp is saved."""
    if len(table.definite().sizes) != 1:
        raise ShapeError(f"softmax takes one row of values, and this is {table.described}.")
    logits = [
        select(e, cell, -math.inf) for cell, e in zip(table.flat, table.in_use(), strict=True)
    ]
    if len(logits) == 2:
        return _softmax_of_two(table, difference(logits[1], logits[0]))
    top, rounds = logits[0], []
    for logit in logits[1:]:
        wins = below(top, logit)
        rounds.append((wins, select(wins, top, logit)))
        top = select(wins, logit, top)
    weights: list[Value] = []
    leader: Value = 1.0
    whole: Value = 1.0
    for wins, loser in reversed(rounds):
        weight = apply("fade", loser - top)
        weights.append(select(wins, leader, weight))
        leader, whole = select(wins, weight, leader), whole + weight
    share = apply("div", 1, whole)
    chances = table.like(weight * share for weight in (leader, *reversed(weights)))
    return replace(chances, odds=Odds(lambda action: top - pick(action, logits), whole))


def _softmax_of_two(table: Table, log_odds: Value) -> Table:
    def gap(action: Value) -> Value:
        against = log_odds * (1 - 2 * action)
        return select(below(0, against), against, 0)

    weight = apply("fade", apply("abs", log_odds) * -1)
    share, is_second = apply("div", 1, 1 + weight), below(0, log_odds)
    chances = select(is_second, weight, 1) * share, select(is_second, 1, weight) * share
    return replace(table.like(chances), odds=Odds(gap, 1 + weight))
