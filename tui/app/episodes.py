"""Actions that move through a task's episodes. Where those end depends on the run on screen."""

from dataclasses import replace

import numpy as np

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.tui.app import tracing
from reward_lab.tui.app.jobs import Results
from reward_lab.tui.app.state import navigating
from reward_lab.tui.app.state.state import State


def _ends(state: State, results: Results) -> Array:
    """Return the last row of each episode, as far as the run has arrived."""
    episode_ends, scene = state.task_view.episode_ends, tracing.scene(state, results)
    if episode_ends is None:
        raise InputError("Only a maze has episodes. Press n and b to move by one trial.")
    return episode_ends(scene) if scene else np.zeros(0, int)


def _go_to_row(state: State, row: int) -> State:
    return navigating.step(state, row - state.cursor)


def step(state: State, results: Results, by: int) -> State:
    """Go on to the next end of an episode, or back to the last, or else to the run's own end."""
    ends = _ends(state, results)
    if by < 0:
        return _go_to_row(state, int(ends[ends < state.cursor].max(initial=0)))
    scene = tracing.scene(state, results)
    last_row = max(len(scene.rows) - 1 if scene else 0, state.cursor)
    return _go_to_row(state, int(ends[ends > state.cursor].min(initial=last_row)))


def go_to(state: State, results: Results, episode: int) -> State:
    """Go to the last move of an episode, counted from 1, or of the nearest that there is."""
    ends = _ends(state, results)
    return _go_to_row(state, int(ends[np.clip(episode, 1, len(ends)) - 1])) if len(ends) else state


def play_or_pause(state: State, results: Results) -> State:
    """Start or stop playing episode by episode. From the last trial, it starts at the first."""
    _ends(state, results)  # this refuses a task that has none
    return replace(navigating.play_or_pause(state), plays_episodes=True)


def play_on(state: State, results: Results) -> State:
    """Take the next step while playing, which is a trial or an episode."""
    moved = navigating.play_on(state)
    if not (state.plays_episodes and moved.playing):
        return moved
    try:
        return step(state, results, 1)
    except InputError:  # the learner has broken down at these values, and the page says how
        return replace(state, playing=False)
