"""A classroom holds the reports and games that students handed in. This module reads them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from reward_lab.api.fitting import FitRequest, fit
from reward_lab.api.request import Setup
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, counted, listed
from reward_lab.engine.data.opening import data_files
from reward_lab.engine.data.roster import read_roster
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.scenarios.lessons.course import outline
from reward_lab.tui.course.games.played import PlayedGame, played_game
from reward_lab.tui.course.games.saved import MAX_BYTES, is_game, read_game
from reward_lab.tui.course.lessons.report import ReportRow, StudentReport, is_report, read_report

MAX_FILES = 5_000
FEWEST_PLAYERS = 2  # for a group fit
FIT_MINUTES = 2  # at most, as the class is waiting


class QuestionResult(NamedTuple):
    """This is how the class did on one question, at the first try."""

    lesson: str
    step: int
    text: str
    students: int  # how many answered it or skipped it
    right: int
    skipped: int
    mistake: str  # the most common wrong answer
    mistaken: int  # how many gave it
    feedback: str  # what they were told

    @property
    def share_right(self) -> float:
        return self.right / self.students


class LessonResult(NamedTuple):
    """This is how far each student has got in one lesson."""

    lesson: str
    number: int | None  # only a built-in lesson has one
    title: str
    states: tuple[str, ...]  # for each report: done, skipped, started, or empty if not begun


class SkippedFile(NamedTuple):
    """This is a file that is not used."""

    reason: str  # it names the file, and so perhaps a student
    is_duplicate: bool = False


@dataclass
class Classroom:
    """A classroom holds all that was handed in. Its order never follows the students' names."""

    reports: list[StudentReport] = field(default_factory=list)  # the most work first
    games: list[PlayedGame] = field(default_factory=list)  # the lowest score first
    skipped: list[SkippedFile] = field(default_factory=list)

    def questions(self) -> list[QuestionResult]:
        """Return the questions, hardest first and then in teaching order."""
        answers: dict[tuple[str, str], list[ReportRow]] = {}
        names = self._current_keys()
        for report in self.reports:
            by_question = {
                (row.lesson, names.get((row.lesson, row.item), row.item)): row
                for row in report.rows
                if row.kind == "question" and row.first
            }
            for question, row in by_question.items():
                answers.setdefault(question, []).append(row)
        order = {result.lesson: place for place, result in enumerate(self.lessons())}

        def rank(question: QuestionResult) -> tuple[float, int, str, int]:
            place = order.get(question.lesson, len(order))
            return question.share_right, place, question.lesson, question.step

        return sorted(map(_question_result, answers.values()), key=rank)

    def _current_keys(self) -> dict[tuple[str, str], str]:
        """Return the key that a lecturer's question has now, by its lesson and a former key.

        Only the reports of students who opened the lesson's newer file can tell this.
        """
        rows = (row for report in self.reports for row in report.rows)
        return {(row.lesson, old): row.item for row in rows for old in row.former_items.split()}

    def lessons(self) -> list[LessonResult]:
        """Return the lessons that anyone began: the built-in ones in order, then any others."""
        by_student = [
            {row.lesson: row for row in report.rows if row.kind == "lesson"}
            for report in self.reports
        ]
        titles: dict[str, list[str]] = {}
        for name, row in (entry for rows in by_student for entry in rows.items()):
            titles.setdefault(name, []).extend(filter(None, [row.text]))

        def states(name: str) -> tuple[str, ...]:
            return tuple(rows[name].state if name in rows else "" for rows in by_student)

        builtin = {lesson.name: lesson for lesson in outline() if lesson.name in titles}
        results = [
            LessonResult(name, lesson.number, lesson.title, states(name))
            for name, lesson in builtin.items()
        ]
        for name in sorted(titles.keys() - builtin.keys()):
            title = _most_common(titles[name]) or name  # release 0.1.0 stored no title
            results.append(LessonResult(name, None, title, states(name)))
        return results

    def students(self, show_names: bool) -> list[str]:
        """Return a label for each report."""
        return labels([report.student for report in self.reports], show_names)

    def by_game(self) -> dict[str, list[PlayedGame]]:
        """Return the games in groups that can be fitted together, the largest first.

        Each group has its task's name, with a number if another group has that name too.
        """
        groups: dict[Hashable, list[PlayedGame]] = {}
        for game in self.games:
            groups.setdefault(game.task_key, []).append(game)
        ordered = sorted(groups.values(), key=len, reverse=True)
        names = labels([games[0].name for games in ordered], show_names=True)
        return dict(zip(names, ordered, strict=True))


def labels(people: Sequence[str], show_names: bool, noun: str = "student") -> list[str]:
    """Return a different label for each person: their name, or else "student 1" and so on."""
    if not show_names:
        return [f"{noun} {number}" for number in range(1, len(people) + 1)]
    total, seen = Counter(people), Counter[str]()
    result = []
    for name in people:
        seen[name] += 1
        result.append(name if total[name] == 1 else f"{name} ({seen[name]})")
    return result


def skipping_reasons(files: Sequence[SkippedFile], show_names: bool, how: str) -> list[str]:
    """Return why each file was skipped, or without `show_names` only how many were.

    A file is often named after its student. `how` says how to show names, as in "Press w".
    """
    if show_names or not files:
        return [file.reason for file in files]
    duplicates = sum(file.is_duplicate for file in files)
    unusable = len(files) - duplicates
    kinds = []
    if unusable:
        kinds.append(f"{counted(unusable, 'file')} that cannot be used as a report or a game")
    if duplicates:
        kinds.append(f"{counted(duplicates, 'file')} with work that is also in another file")
    return [
        f"{' and '.join(kinds)}. {how} to see which, and why. A file may have a student's name."
    ]


def _question_result(rows: Sequence[ReportRow]) -> QuestionResult:
    """Add up the students' rows for one question. A skip does not count as a right answer."""
    # Typed numbers that got the same feedback are the same mistake, however they were rounded.
    by_mistake: dict[str, list[ReportRow]] = {}
    for row in rows:
        if row.first == "wrong":
            by_mistake.setdefault(row.feedback or row.first_answer, []).append(row)
    mistaken = max((by_mistake[mistake] for mistake in sorted(by_mistake)), key=len, default=[])
    firsts = Counter(row.first for row in rows)
    return QuestionResult(
        lesson=rows[0].lesson,
        step=int(rows[0].step),
        text=_most_common([row.text for row in rows]),
        students=len(rows),
        right=firsts["right"],
        skipped=firsts["skipped"],
        mistake=_most_common(sorted(row.first_answer for row in mistaken)),
        mistaken=len(mistaken),
        feedback=mistaken[0].feedback if mistaken else "",
    )


def _most_common(texts: Sequence[str]) -> str:
    """Return the most common text. Of several that tie, return the first."""
    counts = Counter(texts)
    return max(counts, key=lambda text: counts[text], default="")


def fit_class(games: Sequence[PlayedGame], jobs: int | None = None) -> GroupFit:
    """Return the group fit of one task's games, with the learner that most of their files name."""
    learners = [game.experiment.learner.name for game in games]
    experiment = games[learners.index(_most_common(learners))].experiment
    rows = [game.data.rows for game in games]
    data = Dataset(
        rows=np.concatenate(rows),
        starts=np.cumsum([0, *map(len, rows)]),
        people=[str(number) for number in range(len(games))],
        scale=games[0].data.scale,
        options=max(game.data.options for game in games),
    )
    setup = Setup(experiment.one_per_learner()[0], data)
    request = FitRequest(
        setup, compare=False, diagnose=False, group=True, minutes=FIT_MINUTES, jobs=jobs
    )
    return fit(request).study.groups[0]


class _Submission(NamedTuple):
    """This is one file that was handed in."""

    path: Path
    content: StudentReport | PlayedGame
    identity: Hashable  # it is equal for two versions of the same student's work
    amount: tuple[int, ...]  # it is larger for the later version


def read_class(paths: Sequence[Path]) -> Classroom:
    """Read these files, and those in these folders. Of two versions of one, use the later."""
    files = data_files(paths)
    if len(files) > MAX_FILES:
        raise InputError(f"found {len(files):,} files; the limit for a class is {MAX_FILES:,}.")
    room = Classroom()
    latest: dict[Hashable, _Submission] = {}
    for path in files:
        try:
            submission = _read_submission(path)
        except InputError as error:
            room.skipped.append(SkippedFile(str(error)))
            continue
        if submission.identity in latest:
            both = submission, latest[submission.identity]
            earlier, submission = sorted(both, key=lambda version: version.amount)
            reason = (
                f"{earlier.path} is not needed: the same student's work is in {submission.path}."
            )
            room.skipped.append(SkippedFile(reason, is_duplicate=True))
        latest[submission.identity] = submission
    if not latest:
        why = f" {room.skipped[0].reason}" if room.skipped else ""
        raise InputError(
            f"there is no report or game in {listed(map(str, paths), 3)}.{why} Students make them "
            "with `reward-lab learn --report -o NAME.csv` and `reward-lab play`."
        )
    for submission in latest.values():
        if isinstance(submission.content, StudentReport):
            room.reports.append(submission.content)
        else:
            room.games.append(submission.content)
    room.reports = _with_lessons_told_apart(room.reports)
    room.reports.sort(key=lambda report: (_amount_of_work(report), report.key), reverse=True)
    room.games.sort(key=lambda game: game.score)
    return room


def _with_lessons_told_apart(reports: Sequence[StudentReport]) -> list[StudentReport]:
    """Add its title to the name of a lesson whose file has the same name as another lesson's.

    That is known when one student has both, such as week1/lesson.toml and week2/lesson.toml.
    """
    shared = set()
    for report in reports:
        lessons = {(row.lesson, row.text) for row in report.rows if row.kind == "lesson"}
        shared |= {name for name, times in Counter(n for n, _ in lessons).items() if times > 1}

    def renamed(report: StudentReport) -> StudentReport:
        rows, title = [], ""
        for row in report.rows:
            title = row.text if row.kind == "lesson" else title  # its exercises follow it
            name = f"{row.lesson}: {title}" if row.lesson in shared else row.lesson
            rows.append(row._replace(lesson=name))
        return report._replace(rows=tuple(rows))

    return list(map(renamed, reports))


def _read_submission(path: Path) -> _Submission:
    with suppress(OSError):  # reading the file will say what is wrong
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is too large to be a report or a game.")
    table = read_roster(path, ())
    if is_report(table):
        report = read_report(table)
        return _Submission(
            path, report, (report.student, report.key or path), _amount_of_work(report)
        )
    if not is_game(table):
        raise InputError(f"{path} is neither a report nor a game.")
    file = read_game(path, table)
    game = played_game(file)
    # Two versions of one game begin with the same choices and the same rewards.
    opening = file.rows[: game.practice + 1]
    choices = opening[[move.column for move in file.task.choice_stages]].tolist()
    rewards = opening["reward"].round(6).tolist()
    identity = (game.participant, game.task_key, game.planned, *choices, *rewards)
    return _Submission(path, game, identity, (len(file.rows),))


def _amount_of_work(report: StudentReport) -> tuple[int, int, int]:
    """Return how many rows are done, are attempted, and exist. None of these ever falls."""
    done = sum(row.state == "done" for row in report.rows)
    attempted = sum(row.first != "" for row in report.rows)
    return done, attempted, len(report.rows)
