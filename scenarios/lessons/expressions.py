"""A lesson quotes the engine's numbers through expressions, and this module has their syntax.

An expression is parsed by Python's parser, but only arithmetic is accepted, and it is never
executed: `tui.course.lessons.quantities` interprets the tree. So a lesson's file cannot run code.
"""

import ast
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from reward_lab.engine.core.errors import InputError, shown

MAX_LENGTH = 400
# A place for a number in a lesson's text: {expression} or {expression:format}.
SLOT = re.compile(r"\{(?P<expression>[^{}:]+)(?::(?P<format>\+?\.\d[f%]|g))?\}")

ROUNDING_ERROR = 1e-12  # numbers this close are equal, and so are those within 1 part in 10⁹


def _is_equal(left: float, right: float) -> bool:
    return math.isclose(left, right, abs_tol=ROUNDING_ERROR)


OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: _is_equal,
    ast.NotEq: lambda left, right: not _is_equal(left, right),
}
NUMBER_FUNCTIONS: dict[str, Callable[..., float]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "rounded": lambda x: round(x, 2),  # as bars show their heights
    "logistic": lambda x: 0.5 + math.tanh(x / 2) / 2,  # 1 / (1 + e⁻ˣ), which cannot overflow
}
# These take a name, and not a number: that of an outcome, a measure or a parameter.
NAME_FUNCTIONS = ("error", "people", "fitted", "low", "high", "true")
# These take the name of a group or a rule in the step's study.
STUDY_FUNCTIONS = (
    *("piled", "median", "centre", "miss_alone", "miss_in_group", "wins", "enough"),
    *("difference", "difference_low", "difference_high"),
)
EFFECT_FUNCTIONS = ("size", "shows", "could")  # these take the name of a classic effect
GOAL_FUNCTIONS = ("arrivals", "route_ends")  # these take the letter of a maze's goal
# These take an expression, a name that `at` can change, and that name's first and last value.
RANGE_FUNCTIONS = ("mean", "peak")
FUNCTIONS = (
    *("at", "value", *NUMBER_FUNCTIONS, *RANGE_FUNCTIONS, *NAME_FUNCTIONS),
    *(*STUDY_FUNCTIONS, *EFFECT_FUNCTIONS, *GOAL_FUNCTIONS),
)

_ALLOWED_NODES = (
    ast.Constant, ast.Name, ast.Attribute, ast.Load, ast.Call, ast.keyword,
    ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.UnaryOp, ast.USub,
    ast.Compare, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq,
    ast.BoolOp, ast.And, ast.Or, ast.Not,
)  # fmt: skip


def parse(text: str) -> ast.expr:
    """Return the expression's tree, or raise InputError if it is anything but arithmetic."""
    refusal = InputError(
        f"found {shown(text)}; allowed are numbers, names, + - * /, comparisons, and, or, not, "
        f"and the functions {', '.join(FUNCTIONS)}."
    )
    if len(text) > MAX_LENGTH:
        raise refusal
    try:
        tree = ast.parse(" ".join(text.split()), mode="eval").body
    except (SyntaxError, ValueError, RecursionError):
        raise refusal from None
    if not all(isinstance(node, _ALLOWED_NODES) for node in ast.walk(tree)):
        raise refusal
    return tree


def check_claim(text: str) -> None:
    """Refuse an expression that is a number, and so cannot be true or false."""
    if not isinstance(parse(text), ast.Compare | ast.BoolOp | ast.UnaryOp):
        raise InputError(f"found {shown(text)}; a claim compares things, as in wm < 0.7.")


def check_template(text: str) -> None:
    """Refuse a text whose braces do not all hold expressions."""
    for slot in SLOT.finditer(text):
        parse(slot["expression"])
    if re.search("[{}]", SLOT.sub("", text)):
        raise InputError("has a stray brace. Write a number as {name} or {name:.3f}.")
