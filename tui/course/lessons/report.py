"""A student's report: their first answers, as a CSV file to hand in. It is a stored format."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.export import as_csv
from reward_lab.engine.data.roster import Roster
from reward_lab.scenarios.lessons.lesson import Exercise
from reward_lab.tui.course.lessons.progress import LessonProgress

VERSION = 1
_STATES = {
    "lesson": ("done", "skipped", "started"),
    "question": ("done", "skipped", "open"),
    "goal": ("done", "skipped", "open"),
    "end": ("",),  # the last row, so that a file cut short is noticed
}


class ReportRow(NamedTuple):
    kind: str
    lesson: str = ""
    step: str = ""
    item: str = ""  # the same for the same question, in every report
    text: str = ""  # a lesson's title, or what was asked
    state: str = ""
    first: str = ""  # how the first attempt went: right, wrong or skipped
    first_answer: str = ""
    feedback: str = ""
    tries: str = ""


HEADINGS = ("report_format", "student", "key", *ReportRow._fields)


class Report(NamedTuple):
    student: str
    key: str  # tells a second report from a namesake's
    rows: tuple[ReportRow, ...]


def report_of(records: Mapping[str, LessonProgress], student: str, key: str) -> Report:
    rows = []
    for name, record in records.items():
        lesson = Path(name).name  # a path would differ between students, and holds their login
        rows.append(ReportRow("lesson", lesson, text=record.title, state=record.state))
        rows += [_row(lesson, record, exercise) for exercise in record.exercises]
    return Report(student, key, tuple(rows))


def _row(lesson: str, record: LessonProgress, exercise: Exercise) -> ReportRow:
    row = ReportRow(
        exercise.kind, lesson, str(exercise.step), exercise.key, "", record.state_of(exercise)
    )
    attempts = record.attempts.get(exercise.key)
    if not attempts:
        return row
    results = [attempt.result for attempt in attempts]
    counted = results[: results.index("right") + 1] if "right" in results else results
    return row._replace(
        text=attempts[0].ask,
        first=attempts[0].result,
        first_answer=attempts[0].answer,
        feedback=attempts[0].feedback,
        tries=str(len(counted) - counted.count("skipped")),
    )


def written(report: Report) -> Iterator[str]:
    rows = [
        (str(VERSION), report.student, report.key, *row) for row in (*report.rows, ReportRow("end"))
    ]
    return as_csv([dict(zip(HEADINGS, np.array(rows, object).T, strict=True))])


def is_report(table: Roster) -> bool:
    return HEADINGS[0] in table


def read_report(table: Roster) -> Report:
    """As it was written, or as a spreadsheet saved it again."""
    source = table.source
    columns = {heading: table.texts(heading) for heading in HEADINGS if heading in table}
    entries = [
        dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)
    ]
    rows = [_checked(e, f"{source}, row {n}") for e, n in zip(entries, table.lines, strict=True)]
    if all(row.kind != "end" for row in rows):
        raise InputError(f"{source} is damaged: it is cut short.")
    if len(owners := {(entry["student"], entry["key"]) for entry in entries}) > 1:
        raise InputError(f"{source} holds several students. Give each one's report as it came.")
    return Report(*owners.pop(), tuple(row for row in rows if row.kind != "end"))


def _checked(entry: Mapping[str, str], place: str) -> ReportRow:
    if (version := entry.get(HEADINGS[0], "")) != str(VERSION):
        raise InputError(f"{place}: has format {shown(version)}; this release reads {VERSION}.")
    if absent := [heading for heading in HEADINGS if heading not in entry]:
        raise InputError(f"{place} is damaged: it has no {absent[0]}.")
    row = ReportRow(*(entry[name] for name in ReportRow._fields))
    row = row._replace(kind=row.kind.lower(), state=row.state.lower(), first=row.first.lower())
    is_exercise = row.kind in ("question", "goal")
    if (
        row.state not in _STATES.get(row.kind, ())
        or row.first not in ("", "right", "wrong", "skipped")
        or (is_exercise and not re.fullmatch("[0-9]{1,4}", row.step))
    ):
        raise InputError(f"{place} is damaged: its kind, step, state or first cannot be read.")
    return row
