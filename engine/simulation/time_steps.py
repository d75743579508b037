"""This module runs a learner that has time steps, and looks inside its trials afterwards.

A trace keeps only what each trial leaves behind. Any trial's steps can be had again from that, and
all the trials at once, each in a lane of its own.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset, tiled
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.equations.batches import FAULTS, before_place
from reward_lab.engine.equations.memory import FAULT
from reward_lab.engine.simulation.lanes import Lanes, Names, chunks, stretches
from reward_lab.engine.simulation.model import Model

# The seconds that one part of an expression takes on one step, and then for each of its cells.
_PART_SECONDS, _CELL_SECONDS = 0.15e-6, 0.2e-9


def seconds_for(model: Model, trials: int) -> float:
    """Return about how long one run of this many trials takes."""
    assert model.timing
    parts = len(model.equations.step_block.names())
    each = _PART_SECONDS + model.batches().largest_table * _CELL_SECONDS
    return trials * model.timing.steps * (parts + 10) * each


@np.errstate(all="ignore")
def history(model: Model, values: Values, data: Dataset) -> Array:
    """Run everyone's trials, and return the memory after each start and trial as [state, cell]."""
    program, people = model.program("replay"), len(data.people)
    states = np.zeros((len(data.rows) + people + 1, program.kept))  # the last row is a spare
    kept = [name for name in model.batches().shapes if name in program.places]

    def keep(values: Names, names: Collection[str], at: Array) -> None:
        for name in names:
            place = program.places[name]
            states[at, place.cells] = _by_lane(values[name], place.shape).reshape(-1, place.size)
        states[at, FAULT] = values[FAULTS]

    for chunk in chunks(model, people):
        firsts, earlier_starts = data.starts[:-1][chunk], np.arange(people)[chunk]
        index = stretches(firsts, data.starts[1:][chunk])
        lanes = Lanes(model, model.given(values), data.rows, index)
        keep(lanes.names, program.remembered, firsts + earlier_starts)
        for trial, at in enumerate(np.where(index < 0, -1, index + earlier_starts + 1)):
            keep(lanes.with_columns(lanes.run(trial), lanes.before, trial), kept, at)
    states = states[:-1]
    for name in program.remembered:  # a NaN that came of an infinity shows here sooner or later
        states[:, FAULT] += np.isnan(states[:, program.places[name].cells]).any(axis=1)
    np.maximum.accumulate(states[:, FAULT], out=states[:, FAULT])
    return states


def _by_lane(value: Array, shape: tuple[int, ...]) -> Array:
    """Return a name's value as [lane, *shape]."""
    return np.reshape(value, (*shape, -1)).transpose(-1, *range(len(shape)))


@np.errstate(all="ignore")
def final_cue_values(model: Model, values: Values, data: Dataset) -> Array:
    """Run everyone's trials, and return each cue's value after the last, or NaN for a fault."""
    finals, program = np.empty((len(data.people), model.options)), model.batches()
    for chunk in chunks(model, len(data.people)):
        stops = data.starts[1:][chunk]
        index = stretches(data.starts[:-1][chunk], stops)
        lanes = Lanes(model, model.given(values), data.rows, index)
        for trial in range(len(index)):
            lanes.run(trial)
        learned = {n: _by_lane(lanes.names[n], program.shapes[n]) for n in program.remembered}
        if not any(len(table) > 1 for table in learned.values()):  # all had the same trials
            stops = stops[:1]
        learned = {n: np.broadcast_to(x, (len(stops), *x.shape[1:])) for n, x in learned.items()}
        if model.probes_for_cue_values:
            finals[chunk] = cue_values(model, values, data.rows[stops - 1], learned)
        else:
            finals[chunk] = learned.get(model.cue_table, np.nan)
        finals[chunk] += np.where(lanes.names[FAULTS], np.nan, 0).reshape(-1, 1)
    return finals


def _each_in_a_lane(
    model: Model,
    values: Values,
    rows: Array,
    remembered: Mapping[str, Array],
    checks_every_nan: bool = False,
) -> Iterator[tuple[slice, Lanes]]:
    """Yield lanes that each have one of the rows to come, and remember [row, *shape]."""
    for chunk in chunks(model, len(rows)):
        index = np.arange(chunk.start, chunk.stop)[None]
        lanes = Lanes(model, model.given(values), rows, index, checks_every_nan)
        for name, table in remembered.items():
            lanes.names[name] = np.ascontiguousarray(np.moveaxis(table[chunk], 0, -1))
        yield chunk, lanes


@np.errstate(all="ignore")
def cue_values(model: Model, values: Values, rows: Array, remembered: Mapping[str, Array]) -> Array:
    """Return, as [row, cue], what a probe of each cue alone would predict with these memories."""
    assert model.timing
    alone = replace(model.timing, patterns=(*model.timing.patterns, *zip(model.timing.cues)))
    found, probes = np.empty((len(rows), model.options)), tiled(rows)
    probes["probe"], probes["reward"] = True, np.nan
    for cue in range(model.options):
        probes["cues"] = np.arange(probes["cues"].shape[1]) == cue
        probes["pattern"] = len(model.timing.patterns) + cue
        for chunk, lanes in _each_in_a_lane(
            replace(model, timing=alone), values, probes, remembered
        ):
            found[chunk, cue] = lanes.prediction(lanes.run(0))
    return found


@np.errstate(all="ignore")
def within_trials(
    model: Model,
    values: Values,
    rows: Array,
    remembered: Mapping[str, Array],
    names: Collection[str],
) -> dict[str, Array]:
    """Return these names after every step, as [row, time, *shape], from the memories before.

    The names can be the learner's, the places of its [columns], `cues` and `reward`.
    """
    assert model.timing
    program, steps = model.batches(), model.timing.steps
    shapes = {"cues": (model.options,), "reward": (), **program.shapes}
    found = {name: np.empty((len(rows), steps, *shapes[name])) for name in names}
    for chunk, lanes in _each_in_a_lane(model, values, rows, remembered):
        lanes.begin(0)
        before = lanes.before
        for time in lanes.steps(0):
            now = lanes.with_columns(lanes.names, before, 0)
            for name, table in found.items():
                table[chunk, time] = _by_lane(now[name], shapes[name])
            before = {before_place(name): now[name] for name in program.remembered}
    return found


@np.errstate(all="ignore")
def before_each_step(
    model: Model, values: Values, row: Array, remembered: Mapping[str, Array]
) -> list[tuple[dict[str, Array], bool]]:
    """Return, for each step of one row, every name's value as the step begins, and if it fails.

    The values of `time`, `cues`, `moments` and `reward` are the step's own.
    """
    assert model.timing
    [(_, lanes)] = _each_in_a_lane(model, values, row, remembered, checks_every_nan=True)
    shapes = {**lanes.program.shapes, **model.equations.step_shapes(model.options)}
    lasting = {name for block in model.equations.blocks for name in block.assigned} & shapes.keys()
    lanes.begin(0)
    before, found = dict(lanes.names), []
    for _ in lanes.steps(0):
        known = {name: before[name] for name in lasting}
        known |= {name: lanes.names[name] for name in model.equations.step_shapes(model.options)}
        tables = {name: _by_lane(value, shapes[name])[0] for name, value in known.items()}
        found.append((tables, bool(np.any(lanes.names[FAULTS]))))
        before = dict(lanes.names)
    return found
