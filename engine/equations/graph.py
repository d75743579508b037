"""Arithmetic on single values, known or not. Numbers give a number; an unknown gives a node."""

import math
import operator
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeAlias


class Node:
    """One operation on values. Equal operations are one object, so each is computed once."""

    __slots__ = ("__weakref__", "arguments", "detail", "op")

    def __init__(self, op: str, arguments: tuple["Value", ...], detail: tuple[str, int]) -> None:
        self.op, self.arguments, self.detail = op, arguments, detail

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
        return math.copysign(math.inf, base if exponent % 2 == 1 else 1)


def _exp(x: float) -> float:
    return math.inf if x > 709.782712893384 else math.exp(x)


# Where Python would raise an error, these give what NumPy gives.
OPERATIONS: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": _divide,
    "pow": _power,
    "abs": abs,
    "exp": _exp,
    "fade": math.exp,  # exp of a value that is never positive, which is quicker in vectors
    "log": lambda x: math.log(x) if x > 0 else -math.inf if x == 0 else math.nan,
    "sqrt": lambda x: math.sqrt(x) if x >= 0 else math.nan,
    "floor": lambda x: x // 1,
    "lt": operator.lt,
    "le": operator.le,
    "eq": operator.eq,
    "ne": operator.ne,
    "select": lambda condition, yes, no: yes if condition else no,
}
_NEUTRAL = {"add": 0, "sub": 0, "mul": 1, "div": 1, "pow": 1}


def node(op: str, arguments: tuple[Value, ...] = (), detail: tuple[str, int] = ("", 0)) -> Node:
    key = (op, detail, *(id(a) if isinstance(a, Node) else repr(a) for a in arguments))
    return _nodes.setdefault(key, Node(op, arguments, detail))


def apply(op: str, *operands: Value) -> Value:
    if Node not in map(type, operands):
        return float(OPERATIONS[op](*map(float, operands)))  # type: ignore[arg-type]
    values = tuple(x if isinstance(x, Node) else float(x) for x in operands)
    if op == "select" and (not isinstance(values[0], Node) or values[1] == values[2]):
        return values[1] if values[0] else values[2]
    if op in _NEUTRAL and values[1] == _NEUTRAL[op]:
        return values[0]
    if op in ("add", "mul") and values[0] == _NEUTRAL[op]:
        return values[1]
    if op == "pow" and values[1] == 2:
        return node("mul", (values[0], values[0]))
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
    """Of two truths."""
    return first if second == 1 else select(first, second, 0)


def either(first: Value, second: Value) -> Value:
    """Of two truths."""
    return first if second == 0 else select(first, 1, second)


def is_nan(value: Value) -> Value:
    return differ(value, value)


def larger(left: Value, right: Value) -> Value:
    return select(either(below(right, left), is_nan(left)), left, right)


def smaller(left: Value, right: Value) -> Value:
    return select(either(below(left, right), is_nan(left)), left, right)


def difference(left: Value, right: Value, depth: int = 12) -> Value:
    """With what they share taken out: β × a − β × b is β × (a − b)."""
    if not (depth and isinstance(left, Node) and isinstance(right, Node) and left.op == right.op):
        return left - right
    if left.op in ("add", "sub", "mul", "div"):
        (a, b), (c, d) = left.arguments, right.arguments
        if left.op in ("mul", "div") and b == d:
            return apply(left.op, difference(a, c, depth - 1), b)
        if left.op == "mul" and a == c:
            return a * difference(b, d, depth - 1)
        if left.op in ("add", "sub"):
            return apply(left.op, difference(a, c, depth - 1), difference(b, d, depth - 1))
    return left - right


def pick(index: Value, values: Sequence[Value]) -> Value:
    picked = values[0]
    for place in range(1, len(values)):
        picked = select(same(index, place), values[place], picked)
    return picked


def in_order(values: Iterable[Value], done: set[Node]) -> Iterator[Node]:
    """The nodes behind these values that are not yet `done`, each after its arguments."""
    stack = [(value, False) for value in values][::-1]
    while stack:
        value, is_ready = stack.pop()
        if isinstance(value, Node) and value not in done:
            if is_ready:
                done.add(value)
                yield value
            else:
                stack += [(value, True), *((part, False) for part in reversed(value.arguments))]


def given_field(value: Value, name: str, number: float) -> Value:
    """The value once a field of the row is known."""
    known: dict[Value, Value] = {}
    for part in in_order([value], set()):
        if part.op in OPERATIONS:
            known[part] = apply(part.op, *(known.get(x, x) for x in part.arguments))
        elif part.op == "field" and part.detail[0] == name:
            known[part] = float(number)
    return known.get(value, value)
