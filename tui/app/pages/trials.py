"""The Trials page: one learner or person, trial by trial, above the arithmetic of one trial.

A wide terminal shows the behaviour of many agents beside it.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any

from reward_lab.charts.picture import Note, Picture, Row, Sized
from reward_lab.charts.text import Lines
from reward_lab.charts.views import layout
from reward_lab.charts.views.scene import Scene, TaskView
from reward_lab.charts.views.stages import BOOKKEEPING, MOST_STAGE_LINES, Stage, stages_of
from reward_lab.charts.views.time_steps import TIME, time_at_cursor
from reward_lab.engine.simulation.runs import Run
from reward_lab.tui.app import episodes, tracing
from reward_lab.tui.app.drawing.arithmetic import Arithmetic
from reward_lab.tui.app.drawing.picture import x_at
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.pages import behaviour
from reward_lab.tui.app.pages.page import Page, Size
from reward_lab.tui.app.state import navigating
from reward_lab.tui.app.state.state import State

FEWEST_TRIALS_COLUMNS, FEWEST_BEHAVIOUR_COLUMNS = 56, 42
FEWEST_ASIDE_ROWS = 6
ROWS_FOR_A_MAP = 17  # above the editor, fewer rows than this hold the chart alone
FEW_LINES = 3  # so many lines of arithmetic are all shown at once


def work(state: State, results: Results, size: Size) -> list[Work[Any]]:
    runs = tracing.work(state, results)
    if _has_behaviour_beside(state, size):
        return runs + behaviour.behaviour_work(state, results)
    return runs


# The picture.


def draw(state: State, results: Results, size: Size) -> Picture:
    def with_behaviour(view: TaskView, scene: Scene, size: Size) -> Picture:
        width, height = size
        columns = max(width * 2 // 5, FEWEST_BEHAVIOUR_COLUMNS)
        left = layout.trials_picture(view, scene, (width - columns - 1, height))
        right = behaviour.picture(state, results, (columns, height))
        return Row([left, Sized(right, cells=columns)])

    scene = lit_scene(state, results)
    if state.projector:
        return picture(state, scene, size, partial(layout.plain_picture, alone=False))
    if _has_behaviour_beside(state, size):
        return picture(state, scene, size, with_behaviour)
    return picture(state, scene, size, layout.trials_picture)


def picture(
    state: State,
    scene: Scene | None,
    size: Size,
    arrange: Callable[[TaskView, Scene, Size], Picture],
) -> Picture:
    """Return the scene's charts as `arrange` lays them out, if there is room for them."""
    view, (_, height) = state.task_view, size
    if scene is None:
        return Note("Running a long schedule…")
    if state.all_arithmetic and height < layout.FEWEST_ROWS:
        return []
    if state.editing:
        scene = replace(scene, chart=scene.chart or layout.first_chart_changed(view, scene))
        if height < ROWS_FOR_A_MAP:
            view = replace(view, diagram=None)
    return arrange(view, scene, size)


def _figure(state: State, results: Results) -> Picture:
    scene = tracing.scene(state, results)
    return layout.trials_figure(state.task_view, scene) if scene else []


def lit_scene(state: State, results: Results) -> Scene | None:
    """Return the scene, marked with the stage of the arithmetic that is on show."""
    scene = tracing.scene(state, results)
    if scene is None or state.editing:
        return scene
    stages = _stages(state, results, scene)
    current = _current_stage(state, stages)
    if current is None:
        return scene
    stage = stages[current]
    return replace(scene, lit=stage.lines, learner=stage.learner or scene.learner)


def _has_behaviour_beside(state: State, size: Size) -> bool:
    width, _ = size
    is_wide = width > FEWEST_TRIALS_COLUMNS + FEWEST_BEHAVIOUR_COLUMNS
    if state.task_view.picture or state.experiment.compared:  # these are better larger
        return False
    return is_wide and bool(state.task.choice_stages) and not (state.projector or state.editing)


def _chart_below_sliders(state: State, results: Results, size: Size) -> Picture:
    (width, height), scene = size, tracing.scene(state, results)
    if scene is None or height < FEWEST_ASIDE_ROWS:
        return []
    chart = layout.aside_chart(state.task_view, scene, height)
    # A cell is about twice as high as it is wide, so this keeps the chart no taller than a square.
    return layout.unstretched(chart, min(height, width // 2)) if chart else []


# The arithmetic.


def arithmetic_lines(state: State, results: Results, most: Size) -> Lines:
    """Return the worked equations of the trial at the cursor."""
    (width, height), scene = most, tracing.scene(state, results)
    if scene is None:
        return []
    slider = state.slider if state.sliders else None
    arithmetic = Arithmetic(state.task_view, scene, width - 1, slider=slider)
    stages = _stages(state, results, scene)
    current = _current_stage(state, stages)
    if current is not None and _is_staged(state, stages):
        # A time step is read at once, and its error's line seldom fits on one row.
        return arithmetic.one_stage(stages, current, MOST_STAGE_LINES + scene.trace.model.is_timed)
    if state.all_arithmetic:
        return arithmetic.whole(stages, current, max(height - 1, 1))
    return arithmetic.few(stages, current)


def _stages(state: State, results: Results, scene: Scene) -> list[Stage]:
    """The stages are cached, as the map and the arithmetic both need them."""
    arguments = scene.run, scene.at, scene.time, scene.hidden, scene.learner, state.all_arithmetic
    return results.cached("stages", _work_out_stages, *arguments)


def _work_out_stages(
    run: Run,
    index: int,
    time: int | None,
    hidden: Collection[str],
    learner: str,
    all_arithmetic: bool,
) -> list[Stage]:
    stages = stages_of(Scene(run, index, hidden=hidden, learner=learner, time=time), all_arithmetic)
    return [stage for stage in stages if stage.name != BOOKKEEPING] or stages


def _is_staged(state: State, stages: list[Stage]) -> bool:
    """Return whether the arithmetic comes one stage at a time."""
    return not state.all_arithmetic and sum(len(stage.lines) for stage in stages) > FEW_LINES


def _current_stage(state: State, stages: list[Stage]) -> int | None:
    """Return the index of the stage on show. Until the user steps through them, it is the last."""
    if not stages:
        return None
    last = len(stages) - 1
    if state.stage is not None:
        return min(state.stage, last)
    return last if _is_staged(state, stages) else None


# Keys and clicks.


def _step_stage(state: State, results: Results, by: int) -> State:
    scene = tracing.scene(state, results)
    if scene is None:
        return state
    stages = len(_stages(state, results, scene))
    return navigating.step_stage(state, by, stages, time_at_cursor(scene))


def _toggle_all_arithmetic(state: State, results: Results) -> State:
    return replace(state, all_arithmetic=not state.all_arithmetic)


def _next_chart(state: State, results: Results) -> State:
    scene = tracing.scene(state, results)
    if scene is None:
        return state
    names = layout.chart_names(state.task_view, scene) or [""]
    current = state.view.chart if state.view.chart in names else names[0]
    following = navigating.after(names, current)
    return state.with_view(chart="" if following == names[0] else following)


def go_to_clicked_trial(state: State, drawn: Picture, size: Size, cell: tuple[int, int]) -> State:
    """Move the cursor to the trial under a click, if that was on a chart of trials."""
    found = x_at(drawn, size, *cell)
    if found is None:
        return state
    chart, x = found
    if chart.cursor is None:
        return state
    if chart.x.title == TIME:
        return state.with_view(time=round(x))
    return navigating.go_to_trial(state, round(x))


def _click(state: State, results: Results, size: Size, cell: tuple[int, int]) -> State:
    drawn = draw(state, results, size)
    if state.task_view.episode_ends and (found := x_at(drawn, size, *cell)):
        _, episode = found
        return episodes.go_to(state, results, round(episode))
    return go_to_clicked_trial(state, drawn, size, cell)


PAGE = Page(
    draw,
    help="● marks the trial at the cursor, and the lines below work through it. Zoom in with + to "
    "see its update drawn. m changes the chart, and a shows all of the arithmetic at once.",
    hints=(("n/b", "trial", "n"), ("m", "chart", "m"), ("p", "pin", "p")),
    keys={
        ".": partial(_step_stage, by=1),
        ",": partial(_step_stage, by=-1),
        "a": _toggle_all_arithmetic,
        "m": _next_chart,
    },
    work=work,
    aside=_chart_below_sliders,
    detail=arithmetic_lines,
    click=_click,
    figure=_figure,
)
