"""A program shared out among vector lanes: what they have in common, and loops for the rest."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from reward_lab.engine.equations.graph import Node, Value, in_order
from reward_lab.engine.equations.lower import SCORE, Form, Instruction, Program
from reward_lab.engine.equations.memory import Effect

WIDTH = 8


class Plan(NamedTuple):
    """For `start` or `trial`."""

    shared: Sequence[Instruction]  # done once, before the loops
    loops: Sequence[Sequence[Instruction]]
    handed_on: Mapping[Node, int]  # the cell where each value waits between two loops


def width_of(form: Form) -> int:
    return WIDTH if form in ("likelihood", "crowd") else 1


def varying(program: Program, form: Form) -> set[Node | str]:
    """The nodes and places that differ from lane to lane."""
    found: set[Node | str] = set()
    if form == "likelihood":
        found = {*SCORE, *(name for name in program.places if name.startswith("#theta"))}
    count = -1
    while count < len(found):
        count = len(found)
        for step in *program.start, *program.trial:
            if isinstance(step, Effect):
                if step.kind == "store" and found.intersection((step.at, step.value)):
                    found.add(step.place)
            elif step.op == "load" and found.intersection((step.detail[0], *step.arguments)):
                found |= {step, step.detail[0]}
            elif found.intersection(step.arguments) or (step.op == "field" and form == "crowd"):
                found.add(step)
    return found


def plan(program: Program, steps: Sequence[Instruction], form: Form) -> Plan:
    differing = varying(program, form)

    def varies(step: Instruction) -> bool:
        if isinstance(step, Node):
            return step in differing
        if step.kind == "put":
            return form == "crowd"
        return (step.place if step.kind == "store" else step.value) in differing

    shared, own = [step for step in steps if not varies(step)], list(filter(varies, steps))
    if form != "likelihood":
        return Plan(shared, [own] * bool(own), {})
    first, second, handed_on = _split(own)
    cells = {node: program.size + cell for cell, node in enumerate(handed_on)}
    return Plan(shared, [loop for loop in (first, second) if loop], cells)


def _operands(steps: Iterable[Instruction]) -> list[Value]:
    return [x for s in steps for x in (s.arguments if isinstance(s, Node) else (s.at, s.value))]


def _is_learned(step: Node) -> bool:
    return step.op == "load" and not step.detail[0].startswith("#theta")


def _split(steps: list[Instruction]) -> tuple[list[Instruction], list[Instruction], list[Node]]:
    """Scoring gets a loop of its own: two short loops keep more work in flight than one."""
    stores = (
        s for s in steps if isinstance(s, Effect) and s.kind == "store" and s.place not in SCORE
    )
    teaches, own = set(in_order(_operands(stores), set())), set(steps)
    late: dict[Instruction, None] = {}
    steady: set[Instruction] = set()  # made of parameters alone, so quicker to redo than to keep
    for step in steps:
        inputs = [x for x in _operands([step]) if x in own]
        is_slow = isinstance(step, Node) and step.op == "fade" and step not in teaches
        if is_slow or any(x in late for x in inputs):
            late[step] = None
        elif isinstance(step, Node) and steady.issuperset(inputs) and not _is_learned(step):
            steady.add(step)
    ready = {x for x in _operands(steps) if isinstance(x, Node) and x not in steady}
    second = [s for step in late for s in (*in_order(_operands([step]), ready), step)]
    needed = dict.fromkeys(x for x in _operands(late) if isinstance(x, Node) and x in own)
    handed_on = [node for node in needed if node not in late and node not in steady]
    return [step for step in steps if step not in late], second, handed_on
