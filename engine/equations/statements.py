"""This module runs a learner's lines.

On unknown values it checks the text and builds the graph to compile. Both sides of an `if` then
run, and their results are merged. On numbers it runs one trial and keeps the value of every part,
to show the arithmetic or to say why the trial failed.
"""

import ast
import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.equations import tables
from reward_lab.engine.equations.description import TaskDescription
from reward_lab.engine.equations.expressions import Expressions
from reward_lab.engine.equations.graph import (
    RESERVED,
    Node,
    Value,
    apply,
    below,
    both,
    either,
    is_nan,
    pick,
    same,
    select,
    truth,
)
from reward_lab.engine.equations.memory import column_place, cost_place, policy_place
from reward_lab.engine.equations.parse import (
    OPERATORS,
    Block,
    EquationError,
    function_name,
    parse_expression,
    target_of,
)
from reward_lab.engine.equations.scope import Equations, Scope
from reward_lab.engine.equations.tables import ShapeError, Table, number, operate

SUM_TOLERANCE = 1e-6  # how far a choice's probabilities may sum from 1
NEGATIVE_TOLERANCE = 1e-12  # 1 − 0.9 − 0.1 is a little below 0


class ExecutedLine(NamedTuple):
    """A statement that ran, with what it assigned, tested or chose from."""

    statement: ast.stmt
    result: Table


class ChoiceCost(NamedTuple):
    """A choice's negative log-likelihood, as gap + log(total) − log(chance).

    A softmax gives the first two terms, which are exact at any β. Other policies give the third.
    """

    gap: Value = 0.0
    total: Value = 1.0
    chance: Value = 1.0


class Statements(Expressions):
    """An evaluator for the lines of `start` or of `trial`."""

    def __init__(
        self, scope: Scope, block: Block, generate: bool = False, checks_every_nan: bool = True
    ) -> None:
        """With `generate`, `choose` draws an action. Otherwise it scores the one in the row.

        Without `checks_every_nan`, only the lines that can make a NaN from finite numbers are
        tested for one, which is quicker.
        """
        super().__init__(scope, block)
        self.generate, self.checks_every_nan = generate, checks_every_nan
        self.executed: list[ExecutedLine] = []

    def run_all(self) -> None:
        task, block = self.scope.task, self.block
        if block.section == "trial" and task.probe:
            self.guard = same(self.scope[task.probe], 0)
        self._run(block.statements)
        if block.section == "trial" and self.scope.choices_made < len(task.choice_stages):
            needed = (
                "a choice" if len(task.choice_stages) == 1 else f"{len(task.choice_stages)} choices"
            )
            found = "only one" if self.scope.choices_made else "no"
            last_line = max((statement.lineno for statement in block.statements), default=1)
            problem = (
                f"each trial of {task.name} has {needed}, and there is {found} choose. "
                "Add one: choose(softmax(beta * Q))."
            )
            raise EquationError(block.section, last_line, 1, problem)

    def _run(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            with self.locating(statement):
                match statement:
                    case ast.If():
                        self._branch(statement)
                    case ast.Assign() | ast.AugAssign():
                        self._assign(statement)
                    case ast.Expr(ast.Call(args=[policy])):
                        self._choose(statement, policy)

    def _branch(self, statement: ast.If) -> None:
        scope, test = self.scope, self.value(statement.test)
        condition = truth(test.number("the condition of an if"))
        self.executed.append(ExecutedLine(statement, number(condition)))
        if not isinstance(condition, Node):
            self._run(statement.body if condition else statement.orelse)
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
            self._run(statements)
        result = scope.values, scope.set_on_one_side
        scope.values, scope.set_on_one_side = values, one_sided
        return result

    def _assign(self, statement: ast.Assign | ast.AugAssign) -> None:
        scope, (target, index_nodes) = self.scope, target_of(statement)
        scope.check_assignable(self.block, target)
        name, value = target.id, self.value(statement.value)
        if isinstance(statement, ast.AugAssign):
            value = operate(OPERATORS[type(statement.op)], self.value(statement.target), value)
        if self.checks_every_nan or _can_make_nan(statement):
            nan_cells = map(both, value.in_use(), map(is_nan, value.flat))
            self.fail_if(statement, functools.reduce(either, nan_cells), lambda: _nan_problem(name))

        indices: list[Value] = []
        if index_nodes:
            whole = scope.memory.shapes.get(name) or scope.value_of(self.block, target)
            indices = self.indices(index_nodes, whole, name)
            written = value.cells.size
            value = tables.broadcast(value, tables.part(whole, [0] * len(indices)))
            self.count(value.cells.size - written)  # one number can fill a long row
        elif name in scope.before and value.definite().sizes != scope.before[name].sizes:
            raise ShapeError(
                f"the shapes disagree: {name} starts as {scope.before[name].described}, and this "
                f"makes it {value.described}. What is remembered keeps its shape."
            )

        self.executed.append(ExecutedLine(statement, value))
        if name in scope.memory.shapes:
            scope.memory.write(name, value, indices, self.guard)
        elif self.guard != 0 or name not in scope.before:  # a probe trial teaches nothing
            scope.values[name] = tables.with_part(whole, indices, value) if indices else value
            scope.set_on_one_side.discard(name)
            self.count(scope.values[name].cells.size)

    def _choose(self, statement: ast.stmt, argument: ast.expr) -> None:
        scope, task, choice = self.scope, self.scope.task, self.scope.choices_made
        if self.block.section == "start":
            raise ShapeError("choose belongs in `trial`.")
        if choice == len(task.choice_stages):
            count = ("no choice", "only one choice", "only two choices")[choice]
            raise ShapeError(f"a trial of {task.name} has {count}. Remove this line.")
        policy, stage = self.value(argument), task.choice_stages[choice]
        if policy.definite().sizes != (scope.options,):
            raise self.block.error(
                argument,
                f"choose needs {scope.options} probabilities, one for each action, and this is "
                f"{policy.described}. For two actions, write choose([1 - p, p]).",
            )

        chances, softmax = policy.flat, policy.softmax_terms
        problem = functools.partial(_policy_problem, chances)
        if not softmax:
            self.fail_if(statement, same(_is_distribution(policy), 0), problem)
        elif self.checks_every_nan or self.generate:  # otherwise the NaN shows in the nll
            self.fail_if(statement, is_nan(softmax.total), problem)

        if self.generate:
            luck = scope["luck"] if stage.luck is None else scope["luck"][stage.luck]
            stage.answer(scope, _draw(chances, luck), {**scope.given, "actions": scope.options})
        action = scope[stage.scored or stage.column]
        if softmax:
            cost = ChoiceCost(gap=softmax.gap(action), total=softmax.total)
        else:
            chance = pick(action, chances)
            cost = ChoiceCost(chance=select(below(chance, 0), 0, chance))
        scope.values[policy_place(choice)] = policy
        scope.values[cost_place(choice)] = tables.row_of(cost)
        self.executed.append(ExecutedLine(statement, policy))


def run_start(
    task: TaskDescription,
    equations: Equations,
    options: int,
    given: Mapping[str, float],
    row: Record,
) -> Scope:
    """Run `start` on numbers, and return the names as it leaves them."""
    scope = Scope(task, equations, options, given, lambda field: row[field].tolist())
    start, _ = equations.blocks
    Statements(scope, start).run_all()
    return scope


def run_trial(scope: Scope, remembered: Mapping[str, Array], generate: bool = False) -> Statements:
    """Run `trial` on numbers, from these values, which may have more cells than are in use."""
    for name, values in remembered.items():
        table = scope.values[name]
        in_use = np.asarray(values, float)[tuple(map(slice, table.cells.shape))]
        scope.values[name] = table.like(np.ravel(in_use).tolist())
    scope.before = dict(scope.values)
    _, trial = scope.equations.blocks
    lines = Statements(scope, trial, generate)
    lines.run_all()
    return lines


def run_columns(scope: Scope, columns: Sequence[tuple[str, str]]) -> Iterator[tuple[str, Table]]:
    """Yield the place and the value of each of the [columns], at the end of a trial."""
    computed_cells = 0  # all the columns share one limit
    for name, text in columns:
        block, expression = parse_expression(f"columns.{name}", text)
        evaluator = Expressions(scope, block)
        evaluator.computed_cells = computed_cells
        yield column_place(name), evaluator.value(expression)
        computed_cells = evaluator.computed_cells


def _can_make_nan(statement: ast.stmt) -> bool:
    """Return whether the line can make a NaN from finite numbers.

    Any other line needs an infinity, and its NaN shows in the next choice that uses it.
    """

    def is_risky(node: ast.AST) -> bool:
        match node:
            case ast.BinOp(_, ast.Div(), ast.Constant(divisor)):
                return divisor == 0
            case ast.BinOp(op=op) | ast.AugAssign(op=op):
                return isinstance(op, ast.Div | ast.Pow)
        return function_name(node) in ("log", "sqrt", "exp")

    return any(map(is_risky, ast.walk(statement)))


def _nan_problem(name: str) -> str:
    return (
        f"{name} is not a number (NaN). That comes of 0 / 0, the log or root of a negative number, "
        "or values that grew without limit."
    )


def _is_distribution(policy: Table) -> Value:
    is_valid = below(apply("abs", tables.total(policy) - 1), SUM_TOLERANCE)
    for chance in policy.flat:
        is_valid = both(is_valid, below(-NEGATIVE_TOLERANCE, chance))
    return is_valid


def _policy_problem(chances: Sequence[Value]) -> str:
    known = [chance for chance in chances if not isinstance(chance, Node)]
    found = f"the probabilities are [{', '.join(f'{chance:.6g}' for chance in known)}]"
    if any(map(math.isnan, known)):
        return f"{found}. NaN comes of 0 / 0, or of values that grew without limit."
    if min(known) <= -NEGATIVE_TOLERANCE:
        return f"{found}, and none may be negative. softmax( ) turns values into probabilities."
    return f"{found}, which sum to {sum(known):.7g} and not to 1. Divide them by their sum."


def _draw(chances: Sequence[Value], luck: Value) -> Value:
    """Return the action that a uniform random number picks, by inverse transform sampling."""
    if len(chances) == 2:
        return below(luck, chances[1])
    action: Value = 0.0
    cumulative: Value = 0.0
    for chance in chances[:-1]:
        cumulative += chance
        action += apply("le", cumulative, luck)
    return action
