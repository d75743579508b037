"""This module reads the conditions that `--within` names.

A visit is one person's trials in one condition. The dataset holds each visit as if it were a person
of its own, so that it has its own values and its own fit. Its origin says whose visit it is.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Fact, Visit
from reward_lab.engine.core.errors import InputError, counted, listed, shown, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import as_name, run_begins
from reward_lab.engine.data.detectors.people import reused_ids_answer
from reward_lab.engine.data.order import STRETCH, are_distinct
from reward_lab.engine.data.people import has_a_value, numbered_people
from reward_lab.engine.data.questions import Answer, Question, answer
from reward_lab.engine.data.recipe import (
    DIFFERENT_PEOPLE,
    EACH_FILE,
    Option,
    leave_out,
    setting,
)
from reward_lab.engine.data.sheet import spelling
from reward_lab.engine.data.table import TrialTable

MAX_CONDITIONS = 8
SHORTEST_STRETCH = 8  # trials, on average; conditions that change sooner are mixed, and not blocks


def split_by_condition(table: TrialTable) -> TrialTable:
    """Return the table with a person for each visit, such as "1 (drug)" and "1 (placebo)"."""
    if table.recipe.within in ("", EACH_FILE):
        return table
    condition, labels = _conditions_of_rows(table)
    table = table.with_column(STRETCH, _stretches(table, condition))
    pairs, positions = np.unique(
        table.person * np.int64(len(labels)) + condition, return_inverse=True
    )
    visits = {}
    for person, label in zip(*np.divmod(pairs, len(labels)), strict=True):
        visit = Visit(table.people[person], labels[label])
        visits[f"{visit.person} ({visit.condition})"] = visit
    return replace(numbered_people(table, positions, list(visits)), visits=visits)


def _conditions_of_rows(table: TrialTable) -> tuple[Array, list[str]]:
    """Return each row's position in a list of conditions, and that list."""
    sheet, heading = table.sheet, table.recipe.within
    place = sheet.find(heading)
    if place is None:
        allowed = [EACH_FILE, *filter(None, sheet.headings)]
        raise InputError(f"--within: {table.source}: {unknown('column', heading, allowed, 100)}")
    cells = sheet.columns[place].as_text()
    if (is_empty := ~has_a_value(cells)).any():
        row = table.first_in_file(is_empty)
        unnamed = answer("such rows should be left out", leave_out(heading, ""))
        raise table.question(f"'{heading}' names no condition here.", unnamed, row=row).as_error()
    used, positions = np.unique(cells.values, return_inverse=True)
    names = spelt_alike([as_name((cells.texts or [])[value]) for value in used])
    labels = list(dict.fromkeys(names))
    _refuse_too_many(heading, labels)
    return np.array([labels.index(name) for name in names])[positions], labels


def spelt_alike(names: Sequence[str]) -> list[str]:
    """Give names that differ only in letter case the first of their spellings."""
    spellings: dict[str, str] = {}
    return [spellings.setdefault(name.casefold(), name) for name in names]


def _refuse_too_many(heading: str, conditions: Sequence[str]) -> None:
    if len(conditions) > MAX_CONDITIONS:
        raise InputError(
            f"--within: {heading} has {len(conditions):,} values ({listed(conditions)}); "
            f"the limit is {MAX_CONDITIONS} conditions."
        )


def _stretches(table: TrialTable, condition: Array) -> Array:
    """Number each unbroken run of a condition, in the order in which its person met them."""
    is_counted_through = "trial" in table and are_distinct(table.person, table["trial"])
    order = np.lexsort([table["trial"] if is_counted_through else table.lines, table.person])
    stretches = np.empty(len(table))
    stretches[order] = np.cumsum(run_begins(table.person[order]) | run_begins(condition[order]))
    return stretches


def mixed_conditions(table: TrialTable) -> Question | None:
    """Ask about conditions that change every few trials, where a restart would prevent learning."""
    if STRETCH not in table or table.settings.get("restart") == "never":
        return None
    changes = run_begins(table[STRETCH]) & ~run_begins(table.person)
    if changes.sum() * SHORTEST_STRETCH <= len(table):
        return None
    apart = answer("each condition has options of its own", setting("restart", "never"))
    return table.question(
        f"'{table.recipe.within}' changes every few trials, but --within learns each condition on "
        "its own. If the conditions share their options, give the learner a parameter for each, "
        "as `reward-lab show stakes` does, and compare those with --contrast.",
        *([apart] if "restart" in table.settings else []),
        row=table.first_in_file(changes),
    )


def visits_in(tables: Sequence[TrialTable], files: Sequence[str]) -> list[Visit]:
    """Return the visit that each of the tables' people is. `files` are the tables' short names."""
    ids, conditions = _ids_and_conditions_of(tables, files)
    visits = []
    for table, own_id, condition in zip(tables, ids, conditions, strict=True):
        for name in table.people:
            visit = table.visits.get(name, Visit(name, condition))
            is_unnamed = own_id and "participant" not in table
            visits.append(visit._replace(person=own_id) if is_unnamed else visit)
    spellings = spelt_alike([visit.condition for visit in visits])
    return [Visit(visit.person, name) for visit, name in zip(visits, spellings, strict=True)]


def _ids_and_conditions_of(
    tables: Sequence[TrialTable], files: Sequence[str]
) -> tuple[list[str], Sequence[str]]:
    """Return the person, if any, and the condition that each file's name gives.

    Where each file is one person's, as in `sub-01_drug`, the word that varies most is the person.
    """
    words = [re.split(r"[_ ]+", name) for name in files]
    most_people = max(len({one.person for one in t.visits.values()} or t.people) for t in tables)
    if most_people > 1 or len(set(map(len, words))) > 1:
        return [""] * len(files), files
    varying = [column for column in zip(*words, strict=True) if len(set(column)) > 1]
    if len(varying) < 2:
        return [""] * len(files), files
    ids = max(varying, key=lambda column: len(set(column)))
    varying.remove(ids)
    return list(ids), ["_".join(rest) for rest in zip(*varying, strict=True)]


def with_paired_visits(data: Dataset, tables: Sequence[TrialTable]) -> tuple[Dataset, Fact]:
    """Return the data in which one person's visits have one name, and a fact that says so."""
    recipe, visits = tables[0].recipe, data.visits
    conditions = list(dict.fromkeys(visit.condition for visit in visits))
    _refuse_too_many(recipe.within, conditions)
    if len(conditions) < 2:
        found = f"{recipe.within} is always {shown(conditions[0])}"
        if recipe.within == EACH_FILE:
            found = "there is one file"
        raise InputError(f"--within: needs two or more conditions, and {found}.")

    # An ID that has a condition twice belongs to several people, whom their files tell apart.
    reused = {visit.person for visit, count in Counter(visits).items() if count > 1}
    origins, twins = {}, {} if recipe.ids == "different" else _respelled_people(visits)
    for name, visit in zip(data.people, visits, strict=True):
        visit = visit._replace(person=twins.get(visit.person, visit.person))
        origin = data.origins[name]._replace(id=visit.person, visit=visit)
        if origin.file and (visit.person in reused or recipe.ids == "different"):
            origin = origin._replace(visit=visit._replace(person=f"{origin.id} ({origin.file})"))
        origins[name] = origin

    counts = Counter(visit.condition for visit in visits)
    sizes = listed(f"{name} ({counted(n, 'person', 'people')})" for name, n in counts.items())
    text = f"{sizes}. Learning starts afresh with each change of condition"
    carries_on = tables[0].settings.get("restart") == "never"
    if carries_on:
        text = f"{sizes}. Learning carries on within a condition, but not from one to another"
    if twins:
        pairs = (f"{shown(first)} and {shown(twin)}" for twin, first in twins.items())
        text += f". IDs that are spelt in two ways were paired: {listed(pairs, 3)}"
    return replace(data, origins=origins), Fact("Conditions", text, carries_on or bool(twins))


def _respelled_people(visits: Sequence[Visit]) -> dict[str, str]:
    """Return each ID that is an earlier one but for case, spaces or leading zeros, with that one.

    A spreadsheet makes such changes. If the IDs share a condition, they are different people.
    """
    alike: dict[str, list[Visit]] = {}
    for visit in visits:
        plain = re.sub(r"\s|(?<!\d)0+(?=\d)", "", visit.person.casefold())
        alike.setdefault(plain, []).append(visit)
    return {
        visit.person: own[0].person
        for own in alike.values()
        if len({one.condition for one in own}) == len(own)
        for visit in own
        if visit.person != own[0].person
    }


# Groups that --by compares may be conditions that the same people did.


def _same_people(column: str) -> Answer:
    return answer(
        "they are the same people, to be compared with themselves", Option("within", column)
    )


def ask_about_shared_ids(data: Dataset, column: str, groups: Sequence[str]) -> None:
    """Ask whether an ID that is in several files, and in several of the groups, is one person."""
    if data.ids_are_reused or data.visits:
        return
    groups_by_id: dict[str, dict[str, None]] = {}
    for name, group in zip(data.people, groups, strict=True):
        if group:
            groups_by_id.setdefault(data.origins[name].id, {})[group] = None
    if shared := [own_id for own_id, found in groups_by_id.items() if len(found) > 1]:
        raise Question(
            "",
            f"--by {column} compares different people, but the same IDs are in "
            f"{' and '.join(groups_by_id[shared[0]])}: {listed(shared)}.",
            [_same_people(column), answer("they are different people", DIFFERENT_PEOPLE)],
        ).as_error()


def ask_about_changing_column(data: Dataset, column: str) -> None:
    """Ask about a column of groups in which some ID has several, as it would have conditions."""
    if data.visits or data.file_rows is None or data.places_in_files is None:
        return
    traits = {spelling(heading) for origin in data.origins.values() for heading in origin.traits}
    if column == EACH_FILE and data.file_rows.file_names:
        values = data.file_rows.files(data.places_in_files)  # --ids same may have joined them
    elif spelling(column) in traits:
        return
    else:
        columns = {spelling(name): one for name, one in data.file_rows.columns.items()}
        if spelling(column) not in columns:
            return
        values = columns[spelling(column)][data.places_in_files]
    changes = run_begins(values)
    changes[data.starts[:-1]] = False
    if changes.any() and len(set(values[run_begins(values)].tolist())) <= MAX_CONDITIONS:
        person = int(np.searchsorted(data.starts, changes.argmax(), side="right")) - 1
        raise groups_or_conditions(column, f"participant {shown(data.people[person])}").as_error()


def groups_or_conditions(column: str, who: str = "one ID") -> Question:
    """Return the question about a column that --by names, and that changes within an ID."""
    different = reused_ids_answer(column)
    if column == EACH_FILE:
        different = answer("they are different people", DIFFERENT_PEOPLE)
    problem = f"--by {column} compares different people, but {who} has more than one {column}."
    return Question("", problem, [_same_people(column), different])
