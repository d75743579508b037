"""This module writes a learner as a stand-alone NumPy likelihood, to be read and run elsewhere.

The script gives the same nll as reward-lab, and refuses the same faults. To that end every value in
it is a NumPy float, which overflows to infinity where Python's own numbers raise an error.
"""

import ast
import keyword
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import ClassVar

from reward_lab.engine.core.export import harmless
from reward_lab.engine.equations.description import TaskDescription
from reward_lab.engine.equations.lower import run_on_unknowns
from reward_lab.engine.equations.parse import Block, function_name, parse_expression
from reward_lab.engine.equations.scope import Equations
from reward_lab.engine.equations.statements import NEGATIVE_TOLERANCE, SUM_TOLERANCE
from reward_lab.engine.equations.tables import Table
from reward_lab.engine.equations.writing import Binding, ExpressionWriter

LINE_WIDTH = 88

_HELPERS = f'''
import csv
import math
import sys

import numpy as np


def checked(value):
    """Return a copy of a number or a table, and refuse a NaN."""
    if np.isnan(value).any():
        raise ValueError("a value is not a number (NaN).")
    return np.array(value, dtype=float)[()]


def index(value):
    """Return an index. NumPy itself refuses one that is too large."""
    if not np.all((0 <= value) & (value < 2**31) & (value % 1 == 0)):
        raise ValueError(f"the index is {{value}}. An index is a whole number from 0.")
    return np.int64(value)


def table(value, *sizes):
    return np.full([int(size) for size in sizes], value, dtype=float)


def logistic(x):
    small = np.exp(-np.abs(x))
    return np.where(x < 0, small, 1) / (1 + small)


def normal_cdf(x):
    return np.vectorize(math.erfc)(-x / math.sqrt(2))[()] / 2


def identity(size):
    return np.identity(int(size))


def below_largest(values):
    shifted = values - np.max(values)
    shifted[np.argmax(values)] = 0  # even if the largest value is infinite
    return shifted


def softmax(values):
    weights = np.exp(below_largest(values))
    return weights * (1 / np.sum(weights))


def log_softmax(values):
    shifted = below_largest(values)
    return shifted - np.log(np.sum(np.exp(shifted)))


def log_chances(chances):
    """Return the logs of a choice's probabilities, and refuse what are not probabilities."""
    if not (np.min(chances) > -{NEGATIVE_TOLERANCE} and abs(np.sum(chances) - 1) < {SUM_TOLERANCE}):
        raise ValueError(f"{{chances}} are not probabilities that sum to 1.")
    return np.log(np.maximum(chances, 0))


def among(offered, logs):
    """Return the log probabilities when only the offered actions can be chosen."""
    if np.sum(offered) == 1:
        return np.log(offered)
    if not np.any(logs[offered == 1] > -np.inf):
        raise ValueError("none of the actions on offer has a chance.")
    return log_softmax(np.where(offered, logs, -np.inf))
'''
_MAIN = """
if __name__ == "__main__":
    people = {}
    with open(sys.argv[1], encoding="utf-8") as file:
        for row in csv.DictReader(file):
            people.setdefault((row.get("file", ""), row["participant"]), []).append(row)
    for (_, person), trials in people.items():
        try:
            trials.sort(key=lambda row: float(row.get("trial", 0)))
            offers = sum(name.startswith("offered_") for name in trials[0])
            print(person, nll(trials, actions=offers) if offers else nll(trials))
        except (IndexError, ValueError) as error:
            sys.exit(f"The equations fail for participant {person}: {error}")
"""
_HELPER_FUNCTIONS = (
    "table",
    "softmax",
    "logistic",
    "normal_cdf",
    "identity",
)  # the language's others are NumPy's own
# These are the names that nll() itself uses. A learner's name gives way to them.
_SCRIPT_NAMES = {
    *_HELPER_FUNCTIONS,
    *("np", "checked", "index", "log_softmax", "log_chances", "among", "math", "float", "int"),
    *("trials", "row", "last_row", "total", "before_probe"),
}


def as_numpy(
    task: TaskDescription,
    equations: Equations,
    options: int,
    title: str,
    values: Mapping[str, float],
) -> str:
    """Return the script. `values` are the defaults of the parameters and of the reward scale."""
    start, trial, *_ = run_on_unknowns(task, equations, options)
    spellings = equations.spellings()
    used = {spellings.get(use.id, use.id) for block in equations.blocks for use in block.names()}
    names = {name: _free_name(name, used) for name in (*used, *values)}
    names |= {alias: names[name] for alias, name in spellings.items()}
    writer = _NumPyWriter(start.evaluated | trial.evaluated, names)
    writer.keeps_logs = any(writer.chooses_named_softmax(line.statement) for line in trial.executed)

    defaults = {names[name]: value for name, value in values.items() if name in used}
    defaults["actions"] = options
    defaults |= {names[name]: value for name, value in task.constants.items() if name in used}
    read_at_start, read_on_trial = [], []
    for name in (*trial.scope.task_names, *equations.inputs):
        if name in used and name not in (*values, *task.constants, "actions", "options", "offered"):
            cell = f"row[{name!r}] or 'nan'" if task.probe else f"row[{name!r}]"
            line = f"{names[name]} = np.float64({cell})"
            if name in task.names and task.names[name].largest:
                read_at_start.append(line)
            else:
                read_on_trial.append(line)
    if task.restarts:
        is_fresh = f"row[{task.restarts!r}] != last_row[{task.restarts!r}]"
    else:
        is_fresh = "int(row.get('fresh', 0))"
    scored_columns = [stage.scored or stage.column for stage in task.choice_stages]
    start_lines = [*read_at_start, *writer.lines(start.block, start.block.statements, [])]
    before_trial = _offer_lines(task, writer)
    if task.probe:
        remembered = f"[{', '.join(names[name] for name in trial.scope.before)}]"
        before_trial.append(f"before_probe = [np.copy(value)[()] for value in {remembered}]")
        undoing = _indented([f"{remembered} = before_probe", "continue"])
        writer.after_choice = ["if int(row['probe']):  # a probe teaches nothing", *undoing]
    trial_lines = list(writer.lines(trial.block, trial.block.statements, scored_columns))
    each_row = [
        f"if last_row is None or {is_fresh}:",
        *_indented(start_lines or ["pass"]),
        "last_row = row",
        "if int(row['missed']):",
        "    continue",
        *read_on_trial,
        *before_trial,
        *trial_lines,
    ]
    body = [
        *(f"{name} = np.float64({name})" for name in defaults),
        "options, total, last_row = np.arange(actions), 0.0, None",
        "for row in trials:",
        *_indented(each_row),
        "return float(total)",
    ]
    function = [
        '@np.errstate(all="ignore")  # an overflow gives infinity, and checked() finds any NaN',
        "def nll(",
        *_indented(["trials,", *(f"{name}={value!r}," for name, value in defaults.items())]),
        "):",
        *_indented(body),
    ]
    about = (
        f"{harmless(title)}, on the {task.title}. nll() takes one person's trials, each a dict, as "
        "`reward-lab run SCENARIO --data FILE -o trials.csv` writes them. Run this file on that "
        "CSV for each person's negative log-likelihood. The defaults below suit rewards of "
        f"{values['low']:g} to {values['high']:g}."
    )
    heading = textwrap.fill(about, LINE_WIDTH, initial_indent="# ", subsequent_indent="# ")
    return "\n".join(["# coding: utf-8", heading, _HELPERS, "", *function, "", _MAIN])


def _offer_lines(task: TaskDescription, writer: "_NumPyWriter") -> list[str]:
    """Return the lines that set `offered`, and tell the writer if choices are among offers."""
    if "offered" in (task.row.names or ()) and not task.world:  # only some data have offers
        writer.has_offers = True
        return ["offered = np.array([float(row.get(f'offered_{n:.0f}', 1)) for n in options])"]
    if not task.world:
        return []
    if not task.world.offers:
        return ["offered = np.ones(int(actions))"]
    _, expression = parse_expression("offers", task.world.offers)
    sources = {name: f"np.float64(row[{name!r}])" for name in task.world.shows}
    sources |= {name: f"np.array({value!r})" for name, value in task.world.constants.items()}
    writer.has_offers = True
    return [f"offered = 1.0 * np.isin(options, {_NumPyWriter({}, sources).text(expression)})"]


def _free_name(name: str, used: Iterable[str]) -> str:
    """Return the name, with underscores added if Python or the script has a use for it."""
    free = name
    while free in _SCRIPT_NAMES or keyword.iskeyword(free) or (free != name and free in used):
        free += "_"
    return free


def _indented(lines: Iterable[str]) -> list[str]:
    return ["    " + line for line in lines]


class _NumPyWriter(ExpressionWriter):
    """A writer of a learner's lines as Python."""

    SIGNS: ClassVar = {**ExpressionWriter.SIGNS, ast.Sub: "-", ast.USub: "-", ast.Mult: "*"}

    def __init__(self, evaluated: Mapping[ast.AST, Table], names: Mapping[str, str]) -> None:
        self.evaluated, self.names = evaluated, names
        # reward-lab scores a softmax from its logits even if it was given a name on the way. The
        # script then keeps the log probabilities beside each such name.
        self.keeps_logs = False
        self.has_offers = False
        self.after_choice: list[str] = []  # lines that follow each `choose`

    def lines(
        self, block: Block, statements: Sequence[ast.stmt], scored_columns: list[str]
    ) -> Iterator[str]:
        """Yield the Python of some statements. Each `choose` uses up one of `scored_columns`."""
        for node in statements:
            comment = block.comment(node.lineno)
            comment = f"  # {comment}" if comment else ""
            match node:
                case ast.If(test, body, orelse):
                    left_by_else = list(scored_columns)
                    yield f"if {self.condition(test)}:{comment}"
                    yield from _indented(self.lines(block, body, scored_columns))
                    if orelse:
                        yield "else:"
                        yield from _indented(self.lines(block, orelse, left_by_else))
                    if len(left_by_else) < len(scored_columns):  # the first side can never run
                        scored_columns[:] = left_by_else
                case ast.Expr(ast.Call(args=[policy])):
                    column = scored_columns.pop(0) if scored_columns else "action"
                    logs = self._logs(policy)
                    if self.has_offers:
                        logs = f"among(offered, {logs})"
                    yield f"total -= {logs}[index(int(row[{column!r}]))]{comment}"
                    yield from self.after_choice
                case ast.AugAssign(target, op, value):
                    new_value = self.text(ast.BinOp(target, op, value))
                    yield f"{self.text(target)} = checked({new_value}){comment}"
                case ast.Assign([assigned], value):
                    is_named_softmax = isinstance(assigned, ast.Name) and self._is_softmax(value)
                    if self.keeps_logs and is_named_softmax:
                        yield f"{self._log_name(assigned)} = {self._logs(value)}"
                    yield f"{self.text(assigned)} = checked({self.text(value)}){comment}"

    def chooses_named_softmax(self, statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(ast.Call(args=[policy])):
                return self._is_softmax(policy) and function_name(policy) != "softmax"
        return False

    def _is_softmax(self, node: ast.expr) -> bool:
        return node in self.evaluated and self.evaluated[node].softmax_terms is not None

    def _log_name(self, name: ast.expr) -> str:
        log_name = f"log_{self.text(name)}"
        while log_name in _SCRIPT_NAMES or log_name in self.names.values():
            log_name += "_"
        return log_name

    def _logs(self, policy: ast.expr) -> str:
        """Return Python for the log probabilities, computed as reward-lab computes them."""
        match policy:
            case ast.Call(args=[logits]) if function_name(policy) == "softmax":
                return f"checked(log_softmax({self.text(logits)}))"
            case ast.Name() if self._is_softmax(policy):
                return self._log_name(policy)
            case ast.IfExp(test, yes, no) if self._is_softmax(policy):
                return f"({self._logs(yes)} if {self.condition(test)} else {self._logs(no)})"
        return f"log_chances({self.text(policy)})"

    def name(self, name: str) -> str:
        return self.names.get(name, name)

    def condition(self, node: ast.expr) -> str:
        if isinstance(node, ast.Compare) and not self._is_table(node):
            text, _ = super().part(node)
            return text
        return super().condition(node)

    def index(self, node: ast.expr) -> str:
        if isinstance(node, ast.Constant) and type(node.value) is int:
            return str(node.value)
        return f"index({self.text(node)})"

    def part(self, node: ast.expr) -> tuple[str, Binding]:
        match node:
            case ast.BinOp(
                left, ast.Div() | ast.Pow() | ast.FloorDiv() | ast.Mod() as op, right
            ) if _is_python_float(left) and _is_python_float(right):
                as_numpy_float = ast.Call(ast.Name("float64"), [left], [])
                return super().part(ast.BinOp(as_numpy_float, op, right))
            case ast.Compare(left, [op, *ops], [right, *rest]) if ops and self._is_table(node):
                halves = ast.Compare(left, [op], [right]), ast.Compare(right, ops, rest)
                return " * ".join(self.text(x, Binding.POWER) for x in halves), Binding.PRODUCT
            case ast.Compare():
                comparison, _ = super().part(node)
                return f"1.0 * ({comparison})", Binding.PRODUCT
            case ast.UnaryOp(ast.Not(), operand):
                return f"1.0 * ({self.text(operand, Binding.NEGATIVE)} == 0)", Binding.PRODUCT
            case ast.BoolOp(op, [first, *rest]) if self._is_table(node):
                others = ast.BoolOp(op, rest) if len(rest) > 1 else rest[0]
                if isinstance(op, ast.And):
                    return self.part(ast.IfExp(first, body=others, orelse=first))
                return self.part(ast.IfExp(first, body=first, orelse=others))
            case ast.IfExp(test, yes, no) if self._is_table(test):
                return f"np.where({', '.join(map(self.text, (test, yes, no)))})", Binding.ATOM
            case ast.List():
                items, _ = super().part(node)
                return f"np.array({items})", Binding.ATOM
            case ast.Call(args=arguments) if function_name(node) not in _HELPER_FUNCTIONS:
                function = function_name(node)
                if len(arguments) == 2:
                    function = {"min": "minimum", "max": "maximum"}.get(function, function)
                return f"np.{function}({self.arguments(node)})", Binding.ATOM
        return super().part(node)

    def _is_table(self, node: ast.expr) -> bool:
        """Return whether the node may be a table. One that was never reached is taken to be."""
        return node not in self.evaluated or bool(self.evaluated[node].sizes)


def _is_python_float(node: ast.expr) -> bool:
    """Return whether the script may compute the node from constants alone, without NumPy."""
    match node:
        case ast.Constant():
            return True
        case ast.UnaryOp(_, operand):
            return _is_python_float(operand)
        case ast.BinOp(left, _, right):
            return _is_python_float(left) and _is_python_float(right)
        case ast.Compare(left, _, others):
            return sum(map(_is_python_float, (left, *others))) >= 2
        case ast.BoolOp(_, parts):
            return any(map(_is_python_float, parts))
        case ast.IfExp(_, yes, no):
            return _is_python_float(yes) or _is_python_float(no)
    return False
