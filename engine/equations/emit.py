"""A program's instructions in LLVM.

Lanes hold parameter sets, in a likelihood, or agents, in a crowd. What all lanes share is
computed once for the trial, and the rest in a loop over vectors. Memory is [vector, cell, lane],
and a shared cell uses only the first lane of the first vector.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from reward_lab.engine.equations.graph import Node, Value
from reward_lab.engine.equations.lanes import WIDTH, Plan, varying, width_of
from reward_lab.engine.equations.lower import FAULT, SHARED_FAULT, Form, Instruction, Program
from reward_lab.engine.equations.vectors import DOUBLE, LONG, Code, Operations

STRETCH = 200  # instructions: LLVM's time grows with the square of an unbroken run's length
FEW_CELLS = 4  # up to here, looking at every cell is quicker than going lane by lane


class Addresses(NamedTuple):
    row: Code
    memory: Code
    lanes: Code  # how many are in use
    stride: Code  # bytes from one agent's row to the next's


def offset_of(row: np.dtype[np.void], field: str) -> int:
    assert row.fields
    return row.fields[field][1]


class Emitter:
    def __init__(
        self, builder: Code, program: Program, form: Form, row: np.dtype[np.void], at: Addresses
    ) -> None:
        self.builder, self.program, self.row, self.at = builder, program, row, at
        self.width, self.varying = width_of(form), varying(program, form)
        self.values: dict[Node, Code] = {}
        self.ops, self.rows = Operations(builder, 1), [at.row]
        self.memory = self.first_memory = builder.inttoptr(at.memory, DOUBLE.as_pointer())

    def block(self, plan: Plan, cells: int) -> None:
        """`cells` is the size of one vector's memory."""
        builder, at = self.builder, self.at
        self._steps(plan.shared, SHARED_FAULT if self.width > 1 else FAULT)
        vectors = builder.sdiv(builder.add(at.lanes, LONG(WIDTH - 1)), LONG(WIDTH))
        for steps in plan.loops:
            with cgutils.for_range(builder, vectors) as loop:
                self._enter(loop.index, cells)
                for node, cell in plan.handed_on.items() if steps is not plan.loops[0] else ():
                    self.values[node] = builder.load(self._cell(LONG(cell)))
                self._steps(steps, FAULT, plan.handed_on)

    def _enter(self, vector: Code, cells: int) -> None:
        builder, at = self.builder, self.at
        self.ops = Operations(builder, WIDTH)
        self.memory = builder.gep(self.first_memory, [builder.mul(vector, LONG(cells * WIDTH))])
        first, last = builder.mul(vector, LONG(WIDTH)), builder.sub(at.lanes, LONG(1))
        # Lanes past the last agent repeat it.
        agents = [builder.add(first, LONG(lane)) for lane in range(WIDTH)]
        agents = [builder.select(builder.icmp_signed("<", a, last), a, last) for a in agents]
        self.rows = [builder.add(at.row, builder.mul(agent, at.stride)) for agent in agents]

    def _steps(
        self, steps: Sequence[Instruction], fault: int, kept: Mapping[Node, int] = {}
    ) -> None:
        builder, ops, failed = self.builder, self.ops, None
        for number, step in enumerate(steps, 1):
            if number % STRETCH == 0:
                self._report(failed, fault)
                self._break()
                failed = None
            if isinstance(step, Node):
                self.values[step] = self._computed(step)
                if step in kept:
                    builder.store(self.values[step], self._cell(LONG(kept[step])))
            elif step.kind == "fail":
                fails = ops.is_true(self._value(step.value))
                failed = fails if failed is None else builder.or_(failed, fails)
            elif step.kind == "store":
                self._store(step.place, step.at, self._value(step.value))
            else:
                self._put(step.place, step.at, self._value(step.value))
        self._report(failed, fault)

    def _report(self, failed: Code, fault: int) -> None:
        if failed is not None:  # by adding, as a masked store is slow
            cell, ones = self._cell(LONG(fault)), self.builder.uitofp(failed, self.ops.type)
            self.builder.store(self.builder.fadd(self.builder.load(cell), ones), cell)

    def _break(self) -> None:
        """A branch that is never taken, and that LLVM cannot see through."""
        builder, kind = self.builder, ir.FunctionType(LONG, [LONG])
        zero = builder.asm(kind, "", "=r,0,~{memory}", [LONG(0)], side_effect=True)
        with builder.if_then(builder.icmp_signed("<", zero, LONG(0)), likely=False):
            builder.asm(kind, "", "=r,0,~{memory}", [zero], side_effect=True)

    def _value(self, value: Value) -> Code:
        is_node = isinstance(value, Node)
        return self.ops.spread(self.values[value]) if is_node else self.ops.constant(value)  # type: ignore[index,arg-type]

    def _computed(self, step: Node) -> Code:
        if step.op == "field":
            return self._gathered([self._read(row, *step.detail) for row in self.rows])
        if step.op == "load":
            return self._load(step.detail[0], step.arguments[0])
        return self.ops.apply(step.op, *map(self._value, step.arguments))

    def _load(self, place: str, index: Value) -> Code:
        if index not in self.varying:
            return self.builder.load(self._shared_cell(place, index))
        if cells := self._few_cells(place, index):
            value = self.ops.constant(0.0)
            for is_here, cell in cells:
                value = self.builder.select(is_here, self.builder.load(cell), value)
            return value
        return self._gathered([self.builder.load(cell) for cell in self._own_cells(place, index)])

    def _store(self, place: str, index: Value, value: Code) -> None:
        builder = self.builder
        if index not in self.varying:
            builder.store(value, self._shared_cell(place, index))
        elif cells := self._few_cells(place, index):
            for is_here, cell in cells:
                builder.store(builder.select(is_here, value, builder.load(cell)), cell)
        else:
            for cell, part in zip(self._own_cells(place, index), self._lanes(value), strict=True):
                builder.store(part, cell)

    def _shared_cell(self, place: str, index: Value) -> Code:
        whole = (
            self.builder.fptosi(self.values[index], LONG)
            if isinstance(index, Node)
            else LONG(int(index))
        )
        return self._cell(self.builder.add(whole, LONG(self.program.places[place].first)))

    def _few_cells(self, place: str, index: Value) -> list[tuple[Code, Code]]:
        cells, ops = self.program.places[place].cells, self.ops
        numbers = range(count if (count := cells.stop - cells.start) <= FEW_CELLS else 0)
        return [
            (
                self.builder.fcmp_ordered("==", self._value(index), ops.constant(float(number))),
                self._cell(LONG(cells.start + number)),
            )
            for number in numbers
        ]

    def _own_cells(self, place: str, index: Value) -> list[Code]:
        builder, first = self.builder, self.program.places[place].first
        wholes = self._lanes(builder.fptosi(self._value(index), self.ops.of(LONG)))
        return [
            builder.gep(self.memory, [self._moved(LONG(first * WIDTH + lane), whole, WIDTH)])
            for lane, whole in enumerate(wholes)
        ]

    def _cell(self, number: Code) -> Code:
        cell = self.builder.gep(self.memory, [self.builder.mul(number, LONG(self.width))])
        return self.builder.bitcast(cell, self.ops.type.as_pointer())

    def _moved(self, address: Code, steps: Code, size: int) -> Code:
        return self.builder.add(address, self.builder.mul(steps, LONG(size)))

    def _field(self, row: Code, name: str, cell: int) -> Code:
        kind, offset = self.row[name], offset_of(self.row, name)
        size = kind.base.itemsize
        element = DOUBLE if kind.base.kind == "f" else ir.IntType(8 * size)
        address = self.builder.add(row, LONG(offset + cell * size))
        return self.builder.inttoptr(address, element.as_pointer())

    def _read(self, row: Code, name: str, cell: int) -> Code:
        return self.builder.load(self._field(row, name, cell))

    def _put(self, name: str, cell: Value, value: Code) -> None:
        assert not isinstance(cell, Node)
        fields = [self._field(row, name, int(cell)) for row in self.rows]
        if (element := fields[0].type.pointee) != DOUBLE:
            value = self.builder.fptosi(value, self.ops.of(element))
        for field, part in zip(fields, self._lanes(value), strict=True):
            self.builder.store(part, field)

    def _lanes(self, value: Code) -> list[Code]:
        if self.ops.width == 1:
            return [value]
        return [self.builder.extract_element(value, LONG(lane)) for lane in range(WIDTH)]

    def _gathered(self, parts: Sequence[Code]) -> Code:
        """Numbers of any type, one for each lane, as doubles."""
        value = parts[0]
        if len(parts) > 1:
            value = ir.Constant(self.ops.of(value.type), None)
            for lane, part in enumerate(parts):
                value = self.builder.insert_element(value, part, LONG(lane))
        return value if parts[0].type == DOUBLE else self.builder.sitofp(value, self.ops.type)
