"""This module runs a program as Python, for jobs too small to repay loading numba.

It runs on single numbers, one trial after another, or on NumPy arrays that have a cell for each
agent. The source that it writes holds only numbers and names of its own, and none of a user's text.
"""

import array
import functools
import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.formulas import ARRAY_OPERATIONS
from reward_lab.engine.equations.graph import (
    COMPARISONS,
    OPERATIONS,
    Locator,
    Node,
    Operation,
    Value,
)
from reward_lab.engine.equations.lower import Program
from reward_lab.engine.equations.memory import FAULT, Effect, Instruction


class _Dialect(NamedTuple):
    """How a program is written, for single numbers or for arrays."""

    templates: Mapping[str, str]  # any other operation is a call of its function
    functions: Mapping[Operation, Callable[..., Any]]
    as_number: str  # of a comparison. True + True is an int, or in NumPy just True.
    read: str  # a cell of the memory, which a later store must not change
    at_index: str  # the cell at a first place and an unknown index
    fail: str


_SIGNS = {"add": "+", "sub": "-", "mul": "*", "lt": "<", "le": "<=", "eq": "==", "ne": "!="}
_INFIX = {op: f"{{0}} {sign} {{1}}" for op, sign in _SIGNS.items()}
_ON_NUMBERS = _Dialect(
    templates={
        **_INFIX,
        "div": "{0} / {1} if {1} else div({0}, {1})",
        "floor": "{0} // 1",
        "max": "{0} if {1} < {0} or {0} != {0} else {1}",
        "min": "{0} if {0} < {1} or {0} != {0} else {1}",
        "select": "{1} if {0} else {2}",
    },
    functions=OPERATIONS,
    as_number="1.0 if {} else 0.0",
    read="{}",
    at_index="cell[{} + int({})]",
    fail=f"if {{}}: cell[{FAULT}] = 1.0",
)
_ON_ARRAYS = _Dialect(
    templates=_INFIX,
    functions=ARRAY_OPERATIONS,
    as_number="({}).astype(float)",
    read="{}.copy()",
    at_index="cell[{} + {}.astype(int), agents]",
    fail=f"cell[{FAULT}] += {{}} != 0",
)
# These are the seconds that one instruction takes: on a number, on an array, and for each of its
# cells. They decide which way a job is run.
_NUMBER_SECONDS, _ARRAY_SECONDS, _CELL_SECONDS = 30e-9, 900e-9, 1e-9
_REPEATS_ARGUMENTS = ("div", "max", "min")
_MAX_BRACKETS = 40  # in one expression, as Python's parser has a limit on nesting


class PlainProgram(NamedTuple):
    """`start` and `trial` as Python functions of the row and the memory."""

    start: Callable[..., None]
    trial: Callable[..., None]
    fields: list[Locator]  # what each item of the row is
    written: list[Locator]  # the fields that `trial` changes


@functools.lru_cache(maxsize=64)
def as_python(program: Program, on_arrays: bool = False) -> PlainProgram:
    dialect = _ON_ARRAYS if on_arrays else _ON_NUMBERS
    steps = (*program.start, *program.trial)
    read = [step.locator for step in steps if isinstance(step, Node) and step.op == "field"]
    written = [step.field for step in steps if isinstance(step, Effect) and step.kind == "put"]
    fields = list(dict.fromkeys([*read, *written]))
    namespace: dict[str, Any] = {"inf": math.inf, "nan": math.nan}
    namespace.update(dialect.functions.items())
    for name, block in ("start", program.start), ("trial", program.trial):
        lines = [f"def {name}(row, cell, agents=None):"]
        lines += [*_source_lines(program, block, fields, dialect), "pass"]
        exec("\n    ".join(lines), namespace)
    return PlainProgram(namespace["start"], namespace["trial"], fields, written)


def _source_lines(
    program: Program, steps: Sequence[Instruction], fields: list[Locator], dialect: _Dialect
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
            return dialect.at_index.format(first, text(index))
        return f"cell[{first + int(index)}]"

    def expression(step: Node) -> str:
        if step.op == "field":
            return dialect.read.format(f"row[{fields.index(step.locator)}]")
        if step.op == "load":
            return dialect.read.format(cell(step.locator.name, *step.arguments))
        arguments = list(map(text, step.arguments))
        if step.op not in dialect.templates:
            return f"{step.op}({', '.join(arguments)})"
        code = dialect.templates[step.op].format(*arguments)
        if step.op in COMPARISONS and step in used_as_number:
            return dialect.as_number.format(code)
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
            lines.append(dialect.fail.format(text(step.value)))
        elif step.kind == "store":
            lines.append(f"{cell(step.place, step.offset)} = {text(step.value)}")
        else:
            lines.append(f"row[{fields.index(step.field)}] = {text(step.value)}")
    return lines


def seconds_for(program: Program, trials: int, agents: int = 1) -> float:
    """Return about how long agents take in Python, if each has this many trials."""
    return trials * len(program.trial) * min(_seconds_per_instruction(agents))


def _seconds_per_instruction(agents: int) -> tuple[float, float]:
    return agents * _NUMBER_SECONDS, _ARRAY_SECONDS + agents * _CELL_SECONDS


def history(program: Program, rows: Array, fresh: Array, memory: Array) -> Array:
    """Run the trials, and return the kept cells after every start and trial, as [state, cell].

    `start` runs before each row where `fresh` is true. Drawn choices are written to `rows`, and
    `memory` is left as it is after the last trial.
    """
    start, trial, fields, written = as_python(program)
    table = np.empty((len(rows), len(fields)))
    for column, field in enumerate(fields):
        table[:, column] = _column(rows, field)
    # A list is quicker to index, and an array is far quicker to copy.
    cells: Any = array.array("d", memory) if program.kept else memory.tolist()
    kept = memoryview(cells)[: program.kept].cast("B") if program.kept else b""
    states, row_lists, missed = bytearray(), table.tolist(), rows["missed"].tolist()
    for row, is_fresh, is_missed in zip(row_lists, fresh.tolist(), missed, strict=True):
        if is_fresh:
            start(row, cells)
            states += kept
        if not is_missed:
            trial(row, cells)
        states += kept
    for field in written:
        column = fields.index(field)
        _column(rows, field)[:] = [row[column] for row in row_lists]
    memory[:] = cells
    return np.frombuffer(states).reshape(len(rows) + np.count_nonzero(fresh), program.kept)


def crowd(program: Program, rows: Array, agents: int, given: Array) -> int | None:
    """Let agents act on the rows, in place. Return the first whose equations failed, if any did.

    All the agents must have the same number of trials, and miss and restart on the same ones.
    """
    by_agent, memory = rows.reshape(agents, -1), np.pad(given, (0, program.size - len(given)))
    fresh = by_agent["fresh"][0].copy()
    fresh[0] = True
    on_numbers, on_arrays = _seconds_per_instruction(agents)
    if on_arrays < on_numbers:
        return _crowd_on_arrays(program, by_agent, fresh, memory)
    for agent, own_rows in enumerate(by_agent):
        history(program, own_rows, fresh, memory)
        if memory[FAULT]:
            return agent
    return None


def _crowd_on_arrays(program: Program, by_agent: Array, fresh: Array, memory: Array) -> int | None:
    start, trial, fields, written = as_python(program, on_arrays=True)
    rows, agents = by_agent.reshape(-1), np.arange(len(by_agent))
    table = np.empty((len(fresh), len(fields), len(agents)))
    for column, field in enumerate(fields):
        table[:, column] = _column(rows, field).reshape(by_agent.shape).T
    cells = np.repeat(memory[:, None], len(agents), axis=1)
    with np.errstate(all="ignore"):
        for row, is_fresh, is_missed in zip(table, fresh, by_agent["missed"][0], strict=True):
            if is_fresh:
                start(row, cells, agents)
            if not is_missed:
                trial(row, cells, agents)
        for field in written:
            _column(rows, field)[:] = table[:, fields.index(field)].T.ravel()
    return int(np.argmax(cells[FAULT] > 0)) if cells[FAULT].any() else None


def _column(rows: Array, field: Locator) -> Array:
    values: Array = rows[field.name]
    return values[:, field.number] if values.ndim > 1 else values
