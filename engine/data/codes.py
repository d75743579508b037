"""This module turns a file's codes for states and choices into the model's 0, 1, and so on.

Codes may count from 0 or from 1, or be any numbers or names. A list of codes in the order of the
model's numbers is called a coding.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import CODING
from reward_lab.engine.core.errors import listed, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import as_code, look_up, natural_order
from reward_lab.engine.data.columns import Column
from reward_lab.engine.data.misses import MISS_LIKE, never_pays
from reward_lab.engine.data.questions import Answer, Question, answer, miss_answer
from reward_lab.engine.data.recipe import OWN, Option, setting
from reward_lab.engine.data.table import TrialTable

MOST_CODES = 16  # With more than this in a column, people's own codings are not looked for.
TRIALS_FOR_EACH_CODE = 5  # With this many, someone is taken to have no further codes.
FROM_0, FROM_1, BY_LABEL = "counts from 0", "counts from 1", "holds the task's labels"


class Coded(NamedTuple):
    """A column counted from 0, and words for how the file had it."""

    positions: Array  # −1 for a cell that is not in the coding
    words: str


def count_codes(table: TrialTable, name: str, rows: Array) -> Counter[str]:
    """Return how often each code of a column occurs on these rows, without those that never do."""
    labels = table.labels[name]
    if len(labels) <= 10:  # for a few codes, this is faster than bincount
        counts = [np.count_nonzero((table[name] == place) & rows) for place in range(len(labels))]
    else:
        counts = np.bincount(table[name][rows] + 1, minlength=len(labels) + 1)[1:].tolist()
    return Counter({label: count for label, count in zip(labels, counts, strict=True) if count})


def counted_from(first: int, options: int) -> list[str]:
    """Return the coding that counts this many options from `first`."""
    return [str(code) for code in range(first, first + options)]


def describe_coding(coding: Sequence[str]) -> str:
    """Return a coding in words, such as "1–3" or "left/right in that order"."""
    if len(coding) < 2:
        return f"always {''.join(coding)}"
    if any(list(coding) == counted_from(first, len(coding)) for first in range(4)):
        return f"{coding[0]}–{coding[-1]}"
    return f"{'/'.join(coding)} in that order"


def positions_in(table: TrialTable, name: str, coding: Sequence[str]) -> Array:
    """Return each cell's position in a coding, or −1 if it is not there."""
    places = [coding.index(label) if label in coding else -1 for label in table.labels[name]]
    return look_up([*places, -1], table[name]).astype(np.int8, copy=False)


def decode_options(
    table: TrialTable, wanted: Column, options: int, rows: Array, usual_first: int
) -> Coded:
    """Return a column of this many options. Only `rows` must be valid."""
    name = wanted.name
    found = count_codes(table, name, rows)
    for other in wanted.coded_like:
        if other in table and other != name:
            more = count_codes(table, other, rows)
            if len(found.keys() | more.keys()) <= options:
                found += more
    if name in table.sheet.computed:  # a formula's values stand as they are
        coding = counted_from(0, options)
    else:
        coding = likeliest_coding(table, name, options, rows, found, usual_first)
    positions, words = positions_in(table, name, coding), describe_coding(coding)
    refuse_extra_codes(table, name, rows, positions < 0, f"this column is coded {words}", coding)
    return Coded(positions, words)


def likeliest_coding(
    table: TrialTable, name: str, options: int, rows: Array, found: Counter[str], usual_first: int
) -> list[str]:
    """Return the coding of these codes. If there are too many, it is the one that explains most."""
    for first in usual_first, 1 - usual_first:
        if found.keys() <= set(counted_from(first, options)):
            return counted_from(first, options)
    if len(found) <= options:
        return sorted(found, key=natural_order)
    has_one_more = found.keys() == set(counted_from(0, options + 1))
    if has_one_more and never_pays(table, rows & table.holding(name, "0")):
        return counted_from(1, options)
    suspects = [code for code in found if MISS_LIKE.fullmatch(code)]
    commonest = sorted(found, key=lambda code: (code in suspects, -found[code]))[:options]
    codings = [
        counted_from(1, options),
        counted_from(0, options),
        sorted(commonest, key=natural_order),
    ]
    return max(
        codings, key=lambda coding: sum(found[code] for code in coding if code not in suspects)
    )


def decode_pairs(
    table: TrialTable, wanted: Column, state: Array, rows: Array, usual_first: int
) -> Coded:
    """Return which of two options was meant, where each of two states may have its own two codes.

    For example, ships 1 and 2 may leave from the first start, and ships 3 and 4 from the second.
    """

    def counts_by_state(column: str) -> list[Counter[str]]:
        return [count_codes(table, column, rows & (state == number)) for number in (0, 1)]

    name = wanted.name
    found = counts_by_state(name)
    own_codes = (found[0] + found[1]).keys()
    if own_codes <= {"0", "1"} or own_codes <= {"1", "2"}:
        return decode_options(table, wanted._replace(coded_like=()), 2, rows, usual_first)
    for other in wanted.coded_like:
        labels = set(table.labels[other]) if other in table and other != name else set()
        if len(labels) > 2 and any(not code.isdigit() for code in labels & own_codes):
            found = [own + more for own, more in zip(found, counts_by_state(other), strict=True)]
    first, second = _likeliest_pairs(*found)
    if first == second:
        return decode_options(table, wanted, 2, rows, usual_first)
    positions = np.where(
        state == 0, positions_in(table, name, first), positions_in(table, name, second)
    )
    offers = [describe_coding(pair).removesuffix(" in that order") for pair in (first, second)]
    allowed = f"the first state offers {offers[0]}, and the second {offers[1]}"
    refuse_extra_codes(table, name, rows, positions < 0, allowed)
    return Coded(positions, f"{' and '.join(offers)} (two per state)")


def _likeliest_pairs(
    in_first: Counter[str], in_second: Counter[str]
) -> tuple[list[str], list[str]]:
    """Return the codings of the two states that explain the most trials."""
    everywhere = in_first + in_second
    shared = [code for code, _ in everywhere.most_common(2)]
    candidates = [
        (["1", "2"], ["3", "4"]),
        (["0", "1"], ["2", "3"]),
        (["3", "4"], ["1", "2"]),
        (["2", "3"], ["0", "1"]),
        (shared, shared),
    ]
    first, second = (
        sorted((code for code, _ in counts.most_common(2)), key=natural_order)
        for counts in (in_first, in_second)
    )
    if not set(first) & set(second):
        candidates.append((first, second))

    def merit(pairs: tuple[list[str], list[str]]) -> tuple[int, bool]:
        first, second = pairs
        explained = sum(in_first[code] for code in first) + sum(in_second[code] for code in second)
        return explained, explained == everywhere.total() or first == second

    return max(candidates, key=merit)


def label_codings(table: TrialTable, wanted: Column, found: Counter[str]) -> dict[str, list[str]]:
    """Return the codings that a column may have, if the task gives its labels."""
    name, count = wanted.name, len(wanted.labels)
    codings = {FROM_0: counted_from(0, count)}
    if not (table.sheet.is_own or name in table.sheet.computed or name in table.recipe.codes):
        codings[FROM_1] = counted_from(1, count)
    if len(codings) > 1 or not found.keys() <= set(codings[FROM_0]):
        codings[BY_LABEL] = list(map(as_code, wanted.labels))
    return codings


def decode_labels(table: TrialTable, wanted: Column, rows: Array) -> Coded:
    """Return a column whose values the task lists, and so counts."""
    name, labels = wanted.name, wanted.labels
    table.refuse(rows & table.empty(name), name, "an answered trial needs one")
    found = count_codes(table, name, rows)
    codings = label_codings(table, wanted, found)
    how = max(codings, key=lambda how: sum(found[code] for code in codings[how]))
    places = {code: place for place, code in enumerate(codings[how])}
    codes = look_up([*(places.get(code, -1) for code in table.labels[name]), -1], table[name])
    allowed = f"allowed are the numbers 0 to {len(labels) - 1}"
    if list(map(as_code, labels)) != codings[FROM_0]:
        allowed = f"allowed are {listed(labels, 8)}, or the numbers 0 to {len(labels) - 1}"
    if FROM_1 in codings:
        allowed += f", or 1 to {len(labels)}"
    refuse_extra_codes(table, name, rows, codes < 0, allowed)
    return Coded(codes, "" if name in table.sheet.computed else how)


def refuse_extra_codes(
    table: TrialTable,
    name: str,
    rows: Array,
    is_extra: Array,
    allowed: str,
    coding: Sequence[str] = (),
) -> None:
    """Refuse codes that are not among the options. One or two of them may mark misses."""
    bad = rows & is_extra
    if not bad.any():
        return
    if question := personal_codes_question(table, name, ~table.empty(name)):
        raise question.as_error()
    extras = sorted(count_codes(table, name, bad), key=natural_order)
    answers: list[Answer] = []
    if 0 < len(extras) <= 2 and not (count_codes(table, name, rows & ~bad).keys() & extras):
        miss = miss_answer(name, *extras)
        options = list(miss.options)
        if len(coding) == table.layout[name].options:
            for other in _choices_coded_alike(table, name):  # each can be missed by itself
                elsewhere = count_codes(table, other, ~bad)
                options += [Option("missing", code, other) for code in extras if code in elsewhere]
        answers.append(answer(miss.meaning, *options))
    elif extras:
        allowed += f", and it also holds {listed(extras, 6)}"
    count = len(count_codes(table, name, rows))
    if name == "action" and "actions" in table.settings and coding and count <= MOST_CODES // 2:
        are_real = not (never_pays(table, bad) or any(map(MISS_LIKE.fullmatch, extras)))
        more = answer(f"there are {count} actions", setting("actions", count))
        answers.insert(0 if are_real else len(answers), more)
    table.refuse(bad, name, allowed, *answers)


def _choices_coded_alike(table: TrialTable, name: str) -> list[str]:
    return [
        other
        for other, wanted in table.layout.items()
        if wanted.options and wanted.required and other != name and other in table
        if set(table.labels[other]) == set(table.labels[name])
    ]


def _personal_codings(table: TrialTable, name: str) -> tuple[Array, Array]:
    """Return the sets of codes that people use, as [set, label], and which set is each person's."""
    labels = table.labels[name]
    uses = np.column_stack(
        [table.count_per_person(table[name] == place) > 0 for place in range(len(labels))]
    )
    if "-1" in labels:  # it is an option beside +1 alone, and a miss beside any other code
        uses_others = uses[:, [label not in ("-1", "1") for label in labels]].any(axis=1)
        uses[uses_others, labels.index("-1")] = False
    sets, set_of_person = np.unique(uses, axis=0, return_inverse=True)
    # Someone who never tried an option has the fullest set that holds theirs.
    sizes = sets.sum(axis=1)
    fullest = [np.argmax(np.where((sets >= one).all(axis=1), sizes, 0)) for one in sets]
    kept, new_place = np.unique(fullest, return_inverse=True)
    return sets[kept], new_place[set_of_person.ravel()]


def with_personal_codes(table: TrialTable) -> TrialTable:
    """Number each person's codes from 1, in sorted order, in the columns that the recipe names."""
    for name, codings in table.recipe.codes.items():
        labels = table.labels.get(name, [])
        if OWN not in codings or not 0 < len(labels) <= MOST_CODES:
            continue
        sets, set_of_person = _personal_codings(table, name)
        order = np.array([labels.index(code) for code in sorted(labels, key=natural_order)])
        ranks = np.full((len(sets), len(labels) + 1), -1, np.int8)  # the last is for an empty cell
        ranks[:, order] = np.where(sets[:, order], sets[:, order].cumsum(axis=1) - 1, -1)
        values = ranks[set_of_person[table.person], table[name]]
        table = table.with_column(name, values, counted_from(1, int(sets.sum(axis=1).max())))
        table = table.noting(
            CODING, f"each person's codes in {table.heading(name)} in sorted order"
        )
    return table


def own_codes_answer(name: str) -> Answer:
    meaning = "each person's codes, in sorted order, are the same options"
    return answer(meaning, Option("code", OWN, name))


def personal_codes_question(
    table: TrialTable, name: str, rows: Array, *otherwise: Answer
) -> Question | None:
    """Ask whether people had different keys for the same options, if nobody uses every code."""
    labels = table.labels[name]
    if name in table.recipe.codes or len(table.people) < 2 or not 0 < len(labels) <= MOST_CODES:
        return None
    sets, set_of_person = _personal_codings(table, name)
    sizes = sets.sum(axis=1)
    trials = np.bincount(set_of_person, table.count_per_person(rows))
    if len(sets) < 2 or np.ptp(sizes) > 0 or (trials < TRIALS_FOR_EACH_CODE * sizes).any():
        return None

    def codes_of(person: int) -> str:
        codes = np.array(labels)[sets[set_of_person[person]]].tolist()
        return "/".join(sorted(codes, key=natural_order))

    other = int(np.argmax(set_of_person != set_of_person[0]))
    return table.question(
        f"'{table.heading(name)}' is coded {codes_of(other)} for participant "
        f"{shown(table.people[other])}, and {codes_of(0)} for {shown(table.people[0])}.",
        own_codes_answer(name),
        *otherwise,
        row=table.first_in_file(table.person == other),
    )
