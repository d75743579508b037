"""What a model's view provides and is given. Views show traced terms; they compute none."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reward_lab.engine.parameters import Parameter, Range, Values
from reward_lab.engine.runs import Run
from reward_lab.tui.drawing.look import Pen
from reward_lab.tui.drawing.text import Lines, Span, dim, line

FEWEST_ON_SHOW = 8


@dataclass(frozen=True)
class Scene:
    run: Run
    index: int | None  # the cursor's row
    pinned: Run | None = None
    hidden: tuple[str, ...] = ()
    zoom: int = 0
    pen: Pen = "braille"

    @property
    def cursor(self) -> float | None:
        return None if self.index is None else float(self.run.rows["trial"][self.index])

    def limits(self, window: slice) -> Range:
        trials = self.run.rows["trial"][window]
        return float(trials[0]), float(trials[-1])


def zoomed(scene: Scene) -> slice:
    """The rows on show. The window turns like a page, so that a step seldom moves the chart."""
    total = len(scene.run.rows)
    size = min(max(total >> scene.zoom, FEWEST_ON_SHOW), total)
    first = min((scene.index or 0) // size * size, total - size)
    return slice(first, first + size)


class Stage(NamedTuple):
    lines: Lines
    learner: str = ""


class Learner(NamedTuple):
    title: str
    style: str


@dataclass(frozen=True)
class TaskDisplay:
    about: tuple[str, ...]  # paragraphs for the help
    trials: Callable[[Scene, tuple[int, int]], Lines]
    # The stages of an answered trial's arithmetic, each with the learner it concerns, if any.
    arithmetic: Callable[[Run, int], list[Stage]]
    arithmetic_rows: int  # in all stages together
    window: Callable[[Scene], slice] = zoomed
    side: Callable[[Run, int], Lines] = lambda run, index: []  # below the sliders, 24 cells wide
    hint: Callable[[Parameter, Values], str] = lambda parameter, values: ""
    learners: Mapping[str, Learner] = field(default_factory=dict)

    def stages(self, run: Run, index: int, hidden: Sequence[str] = ()) -> list[Lines]:
        if not run.rows["missed"][index]:
            return [
                lines for lines, learner in self.arithmetic(run, index) if learner not in hidden
            ]
        missed = f"Trial {run.rows['trial'][index]} was missed. "
        words = line(missed, dim("Nothing is learned, and it is not scored."))
        return [[words, *[line()] * (self.arithmetic_rows - 1)]]


def stage(name: str, *rows: Sequence[str | Span]) -> Stage:
    names = [name, *[""] * (len(rows) - 1)]
    return Stage(
        [line(Span(n.ljust(9), "accent"), *row) for n, row in zip(names, rows, strict=True)]
    )
