"""The reader turns files into a dataset, with an account of every decision taken on the way.

It opens each file, and takes each sheet through the steps of `_steps`. After each step, some
detectors look at the result, and the first question that they have ends the reading.
"""

import difflib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from reward_lab.engine.core.dataset import LEFT_OUT, Dataset, Fact
from reward_lab.engine.core.errors import InputError, listed, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.codes import with_personal_codes
from reward_lab.engine.data.columns import (
    PARTICIPANT,
    REWARD_SCALE,
    STEP,
    Column,
    absent_columns,
    match_columns,
    vocabulary_of,
)
from reward_lab.engine.data.computed import with_computed_columns
from reward_lab.engine.data.conditions import mixed_conditions, split_by_condition
from reward_lab.engine.data.context import Detector, FileFormat, ReadingContext, Step
from reward_lab.engine.data.copies import without_copies
from reward_lab.engine.data.decoder import decoded
from reward_lab.engine.data.detectors import choices, headings, order, people, rewards, rows
from reward_lab.engine.data.detectors.files import copied_files
from reward_lab.engine.data.detectors.layouts import another_task, lacking_columns
from reward_lab.engine.data.guessing import propose_columns
from reward_lab.engine.data.joining import join_tables, records_of
from reward_lab.engine.data.logs import gathered_from_steps
from reward_lab.engine.data.misses import with_misses
from reward_lab.engine.data.opening import data_files, open_sheets, sheet_from_frame
from reward_lab.engine.data.order import grouped_by_person, in_order, with_restarts
from reward_lab.engine.data.parsing import parsed
from reward_lab.engine.data.people import with_people
from reward_lab.engine.data.questions import Question, answer, ask
from reward_lab.engine.data.recipe import NONE, Option, Recipe
from reward_lab.engine.data.rewards import with_rewards_from_total
from reward_lab.engine.data.selecting import selected
from reward_lab.engine.data.sheet import MAX_ROWS, Sheet, Vocabulary, spelling
from reward_lab.engine.data.table import TrialTable

ALL_TABLES = "all"
MOST_TABLES_OFFERED = 5
# Files that have been opened, so that trying several recipes reads each only once.
OpenFiles = dict[tuple[Path, str, str], list[Sheet]]


def open_trial_sheets(
    path: Path, tasks: Sequence[FileFormat], recipe: Recipe, inputs: Sequence[str] = ()
) -> list[Sheet]:
    """Return a file's tables. Every task's headings count, so that any task's header is found."""
    named = recipe.columns
    columns = [wanted for task in tasks for wanted in task.columns(inputs)]
    # Only IDs must keep their zeros, and pandas reads a column faster if it may find numbers.
    id_headings = [named["participant"]] if "participant" in named else []
    vocabulary = Vocabulary(
        known=vocabulary_of(columns, named.values()).known,
        text=vocabulary_of([PARTICIPANT], id_headings).text,
    )
    return [_without_saved_game(sheet) for sheet in open_sheets(path, vocabulary, recipe.encoding)]


def _without_saved_game(sheet: Sheet) -> Sheet:
    """Drop the last column of a played game, which holds what is needed to resume it."""
    is_game = sheet.headings[-1] == "game" and len(sheet.lines) > 0
    if is_game and sheet.columns[-1].text(0).startswith("{"):
        return replace(
            sheet, headings=sheet.headings[:-1], columns=sheet.columns[:-1], is_game=True
        )
    return sheet


@dataclass(frozen=True)
class TrialReader:
    """A reader of one experiment's data, which follows a recipe."""

    context: ReadingContext
    recipe: Recipe
    generate: bool = False  # the model will make the choices, so the files need not have any
    open_files: OpenFiles = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.context.task.layout:
            raise InputError(
                f"the {self.context.task.title} has no choices to replay, and reads no data "
                "files. Write its trials as [[phases]] in a scenario."
            )

    def read_files(self, paths: Sequence[Path]) -> Dataset:
        """Return everyone's trials from these files and folders."""
        tables: list[TrialTable] = []
        passed_over: list[Path] = []
        total = 0
        for path in data_files(paths):
            sheets = self.open(path) if path in paths else self._open_if_trials(path)
            if not sheets:
                passed_over.append(path)
                continue
            for sheet in self.choose_sheets(sheets):
                tables.append(self._read_sheet(sheet))
                total += len(tables[-1])
            if total > MAX_ROWS:
                raise InputError(
                    f"{path}: brings the data to {total:,} rows; the limit is {MAX_ROWS:,}."
                )
        if not tables:  # then the largest is the likeliest to be trials under other headings
            return self.read_files([max(passed_over, key=lambda path: path.stat().st_size)])

        facts = []
        if passed_over:
            names = listed(path.name for path in passed_over)
            facts.append(Fact(LEFT_OUT, f"files with no column of a trial: {names}"))
        ask([partial(copied_files, not any(map(os.path.isdir, paths)))], tables)
        tables, copy_facts = without_copies(tables)
        return join_tables(self.context, tables, facts + copy_facts)

    def read_frame(self, frame: object) -> tuple[Dataset, Array]:
        """Return a DataFrame's trials, and where in it each of the dataset's rows came from."""
        table = self._read_sheet(self._reshaped(sheet_from_frame(frame)))
        return join_tables(self.context, [table]), table.lines

    # Reading one sheet.

    def _steps(self) -> list[tuple[Step, Sequence[Detector]]]:
        """Return each step from a sheet to trials, with the detectors that look at its result."""
        rules = self.context.task.rules
        about_choices: list[Detector] = []
        if self.context.task.has_choices and not self.generate:
            about_choices.append(choices.untimed_choices)
            if rules.forced_trials != "offers":
                about_choices.append(partial(choices.forced_trials, bool(rules.forced_trials)))
        about_people = [
            people.unused_ids,
            people.respelled_ids,
            people.mistyped_id,
            people.ids_in_several_groups,
            people.an_id_for_each_row,
        ]
        about_restarts = [
            order.unused_sessions_or_blocks,
            order.unused_restart_marks,
            order.unsettled_restarts,
        ]
        about_codes = [
            choices.signed_codes,
            choices.codes_for_a_miss,
            choices.other_words_for_labels,
            choices.two_ways_of_counting,
        ]
        return [
            (selected, [rows.training_rows, rows.several_loops, rows.several_screens]),
            (parsed, []),
            (with_people, about_people),
            (split_by_condition, []),
            (grouped_by_person, [mixed_conditions, order.swappable_dates]),
            (in_order, [order.repeated_trial_numbers]),
            (with_restarts, about_restarts),
            (with_rewards_from_total, []),
            (with_personal_codes, []),
            (rules.prepare, []),
            (with_misses, [*about_codes, *rules.before_decoding]),
            (decoded, [choices.input_in_other_codes]),
            (rules.arrange, [*rules.after_decoding, rewards.running_total, *about_choices]),
        ]

    def _read_sheet(self, sheet: Sheet) -> TrialTable:
        table = TrialTable(
            sheet=sheet,
            layout={wanted.name: wanted for wanted in self.context.columns()},
            places=self.places(sheet),
            recipe=self.recipe,
            settings=self.context.settings,
            expected_scale=self.context.scale,
            facts=sheet.facts,
        )
        _refuse_unknown_headings(table)
        lacking = partial(lacking_columns, self.context, self.lacking(sheet), self._reads_soundly)
        ask([headings.twin_headings, lacking, partial(another_task, self.context)], table)
        if not len(table):
            raise InputError(f"{sheet.source}: has a header but no rows below it.")
        ask([headings.doubtful_code_page, headings.empty_where_it_matters], table)
        for step, detectors in self._steps():
            table = step(table)
            if not len(table):
                return table
            ask(detectors, table)
        return replace(
            table, facts=(*_renamed_columns(table), *table.facts, *_unused_columns(table))
        )

    def _reads_soundly(self, sample: Sheet, options: Sequence[Option]) -> bool:
        """Return whether these rows, with these further options, give trials with no problem."""
        table = replace(self, recipe=self.recipe.with_options(options))._read_sheet(sample)
        if not table.people or not table.answered.any():
            return False
        if table.action_codes:  # its rows are laid out only when all the files are known
            return not any(finding.level == "problem" for finding in table.findings)
        answered = records_of([table], self.context.row)[table.answered]
        findings = [*table.findings, *self.context.find_problems(answered)]
        return not any(finding.level == "problem" for finding in findings)

    # Opening a file, and choosing its table.

    def open(self, path: Path) -> list[Sheet]:
        key = path, self.recipe.encoding, self.recipe.columns.get("participant", "")
        if key not in self.open_files:
            tasks, inputs = [self.context.task, *self.context.all_tasks], list(self.context.inputs)
            self.open_files[key] = open_trial_sheets(path, tasks, self.recipe, inputs)
        return list(map(self._reshaped, self.open_files[key]))

    def _reshaped(self, sheet: Sheet) -> Sheet:
        """Return the sheet with one row for each trial, and with a column for each formula."""
        place = sheet.find(self.recipe.columns.get(STEP.name, ""))
        if (
            STEP.name in self.recipe.columns
            and place is not None
            and STEP in self.context.columns()
        ):
            sheet = gathered_from_steps(sheet, place)
        layouts, formulas = self.context.task.layouts, self.context.formulas
        return with_computed_columns(sheet, layouts, self.recipe, formulas)

    def _open_if_trials(self, path: Path) -> list[Sheet]:
        """Return the tables of a file in a folder, unless it holds notes or something else."""
        try:
            sheets = self.open(path)
        except InputError:
            if path.suffix.lower() in (".txt", ".json"):
                return []
            raise
        return sheets if any(map(self._holds_trials, sheets)) else []

    def _holds_trials(self, sheet: Sheet) -> bool:
        places = self.places(sheet)
        found = [
            wanted.name
            for wanted in self.context.columns()
            if wanted.name in places and (wanted.required or wanted.stands_in)
        ]
        # Positions match any table, so they count only in one that has no header.
        if sheet.has_header:
            return any(not self.recipe.columns.get(name, "").isdigit() for name in found)
        return bool(found) and not self.lacking(sheet)

    def places(self, sheet: Sheet) -> dict[str, int]:
        """Return the place in the sheet of each column that it has."""
        return match_columns(sheet, self.context.columns(), self.recipe.columns)

    def lacking(self, sheet: Sheet) -> list[Column]:
        """Return the required columns that the sheet lacks, and that cannot be worked out."""
        absent = absent_columns(self.places(sheet), self.context.columns(), self.generate)
        named = self.recipe.columns
        return [
            wanted
            for wanted in absent
            if not (wanted.otherwise and named.get(wanted.name, "").lower() == NONE)
        ]

    def choose_sheets(self, sheets: list[Sheet]) -> list[Sheet]:
        """Return the tables of a file that --table names, or else the only one that fits."""
        if len(sheets) == 1:
            return sheets
        source, wanted = sheets[0].source, self.recipe.table
        fitting = [sheet for sheet in sheets if len(sheet.lines) and not self.lacking(sheet)]
        named = [sheet for sheet in sheets if _table_name(sheet).lower() == wanted.lower()]
        if named or (len(fitting) == 1 and wanted in ("", ALL_TABLES)):
            sheet = (named or fitting)[0]
            return [replace(sheet, facts=(Fact("Table", _table_name(sheet)), *sheet.facts))]
        if wanted not in ("", ALL_TABLES):
            names = [sheet.name for sheet in sheets]
            raise InputError(f"{source}: {unknown('table', wanted, names, most=100)}")
        likely = fitting or sorted(
            sheets, key=lambda one: (len(self.lacking(one)), -len(one.lines) * len(one.headings))
        )
        if wanted == ALL_TABLES and not likely[0].interpretation:
            alike = fitting or [sheet for sheet in likely if sheet.headings == likely[0].headings]
            return [replace(one, source=f"{source} [{one.name}]", tag=one.name) for one in alike]
        raise self._which_table(likely, all_fit=bool(fitting)).as_error()

    def _which_table(self, likely: list[Sheet], all_fit: bool) -> Question:
        source, are_two_readings = likely[0].source, bool(likely[0].interpretation)
        answers = []
        for sheet in likely[:MOST_TABLES_OFFERED]:
            if are_two_readings and not sheet.interpretation:
                continue
            options = []
            if sheet is likely[0] and not all_fit:
                known = self.places(sheet), self.lacking(sheet), self.context.columns()
                options = next(iter(propose_columns(sheet, *known, self._reads_soundly)), [])
            meaning = f"the trials are in '{_table_name(sheet)}' ({len(sheet.lines):,} rows)"
            table = Option("table", _table_name(sheet))
            answers.append(answer(sheet.interpretation or meaning, table, *options))
        if are_two_readings:
            problem = "does not say whether its rows or its columns are people"
            return Question(source, f"{source}: {problem}.", answers, keeps_its_order=True)
        if all_fit and len(likely) > 1:
            everyone = answer("each holds different people", Option("table", ALL_TABLES))
            answers.insert(0 if len(likely) > 2 else len(answers), everyone)
        names = listed(map(_table_name, likely), 30)
        return Question(source, f"{source}: holds several tables: {names}.", answers)


def _table_name(sheet: Sheet) -> str:
    return sheet.name or "top"


def _refuse_unknown_headings(table: TrialTable) -> None:
    for name, heading in table.recipe.columns.items():
        if name not in (*table.places, REWARD_SCALE.name) and heading.lower() != NONE:
            known = table.sheet.headings
            error = unknown("column", heading, known, most=len(known))
            raise InputError(f"{table.source}: {name} is mapped to an {error}")


def _renamed_columns(table: TrialTable) -> list[Fact]:
    """Return the fact that says which headings were read under another name, if any were."""
    renamed = [
        f"{table.heading(name)} as {name}"
        for name in table.places
        if spelling(table.heading(name)) != spelling(name)
    ]
    return [Fact("Columns read", ", ".join(renamed))] if renamed else []


def _unused_columns(table: TrialTable) -> list[Fact]:
    """Return the fact that lists the unused columns, and says which may be misspelt."""
    lacking = [name for name in table.layout if name not in table and not table.layout[name].asked]
    unused, is_doubtful = [], False
    for heading, _ in table.unused():
        if heading == table.recipe.columns.get(REWARD_SCALE.name):
            continue
        if meant := _misspelt_name(heading.lower(), lacking):
            heading, is_doubtful = f"{heading} (a misspelling of {meant}?)", True
        unused.append(heading)
    return [Fact("Columns not used", listed(unused, 40), is_doubtful)] if unused else []


def _misspelt_name(heading: str, names: list[str]) -> str:
    """Return the name of which this heading may be a misspelling, or nothing."""
    close = difflib.get_close_matches(heading, names, n=1, cutoff=0.85)
    if not close or close[0] == heading:
        return ""
    [name] = close
    differs_by_number = name[:-1] == heading[:-1] and not name[-1].isalpha()  # reward_1, reward_2
    return "" if differs_by_number else name
