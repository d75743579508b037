"""A line's numbers under the task's own names: Q2[Purple] for Q2[0]."""

import numpy as np

from reward_lab.charts.views.scene import Scene, Worked, part_of
from reward_lab.charts.views.tables import named_cells, shape_of
from reward_lab.charts.views.view import TaskView
from reward_lab.engine.equations.spell import Sum


def taken(scene: Scene, worked: Worked) -> int:
    move = scene.run.experiment.task.moves[worked.move]
    return int(worked.trace.data.rows[move.column][scene.at])


def sums_of(view: TaskView, scene: Scene, worked: Worked) -> list[list[Sum]]:
    """The ways to write it, the best first: whole, or only the cells that matter."""
    step, options = worked.step, view.options(scene, worked.move)
    whole, table = Sum(step.target, step.filled, step.result), step.target.partition("[")[0]
    if name := _cell_name(view, scene, worked):
        return [[whole._replace(target=f"{table}[{name}]")]]
    if not step.cells or step.cell or len(step.cells) != len(options):
        return [[whole], *[list(step.cells[:1])] * bool(step.cells)]
    cells = [
        one._replace(target=f"{table}[{option.name}]")
        for one, option in zip(step.cells, options, strict=True)
    ]
    if all(" " not in one.filled for one in cells):
        return [[whole]]  # as of a softmax, whose cells have no arithmetic of their own
    if scene.run.experiment.task.moves:
        each = [cells] * (len(cells) <= 3 and step.kind != "choose")
        return [[whole], *each, [cells[taken(scene, worked)]]]
    if step.name not in worked.trace.remembered:
        return [[whole], cells]
    has_moved = (
        part_of(worked.trace, slice(scene.at, scene.at + 1)).before(step.name)[0] != step.values
    )
    return [[one for one, moved in zip(cells, has_moved, strict=True) if moved] or [whole], [whole]]


def _cell_name(view: TaskView, scene: Scene, worked: Worked) -> str:
    step, trace = worked.step, worked.trace
    shape = shape_of(trace, step.name) if step.name in trace.remembered else ()
    if not shape or len(shape) != len(step.cell):
        return ""
    if things := named_cells(trace, step.name, view.things(scene)):
        return things[int(np.ravel_multi_index(step.cell, shape))].name
    return view.cell(scene, step.name, step.cell)
