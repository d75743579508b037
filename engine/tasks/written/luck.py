"""This module draws all of a world's random numbers before any choice is made.

Each call in its equations has a stream of its own, which is used up on every trial. So no choice
and no slider changes the luck.
"""

import math
from collections.abc import Mapping

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.description import Draw
from reward_lab.engine.equations.world import DRAWS_FIELD, RECORDED_FIELD, TRIAL_FIELD
from reward_lab.engine.tasks.task import Settings


def draw(
    draws: Mapping[int, Draw], settings: Settings, rng: np.random.Generator, rows: Array
) -> None:
    """Fill in the luck of the choices and of the world, in rows that are [agent, trial]."""
    choice_rng, *streams = rng.spawn(2 + max(draws, default=-1))
    rows["luck"] = choice_rng.random(rows.shape)
    rows[TRIAL_FIELD] = np.arange(rows.shape[1])
    for one in draws.values():
        agents, trials = len(rows), 1 if one.is_in_start else rows.shape[1]
        stream, shape = streams[one.stream], (agents, trials, len(one.cells))
        numbers: Array
        if one.function == "deal":
            decks = stream.random((agents, math.ceil(trials / one.cards), one.cards)).argsort(
                axis=2
            )
            numbers = decks.reshape(agents, -1, 1)[:, :trials]
        elif one.function == "normal":
            numbers = stream.standard_normal(shape)
        else:
            numbers = stream.random(shape)
        rows[DRAWS_FIELD][..., one.cells.start : one.cells.stop] = numbers


def redraw(
    draws: Mapping[int, Draw], keeps_cues: bool, rng: np.random.Generator, rows: Array
) -> None:
    """Give copies of one person's trials the luck with which agents can take their place."""
    draw(draws, {}, rng, rows)
    rows[RECORDED_FIELD] = keeps_cues
