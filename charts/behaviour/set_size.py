"""The set-size task's learning curves and repeated errors."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reward_lab.charts.behaviour.view import BehaviourView
from reward_lab.charts.chart import Axis, Band, BarGroup, Bars, Chart, Curve, Series
from reward_lab.charts.picture import Picture, Row, Sized, Stack
from reward_lab.charts.text import bold, dim, line
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values

SEEN = np.arange(1, 10)  # every block of Collins' task shows each word this often
NARROWEST_PANEL = 22
_STYLES = ("orange", "blue", "green", "yellow", "purple")  # by set size, round and round


def _accuracy(values: Values, size: int) -> Array:
    return np.array([values.get(f"accuracy_{size}_{seen}", math.nan) for seen in SEEN])


def _sizes(series: Sequence[Series]) -> list[int]:
    """Those of the group on screen, which the published people may not share."""
    subject = next((one for one in series if one.key == "person"), series[0])
    return [n for n in range(1, 10) if np.isfinite(_accuracy(subject.means, n)).any()] or [2, 6]


def _curve(one: Series, size: int) -> Curve:
    key = f"accuracy_{size}" + f"@{one.pin}" * bool(one.pin)
    label, style = one.label if one.pin else f"n={size}", _STYLES[(size - 1) % len(_STYLES)]
    y = _accuracy(one.means, size)
    band = Band.around(y, _accuracy(one.errors, size)) if one.errors else None
    return Curve(SEEN, y, style, label, key, pin=one.pin, errors=band)


def _panels(series: Sequence[Series], most: int) -> Row:
    """With a person, they and their fit come first, and the sliders are laid over the fit."""
    order = {"person": 0, "fit": 1} if any(one.key == "fit" for one in series) else {}
    shown = sorted((one for one in series if not one.pin), key=lambda one: order.get(one.key, 2))
    sizes, shown = _sizes(series), shown[:most]
    ends = sorted({sizes[0], sizes[-1]})
    model = next((one for one in shown if one.key == "agents"), None)
    over = [_curve(one, n) for one in series if one.pin for n in ends]
    if model is None and order:
        model = shown[-1]
        over += [
            replace(_curve(one, n), kind="dots", glyph="○", label="sliders", key=f"sliders_{n}")
            for one in series
            if one.key == "agents"
            for n in ends
        ]
    if over or any(one.errors for one in shown):  # the sizes between would hide the comparison
        sizes = ends
    curves = [[*over * (one is model), *(_curve(one, n) for n in sizes)] for one in shown]
    lowest = [curve.errors.low if curve.errors else curve.y for own in curves for curve in own]
    is_low = any((values < 0.25).any() for values in lowest)
    ticks = {float(seen): str(seen) for seen in SEEN[::2]}
    x = Axis("times the word has been seen", (1, len(SEEN)), names=ticks, short="seen")
    y = Axis("share correct", (0 if is_low else 0.25, 1))
    panels = []
    for place, (one, own) in enumerate(zip(shown, curves, strict=True)):
        title, is_last = one.label.partition(", ")[0], place == len(shown) - 1
        own = [c if is_last or c in over else replace(c, label="") for c in own]
        chart = Chart(
            own,
            x,
            y._replace(title="", names={}) if place else y,
            title,
            margin=4 * is_last,
            key=one.key,
        )
        panels.append(Sized(chart, 1 + 0.28 * (place == 0) + 0.18 * is_last))
    return Row(panels)


def _errors(series: Sequence[Series]) -> Bars:
    sizes = _sizes(series)
    ends = sorted({min((n for n in sizes if n > 1), default=sizes[0]), sizes[-1]})
    groups = [BarGroup(f"{error}_error_{n}", error) for n in ends for error in ("same", "other")]
    counts = Bars(series, groups).highest_points()
    top = max([1.6, *(math.ceil(2 * count) / 2 for count in counts if count > 1.6)])
    return Bars(
        series,
        groups,
        [f"set size {n}" for n in ends],
        "On an error: past picks of each wrong key",
        Axis("past picks per error", (0, top)),
        "the wrong key that was pressed, and the other",
        "errors",
    )


def _draw(series: Sequence[Series], size: tuple[int, int], chart: str) -> Picture:
    if chart == "errors":
        return _errors(series)
    panels = _panels(series, max((size[0] - 10) // NARROWEST_PANEL, 2))
    curves = Stack([[line(" ", bold("Share correct"), dim(" at each set size, n"))], panels])
    return curves if chart == "curves" or size[1] < 26 else Stack([curves, _errors(series)])


BEHAVIOUR_VIEW = BehaviourView(
    "Curves",
    "Past errors are avoided where 'same' is below 'other'.",
    _draw,
    ("curves", "errors"),
    has_fit=True,
)
