"""A heat map is drawn here in a terminal, with its scale below."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from rich.cells import cell_len

from reward_lab.charts.chart import HeatMap, Point, round_step
from reward_lab.charts.text import Line, Lines, Span, dim
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.tui.app.drawing.frame import Frame, Ink, XAxisRows, gutter_for
from reward_lab.tui.app.drawing.labels import heading
from reward_lab.tui.app.drawing.look import HEAT_GLYPHS, SIGNED_GLYPHS
from reward_lab.tui.app.drawing.raster import stroke
from reward_lab.tui.app.drawing.scales import Scale, edge_to_edge, tick_text, x_scale

HEAT_LEVELS = len(HEAT_GLYPHS)
SIGNED_LEVELS = len(SIGNED_GLYPHS) // 2  # on each side of zero
AS_GOOD_AS_ZERO = 0.02  # of the largest size. Anything larger has a colour, however faint
ROWS_PER_TICK = 3
_UNKNOWN = -1


def draw_heat_map(heat_map: HeatMap, size: tuple[int, int]) -> Lines:
    """Draw a heat map in so many columns and rows. Each value's cells are centred on it."""
    width, height = size
    gutter = gutter_for([f"{name} " for name in (heat_map.y.names or {}).values()], width)
    arrow = "↑" if heat_map.up[0] <= heat_map.up[-1] else "↓"
    legend = [[dim(f"{arrow} {heat_map.y.title}")]] if heat_map.y.title else []
    above, key = heading(heat_map.title, legend, width), _key(heat_map, gutter, width)
    below = XAxisRows.of(heat_map.x, gutter, height - len(above) - 1)
    columns, rows = max(width - gutter, 2), max(height - len(above) - below.height - 1, 2)

    ticked = x_scale(heat_map.x, (heat_map.across[0], heat_map.across[-1]), columns)
    x = edge_to_edge(_edges(heat_map.across), columns, ticked.ticks)
    frame = Frame(x._replace(is_named=ticked.is_named), _y_scale(heat_map, rows), gutter, below)
    shares = _resampled(_resampled(heat_map.shares, columns).T, rows)
    levels = _levels(shares, heat_map.diverging)
    swatches = _swatches(heat_map.diverging)
    frame.draw([_ink(levels == level, swatch) for level, swatch in enumerate(swatches)])
    for mark in heat_map.marks:
        _draw_mark(mark, frame)
    return [*above, *frame.lines(), key]


def _edges(values: Sequence[float]) -> Range:
    """Return the outer edges of the first and last cells, whose middles are evenly spaced."""
    half_step = (values[-1] - values[0]) / max(len(values) - 1, 1) / 2 or 0.5
    return values[0] - half_step, values[-1] + half_step


def _y_scale(heat_map: HeatMap, rows: int) -> Scale:
    scale = edge_to_edge(_edges(heat_map.up), rows, heat_map.y.names or {})
    if heat_map.y.names is not None:
        return scale._replace(is_named=True)
    low, high = min(heat_map.up), max(heat_map.up)
    step = round_step(high - low, max(rows // ROWS_PER_TICK, 2), heat_map.y.whole)
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ticks = [count * step for count in counts] or [high]
    if heat_map.y.whole and ticks[0] - low > step / 2:  # such as trial 1
        ticks.insert(0, low)
    return scale._replace(ticks={y: tick_text(y) for y in ticks})


def _resampled(values: Array, cells: int) -> Array:
    """Stretch or shrink the first dimension to so many cells.

    A cell that holds several values shows the one that is least like those around it. A mean would
    hide one odd trial among many.
    """
    count = len(values)
    if count <= cells:
        return np.asarray(values[((np.arange(cells) + 0.5) * count / cells).astype(int)])
    owners = ((np.arange(count) + 0.5) * cells / count).astype(int)
    known, kept = np.nan_to_num(values, nan=0.5), []
    for start, stop in pairwise(np.searchsorted(owners, np.arange(cells + 1)).tolist()):
        around = np.sort(known[max(start - 1, 0) : stop + 1], axis=0)
        oddness = np.abs(values[start:stop] - around[len(around) // 2])
        oddest = np.nan_to_num(oddness, nan=-1).argmax(axis=0)
        kept.append(values[start + oddest, np.arange(values.shape[1])])
    return np.array(kept)


def _levels(shares: Array, diverging: bool) -> Array:
    shares = shares.clip(0, 1)
    if diverging:
        signed = 2 * shares - 1
        sizes = np.ceil((np.abs(signed) - AS_GOOD_AS_ZERO).clip(0) * SIGNED_LEVELS)
        levels = SIGNED_LEVELS + np.sign(signed) * sizes
    else:
        levels = np.minimum(shares * HEAT_LEVELS, HEAT_LEVELS - 1)
    return np.asarray(np.nan_to_num(levels, nan=_UNKNOWN), int)


def _swatches(diverging: bool) -> list[Span]:
    """Return each level's glyph and style. With few colours, the glyphs show, in those colours."""
    if not diverging:
        return [Span(glyph, f"heat{level}") for level, glyph in enumerate(HEAT_GLYPHS)]
    inks = ["blue"] * SIGNED_LEVELS + ["dim"] + ["orange"] * SIGNED_LEVELS
    return [Span(SIGNED_GLYPHS[level], f"signed{level} {ink}") for level, ink in enumerate(inks)]


def _ink(is_filled: Array, swatch: Span) -> Ink:
    """Return a line along each run of the cells[row, column] that are filled.

    plotext's own `heatmap` takes a marker for every cell, which is too slow to follow a slider.
    """
    height, width = is_filled.shape
    rows, edges = np.nonzero(np.diff(is_filled, axis=1, prepend=False, append=False))
    gaps = np.full(len(rows) // 2, np.nan)
    x = np.column_stack([edges[::2] + 0.5, edges[1::2] - 0.5, gaps]).ravel()
    y = rows[::2].repeat(3) + 0.5
    return Ink(stroke("line", swatch.text, x, y, (width, height)), swatch.style)


def _draw_mark(mark: Point, frame: Frame) -> None:
    if not (frame.x.holds(mark.x) and frame.y.holds(mark.y)):
        return
    row, column, size = frame.row(mark.y), frame.column(mark.x), cell_len(mark.label)
    if not mark.glyph:
        start = max(min(column - size // 2, frame.width - size), 0)
    elif column + size < frame.width:
        start = column + 1
    else:
        start = column - size
    frame.grid.put(row, column, mark.glyph, "bold")
    frame.grid.write(row, start, mark.label, "bold")


def _key(heat_map: HeatMap, gutter: int, width: int) -> Line:
    """Return the scale, with swatches of two cells if there is room for them."""
    (lowest, highest), swatches = heat_map.scale, _swatches(heat_map.diverging)
    room = width - cell_len(f"{lowest}  {highest}")
    cells = 2 if room >= 2 * len(swatches) else 1
    indent = " " * min(gutter, room - cells * len(swatches))
    ramp = [swatch._replace(text=swatch.text * cells) for swatch in swatches]
    return [Span(f"{indent}{lowest} "), *ramp, Span(f" {highest}")]
