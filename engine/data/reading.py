"""From files to a dataset, with an account of every decision taken on the way."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Fact, input_field
from reward_lab.engine.core.errors import InputError, listed, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data import guessing, order, people
from reward_lab.engine.data.account import columns_read, columns_unused
from reward_lab.engine.data.codes import as_own_codes
from reward_lab.engine.data.columns import (
    Column,
    absent,
    check_match,
    match,
)
from reward_lab.engine.data.inputs import read_input
from reward_lab.engine.data.joining import assembled, joined
from reward_lab.engine.data.layouts import columns_of, fitting_tasks, particulars, sheets_in
from reward_lab.engine.data.opening import data_files, frame_sheet
from reward_lab.engine.data.part import Part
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
from reward_lab.engine.data.restarts import restarts
from reward_lab.engine.data.rewards import from_total
from reward_lab.engine.data.selecting import trial_rows
from reward_lab.engine.data.sheet import MAX_ROWS, Sheet
from reward_lab.engine.data.sittings import file_names, without_copies
from reward_lab.engine.data.table import Fields, TrialTable
from reward_lab.engine.data.unscored import ask_about_forced, ask_about_times
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks.task import Task

ALL_TABLES = "all"


@dataclass(frozen=True)
class Reader:
    experiment: Experiment
    guide: ReadingInstructions
    generate: bool = False

    def __post_init__(self) -> None:
        if not self.experiment.task.layout:
            raise InputError(
                f"the {self.experiment.task.title} has no choices to replay, and reads no data "
                "files. Write its trials as [[phases]] in a scenario."
            )

    @property
    def layout(self) -> list[Column]:
        draws = self.experiment.input_draws
        return [
            wanted._replace(levels=tuple(sorted(set(draws[wanted.name]))))
            if wanted.name in draws
            else wanted
            for wanted in columns_of(self.experiment.task, self.experiment.inputs)
        ]

    def files(self, paths: Sequence[Path]) -> Dataset:
        parts: list[Part] = []
        others: list[Path] = []
        for path in data_files(paths):
            if sheets := self._sheets(path, is_named=path in paths):
                parts += map(self.part, self.chosen(sheets))
            else:
                others.append(path)
            if (count := sum(part.starts[-1] for part in parts)) > MAX_ROWS:
                raise InputError(
                    f"{path}: brings the data to {count:,} rows; the limit is {MAX_ROWS:,}."
                )
        if not parts:  # then the largest is the likeliest to be trials under other headings
            return self.files([max(others, key=lambda path: path.stat().st_size)])
        names = listed(path.name for path in others)
        facts = [Fact("Left out", f"files with no column of a trial: {names}")] if others else []
        parts, copies = without_copies(
            parts, self.guide, are_named=not any(map(os.path.isdir, paths))
        )
        return joined(self.experiment, self.guide, parts, facts + copies)

    def _sheets(self, path: Path, is_named: bool) -> list[Sheet]:
        """Nothing for a file in a folder that is notes, or a table of something else."""
        try:
            sheets = sheets_in(path, self.guide, self.experiment.inputs)
        except InputError:
            if is_named or path.suffix.lower() not in (".txt", ".json"):
                raise
            return []
        return sheets if is_named or any(map(self._holds_trials, sheets)) else []

    def frame(self, frame: object) -> tuple[Dataset, Array]:
        """Also returns where in the DataFrame each of the dataset's rows came from."""
        part = self.part(frame_sheet(frame))
        return joined(self.experiment, self.guide, [part]), part.lines

    def places(self, sheet: Sheet) -> dict[str, int]:
        return match(sheet, self.layout, self.guide.columns)

    def lacking(self, sheet: Sheet) -> list[Column]:
        said = {name for name, heading in self.guide.columns.items() if heading.lower() == NONE}
        lacking = absent(self.places(sheet), self.layout, self.generate)
        return [wanted for wanted in lacking if not (wanted.otherwise and wanted.name in said)]

    def _holds_trials(self, sheet: Sheet) -> bool:
        places = self.places(sheet)
        own = [c for c in self.layout if c.name in places and (c.required or c.stands_in)]
        mapped = [name for name, heading in self.guide.columns.items() if heading.isdigit()]
        # Positions match any table, so they count only in one that has no header.
        return any(not sheet.headed or wanted.name not in mapped for wanted in own) and (
            sheet.headed or not self.lacking(sheet)
        )

    def chosen(self, sheets: list[Sheet]) -> list[Sheet]:
        """Of a file's tables, the one that --table names, or else the only one that fits."""
        if len(sheets) == 1:
            return sheets
        source, wanted = sheets[0].source, self.guide.table
        fitting = [sheet for sheet in sheets if len(sheet.lines) and not self.lacking(sheet)]
        named = [sheet for sheet in sheets if (sheet.name or "top").lower() == wanted.lower()]
        if named or (len(fitting) == 1 and wanted in ("", ALL_TABLES)):
            sheet = (named or fitting)[0]
            return [replace(sheet, facts=(Fact("Table", sheet.name or "top"), *sheet.facts))]
        likely = fitting or sorted(
            sheets, key=lambda s: (len(self.lacking(s)), -len(s.lines) * len(s.headings))
        )
        if wanted == ALL_TABLES and not likely[0].if_so:
            alike = [s for s in likely if fitting or s.headings == likely[0].headings]
            return [replace(s, source=f"{source} [{s.name}]", tag=s.name) for s in alike]
        if wanted not in ("", ALL_TABLES):
            raise InputError(f"{source}: {unknown('table', wanted, [s.name for s in sheets], 100)}")
        answers = []
        for sheet in likely[:5]:
            options = self._proposal(sheet) if sheet is likely[0] and not fitting else []
            meaning = f"the trials are in '{sheet.name or 'top'}' ({len(sheet.lines):,} rows)"
            table = Option("table", sheet.name or "top")
            answers.append(answer(sheet.if_so or meaning, table, *options))
        if likely[0].if_so:
            problem = (
                f"{source}: holds a matrix for each column, and does not say which way they run."
            )
            raise DataQuestion(
                source, problem, [a for a, s in zip(answers, likely, strict=False) if s.if_so]
            )
        if len(fitting) > 1:
            everyone = answer("each holds different people", Option("table", ALL_TABLES))
            answers.insert(0 if len(fitting) > 2 else len(answers), everyone)
        names = listed((sheet.name or "top" for sheet in likely), 30)
        raise DataQuestion(source, f"{source}: holds several tables: {names}.", answers)

    def part(self, sheet: Sheet) -> Part:
        places = self.places(sheet)
        check_match(sheet, places, self.guide.columns)
        if self.lacking(sheet):
            raise self._which_columns(sheet)
        self._ask_if_another_task(sheet)
        if not len(sheet.lines):
            raise InputError(f"{sheet.source}: has a header but no rows below it.")
        name = sheet.tag or Path(sheet.source).stem
        trials, facts = trial_rows(
            sheet, places, self.layout, self.guide, [name, *file_names(Path(sheet.source))]
        )
        experiment = self.experiment
        layout = {wanted.name: wanted for wanted in self.layout}
        table = TrialTable(
            trials, layout, places, self.guide, experiment.settings, experiment.scale()
        )
        table.facts += [*sheet.facts, *facts]
        table.flag("practice")
        if not len(table):
            return Part.empty(sheet, table.facts)
        people.identify(table, name)
        rows = self._decoded(table)
        starts = np.searchsorted(
            table.person, np.arange(len(table.people) + 1, dtype=table.person.dtype)
        )
        return Part(
            *(sheet.source, sheet.tag, rows, table.people, starts, table.lines),
            [*columns_read(table), *table.facts, *columns_unused(table)],
            *(table.findings, people.traits(table, starts), table.options, table.has_payouts),
            *(tuple(table.strays.items()), tuple(table.unpaid.items())),
            *("participant" in table, table.respelt),
            [table.text("session", row) for row in starts[:-1]] if "session" in table else (),
        )

    def _decoded(self, table: TrialTable) -> Fields:
        rows = {"trial": order.arrange(table)}
        if "restart" in table.settings:
            rows["fresh"] = restarts(table)
        if table.was_named("total"):
            from_total(table)
        for name, codes in self.guide.codes.items():
            if OWN in codes and name in table.labels:
                as_own_codes(table, name)
        self.experiment.task.decode(table, rows)
        answered = ~rows["missed"]
        if "action" in table and not self.generate:
            ask_about_times(table, answered)
            ask_about_forced(table, answered)
        return rows | {
            input_field(n): read_input(table, n, answered) for n in self.experiment.inputs
        }

    def _proposal(self, sheet: Sheet) -> list[Option]:
        def attempt(sample: Sheet, options: Sequence[Option]) -> bool:
            part = replace(self, guide=self.guide.given(options)).part(sample)
            if not part.people:
                return False
            answered = assembled([part], self.experiment.row)[~part.fields["missed"]]
            if not len(answered):
                return False
            values = self.experiment.resolved(self.experiment.scale())
            found = [*part.findings, *self.experiment.task.data_findings(values, answered)]
            return not any(finding.level == "problem" for finding in found)

        places = self.places(sheet)
        options = guessing.propose(sheet, places, self.lacking(sheet), self.layout, attempt)
        if (
            options
            and not sheet.headed
            and not {"participant"} & {*places, *(o.name for o in options)}
        ):
            taken = [sheet.find(option.value) or 0 for option in options]
            if 0 not in taken and len(np.unique(sheet.columns[0].as_text().values)) == 1:
                options.insert(0, column("participant", "1"))
        return options

    def _which_columns(self, sheet: Sheet) -> InputError:
        task, lacking, source = self.experiment.task, self.lacking(sheet), sheet.source
        others = [other for other in fitting_tasks(sheet) if other.moves and other is not task]
        found = particulars(task) - len(lacking)
        if others and not self.guide.columns and particulars(others[0]) > max(found, 2):
            return self._another_task(sheet, others[0])
        names = ", ".join(wanted.name for wanted in lacking)
        if sheet.headed:
            headings = ", ".join(heading for heading in sheet.headings if heading)
            problem = f"{source}: has no column for {names}. Its columns are: {headings}."
        else:
            problem = (
                f"{source}: has no header, so give the columns for {names} by position, from 1 to "
                f"{len(sheet.headings)}."
            )
        answers = []
        if options := self._proposal(sheet):
            meaning = listed((f"{name} is '{heading}'" for _, heading, name in options), 12)
            answers.append(answer(meaning, *options))
        if options and len(lacking) == 1 and options[0].name == lacking[0].name:
            ranks = guessing.ranked(sheet, lacking[0], list(self.places(sheet).values()))
            for heading in (
                sheet.name_of(n) for score, n in ranks[:3] if score > 0.6 * ranks[0][0]
            ):
                if heading != options[0].value:
                    own = column(lacking[0].name, heading)
                    answers.append(answer(f"{own.name} is '{heading}'", own, *options[1:]))
        if len(lacking) == 1 and lacking[0].otherwise:
            answers.append(answer(lacking[0].otherwise, column(lacking[0].name, NONE)))
        if others and found <= particulars(others[0]):
            answers.append(_use(others[0]))
        if not answers:
            problem += f" Name one with --column {lacking[0].name}=HEADING."
        return DataQuestion(source, problem, answers)

    def _another_task(self, sheet: Sheet, other: Task, *answers: Answer) -> DataQuestion:
        title = self.experiment.task.title
        problem = (
            f"{sheet.source}: these look like data from the {other.title}, not the {title}. "
            f"Use the scenario '{other.name}'."
        )
        return DataQuestion(sheet.source, problem, [_use(other), *answers])

    def _ask_if_another_task(self, sheet: Sheet) -> None:
        """Any choice task's file has what a simpler one needs."""
        task, places = self.experiment.task, self.places(sheet)
        if task.moves and "action" in places and "action" not in self.guide.columns:
            for other in fitting_tasks(sheet)[:1]:
                if particulars(other) > particulars(task) + 1:
                    own = column("action", sheet.name_of(places["action"]))
                    raise self._another_task(sheet, other, answer("this task is meant", own))


def _use(task: Task) -> Answer:
    return answer(f"they are from the {task.title}", Option("scenario", task.name))
