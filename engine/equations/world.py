"""This module runs a task's own equations, which are called its world.

The world's `trial` has two halves, above and below act(). To simulate, the learner's `choose`
stands between them, and the three become one program. All luck is drawn beforehand and kept in the
row, so a draw here only turns a uniform or a normal number into its result.
"""

import ast
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.assignments import Assignments, check_remembered
from reward_lab.engine.equations.description import Draw, World
from reward_lab.engine.equations.formulas import field, fixed_names, offers
from reward_lab.engine.equations.graph import (
    RESERVED,
    Node,
    Value,
    apply,
    below,
    both,
    in_order,
    is_index,
    is_nan,
    same,
    select,
    truth,
)
from reward_lab.engine.equations.memory import SCALE_NAMES, WORLD_PREFIX, Effect, Memory
from reward_lab.engine.equations.parse import (
    DRAWS,
    WORLD_START,
    WORLD_TRIAL,
    Block,
    EquationError,
    function_name,
    parse,
)
from reward_lab.engine.equations.scope import USED_BEFORE_SET, Names
from reward_lab.engine.equations.tables import ShapeError, Table, cellwise, number

# These are the row's fields for the world: its trial from 0, its luck, and whether the shown names
# are a person's own, which the world must then keep.
TRIAL_FIELD, DRAWS_FIELD, RECORDED_FIELD = (RESERVED + name for name in ("t", "draws", "recorded"))
SWITCHES = ("probe", "fresh")  # shown names that are 1 or 0, and that act on the learner
MAX_DRAWS = 256  # random numbers in `start` and one trial together
MAX_CARDS = 10_000
FEW_CELLS = 8  # a larger table is quicker to index in memory than cell by cell
_ROUNDING = 1e-9  # a chance may lie this far outside 0 to 1

Row = Any  # a learner's scope, or anything else that takes `row[field] = value`


def slider_name(setting: str) -> str:
    """Return a setting's name as a parameter. No learner can write it, so none can read it."""
    return f"task.{setting}"


def hidden_field(column: str) -> str:
    """Return the row's field for a name, or a table's cell, that the learner does not see."""
    return f"{RESERVED}hidden {column}"


def cell_names(name: str, shape: Sequence[int]) -> list[str]:
    """Return a name, or name_0, name_1, … for a table's cells."""
    return [f"{name}_{cell}" for cell in range(int(np.prod(shape)))] if shape else [name]


def blocks_of(world: World) -> tuple[Block, Block]:
    return parse(WORLD_START, world.start), parse(WORLD_TRIAL, world.trial)


class _WorldScope(Names):
    """The world's own names, its settings, `t` and, below act(), the action."""

    def __init__(self, world: World, given: Mapping[str, Value], t: Value) -> None:
        super().__init__()
        self.given = fixed_names(world) | {name: number(given[name]) for name in SCALE_NAMES}
        self.given |= {name: number(given[slider_name(name)]) for name in world.sliders}
        self.given["t"] = number(t)
        self._assigned = {name for block in blocks_of(world) for name in block.assigned}
        self._settings = {*world.sliders, *world.constants}

    def given_value(self, block: Block, use: ast.Name) -> Table:
        name = use.id
        if name == "t" and block.section == WORLD_START:
            raise block.error(use, "t changes from trial to trial, so only `trial` can use it.")
        if name == "action" and name not in self.given:
            raise block.error(use, "action is known only after act(). Move this below it.")
        is_own = name in self._assigned and name not in self._settings
        if is_own and (name not in self.given or name in SCALE_NAMES):  # it may have its own `low`
            raise block.error(use, USED_BEFORE_SET.format(name))
        if name in self.given:
            return self.given[name]
        remedy = "Set it above, or add it under [settings]. "
        raise block.error(use, self.unknown(name, self.given, remedy))

    def check_assignable(self, block: Block, use: ast.Name) -> None:
        if use.id in self._settings:
            problem = f"{use.id} is a setting, so it cannot be set. Copy it to another name."
            raise block.error(use, problem)
        if use.id in ("t", "action", "actions", "options"):
            raise block.error(use, f"{use.id} is given, so it cannot be set. Use another name.")

    def current(self, name: str) -> Table | None:
        """Return the present value of one of the world's own names, if it has one."""
        return self.memory.read(name) if name in self.memory.shapes else self.values.get(name)


class _WorldLines(Assignments):
    """An evaluator for the world's lines, which may draw."""

    def __init__(self, run: "WorldRun", block: Block) -> None:
        super().__init__(run.scope, block, checks_every_nan=False)
        self._run = run

    def call(self, node: ast.Call) -> Table:
        function = function_name(node)
        if function not in DRAWS:
            return super().call(node)
        arguments = [self.value(argument).definite() for argument in node.args]
        cards = self._cards(arguments[0]) if function == "deal" else 0
        if function == "pick":
            arguments[0].number("the n of pick(n)")
        like = cellwise(lambda first, *others: first, *arguments)
        luck = like.like(self._run.luck(self.block, node, like.cells.size, cards))
        return cellwise(functools.partial(self._drawn, node), luck, *arguments)

    def _cards(self, argument: Table) -> int:
        cards = argument.number("the n of deal(n)")
        if isinstance(cards, Node):
            raise ShapeError("the n of deal(n) must be fixed. This one can vary, so use pick(n).")
        if not is_index(cards - 1, MAX_CARDS):
            raise ShapeError(f"n is {cards:g}; allowed is a whole number from 1 to {MAX_CARDS:,}.")
        return int(cards)

    def _drawn(self, node: ast.Call, luck: Value, first: Value, second: Value = 0.0) -> Value:
        def require(condition: Value, problem: Callable[[], str]) -> None:
            self.fail_if(node, same(condition, 0), problem)

        match function_name(node):
            case "chance":
                is_valid = both(below(-_ROUNDING, first), below(first, 1 + _ROUNDING))
                require(is_valid, lambda: f"the chance is {first:g}; allowed is 0 to 1.")
                return below(luck, first)
            case "uniform":
                return first + (second - first) * luck
            case "normal":
                require(
                    apply("le", 0, second), lambda: f"the sd is {second:g}; allowed is 0 or more."
                )
                return first + second * luck
            case "pick":
                is_valid = is_index(first - 1, np.inf)
                require(is_valid, lambda: f"n is {first:g}; allowed is a whole number from 1.")
                return apply("floor", first * luck)
        return luck  # a card was dealt beforehand


class WorldRun:
    """One trial of a world, on unknown values or on the numbers of a row."""

    def __init__(
        self,
        world: World,
        given: Mapping[str, Value],  # the sliders, and low, high and midpoint
        read: Callable[[str, int], Value] = field,  # a cell of one of the row's fields
        draws: Mapping[int, Draw] | None = None,  # by stream. A run on unknowns finds them itself.
        follows: bool = False,  # the row's action stands, whatever the learner would choose
        keeps_hidden: bool = True,  # without it, only hidden names that are measured are written
    ) -> None:
        self.world, self._read, self.draws = world, read, dict(draws or {})
        self._follows, self._keeps_hidden = follows, keeps_hidden
        self.scope = _WorldScope(world, given, read(TRIAL_FIELD, 0))
        self._start_block, self._block = blocks_of(world)
        calls = [call for block in blocks_of(world) for call in block.calls()]
        draw_calls = [call for call in calls if function_name(call) in DRAWS]
        self._streams = {call: stream for stream, call in enumerate(draw_calls)}
        self._above, self._act, self._below = _halves(self._block)
        self._start_places: Mapping[str, Table] = {}
        self.shown_first: dict[str, Value] = {}  # as the world itself set them, above act()
        self.consequences: set[str] = set()  # the fields of rewards, later cues and measured names
        self.hidden_shapes: dict[str, tuple[int, ...]] = {}
        self.halves: list[Assignments] = []  # each half of `trial`, once it has run

    def luck(self, block: Block, call: ast.Call, count: int, cards: int) -> list[Value]:
        """Return a call's random numbers, giving it a place in the row if it has none yet."""
        stream = self._streams[call]
        if stream not in self.draws:
            first = sum(len(draw.cells) for draw in self.draws.values())
            if first + count > MAX_DRAWS:
                raise ShapeError(
                    f"by here, the task draws more than the limit of {MAX_DRAWS} numbers."
                )
            cells, is_in_start = range(first, first + count), block is self._start_block
            self.draws[stream] = Draw(function_name(call), stream, cells, is_in_start, cards)
        return [self._read(DRAWS_FIELD, cell) for cell in self.draws[stream].cells]

    def start_on_unknowns(self, start_effects: list[Effect], trial_effects: list[Effect]) -> None:
        """Run `start`, and keep in memory whatever cannot stay a formula."""
        scope, first_memory = self.scope, Memory(WORLD_PREFIX, start_effects)
        scope.memory = first_memory
        start = _WorldLines(self, self._start_block)
        # The program's `start` also runs when only the learner starts again.
        is_first = same(self._read(TRIAL_FIELD, 0), 0)
        start.run(self._start_block.statements)
        check_remembered(start)
        scope.before, scope.memory = dict(scope.values), Memory(WORLD_PREFIX, trial_effects)
        large_settings = {name: scope.given[name] for name in self.world.constants}
        for name, table in (large_settings | scope.before).items():
            is_drawn = any(part.op == "field" for part in in_order(table.flat, set()))
            if is_drawn or name in self._block.assigned or table.cells.size > FEW_CELLS:
                first_memory.write(name, table, guard=is_first)
                scope.memory.shapes[name] = table
                scope.values.pop(name, None)
        self._start_places = first_memory.shapes

    def start_on_numbers(self, remembered: Mapping[str, Array]) -> None:
        """Run `start`, and then give the names the values that earlier trials left."""
        scope = self.scope
        _WorldLines(self, self._start_block).run(self._start_block.statements)
        for name, values in remembered.items():
            if name in scope.values:
                scope.values[name] = scope.values[name].like(values.tolist())
        scope.before = dict(scope.values)

    def places(self) -> dict[str, Table]:
        """Return a table of the shape of each of the world's places in memory."""
        shapes = {**self._start_places, **self.scope.memory.shapes}
        return {WORLD_PREFIX + name: table for name, table in shapes.items()}

    def show(self, row: Row) -> None:
        """Run the lines above act(), and write the shown names that have a value by then."""
        world, scope, lines = self.world, self.scope, _WorldLines(self, self._block)
        lines.run(self._above)
        self.halves.append(lines)
        set_above = {
            *self._start_block.assigned,
            *Block(WORLD_TRIAL, self._block.lines, self._above).assigned,
        }
        known = {}
        for name in world.shows:
            is_setting = name in (*world.sliders, *world.constants)
            if name not in set_above and not is_setting:
                continue
            value = self.shown_first[name] = self._shown_value(lines, name)
            if world.takes_recorded_cues:
                value = select(self._read(RECORDED_FIELD, 0), self._read(name, 0), value)
                if not is_setting and name not in scope.memory.shapes:
                    scope.values[name] = number(value)
            row[name], known[name] = value, number(value)
        if world.offers:
            for offer in offers(world, known):
                problem = functools.partial(_offer_problem, offer, world.actions)
                lines.fail_if(self._act, same(is_index(offer, world.actions), 0), problem)

    def answer(self, row: Row, action: Value, guard: Value = 1.0) -> None:
        """Run the lines below act(), and write all that follows from the action.

        A learner that chooses on both sides of an `if` calls this twice, with each side's guard.
        """
        scope, lines = self.scope, _WorldLines(self, self._block)
        at_choice = dict(scope.values), set(scope.set_on_one_side)
        if self._follows:
            action = self._read("action", 0)
        row["action"], scope.given["action"], lines.guard = action, number(action), guard
        lines.run(self._below)
        self.halves.append(lines)
        if "reward" not in Block(WORLD_TRIAL, self._block.lines, self._below).assigned:
            problem = "no line below act() sets reward. Add one, such as: reward = chance(0.8)"
            raise self._block.error(self._act, problem)
        for name in "reward", *self.world.shows:
            if name not in self.shown_first:
                row[name] = self._shown_value(lines, name)
                self.consequences.add(name)
        self._write_hidden(row)
        scope.values, scope.set_on_one_side = at_choice

    def _shown_value(self, lines: Assignments, name: str) -> Value:
        """Return the value of the reward or of a shown name, checked against its labels."""
        uses = [use for use in self._block.names() if use.id == name]
        targets = [use for use in uses if isinstance(use.ctx, ast.Store)]
        place: ast.expr | ast.stmt = targets[-1] if targets else self._act
        use = ast.copy_location(ast.Name(name), place)
        with lines.locating(place):
            value = self.scope.value_of(self._block, use).number(name)
        labels = self.world.shows.get(name, 0)
        if name in SWITCHES:
            return truth(value)
        if not labels:
            lines.fail_if(
                place, is_nan(value - value), lambda: f"{name} is {value:g}, and not a number."
            )
            return value
        is_valid = is_index(value, labels)
        allowed = f"it has {labels} labels, so it must be a whole number from 0 to {labels - 1}"
        lines.fail_if(place, same(is_valid, 0), lambda: f"{name} is {value:g}, and {allowed}.")
        return select(is_valid, value, 0)

    def _write_hidden(self, row: Row) -> None:
        """Write the hidden numbers, and the hidden tables that are measured."""
        for name in dict.fromkeys([*self._start_block.assigned, *self._block.assigned]):
            table = self.scope.current(name)
            if table is None or name in ("reward", *self.world.shows):
                continue
            if name in self.world.measured or (self._keeps_hidden and not table.sizes):
                self.hidden_shapes[name] = table.cells.shape
                for column, value in zip(
                    cell_names(name, table.cells.shape), table.flat, strict=True
                ):
                    row[hidden_field(column)] = value
                    if name in self.world.measured:
                        self.consequences.add(hidden_field(column))


def _halves(block: Block) -> tuple[tuple[ast.stmt, ...], ast.stmt, tuple[ast.stmt, ...]]:
    """Return the statements above act(), that statement, and those below it."""
    statements = block.statements
    acts = [place for place, statement in enumerate(statements) if isinstance(statement, ast.Expr)]
    if not acts:
        problem = "there is no act(). Put it on a line of its own, where the learner chooses."
        raise EquationError(block.section, 1, 1, problem)
    if len(acts) > 1:
        raise block.error(statements[acts[1]], "a trial has only one act(). Remove this line.")
    [place] = acts
    return statements[:place], statements[place], statements[place + 1 :]


def _offer_problem(offer: Value, actions: int) -> str:
    return f"`offers` gives {offer:g}, and an action is a whole number from 0 to {actions - 1}."
