"""One learner, trial by trial. A wide terminal shows the group beside it."""

from functools import partial

from reward_lab.tui import tracing
from reward_lab.tui.drawing.grid import GUTTER
from reward_lab.tui.drawing.look import Pen
from reward_lab.tui.drawing.picture import to_lines
from reward_lab.tui.drawing.text import Lines, beside, dim, line
from reward_lab.tui.jobs import Jobs
from reward_lab.tui.pages import group
from reward_lab.tui.pages.page import Page, Size
from reward_lab.tui.state import navigating
from reward_lab.tui.state.state import State

NARROWEST, GROUP_WIDTH = 49, 44


def _chart_width(state: State, width: int) -> int:
    if state.plain or not state.task.moves or width <= NARROWEST + GROUP_WIDTH:
        return width
    return min(width * 3 // 5, width - GROUP_WIDTH - 1)


def draw(state: State, jobs: Jobs, size: Size, pen: Pen = "braille") -> Lines:
    scene = tracing.scene(state, jobs, pen)
    if scene is None:
        return [[], line(dim(" Running a long schedule…"))]
    own = _chart_width(state, size[0])
    lines = state.display.trials(scene, (own, size[1]))
    if own == size[0]:
        return lines
    return beside(
        lines,
        own + 1,
        to_lines(
            group.picture(state, jobs, (size[0] - own - 1, size[1])),
            (size[0] - own - 1, size[1]),
            pen,
        ),
    )


def _side(state: State, jobs: Jobs, width: int) -> Lines:
    run = tracing.current_run(state, jobs)
    return state.display.side(run, run.data.nearest(state.view.trial)) if run else []


def _stages(state: State, jobs: Jobs) -> list[Lines]:
    run, view = tracing.current_run(state, jobs), state.view
    return state.display.stages(run, run.data.nearest(view.trial), view.hidden) if run else []


def _arithmetic(state: State, jobs: Jobs, width: int) -> Lines:
    stages = _stages(state, jobs)
    shown = stages if state.stage is None else stages[: state.stage + 1]
    lines = [spans for stage in shown for spans in stage]
    return lines + [[]] * (sum(map(len, stages)) - len(lines))


def _step_stage(state: State, jobs: Jobs, by: int) -> State:
    return navigating.step_stage(state, by, len(_stages(state, jobs)))


def _click(state: State, jobs: Jobs, size: Size, place: tuple[int, int]) -> State:
    """Go to the trial under the pointer."""
    scene, width = tracing.scene(state, jobs, "braille"), _chart_width(state, size[0])
    if scene is None or not GUTTER <= place[0] < width:
        return state
    first, last = scene.limits(state.display.window(scene))
    share = (place[0] - GUTTER) / max(width - GUTTER - 1, 1)
    return navigating.go_to_trial(state, round(first + (last - first) * share))


PAGE = Page(
    "Trials",
    draw,
    hints=(("n/b", "trial", "n"), ("space", "play", "space"), ("p", "pin", "p")),
    keys={".": partial(_step_stage, by=1), ",": partial(_step_stage, by=-1)},
    side=_side,
    detail=_arithmetic,
    click=_click,
)
