"""The three kinds of chart. A `style` is a name from the palette, and a NaN draws nothing.

A `key` is never shown. It is how a lesson points at a thing: where there is an exported column, a
measure or a parameter, it is that name.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from reward_lab.charts.scales import holding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range, Values


class Axis(NamedTuple):
    title: str = ""  # a terminal leaves out the y axis's, so let the chart's title say it too
    limits: Range | None = None  # None: whatever holds the data
    whole: bool = False  # ticks at whole numbers only
    names: Mapping[float, str] | None = None  # in place of numbered ticks; {} for none
    short: str = ""  # up to five letters that save a terminal the title's row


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
    x: Array
    y: Array
    style: str = "accent"
    label: str = ""
    key: str = ""
    # Dots are data, and specks are faint ones. A dashed curve is something to compare with.
    kind: Literal["line", "dots", "specks", "dashed"] = "line"
    pin: int = 0  # from 1: this is that pin's copy of a curve, and `label` is the pin's
    lit: bool = False
    errors: Band | None = None
    glyph: str = ""  # one of ● ○ ◆ × for dots; - for a terminal's dashes, where the curve is flat

    def at(self, x: float) -> float:
        """NaN beyond its ends. `x` must be in rising order."""
        if not len(self.x):
            return np.nan
        return float(np.interp(x, self.x, self.y, left=np.nan, right=np.nan))


class Point(NamedTuple):
    x: float
    y: float
    label: str = ""
    style: str = "warn"
    key: str = ""
    glyph: str = "◆"  # on a heat map, none centres the label
    lit: bool = False
    leftward: bool = False  # its label goes on the left, if there is room


class Gap(NamedTuple):
    """The distance from one height to another. As an arrow, it is a step."""

    x: float
    start: float
    end: float
    label: str = ""
    style: str = "warn"
    key: str = ""
    arrow: bool = False
    lit: bool = False


class Level(NamedTuple):
    y: float
    label: str = ""
    style: str = "dim"
    key: str = ""
    lit: bool = False


class Interval(NamedTuple):
    """From `low` to `high` along x, at the height `at`; or, upright, the other way round."""

    low: float
    high: float
    at: float
    centre: float = np.nan
    label: str = ""
    style: str = "accent"
    key: str = ""
    upright: bool = False
    solid: bool = False  # a bar, not a whisker
    arrow: bool = False  # a step from `low` to `high`, either way
    lit: bool = False


Mark: TypeAlias = Point | Gap | Level | Interval


def is_leftward(mark: Mark) -> bool:
    """A step's label goes behind it."""
    if isinstance(mark, Interval):
        return mark.arrow and mark.low <= mark.high
    return isinstance(mark, Point) and mark.leftward


class Strip(NamedTuple):
    """One row above a chart, in which each x has a height from 0 to 1."""

    label: str
    x: Array
    heights: Array
    style: str = ""
    key: str = ""
    floor: bool = False  # 0 shows as a low line, so that it differs from no value at all
    lit: bool = False


@dataclass(frozen=True, eq=False)
class Chart:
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

    @property
    def x_limits(self) -> Range:
        if self.x.limits:
            return self.x.limits
        return holding([*(c.x for c in self.curves), *(_extent(m)[0] for m in self.marks)])

    @property
    def y_limits(self) -> Range:
        return self.y.limits or self.y_holding()

    def y_holding(self, least: Range | None = None) -> Range:
        """Limits that show everything, and at least the given range."""
        bands = [edge for curve in self.curves if curve.errors for edge in curve.errors]
        marked = [_extent(mark)[1] for mark in self.marks]
        return holding([*(c.y for c in self.curves), *bands, *marked], least)


def _extent(mark: Mark) -> tuple[list[float], list[float]]:
    if isinstance(mark, Point):
        return [mark.x], [mark.y]
    if isinstance(mark, Gap):
        return [mark.x], [mark.start, mark.end]
    if isinstance(mark, Level):
        return [], [mark.y]
    along = [mark.low, mark.high, mark.centre]
    return ([mark.at], along) if mark.upright else (along, [mark.at])


class Series(NamedTuple):
    """One group of people or agents."""

    label: str
    means: Values  # by measure
    style: str
    fill: str  # one of █ ▓ ▒ ░, which tells it apart without colour
    key: str = ""
    errors: Values | None = None  # how far each mean's interval reaches either way
    pin: int = 0
    lit: bool = False


class BarGroup(NamedTuple):
    key: str  # the measure
    label: str
    lit: bool = False
    remark: str = ""  # shown while it is lit


@dataclass(frozen=True, eq=False)
class Bars:
    """One bar for each series in each group, rising from 0."""

    series: Sequence[Series]
    groups: Sequence[BarGroup]
    pairs: Sequence[str] = ()  # names for equal runs of the groups
    title: str = ""
    y: Axis = field(default_factory=Axis)
    x_title: str = ""
    key: str = ""

    @property
    def top(self) -> float:
        return (self.y.limits or holding([self.highest_points()], (0, 1e-9)))[1]

    def highest_points(self) -> list[float]:
        """Return the top of each bar, or of its error bar where it has one."""
        return [
            one.means.get(group.key, np.nan) + np.nan_to_num((one.errors or {}).get(group.key, 0))
            for one in self.series
            for group in self.groups
        ]


@dataclass(frozen=True, eq=False)
class HeatMap:
    """A heat map. `shares[across, up]` runs from 0 (dark) to 1 (bright)."""

    shares: Array
    across: Sequence[float]
    up: Sequence[float]
    x: Axis
    y: Axis
    scale: tuple[str, str]  # what dark and bright stand for
    title: str = ""
    marks: Sequence[Point] = ()
    key: str = ""
