"""A trial's arithmetic is divided here into stages, and its numbers are given the task's names.

The app shows one stage at a time, and writes Q2[Purple] where the equations have Q2[0]. A task that
is written as a file has stages of its own, before the learner's choice and after it.
"""

import itertools
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reward_lab.charts.views.curves import known_labels, shape_of
from reward_lab.charts.views.scene import ArithmeticLine, Scene, TaskView
from reward_lab.charts.views.time_steps import time_at_cursor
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
        stages = _stages_of_one(scene, whole)
        lines = [line for stage in stages if stage.name != BOOKKEEPING for line in stage.lines]
        if scene.trace.model.is_timed and not whole and 0 < len(lines) <= MOST_STAGE_LINES:
            return [Stage("step", lines)]  # so that one key is one time step
        return stages if whole else [part for stage in stages for part in _split(stage)]
    stages, updates = [], []
    for trace in scene.visible:
        lines = _lines_of(trace, scene, whole)
        lines = [line for line in lines if whole or line.step.stage != BOOKKEEPING] or lines
        stages.append(Stage(scene.label_of(trace).name, lines, trace.learner.name))
        setting_value = [line for line in lines if line.step.name == trace.shown]
        if setting_value:
            updates.append(setting_value[-1])
    if not whole:
        stages.append(Stage("all", updates))
    return [stage for stage in stages if stage.lines]


def _stages_of_one(scene: Scene, whole: bool) -> list[Stage]:
    """Return the stages of the followed learner and of its task, in the order that they ran."""
    trace, lines = scene.trace, _lines_of(scene.trace, scene, whole)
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


def effective_steps(trace: Trace, index: int, time: int | None = None) -> list[WorkedLine]:
    """Return the arithmetic of a row or of a time step, without what a probe leaves undone."""
    steps = trace.steps(index, time)
    if steps and trace.model.task.probe and trace.data.rows["probe"][index]:
        choices = (place for place, step in enumerate(steps) if step.kind == "choose")
        steps = [
            step
            for step in steps[: next(choices, len(steps)) + 1]
            if step.name not in trace.remembered and not np.isnan(step.values).all()
        ]
    return [
        step._replace(comment=f"({len(step.changed)} cells change)")
        if shows_changes(trace, step) and len(step.changed) > 1
        else step
        for step in steps
    ]


def shows_changes(trace: Trace, step: WorkedLine) -> bool:
    """Return whether a line sets a whole table of conditioning that is shown by what changes."""
    if not trace.model.timing or step.kind != "set" or step.name not in trace.assigned:
        return False
    is_whole = step.values.shape == shape_of(trace, step.name)
    return is_whole and step.values.ndim >= (1 if trace.model.is_timed else 2)


def _lines_of(trace: Trace, scene: Scene, whole: bool) -> list[ArithmeticLine]:
    """With time steps, `trial` is shown with the first step, but for tables that it only clears."""
    steps = effective_steps(trace, scene.at)
    if trace.model.is_timed:
        time = time_at_cursor(scene)
        telling = [one for one in steps if one.changed or not one.values.ndim]
        steps = [one._replace(stage="trial") for one in telling] if time == 0 else []
        steps += effective_steps(trace, scene.at, time)
    moves = itertools.count()
    return [
        ArithmeticLine(step, trace, move=next(moves) if step.kind == "choose" else 0)
        for step in steps
        if whole or not step.is_written_in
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
    if shows_changes(line.trace, step) and step.changes:
        own = replace(scene, learner=line.trace.learner.name)
        changes = [
            one._replace(target=f"{table}[{view.cell_name(own, step.name, cell)}]")
            for cell, one in zip(step.changed, step.changes, strict=False)
        ]
        return [changes[:count] for count in range(len(changes), 0, -1)]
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
    before = line.trace.part(slice(scene.at, scene.at + 1)).before(step.name)[0]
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
