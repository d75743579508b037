"""This module finds who did each trial, and what else a file says about each person."""

import re
import unicodedata

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.errors import counted, listed, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, as_name, run_begins
from reward_lab.engine.data.columns import PARTICIPANT
from reward_lab.engine.data.order import SHORTEST_SESSION, are_distinct, reused_ids_answer
from reward_lab.engine.data.questions import (
    DIFFERENT_PEOPLE,
    NONE,
    SAME_PERSON,
    answer,
    column,
    leave_out,
)
from reward_lab.engine.data.table import TrialTable

ROWS_OF_A_PERSON = 20  # A run of this many rows is long enough to be someone's trials.
# An ID with at most this many rows, beside a person with at least that many, may be a slip.
ROWS_OF_A_SLIP, ROWS_AROUND_A_SLIP = 2, 8
MOST_SLIPS_CHECKED = 20
MAX_TRAIT_LENGTH = 200
ONE_PERSON = Fact("People", "there is no participant column, so a file is one person, named for it")
_ONE_PERSON_ANSWER = answer("the file is one person's", column("participant", NONE))


def identify_people(table: TrialTable, file_name: str) -> None:
    """Fill in the table's `people`, in the order that they first appear, and each row's person."""
    if "participant" not in table:
        if not table.was_mentioned("participant"):
            _ask_about_unused_ids(table)
        table.facts.append(ONE_PERSON)
        table.person, table.people = np.zeros(len(table), int), [file_name]
        return
    unnamed = answer("rows with no ID should be left out", leave_out("participant", ""))
    table.refuse(table.empty("participant"), "participant", "every row needs an ID", unnamed)
    _number_people(table, table["participant"], table.labels["participant"])
    _merge_spellings(table)
    _refuse_slips(table)
    if table.was_named("group"):
        _separate_groups(table)
    elif table.is_undecided("group"):
        _ask_about_groups(table)
    if len(table.people) == len(table) > 5:
        others = [
            answer(f"'{heading}' names them", column("participant", heading))
            for heading in _id_columns(table)
        ]
        raise table.question(
            f"column '{table.heading('participant')}' differs on every row, so it does not name "
            "people.",
            *others,
            _ONE_PERSON_ANSWER,
        )


def _number_people(table: TrialTable, positions: Array, names: list[str]) -> None:
    """Set the table's people from each row's position in a list of names."""
    # IDs come in long runs, so only the first row of each run is looked at.
    begins = np.flatnonzero(run_begins(positions))
    heads = positions[begins]
    present, firsts = np.unique(heads, return_index=True)
    order = present[np.argsort(firsts)]
    numbers = np.zeros(len(names), np.int32)
    numbers[order] = np.arange(len(order))
    table.person = np.repeat(numbers[heads], np.diff(begins, append=len(positions)))
    table.people = [names[position] for position in order]


def _separate_groups(table: TrialTable) -> None:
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
    _number_people(table, positions, names)
    table.note("People", f"an ID is another person in each '{table.heading('group')}'")


def _ask_about_groups(table: TrialTable) -> None:
    """Ask about groups that each number their people from 1, which would pass for sessions."""
    for heading, cells in table.unused_like("group"):
        if cells.empty().any():
            continue
        order = np.argsort(table.person, kind="stable")
        steps = cells.take(order).changes() & (np.diff(table.person[order]) == 0)
        if not 0 < steps.sum() * SHORTEST_SESSION < len(table):
            continue
        if "trial" not in table or (np.diff(table["trial"][order])[steps] < 0).all():
            row = int(order[1:][steps].min())
            raise table.question(
                f"participant {shown(table.people[table.person[row]])} is in a second "
                f"'{heading}' from here.",
                reused_ids_answer(heading),
                answer("that is still the same person", column("group", NONE)),
                row=row,
            )


def _refuse_slips(table: TrialTable) -> None:
    """Refuse a mistyped ID, which would make a person of a row or two of someone else's trials."""
    begins = np.flatnonzero(run_begins(table.person))
    sizes = np.bincount(table.person[begins], np.diff(begins, append=len(table)))
    if table.instructions.ids == "different" or sizes.max() < ROWS_AROUND_A_SLIP:
        return
    for person in np.flatnonzero(sizes <= ROWS_OF_A_SLIP)[:MOST_SLIPS_CHECKED]:
        own = table.person == person
        rows = np.flatnonzero(own)
        beside = [table.person[row] for row in (rows[0] - 1, rows[-1] + 1) if 0 <= row < len(table)]
        neighbours = [other for other in beside if sizes[other] >= ROWS_AROUND_A_SLIP]
        is_enclosed = len(neighbours) == 2 and neighbours[0] == neighbours[1]
        fills_a_gap = "trial" in table and any(
            table["trial"][rows[0]] not in table["trial"][table.person == other]
            for other in neighbours
        )
        if is_enclosed or fills_a_gap:
            table.refuse(
                own,
                "participant",
                "every row needs an ID, and this one lies among another person's trials",
                answer(
                    "those rows should be left out", leave_out("participant", table.people[person])
                ),
                answer("it is another person", DIFFERENT_PEOPLE),
            )


def _merge_spellings(table: TrialTable) -> None:
    """Ask about IDs that differ only in letter case or spaces, or merge them if told to."""
    all_ids = "".join(table.people)
    if table.instructions.ids == "different" or (all_ids.isascii() and all_ids.isdigit()):
        return
    first_with_spelling: dict[str, int] = {}
    originals = []
    for person, name in enumerate(table.people):
        plain = "".join(unicodedata.normalize("NFKC", name).casefold().split())
        originals.append(first_with_spelling.setdefault(plain, person))
    twins = [person for person, original in enumerate(originals) if original != person]
    if not twins:
        return
    names = list(map(shown, table.people))
    pairs = listed((f"{names[originals[twin]]} and {names[twin]}" for twin in twins), 3)
    if table.instructions.ids != "same":
        raise table.question(
            f"some IDs differ only in letter case or spaces: {pairs}.",
            answer("those are the same person", SAME_PERSON),
            answer("they are different people", DIFFERENT_PEOPLE),
            row=table.first_in_file(table.person == twins[0]),
        )
    table.note("People", f"taken as one person: {pairs}")
    table.has_merged_ids = True
    _number_people(table, np.array(originals)[table.person], table.people)


def _ask_about_unused_ids(table: TrialTable) -> None:
    headings = _id_columns(table)
    if not headings:
        return
    label, _ = dict(table.unused())[headings[0]].labelled(as_name)
    answers = [
        answer(f"'{heading}' says who did each trial", column("participant", heading))
        for heading in headings
    ]
    raise table.question(
        f"there is no participant column, but '{headings[0]}' may be one: it has "
        f"{counted(len(np.unique(label)), 'value')}, and first changes here.",
        *answers,
        _ONE_PERSON_ANSWER,
        row=int(np.argmax(label != label[0])),
    )


def _id_columns(table: TrialTable) -> list[str]:
    """Return up to three unused columns that divide the rows as people would, likeliest first."""
    counters = [table.numbers(name) for name in ("session", "block", "trial") if name in table]
    candidates = []
    for heading, cells in table.unused():
        sounds_like_ids, changes = PARTICIPANT.hints_in(heading) > 0, cells.changes()
        sounds_like_parts = any(table.layout[n].hints_in(heading) for n in ("block", "session"))
        if not changes.any() or cells.empty().any():
            continue
        if not sounds_like_ids and (sounds_like_parts or changes.mean() > 0.5):
            continue
        count = len(np.unique(cells.values))
        comes_in_runs = changes.sum() == count - 1
        if count > len(table) / 2 or not (comes_in_runs or sounds_like_ids):
            continue
        if "trial" in table and are_distinct(*counters):  # people seldom share no trial number
            fits = sounds_like_ids and comes_in_runs
        elif not comes_in_runs:
            fits = "trial" in table and are_distinct(cells.values, *counters)
        elif sounds_like_ids or not table.sheet.has_header:
            fits = True
        elif counters:  # counting starts again for each person
            fits = (counters[0][1:] < counters[0][:-1])[changes].mean() > 0.5
        else:
            fits = len(table) / count >= ROWS_OF_A_PERSON
        if fits:
            candidates.append((not sounds_like_ids, -count, heading))
    return [heading for *_, heading in sorted(candidates)[:3]]


def traits_of(table: TrialTable) -> dict[str, list[str]]:
    """Return each column that holds at most one value for each person, with those values."""
    columns = list(table.unused())
    for name in "session", "block", "group":
        if name in table.places:
            columns.append((table.heading(name), table.sheet.columns[table.places[name]]))
    starts, top = table.starts(), slice(1000)
    traits = {}
    for heading, cells in columns:
        if not _is_constant(cells.take(top), table.person[top]):  # most are ruled out quickly
            continue
        # Here "none" is a value, such as a group that got no drug.
        given = np.flatnonzero(~cells.empty() | cells.matching(re.compile("[Nn]one").fullmatch))
        if len(given) and _is_constant(cells, table.person):
            rows = given[np.minimum(np.searchsorted(given, starts[:-1]), len(given) - 1)]
            texts = [
                as_name(cells.text(row)) if first <= row < stop else ""
                for row, first, stop in zip(rows, starts[:-1], starts[1:], strict=True)
            ]
            if max(map(len, texts)) <= MAX_TRAIT_LENGTH:
                traits[heading] = texts
    return traits


def _is_constant(cells: Cells, person: Array) -> bool:
    """Return whether no person has two different values in this column, apart from empty cells."""
    given = ~cells.empty()
    label = cells.values[given] if cells.texts is None else cells.labelled(as_name)[0][given]
    return not ((label[1:] != label[:-1]) & (np.diff(person[given]) == 0)).any()
