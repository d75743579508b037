"""From files to a dataset, with an account of every decision taken on the way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from reward_lab.engine.data import guessing, order, people
from reward_lab.engine.data.account import columns_read, columns_unused
from reward_lab.engine.data.columns import (
    COMMON_COLUMNS,
    PARTICIPANT,
    Column,
    absent,
    check_match,
    match,
    vocabulary,
)
from reward_lab.engine.data.joining import Part, assembled, joined
from reward_lab.engine.data.opening import data_files, frame_sheet, open_sheets
from reward_lab.engine.data.questions import NONE, Answer, Guide, Option, Question, answer, column
from reward_lab.engine.data.rewards import from_total
from reward_lab.engine.data.selecting import trial_rows
from reward_lab.engine.data.sheet import MAX_ROWS, Sheet, Vocabulary
from reward_lab.engine.data.table import Table
from reward_lab.engine.dataset import Dataset, Fact, input_field
from reward_lab.engine.errors import InputError, listed, unknown
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import HUGE
from reward_lab.engine.task import Task
from reward_lab.engine.tasks import TASKS

ALL_TABLES = "all"


def columns_of(task: Task, inputs: Sequence[str] = ()) -> list[Column]:
    columns = {wanted.name: wanted for wanted in (*COMMON_COLUMNS, *task.layout)}
    for name in inputs:
        own = columns.get(name, Column(name, about="an input of the learner", hints=name.lower()))
        columns[name] = own._replace(required=True, generated=False, unless=())
    return list(columns.values())


def check_column_name(experiment: Experiment, name: str) -> None:
    names = [wanted.name for wanted in columns_of(experiment.task, experiment.inputs)]
    if name not in names:
        raise unknown("column", name, names, most=len(names))


def sheets_in(path: Path, guide: Guide, inputs: Sequence[str] = ()) -> list[Sheet]:
    """A file's tables. Every task's names count, so that another task's header is found too."""
    columns = [wanted for task in TASKS.values() for wanted in columns_of(task, inputs)]
    known = vocabulary(columns, guide.columns.values()).known
    # Only IDs must keep their zeros, and pandas reads a column faster if it may find numbers.
    ids = [guide.columns["participant"]] if "participant" in guide.columns else []
    words = Vocabulary(known, vocabulary([PARTICIPANT], ids).text)
    return [_without_game(sheet) for sheet in open_sheets(path, words)]


def _without_game(sheet: Sheet) -> Sheet:
    """A played game's last column holds what is needed to resume it."""
    if sheet.headings[-1] == "game" and len(sheet.lines) and sheet.columns[-1].text(0)[:1] == "{":
        return replace(sheet, headings=sheet.headings[:-1], columns=sheet.columns[:-1])
    return sheet


def fitting_tasks(sheet: Sheet) -> list[Task]:
    """The tasks whose every required column is there by name, the most particular first."""
    fitting = [
        task
        for task in TASKS.values()
        if task.layout and not absent(match(sheet, columns_of(task), {}), columns_of(task), False)
    ]
    return sorted(fitting, key=lambda task: -_particulars(task))


def _particulars(task: Task) -> int:
    return sum(wanted.required for wanted in task.layout)


@dataclass(frozen=True)
class Reader:
    experiment: Experiment
    guide: Guide
    generate: bool = False

    def __post_init__(self) -> None:
        if not self.experiment.task.layout:
            raise InputError(
                f"the {self.experiment.task.title} has no choices to replay, and reads no data "
                "files. Write its trials as [[phases]] in a scenario."
            )

    @property
    def layout(self) -> list[Column]:
        return columns_of(self.experiment.task, self.experiment.inputs)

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
        return joined(self.experiment, self.guide, parts, facts)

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
        if wanted == ALL_TABLES:
            alike = [s for s in likely if fitting or s.headings == likely[0].headings]
            return [replace(s, source=f"{source} [{s.name}]", tag=s.name) for s in alike]
        if wanted:
            raise InputError(f"{source}: {unknown('table', wanted, [s.name for s in sheets], 100)}")
        answers = []
        for sheet in likely[:5]:
            options = self._proposal(sheet) if sheet is likely[0] and not fitting else []
            meaning = f"the trials are in '{sheet.name or 'top'}' ({len(sheet.lines):,} rows)"
            answers.append(answer(meaning, Option("table", sheet.name or "top"), *options))
        if len(fitting) > 1:
            everyone = answer("each holds different people", Option("table", ALL_TABLES))
            answers.insert(0 if len(fitting) > 2 else len(answers), everyone)
        names = listed((sheet.name or "top" for sheet in likely), 30)
        raise Question(source, f"{source}: holds several tables: {names}.", answers)

    def part(self, sheet: Sheet) -> Part:
        places = self.places(sheet)
        check_match(sheet, places, self.guide.columns)
        if self.lacking(sheet):
            raise self._which_columns(sheet)
        self._ask_if_another_task(sheet)
        if not len(sheet.lines):
            raise InputError(f"{sheet.source}: has a header but no rows below it.")
        name = sheet.tag or Path(sheet.source).stem
        trials, facts = trial_rows(sheet, places, self.layout, self.guide, name)
        experiment = self.experiment
        layout = {wanted.name: wanted for wanted in self.layout}
        table = Table(trials, layout, places, self.guide, experiment.settings, experiment.scale())
        table.facts += [*sheet.facts, *facts]
        table.flag("practice")
        if not len(table):
            return Part.empty(sheet, table.facts)
        people.identify(table, name)
        numbers = order.arrange(table)
        rows = {"trial": numbers}
        if "restart" in experiment.settings:
            rows["fresh"] = order.restarts(table)
        if "total" in table:
            from_total(table)
        experiment.task.decode(table, rows)
        for wanted in experiment.inputs:
            table.cells[wanted] = table.numbers(wanted)
            table.labels.pop(wanted, None)
            rows[input_field(wanted)] = table.bounded(wanted, -HUGE, HUGE, ~rows["missed"])
        starts = np.searchsorted(
            table.person, np.arange(len(table.people) + 1, dtype=table.person.dtype)
        )
        return Part(
            *(sheet.source, sheet.tag, rows, table.people, starts, table.lines),
            [*columns_read(table), *table.facts, *columns_unused(table)],
            *(table.findings, people.traits(table, starts), table.options, table.has_payouts),
            tuple(table.strays.items()),
        )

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
        found = _particulars(task) - len(lacking)
        if others and not self.guide.columns and _particulars(others[0]) > max(found, 2):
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
        if others and found <= _particulars(others[0]):
            answers.append(_use(others[0]))
        if not options:
            problem += f" Name one with --column {lacking[0].name}=HEADING."
        return Question(source, problem, answers)

    def _another_task(self, sheet: Sheet, other: Task, *answers: Answer) -> Question:
        title = self.experiment.task.title
        problem = (
            f"{sheet.source}: these look like data from the {other.title}, not the {title}. "
            f"Use the scenario '{other.name}'."
        )
        return Question(sheet.source, problem, [_use(other), *answers])

    def _ask_if_another_task(self, sheet: Sheet) -> None:
        """Any choice task's file has what a simpler one needs."""
        task, places = self.experiment.task, self.places(sheet)
        if task.moves and "action" in places and "action" not in self.guide.columns:
            for other in fitting_tasks(sheet)[:1]:
                if _particulars(other) > _particulars(task) + 1:
                    own = column("action", sheet.name_of(places["action"]))
                    raise self._another_task(sheet, other, answer("this task is meant", own))


def _use(task: Task) -> Answer:
    return answer(f"they are from the {task.title}", Option("scenario", task.name))
