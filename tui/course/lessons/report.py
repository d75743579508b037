"""A report is a CSV file of a student's first answers, which they hand in to the lecturer.

It is a stored format: every later release must read the reports that this one writes.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.export import as_csv
from reward_lab.engine.data.roster import Roster
from reward_lab.scenarios.lessons.course import builtin_exercises
from reward_lab.scenarios.lessons.exercises import Exercise
from reward_lab.tui.course.lessons.progress import LessonProgress

VERSION = 2
VERSION_COLUMN = "report_format"
_STATES_BY_KIND = {
    "lesson": ("done", "skipped", "started"),
    "question": ("done", "skipped", "open"),
    "goal": ("done", "skipped", "open"),
    "end": ("",),  # the last row, which shows that the file was not cut short
}


class ReportRow(NamedTuple):
    """A row is about one lesson, one question or one goal."""

    kind: str
    lesson: str = ""
    step: str = ""
    item: str = ""  # the exercise's key, which is the same in every student's report
    text: str = ""  # a lesson's title, or what was asked
    state: str = ""
    first: str = ""  # how the first attempt went: right, wrong or skipped
    first_answer: str = ""
    feedback: str = ""
    tries: str = ""  # the attempts up to the first right one, not counting skips
    former_items: str = ""  # the exercise's former keys, with spaces between them


HEADINGS = (VERSION_COLUMN, "student", "key", *ReportRow._fields)
_HEADINGS_BY_VERSION = {"1": HEADINGS[: HEADINGS.index("former_items")], "2": HEADINGS}


class StudentReport(NamedTuple):
    """This is one student's report."""

    student: str
    key: str  # a random code, which differs between two students with the same name
    rows: tuple[ReportRow, ...]


def report_of(records: Mapping[str, LessonProgress], student: str, key: str) -> StudentReport:
    """Return the report of a student's progress in these lessons."""
    rows = []
    for name, record in records.items():
        lesson = Path(name).name  # a full path would differ between students, and show their login
        rows.append(ReportRow("lesson", lesson, text=record.title, state=record.state))
        rows += [_exercise_row(lesson, record, exercise) for exercise in record.exercises]
    return StudentReport(student, key, tuple(map(_up_to_date, rows)))


def _exercise_row(lesson: str, record: LessonProgress, exercise: Exercise) -> ReportRow:
    row = ReportRow(
        kind=exercise.kind,
        lesson=lesson,
        step=str(exercise.step),
        item=exercise.key,
        state=record.state_of(exercise),
        former_items=" ".join(exercise.former_keys),
    )
    attempts = record.attempts.get(exercise.key)
    if not attempts:
        return row
    results = [attempt.result for attempt in attempts]
    if "right" in results:
        results = results[: results.index("right") + 1]
    first = attempts[0]
    return row._replace(
        text=first.ask,
        first=first.result,
        first_answer=first.answer,
        feedback=first.feedback,
        tries=str(len(results) - results.count("skipped")),
    )


def _up_to_date(row: ReportRow) -> ReportRow:
    """Give a built-in exercise the name and the step that it has in this release."""
    exercise = builtin_exercises(row.lesson).get(row.item)
    if exercise is None:
        return row
    return row._replace(item=exercise.key, step=str(exercise.step), former_items="")


def report_as_csv(report: StudentReport) -> Iterator[str]:
    """Return the text of the report's file, in pieces."""
    signature = (str(VERSION), report.student, report.key)
    cells = np.array([(*signature, *row) for row in (*report.rows, ReportRow("end"))], object)
    return as_csv([dict(zip(HEADINGS, cells.T, strict=True))])


def is_report(table: Roster) -> bool:
    return VERSION_COLUMN in table


def read_report(table: Roster) -> StudentReport:
    """Read a report as it was written, or as a spreadsheet saved it again."""
    columns = {heading: table.texts(heading) for heading in HEADINGS if heading in table}
    rows, signatures = [], set()
    for index, line in enumerate(table.lines):
        cells = {heading: column[index] for heading, column in columns.items()}
        rows.append(_checked_row(cells, f"{table.source}, row {line}"))
        signatures.add((cells["student"], cells["key"]))
    if all(row.kind != "end" for row in rows):
        raise InputError(f"{table.source} is damaged: it is cut short.")
    if len(signatures) > 1:
        raise InputError(
            f"{table.source} holds several students. Give each student's report as its own file."
        )
    student, key = signatures.pop()
    return StudentReport(student, key, tuple(_up_to_date(row) for row in rows if row.kind != "end"))


def _checked_row(cells: Mapping[str, str], place: str) -> ReportRow:
    version = cells.get(VERSION_COLUMN, "")
    if version not in _HEADINGS_BY_VERSION:
        raise InputError(
            f"{place}: has format {shown(version)}; this release reads 1 to {VERSION}."
        )
    for heading in _HEADINGS_BY_VERSION[version]:
        if heading not in cells:
            raise InputError(f"{place} is damaged: it has no {heading}.")
    row = ReportRow(**{name: cells.get(name, "") for name in ReportRow._fields})
    row = row._replace(kind=row.kind.lower(), state=row.state.lower(), first=row.first.lower())
    is_exercise = row.kind in ("question", "goal")
    if (
        row.state not in _STATES_BY_KIND.get(row.kind, ())
        or row.first not in ("", "right", "wrong", "skipped")
        or (is_exercise and not re.fullmatch("[0-9]{1,4}", row.step))
    ):
        raise InputError(f"{place} is damaged: its kind, step, state or first cannot be read.")
    return row
