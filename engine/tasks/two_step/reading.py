"""This module reads the deterministic two-step task's data.

It takes the project's own columns, and those of Smid et al. (2022) and Kool et al. (2016) as they
were published. Options are two-valued, so `a ^ b` is used to swap `a` wherever `b` is 1.
"""

import re

import numpy as np

from reward_lab.engine.core.errors import counted, listed
from reward_lab.engine.core.findings import contradiction
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.cells import as_code
from reward_lab.engine.data.codes import decode_options, decode_pairs, usual_first_code
from reward_lab.engine.data.columns import REWARD, TOTAL, Column, words_of
from reward_lab.engine.data.misses import missed_trials
from reward_lab.engine.data.questions import NONE, Answer, Option, answer, column
from reward_lab.engine.data.rewards import PAYOUT_TOLERANCE, decode_rewards, note_suspect_rewards
from reward_lab.engine.data.table import Fields, TrialTable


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
    Column("stimuli_first", _side_headings("left", 1), options=4,
           about="the option on the left"),
    Column("stimuli_second", _side_headings("right", 2), options=4,
           about="the option on the right"),
    Column("action", ("choice", "choice1"), required=True, options=4, generated=True,
           unless=("position",), about="the option chosen",
           hints="choice chose act resp ship rocket pick select key"),
    Column("s2", ("state2",), required=True, options=2, generated=True,
           about="the state reached", hints="planet state second 2 dest reach arriv colo end",
           otherwise="both starts' first options lead to one state, and their second to the other"),
    REWARD._replace(aliases=("points",)),
    TOTAL,
    Column("position", options=2, stands_in=True, about="the side pressed"),
    Column("observed", options=4),
    Column("reward_0", ("rews_1",)),
    Column("reward_1", ("rews_2",)),
    Column("rt1"),
    Column("rt2"),
)  # fmt: skip
_SHIP_COLUMNS = ("action", "stimuli_first", "stimuli_second", "observed")
_SIDE_WORDS = re.compile(r"side|position|pos|key|keys|button|hand|location|resp|response")
_SIDE_CODES = ({"left", "right"}, {"l", "r"}, {"arrowleft", "arrowright"})
_NOT_SIDES = {"prev", "previous", "last", "best", "correct", "optimal"}
_SAMPLE_ROWS = 5000


def decode(table: TrialTable, rows: Fields) -> None:
    """Fill the rows from the table, with actions renumbered so that action 0 leads to state 1."""
    timeouts = {
        f"{table.heading(name)} is −1": table[name] == -1
        for name in ("rt1", "rt2")
        if name in table
    }
    choice = "action" if "action" in table else "position"
    missed = missed_trials(table, (choice, "s2"), ("reward",), timeouts)
    answered = ~missed
    usual = usual_first_code(table, ("s1", "s2", "action"), answered)
    start = decode_options(table, "s1", 2, answered, usual)
    rows["missed"], rows["s1"] = missed, start
    if "stimuli_first" in table and "stimuli_second" in table:
        table.drop("stimuli_second")
    ships = {
        name: decode_pairs(table, name, start, answered, usual, "start", coded_like=_SHIP_COLUMNS)
        for name in _SHIP_COLUMNS
        if name in table
    }
    left = 1 - ships["stimuli_second"] if "stimuli_second" in ships else ships.get("stimuli_first")
    position, state = (
        decode_options(table, name, 2, answered, usual) if name in table else None
        for name in ("position", "s2")
    )
    if state is None and table.was_mentioned("s2") and "action" in ships:
        state = 1 - ships["action"]
        table.note("States", "worked out from the option chosen")
    _decode_payouts(table, rows, state, answered)
    if choice not in table or state is None:  # only the task is there, to generate choices on
        rows["stimuli_first"] = np.zeros_like(start) if left is None else left
        return

    if "action" in ships:
        action = ships["action"]
    elif left is not None and position is not None:
        action = left ^ position
    else:
        action = 1 - state
        table.note("Mapping", "the option chosen is the one that leads to the state reached")
    swap = _find_swaps(table, start, action, state, answered)
    if position is not None:
        left = position ^ action if left is None else left
        disagrees = (position != left ^ action)[answered]
        table.findings += contradiction(
            disagrees, "position", "the side that stimuli_first and action give"
        )
    elif left is None:
        _ask_about_sides(table, start, action, answered)
        table.note("Sides", "not given, so the first option is taken to be on the left")
        left = np.zeros_like(action)
    decoded = {
        "action": action ^ swap,
        "renumbered": swap,
        "s2": state,
        "stimuli_first": left ^ swap,
        "observed": ships.get("observed", action) ^ swap,
        "position": left ^ action if position is None else position,
    }
    for name, values in decoded.items():
        rows[name] = np.where(answered, values, np.int8(-1))


def _decode_payouts(table: TrialTable, rows: Fields, state: Array | None, answered: Array) -> None:
    """Fill in the reward, and what each state would have paid, which can confirm it."""
    names = [name for name in ("reward_0", "reward_1") if name in table]
    if len(names) == 1:  # reward_1 may well be the first of reward_1 and reward_2
        table.drop(names.pop())
    confirmed, table.has_payouts = None, bool(names)
    if names and state is not None and "reward" in table:
        reward = table["reward"]
        tolerance = PAYOUT_TOLERANCE * np.abs(reward[answered]).max(initial=0)
        gap = np.abs(reward - np.where(state == 0, table["reward_0"], table["reward_1"]))
        swapped_gap = np.abs(reward - np.where(state == 1, table["reward_0"], table["reward_1"]))
        nearly_all = 0.95 * answered.sum()
        if (swapped_gap <= tolerance).sum() > nearly_all > (gap <= tolerance).sum():
            names, gap = names[::-1], swapped_gap
            table.note(
                "Payouts", f"'{table.heading(names[0])}' is the first state's, as rewards show"
            )
        confirmed, disagrees = gap <= tolerance, (gap > tolerance)[answered]
        findings = contradiction(disagrees, "reward", "the payout of the state reached")
        table.findings += findings
        table.has_payouts = not any(finding.level == "problem" for finding in findings)
    if "reward" in table:
        rows["reward"] = decode_rewards(table, answered, confirmed)
    for state_number, name in enumerate(names):
        given = ~np.isnan(table[name])
        rows[f"reward_{state_number}"] = table.bounded(name, -HUGE, HUGE, given)
        if table.has_payouts:
            note_suspect_rewards(table, name, given & answered, real=rows.get("reward"))


def _ask_about_sides(table: TrialTable, start: Array, action: Array, answered: Array) -> None:
    """Ask about an unused column with two codes for each start, which is not the choice again."""
    if any(map(table.was_mentioned, ("stimuli_first", "stimuli_second", "position"))):
        return
    rows = np.flatnonzero(answered)[:_SAMPLE_ROWS]
    if len(rows) < 4:
        return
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
        return
    candidates.sort(key=lambda candidate: candidate[0])
    _, _, likeliest = candidates[0]
    answers = [
        answer(f"'{heading}' is {table.layout[name].about}", column(name, heading))
        for _, name, heading in candidates[:2]
    ]
    raise table.question(
        f"column '{likeliest}' is not used, and looks as if it holds the screen sides. "
        "Without them, a habit of pressing one side is mistaken for something else.",
        *answers,
        answer("the file has no sides", column("stimuli_first", NONE)),
        row=int(rows[0]),
    )


def _find_swaps(
    table: TrialTable, start: Array, action: Array, state: Array, answered: Array
) -> Array:
    """Return 1 on trials where the file's first option leads to the first state, and else 0.

    The model's action 0 leads to state 1, so those options must be swapped. Transitions are
    certain, so each person's own trials show their mapping, start by start.
    """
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
        _note_mappings(table, to_first, to_second)
    return swap.view(np.int8)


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


def _note_mappings(table: TrialTable, to_first: Array, to_second: Array) -> None:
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
        table.note(
            "Mapping",
            f"a start's first option leads to {words}. Actions are numbered here so that "
            "action 0 leads to state 1",
        )
