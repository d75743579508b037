"""Each kind of chart on matplotlib's axes."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from reward_lab.charts.chart import (
    Axis,
    Bars,
    Chart,
    Curve,
    Gap,
    HeatMap,
    Level,
    Mark,
    Point,
    Strip,
    is_leftward,
)
from reward_lab.charts.scales import FARTHEST
from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.numerics import Array

# Okabe and Ito's colours, with a yellow dark enough for white paper.
_COLOURS = {
    "dim": "#777777", "accent": "#0072b2", "good": "#007a58", "warn": "#b36b00", "bad": "#c0392b",
    "blue": "#0072b2", "orange": "#d55e00", "green": "#009e73", "purple": "#b0569a",
    "yellow": "#c99a00",
}  # fmt: skip
_MARKERS = {"◆": "D", "×": "x"}
_SHAPES = "os^DvP*X"
_PIN_DASHES = ((5, 2), (1, 1.5), (6, 2, 1, 2), (10, 3))
_HATCHES = {"▓": "//", "▒": "..", "░": "\\\\"}
_PIN_HATCHES = ("\\\\", "xx", "--", "||")
STRIP_HEIGHT = 0.22  # inches
MOST_POINTS_AS_SHAPES = 20_000  # beyond this a curve is an image, which keeps an SVG or PDF small


def colour(style: str) -> str:
    return next((_COLOURS[name] for name in style.split() if name in _COLOURS), "#222222")


def draw_chart(chart: Chart, on: Axes) -> None:
    lines = [
        curve for curve in chart.curves if curve.kind == "line" and not curve.pin and len(curve.x)
    ]
    named: dict[str, Any] = {}
    for curve in chart.curves:
        drawn = _curve(_within(curve, chart), on)
        if curve in lines and len(lines) > 1:  # so that they differ by more than colour
            place = lines.index(curve)
            every = (0.02 + 0.12 * place / len(lines), 0.12) if len(curve.x) > 12 else None
            drawn.set(marker=_SHAPES[place % len(_SHAPES)], markersize=4, markevery=every)
        if curve.label and (len(curve.x) or curve.label not in named):
            styles = {other.style for other in chart.curves if other.label == curve.label}
            neutral = replace(curve, x=curve.x[:0], y=curve.y[:0], style="dim", errors=None)
            named[curve.label] = drawn if len(styles) == 1 else _curve(neutral, on)
    for curve in lines if chart.cursor is not None else ():
        x = float(chart.cursor or 0)
        on.plot(
            x, curve.at(x), "o", color=colour(curve.style), markersize=9, markeredgecolor="white"
        )
    if chart.cursor is not None:
        on.axvline(chart.cursor, color=colour("dim"), linewidth=0.8)
    for mark in chart.marks:
        _mark(mark, on)
    (left, right), (low, high) = chart.x_limits, chart.y_limits
    for strip in chart.strips:
        if strip.x[-1] == right:  # the last trial's step is whole too
            right += 0.5
    spare = 0.03 * (high - low or 1)  # so that a line along a limit is whole
    on.set(xlim=(left, right if right != left else left + 1), ylim=(low - spare, high + spare))
    _rule(on.xaxis, chart.x)
    _rule(on.yaxis, chart.y)
    strips = [_strip(strip, place, on) for place, strip in enumerate(chart.strips[::-1])]
    top = strips[-1] if strips else on
    top.set_title(harmless(chart.title), pad=18 if _phases(chart, on, top) else 6)
    first = [curve.label for curve in lines if curve.label]
    _legend(on, [(named[label], label) for label in dict.fromkeys([*first, *named])])


def _strip(strip: Strip, place: int, under: Axes) -> Axes:
    """`place` counts upwards from the chart."""
    # In inches above it: a share of its height would keep the layout from settling.
    upwards = under.figure.dpi_scale_trans + ScaledTranslation(0, 1, under.transAxes)  # type: ignore[arg-type]
    above = blended_transform_factory(under.transAxes, upwards)
    on = under.inset_axes(
        (0, 0.08 + STRIP_HEIGHT * place, 1, 0.75 * STRIP_HEIGHT), transform=above, sharex=under
    )
    # Each trial is a step of its own, one trial wide. A trial with no value is a step of no height,
    # because matplotlib would leave out the step before a NaN as well.
    x = np.union1d(strip.x - 0.5, strip.x + 0.5)
    heights, is_long = np.zeros(len(x)), len(x) > MOST_POINTS_AS_SHAPES
    heights[np.searchsorted(x, strip.x - 0.5)] = np.nan_to_num(strip.heights)
    on.fill_between(x, heights, step="post", color=colour(strip.style), lw=0, rasterized=is_long)
    on.set(ylim=(0, 1), yticks=[])
    on.set_ylabel(harmless(strip.label), rotation=0, ha="right", va="center")
    on.tick_params(bottom=False, labelbottom=False)
    return on


def _phases(chart: Chart, on: Axes, top: Axes) -> bool:
    (left, right), written = chart.x_limits, False
    starts = [min(max(x, left), right) for x, _ in chart.phases]
    for (_, name), start, stop in zip(chart.phases, starts, [*starts[1:], right], strict=False):
        if left < start < right:
            on.axvline(start, color=colour("dim"), linewidth=0.6, linestyle=":")
        if name and stop - start > 0.012 * len(name) * (right - left):
            place = top.get_xaxis_transform()
            top.annotate(
                harmless(name),
                (start, 1),
                (2, 3),
                xycoords=place,
                textcoords="offset points",
                size=9,
                color=colour("dim"),
            )
            written = True
    return written


def _within(curve: Curve, chart: Chart) -> Curve:
    """As in a terminal, a dot beyond the limits is drawn at the edge."""
    if curve.kind != "dots":
        return replace(curve, y=np.clip(curve.y, -FARTHEST, FARTHEST))
    return replace(curve, x=np.clip(curve.x, *chart.x_limits), y=np.clip(curve.y, *chart.y_limits))


def _curve(curve: Curve, on: Axes) -> Any:
    look: dict[str, Any] = {"color": colour(curve.style), "linewidth": 3 if curve.lit else 1.7}
    if curve.pin:
        look |= {"linewidth": 1.2, "dashes": _PIN_DASHES[(curve.pin - 1) % len(_PIN_DASHES)]}
    elif curve.kind == "dashed":
        look |= {"linewidth": 1.1, "dashes": (3, 2)}
    elif curve.kind != "line":
        look |= _dot(curve.glyph) | {"markersize": 5 if curve.kind == "dots" else 2.5, "alpha": 0.8}
        look["clip_on"] = curve.kind != "dots"  # one at a limit stays whole
        look["in_layout"] = False  # with no dots, it would claim room down to the figure's corner
    if curve.errors:
        low, high = curve.errors
        on.fill_between(curve.x, low, high, color=look["color"], alpha=0.2, linewidth=0)
        if (alone := _is_isolated(high - low)).any():
            on.vlines(curve.x[alone], low[alone], high[alone], color=look["color"], alpha=0.4)
    if curve.kind in ("line", "dashed") and (alone := _is_isolated(curve.y)).any():
        on.scatter(curve.x[alone], curve.y[alone], s=6, color=look["color"])
    return on.plot(curve.x, curve.y, rasterized=len(curve.x) > MOST_POINTS_AS_SHAPES, **look)[0]


def _is_isolated(values: Array) -> Array:
    """Tell which values have none on either side. A line or a band would leave them out."""
    known = np.pad(np.isfinite(values), 1)
    return np.asarray(known[1:-1] & ~known[:-2] & ~known[2:])


def _dot(glyph: str) -> dict[str, Any]:
    filled = "none" if glyph == "○" else "full"
    return {"linestyle": "", "marker": _MARKERS.get(glyph, "o"), "fillstyle": filled}


def _mark(mark: Mark, on: Axes) -> None:
    ink = colour(mark.style)
    if isinstance(mark, Point):
        place = mark.x, mark.y
        on.plot(*place, color=ink, clip_on=False, **_dot(mark.glyph))
    elif isinstance(mark, Gap):
        place = mark.x, (mark.start + mark.end) / 2
        shape = "-|>" if mark.arrow else "|-|,widthA=0.3,widthB=0.3"
        arrow = {"arrowstyle": shape, "color": ink, "shrinkA": 0, "shrinkB": 0, "linewidth": 1.5}
        if np.isfinite(place).all():
            on.annotate("", (mark.x, mark.end), (mark.x, mark.start), arrowprops=arrow)
    elif isinstance(mark, Level):
        on.axhline(mark.y, color=ink, linewidth=1, dashes=(3, 2))
        edge = on.get_yaxis_transform()
        on.text(1, mark.y, harmless(mark.label), transform=edge, ha="right", va="bottom", color=ink)
        return
    else:
        order = slice(None, None, -1 if mark.upright else 1)
        ends, thick = ([mark.low, mark.high], [mark.at] * 2), 10 if mark.solid else 2
        on.plot(*ends[order], color=ink, linewidth=thick, solid_capstyle="butt")
        on.plot(*[mark.centre, mark.at][order], "o", color=ink)
        place = (
            (mark.at, mark.high)
            if mark.upright
            else (mark.low if mark.arrow else mark.high, mark.at)
        )
    if mark.label and np.isfinite(place).all():
        offset, side = ((-8, 0), "right") if is_leftward(mark) else ((8, 0), "left")
        look: dict[str, Any] = {"color": ink, "weight": "bold" if mark.lit else "normal"}
        look["bbox"] = {"color": "white", "alpha": 0.8, "pad": 1}
        on.annotate(
            harmless(mark.label),
            place,
            offset,
            textcoords="offset points",
            ha=side,
            va="center",
            **look,
        )


def _rule(ruler: Ruler, axis: Axis) -> None:
    ruler.set_label_text(harmless(axis.title))
    if axis.names is not None:
        ruler.set_ticks(list(axis.names), [harmless(name) for name in axis.names.values()])
    else:
        ruler.set_major_locator(MaxNLocator(6, integer=axis.whole, steps=[1, 2, 5, 10]))


def _legend(on: Axes, named: Sequence[tuple[Any, str]]) -> None:
    """Beside the axes, where it covers nothing."""
    if named:
        labels = [textwrap.fill(harmless(label), 20) for _, label in named]
        on.legend([drawn for drawn, _ in named], labels, loc="upper left", bbox_to_anchor=(1, 1))


def draw_bars(bars: Bars, on: Axes) -> None:
    places, width = np.arange(len(bars.groups)), 0.8 / max(len(bars.series), 1)
    named = []
    for order, one in enumerate(bars.series):
        means, errors = (
            [(values or {}).get(group.key, np.nan) for group in bars.groups]
            for values in (one.means, one.errors)
        )
        drawn = on.bar(
            places - 0.4 + (order + 0.5) * width,
            means,
            width * 0.92,
            yerr=errors if one.errors else None,
            color=colour(one.style),
            alpha=0.55 if one.pin else 1,
            edgecolor="white",
            hatch=_PIN_HATCHES[(one.pin - 1) % 4] if one.pin else _HATCHES.get(one.fill),
        )
        on.bar_label(drawn, ["" if np.isnan(mean) else f"{mean:.2f}" for mean in means], size=8)
        named.append((drawn, one.label))
    on.set_xticks(places, [harmless(group.label) for group in bars.groups])
    if bars.pairs:
        each = len(places) / len(bars.pairs)
        centres = each * np.arange(len(bars.pairs)) + (each - 1) / 2 + 1e-3
        on.set_xticks(centres, [harmless(name) for name in bars.pairs], minor=True)
        on.tick_params("x", which="minor", length=0, pad=20)
    on.set(ylim=(0, bars.top * 1.06), xlabel=harmless(bars.x_title), title=harmless(bars.title))
    _rule(on.yaxis, bars.y)
    _legend(on, named)


def draw_cells(cells: HeatMap, on: Axes) -> None:
    shares = np.ma.masked_invalid(cells.shares.T)
    mesh = on.pcolormesh(cells.across, cells.up, shares, vmin=0, vmax=1, rasterized=True)
    key = on.figure.colorbar(mesh, ax=on)
    key.set_ticks([0, 1], labels=[harmless(end) for end in cells.scale])
    for mark in cells.marks:
        nearest = (
            np.abs(np.subtract(cells.across, mark.x)).argmin(),
            np.abs(np.subtract(cells.up, mark.y)).argmin(),
        )
        ink = "white" if cells.shares[nearest] < 0.6 else "black"
        if mark.glyph:
            on.plot(mark.x, mark.y, "D", color="white", markeredgecolor="black")
        offset, side = ((7, 0), "left") if mark.glyph else ((0, 0), "center")
        on.annotate(
            harmless(mark.label),
            (mark.x, mark.y),
            offset,
            textcoords="offset points",
            ha=side,
            va="center",
            color=ink,
        )
    on.set_title(harmless(cells.title))
    _rule(on.xaxis, cells.x)
    _rule(on.yaxis, cells.y)
