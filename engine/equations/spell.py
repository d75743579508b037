"""A trial's arithmetic in words: each line as a formula, with its numbers, and its result."""

import ast
import functools
import math
import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.once import numbers
from reward_lab.engine.equations.parse import called, indexed, target_of
from reward_lab.engine.equations.statements import Ran, Statements
from reward_lab.engine.equations.writing import Writer, bracketed

LONGEST_ROW = 8  # of a larger table, one cell's arithmetic stands for the rest
_GREEK = {
    **{"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "eta": "η"},
    **{"theta": "θ", "kappa": "κ", "lambda": "λ", "mu": "μ", "pi": "π", "rho": "ρ"},
    **{"sigma": "σ", "tau": "τ", "phi": "φ", "omega": "ω"},
}
_CELLWISE = ("exp", "log", "sqrt", "abs", "logistic")
Cell = tuple[int, ...]


class Sum(NamedTuple):
    """`target` = `filled` = `result`."""

    target: str  # Q[1]
    filled: str  # 0.49 + 0.2 × 0.51
    result: str  # 0.592


class WorkedLine(NamedTuple):
    line: int  # in the text of `trial`, from 1
    kind: Literal["set", "choose", "if"]
    name: str  # that it sets
    cell: Cell  # the indices that it sets, or of the cell that stands for a large table
    reads: frozenset[str]  # the names in it
    formula: str  # Q[action] += α × δ
    target: str
    filled: str
    result: str
    because: str  # for `a if c else b`, of which `filled` has the side taken: "1 > 0.5 is true"
    cells: tuple[Sum, ...]  # if it sets a row, each cell's own arithmetic
    values: Array  # the result, unrounded
    comment: str
    stage: str  # the nearest line above that is only a comment


def operand(value: float) -> str:
    """With no more digits than it needs."""
    if math.isnan(value):
        return "?"
    is_ordinary = 0.01 <= abs(value) < 1e7 or abs(value) < 1e-12
    text = f"{round(value, 3) + 0.0:.3f}".rstrip("0").rstrip(".") if is_ordinary else f"{value:.3g}"
    return text.replace("-", "−")


def _result(value: float) -> str:
    is_plain = abs(value) < 1e7 and value % 1
    return f"{round(value, 3) + 0.0:.3f}".replace("-", "−") if is_plain else operand(value)


def _listed(values: Array) -> str:
    if values.ndim != 1:
        return f"[{', '.join(map(_listed, values))}]" if values.ndim else operand(float(values))
    cells = values.tolist()  # beside a large cell, a tiny one is just 0
    tiny = max((abs(cell) for cell in cells if math.isfinite(cell)), default=0) / 2000
    return f"[{', '.join(operand(0 if abs(cell) < tiny else cell) for cell in cells)}]"


class _Formula(Writer):
    def __init__(self, symbols: Mapping[str, str]) -> None:
        self.symbols = symbols

    def name(self, name: str) -> str:
        greek = re.fullmatch(r"([a-z]+)(\d*)", name)
        usual = _GREEK[greek[1]] + greek[2] if greek and greek[1] in _GREEK else name
        return self.symbols.get(name, usual)

    def constant(self, value: float) -> str:
        return f"{value:.12g}"


class _Filled(Writer):
    """With values in place of names: whole tables, or only what bears on one cell."""

    def __init__(self, seen: Mapping[ast.AST, Array], top: ast.expr, cell: Cell | None = None):
        self.seen, self.top, self.cell = seen, top, cell

    def constant(self, value: float) -> str:
        return f"{value:.12g}"

    def part(self, node: ast.expr) -> tuple[str, int]:
        match node:
            case ast.IfExp(test, yes, no) if not self.seen[test].ndim or self.cell is not None:
                return self.part(yes if self._value(test) else no)
            case ast.List(items) if self.cell:
                item = items[self._place(node)[0]]
                return self.part(item)
            case ast.Call(args=arguments) if self._is_spelt_out(node):
                is_cellwise = called(node) in _CELLWISE or len(arguments) == 2
                inner = self if is_cellwise else _Filled(self.seen, node)
                return f"{called(node)}({', '.join(map(inner.text, arguments))})", self.ATOM
            case ast.Constant() | ast.BinOp() | ast.List() | ast.UnaryOp(ast.USub() | ast.UAdd()):
                return super().part(node)
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp() if self._is_whole_test(node):
                return super().part(node)
        text = _listed(self._value(node))
        return text, self.NEGATIVE if text.startswith("−") else self.ATOM

    def _is_spelt_out(self, call: ast.Call) -> bool:
        tables = [self.seen[argument] for argument in call.args]
        if called(call) == "table" or (called(call) == "softmax" and self.cell is not None):
            return False
        return (self.cell is not None and len(tables) == 2) or all(map(_fits, tables))

    def _is_whole_test(self, node: ast.expr) -> bool:
        """Within a sum, a test is just 1 or 0. So is one that Python cut short."""
        parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
        is_top = node is self.top or isinstance(self.top, ast.BoolOp | ast.UnaryOp)
        return is_top and all(part in self.seen for part in parts)

    def _place(self, node: ast.expr) -> Cell:
        shape, cell = self.seen[node].shape, self.cell or ()
        return tuple(
            min(i, n - 1) for i, n in zip(cell[len(cell) - len(shape) :], shape, strict=True)
        )

    def _value(self, node: ast.expr) -> Array:
        values = self.seen[node]
        return values if self.cell is None else np.asarray(values[self._place(node)])


def _fits(values: Array) -> bool:
    return values.ndim < 2 and values.size <= LONGEST_ROW


def steps(lines: Statements, symbols: Mapping[str, str]) -> list[WorkedLine]:
    """One for each line that ran. `symbols` are shown in place of these names."""
    seen = {node: numbers(table) for node, table in lines.seen.items()}
    stages, stage = [], ""
    for text in lines.block.lines:
        code, _, comment = text.partition("#")
        stage = stage if code.strip() else harmless(comment.strip()) or stage
        stages.append(stage)
    return [
        _step(ran, seen, _Formula(symbols))._replace(
            comment=harmless(lines.block.lines[ran.statement.lineno - 1].partition("#")[2].strip()),
            stage=stages[ran.statement.lineno - 1],
        )
        for ran in lines.ran
    ]


@functools.lru_cache(maxsize=512)
def _reads(node: ast.stmt) -> frozenset[str]:
    parts = ast.walk(node.test if isinstance(node, ast.If) else node)
    names = (part for part in parts if isinstance(part, ast.Name))
    is_update = isinstance(node, ast.AugAssign)
    return frozenset(name.id for name in names if is_update or isinstance(name.ctx, ast.Load))


def _step(ran: Ran, seen: dict[ast.AST, Array], formula: _Formula) -> WorkedLine:
    node, values = ran.statement, numbers(ran.result)
    reads = _reads(node)
    blank = WorkedLine(node.lineno, "set", "", (), reads, "", "", "", "", "", (), values, "", "")
    if isinstance(node, ast.If):
        return blank._replace(
            kind="if",
            formula=f"if {formula.text(node.test)}",
            filled=_Filled(seen, node.test).text(node.test),
            result="true" if values else "false",
        )
    if isinstance(node, ast.Expr):
        assert isinstance(node.value, ast.Call)
        whole, cells = _sums("P", (), node.value.args[0], seen, values)
        chosen = blank._replace(kind="choose", formula=formula.text(node.value), cells=cells)
        return chosen._replace(target=whole.target, filled=whole.filled, result=whole.result)
    assert isinstance(node, ast.Assign | ast.AugAssign)
    (name, indices), value, sign = target_of(node), node.value, "="
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    if isinstance(node, ast.AugAssign):
        value, sign = ast.BinOp(target, node.op, value), f"{formula.SIGNS[type(node.op)]}="
    cell = tuple(int(seen[index]) if math.isfinite(seen[index]) else 0 for index in indices)
    whole, cells = _sums(formula.name(name.id), cell, value, seen, values)
    cell, because = cell + _standing_for(value, seen, values), ""
    if isinstance(node.value, ast.IfExp) and not seen[test := node.value.test].ndim:
        verdict = "true" if seen[test] else "false"
        is_bare = isinstance(indexed(test)[0], ast.Name)
        said = _Filled(seen, test).text(test)
        because = f"{formula.text(test)} is {said}" if is_bare else f"{said} is {verdict}"
    text = f"{formula.text(target)} {sign} {formula.text(node.value)}"
    return WorkedLine(
        node.lineno, "set", name.id, cell, reads, text, *whole, because, cells, values, "", ""
    )


def _sums(
    name: str, indices: Cell, value: ast.expr, seen: Mapping[ast.AST, Array], result: Array
) -> tuple[Sum, tuple[Sum, ...]]:
    """The whole line's arithmetic, and each cell's."""

    def target(cell: Cell) -> str:
        return name + bracketed(map(str, (*indices, *cell)))

    def of(cell: Cell) -> Sum:
        return Sum(target(cell), _Filled(seen, value, cell).text(value), _result(result[cell]))

    if not result.ndim:
        return of(()), ()
    if _fits(result):
        whole = Sum(target(()), _Filled(seen, value).text(value), _listed(result))
        return whole, tuple(of((place,)) for place in range(len(result)))
    return of(_standing_for(value, seen, result)), ()


def _standing_for(value: ast.expr, seen: Mapping[ast.AST, Array], result: Array) -> Cell:
    """In a large table, the cell that changed most."""
    if _fits(result):
        return ()
    old = seen.get(value.left, 0) if isinstance(value, ast.BinOp) else 0
    most_changed = np.nan_to_num(np.abs(result - old)).argmax()
    return tuple(map(int, np.unravel_index(most_changed, result.shape)))
