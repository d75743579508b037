"""This module works out the value of an expression, and checks its names and shapes on the way."""

import ast
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import numpy as np

from reward_lab.engine.equations import tables
from reward_lab.engine.equations.graph import (
    Node,
    Operation,
    Value,
    apply,
    below,
    both,
    differ,
    is_index,
    normal_cdf,
    quotient_and_remainder,
    same,
    select,
    sign,
    truth,
    with_field_known,
)
from reward_lab.engine.equations.memory import Effect, copy_place
from reward_lab.engine.equations.parse import Block, axis_of, function_name, split_subscript
from reward_lab.engine.equations.scope import Names
from reward_lab.engine.equations.tables import ShapeError, Table, cellwise, number, operate

MAX_TABLE_CELLS = 4_096
MAX_COMPUTED_CELLS = 50_000  # in one trial
SOFTMAX_STEPS = 4  # the cells that a softmax is counted as computing for each of its own
_MAX_SIZE_SHOWN = 1e9  # a larger size is not written out in full in a message

_ARITHMETIC: dict[type[ast.operator], Callable[[Value, Value], Value]] = {
    ast.Add: functools.partial(apply, "add"),
    ast.Sub: functools.partial(apply, "sub"),
    ast.Mult: functools.partial(apply, "mul"),
    ast.Div: functools.partial(apply, "div"),
    ast.Pow: functools.partial(apply, "pow"),
    ast.FloorDiv: lambda top, bottom: quotient_and_remainder(top, bottom)[0],
    ast.Mod: lambda top, bottom: quotient_and_remainder(top, bottom)[1],
}
_COMPARISONS: dict[type[ast.cmpop], Callable[[Value, Value], Value]] = {
    ast.Lt: below,
    ast.Gt: lambda left, right: below(right, left),
    ast.LtE: lambda left, right: apply("le", left, right),
    ast.GtE: lambda left, right: apply("le", right, left),
    ast.Eq: same,
    ast.NotEq: differ,
}


class Expressions:
    """An evaluator for the expressions of one block. The values may be numbers or unknowns."""

    has_memory = False  # whether the text becomes a program, which can keep a copy of a table

    def __init__(self, scope: Names, block: Block) -> None:
        self.scope, self.block, self.memory = scope, block, scope.memory
        self.guard: Value = 1.0  # whether the present line runs
        self.evaluated: dict[ast.AST, Table] = {}  # the value of every part so far
        self.computed_cells = 0

    def value(self, node: ast.expr) -> Table:
        try:  # `locating` does the same, but is too slow for every part of every line
            table = self.evaluated[node] = self._evaluate(node)
            self.count(table.cells.size)
            if table.cells.size > MAX_TABLE_CELLS:
                raise _too_large(table.described)
        except ShapeError as error:
            raise self.block.error(node, str(error)) from None
        return table

    @contextmanager
    def locating(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        """Give the node's line and column to any ShapeError that is raised inside."""
        try:
            yield
        except ShapeError as error:
            raise self.block.error(node, str(error)) from None

    @contextmanager
    def only_if(self, condition: Value) -> Iterator[None]:
        """Let the stores and the failures inside take effect only where the condition holds."""
        outer, self.guard = self.guard, both(self.guard, condition)
        yield
        self.guard = outer

    def count(self, cells: int) -> None:
        """Add to the work of one trial, and refuse a trial that does too much."""
        self.computed_cells += cells
        if self.computed_cells > MAX_COMPUTED_CELLS:
            raise ShapeError(
                f"by here, one trial computes more than the limit of {MAX_COMPUTED_CELLS:,} cells."
            )

    @property
    def failures_count(self) -> Value:
        """Whether a failure on the present line is a fault."""
        return self.guard

    def fail_if(
        self, node: ast.expr | ast.stmt, condition: Value, problem: Callable[[], str]
    ) -> None:
        """Raise an error now if the condition is known to hold, or else test it on every trial."""
        condition = both(self.failures_count, condition)
        if isinstance(condition, Node):
            self.memory.effects.append(Effect("fail", condition))
        elif condition:
            raise self.block.error(node, problem())

    def indices(self, nodes: Sequence[ast.expr], whole: Table, name: str) -> list[Table]:
        """Return the checked indices into the table `whole`, which messages call `name`."""
        if len(nodes) > len(whole.definite().sizes):
            raise ShapeError(f"{name} is {whole.described}, which cannot take so many indices.")
        about_table = f"{name} is {whole.described}"
        return [
            cellwise(functools.partial(self._index, node, size, about_table), self.value(node))
            for node, size in zip(nodes, whole.sizes, strict=False)
        ]

    def _index(self, node: ast.expr, size: Value, about_table: str, index: Value) -> Value:
        def problem() -> str:
            upper = "" if isinstance(size, Node) else f" to {size - 1:g}"
            return (
                f"the index is {index:g}, and {about_table}. "
                f"An index is a whole number from 0{upper}."
            )

        is_valid = is_index(index, size)
        self.fail_if(node, same(is_valid, 0), problem)
        # Compiled code carries on after a fault, and must never read out of bounds.
        return select(is_valid, index, 0)

    def _evaluate(self, node: ast.expr) -> Table:
        match node:
            case ast.Constant(int() | float() as constant):
                return number(constant)
            case ast.Name():
                return self.scope.value_of(self.block, node)
            case ast.BinOp(left, op, right):
                return self.binary(op, self.value(left), self.value(right))
            case ast.UnaryOp(ast.Not(), operand):
                return operate("eq", self.value(operand), number(0))
            case ast.UnaryOp(op, operand):
                factor = -1 if isinstance(op, ast.USub) else 1
                return operate("mul", self.value(operand), number(factor))
            case ast.Compare(left, ops, others):
                return self._comparison(self.value(left), ops, others)
            case ast.BoolOp(op, operands):
                return self._and_or(op, operands)
            case ast.IfExp(test, yes, no):
                return self._conditional(
                    self.value(test), lambda: self.value(yes), lambda: self.value(no)
                )
            case ast.List(items):
                return tables.stacked([self.value(item) for item in items])
            case ast.Subscript():
                return self._subscript(*split_subscript(node))
        assert isinstance(node, ast.Call)
        return self.call(node)

    def binary(self, op: ast.operator, left: Table, right: Table) -> Table:
        if not isinstance(op, ast.MatMult):
            return cellwise(_ARITHMETIC[type(op)], left, right)
        self.count(left.cells.size * math.prod(right.cells.shape[1:]))
        return tables.matrix_product(left, right)

    def _conditional(self, test: Table, yes: Callable[[], Table], no: Callable[[], Table]) -> Table:
        """Return `yes() if test else no()`.

        As in Python, the side that a single condition does not take cannot fail.
        """
        if test.sizes:
            return tables.merged(test, yes(), no())
        condition = truth(test.flat[0])
        if not isinstance(condition, Node):
            return yes() if condition else no()
        with self.only_if(condition):
            if_true = yes()
        with self.only_if(same(condition, 0)):
            if_false = no()
        return tables.merged(test, if_true, if_false)

    def _and_or(self, op: ast.boolop, operands: Sequence[ast.expr]) -> Table:
        first = self.value(operands[0])
        if len(operands) == 1:
            return first
        rest = functools.partial(self._and_or, op, operands[1:])
        if isinstance(op, ast.And):
            return self._conditional(first, yes=rest, no=lambda: first)
        return self._conditional(first, yes=lambda: first, no=rest)

    def _comparison(
        self, left: Table, ops: Sequence[ast.cmpop], others: Sequence[ast.expr]
    ) -> Table:
        """Return a comparison, where a < b < c means a < b and b < c."""
        right = self.value(others[0])
        holds = cellwise(_COMPARISONS[type(ops[0])], left, right)
        if len(ops) == 1:
            return holds
        rest = functools.partial(self._comparison, right, ops[1:], others[1:])
        return self._conditional(holds, yes=rest, no=lambda: holds)

    def _subscript(self, whole: ast.expr, nodes: Sequence[ast.expr]) -> Table:
        name = whole.id if isinstance(whole, ast.Name) else "this"
        is_in_memory = isinstance(whole, ast.Name) and name in self.memory.shapes
        table = self.memory.shapes[name] if is_in_memory else self.value(whole)
        indices = self.indices(nodes, table, name)
        unknown_tables = (i for i in indices if i.sizes and Node in map(type, i.flat))
        if not is_in_memory and any(unknown_tables) and self.has_memory:
            # Without a copy in memory, every index would be tested against every cell.
            name, is_in_memory = copy_place(self.block.section, len(self.memory.shapes)), True
            self.memory.write(name, table)

        def part(indices: Sequence[Value]) -> Table:
            return self.memory.read(name, indices) if is_in_memory else tables.part(table, indices)

        if any(index.sizes for index in indices):
            return self._gathered(table, indices, part)
        return part([index.flat[0] for index in indices])

    def _gathered(
        self, table: Table, indices: Sequence[Table], part: Callable[[Sequence[Value]], Table]
    ) -> Table:
        """Return a row or a cell for each cell of the indices, as NumPy's V[leads_to] does."""
        first = cellwise(lambda first, *others: first, *indices).definite()
        depth = len(indices)
        shape = (*first.cells.shape, *table.cells.shape[depth:])
        if len(shape) > 2:
            raise ShapeError("this would be a table with three sizes; the limit is two.")
        _check_size(shape)
        places = zip(*(tables.broadcast(index, first).flat for index in indices), strict=True)
        cells = (cell for place in places for cell in part(place).flat)
        return Table(tables.arranged(cells, shape), (*first.sizes, *table.sizes[depth:]))

    def call(self, node: ast.Call) -> Table:
        """Return the result of a function. A subclass adds those that only its texts may call."""
        function, nodes = function_name(node), node.args
        if function == "before":
            if not isinstance(nodes[0], ast.Name) or nodes[0].id not in self.scope.before:
                raise ShapeError("before( ) takes a name that is set in `start`.")
            return self.scope.before[nodes[0].id]
        first, *rest = map(self.value, nodes)
        match function:
            case "table":
                return self._table(first, [size.number("a table's size") for size in rest])
            case "identity":
                blank = self._table(number(0), [first.number("a table's size")] * 2)
                return blank.like(np.identity(len(blank.cells)).ravel().tolist())
            case "outer":
                _check_size([first.cells.size, rest[0].cells.size])
                return tables.outer(first, *rest)
            case "softmax":
                self.count(SOFTMAX_STEPS * first.cells.size)
                return tables.softmax(first)
            case "sign":
                return cellwise(sign, first)
            case "normal_cdf":
                return cellwise(normal_cdf, first)
            case "sum":
                return tables.along(axis_of(node), tables.total, first)
            case "mean":
                return tables.along(axis_of(node), tables.mean, first)
            case "min" | "max" if not rest:
                extreme = functools.partial(tables.reduced, function)
                return tables.along(axis_of(node), extreme, first)
        # Every other function of the language is an operation of the same name.
        return operate(cast(Operation, function), first, *rest)

    def _table(self, value: Table, sizes: Sequence[Value]) -> Table:
        shape = [self._largest_length(size) for size in sizes]
        _check_size(shape)
        blank = Table(tables.arranged([0.0] * math.prod(shape), shape), tuple(sizes))
        return tables.broadcast(value, blank)

    def _largest_length(self, size: Value) -> int:
        """Return how many cells an axis needs. Its size may depend on a count, such as set_size."""
        possible = [size]
        for name, largest in self.scope.counts.items():
            possible = [with_field_known(size, name, count) for count in range(1, largest + 1)]
        lengths = [length for length in possible if not isinstance(length, Node)]
        if len(lengths) < len(possible):
            raise ShapeError("a table's size must be fixed, as 2 or actions is. This one can vary.")
        for length in lengths:
            if not 1 <= length <= _MAX_SIZE_SHOWN or length % 1:
                raise ShapeError(
                    f"a table's size is a whole number from 1, and this is {length:g}."
                )
        return int(max(lengths))


def _check_size(shape: Sequence[int]) -> None:
    if math.prod(shape) > MAX_TABLE_CELLS:
        raise _too_large(f"a table of {' × '.join(f'{length:,}' for length in shape)}")


def _too_large(described: str) -> ShapeError:
    return ShapeError(f"this is {described}; the limit is {MAX_TABLE_CELLS:,} cells.")
