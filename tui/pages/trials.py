"""One learner, trial by trial. A wide terminal shows the group beside it."""

from reward_lab.tui.bench import Bench
from reward_lab.tui.drawing.grid import GUTTER
from reward_lab.tui.drawing.look import Pen
from reward_lab.tui.drawing.text import Lines, beside, dim, line
from reward_lab.tui.pages import group

NARROWEST, GROUP_WIDTH = 49, 44


def chart_width(bench: Bench, width: int, alone: bool) -> int:
    if alone or not bench.task.moves or width <= NARROWEST + GROUP_WIDTH:
        return width
    return min(width * 3 // 5, width - GROUP_WIDTH - 1)


def draw(bench: Bench, size: tuple[int, int], pen: Pen, alone: bool = False) -> Lines:
    scene = bench.scene(pen)
    if scene is None:
        return [[], line(dim(" Running a long schedule…"))]
    own = chart_width(bench, size[0], alone)
    lines = bench.view.trials(scene, (own, size[1]))
    if own == size[0]:
        return lines
    return beside(lines, own + 1, group.draw(bench, (size[0] - own - 1, size[1]), pen))


def trial_at(bench: Bench, column: int, width: int) -> int | None:
    """The trial under a column of a chart that is `width` wide."""
    scene = bench.scene("braille")
    if scene is None or not GUTTER <= column < width:
        return None
    first, last = scene.limits(bench.view.window(scene))
    return round(first + (last - first) * (column - GUTTER) / max(width - GUTTER - 1, 1))
