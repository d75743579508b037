"""Putting a table's rows in order: by person, and by trial within a person."""

import re

import numpy as np

from reward_lab.engine.data.table import Table
from reward_lab.engine.errors import InputError, counted
from reward_lab.engine.numerics import Array


def arrange(table: Table, file_name: str) -> Array:
    """Drop practice rows, sort the rest, and return trial numbers that rise within each person."""
    _identify(table, file_name)
    for name in "session", "block":
        if name in table:
            _number_labels(table, name)
    practice = table.flag("practice")
    if practice.any():
        table.notes.append("Practice rows were left out.")
        table.keep(~practice)
    if (np.diff(table.person) < 0).any():
        table.notes.append("People's rows were interleaved. Results are grouped by person.")
    if "trial" not in table:
        table.notes.append("There is no trial column, so rows are taken in the file's order.")
        table.keep(np.argsort(table.person, kind="stable"))
        return _counted_from_zero(table.person)
    whole = (table["trial"] % 1 == 0) & (np.abs(table["trial"]) < 1e15)
    table.refuse(~whole, "trial", "allowed is a whole number")
    keys = _sort(table)
    steps = np.diff(table["trial"])[np.diff(table.person) == 0]
    if gaps := int((steps > 1).sum()):
        table.notes.append(
            f"Trial numbers skip in {counted(gaps, 'place')}; the rows on either side are taken "
            "as consecutive."
        )
    if keys == ["trial"]:
        return table["trial"].astype(int)
    table.notes.append(f"Trial numbers restart with each {keys[-2]}, so they are recounted from 0.")
    return _counted_from_zero(table.person)


def _identify(table: Table, file_name: str) -> None:
    if "participant" not in table:
        table.notes.append("There is no participant column, so a file is one person, named for it.")
        table.person, table.people = np.zeros(len(table.lines), int), [file_name]
        return
    table.refuse(np.isnan(table["participant"]), "participant", "every row needs an ID")
    table.person, table.people = table["participant"].astype(int), table.labels["participant"]
    if len(table.people) == len(table.lines) > 5:
        raise InputError(
            f"{table.source}: column '{table.headings['participant']}' differs on every row, so it "
            "does not name people. Rename it, or map another with --column participant=NAME."
        )


def _number_labels(table: Table, name: str) -> None:
    """Sessions and blocks that have names are numbered from 1, as each person met them."""
    labels, given = table.labels.pop(name), ~np.isnan(table[name])
    label = table[name][given].astype(int)
    if all(re.fullmatch(r"-?\d{1,15}", text) for text in labels):
        table[name][given] = np.array(labels, float)[label]
        return
    person = table.person[given]
    _, firsts, visit = np.unique(
        person * len(labels) + label, return_index=True, return_inverse=True
    )
    order = np.lexsort((firsts, person[firsts]))
    numbers = np.empty(len(order))
    numbers[order] = _counted_from_zero(person[firsts][order]) + 1
    table[name][given] = numbers[visit]
    table.notes.append(
        f"{table.headings[name]} has names, taken in the order that they first appear."
    )


def _sort(table: Table) -> list[str]:
    """Sort by the fewest columns that tell all of a person's rows apart."""
    for keys in (
        ["trial"],
        ["block", "trial"],
        ["session", "trial"],
        ["session", "block", "trial"],
    ):
        if not all(key in table for key in keys):
            continue
        for key in keys:
            table.refuse(np.isnan(table[key]), key, "it is needed to put the trials in order")
        columns = [table.person, *(table[key] for key in keys)]
        order = np.lexsort(columns[::-1])
        repeated = np.logical_and.reduce([np.diff(column[order]) == 0 for column in columns])
        if not repeated.any():
            table.keep(order)
            if (np.diff(table.lines)[np.diff(table.person) == 0] < 0).any():
                table.notes.append(f"Rows were out of order, and were sorted by {', '.join(keys)}.")
            return keys
    first, second = order[np.argmax(repeated) :][:2]
    raise InputError(
        f"{table.source}, rows {table.lines[first]} and {table.lines[second]}, column "
        f"'{table.headings['trial']}': trial {table['trial'][first]:.0f} of participant "
        f"'{table.people[table.person[first]]}' is duplicated. Remove the repeat, or name the "
        "column that tells the rows apart: --column participant=NAME, session=NAME or block=NAME."
    )


def _counted_from_zero(person: Array) -> Array:
    return np.arange(len(person)) - np.searchsorted(person, person)
