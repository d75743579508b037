"""This module turns an expression back into text, with only the brackets that it needs."""

import ast
from collections.abc import Iterable, Mapping
from enum import IntEnum, auto
from typing import ClassVar

from reward_lab.engine.equations.parse import axis_of, function_name, split_subscript


class Binding(IntEnum):
    """How tightly each form of expression binds, from the loosest to the tightest."""

    CONDITIONAL = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARISON = auto()
    NEGATIVE = auto()  # looser than in Python, so that a × (−b) keeps its brackets
    SUM = auto()
    PRODUCT = auto()
    POWER = auto()
    ATOM = auto()


def bracketed(indices: Iterable[str]) -> str:
    """Return "[a, b]", or "" if there are no indices."""
    inside = ", ".join(indices)
    return f"[{inside}]" if inside else ""


class ExpressionWriter:
    """A writer of expressions. Subclasses choose how names, numbers and other parts look."""

    SIGNS: ClassVar[Mapping[type[ast.AST], str]] = {
        **{ast.Add: "+", ast.Sub: "−", ast.Mult: "×", ast.Div: "/", ast.Pow: "**"},
        **{ast.FloorDiv: "//", ast.Mod: "%", ast.MatMult: "@"},
        **{ast.USub: "−", ast.UAdd: "+", ast.And: "and", ast.Or: "or"},
        **{ast.Lt: "<", ast.Gt: ">", ast.LtE: "<=", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    }

    def name(self, name: str) -> str:
        return name

    def constant(self, value: float) -> str:
        return repr(value)

    def text(self, node: ast.expr, at_least: int = Binding.CONDITIONAL) -> str:
        """Return the node's text, in brackets if it binds less tightly than `at_least`."""
        text, binding = self.part(node)
        return text if binding >= at_least else f"({text})"

    def part(self, node: ast.expr) -> tuple[str, Binding]:
        """Return the node's text, and how tightly it binds."""
        match node:
            case ast.Constant(int() | float() as value):
                return self.constant(float(value)), Binding.ATOM
            case ast.Name(name):
                return self.name(name), Binding.ATOM
            case ast.BinOp(left, ast.Pow(), right):
                base, exponent = self.text(left, Binding.ATOM), self.text(right, Binding.POWER)
                return f"{base} ** {exponent}", Binding.POWER
            case ast.BinOp(left, op, right):
                binding = Binding.SUM if isinstance(op, ast.Add | ast.Sub) else Binding.PRODUCT
                first, first_binding = self.part(left)
                if first_binding < binding and first_binding != Binding.NEGATIVE:
                    first = f"({first})"
                return f"{first} {self.SIGNS[type(op)]} {self.text(right, binding + 1)}", binding
            case ast.UnaryOp(ast.Not(), operand):
                return f"not {self.text(operand, Binding.NOT)}", Binding.NOT
            case ast.UnaryOp(op, operand):
                return self.SIGNS[type(op)] + self.text(operand, Binding.POWER), Binding.NEGATIVE
            case ast.Compare(left, ops, others):
                text = self.text(left, Binding.NEGATIVE)
                for comparison, other in zip(ops, others, strict=True):
                    text += f" {self.SIGNS[type(comparison)]} {self.text(other, Binding.NEGATIVE)}"
                return text, Binding.COMPARISON
            case ast.BoolOp(op, parts):
                binding = Binding.AND if isinstance(op, ast.And) else Binding.OR
                texts = [self.text(part, binding + 1) for part in parts]
                return f" {self.SIGNS[type(op)]} ".join(texts), binding
            case ast.IfExp(test, yes, no):
                text = (
                    f"{self.text(yes, Binding.OR)} if {self.condition(test)} else {self.text(no)}"
                )
                return text, Binding.CONDITIONAL
            case ast.List(items):
                return bracketed(map(self.text, items)), Binding.ATOM
            case ast.Subscript():
                whole, indices = split_subscript(node)
                text = self.text(whole, Binding.ATOM) + bracketed(map(self.index, indices))
                return text, Binding.ATOM
        assert isinstance(node, ast.Call)
        return f"{function_name(node)}({self.arguments(node)})", Binding.ATOM

    def arguments(self, call: ast.Call) -> str:
        """Return what stands between a call's brackets."""
        texts = ", ".join(map(self.text, call.args))
        return f"{texts}, axis={axis_of(call)}" if call.keywords else texts

    def condition(self, node: ast.expr) -> str:
        """Return the text of a node of which only the truth matters."""
        return self.text(node, Binding.OR)

    def index(self, node: ast.expr) -> str:
        """Return the text of a node that indexes a table."""
        return self.text(node)
