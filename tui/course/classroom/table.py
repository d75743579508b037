"""All that `class` shows, as one table. `section` says what each row is."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from reward_lab.engine.core.export import Columns
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.tui.course.classroom.handed_in import Class, labels

_TEXTS = ("section", "name", "step", "student", "item", "state", "mistake")
_NUMBERS = ("count", "out_of", "value", "low", "high", "skipped", "mistaken")


def class_table(room: Class, names: bool, estimates: Sequence[GroupFit | None]) -> Columns:
    """`estimates` go with `room.by_game()`."""
    rows = [*_rows(room, names), *_estimates(room, estimates)]
    texts = {key: np.array([str(row.get(key, "")) for row in rows], object) for key in _TEXTS}
    return texts | {
        key: np.array([row.get(key, math.nan) for row in rows], float) for key in _NUMBERS
    }


def _rows(room: Class, names: bool) -> Iterator[dict[str, object]]:
    for q in room.questions():
        yield {
            **{"section": "question", "name": q.lesson, "step": q.step, "item": q.text},
            **{"count": q.right, "out_of": q.met, "value": q.share, "skipped": q.skipped},
            **{"mistake": q.mistake, "mistaken": q.mistaken},
        }
    students = room.students(names)
    for lesson in room.lessons():
        about, done = {"name": lesson.lesson, "item": lesson.title}, lesson.states.count("done")
        counts = {"count": done, "out_of": len(students), "value": done / len(students)}
        yield {"section": "lesson", **about, **counts, "skipped": lesson.states.count("skipped")}
        for student, state in zip(students, lesson.states, strict=True):
            yield {
                "section": "progress",
                **about,
                "student": student,
                "state": state or "not begun",
            }
    for games in room.by_game():
        task = games[0].experiment.task.name
        players = labels([game.participant for game in games], names, "player")
        for player, game in zip(players, games, strict=True):
            for contrast in game.contrasts:
                low, high = contrast.interval
                yield {
                    **{"section": "game", "name": task, "student": player, "item": contrast.name},
                    **{"count": len(game.data.rows), "out_of": game.planned or math.nan},
                    **{"value": contrast.value, "low": low, "high": high},
                }


def _estimates(room: Class, estimates: Sequence[GroupFit | None]) -> Iterator[dict[str, object]]:
    for games, fit in zip(room.by_game(), estimates, strict=True):
        for parameter in fit.parameters if fit else ():
            assert fit
            name, term = parameter.name, fit.term(parameter.name)
            row = {"section": "estimate", "name": games[0].experiment.task.name, "item": name}
            if name in fit.unsettled:
                yield {**row, "count": len(games), "state": "not converged"}
                continue
            yield {
                **{
                    **row,
                    "count": len(games),
                    "state": "mostly the prior" * (name in fit.mostly_prior),
                },
                **{"value": term.mean, "low": term.low, "high": term.high},
            }
