"""Marking where a person's learning starts afresh."""

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.errors import shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import as_name
from reward_lab.engine.data.questions import NONE, Answer, Option, answer, column
from reward_lab.engine.data.table import TrialTable

SHORTEST_SITTING = 5  # rows, on average, for a column with another name to be sessions or blocks


def changes(table: TrialTable, *names: str) -> Array:
    """The rows, after a person's first, on which one of these columns takes a new value."""
    changed = np.zeros(len(table), bool)
    for name in names:
        if name in table:
            gaps = np.isnan(table[name])
            given = np.flatnonzero(~gaps) if gaps.any() else slice(None)
            values, person = table[name][given], table.person[given]
            changed[given] |= np.append(
                False, (values[1:] != values[:-1]) & (person[1:] == person[:-1])
            )[: len(values)]
    return changed


def restarts(table: TrialTable) -> Array:
    """The rows on which learning starts afresh, as the task's `restart` setting has it."""
    restart, by_block = table.settings["restart"], table.layout["block"].new_problem
    marked = table.flag("fresh")
    if "fresh" in table and not restart:
        table.note("Learning", f"starts afresh where '{table.heading('fresh')}' is 1")
        return marked
    sessions = changes(table, "session", "run") | marked
    blocks = sessions | changes(table, "block")
    if restart != "never":
        for name in ("session", "block") if by_block or restart == "block" else ("session",):
            _ask_for_column(table, name, restart)
    if not restart:
        is_counter = blocks.sum() == len(table) - len(table.people) >= SHORTEST_SITTING
        if by_block and is_counter and "block" in table:
            table.note(
                "Learning", f"each '{table.heading('block')}' is one trial, so is no restart"
            )
        elif by_block and (blocks & ~sessions).any():
            _ask(table, "block", blocks & ~sessions, ["block", *["session"] * bool(sessions.any())])
        if sessions.any():
            _ask(table, "session", sessions, ["session"])
        return sessions
    fresh = {"session": sessions, "block": blocks}.get(restart, np.zeros(len(table), bool))
    if restart == "never":
        table.note("Learning", "carries on through each person's sessions and blocks")
    else:
        table.note("Learning", f"starts afresh with each {restart}")
        if not fresh.any():
            table.facts.append(only_one(restart))
    return fresh


def only_one(name: str) -> Fact:
    return Fact("Learning", f"nobody has more than one {name}")


def _restart_answers(choices: list[str], *more: Option) -> list[Answer]:
    return [
        *(
            answer(f"learning starts afresh in each {name}", *more, Option("set", name, "restart"))
            for name in choices
        ),
        answer("learning carries on", Option("set", "never", "restart")),
    ]


def _ask(table: TrialTable, name: str, rows: Array, choices: list[str]) -> None:
    row = table.first(rows)
    raise table.ask(
        f"participant {shown(table.people[table.person[row]])} begins another {name} here "
        f"('{table.heading(name)}' is {table.text(name, row)}), and the file cannot say whether "
        "what was learned carries over.",
        *_restart_answers(choices),
        row=row,
    )


def _ask_for_column(table: TrialTable, name: str, restart: str) -> None:
    """Ask about an unused column that looks like sessions or blocks, by its heading and runs."""
    if name in table or name in table.guide.columns or "run" in table:
        return
    for heading, cells in table.unused():
        if not table.layout[name].hinted(heading) or cells.changes().sum() > len(table) / 3:
            continue
        label = cells.labelled(as_name)[0].astype(int)
        steps = np.append(False, (np.diff(label) != 0) & (np.diff(table.person) == 0))
        runs = steps.sum() + len(table.people)
        is_sitting = len(np.unique(label + (label.max() + 2) * table.person.astype(int))) == runs
        if (
            steps.any()
            and is_sitting
            and label.min() >= 0
            and len(table) >= SHORTEST_SITTING * runs
        ):
            use = column(name, heading)
            answers = (
                [answer(f"it is the {name}", use)] if restart else _restart_answers([name], use)
            )
            raise table.ask(
                f"'{heading}' changes here within one person's trials, as a {name} would.",
                *answers,
                *[answer("it is something else", column(name, NONE))] * bool(restart),
                row=table.first(steps),
            )
