"""What a task's view is given."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.spell import WorkedLine
from reward_lab.engine.simulation.runs import Run
from reward_lab.engine.simulation.trace import Trace

FEWEST_ON_SHOW = 8


class PinnedRun(NamedTuple):
    label: str
    run: Run


class Worked(NamedTuple):
    """A line of the arithmetic."""

    step: WorkedLine
    trace: Trace
    move: int = 0  # for a choice, which of the trial's it is


def part_of(trace: Trace, rows: slice) -> Trace:
    """Reading a name copies it for every trial, so narrow a long trace first."""
    kept = trace.data.rows[rows]
    data = replace(trace.data, rows=kept, starts=np.array([0, len(kept)]))
    return replace(trace, data=data, ends=trace.ends[rows])


@dataclass(frozen=True, eq=False)
class Scene:
    run: Run
    index: int | None = None  # the cursor's row
    pins: Sequence[PinnedRun] = ()
    hidden: Collection[str] = ()  # learners
    learner: str = ""  # the one to follow, where there are several
    zoom: int = 0
    window: tuple[int, int] | None = None  # the first and last trial on show, in place of a zoom
    chart: str = ""  # the one asked for
    lit: Sequence[Worked] = ()  # the stage of the arithmetic on show

    @cached_property
    def visible(self) -> Sequence[Trace]:
        return [t for t in self.run.traces if t.learner.name not in self.hidden]

    @cached_property
    def trace(self) -> Trace:
        named = (trace for trace in self.visible if trace.learner.name == self.learner)
        return next(named, (self.visible or self.run.traces)[0])

    @property
    def rows(self) -> Array:
        return self.trace.data.rows

    @property
    def at(self) -> int:
        return self.index or 0

    @cached_property
    def row(self) -> Mapping[str, Any]:
        """The cursor's, in Python's own numbers."""
        return dict(zip(self.rows.dtype.names or (), self.rows[self.at].item(), strict=True))

    @property
    def cursor(self) -> float | None:
        return None if self.index is None else float(self.row["trial"])

    @cached_property
    def shown(self) -> slice:
        """The rows on show. They turn like a page, so that a step seldom moves the chart."""
        data, restarts = self.trace.data, self.run.experiment.task.restarts
        whole = data.stretch(restarts, self.at) if restarts else slice(0, len(data.rows))
        total, origin = whole.stop - whole.start, whole.start
        size = max(total >> self.zoom, FEWEST_ON_SHOW)
        if self.window:
            origin, last = map(data.nearest, self.window)
            size = max(last - origin, 0) + 1
        size = min(size, total)
        start = origin + (self.at - origin) // size * size
        start = max(min(start, whole.stop - size), whole.start)
        return slice(start, start + size)

    @property
    def trials(self) -> Array:
        return self.rows["trial"][self.shown].astype(float)

    def on_show(self, trace: Trace) -> Trace:
        return part_of(trace, self.shown)

    @cached_property
    def _here(self) -> Trace:
        return part_of(self.trace, slice(self.at, self.at + 1))

    def before(self, name: str) -> Array:
        """On the trial at the cursor, as are the next two."""
        return np.asarray(self._here.before(name)[0])

    def after(self, name: str) -> Array:
        return np.asarray(self._here.after(name)[0])

    def policy(self, move: int = 0) -> Array:
        return np.asarray(self._here.policy(move)[0])

    def pinned(self, trace: Trace) -> list[tuple[int, str, Trace]]:
        """Each pin's number and label, and its trace of this learner or else of its only one."""
        found = []
        for number, (label, run) in enumerate(self.pins, 1):
            same = [own for own in run.traces if own.learner.name == trace.learner.name]
            if len(run.traces) == len(self.run.traces) == 1:
                same = list(run.traces)
            found += [(number, label, own) for own in same]
        return found
