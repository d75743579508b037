"""This module reads the data of a task that is written as a file.

The task says how many actions and cues there are, and what the scale of the rewards is. So the only
thing to find out from a file is how it counts: by labels, from 0 or from 1.
"""

from collections.abc import Sequence

import numpy as np

from reward_lab.engine.core.dataset import CODING
from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.cells import as_code, look_up, natural_order
from reward_lab.engine.data.codes import count_codes, counted_from, refuse_extra_codes
from reward_lab.engine.data.columns import COMMON_COLUMNS, REWARD, TOTAL, Column
from reward_lab.engine.data.misses import missed_trials
from reward_lab.engine.data.questions import Option, answer
from reward_lab.engine.data.rewards import decode_rewards
from reward_lab.engine.data.sheet import spelling
from reward_lab.engine.data.table import Fields, TrialTable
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


def layout(definition: TaskDefinition, measured: Sequence[str]) -> tuple[Column, ...]:
    """Return the task's columns. `measured` are the hidden ones, which a file need not have."""
    shown = [
        Column(
            name,
            about=about or f"the {name} of the trial",
            hints=name.lower(),
            options=len(labels),
            given=True,
            required=True,
        )
        for name, labels, about in definition.shows
    ]
    return (
        *shown,
        *(Column(hidden_heading(name), about=f"the task's {name}") for name in measured),
        ACTION._replace(options=len(definition.actions)),
        REWARD._replace(aliases=("outcome", "points"), generated=False),
        TOTAL,
    )


def decode(
    definition: TaskDefinition,
    world: World,
    shown_first: Sequence[str],
    measured: Sequence[str],
    table: TrialTable,
    rows: Fields,
) -> None:
    """Fill the rows from the table."""
    for name in SWITCHES:
        if name in world.shows:
            rows[name] = _switch(definition, table, name)
    is_probe = rows.get("probe", np.zeros(len(table), bool))
    no_reward = {f"{table.heading('reward')} is empty": table.empty("reward") & ~is_probe}
    rows["missed"] = missed_trials(table, ("action",), (), no_reward)
    answered = ~rows["missed"]
    for name in "action", *world.shows:
        needed = answered if name in ("action", *shown_first) else answered & ~is_probe
        if name in SWITCHES:
            continue
        table.refuse(needed & table.empty(name), name, "an answered trial needs one")
        if labels := definition.labels(name):
            rows[name] = np.where(answered & ~needed, 0, _codes(table, name, labels, needed))
        else:
            rows[name] = table.bounded(name, -HUGE, HUGE, needed)
    rows["action"][~answered] = -1
    if world.offers:
        _refuse_unoffered(world, table, rows, answered)
    is_paid = answered & ~table.empty("reward")
    rows["reward"] = decode_rewards(table, is_paid, is_paid if table.sheet.is_own else None)
    table.findings += _off_scale(table, rows["reward"][is_paid])
    for name in measured:
        if (heading := hidden_heading(name)) in table:
            rows[hidden_field(name)] = table.bounded(heading, -HUGE, HUGE, ~table.empty(heading))


def _switch(definition: TaskDefinition, table: TrialTable, name: str) -> Array:
    """Return `probe` or `fresh`. A column of 1s alone means yes, as it does for any flag."""
    labels = definition.labels(name)
    if labels and not set(table.labels[name]) <= {"0", "1"}:
        return np.asarray(_codes(table, name, labels, ~table.empty(name)) == 1)
    return table.flag(name)


def _codes(table: TrialTable, name: str, labels: Sequence[str], rows: Array) -> Array:
    """Return a column counted from 0, or ask if its values fit two codings that disagree."""
    codings = {"counts from 0": counted_from(0, len(labels))}
    if not (table.sheet.is_own or name in table.sheet.computed or name in table.instructions.codes):
        codings["counts from 1"] = counted_from(1, len(labels))
    found, by_label = count_codes(table, name, rows), list(map(as_code, labels))
    if len(codings) > 1 or not found.keys() <= set(codings["counts from 0"]):
        codings["holds the task's labels"] = by_label
    readings = {
        tuple(map(coding.index, found)): how
        for how, coding in codings.items()
        if found.keys() <= set(coding)
    }
    if len(readings) > 1:
        raise _which_coding(
            table, name, labels, list(found), {how: codings[how] for how in readings.values()}
        )
    how = max(codings, key=lambda how: sum(found[code] for code in codings[how]))
    places = {code: place for place, code in enumerate(codings[how])}
    codes = look_up([*(places.get(code, -1) for code in table.labels[name]), -1], table[name])
    allowed = f"allowed are the numbers 0 to {len(labels) - 1}"
    if by_label != codings["counts from 0"]:
        allowed = f"allowed are {listed(labels, 8)}, or the numbers 0 to {len(labels) - 1}"
    if "counts from 1" in codings:
        allowed += f", or 1 to {len(labels)}"
    refuse_extra_codes(table, name, rows & (codes < 0), allowed)
    if name not in table.sheet.computed:
        table.note(CODING, f"{table.heading(name)} {how}")
    return codes


def _which_coding(
    table: TrialTable,
    name: str,
    labels: Sequence[str],
    found: list[str],
    codings: dict[str, list[str]],
) -> Exception:
    found = sorted(found, key=natural_order)
    heading, answers = table.heading(name), []
    for how, coding in codings.items():
        meaning = f"it {how}, so that {found[0]} is '{labels[coding.index(found[0])]}'"
        if how.startswith("counts") and heading.isidentifier():
            options = [Option("column", f"{heading} - {coding[0]}", name)]
        else:
            options = [Option("code", f"{code}:{coding.index(code)}", name) for code in found]
        answers.append(answer(meaning, *options))
    problem = (
        f"'{heading}' is {listed(found, 8)}, and the task has {len(labels)} values for {name}."
    )
    return table.question(problem, *answers)


def _refuse_unoffered(world: World, table: TrialTable, rows: Fields, answered: Array) -> None:
    is_offered = offered_on(world, rows, len(table))[np.arange(len(table)), rows["action"]]
    table.refuse(answered & ~is_offered, "action", f"that trial offers only {world.offers}")


def _off_scale(table: TrialTable, rewards: Array) -> list[Finding]:
    scale = table.expected_scale
    if not len(rewards) or table.sheet.is_own:
        return []
    is_far = (rewards < scale.low - scale.span) | (rewards > scale.high + scale.span)
    if is_far.mean() < OFF_SCALE and not 0 < np.ptp(rewards) < scale.span / NARROW / 2:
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
