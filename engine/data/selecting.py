"""Which of a sheet's rows are trials."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.errors import InputError, counted, listed, shown, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import EMPTY, Cells, as_code, as_name, number
from reward_lab.engine.data.columns import MISS_FLAGS, Column
from reward_lab.engine.data.questions import (
    NONE,
    DataQuestion,
    Option,
    ReadingInstructions,
    answer,
    column,
)
from reward_lab.engine.data.sheet import Sheet, spelling

# Headings that only jsPsych, PsychoPy and lab.js write.
LOG_SIGNS = {"timeelapsed", "internalnodeid", "psychopyversion", "framerate", "expname", "senderid"}
SCREEN_HEADINGS = re.compile(
    r"trialtype|sender|task|(screen|event|display|routine|zone)(name|type|id)?"
    r"|(trial|test|exp|task)?(part|phase|stage)|trial(name|id|tag)"
)
PRACTICE = re.compile(
    r"(?<!no)(?<!non.)(?<!not.)(?<!post.)practi[cs]e|^prac$|tutorial|warm.?up", re.I
)
JUST_PRACTICE = re.compile(r"(practi[cs]e|prac|tutorial)[ _-]?(\d*|trials?|block|phase)", re.I)
TRAINING = re.compile(
    r"(train(ing)?|demo|example|famil[a-z]+)[ _-]?(\d*|trials?|block|phase)", re.I
)
PART_HEADINGS = re.compile(r"(block|run)?(type|name|label)|cond(ition)?|mode|section|run")
MAX_KINDS = 30


def trial_rows(
    sheet: Sheet,
    places: dict[str, int],
    layout: Sequence[Column],
    guide: ReadingInstructions,
    names: Sequence[str],
) -> tuple[Sheet, list[Fact]]:
    """Without the rows that --where rejects, other screens and practice.

    `names` are those of the file's one person, if it has no IDs.
    """
    facts = []

    def leave_out(rows: Array, what: str) -> None:
        nonlocal sheet
        if rows.any():
            facts.append(Fact("Left out", what))
            sheet = sheet.take(~rows)

    if filled := _filled_down(sheet, places, layout):
        headings = listed(f"'{sheet.name_of(place)}'" for place in filled)
        facts.append(Fact("Rows", f"a value of {headings} holds for the empty cells below it"))
        sheet = replace(sheet, columns=[filled.get(n, c) for n, c in enumerate(sheet.columns)])
    chosen = set()
    for key, values in guide.where.items():
        heading = key.removesuffix("!").strip()
        place = sheet.find(heading) if heading not in places else places[heading]
        if place is not None:
            cells = sheet.columns[place]
            chosen.add(place)
        elif heading == "participant":
            name = next((name for name in names if name in values), names[0])
            cells = Cells(np.zeros(len(sheet.lines), int), [name])
        else:
            error = unknown("column", heading, sheet.headings, most=len(sheet.headings))
            raise InputError(f"{sheet.source}: --where names an {error}")
        is_id = place == places.get("participant")
        rows = _holding(cells, values, is_id)
        for value in values if is_id and "group" in places else ():  # such as "1 (patients)"
            id, _, group = value.removesuffix(")").partition(" (")
            rows |= _holding(cells, [id], True) & _holding(
                sheet.columns[places["group"]], [group], True
            )
        rows = rows == key.endswith("!")
        verb = "is" if key.endswith("!") else "is not"
        leave_out(rows, f"rows where {heading} {verb} {' or '.join(values) or 'empty'}")
    own = [places[c.name] for c in layout if c.name in places and (c.required or c.stands_in)]
    if gathered := _gathered(sheet, places, layout):
        facts.append(Fact("Rows", "each trial is gathered from the rows of several screens"))
        sheet, chosen = gathered, chosen | set(_screens(sheet, places))
    leave_out(
        _other_screens(sheet, places, layout, own), "rows of other screens, which hold no trial"
    )
    _refuse_short_rows(sheet, max(places.values(), default=0))
    for place, heading in enumerate(sheet.headings):
        if place not in chosen and (practice := _practice(sheet, places, place)) is not None:
            leave_out(practice, f"practice rows, as '{heading}' names them")
    if "practice" not in guide.columns:
        _ask_about_training(sheet, places, chosen)
    if "practice" in places:
        flags = sheet.columns[places["practice"]]
        if places["practice"] in chosen or any(map(PRACTICE.search, flags.texts or ())):
            del places["practice"]  # it has chosen its rows already
        else:
            leave_out(flags.numbers() == 1, "practice rows")
    _ask_which_screens(sheet, places, own, chosen)
    return sheet, facts


def _filled_down(
    sheet: Sheet, places: Mapping[str, int], layout: Sequence[Column]
) -> dict[int, Cells]:
    """IDs or blocks that are written only where they begin, as merged cells are, on every row."""
    filled: dict[int, Cells] = {}
    tops = ([c.text(n).lower() in EMPTY for n in range(min(len(c), 2))] for c in sheet.columns)
    begun = [place for place, empty in enumerate(tops) if empty == [False, True]]
    own = [places[c.name] for c in layout if c.name in places and c.required and not c.steady]
    for place in (places[c.name] for c in layout if c.steady and places.get(c.name) in begun):
        given = ~sheet.columns[place].empty()
        if (given[1:] & given[:-1]).any() or 4 * given.sum() > len(given) or is_log(sheet):
            continue
        if any(sheet.columns[n].empty()[~given].mean() > 0.5 for n in own):
            continue
        above = np.flatnonzero(given)[np.cumsum(given) - 1]
        for n in begun:  # such as a group, beside each ID
            if (n == place or n not in places.values()) and (
                sheet.columns[n].empty() != given
            ).all():
                filled[n] = sheet.columns[n].take(above)
    return filled


def _ask_about_training(sheet: Sheet, places: Mapping[str, int], chosen: set[int]) -> None:
    """Some labs' training is practice, and others' is the part in which people learn."""
    groupings = [places[name] for name in ("block", "session") if name in places]
    for place, (heading, cells) in enumerate(zip(sheet.headings, sheet.columns, strict=True)):
        if not (
            place in groupings or _is_screen(heading) or PART_HEADINGS.fullmatch(spelling(heading))
        ):
            continue
        if (
            place in chosen
            or not cells.texts
            or (place in places.values() and place not in groupings)
        ):
            continue
        rows = cells.matching(TRAINING.fullmatch)
        if _part_of_someone(sheet, places, rows):
            kinds = sorted({cells.texts[n] for n in np.unique(cells.values[rows])})
            heading, words = sheet.name_of(place), listed(kinds)
            answers = [
                answer(f"{words} is practice", *(Option("where", k, f"{heading}!") for k in kinds)),
                answer(f"only {words} counts", *(Option("where", k, heading) for k in kinds)),
            ]
            raise DataQuestion(
                sheet.source,
                f"{sheet.source}, row {sheet.lines[np.argmax(rows)]}: '{heading}' is {words} on "
                f"{rows.sum():,} of {len(rows):,} rows, which may be practice or the task itself.",
                [
                    *answers[:: 1 if rows.mean() < 0.5 else -1],
                    answer("every row counts", column("practice", NONE)),
                ],
            )


def _holding(cells: Cells, values: Sequence[str], exactly: bool) -> Array:
    tidy = as_name if exactly else as_code
    wanted = set(map(tidy, values))
    return cells.matching(lambda text: tidy(text) in wanted)


def _practice(sheet: Sheet, places: Mapping[str, int], place: int) -> Array | None:
    """The rows that this column calls practice. In any column but a block's or a screen's, that
    must be the whole cell, and hold for only some of a person's rows, or it is a note or a group.
    """
    cells = sheet.columns[place]
    is_grouping = place in (places.get(name) for name in ("block", "session", "practice"))
    if not cells.texts or (place in places.values() and not is_grouping):
        return None
    if is_grouping or _is_screen(sheet.headings[place]):
        return cells.matching(lambda text: len(text) < 40 and PRACTICE.search(text))
    rows = cells.matching(JUST_PRACTICE.fullmatch)
    return rows if _part_of_someone(sheet, places, rows) else None


def _part_of_someone(sheet: Sheet, places: Mapping[str, int], rows: Array) -> bool:
    """Whether these are some of a person's rows. All of them would be a group's name."""
    if not rows.any() or "participant" not in places:
        return bool(rows.any() and not rows.all())
    ids = sheet.columns[places["participant"]].as_text().values
    return bool(np.isin(ids[~rows], ids[rows]).any())


def _is_screen(heading: str) -> bool:
    return bool(SCREEN_HEADINGS.fullmatch(spelling(heading)))


def is_log(sheet: Sheet) -> bool:
    spelt = list(map(spelling, sheet.headings))
    return bool(LOG_SIGNS & set(spelt)) or any(name.endswith("thisn") for name in spelt)


def _screens(sheet: Sheet, places: Mapping[str, int]) -> list[int]:
    """The columns that say what kind of screen a row is."""
    return [
        place
        for place, heading in enumerate(sheet.headings)
        if _is_screen(heading) and place not in places.values() and sheet.columns[place].texts
    ]


def _gathered(sheet: Sheet, places: Mapping[str, int], layout: Sequence[Column]) -> Sheet | None:
    """One row for each trial, if a log spreads it over screens in a way that reads only one way."""
    own = [places[c.name] for c in layout if c.name in places and c.required]
    screens = _screens(sheet, places)
    if not screens or not own:
        return None
    given = np.array([~sheet.columns[place].empty() for place in own])
    if given.all(axis=0).any() or not given.any(axis=1).all():
        return None
    rows = np.flatnonzero(given.any(axis=0))
    sheet, given = sheet.take(rows), given[:, rows]
    kinds = np.array([sheet.columns[place].as_text().values for place in screens])
    begins = (kinds == kinds[:, :1]).all(axis=0)  # the screen with which the first trial begins
    trial, firsts = np.cumsum(begins), np.flatnonzero(begins)
    columns = []
    for place, cells in enumerate(sheet.columns):
        filled = np.flatnonzero(~cells.empty())
        same = np.diff(trial[filled]) == 0
        is_single = place in own or place in (places.get(n) for n in ("participant", "block"))
        if is_single and (same & (np.diff(cells.values[filled]) != 0)).any():
            return None
        picks = firsts.copy()
        filled = filled[np.append(True, ~same)[: len(filled)]]
        picks[trial[filled] - 1] = filled
        columns.append(cells.take(picks))
    return None if begins.all() else replace(sheet.take(firsts), columns=columns)


def _other_screens(
    sheet: Sheet, places: Mapping[str, int], layout: Sequence[Column], own: Sequence[int]
) -> Array:
    """A row that lacks part of a trial is a miss, unless something shows that it is no trial."""
    others = np.zeros(len(sheet.lines), bool)
    required = [places[c.name] for c in layout if c.name in places and c.required] or own
    empty = {place: sheet.columns[place].empty() for place in own}
    whole = ~np.logical_or.reduce([others, *(empty[place] for place in required)])
    if whole.all() or not whole.any():
        return others
    for place in _screens(sheet, places):
        kinds, labels = sheet.columns[place].labelled(lambda text: text or " ")
        others |= np.bincount(kinds[whole], minlength=len(labels))[kinds] == 0
    numbered = "trial" in places and spelling(sheet.headings[places["trial"]]) != "trialindex"
    marks = [c.name for c in layout if c.required and c.given and c.name in places]
    marks += ["trial"] * numbered
    unmarked = np.logical_and.reduce([~whole, *(sheet.columns[places[n]].empty() for n in marks)])
    if is_log(sheet):
        others |= unmarked
    elif numbered or "block" in marks:
        others |= unmarked & np.logical_and.reduce(
            [empty[place] for place in own if place != places.get("stimulus")]
        )
    if sheet.widths is not None and len(sheet.headings) > 2:
        others |= ~whole & (sheet.widths == 1) & (0 not in own)  # a note below the table
    for name in MISS_FLAGS:
        if name in places:
            others &= ~sheet.columns[places[name]].matching(lambda text: number(text) == 1)
    return others


def _refuse_short_rows(sheet: Sheet, last_needed: int) -> None:
    if sheet.widths is None:
        return
    for row in np.flatnonzero(sheet.widths <= last_needed)[:1]:
        count = int(sheet.widths[row])
        start = [cells.text(row) for cells in sheet.columns[: min(count, 3)]]
        raise InputError(
            f"{sheet.source}, row {sheet.lines[row]}: found {counted(count, 'cell')}, starting "
            f"{shown(start)}; the header has {len(sheet.headings)}. Is the row cut short, or a "
            "note rather than a trial?"
        )


def _ask_which_screens(
    sheet: Sheet, places: Mapping[str, int], own: Sequence[int], chosen: set[int]
) -> None:
    """Several kinds of screen may each hold what looks like a trial, or the same trial twice."""
    for place in _screens(sheet, places):
        kinds, labels = sheet.columns[place].labelled(lambda text: text or " ")
        counts = np.bincount(kinds, minlength=len(labels))
        present = [labels[n].strip() for n in np.argsort(-counts, kind="stable") if counts[n]]
        if place in chosen or not 1 < len(present) <= MAX_KINDS:
            continue
        compared = [*own, places["trial"]] if "trial" in places and not is_log(sheet) else own
        echoes = np.diff(kinds) != 0
        for other in compared[-1:] if len(compared) > len(own) else compared:
            echoes &= np.diff(sheet.columns[other].as_text().values) == 0
        if is_log(sheet) or echoes.sum() >= 0.9 * len(kinds) / 2:
            heading = sheet.name_of(place)
            options = [Option("where", kind, heading) for kind in present]
            raise DataQuestion(
                sheet.source,
                f"{sheet.source}, row {sheet.lines[np.argmax(kinds != kinds[0])]}: rows of several "
                f"kinds hold a trial's columns: '{heading}' is {listed(present)}.",
                [
                    *(
                        answer(f"only {o.value or 'unnamed'} rows are trials", o)
                        for o in options[:4]
                    ),
                    answer("all of them are trials", *options),
                ],
            )
