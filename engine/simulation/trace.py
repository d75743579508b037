"""This module runs one learner over trials, and keeps the value of every name on every trial."""

import functools
import itertools
import math
from bisect import bisect_left
from collections.abc import Collection, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from reward_lab.engine.core.dataset import Dataset, offered_actions, tiled
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.jit import repays_compiling
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.equations import plain
from reward_lab.engine.equations.arithmetic import WorkedLine, worked_lines
from reward_lab.engine.equations.graph import Node, with_field_known
from reward_lab.engine.equations.lower import Form, Program
from reward_lab.engine.equations.memory import (
    FAULT,
    FIRST_PARAMETER,
    NLL_PLACE,
    column_place,
    policy_place,
)
from reward_lab.engine.equations.parse import Block
from reward_lab.engine.equations.statements import Statements, run_columns, run_step, run_trial
from reward_lab.engine.equations.world import RECORDED_FIELD
from reward_lab.engine.simulation import time_steps
from reward_lab.engine.simulation.checkpoints import Advance, Checkpoints
from reward_lab.engine.simulation.learner import Learner
from reward_lab.engine.simulation.model import PREDICTION, Model
from reward_lab.engine.tasks.written import playing

MAX_VALUES = 200_000_000  # kept at once, at 8 bytes each
LONGEST_SYMBOL = 2  # a parameter with a longer symbol keeps its name in the arithmetic
POLICY_COLUMNS = ("policy", "second_policy")  # for a trial's first choice, and for its second


@dataclass(frozen=True, eq=False, kw_only=True)
class Trace:
    """One learner's run. Its arrays are [trial, *shape], with NaN where a name had no value."""

    model: Model
    values: Values
    data: Dataset
    form: Form
    states: Array | Checkpoints  # the memory after each start and each trial, as [state, cell]
    ends: Array  # the state that follows each trial. The state before that one precedes the trial.
    is_simulated: bool = False  # the learner made the choices, so the task's own equations ran too
    cue_names: Sequence[str] = ()  # if given, an export has these in place of the cues' numbers

    @functools.cached_property
    def program(self) -> Program:
        return self.model.program(self.form)

    def __getstate__(self) -> dict[str, object]:
        """Leave the program out of a pickle, as each process keeps its own, ready to run."""
        return {name: value for name, value in vars(self).items() if name != "program"}

    @property
    def learner(self) -> Learner:
        return self.model.learner

    @property
    def remembered(self) -> tuple[str, ...]:
        """The names that last from trial to trial."""
        return self.program.remembered

    @property
    def assigned(self) -> tuple[str, ...]:
        """All the names that the learner sets."""
        return (*self.program.remembered, *self.program.temporary)

    @property
    def _trial_block(self) -> Block:
        _, trial = self.model.equations.blocks
        return trial

    @property
    def shown(self) -> str:
        """The remembered name that stands for the learner in a chart, or "" if there is none."""
        if self.program.shown:
            return self.program.shown
        if self.learner.shows in self.remembered:
            return self.learner.shows
        for name in self.remembered:
            if self.program.places[name].shape and name in self._trial_block.assigned:
                return name
        return self.remembered[0] if self.remembered else ""

    @property
    def nll(self) -> Array:
        """Each trial's negative log-likelihood."""
        return self.after(NLL_PLACE)

    def policy(self, move: int = 0) -> Array:
        """Return the probabilities of each trial's first choice (0) or its second (1)."""
        return self.after(policy_place(move))

    def after(self, name: str) -> Array:
        """Return a name's value at the end of each trial."""
        return self._values(name, self.ends)

    def before(self, name: str) -> Array:
        """Return a remembered name's value at the beginning of each trial."""
        return self._values(name, self.ends - 1)

    def _cells(self, states: Array, cells: slice) -> Array:
        if isinstance(self.states, Checkpoints):
            return self.states.read(self.program, states, cells)
        return self.states[states, cells]

    def _values(self, name: str, states: Array) -> Array:
        place = self.program.places[name]
        values = self._cells(states, place.cells).reshape(len(states), *place.shape)
        if name not in self.remembered:
            values[self.data.rows["missed"]] = np.nan
        for axis, size in enumerate(place.sizes):
            if isinstance(size, Node):  # blank the cells that only a larger table would have
                is_unused = np.arange(place.shape[axis]) >= self._lengths(size)[:, None]
                np.moveaxis(values, axis + 1, 1)[is_unused] = np.nan
        return values

    def _lengths(self, size: Node) -> Array:
        """Return a table's length on each trial, where that depends on a count such as set_size."""
        variables = self.model.task.names
        field = next(name for name, variable in variables.items() if variable.largest)
        counts = range(variables[field].largest + 1)
        by_count = np.array([with_field_known(size, field, count) for count in counts])
        lengths: Array = by_count[self.data.rows[field]]
        return lengths

    def _remembered_at(self, states: Array) -> dict[str, Array]:
        return {name: self._values(name, states) for name in self.remembered}

    def within_trials(self, names: Collection[str]) -> dict[str, Array]:
        """Return a timed learner's names, `cues` or `reward` as [trial, time, *shape]."""
        before = self._remembered_at(self.ends - 1)
        return time_steps.within_trials(self.model, self.values, self.data.rows, before, names)

    def cue_values_at(self, states: Array, rows: Array) -> Array:
        """Return each cue's value in these states, as [state, cue]. A learner may have none."""
        if self.model.probes_for_cue_values:
            remembered = self._remembered_at(states)
            return time_steps.cue_values(self.model, self.values, rows, remembered)
        table = self.model.cue_table
        return self._values(table, states) if table else np.empty((len(states), 0))

    @property
    def cue_values(self) -> Array:
        """Each cue's value after each trial of conditioning."""
        return self.cue_values_at(self.ends, self.data.rows)

    @property
    def predictions(self) -> Array:
        """The learner's `prediction` on each trial of conditioning, or else its cues' sum."""
        if self.model.names_its_prediction:
            return self.after(PREDICTION)
        if not self.model.cue_table:
            return np.full(len(self.ends), np.nan)
        present = self.data.rows["cues"][:, : self.model.options]
        return np.asarray((self.before(self.model.cue_table) * present).sum(axis=1))

    def indexed_by(self, name: str) -> tuple[str, ...]:
        """Return the name that indexes each of a table's dimensions in the text, or "" for none."""
        return self._trial_block.indices_of(name, len(self.program.places[name].shape))

    def part(self, rows: slice) -> "Trace":
        """Return these rows as one run. Reading a name copies every trial, so narrow it first."""
        kept = self.data.rows[rows]
        data = replace(self.data, rows=kept, starts=np.array([0, len(kept)]))
        return replace(self, data=data, ends=self.ends[rows])

    def only_first(self) -> "Trace":
        """Return the trace of the first agent or person."""
        data = self.data.only(0)
        return replace(self, data=data, ends=self.ends[: len(data.rows)])

    @property
    def exported_places(self) -> dict[str, str]:
        """The place of each of the learner's [columns] and other names, by its heading."""
        declared = self.learner.columns
        mentioned = {*declared, *declared.values()}
        others = {name: name for name in self.assigned if name not in mentioned}
        return {
            name: text if text in self.assigned else column_place(name)
            for name, text in {**declared, **others}.items()
            if text  # an empty text hides the name
        }

    @functools.cached_property
    def columns(self) -> dict[str, Array]:
        """What the learner adds to an export: its [columns], its other names, and its choices."""
        choices = len(self.model.task.choice_stages)
        table: dict[str, Array] = {}
        for name, place in self.exported_places.items():
            columns = cell_columns(name, self.after(place), self.cue_names)
            table |= {free_name(heading, table): cells for heading, cells in columns}
        for choice, name in enumerate(POLICY_COLUMNS[:choices]):
            for column, cells in cell_columns(name, self.policy(choice)):
                table.setdefault(column, cells)
        if choices:
            table = {free_name(name, ["nll"]): cells for name, cells in table.items()}
            table["nll"] = self.nll
        return table

    @property
    def columns_before(self) -> dict[str, Array]:
        """Each exported name that is learned, as it stood when the trial began: Q_before_0, …"""
        declared = self.learner.columns
        table: dict[str, Array] = {}
        for name in self.remembered:
            exported = next((new for new, text in declared.items() if text == name), name)
            if name in self._trial_block.assigned and declared.get(exported, name) == name:
                table |= dict(cell_columns(f"{exported}_before", self.before(name)))
        return table

    def steps(self, index: int, time: int | None = None) -> list[WorkedLine]:
        """Return the arithmetic of a row's `trial`, or of one time step. A miss has none."""
        if self.data.rows["missed"][index]:
            return []
        equations = self.model.equations
        parameters = dict(zip(equations.parameter_names, self.model.parameters, strict=True))
        symbols = {}
        for spelling, name in equations.spellings().items():
            symbol = parameters[name].symbol
            if symbol != name and len(symbol) <= LONGEST_SYMBOL:
                symbols[spelling] = symbol
        task, offered = self.model.task, []
        if task.world and task.world.offers:
            offered = sorted(playing.on_offer(task, self.data.rows[index]))
        elif self.model.has_offers:
            [is_offered] = offered_actions(self.data.rows[index : index + 1], self.model.options)
            offered = np.flatnonzero(is_offered).tolist()
        some_only = offered if len(offered) < self.model.options else []
        lines = self._run_again(index)
        if time is not None:
            before, _ = self._before_each_step(index)[time]
            lines = run_step(lines.scope, before)
        return worked_lines(lines, symbols, some_only, equations.spellings())

    def _before_each_step(self, index: int) -> list[tuple[dict[str, Array], bool]]:
        remembered = self._remembered_at(self.ends[[index]] - 1)
        row = self.data.rows[index : index + 1]
        return time_steps.before_each_step(self.model, self.values, row, remembered)

    def world_steps(self, index: int) -> tuple[list[WorkedLine], list[WorkedLine]]:
        """Return a written task's own arithmetic on one row, above act() and below it.

        There is none for a person's trials, as the task's equations did not make them.
        """
        if not (self.is_simulated and self.model.task.world) or self.data.rows["missed"][index]:
            return [], []
        return playing.worked_trial(
            self.model.task, self.values, self.data.scale, self._up_to(index)
        )

    def _up_to(self, index: int) -> Array:
        """Return one person's rows, from their first to this one."""
        starts = self.data.starts
        return self.data.rows[starts[np.searchsorted(starts, index, "right") - 1] : index + 1]

    def _run_again(self, index: int) -> Statements:
        """Run one row's trial once more, on numbers, keeping the value of every part."""
        [state] = self._cells(self.ends[[index]] - 1, slice(0, self.program.kept))
        places = self.program.places
        before = {n: state[places[n].cells].reshape(places[n].shape) for n in self.remembered}
        [row] = tiled(self.data.rows[index : index + 1])
        if self.model.is_timed:  # a probe is an unrewarded trial
            row["reward"] = np.nan_to_num(row["reward"])
        return run_trial(self.model.run_start(self.values, row), before)

    def refuse_fault(self) -> NoReturn:
        """Raise an InputError that says where, when and why the equations failed."""

        def has_failed(index: int) -> bool:
            return bool(self._cells(self.ends[[index]], slice(FAULT, FAULT + 1)) > 0)

        trials = self.states.trials_run if isinstance(self.states, Checkpoints) else len(self.ends)
        index = bisect_left(range(trials - 1), True, key=has_failed)
        occasion = self._occasion(index)
        if self.is_simulated and self.model.task.world:
            playing.refuse_fault(
                self.model.task, self.values, self.data.scale, self._up_to(index), occasion
            )
        with self.learner.locating(occasion):  # on numbers, the faulty line raises its own error
            scope = self._run_again(index).scope
        if self.model.is_timed:
            steps = self._before_each_step(index)
            time = next((time for time, (_, fails) in enumerate(steps) if fails), 0)
            with self.learner.locating(f"at time {time} {occasion}"):
                run_step(scope, steps[time][0])
        with self.learner.locating(occasion):
            list(run_columns(scope, self.model.equations.columns))
        raise InputError(f"{self.learner.title}: {occasion}the equations fail.")

    def _occasion(self, index: int) -> str:
        """Return words such as "on trial 3 of agent 2 (alpha = 0.3), " for one row."""
        data, given = self.data, self.model.given(self.values)
        words = f"on trial {data.rows['trial'][index]}"
        person = data.people[int(np.searchsorted(data.starts, index, "right")) - 1]
        if data.account:  # the trials were read from a file
            words += f" of participant {person}"
        elif person != "1":
            words += f" of agent {person}"
        settings = [f"{name} = {given[name]:g}" for name in self.model.equations.parameter_names]
        if settings:
            words += f" ({', '.join(settings)})"
        return words + ", "


def free_name(name: str, taken: Container[str]) -> str:
    """Return a column's name, with "learner_" in front if the name is taken."""
    while name in taken:
        name = f"learner_{name}"
    return name


def cell_columns(
    name: str, values: Array, cue_names: Sequence[str] = ()
) -> Iterator[tuple[str, Array]]:
    """Yield one column for a number, or name_0, name_1, … for a table's cells, row by row.

    Given `cue_names`, a side of a table that has a cell for each cue has those: name_A, name_B, ….
    """
    if values.ndim == 1:
        yield name, values
        return
    cells: Sequence[object] = range(math.prod(values.shape[1:]))
    if cue_names:
        sides = (cue_names if n == len(cue_names) else map(str, range(n)) for n in values.shape[1:])
        cells = list(map("_".join, itertools.product(*sides)))
    for cell, column in zip(cells, values.reshape(len(values), -1).T, strict=True):
        yield f"{name}_{cell}", column


def traced_form(model: Model, generate: bool) -> Form:
    """Return the form of the program that a trace runs."""
    return "generate" if generate and model.task.choice_stages else "replay"


def trace(
    model: Model,
    values: Values,
    data: Dataset,
    generate: bool,
    compiled: bool | None = None,
    sparse: bool = False,
) -> Trace:
    """Run the model on a copy of the trials. With `generate`, it makes its own choices.

    A small job runs as plain Python and a large one compiled, unless `compiled` says which.
    A `sparse` trace is quicker to make and far smaller, but is slow to read on many trials.
    """
    form = traced_form(model, generate)
    program, data = model.program(form), replace(data, rows=tiled(data.rows))
    trials, values_each = len(data.rows), program.kept - FIRST_PARAMETER
    if trials * values_each > MAX_VALUES and not sparse:
        raise InputError(
            f"too large to trace: {trials:,} trials of {values_each:,} values each, "
            f"and the limit is {MAX_VALUES:,} values. Use fewer trials, or --summary."
        )
    if model.is_timed:
        compiled = False
    elif compiled is None:
        compiled = repays_compiling(program, plain.seconds_for(program, trials))
    history = plain.history
    advance: Advance = plain.advance
    if compiled:
        from reward_lab.engine.equations import native  # numba takes half a second to import

        history = advance = native.history
    restarts_itself = generate and forget_restarts(model, data)
    fresh = data.rows["fresh"].copy()
    fresh[data.starts[:-1]] = True
    memory = model.memory(values, program.size)
    states: Array | Checkpoints
    if model.is_timed:
        states = time_steps.history(model, values, data)
        memory[FAULT] = states[-1, FAULT]
    elif sparse:
        states = Checkpoints(program, data.rows, fresh, memory, advance)
    else:
        states = history(program, data.rows, fresh, memory)
    result = Trace(
        model=model,
        values=values,
        data=data,
        form=form,
        states=states,
        ends=np.arange(trials) + fresh.cumsum(),  # each start adds a state of its own
        is_simulated=generate,
    )
    if memory[FAULT]:
        result.refuse_fault()
    if restarts_itself:  # only now is it known where, and a trace keeps each start's values
        return replace(trace(model, values, data, False, compiled, sparse), is_simulated=True)
    return result


def forget_restarts(model: Model, data: Dataset) -> bool:
    """If the task's equations decide the restarts, clear an earlier run's and return True."""
    world = model.task.world
    if world and "fresh" in world.shows:
        data.rows["fresh"] &= data.rows[RECORDED_FIELD]
        return True
    return False
