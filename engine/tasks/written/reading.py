"""This module reads the data of a task that is written as a file.

The task says how many actions and cues there are, and what the scale of the rewards is. So the only
thing to find out from a file is how it counts: by labels, from 0 or from 1.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.codes import decode_labels
from reward_lab.engine.data.columns import COMMON_COLUMNS, REWARD, TOTAL, Column
from reward_lab.engine.data.context import TaskRules
from reward_lab.engine.data.sheet import spelling
from reward_lab.engine.data.table import TrialTable
from reward_lab.engine.equations.description import World
from reward_lab.engine.equations.formulas import offered_on
from reward_lab.engine.equations.world import SWITCHES, hidden_field
from reward_lab.engine.tasks.definition import TaskDefinition

ACTION = Column(
    "action",
    ("choice", "response"),
    required=True,
    about="the action chosen",
    hints="choice chose act resp key option pick side",
)
OFF_SCALE = 0.2  # If this share of the rewards lies far outside the scale, it is another scale.
NARROW = 20  # Rewards whose range is this many times too small are on another scale too.
_OWN_HEADINGS = {"nll", "file", "learner", "game"}.union(
    *(wanted.spellings for wanted in (*COMMON_COLUMNS, TOTAL))
)


def hidden_heading(name: str) -> str:
    """Return a hidden name's heading in a file, where `trial` or `block` means something else."""
    return f"task_{name}" if spelling(name) in _OWN_HEADINGS else name


def layout(
    definition: TaskDefinition, shown_first: Sequence[str], measured: Sequence[str]
) -> tuple[Column, ...]:
    """Return the task's columns. `measured` are the hidden ones, which a file need not have."""
    any_number = -HUGE, HUGE
    shown = [
        Column(
            name,
            about=about or f"the {name} of the trial",
            hints=name.lower(),
            options=len(labels),
            labels=tuple(labels),
            limits=any_number,
            given=True,
            required=True,
            raw=name in SWITCHES,
            excused_by="" if name in shown_first else "probe",
        )
        for name, labels, about in definition.shows
    ]
    hidden = [
        Column(
            hidden_heading(name), about=f"the task's {name}", limits=any_number, may_be_empty=True
        )
        for name in measured
    ]
    return (
        *shown,
        *hidden,
        ACTION._replace(options=len(definition.actions), labels=tuple(definition.actions)),
        REWARD._replace(aliases=("outcome", "points"), generated=False, excused_by="probe"),
        TOTAL,
    )


def rules(world: World, measured: Sequence[str]) -> TaskRules:
    return TaskRules(
        prepare=partial(_with_switches, world),
        arrange=partial(_arranged, world, measured),
        forced_trials="offers" if world.offers else "",
    )


def _with_switches(world: World, table: TrialTable) -> TrialTable:
    """Make flags of `probe` and `fresh`. A column of 1s alone means yes, as for any flag."""
    for name in (name for name in SWITCHES if name in world.shows):
        wanted = table.layout[name]
        if wanted.labels and not set(table.labels[name]) <= {"0", "1"}:
            is_on = decode_labels(table, wanted, ~table.empty(name)).positions == 1
        else:
            is_on = table.flag(name)
        table = table.with_column(name, is_on.astype(float)).with_fields(**{name: is_on})
    return table


def _arranged(world: World, measured: Sequence[str], table: TrialTable) -> TrialTable:
    answered, given = table.answered, table.fields
    fields = {"action": np.where(answered, given["action"], np.int8(-1))}
    for name, count in world.shows.items():
        if count and table.layout[name].excused_by in table and name not in SWITCHES:
            fields[name] = np.where(answered, np.maximum(given[name], 0), given[name])
    for name in measured:
        if hidden_heading(name) in given:
            fields[hidden_field(name)] = given[hidden_heading(name)]
    table = table.with_fields(**fields)
    if world.offers:
        offered = offered_on(world, table.fields, len(table))
        is_offered = offered[np.arange(len(table)), fields["action"]]
        table.refuse(answered & ~is_offered, "action", f"that trial offers only {world.offers}")
    is_paid = ~np.isnan(given["reward"])
    table = table.with_findings(_off_scale(table, given["reward"][is_paid]))
    return replace(table, confirmed=is_paid) if table.sheet.is_own else table


def far_outside(scale: Scale, rewards: Array) -> Array:
    """Return which rewards lie more than the scale's own width beyond it."""
    return np.asarray((rewards < scale.low - scale.span) | (rewards > scale.high + scale.span))


def _off_scale(table: TrialTable, rewards: Array) -> list[Finding]:
    scale = table.expected_scale
    if not len(rewards) or table.sheet.is_own:
        return []
    is_narrow = 0 < np.ptp(rewards) < scale.span / NARROW / 2
    if far_outside(scale, rewards).mean() < OFF_SCALE and not is_narrow:
        return []
    return [
        Finding(
            "problem",
            "The rewards are not on the task's scale",
            f"They run from {rewards.min():g} to {rewards.max():g}, and the task says {scale}. "
            "Starting values, bounds and simulations all follow the task.",
            f"Convert them, as in --column 'reward={table.heading('reward')} / 100', or change "
            "`rewards` in the task's file.",
        )
    ]
