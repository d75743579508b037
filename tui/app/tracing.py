"""The runs that the Trials page and the editor draw: the sliders' own, and each pin's."""

from dataclasses import replace
from typing import Any

import numpy as np

from reward_lab.charts.views.scene import PinnedRun, Scene
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import Run, run_on, run_one
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.state.state import State

# Up to this many trials run here in plain Python, so that the first chart waits for nothing.
INLINE_TRIALS = 1500
_OWN_LANE = "run"


def work(state: State) -> list[Work[Any]]:
    """Return the runs that are too long to trace while drawing."""
    if _is_short(_rows_needed(state)):
        return []
    pins = [(_pin_lane(index), pin.experiment) for index, pin in enumerate(state.pins)]
    runs = [(_OWN_LANE, state.experiment), *pins]
    return [_long_run(state, lane, experiment) for lane, experiment in runs]


def current_run(state: State, results: Results) -> Run | None:
    """Return the run that holds the cursor's trial and all that bears on it.

    It is None until a long run first arrives. After that it may lag a moment behind the sliders.
    """
    return _run(state, results, _OWN_LANE, state.experiment)


def scene(state: State, results: Results) -> Scene | None:
    """Return all that the trial views draw, or None until a long run first arrives."""
    run = current_run(state, results)
    if run is None:
        return None
    pins = []
    for index, pin in enumerate(state.pins):
        pinned = _run(state, results, _pin_lane(index), pin.experiment)
        # A long pinned run is left out while it is still the last person's.
        if pinned and len(pinned.rows) == len(run.rows):
            pins.append(PinnedRun(pin.label, pinned))
    view = state.view
    return Scene(
        run,
        run.data.nearest_row(view.trial),
        pins=pins,
        hidden=state.hidden,
        learner=state.focused_learner,
        zoom=view.zoom,
        window=view.window,
        chart=view.chart,
    )


def try_out(state: State, results: Results) -> None:
    """Raise InputError if the learners fail on the trials on screen, or early in a long run."""
    rows = _rows_needed(state)
    first_rows = slice(rows.start, min(rows.stop, rows.start + INLINE_TRIALS))
    _short_run(state, results, _OWN_LANE, state.experiment, first_rows)


def _pin_lane(index: int) -> str:
    return f"pinned run {index}"


def _rows_needed(state: State) -> slice:
    """Return all of the trials or, if the learner restarts, those between two restarts."""
    if state.task.restarts:
        return state.trials.stretch(state.task.restarts, state.cursor)
    return slice(0, len(state.trials.rows))


def _is_short(rows: slice) -> bool:
    return bool(rows.stop - rows.start <= INLINE_TRIALS)


def _run(state: State, results: Results, lane: str, experiment: Experiment) -> Run | None:
    rows = _rows_needed(state)
    if _is_short(rows):
        return _short_run(state, results, lane, experiment, rows)
    job = results.of(_long_run(state, lane, experiment))
    if job.error:
        raise InputError(job.error)
    return job.latest


def _long_run(state: State, lane: str, experiment: Experiment) -> Work[Run]:
    return Work(lane, run_one, experiment, state.person)


def _short_run(
    state: State, results: Results, lane: str, experiment: Experiment, rows: slice
) -> Run:
    agent_chooses = state.person is None
    return results.cached(lane, _trace, experiment, state.trials, rows, agent_chooses)


def _trace(experiment: Experiment, trials: Dataset, rows: slice, agent_chooses: bool) -> Run:
    kept = trials.rows[rows]
    data = replace(trials, rows=kept, starts=np.array([0, len(kept)]))
    return run_on(experiment, data, agent_chooses, compiled=False)
