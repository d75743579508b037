"""These detectors ask about rows that look like trials, and that may not be meant as trials."""

import re

import numpy as np

from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data import logs
from reward_lab.engine.data.questions import Question, answer
from reward_lab.engine.data.recipe import NONE, Option, column, leave_out
from reward_lab.engine.data.selecting import are_part_of_someone, part_columns, places_of
from reward_lab.engine.data.sheet import spelling
from reward_lab.engine.data.table import TrialTable

PART_HEADINGS = re.compile(r"(block|run)?(type|name|label)|cond(ition)?|mode|section|run")
IS_TRAINING = re.compile(
    r"(train(ing)?|demo|example|famil[a-z]+)[ _-]?(\d*|trials?|block|phase)", re.I
)
MOST_SCREEN_KINDS = 30
_EVERY_ROW = answer("every row counts", column("practice", NONE))


def training_rows(table: TrialTable) -> Question | None:
    """Ask about training, which is practice in some labs and the task itself in others."""
    if table.was_mentioned("practice"):
        return None
    sheet, groupings = table.sheet, places_of(table, "block", "session")
    for place in part_columns(table, groupings):
        heading, cells = sheet.name_of(place), sheet.columns[place]
        names_parts = logs.names_screens(heading) or PART_HEADINGS.fullmatch(spelling(heading))
        if not (place in groupings or names_parts):
            continue
        rows = cells.matching(IS_TRAINING.fullmatch)
        if not are_part_of_someone(table, rows):
            continue
        kinds = sorted({(cells.texts or ())[kind] for kind in np.unique(cells.values[rows])})
        words = listed(kinds)
        answers = [
            answer(f"{words} is practice", *(leave_out(heading, kind) for kind in kinds)),
            answer(f"only {words} counts", *(Option("where", kind, heading) for kind in kinds)),
        ]
        return table.question(
            f"'{heading}' is {words} on {rows.sum():,} of {len(rows):,} rows, which may be "
            "practice or the task itself.",
            *(answers if rows.mean() < 0.5 else answers[::-1]),
            _EVERY_ROW,
            row=int(np.argmax(rows)),
        )
    return None


def several_loops(table: TrialTable) -> Question | None:
    """Ask about a loop of PsychoPy's that holds only some of the trials, as practice would."""
    if table.was_mentioned("practice") or table.sheet.carried:
        return None
    loops = logs.loops(table.sheet)
    inside = {name: ~table.sheet.columns[place].empty() for name, place in loops.items()}
    partial = [name for name, rows in inside.items() if rows.any() and not rows.all()]
    if not partial or table.settled & set(loops.values()):
        return None
    partial.sort(key=lambda name: -inside[name].sum())
    answers, numbering = [], table.places.get("trial")
    unnumbered = [column("trial", NONE)] if numbering in loops.values() else []
    for name in partial[:4]:
        options = [] if loops[name] == numbering else unnumbered  # a loop numbers only its own rows
        only = leave_out(table.sheet.name_of(loops[name]), "")
        answers.append(answer(f"only '{name}' holds trials", only, *options))
    every_row = answer(_EVERY_ROW.meaning, *_EVERY_ROW.options, *unnumbered)
    return table.question(
        f"only some of the trials are in the loop '{partial[0]}', and the others may be practice.",
        *answers,
        every_row,
        row=int(np.argmin(inside[partial[0]])),
    )


def several_screens(table: TrialTable) -> Question | None:
    """Ask if several kinds of screen each hold what looks like a trial, or one trial twice."""
    sheet = table.sheet
    for place in logs.screen_places(table):
        kinds, labels = logs.screen_kinds(sheet.columns[place])
        counts = np.bincount(kinds, minlength=len(labels))
        present = [
            labels[kind].strip() for kind in np.argsort(-counts, kind="stable") if counts[kind]
        ]
        if place in table.settled or not 1 < len(present) <= MOST_SCREEN_KINDS:
            continue
        if not (logs.is_log(sheet) or _has_each_trial_twice(table, kinds)):
            continue
        heading = sheet.name_of(place)
        options = [Option("where", kind, heading) for kind in present]
        return table.question(
            f"rows of several kinds hold a trial's columns: '{heading}' is {listed(present)}.",
            *(answer(f"only {one.value or 'unnamed'} rows are trials", one) for one in options[:4]),
            answer("all of them are trials", *options),
            row=int(np.argmax(kinds != kinds[0])),
        )
    return None


def _has_each_trial_twice(table: TrialTable, kinds: Array) -> bool:
    """Return whether nearly every second row repeats the one above, on another screen."""
    repeats = np.diff(kinds) != 0
    for place in places_of(table, "trial") or logs.trial_places(table):
        repeats &= np.diff(table.sheet.columns[place].as_text().values) == 0
    return bool(repeats.sum() >= logs.NEARLY_EVERY * len(kinds) / 2)
