"""Text to a tree. Python's parser reads it, and all that is not in the language is refused."""

import ast
import functools
import re
import textwrap
import warnings
from dataclasses import dataclass

from reward_lab.engine.core.errors import InputError, nearest

MAX_CHARACTERS = 20_000
MAX_LINES = 200
MAX_NESTING = 60
# Each function's fewest and most arguments, and its meaning.
FUNCTIONS = {
    "table": (2, 3, "table(value, n) or table(value, n, m): a table filled with one value"),
    "softmax": (1, 1, "softmax(values): probabilities that favour the larger values"),
    "logistic": (1, 1, "logistic(x): 1 / (1 + exp(-x)), which lies between 0 and 1"),
    "exp": (1, 1, "exp(x): e to the power x"),
    "log": (1, 1, "log(x): the natural logarithm"),
    "sqrt": (1, 1, "sqrt(x): the square root"),
    "abs": (1, 1, "abs(x): the size of x, whatever its sign"),
    "sum": (1, 1, "sum(values): the total of a table"),
    "mean": (1, 1, "mean(values): the average of a table"),
    "min": (1, 2, "min(values) or min(a, b): the smallest"),
    "max": (1, 2, "max(values) or max(a, b): the largest"),
}
OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}
_TYPESET = str.maketrans("−–×·÷\xa0", "--**/ ")
_REMEDIES: dict[type[ast.AST], str] = {
    ast.BitXor: "^ is not a power here. Write ** instead, as in x ** 2.",
    ast.BitAnd: "write 'and' in place of &.",
    ast.BitOr: "write 'or' in place of |.",
    ast.Mod: "there is no %. For every nth trial, count up and set the count back to 0.",
    ast.FloorDiv: "there is no //. Write / to divide.",
    ast.MatMult: "there is no @. Write sum(a * b).",
    ast.Attribute: "there are no dots. Write exp(x) for np.exp(x), and sum(Q) for Q.sum().",
    ast.Slice: "there are no slices. Q is the whole table, and Q[0] a row or a cell.",
    ast.Tuple: "a comma does not belong here. Write decimals as 0.5, and a table as [a, b].",
    ast.For: "there are no loops. Arithmetic on a table acts on every cell.",
    ast.While: "there are no loops. Arithmetic on a table acts on every cell.",
}
_STAND_INS = {
    **dict.fromkeys(("sigmoid", "expit"), "logistic(x)"),
    **dict.fromkeys(("zeros", "ones", "full"), "table(value, n)"),
    "ln": "log(x)",
    "tanh": "2 * logistic(2 * x) - 1",
    "sign": "(x > 0) - (x < 0)",
    "clip": "min(max(x, lowest), highest)",
    "argmax": "Q == max(Q), which has a 1 at each largest value",
}
_OTHERWISE = "this is not in the language. Allowed are assignments, if, choose and arithmetic."


class EquationError(InputError):
    """A mistake at a place in one of a learner's texts. Lines and columns count from 1."""

    def __init__(self, section: str, line: int, column: int, problem: str) -> None:
        super().__init__(f"{section}, line {line}, column {column}: {problem}")
        self.section, self.line, self.column, self.problem = section, line, column, problem

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.section, self.line, self.column, self.problem)


@dataclass(frozen=True, eq=False)
class Block:
    section: str
    lines: tuple[str, ...]
    statements: tuple[ast.stmt, ...]

    def error(self, node: ast.stmt | ast.expr, problem: str) -> EquationError:
        return EquationError(self.section, node.lineno, node.col_offset + 1, problem)

    def names(self) -> list[ast.Name]:
        """Every use of a name as a value or a target, in the order written."""
        nodes = [node for statement in self.statements for node in ast.walk(statement)]
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        names = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
        return sorted(names, key=lambda node: (node.lineno, node.col_offset))

    @functools.cached_property
    def _subscripts(self) -> list[tuple[ast.expr, list[ast.expr]]]:
        nodes = (node for statement in self.statements for node in ast.walk(statement))
        return [indexed(node) for node in nodes if isinstance(node, ast.Subscript)]

    def indices_of(self, table: str, dimensions: int) -> tuple[str, ...]:
        """The first plain name that indexes each dimension, or ""."""
        found = [""] * dimensions
        for whole, indices in self._subscripts:
            if isinstance(whole, ast.Name) and whole.id == table:
                for axis, index in enumerate(indices[:dimensions]):
                    found[axis] = found[axis] or (index.id if isinstance(index, ast.Name) else "")
        return tuple(found)

    @functools.cached_property
    def assigned(self) -> list[str]:
        nodes = (node for statement in self.statements for node in ast.walk(statement))
        targets = [target_of(n)[0] for n in nodes if isinstance(n, ast.Assign | ast.AugAssign)]
        targets.sort(key=lambda name: (name.lineno, name.col_offset))
        return list(dict.fromkeys(name.id for name in targets))


def indexed(node: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
    """What is indexed, and by what. Q[a][b] is Q[a, b]."""
    indices: list[ast.expr] = []
    while isinstance(node, ast.Subscript):
        indices[:0] = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        node = node.value
    return node, indices


def target_of(statement: ast.Assign | ast.AugAssign) -> tuple[ast.Name, list[ast.expr]]:
    target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
    name, indices = indexed(target)
    assert isinstance(name, ast.Name)
    return name, indices


def called(node: ast.AST) -> str:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""


@functools.lru_cache(maxsize=256)
def parse(section: str, text: str) -> Block:
    block = _read(section, text)
    for statement in block.statements:
        _check_statement(block, statement, 0)
    return block


@functools.lru_cache(maxsize=512)
def parse_expression(section: str, text: str) -> tuple[Block, ast.expr]:
    block = _read(section, text)
    if len(block.statements) != 1 or not isinstance(block.statements[0], ast.Expr):
        raise EquationError(section, 1, 1, "this must be one expression, such as Q[action].")
    _check_expression(block, block.statements[0].value, 0)
    return block, block.statements[0].value


def _read(section: str, text: str) -> Block:
    if len(text) > MAX_CHARACTERS:
        problem = f"there are {len(text):,} characters; the limit is {MAX_CHARACTERS:,}."
        raise EquationError(section, 1, 1, problem)
    lines = re.split(r"\r\n|\r|\n", text)
    if (count := len(text.rstrip().splitlines())) > MAX_LINES:
        problem = f"there are {count:,} lines; the limit is {MAX_LINES}."
        raise EquationError(section, MAX_LINES + 1, 1, problem)
    # Each change keeps the number of characters. With a wide l, lambda is a name like any other.
    code = [re.sub(r"\blambda\b", "ｌambda", line.translate(_TYPESET)) for line in lines]
    code = [line.partition("#")[0].rstrip() for line in code]
    flush = textwrap.dedent("\n".join(code)).split("\n")
    indent = max(len(line) - len(short) for line, short in zip(code, flush, strict=True))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("\n".join(flush))
    except SyntaxError as error:
        number = min(error.lineno or 1, len(flush))
        problem = _syntax_problem(error, flush[number - 1])
        raise EquationError(section, number, (error.offset or 1) + indent, problem) from None
    except (ValueError, RecursionError, MemoryError):
        problem = f"this cannot be read. The limit of nesting is {MAX_NESTING}."
        raise EquationError(section, 1, 1, problem) from None
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.expr):  # the parser counts bytes
            node.col_offset = indent + len(
                flush[node.lineno - 1].encode()[: node.col_offset].decode()
            )
    return Block(section, tuple(lines), tuple(tree.body))


def _syntax_problem(error: SyntaxError, line: str) -> str:
    if isinstance(error, IndentationError):
        return "the indent is wrong. Indent the lines under an if, all alike, and no others."
    for sign, remedy in {
        r"^\s*(if|elif|else)\b[^:]*$": "end this line with a colon.",
        r"^\s*else\s+if\b": "write elif in place of else if.",
        r"^\s*(if|elif)\b[^:]*[^=!<>]=[^=][^:]*:": "write == to compare. One = assigns.",
        r"[-+*/=,]\s*$": "the line ends too soon. Finish it with a number or a name.",
        r"<-|←": "write = to assign, as in V = V + 1.",
        r"(?<![\w.])\d+\.?\d*\s*(?!if\b|else\b|and\b|or\b|[eE][-+]?\d)[^\W\d]": (
            "write * to multiply, as in 2 * alpha."
        ),
    }.items():
        if re.search(sign, line[:500]):
            return remedy
    said = re.sub(r"\. (Perhaps|Maybe).*| \(detected.*", "", error.msg)
    if said == "invalid syntax":
        return "this cannot be read. Is an operator, such as *, missing or doubled?"
    return f"this cannot be read: {said}."


def _refuse(block: Block, node: ast.stmt | ast.expr, part: ast.AST | None = None) -> EquationError:
    error = block.error(node, _REMEDIES.get(type(part or node), _OTHERWISE))
    if isinstance(part, ast.BitXor) and "^" in (line := block.lines[node.lineno - 1]):
        column = line.find("^", node.col_offset) + 1
        return EquationError(block.section, node.lineno, column or error.column, error.problem)
    return error


def _check_depth(block: Block, node: ast.stmt | ast.expr, depth: int) -> None:
    if depth > MAX_NESTING:
        problem = f"this is nested more than {MAX_NESTING} deep. Split it over several lines."
        raise block.error(node, problem)


def _check_statement(block: Block, node: ast.stmt, depth: int) -> None:
    _check_depth(block, node, depth)
    match node:
        case ast.If(test, body, orelse):
            _check_expression(block, test, depth + 1)
            for statement in *body, *orelse:
                _check_statement(block, statement, depth + 1)
        case ast.AugAssign(op=op) if type(op) not in OPERATORS:
            raise _refuse(block, node, op)
        case ast.Assign([target], value) | ast.AugAssign(target, _, value):
            if not isinstance(indexed(target)[0], ast.Name):
                raise block.error(target, "only a name, a row or a cell can be assigned to.")
            _check_expression(block, target, depth + 1)
            _check_expression(block, value, depth + 1)
        case ast.Assign():
            raise block.error(node, "assign to one name on each line.")
        case ast.Expr(ast.Call(ast.Name("choose"), arguments, keywords)):
            if len(arguments) != 1 or keywords:
                raise block.error(node, "choose takes one table of probabilities.")
            _check_expression(block, arguments[0], depth + 1)
        case ast.Expr(value):
            _check_expression(block, value, depth + 1)
            raise block.error(node, "this value goes nowhere. Assign it, as in V = V + 1.")
        case _:
            raise _refuse(block, node)


def _check_expression(block: Block, node: ast.expr, depth: int) -> None:
    _check_depth(block, node, depth)
    parts: list[ast.expr] = []
    match node:
        case ast.Name():
            pass
        case ast.Constant(int() | float() as number):
            if not abs(number) <= 1e300:
                raise block.error(node, "this number is too large; the limit is 1e300.")
        case ast.BinOp(left, op, right):
            if type(op) not in OPERATORS:
                raise _refuse(block, node, op)
            parts = [left, right]
        case ast.UnaryOp(ast.USub() | ast.UAdd() | ast.Not(), operand):
            parts = [operand]
        case ast.Compare(left, ops, others):
            if any(isinstance(op, ast.Is | ast.IsNot | ast.In | ast.NotIn) for op in ops):
                raise block.error(node, "compare with ==, !=, <, <=, > or >=.")
            parts = [left, *others]
        case ast.BoolOp(_, parts) | ast.List([_, *_] as parts):
            pass
        case ast.IfExp(test, body, orelse):
            parts = [body, test, orelse]
        case ast.Subscript(value, index):
            parts = [
                value,
                *(index.elts if isinstance(index, ast.Tuple) and index.elts else [index]),
            ]
        case ast.Call(ast.Name(name), parts, keywords):
            _check_call(block, node, name, len(parts), bool(keywords))
        case ast.Call(ast.Attribute() as function):
            raise _refuse(block, function)
        case ast.Call():
            raise block.error(node, "write * before the bracket to multiply.")
        case _:
            raise _refuse(block, node)
    for part in parts:
        _check_expression(block, part, depth + 1)


def _check_call(block: Block, node: ast.expr, name: str, count: int, keywords: bool) -> None:
    if name == "choose":
        raise block.error(node, "choose goes on a line of its own. Below it, use action.")
    if name == "before" and block.section not in ("start", "trial") and count == 1:
        return
    if name not in FUNCTIONS:
        close = nearest(name, FUNCTIONS, cutoff=0.7)
        remedy = f"Did you mean '{close}'?" if close else f"To multiply, write {name} * (…)."
        remedy = f"Write {_STAND_INS[name]}." if name in _STAND_INS else remedy
        raise block.error(
            node, f"'{name}' is not a function. {remedy} Allowed: {', '.join(FUNCTIONS)}."
        )
    fewest, most, usage = FUNCTIONS[name]
    if keywords or not fewest <= count <= most:
        raise block.error(node, f"{name} has the wrong arguments. Write {usage}.")
