"""This module sets a class's players side by side on the measures that a written task declares."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.charts.game_results import (
    TALLEST_PILE,
    Standing,
    class_curve,
    class_rows,
    student_rows,
)
from reward_lab.charts.picture import Picture
from reward_lab.tui.course.games.intervals import mean_interval
from reward_lab.tui.course.games.measured import PlayerCell, PlayerMeasure, player_measures
from reward_lab.tui.course.games.played import PlayedGame


class ClassCell(NamedTuple):
    """This is one cell of a measure, for every player who had a trial in it."""

    name: str
    players: Mapping[int, PlayerCell]  # by their place among the games
    standing: Standing  # the mean over those players, each of whom counts once


class ClassMeasure(NamedTuple):
    """This is a class's result on one of the task's measures."""

    model: PlayerMeasure  # that of the player with the most cells, as games may differ in length
    cells: list[ClassCell]
    is_share: bool


def class_measures(games: Sequence[PlayedGame]) -> list[ClassMeasure]:
    """Return each measure of a group of games that can be pooled."""
    results = []
    for by_player in zip(*map(player_measures, games), strict=True):
        model = max(by_player, key=lambda result: len(result.cells))
        is_share = all(result.is_share for result in by_player)
        by_name: dict[str, dict[int, PlayerCell]] = {cell.name: {} for cell in model.cells}
        for player, result in enumerate(by_player):
            for cell in result.cells:
                if cell.trials and cell.name in by_name:
                    by_name[cell.name][player] = cell
        cells = [_class_cell(cell, by_name[cell.name], is_share) for cell in model.cells]
        results.append(ClassMeasure(model, cells, is_share))
    return results


def _class_cell(like: PlayerCell, players: Mapping[int, PlayerCell], is_share: bool) -> ClassCell:
    means = np.array([cell.value for cell in players.values()])
    low, high = np.clip(mean_interval(means), 0, 1) if is_share else mean_interval(means)
    mean = float(means.mean()) if players else math.nan
    return ClassCell(like.name, players, Standing(like.label, mean, (low, high), means.tolist()))


def measure_charts(
    games: Sequence[PlayedGame], names: Sequence[str] | None
) -> tuple[list[Picture], str]:
    """Return a chart of each measure, and a caption. With names, each student has a row."""
    charts: list[Picture] = []
    for model, cells, is_share in class_measures(games):
        title, reached = model.measure.label, [cell for cell in cells if cell.players]
        if not reached:
            continue
        if model.is_curve:
            [by] = model.measure.by
            charts.append(class_curve(title, by, [cell.standing for cell in cells], is_share))
        elif names:
            charts += [_named_chart(title, cell, names, is_share) for cell in reached]
        else:
            charts.append(class_rows(title, [cell.standing for cell in reached], is_share))
    caption = "Each dot is a student, and the mean counts each once. Lines are 95% intervals."
    if len(games) > TALLEST_PILE and not names:
        caption += f" A pile shows at most {TALLEST_PILE} dots."
    return charts, caption


def _named_chart(title: str, cell: ClassCell, names: Sequence[str], is_share: bool) -> Picture:
    students = [
        Standing(names[player], own.value, own.interval, ()) for player, own in cell.players.items()
    ]
    title = f"{title}: {cell.standing.label}" if cell.standing.label else title
    return student_rows(title, students, cell.standing._replace(label="class mean"), is_share)
