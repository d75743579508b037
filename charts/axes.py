"""Each kind of chart is drawn here on one of matplotlib's axes. `figure` lays the axes out."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import matplotlib.axis
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.container import BarContainer
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation, blended_transform_factory

from reward_lab.charts.chart import (
    LARGEST_DRAWN,
    Axis,
    Bars,
    Chart,
    Curve,
    Gap,
    HeatMap,
    Interval,
    Level,
    Mark,
    Point,
    Series,
    Strip,
    has_label_on_left,
)
from reward_lab.charts.text import compact
from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.numerics import Array

# Okabe and Ito's colours, with a yellow that is dark enough for white paper.
_COLOURS = {
    "dim": "#777777", "accent": "#0072b2", "good": "#007a58", "warn": "#b36b00", "bad": "#c0392b",
    "blue": "#0072b2", "orange": "#d55e00", "green": "#009e73", "purple": "#b0569a",
    "yellow": "#c99a00",
}  # fmt: skip
_TEXT_COLOUR = "#222222"
_DIVERGING = LinearSegmentedColormap.from_list("signed", ["#0072b2", "#ffffff", "#d55e00"])
# Markers, dashes and hatching make curves and bars differ by more than their colour.
_GLYPH_MARKERS = {"◆": "D", "×": "x", "◀": "<", "▶": ">", "▲": "^", "▼": "v"}
_LINE_MARKERS = "os^DvP*X"
_PIN_DASHES = ((5, 2), (1, 1.5), (6, 2, 1, 2), (10, 3))
_FILL_HATCHES = {"▓": "//", "▒": "..", "░": "\\\\"}
_PIN_HATCHES = ("\\\\", "xx", "--", "||")

STRIP_HEIGHT = 0.22  # inches
STRIP_CLEARANCE = 0.08  # inches between a chart and its lowest strip
MARKER_SPACING = 0.12  # along a line, as a share of the axes' diagonal
MOST_POINTS_ALL_MARKED = 12
MOST_POINTS_AS_SHAPES = 20_000  # a longer curve becomes an image, which keeps an SVG or PDF small
PHASE_LETTER_WIDTH = 0.012  # as a share of the chart's width
MOST_LEVEL_LETTERS = 40  # of the names along an x axis; more are set at a slant
LEGEND_LETTERS = 24  # on one line
BAR_NAME_LETTERS, FEWEST_NAME_LETTERS = 40, 9  # on one line: for all of a chart's groups, and each
MOST_LEVEL_VALUES = 12  # with more bars than this, their values are turned upright
BRIGHT_SHARE = 0.6  # of a heat map's scale, from which black text reads better than white


def colour(style: str) -> str:
    """Return the colour that a style names, in hexadecimal."""
    return next((_COLOURS[name] for name in style.split() if name in _COLOURS), _TEXT_COLOUR)


def draw_chart(chart: Chart, axes: Axes) -> None:
    """Draw a chart's curves, marks, strips, phases and legend."""
    lines = [curve for curve in chart.curves if curve.is_main_line and len(curve.x)]
    legend: dict[str, Line2D] = {}
    for curve in chart.curves:
        drawn = _draw_curve(_clipped(curve, chart), axes)
        if curve in lines and len(lines) > 1:
            _add_markers(drawn, lines.index(curve), len(lines), len(curve.x))
        if curve.label and (len(curve.x) or curve.label not in legend):
            legend[curve.label] = _legend_sample(curve, drawn, chart, axes)
    for mark in chart.marks:
        _draw_mark(mark, axes)
    _set_limits(chart, axes)
    _label_axis(axes.xaxis, chart.x)
    _label_axis(axes.yaxis, chart.y)
    if sum(map(len, (chart.x.names or {}).values())) > MOST_LEVEL_LETTERS:
        for name in axes.get_xticklabels():
            name.set(rotation=35, horizontalalignment="right", rotation_mode="anchor")

    topmost = axes
    for level, strip in enumerate(reversed(chart.strips)):
        topmost = _draw_strip(strip, level, axes)
    has_phase_names = _draw_phases(chart, axes, topmost)
    title = harmless(chart.title).replace("  ", "\n")  # two spaces set a title's numbers apart
    topmost.set_title(title, pad=18 if has_phase_names else 6)

    lines_first = dict.fromkeys([*(curve.label for curve in lines if curve.label), *legend])
    if chart.has_legend:
        _draw_legend(axes, [(legend[label], label) for label in lines_first])


def _set_limits(chart: Chart, axes: Axes) -> None:
    left, right = chart.x_limits
    if any(strip.x[-1] == right for strip in chart.strips):
        right += 0.5  # so that the last trial's step is whole
    if right == left:
        right += 1
    low, high = chart.y_limits
    spare = 0.03 * (high - low or 1)  # so that a line along a limit is whole
    axes.set(xlim=(left, right), ylim=(low - spare, high + spare))


def _clipped(curve: Curve, chart: Chart) -> Curve:
    """Bring a curve within reach. As in a terminal, a dot beyond the limits goes to the edge."""
    if curve.kind != "dots":
        return replace(curve, y=np.clip(curve.y, -LARGEST_DRAWN, LARGEST_DRAWN))
    return replace(curve, x=np.clip(curve.x, *chart.x_limits), y=np.clip(curve.y, *chart.y_limits))


def _draw_curve(curve: Curve, axes: Axes) -> Line2D:
    ink = colour(curve.style)
    if curve.band:
        low, high = curve.band
        axes.fill_between(curve.x, low, high, color=ink, alpha=0.2, linewidth=0)
        alone = _is_isolated(high - low)
        if alone.any():
            axes.vlines(curve.x[alone], low[alone], high[alone], color=ink, alpha=0.4)
    alone = _is_isolated(curve.y)
    if curve.kind in ("line", "dashed") and alone.any():
        axes.scatter(curve.x[alone], curve.y[alone], s=6, color=ink)
    is_long = len(curve.x) > MOST_POINTS_AS_SHAPES
    (drawn,) = axes.plot(curve.x, curve.y, color=ink, rasterized=is_long, **_curve_options(curve))
    return drawn


def _is_isolated(values: Array) -> Array:
    """Tell which values have none on either side. A line or a band would leave them out."""
    known = np.pad(np.isfinite(values), 1)
    return np.asarray(known[1:-1] & ~known[:-2] & ~known[2:])


def _curve_options(curve: Curve) -> dict[str, Any]:
    if curve.pin:
        return {"linewidth": 1.7, "dashes": _PIN_DASHES[(curve.pin - 1) % len(_PIN_DASHES)]}
    if curve.kind == "dashed":
        return {"linewidth": 1.1, "dashes": (3, 2)}
    if curve.kind == "line":
        return {"linewidth": 3 if curve.lit else 1.7}
    return _dot_options(curve.glyph) | {
        "markersize": 5 if curve.kind == "dots" else 2.5,
        "alpha": 0.8,
        "clip_on": curve.kind != "dots",  # a dot at a limit stays whole
        "in_layout": False,  # with no dots, the curve would claim room down to the figure's corner
    }


def _dot_options(glyph: str) -> dict[str, Any]:
    return {
        "linestyle": "",
        "marker": _GLYPH_MARKERS.get(glyph, "o"),
        "fillstyle": "none" if glyph == "○" else "full",
    }


def _add_markers(drawn: Line2D, index: int, line_count: int, point_count: int) -> None:
    """Give one of several lines its own marker. Lines take turns, so that all show if they meet."""
    drawn.set(marker=_LINE_MARKERS[index % len(_LINE_MARKERS)], markersize=4)
    if point_count > MOST_POINTS_ALL_MARKED:
        first = 0.02 + MARKER_SPACING * index / line_count
        drawn.set_markevery((first, MARKER_SPACING))


def _legend_sample(curve: Curve, drawn: Line2D, chart: Chart, axes: Axes) -> Line2D:
    """Return what stands for a label: its curve, or a grey one if several colours share it."""
    if all(other.style == curve.style for other in chart.curves if other.label == curve.label):
        return drawn
    return _draw_curve(replace(curve, x=np.zeros(0), y=np.zeros(0), style="dim", band=None), axes)


def _draw_strip(strip: Strip, level: int, chart_axes: Axes) -> Axes:
    """Draw a strip on axes of its own, and return them. `level` counts upwards from the chart."""
    # Its place is in inches above the chart. A share of the chart's height would keep the layout
    # from settling.
    chart_top = ScaledTranslation(0, 1, chart_axes.transAxes)  # type: ignore[arg-type]
    inches_above = chart_axes.figure.dpi_scale_trans + chart_top
    axes = chart_axes.inset_axes(
        (0, STRIP_CLEARANCE + STRIP_HEIGHT * level, 1, 0.75 * STRIP_HEIGHT),
        transform=blended_transform_factory(chart_axes.transAxes, inches_above),
        sharex=chart_axes,
    )
    # Each trial is a step of its own, one trial wide. A trial with no value is a step of no height,
    # because matplotlib would leave out the step before a NaN as well.
    edges = np.union1d(strip.x - 0.5, strip.x + 0.5)
    heights = np.zeros(len(edges))
    heights[np.searchsorted(edges, strip.x - 0.5)] = np.nan_to_num(strip.heights)
    is_long = len(edges) > MOST_POINTS_AS_SHAPES
    ink = colour(strip.style)
    axes.fill_between(edges, heights, step="post", color=ink, linewidth=0, rasterized=is_long)
    axes.set(ylim=(0, 1), yticks=[])
    axes.set_ylabel(harmless(strip.label), rotation=0, ha="right", va="center")
    axes.tick_params(bottom=False, labelbottom=False)
    return axes


def _draw_phases(chart: Chart, axes: Axes, topmost: Axes) -> bool:
    """Divide the phases, name those that have room above `topmost`, and tell whether any had."""
    left, right = chart.x_limits
    starts = [min(max(x, left), right) for x, _ in chart.phases]
    has_names = False
    for (_, name), start, stop in zip(chart.phases, starts, [*starts[1:], right], strict=False):
        if left < start < right:
            axes.axvline(start, color=colour("dim"), linewidth=0.6, linestyle=":")
        if name and stop - start > PHASE_LETTER_WIDTH * len(name) * (right - left):
            topmost.annotate(
                harmless(name),
                xy=(start, 1),
                xytext=(2, 3),
                xycoords=topmost.get_xaxis_transform(),
                textcoords="offset points",
                size=9,
                color=colour("dim"),
            )
            has_names = True
    return has_names


def _draw_mark(mark: Mark, axes: Axes) -> None:
    if isinstance(mark, Point):
        axes.plot(
            mark.x, mark.y, color=colour(mark.style), clip_on=False, **_dot_options(mark.glyph)
        )
        _label_mark(mark, mark.x, mark.y, axes)
    elif isinstance(mark, Gap):
        _draw_gap(mark, axes)
    elif isinstance(mark, Level):
        _draw_level(mark, axes)
    else:
        _draw_interval(mark, axes)


def _draw_gap(gap: Gap, axes: Axes) -> None:
    middle = (gap.start + gap.end) / 2
    if not np.isfinite([gap.x, middle]).all():
        return
    arrow = {
        "arrowstyle": "-|>" if gap.arrow else "|-|,widthA=0.3,widthB=0.3",
        "color": colour(gap.style),
        "shrinkA": 0,
        "shrinkB": 0,
        "linewidth": 1.5,
    }
    axes.annotate("", xy=(gap.x, gap.end), xytext=(gap.x, gap.start), arrowprops=arrow)
    _label_mark(gap, gap.x, middle, axes)


def _draw_level(level: Level, axes: Axes) -> None:
    ink, across = colour(level.style), axes.get_yaxis_transform()
    axes.axhline(level.y, color=ink, linewidth=1, dashes=(3, 2))
    axes.text(
        1, level.y, harmless(level.label), transform=across, ha="right", va="bottom", color=ink
    )


def _draw_interval(interval: Interval, axes: Axes) -> None:
    ink, at = colour(interval.style), interval.at
    ends = [interval.low, interval.high]
    options: dict[str, Any] = {"linewidth": 10 if interval.solid else 2, "solid_capstyle": "butt"}
    if interval.upright:
        axes.plot([at, at], ends, color=ink, **options)
        axes.plot(at, interval.centre, "o", color=ink)
        _label_mark(interval, at, interval.high, axes)
    else:
        axes.plot(ends, [at, at], color=ink, **options)
        axes.plot(interval.centre, at, "o", color=ink)
        _label_mark(interval, interval.low if interval.arrow else interval.high, at, axes)


def _label_mark(mark: Mark, x: float, y: float, axes: Axes) -> None:
    if not mark.label or not np.isfinite([x, y]).all():
        return
    on_left = has_label_on_left(mark)
    axes.annotate(
        harmless(mark.label),
        xy=(x, y),
        xytext=(-8 if on_left else 8, 0),
        textcoords="offset points",
        ha="right" if on_left else "left",
        va="center",
        color=colour(mark.style),
        weight="bold" if mark.lit else "normal",
        bbox={"color": "white", "alpha": 0.8, "pad": 1},
    )


def _label_axis(drawn: matplotlib.axis.Axis, axis: Axis) -> None:
    drawn.set_label_text("" if axis.is_shared else harmless(axis.title))
    if axis.names:
        drawn.set_ticks(list(axis.names), [harmless(name) for name in axis.names.values()])
    else:
        drawn.set_major_locator(MaxNLocator(6, integer=axis.whole, steps=[1, 2, 5, 10]))
        drawn.set_tick_params(label1On=not axis.is_shared)


def _draw_legend(axes: Axes, entries: Sequence[tuple[Artist | BarContainer, str]]) -> None:
    """Put the legend beside the axes, where it covers nothing."""
    if entries:
        samples = [sample for sample, _ in entries]
        labels = [textwrap.fill(harmless(label), LEGEND_LETTERS) for _, label in entries]
        axes.legend(samples, labels, loc="upper left", bbox_to_anchor=(1, 1))


def draw_bars(bars: Bars, axes: Axes) -> None:
    """Draw grouped bars, each with its value and any error bar."""
    centres = np.arange(len(bars.groups))
    group_width = 0.8
    width = group_width / max(len(bars.series), 1)
    legend, is_crowded = [], len(bars.series) * len(centres) > MOST_LEVEL_VALUES
    for index, series in enumerate(bars.series):
        means = [series.mean(group.key) for group in bars.groups]
        errors = [series.error(group.key) for group in bars.groups]
        drawn = axes.bar(
            centres - group_width / 2 + (index + 0.5) * width,
            means,
            width * 0.92,
            yerr=errors if series.errors else None,
            color=colour(series.style),
            edgecolor="white",
            hatch=_hatch(series),
        )
        values = ["" if np.isnan(mean) else compact(mean) for mean in means]
        axes.bar_label(drawn, values, size=8, padding=2, rotation=90 if is_crowded else 0)
        legend.append((drawn, series.label))
    letters = max(BAR_NAME_LETTERS // len(centres), FEWEST_NAME_LETTERS)
    names = [textwrap.wrap(harmless(g.label), letters, break_long_words=False) for g in bars.groups]
    axes.set_xticks(centres, ["\n".join(rows) for rows in names])
    if len(centres) == 1:  # or else the one group would fill the chart
        axes.set_xlim(-1, 1)
    if bars.pairs:
        groups_each = len(centres) / len(bars.pairs)
        middles = groups_each * np.arange(len(bars.pairs)) + (groups_each - 1) / 2
        middles += 1e-3  # matplotlib drops a minor tick that lies exactly on a major one
        axes.set_xticks(middles, [harmless(name) for name in bars.pairs], minor=True)
        axes.tick_params("x", which="minor", length=0, pad=20)
    low, high = bars.limits
    spare = (0.14 if is_crowded else 0.06) * (high - low)  # for the values at the bars' ends
    if low < 0:
        axes.axhline(0, color=_TEXT_COLOUR, linewidth=0.8)
    axes.set_ylim(low - spare if low < 0 else low, high + spare)
    axes.set(xlabel=harmless(bars.x_title), title=harmless(bars.title))
    _label_axis(axes.yaxis, bars.y)
    _draw_legend(axes, legend if bars.has_legend else [])


def _hatch(series: Series) -> str | None:
    if series.pin:
        return _PIN_HATCHES[(series.pin - 1) % len(_PIN_HATCHES)]
    return _FILL_HATCHES.get(series.fill)


def draw_heat_map(heat_map: HeatMap, axes: Axes) -> None:
    """Draw a heat map with its colour bar and its marks."""
    shares = np.ma.masked_invalid(heat_map.shares.T)
    colours = _DIVERGING if heat_map.diverging else "viridis"
    mesh = axes.pcolormesh(
        heat_map.across, heat_map.up, shares, cmap=colours, vmin=0, vmax=1, rasterized=True
    )
    axes.yaxis.set_inverted(heat_map.up[0] > heat_map.up[-1])
    colour_bar = axes.figure.colorbar(mesh, ax=axes)
    ticks = dict(zip((0.0, 1.0), map(harmless, heat_map.scale), strict=True))
    if heat_map.diverging:
        ticks[0.5] = "0"
    colour_bar.set_ticks(list(ticks), labels=list(ticks.values()))
    for mark in heat_map.marks:
        column = np.abs(np.subtract(heat_map.across, mark.x)).argmin()
        row = np.abs(np.subtract(heat_map.up, mark.y)).argmin()
        is_dark = not heat_map.diverging and heat_map.shares[column, row] < BRIGHT_SHARE
        if mark.glyph:
            axes.plot(mark.x, mark.y, "D", color="white", markeredgecolor="black")
        axes.annotate(
            harmless(mark.label),
            xy=(mark.x, mark.y),
            xytext=(7 if mark.glyph else 0, 0),
            textcoords="offset points",
            ha="left" if mark.glyph else "center",
            va="center",
            color="white" if is_dark else "black",
        )
    axes.set_title(harmless(heat_map.title))
    _label_axis(axes.xaxis, heat_map.x)
    _label_axis(axes.yaxis, heat_map.y)
