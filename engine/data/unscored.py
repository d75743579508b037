"""Unused columns which show that some answered trials were not free choices."""

import re

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import as_code
from reward_lab.engine.data.columns import words_of
from reward_lab.engine.data.questions import NONE, Option, answer, column
from reward_lab.engine.data.sheet import spelling
from reward_lab.engine.data.table import TrialTable

FORCED = re.compile(r"(forced?|instructed)([ _-]?(choice|trial))?", re.I)
FORCED_FLAG = re.compile(r"(is)?(forced?|instructed|free)(choice|trial)?")


def is_response_time(heading: str) -> bool:
    return bool(re.search(r"\brt\b|(reaction|response) ?time|latency", " ".join(words_of(heading))))


def ask_about_times(table: TrialTable, answered: Array) -> None:
    """Some programs write a choice of their own when time runs out, and −1 or 0 for the time."""
    said = {table.sheet.find(name) for name in table.guide.missing}
    for place, heading in enumerate(table.sheet.headings):
        if place in said or not is_response_time(heading):
            continue
        times = table.sheet.columns[place].numbers()
        rows = answered & (times <= 0)
        if not 0 < rows.sum() < answered.sum() / 2 or np.ptp(times[rows]) > 0:
            continue  # several such values are times on another scale
        row = table.first(rows)
        is_unpaid = "reward" in table and rows.sum() > 2 and np.ptp(table["reward"][rows]) == 0
        if times[row] < 0 or is_unpaid:
            name, code = table.sheet.name_of(place), f"{times[row]:g}"
            raise table.ask(
                f"'{name}' is {code}, though the trial has a choice. Such rows: {rows.sum():,}.",
                table.a_miss(name, code),
                answer("those choices are real", Option("missing", NONE, name)),
                row=row,
            )


def ask_about_forced(table: TrialTable, answered: Array) -> None:
    if not table.is_open("forced") and not table.was_named("forced"):
        return
    named = [table.heading("forced")] if table.was_named("forced") else []
    columns = [(heading, table.sheet.columns[table.places["forced"]]) for heading in named]
    for heading, cells in (*columns, *table.unused()):
        rows = cells.matching(FORCED.fullmatch) if cells.texts else np.zeros(len(table), bool)
        if not rows.any() and (heading in named or FORCED_FLAG.fullmatch(spelling(heading))):
            flags = cells.numbers()
            if np.isin(flags[~np.isnan(flags)], (0, 1)).all():
                rows = flags == ("free" not in heading.lower())
        if 0 < (rows & answered).sum() < answered.sum():
            row = table.first(rows & answered)
            code = as_code(cells.text(row))
            raise table.ask(
                f"'{heading}' is {code}, as on a forced trial. Such rows: {rows.sum():,}. A trial "
                "is either scored and learned from, or neither.",
                answer(
                    "they should be passed over, as misses are", Option("missing", code, heading)
                ),
                answer("they should be scored as free choices", column("forced", NONE)),
                row=row,
            )
