"""An expression back to text, with only the brackets that it needs."""

import ast
from collections.abc import Iterable, Mapping
from typing import ClassVar

from reward_lab.engine.equations.parse import called, indexed


def bracketed(indices: Iterable[str]) -> str:
    inside = ", ".join(indices)
    return f"[{inside}]" if inside else ""


class Writer:
    """Subclasses choose how names, numbers and other parts are written."""

    # How tightly each form binds. A negative number is bracketed after any operator.
    EITHER, OR, AND, NOT, COMPARE, NEGATIVE, SUM, PRODUCT, POWER, ATOM = range(10)
    SIGNS: ClassVar[Mapping[type[ast.AST], str]] = {
        **{ast.Add: "+", ast.Sub: "−", ast.Mult: "×", ast.Div: "/", ast.Pow: "**"},
        **{ast.USub: "−", ast.UAdd: "+", ast.And: "and", ast.Or: "or"},
        **{ast.Lt: "<", ast.Gt: ">", ast.LtE: "<=", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    }

    def name(self, name: str) -> str:
        return name

    def constant(self, value: float) -> str:
        return repr(value)

    def text(self, node: ast.expr, at_least: int = 0) -> str:
        text, binding = self.part(node)
        return text if binding >= at_least else f"({text})"

    def part(self, node: ast.expr) -> tuple[str, int]:
        """The text, and how tightly it binds."""
        match node:
            case ast.Constant(int() | float() as value):
                return self.constant(value + 0), self.ATOM
            case ast.Name(name):
                return self.name(name), self.ATOM
            case ast.BinOp(left, ast.Pow(), right):
                return f"{self.text(left, self.ATOM)} ** {self.text(right, self.POWER)}", self.POWER
            case ast.BinOp(left, op, right):
                binding = self.SUM if isinstance(op, ast.Add | ast.Sub) else self.PRODUCT
                first, its = self.part(left)
                first = first if its >= binding or its == self.NEGATIVE else f"({first})"
                return f"{first} {self.SIGNS[type(op)]} {self.text(right, binding + 1)}", binding
            case ast.UnaryOp(ast.Not(), operand):
                return f"not {self.text(operand, self.NOT)}", self.NOT
            case ast.UnaryOp(op, operand):
                return self.SIGNS[type(op)] + self.text(operand, self.POWER), self.NEGATIVE
            case ast.Compare(left, ops, others):
                texts = [self.text(part, self.NEGATIVE) for part in (left, *others)]
                signs = ["", *(f" {self.SIGNS[type(op)]} " for op in ops)]
                return "".join(map(str.__add__, signs, texts)), self.COMPARE
            case ast.BoolOp(op, parts):
                binding = self.AND if isinstance(op, ast.And) else self.OR
                texts = [self.text(part, binding + 1) for part in parts]
                return f" {self.SIGNS[type(op)]} ".join(texts), binding
            case ast.IfExp(test, yes, no):
                texts = [self.text(yes, self.OR), self.text(test, self.OR), self.text(no)]
                return "{} if {} else {}".format(*texts), self.EITHER
            case ast.List(items):
                return bracketed(map(self.text, items)), self.ATOM
            case ast.Subscript():
                whole, indices = indexed(node)
                return self.text(whole, self.ATOM) + bracketed(map(self.text, indices)), self.ATOM
        assert isinstance(node, ast.Call)
        return f"{called(node)}({', '.join(map(self.text, node.args))})", self.ATOM
