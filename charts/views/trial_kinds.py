"""This module finds what a written task's charts need: its kinds of trial, and a table of values.

A kind of trial is a cue, or a set of actions that are offered together, or both.
"""

import ast
import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.charts.views.curves import shape_of
from reward_lab.charts.views.scene import Panel, Scene
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.formulas import Columns, field, names_in, offers
from reward_lab.engine.equations.graph import Value
from reward_lab.engine.equations.parse import Block, split_subscript
from reward_lab.engine.equations.tables import number
from reward_lab.engine.equations.world import SWITCHES
from reward_lab.engine.simulation.trace import Trace
from reward_lab.engine.tasks.task import Task

MOST_ACTIONS_IN_TITLE = 4
MOST_COMBINATIONS = 6


class ValueTable(NamedTuple):
    """A learner's table that has a value for each action, perhaps after each cue."""

    name: str
    indices: tuple[str, ...]  # the name that indexes each dimension. One of them is "action".
    target: str  # the name that the values are moved towards, or "" if the equations show none

    @property
    def cues(self) -> tuple[str, ...]:
        return tuple(index for index in self.indices if index != "action")


def labels_of(task: Task, name: str) -> tuple[str, ...]:
    """Return the labels of the action or of a shown name. Any other name has none."""
    return task.definition.labels(name) if task.definition else ()


def value_table(trace: Trace) -> ValueTable | None:
    """Return the first table in which the actions' values are learned, if there is one."""
    _, trial = trace.model.equations.blocks
    for name in sorted(trace.remembered, key=lambda name: name != trace.shown):
        shape, indices = shape_of(trace, name), trace.indexed_by(name)
        if indices[-1:] == ("",) and "action" not in indices:  # the last dimension is used whole
            indices = (*indices[:-1], "action")
        if indices.count("action") != 1 or shape[indices.index("action")] != trace.model.options:
            continue
        table = ValueTable(name, indices, _target(trial, name))
        if name in trial.assigned and all(_is_known(trace, cue) for cue in table.cues):
            return table
    return None


@functools.lru_cache(maxsize=64)
def _target(trial: Block, table: str) -> str:
    """Return x, where the equations have a prediction error of the form x − table[…]."""
    for node in (node for statement in trial.statements for node in ast.walk(statement)):
        match node:
            case ast.BinOp(ast.Name(target), ast.Sub(), value):
                whole, _ = split_subscript(value)
                if isinstance(whole, ast.Name) and whole.id == table:
                    return target
    return ""


def _is_known(trace: Trace, name: str) -> bool:
    """Tell whether a name is one number on each trial, which the trace or its rows hold."""
    if name in trace.assigned:
        return not shape_of(trace, name)
    return name in trace.model.task.columns


def column(trace: Trace, name: str) -> Array:
    """Return a shown name, or one of the learner's own numbers, on each trial."""
    if name in trace.remembered:
        return trace.before(name)
    return trace.after(name) if name in trace.assigned else trace.data.rows[name]


@functools.lru_cache(maxsize=16)
def _offer_formulas(task: Task) -> list[Value]:
    assert task.world
    return offers(task.world, {name: number(field(name)) for name in task.world.shows})


def offered(trace: Trace) -> Array:
    """Return whether each action was on offer, as [trial, action]. A missed trial offers none."""
    task, rows = trace.model.task, trace.data.rows
    assert task.world
    actions = np.arange(task.world.actions)
    is_offered = np.full((len(rows), len(actions)), not task.world.offers)
    if task.world.offers:
        evaluate = Columns(len(rows), lambda part: rows[part.locator.name])
        for offer in _offer_formulas(task):
            is_offered |= evaluate(offer)[:, None] == actions
    return np.asarray(is_offered & ~rows["missed"][:, None])


def has_cues_of(trace: Trace, cues: Sequence[tuple[str, int]]) -> Array:
    """Return which trials had these cues. A learner's own name that this one lacks is ignored."""
    matches = ~trace.data.rows["missed"]
    for name, value in cues:
        if _is_known(trace, name):
            matches &= column(trace, name) == value
    return np.asarray(matches)


def names_behind_offers(task: Task) -> list[str]:
    return names_in("offers", task.world.offers) if task.world and task.world.offers else []


def panels_of(scene: Scene) -> list[Panel]:
    """Return a panel for each kind of trial that the run has, and mark the cursor's."""
    panels = _panels(scene.trace)
    if scene.index is None:
        return panels
    now = scene.trace.part(slice(scene.at, scene.at + 1))
    cues = {name: column(now, name)[0] for name, _ in panels[0].cues}
    return [
        panel._replace(has_cursor=dict(panel.cues) == cues and scene.row["action"] in panel.actions)
        for panel in panels
    ]


def panel_on_show(scene: Scene) -> Panel:
    """Return the panel that a chart is being made for, or else the cursor's, or else the first."""
    return scene.panel or max(panels_of(scene), key=lambda panel: panel.has_cursor)


@functools.lru_cache(maxsize=1)
def _panels(trace: Trace) -> list[Panel]:
    task, rows, names = trace.model.task, trace.data.rows, _cue_names(trace)
    is_offered, every_action = offered(trace), tuple(range(trace.model.options))
    cues = np.column_stack([np.zeros(len(rows)), *(column(trace, name) for name in names)])
    is_known = ~rows["missed"] & np.isfinite(cues).all(axis=1)
    panels = []
    for _, *values in sorted(set(map(tuple, cues[is_known].astype(int).tolist()))):
        own_cues = tuple(zip(names, values, strict=True))
        titles = [_cue_title(task, name, value) for name, value in own_cues]
        sets = [every_action]
        if names_behind_offers(task):
            of_cue = has_cues_of(trace, own_cues)
            sets = _offered_together(is_offered[of_cue], rows["probe"][of_cue]) or sets
        for actions in sets:
            parts = titles if len(sets) == 1 else [*titles, _set_title(task, actions)]
            panels.append(Panel(", ".join(parts), own_cues, actions))
    return panels or [Panel("", tuple((name, 0) for name in names), every_action)]


def _cue_names(trace: Trace) -> tuple[str, ...]:
    """Return what indexes the learner's values, or else the labelled names shown first."""
    task, table = trace.model.task, value_table(trace)
    if table and table.cues:
        return table.cues
    left_out = (*SWITCHES, *names_behind_offers(task), "action")
    names = tuple(
        name
        for name in task.columns
        if labels_of(task, name) and not task.names[name].after and name not in left_out
    )
    # Several features have many combinations, and each would get only a few trials.
    combinations = math.prod(len(labels_of(task, name)) for name in names)
    return names if len(names) == 1 or combinations <= MOST_COMBINATIONS else ()


def _offered_together(is_offered: Array, is_probe: Array) -> list[tuple[int, ...]]:
    """Return the sets of actions that never meet each other, except on probe trials.

    If some action never meets another, all the actions make one set.
    """
    learned = is_offered[~is_probe].astype(float)
    sets: list[set[int]] = []
    for meets in (learned.T @ learned) > 0:
        if joined := set(np.flatnonzero(meets).tolist()):
            joined = joined.union(*(other for other in sets if other & joined))
            sets = [*(other for other in sets if not other & joined), joined]
    ever_offered = set(np.flatnonzero(is_offered.any(axis=0)).tolist())
    if any(len(one) == 1 for one in sets) or ever_offered.difference(*sets):
        sets = [ever_offered]
    return sorted(tuple(sorted(one)) for one in sets)


def _cue_title(task: Task, name: str, value: int) -> str:
    labels = labels_of(task, name)
    label = labels[value] if 0 <= value < len(labels) else str(value)
    return label if any(map(str.isalpha, label)) else f"{name} {label}"


def _set_title(task: Task, actions: Sequence[int]) -> str:
    names = [labels_of(task, "action")[action] for action in actions]
    if len(names) > MOST_ACTIONS_IN_TITLE:
        return f"{names[0]} … {names[-1]}"
    return " or ".join(names)
