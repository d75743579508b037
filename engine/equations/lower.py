"""This module lowers a learner's lines to a program: single operations, in an order that is safe.

A learner has a program for each `Form` that is used. Each keeps only the work that its job needs.
"""

import functools
import math
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.equations.assignments import check_remembered
from reward_lab.engine.equations.description import Draw, TaskDescription, World
from reward_lab.engine.equations.graph import (
    Locator,
    Node,
    Value,
    apply,
    below,
    in_order,
    node,
    select,
)
from reward_lab.engine.equations.memory import (
    FIRST_PLACES,
    NLL_PLACE,
    SCALE_NAMES,
    SCALE_PLACES,
    SCORE_PLACES,
    Effect,
    Instruction,
    Memory,
    cost_place,
    load,
    parameter_place,
    policy_place,
)
from reward_lab.engine.equations.parse import EquationError, target_of
from reward_lab.engine.equations.scope import Equations, Scope
from reward_lab.engine.equations.statements import ChoiceCost, Statements, run_columns
from reward_lab.engine.equations.tables import Table, constant, number
from reward_lab.engine.equations.world import WorldRun

MAX_MEMORY_CELLS = 20_000  # in all of a learner's names together

# replay      scores the choices in the rows, and keeps every value for a trace.
# generate    draws the choices, and keeps every value for a trace.
# crowd       draws the choices of many agents at once, and keeps nothing else.
# likelihood  scores the choices for many parameter sets at once, and keeps only the sum.
# follow      runs a task's own equations on the choices in the rows, as a game does.
# tally       adds up a task's measures. It has no learner, and `measures` lowers it.
Form: TypeAlias = Literal["replay", "generate", "crowd", "likelihood", "follow", "tally"]
TRACED_FORMS = ("replay", "generate")
GENERATING_FORMS = ("generate", "crowd", "follow")

# The running product of chances stays above this, and below 2¹⁰²⁴. See `_add_to_score`.
SMALLEST_PRODUCT = 2.0**-64
RESCALING_FACTORS = (2.0**1022, 2.0**52)  # their product, 2¹⁰⁷⁴, is too large for one number


class Place(NamedTuple):
    """Where a name's value lies in memory."""

    first: int
    shape: tuple[int, ...] = ()
    sizes: tuple[Value, ...] = ()  # the lengths in use, as in `Table.sizes`

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def cells(self) -> slice:
        return slice(self.first, self.first + self.size)


@dataclass(frozen=True, eq=False, kw_only=True)
class Program:
    """The instructions of `start` and of `trial`, and the layout of the memory that they use.

    A learner with time steps has only the layout here, and `batches` runs it.
    """

    start: Sequence[Instruction]
    trial: Sequence[Instruction]
    places: Mapping[str, Place]
    size: int  # of the memory, in cells
    kept: int = 0  # how many of the first cells a trace keeps from each trial
    remembered: tuple[str, ...] = ()  # the names that last from trial to trial
    temporary: tuple[str, ...] = ()  # the names that last for one trial
    shown: str = ""  # on a task with no choices, the remembered name that stands for the learner
    draws: Mapping[int, Draw] = field(default_factory=dict)  # of the task's equations, by stream

    def reads_parameter(self, name: str) -> bool:
        return load(parameter_place(name)) in {*self.start, *self.trial}


@functools.lru_cache(maxsize=128)
def lower(task: TaskDescription, equations: Equations, options: int, form: Form) -> Program:
    """Return the program, or raise EquationError for any mistake that shows without data."""
    start, trial, step, world = run_on_unknowns(task, equations, options, form)
    scope, remembered = trial.scope, trial.scope.before
    assigned = dict.fromkeys([*trial.block.assigned, *step.block.assigned])
    temporary = [name for name in assigned if name in scope.values and name not in remembered]
    shown = "" if task.choice_stages else _shown_name(scope)

    _write_row(scope, shown)
    choices = range(len(task.choice_stages))
    costs = [ChoiceCost(*scope.values[cost_place(choice)].flat) for choice in choices]
    if form == "likelihood":
        _add_to_score(scope.memory, costs)
    elif form in TRACED_FORMS:
        _keep_for_trace(scope, temporary, costs)

    kept_places = remembered | scope.memory.shapes
    _, kept = lay_out(equations.parameter_names, kept_places)
    all_places = kept_places | start.memory.shapes | (world.places() if world else {})
    places, size = lay_out(equations.parameter_names, all_places)
    blocks = [start.memory.effects, trial.memory.effects]
    if step.block.statements:
        blocks = [[], []]
    elif form in ("crowd", "likelihood"):
        blocks = _without_unread_stores(blocks)
    start_steps, trial_steps = map(schedule, blocks)
    return Program(
        start=start_steps,
        trial=trial_steps,
        places=places,
        size=size,
        kept=kept if form in TRACED_FORMS else 0,
        remembered=tuple(remembered),
        temporary=tuple(temporary),
        shown=shown,
        draws=world.draws if world else {},
    )


class UnknownRun(NamedTuple):
    """A learner's blocks, as they ran on unknown values."""

    start: Statements
    trial: Statements
    step: Statements
    world: WorldRun | None  # the task's own equations, if they ran too


def run_on_unknowns(
    task: TaskDescription, equations: Equations, options: int, form: Form = "replay"
) -> UnknownRun:
    """Run `start`, `trial` and `step` with the parameters and the row unknown."""
    given = {name: load(parameter_place(name)) for name in equations.parameter_names}
    if task.choice_stages:
        given = dict(zip(SCALE_NAMES, map(load, SCALE_PLACES), strict=True)) | given
    scope = Scope(task, equations, options, given, functools.partial(_unknown_field, task, options))
    start_block, trial_block = equations.blocks

    start = Statements(scope, start_block, checks_every_nan=form in TRACED_FORMS)
    start.run_all()
    check_remembered(start)
    remembered = dict(scope.values)
    for name, table in remembered.items():
        start.memory.write(name, table)

    # Only what `trial` changes is read from memory. The rest stays a formula, so that it can be
    # worked out now, or give a table its size.
    scope.memory = Memory()
    for name in dict.fromkeys([*trial_block.assigned, *equations.step_block.assigned]):
        if name in remembered:
            scope.memory.shapes[name] = scope.values.pop(name)
    world = None
    if task.world and form in GENERATING_FORMS:
        world = _world_before_choice(task.world, start, remembered, form)
    scope.before = remembered | {name: scope.memory.read(name) for name in scope.memory.shapes}
    trial = Statements(
        scope,
        trial_block,
        generate=form in GENERATING_FORMS,
        checks_every_nan=form in TRACED_FORMS,
        answer=world.answer if world else None,
    )
    trial.run_all()
    return UnknownRun(start, trial, _any_step(scope), world)


def _any_step(scope: Scope) -> Statements:
    """Run `step` as on any time step: what earlier steps may have changed is unknown too."""
    step = Statements(scope, scope.equations.step_block)
    if not step.block.statements:
        return step
    if not scope.task.step_names:
        problem = f"a trial of {scope.task.name} has no time steps. Only conditioning has them."
        raise step.block.error(step.block.statements[0], problem)

    def unknown(name: str, like: Table) -> Table:
        return like.like(
            node("field", (), Locator(f"{name} now", n)) for n in range(like.cells.size)
        )

    for name, shape in scope.equations.step_shapes(scope.options).items():
        scope.now[name] = unknown(name, constant(np.zeros(shape)))
    lasting = {name: scope.values[name] for name in step.block.assigned if name in scope.values}
    scope.values |= {name: unknown(name, table) for name, table in lasting.items()}
    step.run_all()
    scope.now = {}
    for line in step.block.assignments():
        name = target_of(line).name.id
        if name in lasting and scope.values[name].sizes != lasting[name].sizes:
            raise step.block.error(
                line,
                f"the shapes disagree: `trial` sets {name} to {lasting[name].described}, and "
                f"`step` makes it {scope.values[name].described}. Give it that shape in `trial`, "
                "with table( ).",
            )
    return step


def _world_before_choice(
    world: World, start: Statements, remembered: Mapping[str, Table], form: Form
) -> WorldRun:
    """Run a task's `start`, and its `trial` down to act(). If it shows `fresh`, restart there."""
    scope = start.scope
    run = WorldRun(world, scope.given, follows=form == "follow", keeps_hidden=form != "crowd")
    run.start_on_unknowns(start.memory.effects, scope.memory.effects)
    run.show(scope)
    if "fresh" in world.shows:
        for name in list(scope.memory.shapes):
            scope.memory.write(name, remembered[name], guard=scope["fresh"])
    return run


def _unknown_field(task: TaskDescription, options: int, name: str) -> Node | list[Node]:
    shape = task.row[name].shape if _has_field(task, name) else ()  # an input is one number
    # Data may have more actions than the task's own rows have cells.
    cells = [node("field", (), Locator(name, cell)) for cell in range(max(*shape, options, 1))]
    return cells if shape else cells[0]


def _has_field(task: TaskDescription, name: str) -> bool:
    return name in (task.row.names or ())


def _shown_name(scope: Scope) -> str:
    """Return the learner's `shows`, or else the first name of the right shape that changes."""
    remembered, shows = scope.before, scope.equations.shows
    right_sizes = (scope.options,) if scope.options else ()
    fitting = [name for name, table in remembered.items() if table.sizes == right_sizes]
    if shows and shows not in fitting:
        shape = "a table with a cell for each cue" if scope.options else "one number"
        raise EquationError("shows", 1, 1, f"`start` must set {shows} to {shape}.")
    if not remembered:
        example = "table(0, cue_count)" if scope.options else "0.5"
        problem = f"nothing is remembered, so nothing can be learned. Add a line: V = {example}"
        raise EquationError("start", 1, 1, problem)
    changing = [name for name in fitting if name in scope.memory.shapes]
    return shows or next(iter([*changing, *fitting, *remembered]))


def _write_row(scope: Scope, shown: str) -> None:
    """Put the drawn choices and their outcomes in the row, or else the shown value."""
    memory = scope.memory
    for name, value in scope.written_fields.items():
        if _has_field(scope.task, name):  # a task keeps only some of its hidden names
            memory.effects.append(Effect("put", value, name))
    if not shown:
        return
    after = memory.read(shown) if shown in memory.shapes else scope.values[shown]
    for name, table in ("before", scope.before[shown]), ("after", after):
        if _has_field(scope.task, name):
            for index, value in enumerate(table.flat[: scope.options or 1]):
                memory.effects.append(Effect("put", value, name, float(index)))


def _keep_for_trace(scope: Scope, temporary: Sequence[str], costs: Sequence[ChoiceCost]) -> None:
    """Store all that a trace shows beside the remembered names."""
    policies = map(policy_place, range(len(costs)))
    kept = {name: scope.values[name] for name in (*temporary, *policies)}
    nll = sum(cost.gap + apply("log", cost.total) - apply("log", cost.chance) for cost in costs)
    kept[NLL_PLACE] = number(nll)
    kept.update(run_columns(scope, scope.equations.columns))
    for name, table in kept.items():
        scope.memory.write(name, table)


def _add_to_score(memory: Memory, costs: Sequence[ChoiceCost]) -> None:
    """Add a trial's choices to a person's nll, which is gap + log(totals / chances).

    Running products take the place of a logarithm on every trial. When the product of the chances
    gets small, it is multiplied by 2¹⁰⁷⁴, and the gap makes up for that. The smallest positive
    number is 2⁻¹⁰⁷⁴, so one step brings any chance back into range, and it loses no digit.
    """
    gap: Value
    totals: Value
    chances: Value
    gap, totals, chances = map(load, SCORE_PLACES)
    first_factor, second_factor = RESCALING_FACTORS
    for cost in costs:
        gap += cost.gap
        totals *= cost.total
        if cost.chance != 1:
            product = chances * cost.chance
            rescaled = cost.chance * first_factor * chances * second_factor  # it cannot underflow
            is_small = below(product, SMALLEST_PRODUCT)
            chances = select(is_small, rescaled, product)
            gap += select(is_small, math.log(first_factor) + math.log(second_factor), 0)
    for place, value in zip(SCORE_PLACES, (gap, totals, chances), strict=True):
        if value is not load(place):
            memory.write(place, number(value))


def lay_out(parameters: Sequence[str], tables: Mapping[str, Table]) -> tuple[dict[str, Place], int]:
    """Return the place of each name, and the size of the whole memory."""
    single_cells = [*FIRST_PLACES, *map(parameter_place, parameters)]
    places = {name: Place(cell) for cell, name in enumerate(single_cells)}
    size = len(places)
    for name, table in tables.items():
        if name not in places:
            places[name] = Place(size, table.cells.shape, table.sizes)
            size += table.cells.size
    if size > MAX_MEMORY_CELLS:
        problem = f"the names hold {size:,} cells in all; the limit is {MAX_MEMORY_CELLS:,}."
        raise EquationError("start", 1, 1, problem)
    return places, size


def _without_unread_stores(blocks: Sequence[Sequence[Effect]]) -> list[list[Effect]]:
    """Drop the stores that no choice, fault or score depends on (dead store elimination)."""
    read_places = set(FIRST_PLACES)

    def is_needed(effect: Effect) -> bool:
        return effect.kind != "store" or effect.place in read_places

    unvisited: list[Effect] = []
    unread_stores: dict[str, list[Effect]] = defaultdict(list)
    for block in blocks:
        for effect in block:
            if is_needed(effect):
                unvisited.append(effect)
            else:
                unread_stores[effect.place].append(effect)
    done: set[Node] = set()
    while unvisited:
        for step in in_order(unvisited.pop().arguments, done):
            if step.op == "load":
                read_places.add(step.locator.name)
                unvisited += unread_stores.pop(step.locator.name, [])
    return [list(filter(is_needed, block)) for block in blocks]


def schedule(effects: Sequence[Effect]) -> list[Instruction]:
    """Put each node just before its first use, but a load before any store that could change it."""
    loads = _WaitingLoads(effects)
    steps: list[Instruction] = []
    done: set[Node] = set()
    for effect in effects:
        endangered = loads.overwritten_by(effect) if effect.kind == "store" else []
        steps += [*in_order([*effect.arguments, *endangered], done), effect]
    return steps


class _WaitingLoads:
    """The loads of one block, queued by the cells that they may read, oldest version first."""

    def __init__(self, effects: Sequence[Effect]) -> None:
        self.of_place: dict[str, deque[Node]] = defaultdict(deque)
        self.at_unknown_index: dict[str, deque[Node]] = defaultdict(deque)
        self.of_cell: dict[tuple[str, Value], deque[Node]] = defaultdict(deque)
        nodes = in_order((value for effect in effects for value in effect.arguments), set())
        loads = [step for step in nodes if step.op == "load"]
        for step in sorted(loads, key=lambda step: step.locator.number):
            place, (index,) = step.locator.name, step.arguments
            self.of_place[place].append(step)
            if isinstance(index, Node):
                self.at_unknown_index[place].append(step)
            else:
                self.of_cell[place, index].append(step)

    def overwritten_by(self, store: Effect) -> list[Node]:
        """Remove and return the loads whose cell this store may change."""
        if isinstance(store.offset, Node):
            queues = [self.of_place[store.place]]
        else:
            queues = [self.of_cell[store.place, store.offset], self.at_unknown_index[store.place]]
        loads = []
        for queue in queues:
            while queue and queue[0].locator.number <= store.version:
                loads.append(queue.popleft())
        return loads
