"""A class: the reports and games that students handed in, and what they add up to."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from reward_lab.engine.core.errors import InputError, counted, listed
from reward_lab.engine.data.opening import data_files
from reward_lab.engine.data.roster import read_roster
from reward_lab.scenarios.lessons.course import outline
from reward_lab.tui.course.games.results import Played, played
from reward_lab.tui.course.games.saved import is_game, read_game
from reward_lab.tui.course.lessons.report import Report, ReportRow, is_report, read_report

MAX_FILES = 5_000
MAX_BYTES = 10_000_000


class Asked(NamedTuple):
    """One question, over the class's first answers."""

    lesson: str
    step: int
    text: str
    met: int  # how many answered it or skipped it
    right: int
    skipped: int
    mistake: str  # the commonest
    mistaken: int  # how many made it
    feedback: str

    @property
    def share(self) -> float:
        return self.right / self.met


class Taken(NamedTuple):
    """One lesson, and each student's state in it: done, skipped, started, or empty."""

    lesson: str
    number: int | None  # a built-in's
    title: str
    states: tuple[str, ...]


class LeftOut(NamedTuple):
    why: str  # it names the file, and so perhaps a student
    is_copy: bool = False


@dataclass
class Class:
    reports: list[Report] = field(default_factory=list)  # furthest on first, so not by name
    games: list[Played] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    def questions(self) -> list[Asked]:
        """Hardest first, and then in teaching order. A skip is not a right answer."""
        rows: dict[tuple[str, str], list[ReportRow]] = {}
        for report in self.reports:
            own = {(r.lesson, r.item): r for r in report.rows if r.kind == "question" and r.first}
            for key, row in own.items():
                rows.setdefault(key, []).append(row)
        order = {taken.lesson: place for place, taken in enumerate(self.lessons())}
        return sorted(
            map(_asked, rows.values()),
            key=lambda q: (q.share, order.get(q.lesson, len(order)), q.lesson, q.step),
        )

    def lessons(self) -> list[Taken]:
        """Those that anyone began: the built-ins in teaching order, then the lecturer's own."""
        each = [{r.lesson: r for r in report.rows if r.kind == "lesson"} for report in self.reports]
        titles = {name: row.text for own in each for name, row in own.items()}
        known = {entry.name: entry for entry in outline() if entry.name in titles}
        return [
            Taken(
                name,
                known[name].number if name in known else None,
                known[name].title if name in known else titles[name] or name,
                tuple(own[name].state if name in own else "" for own in each),
            )
            for name in (*known, *sorted(titles.keys() - known.keys()))
        ]

    def students(self, names: bool) -> list[str]:
        return labels([report.student for report in self.reports], names)

    def skipped_files(self, names: bool, how: str) -> list[str]:
        """Files are often named after students. `how` says what shows names."""
        if names or not self.left_out:
            return [file.why for file in self.left_out]
        copies = sum(file.is_copy for file in self.left_out)
        kinds = (
            (len(self.left_out) - copies, "that cannot be used as a report or a game"),
            (copies, "with work that is also in another"),
        )
        found = " and ".join(f"{counted(count, 'file')} {kind}" for count, kind in kinds if count)
        return [f"{found}. {how} to see which, and why: a file's name may be a student's."]

    def by_game(self) -> list[list[Played]]:
        """Those who played the same task for the same rewards, which can be fitted together."""
        groups: dict[object, list[Played]] = {}
        for game in self.games:
            groups.setdefault((game.experiment.task.name, game.data.scale), []).append(game)
        return sorted(groups.values(), key=len, reverse=True)


def labels(people: Sequence[str], names: bool, noun: str = "student") -> list[str]:
    if not names:
        return [f"{noun} {number}" for number in range(1, len(people) + 1)]
    total, seen = Counter(people), Counter[str]()
    result = []
    for name in people:
        seen[name] += 1
        result.append(name if total[name] == 1 else f"{name} ({seen[name]})")
    return result


def _asked(rows: list[ReportRow]) -> Asked:
    firsts = Counter(row.first for row in rows)
    wrong = [row for row in rows if row.first == "wrong"]
    # Typed numbers that drew the same feedback are the same mistake, however they were rounded.
    kinds = Counter(row.feedback or row.first_answer for row in wrong)
    kind, count = min(kinds.items(), key=lambda pair: (-pair[1], pair[0]), default=("", 0))
    same = [row for row in wrong if (row.feedback or row.first_answer) == kind]
    answers = Counter(sorted(row.first_answer for row in same))
    return Asked(
        rows[0].lesson,
        int(rows[0].step),
        Counter(row.text for row in rows).most_common(1)[0][0],
        len(rows),
        firsts["right"],
        firsts["skipped"],
        answers.most_common(1)[0][0] if same else "",
        count,
        same[0].feedback if same else "",
    )


def read_class(paths: Sequence[Path]) -> Class:
    room = Class()
    # By whose it is: how far it goes, its file, and what it holds.
    found: dict[object, tuple[tuple[int, ...], Path, Report | Played]] = {}
    for path in _files(paths):
        try:
            whose, extent, content = _read(path)
        except InputError as error:
            room.left_out.append(LeftOut(str(error)))
            continue
        if whose in found:
            older, found[whose] = sorted(
                [(extent, path, content), found[whose]], key=lambda x: x[0]
            )
            why = f"{older[1]} is a spare: the same student's work is in {found[whose][1]}."
            room.left_out.append(LeftOut(why, is_copy=True))
        else:
            found[whose] = extent, path, content
    contents = [content for _, _, content in found.values()]
    reports = (content for content in contents if isinstance(content, Report))
    room.reports = sorted(reports, key=lambda report: (_work(report), report.key), reverse=True)
    room.games = sorted((c for c in contents if isinstance(c, Played)), key=lambda game: game.score)
    if not room.reports and not room.games:
        why = f" {room.left_out[0].why}" if room.left_out else ""
        raise InputError(
            f"there is no report or game in {listed(map(str, paths), 3)}.{why} Students make them "
            "with `reward-lab learn --report -o NAME.csv` and `reward-lab play`."
        )
    return room


def _read(path: Path) -> tuple[object, tuple[int, ...], Report | Played]:
    with suppress(OSError):  # reading it will say what is wrong
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is too large to be a report or a game.")
    table = read_roster(path, ())
    if is_report(table):
        report = read_report(table)
        return (report.student, report.key or path), _work(report), report
    if not is_game(table):
        raise InputError(f"{path} is neither a report nor a game.")
    saved = read_game(path, table)
    game, moves = played(saved), [move.column for move in saved.task.moves]
    # A game handed in twice begins with the same choices, on the same draws.
    opening = saved.rows[: game.practice + 1]
    choices = (*opening[moves].tolist(), *opening["reward"].round(6).tolist())
    return (game.participant, saved.task.name, choices), (len(saved.rows),), game


def _work(report: Report) -> tuple[int, int, int]:
    """It only grows as a student goes on."""
    done = sum(row.state == "done" for row in report.rows)
    return done, sum(bool(row.first) for row in report.rows), len(report.rows)


def _files(paths: Sequence[Path]) -> list[Path]:
    if len(files := data_files(paths)) > MAX_FILES:
        raise InputError(f"found {len(files):,} files; the limit for a class is {MAX_FILES:,}.")
    return files
