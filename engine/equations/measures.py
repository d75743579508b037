"""This module turns a task's measures into sums and counts, for agents, people and games alike.

A measure averages `value` over the trials where `when` holds, with one cell for each combination of
its `by` values. Its formulas become one graph. A small job evaluates that graph on whole columns,
and a large one runs it as a compiled program.
"""

import ast
import functools
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.expressions import Expressions
from reward_lab.engine.equations.formulas import Columns, all_of, is_known, one_number, with_values
from reward_lab.engine.equations.graph import (
    COMPARISONS,
    RESERVED,
    Node,
    Value,
    is_index,
    same,
    select,
    truth,
)
from reward_lab.engine.equations.lower import Program, lay_out, schedule
from reward_lab.engine.equations.memory import (
    SCALE_NAMES,
    SCALE_PLACES,
    Memory,
    first_cells,
    load,
    parameter_place,
)
from reward_lab.engine.equations.parse import MEASURES, Block, function_name, parse_expression
from reward_lab.engine.equations.scope import Names
from reward_lab.engine.equations.tables import Table, cellwise, constant, number

# These count each person's trials from 0, and those of each problem, which lasts until a restart.
COUNTS = ("t", "problem_trial", "problem_length")
_PREVIOUS_PREFIX = f"{RESERVED}previous "
_SUMS, _COUNTS = f"{RESERVED}sums", f"{RESERVED}counts"
_SECONDS_PER_CELL = 1.5e-9  # of one operation on a column


class Grouping(NamedTuple):
    """One of a measure's `by` formulas, with the values that have a cell."""

    formula: str
    levels: tuple[float, ...] = (0, 1)
    labels: tuple[str, ...] = ()  # of the levels, for a chart
    suffixes: tuple[str, ...] = ()  # of the cells' names, in place of the levels' numbers


@dataclass(frozen=True)
class Measure:
    """An average over trials. A trial that lacks a number that it needs does not count."""

    name: str
    value: str
    when: str = ""
    by: tuple[Grouping, ...] = ()
    label: str = ""

    @functools.cached_property
    def cells(self) -> tuple[str, ...]:
        """The name of each cell, such as stay_0. The last grouping varies fastest."""
        suffixes = [one.suffixes or [f"{level:g}" for level in one.levels] for one in self.by]
        return tuple("_".join((self.name, *parts)) for parts in itertools.product(*suffixes))


class MeasureGraph:
    """The formulas of a task's measures, over the fields of its row.

    `names` gives the value of each name. The scale, `COUNTS` and the sliders are added to them.
    """

    def __init__(
        self, row: np.dtype[np.void], names: Mapping[str, Table], sliders: Mapping[str, str]
    ) -> None:
        self._row, self._sliders = row, list(sliders.values())
        given = dict(zip(SCALE_NAMES, map(load, SCALE_PLACES), strict=True))
        given |= {name: load(parameter_place(name)) for name in COUNTS}
        given |= {name: load(parameter_place(parameter)) for name, parameter in sliders.items()}
        self._scope = with_values(
            {name: number(value) for name, value in given.items()} | {**names}
        )
        self.previous: dict[Node, Value] = {}  # for each load, the value that it lags behind

    def formula(self, section: str, text: str) -> tuple[Value, Value]:
        """Return a formula's value, and whether it is known."""
        block, expression = parse_expression(f"{MEASURES}.{section}", text)
        value, is_sound = one_number(_MeasureExpressions(self, self._scope, block), expression)
        return value, all_of([is_sound, is_known(value, self._may_be_absent)])

    def lagged(self, value: Value) -> Node:
        """Return the value as it was on the trial before, which is NaN if there was none."""
        known = select(is_known(value, self._may_be_absent), value, math.nan)
        earlier = (one for one, source in self.previous.items() if source == known)
        lagging = next(earlier, load(f"{_PREVIOUS_PREFIX}{len(self.previous)}"))
        self.previous[lagging] = known
        return lagging

    def _may_be_absent(self, part: Node) -> bool:
        if part.op == "field":
            return self._row[part.locator.name].base.kind == "f"
        return part in self.previous

    def columns(self, data: Dataset, values: Mapping[str, float]) -> Columns:
        """Return an evaluator of these formulas on every trial of the data."""
        rows, scale = data.rows, data.scale
        ends = scale.low, scale.high, scale.midpoint
        given = dict(zip(SCALE_PLACES, ends, strict=True))
        given |= {parameter_place(name): values[name] for name in self._sliders}

        is_first = rows["fresh"].copy()
        is_first[data.starts[:-1]] = True
        has_no_previous = is_first | np.roll(rows["missed"], 1)
        edges = np.append(np.flatnonzero(is_first), len(rows))
        counts: dict[str, Callable[[], Array]] = {
            parameter_place("t"): lambda: _place_within(data.starts),
            parameter_place("problem_trial"): lambda: _place_within(edges),
            parameter_place("problem_length"): lambda: np.diff(edges).repeat(np.diff(edges)),
        }

        def read(part: Node) -> Array | float:
            name, cell = part.locator
            if part.op == "field":
                return rows[name][:, cell] if rows[name].ndim > 1 else rows[name]
            if name in counts:
                return counts[name]()
            if part in self.previous:
                earlier = np.roll(evaluate(self.previous[part]), 1)
                return np.where(has_no_previous, np.nan, earlier)
            return given[name]

        evaluate = Columns(len(rows), read)
        return evaluate

    @property
    def parameters(self) -> list[str]:
        return [*COUNTS, *self._sliders]


class _MeasureExpressions(Expressions):
    def __init__(self, graph: MeasureGraph, scope: Names, block: Block) -> None:
        super().__init__(scope, block)
        self._graph = graph

    def call(self, node: ast.Call) -> Table:
        if function_name(node) == "previous":
            return cellwise(self._graph.lagged, self.value(node.args[0]))
        return super().call(node)


class _Term(NamedTuple):
    """What one trial adds to one measure."""

    counts: Value  # 1 or 0
    value: Value  # 0 where the trial does not count
    cell: Value  # among the cells of all the measures


class Tally:
    """The sums and counts of some measures. Building one checks their formulas."""

    def __init__(self, graph: MeasureGraph, measures: Sequence[Measure]) -> None:
        self._graph, self._terms = graph, list[_Term]()
        self.cells: list[str] = []
        for measure in measures:
            self._terms.append(self._term(measure, first_cell=len(self.cells)))
            self.cells += measure.cells

    def _term(self, measure: Measure, first_cell: int) -> _Term:
        formula = self._graph.formula
        value, is_given = formula(f"{measure.name}.value", measure.value)
        when, when_is_given = formula(f"{measure.name}.when", measure.when or "1")
        is_finite = 1.0 if _is_test(value) else same(value - value, 0)
        conditions = [is_given, is_finite, when_is_given, truth(when)]
        cell: Value = 0.0
        for grouping in measure.by:
            level, level_is_given = formula(f"{measure.name}.by", grouping.formula)
            place = _place_among(level, grouping.levels)
            conditions.append(level_is_given)
            if not (_is_test(level) and grouping.levels == (0, 1)):
                conditions.append(is_index(place, len(grouping.levels)))
                place = select(conditions[-1], place, 0)
            cell = cell * len(grouping.levels) + place
        counts = all_of(conditions)
        amount = counts * value if _is_test(value) else select(counts, value, 0)
        return _Term(counts, amount, cell + first_cell)

    def seconds_for(self, trials: int) -> float:
        """Return about how long this many trials take without compiling."""
        return trials * len(self._program.trial) * _SECONDS_PER_CELL

    def __call__(self, data: Dataset, values: Mapping[str, float], compiled: bool) -> Array:
        """Return the sums, and then the counts, as [2, person, cell]."""
        if compiled:
            return self._compiled(data, values)
        evaluate, people = self._graph.columns(data, values), len(data.people)
        own_first = (np.arange(people) * len(self.cells)).repeat(np.diff(data.starts))
        answered, totals = ~data.rows["missed"], np.zeros((2, people * len(self.cells)))
        for term in self._terms:
            counted = np.flatnonzero(evaluate(term.counts) * answered)
            cells = own_first[counted] + evaluate(term.cell)[counted].astype(int)
            totals[0] += np.bincount(cells, evaluate(term.value)[counted], totals.shape[1])
            totals[1] += np.bincount(cells, minlength=totals.shape[1])
        return totals.reshape(2, people, -1)

    def _compiled(self, data: Dataset, values: Mapping[str, float]) -> Array:
        from reward_lab.engine.equations import native  # numba takes half a second to import

        program = self._program
        given = first_cells(data.scale, [values.get(name, 0) for name in self._graph.parameters])
        memory = native.tally(program, data.rows, data.starts, given)
        return np.stack([memory[:, program.places[place].cells] for place in (_SUMS, _COUNTS)])

    @functools.cached_property
    def _program(self) -> Program:
        start, trial = Memory(), Memory()
        trial.shapes = dict.fromkeys((_SUMS, _COUNTS), constant([0] * len(self.cells)))
        for term in self._terms:
            for place, added in (_SUMS, term.value), (_COUNTS, term.counts):
                [total] = trial.read(place, [term.cell]).flat
                trial.write(place, number(total + added), [term.cell])
        for lagging, value in self._graph.previous.items():
            start.write(lagging.locator.name, number(math.nan))
            trial.write(lagging.locator.name, number(value))
        places, size = lay_out(self._graph.parameters, trial.shapes)
        return Program(
            start=schedule(start.effects), trial=schedule(trial.effects), places=places, size=size
        )


def _is_test(value: Value) -> bool:
    return isinstance(value, Node) and value.op in COMPARISONS


def _place_within(edges: Array) -> Array:
    """Return each row's place in its stretch, where stretches begin at all but the last edge."""
    return np.asarray(np.arange(edges[-1]) - edges[:-1].repeat(np.diff(edges)))


def _place_among(value: Value, levels: Sequence[float]) -> Value:
    """Return which of the levels a value is. Any other value gives a number that is no index."""
    if all(level == levels[0] + place for place, level in enumerate(levels)):
        return value - levels[0]
    place: Value = -1.0
    for index, level in enumerate(levels):
        place = select(same(value, level), index, place)
    return place
