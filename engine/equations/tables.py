"""This module holds numbers and tables of values, and gives them NumPy's rules for shapes."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.graph import (
    Node,
    Operation,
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
    """A mistake in the equations, raised where its line and column are not known."""


class SoftmaxTerms(NamedTuple):
    """A softmax before its division, from which a choice is scored exactly at any β.

    −log P(action) = gap(action) + log(total)
    """

    gap: Callable[[Value], Value]  # how far an action's logit is below the largest
    total: Value  # the sum of exp(−gap) over all actions
    logits: "Table"


@dataclass(frozen=True, eq=False)
class Table:
    """The value of an expression: a number, a row or a matrix, whose cells may be unknown."""

    cells: Array
    # The length in use along each axis. An axis of unknown length has cells for its largest.
    sizes: tuple[Value, ...] = ()
    softmax_terms: SoftmaxTerms | None = None  # kept only on the very result of a softmax
    sometimes_number: bool = False  # it is a number on one side of an `if`, a table on the other

    @property
    def flat(self) -> list[Value]:
        return self.cells.ravel().tolist()

    @property
    def described(self) -> str:
        """The shape in words, such as "a table of set_size × 3"."""
        if not self.sizes:
            return "a number"
        return f"a table of {' × '.join(map(_size_in_words, self.sizes))}"

    def like(self, values: Iterable[Value]) -> "Table":
        """Return a table of this shape that holds the given values."""
        return Table(arranged(values, self.cells.shape), self.sizes)

    def number(self, role: str) -> Value:
        """Return the one value, or refuse a table. `role` says what the number is for."""
        if self.sizes:
            raise ShapeError(f"{role} must be one number, and this is {self.described}.")
        return self.flat[0]

    def definite(self) -> "Table":
        """Return this table, or refuse it if its shape depends on the side that an `if` takes."""
        if self.sometimes_number:
            raise ShapeError(
                "this is a number on one side of an if and a table on the other. "
                "Make both tables, with table(value, n)."
            )
        return self

    def in_use(self) -> list[Value]:
        """Return, for each cell, whether it lies within the table's present size."""
        if not any(isinstance(size, Node) for size in self.sizes):
            return [1.0] * self.cells.size
        places = np.ndindex(self.cells.shape)
        return [functools.reduce(both, map(below, place, self.sizes)) for place in places]


def _size_in_words(size: Value) -> str:
    if isinstance(size, Node):
        return size.locator.name or "n"
    return f"{size:g}"


def arranged(values: Iterable[Value], shape: Sequence[int]) -> Array:
    return np.fromiter(values, object, math.prod(shape)).reshape(shape)


def number(value: Value) -> Table:
    return Table(np.array(value if isinstance(value, Node) else float(value), object))


def row_of(values: Iterable[Value]) -> Table:
    cells = [value if isinstance(value, Node) else float(value) for value in values]
    return Table(arranged(cells, [len(cells)]), (float(len(cells)),))


def constant(values: object) -> Table:
    """Return a number, or a list of numbers or of rows, as a table."""
    cells = np.array(values, float)
    return Table(cells.astype(object), tuple(map(float, cells.shape)))


def numbers(table: Table) -> Array:
    """Return the cells of a table whose values are all known."""
    return table.cells.astype(float)


def cellwise(function: Callable[..., Value], *tables: Table) -> Table:
    """Apply a function cell by cell, broadcasting the tables as NumPy does."""
    shaped = [table for table in tables if table.sizes]
    if not shaped:
        return number(function(*(table.cells.item() for table in tables)))
    sizes: list[Value] = []
    for axis in range(-max(len(table.sizes) for table in shaped), 0):
        lengths = {table.sizes[axis] for table in shaped if len(table.sizes) >= -axis} - {1}
        if len(lengths) > 1:
            shapes = " and ".join(table.described for table in shaped)
            raise ShapeError(
                f"the shapes disagree: {shapes}. Pick a row or a cell with [ ], "
                "or make the tables the same size."
            )
        sizes.append(lengths.pop() if lengths else 1.0)
    together = np.broadcast(*(table.cells for table in tables))
    cells = arranged((function(*values) for values in together), together.shape)
    return Table(cells, tuple(sizes), sometimes_number=all(t.sometimes_number for t in shaped))


def operate(op: Operation, *tables: Table) -> Table:
    """Apply one of the graph's operations cell by cell."""
    return cellwise(functools.partial(apply, op), *tables)


def merged(condition: Table, yes: Table, no: Table) -> Table:
    """Return `yes` where the condition holds, and `no` elsewhere."""
    table = operate("select", condition, yes, no)
    if condition.sizes:
        return table
    if yes.sizes and no.sizes and yes.sizes != no.sizes:
        raise ShapeError(f"one side of the if gives {yes.described}, and one {no.described}.")
    sometimes_number = yes.sizes != no.sizes or yes.sometimes_number or no.sometimes_number
    return replace(table, sometimes_number=sometimes_number)


def broadcast(value: Table, target: Table) -> Table:
    """Return the value in the shape of the target that it is assigned to."""
    table = cellwise(lambda cell, _: cell, value, target)
    if table.sizes != target.sizes:
        raise ShapeError(
            f"the shapes disagree: the left side is {target.described}, and the right side is "
            f"{value.described}. Pick a row or a cell with [ ], or use sum( )."
        )
    return Table(table.cells, target.sizes)


def stacked(items: Sequence[Table]) -> Table:
    """Return the table that is written [a, b, …]."""
    first = items[0]
    if any(item.definite().sizes != first.sizes for item in items) or len(first.sizes) > 1:
        raise ShapeError("the items in [ ] must all be numbers, or all be rows of one length.")
    cells = (cell for item in items for cell in item.flat)
    shape = (len(items), *first.cells.shape)
    return Table(arranged(cells, shape), (float(len(items)), *first.sizes))


def part(table: Table, indices: Sequence[Value]) -> Table:
    """Return the row or the cell at these indices."""
    for index in indices:
        rows = table.cells.reshape(len(table.cells), -1)
        cells: Iterable[Value]
        if isinstance(index, Node):
            cells = (pick(index, list(column)) for column in rows.T)
        else:
            cells = rows[int(index)]
        table = Table(arranged(cells, table.cells.shape[1:]), table.sizes[1:])
    return table


def with_part(table: Table, indices: Sequence[Value], value: Table) -> Table:
    """Return a copy of the table in which the row or the cell at these indices is replaced."""

    def cell(place: tuple[int, ...]) -> Value:
        is_replaced = functools.reduce(both, map(same, indices, place))
        return select(is_replaced, value.cells[place[len(indices) :]], table.cells[place])

    return table.like(map(cell, np.ndindex(table.cells.shape)))


def reduced(op: Operation, table: Table) -> Value:
    """Combine all the cells that are in use, from first to last."""
    result, *rest = table.flat
    for cell, is_used in zip(rest, table.in_use()[1:], strict=True):
        result = select(is_used, apply(op, result, cell), result)
    return result


def total(table: Table) -> Value:
    return reduced("add", table.definite())


def mean(table: Table) -> Value:
    cell_count: Value = 1.0
    for size in table.sizes:
        cell_count *= size
    return apply("div", total(table), cell_count)


def transposed(table: Table) -> Table:
    return Table(table.cells.T, table.sizes[::-1])


def along(axis: int | None, reduce: Callable[[Table], Value], table: Table) -> Table:
    """Reduce each column (axis 0) or each row (axis 1) to a number, or else the whole table."""
    dimensions = len(table.sizes)
    if axis is not None and not -len(table.definite().sizes) <= axis < dimensions:
        raise ShapeError(f"this is {table.described}, which has no axis {axis}.")
    if axis is None or dimensions == 1:
        return number(reduce(table))
    rows = table if axis else transposed(table)
    results = (reduce(part(rows, [row])) for row in range(len(rows.cells)))
    return Table(arranged(results, [len(rows.cells)]), rows.sizes[:1])


def outer(left: Table, right: Table) -> Table:
    if len(left.definite().sizes) != 1 or len(right.definite().sizes) != 1:
        raise ShapeError(
            f"outer takes two rows, and these are {left.described} and {right.described}."
        )
    return operate("mul", Table(left.cells[:, None], (*left.sizes, 1.0)), right)


def matrix_product(left: Table, right: Table) -> Table:
    """Return `left @ right`, for rows and matrices."""
    if not left.definite().sizes or left.sizes[-1:] != right.definite().sizes[:1]:
        raise ShapeError(
            f"the shapes disagree: {left.described} @ {right.described}. The last size on the "
            "left must be the first on the right. To multiply cell by cell, write *."
        )
    if len(left.sizes) == 1:
        return along(-1, total, operate("mul", left, transposed(right)))
    rows = [matrix_product(part(left, [row]), right) for row in range(len(left.cells))]
    return Table(stacked(rows).cells, (left.sizes[0], *right.sizes[1:]))


def softmax(table: Table) -> Table:
    """Return exp(x − max x) / Σ exp(x − max x), which cannot overflow.

    The largest logit's weight is exp(0) = 1, so n logits need only n − 1 exponentials. To find
    which, each logit in turn meets the largest so far, and only the loser of each round is
    exponentiated. Going back through the rounds then hands each weight to its owner.
    """
    if len(table.definite().sizes) != 1:
        raise ShapeError(f"softmax takes one row of values, and this is {table.described}.")
    cells = zip(table.flat, table.in_use(), strict=True)
    logits = [select(is_used, cell, -math.inf) for cell, is_used in cells]
    if len(logits) == 2:
        return _softmax_of_two(table, difference(logits[1], logits[0]))

    largest, rounds = logits[0], []
    for logit in logits[1:]:
        wins = below(largest, logit)
        rounds.append((wins, select(wins, largest, logit)))
        largest = select(wins, logit, largest)

    later_weights: list[Value] = []
    leader_weight: Value = 1.0
    weight_sum: Value = 1.0
    for wins, loser in reversed(rounds):
        loser_weight = apply("decay", loser - largest)
        later_weights.insert(0, select(wins, leader_weight, loser_weight))
        leader_weight = select(wins, loser_weight, leader_weight)
        weight_sum += loser_weight

    def gap(action: Value) -> Value:
        return _positive_part(largest - pick(action, logits))  # 0 if an infinite logit is chosen

    share = apply("div", 1, weight_sum)
    chances = table.like(weight * share for weight in (leader_weight, *later_weights))
    return replace(chances, softmax_terms=SoftmaxTerms(gap, weight_sum, table))


def _softmax_of_two(table: Table, log_odds: Value) -> Table:
    """Return a softmax from the log odds of the second action, with one exponential."""

    def gap(action: Value) -> Value:
        return _positive_part(log_odds * (1 - 2 * action))

    loser_weight = apply("decay", apply("abs", log_odds) * -1)
    share, second_wins = apply("div", 1, 1 + loser_weight), below(0, log_odds)
    weights = select(second_wins, loser_weight, 1), select(second_wins, 1, loser_weight)
    chances = table.like(weight * share for weight in weights)
    return replace(chances, softmax_terms=SoftmaxTerms(gap, 1 + loser_weight, table))


def _positive_part(value: Value) -> Value:
    """Return the value if it is above 0, and otherwise 0, even for a NaN."""
    return select(below(0, value), value, 0)
