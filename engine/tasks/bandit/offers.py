"""This module reads bandit files in which arms change sides, or several pairs of arms take turns.

It rearranges such a table into a plain bandit's, whose `action` is the arm that was chosen.
"""

import re

import numpy as np

from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, as_code, natural_order, run_begins
from reward_lab.engine.data.codes import count_codes, positions_in, refuse_extra_codes
from reward_lab.engine.data.columns import Column, words_of
from reward_lab.engine.data.order import place_in_run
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
# A heading with one of these words is about what was paid or chosen, and not what was shown.
_NOT_SHOWN = re.compile(
    r"rew|pay|out|prob|val|mag|point|amount|mean|chos|choice|corr|resp|press|^p$"
)
_KEYBOARD = "qazwsxedcrfvtgbyhnujmikolp"  # from left to right


def arrange(table: TrialTable, rows: Fields) -> None:
    """Make `action` the option chosen, and make each pair's trials a problem of their own."""
    answered = ~rows["missed"]
    is_export = table.sheet.is_own  # its other columns are a learner's terms
    if not answered.any():
        return
    pairs = None
    has_sides = table.was_named("left") or table.was_named("right")
    if has_sides:
        pairs = _choices_from_sides(table, answered)
    elif table.is_undecided("left") and not is_export:
        _ask_about_sides(table, answered)
    if table.was_named("pair"):
        table.refuse(answered & table.empty("pair"), "pair", "an answered trial needs one")
        pairs = _places_among(table, "pair", sorted(table.labels["pair"], key=natural_order))
    if pairs is not None:
        _group_by_pair(table, rows, pairs)
    elif table.is_undecided("pair") and not has_sides and not is_export:
        _ask_about_pairs(table, rows)


def _columns_like(table: TrialTable, name: str, answered: Array) -> list[tuple[str, Cells]]:
    """Return unused columns that could say what was shown, by their headings and few values."""
    return [
        (heading, cells)
        for heading, cells in table.unused_like(name)
        if not (name == "pair" and {"left", "right"} & set(words_of(heading)))
        and not any(map(_NOT_SHOWN.match, words_of(heading)))
        and 1 < len(np.unique(cells.values[answered])) <= MOST_SHOWN
        and not cells.empty()[answered].any()
    ]


def _ask_about_sides(table: TrialTable, answered: Array) -> None:
    """Ask about an unused column that says which option was on the left, if that changes."""
    lefts = _columns_like(table, "left", answered)
    if not lefts:
        return
    heading, cells = lefts[0]
    moves = cells.changes() & table.same_person()
    label, labels = cells.labelled(as_code)
    shown = {labels[place] for place in np.unique(label[answered])}
    chosen = count_codes(table, "action", answered)
    names_the_options = chosen.keys() <= shown and not all(map(str.isdigit, chosen))
    if not moves.any() or (len(shown) == 2 and (names_the_options or len(chosen) > 2)):
        return
    options = [column("left", heading)]
    options += [column("right", other) for other, _ in _columns_like(table, "right", answered)[:1]]
    raise table.question(
        f"'{heading}' changes here, so an option does not keep to one side, and "
        f"'{table.heading('action')}' is {listed(sorted(chosen, key=natural_order))}.",
        answer("people learn about the options shown, wherever they are", *options),
        answer(f"they learn about '{table.heading('action')}' as it is", column("left", NONE)),
        row=int(np.argmax(moves)) + 1,
    )


def _choices_from_sides(table: TrialTable, answered: Array) -> Array | None:
    """Make `action` one of the two options shown. Return each trial's pair if there are several."""
    sides = [side for side in ("left", "right") if table.was_named(side)]
    names = sorted(
        {name for side in sides for name in count_codes(table, side, answered)}, key=natural_order
    )
    shown = {}
    for side in sides:
        table.refuse(answered & table.empty(side), side, "an answered trial needs both options")
        shown[side] = _places_among(table, side, names)
    if len(sides) == 1:
        table.refuse(shown[sides[0]] > 1, sides[0], "with over two options, name both sides")
    left = shown["left"] if "left" in shown else 1 - shown["right"]
    right = shown.get("right", 1 - left)
    table.refuse(answered & (left == right), sides[0], "the other side shows it too")

    responses = count_codes(table, "action", answered)
    chosen = _places_among(table, "action", names)
    if len(responses) <= 2:  # they are sides, or keys
        keys = sorted(responses, key=_left_to_right)
        if keys in (["right"], ["r"], ["2"]):
            keys.insert(0, "nothing")
        chosen = np.where(positions_in(table, "action", keys) == 0, left, right)
        table.note("Sides", f"{table.heading('action')} is a side, and {keys[0]} is the left")
    not_shown = answered & (chosen != left) & (chosen != right)
    refuse_extra_codes(table, "action", not_shown, "allowed are two sides, or the options shown")

    first, second = np.minimum(left, right), np.maximum(left, right)
    if len(names) > 2:
        partner = np.zeros(len(names), int)
        partner[first[answered]], partner[second[answered]] = second[answered], first[answered]
        if (answered & ((partner[first] != second) | (partner[second] != first))).any():
            raise table.question(
                "an option is shown with several others. The bandit reads only fixed pairs: choose "
                "the trials that have them with --where."
            )
    table.cells["action"] = np.where(answered, chosen == second, -1).astype(np.int8)
    table.labels["action"] = names if len(names) <= 2 else ["1", "2"]
    return first if len(names) > 2 else None


def _left_to_right(response: str) -> tuple[int, object]:
    """Return a key that sorts letters as they lie on a keyboard, and other responses as usual."""
    place = _KEYBOARD.find(response) if len(response) == 1 else 0
    return place, natural_order(response)


def _places_among(table: TrialTable, name: str, names: list[str]) -> Array:
    """Return each cell's place among the names, or −1. There may be too many for a single byte."""
    places = {text: place for place, text in enumerate(names)}
    by_label = np.array([*(places.get(label, -1) for label in table.labels[name]), -1])
    return np.asarray(by_label[table[name]])


def _problem_numbers(table: TrialTable, rows: Fields) -> Array:
    """Return a number for each stretch of one person's learning."""
    return np.cumsum(rows["fresh"] | run_begins(table.person))


def _ask_about_pairs(table: TrialTable, rows: Fields) -> None:
    """Ask about an unused column whose values take turns, as several problems would."""
    answered = ~rows["missed"]
    for heading, cells in _columns_like(table, "pair", answered):
        problem = _problem_numbers(table, rows)[answered]
        label, labels = cells.labelled(as_code)
        label = label[answered].astype(int)
        turns = (np.diff(label) != 0) & (np.diff(problem) == 0)
        pair = problem * len(labels) + label
        pairs = len(np.unique(pair))
        # A column that follows the choice is what was chosen, and not what was offered.
        with_choices = pair * len(table.labels["action"]) + table["action"][answered]
        is_the_choice = len(np.unique(with_choices)) == pairs
        is_a_condition = "cond" in heading.lower() and turns.sum() < pairs
        are_long_enough = len(label) >= SHORTEST_PROBLEM * pairs
        if turns.any() and are_long_enough and not (is_the_choice or is_a_condition):
            values = sorted((labels[place] for place in np.unique(label)), key=natural_order)
            raise table.question(
                f"'{heading}' changes here within one person's learning. It is {listed(values)}.",
                answer("each has arms of its own, learned separately", column("pair", heading)),
                answer("the arms are the same throughout", column("pair", NONE)),
                row=int(np.flatnonzero(answered)[np.argmax(turns) + 1]),
            )


def _group_by_pair(table: TrialTable, rows: Fields, pair: Array) -> None:
    """Put each pair's trials together, with a restart between, since pairs share nothing."""
    problem = _problem_numbers(table, rows)
    order = np.lexsort((pair, problem))
    pair = pair[order]
    table.keep(order)
    rows["missed"], rows["trial"] = rows["missed"][order], place_in_run(table.person)
    rows["fresh"] = run_begins(pair) | run_begins(problem)
    table.note("Pairs", "each is learned separately; its trials are put together, and recounted")

    action, labels, answered = table["action"], table.labels["action"], ~rows["missed"]
    by_pair = [np.unique(action[answered & (pair == one)]) for one in np.unique(pair[answered])]
    share_no_codes = sum(map(len, by_pair)) == len(np.unique(action[answered])) > 2
    if len(by_pair) > 1 and share_no_codes:  # then each pair's codes are numbered from 1
        ranks = np.full(len(labels) + 1, -1, np.int8)
        for codes in by_pair:
            in_order = sorted(codes, key=lambda place: natural_order(labels[place]))
            ranks[in_order] = np.arange(len(codes))
        table.cells["action"] = ranks[action]
        table.labels["action"] = [str(rank + 1) for rank in range(ranks.max() + 1)]
