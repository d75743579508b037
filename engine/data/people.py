"""This module finds who did each trial, and what else a file says about each person."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.errors import listed, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, as_name, run_begins
from reward_lab.engine.data.questions import answer
from reward_lab.engine.data.recipe import leave_out
from reward_lab.engine.data.table import TrialTable

MAX_TRAIT_LENGTH = 200
ONE_PERSON = Fact("People", "there is no participant column, so a file is one person, named for it")


def with_people(table: TrialTable) -> TrialTable:
    """Return the table with its people, in the order that they first appear."""
    if "participant" not in table:
        person, name = np.zeros(len(table), int), table.sheet.person_name
        return replace(table, person=person, people=[name]).noting(*ONE_PERSON)
    unnamed = answer("rows with no ID should be left out", leave_out("participant", ""))
    table.refuse(table.empty("participant"), "participant", "every row needs an ID", unnamed)
    table = numbered_people(table, table["participant"], table.labels["participant"])
    if table.recipe.ids == "same" and (twins := respelled(table.people)):
        originals = np.arange(len(table.people))
        originals[list(twins)] = list(twins.values())
        table = table.noting("People", f"taken as one person: {pairs_of(table.people, twins)}")
        table = numbered_people(
            replace(table, has_merged_ids=True), originals[table.person], table.people
        )
    return _in_groups(table) if table.was_named("group") else table


def numbered_people(table: TrialTable, positions: Array, names: Sequence[str]) -> TrialTable:
    """Return the table whose people are given by each row's position in a list of names."""
    # IDs come in long runs, so only the first row of each run is looked at.
    begins = np.flatnonzero(run_begins(positions))
    heads = positions[begins]
    present, firsts = np.unique(heads, return_index=True)
    order = present[np.argsort(firsts)]
    numbers = np.zeros(len(names), np.int32)
    numbers[order] = np.arange(len(order))
    person = np.repeat(numbers[heads], np.diff(begins, append=len(positions)))
    return replace(table, person=person, people=[names[position] for position in order])


def _in_groups(table: TrialTable) -> TrialTable:
    """Make each ID another person in each group, such as "1 (patients)" and "1 (controls)"."""
    table.refuse(table.empty("group"), "group", "every row needs a group")
    groups = table.labels["group"]
    pairs, positions = np.unique(
        table.person * np.int64(len(groups)) + table["group"], return_inverse=True
    )
    names = [
        f"{table.people[person]} ({groups[group]})"
        for person, group in zip(*np.divmod(pairs, len(groups)), strict=True)
    ]
    text = f"an ID is another person in each '{table.heading('group')}'"
    return numbered_people(table, positions, names).noting("People", text)


def respelled(people: Sequence[str]) -> dict[int, int]:
    """Return each ID that is an earlier one but for letter case or spaces, with that one."""
    all_ids = "".join(people)
    if all_ids.isascii() and all_ids.isdigit():
        return {}
    first_with_spelling: dict[str, int] = {}
    twins = {}
    for person, name in enumerate(people):
        plain = "".join(unicodedata.normalize("NFKC", name).casefold().split())
        if (original := first_with_spelling.setdefault(plain, person)) != person:
            twins[person] = original
    return twins


def pairs_of(people: Sequence[str], twins: dict[int, int]) -> str:
    pairs = (f"{shown(people[first])} and {shown(people[twin])}" for twin, first in twins.items())
    return listed(pairs, 3)


def traits_of(table: TrialTable) -> dict[str, list[str]]:
    """Return each column that holds at most one value for each person, with those values."""
    columns = list(table.unused(carried=True))
    for name in "session", "block", "group":
        if name in table.places:
            columns.append((table.heading(name), table.as_written(name)))
    starts, top = table.starts(), slice(1000)
    traits = {}
    for heading, cells in columns:
        if not _is_constant(cells.take(top), table.person[top]):  # most are ruled out quickly
            continue
        given = np.flatnonzero(has_a_value(cells))
        if len(given) and _is_constant(cells, table.person):
            rows = given[np.minimum(np.searchsorted(given, starts[:-1]), len(given) - 1)]
            texts = [
                as_name(cells.text(row)) if first <= row < stop else ""
                for row, first, stop in zip(rows, starts[:-1], starts[1:], strict=True)
            ]
            if max(map(len, texts)) <= MAX_TRAIT_LENGTH:
                traits[heading] = texts
    return traits


def has_a_value(cells: Cells) -> Array:
    """Return which cells are not empty. Here "none" is a value, such as getting no drug."""
    return np.asarray(~cells.empty() | cells.matching(re.compile("[Nn]one").fullmatch))


def _is_constant(cells: Cells, person: Array) -> bool:
    """Return whether no person has two different values in this column, apart from empty cells."""
    given = ~cells.empty()
    label = cells.values[given] if cells.texts is None else cells.labelled(as_name)[0][given]
    return not ((label[1:] != label[:-1]) & (np.diff(person[given]) == 0)).any()
