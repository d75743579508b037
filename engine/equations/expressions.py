"""The value of an expression. Its names and shapes are checked on the way."""

import ast
import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from reward_lab.engine.equations import tables
from reward_lab.engine.equations.graph import (
    Node,
    Value,
    apply,
    below,
    both,
    differ,
    given_field,
    larger,
    same,
    select,
    smaller,
)
from reward_lab.engine.equations.memory import Effect
from reward_lab.engine.equations.parse import OPERATORS, Block, called, indexed
from reward_lab.engine.equations.scope import Scope
from reward_lab.engine.equations.tables import ShapeError, Table, cellwise, number

MAX_TABLE = 400  # cells
MAX_WORK = 20_000  # cells computed in one trial

_COMPARISONS: dict[type[ast.cmpop], Callable[[Value, Value], Value]] = {
    ast.Lt: below,
    ast.Gt: lambda left, right: below(right, left),
    ast.LtE: lambda left, right: apply("le", left, right),
    ast.GtE: lambda left, right: apply("le", right, left),
    ast.Eq: same,
    ast.NotEq: differ,
}


def _logistic(x: Value) -> Value:
    small = apply("fade", apply("abs", x) * -1)
    return apply("div", select(below(x, 0), small, 1), 1 + small)


def truth(value: Value) -> Value:
    is_truth = isinstance(value, Node) and value.op in ("lt", "le", "eq", "ne")
    return value if is_truth else differ(value, 0)


class Expressions:
    def __init__(self, scope: Scope, block: Block) -> None:
        self.scope, self.block, self.memory = scope, block, scope.memory
        self.guard: Value = 1.0  # whether the present line runs
        self.seen: dict[ast.AST, Table] = {}
        self._work = 0

    def value(self, node: ast.expr) -> Table:
        try:  # as `at` does, which is too slow for every part of every line
            table = self.seen[node] = self._value(node)
            self.count(table.cells.size)
            if table.cells.size > MAX_TABLE:
                raise ShapeError(f"this is {table.described}; the limit is {MAX_TABLE} cells.")
        except ShapeError as error:
            raise self.block.error(node, str(error)) from None
        return table

    @contextmanager
    def at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        try:
            yield
        except ShapeError as error:
            raise self.block.error(node, str(error)) from None

    @contextmanager
    def only_if(self, condition: Value) -> Iterator[None]:
        outer, self.guard = self.guard, both(self.guard, condition)
        yield
        self.guard = outer

    def count(self, cells: int) -> None:
        self._work += cells
        if self._work > MAX_WORK:
            raise ShapeError(
                f"by here, one trial computes more than the limit of {MAX_WORK:,} cells."
            )

    def fail(self, node: ast.expr | ast.stmt, condition: Value, problem: Callable[[], str]) -> None:
        """Now if it is certain, and otherwise on the trial where it happens."""
        condition = both(self.guard, condition)
        if isinstance(condition, Node):
            self.memory.effects.append(Effect("fail", condition))
        elif condition:
            raise self.block.error(node, problem())

    def indices(self, nodes: Sequence[ast.expr], whole: Table, name: str) -> list[Value]:
        """Each is replaced by 0 where it is bad, so that nothing is ever read out of bounds."""
        if len(nodes) > len(whole.definite().sizes):
            raise ShapeError(f"{name} is {whole.described}, which cannot take so many indices.")
        return [
            self._index(node, size, f"{name} is {whole.described}")
            for node, size in zip(nodes, whole.sizes, strict=False)
        ]

    def _index(self, node: ast.expr, size: Value, whole: str) -> Value:
        with self.at(node):
            index = self.value(node).number("an index")
        is_inside = both(apply("le", 0, index), below(index, size))
        is_good = both(is_inside, same(apply("floor", index), index))
        self.fail(
            node,
            same(is_good, 0),
            lambda: (
                f"the index is {index:g}, and {whole}. An index is a whole number from 0"
                + ("." if isinstance(size, Node) else f" to {size - 1:g}.")
            ),
        )
        return select(is_good, index, 0)

    def _value(self, node: ast.expr) -> Table:
        match node:
            case ast.Constant(int() | float() as constant):
                return number(constant)
            case ast.Name():
                return self.scope.value_of(self.block, node)
            case ast.BinOp(left, op, right):
                operation = functools.partial(apply, OPERATORS[type(op)])
                return cellwise(operation, self.value(left), self.value(right))
            case ast.UnaryOp(ast.Not(), operand):
                return cellwise(lambda x: same(x, 0), self.value(operand))
            case ast.UnaryOp(op, operand):
                sign = -1 if isinstance(op, ast.USub) else 1
                return cellwise(lambda x: x * sign, self.value(operand))
            case ast.Compare(left, ops, others):
                return self._compared(self.value(left), ops, others)
            case ast.BoolOp(op, operands):
                return self._joined(isinstance(op, ast.And), operands)
            case ast.IfExp(test, yes, no):
                return self._either(
                    self.value(test), lambda: self.value(yes), lambda: self.value(no)
                )
            case ast.List(items):
                return tables.stacked([self.value(item) for item in items])
            case ast.Subscript():
                return self._part(*indexed(node))
        assert isinstance(node, ast.Call)
        return self._call(called(node), node.args)

    def _either(self, test: Table, yes: Callable[[], Table], no: Callable[[], Table]) -> Table:
        """As in Python, the side that a single condition does not take cannot fail."""
        if test.sizes:
            return tables.merged(test, yes(), no())
        condition = truth(test.flat[0])
        if not isinstance(condition, Node):
            return yes() if condition else no()
        with self.only_if(condition):
            first = yes()
        with self.only_if(same(condition, 0)):
            return tables.merged(test, first, no())

    def _joined(self, is_and: bool, operands: Sequence[ast.expr]) -> Table:
        first = self.value(operands[0])
        if len(operands) == 1:
            return first
        sides = lambda: self._joined(is_and, operands[1:]), lambda: first
        return self._either(first, *(sides if is_and else sides[::-1]))

    def _compared(self, left: Table, ops: Sequence[ast.cmpop], others: Sequence[ast.expr]) -> Table:
        right = self.value(others[0])
        holds = cellwise(_COMPARISONS[type(ops[0])], left, right)
        if len(ops) == 1:
            return holds
        return self._either(
            holds, lambda: self._compared(right, ops[1:], others[1:]), lambda: holds
        )

    def _part(self, whole: ast.expr, nodes: Sequence[ast.expr]) -> Table:
        memory, name = self.memory, whole.id if isinstance(whole, ast.Name) else "this"
        if isinstance(whole, ast.Name) and name in memory.shapes:
            return memory.read(name, self.indices(nodes, memory.shapes[name], name))
        table = self.value(whole)
        return tables.part(table, self.indices(nodes, table, name))

    def _call(self, function: str, nodes: Sequence[ast.expr]) -> Table:
        if function == "before":
            if not isinstance(nodes[0], ast.Name) or nodes[0].id not in self.scope.before:
                raise ShapeError("before( ) takes a name that is set in `start`.")
            return self.scope.before[nodes[0].id]
        first, *rest = map(self.value, nodes)
        match function:
            case "table":
                return self._table(first, [size.number("a table's size") for size in rest])
            case "softmax":
                self.count(4 * first.cells.size)
                return tables.softmax(first)
            case "sum":
                return number(tables.total(first))
            case "mean":
                count = functools.reduce(lambda x, y: x * y, first.sizes, number(1).flat[0])
                return number(apply("div", tables.total(first), count))
            case "min" | "max":
                extreme = larger if function == "max" else smaller
                if rest:
                    return cellwise(extreme, first, rest[0])
                return number(tables.folded(extreme, first))
            case "logistic":
                return cellwise(_logistic, first)
        return cellwise(functools.partial(apply, function), first)

    def _table(self, value: Table, sizes: Sequence[Value]) -> Table:
        shape = [self._largest(size) for size in sizes]
        if shape[0] * shape[-1] ** (len(shape) - 1) > MAX_TABLE:
            described = " × ".join(f"{length:,}" for length in shape)
            raise ShapeError(f"this is a table of {described}; the limit is {MAX_TABLE} cells.")
        blank = Table(tables.filled(iter(int, 1), shape).cells, tuple(sizes))
        return tables.spread(value, blank)

    def _largest(self, size: Value) -> int:
        lengths = [size]
        for name, known in self.scope.task.names.items():
            if known.largest:
                lengths = [given_field(size, name, n + 1) for n in range(known.largest)]
        numbers = [length for length in lengths if not isinstance(length, Node)]
        if len(numbers) < len(lengths):
            raise ShapeError("a table's size must be fixed, as 2 or actions is. This one can vary.")
        for length in numbers:
            if not 1 <= length <= 1e9 or length % 1:
                raise ShapeError(
                    f"a table's size is a whole number from 1, and this is {length:g}."
                )
        return int(max(numbers))
