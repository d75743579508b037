"""One learner's run, with the value of every name on every trial."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset, tiled
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.jit import PLAIN_TRIALS
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.equations import once, plain, spell
from reward_lab.engine.equations.graph import Node, given_field
from reward_lab.engine.equations.lower import FAULT, THETA, Program, columns
from reward_lab.engine.equations.spell import WorkedLine
from reward_lab.engine.equations.statements import Statements
from reward_lab.engine.simulation.learner import Learner
from reward_lab.engine.simulation.model import Model

MAX_VALUES = 200_000_000  # kept at once, at 8 bytes each


@dataclass(frozen=True, eq=False)
class Trace:
    """Arrays are [trial, *shape]. Where a name had no value, as on a missed trial, it is NaN."""

    model: Model
    values: Values
    data: Dataset
    program: Program
    states: Array  # the memory after each start and each trial
    ends: Array  # which state follows each trial; the one before that precedes it

    @property
    def learner(self) -> Learner:
        return self.model.learner

    @property
    def remembered(self) -> tuple[str, ...]:
        return self.program.remembered

    @property
    def assigned(self) -> tuple[str, ...]:
        return (*self.program.remembered, *self.program.passing)

    @property
    def shown(self) -> str:
        """The remembered name that stands for the learner in a chart, or "" if there is none."""
        changed = self.model.equations.blocks[1].assigned
        tables = [n for n in self.remembered if self.program.places[n].shape and n in changed]
        named = [self.learner.shows] if self.learner.shows in self.remembered else []
        return self.program.shown or next(iter([*named, *tables, *self.remembered]), "")

    @property
    def nll(self) -> Array:
        return self.after("#nll")

    def policy(self, move: int = 0) -> Array:
        return self.after(f"#policy {move}")

    def after(self, name: str) -> Array:
        return self._cells(name, self.ends)

    def before(self, name: str) -> Array:
        """Of a remembered name."""
        return self._cells(name, self.ends - 1)

    def _cells(self, name: str, states: Array) -> Array:
        place, rows = self.program.places[name], self.data.rows
        values: Array = self.states[states, place.cells].reshape(len(states), *place.shape)
        if name not in self.remembered:
            values[rows["missed"]] = np.nan
        for axis, size in enumerate(place.sizes):
            if isinstance(size, Node):  # blank the cells that only a larger table would have
                field, known = next(
                    item for item in self.model.task.names.items() if item[1].largest
                )
                lengths = np.array([given_field(size, field, n) for n in range(known.largest + 1)])
                absent = np.arange(place.shape[axis]) >= lengths[rows[field], None]
                np.moveaxis(values, axis + 1, 1)[absent] = np.nan
        return values

    def indexed_by(self, name: str) -> tuple[str, ...]:
        """The names that index a table in the text, one to a dimension: "" where there is none."""
        return self.model.equations.blocks[1].indices_of(name, len(self.program.places[name].shape))

    def only_first(self) -> "Trace":
        data = self.data.only(0)
        return replace(self, data=data, ends=self.ends[: len(data.rows)])

    @functools.cached_property
    def columns(self) -> dict[str, Array]:
        """What the learner adds to an export: its [columns], its other names, and its choices."""
        asked, table = self.learner.columns, dict[str, Array]()
        own = {name: name for name in self.assigned if name not in (*asked, *asked.values())}
        for name, text in {**asked, **own}.items():
            if text:
                values = self.after(text if text in self.assigned else f"#column {name}")
                table |= {free_name(column, table): cells for column, cells in spread(name, values)}
        for move, name in enumerate(("policy", "second_policy")[: len(self.model.task.moves)]):
            table |= {n: cells for n, cells in spread(name, self.policy(move)) if n not in table}
        if self.model.task.moves:
            table = {free_name(name, {"nll": self.nll}): cells for name, cells in table.items()}
            table["nll"] = self.nll
        return table

    def steps(self, index: int) -> list[WorkedLine]:
        """The arithmetic of one row. A missed trial has none."""
        if self.data.rows["missed"][index]:
            return []
        parameters = zip(self.model.equations.parameters, self.model.parameters, strict=True)
        symbols = {names[0]: p.symbol for names, p in parameters if p.symbol != names[0]}
        symbols = {n: s for n, s in symbols.items() if len(s) < 3}
        spellings = self.model.equations.spellings()
        shown = {spelt: symbols[name] for spelt, name in spellings.items() if name in symbols}
        return spell.steps(self._again(index), shown)

    def _again(self, index: int) -> Statements:
        state, places = self.states[self.ends[index] - 1], self.program.places
        before = {n: state[places[n].cells].reshape(places[n].shape) for n in self.remembered}
        return once.one_trial(self.model.started(self.values, self.data.rows[index]), before)

    def refuse_any_fault(self) -> None:
        if not self.states[-1, FAULT]:
            return
        index = int((self.states[self.ends, FAULT] > 0).argmax())
        person = self.data.people[int(np.searchsorted(self.data.starts, index, "right")) - 1]
        who = "participant" if self.data.account else "agent"
        whose = f" of {who} {person}" if self.data.account or person != "1" else ""
        given = list(self.model.given(self.values).items())[3:]
        values = ", ".join(f"{name} = {value:g}" for name, value in given)
        occasion = (
            f"on trial {self.data.rows['trial'][index]}{whose}{f' ({values})' * bool(values)}, "
        )
        with self.learner.locating(occasion):
            list(columns(self._again(index).scope, self.model.equations.columns))
        raise InputError(f"{self.learner.title}: {occasion}the equations fail.")


def free_name(name: str, taken: dict[str, Array]) -> str:
    while name in taken:
        name = f"learner_{name}"
    return name


def spread(name: str, values: Array) -> Iterator[tuple[str, Array]]:
    if values.ndim == 1:
        yield name, values
        return
    for cell, column in enumerate(values.reshape(len(values), -1).T):
        yield f"{name}_{cell}", column


def trace(
    model: Model, values: Values, data: Dataset, generate: bool, compiled: bool | None = None
) -> Trace:
    """Works on a copy of the rows. Small jobs run as plain Python, unless `compiled` says."""
    program = model.program("generate" if generate and model.task.moves else "replay")
    data = replace(data, rows=tiled(data.rows))
    if len(data.rows) * (program.size - THETA) > MAX_VALUES:
        raise InputError(
            f"too large to trace: {len(data.rows):,} trials of {program.size - THETA:,} values "
            f"each, and the limit is {MAX_VALUES:,} values. Use fewer trials, or --summary."
        )
    fresh = data.rows["fresh"].copy()
    fresh[data.starts[:-1]] = True
    history = plain.history
    if compiled or (compiled is None and len(data.rows) > PLAIN_TRIALS):
        from reward_lab.engine.equations import native  # numba takes half a second to import

        history = native.history
    states = history(program, data.rows, fresh, model.memory(values, program.size))
    result = Trace(model, values, data, program, states, np.arange(len(fresh)) + fresh.cumsum())
    result.refuse_any_fault()
    return result


def act(model: Model, values: Values, data: Dataset, compiled: bool) -> None:
    """Let agents choose on drawn trials, in place and with no trace."""
    people, rows = len(data.people), data.rows
    if compiled and _are_in_step(data):
        from reward_lab.engine.equations import native

        failed = native.crowd(model.program("crowd"), rows, people, model.memory(values))
        if failed >= 0:
            trace(model, values, data.only(failed), True)
            raise InputError(f"{model.learner.title}: the equations fail for agent {failed + 1}.")
    else:
        done = trace(model, values, data, True, compiled).data.rows
        rows.view(np.uint8)[:] = done.view(np.uint8)


def _are_in_step(data: Dataset) -> bool:
    """Simulated agents are. People, whose rewards a sweep can run a rule on, seldom are."""
    if np.ptp(np.diff(data.starts)):
        return False
    if not data.account:  # they were not read from anywhere
        return True
    flags = (data.rows[name].reshape(len(data.people), -1) for name in ("missed", "fresh"))
    return all((rows == rows[0]).all() for rows in flags)
