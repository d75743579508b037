"""The runs that the trial views draw."""

from dataclasses import replace

import numpy as np

from reward_lab.charts.views.scene import PinnedRun, Scene
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import Run, run_one, traced
from reward_lab.tui.app.jobs import Jobs
from reward_lab.tui.app.state.state import State

# Up to this many trials run here in plain Python, so that the first chart waits for nothing.
INLINE_TRIALS = 1500


def current_run(state: State, jobs: Jobs) -> Run | None:
    """The cursor's trial and all that bears on it.

    None until a long run first arrives; after that it may lag a moment behind the sliders.
    """
    return _run(state, jobs, "run", state.experiment)


def pinned_runs(state: State, jobs: Jobs, run: Run) -> list[tuple[str, Run]]:
    """With their labels. A long one is left out while it is still the last person's."""
    pins = [
        (pin.label, _run(state, jobs, f"pinned run {place}", pin.experiment))
        for place, pin in enumerate(state.pins)
    ]
    return [(label, pin) for label, pin in pins if pin and len(pin.rows) == len(run.rows)]


def scene(state: State, jobs: Jobs) -> Scene | None:
    run, view = current_run(state, jobs), state.view
    if run is None:
        return None
    pins = [PinnedRun(*pin) for pin in pinned_runs(state, jobs, run)]
    index, learner = run.data.nearest(view.trial), state.slider.prefix if state.sliders else ""
    return Scene(run, index, pins, state.hidden, learner, view.zoom, view.window, view.chart)


def try_out(state: State, jobs: Jobs) -> None:
    """Raises InputError if the learners fail on the trials on screen, or early in a long run."""
    part = _part(state)
    part = slice(part.start, min(part.stop, part.start + INLINE_TRIALS))
    jobs.now("run", _trace, state.experiment, state.trials, part, state.person is None)


def _part(state: State) -> slice:
    trials, restarts = state.trials, state.task.restarts
    return trials.stretch(restarts, state.cursor) if restarts else slice(0, len(trials.rows))


def _run(state: State, jobs: Jobs, lane: str, experiment: Experiment) -> Run | None:
    part = _part(state)
    if part.stop - part.start <= INLINE_TRIALS:
        return jobs.now(lane, _trace, experiment, state.trials, part, state.person is None)
    job = jobs.ask(lane, run_one, experiment, state.person)
    if job.error:
        raise InputError(job.error)
    return job.latest


def _trace(experiment: Experiment, trials: Dataset, part: slice, generate: bool) -> Run:
    rows = trials.rows[part]
    data = replace(trials, rows=rows, starts=np.array([0, len(rows)]))
    return traced(experiment, data, generate, compiled=False)
