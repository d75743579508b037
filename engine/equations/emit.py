"""This module writes a program's instructions in LLVM's intermediate language.

Memory is laid out as [vector, cell, lane]. A cell that all lanes share uses only the first lane of
the first vector. There are no branches, as each lane may take a different side of an `if`.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numpy.polynomial import Chebyshev, Polynomial

from reward_lab.engine.equations.graph import Locator, Node, Operation, Value
from reward_lab.engine.equations.lanes import WIDTH, LanePlan
from reward_lab.engine.equations.lower import Program
from reward_lab.engine.equations.memory import FAULT, SHARED_FAULT, Instruction

Code: TypeAlias = Any  # one of llvmlite's values, types or builders
DOUBLE, LONG, INT = ir.DoubleType(), ir.IntType(64), ir.IntType(32)

MAX_UNBROKEN_STEPS = 200  # LLVM's time grows with the square of the length of a basic block
FEW_CELLS = 4  # up to here, testing every cell of a table is quicker than going lane by lane

_ARITHMETIC = {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv", "fmod": "frem"}
_ORDERED_COMPARISONS = {"lt": "<", "le": "<=", "eq": "=="}  # these are false for a NaN
_INTRINSICS = {"abs": "fabs", "decay": "exp"}

# The constants of `Operations._vector_decay`.
_FRACTION_BITS = 52
_HEADROOM = 60  # 2ᵏ is built 2⁶⁰ times too large, so that it is never a subnormal number
_EXPONENT_BIAS = 1023 + _HEADROOM
_ROUNDER = 1.5 * 2**_FRACTION_BITS + _EXPONENT_BIAS  # x + this has round(x) + bias in its low bits
_LOWEST_ARGUMENT = -_EXPONENT_BIAS * math.log(2)  # about −751, where all the bits of 2ᵏ are 0
_HIGHEST_ARGUMENT = 400.0


def _exp_polynomial() -> list[float]:
    """Return the coefficients of exp(r) / 2⁶⁰ for |r| ≤ ln(2) / 2, from the constant upwards.

    The polynomial is 1 + r × g(r), so that exp(0) is exactly 1. g interpolates (exp(r) − 1) / r at
    the Chebyshev points. That is written as exp(r / 2) × sinh(r / 2) / (r / 2), to be defined at 0.
    """
    rest = Chebyshev.interpolate(
        lambda r: np.exp(r / 2) * np.sinc(r / 2j / np.pi).real, deg=8, domain=(-0.35, 0.35)
    )
    coefficients = [1.0, *np.array(rest.convert(kind=Polynomial).coef, float).tolist()]
    return [math.ldexp(coefficient, -_HEADROOM) for coefficient in coefficients]


_EXP_POLYNOMIAL = _exp_polynomial()


class Operations:
    """The graph's operations in LLVM, on one number or on a vector of them.

    No two of a learner's operations are fused, so that all of its forms round alike.
    """

    def __init__(self, builder: Code, width: int) -> None:
        self.builder, self.width = builder, width
        self.type = self.vector_of(DOUBLE)

    def vector_of(self, element: Code) -> Code:
        return ir.VectorType(element, self.width) if self.width > 1 else element

    def constant(self, value: float, element: Code = DOUBLE) -> Code:
        lanes = [value] * self.width if self.width > 1 else value
        return ir.Constant(self.vector_of(element), lanes)

    def broadcast(self, value: Code) -> Code:
        """Return a vector with this number in every lane, or a vector as it is."""
        if value.type == self.type:
            return value
        blank = ir.Constant(self.type, None)
        in_first_lane = self.builder.insert_element(blank, value, LONG(0))
        return self.builder.shuffle_vector(in_first_lane, blank, self.constant(0, INT))

    def split(self, vector: Code) -> list[Code]:
        """Return the value in each lane."""
        if self.width == 1:
            return [vector]
        return [self.builder.extract_element(vector, LONG(lane)) for lane in range(self.width)]

    def join(self, parts: Sequence[Code]) -> Code:
        """Return a vector of doubles, from one whole number or double for each lane."""
        vector, element = parts[0], parts[0].type
        if self.width > 1:
            vector = ir.Constant(self.vector_of(element), None)
            for lane, part in enumerate(parts):
                vector = self.builder.insert_element(vector, part, LONG(lane))
        return vector if element == DOUBLE else self.builder.sitofp(vector, self.type)

    def is_true(self, value: Code) -> Code:
        return self.builder.fcmp_unordered("!=", value, self.constant(0.0))

    def apply(self, op: Operation, *values: Code) -> Code:
        builder = self.builder
        if op in _ARITHMETIC:
            return getattr(builder, _ARITHMETIC[op])(*values)
        if op in _ORDERED_COMPARISONS:
            holds = builder.fcmp_ordered(_ORDERED_COMPARISONS[op], *values)
            return builder.uitofp(holds, self.type)
        match op:
            case "ne":
                return builder.uitofp(builder.fcmp_unordered("!=", *values), self.type)
            case "select":
                condition, yes, no = values
                return builder.select(self.is_true(condition), yes, no)
            case "max" | "min":
                left, right = values
                wins = builder.fcmp_ordered(">" if op == "max" else "<", left, right)
                is_nan = builder.fcmp_unordered("!=", left, left)
                return builder.select(builder.or_(wins, is_nan), left, right)
            case "logistic":
                return self._logistic(*values)
            case "erfc":
                return self.join([self._library_call(op, lane) for lane in self.split(*values)])
            # The C library's exp would go lane by lane.
            case "exp" if self.width > 1:
                return self._vector_exp(*values)
            case "decay" if self.width > 1:
                return self._vector_decay(*values)
        return self._intrinsic(_INTRINSICS.get(op, op), *values)

    def _intrinsic(self, name: str, *values: Code) -> Code:
        module = self.builder.module
        full_name = f"llvm.{name}.v{self.width}f64" if self.width > 1 else f"llvm.{name}.f64"
        signature = ir.FunctionType(self.type, [self.type] * len(values))
        function = module.globals.get(full_name) or ir.Function(module, signature, full_name)
        return self.builder.call(function, values)

    def _library_call(self, name: str, value: Code) -> Code:
        signature = ir.FunctionType(DOUBLE, [DOUBLE])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, [value])

    def _logistic(self, x: Code) -> Code:
        builder, one = self.builder, self.constant(1.0)
        small = self.apply("decay", builder.fmul(self.apply("abs", x), self.constant(-1.0)))
        top = builder.select(builder.fcmp_ordered("<", x, self.constant(0.0)), small, one)
        return builder.fdiv(top, builder.fadd(one, small))

    def _vector_decay(self, x: Code) -> Code:
        """Return exp(x) to 1e-13 of its value, for any x up to 400.

        This is the usual range reduction: with k = round(x / ln 2) and r = x − k ln 2,
        exp(x) = 2ᵏ × exp(r), and exp(r) is a short polynomial. The last step is a real
        multiplication, so the result underflows gradually to 0, as the C library's does.
        """
        builder, number = self.builder, self.constant

        def multiply_add(a: Code, b: Code, c: Code) -> Code:
            return self._intrinsic("fmuladd", a, b, c)

        lowest = number(_LOWEST_ARGUMENT)
        x = builder.select(builder.fcmp_ordered(">", lowest, x), lowest, x)
        rounded = multiply_add(x, number(1 / math.log(2)), number(_ROUNDER))
        k = builder.fsub(rounded, number(_ROUNDER))
        r = multiply_add(k, number(-math.log(2)), x)

        # Horner's rule runs on the even and the odd terms apart, so that neither waits.
        square = builder.fmul(r, r)
        even, odd = map(number, _EXP_POLYNOMIAL[-2:])
        for power in reversed(range(0, len(_EXP_POLYNOMIAL) - 2, 2)):
            even = multiply_add(even, square, number(_EXP_POLYNOMIAL[power]))
            odd = multiply_add(odd, square, number(_EXP_POLYNOMIAL[power + 1]))

        bits = builder.bitcast(rounded, self.vector_of(LONG))
        power_of_two = builder.bitcast(builder.shl(bits, number(_FRACTION_BITS, LONG)), self.type)
        return builder.fmul(multiply_add(odd, r, even), power_of_two)

    def _vector_exp(self, x: Code) -> Code:
        """Return the square of exp(x / 2), which overflows and underflows where exp(x) does."""
        builder, highest = self.builder, self.constant(_HIGHEST_ARGUMENT)
        half = builder.fmul(x, self.constant(0.5))
        half = builder.select(builder.fcmp_ordered(">", half, highest), highest, half)
        root = self._vector_decay(half)
        return builder.fmul(root, root)


class MemoryLayout(NamedTuple):
    """What the emitted code may assume about the row and the memory."""

    program: Program
    row: np.dtype[np.void]
    width: int  # of a vector, or 1 if there are no lanes
    cells: int  # for each lane: the program's memory, and then room for values in passing
    varying: set[Node | str]  # the nodes and the places that differ from lane to lane


class BlockArguments(NamedTuple):
    """What the loop over trials passes to `start` or `trial`. All are 64-bit integers."""

    row: Code  # the address of the first lane's row
    memory: Code  # the address of the memory
    lanes: Code  # how many are in use
    stride: Code  # the bytes from one agent's row to the next agent's


def field_offset(row: np.dtype[np.void], field: str) -> int:
    """Return where a field begins, in bytes from the start of its row."""
    assert row.fields
    return row.fields[field][1]


class Emitter:
    """A writer of the machine code of one block, `start` or `trial`, instruction by instruction."""

    def __init__(self, builder: Code, layout: MemoryLayout, arguments: BlockArguments) -> None:
        self.builder, self.layout, self.arguments = builder, layout, arguments
        self.first_vector = builder.inttoptr(arguments.memory, DOUBLE.as_pointer())
        self.shared_fault_cell = SHARED_FAULT if layout.width > 1 else FAULT
        # These three describe the lanes at hand: one outside the loops, and a vector within them.
        self.ops, self.memory, self.rows = (
            Operations(builder, 1),
            self.first_vector,
            [arguments.row],
        )
        self._values: dict[Node, Code] = {}

    def emit_block(self, plan: LanePlan) -> None:
        self._emit_steps(plan.shared, self.shared_fault_cell, {})
        for number, steps in enumerate(plan.loops):
            with self.for_each_vector():
                if number > 0:
                    for node, cell in plan.handed_on.items():
                        self._values[node] = self.builder.load(self.cell(LONG(cell)))
                self._emit_steps(steps, FAULT, plan.handed_on)

    @contextmanager
    def for_each_vector(self) -> Iterator[None]:
        """Put the code that is emitted inside this block into a loop over the vectors."""
        builder = self.builder
        vectors = builder.sdiv(builder.add(self.arguments.lanes, LONG(WIDTH - 1)), LONG(WIDTH))
        with cgutils.for_range(builder, vectors) as loop:
            self._enter_vector(loop.index)
            yield

    def _enter_vector(self, vector: Code) -> None:
        builder, arguments = self.builder, self.arguments
        self.ops = Operations(builder, WIDTH)
        start = builder.mul(vector, LONG(self.layout.cells * WIDTH))
        self.memory = builder.gep(self.first_vector, [start])
        first, last = builder.mul(vector, LONG(WIDTH)), builder.sub(arguments.lanes, LONG(1))
        self.rows = []
        for lane in range(WIDTH):
            agent = builder.add(first, LONG(lane))
            # Lanes beyond the last agent repeat it.
            agent = builder.select(builder.icmp_signed("<", agent, last), agent, last)
            self.rows.append(builder.add(arguments.row, builder.mul(agent, arguments.stride)))

    def _emit_steps(
        self, steps: Sequence[Instruction], fault_cell: int, handed_on: Mapping[Node, int]
    ) -> None:
        for first in range(0, len(steps), MAX_UNBROKEN_STEPS):
            if first:
                self._break_basic_block()
            failed = None
            for step in steps[first : first + MAX_UNBROKEN_STEPS]:
                if isinstance(step, Node):
                    self._values[step] = self._compute(step)
                    if step in handed_on:
                        self.builder.store(self._values[step], self.cell(LONG(handed_on[step])))
                elif step.kind == "fail":
                    fails = self.ops.is_true(self._value(step.value))
                    failed = fails if failed is None else self.builder.or_(failed, fails)
                elif step.kind == "store":
                    self._store(step.place, step.offset, self._value(step.value))
                else:
                    self.write_field(step.field, self._value(step.value))
            if failed is not None:
                self.record_fault(failed, fault_cell)

    def _break_basic_block(self) -> None:
        """Emit a branch that is never taken, and that LLVM cannot see through."""
        builder, signature = self.builder, ir.FunctionType(LONG, [LONG])

        def opaque_copy(value: Code) -> Code:
            return builder.asm(signature, "", "=r,0,~{memory}", [value], side_effect=True)

        zero = opaque_copy(LONG(0))
        with builder.if_then(builder.icmp_signed("<", zero, LONG(0)), likely=False):
            opaque_copy(zero)

    def record_fault(self, failed: Code, fault_cell: int) -> None:
        """Add 1 to the fault cell in each lane that failed. A masked store would be slower."""
        builder, cell = self.builder, self.cell(LONG(fault_cell))
        builder.store(builder.fadd(builder.load(cell), builder.uitofp(failed, self.ops.type)), cell)

    def _value(self, value: Value) -> Code:
        if isinstance(value, Node):
            return self.ops.broadcast(self._values[value])
        return self.ops.constant(value)

    def _compute(self, step: Node) -> Code:
        if step.op == "field":
            return self.read_field(step.locator)
        if step.op == "load":
            return self._load(step.locator.name, *step.arguments)
        return self.ops.apply(step.op, *map(self._value, step.arguments))

    def _load(self, place: str, index: Value) -> Code:
        builder = self.builder
        if index not in self.layout.varying:
            return builder.load(self._cell_of_all_lanes(place, index))
        if not self._has_few_cells(place):
            return self.gather(LONG(self.layout.program.places[place].first), self._value(index))
        value = self.ops.constant(0.0)
        for is_indexed, cell in self._each_cell(place, index):
            value = builder.select(is_indexed, builder.load(cell), value)
        return value

    def _store(self, place: str, index: Value, value: Code) -> None:
        builder = self.builder
        if index not in self.layout.varying:
            builder.store(value, self._cell_of_all_lanes(place, index))
        elif self._has_few_cells(place):
            for is_indexed, cell in self._each_cell(place, index):
                builder.store(builder.select(is_indexed, value, builder.load(cell)), cell)
        else:
            self.scatter(LONG(self.layout.program.places[place].first), self._value(index), value)

    def cell(self, number: Code) -> Code:
        """Return a pointer to a cell of the lanes at hand."""
        offset = self.builder.mul(number, LONG(self.layout.width))
        first_lane = self.builder.gep(self.memory, [offset])
        return self.builder.bitcast(first_lane, self.ops.type.as_pointer())

    def _cell_of_all_lanes(self, place: str, index: Value) -> Code:
        """Return a pointer to the cell at an index that is the same in every lane."""
        first = self.layout.program.places[place].first
        if isinstance(index, Node):
            offset = self.builder.fptosi(self._values[index], LONG)
            return self.cell(self.builder.add(offset, LONG(first)))
        return self.cell(LONG(first + int(index)))

    def _has_few_cells(self, place: str) -> bool:
        return math.prod(self.layout.program.places[place].shape) <= FEW_CELLS

    def _each_cell(self, place: str, index: Value) -> list[tuple[Code, Code]]:
        """Return, for each cell of the place, which lanes index it and a pointer to it."""
        cells, indices = self.layout.program.places[place].cells, self._value(index)
        pairs = []
        for number, cell in enumerate(range(cells.start, cells.stop)):
            is_indexed = self.builder.fcmp_ordered("==", indices, self.ops.constant(float(number)))
            pairs.append((is_indexed, self.cell(LONG(cell))))
        return pairs

    def gather(self, first_cell: Code, index: Code) -> Code:
        """Load from a table lane by lane, as each lane has an index of its own."""
        pointers = self._lane_pointers(first_cell, index)
        return self.ops.join([self.builder.load(pointer) for pointer in pointers])

    def scatter(self, first_cell: Code, index: Code, value: Code) -> None:
        """Store to a table lane by lane, as each lane has an index of its own."""
        pointers = self._lane_pointers(first_cell, index)
        for pointer, part in zip(pointers, self.ops.split(value), strict=True):
            self.builder.store(part, pointer)

    def _lane_pointers(self, first_cell: Code, index: Code) -> list[Code]:
        builder, width = self.builder, LONG(self.layout.width)
        offsets = self.ops.split(builder.fptosi(index, self.ops.vector_of(LONG)))
        pointers = []
        for lane, offset in enumerate(offsets):
            table = builder.add(builder.mul(first_cell, width), LONG(lane))
            place = builder.add(table, builder.mul(offset, width))
            pointers.append(builder.gep(self.memory, [place]))
        return pointers

    def read_field(self, field: Locator) -> Code:
        return self.ops.join([self.builder.load(pointer) for pointer in self._in_each_row(field)])

    def write_field(self, field: Locator, value: Code) -> None:
        pointers = self._in_each_row(field)
        element = pointers[0].type.pointee
        if element != DOUBLE:
            value = self.builder.fptosi(value, self.ops.vector_of(element))
        for pointer, part in zip(pointers, self.ops.split(value), strict=True):
            self.builder.store(part, pointer)

    def _in_each_row(self, field: Locator) -> list[Code]:
        """Return a pointer to the field in each lane's row."""
        builder, dtype = self.builder, self.layout.row[field.name].base
        element = DOUBLE if dtype.kind == "f" else ir.IntType(8 * dtype.itemsize)
        offset = LONG(field_offset(self.layout.row, field.name) + field.number * dtype.itemsize)
        return [
            builder.inttoptr(builder.add(row, offset), element.as_pointer()) for row in self.rows
        ]
