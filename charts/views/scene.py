"""A task's view (`TaskView`) is given a run and a cursor (`Scene`), and says how they look.

A view shows what the learner's trace holds. It computes no learning rule of its own.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from reward_lab.charts.chart import Chart
from reward_lab.charts.names import Label, learner_label
from reward_lab.charts.picture import Picture
from reward_lab.charts.text import Line, Lines
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.arithmetic import WorkedLine
from reward_lab.engine.simulation.runs import Run
from reward_lab.engine.simulation.trace import Trace

FEWEST_ON_SHOW = 8  # trials, at the closest zoom


class PinnedRun(NamedTuple):
    """A run that the user keeps on screen for comparison."""

    label: str
    run: Run


class DesignRun(NamedTuple):
    """The run of one of several designs that are drawn side by side, with its pins."""

    label: str
    run: Run
    pins: Sequence[PinnedRun] = ()


class ArithmeticLine(NamedTuple):
    """One line of a learner's equations, or of a task's, with its numbers on one trial."""

    step: WorkedLine
    trace: Trace
    move: int = 0  # for a choice: 0 if it is the trial's first, and 1 if it is its second
    is_of_task: bool = False


class Panel(NamedTuple):
    """One kind of trial, or one design, which gets a chart of its own."""

    title: str
    cues: tuple[tuple[str, int], ...]  # the value that each of these names has on such a trial
    actions: tuple[int, ...]
    has_cursor: bool = False
    design: DesignRun | None = None  # if it is of a design, and not of a kind of trial


@dataclass(frozen=True, eq=False)
class Scene:
    """One agent's or person's run, and which part of it the user is looking at."""

    run: Run
    index: int | None = None  # the cursor's row, or None for no cursor, as in a figure
    pins: Sequence[PinnedRun] = ()
    hidden: Collection[str] = ()  # the names of learners
    learner: str = ""  # the one to follow, where there are several
    zoom: int = 0  # each step halves the number of trials on show
    window: tuple[int, int] | None = None  # the first and last trial on show, in place of a zoom
    chart: str = ""  # the name of the chart that was asked for
    lit: Sequence[ArithmeticLine] = ()  # the stage of the arithmetic, whose numbers are highlighted
    panel: Panel | None = None  # the one that a chart is made for, where it stands among others
    focus: int = 0  # with no cursor, the row whose page of trials is on show
    time: int | None = None  # the cursor's time step, if one was chosen
    beside: Sequence[DesignRun] = ()  # every design, `run`'s too, where there are several
    omitted: Collection[str] = ()  # keys of parts, or titles of panels, that give up their room

    @property
    def design(self) -> str:
        """Return the label of the run's design, or "" if it is the only one."""
        return next((one.label for one in self.beside if one.run is self.run), "")

    def in_design(self, design: DesignRun) -> "Scene":
        """Return the scene of one of the designs, with the cursor on the same trial or the last."""
        last = len(design.run.rows) - 1
        index = None if self.index is None else min(self.index, last)
        return replace(
            self, run=design.run, pins=design.pins, index=index, focus=min(self.focus, last)
        )

    def of_each_design(self) -> list["Scene"]:
        return [self.in_design(design) for design in self.beside] or [self]

    def in_panel(self, panel: Panel | None) -> "Scene":
        if panel and panel.design:
            return self.in_design(panel.design)
        return replace(self, panel=panel)

    @cached_property
    def visible(self) -> Sequence[Trace]:
        """Return the traces of the learners that are not hidden."""
        return [trace for trace in self.run.traces if trace.learner.name not in self.hidden]

    @cached_property
    def trace(self) -> Trace:
        """Return the trace of the learner that is followed, or else the first that is visible."""
        for trace in self.visible:
            if trace.learner.name == self.learner:
                return trace
        return (self.visible or self.run.traces)[0]

    def label_of(self, trace: Trace) -> Label:
        """Return the name and colour of a trace's learner."""
        return learner_label(self.run.experiment, trace.learner.name)

    @property
    def rows(self) -> Array:
        """Return every trial's row of data."""
        return self.trace.data.rows

    @property
    def is_from_file(self) -> bool:
        """Tell whether the trials were read from a file, so that they have no phases."""
        return bool(self.trace.data.origins)

    @property
    def at(self) -> int:
        """Return the index of the cursor's row or, if there is no cursor, of the row in focus."""
        return self.focus if self.index is None else self.index

    @cached_property
    def row(self) -> Mapping[str, Any]:
        """Return the cursor's row by column, in Python's own numbers."""
        return dict(zip(self.rows.dtype.names or (), self.rows[self.at].item(), strict=True))

    @property
    def cursor(self) -> float | None:
        """Return the number of the cursor's trial, which is its x on a chart."""
        return None if self.index is None else float(self.row["trial"])

    @cached_property
    def shown(self) -> slice:
        """Return the rows on show. They turn like a page, so that a step seldom moves the chart."""
        data, restarts = self.trace.data, self.run.experiment.task.restarts
        stretch = data.stretch(restarts, self.at) if restarts else slice(0, len(data.rows))
        total = stretch.stop - stretch.start
        if self.window:
            first_page, last = map(data.nearest_row, self.window)
            page_size = max(last - first_page, 0) + 1
        else:
            first_page, page_size = stretch.start, max(total // 2**self.zoom, FEWEST_ON_SHOW)
        page_size = min(page_size, total)
        start = first_page + (self.at - first_page) // page_size * page_size
        start = max(min(start, stretch.stop - page_size), stretch.start)
        return slice(start, start + page_size)

    @property
    def shown_rows(self) -> Array:
        return self.rows[self.shown]

    @property
    def trials(self) -> Array:
        """Return the numbers of the trials on show."""
        return self.shown_rows["trial"].astype(float)

    def on_show(self, trace: Trace) -> Trace:
        """Return the part of a trace that is on show."""
        return trace.part(self.shown)

    @cached_property
    def _cursor_trial(self) -> Trace:
        return self.trace.part(slice(self.at, self.at + 1))

    def before(self, name: str) -> Array:
        """Return the value of one of the learner's names before the cursor's trial."""
        return np.asarray(self._cursor_trial.before(name)[0])

    def after(self, name: str) -> Array:
        """Return the value of one of the learner's names after the cursor's trial."""
        return np.asarray(self._cursor_trial.after(name)[0])

    def policy(self, move: int = 0) -> Array:
        """Return the chance of each option at the first or second choice of the cursor's trial."""
        return np.asarray(self._cursor_trial.policy(move)[0])

    def copy_in(self, pin: PinnedRun, trace: Trace) -> Trace | None:
        """Return a pin's trace of this learner. Two runs of one learner each always match."""
        if len(pin.run.traces) == len(self.run.traces) == 1:
            return pin.run.traces[0]
        return next((one for one in pin.run.traces if one.learner.name == trace.learner.name), None)


class Update(NamedTuple):
    """What one trial did to the value that its reward bears on."""

    label: Label  # of the cue, arm or planet that has this value, or else of the learner
    before: float
    reward: float
    after: float
    target: str = "reward"  # the name of `reward`, where the value moves towards something else


def update_of(scene: Scene, name: str, label: Label, cell: tuple[int, ...] = ()) -> Update | None:
    """Return the update of one cell of a remembered name, unless there is none or it was missed."""
    if not name or scene.row["missed"]:
        return None
    before, after = float(scene.before(name)[cell]), float(scene.after(name)[cell])
    return Update(label, before, scene.row["reward"], after)


class Diagram(NamedTuple):
    """A map or table of the cursor's trial, which is drawn above the charts."""

    name: str
    draw: Callable[[Scene, tuple[int, int]], Lines]  # to fill these columns and rows, if it can
    stands_alone: bool = False  # it is among the charts that the user can ask for


# This function is given the rows that its chart will have in a terminal. It returns None if the
# learner has nothing of that kind to show.
ChartMaker: TypeAlias = Callable[[Scene, int], Chart | None]

# This holds the labels of a table's cells, row by row, under the names by which the equations
# index the table. `Q[s1, action]` is under ("s1", "action"), and a table used whole under ("",).
CellLabels: TypeAlias = Mapping[tuple[str, ...], Sequence[Label]]


@dataclass(frozen=True)
class TaskView:
    """How one task's trials are shown."""

    about: tuple[str, ...]  # paragraphs for the help
    charts: Mapping[str, ChartMaker]  # by name, with the most useful first
    update: Callable[[Scene], Update | None]
    event: Callable[[Scene], Line]  # says what happened on the cursor's trial
    cell_labels: Callable[[Scene], CellLabels] = lambda scene: {}
    # This gives the options of the trial's first or second choice. A task with no choices gives
    # what a row of values stands for, such as its cues.
    options: Callable[[Scene, int], Sequence[Label]] = lambda scene, move: ()
    # This names one cell of a table, where what it stands for changes from block to block.
    cell_name: Callable[[Scene, str, tuple[int, ...]], str] = lambda scene, name, cell: ""
    diagram: Diagram | None = None
    aside: str = ""  # the name of a chart that is small enough to go beside the rest
    panels: Callable[[Scene], Sequence[Panel]] = lambda scene: ()  # each has its own `charts`
    # A view that is mostly a map lays out its own picture, in so many columns and rows. It reads
    # the learner's names only at the cursor, and copes with a run that ends soon after that.
    picture: Callable[[Scene, tuple[int, int]], Picture] | None = None
    # Some learners have a picture that comes before the charts.
    has_lead: Callable[[Scene], bool] = lambda scene: False
    lead: Callable[[Scene, tuple[int, int]], Picture] = lambda scene, size: []
    episode_ends: Callable[[Scene], Array] | None = None  # the last row of each, if it has episodes

    @property
    def first_chart(self) -> str:
        """Return the name of the chart whose values `update` moves."""
        return next(iter(self.charts))
