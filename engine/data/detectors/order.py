"""These detectors ask about the order of a person's trials, and where learning starts afresh."""

import re
from collections.abc import Sequence

import numpy as np

from reward_lab.engine.core.errors import shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, as_name, run_begins
from reward_lab.engine.data.computed import as_identifier
from reward_lab.engine.data.dates import readings_of
from reward_lab.engine.data.detectors.people import SHORTEST_SESSION, are_amounts, reused_ids_answer
from reward_lab.engine.data.order import (
    RUN,
    STRETCH,
    are_distinct,
    changes_within_person,
    labels_in_use,
    sorted_by,
)
from reward_lab.engine.data.questions import Answer, Question, answer
from reward_lab.engine.data.recipe import NONE, Option, Recipe, column, setting
from reward_lab.engine.data.table import TrialTable

ROWS_OF_A_COPY = 10  # This many equal rows show that a file was joined in twice.
# A column with such a heading says what pays, which the person was not told.
_SCHEDULE = re.compile(r"best|good|better|corr|rev|high|opt|prob|rew|volat|rich|targ|state", re.I)
_CARRIES_ON = answer("learning carries on", setting("restart", "never"))


def date_answers(texts: Sequence[str], recipe: Recipe) -> list[Answer]:
    """Return an answer for each way of writing dates, if the two put these in different orders."""
    orders = {
        way: tuple(np.argsort(times, kind="stable"))
        for way, times in readings_of(texts, recipe).items()
    }
    if len(set(orders.values())) < 2:
        return []
    return [
        answer(
            f"dates are written {way}, so {shown(texts[order[0]])} is the earliest",
            Option("code", way, "session"),
        )
        for way, order in orders.items()
    ]


def swappable_dates(table: TrialTable) -> Question | None:
    """Ask about dates whose order depends on whether the day or the month comes first."""
    for name in "session", "block":
        if (
            name not in table
            or not table.layout[name].text
            or not (table[name][1:] != table[name][:-1])[table.same_person()].any()
        ):
            continue
        if answers := date_answers(labels_in_use(table, name)[1], table.recipe):
            problem = f"in the dates of '{table.heading(name)}', day and month could be swapped."
            return table.question(problem, *answers, row=0)
    return None


def repeated_trial_numbers(table: TrialTable) -> Question | None:
    """Ask about trial numbers that repeat for no known reason, unless they simply start again."""
    if RUN not in table:
        return None
    keys = [table.person, *(table[name] for name in ("session", "block", "trial") if name in table)]
    order, repeated = sorted_by(*keys)
    first, second = order[np.argmax(repeated) :][:2]
    if _is_a_copy(table, first, second):
        return table.question(
            f"the trials from here are duplicated from row {table.lines[first]}. Remove the copy.",
            row=second,
        )
    trials, own_first_row = table["trial"], np.searchsorted(table.person, table.person)
    falls = changes_within_person(table, RUN)
    start_again = (
        falls.any()
        and (trials[falls] <= np.maximum(trials[own_first_row][falls], 1)).all()
        and (np.diff(trials)[falls[1:]] < 0).all()
    )
    if start_again and _restarts_are_settled(table, falls):
        return None
    answers = _answers_from_unused_columns(table, keys)
    if start_again and "restart" in table.settings:
        row = table.first_in_file(falls)
        return table.question(
            f"the trial numbers of {table.who(row)} start again, and no known column says why.",
            *answers,
            answer("learning carries on, in the file's order", setting("restart", "never")),
            answer("learning starts afresh there", setting("restart", "session")),
            row=row,
        )
    problem = (
        f"{table.source}, rows {table.lines[first]} and {table.lines[second]}, column "
        f"'{table.heading('trial')}': trial {trials[first]:.0f} of {table.who(first)} is "
        "duplicated. If a row is a repeat, remove it."
    )
    unnumbered = answer("each row is a trial, in the file's order", column("trial", NONE))
    return Question(table.source, problem, [*answers, unnumbered])


def _is_a_copy(table: TrialTable, first: int, second: int) -> bool:
    """Return whether the same rows begin at both places, as when a file was joined in twice."""
    original, copy = slice(first, first + ROWS_OF_A_COPY), slice(second, second + ROWS_OF_A_COPY)
    return copy.stop <= len(table) and all(
        np.array_equal(values[original], values[copy], equal_nan=True)
        for name, values in table.cells.items()
        if name not in (RUN, STRETCH)
    )


def _restarts_are_settled(table: TrialTable, falls: Array) -> bool:
    """Return whether it is known what happens to learning where the trial numbers fall."""
    if changes_within_person(table, STRETCH)[falls].all():
        return True
    if "restart" in table.settings:
        return bool(table.settings["restart"])
    # A task without that setting starts afresh in every block anyway.
    return "block" not in table or bool((np.diff(table["block"])[falls[1:]] != 0).all())


def _answers_from_unused_columns(table: TrialTable, keys: Sequence[Array]) -> list[Answer]:
    """Return answers that use a further column to tell apart rows with the same trial number."""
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


def _restarts_are_open(table: TrialTable) -> bool:
    """Return whether the task has a `restart` setting, and nothing rules out further restarts."""
    restart = table.settings.get("restart", "never")
    return bool(restart != "never" and (restart or "fresh" not in table))


def unused_sessions_or_blocks(table: TrialTable) -> Question | None:
    """Ask about an unused column that comes in long runs, as sessions and blocks do."""
    if not _restarts_are_open(table) or RUN in table:
        return None
    restart = table.settings["restart"]
    looks_for_blocks = table.layout["block"].new_problem or restart == "block"
    for name in ("session", "block") if looks_for_blocks else ("session",):
        if not table.is_undecided(name):
            continue
        goes_by_values = name == "block" and restart != "session" and not table.sheet.is_own
        for heading, cells in table.unused():
            has_hint = table.layout[name].hints_in(heading)
            if not (has_hint or goes_by_values):
                continue
            steps, returns = _steps_of_parts(table, cells)
            steps &= ~table.fields["fresh"]
            if not steps.any() or (returns and (name == "session" or _SCHEDULE.search(heading))):
                continue
            if not (has_hint or _names_parts(table, cells, steps, returns)):
                continue
            answers = _restart_answers([name], column(name, heading))
            if returns and not has_hint:
                answers.reverse()
            if restart:
                answers = [
                    answer(f"it is the {name}", column(name, heading)),
                    answer("it is something else", column(name, NONE)),
                ]
            others_lie_between = (np.diff(table.lines)[steps[1:]] > SHORTEST_SESSION).all()
            if others_lie_between and not has_hint and "trial" not in table:
                answers.append(reused_ids_answer(heading))
            return table.question(
                f"'{heading}' changes here within one person's trials, as a {name} would.",
                *answers,
                row=table.first_in_file(steps),
            )
    return None


def _steps_of_parts(table: TrialTable, cells: Cells) -> tuple[Array, bool]:
    """Return where a column changes within a person, and whether it returns to earlier values.

    There are no such rows unless its runs are long and, if it returns, all equally long.
    """
    nowhere = np.zeros(len(table), bool), False
    changes = cells.changes()
    if changes.sum() > len(table) / 3 or not (changes & table.same_person()).any():
        return nowhere
    label = cells.labelled(as_name)[0].astype(int)
    steps = np.append(False, (np.diff(label) != 0) & table.same_person())
    heads = np.flatnonzero(steps | run_begins(table.person))
    if not steps.any() or label.min() < 0 or len(table) < SHORTEST_SESSION * len(heads):
        return nowhere
    if are_distinct(table.person[heads], label[heads]):
        return steps, False
    return (steps, True) if np.ptp(np.diff(heads, append=len(table))) == 0 else nowhere


def _names_parts(table: TrialTable, cells: Cells, steps: Array, returns: bool) -> bool:
    """Return whether such a column is neither a chance, nor a switch, nor a count of wins."""
    if are_amounts(cells) or (np.isin(cells.numbers(), (0, 1)).all() and not returns):
        return False
    wins = np.count_nonzero(table["reward"] > 0) if "reward" in table else 0
    return bool(abs(wins - steps.sum()) > len(table.people))


def unused_restart_marks(table: TrialTable) -> Question | None:
    """Ask about an unused counter that starts again, or a flag on each problem's first trial."""
    if not (_restarts_are_open(table) and table.layout["block"].new_problem) or "fresh" in table:
        return None
    if table.was_mentioned("fresh") or table.was_mentioned("block"):
        return None
    firsts = run_begins(table.person)
    known = firsts | changes_within_person(table, "session", "block", RUN)
    for heading, cells in table.unused():
        if not (cells.changes() & ~firsts[1:]).any():
            continue
        values = cells.numbers()
        first = values[0]
        marks = values == first
        if not np.isfinite(first) or not marks[firsts].all() or not (marks & ~known).any():
            continue
        if (
            marks.sum() * SHORTEST_SESSION > len(table)
            or (marks[1:] & marks[:-1] & ~firsts[1:]).any()
        ):
            continue
        is_counter = np.unique(np.diff(values)[~marks[1:]]).tolist() in ([1], [-1])
        if is_counter or (first == 1 and not values[~marks].any()):
            fresh = column("fresh", f"{as_identifier(heading)} == {first:g}")
            return table.question(
                f"'{heading}' is {first:g} again here, as it is on each person's first trial.",
                answer("learning starts afresh wherever it is", fresh),
                answer("it means something else", column("fresh", NONE)),
                row=table.first_in_file(marks & ~known),
            )
    return None


def unsettled_restarts(table: TrialTable) -> Question | None:
    """Ask whether learning carries over, if someone has several sessions or problems."""
    if not _restarts_are_open(table) or table.settings["restart"]:
        return None
    sessions = changes_within_person(table, "session")
    changes = {"session": sessions}
    if table.layout["block"].new_problem:
        blocks = changes_within_person(table, "block")
        each_trial_is_a_block = blocks.sum() == len(table) - len(table.people) >= SHORTEST_SESSION
        if not each_trial_is_a_block:
            changes = {"block": blocks & ~sessions, "session": sessions}
    names = [name for name, rows in changes.items() if rows.any()]
    if not names:
        return None
    name, row = names[0], table.first_in_file(changes[names[0]])
    return table.question(
        f"{table.who(row)} begins another {name} here ('{table.heading(name)}' is "
        f"{table.text(name, row)}), and the file cannot say whether what was learned carries over.",
        *_restart_answers(names),
        row=row,
    )


def _restart_answers(names: Sequence[str], *more: Option) -> list[Answer]:
    afresh = [
        answer(f"learning starts afresh in each {name}", *more, setting("restart", name))
        for name in names
    ]
    return [*afresh, _CARRIES_ON]
