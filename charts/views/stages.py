"""A trial's arithmetic is divided here into stages, and its numbers are given the task's names.

The app shows one stage at a time, and writes Q2[Purple] where the equations have Q2[0]. A task that
is written as a file has stages of its own, before the learner's choice and after it.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from reward_lab.charts.views.curves import known_labels, shape_of
from reward_lab.charts.views.scene import ArithmeticLine, Scene, TaskView, part_of
from reward_lab.charts.views.trial_kinds import labels_of
from reward_lab.engine.equations.arithmetic import LONGEST_ROW, Sum, WorkedLine
from reward_lab.engine.simulation.trace import Trace

MOST_STAGE_LINES = 4
MOST_OPTIONS_WRITTEN_OUT = 3
BOOKKEEPING = "remember"  # the app leaves out a stage by this name
PROBE_NOTE = "This is a probe trial. The choice is scored, and nothing is learned."


class Stage(NamedTuple):
    """Lines of a trial's arithmetic that are shown together."""

    name: str
    lines: list[ArithmeticLine]
    learner: str = ""  # whose lines they are, where each learner has a stage
    note: str = ""  # it is shown in place of lines, where none of them had any effect


def stages_of(scene: Scene, whole: bool = False) -> list[Stage]:
    """Return the stages of the cursor's trial. With `whole`, none is split and none repeats a line.

    Several learners that make no choice have a stage each, and then one with all their updates.
    """
    if len(scene.visible) < 2 or scene.run.experiment.task.choice_stages:
        stages = _stages_of_one(scene)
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


def _stages_of_one(scene: Scene) -> list[Stage]:
    """Return the stages of the followed learner and of its task, in the order that they ran."""
    trace, lines = scene.trace, _lines_of(scene.trace, scene.at)
    if trace.model.task.kind != "written" or not lines:
        return _named_stages(lines)
    choice = next(index for index, line in enumerate(lines) if line.step.kind == "choose")
    choosing, learning = lines[: choice + 1], _named_stages(lines[choice + 1 :])
    if scene.row["probe"]:
        learning = [Stage("no update", [], note=PROBE_NOTE)]
    above, below = (
        [ArithmeticLine(_with_label(trace, step), trace, is_of_task=True) for step in steps]
        for steps in trace.world_steps(scene.at)
    )
    stages = [Stage("task", above), *_named_stages(choosing), Stage("outcome", below), *learning]
    return [stage for stage in stages if stage.lines or stage.note]


def _with_label(trace: Trace, step: WorkedLine) -> WorkedLine:
    """Give a line of the task that sets a shown name the label of its value, as its comment."""
    labels = labels_of(trace.model.task, step.name)
    if step.values.ndim == 0 and step.values in range(len(labels)):
        return step._replace(comment=f"({labels[int(step.values)]})")
    return step


def effective_steps(trace: Trace, index: int) -> list[WorkedLine]:
    """Return a learner's arithmetic on one row, without what a probe trial leaves undone."""
    steps = trace.steps(index)
    if not (steps and trace.model.task.probe and trace.data.rows["probe"][index]):
        return steps
    choice = next(place for place, step in enumerate(steps) if step.kind == "choose")
    return [step for step in steps[: choice + 1] if step.name not in trace.remembered]


def _lines_of(trace: Trace, index: int) -> list[ArithmeticLine]:
    moves = itertools.count()
    return [
        ArithmeticLine(step, trace, move=next(moves) if step.kind == "choose" else 0)
        for step in effective_steps(trace, index)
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
    if count <= MOST_STAGE_LINES:
        return [stage]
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
    if line.is_of_task:
        return [[whole], *([[step.cells[0]]] if step.cells else [])]
    if step.kind == "choose" and step.cell:
        names = (view.options(scene, line.move)[offer].name for offer in step.cell)
        return [[whole._replace(target=f"{table}[{', '.join(names)}]")], [whole]]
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
    if len(cells) <= LONGEST_ROW and all(" " not in cell.filled for cell in cells):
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
