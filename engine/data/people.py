"""Who did each trial, and what else a file says of each person."""

import re
import unicodedata

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.errors import counted, listed, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, as_name
from reward_lab.engine.data.columns import PARTICIPANT
from reward_lab.engine.data.order import are_distinct, reused_ids
from reward_lab.engine.data.questions import NONE, Option, answer, column
from reward_lab.engine.data.restarts import SHORTEST_SITTING
from reward_lab.engine.data.table import TrialTable

LONG_RUN = 20  # rows: enough to be someone's trials
MAX_TRAIT_LENGTH = 200
ONE_PERSON = Fact("People", "there is no participant column, so a file is one person, named for it")


def identify(table: TrialTable, file_name: str) -> None:
    """Number the people from 0, in the order that they first appear."""
    if "participant" not in table:
        if "participant" not in table.guide.columns:
            _ask_for_ids(table)
        table.facts.append(ONE_PERSON)
        table.person, table.people = np.zeros(len(table), int), [file_name]
        return
    unnamed = answer("rows with no ID should be left out", Option("where", "", "participant!"))
    table.refuse(table.empty("participant"), "participant", "every row needs an ID", unnamed)
    _number(table, table["participant"], table.labels["participant"])
    _merge_spellings(table)
    _refuse_stray_ids(table)
    if table.was_named("group"):
        _part_groups(table)
    elif table.is_open("group"):
        _ask_about_groups(table)
    if len(table.people) == len(table) > 5:
        heading = table.heading("participant")
        others = (answer(f"'{h}' names them", column("participant", h)) for h in _id_columns(table))
        raise table.ask(
            f"column '{heading}' differs on every row, so it does not name people.",
            *others,
            answer("the file is one person's", column("participant", NONE)),
        )


def _number(table: TrialTable, label: Array, labels: list[str]) -> None:
    begins = np.flatnonzero(np.append(True, label[1:] != label[:-1]))
    heads = label[begins]
    present, firsts = np.unique(heads, return_index=True)
    order = present[np.argsort(firsts)]
    numbers = np.zeros(len(labels), np.int32)
    numbers[order] = np.arange(len(order))
    table.person = np.repeat(numbers[heads], np.diff(np.append(begins, len(label))))
    table.people = [labels[place] for place in order]


def _part_groups(table: TrialTable) -> None:
    table.refuse(table.empty("group"), "group", "every row needs a group")
    groups = table.labels["group"]
    pairs, person = np.unique(
        table.person * np.int64(len(groups)) + table["group"], return_inverse=True
    )
    ids, own = np.divmod(pairs, len(groups))
    names = [f"{table.people[id]} ({groups[group]})" for id, group in zip(ids, own, strict=True)]
    _number(table, person, names)
    table.note("People", f"an ID is another person in each '{table.heading('group')}'")


def _ask_about_groups(table: TrialTable) -> None:
    """Groups that each number their people from 1 would otherwise pass for a person's sessions."""
    for heading, cells in table.unused():
        if not table.layout["group"].hinted(heading) or cells.empty().any():
            continue
        order = np.argsort(table.person, kind="stable")
        steps = cells.take(order).changes() & (np.diff(table.person[order]) == 0)
        if not 0 < steps.sum() * SHORTEST_SITTING < len(table):
            continue
        if "trial" not in table or (np.diff(table["trial"][order])[steps] < 0).all():
            row = int(order[1:][steps].min())
            raise table.ask(
                f"participant {shown(table.people[table.person[row]])} is in a second "
                f"'{heading}' from here.",
                reused_ids(heading),
                answer("that is still the same person", column("group", NONE)),
                row=row,
            )


def _refuse_stray_ids(table: TrialTable) -> None:
    """A mistyped or absent ID makes a person of a row or two from among someone else's trials."""
    begins = np.flatnonzero(np.append(True, table.person[1:] != table.person[:-1]))
    sizes = np.bincount(table.person[begins], np.diff(np.append(begins, len(table))))
    if table.guide.ids == "different" or sizes.max() < 8:
        return
    for person in np.flatnonzero(sizes <= 2)[:20]:
        own = table.person == person
        rows = np.flatnonzero(own)
        near = [table.person[row] for row in (rows[0] - 1, rows[-1] + 1) if 0 <= row < len(table)]
        fills_a_gap = "trial" in table and any(
            sizes[other] >= 8
            and table["trial"][rows[0]] not in table["trial"][table.person == other]
            for other in near
        )
        if fills_a_gap or (len(near) == 2 and near[0] == near[1] and sizes[near[0]] >= 8):
            table.refuse(
                own,
                "participant",
                "every row needs an ID, and this one lies among another person's trials",
                answer(
                    "those rows should be left out",
                    Option("where", table.people[person], "participant!"),
                ),
                answer("it is another person", Option("ids", "different")),
            )


def _merge_spellings(table: TrialTable) -> None:
    joined = "".join(table.people)
    if table.guide.ids == "different" or (joined.isascii() and joined.isdigit()):
        return
    firsts: dict[str, int] = {}
    same = [
        firsts.setdefault("".join(unicodedata.normalize("NFKC", name).casefold().split()), person)
        for person, name in enumerate(table.people)
    ]
    twins = [(first, person) for person, first in enumerate(same) if first != person]
    if not twins:
        return
    pairs = listed((f"{shown(table.people[a])} and {shown(table.people[b])}" for a, b in twins), 3)
    if table.guide.ids != "same":
        raise table.ask(
            f"some IDs differ only in letter case or spaces: {pairs}.",
            answer("those are the same person", Option("ids", "same")),
            answer("they are different people", Option("ids", "different")),
            row=table.first(table.person == twins[0][1]),
        )
    table.note("People", f"taken as one person: {pairs}")
    table.respelt = True
    _number(table, np.array(same)[table.person], table.people)


def _ask_for_ids(table: TrialTable) -> None:
    if headings := _id_columns(table):
        cells = dict(table.unused())[headings[0]]
        label, _ = cells.labelled(as_name)
        raise table.ask(
            f"there is no participant column, but '{headings[0]}' may be one: it has "
            f"{counted(len(np.unique(label)), 'value')}, and first changes here.",
            *(answer(f"'{h}' says who did each trial", column("participant", h)) for h in headings),
            answer("the file is one person's", column("participant", NONE)),
            row=int(np.argmax(label != label[0])),
        )


def _id_columns(table: TrialTable) -> list[str]:
    """Unused columns that divide the rows as people would, the likeliest first."""
    counters = [table.numbers(name) for name in ("session", "block", "trial") if name in table]
    ranked = []
    for heading, cells in table.unused():
        is_named, changes = PARTICIPANT.hinted(heading) > 0, cells.changes()
        if not changes.any() or (changes.mean() > 0.5 and not is_named) or cells.empty().any():
            continue
        count = len(np.unique(cells.values))
        in_runs = changes.sum() == count - 1
        if count > len(table) / 2 or not (in_runs or is_named):
            continue
        if "trial" in table and are_distinct(*counters):  # people seldom share no trial number
            fits = is_named and in_runs
        elif not in_runs:
            fits = "trial" in table and are_distinct(cells.values, *counters)
        else:
            restarts = any(
                (values[1:] < values[:-1])[changes].mean() > 0.5 for values in counters[:1]
            )
            is_long = len(table) / count >= LONG_RUN and not counters
            fits = is_named or restarts or is_long or not table.sheet.headed
        is_other = any(table.layout[n].hinted(heading) for n in ("block", "session"))
        if fits and (is_named or not is_other):
            ranked.append((not is_named, -count, heading))
    return [heading for *_, heading in sorted(ranked)[:3]]


def traits(table: TrialTable, starts: Array) -> dict[str, list[str]]:
    """Each column that holds at most one value for each person, and those values."""
    groupings = (name for name in ("session", "block", "group") if name in table.places)
    columns = [(table.heading(name), table.sheet.columns[table.places[name]]) for name in groupings]
    found = {}
    for heading, cells in (*table.unused(), *columns):
        if not _is_constant(cells.take(slice(1000)), table.person[:1000]):
            continue
        given = np.flatnonzero(~cells.empty() | cells.matching(re.compile("[Nn]one").fullmatch))
        if len(given) and _is_constant(cells, table.person):
            rows = given[np.minimum(np.searchsorted(given, starts[:-1]), len(given) - 1)]
            texts = [
                as_name(cells.text(row)) if first <= row < stop else ""
                for row, first, stop in zip(rows, starts[:-1], starts[1:], strict=True)
            ]
            if max(map(len, texts)) <= MAX_TRAIT_LENGTH:
                found[heading] = texts
    return found


def _is_constant(cells: Cells, person: Array) -> bool:
    given = ~cells.empty()
    label = cells.values[given] if cells.texts is None else cells.labelled(as_name)[0][given]
    return not ((label[1:] != label[:-1]) & (np.diff(person[given]) == 0)).any()
