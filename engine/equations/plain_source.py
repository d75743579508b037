"""This module writes a program as Python functions, on single numbers or on NumPy arrays.

The source holds only numbers and names of its own, and none of a user's text. About half of a
program's instructions only test for faults, so on single numbers those get Python's quickest forms.
"""

import functools
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from reward_lab.engine.equations.expressions import MAX_TABLE_CELLS
from reward_lab.engine.equations.formulas import ARRAY_OPERATIONS
from reward_lab.engine.equations.graph import (
    COMPARISONS,
    OPERATIONS,
    Locator,
    Node,
    Operation,
    Value,
    is_index,
)
from reward_lab.engine.equations.lower import Program
from reward_lab.engine.equations.memory import FAULT, Effect, Instruction

_SIGNS = {"add": "+", "sub": "-", "mul": "*", "lt": "<", "le": "<=", "eq": "==", "ne": "!="}
_INFIX = {op: f"{{0}} {sign} {{1}}" for op, sign in _SIGNS.items()}
_MAX_BRACKETS = 40  # in one expression, as Python's parser has a limit on nesting


class PlainProgram(NamedTuple):
    """`start` and `trial` as Python functions of the row and the memory."""

    start: Callable[..., None]
    trial: Callable[..., None]
    fields: list[Locator]  # what each item of the row is
    written: list[Locator]  # the fields that `trial` changes


@functools.lru_cache(maxsize=64)
def as_python(program: Program, on_arrays: bool = False) -> PlainProgram:
    steps = (*program.start, *program.trial)
    read = [step.locator for step in steps if isinstance(step, Node) and step.op == "field"]
    written = [step.field for step in steps if isinstance(step, Effect) and step.kind == "put"]
    fields = list(dict.fromkeys([*read, *written]))
    writer = (_ArrayWriter if on_arrays else _NumberWriter)(program, fields)
    for name, block in ("start", program.start), ("trial", program.trial):
        lines = [f"def {name}(row, cell, agents=None):", *writer.lines(block), "pass"]
        exec("\n    ".join(lines), writer.namespace)
    return PlainProgram(writer.namespace["start"], writer.namespace["trial"], fields, written)


class _Code(NamedTuple):
    """How one instruction is written. The template numbers its `numbers`, and then its `truths`."""

    template: str
    numbers: Sequence[Value] = ()
    truths: Sequence[Value] = ()  # of these, it matters only whether they are 0


class _Writer:
    """A writer of one program's lines. A subclass says how each kind of instruction looks."""

    TEMPLATES: Mapping[str, str]  # any other operation is a call of its function
    FUNCTIONS: Mapping[Operation, Callable[..., Any]]

    def __init__(self, program: Program, fields: list[Locator]) -> None:
        self.program, self.fields = program, fields
        self.namespace: dict[str, Any] = {"inf": math.inf, "nan": math.nan}
        self.namespace.update(self.FUNCTIONS.items())

    def lines(self, steps: Sequence[Instruction]) -> list[str]:
        """Return a block's statements. A value that is used once is written where it is used."""
        codes, uses = self._codes(steps)
        texts: dict[Node, str] = {}
        lines = []
        for step, code in codes:
            arguments = (*code.numbers, *code.truths)
            text = code.template.format(
                *(texts[x] if isinstance(x, Node) else f"({x!r})" for x in arguments)
            )
            if isinstance(step, Effect):
                lines.append(text)
            elif uses[step] == 1 and step.op in OPERATIONS and text.count("(") < _MAX_BRACKETS:
                texts[step] = f"({text})"  # quicker, and skipped where a select does not take it
            else:
                texts[step] = f"v{len(texts)}"
                lines.append(f"{texts[step]} = {text}")
        return lines

    def _codes(
        self, steps: Sequence[Instruction]
    ) -> tuple[list[tuple[Instruction, _Code]], Counter[Value]]:
        """Return the code of each instruction that is needed, and how often each value is used.

        It goes backwards, as a value's uses decide whether it must be a number.
        """
        codes: list[tuple[Instruction, _Code]] = []
        uses: Counter[Value] = Counter()
        numbers: set[Value] = set()
        tested: set[Value] = set()
        for step in reversed(steps):
            if isinstance(step, Node):
                if step not in uses:
                    continue
                code = self.value(step, is_number=step in numbers)
            elif step.kind == "fail":
                if step.value in tested:
                    continue
                tested.add(step.value)
                code = self.failure(step.value)
            else:
                code = self._assignment(step)
            numbers.update(code.numbers)
            for place, argument in enumerate((*code.numbers, *code.truths)):
                uses[argument] += code.template.count(f"{{{place}}}")
            codes.append((step, code))
        return codes[::-1], uses

    def _assignment(self, step: Effect) -> _Code:
        if step.kind == "put":
            return _Code(f"row[{self.fields.index(step.field)}] = {{0}}", [step.value])
        target, indices, _ = self._cell(step.place, step.offset)
        return _Code(f"{target} = {{{len(indices)}}}", [*indices, step.value])

    def _cell(self, place: str, index: Value) -> _Code:
        first = self.program.places[place].first
        if isinstance(index, Node):
            return self.cell_at(first, index)
        return _Code(f"cell[{first + int(index)}]")

    def value(self, step: Node, is_number: bool) -> _Code:
        """Return a node's code. Unless `is_number`, it may give any value of the same truth."""
        if step.op == "field":
            return _Code(f"row[{self.fields.index(step.locator)}]")
        if step.op == "load":
            return self._cell(step.locator.name, *step.arguments)
        places = ", ".join(f"{{{place}}}" for place in range(len(step.arguments)))
        template = self.TEMPLATES.get(step.op, f"{step.op}({places})")
        return _Code(template, step.arguments)

    def cell_at(self, first: int, index: Node) -> _Code:
        """Return the code of the cell that lies `index` places after the first."""
        raise NotImplementedError

    def failure(self, condition: Value) -> _Code:
        raise NotImplementedError


class _ArrayWriter(_Writer):
    """Every value is an array, with a cell for each agent."""

    TEMPLATES = _INFIX
    FUNCTIONS = ARRAY_OPERATIONS

    def value(self, step: Node, is_number: bool) -> _Code:
        if step.op == "select":
            condition, *sides = step.arguments
            return _Code("select({2}, {0}, {1})", sides, [condition])
        code = super().value(step, is_number)
        if step.op in ("field", "load"):  # a later store must not change it
            return code._replace(template=f"{code.template}.copy()")
        if step.op in COMPARISONS and is_number:  # in NumPy, True + True is just True
            return code._replace(template=f"({code.template}).astype(float)")
        return code

    def cell_at(self, first: int, index: Node) -> _Code:
        return _Code(f"cell[{first} + {{0}}.astype(int), agents]", [index])

    def failure(self, condition: Value) -> _Code:
        return _Code(f"cell[{FAULT}] += {{0}} != 0", truths=[condition])


class _NumberWriter(_Writer):
    """Every value is one float, or a bool where only its truth is used."""

    TEMPLATES = {  # noqa: RUF012
        **_INFIX,
        "div": "{0} / {1} if {1} else div({0}, {1})",
        "floor": "{0} // 1",
        "max": "{0} if {1} < {0} or {0} != {0} else {1}",
        "min": "{0} if {0} < {1} or {0} != {0} else {1}",
    }
    FUNCTIONS = OPERATIONS

    def __init__(self, program: Program, fields: list[Locator]) -> None:
        super().__init__(program, fields)
        self.namespace["whole"] = math.floor  # on a whole number, it is int, but quicker

    def value(self, step: Node, is_number: bool) -> _Code:
        test = self._test(step)
        if test and is_number:
            return test._replace(template=f"1.0 if {test.template} else 0.0")
        if test:
            return test
        if step.op != "select":
            return super().value(step, is_number)
        condition, yes, no = step.arguments
        if is_number:
            return _Code("{0} if {2} else {1}", [yes, no], [condition])
        if no in (0, condition):
            return _Code("{0} and {1}", truths=[condition, yes])
        if yes in (1, condition):
            return _Code("{0} or {1}", truths=[condition, no])
        return _Code("{1} if {0} else {2}", truths=step.arguments)

    def _test(self, step: Node) -> _Code | None:
        """Return the code of a comparison or of an index's check, or None for any other node."""
        if step.op in ("eq", "ne") and step.arguments[1] == 0:
            return _Code("not {0}" if step.op == "eq" else "{0}", truths=step.arguments[:1])
        if step.op in COMPARISONS:
            return _Code(_INFIX[step.op], step.arguments)
        if checked := _index_check(step):
            index, size = checked
            self.namespace[f"indices{size}"] = _indices(size)
            return _Code(f"{{0}} in indices{size}", [index])
        return None

    def cell_at(self, first: int, index: Node) -> _Code:
        # The cells of one row are at i, i + 1, …, and whole numbers are quicker to add.
        match index:
            case Node(op="add", arguments=(Node() as start, float(step))) if step % 1 == 0:
                first, index = first + int(step), start
        return _Code(f"cell[{first} + whole({{0}})]", [index])

    def failure(self, condition: Value) -> _Code:
        return _Code(f"if {{0}}: cell[{FAULT}] = 1.0", truths=[condition])


def _index_check(step: Node) -> tuple[Node, int] | None:
    """Return the index and the size, if the node is `is_index` of them and the size is known."""
    match step.arguments:
        case (Node(arguments=(_, Node(op="lt", arguments=(Node() as index, float(size))), _)), *_):
            if size <= MAX_TABLE_CELLS and size % 1 == 0 and step is is_index(index, size):
                return index, int(size)
    return None


@functools.cache
def _indices(size: int) -> frozenset[float]:
    return frozenset(map(float, range(size)))
