"""This module finds the trials that were missed, and says what showed it."""

import re

import numpy as np

from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.columns import MISS_FLAGS, Column
from reward_lab.engine.data.recipe import NONE
from reward_lab.engine.data.table import TrialTable

# This is the topic of each reason for a miss, until all files' reasons are joined in one sentence.
MISS_REASON = "Miss"
# These are the codes that labs write for a trial with no answer.
MISS_LIKE = re.compile(
    r"-?9+8?|-?8{2,}|-?7{2,}|miss(ed|ing)?|time.?d?.?out|no.?resp(onse)?|too.?(slow|late)|nr"
)


def with_misses(table: TrialTable) -> TrialTable:
    """Mark the missed trials: by a flag, by --missing, by a time, by −1, or by an empty cell."""
    needed, flags = needed_columns(table), [name for name in MISS_FLAGS if name in table]
    signs = stated_signs(table)
    for wanted in needed:
        if minus_one_is_a_miss(table, wanted):
            signs[f"{table.heading(wanted.name)} is −1"] = table.holding(wanted.name, "-1")
    missed = np.zeros(len(table), bool)
    for reason, rows in signs.items():
        if (rows & ~missed).any():
            table = table.noting(MISS_REASON, reason)
            missed |= rows
    for wanted in needed:
        heading, rows = table.heading(wanted.name), table.empty(wanted.name) & ~missed
        if wanted.excused_by in table:
            rows &= ~table.flag(wanted.excused_by)
        if not rows.any():
            continue
        table = table.noting(MISS_REASON, f"{heading} is empty")
        missed |= rows
        if flags:
            lines = listed(map(str, np.sort(table.lines[rows]).tolist()))
            table = table.noting(
                "Unflagged misses",
                f"{heading} is empty on row {lines}, though '{table.heading(flags[0])}' marks no "
                "miss there; that counts as one too",
                doubtful=True,
            )
    return table.with_fields(missed=missed)


def needed_columns(table: TrialTable) -> list[Column]:
    """Return the columns that only an answered trial has: each required one, or its stand-in."""
    needed = {}
    for wanted in table.layout.values():
        if wanted.required and not (wanted.given or wanted.text or wanted.is_input):
            name = next((name for name in (wanted.name, *wanted.unless) if name in table), "")
            if name:
                needed[name] = table.layout[name]
    return list(needed.values())


def stated_signs(table: TrialTable) -> dict[str, Array]:
    """Return the rows that a flag, the user or a response time calls missed, by the reason."""
    flags = (name for name in MISS_FLAGS if name in table)
    signs = {f"'{table.heading(name)}' is 1": table.flag(name) for name in flags}
    signs |= table.marked_missing
    for wanted in table.found:
        if wanted.timeouts:
            words, rows = wanted.timeouts(table[wanted.name])
            signs[f"{table.heading(wanted.name)} is {words}"] = rows
    return signs


def minus_one_is_a_miss(table: TrialTable, wanted: Column) -> bool | None:
    """Return whether −1 marks a miss in this column, or None if the file does not show which.

    A missed trial is not paid now one thing and now another, and an option usually is.
    """
    name = wanted.name
    if "-1" not in table.labels.get(name, ()) or "-1" in wanted.labels:
        return False
    if NONE in table.miss_codes(name):
        return False
    unexplained = ~np.logical_or.reduce([np.zeros(len(table), bool), *stated_signs(table).values()])
    if "reward" in table:
        unexplained &= ~table.empty("reward")
    minus, zero = (table.holding(name, code) & unexplained for code in ("-1", "0"))
    if not minus.any():
        return True
    signed = minus | zero | table.holding(name, "1") | table.empty(name)
    if (unexplained & ~signed).any():  # it stands beside codes such as 1 and 2
        return None if wanted.is_open and _pay_varies(table, minus) else True
    if not zero.any():  # it stands beside +1 alone
        return False if table.miss_codes(name) or _pay_varies(table, minus) else None
    if _pay_varies(table, minus):
        return None
    return True if _pay_varies(table, zero) or minus.sum() <= zero.sum() else None


def _pay_varies(table: TrialTable, rows: Array) -> bool:
    name = next((one.name for one in needed_columns(table) if one.is_amount), "")
    return bool(name) and len(np.unique(table[name][rows & ~table.empty(name)])) > 1


def never_pays(table: TrialTable, rows: Array) -> bool:
    """Return whether these trials all pay the same, and at most 0, as missed ones do."""
    paid = table["reward"][rows] if "reward" in table else np.zeros(0)
    return len(paid) > 0 and paid.min() == paid.max() <= 0
