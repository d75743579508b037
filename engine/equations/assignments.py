"""This module runs assignments and `if`, which a learner's text and a task's have in common.

On unknown values it checks the text and builds the graph to compile. Both sides of an `if` then
run, and their results are merged. On numbers it runs one trial and keeps the value of every part,
to show the arithmetic or to say why the trial failed.
"""

import ast
import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from reward_lab.engine.equations import tables
from reward_lab.engine.equations.expressions import Expressions
from reward_lab.engine.equations.graph import (
    RESERVED,
    Node,
    Value,
    both,
    either,
    is_nan,
    same,
    truth,
)
from reward_lab.engine.equations.parse import Block, function_name, target_of
from reward_lab.engine.equations.scope import Names
from reward_lab.engine.equations.tables import ShapeError, Table, number


class ExecutedLine(NamedTuple):
    """A statement that ran, with what it assigned, tested or chose from."""

    statement: ast.stmt
    result: Table
    old: Table | None = None  # what the name held before, if the line sets all of it


class Assignments(Expressions):
    """An evaluator for the lines of one block."""

    has_memory = True

    def __init__(self, scope: Names, block: Block, checks_every_nan: bool = True) -> None:
        """Without `checks_every_nan`, only lines that are likely to make a NaN are tested."""
        super().__init__(scope, block)
        self.checks_every_nan = checks_every_nan
        self.executed: list[ExecutedLine] = []

    @property
    def learns(self) -> Value:
        """Whether the present line may change a remembered name."""
        return 1.0

    def run(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            with self.locating(statement):
                match statement:
                    case ast.If():
                        self._branch(statement)
                    case ast.Assign() | ast.AugAssign():
                        self._assign(statement)
                    case ast.Expr(ast.Call(args=[policy])):
                        self.choose(statement, policy)

    def choose(self, statement: ast.stmt, argument: ast.expr) -> None:
        """Run a `choose`, which only a learner's text can have."""
        raise NotImplementedError

    def _branch(self, statement: ast.If) -> None:
        scope, test = self.scope, self.value(statement.test)
        condition = truth(test.number("the condition of an if"))
        self.executed.append(ExecutedLine(statement, number(condition)))
        if not isinstance(condition, Node):
            self.run(statement.body if condition else statement.orelse)
            return
        yes, one_sided_in_yes = self._run_side(condition, statement.body)
        no, one_sided_in_no = self._run_side(same(condition, 0), statement.orelse)
        scope.set_on_one_side = one_sided_in_yes | one_sided_in_no | (yes.keys() ^ no.keys())
        if any(name.startswith(RESERVED) for name in scope.set_on_one_side):
            raise ShapeError("only one side of this if chooses. Every trial needs its choice.")
        scope.values = no | yes
        for name, value in scope.values.items():
            if yes.get(name) is not no.get(name):
                self.count(value.cells.size)
                absent = tables.cellwise(lambda _: math.nan, value)
                sides = yes.get(name, absent), no.get(name, absent)
                scope.values[name] = tables.merged(test, *sides)

    def _run_side(
        self, condition: Value, statements: Sequence[ast.stmt]
    ) -> tuple[dict[str, Table], set[str]]:
        """Run one side of an `if`, and return the scope's `values` and `set_on_one_side` after it.

        The scope itself is left as it was, for the other side.
        """
        scope = self.scope
        values, one_sided = scope.values, scope.set_on_one_side
        scope.values, scope.set_on_one_side = dict(values), set(one_sided)
        with self.only_if(condition):
            self.run(statements)
        result = scope.values, scope.set_on_one_side
        scope.values, scope.set_on_one_side = values, one_sided
        return result

    def _assign(self, statement: ast.Assign | ast.AugAssign) -> None:
        scope, (target, index_nodes) = self.scope, target_of(statement)
        scope.check_assignable(self.block, target)
        name, value = target.id, self.value(statement.value)
        if isinstance(statement, ast.AugAssign):
            value = self.binary(statement.op, self.value(statement.target), value)
        if self.checks_every_nan or can_make_nan(statement):
            nan_cells = map(both, value.in_use(), map(is_nan, value.flat))
            self.fail_if(statement, functools.reduce(either, nan_cells), lambda: _nan_problem(name))

        indices: list[Value] = []
        if index_nodes:
            whole = scope.memory.shapes.get(name) or scope.value_of(self.block, target)
            checked = self.indices(index_nodes, whole, name)
            indices = [index.number("an index on the left of =") for index in checked]
            written = value.cells.size
            value = tables.broadcast(value, tables.part(whole, [0] * len(indices)))
            self.count(value.cells.size - written)  # one number can fill a long row
        elif name in scope.before and value.definite().sizes != scope.before[name].sizes:
            raise ShapeError(
                f"the shapes disagree: {name} starts as {scope.before[name].described}, and this "
                f"makes it {value.described}. What is remembered keeps its shape."
            )

        self.executed.append(
            ExecutedLine(statement, value, None if indices else scope.values.get(name))
        )
        if name in scope.memory.shapes:
            scope.memory.write(name, value, indices, both(self.guard, self.learns))
        elif self.learns != 0 or name not in scope.before:
            scope.values[name] = tables.with_part(whole, indices, value) if indices else value
            scope.set_on_one_side.discard(name)
            self.count(scope.values[name].cells.size)


def can_make_nan(statement: ast.stmt) -> bool:
    """Return whether the line can make a NaN from finite numbers.

    Any other line needs an infinity, and its NaN shows in the next choice that uses it.
    """

    def is_risky(node: ast.AST) -> bool:
        match node:
            case ast.BinOp(_, ast.Div(), ast.Constant(divisor)):
                return divisor == 0
            case ast.BinOp(op=op) | ast.AugAssign(op=op):
                return isinstance(op, ast.Div | ast.Pow | ast.FloorDiv | ast.Mod)
        return function_name(node) in ("log", "sqrt", "exp")

    return any(map(is_risky, ast.walk(statement)))


def _nan_problem(name: str) -> str:
    return (
        f"{name} is not a number (NaN). That comes of 0 / 0, the log or root of a negative number, "
        "or values that grew without limit."
    )


def check_remembered(start: Assignments) -> None:
    """Refuse a name whose existence or shape depends on an `if` in `start`."""
    for name, table in start.scope.values.items():
        if name in start.scope.set_on_one_side or table.sometimes_number:
            use = next(use for use in start.block.names() if use.id == name)
            problem = f"every side of the if must set {name}, to the same shape."
            raise start.block.error(use, problem)
