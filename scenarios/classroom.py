"""A class: the reports and games that students handed in, and what they add up to."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from reward_lab.engine.errors import InputError, listed
from reward_lab.engine.files import check_name
from reward_lab.scenarios.games.results import Played, played
from reward_lab.scenarios.games.saved import is_game, read_game, text_of
from reward_lab.scenarios.lessons.course import outline
from reward_lab.scenarios.lessons.report import Report, Row, is_report, read_report

MAX_FILES = 5_000
Item = TypeVar("Item")


class Asked(NamedTuple):
    """One question, over the class's first answers."""

    lesson: str
    step: int
    text: str
    answered: int
    right: int
    skipped: int
    mistake: str  # the commonest
    mistaken: int  # how many made it
    feedback: str

    @property
    def share(self) -> float:
        return self.right / self.answered if self.answered else float("nan")


class Taken(NamedTuple):
    """One lesson, and each student's state in it: done, skipped, started, or empty."""

    lesson: str
    number: int | None  # a built-in's
    title: str
    states: tuple[str, ...]


@dataclass
class Class:
    reports: list[Report] = field(default_factory=list)  # furthest on first, so not by name
    games: list[Played] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # each names its file, and says why

    def questions(self) -> list[Asked]:
        """Hardest first."""
        rows: dict[tuple[str, str], list[Row]] = {}
        for report in self.reports:
            own = {(r.lesson, r.item): r for r in report.rows if r.kind == "question" and r.first}
            for key, row in own.items():
                rows.setdefault(key, []).append(row)
        return sorted(
            map(_asked, rows.values()),
            key=lambda q: (q.share if q.answered else 2, -q.answered, q.lesson, q.step),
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


def _asked(rows: list[Row]) -> Asked:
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
        firsts["right"] + firsts["wrong"],
        firsts["right"],
        firsts["skipped"],
        answers.most_common(1)[0][0] if same else "",
        count,
        same[0].feedback if same else "",
    )


def read_class(paths: Sequence[Path]) -> Class:
    room = Class()
    reports: dict[tuple[str, str], tuple[Path, Report]] = {}
    games: dict[str, tuple[Path, str, Played]] = {}
    for path in _files(paths):
        try:
            text = text_of(path)
            if is_game(text):
                game = played(read_game(text, path))
                # A game handed in twice begins with the same trials.
                key = "".join(text.splitlines()[: 1 + game.practice + 1])
                earlier = games.setdefault(key, (path, text, game))
                if earlier[0] != path:
                    games[key], older = _newer(
                        earlier, (path, text, game), len(text) > len(earlier[1])
                    )
                    room.left_out.append(f"{older[0]}: is the same game as {games[key][0]}.")
            elif is_report(text):
                report = read_report(text, str(path))
                who = report.student, report.key or str(path)
                first = reports.setdefault(who, (path, report))
                if first[0] != path:
                    reports[who], old = _newer(
                        first, (path, report), _work(report) > _work(first[1])
                    )
                    room.left_out.append(f"{old[0]}: the same student is in {reports[who][0]}.")
            else:
                raise InputError(f"{path}: is neither a report nor a game.")
        except InputError as error:
            room.left_out.append(str(error))
    room.reports = sorted((r for _, r in reports.values()), key=lambda r: (_work(r), r.key))[::-1]
    room.games = sorted((game for _, _, game in games.values()), key=lambda game: game.score)
    if not room.reports and not room.games:
        why = f" {room.left_out[0]}" if room.left_out else ""
        raise InputError(
            f"there is no report or game in {listed(map(str, paths), 3)}.{why} Students make them "
            "with `reward-lab learn --report -o NAME.csv` and `reward-lab play`."
        )
    return room


def _newer(first: Item, second: Item, second_is_newer: bool) -> tuple[Item, Item]:
    return (second, first) if second_is_newer else (first, second)


def _work(report: Report) -> tuple[int, int, int]:
    """It only grows as a student goes on."""
    done = sum(row.state == "done" for row in report.rows)
    return done, sum(bool(row.first) for row in report.rows), len(report.rows)


def _files(paths: Sequence[Path]) -> list[Path]:
    def within(path: Path) -> Iterator[Path]:
        if not path.is_dir():
            yield path
            return
        # Course software often puts each student's files in a folder of their own.
        for found in path.rglob("*"):
            is_hidden = any(part[0] in "._" for part in found.relative_to(path).parts)
            if (
                found.suffix.lower() in (".csv", ".tsv", ".txt")
                and found.is_file()
                and not is_hidden
            ):
                yield found

    files: dict[Path, Path] = {}
    for path in paths:
        check_name(path)
        for found in within(path):
            files.setdefault(found.resolve(), found)
            if len(files) > MAX_FILES:
                raise InputError(f"{path}: brings the class to more than {MAX_FILES:,} files.")
    return sorted(files.values())
