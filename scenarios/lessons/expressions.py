"""The arithmetic that a lesson may do. It is interpreted here: a lesson file cannot run code."""

import ast
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from reward_lab.engine.core.errors import InputError, shown, unknown
from reward_lab.scenarios.lessons.quantities import DIFFERENCES, OF_A_STUDY, Quantities

MAX_LENGTH = 400
_SLOT = re.compile(r"\{([^{}:]+)(?::(\+?\.\d[f%]|g))?\}")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.USub: operator.neg, ast.Not: operator.not_,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.Eq: lambda left, right: math.isclose(left, right, abs_tol=1e-12),
    ast.NotEq: lambda left, right: not math.isclose(left, right, abs_tol=1e-12),
}  # fmt: skip
_MATHS: dict[str, Callable[..., float]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "rounded": lambda x: round(x, 2),
    "logistic": lambda x: 0.5 + math.tanh(x / 2) / 2,
}
_OF_A_NAME = ("error", "people", "fitted", "low", "high", "true", *OF_A_STUDY, *DIFFERENCES)
_NODES = (
    ast.Expression, ast.Constant, ast.Name, ast.Attribute, ast.Load, ast.BinOp, ast.UnaryOp,
    ast.Compare, ast.BoolOp, ast.And, ast.Or, ast.Call, ast.keyword, *_OPERATORS,
)  # fmt: skip


def parse(text: str) -> ast.expr:
    try:
        tree = ast.parse(" ".join(text.split())) if len(text) <= MAX_LENGTH else None
    except (SyntaxError, ValueError, RecursionError):
        tree = None
    statement = tree.body[0] if tree and len(tree.body) == 1 else None
    if not isinstance(statement, ast.Expr) or not all(
        isinstance(node, _NODES) for node in ast.walk(statement.value)
    ):
        raise InputError(
            f"found {shown(text)}; allowed are numbers, names, + - * /, comparisons, and, or, not, "
            f"and the functions {', '.join(['at', *_MATHS, *_OF_A_NAME])}."
        )
    return statement.value


def check_template(text: str) -> None:
    for slot in _SLOT.finditer(text):
        parse(slot[1])
    if re.search("[{}]", _SLOT.sub("", text)):
        raise InputError("has a stray brace. Write a number as {name} or {name:.3f}.")


def fill(template: str, quantities: Quantities) -> str:
    def number(slot: re.Match[str]) -> str:
        text = format(evaluate(slot[1], quantities), slot[2] or ".2f")
        return (text.lstrip("-") if not text.strip("-0.%") else text).replace("-", "−")

    return _SLOT.sub(number, template)


def evaluate(text: str, quantities: Quantities) -> float:
    try:
        return _value(parse(text), quantities)
    except (ArithmeticError, TypeError) as error:
        raise InputError(f"{shown(text)} cannot be worked out: {error}.") from None


def _value(node: ast.expr, quantities: Quantities) -> float:
    def of(part: ast.expr) -> float:
        return _value(part, quantities)

    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name() | ast.Attribute():
            return quantities.named(ast.unparse(node))
        case ast.BinOp(left, op, right):
            return float(_OPERATORS[type(op)](of(left), of(right)))
        case ast.UnaryOp(op, operand):
            return float(_OPERATORS[type(op)](of(operand)))
        case ast.BoolOp(op, parts):
            return float((all if isinstance(op, ast.And) else any)(map(of, parts)))
        case ast.Compare(left, ops, rest):
            values = [of(left), *map(of, rest)]
            return float(all(_OPERATORS[type(op)](*values[i : i + 2]) for i, op in enumerate(ops)))
        case ast.Call(ast.Name("at"), [inner], keywords):
            changes = {
                str(word.arg): word.value.value
                if isinstance(word.value, ast.Constant)
                else of(word.value)
                for word in keywords
            }
            return _value(inner, quantities.changed(changes))
        case ast.Call(ast.Name(name), [argument], []) if name in _OF_A_NAME:
            return quantities.about(name, ast.unparse(argument))
        case ast.Call(ast.Name(name), arguments, []) if name in _MATHS:
            return _MATHS[name](*map(of, arguments))
        case ast.Call(ast.Name(name)) if name not in ("at", *_MATHS, *_OF_A_NAME):
            raise unknown("function", name, ["at", *_MATHS, *_OF_A_NAME])
    raise InputError(f"{shown(ast.unparse(node))} is not a number, or has the wrong arguments.")
