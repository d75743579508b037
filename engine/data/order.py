"""This module puts each person's trials in order, and marks where their learning starts afresh."""

import re

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import run_begins
from reward_lab.engine.data.dates import readings_of
from reward_lab.engine.data.logs import counts_screens
from reward_lab.engine.data.table import TrialTable

# This column is added where trial numbers repeat with no session or block to say why. It counts
# the times that they have fallen, and the file's order is kept.
RUN = "(run)"
STRETCH = "(stretch)"  # This one numbers the unbroken runs of each condition of --within.
LARGEST_TRIAL_NUMBER = 1e15
_SORT_KEYS = (["trial"], ["block", "trial"], ["session", "trial"], ["session", "block", "trial"])


def grouped_by_person(table: TrialTable) -> TrialTable:
    if not (table.person[1:] < table.person[:-1]).any():
        return table
    if not table.visits:  # one person's conditions are expected to take turns
        text = "people's rows were interleaved; results are grouped by person"
        table = table.noting("Order", text)
    return table.take(np.argsort(table.person, kind="stable"))


def in_order(table: TrialTable) -> TrialTable:
    """Return the table with its rows sorted, and with trial numbers that rise in each person."""
    for name in "session", "block":
        if name in table and table.layout[name].text:  # a task may show a `block` of its own
            table = _with_numbered_labels(table, name)
    if "trial" not in table:
        text = "there is no trial column, so rows are taken in the file's order"
        return table.noting("Order", text).with_fields(trial=place_in_run(table.person))
    if table.as_written("trial").values.dtype.kind != "i" or table.as_written("trial").texts:
        trials = table["trial"]
        is_whole = (np.floor(trials) == trials) & (np.abs(trials) < LARGEST_TRIAL_NUMBER)
        table.refuse(~is_whole, "trial", "allowed is a whole number")
    table, how_they_restart = _sorted(table)
    follows_on = table.same_person() & ~changes_within_person(table, STRETCH)[1:]
    gaps = int(((np.diff(table["trial"]) > 1) & follows_on).sum())
    if gaps and not counts_screens(table.heading("trial")):
        table = table.noting(
            "Order",
            f"trial numbers skip in {counted(gaps, 'place')}; the rows on either side are taken "
            "as consecutive",
        )
    if not how_they_restart:
        return table.with_fields(trial=table["trial"])
    text = f"trial numbers restart {how_they_restart}, so they are recounted from 0"
    return table.noting("Order", text).with_fields(trial=place_in_run(table.person))


def place_in_run(values: Array) -> Array:
    """Return each row's place, from 0, within its run of equal values."""
    firsts = np.flatnonzero(run_begins(values))
    starts = np.repeat(firsts.astype(np.int32), np.diff(firsts, append=len(values)))
    return np.arange(len(values), dtype=np.int32) - starts


def labels_in_use(table: TrialTable, name: str) -> tuple[Array, list[str]]:
    """Return the positions of the labels that a steady column has, and those labels."""
    heads = table[name][run_begins(table[name])]
    positions = np.unique(heads[heads >= 0])
    return positions, [table.labels[name][position] for position in positions]


def _with_numbered_labels(table: TrialTable, name: str) -> TrialTable:
    """Make numbers of sessions or blocks. Names are numbered from 1, as each person met them."""
    labels, positions = table.labels[name], table[name]
    used, texts = labels_in_use(table, name)
    by_label = np.full(len(labels) + 1, np.nan)
    if all(re.fullmatch(r"-?[0-9]{1,15}", text) for text in texts):
        by_label[used] = list(map(float, texts))
        return table.with_column(name, by_label[positions])
    given = positions >= 0
    label, person = positions[given], table.person[given]
    # A visit is one person's time under one label.
    _, firsts, visit = np.unique(
        person.astype(int) * len(labels) + label, return_index=True, return_inverse=True
    )
    when, how = firsts, "names, taken in the order that they appear"
    if readings := readings_of(texts, table.recipe):
        by_label[used] = next(iter(readings.values()))
        when, how = by_label[label[firsts]], "dates, taken in order"
    order = np.lexsort((firsts, when, person[firsts]))
    visit_numbers, numbers = np.empty(len(order)), np.full(len(table), np.nan)
    visit_numbers[order] = place_in_run(person[firsts][order]) + 1
    numbers[given] = visit_numbers[visit]
    return table.with_column(name, numbers).noting("Order", f"{table.heading(name)} has {how}")


def _sorted(table: TrialTable) -> tuple[TrialTable, str]:
    """Sort by the fewest columns that tell a person's rows apart.

    Also returns words for how the trial numbers restart, or nothing if they do not.
    """
    usable = [keys for keys in _SORT_KEYS if all(key in table for key in keys)]
    for keys in usable:
        if _already_rises(table, keys):
            return table, _how_trials_restart(keys)
    if "session" in table:  # an order that would interleave two sessions is tried last
        usable.sort(key=lambda keys: "session" not in keys and _interleaves_sessions(table, keys))
    for keys in usable:
        for key in keys:
            table.refuse(np.isnan(table[key]), key, "it is needed to put the trials in order")
        order, repeated = sorted_by(table.person, *(table[key] for key in keys))
        if not repeated.any():
            text = f"rows were out of order, and were sorted by {', '.join(keys)}"
            return table.take(order).noting("Order", text), _how_trials_restart(keys)
    runs = np.cumsum(np.append(False, table.same_person() & (np.diff(table["trial"]) <= 0)))
    runs -= runs[np.searchsorted(table.person, table.person)]
    return table.with_column(RUN, runs), "within the file's order, which is kept"


def sorted_by(*columns: Array) -> tuple[Array, Array]:
    """Return the order of the rows by these columns, and whether each repeats in the next."""
    keys = [np.nan_to_num(values) for values in columns]
    order = np.lexsort(keys[::-1])
    return order, np.logical_and.reduce([np.diff(values[order]) == 0 for values in keys])


def are_distinct(*columns: Array) -> bool:
    """Return whether no two rows agree in all of these columns."""
    return not sorted_by(*columns)[1].any()


def _how_trials_restart(keys: list[str]) -> str:
    *groupings, _ = keys
    return f"with each {groupings[-1]}" if groupings else ""


def _already_rises(table: TrialTable, keys: list[str]) -> bool:
    """Return whether each row comes after the one above, by person and then by these columns."""
    is_later = np.zeros(len(table) - 1, bool)
    for values in (*(table[key] for key in reversed(keys)), table.person):
        is_later = (values[1:] > values[:-1]) | ((values[1:] == values[:-1]) & is_later)
    return bool(is_later.all())


def _interleaves_sessions(table: TrialTable, keys: list[str]) -> bool:
    order = np.lexsort([*(table[key] for key in reversed(keys)), table.person])
    return bool(((np.diff(table["session"][order]) < 0) & table.same_person()).any())


def changes_within_person(table: TrialTable, *names: str) -> Array:
    """Return the rows, after a person's first, on which one of these columns takes a new value."""
    changed = np.zeros(len(table), bool)
    for name in names:
        if name not in table:
            continue
        gaps = np.isnan(table[name])
        if gaps.all():
            continue
        given = np.flatnonzero(~gaps) if gaps.any() else slice(None)  # a slice copies nothing
        changed[given] |= run_begins(table[name][given]) & ~run_begins(table.person[given])
    return changed


def with_restarts(table: TrialTable) -> TrialTable:
    """Mark the rows on which learning starts afresh, as the task's `restart` setting has it."""
    if "restart" not in table.settings:  # the task starts afresh in every block
        return table.with_fields(fresh=changes_within_person(table, "session", "block", STRETCH))
    restart, fresh = table.settings["restart"], table.flag("fresh")
    if restart == "never":
        fresh = np.zeros(len(table), bool)
        table = table.noting("Learning", "carries on through each person's sessions and blocks")
    elif restart:
        fresh |= changes_within_person(table, "session", RUN, restart)
        table = table.noting("Learning", f"starts afresh with each {restart}")
        if not fresh.any():
            table = table.noting(*nobody_has_several(restart))
    elif fresh.any():
        table = table.noting("Learning", f"starts afresh where '{table.heading('fresh')}' is 1")
    if restart != "never":
        fresh |= changes_within_person(table, STRETCH)
    return table.with_fields(fresh=fresh)


def nobody_has_several(name: str) -> Fact:
    return Fact("Learning", f"nobody has more than one {name}")
