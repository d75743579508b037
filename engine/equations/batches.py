"""This module writes a learner as NumPy code that works on whole tables, for many runs at once.

The other back ends spell out every cell, which is too slow to prepare and to run for a learner
with time steps. Here each operation of the text is one NumPy call, and nothing is compiled.

A lane is one run: an agent, a design or a set of parameters. Lanes are the last axis of every
array, so NumPy broadcasts tables just as the language does. What all lanes share has a last axis of
length 1, or is a single number. The source holds none of a user's text.
"""

import ast
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.equations import batch_functions as functions
from reward_lab.engine.equations.assignments import can_make_nan
from reward_lab.engine.equations.description import TaskDescription
from reward_lab.engine.equations.expressions import Expressions
from reward_lab.engine.equations.graph import RESERVED, Node
from reward_lab.engine.equations.lower import run_on_unknowns
from reward_lab.engine.equations.memory import column_place
from reward_lab.engine.equations.parse import (
    axis_of,
    function_name,
    split_subscript,
    target_of,
)
from reward_lab.engine.equations.scope import Equations
from reward_lab.engine.equations.statements import column_evaluators
from reward_lab.engine.equations.tables import numbers

FAULTS = f"{RESERVED}faults"  # whether the equations have failed, in each lane

Shape: TypeAlias = tuple[int, ...]
# This is given the value of every name, and stores those that it sets. It never changes an array.
# Its second argument says which lanes may learn, and is True itself if all may.
BatchBlock: TypeAlias = Callable[[dict[str, Any], Any], None]

_SIGNS: Mapping[type[ast.AST], str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"},
    **{ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.Lt: "<", ast.Gt: ">", ast.LtE: "<=", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
}


def before_place(name: str) -> str:
    """Return the name under which [columns] find a remembered value as it was."""
    return f"{RESERVED}before {name}"


class BatchProgram(NamedTuple):
    """A learner's texts as functions, and the names that they set."""

    start: BatchBlock
    trial: BatchBlock
    step: BatchBlock
    columns: BatchBlock
    remembered: tuple[str, ...]
    shapes: Mapping[str, Shape]  # of every name, and of each of the [columns] at its place
    largest_table: int  # in cells, among all that is computed


@functools.lru_cache(maxsize=128)
def as_batches(
    task: TaskDescription, equations: Equations, options: int, checks_every_nan: bool = False
) -> BatchProgram:
    """Return the program of a learner that makes no choices, or raise EquationError."""
    checked = run_on_unknowns(task, equations, options)
    scope = checked.trial.scope
    writer = _Writer(equations.spellings(), checks_every_nan)
    start = writer.block(checked.start)
    writer.remembered = tuple(scope.before)
    trial, step = writer.block(checked.trial), writer.block(checked.step)
    columns = writer.columns(list(column_evaluators(scope, equations.columns)))
    shapes = {name: value.shape for name, value in writer.values.items()}
    return BatchProgram(start, trial, step, columns, writer.remembered, shapes, writer.largest)


class _Value(NamedTuple):
    """Python for a value, and the shape of the value in one lane."""

    code: str
    shape: Shape = ()

    def __str__(self) -> str:
        return self.code


class _Writer:
    """A writer of one learner's blocks, in order. Each result gets a variable of its own.

    It follows the run on unknown values, which has checked the text. That run gives each part's
    shape, and the value of any part that is the same on every trial.
    """

    def __init__(self, parameters: Mapping[str, str], checks_every_nan: bool) -> None:
        self.parameters, self.checks_every_nan = parameters, checks_every_nan
        self.namespace: dict[str, Any] = {}
        self.values: dict[str, _Value] = {}  # the names that have been set so far
        self.remembered: tuple[str, ...] = ()
        self.largest = 1
        self.guard = "learns"  # the lanes in which a failure on the present line is a fault
        self.lines: list[str] = []

    def block(self, checked: Expressions) -> BatchBlock:
        self._begin()
        self.evaluated = checked.evaluated
        self._statements(checked.block.statements)
        return self._finish()

    def columns(self, checked: Sequence[tuple[str, Expressions, ast.expr]]) -> BatchBlock:
        self._begin()
        for name, evaluator, expression in checked:
            self.evaluated = evaluator.evaluated
            self.values[column_place(name)] = self._value(expression)
        return self._finish()

    def _begin(self) -> None:
        self.lines = []
        self.values = {name: self._stored(name, one.shape) for name, one in self.values.items()}
        self._at_beginning = dict(self.values)

    def _finish(self) -> BatchBlock:
        # Every result is taken before any is stored, as one may be another name's old value.
        changed = {n: v for n, v in self.values.items() if v != self._at_beginning.get(n)}
        if changed:
            targets = ", ".join(self._stored(name).code for name in changed)
            self.lines.append(f"{targets} = {', '.join(one.code for one in changed.values())}")
        exec("\n    ".join(["def block(names, learns):", *self.lines, "pass"]), self.namespace)
        block: BatchBlock = self.namespace["block"]
        return block

    # The pieces of Python.

    def _constant(self, value: object, shape: Shape = ()) -> _Value:
        name = f"k{len(self.namespace)}"
        self.namespace[name] = value
        return _Value(name, shape)

    def _stored(self, name: str, shape: Shape = ()) -> _Value:
        return _Value(f"names[{self._constant(name)}]", shape)

    def _line(self, code: str, shape: Shape = ()) -> _Value:
        self.lines.append(f"v{len(self.lines)} = {code}")
        return _Value(f"v{len(self.lines) - 1}", shape)

    def _call(self, function: object, *arguments: object, shape: Shape = ()) -> _Value:
        return self._line(f"{self._constant(function)}({', '.join(map(str, arguments))})", shape)

    def _where(self, condition: object, yes: _Value, no: _Value) -> _Value:
        return self._call(np.where, condition, yes, no, shape=max(yes.shape, no.shape, key=len))

    def _fail_if(self, condition: _Value) -> None:
        faults = self._stored(FAULTS)
        in_any_cell = self._call(functions.in_any_cell, condition, len(condition.shape))
        self.lines.append(f"{faults} = {faults} | ({in_any_cell} & {self.guard})")

    def _only_if(self, condition: str, work: Callable[[], Any]) -> Any:
        outer, self.guard = self.guard, self._line(f"({condition}) & {self.guard}").code
        result = work()
        self.guard = outer
        return result

    def _known(self, node: ast.expr) -> Any:
        """Return a part's value if it is always the same, and otherwise None."""
        table = self.evaluated[node]
        return None if Node in map(type, table.flat) else numbers(table)

    # Statements.

    def _statements(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            if isinstance(statement, ast.If):
                self._branch(statement)
            else:
                assert isinstance(statement, ast.Assign | ast.AugAssign)
                self._assign(statement)

    def _branch(self, statement: ast.If) -> None:
        """Write both sides, as lanes can take different ones, and then merge what they set."""
        known = self._known(statement.test)
        if known is not None:
            self._statements(statement.body if known else statement.orelse)
            return
        test, above, sides = self._value(statement.test), self.values, []
        for condition, body in (f"{test} != 0", statement.body), (f"{test} == 0", statement.orelse):
            self.values = dict(above)
            self._only_if(condition, functools.partial(self._statements, body))
            sides.append(self.values)
        (yes, no), absent = sides, self._constant(math.nan)
        for name in yes | no:
            if yes.get(name) != no.get(name):
                self.values[name] = self._where(test, yes.get(name, absent), no.get(name, absent))

    def _assign(self, statement: ast.Assign | ast.AugAssign) -> None:
        target, index_nodes = target_of(statement)
        name, value = target.id, self._value(statement.value)
        if isinstance(statement, ast.AugAssign):
            value = self._binary(statement.op, self._value(statement.target), value)
        if self.checks_every_nan or can_make_nan(statement):
            self._fail_if(self._line(f"{value} != {value}", value.shape))
        if index_nodes:
            whole = self.values[name]
            indices = self._indices(index_nodes, whole)
            value = self._call(functions.with_part, whole, value, *indices, shape=whole.shape)
        if name in self.remembered:
            where, old = self._constant(np.where), self.values[name]
            code = f"{value} if learns is True else {where}(learns, {value}, {old})"
            value = self._line(code, old.shape)
        self.values[name] = value

    # Expressions.

    def _value(self, node: ast.expr) -> _Value:
        known, shape = self._known(node), self.evaluated[node].cells.shape
        self.largest = max(self.largest, math.prod(shape))
        if known is None:
            return self._computed(node, shape)._replace(shape=shape)
        return self._constant(known[..., None] if shape else known[()], shape)

    def _computed(self, node: ast.expr, shape: Shape) -> _Value:
        match node:
            case ast.Name(name):
                return self.values.get(name) or self._stored(self.parameters.get(name, name))
            case ast.BinOp(left, op, right):
                return self._binary(op, self._value(left), self._value(right))
            case ast.UnaryOp(ast.Not(), operand):
                return self._call(np.float64, f"{self._value(operand)} == 0")
            case ast.UnaryOp(op, operand):
                value = self._value(operand)
                return self._line(f"-{value}") if isinstance(op, ast.USub) else value
            case ast.Compare(left, ops, others):
                return self._comparison(self._value(left), ops, others)
            case ast.BoolOp(op, operands):
                return self._and_or(op, operands)
            case ast.IfExp(test, yes, no):
                return self._conditional(test, lambda: self._value(yes), lambda: self._value(no))
            case ast.List(items):
                return self._call(functions.stacked, *map(self._value, items))
            case ast.Subscript():
                whole, index_nodes = split_subscript(node)
                name = whole.id if isinstance(whole, ast.Name) else ""
                table = self.values.get(name) or self._value(whole)
                return self._call(functions.part, table, *self._indices(index_nodes, table))
        assert isinstance(node, ast.Call)
        return self._function(node, shape)

    def _binary(self, op: ast.operator, left: _Value, right: _Value) -> _Value:
        if not isinstance(op, ast.MatMult):
            shape = np.broadcast_shapes(left.shape, right.shape)
            return self._line(f"{left} {_SIGNS[type(op)]} {right}", shape)
        shape = (*left.shape[:-1], *right.shape[1:])
        product = functions.matrix_product if shape else functions.sum_of_products
        return self._call(product, left, right, shape=shape)

    def _conditional(
        self, test: ast.expr, yes: Callable[[], _Value], no: Callable[[], _Value]
    ) -> _Value:
        condition, known = self._value(test), self._known(test)
        if condition.shape:
            return self._where(condition, yes(), no())
        if known is not None:
            return yes() if known else no()
        if_true = self._only_if(f"{condition} != 0", yes)
        return self._where(condition, if_true, self._only_if(f"{condition} == 0", no))

    def _and_or(self, op: ast.boolop, operands: Sequence[ast.expr]) -> _Value:
        first = self._value(operands[0])
        if len(operands) == 1:
            return first
        condition, known = first, self._known(operands[0])
        goes_on = f"{condition} != 0" if isinstance(op, ast.And) else f"{condition} == 0"
        if not first.shape and known is not None and bool(known) != isinstance(op, ast.And):
            return first
        rest = functools.partial(self._and_or, op, operands[1:])
        return self._where(goes_on, rest() if first.shape else self._only_if(goes_on, rest), first)

    def _comparison(
        self, left: _Value, ops: Sequence[ast.cmpop], others: Sequence[ast.expr]
    ) -> _Value:
        right = self._value(others[0])
        holds = self._call(np.float64, f"{left} {_SIGNS[type(ops[0])]} {right}")
        if len(ops) == 1 or others[1] not in self.evaluated:  # or it is known to be false
            return holds
        rest = functools.partial(self._comparison, right, ops[1:], others[1:])
        is_table = left.shape or right.shape
        return self._line(
            f"{holds} * {rest() if is_table else self._only_if(f'{holds} != 0', rest)}"
        )

    def _indices(self, nodes: Sequence[ast.expr], whole: _Value) -> list[_Value]:
        """Return whole numbers. A bad index is a fault, and becomes 0 so that the run goes on."""
        indices = []
        for node, size in zip(nodes, whole.shape, strict=False):
            index = self._value(node)
            safe = self._call(functions.safe_index, index, size, shape=index.shape)
            self._fail_if(self._line(f"{safe} != {index}", index.shape))
            indices.append(safe)
        return indices

    def _function(self, node: ast.Call, shape: Shape) -> _Value:
        name, (first, *rest) = function_name(node), node.args
        if name == "before":
            assert isinstance(first, ast.Name)
            return self._stored(before_place(first.id))
        if name == "table":
            return self._line(f"{self._value(first)} + {self._constant(np.zeros((*shape, 1)))}")
        if name == "sum" and not shape and isinstance(first, ast.BinOp):
            sides = (self.evaluated[side].cells.shape for side in (first.left, first.right))
            if isinstance(first.op, ast.Mult) and next(sides) == next(sides) != ():
                factors = self._value(first.left), self._value(first.right)
                return self._call(functions.sum_of_products, *factors)
        if name in functions.REDUCTIONS and not rest:
            table = self._value(first)
            axes = tuple(range(len(table.shape)))
            if (axis := axis_of(node)) is not None:
                axes = (axes[axis],)
            return self._call(functions.REDUCTIONS[name], table, axes) if axes else table
        return self._call(functions.FUNCTIONS[name], *map(self._value, node.args))
