"""A step can change a picture's title and colours, give each run a panel, and add bars below it."""

from collections.abc import Sequence
from dataclasses import replace

from reward_lab.charts.chart import Bars, Chart
from reward_lab.charts.picture import Leaf, Picture, Row, leaves, mapped
from reward_lab.charts.text import Line, Lines, Span, cells_in, dim, line
from reward_lab.charts.views.layout import plain_picture
from reward_lab.charts.views.scene import Scene, TaskView
from reward_lab.scenarios.lessons.lesson import LessonMark, LessonStep
from reward_lab.tui.app.drawing.text import flush_right
from reward_lab.tui.course.lessons.marking import Concealment

SHORTEST_BAR, LONGEST_BAR = 10, 40
LABEL_CELLS = 6  # at least, so that a bar keeps its length as its number changes


def in_panels(
    titles: Sequence[str], view: TaskView, scene: Scene, size: tuple[int, int]
) -> Picture:
    """Return the run on show and then each pin's, side by side. With no titles, they share axes."""
    if not titles:
        return plain_picture(view, scene, size, alone=True)
    runs = [scene.run, *(pin.run for pin in scene.pins)]
    panels = []
    for title, run in zip(titles, runs, strict=False):
        own = replace(scene, run=run, pins=())
        picture = plain_picture(view, own, (size[0] // len(titles), size[1]), alone=True)
        panels.append(_titled(picture, title))
    return Row(panels)


def restyled(picture: Picture, step: LessonStep) -> Picture:
    """Return the picture with the step's own title and colours."""
    colours = dict(step.colours)

    def coloured(leaf: Leaf) -> Picture:
        if not isinstance(leaf, Chart):
            return leaf
        curves = [replace(one, style=colours.get(one.key, one.style)) for one in leaf.curves]
        return replace(leaf, curves=curves)

    picture = mapped(picture, coloured) if colours else picture
    return _titled(picture, step.title) if step.title else picture


def _titled(picture: Picture, title: str) -> Picture:
    """Return the picture with this title on its first chart."""
    first = next((leaf for leaf in leaves(picture) if isinstance(leaf, Chart | Bars)), None)
    return mapped(picture, lambda leaf: replace(first, title=title) if first is leaf else leaf)


def bar_lines(bars: Sequence[LessonMark], concealment: Concealment, width: int) -> Lines:
    """Return a level bar for each mark. A full bar is 1, or the largest value if that is more."""
    if not bars:
        return []
    names = max(cells_in(bar.of) for bar in bars) + 1
    labels = max(LABEL_CELLS, *(cells_in(bar.label) for bar in bars))
    cells = min(max(width - names - labels - 2, SHORTEST_BAR), LONGEST_BAR)
    values = [float(bar.heights[0]) for bar in bars]
    full = max([1, *values])

    def drawn(bar: LessonMark, value: float) -> Line:
        if concealment.hides(bar.of):
            return line(dim("░" * cells), Span(" ?", "warn bold"))
        filled = round(cells * value / full) if 0 < value / full <= 1 else 0
        label = Span(f" {bar.label}", "warn bold")
        return line(Span("█" * filled, "accent"), dim("░" * (cells - filled)), label)

    return [
        line(*flush_right(Span(bar.of), names), " ", *drawn(bar, value))
        for bar, value in zip(bars, values, strict=True)
    ]
