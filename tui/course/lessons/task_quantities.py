"""These are a lesson's numbers that only some tasks have: of time steps, mazes and effects."""

import math
from collections.abc import Callable

import numpy as np

from reward_lab.api.scoring import on_usual_task
from reward_lab.charts.maze import MazeGrid
from reward_lab.charts.names import Label
from reward_lab.charts.views.maze_grid import episode_at, episode_ends, grid_of, layout_at, route_of
from reward_lab.charts.views.scene import Scene
from reward_lab.engine.core.errors import InputError, located, unknown
from reward_lab.engine.core.parameters import checked_number
from reward_lab.engine.simulation.effect_search import search
from reward_lab.engine.simulation.effects import ClassicEffect, scores
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.trace import cell_columns
from reward_lab.scenarios.effects.loading import after_the_builtin
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.course.lessons.study import remembered

# Time steps.


def within_trial(scene: Scene) -> dict[str, float]:
    """Return the times of the cursor's trial and, if a time is chosen, the names' values then."""
    trace, timing = scene.trace.part(slice(scene.at, scene.at + 1)), scene.trace.model.timing
    if not (trace.model.is_timed and timing):
        return {}
    is_on, _ = timing.timeline(timing.patterns[scene.row["pattern"]])
    onsets = np.flatnonzero(is_on.any(axis=1))
    numbers = {
        "steps": timing.steps,
        "cue_time": float(onsets[0]) if len(onsets) else math.nan,
        "reward_time": timing.reward_time,
    }
    if scene.time is None:
        return numbers
    with located("time"):
        numbers["time"] = checked_number(scene.time, (0, timing.steps - 1), integer=True)
    for name, values in trace.within_trials([*trace.assigned, "reward"]).items():
        numbers |= {cell: float(x[0]) for cell, x in cell_columns(name, values[:, scene.time])}
    return numbers


# Mazes.


def _require_maze(scene: Scene, what: str) -> None:
    if scene.trace.model.task.kind != "maze":
        raise InputError(f"{what} needs a maze.")


def last_trial_of(scene: Scene, episode: object) -> int:
    """Return the trial on which an episode, counted from 1, reaches its goal."""
    _require_maze(scene, "episode")
    ends = episode_ends(scene.trace)
    if not len(ends):
        raise InputError("no episode reaches a goal in this run.")
    with located("episode"):
        number = int(checked_number(episode, (1, len(ends)), integer=True))
    return int(scene.trace.data.rows["trial"][ends[number - 1]])


def _grid(scene: Scene) -> MazeGrid:
    return grid_of(scene, scene.trace, Label("", ""))


def _episode_return(scene: Scene) -> float:
    _, rows = episode_at(scene.trace, scene.at)
    return float(np.nansum(scene.rows["reward"][rows]))


def _episode_moves(scene: Scene) -> float:
    _, rows = episode_at(scene.trace, scene.at)
    return float(np.count_nonzero(~scene.rows["missed"][rows]))


def _route_moves(scene: Scene) -> float:
    route = route_of(_grid(scene))
    return len(route.steps) if route.goal else math.inf


MAZE_NAMES: dict[str, Callable[[Scene], float]] = {
    "episode": lambda scene: episode_at(scene.trace, scene.at)[0],
    "episodes": lambda scene: len(episode_ends(scene.trace)),
    "episode_moves": _episode_moves,
    "episode_return": _episode_return,
    "route_moves": _route_moves,
}


def function_of_goal(function: str, goal: str, scene: Scene) -> float:
    """Return `arrivals(G)` or `route_ends(G)`."""
    _require_maze(scene, f"{function}()")
    signs = layout_at(scene, scene.at).cells
    goals = [sign for sign in _grid(scene).payoffs if sign in signs]
    if goal not in goals:
        raise unknown("goal", goal, goals)
    if function == "route_ends":
        return float(route_of(_grid(scene)).goal == goal)
    ends = episode_ends(scene.trace)
    reached = scene.rows["next_state"][ends[ends <= scene.at]]
    return float(sum(signs[state] == goal for state in reached))


def value_of_cell(cell: float, scene: Scene) -> float:
    """Return the number that the grid shows in a cell."""
    _require_maze(scene, "value()")
    values = _grid(scene).values
    with located("value()"):
        return float(values[int(checked_number(cell, (0, len(values) - 1), integer=True))])


# Classic effects.

SCORECARD_NAMES = ("effects", "effects_shown", "effects_gained", "effects_lost")

_scores = remembered(scores)
_search = remembered(search)


def _scoring(scenario: Scenario, learner: int) -> tuple[Experiment, tuple[ClassicEffect, ...]]:
    """Return what the Effects page scores: one learner on the usual task, and all the effects."""
    if not scenario.task.step_names:
        raise InputError("classic effects need the conditioning task.")
    alone = on_usual_task(scenario.experiment).one_per_learner()
    return alone[min(learner, len(alone) - 1)], after_the_builtin(scenario.effects)


def _shown(scenario: Scenario, learner: int) -> set[int]:
    own = _scores(*_scoring(scenario, learner))
    return {row for row, score in enumerate(own) if score.is_shown}


def count_effects(name: str, scenario: Scenario, at_first: Scenario, learner: int) -> float:
    """Return one of SCORECARD_NAMES. Gains and losses are counted from `at_first`."""
    if name == "effects":
        return len(_scoring(scenario, learner)[1])
    now = _shown(scenario, learner)
    if name == "effects_shown":
        return len(now)
    before = _shown(at_first, learner)
    return len(now - before if name == "effects_gained" else before - now)


def function_of_effect(function: str, name: str, scenario: Scenario, learner: int) -> float:
    """Return `size(effect)`, `shows(effect)` or `could(effect)`. In a name, _ stands for -."""
    experiment, effects = _scoring(scenario, learner)
    rows = {effect.name.replace("-", "_"): row for row, effect in enumerate(effects)}
    if (row := rows.get(name.replace("-", "_"))) is None:
        raise unknown("effect", name, rows)
    score = _scores(experiment, effects)[row]
    if function == "size":
        return score.size
    if function == "shows" or score.is_shown:
        return float(score.is_shown)
    [found] = _search(experiment, effects[row : row + 1])
    return float(found.share > 0)
