"""This module finds the trials that were missed, and asks about others that may not be choices."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, as_code
from reward_lab.engine.data.columns import MISS_FLAGS, words_of
from reward_lab.engine.data.questions import (
    NONE,
    Option,
    answer,
    column,
    miss_answer,
    no_miss_answer,
)
from reward_lab.engine.data.sheet import spelling
from reward_lab.engine.data.table import TrialTable

# This is the topic of each reason for a miss, until all files' reasons are joined in one sentence.
MISS_REASON = "Miss"
# These are the codes that labs write for a trial with no answer.
MISS_LIKE = re.compile(
    r"-?9+8?|-?8{2,}|-?7{2,}|miss(ed|ing)?|time.?d?.?out|no.?resp(onse)?|too.?(slow|late)|nr"
)
_FORCED_CELL = re.compile(r"(forced?|instructed)([ _-]?(choice|trial))?", re.I)
_FORCED_HEADING = re.compile(r"(is)?(forced?|instructed|free)(choice|trial)?")


def missed_trials(
    table: TrialTable,
    codes: Sequence[str],
    numbers: Sequence[str],
    other_signs: Mapping[str, Array] | None = None,
) -> Array:
    """Return which trials were missed, and note what showed it.

    An empty cell in the columns named by `codes` or `numbers` marks a miss, and so does −1 among
    codes. `other_signs` are the rows that the task itself counts as missed, by reason.
    """
    flags = [name for name in MISS_FLAGS if name in table]
    signs = {f"'{table.heading(name)}' is 1": table.flag(name) for name in flags}
    signs |= table.marked_missing
    signs |= other_signs or {}
    for name in codes:
        if name in table and "-1" in table.labels[name] and _minus_one_is_a_miss(table, name):
            signs[f"{table.heading(name)} is −1"] = table.holding(name, "-1")

    missed = np.zeros(len(table), bool)
    for reason, rows in signs.items():
        if (rows & ~missed).any():
            table.note(MISS_REASON, reason)
            missed |= rows
    for name in (*codes, *numbers):
        if name not in table:
            continue
        rows = table.empty(name) & ~missed
        if not rows.any():
            continue
        table.note(MISS_REASON, f"{table.heading(name)} is empty")
        missed |= rows
        if flags:
            lines = listed(map(str, np.sort(table.lines[rows]).tolist()))
            table.note(
                "Unflagged misses",
                f"{table.heading(name)} is empty on row {lines}, though "
                f"'{table.heading(flags[0])}' marks no miss there; that counts as one too",
                doubtful=True,
            )
    return missed


def _minus_one_is_a_miss(table: TrialTable, name: str) -> bool:
    """Return whether −1 marks a miss in this column, and is not an option beside +1."""
    if table.has_no_miss_codes(name):
        return False
    labels = table.labels[name]
    signed_codes = {"-1", "0", "1"} if table.marked_missing else {"-1", "1"}  # 0 may be a miss
    if not set(labels) <= signed_codes or ("0" in labels and table.holding(name, "0").any()):
        return True
    minus = table.holding(name, "-1")
    paid = table["reward"][minus] if "reward" in table else np.zeros(0)
    if len(np.unique(paid[~np.isnan(paid)])) > 1:
        return False  # a missed trial is not paid now one thing and now another
    are_many = minus.sum() > max(0.2 * len(table), 5)
    if are_many and "1" in labels:
        table.refuse(
            minus,
            name,
            "that is the usual mark of a miss, but the only other code here is 1",
            no_miss_answer("−1 is one of the options", name),
            miss_answer(name, "-1"),
        )
    return True


def is_response_time(heading: str) -> bool:
    return bool(re.search(r"\brt\b|(reaction|response) ?time|latency", " ".join(words_of(heading))))


def ask_about_response_times(table: TrialTable, answered: Array) -> None:
    """Ask about choices whose time is −1 or 0. Some programs choose when time runs out."""
    settled = {table.sheet.find(name) for name in table.instructions.missing}
    for place, heading in enumerate(table.sheet.headings):
        if place in settled or not is_response_time(heading):
            continue
        times = table.sheet.columns[place].numbers()
        rows = answered & (times <= 0)
        if not 0 < rows.sum() < answered.sum() / 2 or np.ptp(times[rows]) > 0:
            continue  # several such values are times on another scale
        row = table.first_in_file(rows)
        all_pay_alike = "reward" in table and rows.sum() > 2 and np.ptp(table["reward"][rows]) == 0
        if times[row] < 0 or all_pay_alike:
            name, code = table.sheet.name_of(place), f"{times[row]:g}"
            raise table.question(
                f"'{name}' is {code}, though the trial has a choice. Such rows: {rows.sum():,}.",
                miss_answer(name, code),
                no_miss_answer("those choices are real", name),
                row=row,
            )


def ask_about_forced_trials(table: TrialTable, answered: Array) -> None:
    """Ask about a column which shows that some answered trials were not free choices."""
    columns = list(table.unused())
    named = None
    if table.was_named("forced"):
        named = table.heading("forced")
        columns.insert(0, (named, table.sheet.columns[table.places["forced"]]))
    elif not table.is_undecided("forced"):
        return
    for heading, cells in columns:
        rows = _forced_rows(heading, cells, is_named=heading == named)
        if 0 < (rows & answered).sum() < answered.sum():
            row = table.first_in_file(rows & answered)
            code = as_code(cells.text(row))
            raise table.question(
                f"'{heading}' is {code}, as on a forced trial. Such rows: {rows.sum():,}. A trial "
                "is either scored and learned from, or neither.",
                answer(
                    "they should be passed over, as misses are", Option("missing", code, heading)
                ),
                answer("they should be scored as free choices", column("forced", NONE)),
                row=row,
            )


def _forced_rows(heading: str, cells: Cells, is_named: bool) -> Array:
    """Return the rows that a column calls forced, by a word or by a flag of 0 and 1."""
    rows = cells.matching(_FORCED_CELL.fullmatch) if cells.texts else np.zeros(len(cells), bool)
    if not rows.any() and (is_named or _FORCED_HEADING.fullmatch(spelling(heading))):
        flags = cells.numbers()
        if np.isin(flags[~np.isnan(flags)], (0, 1)).all():
            return np.asarray(flags == (0 if "free" in heading.lower() else 1))
    return rows
