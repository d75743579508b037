"""The decoder turns a table's cells into the model's own numbers, by the declared columns.

A column of options is counted from 0, and a column of numbers is checked against its limits. What
is particular to a task, such as which action leads to which state, is left to its own `arrange`.
"""

import numpy as np

from reward_lab.engine.core.dataset import CODING, input_field
from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.cells import written
from reward_lab.engine.data.codes import (
    Coded,
    count_codes,
    decode_labels,
    decode_options,
    decode_pairs,
)
from reward_lab.engine.data.columns import Column
from reward_lab.engine.data.misses import needed_columns
from reward_lab.engine.data.table import TrialTable


def decoded(table: TrialTable) -> TrialTable:
    """Return the table with a field for each declared column that it has."""
    answered, usual_first = table.answered, usual_first_code(table)
    for wanted in table.found:
        if wanted.is_input:
            table = _with_input(table, wanted, answered)
        if wanted.raw or (wanted.within and wanted.within not in table.fields):
            continue
        if wanted.options:
            coded = _codes(table, wanted, _needed_on(table, wanted, answered), usual_first)
            table = with_codes(table, wanted.name, coded)
        elif wanted.limits:
            rows = _needed_on(table, wanted, answered)
            values = table.bounded(wanted.name, *wanted.limits, rows)
            if wanted.is_amount and not answered.all():
                values = np.where(answered, values, np.nan)
            table = table.with_fields(**{wanted.name: values})
    return table


def with_codes(table: TrialTable, name: str, coded: Coded) -> TrialTable:
    table = table.with_fields(**{name: coded.positions})
    return table.noting(CODING, f"{table.heading(name)} {coded.words}") if coded.words else table


def _needed_on(table: TrialTable, wanted: Column, answered: Array) -> Array:
    """Return the rows on which a column must be valid."""
    if wanted.may_be_empty:
        return np.asarray(answered & ~table.empty(wanted.name))
    if wanted.excused_by in table:
        return np.asarray(answered & ~(table.flag(wanted.excused_by) & table.empty(wanted.name)))
    return answered


def usual_first_code(table: TrialTable) -> int:
    """Return whether the choices count from 0 or 1, which decides a column of nothing but 1s."""
    given = (one for one in table.found if one.required and one.given)
    names = [one.name for one in (*needed_columns(table), *given) if one.options and not one.raw]
    if not any("2" in table.labels[name] for name in names):
        return 0
    seen = {
        code
        for name in names
        if "0" in table.labels[name]
        for code in count_codes(table, name, table.answered)
    }
    return 0 if "0" in seen else 1


def _codes(table: TrialTable, wanted: Column, rows: Array, usual_first: int) -> Coded:
    if wanted.labels:
        return decode_labels(table, wanted, rows)
    if wanted.within:
        return decode_pairs(table, wanted, table.fields[wanted.within], rows, usual_first)
    first = usual_first if wanted.counts_from is None else wanted.counts_from
    return decode_options(table, wanted, wanted.options, rows, first)


def _with_input(table: TrialTable, wanted: Column, answered: Array) -> TrialTable:
    """Return the table with a further column that a learner reads."""
    values, levels = table.bounded(wanted.name, -HUGE, HUGE, answered), wanted.levels
    table, given = table.with_fields(**{input_field(wanted.name): values}), values[answered]
    if len(levels) < 2 or wanted.name in table.recipe.codes or not len(given):
        return table
    if levels[0] <= given.min() and given.max() <= levels[-1]:
        return table
    ends = f"'{table.heading(wanted.name)}' runs from {given.min():g} to {given.max():g}"
    expected = listed(map(written, levels))
    return table.noting("Inputs", f"{ends}, and the learner's [inputs] has {expected}", True)
