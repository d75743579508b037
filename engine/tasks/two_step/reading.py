"""Data of the deterministic task: the plain columns, and Smid's and Kool's as published."""

import numpy as np

from reward_lab.engine.data.table import Column, Table
from reward_lab.engine.errors import counted, listed
from reward_lab.engine.findings import Finding, contradiction
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import HUGE, Values

LAYOUT = (
    Column("s1", ("state1",), required=True),
    Column("stimuli_first", ("stimuli_left", "stim_left")),
    Column("action", ("choice", "choice1"), required=True, generated=True),
    Column("s2", ("state2",), required=True, generated=True),
    Column("reward", ("points",), required=True, generated=True),
    Column("position"),
    Column("observed"),
    Column("reward_0", ("rews_1",)),
    Column("reward_1", ("rews_2",)),
    Column("rt1"),
    Column("rt2"),
)


def decode(table: Table, rows: Array) -> None:
    timeouts = {f"{table.headings[n]} is −1": table[n] == -1 for n in ("rt1", "rt2") if n in table}
    rows["missed"] = table.missed(("action", "s2"), ("reward",), **timeouts)
    answered = ~rows["missed"]
    # A column of nothing but 1s is coded as its neighbours are.
    usual = int(any((table[n][answered] == 2).any() for n in ("s1", "s2", "action") if n in table))
    start = table.codes("s1", 2, answered, usual)
    rows["s1"] = start
    if "reward" in table:
        rows["reward"] = table.bounded("reward", -HUGE, HUGE, answered)
        table.refuse_strays("reward", answered)
    payouts = [name for name in ("reward_0", "reward_1") if name in table]
    if len(payouts) == 1:  # reward_1 may well be the first of reward_1 and reward_2
        table.notes.append(
            f"{table.headings[payouts[0]]} is not used, as payouts need both states."
        )
    for name in payouts if len(payouts) == 2 else ():
        rows[name] = table.bounded(name, -HUGE, HUGE, ~np.isnan(table[name]))
        table.refuse_strays(name, ~np.isnan(table[name]))

    options = {
        name: _option(table, name, start, answered, usual)
        for name in ("action", "stimuli_first", "observed")
        if name in table
    }
    position = table.codes("position", 2, answered, usual) if "position" in table else None
    if "action" not in table or "s2" not in table:  # only the task is there, to generate on
        rows["stimuli_first"] = options.get("stimuli_first", 0)
        return
    action, state = options["action"], table.codes("s2", 2, answered, usual)
    left = options.get("stimuli_first", 0 * action if position is None else position ^ action)
    if "stimuli_first" not in table and position is None:
        table.notes.append("Sides are not given: the first option is taken to be on the left.")
    swap = _swapped(table, start, action, state, answered)
    decoded = {
        "action": action ^ swap,
        "renumbered": swap,
        "s2": state,
        "stimuli_first": left ^ swap,
        "observed": options.get("observed", action) ^ swap,
        "position": left ^ action if position is None else position,
    }
    for name, codes in decoded.items():
        rows[name] = np.where(answered, codes, -1)
    rows["reward"][~answered] = np.nan


def _option(table: Table, name: str, start: Array, answered: Array, usual: int) -> Array:
    """Which of a start's two options a column names: 0–1, 1–2, or ships numbered across starts."""
    values = table[name]
    plain = max(np.isin(values[answered], pair).sum() for pair in ((0, 1), (1, 2)))
    fits = {first: np.isin(values - first - 2 * start, (0, 1)) & answered for first in (1, 0)}
    first = max(fits, key=lambda first: fits[first].sum())
    if fits[first].sum() <= plain:
        return table.codes(name, 2, answered, usual)
    table.refuse(
        answered & ~fits[first],
        name,
        f"the first start offers {first}–{first + 1}, and the second {first + 2}–{first + 3}",
    )
    table.notes.append(f"Coding: {table.headings[name]} {first}–{first + 3} (two per start)")
    return np.where(fits[first], values - first - 2 * start, -1).astype(int)


def _swapped(table: Table, start: Array, action: Array, state: Array, answered: Array) -> Array:
    """1 where the file's first option leads to the first state; the model's action 0 does not.

    Transitions are certain, so each person's own trials show their mapping, start by start.
    """
    group = 2 * table.person + np.maximum(start, 0)
    straight = answered & (action == state)
    trials = np.bincount(group, answered, 2 * len(table.people))
    swapped = 2 * np.bincount(group, straight, len(trials)) > trials
    stray = answered & (straight != swapped[group])
    allowed = "on this person's other trials that choice leads to the other state"
    if stray.sum() > max(0.1 * answered.sum(), 2):
        allowed += ". Rare transitions belong to the stochastic task: use the scenario 'daw'"
    table.refuse(stray, "s2", allowed)

    seen = (trials > 0).reshape(-1, 2)
    to_first, to_second = ((seen & (swapped.reshape(-1, 2) == b)).any(axis=1) for b in (1, 0))
    kinds = {
        "the first state": to_first & ~to_second,
        "the second state": to_second & ~to_first,
        "a state that differs by start": to_first & to_second,
    }
    present = {words: np.flatnonzero(who) for words, who in kinds.items() if who.any()}
    for words, who in present.items():
        names = listed(table.people[person] for person in who)
        whom = f" for {counted(len(who), 'person', 'people')} ({names})" if len(present) > 1 else ""
        table.notes.append(
            f"Mapping: a start's first option leads to {words}{whom}. Actions are numbered here so "
            "that action 0 leads to state 1."
        )
    return np.asarray(swapped[group], dtype=int)


def findings(values: Values, rows: Array) -> list[Finding]:
    sides = rows["position"] != rows["stimuli_first"] ^ rows["action"]
    due = np.where(rows["s2"] == 0, rows["reward_0"], rows["reward_1"])
    unpaid = np.abs(rows["reward"] - due) > 1e-3 * (1 + np.abs(due))
    return [
        *contradiction(sides, "position", "the side that stimuli_first and action give"),
        *contradiction(unpaid, "reward", "the payout of the state reached"),
    ]
