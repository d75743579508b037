"""This module reads the logs of jsPsych, PsychoPy and lab.js, which have a row for each screen.

It tells trials from other screens, and makes one row of a trial that is spread over several.
"""

import re
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, as_code, natural_order, number
from reward_lab.engine.data.columns import MISS_FLAGS
from reward_lab.engine.data.sheet import MAX_SPREAD, Sheet, spelling
from reward_lab.engine.data.table import TrialTable

# Only those three programs write these headings.
LOG_SIGNS = {"timeelapsed", "internalnodeid", "psychopyversion", "framerate", "expname", "senderid"}
SCREEN_HEADINGS = re.compile(
    r"trialtype|sender|task|(screen|event|display|routine|zone)(name|type|id)?"
    r"|(trial|test|exp|task)?(part|phase|stage)|trial(name|id|tag)"
)
NEARLY_EVERY = 0.9


def is_log(sheet: Sheet) -> bool:
    return bool(LOG_SIGNS & set(map(spelling, sheet.headings)) or loops(sheet))


def loops(sheet: Sheet) -> dict[str, int]:
    """Return the name of each of PsychoPy's loops, with the place of the column that counts it."""
    found = (re.fullmatch(r"(.+?)[._]?thisN", heading, re.I) for heading in sheet.headings)
    return {match[1]: place for place, match in enumerate(found) if match}


def counts_screens(heading: str) -> bool:
    """Return whether this is jsPsych's `trial_index`, which counts every screen."""
    return spelling(heading) == "trialindex"


def names_screens(heading: str) -> bool:
    return bool(SCREEN_HEADINGS.fullmatch(spelling(heading)))


def screen_places(table: TrialTable) -> list[int]:
    """Return the places of the unused columns that say what kind of screen a row is."""
    return [
        table.sheet.find(heading) or 0
        for heading, cells in table.unused()
        if names_screens(heading) and cells.texts
    ]


def screen_kinds(cells: Cells) -> tuple[Array, list[str]]:
    """Return each row's kind of screen, and the kinds' names. An empty cell is a kind too."""
    return cells.labelled(lambda text: text or " ")


def trial_places(table: TrialTable) -> list[int]:
    """Return the places of the required columns, and of those that can stand in for them."""
    return [table.places[one.name] for one in table.found if one.required or one.stands_in]


def other_screens(table: TrialTable) -> Array:
    """Return the rows that are no trials. Any other row that lacks part of one is a miss."""
    sheet, others = table.sheet, np.zeros(len(table), bool)
    empty = {place: sheet.columns[place].empty() for place in trial_places(table)}
    needed = [table.places[one.name] for one in table.found if one.required] or list(empty)
    incomplete = np.logical_or.reduce([others, *(empty[place] for place in needed)])
    if incomplete.all() or not incomplete.any():
        return others
    for place in screen_places(table):  # kinds of screen that never hold a whole trial
        kinds, labels = screen_kinds(sheet.columns[place])
        others |= np.bincount(kinds[~incomplete], minlength=len(labels))[kinds] == 0

    # Even a missed trial has its number, and whatever was set before the choice.
    always_given = [one.name for one in table.found if one.required and one.given]
    if "trial" in table and not counts_screens(table.heading("trial")):
        always_given.append("trial")
    unmarked = np.logical_and.reduce(
        [incomplete, *(table.as_written(name).empty() for name in always_given)]
    )
    if is_log(sheet) and not always_given:
        others |= unmarked & ~_timeouts(table, whole=~incomplete, doubtful=unmarked & ~others)
    elif is_log(sheet):
        others |= unmarked
    elif "trial" in always_given or "block" in always_given:
        shown = [table.places[one.name] for one in table.found if one.text and not one.steady]
        blanks = [rows for place, rows in empty.items() if place not in shown]
        others |= unmarked & np.logical_and.reduce(blanks)
    if sheet.widths is not None and len(sheet.headings) > 2 and 0 not in empty:
        others |= incomplete & (sheet.widths == 1)  # a note below the table
    for name in MISS_FLAGS:
        if name in table:
            others &= ~table.as_written(name).matching(lambda text: number(text) == 1)
    return others


def _timeouts(table: TrialTable, whole: Array, doubtful: Array) -> Array:
    """Return which doubtful rows of a log are trials that got no answer.

    Such a row is in the same loops as the whole trials, and shows what one of them showed. If
    nothing names the screens, rows between nearly every two trials are taken for another one.
    """
    sheet = table.sheet
    named = (place for place in screen_places(table) if place != sheet.find("trial_type"))
    are_told_apart = any(sheet.columns[place].changes().any() for place in named)
    for place in loops(sheet).values():
        is_outside = sheet.columns[place].empty()
        doubtful = doubtful & np.isin(is_outside, is_outside[whole])
    if (stimulus := sheet.find("stimulus")) is not None:
        kinds, _ = screen_kinds(sheet.columns[stimulus])
        shown = np.unique(kinds[whole])
        if 2 * len(shown) <= whole.sum():  # they recur, so a new one is no trial's
            doubtful, are_told_apart = doubtful & np.isin(kinds, shown), True
    # A row that has an answer is another screen, unless it also has some of the trial's outcome.
    given = np.sum([~sheet.columns[place].empty() for place in trial_places(table)], axis=0)
    for wanted in table.found:
        if wanted.required and wanted.options:
            doubtful = doubtful & (table.as_written(wanted.name).empty() | (given > 1))
    gaps = np.unique(np.cumsum(whole)[doubtful])
    is_regular = not are_told_apart and len(gaps) >= NEARLY_EVERY * whole.sum()
    return doubtful & (given > 0) if is_regular else doubtful


def gathered_from_screens(table: TrialTable) -> TrialTable:
    """Make one row of each trial that is spread over screens, if that reads only one way."""
    required = [table.places[one.name] for one in table.found if one.required]
    screens = screen_places(table)
    if not screens or not required:
        return table
    given = np.array([~table.sheet.columns[place].empty() for place in required])
    has_a_whole_trial, has_every_column = given.all(axis=0).any(), given.any(axis=1).all()
    if has_a_whole_trial or not has_every_column:
        return table
    kinds = np.array([table.sheet.columns[place].as_text().values for place in screens])
    is_used = np.asarray(given.any(axis=0))
    # Instructions and surveys get answers too, but are rare beside the screens of a trial.
    _, kind = np.unique(kinds, axis=1, return_inverse=True)
    counts = np.bincount(kind.ravel(), is_used)
    is_used &= (counts >= counts.max() / 4)[kind.ravel()]
    first_screen = kinds[:, [np.argmax(is_used)]]
    begins: Array = np.asarray((kinds == first_screen).all(axis=0))
    if begins[is_used].all():
        return table
    # A screen that got no answer still begins its trial, if such screens are mostly answered.
    rows = is_used | begins if 2 * is_used[begins].sum() > begins.sum() else is_used
    rows &= np.cumsum(begins & rows) > 0
    sheet, begins = table.sheet.take(rows), begins[rows]
    trial, firsts = np.cumsum(begins) - 1, np.flatnonzero(begins)
    steady = [table.places[name] for name in ("participant", "block") if name in table]
    columns = []
    for place, cells in enumerate(sheet.columns):
        filled = np.flatnonzero(~cells.empty())
        if place in (*required, *steady) and _differs_within(cells, filled, trial):
            return table
        picks = firsts.copy()
        picks[trial[filled[::-1]]] = filled[::-1]  # each trial's first filled cell
        columns.append(cells.take(picks))
    sheet = replace(sheet.take(firsts), columns=columns)
    table = replace(table, sheet=sheet, settled=table.settled.union(screens))
    return table.noting("Rows", "each trial is gathered from the rows of several screens")


def _differs_within(cells: Cells, filled: Array, trial: Array) -> bool:
    return bool((cells.take(filled).changes() & (np.diff(trial[filled]) == 0)).any())


def step_numbers(cells: Cells) -> Array:
    """Return each row's step of its trial, from 0, or −1 for an empty cell."""
    positions, labels = cells.labelled(as_code)
    used, firsts = np.unique(positions[positions >= 0], return_index=True)
    if all(np.isfinite(number(labels[place])) for place in used):
        order = sorted(used, key=lambda place: natural_order(labels[place]))
    else:
        order = list(used[np.argsort(firsts)])
    numbers = np.full(len(labels) + 1, -1)
    numbers[order] = np.arange(len(order))
    return np.asarray(numbers[positions])


def gathered_from_steps(sheet: Sheet, place: int) -> Sheet:
    """Make one row of each trial, where the column at `place` numbers the rows within a trial.

    A column keeps each trial's last value. If it differs between steps, each step's value also gets
    a column of its own: `choice` gives `choice_1` and `choice_2`.
    """
    step = step_numbers(sheet.columns[place])
    sheet, step = sheet.take(step >= 0), step[step >= 0]
    if not len(step):
        return sheet
    begins = np.append(True, np.diff(step) <= 0)
    trial, firsts = np.cumsum(begins) - 1, np.flatnonzero(begins)
    headings, columns, further = list(sheet.headings), [], []
    for other, (heading, cells) in enumerate(zip(sheet.headings, sheet.columns, strict=True)):
        filled = np.flatnonzero(~cells.empty())
        columns.append(_one_for_each(cells, filled, trial))
        if other != place and heading and _differs_within(cells, filled, trial):
            for number_ in range(min(step.max() + 1, MAX_SPREAD)):
                headings.append(f"{heading}_{number_ + 1}")
                further.append(_one_for_each(cells, filled[step[filled] == number_], trial))
    fact = Fact("Rows", f"each trial is gathered from a row for each '{sheet.name_of(place)}'")
    return replace(
        sheet.take(firsts),
        headings=headings,
        columns=columns + further,
        widths=None,
        facts=(*sheet.facts, fact),
    )


def _one_for_each(cells: Cells, rows: Array, trial: Array) -> Cells:
    """Return each trial's last cell among these rows, or an empty cell."""
    if cells.texts is None:
        values = np.full(trial[-1] + 1, np.nan)
        values[trial[rows]] = cells.values[rows]
        return Cells(values)
    positions = np.full(trial[-1] + 1, len(cells.texts))
    positions[trial[rows]] = cells.values[rows].astype(int) % len(cells.texts)
    return Cells(positions, [*cells.texts, ""])
