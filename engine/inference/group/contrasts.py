"""A contrast is an expression in the parameters, such as `w_high - w_low`.

A parameter can also name a group or a condition, as in `beta[drug] / beta[placebo]`.
"""

import keyword
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.errors import InputError, listed, shown, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import find, lookup
from reward_lab.engine.equations.formulas import computed_column
from reward_lab.engine.equations.parse import EquationError
from reward_lab.engine.inference.group.design import Cell, Design
from reward_lab.engine.inference.people.problem import Problem

MAX_CONTRASTS = 20
# A name that is not a function's and not part of a number, with any level after it.
_OPERAND = re.compile(r"(?<![\w.])([^\W\d][\w.]*+)(?!\s*\()(?:\s*\[([^\[\]]*)\])?")


class Operand(NamedTuple):
    """One use of a free parameter in a contrast."""

    text: str  # as it was typed
    parameter: str
    cell: Cell  # the group or the condition that it names, if any


@dataclass(frozen=True, eq=False)
class Contrast:
    """A checked expression, for one variant."""

    text: str
    formula: str  # the same, with `x0` for the first operand, and numbers for held parameters
    operands: tuple[Operand, ...]

    @property
    def parameters(self) -> list[str]:
        return list(dict.fromkeys(operand.parameter for operand in self.operands))

    def value(self, operands: Sequence[Array]) -> Array:
        """Return the expression's values, from arrays of its operands that have one shape."""
        columns = {f"x{place}": values.ravel() for place, values in enumerate(operands)}
        values = computed_column("contrast", self.formula, columns, operands[0].size)
        return values.reshape(operands[0].shape)


def read_contrasts(
    texts: Sequence[str], posed: Sequence[Problem], design: Design
) -> list[list[Contrast]]:
    """Return each variant's contrasts. Each must have a free parameter in some variant."""
    if len(texts) > MAX_CONTRASTS:
        raise InputError(f"found {len(texts)} contrasts; the limit is {MAX_CONTRASTS}.")
    by_variant: list[list[Contrast]] = [[] for _ in posed]
    for text in dict.fromkeys(" ".join(text.split()) for text in texts):
        refusals = []
        for problem, contrasts in zip(posed, by_variant, strict=True):
            try:
                contrasts.append(_read(text, problem, design))
            except InputError as refusal:
                refusals.append(f"in {problem.name}, {refusal}" if len(posed) > 1 else str(refusal))
        if len(refusals) == len(posed):
            raise InputError(f"--contrast {shown(text)}: " + "\n".join(refusals))
    return by_variant


def _read(text: str, problem: Problem, design: Design) -> Contrast:
    parameters, operands = problem.model.parameters, list[Operand]()

    def replaced(found: re.Match[str]) -> str:
        name, level = found.groups()
        if keyword.iskeyword(name) and not lookup(parameters, name):
            return found[0]
        name = find(parameters, name).name
        name = problem.variant.tied.get(name, name)
        if name in problem.inert:
            raise InputError(f"{name} has no effect in {problem.name}, so it has no estimate.")
        if name not in problem.names:
            return f"({problem.values[name]!r})"
        operand = Operand(found[0], name, {} if level is None else _cell_named(level, design))
        if operand not in operands:
            operands.append(operand)
        return f"x{operands.index(operand)}"

    formula = _OPERAND.sub(replaced, text.replace("−", "-"))
    if not operands:
        raise InputError(
            f"allowed is an expression in the free parameters: {listed(problem.names, 24)}."
        )
    if text in problem.names:  # its terms must not take the place of the parameter's own
        text = f"({text})"
    contrast = Contrast(text, formula, tuple(operands))
    try:
        contrast.value([np.ones(1)] * len(operands))
    except EquationError as error:
        raise InputError(error.problem) from None
    return contrast


def _cell_named(level: str, design: Design) -> Cell:
    cells = {name.casefold(): cell for name, cell in design.cells.items() if cell}
    name = level.strip(" '\"")
    if name.casefold() not in cells:
        raise unknown(
            "group or condition", name, [one for one, cell in design.cells.items() if cell]
        )
    return cells[name.casefold()]
