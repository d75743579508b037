"""These detectors ask wherever one person might become two, or two people one."""

import numpy as np

from reward_lab.engine.core.errors import counted
from reward_lab.engine.data.cells import Cells, as_name, run_begins
from reward_lab.engine.data.columns import PARTICIPANT
from reward_lab.engine.data.order import are_distinct
from reward_lab.engine.data.people import pairs_of, respelled
from reward_lab.engine.data.questions import Answer, Question, answer
from reward_lab.engine.data.recipe import DIFFERENT_PEOPLE, NONE, SAME_PERSON, column, leave_out
from reward_lab.engine.data.table import TrialTable

ROWS_OF_A_PERSON = 20  # A run of this many rows is long enough to be someone's trials.
SHORTEST_SESSION = 5  # Runs of fewer rows than this, on average, are not sessions or blocks.
# An ID with at most this many rows, beside a person with at least that many, may be a slip.
ROWS_OF_A_SLIP, ROWS_AROUND_A_SLIP = 2, 8
MOST_SLIPS_CHECKED = 20
_ONE_PERSON = answer("the file is one person's", column("participant", NONE))


def reused_ids_answer(heading: str) -> Answer:
    return answer(f"each '{heading}' has its own people under these IDs", column("group", heading))


def are_amounts(cells: Cells) -> bool:
    """Return whether a column holds fractions or round percentages, which name nothing."""
    values = cells.numbers()
    if not np.isfinite(values).all():
        return False
    return bool(((values % 5 == 0) & (values > 0) & (values < 100)).all() or (values % 1).any())


def unused_ids(table: TrialTable) -> Question | None:
    """Ask about a column that divides the rows as people would, if none names them."""
    if not table.is_undecided("participant") or not (headings := _id_columns(table)):
        return None
    label, _ = dict(table.unused())[headings[0]].labelled(as_name)
    return table.question(
        f"there is no participant column, but '{headings[0]}' may be one: it has "
        f"{counted(len(np.unique(label)), 'value')}, and first changes here.",
        *(
            answer(f"'{one}' says who did each trial", column("participant", one))
            for one in headings
        ),
        _ONE_PERSON,
        row=int(np.argmax(label != label[0])),
    )


def an_id_for_each_row(table: TrialTable) -> Question | None:
    if not len(table.people) == len(table) > 5:
        return None
    return table.question(
        f"column '{table.heading('participant')}' differs on every row, so it names no people.",
        *(answer(f"'{one}' names them", column("participant", one)) for one in _id_columns(table)),
        _ONE_PERSON,
    )


def _id_columns(table: TrialTable) -> list[str]:
    """Return up to three unused columns that divide the rows as people would."""
    counters = [table.numbers(name) for name in ("session", "block", "trial") if name in table]
    candidates = []
    for heading, cells in table.unused():
        sounds_like_ids, changes = PARTICIPANT.hints_in(heading) > 0, cells.changes()
        sounds_like_parts = any(table.layout[n].hints_in(heading) for n in ("block", "session"))
        if not changes.any() or cells.empty().any():
            continue
        if not sounds_like_ids and (
            sounds_like_parts or changes.mean() > 0.5 or are_amounts(cells)
        ):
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


def respelled_ids(table: TrialTable) -> Question | None:
    """Ask about IDs that differ only in letter case or spaces."""
    if table.recipe.ids or not (twins := respelled(table.people)):
        return None
    runs_on = "trial" in table and all(
        are_distinct(table["trial"][np.isin(table.person, pair)]) for pair in twins.items()
    )
    return table.question(
        f"some IDs differ only in letter case or spaces: {pairs_of(table.people, twins)}.",
        answer(
            "those are the same person",
            SAME_PERSON,
            evidence="they share no trial number" if runs_on else "",
        ),
        answer("they are different people", DIFFERENT_PEOPLE),
        row=table.first_in_file(table.person == next(iter(twins))),
    )


def mistyped_id(table: TrialTable) -> Question | None:
    """Ask about an ID that would make a person of a row or two of someone else's trials."""
    begins = np.flatnonzero(run_begins(table.person))
    sizes = np.bincount(table.person[begins], np.diff(begins, append=len(table)))
    if table.recipe.ids == "different" or sizes.max() < ROWS_AROUND_A_SLIP:
        return None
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
            left_out = leave_out("participant", table.people[person])
            evidence = f"that ID has only {counted(len(rows), 'row')}"
            return table.fault(
                own,
                "participant",
                "every row needs an ID, and this one lies among another person's trials",
                answer("those rows should be left out", left_out, evidence=evidence),
                answer("it is another person", DIFFERENT_PEOPLE),
            )
    return None


def ids_in_several_groups(table: TrialTable) -> Question | None:
    """Ask about groups that each number their people from 1, which would pass for sessions."""
    if not table.is_undecided("group") or "participant" not in table:
        return None
    visits = run_begins(table.person)
    # With no trial numbers, the only sign is that an ID comes back after other people's rows.
    ids_return = len(table.people) < visits.sum() <= len(table) / SHORTEST_SESSION
    is_unexplained = ids_return and not any(name in table for name in ("trial", "session", "block"))
    for heading, cells in table.unused():
        has_hint = table.layout["group"].hints_in(heading)
        is_a_session = table.layout["session"].hints_in(heading)
        if not (has_hint or (is_unexplained and not is_a_session)) or cells.empty().any():
            continue
        if not has_hint and (cells.changes() & ~visits[1:]).any():
            continue
        order = np.argsort(table.person, kind="stable")
        steps = cells.take(order).changes() & (np.diff(table.person[order]) == 0)
        if not 0 < steps.sum() * SHORTEST_SESSION < len(table):
            continue
        if "trial" not in table or (np.diff(table["trial"][order])[steps] < 0).all():
            row = int(order[1:][steps].min())
            return table.question(
                f"{table.who(row)} is in a second '{heading}' from here.",
                reused_ids_answer(heading),
                answer("that is still the same person", column("group", NONE)),
                row=row,
            )
    return None
