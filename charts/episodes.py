"""A maze's learning curves are charted here: the moves or the return of each episode."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reward_lab.charts.chart import (
    FROM_ZERO,
    Axis,
    Band,
    Chart,
    Curve,
    Series,
    margin_for,
    round_limits,
)
from reward_lab.charts.picture import Note, Picture, Row, Stack
from reward_lab.charts.series import curve_of
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.tasks.maze import EPISODES_MEASURED

TITLES = {"moves": "Moves by episode", "return": "Return by episode"}
MOST_POINTS = 50  # a longer curve has the means of several episodes
GROUP_SIZES = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 10_000)
EARLY_SHARE = 0.15  # of a curve of returns, which may lie beyond the axis
SIDE_BY_SIDE_COLUMNS, ROWS_FOR_BOTH = 75, 22


def episode_chart(name: str, curves: Sequence[Curve], episodes: float = 0) -> Chart:
    """Chart curves of the "moves" or the "return", over at least so many episodes."""
    numbers = np.concatenate([curve.x for curve in curves])
    first = float(numbers.min()) if len(numbers) else 1
    last = max(numbers.max(initial=first + 1), episodes)
    size = next((n for n in GROUP_SIZES if last - first < n * MOST_POINTS), GROUP_SIZES[-1])
    curves = [_in_groups(curve, size) for curve in curves]
    # The first episodes can lose a hundred times more than the later ones, whose gaps matter.
    early = EARLY_SHARE if name == "return" else 0
    low, high = round_limits([c.y[int(early * len(c.y)) :] for c in curves], FROM_ZERO)
    return Chart(
        [_from_the_edge(curve, low, high) for curve in curves],
        x=Axis("episode", (first, last), whole=True, short="ep."),
        y=Axis(name, (low, max(high, low + 1))),
        title=TITLES[name] if size == 1 else f"{TITLES[name]} (mean of each {size})",
        margin=margin_for(curves),
        key=name,
    )


def _in_groups(curve: Curve, size: int) -> Curve:
    """Return the curve through the means of so many episodes at a time."""
    if len(curve.x) == 1:
        return replace(curve, kind="dots")
    if size == 1 or not len(curve.x):
        return curve

    def means(values: Array) -> Array:
        # A last group of only a few would be mostly luck, so it is left to the one before.
        firsts = np.arange(0, max(len(values) - size // 2, 1), size)
        return np.asarray(np.add.reduceat(values, firsts) / np.diff(firsts, append=len(values)))

    band = Band(*map(means, curve.band)) if curve.band else None
    return replace(curve, x=means(curve.x), y=means(curve.y), band=band)


def _from_the_edge(curve: Curve, low: float, high: float) -> Curve:
    """Let a curve that begins beyond the limits come in from the edge, and not lie along it."""
    y = curve.y.clip(low, high)
    is_beyond = y != curve.y
    return replace(curve, y=np.where(is_beyond & np.roll(is_beyond, -1), np.nan, y))


def draw_groups(groups: Sequence[Series], size: tuple[int, int], chart: str) -> Picture:
    """Return the groups' mean moves and return in each episode, or the one that is named."""
    moves, returns = (_group_chart(name, groups) for name in TITLES)
    if not any(len(curve.x) for curve in moves.curves):
        return Note("No one reached a goal, so there are no episodes to chart.")
    columns, rows = size
    if chart in TITLES:
        return moves if chart == "moves" else returns
    if all(np.ptp(curve.y) == 0 for curve in returns.curves if len(curve.y)):
        return moves  # every episode pays the same
    if rows >= ROWS_FOR_BOTH:
        return Stack([moves, returns])
    return Row([moves, returns]) if columns >= SIDE_BY_SIDE_COLUMNS else returns


def _group_chart(name: str, groups: Sequence[Series]) -> Chart:
    measures = {n: f"{name}_in_episode_{n}" for n in range(1, EPISODES_MEASURED + 1)}
    curves = []
    for group in reversed(groups):  # the first group is drawn last, so that it is on top
        reached = {n: one for n, one in measures.items() if not math.isnan(group.mean(one))}
        curves.append(curve_of(group, list(reached.values()), np.array(list(reached), float)))
    return episode_chart(name, curves)
