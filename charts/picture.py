"""Charts and text, laid out in stacks and rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from reward_lab.charts.chart import Bars, Chart, HeatMap
from reward_lab.charts.text import Lines


class Note(NamedTuple):
    """A paragraph, wrapped to the room that it gets."""

    text: str
    style: str = "dim"


@dataclass(frozen=True)
class Stack:
    """Top to bottom. Text takes the rows that it needs, and charts share the rest."""

    parts: Sequence["Picture"]


@dataclass(frozen=True)
class Row:
    """Side by side, sharing the width."""

    parts: Sequence["Picture"]


@dataclass(frozen=True)
class Sized:
    """A part with a larger or smaller share of its stack or row, or with just so many cells."""

    part: "Picture"
    share: float = 1
    cells: int = 0


Leaf: TypeAlias = Chart | Bars | HeatMap | Note | Lines
Picture: TypeAlias = Leaf | Stack | Row | Sized


def tiled(parts: Sequence[Picture], columns: int) -> Stack:
    """Rows of equal columns."""
    padded: list[Picture] = [*parts, *[[]] * (-len(parts) % columns)]
    return Stack([Row(padded[at : at + columns]) for at in range(0, len(padded), columns)])


def leaves(picture: Picture) -> Iterator[Leaf]:
    if isinstance(picture, Stack | Row):
        for part in picture.parts:
            yield from leaves(part)
    elif isinstance(picture, Sized):
        yield from leaves(picture.part)
    else:
        yield picture


def mapped(picture: Picture, change: Callable[[Leaf], Picture]) -> Picture:
    if isinstance(picture, Stack | Row):
        return replace(picture, parts=[mapped(part, change) for part in picture.parts])
    if isinstance(picture, Sized):
        return replace(picture, part=mapped(picture.part, change))
    return change(picture)


def has_chart(picture: Picture) -> bool:
    return any(isinstance(leaf, Chart | Bars | HeatMap) for leaf in leaves(picture))


def share_of(part: Picture) -> float:
    return part.share if isinstance(part, Sized) else 1
