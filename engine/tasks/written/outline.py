"""This module reads a task's equations once, to find what its trials must hold."""

import ast
import functools
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from reward_lab.engine.equations.description import Draw, World
from reward_lab.engine.equations.formulas import names_in
from reward_lab.engine.equations.graph import Locator, Value, in_order, with_field_known
from reward_lab.engine.equations.memory import (
    SCALE_NAMES,
    WORLD_PREFIX,
    Effect,
    load,
    parameter_place,
)
from reward_lab.engine.equations.parse import (
    MEASURES,
    WORLD_START,
    WORLD_TRIAL,
    Block,
    EquationError,
    function_name,
    parse,
    parse_expression,
    target_of,
)
from reward_lab.engine.equations.world import RECORDED_FIELD, SWITCHES, WorldRun, slider_name
from reward_lab.engine.tasks.definition import SettingValue, TaskDefinition


class Outline(NamedTuple):
    """What a world's equations show about it."""

    draws: Mapping[int, Draw]  # by stream
    shown_first: frozenset[str]  # the shown names that are known before the choice
    hidden: Mapping[str, tuple[int, ...]]  # the shape of each hidden name that a row keeps


def outline_of(
    definition: TaskDefinition, constants: Mapping[str, SettingValue], sliders: tuple[str, ...]
) -> tuple[World, Outline]:
    """Return a definition's world and its outline, or refuse a mistake in its equations."""
    world = World(
        start=definition.start,
        trial=definition.trial,
        actions=len(definition.actions),
        shows={shown.name: len(shown.labels) for shown in definition.shows},
        sliders=sliders,
        constants=constants,
        offers=definition.offers,
        measured=frozenset(_measured_names(definition)),
        takes_recorded_cues=True,
    )
    _check_shown_are_set(definition, {*constants, *sliders})
    given = {
        name: load(parameter_place(name)) for name in (*SCALE_NAMES, *map(slider_name, sliders))
    }
    run, effects, written = WorldRun(world, given, follows=True), list[Effect](), dict[str, Value]()
    run.start_on_unknowns([], effects)
    run.show(written)
    run.answer(written, 0)
    for name in SWITCHES:
        if name in world.shows and name not in run.shown_first:
            use = next(use for use in run.halves[0].block.names() if use.id == name)
            raise run.halves[0].block.error(use, f"{name} must be set above act().")
    world = world._replace(takes_recorded_cues=_can_take_recorded_cues(run, effects, written))
    return world, Outline(run.draws, frozenset(run.shown_first), run.hidden_shapes)


def _blocks(definition: TaskDefinition) -> tuple[Block, Block]:
    return parse(WORLD_START, definition.start), parse(WORLD_TRIAL, definition.trial)


def _check_shown_are_set(definition: TaskDefinition, settings: set[str]) -> None:
    assigned = {name for block in _blocks(definition) for name in block.assigned}
    for shown in definition.shows:
        if shown.name not in assigned | settings:
            problem = f"{shown.name} is under [shows], and no line sets it."
            raise EquationError(WORLD_TRIAL, 1, 1, problem)


def _measured_names(definition: TaskDefinition) -> Iterator[str]:
    for measure in definition.measures:
        formulas = [("value", measure.value), ("when", measure.when or "1")]
        for key, text in *formulas, *(("by", text) for text in measure.by):
            yield from names_in(f"{MEASURES}.{measure.name}.{key}", text)


def _can_take_recorded_cues(
    run: WorldRun, effects: Iterable[Effect], written: Mapping[str, Value]
) -> bool:
    """Return whether the names that are shown before the choice can be replaced by a person's.

    They can if no choice affects them, and nothing else that the world does shares their origins.
    """
    changing = {WORLD_PREFIX + name for name in run.halves[0].block.assigned}
    origins = _origins(run.shown_first.values())
    if run.shown_first.keys() & run.scope.memory.shapes or changing & {x.name for x in origins}:
        return False
    results = [value for name, value in written.items() if name in run.consequences]
    results += [effect.value for effect in effects if effect.kind == "store"]
    return not origins & _origins(with_field_known(x, RECORDED_FIELD, 1) for x in results)


def _origins(values: Iterable[Value]) -> set[Locator]:
    """Return the fields of the row, and the world's places, on which the values depend."""
    origins = set()
    for part in in_order(values, set()):
        if part.op == "field":
            origins.add(part.locator)
        elif part.op == "load" and part.locator.name.startswith(WORLD_PREFIX):
            origins.add(Locator(part.locator.name))
    return origins


@functools.lru_cache(maxsize=64)
def fixed_settings(definition: TaskDefinition) -> list[str]:
    """Return the settings that cannot be sliders, as sizes or a measure's cells rest on them."""
    blocks = _blocks(definition)
    sizes: list[ast.expr] = []
    for call in (call for block in blocks for call in block.calls()):
        if function_name(call) in ("identity", "deal"):
            sizes += call.args
        elif function_name(call) == "table":
            sizes += call.args[1:]
    groupings = [
        parse_expression(f"{MEASURES}.{measure.name}.by", text)[1]
        for measure in definition.measures
        for text in measure.by
    ]
    needed = names_behind(definition, sizes, through_tests=True)
    needed |= names_behind(definition, groupings, through_tests=False)
    needed |= set(names_in("offers", definition.offers or "0"))
    fixed = [
        one.name
        for one in definition.settings
        if one.name in needed or isinstance(one.default, tuple | bool)
    ]
    return list(dict.fromkeys(["trials", *fixed]))


def names_behind(
    definition: TaskDefinition, expressions: Iterable[ast.expr], through_tests: bool
) -> set[str]:
    """Return the names that these expressions use, and those from which the world computes them.

    Without `through_tests`, a name is left out if it only decides between values.
    """
    assignments = [one for block in _blocks(definition) for one in block.assignments()]
    found: set[str] = set()
    unvisited: list[ast.AST] = list(expressions)
    while unvisited:
        node = unvisited.pop()
        if isinstance(node, ast.Name) and node.id not in found:
            found.add(node.id)
            unvisited += [one.value for one in assignments if target_of(one).name.id == node.id]
        elif through_tests:
            unvisited += ast.iter_child_nodes(node)
        elif isinstance(node, ast.IfExp):
            unvisited += [node.body, node.orelse]
        elif not isinstance(node, ast.Compare) and function_name(node) != "chance":
            unvisited += ast.iter_child_nodes(node)
    return found


def counters(definition: TaskDefinition) -> set[str]:
    """Return the names that a trial computes from their own last value."""
    _, trial = _blocks(definition)
    names = set()
    for assignment in trial.assignments():
        name = target_of(assignment).name.id
        read = {node.id for node in ast.walk(assignment.value) if isinstance(node, ast.Name)}
        if isinstance(assignment, ast.AugAssign) or name in read:
            names.add(name)
    return names
