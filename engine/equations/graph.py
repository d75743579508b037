"""This module does arithmetic on single values, whether they are known or not.

An operation on numbers gives a number. An operation on an unknown gives a `Node`, which records it.
So the same code that runs one trial also builds the graph of operations that is compiled.
True and false are the numbers 1 and 0.
"""

import math
import operator
import sys
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

# "field" reads the trial's row, "load" reads the learner's memory, and OPERATIONS defines the rest.
Operation: TypeAlias = Literal[
    "field", "load", "add", "sub", "mul", "div", "pow", "abs", "exp", "decay", "logistic", "log",
    "sqrt", "floor", "fmod", "erfc", "max", "min", "lt", "le", "eq", "ne", "select",
]  # fmt: skip
COMPARISONS = ("lt", "le", "eq", "ne")
# This begins the names that the compiler makes. It starts a comment, so no learner's name has it.
RESERVED = "#"

_LARGEST_EXPONENT = math.log(sys.float_info.max)
_FACTORING_DEPTH = 12


class Locator(NamedTuple):
    """What a "field" or a "load" node reads."""

    name: str = ""  # a field of the row, or a place in memory
    number: int = 0  # the field's cell, or how many times the place has been written before


_NOWHERE = Locator()


class Node:
    """One operation on values. Equal operations are one object, so each is computed once."""

    __slots__ = ("__weakref__", "arguments", "locator", "op")

    def __init__(self, op: Operation, arguments: tuple["Value", ...], locator: Locator) -> None:
        self.op, self.arguments, self.locator = op, arguments, locator

    def __add__(self, other: "Value") -> "Value":
        return apply("add", self, other)

    def __radd__(self, other: "Value") -> "Value":
        return apply("add", other, self)

    def __sub__(self, other: "Value") -> "Value":
        return apply("sub", self, other)

    def __rsub__(self, other: "Value") -> "Value":
        return apply("sub", other, self)

    def __mul__(self, other: "Value") -> "Value":
        return apply("mul", self, other)

    def __rmul__(self, other: "Value") -> "Value":
        return apply("mul", other, self)


Value: TypeAlias = float | Node
_nodes: weakref.WeakValueDictionary[Hashable, Node] = weakref.WeakValueDictionary()


def _divide(top: float, bottom: float) -> float:
    return top / bottom if bottom else top * math.copysign(math.inf, bottom)


def _power(base: float, exponent: float) -> float:
    try:
        return math.pow(base, exponent)
    except (OverflowError, ValueError):
        if base < 0 and exponent % 1:
            return math.nan
        is_odd = exponent % 2 == 1
        return math.copysign(math.inf, base) if is_odd else math.inf


def _exp(x: float) -> float:
    return math.inf if x > _LARGEST_EXPONENT else math.exp(x)


def _logistic(x: float) -> float:
    small = math.exp(-abs(x))  # this cannot overflow, whatever the sign of x
    return (small if x < 0 else 1.0) / (1.0 + small)


def _log(x: float) -> float:
    if x > 0:
        return math.log(x)
    return -math.inf if x == 0 else math.nan


def _fmod(top: float, bottom: float) -> float:
    return math.fmod(top, bottom) if bottom and math.isfinite(top) else math.nan


# Where Python would raise an error, these give the infinity or the NaN that NumPy gives.
OPERATIONS: dict[Operation, Callable[..., float]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": _divide,
    "pow": _power,
    "abs": abs,
    "exp": _exp,
    "decay": math.exp,  # the exp of a value that is never positive, which is quicker in vectors
    "logistic": _logistic,
    "log": _log,
    "sqrt": lambda x: math.sqrt(x) if x >= 0 else math.nan,
    "floor": lambda x: x // 1,
    "fmod": _fmod,  # the remainder with the sign of the top, as in C
    "erfc": math.erfc,
    "max": lambda left, right: left if right < left or left != left else right,  # a NaN wins
    "min": lambda left, right: left if left < right or left != left else right,
    "lt": operator.lt,
    "le": operator.le,
    "eq": operator.eq,
    "ne": operator.ne,
    "select": lambda condition, yes, no: yes if condition else no,
}
_IDENTITIES = {"add": 0, "sub": 0, "mul": 1, "div": 1, "pow": 1}  # x + 0 and x / 1 are x


def node(op: Operation, arguments: tuple[Value, ...] = (), locator: Locator = _NOWHERE) -> Node:
    """Return the one node that stands for this operation."""
    # repr tells −0.0 from 0.0, and makes a NaN equal to itself.
    key = (op, locator, *[id(x) if isinstance(x, Node) else repr(x) for x in arguments])
    return _nodes.setdefault(key, Node(op, arguments, locator))


def apply(op: Operation, *operands: Value) -> Value:
    """Return the operation's result if it can be known now, and otherwise its node."""
    values = tuple([x if isinstance(x, Node) else float(x) for x in operands])
    if Node not in map(type, values):
        return float(OPERATIONS[op](*values))
    if op == "select":
        condition, yes, no = values
        if not isinstance(condition, Node) or yes == no:
            return yes if condition else no
    elif op in _IDENTITIES:
        left, right = values
        if right == _IDENTITIES[op]:
            return left
        if left == _IDENTITIES[op] and op in ("add", "mul"):
            return right
        if op == "pow" and right == 2:
            return node("mul", (left, left))
    return node(op, values)


def select(condition: Value, yes: Value, no: Value) -> Value:
    return apply("select", condition, yes, no)


def below(low: Value, high: Value) -> Value:
    return apply("lt", low, high)


def same(left: Value, right: Value) -> Value:
    return apply("eq", left, right)


def differ(left: Value, right: Value) -> Value:
    return apply("ne", left, right)


def both(first: Value, second: Value) -> Value:
    """Return `first and second`, where each is 1 or 0."""
    return first if second == 1 else select(first, second, 0)


def either(first: Value, second: Value) -> Value:
    """Return `first or second`, where each is 1 or 0."""
    return first if second == 0 else select(first, 1, second)


def truth(value: Value) -> Value:
    """Return 0 where the value is 0, and 1 elsewhere."""
    if isinstance(value, Node) and value.op in COMPARISONS:
        return value
    return differ(value, 0)


def is_nan(value: Value) -> Value:
    return differ(value, value)


def sign(value: Value) -> Value:
    return select(is_nan(value), value, below(0, value) - below(value, 0))


def normal_cdf(value: Value) -> Value:
    """Return Φ(x) = erfc(−x / √2) / 2, which keeps its digits far into the lower tail."""
    return 0.5 * apply("erfc", value * -math.sqrt(0.5))


def quotient_and_remainder(top: Value, bottom: Value) -> tuple[Value, Value]:
    """Return `top // bottom` and `top % bottom`, with NumPy's signs and rounding."""
    if not isinstance(bottom, Node) and bottom >= 1 and bottom % 1 == 0:  # the usual, quick case
        quotient = apply("floor", apply("div", top, bottom)) + (top - top)  # NaN for an infinity
        return quotient, top - quotient * bottom
    remainder = apply("fmod", top, bottom)
    has_wrong_sign = both(differ(remainder, 0), differ(below(bottom, 0), below(remainder, 0)))
    nearly_whole = apply("div", top - remainder, bottom) - has_wrong_sign
    quotient = select(
        same(bottom, 0), apply("div", top, bottom), apply("floor", nearly_whole + 0.5)
    )
    return quotient, select(has_wrong_sign, remainder + bottom, remainder)


def is_index(value: Value, size: Value) -> Value:
    """Return whether the value is a whole number from 0 to size − 1."""
    is_inside = both(apply("le", 0, value), below(value, size))
    return both(is_inside, same(apply("floor", value), value))


def pick(index: Value, values: Sequence[Value]) -> Value:
    """Return `values[index]`, for an index that may be unknown."""
    picked = values[0]
    for place in range(1, len(values)):
        picked = select(same(index, place), values[place], picked)
    return picked


def difference(left: Value, right: Value, depth: int = _FACTORING_DEPTH) -> Value:
    """Return left − right with shared factors taken out: β × a − β × b becomes β × (a − b)."""
    if not (depth and isinstance(left, Node) and isinstance(right, Node) and left.op == right.op):
        return left - right
    if left.op in ("add", "sub", "mul", "div"):
        (a, b), (c, d) = left.arguments, right.arguments
        if left.op in ("add", "sub"):
            return apply(left.op, difference(a, c, depth - 1), difference(b, d, depth - 1))
        if b == d and not _is_learned(b):
            return apply(left.op, difference(a, c, depth - 1), b)
        if left.op == "mul" and a == c and not _is_learned(a):
            return a * difference(b, d, depth - 1)
    return left - right


def _is_learned(value: Value) -> bool:
    """Return whether the value depends on one of the learner's remembered names.

    Such a factor can grow to infinity, and ∞ × a − ∞ × b is not ∞ × (a − b).
    """
    loads = (part for part in in_order([value], set()) if part.op == "load")
    return any(not load.locator.name.startswith(RESERVED) for load in loads)


def in_order(values: Iterable[Value], done: set[Node]) -> Iterator[Node]:
    """Yield the nodes behind these values, each after its arguments.

    Nodes that are in `done` are left out, and each node that is yielded is added to it.
    """
    for value in values:
        if not isinstance(value, Node) or value in done:
            continue
        path = [value]  # a graph can be too deep for recursion
        while path:
            for argument in path[-1].arguments:
                if isinstance(argument, Node) and argument not in done:
                    path.append(argument)
                    break
            else:
                done.add(path[-1])
                yield path.pop()


def with_field_known(value: Value, field: str, number: float) -> Value:
    """Return the value as it is when a field of the row equals `number`."""
    known: dict[Value, Value] = {}
    for part in in_order([value], set()):
        if part.op in OPERATIONS:
            known[part] = apply(part.op, *(known.get(x, x) for x in part.arguments))
        elif part.op == "field" and part.locator.name == field:
            known[part] = float(number)
    return known.get(value, value)
