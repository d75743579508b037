"""This module lets many agents act on drawn trials, and keeps no trace of their values."""

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.jit import repays_compiling
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.equations import plain
from reward_lab.engine.simulation import time_steps
from reward_lab.engine.simulation.model import Model
from reward_lab.engine.simulation.trace import forget_restarts, trace


def act(model: Model, values: Values, data: Dataset, compiled: bool | None = None) -> None:
    """Let agents choose on drawn trials, in place and with no trace."""
    if model.is_timed or model.probes_for_cue_values:
        _act_in_lanes(model, values, data)
        return
    if not _are_in_step(data):
        answered = trace(model, values, data, generate=True, compiled=compiled).data.rows
        data.rows.view(np.uint8)[:] = answered.view(np.uint8)  # quicker than field by field
        return
    program, agents, crowd = model.program("crowd"), len(data.people), plain.crowd
    if compiled is None:
        seconds = plain.seconds_for(program, len(data.rows) // agents, agents)
        compiled = repays_compiling(program, seconds)
    if compiled:
        from reward_lab.engine.equations import native  # numba takes half a second to import

        crowd = native.crowd
    forget_restarts(model, data)
    failed = crowd(program, data.rows, agents, model.memory(values))
    if failed is not None:
        trace(model, values, data.only(failed), generate=True)  # this raises a fuller message
        raise InputError(f"{model.learner.title}: the equations fail for agent {failed + 1}.")


def _act_in_lanes(model: Model, values: Values, data: Dataset) -> None:
    """Write each cue's final value to each agent's last row, which is all that is measured."""
    finals = time_steps.final_cue_values(model, values, data)
    for agent in np.flatnonzero(np.isnan(finals).any(axis=1))[:1]:
        trace(model, values, data.only(agent), generate=True)  # this raises if it was a fault
    data.rows["after"][data.starts[1:] - 1, : model.options] = finals


def _are_in_step(data: Dataset) -> bool:
    """Return whether everyone has as many trials, and misses and restarts on the same ones.

    Simulated agents do. People, on whose rewards a sweep can run a rule, seldom do.
    """
    if np.ptp(np.diff(data.starts)):
        return False
    if not data.account:  # the trials were drawn, and not read from a file
        return True
    flags = (data.rows[name].reshape(len(data.people), -1) for name in ("missed", "fresh"))
    return all((by_person == by_person[0]).all() for by_person in flags)
