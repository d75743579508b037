"""A trial's arithmetic is divided here into stages, and its numbers are given the task's names.

The app shows one stage at a time, and writes Q2[Purple] where the equations have Q2[0].
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from reward_lab.charts.views.curves import known_labels, shape_of
from reward_lab.charts.views.scene import ArithmeticLine, Scene, TaskView, part_of
from reward_lab.engine.equations.arithmetic import Sum
from reward_lab.engine.simulation.trace import Trace

MOST_STAGE_LINES = 4
MOST_OPTIONS_WRITTEN_OUT = 3
BOOKKEEPING = "remember"  # the app leaves out a stage by this name


class Stage(NamedTuple):
    """Lines of a trial's arithmetic that are shown together."""

    name: str
    lines: list[ArithmeticLine]
    learner: str = ""  # whose lines they are, where each learner has a stage


def stages_of(scene: Scene, whole: bool = False) -> list[Stage]:
    """Return the stages of the cursor's trial. With `whole`, none is split and none repeats a line.

    Several learners that make no choice have a stage each, and then one with all their updates.
    """
    if len(scene.visible) < 2 or scene.run.experiment.task.choice_stages:
        stages = _named_stages(_lines_of(scene.trace, scene.at))
        return stages if whole else [part for stage in stages for part in _split(stage)]
    stages, updates = [], []
    for trace in scene.visible:
        lines = _lines_of(trace, scene.at)
        stages.append(Stage(scene.label_of(trace).name, lines, trace.learner.name))
        setting_value = [line for line in lines if line.step.name == trace.shown]
        if setting_value:
            updates.append(setting_value[-1])
    if not whole:
        stages.append(Stage("all", updates))
    return [stage for stage in stages if stage.lines]


def _lines_of(trace: Trace, index: int) -> list[ArithmeticLine]:
    moves = itertools.count()
    return [
        ArithmeticLine(step, trace, move=next(moves) if step.kind == "choose" else 0)
        for step in trace.steps(index)
    ]


def _named_stages(lines: list[ArithmeticLine]) -> list[Stage]:
    """Group lines by the comment above them. With none, they are "choose" and then "update"."""
    choices = [index for index, line in enumerate(lines) if line.step.kind == "choose"]
    last_choice = max(choices, default=-1)
    stages: list[Stage] = []
    for index, line in enumerate(lines):
        name = line.step.stage or ("update" if index > last_choice else "choose")
        if not stages or stages[-1].name != name:
            stages.append(Stage(name, []))
        stages[-1].lines.append(line)
    return stages


def _split(stage: Stage) -> list[Stage]:
    """Split a long stage into parts of about the same length, which are numbered from 2."""
    count = len(stage.lines)
    size = math.ceil(count / math.ceil(count / MOST_STAGE_LINES))
    parts = [stage.lines[first : first + size] for first in range(0, count, size)]
    return [
        Stage(stage.name if number == 1 else f"{stage.name} {number}", lines)
        for number, lines in enumerate(parts, start=1)
    ]


def option_taken(scene: Scene, line: ArithmeticLine) -> int:
    """Return the option that was taken at a line's choice, on the cursor's trial."""
    move = scene.run.experiment.task.choice_stages[line.move]
    return int(line.trace.data.rows[move.column][scene.at])


def ways_to_write(view: TaskView, scene: Scene, line: ArithmeticLine) -> list[list[Sum]]:
    """Return the ways to write a line's numbers, with the best first. Each sum takes one row.

    A line that sets a whole table can be written at once, or cell by cell, or for only the cells
    that matter on this trial.
    """
    step = line.step
    whole = Sum(step.target, step.filled, step.result)
    table = step.target.partition("[")[0]
    if cell_name := _cell_name(view, scene, line):
        return [[whole._replace(target=f"{table}[{cell_name}]")]]
    if not step.cells:
        return [[whole]]
    options = view.options(scene, line.move)
    if step.cell or len(step.cells) != len(options):
        return [[whole], [step.cells[0]]]

    cells = [
        cell._replace(target=f"{table}[{option.name}]")
        for cell, option in zip(step.cells, options, strict=True)
    ]
    if all(" " not in cell.filled for cell in cells):
        return [[whole]]  # the cells have no arithmetic of their own, as in a softmax
    if scene.run.experiment.task.choice_stages:
        taken = cells[option_taken(scene, line)]
        if len(cells) > MOST_OPTIONS_WRITTEN_OUT or step.kind == "choose":
            return [[whole], [taken]]
        return [[whole], cells, [taken]]
    if step.name not in line.trace.remembered:
        return [[whole], cells]
    before = part_of(line.trace, slice(scene.at, scene.at + 1)).before(step.name)[0]
    changed = list(itertools.compress(cells, before != step.values))
    return [changed or [whole], [whole]]


def _cell_name(view: TaskView, scene: Scene, line: ArithmeticLine) -> str:
    """Return the task's name for the one remembered cell that a line sets, or ""."""
    step, trace = line.step, line.trace
    shape = shape_of(trace, step.name) if step.name in trace.remembered else ()
    if not shape or len(shape) != len(step.cell):
        return ""
    if labels := known_labels(trace, step.name, view.cell_labels(scene)):
        return labels[int(np.ravel_multi_index(step.cell, shape))].name
    return view.cell_name(scene, step.name, step.cell)
