"""Data of the deterministic task: the plain columns, and Smid's and Kool's as published."""

import re

import numpy as np

from reward_lab.engine.core.errors import counted, listed
from reward_lab.engine.core.findings import contradiction
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.cells import as_code
from reward_lab.engine.data.codes import codes, paired, usual_first
from reward_lab.engine.data.columns import REWARD, TOTAL, Column, words_of
from reward_lab.engine.data.questions import NONE, Option, answer, column
from reward_lab.engine.data.rewards import note_strays, rewards
from reward_lab.engine.data.table import Fields, TrialTable


def _shown(side: str, number: int) -> tuple[str, ...]:
    nouns = ("stimuli", "stim", "stimulus", "ship", "rocket", "option")
    return (
        *(f"{noun}_{side}" for noun in nouns),
        *(f"{side}_{noun}" for noun in nouns),
        f"stimuli_{number}",
    )


LAYOUT = (
    Column("s1", ("state1", "start_state", "start"), required=True, options=2, given=True,
           about="the starting state", hints="start state first 1 port earth pair"),
    Column("stimuli_first", _shown("left", 1), options=4, about="the option on the left"),
    Column("stimuli_second", _shown("right", 2), options=4, about="the option on the right"),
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
_SHIPS = ("action", "stimuli_first", "stimuli_second", "observed")
_SIDE_WORDS = re.compile(r"side|position|pos|key|keys|button|hand|location|resp|response")


def decode(table: TrialTable, rows: Fields) -> None:
    timeouts = {f"{table.heading(n)} is −1": table[n] == -1 for n in ("rt1", "rt2") if n in table}
    choice = "action" if "action" in table else "position"
    missed = table.missed((choice, "s2"), ("reward",), **timeouts)
    answered = ~missed
    usual = usual_first(table, ("s1", "s2", "action"), answered)
    start = codes(table, "s1", 2, answered, usual)
    rows["missed"], rows["s1"] = missed, start
    if "stimuli_first" in table and "stimuli_second" in table:
        table.drop("stimuli_second")
    ships = {
        n: paired(table, n, start, answered, usual, "start", _SHIPS) for n in _SHIPS if n in table
    }
    left = 1 - ships["stimuli_second"] if "stimuli_second" in ships else ships.get("stimuli_first")
    position = codes(table, "position", 2, answered, usual) if "position" in table else None
    state = codes(table, "s2", 2, answered, usual) if "s2" in table else None
    if state is None and "s2" in table.guide.columns and "action" in ships:
        state = 1 - ships["action"]
        table.note("States", "worked out from the option chosen")
    _payouts(table, rows, state, answered)
    if choice not in table or state is None:  # only the task is there, to generate on
        rows["stimuli_first"] = np.zeros_like(start) if left is None else left
        return
    if "action" in ships:
        action = ships["action"]
    elif left is not None and position is not None:
        action = left ^ position
    else:
        action = 1 - state
        table.note("Mapping", "the option chosen is the one that leads to the state reached")
    swap = _swapped(table, start, action, state, answered)
    if left is None and position is None:
        _ask_for_sides(table, start, action, answered)
        table.note("Sides", "not given, so the first option is taken to be on the left")
    if left is None:
        left = 0 * action if position is None else position ^ action
    if position is not None:
        sides = (position != left ^ action)[answered]
        table.findings += contradiction(
            sides, "position", "the side that stimuli_first and action give"
        )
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


def _payouts(table: TrialTable, rows: Fields, state: Array | None, answered: Array) -> None:
    """The reward, and what each state would have paid, which can confirm it."""
    names = [name for name in ("reward_0", "reward_1") if name in table]
    if len(names) == 1:  # reward_1 may well be the first of reward_1 and reward_2
        table.drop(names.pop())
    confirmed, table.has_payouts = None, bool(names)
    if names and state is not None and "reward" in table:
        reward = table["reward"]
        straight, crossed = (
            np.abs(reward - np.where(state == n, table["reward_0"], table["reward_1"]))
            for n in (0, 1)
        )
        tolerance = 1e-3 * np.abs(reward[answered]).max(initial=0)
        if (crossed <= tolerance).sum() > 0.95 * answered.sum() > (straight <= tolerance).sum():
            names, straight = names[::-1], crossed
            table.note(
                "Payouts", f"'{table.heading(names[0])}' is the first state's, as rewards show"
            )
        confirmed = straight <= tolerance
        found = contradiction(
            (straight > tolerance)[answered], "reward", "the payout of the state reached"
        )
        table.findings += found
        table.has_payouts = not any(finding.level == "problem" for finding in found)
    if "reward" in table:
        rows["reward"] = rewards(table, answered, confirmed)
    for field, name in zip(("reward_0", "reward_1"), names, strict=False):
        given = ~np.isnan(table[name])
        rows[field] = table.bounded(name, -HUGE, HUGE, given)
        if table.has_payouts:
            note_strays(table, name, given & answered, real=rows.get("reward"))


def _ask_for_sides(table: TrialTable, start: Array, action: Array, answered: Array) -> None:
    """An unused column of two codes for each start, which agrees with the choice half the time."""
    if table.guide.columns.keys() & {"stimuli_first", "stimuli_second", "position"}:
        return
    rows = np.flatnonzero(answered)[:5000]
    ships = {as_code(table.text("action", row)) for row in rows[:200]}
    found = []
    for heading, cells in table.unused():
        label, labels = cells.take(rows).labelled(as_code)
        seen = [np.unique(label[start[rows] == n]) for n in (0, 1)]
        if len(rows) < 4 or label.min() < 0 or any(len(pair) != 2 for pair in seen):
            continue
        second = label == np.where(start[rows] == 0, seen[0][1], seen[1][1])
        if len(set((second == action[rows]).tolist())) == 1:
            continue  # the choice again, or the option not chosen
        words, names = set(words_of(heading)), {labels[n] for pair in seen for n in pair}
        if words & {"prev", "previous", "last", "best", "correct", "optimal"}:
            continue
        if names in ({"left", "right"}, {"l", "r"}, {"arrowleft", "arrowright"}):
            found.append((0, "position", heading))
        elif words & {"left", "right"} or (len(names) == 4 and names >= ships):
            found.append((1, "stimuli_second" if "right" in words else "stimuli_first", heading))
        elif any(map(_SIDE_WORDS.fullmatch, words)) and "2" not in words:
            found.append((2, "position", heading))
        elif any(word.startswith("stim") for word in words):
            found.append((3, "stimuli_first", heading))
    if found:
        found.sort(key=lambda candidate: candidate[0])
        raise table.ask(
            f"column '{found[0][2]}' is not used, and looks as if it holds the screen sides. "
            "Without them, a habit of pressing one side is mistaken for something else.",
            *(answer(f"'{h}' is {table.layout[n].about}", column(n, h)) for _, n, h in found[:2]),
            answer("the file has no sides", column("stimuli_first", NONE)),
            row=int(rows[0]),
        )


def _swapped(
    table: TrialTable, start: Array, action: Array, state: Array, answered: Array
) -> Array:
    """1 where the file's first option leads to the first state; the model's action 0 does not.

    Transitions are certain, so each person's own trials show their mapping, start by start.
    """
    straight, begins = action == state, [answered & (start == n) for n in (0, 1)]
    trials = np.stack([table.per_person(rows) for rows in begins], axis=1)
    swapped = 2 * np.stack([table.per_person(rows & straight) for rows in begins], axis=1) > trials
    sizes = table.per_person(np.ones(len(table), bool))
    swap: Array = (begins[0] & swapped[:, 0].repeat(sizes)) | (
        begins[1] & swapped[:, 1].repeat(sizes)
    )
    stray = answered & (straight != swap)
    answers = []
    if stray.sum() > max(0.1 * answered.sum(), 2):
        answers.append(answer("some transitions are rare", Option("scenario", "daw")))
        if "action" in table and "position" not in table and len(table.labels["action"]) <= 3:
            heading = table.heading("action")
            side = (column("position", heading), column("action", NONE))
            place = int(stray.sum() < 0.35 * answered.sum())
            answers.insert(place, answer(f"'{heading}' is the side pressed", *side))
    allowed = "on this person's other trials that choice leads to the other state"
    table.refuse(stray, "s2", allowed, *answers)
    if "action" not in table:
        return swap.view(np.int8)

    seen = trials > 0
    to_first, to_second = ((seen & (swapped == b)).any(axis=1) for b in (1, 0))
    kinds = {
        "the first state": to_first & ~to_second,
        "the second state": to_second & ~to_first,
        "a state that differs by start": to_first & to_second,
    }
    present = {words: np.flatnonzero(who) for words, who in kinds.items() if who.any()}
    for words, who in present.items():
        names = listed([table.people[person] for person in who] if len(present) > 1 else ())
        whom = f" for {counted(len(who), 'person', 'people')} ({names})" if len(present) > 1 else ""
        table.note(
            "Mapping",
            f"a start's first option leads to {words}{whom}. Actions are numbered here so that "
            "action 0 leads to state 1",
        )
    return swap.view(np.int8)
