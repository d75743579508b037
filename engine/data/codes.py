"""From a file's codes or names for states and choices to the model's 0, 1, …"""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from reward_lab.engine.core.errors import listed, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import looked_up, natural
from reward_lab.engine.data.questions import NONE, OWN, Answer, Option, answer
from reward_lab.engine.data.table import TrialTable

# What labs write for a trial with no answer.
MISS_LIKE = re.compile(
    r"-?9+8?|-?8{2,}|-?7{2,}|miss(ed|ing)?|time.?d?.?out|no.?resp(onse)?|too.?(slow|late)|nr"
)
MOST_CODES = 16
ENOUGH_FOR_EACH = 5  # trials for each code, to take it that someone has no others


def tally(table: TrialTable, name: str, rows: Array) -> Counter[str]:
    labels = table.labels[name]
    if len(labels) <= 10:
        counts = [np.count_nonzero((table[name] == n) & rows) for n in range(len(labels))]
    else:
        counts = np.bincount(table[name][rows] + 1, minlength=len(labels) + 1)[1:].tolist()
    return +Counter(dict(zip(labels, counts, strict=True)))


def _codings(table: TrialTable, name: str) -> tuple[Array, Array]:
    """The sets of codes that people use, a row for each, and which set is each person's."""
    labels = table.labels[name]
    used = np.column_stack([table.per_person(table[name] == n) > 0 for n in range(len(labels))])
    is_signed = (used[:, [label not in ("-1", "1") for label in labels]].sum(axis=1) == 0)[:, None]
    used &= is_signed | [label != "-1" for label in labels]  # elsewhere −1 is a miss
    sets, own = np.unique(used, axis=0, return_inverse=True)
    # Someone who never tried an option has the fullest set that holds theirs.
    fullest = [np.argmax((sets >= one).all(axis=1) * sets.sum(axis=1)) for one in sets]
    kept, place = np.unique(fullest, return_inverse=True)
    return sets[kept], place[own.ravel()]


def as_own_codes(table: TrialTable, name: str) -> None:
    """Number each person's codes from 1, in sorted order."""
    labels = table.labels[name]
    if not 0 < len(labels) <= MOST_CODES:
        return
    sets, own = _codings(table, name)
    order = np.array(sorted(range(len(labels)), key=lambda n: natural(labels[n])))
    ranks = np.full((len(sets), len(labels) + 1), -1, np.int8)
    ranks[:, order] = np.where(sets[:, order], sets[:, order].cumsum(axis=1) - 1, -1)
    table.cells[name] = ranks[own[table.person], table[name]]
    table.labels[name] = counted_from(1, int(sets.sum(axis=1).max()))
    table.note("Coding", f"each person's codes in {table.heading(name)} in sorted order")


def own_codes(name: str) -> Answer:
    meaning = "each person's codes, in sorted order, are the same options"
    return answer(meaning, Option("code", OWN, name))


def ask_if_own_codes(table: TrialTable, name: str, rows: Array, *otherwise: Answer) -> None:
    """People may have had different keys for the same options. Then nobody uses every code."""
    labels = table.labels[name]
    if name in table.guide.codes or not 0 < len(labels) <= MOST_CODES or len(table.people) < 2:
        return
    sets, own = _codings(table, name)
    sizes = sets.sum(axis=1)
    trials = np.bincount(own, table.per_person(rows))
    if len(sets) > 1 and (sizes == sizes[0]).all() and (trials >= ENOUGH_FOR_EACH * sizes).all():
        other = int(np.argmax(own != own[0]))
        first, second = (
            "/".join(sorted(np.array(labels)[sets[own[n]]].tolist(), key=natural))
            for n in (0, other)
        )
        raise table.ask(
            f"'{table.heading(name)}' is coded {second} for participant "
            f"{shown(table.people[other])}, and {first} for {shown(table.people[0])}.",
            own_codes(name),
            *otherwise,
            row=table.first(table.person == other),
        )


def counted_from(first: int, options: int) -> list[str]:
    return [str(code) for code in range(first, first + options)]


def usual_first(table: TrialTable, names: Sequence[str], rows: Array) -> int:
    """What a column of nothing but 1s counts from: the same as its neighbours."""
    seen = {code for name in names if name in table for code in tally(table, name, rows)}
    return int("2" in seen and "0" not in seen)


def codes(
    table: TrialTable,
    name: str,
    options: int,
    rows: Array,
    usual: int = 0,
    like: Sequence[str] = (),
) -> Array:
    """A column of options, counted from 0. Only `rows` must be valid; others may be −1.

    The columns in `like` are written in the same codes, and may show some that this one does not.
    """
    own = tally(table, name, rows)
    found = own.copy()
    for other in like:
        more = tally(table, other, rows) if other in table and other != name else Counter()
        if len(found.keys() | more.keys()) <= options:
            found += more
    order = _order(table, name, options, rows, found, usual)
    positions = positions_in(table, name, order)
    refuse_extras(
        table, name, rows & (positions < 0), f"this column is coded {spelt(order)}", order
    )
    table.note("Coding", f"{table.heading(name)} {spelt(order)}")
    return positions


def positions_in(table: TrialTable, name: str, order: Sequence[str]) -> Array:
    places = [order.index(label) if label in order else -1 for label in table.labels[name]]
    return looked_up([*places, -1], table[name]).astype(np.int8, copy=False)


def spelt(order: Sequence[str]) -> str:
    if len(order) > 1 and any(list(order) == counted_from(n, len(order)) for n in range(4)):
        return f"{order[0]}–{order[-1]}"
    return f"{'/'.join(order)} in that order" if len(order) > 1 else f"always {''.join(order)}"


def _order(
    table: TrialTable, name: str, options: int, rows: Array, found: Counter[str], usual: int
) -> list[str]:
    usuals = [counted_from(first, options) for first in (usual, 1 - usual)]
    for order in usuals:
        if found.keys() <= set(order):
            return order
    suspects = [code for code in found if MISS_LIKE.fullmatch(code)]
    if len(found) <= options:
        if len(suspects) < len(found):
            ask_if_misses(table, name, rows, suspects)
        return sorted(found, key=natural)
    if found.keys() == set(counted_from(0, options + 1)) and is_unpaid(table, name, "0", rows):
        return counted_from(1, options)
    likeliest = sorted(found, key=lambda code: (code in suspects, -found[code]))[:options]
    orders = [counted_from(1, options), counted_from(0, options), sorted(likeliest, key=natural)]
    return max(orders, key=lambda order: sum(found[c] for c in order if c not in suspects))


def ask_if_misses(table: TrialTable, name: str, rows: Array, suspects: Sequence[str]) -> None:
    """These codes could be options, or could mark missed trials."""
    if suspects and not table.is_literal(name):
        table.refuse(
            rows & (positions_in(table, name, suspects) >= 0),
            name,
            "that often marks a missed trial",
            table.a_miss(name, *suspects),
            answer("it is one of the options", Option("missing", NONE, name)),
        )


def is_unpaid(table: TrialTable, name: str, code: str, rows: Array) -> bool:
    """Whether trials with this code all pay the same, and no more than 0, as missed ones do."""
    if "reward" not in table:
        return False
    paid = table["reward"][rows & (table[name] == table.labels[name].index(code))]
    return len(paid) > 0 and paid.min() == paid.max() <= 0


def refuse_extras(
    table: TrialTable, name: str, bad: Array, allowed: str, order: Sequence[str] = ()
) -> None:
    """Refuse codes that are not among the options. One or two of them may mark misses."""
    if not bad.any():
        return
    ask_if_own_codes(table, name, ~table.empty(name))
    extras = sorted(tally(table, name, bad), key=natural)
    answers: list[Answer] = []
    if 0 < len(extras) <= 2 and not (tally(table, name, ~bad).keys() & extras):
        miss = table.a_miss(name, *extras)
        twins = [  # a second choice that is coded alike, and can be missed by itself
            Option("missing", code, other)
            for other, wanted in table.layout.items()
            if wanted.options and wanted.required and other != name and other in table
            if set(table.labels[other]) == set(table.labels[name])
            for code in extras
            if code in tally(table, other, ~bad) and len(order) == table.layout[name].options
        ]
        answers.append(miss._replace(options=(*miss.options, *twins)))
    elif extras:
        allowed += f", and it also holds {listed(extras, 6)}"
    table.refuse(bad, name, allowed, *answers)


def paired(
    table: TrialTable,
    name: str,
    group: Array,
    rows: Array,
    usual: int,
    noun: str,
    like: Sequence[str] = (),
) -> Array:
    """Which of two options was meant, where each of two groups may have its own pair of codes."""
    found = [tally(table, name, rows & (group == n)) for n in (0, 1)]
    everywhere = found[0] + found[1]
    if any(everywhere.keys() <= set(counted_from(first, 2)) for first in (0, 1)):
        return codes(table, name, 2, rows, usual)
    for other in like:
        names = set(table.labels[other]) if other in table and other != name else set()
        if len(names) > 2 and any(not code.isdigit() for code in names & everywhere.keys()):
            found = [found[n] + tally(table, other, rows & (group == n)) for n in (0, 1)]
    everywhere = found[0] + found[1]
    commonest = [sorted((code for code, _ in f.most_common(2)), key=natural) for f in found]
    shared = [code for code, _ in everywhere.most_common(2)]
    readings = [
        *([counted_from(n, 2), counted_from(n + 2, 2)] for n in (1, 0)),
        *([counted_from(n + 2, 2), counted_from(n, 2)] for n in (1, 0)),
        [shared, shared],
        *([commonest] if not set(commonest[0]) & set(commonest[1]) else []),
    ]

    def explained(pairs: list[list[str]]) -> tuple[int, bool]:
        total = sum(found[n][code] for n in (0, 1) for code in pairs[n])
        return total, total == everywhere.total() or pairs[0] == pairs[1]

    pairs = max(readings, key=explained)
    if pairs[0] == pairs[1]:
        return codes(table, name, 2, rows, usual, like)
    first, second = (positions_in(table, name, pair) for pair in pairs)
    positions = np.where(group == 0, first, second)
    offers = [spelt(pair).removesuffix(" in that order") for pair in pairs]
    allowed = f"the first {noun} offers {offers[0]}, and the second {offers[1]}"
    refuse_extras(table, name, rows & (positions < 0), allowed)
    table.note("Coding", f"{table.heading(name)} {' and '.join(offers)} (two per {noun})")
    return positions
