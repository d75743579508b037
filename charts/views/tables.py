"""Finding out what a learner's tables stand for, whatever it calls them."""

import numpy as np

from reward_lab.charts.names import STYLES, Thing
from reward_lab.charts.views.view import Things
from reward_lab.engine.simulation.trace import Trace


def shape_of(trace: Trace, name: str) -> tuple[int, ...]:
    return tuple(trace.program.places[name].shape)


def table_by(trace: Trace, indices: tuple[str, ...], shape: tuple[int, ...]) -> str:
    """The first remembered table that the equations index by these names, or ""."""
    names = sorted(trace.remembered, key=lambda name: name != trace.shown)
    fits = (n for n in names if shape_of(trace, n) == shape and trace.indexed_by(n) == indices)
    return next(fits, "")


def row_table(trace: Trace) -> str:
    """The table that has a value for each arm or cue, or ""."""
    shape = (trace.model.options,)
    return next(
        (n for n in (trace.shown, *trace.remembered) if n and shape_of(trace, n) == shape), ""
    )


def named_cells(trace: Trace, name: str, things: Things) -> list[Thing] | None:
    """What each cell stands for, row by row, if the task can tell."""
    known = things.get(trace.indexed_by(name), ())
    return list(known) if len(known) == np.prod(shape_of(trace, name)) else None


def cells_of(trace: Trace, name: str, things: Things) -> list[Thing]:
    return named_cells(trace, name, things) or [
        Thing(f"{name}{list(cell) or ''}".replace(" ", ""), STYLES[place % len(STYLES)])
        for place, cell in enumerate(np.ndindex(shape_of(trace, name)))
    ]
