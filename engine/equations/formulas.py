"""A formula is one expression over named values, with no memory and no choice.

A task's offers, its measures and a data file's computed columns are formulas. Each becomes a
graph, which can be evaluated here on whole columns at once, with one NumPy call for each operation.
"""

import ast
import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.description import World
from reward_lab.engine.equations.expressions import Expressions
from reward_lab.engine.equations.graph import (
    Locator,
    Node,
    Operation,
    Value,
    apply,
    either,
    in_order,
    node,
    same,
    select,
)
from reward_lab.engine.equations.parse import parse_expression
from reward_lab.engine.equations.scope import Names
from reward_lab.engine.equations.tables import Table, constant, number, row_of


def _logistic(x: Array) -> Array:
    small = np.exp(-np.abs(x))
    return np.asarray(np.where(x < 0, small, 1) / (1 + small))


ARRAY_OPERATIONS: dict[Operation, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "abs": np.abs,
    "exp": np.exp,
    "decay": np.exp,
    "logistic": _logistic,
    "log": np.log,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "fmod": np.fmod,
    "erfc": np.vectorize(math.erfc, otypes=[float]),
    "max": np.maximum,
    "min": np.minimum,
    "lt": np.less,
    "le": np.less_equal,
    "eq": np.equal,
    "ne": np.not_equal,
    "select": np.where,
}


def field(name: str, cell: int = 0) -> Node:
    """Return the unknown value of a field of the row, or of one of its cells."""
    return node("field", (), Locator(name, cell))


def with_values(values: Mapping[str, Table]) -> Names:
    """Return a scope in which just these names are known."""
    scope = Names()
    scope.values = dict(values)
    return scope


def fixed_names(world: World) -> dict[str, Table]:
    """Return the names that all of a task's texts can use, and whose values never change."""
    names = {name: constant(value) for name, value in world.constants.items()}
    return names | {"actions": number(world.actions), "options": row_of(range(world.actions))}


def offers(world: World, shown: Mapping[str, Table]) -> list[Value]:
    """Return the actions that a task offers, given the names that it shows."""
    block, expression = parse_expression("offers", world.offers)
    return Expressions(with_values(fixed_names(world) | dict(shown)), block).value(expression).flat


def offered_among(offers: Sequence[Value], actions: int) -> Table:
    """Return a row with 1 for each action that is among the offers."""
    return row_of(
        functools.reduce(either, (same(offer, action) for offer in offers))
        for action in range(actions)
    )


def offered_in_bits(bits: Value, actions: int) -> Table:
    """Return a row with 1 for each action whose bit is set. In −1, every bit is."""
    halved = [apply("floor", bits * 0.5**action) for action in range(actions + 1)]
    return row_of(halved[action] - 2 * halved[action + 1] for action in range(actions))


def offered_on(world: World, columns: Mapping[str, Array] | Array, length: int) -> Array:
    """Return, as [trial, action], whether each action is on offer on each trial."""
    shown = {name: number(field(name)) for name in world.shows}
    evaluate = Columns(length, lambda part: columns[part.locator.name])
    offered = offered_among(offers(world, shown), world.actions)
    return np.column_stack([evaluate(one) != 0 for one in offered.flat])


def is_known(value: Value, may_be_absent: Callable[[Node], bool]) -> Value:
    """Return whether a value needed no absent number (NaN), which a comparison would hide.

    The side of a selection that is not taken may be absent.
    """
    known: dict[Value, Value] = {}
    for part in in_order([value], set()):
        arguments = [known.get(argument, 1.0) for argument in part.arguments]
        if part.op in ("field", "load"):
            known[part] = same(part, part) if may_be_absent(part) else 1.0
        elif part.op == "select":
            condition, yes, no = arguments
            known[part] = all_of([condition, select(part.arguments[0], yes, no)])
        else:
            known[part] = all_of(arguments)
    return known.get(value, 1.0)


def all_of(conditions: Sequence[Value]) -> Value:
    """Return whether every condition holds, of some that are each 1 or 0.

    A product compiles to no branch, which the processor would often guess wrongly.
    """
    return functools.reduce(functools.partial(apply, "mul"), dict.fromkeys([1.0, *conditions]))


class Columns:
    """An evaluator of graphs on columns. `read` gives the column of a "field" or a "load" node."""

    def __init__(self, length: int, read: Callable[[Node], Array | float]) -> None:
        self._length, self._read = length, read
        self._values: dict[Value, Any] = {}

    def __call__(self, value: Value) -> Array:
        known = self._values
        with np.errstate(all="ignore"):
            for part in in_order([value], {x for x in known if isinstance(x, Node)}):
                if part.op in ("field", "load"):
                    result = self._read(part)
                else:
                    result = ARRAY_OPERATIONS[part.op](*(known.get(x, x) for x in part.arguments))
                known[part] = np.asarray(result, float, order="C")
        return np.broadcast_to(known.get(value, value), self._length)


def names_in(section: str, text: str) -> list[str]:
    """Return the names that a formula uses, or raise EquationError if it is not a formula."""
    block, _ = parse_expression(section, text)
    return list(dict.fromkeys(use.id for use in block.names()))


def one_number(evaluator: Expressions, expression: ast.expr) -> tuple[Value, Value]:
    """Return a formula's value, and whether it can be worked out without a bad index."""
    first_effect = len(evaluator.memory.effects)
    with evaluator.locating(expression):
        value = evaluator.value(expression).number("this")
    failures = (effect.value for effect in evaluator.memory.effects[first_effect:])
    return value, all_of([same(failure, 0) for failure in failures])


def computed_column(section: str, text: str, columns: Mapping[str, Array], length: int) -> Array:
    """Return a formula's value on each row. It is NaN where a number that it needs is NaN."""
    block, expression = parse_expression(section, text)
    scope = with_values({name: number(field(name)) for name in columns})
    value, is_sound = one_number(Expressions(scope, block), expression)
    is_given = is_known(value, may_be_absent=lambda _: True)
    result = select(is_given, select(is_sound, value, math.inf), math.nan)
    return Columns(length, lambda part: columns[part.locator.name])(result).copy()
