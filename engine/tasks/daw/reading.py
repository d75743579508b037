"""This module reads the stochastic two-step task's data.

It takes the project's own columns, those of Kool et al. (2016) as they were published, and
hBayesDM's. Options are two-valued, so `a ^ b` is used to swap `a` wherever `b` is 1.
"""

import numpy as np

from reward_lab.engine.core.dataset import CODING
from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.data.codes import (
    count_codes,
    decode_options,
    decode_pairs,
    positions_in,
    usual_first_code,
)
from reward_lab.engine.data.columns import REWARD, TOTAL, Column
from reward_lab.engine.data.misses import missed_trials
from reward_lab.engine.data.questions import NONE, Answer, answer, column
from reward_lab.engine.data.rewards import decode_rewards
from reward_lab.engine.data.table import Fields, TrialTable

CHANCES = ("chance_0", "chance_1", "chance_2", "chance_3")
KIND_COLUMNS = ("common", "rare", "transition")  # Each says what kind of transition it was.
_CHOICE_HINTS = "choice chose act resp pick select key"
LAYOUT = (
    Column("action", ("choice1", "level1_choice", "action1", "stage1_choice", "first_choice"),
           required=True, options=2, unless=("position",), about="the first choice",
           hints=f"{_CHOICE_HINTS} first 1 one ship rocket"),
    Column("s2", ("state2", "stage2_state", "second_state"), required=True, options=2,
           unless=("level2_choice", *KIND_COLUMNS), about="the state reached",
           hints="state stage planet dest reach colo room"),
    Column("action2", ("choice2", "stage2_choice", "second_choice"), required=True, options=4,
           unless=("level2_choice",), about="the second choice",
           hints=f"{_CHOICE_HINTS} second 2 two alien"),
    Column("level2_choice", options=4, stands_in=True, found_under="action2", makes_needless="s2"),
    REWARD._replace(aliases=("win", "rewarded"), generated=False),
    TOTAL,
    Column("common", ("is_common", "common_transition"), options=2,
           about="1 if the transition was common"),
    Column("rare", ("is_rare", "rare_transition", "uncommon"), options=2),
    Column("transition", ("trans", "transition_type"), options=2, hints="trans common rare"),
    Column("stimuli_first", ("stim_1_left", "stim_left"), options=2,
           about="the option on the left"),
    Column("position", options=2, stands_in=True, about="the side first pressed"),
    *(Column(name, (f"ps{n // 2 + 1}a{n % 2 + 1}", f"ps_{n + 1}"))
      for n, name in enumerate(CHANCES)),
)  # fmt: skip

# A lead is how many more transitions point to one mapping than to the other. If 70% are common, a
# lead of k has odds of (0.7 / 0.3)^k: about 160 to 1 for 6, and 2,000 to 1 for 9. A person needs
# the second in order to depart from everyone else in their file.
CLEAR_LEAD, VERY_CLEAR_LEAD = 6, 9
COUNTERBALANCED_SHARE = 0.2  # If this share of the clear people depart, the design meant them to.

# In these, 1 is a common transition and 0 is a rare one.
_KIND_WORDS = {"common": 1, "c": 1, "frequent": 1, "rare": 0, "r": 0, "uncommon": 0, "u": 0}
_COMMON_FLAGS = {"1": 1, "0": 0, "-1": 0, "2": 0, "yes": 1, "no": 0}
_RARE_FLAGS = {code: 1 - is_common for code, is_common in _COMMON_FLAGS.items()}


def decode(table: TrialTable, rows: Fields) -> None:
    """Fill the rows from the table, with actions renumbered so that 0 commonly leads to state 0."""
    first = "action" if "action" in table else "position"
    has_plain_columns = "action2" in table and "s2" in table
    second = "level2_choice" if "level2_choice" in table and not has_plain_columns else "action2"
    choices = (first, "s2", second)
    kind = next((name for name in KIND_COLUMNS if name in table), "")
    # hBayesDM numbers the second choices across both states, which shows the state too.
    second_shows_state = "s2" not in table and second == "level2_choice"
    needs_kind = "s2" not in table and not second_shows_state
    missed = missed_trials(table, choices, ("reward", kind) if needs_kind else ("reward",))
    answered = ~missed

    usual = usual_first_code(table, choices, answered)
    action = decode_options(table, first, 2, answered, usual)
    common = _decode_kinds(table, kind, answered, needs_kind) if kind else None
    state = decode_options(table, "s2", 2, answered, usual) if "s2" in table else None
    if second_shows_state:
        counts_from = 0 if "0" in count_codes(table, first, answered) else 1
        state, action2 = np.divmod(decode_options(table, second, 4, answered, counts_from), 2)
    if first == "position" and "stimuli_first" in table:
        action = action ^ decode_options(table, "stimuli_first", 2, answered, usual)
    elif first == "position":
        action = _choice_from_transition(table, kind, state, common, answered)
    if state is None:
        state = action ^ (common == 0)
        table.note("States", f"worked out from the first choice and '{table.heading(kind)}'")
    if not second_shows_state:
        action2 = decode_pairs(table, second, state, answered, usual, "state")

    left = _option_on_the_left(table, action, answered, usual)
    if common is None:
        _ask_if_choice_is_a_side(table, action, left, state, answered)
        swap = _likeliest_swaps(table, action == state, answered)
    else:
        swap = _known_swaps(table, kind, action == state, common, answered)
    rows["missed"], rows["reward"] = missed, decode_rewards(table, answered)
    decoded = {
        "action": action ^ swap,
        "s2": state,
        "action2": action2,
        "stimuli_first": left ^ swap,
        "position": left ^ action,
    }
    for name, values in decoded.items():
        rows[name] = np.where(answered, values, np.int8(-1))
    for name in CHANCES:
        if name in table:
            rows[name] = table.bounded(name, 0, 1, answered & ~np.isnan(table[name]))


def _decode_kinds(table: TrialTable, kind: str, answered: Array, needed: bool) -> Array | None:
    """Return 1 where the transition was common, 0 where rare, and −1 where it is not given."""
    found = count_codes(table, kind, answered)
    if found.keys() <= _KIND_WORDS.keys():
        meanings = _KIND_WORDS
    elif kind != "transition" and found.keys() <= _COMMON_FLAGS.keys() and len(found) <= 2:
        meanings = _RARE_FLAGS if kind == "rare" else _COMMON_FLAGS
    elif len(found) == 2:
        (commoner, more), (rarer, fewer) = found.most_common()
        if needed and more - fewer < CLEAR_LEAD:
            heading = table.heading(kind)
            raise table.question(
                f"too few trials show which code in '{heading}' is a common transition.",
                answer("1 is common", column("common", heading)),
                answer("1 is rare", column("rare", heading)),
                row=table.first_in_file(answered),
            )
        meanings = {commoner: 1, rarer: 0}
    else:
        if needed:
            table.refuse(answered, kind, "allowed are two codes, for common and rare")
        table.drop(kind)
        return None
    common_codes = [code for code in found if meanings[code] == 1]
    rare_codes = [code for code in found if meanings[code] == 0]
    if common_codes:
        table.note(CODING, f"{table.heading(kind)} {common_codes[0]} for a common transition")
    kinds = np.full(len(table), -1, np.int8)
    kinds[positions_in(table, kind, common_codes) >= 0] = 1
    kinds[positions_in(table, kind, rare_codes) >= 0] = 0
    return kinds


def _choice_from_transition(
    table: TrialTable, kind: str, state: Array | None, common: Array | None, answered: Array
) -> Array:
    """Return the option chosen, where the file has only the side that was pressed."""
    if state is None or common is None:
        raise table.question(
            "a side does not say which option was chosen. That needs the option on the left "
            "(--column stimuli_first=HEADING), or both s2 and common."
        )
    table.note("Choices", "the first is worked out from the state and the kind of transition")
    table.refuse(answered & (common < 0), kind, "it is needed")
    return np.asarray(state ^ (common == 0))


def _option_on_the_left(table: TrialTable, action: Array, answered: Array, usual: int) -> Array:
    """Return the option on the left. Few learners use it, so a doubtful column is left unused."""
    for name in "stimuli_first", "position":
        if name not in table:
            continue
        found = count_codes(table, name, answered)
        is_needed = table.was_mentioned(name) or "action" not in table
        if is_needed or (len(found) <= 2 and found.total() == answered.sum()):
            given = decode_options(table, name, 2, answered, usual)
            return given if name == "stimuli_first" else given ^ action
        table.drop(name)
    table.note("Sides", "not given, so the first option is taken to be on the left")
    return np.zeros_like(action)


def _side_answer(table: TrialTable) -> Answer:
    heading = table.heading("action")
    meaning = f"'{heading}' is the side pressed, not the option chosen"
    return answer(meaning, column("position", heading), column("action", NONE))


def _ask_if_choice_is_a_side(
    table: TrialTable, action: Array, left: Array, state: Array, answered: Array
) -> None:
    """Ask about a choice that predicts the state only once the sides are allowed for."""
    if "stimuli_first" not in table or "action" not in table or table.was_mentioned("action"):
        return
    as_an_option = np.abs(_leads(table, action == state, answered)).sum()
    as_a_side = np.abs(_leads(table, (action ^ left) == state, answered)).sum()
    if as_a_side > 2 * as_an_option + VERY_CLEAR_LEAD:
        raise table.question(
            f"'{table.heading('action')}' predicts the state only together with "
            f"'{table.heading('stimuli_first')}'.",
            _side_answer(table),
            answer("it is the option chosen", column("action", table.heading("action"))),
            row=table.first_in_file(answered),
        )


def _leads(table: TrialTable, agrees: Array, rows: Array) -> Array:
    """Return, for each person, how many more of these rows agree than do not."""
    return np.asarray(2 * table.count_per_person(rows & agrees) - table.count_per_person(rows))


def _known_swaps(
    table: TrialTable, kind: str, goes_straight: Array, common: Array, answered: Array
) -> Array:
    """Return 1 on the trials of people whose first option commonly leads to the second state.

    The kind of each transition is given, so every trial shows a person's mapping.
    """
    known, agrees = answered & (common >= 0), goes_straight == (common == 1)
    swapped = _leads(table, agrees, known) < 0
    answers = [_side_answer(table)] if "action" in table else []
    if table.was_mentioned(kind):
        answers.append(answer(f"'{table.heading(kind)}' is wrong", column(kind, NONE)))
    table.refuse(
        known & (agrees == swapped[table.person]),
        kind,
        "this person's other trials make that choice and state the other kind of transition",
        *answers,
    )
    most_are_swapped = 2 * swapped.sum() > len(swapped)
    evidence = f", as '{table.heading(kind)}' confirms"
    _note_mapping(table, most_are_swapped, swapped != most_are_swapped, evidence)
    return swapped[table.person].view(np.int8)


def _likeliest_swaps(table: TrialTable, goes_straight: Array, answered: Array) -> Array:
    """Return 1 on the trials of people whose first option commonly leads to the second state.

    A few trials can mislead, so people follow their file unless their own lead is large.
    """
    lead = _leads(table, goes_straight, answered)
    file_is_swapped = bool(lead.sum() <= -CLEAR_LEAD)
    lead_against_file = lead if file_is_swapped else -lead
    clear_people = (np.abs(lead) >= VERY_CLEAR_LEAD).sum()
    clearly_departing = (lead_against_file >= VERY_CLEAR_LEAD).sum()
    is_counterbalanced = clearly_departing >= max(2, COUNTERBALANCED_SHARE * clear_people)
    if is_counterbalanced:
        departs = lead_against_file > 0
    else:
        departs = lead_against_file >= (CLEAR_LEAD if clearly_departing else VERY_CLEAR_LEAD)
    _note_mapping(table, file_is_swapped, departs)

    file_is_unclear = abs(lead.sum()) < CLEAR_LEAD and not clearly_departing
    if is_counterbalanced or file_is_unclear:
        unclear = np.abs(lead) < CLEAR_LEAD
    else:
        unclear = (lead_against_file > 0) & ~departs
    if unclear.any():
        names = listed((table.people[person] for person in np.flatnonzero(unclear)), 20)
        table.note(
            "Mapping",
            f"unclear for {names}, whose transitions do not settle it, and w depends on it. "
            "A 'common' column would settle it",
            doubtful=True,
        )
    return np.asarray((departs ^ file_is_swapped)[table.person].view(np.int8))


def _note_mapping(table: TrialTable, is_swapped: bool, departs: Array, evidence: str = "") -> None:
    text = f"the first option commonly leads to the {'second' if is_swapped else 'first'} state"
    if departs.any():
        names = listed(table.people[person] for person in np.flatnonzero(departs))
        text += f", except for {names}, whose trials show the reverse"
    table.note(
        "Mapping", f"{text}{evidence}. Actions are numbered here so that action 0 leads to state 0"
    )


def transition_findings(values: Values, rows: Array) -> list[Finding]:
    """Return a problem if the share of common transitions is not what the model assumes."""
    seen, expected = (rows["action"] == rows["s2"]).mean(), values["transition_probability"]
    standard_error = (expected * (1 - expected) / len(rows)) ** 0.5
    if abs(seen - expected) <= max(0.03, 4 * standard_error):
        return []
    return [
        Finding(
            "problem",
            f"{seen:.0%} of transitions are common, and the model assumes {expected:.0%}",
            "Model-based values, and so w, rest on that assumption.",
            "Check that s2 holds the state reached, or set transition_probability. With no rare "
            "transitions, the task may be 'two-step'.",
        )
    ]
