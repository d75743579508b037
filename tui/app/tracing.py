"""The runs that the Trials page and the editor draw: the sliders' own, and each pin's.

A run that is quick in plain Python is made while drawing, and a longer one in the worker. Meanwhile
a view that needs only the trials up to the cursor gets those, if they are quick enough.
"""

from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np

from reward_lab.charts.views.scene import DesignRun, PinnedRun, Scene
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.jit import COMPILING_SECONDS
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.equations.lower import Program
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.model import Model
from reward_lab.engine.simulation.runs import Run, draw, tracing_seconds
from reward_lab.engine.simulation.trace import Trace, trace, traced_form
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.state.state import State

INLINE_SECONDS = 0.12  # the longest that drawing waits for a whole run
FIRST_PART_SECONDS = 0.2  # and for the first part of one, whose rest would take longer still
TRIAL_RUN_SECONDS = 0.01  # of a longer run, so much shows whether typed equations work
TRIALS_AHEAD = 100  # the first part of a run reaches at least so far beyond the cursor
_OWN_LANE = "run"

_compiled: WeakSet[Program] = WeakSet()  # in the worker, the programs that have machine code


class _Wanted(NamedTuple):
    """All that decides a run."""

    experiment: Experiment
    person: Dataset | None  # None: the agent chooses
    rows: slice
    sparse: bool  # as for `trace`

    @property
    def seconds(self) -> float:
        return tracing_seconds(self.experiment, self.rows.stop - self.rows.start, self.person)

    @property
    def is_quick(self) -> bool:
        return self.seconds <= INLINE_SECONDS

    def first(self, trials: int) -> "_Wanted":
        """Return the same run, cut short."""
        start, stop = self.rows.start, self.rows.stop
        return self._replace(rows=slice(start, min(start + max(trials, 1), stop)))


def work(state: State, results: Results) -> list[Work[Any]]:
    """Return the runs that are too long to make while drawing, and then their compiling."""
    jobs = runs(state)
    long = {job.lane: job for job in jobs}
    # No chart waits for this, but it makes the later moves of a slider quick.
    if _OWN_LANE in long and results.of(long[_OWN_LANE]).latest and not state.typing:
        jobs.append(_compiling(state))
    return jobs


def runs(state: State) -> list[Work[Any]]:
    """Return the runs that are too long to make while drawing."""
    wanted = {lane: _wanted(state, one) for own in _lanes(state) for lane, one in own.items()}
    return [Work(lane, _long_run, one) for lane, one in wanted.items() if not one.is_quick]


def _lanes(state: State) -> list[dict[str, Experiment]]:
    """Return for each design the sliders' experiment and then the pins', by their lanes."""
    own = {_OWN_LANE: state.experiment}
    own |= {f"pinned run {index}": pin.experiment for index, pin in enumerate(state.pins)}
    designs = state.experiment.designs
    if state.person or len(designs) == 1:
        return [own]
    return [
        own
        if index == state.experiment.design_index
        else {f"{lane}, design {index}": x.with_designs(designs, index) for lane, x in own.items()}
        for index in range(len(designs))
    ]


def _compiling(state: State) -> Work[None]:
    models, row = state.experiment.models(state.person), state.trials.rows.dtype
    return Work("compiling", _compile, models, row, state.person is None)


def scene(state: State, results: Results) -> Scene | None:
    """Return all that the trial views draw, or None until a long run first arrives.

    After that, a long run may lag a moment behind the sliders.
    """
    designs, by_design = [], _lanes(state)
    for design, lanes in zip(state.experiment.designs, by_design, strict=False):
        run, *pinned = (_run(state, results, lane, one) for lane, one in lanes.items())
        if run is None:
            return None
        # A long pinned run is left out while it is still of another person, or another block.
        pins = [
            PinnedRun(pin.label, one)
            for pin, one in zip(state.pins, pinned, strict=True)
            if one and _beginning(one) == _beginning(run)
        ]
        designs.append(DesignRun(design.label if len(by_design) > 1 else "", run, pins))
    _, run, own_pins = designs[state.experiment.design_index if len(designs) > 1 else 0]
    view = state.view
    return Scene(
        run,
        run.data.nearest_row(view.trial),
        pins=own_pins,
        hidden=state.hidden,
        learner=state.focused_learner,
        zoom=view.zoom,
        window=view.window,
        chart=view.chart,
        time=view.time,
        beside=designs if len(designs) > 1 else (),
    )


def try_out(state: State, results: Results) -> None:
    """Raise InputError if the learners fail on the trials on screen, or early in a long run."""
    wanted = _wanted(state, state.experiment)
    if not wanted.is_quick:
        shortest = wanted.first(int(TRIAL_RUN_SECONDS / wanted.first(1).seconds))
        wanted = _first_part(state, wanted) or shortest
    _quick_run(state, results, _OWN_LANE, wanted)


def _beginning(run: Run) -> tuple[str, int]:
    return run.data.people[0], int(run.rows["trial"][0])


def _wanted(state: State, experiment: Experiment) -> _Wanted:
    """Ask for all of the trials or, if the learner restarts, those between two restarts."""
    rows = slice(0, len(state.person.rows) if state.person else experiment.trials)
    if state.task.restarts:
        rows = state.trials.stretch(state.task.restarts, state.cursor)
    return _Wanted(experiment, state.person, rows, sparse=state.task_view.picture is not None)


def _first_part(state: State, wanted: _Wanted) -> _Wanted | None:
    """Return a run that ends soon after the cursor, if it is quick and the view can draw it."""
    hundreds = (state.cursor - wanted.rows.start) // TRIALS_AHEAD  # a step seldom changes this
    part = wanted.first((hundreds + 2) * TRIALS_AHEAD)
    return part if wanted.sparse and part.seconds <= FIRST_PART_SECONDS else None


def _run(state: State, results: Results, lane: str, experiment: Experiment) -> Run | None:
    wanted = _wanted(state, experiment)
    if wanted.is_quick:
        return _quick_run(state, results, lane, wanted)
    job = results.of(Work(lane, _long_run, wanted))
    if job.error:
        raise InputError(job.error)
    is_due_soon = job.latest and results.of(_compiling(state)).done
    if not (job.done or is_due_soon) and (part := _first_part(state, wanted)):
        return _quick_run(state, results, lane, part)
    return job.latest


def _quick_run(state: State, results: Results, lane: str, wanted: _Wanted) -> Run:
    trials, experiment = state.trials, wanted.experiment
    if not state.person and experiment.design_index != state.experiment.design_index:
        trials = results.cached(
            f"{lane}, trials", _drawn, replace(experiment, values=experiment.defaults)
        )
    return results.cached(lane, _traced_here, results, lane, wanted, trials)


def _drawn(experiment: Experiment) -> Dataset:
    return draw(experiment, range(1))


def _traced_here(results: Results, lane: str, wanted: _Wanted, trials: Dataset) -> Run:
    """Each learner's trace is cached too, as a slider seldom belongs to more than one."""
    experiment, traces = wanted.experiment, []
    values = experiment.all_values(trials.scale)
    for index, model in enumerate(experiment.models(trials)):
        own_values = {parameter.name: values[parameter.name] for parameter in model.parameters}
        arguments = model, own_values, trials, wanted.rows, wanted.person is None, wanted.sparse
        traces.append(results.cached(f"{lane}, learner {index}", _trace, *arguments))
    return Run(experiment, values, tuple(traces))


def _trace(
    model: Model,
    values: Values,
    trials: Dataset,
    rows: slice,
    generate: bool,
    sparse: bool,
    compiled: bool = False,
) -> Trace:
    kept = trials.rows[rows]
    data = replace(trials, rows=kept, starts=np.array([0, len(kept)]))
    return trace(model, values, data, generate, compiled, sparse)


# These two run in the worker.


def _long_run(wanted: _Wanted) -> Run:
    """Use machine code where it is ready, and wait for it only if that is the quicker way."""
    experiment, generate = wanted.experiment, wanted.person is None
    trials = wanted.person or draw(experiment, range(1))
    values, traces = experiment.all_values(trials.scale), []
    for model in experiment.models(trials):
        is_ready = model.program(traced_form(model, generate)) in _compiled
        compiled = is_ready or wanted.seconds > COMPILING_SECONDS
        traces.append(_trace(model, values, trials, wanted.rows, generate, wanted.sparse, compiled))
    return Run(experiment, values, tuple(traces))


def _compile(models: list[Model], row: np.dtype[np.void], generate: bool) -> None:
    from reward_lab.engine.equations import native  # numba takes half a second to import

    for model in models:
        if model.is_timed:  # it has no machine code
            continue
        program = model.program(traced_form(model, generate))
        native.history(program, np.zeros(0, row), np.zeros(0, bool), np.zeros(program.size))
        _compiled.add(program)
