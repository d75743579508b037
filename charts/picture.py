"""A picture is a tree: its leaves are charts and text, and its branches are stacks and rows.

An empty list is a picture of nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from reward_lab.charts.chart import Bars, Chart, HeatMap
from reward_lab.charts.maze import MazeGrid
from reward_lab.charts.text import Lines


class Note(NamedTuple):
    """A paragraph, which is wrapped to the room that it gets."""

    text: str
    style: str = "dim"


@dataclass(frozen=True)
class Stack:
    """Parts from top to bottom. Text takes the rows that it needs, and charts share the rest."""

    parts: Sequence["Picture"]
    key: str = ""  # of the one chart that its panels make up, if they do


@dataclass(frozen=True)
class Row:
    """Parts side by side, which share the width."""

    parts: Sequence["Picture"]


@dataclass(frozen=True)
class Sized:
    """A part with a larger or smaller share of its stack or row, or with a fixed size in cells."""

    part: "Picture"
    share: float = 1
    cells: int = 0


Leaf: TypeAlias = Chart | Bars | HeatMap | MazeGrid | Note | Lines
Picture: TypeAlias = Leaf | Stack | Row | Sized


def tiled(parts: Sequence[Picture], columns: int) -> Stack:
    """Lay the parts out in rows of equal columns. Blanks fill up the last row."""
    tiles = list(parts)
    while len(tiles) % columns:
        tiles.append([])
    return Stack([Row(tiles[first : first + columns]) for first in range(0, len(tiles), columns)])


def leaves(picture: Picture) -> Iterator[Leaf]:
    """Yield every chart and piece of text, in reading order."""
    if isinstance(picture, Stack | Row):
        for part in picture.parts:
            yield from leaves(part)
    elif isinstance(picture, Sized):
        yield from leaves(picture.part)
    else:
        yield picture


def mapped(picture: Picture, change: Callable[[Leaf], Picture]) -> Picture:
    """Return the same layout, with each leaf replaced by what `change` makes of it."""
    if isinstance(picture, Stack | Row):
        return replace(picture, parts=[mapped(part, change) for part in picture.parts])
    if isinstance(picture, Sized):
        return replace(picture, part=mapped(picture.part, change))
    return change(picture)


def has_chart(picture: Picture) -> bool:
    return any(isinstance(leaf, Chart | Bars | HeatMap | MazeGrid) for leaf in leaves(picture))


def share_of(part: Picture) -> float:
    """Return how much of its stack or row a part asks for. An ordinary part asks for 1."""
    return part.share if isinstance(part, Sized) else 1


def fixed_cells(part: Picture) -> int:
    """Return the size at which a part is fixed, or 0 if it may stretch."""
    return part.cells if isinstance(part, Sized) else 0
