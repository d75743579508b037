"""This module decides which of a sheet's rows are trials.

It leaves out what `--where` rejects, practice, and the rows that an experiment's log writes for
its other screens, such as instructions and feedback.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from reward_lab.engine.core.dataset import LEFT_OUT, Fact
from reward_lab.engine.core.errors import InputError, counted, listed, shown, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import EMPTY, Cells, as_code, as_name, number
from reward_lab.engine.data.columns import MISS_FLAGS, Column
from reward_lab.engine.data.order import counts_screens
from reward_lab.engine.data.questions import (
    NONE,
    NOT,
    DataQuestion,
    Option,
    ReadingInstructions,
    answer,
    column,
    leave_out,
)
from reward_lab.engine.data.sheet import Sheet, spelling

# Only jsPsych, PsychoPy and lab.js write these headings.
LOG_SIGNS = {"timeelapsed", "internalnodeid", "psychopyversion", "framerate", "expname", "senderid"}
SCREEN_HEADINGS = re.compile(
    r"trialtype|sender|task|(screen|event|display|routine|zone)(name|type|id)?"
    r"|(trial|test|exp|task)?(part|phase|stage)|trial(name|id|tag)"
)
PART_HEADINGS = re.compile(r"(block|run)?(type|name|label)|cond(ition)?|mode|section|run")
MENTIONS_PRACTICE = re.compile(
    r"(?<!no)(?<!non.)(?<!not.)(?<!post.)practi[cs]e|^prac$|tutorial|warm.?up", re.I
)
IS_PRACTICE = re.compile(r"(practi[cs]e|prac|tutorial)[ _-]?(\d*|trials?|block|phase)", re.I)
IS_TRAINING = re.compile(
    r"(train(ing)?|demo|example|famil[a-z]+)[ _-]?(\d*|trials?|block|phase)", re.I
)
LONGEST_LABEL = 40  # A longer cell is a text that was shown, and not the name of a screen.
MOST_SCREEN_KINDS = 30


def select_trials(
    sheet: Sheet,
    places: Mapping[str, int],
    layout: Sequence[Column],
    instructions: ReadingInstructions,
    person_names: Sequence[str],
) -> tuple[Sheet, dict[str, int]]:
    """Return the sheet with only its trials, and the places of the columns still to be read.

    The sheet's facts say what was left out. `person_names` are what `--where` may call the file's
    one person, if it has no IDs.
    """
    selection = _Selection(sheet, dict(places), layout)
    selection.fill_down()
    for key, values in instructions.where.items():
        selection.apply_where(key, values, person_names)
    selection.gather_screens()
    selection.leave_out(selection.other_screens(), "rows of other screens, which hold no trial")
    selection.refuse_short_rows()
    selection.leave_out_named_practice()
    if "practice" not in instructions.columns:
        selection.ask_about_training()
    selection.leave_out_flagged_practice()
    selection.ask_which_screens()
    return selection.sheet, selection.places


@dataclass
class _Selection:
    """A sheet whose rows are being narrowed down to its trials."""

    sheet: Sheet
    places: dict[str, int]
    layout: Sequence[Column]
    settled: set[int] = field(default_factory=set)  # columns that have chosen their rows already

    @property
    def found(self) -> list[Column]:
        """The task's columns that the sheet has."""
        return [wanted for wanted in self.layout if wanted.name in self.places]

    @property
    def required_places(self) -> list[int]:
        return [self.places[wanted.name] for wanted in self.found if wanted.required]

    @property
    def trial_places(self) -> list[int]:
        """The places of the required columns, and of those that can stand in for them."""
        return [self.places[one.name] for one in self.found if one.required or one.stands_in]

    @property
    def screen_places(self) -> list[int]:
        """The places of the unused columns that say what kind of screen a row is."""
        return [
            place
            for place, heading in enumerate(self.sheet.headings)
            if _names_screens(heading) and place not in self.places.values()
            if self.sheet.columns[place].texts
        ]

    def _places_of(self, *names: str) -> list[int]:
        return [self.places[name] for name in names if name in self.places]

    def _note(self, topic: str, text: str) -> None:
        self.sheet = replace(self.sheet, facts=(*self.sheet.facts, Fact(topic, text)))

    def leave_out(self, rows: Array, what: str) -> None:
        if rows.any():
            self.sheet = self.sheet.take(~rows)
            self._note(LEFT_OUT, what)

    def fill_down(self) -> None:
        """Repeat IDs or blocks that are written only where they begin, as merged cells are."""
        sheet = self.sheet
        only_on_top = [
            place
            for place, cells in enumerate(sheet.columns)
            if len(cells) > 1
            and cells.text(0).lower() not in EMPTY
            and cells.text(1).lower() in EMPTY
        ]
        varying = [self.places[one.name] for one in self.found if one.required and not one.steady]
        filled: dict[int, Cells] = {}
        for wanted in self.found:
            place = self.places[wanted.name]
            if not wanted.steady or place not in only_on_top or _is_log(sheet):
                continue
            given = ~sheet.columns[place].empty()
            if (given[1:] & given[:-1]).any() or given.mean() > 0.25:
                continue
            if any(sheet.columns[other].empty()[~given].mean() > 0.5 for other in varying):
                continue  # the rows between are not trials
            above = np.flatnonzero(given)[np.cumsum(given) - 1]
            for other in only_on_top:  # such as a group, beside each ID
                is_free = other == place or other not in self.places.values()
                if is_free and (sheet.columns[other].empty() != given).all():
                    filled[other] = sheet.columns[other].take(above)
        if filled:
            columns = [filled.get(place, cells) for place, cells in enumerate(sheet.columns)]
            self.sheet = replace(sheet, columns=columns)
            headings = listed(f"'{sheet.name_of(place)}'" for place in filled)
            self._note("Rows", f"a value of {headings} holds for the empty cells below it")

    def apply_where(self, key: str, values: Sequence[str], person_names: Sequence[str]) -> None:
        """Keep the rows with one of these values or, if the key ends in `NOT`, the other rows."""
        sheet, heading = self.sheet, key.removesuffix(NOT).strip()
        place = self.places[heading] if heading in self.places else sheet.find(heading)
        if place is not None:
            cells = sheet.columns[place]
            self.settled.add(place)
        elif heading == "participant":
            name = next((name for name in person_names if name in values), person_names[0])
            cells = Cells(np.zeros(len(sheet.lines), int), [name])
        else:
            error = unknown("column", heading, sheet.headings, most=len(sheet.headings))
            raise InputError(f"{sheet.source}: --where names an {error}")
        is_id = place == self.places.get("participant")
        rows = _holding(cells, values, as_ids=is_id)
        if is_id and "group" in self.places:
            groups = sheet.columns[self.places["group"]]
            for value in values:  # such as "1 (patients)"
                name, _, group = value.removesuffix(")").partition(" (")
                in_group = _holding(groups, [group], as_ids=True)
                rows |= _holding(cells, [name], as_ids=True) & in_group
        words = " or ".join(values) or "empty"
        if key.endswith(NOT):
            self.leave_out(rows, f"rows where {heading} is {words}")
        else:
            self.leave_out(~rows, f"rows where {heading} is not {words}")

    def gather_screens(self) -> None:
        """Make one row of each trial that is spread over screens, if that reads only one way."""
        required, screens = self.required_places, self.screen_places
        if not screens or not required:
            return
        given = np.array([~self.sheet.columns[place].empty() for place in required])
        has_a_whole_trial, has_every_column = given.all(axis=0).any(), given.any(axis=1).all()
        if has_a_whole_trial or not has_every_column:
            return
        sheet = self.sheet.take(np.flatnonzero(given.any(axis=0)))
        kinds = np.array([sheet.columns[place].as_text().values for place in screens])
        begins = (kinds == kinds[:, :1]).all(axis=0)  # the screen with which the first trial begins
        if begins.all():
            return
        trial, firsts = np.cumsum(begins) - 1, np.flatnonzero(begins)
        one_value_each = [*required, *self._places_of("participant", "block")]
        columns = []
        for place, cells in enumerate(sheet.columns):
            filled = np.flatnonzero(~cells.empty())
            is_first = np.diff(trial[filled], prepend=-1) != 0
            differs_within_a_trial = ~is_first[1:] & (np.diff(cells.values[filled]) != 0)
            if place in one_value_each and differs_within_a_trial.any():
                return
            picks = firsts.copy()
            picks[trial[filled[is_first]]] = filled[is_first]
            columns.append(cells.take(picks))
        self.sheet = replace(sheet.take(firsts), columns=columns)
        self.settled.update(screens)
        self._note("Rows", "each trial is gathered from the rows of several screens")

    def other_screens(self) -> Array:
        """Return the rows that are no trials. Any other row that lacks part of one is a miss."""
        sheet, places = self.sheet, self.places
        others = np.zeros(len(sheet.lines), bool)
        empty = {place: sheet.columns[place].empty() for place in self.trial_places}
        needed = self.required_places or self.trial_places
        incomplete = np.logical_or.reduce([others, *(empty[place] for place in needed)])
        if incomplete.all() or not incomplete.any():
            return others
        for place in self.screen_places:  # kinds of screen that never hold a whole trial
            kinds, labels = _screen_kinds(sheet.columns[place])
            others |= np.bincount(kinds[~incomplete], minlength=len(labels))[kinds] == 0
        # Even a missed trial has its number, and whatever was set before the choice.
        always_given = [wanted.name for wanted in self.found if wanted.required and wanted.given]
        if "trial" in places and not counts_screens(sheet.headings[places["trial"]]):
            always_given.append("trial")
        unmarked = np.logical_and.reduce(
            [incomplete, *(sheet.columns[places[name]].empty() for name in always_given)]
        )
        if _is_log(sheet):
            others |= unmarked
        elif "trial" in always_given or "block" in always_given:
            blanks = [rows for place, rows in empty.items() if place != places.get("stimulus")]
            others |= unmarked & np.logical_and.reduce(blanks)
        if sheet.widths is not None and len(sheet.headings) > 2 and 0 not in empty:
            others |= incomplete & (sheet.widths == 1)  # a note below the table
        for place in self._places_of(*MISS_FLAGS):
            others &= ~sheet.columns[place].matching(lambda text: number(text) == 1)
        return others

    def refuse_short_rows(self) -> None:
        sheet = self.sheet
        if sheet.widths is None:
            return
        is_short = sheet.widths <= max(self.places.values(), default=0)
        if is_short.any():
            row = int(np.argmax(is_short))
            count = int(sheet.widths[row])
            start = [cells.text(row) for cells in sheet.columns[: min(count, 3)]]
            raise InputError(
                f"{sheet.source}, row {sheet.lines[row]}: found {counted(count, 'cell')}, starting "
                f"{shown(start)}; the header has {len(sheet.headings)}. Is the row cut short, or a "
                "note rather than a trial?"
            )

    def leave_out_named_practice(self) -> None:
        """Leave out the rows that some column calls practice.

        In a column that does not name blocks or screens, that must be the whole cell, and must hold
        for only some of a person's rows. Otherwise it is a note, or the name of a group.
        """
        groupings = self._places_of("block", "session", "practice")
        for place, heading in enumerate(self.sheet.headings):
            if not self._may_name_parts(place, groupings):
                continue
            cells = self.sheet.columns[place]
            if place in groupings or _names_screens(heading):
                rows = cells.matching(
                    lambda text: len(text) < LONGEST_LABEL and MENTIONS_PRACTICE.search(text)
                )
            else:
                rows = cells.matching(IS_PRACTICE.fullmatch)
                if not self._are_part_of_someone(rows):
                    continue
            self.leave_out(rows, f"practice rows, as '{heading}' names them")

    def leave_out_flagged_practice(self) -> None:
        if "practice" not in self.places:
            return
        flags = self.sheet.columns[self.places["practice"]]
        has_names = any(map(MENTIONS_PRACTICE.search, flags.texts or ()))
        if self.places["practice"] in self.settled or has_names:
            del self.places["practice"]  # it has chosen its rows already
        else:
            self.leave_out(flags.numbers() == 1, "practice rows")

    def ask_about_training(self) -> None:
        """Ask about training, which is practice in some labs and the task itself in others."""
        sheet, groupings = self.sheet, self._places_of("block", "session")
        for place, (heading, cells) in enumerate(zip(sheet.headings, sheet.columns, strict=True)):
            names_parts = _names_screens(heading) or PART_HEADINGS.fullmatch(spelling(heading))
            if not (place in groupings or names_parts):
                continue
            if not self._may_name_parts(place, groupings):
                continue
            rows = cells.matching(IS_TRAINING.fullmatch)
            if not self._are_part_of_someone(rows):
                continue
            kinds = sorted({(cells.texts or ())[kind] for kind in np.unique(cells.values[rows])})
            heading, words = sheet.name_of(place), listed(kinds)
            answers = [
                answer(f"{words} is practice", *(leave_out(heading, kind) for kind in kinds)),
                answer(f"only {words} counts", *(Option("where", kind, heading) for kind in kinds)),
            ]
            if rows.mean() >= 0.5:
                answers.reverse()
            raise DataQuestion(
                sheet.source,
                f"{sheet.source}, row {sheet.lines[np.argmax(rows)]}: '{heading}' is {words} on "
                f"{rows.sum():,} of {len(rows):,} rows, which may be practice or the task itself.",
                [*answers, answer("every row counts", column("practice", NONE))],
            )

    def _may_name_parts(self, place: int, groupings: Sequence[int]) -> bool:
        """Return whether this is a column of text that is unused or is one of `groupings`."""
        is_free = place in groupings or place not in self.places.values()
        return is_free and place not in self.settled and bool(self.sheet.columns[place].texts)

    def _are_part_of_someone(self, rows: Array) -> bool:
        """Return whether these are some of a person's rows. All of them would be a group's name."""
        if not rows.any() or "participant" not in self.places:
            return bool(rows.any() and not rows.all())
        ids = self.sheet.columns[self.places["participant"]].as_text().values
        return bool(np.isin(ids[~rows], ids[rows]).any())

    def ask_which_screens(self) -> None:
        """Ask if several kinds of screen each hold what looks like a trial, or one trial twice."""
        sheet = self.sheet
        for place in self.screen_places:
            kinds, labels = _screen_kinds(sheet.columns[place])
            counts = np.bincount(kinds, minlength=len(labels))
            commonest_first = np.argsort(-counts, kind="stable")
            present = [labels[kind].strip() for kind in commonest_first if counts[kind]]
            if place in self.settled or not 1 < len(present) <= MOST_SCREEN_KINDS:
                continue
            if not (_is_log(sheet) or self._has_each_trial_twice(kinds)):
                continue
            heading = sheet.name_of(place)
            options = [Option("where", kind, heading) for kind in present]
            answers = [
                answer(f"only {option.value or 'unnamed'} rows are trials", option)
                for option in options[:4]
            ]
            raise DataQuestion(
                sheet.source,
                f"{sheet.source}, row {sheet.lines[np.argmax(kinds != kinds[0])]}: rows of several "
                f"kinds hold a trial's columns: '{heading}' is {listed(present)}.",
                [*answers, answer("all of them are trials", *options)],
            )

    def _has_each_trial_twice(self, kinds: Array) -> bool:
        """Return whether nearly every second row repeats the one above, on another screen."""
        repeats = np.diff(kinds) != 0
        for place in self._places_of("trial") or self.trial_places:
            repeats &= np.diff(self.sheet.columns[place].as_text().values) == 0
        return bool(repeats.sum() >= 0.9 * len(kinds) / 2)


def _holding(cells: Cells, values: Sequence[str], as_ids: bool) -> Array:
    tidy = as_name if as_ids else as_code
    wanted = set(map(tidy, values))
    return cells.matching(lambda text: tidy(text) in wanted)


def _names_screens(heading: str) -> bool:
    return bool(SCREEN_HEADINGS.fullmatch(spelling(heading)))


def _screen_kinds(cells: Cells) -> tuple[Array, list[str]]:
    """Return each row's kind of screen, and the kinds' names. An empty cell is a kind too."""
    return cells.labelled(lambda text: text or " ")


def _is_log(sheet: Sheet) -> bool:
    spellings = list(map(spelling, sheet.headings))
    return bool(LOG_SIGNS & set(spellings)) or any(name.endswith("thisn") for name in spellings)
