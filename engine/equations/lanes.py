"""This module shares a program's work among vector lanes.

A lane holds one parameter set in a likelihood, or one agent in a crowd. What all lanes have in
common is computed once for the trial, and the rest in loops over vectors of lanes.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from reward_lab.engine.equations.graph import Node, Value, in_order
from reward_lab.engine.equations.lower import Form, Program
from reward_lab.engine.equations.memory import SCORE_PLACES, Effect, Instruction, is_parameter_place

WIDTH = 8  # lanes in a vector
_SLOW_OPERATIONS = ("decay", "logistic")


class LanePlan(NamedTuple):
    """The instructions of `start` or of `trial`, divided by how often they run."""

    shared: Sequence[Instruction]  # done once, before the loops
    loops: Sequence[Sequence[Instruction]]  # each is done for every vector
    handed_on: Mapping[Node, int]  # the cell where each value waits between the two loops


def width_of(form: Form) -> int:
    return WIDTH if form in ("crowd", "likelihood") else 1


def varying_parts(program: Program, form: Form) -> set[Node | str]:
    """Return the nodes and the places whose values differ from lane to lane."""
    if width_of(form) == 1:
        return set()
    unvisited: list[Node | str] = []
    if form == "likelihood":
        unvisited += [*SCORE_PLACES, *filter(is_parameter_place, program.places)]
    dependants: dict[Value | str, list[Node | str]] = defaultdict(list)
    for step in *program.start, *program.trial:
        if isinstance(step, Node):
            for argument in step.arguments:
                dependants[argument].append(step)
            if step.op == "field" and form == "crowd":
                unvisited.append(step)
            elif step.op == "load":  # a place that lanes index differently needs a copy for each
                dependants[step.locator.name].append(step)
                dependants[step].append(step.locator.name)
        elif step.kind == "store":
            for argument in step.arguments:
                dependants[argument].append(step.place)
    varying: set[Node | str] = set()
    while unvisited:
        part = unvisited.pop()
        varying.add(part)
        unvisited += dependants.pop(part, [])
    return varying


def plan_lanes(steps: Sequence[Instruction], varying: set[Node | str], form: Form) -> LanePlan:
    """Divide the steps into those that all lanes share, and one loop for the rest."""

    def varies(step: Instruction) -> bool:
        if isinstance(step, Node):
            return step in varying
        if step.kind == "put":
            return form == "crowd"
        if step.kind == "store":
            return step.place in varying
        return step.value in varying

    shared = [step for step in steps if not varies(step)]
    loop = [step for step in steps if varies(step)]
    return LanePlan(shared, [loop] if loop else [], {})


def with_scoring_apart(plan: LanePlan, first_free_cell: int) -> LanePlan:
    """Split a likelihood's loop into one that learns and one that scores (loop fission).

    The processor keeps more work in flight in two short loops than in one long one.
    """
    steps = [step for loop in plan.loops for step in loop]
    in_loop = set(steps)
    learning_stores = (
        step
        for step in steps
        if isinstance(step, Effect) and step.kind == "store" and step.place not in SCORE_PLACES
    )
    needed_to_learn = set(in_order(_arguments(learning_stores), set()))

    scoring: dict[Instruction, None] = {}  # an ordered set
    constant: set[Instruction] = set()  # made of parameters alone, so quicker to redo than to keep
    for step in steps:
        inputs = [value for value in step.arguments if value in in_loop]
        is_slow = isinstance(step, Node) and step.op in _SLOW_OPERATIONS
        if (is_slow and step not in needed_to_learn) or any(value in scoring for value in inputs):
            scoring[step] = None
        elif isinstance(step, Node) and constant.issuperset(inputs) and not _reads_state(step):
            constant.add(step)

    first_loop = [step for step in steps if step not in scoring]
    available = {x for x in _arguments(steps) if isinstance(x, Node) and x not in constant}
    second_loop: list[Instruction] = []
    for step in scoring:
        second_loop += [*in_order(step.arguments, available), step]

    handed_on: dict[Node, int] = {}
    for value in _arguments(scoring):
        is_from_first_loop = value in in_loop and value not in scoring and value not in constant
        if isinstance(value, Node) and is_from_first_loop:
            handed_on.setdefault(value, first_free_cell + len(handed_on))
    return LanePlan(plan.shared, [loop for loop in (first_loop, second_loop) if loop], handed_on)


def _arguments(steps: Iterable[Instruction]) -> list[Value]:
    return [value for step in steps for value in step.arguments]


def _reads_state(step: Node) -> bool:
    return step.op == "load" and not is_parameter_place(step.locator.name)
