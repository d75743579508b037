"""This module compiles a very large program in a fixed time, as bytecode and a small interpreter.

LLVM would take half a minute over the largest learner that the limits allow. Such a program has
tens of thousands of instructions, but only a few dozen kinds of them. So the instructions become
rows of a constant table, and only one case for each kind is compiled. The cases use the same
vector operations as `Emitter`, so the results are the same to the last bit.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.emit import DOUBLE, INT, LONG, Code, Emitter
from reward_lab.engine.equations.graph import Locator, Node, Operation, Value
from reward_lab.engine.equations.lanes import WIDTH, LanePlan
from reward_lab.engine.equations.lower import Program
from reward_lab.engine.equations.memory import FAULT, Instruction

# LLVM's time is counted in plain steps, such as an addition. It compiles about 6,000 a second.
MAX_COMPILED_STEPS = 14_000
_COST_ON_ONE_NUMBER = {"exp": 4, "decay": 4, "logistic": 10, "log": 4, "pow": 4, "max": 3, "min": 3}
_COST_ON_A_VECTOR = {
    "exp": 40,
    "decay": 35,
    "logistic": 45,
    "log": 25,
    "pow": 25,
    "fmod": 25,
    "erfc": 25,
    "max": 3,
    "min": 3,
}
_COST_OF_INDEXING = 5  # for each lane, at an unknown index

# An operand is in the table of constants, in a cell that all lanes share, or in each lane's cell.
OperandKind: TypeAlias = Literal["constant", "shared", "own"]
Action: TypeAlias = Operation | Literal["copy", "store", "put", "fail"]


class Opcode(NamedTuple):
    """A kind of instruction, which is one case of the interpreter."""

    action: Action  # "load" and "store" have an unknown index, and "copy" does the others
    operands: tuple[OperandKind, ...]
    field: Locator | None = None


class Bytecode(NamedTuple):
    """One instruction, as a row of the table."""

    opcode: int
    result: int = 0  # the cell that receives the value
    table: int = 0  # the first cell of the table that is indexed
    # Each of these is a cell, or a position in the table of constants.
    first_operand: int = 0
    second_operand: int = 0
    third_operand: int = 0


def is_too_large_to_compile(plans: Sequence[LanePlan]) -> bool:
    """Return whether LLVM would take more than about two seconds over these blocks."""
    cost = 0
    for plan in plans:
        cost += sum(_compiling_cost(step, width=1) for step in plan.shared)
        cost += sum(_compiling_cost(step, WIDTH) for loop in plan.loops for step in loop)
    return cost > MAX_COMPILED_STEPS


def _compiling_cost(step: Instruction, width: int) -> int:
    if isinstance(step, Node) and step.op != "load":
        costs = _COST_ON_A_VECTOR if width > 1 else _COST_ON_ONE_NUMBER
        return costs.get(step.op, 1)
    index = step.arguments[0]
    return _COST_OF_INDEXING * width if isinstance(index, Node) else 1


def allocate_registers(plan: LanePlan, first_free_cell: int) -> dict[Node, int]:
    """Give each node a cell to hold its value, and reuse the cell after the value's last use.

    This is linear-scan allocation, with as many registers as are needed.
    """
    registers: dict[Node, int] = {}
    free: list[int] = []
    next_cell = first_free_cell
    sections = [plan.shared, *plan.loops]
    last_use = {value: step for steps in sections for step in steps for value in step.arguments}
    for steps in sections:
        # A shared value is needed again by every vector, so a loop frees only its own values.
        own: set[Value] = set()
        for step in steps:
            for value in step.arguments:
                if isinstance(value, Node) and value in own and last_use[value] is step:
                    own.remove(value)
                    free.append(registers[value])
            if isinstance(step, Node):
                if not free:
                    free.append(next_cell)
                    next_cell += 1
                registers[step] = free.pop()
                own.add(step)
    return registers


class _Assembler:
    """The bytecode of one list of steps, with the opcodes and the constants that it refers to."""

    def __init__(
        self, program: Program, steps: Sequence[Instruction], registers: Mapping[Node, int]
    ) -> None:
        self._program, self._registers = program, registers
        self._own = {step for step in steps if isinstance(step, Node)}
        self.opcodes: dict[Opcode, int] = {}
        self.constants: list[float] = []
        self.bytecode: list[Bytecode] = []
        for step in steps:
            self._assemble(step)

    def _assemble(self, step: Instruction) -> None:
        operands = list(map(self._operand, step.arguments))
        if isinstance(step, Node):
            result = self._registers[step]
            if step.op == "field":
                self._add("field", [], result, field=step.locator)
            elif step.op != "load":
                self._add(step.op, operands, result)
            else:
                first, (index,) = self._program.places[step.locator.name].first, step.arguments
                if isinstance(index, Node):
                    self._add("load", operands, result, table=first)
                else:
                    self._add("copy", [("own", first + int(index))], result)
            return
        _, value = operands
        if step.kind == "fail":
            self._add("fail", [value])
        elif step.kind == "put":
            self._add("put", [value], field=step.field)
        elif isinstance(step.offset, Node):
            self._add("store", operands, table=self._program.places[step.place].first)
        else:
            self._add("copy", [value], self._program.places[step.place].first + int(step.offset))

    def _operand(self, value: Value) -> tuple[OperandKind, int]:
        if isinstance(value, Node):
            return "own" if value in self._own else "shared", self._registers[value]
        self.constants.append(value)
        return "constant", len(self.constants) - 1

    def _add(
        self,
        action: Action,
        operands: Sequence[tuple[OperandKind, int]],
        result: int = 0,
        table: int = 0,
        field: Locator | None = None,
    ) -> None:
        opcode = Opcode(action, tuple(kind for kind, _ in operands), field)
        number = self.opcodes.setdefault(opcode, len(self.opcodes))
        self.bytecode.append(Bytecode(number, result, table, *(place for _, place in operands)))


class InterpreterEmitter(Emitter):
    """A writer of one block as tables of bytecode, each with a loop that interprets it."""

    def emit_block(self, plan: LanePlan) -> None:
        registers = allocate_registers(plan, self.layout.program.size)
        self._interpret(plan.shared, registers, self.shared_fault_cell, nullcontext)
        # Each instruction runs on all the vectors, so that it is decoded only once.
        for steps in plan.loops:
            self._interpret(steps, registers, FAULT, self.for_each_vector)

    def _interpret(
        self,
        steps: Sequence[Instruction],
        registers: Mapping[Node, int],
        fault_cell: int,
        for_each_vector: Callable[[], AbstractContextManager[None]],
    ) -> None:
        if not steps:
            return
        builder, assembled = self.builder, _Assembler(self.layout.program, steps, registers)
        bytecode = self._constant_array(np.array(assembled.bytecode, np.int32), INT)
        self._constants = self._constant_array(np.array(assembled.constants, float), DOUBLE)
        with cgutils.for_range(builder, LONG(len(steps))) as loop:
            row = builder.gep(bytecode, [builder.mul(loop.index, LONG(len(Bytecode._fields)))])
            items = (
                builder.load(builder.gep(row, [LONG(n)])) for n in range(len(Bytecode._fields))
            )
            opcode_number, result, table, *operands = (builder.zext(item, LONG) for item in items)
            done = builder.append_basic_block()
            switch = builder.switch(opcode_number, done)
            for opcode, number in assembled.opcodes.items():
                case = builder.append_basic_block()
                switch.add_case(LONG(number), case)
                builder.position_at_end(case)
                with for_each_vector():
                    values = list(map(self._read_operand, opcode.operands, operands))
                    self._emit_case(opcode, values, result, table, fault_cell)
                builder.branch(done)
            builder.position_at_end(done)

    def _constant_array(self, values: Array, element: Code) -> Code:
        """Embed an array in the machine code, and return a pointer to its first element."""
        module, content = self.builder.module, cgutils.make_bytearray(values.tobytes())
        array = cgutils.global_constant(module, module.get_unique_name("table"), content)
        array.align = values.itemsize
        return self.builder.bitcast(array, ir.PointerType(element))

    def _read_operand(self, kind: OperandKind, place: Code) -> Code:
        builder = self.builder
        if kind == "own":
            return builder.load(self.cell(place))
        if kind == "shared":
            pointer = builder.gep(self.first_vector, [builder.mul(place, LONG(self.layout.width))])
        else:
            pointer = builder.gep(self._constants, [place])
        return self.ops.broadcast(builder.load(pointer))

    def _emit_case(
        self, opcode: Opcode, values: list[Code], result: Code, table: Code, fault_cell: int
    ) -> None:
        store = self.builder.store
        match opcode.action:
            case "fail":
                self.record_fault(self.ops.is_true(*values), fault_cell)
            case "store":
                self.scatter(table, *values)
            case "load":
                store(self.gather(table, *values), self.cell(result))
            case "put":
                assert opcode.field
                self.write_field(opcode.field, *values)
            case "field":
                assert opcode.field
                store(self.read_field(opcode.field), self.cell(result))
            case "copy":
                store(values[0], self.cell(result))
            case operation:
                store(self.ops.apply(operation, *values), self.cell(result))
