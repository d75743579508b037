"""This module runs a program as plain Python, for jobs too small to repay loading numba.

The source that it writes holds only numbers and names of its own, and none of the learner's text.
"""

import functools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.graph import COMPARISONS, OPERATIONS, Locator, Node, Value
from reward_lab.engine.equations.lower import Program
from reward_lab.engine.equations.memory import FAULT, Effect, Instruction

# The other operations are calls of their functions in OPERATIONS.
_TEMPLATES = {
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "div": "{0} / {1} if {1} else div({0}, {1})",
    "floor": "{0} // 1",
    "max": "{0} if {1} < {0} or {0} != {0} else {1}",
    "min": "{0} if {0} < {1} or {0} != {0} else {1}",
    "lt": "{0} < {1}",
    "le": "{0} <= {1}",
    "eq": "{0} == {1}",
    "ne": "{0} != {1}",
    "select": "{1} if {0} else {2}",
}
_REPEATS_ARGUMENTS = ("div", "max", "min")
_MAX_BRACKETS = 40  # in one expression, as Python's parser has a limit on nesting


class PlainProgram(NamedTuple):
    """`start` and `trial` as Python functions of the row and the memory, which are both lists."""

    start: Callable[[list[float], list[float]], None]
    trial: Callable[[list[float], list[float]], None]
    fields: list[Locator]  # what each item of the row is
    written: list[Locator]  # the fields that `trial` changes


@functools.lru_cache(maxsize=64)
def as_python(program: Program) -> PlainProgram:
    steps = (*program.start, *program.trial)
    read = [step.locator for step in steps if isinstance(step, Node) and step.op == "field"]
    written = [step.field for step in steps if isinstance(step, Effect) and step.kind == "put"]
    fields = list(dict.fromkeys([*read, *written]))
    namespace: dict[str, Any] = {"inf": math.inf, "nan": math.nan}
    namespace.update(OPERATIONS.items())
    for name, block in ("start", program.start), ("trial", program.trial):
        lines = [f"def {name}(row, cell):", *_source_lines(program, block, fields), "pass"]
        exec("\n    ".join(lines), namespace)
    return PlainProgram(namespace["start"], namespace["trial"], fields, written)


def _source_lines(
    program: Program, steps: Sequence[Instruction], fields: list[Locator]
) -> list[str]:
    uses = Counter(argument for step in steps for argument in step.arguments)
    used_as_number: set[Value] = set()
    for step in steps:
        if isinstance(step, Effect):
            if step.kind != "fail":
                used_as_number.update(step.arguments)
        elif step.op == "select":
            used_as_number.update(step.arguments[1:])
        else:
            used_as_number.update(step.arguments)
            if step.op in _REPEATS_ARGUMENTS:
                uses.update(step.arguments)
    texts: dict[Node, str] = {}

    def text(value: Value) -> str:
        return texts[value] if isinstance(value, Node) else f"({value!r})"

    def cell(place: str, index: Value) -> str:
        first = program.places[place].first
        if isinstance(index, Node):
            return f"cell[{first} + int({text(index)})]"
        return f"cell[{first + int(index)}]"

    def expression(step: Node) -> str:
        if step.op == "field":
            return f"row[{fields.index(step.locator)}]"
        if step.op == "load":
            return cell(step.locator.name, *step.arguments)
        arguments = list(map(text, step.arguments))
        if step.op not in _TEMPLATES:
            return f"{step.op}({', '.join(arguments)})"
        code = _TEMPLATES[step.op].format(*arguments)
        if step.op in COMPARISONS and step in used_as_number:
            return f"1.0 if {code} else 0.0"  # True + True is an int, which never overflows
        return code

    lines = []
    for step in steps:
        if isinstance(step, Node):
            code = expression(step)
            if uses[step] == 1 and step.op in OPERATIONS and code.count("(") < _MAX_BRACKETS:
                texts[step] = f"({code})"  # quicker, and skipped where a select does not take it
            else:
                texts[step] = f"v{len(texts)}"
                lines.append(f"{texts[step]} = {code}")
        elif step.kind == "fail":
            lines.append(f"if {text(step.value)}: cell[{FAULT}] = 1.0")
        elif step.kind == "store":
            lines.append(f"{cell(step.place, step.offset)} = {text(step.value)}")
        else:
            lines.append(f"row[{fields.index(step.field)}] = {text(step.value)}")
    return lines


def history(program: Program, rows: Array, fresh: Array, memory: Array) -> Array:
    """Run the trials, and return the memory after every start and every trial, as [state, cell].

    `start` runs before each row where `fresh` is true. Drawn choices are written to `rows`.
    """
    start, trial, fields, written = as_python(program)
    table = np.empty((len(rows), len(fields)))
    for column, field in enumerate(fields):
        table[:, column] = _column(rows, field)
    cells, row_lists = memory.tolist(), table.tolist()
    states: list[float] = []
    missed = rows["missed"].tolist()
    for row, is_fresh, is_missed in zip(row_lists, fresh.tolist(), missed, strict=True):
        if is_fresh:
            start(row, cells)
            states += cells
        if not is_missed:
            trial(row, cells)
        states += cells
    for field in written:
        column = fields.index(field)
        _column(rows, field)[:] = [row[column] for row in row_lists]
    return np.fromiter(states, float, len(states)).reshape(-1, program.size)


def _column(rows: Array, field: Locator) -> Array:
    values: Array = rows[field.name]
    return values[:, field.number] if values.ndim > 1 else values
