"""This module turns a learner's text into a tree.

Python's parser reads the text, and then everything that is not in the language is refused, with
its line, its column and a remedy. The text is never executed.
"""

import ast
import functools
import re
import textwrap
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from reward_lab.engine.core.errors import InputError, nearest
from reward_lab.engine.core.export import harmless

MAX_CHARACTERS = 20_000
MAX_LINES = 200
MAX_NESTING = 60
MAX_NUMBER = 1e300
# A text's section decides which functions it may call.
LEARNER_SECTIONS = ("start", "trial", "step")
WORLD_START, WORLD_TRIAL, MEASURES = "task start", "task trial", "measures"
_CHARACTERS_SEARCHED = 500  # of a line that does not parse, for a familiar mistake


class FunctionSignature(NamedTuple):
    """How many arguments one of the language's functions takes, and what it means."""

    fewest: int
    most: int
    usage: str


FUNCTIONS = {
    "table": FunctionSignature(
        2, 3, "table(value, n) or table(value, n, m): a table filled with one value"
    ),
    "softmax": FunctionSignature(
        1, 1, "softmax(values): probabilities that favour the larger values"
    ),
    "logistic": FunctionSignature(
        1, 1, "logistic(x): 1 / (1 + exp(-x)), which lies between 0 and 1"
    ),
    "exp": FunctionSignature(1, 1, "exp(x): e to the power x"),
    "log": FunctionSignature(1, 1, "log(x): the natural logarithm"),
    "sqrt": FunctionSignature(1, 1, "sqrt(x): the square root"),
    "abs": FunctionSignature(1, 1, "abs(x): the size of x, whatever its sign"),
    "sign": FunctionSignature(1, 1, "sign(x): −1, 0 or 1"),
    "normal_cdf": FunctionSignature(1, 1, "normal_cdf(x): Φ, the chance of a normal draw below x"),
    "outer": FunctionSignature(2, 2, "outer(a, b): the table of every a[i] * b[j]"),
    "identity": FunctionSignature(1, 1, "identity(n): an n × n table with 1 on its diagonal"),
    "sum": FunctionSignature(1, 1, "sum(values): the total of a table; axis=1 gives each row's"),
    "mean": FunctionSignature(1, 1, "mean(values): the average of a table"),
    "min": FunctionSignature(1, 2, "min(values) or min(a, b): the smallest"),
    "max": FunctionSignature(1, 2, "max(values) or max(a, b): the largest"),
}
DRAWS = {
    "chance": FunctionSignature(1, 1, "chance(p): 1 with chance p, and otherwise 0"),
    "uniform": FunctionSignature(2, 2, "uniform(a, b): any number from a to b"),
    "normal": FunctionSignature(2, 2, "normal(mean, sd): a number from a normal distribution"),
    "pick": FunctionSignature(1, 1, "pick(n): one of 0 to n − 1"),
    "deal": FunctionSignature(1, 1, "deal(n): each of 0 to n − 1 in turn, in a fresh order"),
}
_PREVIOUS = {"previous": FunctionSignature(1, 1, "previous(x): x on the trial before")}
_TAKE_AN_AXIS = ("sum", "mean", "min", "max")
OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.FloorDiv, ast.Mod, ast.MatMult)

# These are the signs that text pasted from a paper has, and the ASCII that stands for each.
_TYPESET_SIGNS = str.maketrans("−–×·÷\xa0", "--**/ ")

_REMEDIES_FOR_SYNTAX: dict[type[ast.AST], str] = {
    ast.BitXor: "^ is not a power here. Write ** instead, as in x ** 2.",
    ast.BitAnd: "write 'and' in place of &.",
    ast.BitOr: "write 'or' in place of |.",
    ast.Attribute: "there are no dots. Write exp(x) for np.exp(x), and sum(Q) for Q.sum().",
    ast.Slice: "there are no slices. Q is the whole table, and Q[0] a row or a cell.",
    ast.Tuple: "a comma does not belong here. Write decimals as 0.5, and a table as [a, b].",
    ast.For: "there are no loops. Arithmetic on a table acts on every cell.",
    ast.While: "there are no loops. Arithmetic on a table acts on every cell.",
}
_GENERAL_REMEDY = "this is not in the language. Allowed are assignments, if, choose and arithmetic."
# Each pattern matches a line that does not parse, and the first match gives the remedy.
_REMEDIES_FOR_PATTERNS = {
    r"^\s*(if|elif|else)\b[^:]*$": "end this line with a colon.",
    r"^\s*else\s+if\b": "write elif in place of else if.",
    r"^\s*(if|elif)\b[^:]*[^=!<>]=[^=][^:]*:": "write == to compare. One = assigns.",
    r"[-+*/=,]\s*$": "the line ends too soon. Finish it with a number or a name.",
    r"<-|←": "write = to assign, as in V = V + 1.",
    r"(?<![\w.])\d+\.?\d*\s*(?!if\b|else\b|and\b|or\b|[eE][-+]?\d)[^\W\d]": (
        "write * to multiply, as in 2 * alpha."
    ),
}
_REPLACEMENTS_FOR_FUNCTIONS = {
    **dict.fromkeys(("sigmoid", "expit"), "logistic(x)"),
    **dict.fromkeys(("zeros", "ones", "full"), "table(value, n)"),
    "ln": "log(x)",
    "tanh": "2 * logistic(2 * x) - 1",
    **dict.fromkeys(("dot", "matmul"), "a @ b"),
    "eye": "identity(n)",
    "floor": "x // 1",
    "round": "(x + 0.5) // 1",
    **dict.fromkeys(("random", "rand"), "uniform(0, 1) in a task; a learner has no draws"),
    "clip": "min(max(x, lowest), highest)",
    "argmax": "Q == max(Q), which has a 1 at each largest value",
}


class EquationError(InputError):
    """A mistake at a place in one of a learner's texts. Lines and columns count from 1."""

    def __init__(self, section: str, line: int, column: int, problem: str) -> None:
        super().__init__(f"{section}, line {line}, column {column}: {problem}")
        self.section, self.line, self.column, self.problem = section, line, column, problem

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.section, self.line, self.column, self.problem)


@dataclass(frozen=True, eq=False)
class Block:
    """One of a learner's texts, such as `start` or `trial`, with its tree."""

    section: str
    lines: tuple[str, ...]
    statements: tuple[ast.stmt, ...]

    @property
    def is_worlds(self) -> bool:
        """Whether the text is a task's `start` or `trial`, and not a learner's."""
        return self.section in (WORLD_START, WORLD_TRIAL)

    def error(self, node: ast.stmt | ast.expr, problem: str) -> EquationError:
        return EquationError(self.section, node.lineno, node.col_offset + 1, problem)

    def comment(self, line: int) -> str:
        """Return the comment on a line, counting from 1, or "" if it has none."""
        _, _, comment = self.lines[line - 1].partition("#")
        return harmless(comment.strip())

    def calls(self) -> list[ast.Call]:
        """Return every call of a function, in the order written."""
        return sorted((node for node in self._nodes() if isinstance(node, ast.Call)), key=_position)

    def assignments(self) -> list[ast.Assign | ast.AugAssign]:
        return [node for node in self._nodes() if isinstance(node, ast.Assign | ast.AugAssign)]

    def _nodes(self) -> Iterator[ast.AST]:
        for statement in self.statements:
            yield from ast.walk(statement)

    def names(self) -> list[ast.Name]:
        """Return every use of a name as a value or as a target, in the order written."""
        nodes = list(self._nodes())
        functions = {node.func for node in nodes if isinstance(node, ast.Call)}
        names = [node for node in nodes if isinstance(node, ast.Name) and node not in functions]
        return sorted(names, key=_position)

    @functools.cached_property
    def assigned(self) -> list[str]:
        """The names that the block sets, in the order written."""
        targets = [target_of(node).name for node in self.assignments()]
        return list(dict.fromkeys(name.id for name in sorted(targets, key=_position)))

    @functools.cached_property
    def _subscripts(self) -> list[tuple[ast.expr, list[ast.expr]]]:
        return [split_subscript(node) for node in self._nodes() if isinstance(node, ast.Subscript)]

    def indices_of(self, table: str, dimensions: int) -> tuple[str, ...]:
        """Return the first plain name that indexes each of a table's dimensions, or "" for none."""
        found = [""] * dimensions
        for whole, indices in self._subscripts:
            if isinstance(whole, ast.Name) and whole.id == table:
                for axis, index in enumerate(indices[:dimensions]):
                    if isinstance(index, ast.Name) and not found[axis]:
                        found[axis] = index.id
        return tuple(found)


class AssignmentTarget(NamedTuple):
    """The name that a statement sets, and its indices if it sets only a row or a cell."""

    name: ast.Name
    indices: list[ast.expr]


def _position(node: ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def split_subscript(node: ast.expr) -> tuple[ast.expr, list[ast.expr]]:
    """Return what is indexed, and its indices. Q[a][b] is the same as Q[a, b]."""
    indices: list[ast.expr] = []
    while isinstance(node, ast.Subscript):
        earlier = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        node, indices = node.value, [*earlier, *indices]
    return node, indices


def target_of(statement: ast.Assign | ast.AugAssign) -> AssignmentTarget:
    target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
    name, indices = split_subscript(target)
    assert isinstance(name, ast.Name)
    return AssignmentTarget(name, indices)


def axis_of(call: ast.Call) -> int | None:
    """Return the number after `axis=` in a call, or None if there is none."""
    return int(ast.literal_eval(call.keywords[0].value)) if call.keywords else None


def function_name(node: ast.AST) -> str:
    """Return the name of the function that a node calls, or "" if it is not a call."""
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""


@functools.lru_cache(maxsize=256)
def parse(section: str, text: str) -> Block:
    """Return the tree of some statements, or raise EquationError."""
    block = _read(section, text)
    for statement in block.statements:
        _check_statement(block, statement, depth=0)
    return block


@functools.lru_cache(maxsize=512)
def parse_expression(section: str, text: str) -> tuple[Block, ast.expr]:
    """Return the tree of a text that must be one expression, or raise EquationError."""
    block = _read(section, text)
    match block.statements:
        case [ast.Expr(expression)]:
            _check_expression(block, expression, depth=0)
            return block, expression
    raise EquationError(section, 1, 1, "this must be one expression, such as Q[action].")


def _read(section: str, text: str) -> Block:
    """Parse the text as Python, so that each node has its column in the text as it was written."""
    if len(text) > MAX_CHARACTERS:
        problem = f"there are {len(text):,} characters; the limit is {MAX_CHARACTERS:,}."
        raise EquationError(section, 1, 1, problem)
    line_count = len(text.rstrip().splitlines())
    if line_count > MAX_LINES:
        problem = f"there are {line_count:,} lines; the limit is {MAX_LINES}."
        raise EquationError(section, MAX_LINES + 1, 1, problem)

    lines = re.split(r"\r\n|\r|\n", text)
    indented = [_as_python(line) for line in lines]
    code = textwrap.dedent("\n".join(indented)).split("\n")
    margin = max(len(before) - len(after) for before, after in zip(indented, code, strict=True))
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("\n".join(code))
    except SyntaxError as error:
        line = min(error.lineno or 1, len(code))
        problem = _syntax_problem(error, code[line - 1])
        raise EquationError(section, line, (error.offset or 1) + margin, problem) from None
    except (ValueError, RecursionError, MemoryError):
        problem = f"this cannot be read. The limit of nesting is {MAX_NESTING}."
        raise EquationError(section, 1, 1, problem) from None

    encoded = [line.encode() for line in code]  # Python's parser counts bytes, and not characters
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.expr):
            node.col_offset = margin + len(encoded[node.lineno - 1][: node.col_offset].decode())
    return Block(section, tuple(lines), tuple(tree.body))


def _as_python(line: str) -> str:
    """Return a line without its comment, and with each remaining character in the same column."""
    code, _, _ = line.translate(_TYPESET_SIGNS).partition("#")
    # With a full-width l, lambda is no keyword. The parser then normalises it to a plain l.
    return re.sub(r"\blambda\b", "ｌambda", code).rstrip()


def _syntax_problem(error: SyntaxError, line: str) -> str:
    if isinstance(error, IndentationError) and error.msg.startswith("expected an indented"):
        return "an if needs at least one line below it, which is indented."
    if isinstance(error, IndentationError):
        return "the indent is wrong. Indent the lines under an if, all alike, and no others."
    for pattern, remedy in _REMEDIES_FOR_PATTERNS.items():
        if re.search(pattern, line[:_CHARACTERS_SEARCHED]):
            return remedy
    reason = re.sub(r"\. (Perhaps|Maybe).*| \(detected.*", "", error.msg)
    if reason == "invalid syntax":
        return "this cannot be read. Is an operator, such as *, missing or doubled?"
    return f"this cannot be read: {reason}."


def _refusal(block: Block, node: ast.stmt | ast.expr, op: ast.AST | None = None) -> EquationError:
    """Return the error for a node, or for its operator, that is not in the language."""
    remedy = _REMEDIES_FOR_SYNTAX.get(type(op or node), _GENERAL_REMEDY)
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        remedy = "there is no text. Write a label's number: the first label is 0."
    caret = block.lines[node.lineno - 1].find("^", node.col_offset)
    if isinstance(op, ast.BitXor) and caret >= 0:  # an operator has no position of its own
        return EquationError(block.section, node.lineno, caret + 1, remedy)
    return block.error(node, remedy)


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
            raise _refusal(block, node, op)
        case ast.Assign([target], value) | ast.AugAssign(target, _, value):
            whole, _ = split_subscript(target)
            if not isinstance(whole, ast.Name):
                raise block.error(target, "only a name, a row or a cell can be assigned to.")
            _check_expression(block, target, depth + 1)
            _check_expression(block, value, depth + 1)
        case ast.Assign():
            raise block.error(node, "assign to one name on each line.")
        case ast.Expr(ast.Call(ast.Name("choose"), arguments, keywords)) if not block.is_worlds:
            if len(arguments) != 1 or keywords:
                raise block.error(node, "choose takes one table of probabilities.")
            _check_expression(block, arguments[0], depth + 1)
        case ast.Expr(ast.Call(ast.Name("act"), [], [])) if block.section == WORLD_TRIAL:
            if depth:
                raise block.error(node, "act() cannot be under an if. Every trial has its choice.")
        case ast.Expr(value):
            _check_expression(block, value, depth + 1)
            raise block.error(node, "this value goes nowhere. Assign it, as in V = V + 1.")
        case _:
            raise _refusal(block, node)


def _check_expression(block: Block, node: ast.expr, depth: int) -> None:
    _check_depth(block, node, depth)
    for part in _parts_if_allowed(block, node):
        _check_expression(block, part, depth + 1)


def _parts_if_allowed(block: Block, node: ast.expr) -> list[ast.expr]:
    """Return the expressions inside a node, or refuse a node that is not in the language."""
    match node:
        case ast.Name():
            return []
        case ast.Constant(int() | float() as number):
            if abs(number) > MAX_NUMBER:
                raise block.error(node, "this number is too large; the limit is 1e300.")
            return []
        case ast.BinOp(left, op, right):
            if type(op) not in OPERATORS:
                raise _refusal(block, node, op)
            return [left, right]
        case ast.UnaryOp(ast.USub() | ast.UAdd() | ast.Not(), operand):
            return [operand]
        case ast.Compare(left, ops, others):
            if any(isinstance(op, ast.Is | ast.IsNot | ast.In | ast.NotIn) for op in ops):
                raise block.error(node, "compare with ==, !=, <, <=, > or >=.")
            return [left, *others]
        case ast.BoolOp(_, parts) | ast.List(parts) if parts:
            return parts
        case ast.IfExp(test, body, orelse):
            return [body, test, orelse]
        case ast.Subscript(whole, ast.Tuple(indices)) if indices:
            return [whole, *indices]
        case ast.Subscript(whole, index):
            return [whole, index]
        case ast.Call(ast.Name(), arguments):
            _check_call(block, node)
            return arguments
        case ast.Call(ast.Attribute() as function):
            raise _refusal(block, function)
        case ast.Call():
            raise block.error(node, "write * before the bracket to multiply.")
    raise _refusal(block, node)


def _check_call(block: Block, call: ast.Call) -> None:
    name, functions = function_name(call), FUNCTIONS
    if block.is_worlds:
        functions = FUNCTIONS | DRAWS
    elif block.section.startswith(MEASURES):
        functions = FUNCTIONS | _PREVIOUS
    elif name == "before" and block.section not in LEARNER_SECTIONS and len(call.args) == 1:
        return
    if name not in functions:
        raise block.error(call, _why_no_function(block, name, functions))
    signature = functions[name]
    has_axis = name in _TAKE_AN_AXIS and [keyword.arg for keyword in call.keywords] == ["axis"]
    most = 1 if has_axis else signature.most
    if (call.keywords and not has_axis) or not signature.fewest <= len(call.args) <= most:
        raise block.error(call, f"{name} has the wrong arguments. Write {signature.usage}.")
    match call.keywords:
        case [ast.keyword(value=ast.Constant(0 | 1) | ast.UnaryOp(ast.USub(), ast.Constant(1)))]:
            pass
        case [keyword]:
            raise block.error(
                keyword.value, "write axis=0 for each column, or axis=1 for each row."
            )


def _why_no_function(block: Block, name: str, functions: Collection[str]) -> str:
    if name in ("choose", "act") and block.is_worlds:
        return "the learner chooses at act(), which has a line of its own in the task's `trial`."
    if name == "choose":
        return "choose goes on a line of its own. Below it, use action."
    if name in (*DRAWS, "act"):
        return f"{name}( ) belongs in a task's `start` or `trial`. To multiply, write {name} * (…)."
    if name in _PREVIOUS:
        return "previous( ) belongs in [measures]. To remember a value, set it in `start`."
    if name in _REPLACEMENTS_FOR_FUNCTIONS:
        remedy = f"Write {_REPLACEMENTS_FOR_FUNCTIONS[name]}."
    elif closest := nearest(name, functions, cutoff=0.7):
        remedy = f"Did you mean '{closest}'?"
    else:
        remedy = f"To multiply, write {name} * (…)."
    return f"'{name}' is not a function. {remedy} Allowed: {', '.join(functions)}."
