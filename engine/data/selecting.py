"""This module keeps the rows of a sheet that are trials.

It leaves out what `--where` rejects, practice, and the rows that an experiment's log writes for
its other screens, such as instructions and feedback.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reward_lab.engine.core.dataset import LEFT_OUT
from reward_lab.engine.core.errors import InputError, counted, listed, shown, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import EMPTY, Cells, as_code, as_name
from reward_lab.engine.data.logs import (
    gathered_from_screens,
    is_log,
    loops,
    names_screens,
    other_screens,
)
from reward_lab.engine.data.recipe import NOT
from reward_lab.engine.data.sessions import person_names
from reward_lab.engine.data.table import TrialTable

MENTIONS_PRACTICE = re.compile(
    r"(?<!no)(?<!non.)(?<!not.)(?<!post.)practi[cs]e|^prac$|tutorial|warm.?up", re.I
)
IS_PRACTICE = re.compile(r"(practi[cs]e|prac|tutorial)[ _-]?(\d*|trials?|block|phase)", re.I)
LONGEST_LABEL = 40  # A longer cell is a text that was shown, and not the name of a screen.


def selected(table: TrialTable) -> TrialTable:
    """Return the table with only its trials, and with facts that say what was left out."""
    table = _filled_down(table)
    for key, values in table.recipe.where.items():
        table = _where(table, key, values)
    if table.sheet.carried:  # an export's rows were chosen when it was written
        return table
    table = gathered_from_screens(table)
    table = _without(table, other_screens(table), "rows of other screens, which hold no trial")
    _refuse_short_rows(table)
    return _without_flagged_practice(_without_named_practice(table))


def _without(table: TrialTable, rows: Array, what: str) -> TrialTable:
    return table.take(~rows).noting(LEFT_OUT, what) if rows.any() else table


def _filled_down(table: TrialTable) -> TrialTable:
    """Repeat IDs or blocks that are written only where they begin, as merged cells are."""
    sheet = table.sheet
    only_on_top = [
        place
        for place, cells in enumerate(sheet.columns)
        if len(cells) > 1 and cells.text(0).lower() not in EMPTY and cells.text(1).lower() in EMPTY
    ]
    varying = [one.name for one in table.found if one.required and not one.steady]
    filled: dict[int, Cells] = {}
    for wanted in table.found:
        place = table.places[wanted.name]
        if not wanted.steady or place not in only_on_top or is_log(sheet):
            continue
        given = ~sheet.columns[place].empty()
        if (given[1:] & given[:-1]).any() or given.mean() > 0.25:
            continue
        if any(table.as_written(name).empty()[~given].mean() > 0.5 for name in varying):
            continue  # the rows between are not trials
        above = np.flatnonzero(given)[np.cumsum(given) - 1]
        for other in only_on_top:  # such as a group, beside each ID
            is_free = other == place or other not in table.places.values()
            if is_free and (sheet.columns[other].empty() != given).all():
                filled[other] = sheet.columns[other].take(above)
    if not filled:
        return table
    columns = [filled.get(place, cells) for place, cells in enumerate(sheet.columns)]
    headings = listed(f"'{sheet.name_of(place)}'" for place in filled)
    table = replace(table, sheet=replace(sheet, columns=columns))
    return table.noting("Rows", f"a value of {headings} holds for the empty cells below it")


def _where(table: TrialTable, key: str, values: Sequence[str]) -> TrialTable:
    """Keep the rows with one of these values or, if the key ends in `NOT`, the other rows."""
    sheet, heading = table.sheet, key.removesuffix(NOT).strip()
    place = table.places[heading] if heading in table.places else sheet.find(heading)
    if place is not None:
        cells = sheet.columns[place]
        table = replace(table, settled=table.settled | {place})
    elif heading == "participant":  # the file is one person's, who is named for it
        names = [sheet.person_name, *person_names(Path(sheet.source))]
        name = next((name for name in names if name in values), names[0])
        cells = Cells(np.zeros(len(table), int), [name])
    else:
        error = unknown("column", heading, sheet.headings, most=len(sheet.headings))
        raise InputError(f"{sheet.source}: --where names an {error}")
    is_id = place == table.places.get("participant")
    rows = _holding(cells, values, as_ids=is_id)
    if is_id and "group" in table:
        for value in values:  # such as "1 (patients)"
            name, _, group = value.removesuffix(")").partition(" (")
            in_group = _holding(table.as_written("group"), [group], as_ids=True)
            rows |= _holding(cells, [name], as_ids=True) & in_group
    words = " or ".join(values) or "empty"
    if key.endswith(NOT):
        return _without(table, rows, f"rows where {heading} is {words}")
    return _without(table, ~rows, f"rows where {heading} is not {words}")


def _holding(cells: Cells, values: Sequence[str], as_ids: bool) -> Array:
    tidy = as_name if as_ids else as_code
    wanted = set(map(tidy, values))
    return cells.matching(lambda text: tidy(text) in wanted)


def _refuse_short_rows(table: TrialTable) -> None:
    sheet = table.sheet
    if sheet.widths is None:
        return
    in_the_file = [place for place in table.places.values() if place not in sheet.formulas]
    is_short = sheet.widths <= max([*in_the_file, *sheet.consumed], default=0)
    if is_short.any():
        row = int(np.argmax(is_short))
        count = int(sheet.widths[row])
        start = [cells.text(row) for cells in sheet.columns[: min(count, 3)]]
        raise InputError(
            f"{sheet.source}, row {sheet.lines[row]}: found {counted(count, 'cell')}, starting "
            f"{shown(start)}; the header has {len(sheet.headings)}. Is the row cut short, or a "
            "note rather than a trial?"
        )


def _without_named_practice(table: TrialTable) -> TrialTable:
    """Leave out the rows that a loop's name or some column calls practice.

    In a column that does not name blocks or screens, that must be the whole cell, and must hold
    for only some of a person's rows. Otherwise it is a note, or the name of a group.
    """
    for name, place in loops(table.sheet).items():
        is_practice = MENTIONS_PRACTICE.search(name) or name.lower().startswith("prac")
        if is_practice and place not in table.settled:
            rows = ~table.sheet.columns[place].empty()
            table = _without(table, rows, f"practice rows, which are in the loop '{name}'")
    groupings = places_of(table, "block", "session", "practice")
    for place in part_columns(table, groupings):
        heading, cells = table.sheet.headings[place], table.sheet.columns[place]
        if place in groupings or names_screens(heading):
            rows = cells.matching(
                lambda text: len(text) < LONGEST_LABEL and MENTIONS_PRACTICE.search(text)
            )
        else:
            rows = cells.matching(IS_PRACTICE.fullmatch)
            if not are_part_of_someone(table, rows):
                continue
        table = _without(table, rows, f"practice rows, as '{heading}' names them")
    return table


def _without_flagged_practice(table: TrialTable) -> TrialTable:
    if "practice" not in table:
        return table
    flags = table.as_written("practice")
    has_names = any(map(MENTIONS_PRACTICE.search, flags.texts or ()))
    if table.places["practice"] in table.settled or has_names:
        return table.without("practice")  # it has chosen its rows already
    return _without(table, flags.numbers() == 1, "practice rows")


def places_of(table: TrialTable, *names: str) -> list[int]:
    return [table.places[name] for name in names if name in table.places]


def part_columns(table: TrialTable, groupings: Sequence[int]) -> list[int]:
    """Return the places of the text columns that are unused, or are among `groupings`."""
    return [
        place
        for place, cells in enumerate(table.sheet.columns)
        if place in groupings or place not in table.places.values()
        if cells.texts and place not in table.settled and place not in table.sheet.carried
    ]


def are_part_of_someone(table: TrialTable, rows: Array) -> bool:
    """Return whether these are some of a person's rows. All of them would be a group's name."""
    if not rows.any() or "participant" not in table:
        return bool(rows.any() and not rows.all())
    ids = table.as_written("participant").as_text().values
    return bool(np.isin(ids[~rows], ids[rows]).any())
