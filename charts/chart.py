"""The three kinds of chart (`Chart`, `Bars` and `HeatMap`), their parts, and round axis limits.

Three fields mean the same wherever they appear:

- `style` is a colour's name from the palette.
- `key` is never shown. It is how a lesson points at a part. Where the part shows an exported
  column, a measure or a parameter, the key is that name.
- `lit` says that a lesson is pointing at the part now, so that it is highlighted.

A NaN draws nothing.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from reward_lab.charts.text import Span, cells_in
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Parameter, Range, Values

LONGEST_SHORT_TITLE = 5
LARGEST_DRAWN = 1e100  # the values of a learner that diverges must not overflow a scale
TOLERANCE = 1e-9  # a value this close to a round number counts as that number
FROM_ZERO = (0, TOLERANCE)  # as the least range of an axis, this asks only that it shows 0
MOST_TICKS = 50
CURSOR = "cursor"  # the key of a mark that shows where the user is
Z_95 = 1.96  # a 95% normal interval reaches this many standard errors either way
_SWATCHES = {"dots": "●", "specks": "·", "dashed": "--"}


class Axis(NamedTuple):
    """One axis of a chart."""

    title: str = ""  # a terminal shows the y axis's only in a chart that has no title of its own
    limits: Range | None = None  # None: whatever holds the data
    whole: bool = False  # ticks are at whole numbers only
    names: Mapping[float, str] | None = None  # in place of numbered ticks; {} shares another's
    short: str = ""  # a title that fits in a terminal's corner, which saves a row

    @property
    def is_shared(self) -> bool:
        """Tell whether a neighbouring chart shows this axis's ticks and title for it."""
        return self.names == {}


def parameter_axis(parameter: Parameter) -> Axis:
    """Return an axis along which a parameter varies."""
    short = parameter.symbol if len(parameter.symbol) <= LONGEST_SHORT_TITLE else ""
    return Axis(parameter.proper_name, whole=parameter.integer, short=short)


class Band(NamedTuple):
    """The two ends of an interval at each of a curve's points. They need not be equally far off."""

    low: Array
    high: Array

    @classmethod
    def around(cls, centre: Array, reach: Array) -> "Band":
        """Return the band that reaches equally far below and above the centre."""
        return cls(centre - reach, centre + reach)


@dataclass(frozen=True, eq=False)
class Curve:
    """A set of points, drawn as a line or as dots."""

    x: Array
    y: Array
    style: str = "accent"
    label: str = ""
    key: str = ""
    # Dots are data, and specks are faint dots. A dashed curve is something to compare with.
    kind: Literal["line", "dots", "specks", "dashed"] = "line"
    pin: int = 0  # from 1: this is that pin's copy of a curve, and `label` is the pin's
    lit: bool = False
    band: Band | None = None
    glyph: str = ""  # one of ● ○ ◆ × for dots; - for a terminal's dashes, where the curve is flat
    item: str = ""  # the cue or arm that it is of, where its label and colour say whose it is

    @property
    def is_main_line(self) -> bool:
        """Tell whether this is a solid line of the run on show, and not a pin's copy of one."""
        return self.kind == "line" and not self.pin

    @property
    def swatch(self) -> Span:
        """Return what stands for this curve in a terminal's legend."""
        if self.kind == "line":
            return Span("━", f"{self.style} line")
        return Span(self.glyph or _SWATCHES[self.kind], self.style)

    def at(self, x: float) -> float:
        """Return the height at `x`, or NaN beyond the curve's ends. Its x values must rise."""
        if not len(self.x):
            return np.nan
        return float(np.interp(x, self.x, self.y, left=np.nan, right=np.nan))


def margin_for(curves: Iterable[Curve]) -> int:
    """Return the cells that hold the name of each line.

    Every value in a name gets room for four digits, so that the chart stays still as it changes.
    """
    names = [curve.label for curve in curves if curve.kind == "line" and len(curve.x)]
    steady = [re.sub(r"(?<== )[^ ,]+", lambda value: value[0].ljust(4), name) for name in names]
    return max((cells_in(name) + 1 for name in steady if name), default=0)


class Point(NamedTuple):
    """A mark at one place."""

    x: float
    y: float
    label: str = ""
    style: str = "warn"
    key: str = ""
    glyph: str = "◆"  # on a heat map, a point with no glyph has its label centred on it
    lit: bool = False
    leftward: bool = False  # its label goes on the left, if there is room


class Gap(NamedTuple):
    """A mark of the distance from one height to another. As an arrow, it is a step."""

    x: float
    start: float
    end: float
    label: str = ""
    style: str = "warn"
    key: str = ""
    arrow: bool = False
    lit: bool = False


class Level(NamedTuple):
    """A dashed line across the whole chart at one height."""

    y: float
    label: str = ""
    style: str = "dim"
    key: str = ""
    lit: bool = False


class Interval(NamedTuple):
    """A mark from `low` to `high` along x, at the height `at`. Upright, x and y change places."""

    low: float
    high: float
    at: float
    centre: float = np.nan  # the estimate, which is drawn as a dot
    label: str = ""
    style: str = "accent"
    key: str = ""
    upright: bool = False
    solid: bool = False  # it is a bar, and not a whisker
    arrow: bool = False  # it is a step from `low` to `high`, which may be downwards
    lit: bool = False


Mark: TypeAlias = Point | Gap | Level | Interval


def has_label_on_left(mark: Mark) -> bool:
    """Tell on which side a mark's label belongs. A step's label goes behind the step."""
    if isinstance(mark, Interval):
        return mark.arrow and mark.low <= mark.high
    return isinstance(mark, Point) and mark.leftward


def _coordinates(mark: Mark) -> tuple[list[float], list[float]]:
    """Return the x values and the y values that a chart must hold to show this mark."""
    if isinstance(mark, Point):
        return [mark.x], [mark.y]
    if isinstance(mark, Gap):
        return [mark.x], [mark.start, mark.end]
    if isinstance(mark, Level):
        return [], [mark.y]
    along = [mark.low, mark.high, mark.centre]
    if mark.upright:
        return [mark.at], along
    return along, [mark.at]


class Strip(NamedTuple):
    """One row above a chart, in which each trial has a height from 0 to 1."""

    label: str
    x: Array  # the trials' numbers, in rising order
    heights: Array
    style: str = ""
    key: str = ""
    floor: bool = False  # a terminal shows 0 as a low line, so that it differs from no value
    lit: bool = False


@dataclass(frozen=True, eq=False)
class Chart:
    """Curves and marks on a pair of axes."""

    curves: Sequence[Curve] = ()  # later ones cover earlier ones
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    title: str = ""
    marks: Sequence[Mark] = ()
    cursor: float | None = None  # an upright line, with a dot where each line crosses it
    phases: Sequence[tuple[float, str]] = ()  # where each begins, and its name
    strips: Sequence[Strip] = ()
    margin: int = 0  # cells on the right for the lines' names. With none, they go beside the lines
    key: str = ""
    has_legend: bool = True  # a panel may leave the names of its curves to a neighbour

    @property
    def has_phase_names(self) -> bool:
        return any(name for _, name in self.phases)

    @property
    def rows_above(self) -> int:
        """Return the rows that a terminal needs for the title, the phases and the strips."""
        return 1 + self.has_phase_names + len(self.strips)

    @property
    def x_limits(self) -> Range:
        if self.x.limits:
            return self.x.limits
        marked = [x for x, _ in map(_coordinates, self.marks)]
        return round_limits([*(curve.x for curve in self.curves), *marked])

    @property
    def y_limits(self) -> Range:
        return self.y.limits or self.y_holding()

    def y_holding(self, least: Range | None = None) -> Range:
        """Return y limits that show every curve, band and mark, and at least the given range."""
        bands = [edge for curve in self.curves if curve.band for edge in curve.band]
        marked = [y for _, y in map(_coordinates, self.marks)]
        return round_limits([*(curve.y for curve in self.curves), *bands, *marked], least)


class Series(NamedTuple):
    """The behaviour of one group of people or agents."""

    label: str
    means: Values  # by measure
    style: str
    fill: str  # one of █ ▓ ▒ ░, which tells it apart without colour
    key: str = ""
    errors: Values | None = None  # how far each mean's 95% interval reaches either way
    pin: int = 0
    lit: bool = False

    def mean(self, measure: str) -> float:
        """Return the mean of a measure, or NaN if the group has none."""
        return self.means.get(measure, math.nan)

    def error(self, measure: str) -> float:
        """Return how far a mean's interval reaches either way, or NaN if it has none."""
        return self.errors.get(measure, math.nan) if self.errors else math.nan


class BarGroup(NamedTuple):
    """The bars of one measure, which stand side by side."""

    key: str  # the measure
    label: str
    lit: bool = False
    remark: str = ""  # shown while the group is lit


@dataclass(frozen=True, eq=False)
class Bars:
    """A bar chart, with one bar for each series in each group, which starts from 0."""

    series: Sequence[Series]
    groups: Sequence[BarGroup]
    pairs: Sequence[str] = ()  # a second row of names, each for an equal run of the groups
    title: str = ""
    y: Axis = field(default_factory=Axis)
    x_title: str = ""
    key: str = ""
    has_legend: bool = True  # bars may do without, beside others of the same series

    @property
    def limits(self) -> Range:
        """Return the limits of the y axis, which hold 0."""
        if self.y.limits:
            return self.y.limits
        lowest = [
            series.mean(group.key) - np.nan_to_num(series.error(group.key))
            for series in self.series
            for group in self.groups
            if series.mean(group.key) < 0
        ]
        low, high = round_limits([self.highest_points(), lowest], FROM_ZERO)
        return (low, high) if high - low > TOLERANCE else (0, 1)

    def highest_points(self) -> list[float]:
        """Return the top of each bar, or of its error bar where it has one."""
        return [
            series.mean(group.key) + np.nan_to_num(series.error(group.key))
            for series in self.series
            for group in self.groups
        ]


@dataclass(frozen=True, eq=False)
class HeatMap:
    """A grid of colours. `shares[across, up]` runs from 0 (dark) to 1 (bright).

    The columns and rows are evenly spaced. The first row is the lowest, so `up` may count down.
    """

    shares: Array
    across: Sequence[float]  # the x of each column
    up: Sequence[float]  # the y of each row
    x: Axis
    y: Axis
    scale: tuple[str, str]  # what dark and bright stand for
    title: str = ""
    marks: Sequence[Point] = ()  # a figure leaves out one whose key is CURSOR
    key: str = ""
    diverging: bool = False  # 0.5 stands for zero: less is blue, and more is orange


def round_limits(values: Iterable[Array | Sequence[float]], least: Range | None = None) -> Range:
    """Return round limits that show every finite value, and at least the given range."""
    known = np.concatenate([least or (), *(np.ravel(part) for part in values)])
    known = known[np.isfinite(known)].clip(-LARGEST_DRAWN, LARGEST_DRAWN)
    low, high = (float(known.min()), float(known.max())) if len(known) else (0, 1)
    if least and low > least[0] - TOLERANCE and high < least[1] + TOLERANCE:
        return least
    if high - low <= TOLERANCE * max(abs(low), 1):  # the values are all the same
        low, high = low - 0.5, low + 0.5
    step = round_step(high - low, most_parts=8)
    return math.floor(low / step + TOLERANCE) * step, math.ceil(high / step - TOLERANCE) * step


def round_ticks(limits: Range, most_gaps: int, whole: bool = False) -> list[float]:
    """Return evenly spaced round values within the limits. With `whole`, steps are 1 or more."""
    low, high = limits
    step = round_step(high - low, most_gaps, whole)
    first = math.ceil(low / step - TOLERANCE)
    last = min(math.floor(high / step + TOLERANCE), first + MOST_TICKS)
    return [count * step for count in range(first, last + 1)]


def round_step(span: float, most_parts: int, whole: bool = False) -> float:
    """Return the smallest round step that cuts the span into at most that many parts."""
    rough = span / max(most_parts, 1) if 1e-12 < span < math.inf else 1
    unit = 10.0 ** math.floor(math.log10(rough))
    # A step of 2.5 would put ticks between trials.
    sizes = (1, 2, 5, 10) if unit == 1 else (1, 2, 2.5, 5, 10)
    step = next(size * unit for size in sizes if size * unit >= rough * (1 - TOLERANCE))
    return max(step, 1) if whole else step
