"""The reader turns files into a dataset, with an account of every decision taken on the way.

It chooses each file's table and columns, and runs the steps that the package's docstring lists.
"""

import difflib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from reward_lab.engine.core.dataset import LEFT_OUT, Dataset, Fact, input_field
from reward_lab.engine.core.errors import InputError, listed, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.codes import decode_input, use_own_codes
from reward_lab.engine.data.columns import (
    PARTICIPANT,
    REWARD_SCALE,
    Column,
    absent_columns,
    check_match,
    match_columns,
    vocabulary_of,
)
from reward_lab.engine.data.computed import with_computed_columns
from reward_lab.engine.data.context import FileFormat, ReadingContext
from reward_lab.engine.data.guessing import propose_columns, rank_columns
from reward_lab.engine.data.joining import join_files, records_of
from reward_lab.engine.data.misses import ask_about_forced_trials, ask_about_response_times
from reward_lab.engine.data.opening import data_files, open_sheets, sheet_from_frame
from reward_lab.engine.data.order import mark_restarts, sort_trials
from reward_lab.engine.data.people import identify_people, traits_of
from reward_lab.engine.data.questions import (
    NONE,
    OWN,
    Answer,
    DataQuestion,
    Option,
    ReadingInstructions,
    answer,
    column,
)
from reward_lab.engine.data.rewards import rewards_from_total
from reward_lab.engine.data.selecting import select_trials
from reward_lab.engine.data.sessions import person_names, without_copies
from reward_lab.engine.data.sheet import MAX_ROWS, Sheet, Vocabulary, spelling
from reward_lab.engine.data.table import Fields, FileTrials, TrialTable

ALL_TABLES = "all"
MOST_TABLES_OFFERED = 5
CLOSE_RIVAL = 0.6  # A column with this share of the best one's score is offered too.


def open_trial_sheets(
    path: Path,
    tasks: Sequence[FileFormat],
    instructions: ReadingInstructions,
    inputs: Sequence[str] = (),
) -> list[Sheet]:
    """Return a file's tables. Every task's headings count, so that any task's header is found."""
    named = instructions.columns
    columns = [wanted for task in tasks for wanted in task.columns(inputs)]
    # Only IDs must keep their zeros, and pandas reads a column faster if it may find numbers.
    id_headings = [named["participant"]] if "participant" in named else []
    vocabulary = Vocabulary(
        known=vocabulary_of(columns, named.values()).known,
        text=vocabulary_of([PARTICIPANT], id_headings).text,
    )
    return [_without_saved_game(sheet) for sheet in open_sheets(path, vocabulary)]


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
    """A reader of one experiment's data, which follows the user's instructions."""

    context: ReadingContext
    instructions: ReadingInstructions
    generate: bool = False  # the model will make the choices, so the files need not have any

    def __post_init__(self) -> None:
        if not self.context.task.layout:
            raise InputError(
                f"the {self.context.task.title} has no choices to replay, and reads no data "
                "files. Write its trials as [[phases]] in a scenario."
            )

    def read_files(self, paths: Sequence[Path]) -> Dataset:
        """Return everyone's trials from these files and folders."""
        files: list[FileTrials] = []
        passed_over: list[Path] = []
        for path in data_files(paths):
            sheets = self.open(path) if path in paths else self._open_if_trials(path)
            if not sheets:
                passed_over.append(path)
                continue
            files += map(self._read_sheet, self.choose_sheets(sheets))
            rows = sum(file.size for file in files)
            if rows > MAX_ROWS:
                raise InputError(
                    f"{path}: brings the data to {rows:,} rows; the limit is {MAX_ROWS:,}."
                )
        if not files:  # then the largest is the likeliest to be trials under other headings
            return self.read_files([max(passed_over, key=lambda path: path.stat().st_size)])
        facts = []
        if passed_over:
            names = listed(path.name for path in passed_over)
            facts.append(Fact(LEFT_OUT, f"files with no column of a trial: {names}"))
        are_named = not any(map(os.path.isdir, paths))
        files, copy_facts = without_copies(files, self.instructions, are_named)
        return join_files(self.context, self.instructions, files, facts + copy_facts)

    def read_frame(self, frame: object) -> tuple[Dataset, Array]:
        """Return a DataFrame's trials, and where in it each of the dataset's rows came from."""
        trials = self._read_sheet(self._with_formulas(sheet_from_frame(frame)))
        return join_files(self.context, self.instructions, [trials]), trials.lines

    # Choosing a file's table.

    def open(self, path: Path) -> list[Sheet]:
        inputs = list(self.context.inputs)
        tasks = [self.context.task, *self.context.all_tasks]
        return list(
            map(self._with_formulas, open_trial_sheets(path, tasks, self.instructions, inputs))
        )

    def _with_formulas(self, sheet: Sheet) -> Sheet:
        layouts, formulas = self.context.task.layouts, self.context.formulas
        return with_computed_columns(sheet, layouts, self.instructions, formulas)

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
            return any(not self.instructions.columns.get(name, "").isdigit() for name in found)
        return bool(found) and not self.lacking(sheet)

    def places(self, sheet: Sheet) -> dict[str, int]:
        """Return the place in the sheet of each column that it has."""
        return match_columns(sheet, self.context.columns(), self.instructions.columns)

    def lacking(self, sheet: Sheet) -> list[Column]:
        """Return the required columns that the sheet lacks, and that cannot be worked out."""
        absent = absent_columns(self.places(sheet), self.context.columns(), self.generate)
        named = self.instructions.columns
        return [
            wanted
            for wanted in absent
            if not (wanted.otherwise and named.get(wanted.name, "").lower() == NONE)
        ]

    def choose_sheets(self, sheets: list[Sheet]) -> list[Sheet]:
        """Return the tables of a file that --table names, or else the only one that fits."""
        if len(sheets) == 1:
            return sheets
        source, wanted = sheets[0].source, self.instructions.table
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
        raise self._which_table(likely, all_fit=bool(fitting))

    def _which_table(self, likely: list[Sheet], all_fit: bool) -> DataQuestion:
        source, are_two_readings = likely[0].source, bool(likely[0].interpretation)
        answers = []
        for sheet in likely[:MOST_TABLES_OFFERED]:
            if are_two_readings and not sheet.interpretation:
                continue
            options = self._propose_columns(sheet) if sheet is likely[0] and not all_fit else []
            meaning = f"the trials are in '{_table_name(sheet)}' ({len(sheet.lines):,} rows)"
            table = Option("table", _table_name(sheet))
            answers.append(answer(sheet.interpretation or meaning, table, *options))
        if are_two_readings:
            problem = "holds a matrix for each column, and does not say which way they run"
            return DataQuestion(source, f"{source}: {problem}.", answers)
        if all_fit and len(likely) > 1:
            everyone = answer("each holds different people", Option("table", ALL_TABLES))
            answers.insert(0 if len(likely) > 2 else len(answers), everyone)
        names = listed(map(_table_name, likely), 30)
        return DataQuestion(source, f"{source}: holds several tables: {names}.", answers)

    # Reading one table.

    def _read_sheet(self, sheet: Sheet) -> FileTrials:
        places, layout = self.places(sheet), self.context.columns()
        check_match(sheet, places, self.instructions.columns)
        if self.lacking(sheet):
            raise self._which_columns(sheet)
        self._ask_if_another_task(sheet, places)
        if not len(sheet.lines):
            raise InputError(f"{sheet.source}: has a header but no rows below it.")
        name = sheet.tag or Path(sheet.source).stem
        names = [name, *person_names(Path(sheet.source))]
        sheet, places = select_trials(sheet, places, layout, self.instructions, names)
        table = TrialTable(
            sheet=sheet,
            layout={wanted.name: wanted for wanted in layout},
            places=places,
            instructions=self.instructions,
            settings=self.context.settings,
            expected_scale=self.context.scale,
        )
        table.facts += sheet.facts
        table.flag("practice")  # this refuses any value but 0 and 1
        if not len(table):
            return FileTrials(source=sheet.source, tag=sheet.tag, facts=table.facts)
        identify_people(table, name)
        fields = self._decode(table)
        starts = table.starts()
        sessions = [table.text("session", row) for row in starts[:-1]] if "session" in table else []
        return FileTrials(
            source=sheet.source,
            tag=sheet.tag,
            facts=[*_renamed_columns(table), *table.facts, *_unused_columns(table)],
            fields=fields,
            lines=table.lines,
            people=table.people,
            starts=starts,
            traits=traits_of(table),
            sessions=sessions,
            has_ids="participant" in table,
            has_merged_ids=table.has_merged_ids,
            findings=table.findings,
            action_codes=table.action_codes,
            has_payouts=table.has_payouts,
            suspect_rewards=table.suspect_rewards,
            suspect_actions=table.suspect_actions,
        )

    def _decode(self, table: TrialTable) -> Fields:
        fields = {"trial": sort_trials(table)}
        if "restart" in table.settings:
            fields["fresh"] = mark_restarts(table)
        if table.was_named("total"):
            rewards_from_total(table)
        for name, codes in self.instructions.codes.items():
            if OWN in codes and name in table.labels:
                use_own_codes(table, name)
        self.context.task.decode(table, fields)
        answered = ~fields["missed"]
        if "action" in table and not self.generate:
            ask_about_response_times(table, answered)
            if not self.context.task.has_offers:
                ask_about_forced_trials(table, answered)
        for name in self.context.inputs:
            fields[input_field(name)] = decode_input(table, name, answered)
        return fields

    # Asking about columns that were not found.

    def _which_columns(self, sheet: Sheet) -> DataQuestion:
        task, lacking, source = self.context.task, self.lacking(sheet), sheet.source
        rivals = [one for one in self._fitting_tasks(sheet) if one.has_choices and one != task]
        rival = rivals[0] if rivals else None
        found = task.required_count - len(lacking)
        if rival and not self.instructions.columns and rival.required_count > max(found, 2):
            return self._another_task(sheet, rival)
        names = ", ".join(wanted.name for wanted in lacking)
        if sheet.has_header:
            headings = ", ".join(heading for heading in sheet.headings if heading)
            problem = f"{source}: has no column for {names}. Its columns are: {headings}."
        else:
            problem = (
                f"{source}: has no header, so give the columns for {names} by position, from 1 to "
                f"{len(sheet.headings)}."
            )
        answers = self._column_answers(sheet, lacking)
        if rival and found <= rival.required_count:
            answers.append(_task_answer(rival))
        if not answers:
            problem += f" Name one with --column {lacking[0].name}=HEADING."
        return DataQuestion(source, problem, answers)

    def _column_answers(self, sheet: Sheet, lacking: list[Column]) -> list[Answer]:
        """Return the likeliest columns and, if only one is lacking, the other ways to get it."""
        answers, options = [], self._propose_columns(sheet)
        if options:
            meaning = listed((f"{option.name} is '{option.value}'" for option in options), 12)
            answers.append(answer(meaning, *options))
        if len(lacking) > 1:
            return answers
        [wanted] = lacking
        if options and options[0].name == wanted.name:
            proposed, *follow_ups = options
            ranks = rank_columns(sheet, wanted, list(self.places(sheet).values()))
            for score, place in ranks[:3]:
                best_score, heading = ranks[0][0], sheet.name_of(place)
                if score > CLOSE_RIVAL * best_score and heading != proposed.value:
                    meaning = f"{wanted.name} is '{heading}'"
                    answers.append(answer(meaning, column(wanted.name, heading), *follow_ups))
        if wanted.otherwise:
            answers.append(answer(wanted.otherwise, column(wanted.name, NONE)))
        return answers

    def _propose_columns(self, sheet: Sheet) -> list[Option]:
        places, layout = self.places(sheet), self.context.columns()
        options = propose_columns(sheet, places, self.lacking(sheet), layout, self._reads_soundly)
        has_ids = "participant" in places or any(one.name == "participant" for one in options)
        if options and not sheet.has_header and not has_ids:
            # A first column that never changes is the one person's ID.
            is_free = all(sheet.find(option.value) not in (0, None) for option in options)
            if is_free and len(np.unique(sheet.columns[0].as_text().values)) == 1:
                options.insert(0, column("participant", "1"))
        return options

    def _reads_soundly(self, sample: Sheet, options: Sequence[Option]) -> bool:
        """Return whether these rows, with these further options, give trials with no problem."""
        trials = replace(self, instructions=self.instructions.with_options(options))._read_sheet(
            sample
        )
        if not trials.people or trials.fields["missed"].all():
            return False
        answered = records_of([trials], self.context.row)[~trials.fields["missed"]]
        findings = [*trials.findings, *self.context.find_problems(answered)]
        return not any(finding.level == "problem" for finding in findings)

    # Recognising another task's file.

    def _fitting_tasks(self, sheet: Sheet) -> list[FileFormat]:
        """Return the tasks whose required columns are all there, the most particular first."""
        fitting = []
        for task in self.context.all_tasks:
            places = match_columns(sheet, task.columns(), {})
            if task.layout and not absent_columns(places, task.columns(), generate=False):
                fitting.append(task)
        return sorted(fitting, key=lambda task: -task.required_count)

    def _ask_if_another_task(self, sheet: Sheet, places: dict[str, int]) -> None:
        """Ask if the file fits a more particular task. Any such file has a bandit's columns."""
        task = self.context.task
        if not task.has_choices or "action" not in places or "action" in self.instructions.columns:
            return
        if sheet.computed or (sheet.is_own and task.states_scale):
            return
        fitting = self._fitting_tasks(sheet)
        if fitting and fitting[0].required_count > task.required_count + 1:
            meant = answer("this task is meant", column("action", sheet.name_of(places["action"])))
            raise self._another_task(sheet, fitting[0], meant)

    def _another_task(self, sheet: Sheet, other: FileFormat, *answers: Answer) -> DataQuestion:
        problem = (
            f"{sheet.source}: these look like data from the {other.title}, not the "
            f"{self.context.task.title}. Use the scenario '{other.name}'."
        )
        return DataQuestion(sheet.source, problem, [_task_answer(other), *answers])


def _table_name(sheet: Sheet) -> str:
    return sheet.name or "top"


def _task_answer(task: FileFormat) -> Answer:
    return answer(f"they are from the {task.title}", Option("scenario", task.name))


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
        if heading == table.instructions.columns.get(REWARD_SCALE.name):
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
