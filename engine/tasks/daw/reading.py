"""This module reads the stochastic two-step task's data.

It takes the project's own columns, those of Kool et al. (2016) as they were published, and
hBayesDM's. Options are two-valued, so `a ^ b` is used to swap `a` wherever `b` is 1.
"""

from collections.abc import Iterator

import numpy as np

from reward_lab.engine.core.dataset import CODING
from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.data.cells import as_code
from reward_lab.engine.data.codes import count_codes, decode_pairs, positions_in
from reward_lab.engine.data.columns import REWARD, TOTAL, Column
from reward_lab.engine.data.context import TaskRules
from reward_lab.engine.data.decoder import usual_first_code, with_codes
from reward_lab.engine.data.questions import Answer, Question, answer
from reward_lab.engine.data.recipe import NONE, column
from reward_lab.engine.data.table import TrialTable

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
           within="s2", unless=("level2_choice",), about="the second choice",
           hints=f"{_CHOICE_HINTS} second 2 two alien"),
    Column("level2_choice", options=4, stands_in=True, found_under="action2", makes_needless="s2"),
    REWARD._replace(aliases=("win", "rewarded"), generated=False),
    TOTAL,
    Column("common", ("is_common", "common_transition"), options=2, raw=True,
           about="1 if the transition was common"),
    Column("rare", ("is_rare", "rare_transition", "uncommon"), options=2, raw=True),
    Column("transition", ("trans", "transition_type"), options=2, raw=True,
           hints="trans common rare"),
    Column("stimuli_first", ("stim_1_left", "stim_left"), options=2,
           about="the option on the left"),
    Column("position", options=2, stands_in=True, about="the side first pressed"),
    *(Column(name, (f"ps{n // 2 + 1}a{n % 2 + 1}", f"ps_{n + 1}"), limits=(0, 1),
             may_be_empty=True)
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


def _prepared(table: TrialTable) -> TrialTable:
    """Choose between the two ways to give the second choice, and drop doubtful sides."""
    if "level2_choice" in table and "action2" in table:
        table = table.without("level2_choice" if "s2" in table else "action2")
    if "level2_choice" in table and "s2" in table:  # it is only a second choice after all
        choice = table["level2_choice"], table.labels["level2_choice"]
        table = table.with_column("action2", *choice, heading_of="level2_choice")
        table = table.without("level2_choice")
    if "action" not in table:
        return table
    is_choice = ~table.empty("action") & ~table.holding("action", "-1")
    for name in "stimuli_first", "position":  # few learners use the sides
        if name in table and not table.was_mentioned(name):
            found = count_codes(table, name, is_choice)
            if len(found) > 2 or found.total() < is_choice.sum():
                table = table.without(name)
    return table


def _kind_column(table: TrialTable) -> str:
    return next((name for name in KIND_COLUMNS if name in table), "")


def _arranged(table: TrialTable) -> TrialTable:
    """Work out what is absent, and renumber the actions so that 0 commonly leads to state 0."""
    answered, kind = table.answered, _kind_column(table)
    if "level2_choice" in table:  # hBayesDM numbers the second choices across both states
        state, second = np.divmod(table.fields["level2_choice"], 2)
        table = table.with_fields(s2=state, action2=second)
    is_state_given = "s2" in table.fields
    if kind:
        table = _with_kinds(table, kind, needed=not is_state_given)
    given, common = table.fields, table.fields.get("common")
    if "action" in table:
        action = given["action"]
    elif "stimuli_first" in table:
        action = given["position"] ^ given["stimuli_first"]
    else:
        action = _choice_from_transition(table, kind)
        text = "the first is worked out from the state and the kind of transition"
        table = table.noting("Choices", text)
    if not is_state_given:
        table = table.with_fields(s2=action ^ (common == 0))
        table = table.noting(
            "States", f"worked out from the first choice and '{table.heading(kind)}'"
        )
    state = table.fields["s2"]
    if "action2" not in table.fields:
        coded = decode_pairs(
            table, table.layout["action2"], state, answered, usual_first_code(table)
        )
        table = with_codes(table, "action2", coded)

    if "stimuli_first" in table or "position" in table:
        left = given["stimuli_first"] if "stimuli_first" in table else given["position"] ^ action
    else:
        left = np.zeros_like(action)
        table = table.noting("Sides", "not given, so the first option is taken to be on the left")
    if common is None:
        table, swap = _with_likeliest_mapping(table, action == state)
    else:
        is_a_check = is_state_given and ("action" in table or "stimuli_first" in table)
        table, swap = _with_known_mapping(table, kind, action == state, is_a_check)
    fields = {
        "action": action ^ swap,
        "s2": state,
        "action2": table.fields["action2"],
        "stimuli_first": left ^ swap,
        "position": left ^ action,
    }
    return table.with_fields(
        **{name: np.where(answered, values, np.int8(-1)) for name, values in fields.items()}
    )


def _with_kinds(table: TrialTable, kind: str, needed: bool) -> TrialTable:
    """Add the field `common`: 1 for a common transition, 0 for a rare one, and −1 if not given."""
    answered = table.answered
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
            ).as_error()
        meanings = {commoner: 1, rarer: 0}
    else:
        if needed:
            table.refuse(answered, kind, "allowed are two codes, for common and rare")
        return table.without(kind)
    common_codes = [code for code in found if meanings[code] == 1]
    rare_codes = [code for code in found if meanings[code] == 0]
    if common_codes:
        table = table.noting(
            CODING, f"{table.heading(kind)} {common_codes[0]} for a common transition"
        )
    kinds = np.full(len(table), -1, np.int8)
    kinds[positions_in(table, kind, common_codes) >= 0] = 1
    kinds[positions_in(table, kind, rare_codes) >= 0] = 0
    return table.with_fields(common=kinds)


def _choice_from_transition(table: TrialTable, kind: str) -> Array:
    """Return the option chosen, where the file has only the side that was pressed."""
    if "s2" not in table.fields or "common" not in table.fields:
        raise table.question(
            "a side does not say which option was chosen. That needs the option on the left "
            "(--column stimuli_first=HEADING), or both s2 and common."
        ).as_error()
    table.refuse(table.answered & (table.fields["common"] < 0), kind, "it is needed")
    return np.asarray(table.fields["s2"] ^ (table.fields["common"] == 0))


def _side_answer(table: TrialTable) -> Answer:
    heading = table.heading("action")
    meaning = f"'{heading}' is the side pressed, not the option chosen"
    return answer(meaning, column("position", heading), column("action", NONE))


def _choice_is_a_side(table: TrialTable) -> Question | None:
    """Ask about a choice that predicts the state better once the sides are allowed for."""
    fields, answered = table.fields, table.answered
    if "action" not in table or table.was_mentioned("action"):
        return None
    is_named_for_sides = {"left", "right"} <= set(table.labels["action"])
    if is_named_for_sides and "stimuli_first" in table and "s2" not in table:
        moves = table.as_written("stimuli_first").changes() & table.same_person()
        return table.fault(
            np.append(False, moves),
            "stimuli_first",
            f"so an option changes sides, and '{table.heading('action')}' names a side",
            _side_answer(table),
            answer("it is the option chosen", column("action", table.heading("action"))),
        )
    if "common" in fields:
        return None
    lefts = {}
    if "stimuli_first" in table:
        lefts[table.heading("stimuli_first")] = fields["stimuli_first"] == 1
    elif table.is_undecided("stimuli_first"):
        lefts = {heading: flags for heading, flags, _ in _unused_flags(table)}
    goes_straight = fields["action"] == fields["s2"]
    as_an_option = np.abs(_leads(table, goes_straight, answered)).sum()
    for heading, left in lefts.items():
        lead = np.abs(_leads(table, goes_straight != left, answered)).sum() - as_an_option
        if lead < (1 if is_named_for_sides else VERY_CLEAR_LEAD):
            continue
        side = _side_answer(table)
        if "stimuli_first" not in table:
            side = side._replace(options=(*side.options, column("stimuli_first", heading)))
        return table.question(
            f"'{table.heading('action')}' predicts the state better together with '{heading}'.",
            side,
            answer("it is the option chosen", column("action", table.heading("action"))),
            row=table.first_in_file(answered),
        )
    return None


def _unused_flags(table: TrialTable) -> Iterator[tuple[str, Array, Array]]:
    """Yield each unused column of two values that take turns, as flags, and the rows with them."""
    answered = table.answered
    for heading, cells in table.unused():
        if cells.changes().mean() < 0.1 or len(np.unique(cells.values[:1000])) > 4:
            continue
        label, _ = cells.labelled(as_code)
        first, second = np.argsort(-np.bincount(label[answered] + 1, minlength=3)[1:])[:2]
        rows = answered & ((label == first) | (label == second))
        if rows.sum() >= 0.9 * answered.sum():
            yield heading, label == first, rows


def _unused_state(table: TrialTable) -> Question | None:
    """Ask about a column that could be the state, and contradicts the one that was worked out."""
    if not table.is_undecided("s2") or "level2_choice" in table or "action" not in table:
        return None
    answered, fields = table.answered, table.fields
    now = [fields[name] for name in ("action", "action2", "position", "stimuli_first", "common")]
    now.append(fields["reward"] > np.nanmean(fields["reward"]) if answered.any() else answered)
    stays = fields["action"] == np.roll(fields["action"], 1)
    explanations = [*now, *(np.roll(values, 1) for values in now), stays]
    suspects = []
    for heading, flags, rows in _unused_flags(table):
        if _is_the_same(table, flags, fields["s2"], rows):
            return None
        if not any(_is_the_same(table, flags, one, rows, 0.9) for one in explanations):
            suspects.append((-table.layout["s2"].hints_in(heading), heading))
    if not suspects:
        return None
    side, kind = _side_answer(table), table.heading(_kind_column(table))
    headings = [heading for _, heading in sorted(suspects)[:3]]
    answers = [
        answer(f"'{one}' is the state, and {side.meaning}", column("s2", one), *side.options)
        for one in headings
    ]
    return table.question(
        f"'{headings[0]}' has two values, as the state does, and contradicts the state that "
        f"'{table.heading('action')}' and '{kind}' give.",
        *answers,
        answer("no column holds the state", column("s2", NONE)),
        row=table.first_in_file(answered),
    )


def _is_the_same(
    table: TrialTable, flags: Array, values: Array, rows: Array, share: float = 1
) -> bool:
    """Return whether two columns of 0 and 1 are one, or each other's reverse, for each person."""
    return bool(np.abs(_leads(table, flags == values, rows)).sum() >= share * rows.sum())


def _leads(table: TrialTable, agrees: Array, rows: Array) -> Array:
    """Return, for each person, how many more of these rows agree than do not."""
    return np.asarray(2 * table.count_per_person(rows & agrees) - table.count_per_person(rows))


def _with_known_mapping(
    table: TrialTable, kind: str, goes_straight: Array, is_a_check: bool
) -> tuple[TrialTable, Array]:
    """Also return 1 for people whose first option commonly leads to the second state.

    The kind of each transition is given, so every trial shows a person's mapping. That column
    `is_a_check` only if neither the choice nor the state was worked out from it.
    """
    answered, common = table.answered, table.fields["common"]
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
    evidence = f", as '{table.heading(kind)}' confirms" if is_a_check else ""
    table = _noting_mapping(table, most_are_swapped, swapped != most_are_swapped, evidence)
    return table, swapped[table.person].view(np.int8)


def _with_likeliest_mapping(table: TrialTable, goes_straight: Array) -> tuple[TrialTable, Array]:
    """Also return 1 for people whose first option commonly leads to the second state.

    A few trials can mislead, so people follow their file unless their own lead is large.
    """
    lead = _leads(table, goes_straight, table.answered)
    file_is_swapped = bool(lead.sum() <= -CLEAR_LEAD)
    lead_against_file = lead if file_is_swapped else -lead
    clear_people = (np.abs(lead) >= VERY_CLEAR_LEAD).sum()
    clearly_departing = (lead_against_file >= VERY_CLEAR_LEAD).sum()
    is_counterbalanced = clearly_departing >= max(2, COUNTERBALANCED_SHARE * clear_people)
    if is_counterbalanced:
        departs = lead_against_file > 0
    else:
        departs = lead_against_file >= (CLEAR_LEAD if clearly_departing else VERY_CLEAR_LEAD)
    table = _noting_mapping(table, file_is_swapped, departs)

    file_is_unclear = abs(lead.sum()) < CLEAR_LEAD and not clearly_departing
    if is_counterbalanced or file_is_unclear:
        unclear = np.abs(lead) < CLEAR_LEAD
    else:
        unclear = (lead_against_file > 0) & ~departs
    if unclear.any():
        names = listed((table.people[person] for person in np.flatnonzero(unclear)), 20)
        table = table.noting(
            "Mapping",
            f"unclear for {names}, whose transitions do not settle it, and w depends on it. "
            "A 'common' column would settle it",
            doubtful=True,
        )
    return table, np.asarray((departs ^ file_is_swapped)[table.person].view(np.int8))


def _noting_mapping(
    table: TrialTable, is_swapped: bool, departs: Array, evidence: str = ""
) -> TrialTable:
    text = f"the first option commonly leads to the {'second' if is_swapped else 'first'} state"
    if departs.any():
        names = listed(table.people[person] for person in np.flatnonzero(departs))
        text += f", except for {names}, whose trials show the reverse"
    return table.noting(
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


RULES = TaskRules(
    prepare=_prepared, arrange=_arranged, after_decoding=(_choice_is_a_side, _unused_state)
)
