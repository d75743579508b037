"""This module puts each person's trials in order, and marks where their learning starts afresh."""

import re

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.errors import InputError, counted, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import as_name, run_begins
from reward_lab.engine.data.questions import NONE, Answer, DataQuestion, Option, answer, column
from reward_lab.engine.data.sheet import spelling
from reward_lab.engine.data.table import TrialTable

# This column is added where trial numbers start again with no session or block to say why.
RUN = "run"
SHORTEST_SESSION = 5  # Runs of fewer rows than this, on average, are not sessions or blocks.
LARGEST_TRIAL_NUMBER = 1e15
ROWS_OF_A_COPY = 10  # This many equal rows show that a file was joined in twice.
_SORT_KEYS = (["trial"], ["block", "trial"], ["session", "trial"], ["session", "block", "trial"])


def sort_trials(table: TrialTable) -> Array:
    """Sort the rows, and return trial numbers that rise within each person."""
    if (table.person[1:] < table.person[:-1]).any():
        table.note("Order", "people's rows were interleaved; results are grouped by person")
        table.keep(np.argsort(table.person, kind="stable"))
    for name in "session", "block":
        if name in table:
            _number_labels(table, name)
    if "trial" not in table:
        table.note("Order", "there is no trial column, so rows are taken in the file's order")
        return place_in_run(table.person)
    trials = table["trial"]
    is_whole = (np.floor(trials) == trials) & (np.abs(trials) < LARGEST_TRIAL_NUMBER)
    table.refuse(~is_whole, "trial", "allowed is a whole number")
    how_they_restart = _sort(table)
    gaps = int(((np.diff(table["trial"]) > 1) & table.same_person()).sum())
    if gaps and not counts_screens(table.heading("trial")):
        table.note(
            "Order",
            f"trial numbers skip in {counted(gaps, 'place')}; the rows on either side are taken "
            "as consecutive",
        )
    if not how_they_restart:
        return table["trial"]
    table.note("Order", f"trial numbers restart {how_they_restart}, so they are recounted from 0")
    return place_in_run(table.person)


def counts_screens(heading: str) -> bool:
    """Return whether this is jsPsych's `trial_index`, which counts every screen."""
    return spelling(heading) == "trialindex"


def place_in_run(values: Array) -> Array:
    """Return each row's place, from 0, within its run of equal values."""
    firsts = np.flatnonzero(run_begins(values))
    starts = np.repeat(firsts.astype(np.int32), np.diff(firsts, append=len(values)))
    return np.arange(len(values), dtype=np.int32) - starts


def are_distinct(*columns: Array) -> bool:
    """Return whether no two rows agree in all of these columns."""
    keys = [np.nan_to_num(values) for values in columns]
    order = np.lexsort(keys)
    return not np.logical_and.reduce([np.diff(values[order]) == 0 for values in keys]).any()


def _number_labels(table: TrialTable, name: str) -> None:
    """Make numbers of sessions or blocks. Names are numbered from 1, as each person met them."""
    labels, positions = table.labels.pop(name), table[name]
    heads = positions[run_begins(positions)]
    used = [labels[position] for position in np.unique(heads[heads >= 0])]
    if all(re.fullmatch(r"-?[0-9]{1,15}", text) for text in used):
        values = {text: float(text) for text in used}
        table.cells[name] = np.array([*(values.get(text, 0) for text in labels), np.nan])[positions]
        return
    given = positions >= 0
    label, person = positions[given], table.person[given]
    # A visit is one person's time under one label.
    _, firsts, visit = np.unique(
        person.astype(int) * len(labels) + label, return_index=True, return_inverse=True
    )
    if all(re.match(r"\d{4}-\d\d-\d\d", text) for text in used):
        when = np.argsort(np.argsort(labels))[label[firsts]]
        table.note("Order", f"{table.heading(name)} has dates, taken in order")
    else:
        when = firsts
        table.note("Order", f"{table.heading(name)} has names, taken in the order that they appear")
    order = np.lexsort((when, person[firsts]))
    visit_numbers = np.empty(len(order))
    visit_numbers[order] = place_in_run(person[firsts][order]) + 1
    table.cells[name] = np.full(len(table), np.nan)
    table.cells[name][given] = visit_numbers[visit]


def _sort(table: TrialTable) -> str:
    """Sort by the fewest columns that tell a person's rows apart.

    Returns words for how the trial numbers restart, or nothing if they do not.
    """
    usable = [keys for keys in _SORT_KEYS if all(key in table for key in keys)]
    for keys in usable:
        if _already_rises(table, keys):
            return _how_trials_restart(keys)
    if "session" in table:  # an order that would interleave two sessions is tried last
        usable.sort(key=lambda keys: "session" not in keys and _interleaves_sessions(table, keys))
    for keys in usable:
        for key in keys:
            table.refuse(np.isnan(table[key]), key, "it is needed to put the trials in order")
        columns = [table.person, *(table[key] for key in keys)]
        order = np.lexsort(columns[::-1])
        repeated = np.logical_and.reduce([np.diff(values[order]) == 0 for values in columns])
        if not repeated.any():
            table.keep(order)
            table.note("Order", f"rows were out of order, and were sorted by {', '.join(keys)}")
            return _how_trials_restart(keys)
    first_repeat = int(np.argmax(repeated))
    _accept_or_ask_about_repeats(table, order[first_repeat], order[first_repeat + 1])
    return "within the file's order, which is kept"


def _how_trials_restart(keys: list[str]) -> str:
    *groupings, _ = keys
    return f"with each {groupings[-1]}" if groupings else ""


def _already_rises(table: TrialTable, keys: list[str]) -> bool:
    """Return whether each row comes after the one above, by person and then by these columns."""
    is_later = np.zeros(len(table) - 1, bool)
    for values in (*(table[key] for key in reversed(keys)), table.person):
        is_later = (values[1:] > values[:-1]) | ((values[1:] == values[:-1]) & is_later)
    return bool(is_later.all())


def _interleaves_sessions(table: TrialTable, keys: list[str]) -> bool:
    order = np.lexsort([*(table[key] for key in reversed(keys)), table.person])
    return bool(((np.diff(table["session"][order]) < 0) & table.same_person()).any())


def _accept_or_ask_about_repeats(table: TrialTable, first: int, second: int) -> None:
    """Deal with trial numbers that repeat for no known reason, as on rows `first` and `second`.

    If they simply start again, and it is settled what that means, each stretch becomes a `RUN`.
    """
    if _is_a_copy(table, first, second):
        raise InputError(
            f"{table.source}, row {table.lines[second]}: the trials from here are duplicated from "
            f"row {table.lines[first]}. Remove the copy."
        )
    trials, own_first_row = table["trial"], np.searchsorted(table.person, table.person)
    falls = np.append(False, table.same_person() & (np.diff(trials) <= 0))
    start_again = (
        falls.any()
        and (trials[falls] <= np.maximum(trials[own_first_row][falls], 1)).all()
        and (np.diff(trials)[falls[1:]] < 0).all()
    )
    if start_again and _restarts_are_settled(table, falls):
        runs = np.cumsum(falls)
        table.cells[RUN] = runs - runs[own_first_row]
        return
    answers = _answers_from_unused_columns(table)
    if start_again and "restart" in table.settings:
        row = table.first_in_file(falls)
        who = shown(table.people[table.person[row]])
        raise table.question(
            f"the trial numbers of participant {who} start again, and no known column says why.",
            *answers,
            answer("learning carries on, in the file's order", restart_option("never")),
            answer("learning starts afresh there", restart_option("session")),
            row=row,
        )
    who = shown(table.people[table.person[first]])
    problem = (
        f"{table.source}, rows {table.lines[first]} and {table.lines[second]}, column "
        f"'{table.heading('trial')}': trial {trials[first]:.0f} of participant {who} is duplicated."
    )
    unnumbered = answer("each row is a trial, in the file's order", column("trial", NONE))
    raise DataQuestion(
        table.source, f"{problem} If a row is a repeat, remove it.", [*answers, unnumbered]
    )


def _is_a_copy(table: TrialTable, first: int, second: int) -> bool:
    """Return whether the same rows begin at both places, as when a file was joined in twice."""
    original, copy = slice(first, first + ROWS_OF_A_COPY), slice(second, second + ROWS_OF_A_COPY)
    return copy.stop <= len(table) and all(
        np.array_equal(values[original], values[copy], equal_nan=True)
        for values in table.cells.values()
    )


def _restarts_are_settled(table: TrialTable, falls: Array) -> bool:
    """Return whether it is known what happens to learning where the trial numbers fall."""
    if "restart" in table.settings:
        return bool(table.settings["restart"])
    # A task without that setting starts afresh in every block anyway.
    return "block" not in table or bool((np.diff(table["block"])[falls[1:]] != 0).all())


def _answers_from_unused_columns(table: TrialTable) -> list[Answer]:
    """Return answers that use a further column to tell apart rows with the same trial number."""
    keys = [table.person, *(table[name] for name in ("session", "block", "trial") if name in table)]
    vacant = [table.layout[name] for name in ("session", "block") if name not in table]
    candidates = []
    for heading, cells in table.unused():
        is_steady = (cells.changes() & table.same_person()).sum() <= len(table) / 3
        if vacant and is_steady and are_distinct(cells.values, *keys):
            wanted = max(vacant, key=lambda wanted: wanted.hints_in(heading))
            candidates.append((wanted.hints_in(heading), heading, wanted.name))
    candidates.sort(key=lambda candidate: (-candidate[0], candidate[1]))
    answers, as_groups = [], []
    for hints, heading, name in candidates[:2]:
        if heading != "learner":  # an export has its learners one below another
            answers.append(answer(f"'{heading}' is the {name}", column(name, heading)))
            if not hints and "participant" in table:
                as_groups.append(reused_ids_answer(heading))
        if not hints:
            value = dict(table.unused())[heading].text(0)
            only = Option("where", value, heading)
            answers.append(answer(f"only rows where '{heading}' is {value} count", only))
    return answers + as_groups


def reused_ids_answer(heading: str) -> Answer:
    return answer(f"each '{heading}' has its own people under these IDs", column("group", heading))


def restart_option(when: str) -> Option:
    return Option("set", when, "restart")


def changes_within_person(table: TrialTable, *names: str) -> Array:
    """Return the rows, after a person's first, on which one of these columns takes a new value."""
    changed = np.zeros(len(table), bool)
    for name in names:
        if name not in table:
            continue
        gaps = np.isnan(table[name])
        if gaps.all():
            continue
        given = np.flatnonzero(~gaps) if gaps.any() else slice(None)  # a slice copies nothing
        changed[given] |= run_begins(table[name][given]) & ~run_begins(table.person[given])
    return changed


def mark_restarts(table: TrialTable) -> Array:
    """Return the rows on which learning starts afresh, as the task's `restart` setting has it.

    If the setting is empty and someone has several sessions or problems, this asks for it.
    """
    restart, blocks_are_problems = table.settings["restart"], table.layout["block"].new_problem
    marked = table.flag("fresh")
    if "fresh" in table and not restart:
        table.note("Learning", f"starts afresh where '{table.heading('fresh')}' is 1")
        return marked
    if restart == "never":
        table.note("Learning", "carries on through each person's sessions and blocks")
        return np.zeros(len(table), bool)
    _ask_about_unused_column(table, "session", restart)
    if blocks_are_problems or restart == "block":
        _ask_about_unused_column(table, "block", restart)
    sessions: Array = changes_within_person(table, "session", RUN) | marked
    blocks: Array = sessions | changes_within_person(table, "block")
    if restart:
        fresh = sessions if restart == "session" else blocks
        table.note("Learning", f"starts afresh with each {restart}")
        if not fresh.any():
            table.facts.append(nobody_has_several(restart))
        return fresh
    if blocks_are_problems:
        each_trial_is_a_block = blocks.sum() == len(table) - len(table.people) >= SHORTEST_SESSION
        if each_trial_is_a_block and "block" in table:
            heading = table.heading("block")
            table.note("Learning", f"each '{heading}' is one trial, so is no restart")
        elif (blocks & ~sessions).any():
            choices = ["block", "session"] if sessions.any() else ["block"]
            raise _restart_question(table, "block", blocks & ~sessions, choices)
    if sessions.any():
        raise _restart_question(table, "session", sessions, ["session"])
    return sessions


def nobody_has_several(name: str) -> Fact:
    return Fact("Learning", f"nobody has more than one {name}")


def _restart_answers(choices: list[str], *more: Option) -> list[Answer]:
    afresh = [
        answer(f"learning starts afresh in each {name}", *more, restart_option(name))
        for name in choices
    ]
    return [*afresh, answer("learning carries on", restart_option("never"))]


def _restart_question(
    table: TrialTable, name: str, rows: Array, choices: list[str]
) -> DataQuestion:
    row = table.first_in_file(rows)
    return table.question(
        f"participant {shown(table.people[table.person[row]])} begins another {name} here "
        f"('{table.heading(name)}' is {table.text(name, row)}), and the file cannot say whether "
        "what was learned carries over.",
        *_restart_answers(choices),
        row=row,
    )


def _ask_about_unused_column(table: TrialTable, name: str, restart: str) -> None:
    """Ask about an unused column that looks like sessions or blocks, by its heading and runs."""
    if not table.is_undecided(name) or RUN in table:
        return
    for heading, cells in table.unused_like(name):
        if cells.changes().sum() > len(table) / 3:
            continue
        label = cells.labelled(as_name)[0].astype(int)
        steps = np.append(False, (np.diff(label) != 0) & table.same_person())
        runs = steps.sum() + len(table.people)
        if not steps.any() or label.min() < 0 or len(table) < SHORTEST_SESSION * runs:
            continue
        visits = np.unique(table.person.astype(int) * (label.max() + 1) + label)
        if len(visits) != runs:
            continue  # someone returns to an earlier value, which a session never does
        if restart:
            answers = [
                answer(f"it is the {name}", column(name, heading)),
                answer("it is something else", column(name, NONE)),
            ]
        else:
            answers = _restart_answers([name], column(name, heading))
        raise table.question(
            f"'{heading}' changes here within one person's trials, as a {name} would.",
            *answers,
            row=table.first_in_file(steps),
        )
