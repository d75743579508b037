"""All that `class` shows can be written as one table, in which `section` says what each row is."""

import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from reward_lab.engine.core.export import Columns
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.tui.course.classroom.handed_in import Classroom, labels
from reward_lab.tui.course.classroom.measures import class_measures
from reward_lab.tui.course.games.played import PlayedGame

_TEXT_COLUMNS = ("section", "name", "step", "student", "item", "state", "mistake")
_NUMBER_COLUMNS = ("count", "out_of", "value", "low", "high", "skipped", "mistaken")

_Row: TypeAlias = dict[str, object]  # a column that it lacks is left empty


def class_table(room: Classroom, show_names: bool, fits: Sequence[GroupFit | None]) -> Columns:
    """Return the table. `fits` has one entry for each group of `room.by_game()`."""
    rows = [*_question_rows(room), *_lesson_rows(room, show_names)]
    groups = room.by_game()
    for name, games in groups.items():
        players = labels([game.participant for game in games], show_names, "player")
        rows_of = _contrast_rows if games[0].contrasts else _measure_rows
        rows += rows_of(name, games, players)
    for (name, games), fit in zip(groups.items(), fits, strict=True):
        if fit:
            rows += _estimate_rows(name, games, fit)
    columns = {}
    for name in _TEXT_COLUMNS:
        columns[name] = np.array([str(row.get(name, "")) for row in rows], object)
    for name in _NUMBER_COLUMNS:
        columns[name] = np.array([row.get(name, math.nan) for row in rows], float)
    columns["title"] = np.array([str(row.get("title", "")) for row in rows], object)
    return columns


def _question_rows(room: Classroom) -> Iterator[_Row]:
    titles = {lesson.lesson: lesson.title for lesson in room.lessons()}
    for question in room.questions():
        yield {
            "section": "question",
            "name": question.lesson,
            "title": titles.get(question.lesson, ""),
            "step": question.step,
            "item": question.text,
            "count": question.right,
            "out_of": question.students,
            "value": question.share_right,
            "skipped": question.skipped,
            "mistake": question.mistake,
            "mistaken": question.mistaken,
        }


def _lesson_rows(room: Classroom, show_names: bool) -> Iterator[_Row]:
    """Yield a row for each lesson, followed by a row for each student's progress in it."""
    students = room.students(show_names)
    for lesson in room.lessons():
        done = lesson.states.count("done")
        yield {
            "section": "lesson",
            "name": lesson.lesson,
            "item": lesson.title,
            "count": done,
            "out_of": len(students),
            "value": done / len(students),
            "skipped": lesson.states.count("skipped"),
        }
        for student, state in zip(students, lesson.states, strict=True):
            yield {
                "section": "progress",
                "name": lesson.lesson,
                "item": lesson.title,
                "student": student,
                "state": state or "not begun",
            }


def _contrast_rows(
    name: str, games: Sequence[PlayedGame], players: Sequence[str]
) -> Iterator[_Row]:
    for player, game in zip(players, games, strict=True):
        for contrast in game.contrasts:
            low, high = contrast.interval
            yield {
                "section": "game",
                "name": name,
                "student": player,
                "item": contrast.name,
                "count": len(game.data.rows),
                "out_of": game.planned or math.nan,
                "value": contrast.value,
                "low": low,
                "high": high,
            }


def _measure_rows(name: str, games: Sequence[PlayedGame], players: Sequence[str]) -> Iterator[_Row]:
    """Yield a row for the class's mean in each cell, followed by a row for each player's."""
    for cell in (cell for measure in class_measures(games) for cell in measure.cells):
        if not cell.players:
            continue
        low, high = cell.standing.interval
        yield {
            "section": "mean",
            "name": name,
            "item": cell.name,
            "count": len(cell.players),
            "out_of": len(games),
            "value": cell.standing.mean,
            "low": low,
            "high": high,
        }
        for player, own in cell.players.items():
            low, high = own.interval
            yield {
                "section": "measure",
                "name": name,
                "student": players[player],
                "item": cell.name,
                "count": own.trials,
                "out_of": len(games[player].data.rows),
                "value": own.value,
                "low": low,
                "high": high,
            }


def _estimate_rows(name: str, games: Sequence[PlayedGame], fit: GroupFit) -> Iterator[_Row]:
    for parameter in fit.parameters:
        row: _Row = {
            "section": "estimate",
            "name": name,
            "item": parameter.name,
            "count": len(games),
        }
        if parameter.name in fit.not_converged:
            row["state"] = "not converged"
        else:
            centre = fit.term(parameter.name)
            row.update(value=centre.mean, low=centre.low, high=centre.high)
            if parameter.name in fit.mostly_prior:
                row["state"] = "mostly the prior"
        yield row
