"""A learner as a stand-alone NumPy likelihood, for people to read and run elsewhere."""

import ast
import keyword
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from reward_lab.engine.core.export import harmless
from reward_lab.engine.equations.lower import checked
from reward_lab.engine.equations.parse import called, indexed
from reward_lab.engine.equations.scope import Equations
from reward_lab.engine.equations.tables import Table
from reward_lab.engine.equations.writing import Writer, bracketed
from reward_lab.engine.tasks.task import Task

_HELPERS = """
import csv
import sys

import numpy as np


def table(value, *sizes):
    return np.full([int(size) for size in sizes], value, dtype=float)


def logistic(x):
    return np.exp(-np.logaddexp(0, -x))


def log_softmax(values):
    shifted = values - np.max(values)
    return shifted - np.log(np.sum(np.exp(shifted)))


def softmax(values):
    return np.exp(log_softmax(values))
"""
_MAIN = """
if __name__ == "__main__":
    people = {}
    with open(sys.argv[1], encoding="utf-8") as file:
        for row in csv.DictReader(file):
            people.setdefault((row.get("file", ""), row["participant"]), []).append(row)
    for (_, person), trials in people.items():
        print(person, nll(trials))
"""
_TAKEN = {
    *("np", "table", "logistic", "softmax", "log_softmax", "float", "int"),
    *("trials", "row", "last_row", "total"),
}


class _NumPy(Writer):
    SIGNS: ClassVar = {**Writer.SIGNS, ast.Sub: "-", ast.USub: "-", ast.Mult: "*"}

    def __init__(self, seen: Mapping[ast.AST, Table], names: Mapping[str, str]) -> None:
        self.seen, self.names = seen, names

    def name(self, name: str) -> str:
        return self.names.get(name, name)

    def is_table(self, *nodes: ast.expr) -> bool:
        """A part that this number of actions never reaches is taken to be one."""
        return any(node not in self.seen or self.seen[node].sizes for node in nodes)

    def test(self, node: ast.expr) -> str:
        """Where only its truth matters."""
        is_simple = isinstance(node, ast.Compare) and not self.is_table(node)
        return super().part(node)[0] if is_simple else self.text(node, self.OR)

    def part(self, node: ast.expr) -> tuple[str, int]:
        match node:
            case ast.Compare(left, [op, *ops], [right, *rest]) if ops and self.is_table(node):
                both = ast.Compare(left, [op], [right]), ast.Compare(right, ops, rest)
                return " * ".join(self.text(half, self.POWER) for half in both), self.PRODUCT
            case ast.Compare():
                return f"1.0 * ({super().part(node)[0]})", self.PRODUCT
            case ast.UnaryOp(ast.Not(), operand):
                return f"1.0 * ({self.text(operand, self.NEGATIVE)} == 0)", self.PRODUCT
            case ast.BoolOp(op, [first, *rest]) if self.is_table(node):
                others = ast.BoolOp(op, rest) if len(rest) > 1 else rest[0]
                sides = (others, first) if isinstance(op, ast.And) else (first, others)
                return self.part(ast.IfExp(first, *sides))
            case ast.IfExp(test, yes, no) if self.is_table(test):
                return f"np.where({', '.join(map(self.text, (test, yes, no)))})", self.ATOM
            case ast.IfExp(test, yes, no):
                sides_text = self.text(yes, self.OR), self.test(test), self.text(no)
                return "{} if {} else {}".format(*sides_text), self.EITHER
            case ast.List():
                return f"np.array({super().part(node)[0]}, float)", self.ATOM
            case ast.Subscript():
                whole, indices = indexed(node)
                wholes = (
                    self.text(i) if isinstance(i, ast.Constant) and type(i.value) is int
                    else f"int({self.text(i)})"
                    for i in indices
                )  # fmt: skip
                return self.text(whole, self.ATOM) + bracketed(wholes), self.ATOM
            case ast.Call(args=arguments) if called(node) not in ("table", "softmax", "logistic"):
                function = called(node) + "imum" * (len(arguments) == 2)
                return f"np.{function}({', '.join(map(self.text, arguments))})", self.ATOM
        return super().part(node)


def as_numpy(
    task: Task, equations: Equations, options: int, title: str, values: Mapping[str, float]
) -> str:
    """`values` are the defaults of the parameters, and of low, high and midpoint."""
    start, trial = checked(task, equations, options)
    spellings = equations.spellings()
    used = {spellings.get(n.id, n.id) for block in equations.blocks for n in block.names()}
    safe = {name: _safe(name, used) for name in (*used, *values)}
    writer = _NumPy(start.seen | trial.seen, safe | {k: safe[v] for k, v in spellings.items()})
    arguments = {safe[name]: value for name, value in values.items() if name in used}
    fields = [name for name in (*task.names, *equations.inputs) if name in used - {*values}]
    fields = [name for name in fields if name not in ("actions", "options")]
    reads = {name: f"{safe[name]} = np.float64(row[{name!r}])" for name in fields}
    lasting = [name for name in fields if name in task.names and task.names[name].largest]
    restart = "last_row is None or int(row.get('fresh', 0))"
    if task.restarts:
        restart = f"last_row is None or row[{task.restarts!r}] != last_row[{task.restarts!r}]"
    scored = [move.scored or move.column for move in task.moves]
    body = [
        "options, total, last_row = np.arange(actions, dtype=float), 0.0, None",
        "for row in trials:",
        f"    if {restart}:",
        *_indented(2, [reads.pop(name) for name in lasting]),
        *_indented(2, _lines(writer, start.block.lines, start.block.statements, [])),
        *(["        pass"] if not start.block.statements else []),
        "    last_row = row",
        "    if int(row['missed']):",
        "        continue",
        *_indented(1, list(reads.values())),
        *_indented(1, _lines(writer, trial.block.lines, trial.block.statements, scored)),
        "return float(total)",
    ]
    signature = [f"{name}={value!r}," for name, value in (arguments | {"actions": options}).items()]
    about = (
        f"{harmless(title)}, on the {task.title}. nll() takes one person's trials, each a dict, as "
        "`reward-lab run SCENARIO --data FILE -o trials.csv` writes them. Run this file on that "
        "CSV for each person's negative log-likelihood. The defaults below suit rewards of "
        f"{values['low']:g} to {values['high']:g}."
    )
    head = textwrap.fill(about, 88, initial_indent="# ", subsequent_indent="# ")
    function = ["def nll(", *_indented(1, ["trials,", *signature]), "):", *_indented(1, body)]
    return "\n".join(["# coding: utf-8", head, _HELPERS, "", *function, "", _MAIN])


def _safe(name: str, used: set[str]) -> str:
    safe = name
    while safe in _TAKEN or keyword.iskeyword(safe) or (safe != name and safe in used):
        safe += "_"
    return safe


def _indented(depth: int, lines: Iterator[str] | Sequence[str]) -> list[str]:
    return ["    " * depth + line for line in lines]


def _lines(
    writer: _NumPy, source: Sequence[str], statements: Sequence[ast.stmt], scored: list[str]
) -> Iterator[str]:
    """`scored` holds the columns of the choices still to come."""
    for node in statements:
        comment = harmless(source[node.lineno - 1].partition("#")[2].strip())
        comment = f"  # {comment}" if comment else ""
        if isinstance(node, ast.If):
            yield f"if {writer.test(node.test)}:{comment}"
            others = list(scored)
            yield from _indented(1, _lines(writer, source, node.body, scored))
            if node.orelse:
                yield from ["else:", *_indented(1, _lines(writer, source, node.orelse, others))]
            scored[:] = others if len(others) < len(scored) else scored
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            policy, column = node.value.args[0], scored.pop(0) if scored else "action"
            logs = f"log_{writer.text(policy)}" if called(policy) == "softmax" else ""
            picked = f"[int(row[{column!r}])]"
            cost = logs + picked if logs else f"np.log({writer.text(policy, writer.ATOM)}{picked})"
            yield f"total -= {cost}{comment}"
        elif isinstance(node, ast.AugAssign):
            sign = writer.SIGNS[type(node.op)]
            target, value = writer.text(node.target), writer.text(node.value)
            if isinstance(node.target, ast.Name) and writer.is_table(node.value):  # it may grow
                whole = ast.BinOp(node.target, node.op, node.value)
                yield f"{target} = {writer.text(whole)}{comment}"
            else:
                yield f"{target} {sign}= {value}{comment}"
        elif isinstance(node, ast.Assign):
            value = writer.text(node.value)
            is_view = isinstance(node.value, ast.Name | ast.Subscript | ast.IfExp | ast.BoolOp)
            if is_view and writer.is_table(node.value):
                value = f"np.array({value})"  # a copy
            yield f"{writer.text(node.targets[0])} = {value}{comment}"
