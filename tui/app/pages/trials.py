"""One learner, trial by trial. A wide terminal shows the group beside it."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

from reward_lab.charts.picture import Note, Picture, Row, Sized
from reward_lab.charts.text import Lines
from reward_lab.charts.views import layout
from reward_lab.charts.views.scene import Scene
from reward_lab.charts.views.stages import BOOKKEEPING, Stage, stages_of
from reward_lab.engine.simulation.runs import Run
from reward_lab.tui.app import tracing
from reward_lab.tui.app.drawing.arithmetic import Arithmetic
from reward_lab.tui.app.drawing.picture import x_at
from reward_lab.tui.app.jobs import Jobs
from reward_lab.tui.app.pages import behaviour
from reward_lab.tui.app.pages.page import Page, Size
from reward_lab.tui.app.state import navigating
from reward_lab.tui.app.state.state import State
from reward_lab.tui.course.lessons.arithmetic import is_usual, lesson_lines

NARROWEST, GROUP_WIDTH = 56, 42
FEWEST_ASIDE_ROWS = 7
ROOMY_EDITING = 17  # rows above the editor that hold a map as well as the chart
FEW_STEPS = 3  # so many lines of arithmetic are all shown at once


def _stages(state: State, jobs: Jobs, scene: Scene) -> list[Stage]:
    """Remembered, as the map and the arithmetic both ask."""
    return jobs.now(
        "stages", _worked, scene.run, scene.at, scene.hidden, scene.learner, state.whole
    )


def _worked(
    run: Run, index: int, hidden: Collection[str], learner: str, whole: bool
) -> list[Stage]:
    stages = stages_of(Scene(run, index, hidden=hidden, learner=learner), whole)
    return [stage for stage in stages if stage.name != BOOKKEEPING] or stages


def _is_staged(state: State, stages: list[Stage]) -> bool:
    """Whether the arithmetic comes one stage at a time."""
    return not state.whole and sum(len(stage.lines) for stage in stages) > FEW_STEPS


def _current(state: State, stages: list[Stage]) -> int | None:
    """Until the user steps through them, the last is shown."""
    if not stages or (state.stage is None and not _is_staged(state, stages)):
        return None
    return len(stages) - 1 if state.stage is None else min(state.stage, len(stages) - 1)


def _lit_scene(state: State, jobs: Jobs) -> Scene | None:
    scene = tracing.scene(state, jobs)
    if scene is None or state.editing or (state.framing and not is_usual(state.framing)):
        return scene
    stages = _stages(state, jobs, scene)
    if (current := _current(state, stages)) is None:
        return scene
    stage = stages[current]
    return replace(scene, lit=stage.lines, learner=stage.learner or scene.learner)


def draw(state: State, jobs: Jobs, size: Size) -> Picture:
    (width, height), scene, view = size, _lit_scene(state, jobs), state.display
    if scene is None:
        return Note("Running a long schedule…")
    if state.whole and height < layout.FEWEST_ROWS:
        return []
    if state.editing:
        scene = replace(scene, chart=scene.chart or layout.most_telling(view, scene))
        view = view if height >= ROOMY_EDITING else replace(view, diagram=None)
    if state.plain:
        return layout.plain_picture(view, scene, size, alone=state.framing is not None)
    if state.editing or not state.task.moves or width <= NARROWEST + GROUP_WIDTH:
        return layout.trials_picture(view, scene, size)
    beside = max(width * 2 // 5, GROUP_WIDTH)
    side = Sized(behaviour.picture(state, jobs, (beside, height)), cells=beside)
    return Row([layout.trials_picture(view, scene, (width - beside - 1, height)), side])


def _aside(state: State, jobs: Jobs, size: Size) -> Picture:
    scene = None if state.plain else tracing.scene(state, jobs)
    chart = scene and layout.aside_chart(state.display, scene, size[1])
    is_room = size[1] >= FEWEST_ASIDE_ROWS
    return layout.at_most(chart, min(size[1], size[0] // 2)) if chart and is_room else []


def _arithmetic(state: State, jobs: Jobs, most: Size) -> Lines:
    scene = tracing.scene(state, jobs)
    if scene is None:
        return []
    stages, arithmetic = _stages(state, jobs, scene), Arithmetic(state.display, scene, most[0] - 1)
    if state.framing and (own := lesson_lines(state.framing, arithmetic, scene)) is not None:
        return own
    current = _current(state, stages)
    if current is not None and _is_staged(state, stages):
        return arithmetic.one_stage(stages, current)
    if state.whole:
        return arithmetic.whole(stages, current, max(most[1] - 1, 1))
    return arithmetic.few(stages, current)


def _step_stage(state: State, jobs: Jobs, by: int) -> State:
    scene = tracing.scene(state, jobs)
    return navigating.step_stage(state, by, len(_stages(state, jobs, scene))) if scene else state


def _next_chart(state: State, jobs: Jobs) -> State:
    if (scene := tracing.scene(state, jobs)) is None:
        return state
    names = layout.chart_names(state.display, scene) or [""]
    current = state.view.chart if state.view.chart in names else names[0]
    following = navigating.after(names, current)
    return state.with_view(chart="" if following == names[0] else following)


def _click(state: State, jobs: Jobs, size: Size, place: tuple[int, int]) -> State:
    """Go to the trial under the pointer."""
    found = x_at(draw(state, jobs, size), size, *place)
    is_trial = found is not None and found[0].cursor is not None
    return navigating.go_to_trial(state, round(found[1])) if found and is_trial else state


PAGE = Page(
    draw,
    "● marks the trial at the cursor, and the lines below work through it. Zoom in with + to see "
    "its update drawn. m changes the chart, and a shows all of the arithmetic at once.",
    (("n/b", "trial", "n"), ("m", "chart", "m"), ("p", "pin", "p")),
    {
        ".": partial(_step_stage, by=1),
        ",": partial(_step_stage, by=-1),
        "a": lambda state, jobs: replace(state, whole=not state.whole),
        "m": _next_chart,
    },
    aside=_aside,
    detail=_arithmetic,
    click=_click,
)
