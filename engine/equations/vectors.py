"""Single operations in LLVM, on one number or on a vector of them."""

import math
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numpy.polynomial import Chebyshev, Polynomial

Code: TypeAlias = Any  # a value, a type or a builder of llvmlite's
DOUBLE, LONG = ir.DoubleType(), ir.IntType(64)
_ARITHMETIC = {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv"}
_COMPARISONS = {"lt": "<", "le": "<=", "eq": "=="}
_INTRINSICS = {"abs": "fabs", "fade": "exp"}
_ROUNDER = 1.5 * 2**52  # adding it leaves a number's nearest integer in the low bits
# exp(r) for |r| ≤ ln(2) / 2, as 1 + r × the best polynomial for the rest, so that exp(0) is 1.
_REST = Chebyshev.interpolate(
    lambda r: np.exp(r / 2) * np.sinc(r / 2j / np.pi).real, 8, (-0.35, 0.35)
)
_SERIES = [1.0, *np.array(_REST.convert(kind=Polynomial).coef, float).tolist()]


class Operations:
    """No two of a learner's operations are fused, so every form of it rounds alike."""

    def __init__(self, builder: Code, width: int) -> None:
        self.builder, self.width = builder, width
        self.type = self.of(DOUBLE)

    def of(self, element: Code) -> Code:
        return ir.VectorType(element, self.width) if self.width > 1 else element

    def constant(self, value: float, element: Code = DOUBLE) -> Code:
        return ir.Constant(self.of(element), [value] * self.width if self.width > 1 else value)

    def spread(self, value: Code) -> Code:
        """One number in every lane."""
        if value.type == self.type:
            return value
        blank, lanes = ir.Constant(self.type, None), self.constant(0, ir.IntType(32))
        return self.builder.shuffle_vector(
            self.builder.insert_element(blank, value, LONG(0)), blank, lanes
        )

    def is_true(self, value: Code) -> Code:
        return self.builder.fcmp_unordered("!=", value, self.constant(0.0))

    def apply(self, op: str, *values: Code) -> Code:
        builder = self.builder
        if op in _ARITHMETIC:
            return getattr(builder, _ARITHMETIC[op])(*values)
        if op == "select":
            return builder.select(self.is_true(values[0]), *values[1:])
        if op == "ne":
            return builder.uitofp(builder.fcmp_unordered("!=", *values), self.type)
        if op in _COMPARISONS:
            return builder.uitofp(builder.fcmp_ordered(_COMPARISONS[op], *values), self.type)
        if op in ("exp", "fade") and self.width > 1:  # the library's would go lane by lane
            return self._exp(values[0]) if op == "exp" else self._fade(values[0])
        return self._call(_INTRINSICS.get(op, op), *values)

    def _call(self, name: str, *values: Code) -> Code:
        module = self.builder.module
        full = f"llvm.{name}.{f'v{self.width}' * (self.width > 1)}f64"
        kind = ir.FunctionType(self.type, [self.type] * len(values))
        return self.builder.call(
            module.globals.get(full) or ir.Function(module, kind, full), values
        )

    def _fade(self, x: Code) -> Code:
        """exp(x) to 1e-13 of its value, for x from −700 to 700: 2ᵏ × a short polynomial."""
        builder, number = self.builder, self.constant
        x = builder.select(builder.fcmp_ordered(">", number(-700.0), x), number(-700.0), x)
        rounded = self._call("fmuladd", x, number(1 / math.log(2)), number(_ROUNDER))
        rest = self._call(
            "fmuladd", builder.fsub(rounded, number(_ROUNDER)), number(-math.log(2)), x
        )
        square = builder.fmul(rest, rest)
        # The odd and even terms apart, so that neither waits for the other.
        even, odd = number(_SERIES[8]), number(_SERIES[9])
        for power in 6, 4, 2, 0:
            even = self._call("fmuladd", even, square, number(_SERIES[power]))
            odd = self._call("fmuladd", odd, square, number(_SERIES[power + 1]))
        series = builder.bitcast(self._call("fmuladd", odd, rest, even), self.of(LONG))
        exponent = builder.shl(builder.bitcast(rounded, self.of(LONG)), number(52, LONG))
        return builder.bitcast(builder.add(series, exponent), self.type)

    def _exp(self, x: Code) -> Code:
        """The square of exp(x / 2) overflows and underflows where exp does."""
        builder, most = self.builder, self.constant(400.0)
        half = builder.fmul(x, self.constant(0.5))
        root = self._fade(builder.select(builder.fcmp_ordered(">", half, most), most, half))
        return builder.fmul(root, root)
