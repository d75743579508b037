"""These detectors look at a sheet before any row is read: its shape, headings and encoding."""

import codecs
import re
from collections import Counter

import numpy as np

from reward_lab.engine.core.errors import listed, shown
from reward_lab.engine.core.files import WESTERN, code_page_name
from reward_lab.engine.data.guessing import CLEAR_SCORE, rank_columns
from reward_lab.engine.data.questions import Question, answer
from reward_lab.engine.data.recipe import NOT, Option, column
from reward_lab.engine.data.sheet import spelling
from reward_lab.engine.data.table import TrialTable

FEWEST_WIDE_TRIALS = 10  # A table with this many headings such as Choice_1, Choice_2 is wide.


def twin_headings(table: TrialTable) -> Question | None:
    """Ask which is meant of two columns that have one heading."""
    sheet, named = table.sheet, table.recipe.columns
    spellings = [spelling(heading) for heading in sheet.headings]
    for name, place in table.places.items():
        twins = [
            other
            for other, heading in enumerate(spellings)
            if heading == spellings[place]
            and (other == place or other not in (*table.places.values(), *sheet.carried))
        ]
        is_settled = name in named and (
            sheet.headings.count(named[name]) == 1 or named[name].isdigit()
        )
        if len(twins) > 1 and not is_settled and place not in sheet.formulas:
            answers = [
                answer(f"{name} is column {twin + 1}", column(name, sheet.name_of(twin)))
                for twin in sorted(twins, key=lambda twin: sheet.headings[twin] != name)
            ]
            return table.question(f"two columns are named '{sheet.headings[place]}'.", *answers)
    return None


def wide_table(table: TrialTable) -> Question | None:
    """Say how to reshape a table that has a row for each person, and a column for each trial."""
    sheet = table.sheet
    numbered = (re.fullmatch(r"(\D+?)[_. ]?\d+", heading) for heading in sheet.headings)
    counts = Counter(match[1] for match in numbered if match)
    stems = [stem for stem, count in counts.items() if count >= FEWEST_WIDE_TRIALS]
    has_little_else = len(sheet.headings) - sum(counts[stem] for stem in stems) <= 3
    required = [wanted for wanted in table.layout.values() if wanted.required]
    if not any(has_little_else or one.hints_in(stem) for stem in stems for one in required):
        return None
    return Question(
        sheet.source,
        f"{sheet.source}: is a wide table, with a row for each person and a column for each trial "
        f"({listed(stems)}, numbered up to {counts[stems[0]]}). Allowed is a row for each trial. "
        "Reshape it with pandas' wide_to_long or R's pivot_longer, and join any other such files "
        "to it by person and trial.",
    )


def empty_where_it_matters(table: TrialTable) -> Question | None:
    """Ask about a required column that is empty on every trial, where another column is not."""
    sheet, required = table.sheet, [one for one in table.found if one.required or one.stands_in]
    for wanted in required:
        if not wanted.required or table.was_mentioned(wanted.name) or len(required) < 2:
            continue
        is_empty = table.as_written(wanted.name).empty()
        if not is_empty.any():
            continue
        others = (~table.as_written(one.name).empty() for one in required if one is not wanted)
        trials = np.logical_and.reduce(list(others))
        if not trials.any() or not is_empty[trials].all():
            continue
        ranks = rank_columns(sheet.take(trials), wanted, list(table.places.values()))
        rivals = [sheet.name_of(place) for score, place in ranks[:3] if score >= CLEAR_SCORE]
        if rivals:
            own = table.heading(wanted.name)
            return table.question(
                f"'{own}' is empty on every row that has the rest of a trial.",
                *(answer(f"{wanted.name} is '{one}'", column(wanted.name, one)) for one in rivals),
                answer(f"'{own}' is on a row of its own", column(wanted.name, own)),
                row=int(np.argmax(trials)),
            )
    return None


def doubtful_code_page(table: TrialTable) -> Question | None:
    """Ask about a code page that was guessed, if Windows-1252 reads a used cell differently."""
    sheet = table.sheet
    if not sheet.code_page or codecs.lookup(sheet.code_page).name == WESTERN:
        return None
    # Numbers read the same in both, and so do amounts, whatever their currency's sign.
    places = [table.places[one.name] for one in table.found if one.text or one.options]
    places += [sheet.find(heading.removesuffix(NOT)) or 0 for heading in table.recipe.where]
    for cells in (sheet.columns[place] for place in places):
        for text in cells.texts or ():
            raw = text.encode(sheet.code_page, errors="replace")
            western = raw.decode(WESTERN, errors="replace")
            if western == text or "\ufffd" in western:  # then Windows-1252 lacks one of its bytes
                continue
            readings = {WESTERN: western, sheet.code_page: text}
            answers = [
                answer(
                    f"it is {shown(reading)}, in {code_page_name(page)}", Option("encoding", page)
                )
                for page, reading in readings.items()
            ]
            is_foreign = 2 * sum(not letter.isascii() for letter in western) > len(western)
            return table.question(
                "the file does not say which code page it is in, and this cell depends on it.",
                *(answers[::-1] if is_foreign else answers),
                row=int(np.argmax(cells.matching(text.__eq__))),
            )
    return None
