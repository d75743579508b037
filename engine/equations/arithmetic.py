"""This module writes out a trial's arithmetic: each line's formula, its numbers and its result."""

import ast
import functools
import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.assignments import Assignments, ExecutedLine
from reward_lab.engine.equations.parse import (
    DRAWS,
    Block,
    function_name,
    split_subscript,
    target_of,
)
from reward_lab.engine.equations.sides import Sides
from reward_lab.engine.equations.tables import numbers
from reward_lab.engine.equations.writing import Binding, ExpressionWriter, bracketed

LONGEST_ROW = 8  # in a larger table, one cell's arithmetic stands for the rest
# Numbers of these sizes are written with three decimals, and others with three significant digits.
SMALLEST_DECIMAL, LARGEST_DECIMAL = 0.01, 1e7
MOST_CHANGES = 3  # of a table's cells, whose own arithmetic is written
MOST_TERMS = 4  # of a sum over a table, which are written in place of the table
ROUNDING_ERROR = 1e-12  # a number below this is written as 0
NEGLIGIBLE_SHARE = 1 / 2000  # and so is a cell below this share of its row's largest

_GREEK = {
    **{"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "eta": "η"},
    **{"theta": "θ", "kappa": "κ", "lambda": "λ", "mu": "μ", "pi": "π", "rho": "ρ"},
    **{"sigma": "σ", "tau": "τ", "phi": "φ", "omega": "ω"},
}
_CELLWISE_FUNCTIONS = ("exp", "log", "sqrt", "abs", "logistic", "sign", "normal_cdf", "chance")

CellIndex: TypeAlias = tuple[int, ...]
PartValues: TypeAlias = Mapping[ast.AST, Array]  # the value of each part that was evaluated


class Sum(NamedTuple):
    """One piece of arithmetic, which reads `target` = `filled` = `result`."""

    target: str  # Q[1]
    filled: str  # 0.49 + 0.2 × 0.51
    result: str  # 0.592


class WorkedLine(NamedTuple):
    """One line of `trial`, as it ran on one trial."""

    line: int  # in the text of `trial`, from 1
    kind: Literal["set", "choose", "if"]
    reads: frozenset[str]  # the names that it uses
    values: Array  # the result, unrounded
    formula: str  # Q[action] += α × δ
    filled: str  # this, `result` and `target` are as in `Sum`
    result: str
    target: str = ""
    name: str = ""  # the name that it sets, or "choose" for chances that are still to be rescaled
    # The indices that it sets, or of the cell that stands for a large table, or a choice's offers.
    cell: CellIndex = ()
    because: str = ""  # in `a if c else b`, why `filled` has the side it has: "1 > 0.5 is true"
    cells: tuple[Sum, ...] = ()  # if it sets a row, each cell's own arithmetic
    comment: str = ""
    stage: str = ""  # the nearest line above that is only a comment
    changed: tuple[CellIndex, ...] = ()  # if it sets a whole table, its cells by how far they moved
    changes: tuple[Sum, ...] = ()  # the arithmetic of the first few of those
    is_written_in: bool = False  # later lines show the side that it took, in place of its name


def worked_lines(
    lines: Assignments,
    symbols: Mapping[str, str],
    offered: Sequence[int] = (),
    parameters: Collection[str] = (),
) -> list[WorkedLine]:
    """Return the arithmetic of each line that ran. `symbols` are shown in place of their names.

    `offered` gives the actions on offer, if some are not. The choice then takes a second line.
    A name that only picks among `parameters` is written as the side that it took.
    """
    values = {node: numbers(table) for node, table in lines.evaluated.items()}
    formulas, stages = _FormulaWriter(symbols), _stages(lines.block)
    sides = Sides(lines, values, parameters)
    worked = []
    for executed in lines.executed:
        statement, reasons = sides.written_in(executed.statement)
        line = _worked_line(executed._replace(statement=statement), values, formulas)
        line = line._replace(
            reads=_names_read(executed.statement) | line.reads,
            because=line.because
            or " and ".join(dict.fromkeys(_reason_for_side(r, values, formulas) for r in reasons)),
            comment=lines.block.comment(line.line),
            stage=stages[line.line],
            is_written_in=sides.take(executed.statement),
        )
        if line.kind == "choose" and offered:
            worked += [line._replace(kind="set", name="choose"), _rescaled(line, executed, offered)]
        else:
            worked.append(line)
    return worked


def _rescaled(choice: WorkedLine, executed: ExecutedLine, offered: Sequence[int]) -> WorkedLine:
    """Return the step from the learner's own chances to its chances among the offers."""
    own, rescaled = choice.values[list(offered)], numbers(executed.result)
    formula, filled = "rescaled to the offers", ""
    if len(offered) == 1:
        formula = "forced, and not scored"
    elif own.sum() >= SMALLEST_DECIMAL:  # smaller chances have too few digits to divide by hand
        filled = f"{_table_text(own)} / {_operand_text(float(own.sum()))}"
    return choice._replace(
        values=rescaled,
        formula=formula,
        target="P" + bracketed(map(str, offered)),
        filled=filled,
        result=_table_text(rescaled[list(offered)].squeeze()),
        cell=tuple(offered),
        cells=(),
        comment="",
    )


def _stages(block: Block) -> dict[int, str]:
    """Return, for each line's number, the latest comment that has a line to itself."""
    stages, stage = {}, ""
    for number, text in enumerate(block.lines, 1):
        if text.lstrip().startswith("#"):
            stage = block.comment(number) or stage
        stages[number] = stage
    return stages


def _worked_line(
    executed: ExecutedLine, values: PartValues, formulas: "_FormulaWriter"
) -> WorkedLine:
    node, result = executed.statement, numbers(executed.result)
    worked = functools.partial(WorkedLine, line=node.lineno, reads=_names_read(node), values=result)
    match node:
        case ast.If(test):
            return worked(
                kind="if",
                formula=f"if {formulas.text(test)}",
                filled=_FilledWriter(values, test).text(test),
                result="true" if result else "false",
            )
        case ast.Expr(ast.Call(args=[policy]) as call):
            own = values[policy]  # before any action is ruled out as not on offer
            whole, cells = _sums("P", (), policy, values, own)
            formula = formulas.text(call)
            return worked(
                kind="choose", values=own, formula=formula, cells=cells, **whole._asdict()
            )
        case ast.AugAssign(target, op, value):
            formula = f"{formulas.text(target)} {formulas.SIGNS[type(op)]}= {formulas.text(value)}"
            new_value: ast.expr = ast.BinOp(target, op, value)
        case ast.Assign([assigned], new_value):
            formula = f"{formulas.text(assigned)} = {formulas.text(new_value)}"
    assert isinstance(node, ast.Assign | ast.AugAssign)
    name, index_nodes = target_of(node)
    indices = tuple(int(values[i]) if math.isfinite(values[i]) else 0 for i in index_nodes)
    old: Array | float = values[node.target] if isinstance(node, ast.AugAssign) else 0
    if executed.old and executed.old.cells.shape == result.shape:
        old = numbers(executed.old)
    changed = _changed_cells(old, result)
    cell = () if _is_short(result) else next(iter(changed), (0,) * result.ndim)
    sums = functools.partial(_sums, formulas.name(name.id), indices, new_value, values, result)
    whole, cells = sums(cell)
    return worked(
        kind="set",
        name=name.id,
        cell=indices + cell,
        formula=formula,
        because=_reason_for_side(node.value, values, formulas),
        cells=cells,
        changed=changed,
        changes=tuple(sums(one)[0] for one in changed[:MOST_CHANGES]),
        **whole._asdict(),
    )


def _names_read(node: ast.stmt) -> frozenset[str]:
    parts = ast.walk(node.test if isinstance(node, ast.If) else node)
    names = (part for part in parts if isinstance(part, ast.Name))
    reads_target = isinstance(node, ast.AugAssign)
    return frozenset(name.id for name in names if reads_target or isinstance(name.ctx, ast.Load))


def _reason_for_side(value: ast.expr, values: PartValues, formulas: "_FormulaWriter") -> str:
    """Say why `a if c else b` took the side that it took. Any other value needs no reason."""
    if not isinstance(value, ast.IfExp) or values[value.test].ndim:
        return ""
    test = value.test
    filled = _FilledWriter(values, test).text(test)
    whole, _ = split_subscript(test)
    if isinstance(whole, ast.Name):
        return f"{formulas.text(test)} is {filled}"
    return f"{filled} is {'true' if values[test] else 'false'}"


def _sums(
    name: str,
    indices: CellIndex,
    value: ast.expr,
    values: PartValues,
    result: Array,
    cell: CellIndex = (),
) -> tuple[Sum, tuple[Sum, ...]]:
    """Return the line's arithmetic and, for a row, each cell's. Given a `cell`, return only its."""

    def target(cell: CellIndex) -> str:
        return name + bracketed(map(str, (*indices, *cell)))

    def sum_for(cell: CellIndex) -> Sum:
        filled = _FilledWriter(values, value, cell).text(value)
        return Sum(target(cell), filled, _result_text(result[cell]))

    if result.ndim == 1 and not cell:
        whole = Sum(target(()), _FilledWriter(values, value).text(value), _table_text(result))
        return whole, tuple(sum_for((place,)) for place in range(len(result)))
    return sum_for(cell), ()


def _is_short(table: Array) -> bool:
    """Return whether this is a number, or a row that can be shown whole."""
    return table.ndim < 2 and table.size <= LONGEST_ROW


def _changed_cells(old: Array | float, result: Array) -> tuple[CellIndex, ...]:
    """Return the cells of a table that a line changed, from the largest change to the smallest."""
    if not result.ndim:
        return ()
    with np.errstate(invalid="ignore"):
        moves = np.nan_to_num(np.abs(result - old)).ravel()
    order = np.lexsort((result.ravel() == 0, -moves))[: np.count_nonzero(moves)]
    return tuple(
        zip(*(axis.tolist() for axis in np.unravel_index(order, result.shape)), strict=True)
    )


def in_greek(name: str) -> str:
    """Return α2 for alpha2, and any name that is no Greek letter as it is."""
    parts = re.fullmatch(r"(?P<word>[a-z]+)(?P<digits>\d*)", name)
    return _GREEK[parts["word"]] + parts["digits"] if parts and parts["word"] in _GREEK else name


class _ArithmeticWriter(ExpressionWriter):
    def constant(self, value: float) -> str:
        return f"{value:.12g}"


class _FormulaWriter(_ArithmeticWriter):
    """A writer of formulas, with a symbol or a Greek letter for each name that has one."""

    def __init__(self, symbols: Mapping[str, str]) -> None:
        self.symbols = symbols

    def name(self, name: str) -> str:
        return self.symbols.get(name) or in_greek(name)


class _FilledWriter(_ArithmeticWriter):
    """A writer of the expression `top` with values in place of names.

    It writes whole tables, or only what bears on one cell if `cell` is given.
    """

    def __init__(self, values: PartValues, top: ast.expr, cell: CellIndex | None = None) -> None:
        self.values, self.top, self.cell = values, top, cell

    def part(self, node: ast.expr) -> tuple[str, Binding]:
        match node:
            case ast.IfExp(test, yes, no) if not self.values[test].ndim or self.cell is not None:
                return self.part(yes if self._value(test) else no)
            case ast.List(items) if self.cell:
                return self.part(items[self._cell_in(node)[0]])
            case ast.Call(ast.Name("outer"), [left, right]) if self.cell:
                row, column = self._cell_in(node)
                factors = self.values[left][row], self.values[right][column]
                return f"({' × '.join(map(_operand_text, factors))})", Binding.ATOM
            case ast.Call(ast.Name("sum"), [ast.BinOp(left, ast.Mult(), right)], []) | ast.BinOp(
                left, ast.MatMult(), right
            ) if not self.values[node].ndim and (terms := self._terms(left, right)):
                return terms
            case ast.BinOp(left, ast.MatMult(), right):
                if max(self.values[left].size, self.values[right].size) <= LONGEST_ROW:
                    return ExpressionWriter.part(_FilledWriter(self.values, node), node)
            case ast.Call(args=arguments) if self._shows_arguments(node):
                function = function_name(node)
                is_cellwise = function in _CELLWISE_FUNCTIONS or len(arguments) == 2
                inner = self if is_cellwise else _FilledWriter(self.values, node)
                return f"{function}({inner.arguments(node)})", Binding.ATOM
            case ast.Constant() | ast.BinOp() | ast.List() | ast.UnaryOp(ast.USub() | ast.UAdd()):
                return super().part(node)
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp() if self._shows_test(node):
                return super().part(node)
        text = _table_text(self._value(node))
        return text, Binding.NEGATIVE if text.startswith("−") else Binding.ATOM

    def _terms(self, left: ast.expr, right: ast.expr) -> tuple[str, Binding] | None:
        """Write a sum of products as its few terms that count, or return None to write it whole.

        A factor with only 1 and 0, such as the cues, picks out cells of the other.
        """
        factors = np.broadcast_arrays(self.values[left], self.values[right])
        is_switch = [one.any() and np.isin(one, (0, 1)).all() for one in factors]
        written: ast.expr = ast.BinOp(left, ast.Mult(), right)
        counts = factors[0] * factors[1]
        if any(is_switch):
            written, counts = (left, factors[1]) if is_switch[1] else (right, factors[0])
        elif counts.any() and _is_short(counts):
            return None
        cells = np.argwhere(counts)
        if not counts.ndim or len(cells) > MOST_TERMS:
            return None
        terms = [_FilledWriter(self.values, written, tuple(cell)).part(written) for cell in cells]
        if len(terms) < 2:
            return next(iter(terms), ("0", Binding.ATOM))
        first, *rest = (text for text, _ in terms)
        return " + ".join([first, *(f"({x})" if "−" in x else x for x in rest)]), Binding.SUM

    def _shows_arguments(self, call: ast.Call) -> bool:
        """Return whether a call is written out, and not replaced by its result."""
        function, is_one_cell = function_name(call), self.cell is not None
        if function in ("table", "identity") or (function == "softmax" and is_one_cell):
            return False
        if function in DRAWS and not self._is_whole_value(call):  # its result would not show
            return False
        if is_one_cell and len(call.args) == 2:
            return True
        if call.keywords:  # it works along one axis of a table
            return not is_one_cell and self.values[call.args[0]].size <= LONGEST_ROW
        return all(_is_short(self.values[argument]) for argument in call.args)

    def _is_whole_value(self, call: ast.Call) -> bool:
        """Return whether a call is all of the expression, or all of one side of its `if`."""
        sides = (self.top.body, self.top.orelse) if isinstance(self.top, ast.IfExp) else ()
        return call in (self.top, *sides)

    def _shows_test(self, test: ast.expr) -> bool:
        """Return whether a test is written out. In a sum, or if cut short, it is just 1 or 0."""
        parts = [part for part in ast.iter_child_nodes(test) if isinstance(part, ast.expr)]
        stands_alone = test is self.top or isinstance(self.top, ast.BoolOp | ast.UnaryOp)
        return stands_alone and all(part in self.values for part in parts)

    def _cell_in(self, node: ast.expr) -> CellIndex:
        """Return which of this part's cells is broadcast to the cell that is being shown."""
        shape, cell = self.values[node].shape, self.cell or ()
        last_indices = cell[len(cell) - len(shape) :]
        return tuple(min(i, length - 1) for i, length in zip(last_indices, shape, strict=True))

    def _value(self, node: ast.expr) -> Array:
        table = self.values[node]
        return table if self.cell is None else np.asarray(table[self._cell_in(node)])


def _three_decimals(value: float) -> str:
    return f"{round(value, 3):z.3f}".replace("-", "−")


def _operand_text(value: float) -> str:
    """Write a number with no more digits than it needs."""
    if math.isnan(value):
        return "?"
    if SMALLEST_DECIMAL <= abs(value) < LARGEST_DECIMAL or abs(value) < ROUNDING_ERROR:
        return _three_decimals(value).rstrip("0").rstrip(".")
    return f"{value:.3g}".replace("-", "−")


def _result_text(value: float) -> str:
    """Write a result with three decimals, unless it is a whole number or very large."""
    if abs(value) < LARGEST_DECIMAL and value % 1:
        return _three_decimals(value)
    return _operand_text(value)


def _table_text(table: Array) -> str:
    if table.ndim == 0:
        return _operand_text(float(table))
    if table.ndim > 1:
        return f"[{', '.join(map(_table_text, table))}]"
    cells = table.tolist()
    largest = max((abs(cell) for cell in cells if math.isfinite(cell)), default=0)
    shown = (0 if abs(cell) < NEGLIGIBLE_SHARE * largest else cell for cell in cells)
    return f"[{', '.join(map(_operand_text, shown))}]"
