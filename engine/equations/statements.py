"""Running a learner's lines. On unknowns, both sides of an `if` run, and their results merge."""

import ast
import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

from reward_lab.engine.equations import tables
from reward_lab.engine.equations.expressions import Expressions, truth
from reward_lab.engine.equations.graph import (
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
)
from reward_lab.engine.equations.parse import OPERATORS, Block, EquationError, called, target_of
from reward_lab.engine.equations.scope import Scope
from reward_lab.engine.equations.tables import ShapeError, Table, cellwise, number

SUM_TOLERANCE = 1e-6
ROUNDING = 1e-12  # 1 − 0.9 − 0.1 is a little below 0


class Ran(NamedTuple):
    statement: ast.stmt
    result: Table


class Statements(Expressions):
    def __init__(self, scope: Scope, block: Block, generate: bool = False, wary: bool = True):
        """Unless `wary`, it looks for a NaN only where finite numbers can give one."""
        super().__init__(scope, block)
        self.generate, self.wary = generate, wary
        self.ran: list[Ran] = []

    def run_all(self) -> None:
        task, block = self.scope.task, self.block
        if block.section == "trial" and task.probe:
            self.guard = same(self.scope[task.probe], 0)
        self._run(block.statements)
        if block.section == "trial" and (made := self.scope.choices_made) < len(task.moves):
            needs = "a choice" if len(task.moves) == 1 else f"{len(task.moves)} choices"
            raise EquationError(
                block.section,
                max((statement.lineno for statement in block.statements), default=1),
                1,
                f"each trial of {task.name} has {needs}, and there is "
                f"{'only one' if made else 'no'} choose. Add one: choose(softmax(beta * Q)).",
            )

    def _run(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            with self.at(statement):
                if isinstance(statement, ast.If):
                    self._branch(statement)
                elif isinstance(statement, ast.Assign | ast.AugAssign):
                    self._assign(statement)
                elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
                    self._choose(statement, statement.value.args[0])

    def _branch(self, statement: ast.If) -> None:
        scope, test = self.scope, self.value(statement.test)
        condition = truth(test.number("the condition of an if"))
        self.ran.append(Ran(statement, number(condition)))
        if not isinstance(condition, Node):
            return self._run(statement.body if condition else statement.orelse)
        values, unsure, sides = scope.values, scope.unsure, []
        for holds, lines in (condition, statement.body), (same(condition, 0), statement.orelse):
            scope.values, scope.unsure = dict(values), set(unsure)
            with self.only_if(holds):
                self._run(lines)
            sides.append((scope.values, scope.unsure))
        (yes, unsure_yes), (no, unsure_no) = sides
        scope.values, scope.unsure = {}, unsure_yes | unsure_no | (yes.keys() ^ no.keys())
        if any(name[0] == "#" for name in scope.unsure):
            raise ShapeError("only one side of this if chooses. Every trial needs its choice.")
        for name, either_side in (no | yes).items():
            absent = cellwise(lambda _: math.nan, either_side) if name in scope.unsure else None
            first, second = yes.get(name, absent), no.get(name, absent)
            assert first is not None and second is not None
            if first is not second:
                self.count(either_side.cells.size)
                first = tables.merged(test, first, second)
            scope.values[name] = first
        return None

    def _assign(self, statement: ast.Assign | ast.AugAssign) -> None:
        scope, (name, nodes) = self.scope, target_of(statement)
        scope.check_assignable(self.block, name)
        key, value = name.id, self.value(statement.value)
        if isinstance(statement, ast.AugAssign):
            operation = functools.partial(apply, OPERATORS[type(statement.op)])
            value = cellwise(operation, self.value(statement.target), value)
        if self.wary or _can_make_nan(statement):
            cells = map(both, value.in_use(), map(is_nan, value.flat))
            self.fail(statement, functools.reduce(either, cells), lambda: _NAN.format(key))
        indices: list[Value] = []
        if nodes:
            whole = scope.memory.shapes.get(key) or scope.value_of(self.block, name)
            indices = self.indices(nodes, whole, key)
            value = tables.spread(value, tables.part(whole, [0] * len(nodes)))
        elif key in scope.before and value.definite().sizes != scope.before[key].sizes:
            raise ShapeError(
                f"the shapes disagree: {key} starts as {scope.before[key].described}, and this "
                f"makes it {value.described}. What is remembered keeps its shape."
            )
        self.ran.append(Ran(statement, value))
        if key in scope.memory.shapes:
            scope.memory.write(key, value, indices, self.guard)
        elif self.guard != 0 or key not in scope.before:  # a probe teaches nothing
            scope.values[key] = tables.with_part(whole, indices, value) if nodes else value
            scope.unsure.discard(key)
            self.count(scope.values[key].cells.size)

    def _choose(self, statement: ast.stmt, argument: ast.expr) -> None:
        scope, task, made = self.scope, self.scope.task, self.scope.choices_made
        if self.block.section == "start":
            raise ShapeError("choose belongs in `trial`.")
        if made == len(task.moves):
            count = ("no choice", "only one choice", "only two choices")[made]
            raise ShapeError(f"a trial of {task.name} has {count}. Remove this line.")
        policy, move = self.value(argument), task.moves[made]
        if policy.definite().sizes != (scope.options,):
            raise self.block.error(
                argument,
                f"choose needs {scope.options} probabilities, one for each action, and this is "
                f"{policy.described}. For two actions, write choose([1 - p, p]).",
            )
        chances, odds = policy.flat, policy.odds
        bad = is_nan(odds.total) if odds else same(_are_chances(policy), 0)
        if self.wary or self.generate or not odds:  # otherwise the NaN reaches the nll
            self.fail(statement, bad, lambda: _bad_chances(chances))
        if self.generate:
            luck = scope["luck"] if move.luck is None else scope["luck"][move.luck]
            move.answer(scope, _drawn(chances, luck), {**scope.given, "actions": scope.options})
        action = scope[move.scored or move.column]
        # The choice's nll is gap + log(total) − log(chance). Logits keep it exact at any β.
        if odds:
            cost = [odds.gap(action), odds.total, 1.0]
        else:
            chance = pick(action, chances)
            cost = [0.0, 1.0, select(below(chance, 0), 0, chance)]
        scope.values[f"#policy {made}"] = policy
        scope.values[f"#cost {made}"] = tables.filled(cost, [3])
        self.ran.append(Ran(statement, policy))


_NAN = (
    "{} is not a number (NaN). That comes of 0 / 0, the log or root of a negative number, "
    "or values that grew without limit."
)


def _can_make_nan(statement: ast.stmt) -> bool:
    """Others need an infinity, and show in the next choice that uses them."""
    return any(map(_is_risky, ast.walk(statement)))


def _is_risky(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(_, ast.Div(), ast.Constant(divisor)):
            return not divisor
        case ast.BinOp(op=op) | ast.AugAssign(op=op):
            return isinstance(op, ast.Div | ast.Pow)
    return called(node) in ("log", "sqrt", "exp")


def _are_chances(policy: Table) -> Value:
    sums_to_one = below(apply("abs", tables.total(policy) - 1), SUM_TOLERANCE)
    return functools.reduce(both, (below(-ROUNDING, cell) for cell in policy.flat), sums_to_one)


def _bad_chances(chances: Sequence[Value]) -> str:
    numbers = [chance for chance in chances if not isinstance(chance, Node)]
    found = f"the probabilities are [{', '.join(f'{chance:.6g}' for chance in numbers)}]"
    if any(map(math.isnan, numbers)):
        return f"{found}. NaN comes of 0 / 0, or of values that grew without limit."
    if min(numbers) <= -ROUNDING:
        return f"{found}, and none may be negative. softmax( ) turns values into probabilities."
    return f"{found}, which sum to {sum(numbers):.7g} and not to 1. Divide them by their sum."


def _drawn(chances: Sequence[Value], luck: Value) -> Value:
    if len(chances) == 2:
        return below(luck, chances[1])
    action: Value = 0.0
    edge: Value = 0.0
    for chance in chances[:-1]:
        edge += chance
        action += apply("le", edge, luck)
    return action
