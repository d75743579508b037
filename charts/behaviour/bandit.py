"""The bandit task's learning curve, and how often a win is repeated and a loss is not."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reward_lab.charts.behaviour.view import BehaviourView
from reward_lab.charts.chart import Axis, Band, BarGroup, Bars, Chart, Curve, Series
from reward_lab.charts.picture import Picture, Row, Sized, Stack
from reward_lab.engine.tasks.bandit.trials import PARTS

_STAYING = (BarGroup("win_stay", "win-stay"), BarGroup("lose_shift", "lose-shift"))


def _curve(one: Series, measure: str) -> Curve:
    """Problems differ in length, so each runs from 0 to 100%."""
    names = [f"{measure}_part_{part + 1}" for part in range(PARTS)]
    names = [name for name in names if not math.isnan(one.means.get(name, math.nan))]
    x = 100 * (np.arange(len(names)) + 0.5) / max(len(names), 1)
    y, label = np.array([one.means[name] for name in names]), one.label.partition(", ")[0]
    band = None
    if one.errors:
        band = Band.around(y, np.array([one.errors.get(name, math.nan) for name in names]))
    return Curve(x, y, one.style, label, one.key, pin=one.pin, errors=band)


def _learning(series: Sequence[Series]) -> Chart:
    """A file may not say which arm was best. Then all are judged by what they earned."""
    knows_best = all(len(_curve(one, "best").x) for one in series)
    title = "Share of choices that took the best arm" if knows_best else "Mean reward"
    curves = [_curve(one, "best" if knows_best else "reward") for one in series[::-1]]
    ticks = {float(share): f"{share}%" for share in range(0, 101, 25)}
    x = Axis("how far through the problem", (0, 100), names=ticks, short="done")
    chart = Chart(curves, x, title=title, key="curve")
    y = Axis("share of choices", (0, 1)) if knows_best else Axis("reward", chart.y_holding())
    return replace(chart, y=y)


def _staying(series: Sequence[Series]) -> Bars:
    y, x = Axis("share of trials", (0, 1)), "after a reward above the midpoint, and after any other"
    return Bars(series, _STAYING, (), "Next choice", y, x, "stay")


def _draw(series: Sequence[Series], size: tuple[int, int], chart: str) -> Picture:
    if chart in ("curve", "stay"):
        return _learning(series) if chart == "curve" else _staying(series)
    parts: list[Picture] = [Sized(_learning(series), 1.4), _staying(series)]
    return Row(parts) if size[0] >= 75 else Stack(parts)


BEHAVIOUR_VIEW = BehaviourView(
    "Curve",
    "Win-stay: the same arm after a win. Lose-shift: another after a loss.",
    _draw,
    beside_data="Agents play the scenario's arms, not the file's.",
)
