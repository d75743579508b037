"""What a task's view provides. It shows what a learner's trace holds, and computes no rule."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from reward_lab.charts.chart import Chart
from reward_lab.charts.names import Thing
from reward_lab.charts.text import Line, Lines
from reward_lab.charts.views.scene import Scene

# What a table's cells stand for, row by row, given the names by which the equations index it.
Things: TypeAlias = Mapping[tuple[str, ...], Sequence[Thing]]


class Update(NamedTuple):
    """What one trial did to the value that its reward bears on."""

    thing: Thing | None  # None: the learner's one value
    before: float
    reward: float
    after: float


def update_of(scene: Scene, name: str, thing: Thing | None, *cell: int) -> Update | None:
    """Of one cell of a remembered name, if there is such a name and the trial was answered."""
    if not name or scene.row["missed"]:
        return None
    before, after = float(scene.before(name)[cell]), float(scene.after(name)[cell])
    return Update(thing, before, scene.row["reward"], after)


class Diagram(NamedTuple):
    """The trial at the cursor, drawn above the charts."""

    name: str
    draw: Callable[[Scene, tuple[int, int]], Lines]  # in at most that many cells, if it can


@dataclass(frozen=True)
class TaskView:
    about: tuple[str, ...]  # paragraphs for the help
    # By name, the best first. Each is given its rows, and is None if the learner has no such thing.
    charts: Mapping[str, Callable[[Scene, int], Chart | None]]
    update: Callable[[Scene], Update | None]
    event: Callable[[Scene], Line]  # what happened on this trial
    things: Callable[[Scene], Things] = lambda scene: {}
    # What a row's first or second choice was among; with no choice, what a row of values is by.
    options: Callable[[Scene, int], Sequence[Thing]] = lambda scene, move: ()
    # What one cell of a table stands for on this trial, where that changes from block to block.
    cell: Callable[[Scene, str, tuple[int, ...]], str] = lambda scene, name, cell: ""
    diagram: Diagram | None = None
    aside: str = ""  # a chart that is small enough to go beside the rest
