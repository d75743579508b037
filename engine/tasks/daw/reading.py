"""Data of the stochastic task: the plain columns, Kool's as published, and hBayesDM's."""

import numpy as np

from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.data.codes import codes, paired, positions_in, tally, usual_first
from reward_lab.engine.data.columns import REWARD, TOTAL, Column
from reward_lab.engine.data.questions import NONE, Answer, answer, column
from reward_lab.engine.data.rewards import rewards
from reward_lab.engine.data.table import Fields, TrialTable

CHANCES = ("chance_0", "chance_1", "chance_2", "chance_3")
KINDS = ("common", "rare", "transition")
_CHOSEN = "choice chose act resp pick select key"
LAYOUT = (
    Column("action", ("choice1", "level1_choice", "action1", "stage1_choice", "first_choice"),
           required=True, options=2, unless=("position",), about="the first choice",
           hints=f"{_CHOSEN} first 1 one ship rocket"),
    Column("s2", ("state2", "stage2_state", "second_state"), required=True, options=2,
           unless=("level2_choice", *KINDS), about="the state reached",
           hints="state stage planet dest reach colo room"),
    Column("action2", ("choice2", "stage2_choice", "second_choice"), required=True, options=4,
           unless=("level2_choice",), about="the second choice",
           hints=f"{_CHOSEN} second 2 two alien"),
    Column("level2_choice", options=4, stands_in=True, doubles=("action2", "s2")),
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
# How many more transitions must point one way than the other. At 0.7, 6 is odds of about 160 to 1,
# and 9 is 2,000 to 1, which a person needs in order to depart from everyone else in their file.
CLEAR, VERY_CLEAR = 6, 9


def decode(table: TrialTable, rows: Fields) -> None:
    first = "action" if "action" in table else "position"
    second = "action2" if "action2" in table and "s2" in table else "level2_choice"
    second = second if second in table else "action2"
    choices = (first, "s2", second)
    kind = next((name for name in KINDS if name in table), "")
    # hBayesDM numbers the second choices across both states, which shows the state too.
    is_across = "s2" not in table and second == "level2_choice"
    needs_kind = "s2" not in table and not is_across
    missed = table.missed(choices, ("reward", kind) if needs_kind else ("reward",))
    answered = ~missed
    usual = usual_first(table, choices, answered)
    action = codes(table, first, 2, answered, usual)
    common = _common(table, kind, answered, needs_kind) if kind else None
    state = codes(table, "s2", 2, answered, usual) if "s2" in table else None
    if is_across:
        usual_four = int("0" not in tally(table, first, answered))
        state, action2 = np.divmod(codes(table, second, 4, answered, usual_four), 2)
    if first == "position":
        action = _from_sides(table, action, state, common, answered, usual)
    if state is None:
        state = action ^ (common == 0)
        table.note("States", f"worked out from the first choice and '{table.heading(kind)}'")
    if not is_across:
        action2 = paired(table, second, state, answered, usual, "state")
    straight = action == state
    left = _left(table, action, answered, usual)
    if common is None:
        _ask_if_sides(table, action, left, state, answered)
        swap = _likeliest_swap(table, straight, answered)
    else:
        swap = _known_swap(table, kind, straight, common, answered)
    rows["missed"], rows["reward"] = missed, rewards(table, answered)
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


def _common(table: TrialTable, kind: str, answered: Array, needed: bool) -> Array | None:
    """1 where the transition was common, 0 where rare, and −1 where the column does not say."""
    found = tally(table, kind, answered)
    signs = {"1": 1, "0": 0, "-1": 0, "2": 0, "yes": 1, "no": 0}
    words = {"common": 1, "c": 1, "frequent": 1, "rare": 0, "r": 0, "uncommon": 0, "u": 0}
    if found.keys() <= words.keys():
        meanings = words
    elif kind != "transition" and found.keys() <= signs.keys() and len(found) <= 2:
        meanings = {code: sign ^ (kind == "rare") for code, sign in signs.items()}
    elif len(found) == 2:
        (usual, more), (unusual, fewer) = found.most_common()
        if needed and more - fewer < CLEAR:
            heading = table.heading(kind)
            raise table.ask(
                f"too few trials show which code in '{heading}' is a common transition.",
                answer("1 is common", column("common", heading)),
                answer("1 is rare", column("rare", heading)),
                row=table.first(answered),
            )
        meanings = {usual: 1, unusual: 0}
    else:
        table.refuse(answered & needed, kind, "allowed are two codes, for common and rare")
        table.drop(kind)
        return None
    named = [code for code in found if meanings[code]]
    if named:
        table.note("Coding", f"{table.heading(kind)} {named[0]} for a common transition")
    order = [[code for code in found if meanings[code] == value] for value in (0, 1)]
    rare, common = (positions_in(table, kind, own) >= 0 for own in order)
    return np.where(common, 1, np.where(rare, 0, -1)).astype(np.int8)


def _from_sides(
    table: TrialTable,
    side: Array,
    state: Array | None,
    common: Array | None,
    answered: Array,
    usual: int,
) -> Array:
    """The option chosen, where the file has the side pressed."""
    if "stimuli_first" in table:
        return np.asarray(codes(table, "stimuli_first", 2, answered, usual) ^ side)
    if state is None or common is None:
        raise table.ask(
            "a side does not say which option was chosen. That needs the option on the left "
            "(--column stimuli_first=HEADING), or both s2 and common."
        )
    table.note("Choices", "the first is worked out from the state and the kind of transition")
    table.refuse(answered & (common < 0), next(n for n in KINDS if n in table), "it is needed")
    return np.asarray(state ^ (common == 0))


def _left(table: TrialTable, action: Array, answered: Array, usual: int) -> Array:
    """The option on the left. Few learners use it, so a column that is not plainly it is unused."""
    for name in "stimuli_first", "position":
        if name not in table:
            continue
        found = tally(table, name, answered)
        is_needed = name in table.guide.columns or "action" not in table
        if is_needed or (len(found) <= 2 and found.total() == answered.sum()):
            given = codes(table, name, 2, answered, usual)
            return given if name == "stimuli_first" else given ^ action
        table.drop(name)
    table.note("Sides", "not given, so the first option is taken to be on the left")
    return np.zeros_like(action)


def _as_a_side(table: TrialTable) -> list[Answer]:
    if "action" not in table:
        return []
    heading = table.heading("action")
    return [
        answer(
            f"'{heading}' is the side pressed, not the option chosen",
            column("position", heading),
            column("action", NONE),
        )
    ]


def _ask_if_sides(
    table: TrialTable, action: Array, left: Array, state: Array, answered: Array
) -> None:
    """A choice that predicts the state only once the sides are allowed for is itself a side."""
    if "stimuli_first" not in table or "action" not in table or "action" in table.guide.columns:
        return
    plain, sided = (
        np.abs(_leads(table, a == state, answered)).sum() for a in (action, action ^ left)
    )
    if sided > 2 * plain + VERY_CLEAR:
        raise table.ask(
            f"'{table.heading('action')}' predicts the state only together with "
            f"'{table.heading('stimuli_first')}'.",
            *_as_a_side(table),
            answer("it is the option chosen", column("action", table.heading("action"))),
            row=table.first(answered),
        )


def _leads(table: TrialTable, agrees: Array, rows: Array) -> Array:
    """For each person, how many more of these rows agree than do not."""
    return np.asarray(2 * table.per_person(rows & agrees) - table.per_person(rows))


def _known_swap(
    table: TrialTable, kind: str, straight: Array, common: Array, answered: Array
) -> Array:
    """With the kind of each transition given, every trial shows a person's mapping."""
    known, agrees = answered & (common >= 0), straight == (common == 1)
    swapped = _leads(table, agrees, known) < 0
    table.refuse(
        known & (agrees == swapped[table.person]),
        kind,
        "this person's other trials make that choice and state the other kind of transition",
        *_as_a_side(table),
        *[answer(f"'{table.heading(kind)}' is wrong", column(kind, NONE))]
        * (kind in table.guide.columns),
    )
    overall = 2 * swapped.sum() > len(swapped)
    _note_mapping(table, overall, swapped != overall, f", as '{table.heading(kind)}' confirms")
    return swapped[table.person].view(np.int8)


def _likeliest_swap(table: TrialTable, straight: Array, answered: Array) -> Array:
    """1 for people whose first option commonly leads to the second state."""
    lead = _leads(table, straight, answered)
    overall = bool(lead.sum() <= -CLEAR)
    against = lead if overall else -lead
    departing = (against >= VERY_CLEAR).sum()
    is_counterbalanced = departing >= max(2, 0.2 * (np.abs(lead) >= VERY_CLEAR).sum())
    departs = against >= (1 if is_counterbalanced else CLEAR if departing else VERY_CLEAR)
    _note_mapping(table, overall, departs, "")
    is_alone = abs(lead.sum()) < CLEAR and not departing
    unclear = np.abs(lead) < CLEAR if is_counterbalanced or is_alone else (against > 0) & ~departs
    if unclear.any():
        names = listed((table.people[person] for person in np.flatnonzero(unclear)), 20)
        table.note(
            "Mapping",
            f"unclear for {names}, whose transitions do not settle it, and w depends on it. "
            "A 'common' column would settle it",
            doubtful=True,
        )
    return np.asarray((departs ^ overall)[table.person].view(np.int8))


def _note_mapping(table: TrialTable, overall: bool, departs: Array, evidence: str) -> None:
    text = f"the first option commonly leads to the {'second' if overall else 'first'} state"
    if departs.any():
        names = listed(table.people[person] for person in np.flatnonzero(departs))
        text += f", except for {names}, whose trials show the reverse"
    table.note(
        "Mapping", f"{text}{evidence}. Actions are numbered here so that action 0 leads to state 0"
    )


def findings(values: Values, rows: Array) -> list[Finding]:
    seen, assumed = (rows["action"] == rows["s2"]).mean(), values["transition_probability"]
    if abs(seen - assumed) <= max(0.03, 4 * (assumed * (1 - assumed) / len(rows)) ** 0.5):
        return []
    return [
        Finding(
            "problem",
            f"{seen:.0%} of transitions are common, and the model assumes {assumed:.0%}",
            "Model-based values, and so w, rest on that assumption.",
            "Check that s2 holds the state reached, or set transition_probability. With no rare "
            "transitions, the task may be 'two-step'.",
        )
    ]
