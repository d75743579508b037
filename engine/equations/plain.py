"""A program as plain Python. Its source holds only numbers and names of our own making."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.graph import OPERATIONS, Node, Value
from reward_lab.engine.equations.lower import FAULT, Instruction, Program
from reward_lab.engine.equations.memory import Effect

_INLINE = {
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "mul": "{0} * {1}",
    "div": "{0} / {1} if {1} else div({0}, {1})",
    "floor": "{0} // 1",
    "lt": "{0} < {1}",
    "le": "{0} <= {1}",
    "eq": "{0} == {1}",
    "ne": "{0} != {1}",
    "select": "{1} if {0} else {2}",
}
_MOST_BRACKETS = 40  # Python's parser has a limit


class Plain(NamedTuple):
    """Both functions take a row, as a list of `fields`, and the memory, as a list of cells."""

    start: Callable[[list[float], list[float]], None]
    trial: Callable[[list[float], list[float]], None]
    fields: list[tuple[str, int]]
    written: list[tuple[str, int]]


@functools.lru_cache(maxsize=64)
def as_python(program: Program) -> Plain:
    puts = (step for step in program.trial if isinstance(step, Effect) and step.kind == "put")
    written = [(put.place, int(put.at)) for put in puts if not isinstance(put.at, Node)]
    fields = list(dict.fromkeys([*program.operands("field"), *written]))
    namespace: dict[str, Any] = {**OPERATIONS, "inf": math.inf, "nan": math.nan, "int": int}
    for name, steps in ("start", program.start), ("trial", program.trial):
        lines = [f"def {name}(row, cell):", *_lines(program, steps, fields), "pass"]
        exec("\n    ".join(lines), namespace)
    return Plain(namespace["start"], namespace["trial"], fields, written)


def _lines(
    program: Program, steps: Sequence[Instruction], fields: list[tuple[str, int]]
) -> list[str]:
    names: dict[Node, str] = {}

    def text(value: Value) -> str:
        return names[value] if isinstance(value, Node) else f"({value!r})"

    def cell(place: str, index: Value) -> str:
        first = program.places[place].first
        is_known = not isinstance(index, Node)
        return f"cell[{first + int(index)}]" if is_known else f"cell[{first} + int({text(index)})]"  # type: ignore[arg-type]

    uses = Counter(
        x for s in steps for x in (s.arguments if isinstance(s, Node) else (s.at, s.value))
    )
    # Written twice by its template, so it needs a name.
    uses.update(x for s in steps if isinstance(s, Node) and s.op == "div" for x in s.arguments)
    lines = []
    for step in steps:
        if isinstance(step, Node):
            if step.op == "field":
                value = f"row[{fields.index(step.detail)}]"
            elif step.op == "load":
                value = cell(step.detail[0], step.arguments[0])
            else:
                call = f"{step.op}({', '.join('{}' for _ in step.arguments)})"
                value = _INLINE.get(step.op, call).format(*map(text, step.arguments))
            if uses[step] == 1 and step.op in OPERATIONS and value.count("(") < _MOST_BRACKETS:
                names[step] = f"({value})"  # quicker, and skipped where a select does not take it
                continue
            names[step] = f"v{len(names)}"
            lines.append(f"{names[step]} = {value}")
        elif step.kind == "fail":
            lines.append(f"if {text(step.value)}: cell[{FAULT}] = 1.0")
        elif step.kind == "store":
            lines.append(f"{cell(step.place, step.at)} = {text(step.value)}")
        else:
            lines.append(f"row[{fields.index((step.place, step.at))}] = {text(step.value)}")  # type: ignore[arg-type]
    return lines


def history(program: Program, rows: Array, fresh: Array, memory: Array) -> Array:
    """The memory after every start and every trial. What the program puts goes into `rows`."""
    start, trial, fields, written = as_python(program)
    known = np.empty((len(rows), len(fields)))
    for column, field in enumerate(fields):
        known[:, column] = _column(rows, *field)
    cells, listed, states = memory.tolist(), known.tolist(), list[float]()
    for row, is_fresh, missed in zip(listed, fresh.tolist(), rows["missed"].tolist(), strict=True):
        if is_fresh:
            start(row, cells)
            states += cells
        if not missed:
            trial(row, cells)
        states += cells
    for field in written:
        column = fields.index(field)
        _column(rows, *field)[:] = [row[column] for row in listed]
    return np.fromiter(states, float, len(states)).reshape(-1, program.size)


def _column(rows: Array, name: str, cell: int) -> Array:
    values: Array = rows[name]
    return values[:, cell] if values.ndim > 1 else values
