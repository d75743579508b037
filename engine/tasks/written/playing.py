"""This module runs a world with no learner, on choices that are already in the rows.

That is how a person plays it, and how its arithmetic is shown.
"""

from collections.abc import Mapping

import numpy as np

from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.equations import plain
from reward_lab.engine.equations.arithmetic import WorkedLine, worked_lines
from reward_lab.engine.equations.formulas import offers
from reward_lab.engine.equations.graph import Node
from reward_lab.engine.equations.lower import Form, Program, lower
from reward_lab.engine.equations.memory import FAULT, SCALE_NAMES, WORLD_PREFIX, first_cells
from reward_lab.engine.equations.scope import Equations
from reward_lab.engine.equations.tables import number
from reward_lab.engine.equations.world import WorldRun, blocks_of
from reward_lab.engine.tasks.task import Task

_GUESSING = "choose(table(1 / actions, actions))"


def _program(task: Task, form: Form) -> Program:
    assert task.world
    equations = Equations("", _GUESSING, tuple((one.name,) for one in task.parameters))
    return lower(task, equations, task.world.actions, form)


def _run(task: Task, values: Values, scale: Scale, rows: Array, form: Form) -> Array:
    """Run one person's rows from their first, in place, and return the memory after them."""
    program = _program(task, form)
    memory = first_cells(scale, [values[one.name] for one in task.parameters], program.size)
    plain.history(program, rows, np.arange(len(rows)) == 0, memory)
    return memory


def guess(task: Task, values: Values, scale: Scale, rows: Array) -> None:
    """Let an agent that chooses at random act on one person's drawn rows, in place."""
    _run(task, values, scale, rows, "crowd")


def follow(task: Task, values: Values, scale: Scale, rows: Array) -> None:
    """Fill in what the world shows and pays, given the action on each of one person's rows."""
    if _run(task, values, scale, rows, "follow")[FAULT]:
        refuse_fault(task, values, scale, rows)


def present(task: Task, values: Values, scale: Scale, rows: Array) -> None:
    """Fill in what is shown before the choice on the last row, which has no action yet."""
    run = _at_start_of(task, values, scale, rows)
    assert task.definition
    with task.definition.locating(f"on trial {rows['trial'][-1]}, "):
        run.show(rows[-1])


def on_offer(task: Task, row: Record) -> list[int]:
    """Return the actions that a row offers, each once and in the task's own order of showing."""
    assert task.world
    if not task.world.offers:
        return list(range(task.world.actions))
    shown = {name: number(float(row[name])) for name in task.world.shows}
    known = (offer for offer in offers(task.world, shown) if not isinstance(offer, Node))
    return list(dict.fromkeys(map(int, known)))


def worked_trial(
    task: Task, values: Values, scale: Scale, rows: Array
) -> tuple[list[WorkedLine], list[WorkedLine]]:
    """Return the world's arithmetic on the last of one person's rows, above act() and below it."""
    run, written = _at_start_of(task, values, scale, rows), dict[str, object]()
    run.show(written)
    run.answer(written, float(rows["action"][-1]))
    above, below = (worked_lines(half, {}) for half in run.halves)
    return above, below


def refuse_fault(task: Task, values: Values, scale: Scale, rows: Array, occasion: str = "") -> None:
    """Raise an InputError that says where and why, if the world fails on the last of the rows."""
    assert task.definition
    with task.definition.locating(occasion or f"on trial {rows['trial'][-1]}, "):
        worked_trial(task, values, scale, rows)


def _at_start_of(task: Task, values: Values, scale: Scale, rows: Array) -> WorldRun:
    """Return the world on numbers, as the last of the rows finds it."""
    assert task.world
    program, row = _program(task, "follow"), rows[-1]
    remembered: Mapping[str, Array] = {}
    start, trial = blocks_of(task.world)
    # If no trial changes what `start` set, the first trial leaves all that there is to remember.
    earlier = rows[:-1] if set(start.assigned) & set(trial.assigned) else rows[:-1][:1]
    if len(earlier):
        memory = _run(task, values, scale, earlier.copy(), "follow")
        remembered = {
            name.removeprefix(WORLD_PREFIX): memory[place.cells]
            for name, place in program.places.items()
            if name.startswith(WORLD_PREFIX)
        }
    given = dict(zip(SCALE_NAMES, (scale.low, scale.high, scale.midpoint), strict=True))
    run = WorldRun(
        task.world,
        given | dict(values),
        read=lambda field, cell: float(np.ravel(row[field])[cell]),
        draws=program.draws,
    )
    run.start_on_numbers(remembered)
    return run
