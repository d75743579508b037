"""From checked lines to a program: single operations on numbered cells, in a safe order."""

import functools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from reward_lab.engine.equations.graph import Node, Value, apply, below, in_order, node, select
from reward_lab.engine.equations.memory import Effect, Memory, load
from reward_lab.engine.equations.parse import EquationError, parse_expression
from reward_lab.engine.equations.scope import Equations, Scope
from reward_lab.engine.equations.statements import Statements
from reward_lab.engine.equations.tables import Table, number
from reward_lab.engine.tasks.task import Task

MAX_CELLS = 2_000  # in all of a learner's names together
# `replay` and `generate` keep every value, for a trace. `crowd` only acts.
Form: TypeAlias = Literal["replay", "generate", "crowd", "likelihood"]
Instruction: TypeAlias = Node | Effect

# Every program's memory begins with these cells, and then its parameters.
FAULT, SHARED_FAULT, GAP, TOTALS, CHANCES, LOW, HIGH, MIDPOINT, THETA = range(9)
SCORE = ("#gap", "#totals", "#chances")
_OWN = ("#fault", "#shared fault", *SCORE, "#low", "#high", "#midpoint")
# Running products take the place of a log on every trial. CHANCES stays between 1 and this.
RESCALE = 1e300


class Place(NamedTuple):
    first: int
    shape: tuple[int, ...] = ()
    sizes: tuple[Value, ...] = ()

    @property
    def cells(self) -> slice:
        return slice(self.first, self.first + math.prod(self.shape))


@dataclass(frozen=True, eq=False)
class Program:
    start: Sequence[Instruction]
    trial: Sequence[Instruction]
    places: Mapping[str, Place]
    size: int  # of memory, in cells
    remembered: tuple[str, ...]
    passing: tuple[str, ...]  # the names that last for one trial
    shown: str  # on a task with no choices, the remembered name that stands for the learner

    def reads_parameter(self, name: str) -> bool:
        return load(f"#theta {name}") in {*self.start, *self.trial}

    def operands(self, op: str) -> list[tuple[str, int]]:
        """The details of its "field" or "load" nodes."""
        nodes = (step for step in (*self.start, *self.trial) if isinstance(step, Node))
        return list(dict.fromkeys(step.detail for step in nodes if step.op == op))


@functools.lru_cache(maxsize=128)
def lower(task: Task, equations: Equations, options: int, form: Form) -> Program:
    """Raises EquationError for any mistake that can be found without data."""
    start, trial = checked(task, equations, options, form)
    scope, records = trial.scope, form in ("replay", "generate")
    remembered = scope.before
    passing = [name for name in trial.block.assigned if name in scope.values.keys() - remembered]
    shown = "" if task.moves else _shown(scope, remembered)
    _finish(scope, form, passing, shown)

    places = {name: Place(cell) for cell, name in enumerate(_OWN)}
    places |= {f"#theta {n[0]}": Place(THETA + i) for i, n in enumerate(equations.parameters)}
    size = len(places)
    for name, table in (remembered | scope.memory.shapes).items():
        if name not in places:
            places[name] = Place(size, table.cells.shape, table.sizes)
            size += table.cells.size
    if size > MAX_CELLS:
        problem = f"the names hold {size:,} cells in all; the limit is {MAX_CELLS:,}."
        raise EquationError("start", 1, 1, problem)
    blocks = [start.memory.effects, scope.memory.effects]
    first, second = map(_ordered, blocks if records else _needed(blocks))
    return Program(first, second, places, size, tuple(remembered), tuple(passing), shown)


def checked(
    task: Task, equations: Equations, options: int, form: Form = "replay"
) -> tuple[Statements, Statements]:
    """`start` and `trial`, run on unknowns."""
    own = {name: load(f"#{name}") for name in ("low", "high", "midpoint") if task.moves}
    given = own | {names[0]: load(f"#theta {names[0]}") for names in equations.parameters}
    scope = Scope(task, equations, options, given, functools.partial(_field, task))
    wary, (first, second) = form in ("replay", "generate"), equations.blocks
    start = Statements(scope, first, wary=wary)
    start.run_all()
    remembered = dict(scope.values)
    for name, table in remembered.items():
        if name in scope.unsure or table.sometimes_number:
            where = next(use for use in first.names() if use.id == name)
            raise first.error(where, f"every side of the if must set {name}, to the same shape.")
        start.memory.write(name, table)
    # What `trial` never changes stays a formula, so that it can fold away or size a table.
    scope.memory = Memory()
    scope.memory.shapes = {n: scope.values.pop(n) for n in second.assigned if n in remembered}
    scope.before = remembered | {name: scope.memory.read(name) for name in scope.memory.shapes}
    trial = Statements(scope, second, form in ("generate", "crowd"), wary)
    trial.run_all()
    return start, trial


def _field(task: Task, name: str) -> Node | list[Node]:
    shape = task.row[name].shape if name in (task.row.names or ()) else ()
    cells = [node("field", (), (name, cell)) for cell in range(math.prod(shape))]
    return cells if shape else cells[0]


def _shown(scope: Scope, remembered: Mapping[str, Table]) -> str:
    """As the learner says, or else the first remembered name of the right shape that changes."""
    wanted = (scope.options,) if scope.options else ()
    fitting = [name for name, table in remembered.items() if table.sizes == wanted]
    fitting.sort(key=lambda name: name not in scope.memory.shapes)
    shows = scope.equations.shows
    if shows and shows not in fitting:
        shape = "a table with a cell for each cue" if wanted else "one number"
        raise EquationError("shows", 1, 1, f"`start` must set {shows} to {shape}.")
    if not remembered:
        example = "table(0, cue_count)" if wanted else "0.5"
        problem = f"nothing is remembered, so nothing can be learned. Add a line: V = {example}"
        raise EquationError("start", 1, 1, problem)
    return shows or (fitting or list(remembered))[0]


def _finish(scope: Scope, form: Form, passing: Sequence[str], shown: str) -> None:
    """Add what this form of the program is for."""
    memory, values, moves = scope.memory, scope.values, range(len(scope.task.moves))
    for key, table in values.items():
        if key.startswith("#row "):
            memory.effects.append(Effect("put", table.flat[0], key.removeprefix("#row ")))
    if shown:
        now = memory.read(shown) if shown in memory.shapes else values[shown]
        for field, table in ("before", scope.before[shown]), ("after", now):
            cells = (
                table.flat[: scope.options or 1] if field in (scope.task.row.names or ()) else []
            )
            memory.effects += [Effect("put", x, field, float(i)) for i, x in enumerate(cells)]
    costs = [values[f"#cost {move}"].flat for move in moves]
    if form == "likelihood":
        _score(memory, costs)
    elif form != "crowd":
        kept = {name: values[name] for name in (*passing, *(f"#policy {m}" for m in moves))}
        nll = sum(gap + apply("log", total) - apply("log", chance) for gap, total, chance in costs)
        kept["#nll"] = number(nll)
        for name, table in (kept | dict(columns(scope, scope.equations.columns))).items():
            memory.write(name, table)


def columns(scope: Scope, asked: Sequence[tuple[str, str]]) -> Iterator[tuple[str, Table]]:
    """The value of each of [columns], at the end of a trial."""
    for name, text in asked:
        block, expression = parse_expression(f"columns.{name}", text)
        yield f"#column {name}", Statements(scope, block).value(expression)


def _score(memory: Memory, costs: Sequence[Sequence[Value]]) -> None:
    """A person's nll is GAP + log(TOTALS / CHANCES)."""
    gap, totals, chances = map(load, SCORE)
    for more_gap, total, chance in costs:
        gap, totals, chances = gap + more_gap, totals * total, chances * chance
        if chance != 1:
            is_small = below(chances, 1)
            chances = chances * select(is_small, RESCALE, 1)
            gap += select(is_small, math.log(RESCALE), 0)
    for place, value in zip(SCORE, (gap, totals, chances), strict=True):
        if value is not load(place):
            memory.write(place, number(value))


def _needed(blocks: Sequence[Sequence[Effect]]) -> list[list[Effect]]:
    """Without the stores that nothing reads."""
    read, done, count = set(_OWN), set[Node](), 0
    while count < len(read):
        count = len(read)
        kept = [[e for e in block if e.kind != "store" or e.place in read] for block in blocks]
        operands = (x for block in kept for effect in block for x in (effect.at, effect.value))
        read |= {step.detail[0] for step in in_order(operands, done) if step.op == "load"}
    return kept


def _ordered(effects: Sequence[Effect]) -> list[Instruction]:
    """Each value just before its first use, but a load before any store that could change it."""
    waiting: dict[str, dict[Value, list[Node]]] = defaultdict(lambda: defaultdict(list))
    for step in in_order((x for effect in effects for x in (effect.at, effect.value)), set()):
        if step.op == "load":
            waiting[step.detail[0]][_known(step.arguments[0])].append(step)
    program: list[Instruction] = []
    done: set[Node] = set()
    for effect in effects:
        operands = [effect.at, effect.value]
        if effect.kind == "store":
            groups, cell = waiting[effect.place], _known(effect.at)
            for key in list(groups) if cell == _ANY else (cell, _ANY):
                operands += [step for step in groups[key] if step.detail[1] <= effect.version]
                groups[key] = [step for step in groups[key] if step.detail[1] > effect.version]
        program += [*in_order(operands, done), effect]
    return program


_ANY = -1.0


def _known(index: Value) -> float:
    return _ANY if isinstance(index, Node) else index
