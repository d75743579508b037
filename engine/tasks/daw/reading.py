"""Data of the stochastic task: the plain columns, Kool's as published, and hBayesDM's."""

import numpy as np

from reward_lab.engine.data.table import Column, Table
from reward_lab.engine.errors import listed
from reward_lab.engine.findings import Finding
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import Values

CHANCES = ("chance_0", "chance_1", "chance_2", "chance_3")
LAYOUT = (
    Column("action", ("choice1", "level1_choice"), required=True),
    Column("s2", ("state2",), required=True, replaced_by="level2_choice"),
    Column("action2", ("choice2",), required=True, replaced_by="level2_choice"),
    Column("level2_choice"),
    Column("reward", ("win",), required=True),
    *(Column(name) for name in CHANCES),
)
# How many more transitions must point one way than the other. At 0.7 these are odds of about
# 160 to 1 against the usual mapping for a file, and 2,000 to 1 against the file's for a person.
FILE_MARGIN, PERSON_MARGIN = 6, 9


def decode(table: Table, rows: Array) -> None:
    choices = ("action", "s2", "action2", "level2_choice")
    rows["missed"] = table.missed(choices, ("reward",))
    answered = ~rows["missed"]
    usual = int(not any((table[name][answered] == 0).any() for name in choices if name in table))
    action = table.codes("action", 2, answered, usual)
    if "s2" in table and "action2" in table:
        state, action2 = (table.codes(name, 2, answered, usual) for name in ("s2", "action2"))
    else:
        state, action2 = np.divmod(table.codes("level2_choice", 4, answered, usual), 2)
    table.refuse(answered & ~np.isin(table["reward"], (0, 1)), "reward", "allowed are 0 and 1")
    action = action ^ _swapped(table, action == state, answered)
    for name, codes in ("action", action), ("s2", state), ("action2", action2):
        rows[name] = np.where(answered, codes, -1)
    rows["reward"] = np.where(answered, table["reward"], np.nan)
    for name in CHANCES:
        if name in table:
            rows[name] = table.bounded(name, 0, 1, ~np.isnan(table[name]))


def _swapped(table: Table, straight: Array, answered: Array) -> Array:
    """1 for people whose first option commonly leads to the second state."""
    lead = np.bincount(table.person, answered * (2.0 * straight - 1), len(table.people))
    overall = bool(lead.sum() <= -FILE_MARGIN)
    departs = (lead if overall else -lead) >= PERSON_MARGIN
    note = (
        f"Mapping: the first option commonly leads to the {'second' if overall else 'first'} state"
    )
    if departs.any():
        names = listed(table.people[person] for person in np.flatnonzero(departs))
        note += f", except for {names}, whose trials clearly show the reverse"
    table.notes.append(f"{note}. Actions are numbered here so that action 0 leads to state 0.")
    return np.asarray((departs ^ overall)[table.person], dtype=int)


def findings(values: Values, rows: Array) -> list[Finding]:
    seen, assumed = (rows["action"] == rows["s2"]).mean(), values["transition_probability"]
    if abs(seen - assumed) <= max(0.03, 4 * (assumed * (1 - assumed) / len(rows)) ** 0.5):
        return []
    return [
        Finding(
            "problem",
            f"{seen:.0%} of transitions are common, and the model assumes {assumed:.0%}",
            "Model-based values, and so w, rest on that assumption.",
            "Check that s2 holds the state reached, or set transition_probability. With no rare "
            "transitions, the task may be 'two-step'.",
        )
    ]
