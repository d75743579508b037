"""This module reads the deterministic two-step task's data.

It takes the project's own columns, and those of Smid et al. (2022) and Kool et al. (2016) as they
were published. Options are two-valued, so `a ^ b` is used to swap `a` wherever `b` is 1.
"""

import re
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.errors import counted, listed
from reward_lab.engine.core.findings import contradiction
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.cells import as_code
from reward_lab.engine.data.columns import REWARD, TOTAL, Column, words_of
from reward_lab.engine.data.context import TaskRules
from reward_lab.engine.data.questions import Answer, Question, answer
from reward_lab.engine.data.recipe import NONE, Option, column
from reward_lab.engine.data.rewards import PAYOUT_TOLERANCE
from reward_lab.engine.data.table import TrialTable

_SHIP_COLUMNS = ("action", "stimuli_first", "stimuli_second", "observed")
_SHIP = Column("", options=4, within="s1", coded_like=_SHIP_COLUMNS)


def _minus_one(times: Array) -> tuple[str, Array]:
    return "−1", times == -1


def _side_headings(side: str, number: int) -> tuple[str, ...]:
    nouns = ("stimuli", "stim", "stimulus", "ship", "rocket", "option")
    return (
        *(f"{noun}_{side}" for noun in nouns),
        *(f"{side}_{noun}" for noun in nouns),
        f"stimuli_{number}",
    )


LAYOUT = (
    Column("s1", ("state1", "start_state", "start"), required=True, options=2, given=True,
           about="the starting state", hints="start state first 1 port earth pair"),
    _SHIP._replace(name="stimuli_first", aliases=_side_headings("left", 1),
                   about="the option on the left"),
    _SHIP._replace(name="stimuli_second", aliases=_side_headings("right", 2),
                   about="the option on the right"),
    _SHIP._replace(name="action", aliases=("choice", "choice1"), required=True, generated=True,
                   unless=("position",), about="the option chosen",
                   hints="choice chose act resp ship rocket pick select key"),
    Column("s2", ("state2",), required=True, options=2, generated=True,
           about="the state reached", hints="planet state second 2 dest reach arriv colo end",
           otherwise="both starts' first options lead to one state, and their second to the other"),
    REWARD._replace(aliases=("points",)),
    TOTAL,
    Column("position", options=2, stands_in=True, about="the side pressed"),
    _SHIP._replace(name="observed"),
    Column("reward_0", ("rews_1",), limits=(-HUGE, HUGE), may_be_empty=True),
    Column("reward_1", ("rews_2",), limits=(-HUGE, HUGE), may_be_empty=True),
    Column("rt1", timeouts=_minus_one),
    Column("rt2", timeouts=_minus_one),
)  # fmt: skip
_PAYOUTS = ("reward_0", "reward_1")
_SIDE_WORDS = re.compile(r"side|position|pos|key|keys|button|hand|location|resp|response")
_SIDE_CODES = ({"left", "right"}, {"l", "r"}, {"arrowleft", "arrowright"})
_NOT_SIDES = {"prev", "previous", "last", "best", "correct", "optimal"}
_SAMPLE_ROWS = 5000


def _without_needless_columns(table: TrialTable) -> TrialTable:
    if "stimuli_first" in table:
        table = table.without("stimuli_second")
    has_both = all(name in table for name in _PAYOUTS)
    return table if has_both else table.without(*_PAYOUTS)  # reward_1 may be the first of two


def _arranged(table: TrialTable) -> TrialTable:
    """Fill in the sides, and renumber the actions so that action 0 leads to state 1."""
    given, answered = table.fields, table.answered
    action, state, position = (given.get(name) for name in ("action", "s2", "position"))
    left = 1 - given["stimuli_second"] if "stimuli_second" in given else given.get("stimuli_first")
    if state is None and table.was_mentioned("s2") and action is not None:
        state, table = 1 - action, table.noting("States", "worked out from the option chosen")
    table = _with_payouts(table, state)
    if state is None or (action is None and position is None):  # it is only a task, to choose on
        return table.with_fields(stimuli_first=np.zeros_like(given["s1"]) if left is None else left)

    if action is None and left is not None and position is not None:
        action = left ^ position
    elif action is None:
        action = 1 - state
        table = table.noting(
            "Mapping", "the option chosen is the one that leads to the state reached"
        )
    table, swap = _with_mapping(table, action, state)
    if position is not None:
        left = position ^ action if left is None else left
        disagrees = (position != left ^ action)[answered]
        what = "the side that stimuli_first and action give"
        table = table.with_findings(contradiction(disagrees, "position", what))
    elif left is None:
        left = np.zeros_like(action)
        table = table.noting("Sides", "not given, so the first option is taken to be on the left")
    fields = {
        "action": action ^ swap,
        "renumbered": swap,
        "s2": state,
        "stimuli_first": left ^ swap,
        "observed": given.get("observed", action) ^ swap,
        "position": left ^ action if position is None else position,
    }
    return table.with_fields(
        **{name: np.where(answered, values, np.int8(-1)) for name, values in fields.items()}
    )


def _with_payouts(table: TrialTable, state: Array | None) -> TrialTable:
    """Match what each state would have paid with the rewards, which it can confirm."""
    if "reward_0" not in table:
        return table
    if state is None or "reward" not in table:
        return replace(table, payouts=_PAYOUTS)
    answered, reward = table.answered, table["reward"]
    first, second = (table.fields[name] for name in _PAYOUTS)
    tolerance = PAYOUT_TOLERANCE * np.abs(reward[answered]).max(initial=0)
    gap = np.abs(reward - np.where(state == 0, first, second))
    swapped_gap = np.abs(reward - np.where(state == 1, first, second))
    if (swapped_gap <= tolerance).sum() > 0.95 * answered.sum() > (gap <= tolerance).sum():
        text = f"'{table.heading('reward_1')}' is the first state's, as rewards show"
        table = table.with_fields(reward_0=second, reward_1=first).noting("Payouts", text)
        gap = swapped_gap
    findings = contradiction(
        (gap > tolerance)[answered], "reward", "the payout of the state reached"
    )
    agree = not any(finding.level == "problem" for finding in findings)
    table = replace(table, confirmed=gap <= tolerance, payouts=_PAYOUTS if agree else ())
    return table.with_findings(findings)


def _unused_sides(table: TrialTable) -> Question | None:
    """Ask about an unused column with two codes for each start, which is not the choice again."""
    names = "stimuli_first", "stimuli_second", "position"
    rows = np.flatnonzero(table.answered[:_SAMPLE_ROWS])
    if not all(map(table.is_undecided, names)) or "renumbered" not in table.fields or len(rows) < 4:
        return None
    start, action = table.fields["s1"], table.fields["action"] ^ table.fields["renumbered"]
    ships = {as_code(table.text("action", row)) for row in rows[:200]}
    candidates = []
    for heading, cells in table.unused():
        label, labels = cells.take(rows).labelled(as_code)
        pairs = [np.unique(label[start[rows] == number]) for number in (0, 1)]
        if label.min() < 0 or any(len(pair) != 2 for pair in pairs):
            continue
        agrees = np.equal(label == np.where(start[rows] == 0, *map(max, pairs)), action[rows])
        if agrees.all() or not agrees.any():
            continue  # it is the choice again, or the option that was not chosen
        words, codes = set(words_of(heading)), {labels[place] for place in np.unique(label)}
        if words & _NOT_SIDES:
            continue
        # The first number ranks the signs, from the strongest.
        if codes in _SIDE_CODES:
            candidates.append((0, "position", heading))
        elif words & {"left", "right"} or (len(codes) == 4 and codes >= ships):
            name = "stimuli_second" if "right" in words else "stimuli_first"
            candidates.append((1, name, heading))
        elif any(map(_SIDE_WORDS.fullmatch, words)) and "2" not in words:
            candidates.append((2, "position", heading))
        elif any(word.startswith("stim") for word in words):
            candidates.append((3, "stimuli_first", heading))
    if not candidates:
        return None
    candidates.sort(key=lambda candidate: candidate[0])
    _, _, likeliest = candidates[0]
    answers = [
        answer(f"'{heading}' is {table.layout[name].about}", column(name, heading))
        for _, name, heading in candidates[:2]
    ]
    return table.question(
        f"column '{likeliest}' is not used, and looks as if it holds the screen sides. "
        "Without them, a habit of pressing one side is mistaken for something else.",
        *answers,
        answer("the file has no sides", column("stimuli_first", NONE)),
        row=int(rows[0]),
    )


def _with_mapping(table: TrialTable, action: Array, state: Array) -> tuple[TrialTable, Array]:
    """Also return 1 on trials where the file's first option leads to the first state, and else 0.

    The model's action 0 leads to state 1, so those options must be swapped. Transitions are
    certain, so each person's own trials show their mapping, start by start.
    """
    start, answered = table.fields["s1"], table.answered
    goes_straight, sizes = action == state, np.diff(table.starts())
    swap = np.zeros(len(table), bool)
    to_first, to_second = np.zeros((2, len(table.people)), bool)
    for number in 0, 1:
        rows = answered & (start == number)
        trials = table.count_per_person(rows)
        mostly_straight = 2 * table.count_per_person(rows & goes_straight) > trials
        swap |= rows & mostly_straight.repeat(sizes)
        to_first |= mostly_straight
        to_second |= ~mostly_straight & (trials > 0)
    contrary = answered & (goes_straight != swap)
    allowed = "on this person's other trials that choice leads to the other state"
    table.refuse(contrary, "s2", allowed, *_explanations(table, contrary.sum(), answered.sum()))
    if "action" in table:
        table = _noting_mappings(table, to_first, to_second)
    return table, swap.view(np.int8)


def _explanations(table: TrialTable, contrary: int, trials: int) -> list[Answer]:
    """Return the answers that would explain this many transitions against the mapping."""
    if contrary <= max(0.1 * trials, 2):
        return []  # so few are mistakes in the file
    are_rare = answer("some transitions are rare", Option("scenario", "daw"))
    if "action" not in table or "position" in table or len(table.labels["action"]) > 3:
        return [are_rare]
    heading = table.heading("action")
    is_a_side = answer(
        f"'{heading}' is the side pressed", column("position", heading), column("action", NONE)
    )
    # About 30% of the stochastic task's transitions are rare, and a side contradicts about half.
    return [are_rare, is_a_side] if contrary < 0.35 * trials else [is_a_side, are_rare]


def _noting_mappings(table: TrialTable, to_first: Array, to_second: Array) -> TrialTable:
    """Say where the first option leads, and for whom if people differ."""
    destinations = {
        "the first state": to_first & ~to_second,
        "the second state": to_second & ~to_first,
        "a state that differs by start": to_first & to_second,
    }
    present = {words: np.flatnonzero(who) for words, who in destinations.items() if who.any()}
    for words, people in present.items():
        if len(present) > 1:
            names = listed(table.people[person] for person in people)
            words += f" for {counted(len(people), 'person', 'people')} ({names})"
        table = table.noting(
            "Mapping",
            f"a start's first option leads to {words}. Actions are numbered here so that "
            "action 0 leads to state 1",
        )
    return table


RULES = TaskRules(
    prepare=_without_needless_columns, arrange=_arranged, after_decoding=(_unused_sides,)
)
