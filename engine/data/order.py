"""Putting each person's trials in order."""

import re

import numpy as np

from reward_lab.engine.core.errors import InputError, counted, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.questions import NONE, Answer, DataQuestion, Option, answer, column
from reward_lab.engine.data.sheet import spelling
from reward_lab.engine.data.table import TrialTable

_KEYS = (["trial"], ["block", "trial"], ["session", "trial"], ["session", "block", "trial"])


def arrange(table: TrialTable) -> Array:
    """Sort the rows, and return trial numbers that rise within each person."""
    if (table.person[1:] < table.person[:-1]).any():
        table.note("Order", "people's rows were interleaved; results are grouped by person")
        table.keep(np.argsort(table.person, kind="stable"))
    for name in "session", "block":
        if name in table:
            _number_labels(table, name)
    if "trial" not in table:
        table.note("Order", "there is no trial column, so rows are taken in the file's order")
        return counted_from_zero(table.person)
    trials = table["trial"]
    whole = (np.floor(trials) == trials) & (trials < 1e15) & (trials > -1e15)
    table.refuse(~whole, "trial", "allowed is a whole number")
    restarting = _sort(table)
    gaps = int(((np.diff(table["trial"]) > 1) & (table.person[1:] == table.person[:-1])).sum())
    if gaps and spelling(table.heading("trial")) != "trialindex":  # that counts every screen
        table.note(
            "Order",
            f"trial numbers skip in {counted(gaps, 'place')}; the rows on either side are taken "
            "as consecutive",
        )
    if not restarting:
        return table["trial"]
    table.note("Order", f"trial numbers restart {restarting}, so they are recounted from 0")
    return counted_from_zero(table.person)


def counted_from_zero(group: Array) -> Array:
    """Each row's place within its run of equal values."""
    firsts = np.flatnonzero(np.append(True, group[1:] != group[:-1]))
    starts = np.repeat(firsts.astype(np.int32), np.diff(np.append(firsts, len(group))))
    return np.arange(len(group), dtype=np.int32) - starts


def are_distinct(*columns: Array) -> bool:
    """Whether no two rows agree in all of these."""
    keys = [np.nan_to_num(values) for values in columns]
    order = np.lexsort(keys)
    return not np.logical_and.reduce([np.diff(values[order]) == 0 for values in keys]).any()


def _number_labels(table: TrialTable, name: str) -> None:
    """Sessions and blocks that have names are numbered from 1, as each person met them."""
    labels = table.labels.pop(name)
    heads = table[name][np.append(True, table[name][1:] != table[name][:-1])]
    used = [labels[place] for place in np.unique(heads[heads >= 0])]
    if all(re.fullmatch(r"-?[0-9]{1,15}", text) for text in used):
        values = dict(zip(used, map(float, used), strict=True))
        numbers = np.array([*(values.get(text, 0) for text in labels), np.nan])[table[name]]
    else:
        given, numbers = table[name] >= 0, np.full(len(table), np.nan)
        label = table[name][given]
        person = table.person[given]
        _, firsts, visit = np.unique(
            person.astype(int) * len(labels) + label, return_index=True, return_inverse=True
        )
        is_dated = all(re.match(r"\d{4}-\d\d-\d\d", text) for text in used)
        rank = np.argsort(np.argsort(labels))[label[firsts]] if is_dated else firsts
        order = np.lexsort((rank, person[firsts]))
        counts = np.empty(len(order))
        counts[order] = counted_from_zero(person[firsts][order]) + 1
        numbers[given] = counts[visit]
        how = "dates, taken in order" if is_dated else "names, taken in the order that they appear"
        table.note("Order", f"{table.heading(name)} has {how}")
    table.cells[name] = numbers


def _sort(table: TrialTable) -> str:
    """Sort by the fewest columns that tell a person's rows apart. Says how trials restart."""
    usable = [keys for keys in _KEYS if all(key in table for key in keys)]
    for keys in usable:
        if _rises(table, keys):
            return f"with each {keys[-2]}" if len(keys) > 1 else ""
    if "session" in table:  # an order that would interleave two sessions is none
        usable.sort(key=lambda keys: "session" not in keys and _interleaves(table, keys))
    for keys in usable:
        for key in keys:
            table.refuse(np.isnan(table[key]), key, "it is needed to put the trials in order")
        columns = [table.person, *(table[key] for key in keys)]
        order = np.lexsort(columns[::-1])
        repeated = np.logical_and.reduce([np.diff(column[order]) == 0 for column in columns])
        if not repeated.any():
            table.keep(order)
            table.note("Order", f"rows were out of order, and were sorted by {', '.join(keys)}")
            return f"with each {keys[-2]}" if len(keys) > 1 else ""
    return _keep_restarts(table, *order[np.argmax(repeated) :][:2])


def _rises(table: TrialTable, keys: list[str]) -> bool:
    later = np.zeros(len(table) - 1, bool)
    for values in (*(table[key] for key in reversed(keys)), table.person):
        later = (values[1:] > values[:-1]) | ((values[1:] == values[:-1]) & later)
    return bool(later.all())


def _interleaves(table: TrialTable, keys: list[str]) -> bool:
    order = np.lexsort([*(table[key] for key in reversed(keys)), table.person])
    return bool(((np.diff(table["session"][order]) < 0) & (np.diff(table.person) == 0)).any())


def _keep_restarts(table: TrialTable, first: int, second: int) -> str:
    """Trial numbers repeat, and no known column says why. `first` and `second` share one."""
    trials, same = table["trial"], np.diff(table.person) == 0
    falls = np.append(False, same & (np.diff(trials) <= 0))
    opening = trials[np.searchsorted(table.person, table.person)]
    is_restart = (
        falls.any()
        and (trials[falls] <= np.maximum(opening[falls], 1)).all()
        and (np.diff(trials)[falls[1:]] < 0).all()
    )
    restart = table.settings.get("restart")
    if _is_a_copy(table, first, second):
        raise InputError(
            f"{table.source}, row {table.lines[second]}: the trials from here are duplicated from "
            f"row {table.lines[first]}. Remove the copy."
        )
    if is_restart and (restart or restart is None) and _restarts_are_settled(table, falls):
        runs = np.cumsum(falls)
        table.cells["run"] = runs - runs[np.searchsorted(table.person, table.person)]
        return "within the file's order, which is kept"
    who = shown(table.people[table.person[first]])
    answers = _telling_columns(table)
    if is_restart and restart is not None:
        who = shown(table.people[table.person[table.first(falls)]])
        raise table.ask(
            f"the trial numbers of participant {who} start again, and no known column says why.",
            *answers,
            answer("learning carries on, in the file's order", Option("set", "never", "restart")),
            answer("learning starts afresh there", Option("set", "session", "restart")),
            row=table.first(falls),
        )
    problem = (
        f"{table.source}, rows {table.lines[first]} and {table.lines[second]}, column "
        f"'{table.heading('trial')}': trial {trials[first]:.0f} of participant {who} is duplicated."
    )
    unnumbered = answer("each row is a trial, in the file's order", column("trial", NONE))
    raise DataQuestion(
        table.source, f"{problem} If a row is a repeat, remove it.", [*answers, unnumbered]
    )


def _is_a_copy(table: TrialTable, first: int, second: int) -> bool:
    """Whether the same ten rows begin at both places, as when a file was joined in twice."""
    count = 10
    return second + count <= len(table) and all(
        np.array_equal(values[first : first + count], values[second : second + count], True)
        for values in table.cells.values()
    )


def _restarts_are_settled(table: TrialTable, falls: Array) -> bool:
    """With `restart` set the user has said; a task without it restarts in every block anyway."""
    if "restart" in table.settings or "block" not in table:
        return True
    return bool((np.diff(table["block"])[falls[1:]] != 0).all())


def _telling_columns(table: TrialTable) -> list[Answer]:
    """Unused columns that would tell apart the rows that share a trial number."""
    keys = [table.person, *(table[n] for n in ("session", "block", "trial") if n in table)]
    same = np.diff(table.person) == 0
    found = []
    for heading, cells in table.unused():
        if (cells.changes() & same).sum() > len(table) / 3:
            continue
        if are_distinct(cells.values, *keys):
            names = [name for name in ("session", "block") if name not in table]
            for name in sorted(names, key=lambda n: -table.layout[n].hinted(heading))[:1]:
                found.append((-table.layout[name].hinted(heading), heading, name))
    answers, groups = [], []
    for hints, heading, name in sorted(found)[:2]:
        if not hints:  # such as the learners of an export, one below another
            first = dict(table.unused())[heading].text(0)
            only = Option("where", first, heading)
            answers += [answer(f"only rows where '{heading}' is {first} count", only)]
        if heading != "learner":
            groups += [reused_ids(heading)] * (not hints and "participant" in table)
            answers.insert(
                -1 if not hints else len(answers),
                answer(f"'{heading}' is the {name}", column(name, heading)),
            )
    return answers + groups


def reused_ids(heading: str) -> Answer:
    return answer(f"each '{heading}' has its own people under these IDs", column("group", heading))
