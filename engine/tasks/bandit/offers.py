"""Files in which the arms change sides, or several pairs of them take turns."""

import re

import numpy as np

from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, as_code, natural
from reward_lab.engine.data.codes import positions_in, refuse_extras, tally
from reward_lab.engine.data.columns import Column, words_of
from reward_lab.engine.data.order import counted_from_zero
from reward_lab.engine.data.questions import NONE, answer, column
from reward_lab.engine.data.table import Fields, TrialTable

MOST_SHOWN = 100  # pictures or pairs
SHORTEST_PROBLEM = 4  # trials, on average
LAYOUT = (
    Column("left", asked=True, options=2, about="the option on the left", hints="left"),
    Column("right", asked=True, options=2, about="the option on the right", hints="right"),
    Column("pair", asked=True, options=2, about="which of several problems the trial is of",
           hints="pair cue context stim cond"),
)  # fmt: skip
_AMOUNTS = re.compile(r"rew|pay|out|prob|val|mag|point|amount|mean|chos|choice|corr|resp|press|^p$")
_KEYBOARD = "qazwsxedcrfvtgbyhnujmikolp"  # from left to right


def arrange(table: TrialTable, rows: Fields) -> None:
    """Make `action` the option chosen, and each pair's trials a problem of their own."""
    answered = ~rows["missed"]
    is_export = {"nll", "missed"} <= set(table.sheet.headings)  # its columns are a learner's terms
    if not answered.any():
        return
    pairs = None
    has_sides = table.was_named("left") or table.was_named("right")
    if has_sides:
        pairs = _from_sides(table, answered)
    elif table.is_open("left") and not is_export:
        _ask_about_sides(table, answered)
    if table.was_named("pair"):
        table.refuse(answered & table.empty("pair"), "pair", "an answered trial needs one")
        pairs = _places(table, "pair", sorted(table.labels["pair"], key=natural))
    if pairs is not None:
        _by_pair(table, rows, pairs)
    elif table.is_open("pair") and not has_sides and not is_export:
        _ask_about_pairs(table, rows)


def _shown(table: TrialTable, name: str, answered: Array) -> list[tuple[str, Cells]]:
    """Unused columns that could say what was shown, by their headings and few values."""
    return [
        (heading, cells)
        for heading, cells in table.unused()
        if table.layout[name].hinted(heading)
        and not (name == "pair" and {"left", "right"} & set(words_of(heading)))
        and not any(map(_AMOUNTS.match, words_of(heading)))
        and 1 < len(np.unique(cells.values[answered])) <= MOST_SHOWN
        and not cells.empty()[answered].any()
    ]


def _ask_about_sides(table: TrialTable, answered: Array) -> None:
    lefts, rights = (_shown(table, side, answered) for side in ("left", "right"))
    for heading, cells in lefts[:1]:
        moves = cells.changes() & (np.diff(table.person) == 0)
        label, labels = cells.labelled(as_code)
        shown, found = (
            {labels[n] for n in np.unique(label[answered])},
            tally(table, "action", answered),
        )
        is_named = found.keys() <= shown and not all(map(str.isdigit, found))
        if not moves.any() or (len(shown) == 2 and (is_named or len(found) > 2)):
            return
        options = [column("left", heading), *(column("right", other) for other, _ in rights[:1])]
        raise table.ask(
            f"'{heading}' changes here, so an option does not keep to one side, and "
            f"'{table.heading('action')}' is {listed(sorted(found, key=natural))}.",
            answer("people learn about the options shown, wherever they are", *options),
            answer(f"they learn about '{table.heading('action')}' as it is", column("left", NONE)),
            row=int(np.argmax(moves)) + 1,
        )


def _from_sides(table: TrialTable, answered: Array) -> Array | None:
    """Returns each trial's pair, if there are several."""
    sides = [side for side in ("left", "right") if table.was_named(side)]
    names = sorted({name for side in sides for name in tally(table, side, answered)}, key=natural)
    shown = {}
    for side in sides:
        table.refuse(answered & table.empty(side), side, "an answered trial needs both options")
        shown[side] = _places(table, side, names)
    if len(sides) == 1:
        table.refuse(shown[sides[0]] > 1, sides[0], "with over two options, name both sides")
    left = shown["left"] if "left" in shown else 1 - shown["right"]
    right = shown.get("right", 1 - left)
    table.refuse(answered & (left == right), sides[0], "the other side shows it too")
    found = tally(table, "action", answered)
    chosen = _places(table, "action", names)
    if len(found) <= 2:
        keys = sorted(found, key=lambda key: (_KEYBOARD.find(key) * (len(key) == 1), natural(key)))
        if keys in (["right"], ["r"], ["2"]):
            keys.insert(0, "nothing")
        chosen = np.where(positions_in(table, "action", keys) == 0, left, right)
        table.note("Sides", f"{table.heading('action')} is a side, and {keys[0]} is the left")
    bad = answered & (chosen != left) & (chosen != right)
    refuse_extras(table, "action", bad, "allowed are two sides, or the options shown")
    first, second = np.minimum(left, right), np.maximum(left, right)
    if len(names) > 2:
        partner = np.zeros(len(names), int)
        partner[first[answered]], partner[second[answered]] = second[answered], first[answered]
        if (answered & ((partner[first] != second) | (partner[second] != first))).any():
            raise table.ask(
                "an option is shown with several others. The bandit reads only fixed pairs: choose "
                "the trials that have them with --where."
            )
    table.cells["action"] = np.where(answered, chosen == second, -1).astype(np.int8)
    table.labels["action"] = names if len(names) <= 2 else ["1", "2"]
    return first if len(names) > 2 else None


def _places(table: TrialTable, name: str, names: list[str]) -> Array:
    places = {text: n for n, text in enumerate(names)}
    return np.asarray(np.array([*(places.get(t, -1) for t in table.labels[name]), -1])[table[name]])


def _problems(table: TrialTable, rows: Fields) -> Array:
    """A number for each stretch of one person's learning."""
    return np.cumsum(rows["fresh"] | np.append(True, np.diff(table.person) != 0))


def _ask_about_pairs(table: TrialTable, rows: Fields) -> None:
    answered = ~rows["missed"]
    for heading, cells in _shown(table, "pair", answered):
        problem, (label, labels) = _problems(table, rows)[answered], cells.labelled(as_code)
        label = label[answered].astype(int)
        turns = (np.diff(label) != 0) & (np.diff(problem) == 0)
        pairs = problem * len(labels) + label
        count = len(np.unique(pairs))
        # A column that follows the choice is what was chosen, and not what was offered.
        is_chosen = (
            len(np.unique(pairs * len(table.labels["action"]) + table["action"][answered])) == count
        )
        is_condition = "cond" in heading.lower() and turns.sum() < count
        if (
            turns.any()
            and not (is_chosen or is_condition)
            and len(label) >= SHORTEST_PROBLEM * count
        ):
            raise table.ask(
                f"'{heading}' changes here within one person's learning. It is "
                f"{listed(sorted((labels[n] for n in np.unique(label)), key=natural))}.",
                answer("each has arms of its own, learned separately", column("pair", heading)),
                answer("the arms are the same throughout", column("pair", NONE)),
                row=int(np.flatnonzero(answered)[np.argmax(turns) + 1]),
            )


def _by_pair(table: TrialTable, rows: Fields, pair: Array) -> None:
    """Pairs share nothing, so each one's trials can be taken together, with a restart between."""
    problem = _problems(table, rows)
    order = np.lexsort((pair, problem))
    pair = pair[order]
    table.keep(order)
    rows["missed"], rows["trial"] = rows["missed"][order], counted_from_zero(table.person)
    rows["fresh"] = np.append(True, (np.diff(pair) != 0) | (np.diff(problem) != 0))
    table.note("Pairs", "each is learned separately; its trials are put together, and recounted")
    action, answered = table["action"], ~rows["missed"]
    labels = table.labels["action"]
    own = [np.unique(action[answered & (pair == n)]) for n in np.unique(pair[answered])]
    if len(own) > 1 and sum(map(len, own)) == len(np.unique(action[answered])) > 2:
        ranks = np.full(len(labels) + 1, -1, np.int8)  # each pair has codes of its own
        for codes in own:
            ranks[sorted(codes, key=lambda n: natural(labels[n]))] = np.arange(len(codes))
        table.cells["action"] = ranks[action]
        table.labels["action"] = [str(n + 1) for n in range(ranks.max() + 1)]
