"""This module reads the set-size task's data, in the project's columns or in Collins' own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from reward_lab.engine.core.dataset import CODING
from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.findings import contradiction
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import look_up, natural_order, run_begins
from reward_lab.engine.data.codes import count_codes
from reward_lab.engine.data.columns import BLOCK, REWARD, TRIAL, Column
from reward_lab.engine.data.context import TaskRules
from reward_lab.engine.data.misses import MISS_LIKE
from reward_lab.engine.data.order import RUN, changes_within_person, place_in_run
from reward_lab.engine.data.questions import Answer, Question, answer, miss_answer
from reward_lab.engine.data.recipe import column, setting
from reward_lab.engine.data.table import TrialTable

USUAL_KEYS, MAX_KEYS = 3, 8
TRIALS_FOR_EVERY_KEY = 10  # In this many trials, someone would have tried a third key.
MAX_SET_SIZE = 9
BLOCK_LIMIT = 2**31  # A block's number must fit in the record's field.
FASTEST_SECONDS = 0.15  # Collins leaves out responses that are this fast or faster.
SLOWEST_MEDIAN_SECONDS = 30  # Response times with a larger median are in milliseconds.

_KEY_COLUMNS = ("action", "correct_action")


def keys_in(settings: Mapping[str, Any]) -> int:
    return int(settings["actions"] or USUAL_KEYS)


def _too_fast(times: Array) -> tuple[str, Array]:
    """Return words for the response times that are absent or too short, and their rows."""
    if np.isnan(times).all():
        return "empty", np.zeros(len(times), bool)
    unit, fastest = "s", FASTEST_SECONDS
    if np.nanmedian(times) > SLOWEST_MEDIAN_SECONDS:
        unit, fastest = "ms", 1000 * FASTEST_SECONDS
    return f"empty or at most {fastest:g} {unit}", ~(times > fastest)


LAYOUT = (
    TRIAL._replace(aliases=("time", *TRIAL.aliases)),
    BLOCK._replace(required=True, given=True,
                   otherwise="a block begins wherever the trial numbers start again"),
    Column("set_size", ("ns", "n_stim", "num_stim"), required=True, given=True, steady=True,
           about="how many stimuli the block has", hints="set size ss ns load n",
           otherwise="the set size is the number of stimuli that each block shows"),
    Column("stimulus", ("stimseq", "stim", "stim_id"), required=True, text=True,
           about="the stimulus shown", hints="stim seq image img pic item cue state"),
    Column("action", ("choice", "response"), required=True, options=USUAL_KEYS,
           counts_from=1, coded_like=_KEY_COLUMNS,
           about="the key pressed", hints="choice chose act resp key press button"),
    REWARD._replace(aliases=("rew",), generated=False, unless=("correct",), limits=None,
                    hints=f"{REWARD.hints} corr acc"),
    Column("correct", ("cor", "corr", "acc", "accuracy"), stands_in=True, is_amount=True,
           about="1 if the key was the right one"),
    Column("correct_action", ("corAseq", "correct_key", "correct_response", "corr_ans"),
           options=USUAL_KEYS, counts_from=1, coded_like=_KEY_COLUMNS, may_be_empty=True,
           about="the right key"),
    Column("rt", timeouts=_too_fast),
)  # fmt: skip


def _prepared(table: TrialTable) -> TrialTable:
    """Give the keys' columns their number of keys, and work out the blocks if there are none."""
    keys = {
        name: table.layout[name]._replace(options=keys_in(table.settings)) for name in _KEY_COLUMNS
    }
    table = replace(table, layout={**table.layout, **keys})
    if "reward" in table and "correct" in table and table.empty("reward").all():
        table = table.without("reward")
    if "block" not in table:
        table = table.with_column("block", table.cells.get(RUN, np.zeros(len(table))) + 1)
        table = table.with_fields(fresh=changes_within_person(table, "session", "block"))
        table = table.noting("Blocks", "one begins wherever the trial numbers start again")
    return table


def _only_two_keys(table: TrialTable) -> Question | None:
    """Ask how many keys there were, if many trials show only two."""
    has_three = table.sheet.is_game or "policy_2" in table.sheet.headings
    if table.settings["actions"] or has_three or table.answered.sum() < TRIALS_FOR_EVERY_KEY:
        return None
    codes = {
        code
        for name in _KEY_COLUMNS
        if name in table
        for code in count_codes(table, name, table.answered)
    }
    if len(codes) != 2:
        return None
    return table.question(
        f"'{table.heading('action')}' is only ever {listed(sorted(codes))}, and the task usually "
        f"has {USUAL_KEYS} keys.",
        answer("there were two keys", setting("actions", 2), evidence="no trial has a third"),
        answer("a third key was never pressed", setting("actions", USUAL_KEYS)),
        row=table.first_in_file(table.answered),
    )


def _arranged(table: TrialTable) -> TrialTable:
    """Fill in the blocks, the stimuli and the feedback, and find each stimulus's right key."""
    answered = table.answered
    table, block = _with_blocks(table)
    table = _with_feedback(_with_stimuli(_with_set_sizes(table, block), block))
    action, reward = table.fields["action"], table.fields["reward"]
    was_right = table["correct"] == 1 if "correct" in table else reward == 1
    key = table.fields.get("correct_action")
    if key is None:
        key = _most_often_right(block, table.fields["stimulus"], action, answered & was_right)
    is_known, pressed_it = key >= 0, action == key
    if "correct" in table or table.settings.get("reliability", 1) == 1:
        disagrees = (is_known & (pressed_it != was_right))[answered]
        name = table.heading("correct") if "correct" in table else "reward"
        findings = contradiction(disagrees, name, "whether the action was the correct one")
        table = table.with_findings(findings)
    return table.with_fields(
        action=np.where(answered, action, np.int8(-1)),
        reward=reward if answered.all() else np.where(answered, reward, np.nan),
        correct_action=key,
        misleading=answered & is_known & (pressed_it != (reward == 1)),
    )


def _most_often_right(block: Array, stimulus: Array, action: Array, was_right: Array) -> Array:
    """Return, for each trial, the key that was most often right for its stimulus, or else −1."""
    item = block * MAX_SET_SIZE + stimulus  # one number for each stimulus of each block
    items = (block[-1] + 1) * MAX_SET_SIZE
    keys = max(int(action.max()) + 1, 1)
    votes = np.bincount((item * keys + action)[was_right], minlength=items * keys).reshape(-1, keys)
    best = np.where(votes.any(axis=1), votes.argmax(axis=1), -1).astype(np.int8)
    return np.where(stimulus >= 0, best[item], -1)


def _with_feedback(table: TrialTable) -> TrialTable:
    """Make the reward what was seen, as 0 or 1. If that has more values, it is being right."""
    answered = table.answered
    levels = _distinct(table["reward"][answered]) if "reward" in table else np.zeros(0)
    if "correct" in table:
        if table.was_mentioned("correct") and np.nanmin(table["correct"]) <= 0:
            table = table.with_column("correct", np.sign(np.maximum(table["correct"], 0)))
        correct, scored = table["correct"], table.heading("correct")
        is_other = answered & ~np.isin(correct, (0, 1)) & ~table.empty("correct")
        table.refuse(is_other, "correct", "allowed are 0 and 1")
        if len(levels) > 2:
            seen = table.heading("reward")
            text = f"'{seen}' has more than two values, so '{scored}' is what is learned from"
            table = table.noting("Rewards", text)
        if len(levels) not in (1, 2):
            table.refuse(answered & table.empty("correct"), "correct", "allowed are 0 and 1")
            return table.with_fields(reward=correct)
        if (table["reward"] != correct)[answered].any():
            seen = table.heading("reward")
            table = table.noting(
                "Rewards", f"'{seen}' is learned from, and '{scored}' gives accuracy"
            )
    reward = table["reward"]
    if set(levels.tolist()) <= {0, 1}:
        return table.with_fields(reward=reward)
    if len(levels) == 2 and levels[0] <= 0 and levels[1] not in (99, 999):
        loss, gain = levels
        table = table.noting("Rewards", f"{loss:g} and {gain:g} are read as 0 and 1")
        return table.with_fields(reward=np.where(reward == gain, 1.0, 0.0))
    answers = _feedback_answers(table, answered, next(x for x in levels if x not in (0, 1)))
    table.refuse(answered & ~np.isin(reward, (0, 1)), "reward", "allowed are 0 and 1", *answers)
    return table


def _feedback_answers(table: TrialTable, answered: Array, extra: float) -> list[Answer]:
    """Return the ways to read a reward column that holds this value beside 0 and 1."""
    answers = [
        miss_answer("reward", f"{extra:g}"),
        answer("any gain means a right key", column("correct", table.heading("reward"))),
    ]
    if extra > 0 and not MISS_LIKE.fullmatch(f"{extra:g}"):
        answers.reverse()
    flags = [
        heading
        for heading, cells in table.unused_like("reward")
        if np.isin(cells.numbers()[answered], (0, 1)).all()
    ]
    if flags:
        flag = max(flags, key=table.layout["reward"].hints_in)
        meaning = f"'{flag}' says whether the key was right"
        answers.insert(0, answer(meaning, column("correct", flag)))
    return answers


def _distinct(values: Array) -> Array:
    is_binary = len(values) and ((values == 0) | (values == 1)).all()  # no need to sort millions
    return np.unique([values.min(), values.max()] if is_binary else values)


def _with_blocks(table: TrialTable) -> tuple[TrialTable, Array]:
    """Fill in `block`. Also return a count of the whole table's blocks from 0."""
    numbers = table["block"]
    valid = (numbers >= 0) & (numbers < BLOCK_LIMIT)
    table.refuse(~valid, "block", "allowed is a name, or a whole number from 0 up")
    begins = table.problem_begins()
    firsts = np.flatnonzero(begins)
    block = np.repeat(np.arange(len(firsts), dtype=np.int32), np.diff(firsts, append=len(table)))

    # A block is resumed if the same person has had a block with its number before.
    visits = table.person[firsts].astype(int) * BLOCK_LIMIT + numbers[firsts].astype(int)
    _, first_visits = np.unique(visits, return_index=True)
    resumed = begins.copy()
    resumed[firsts[first_visits]] = False
    if resumed.any() and "session" in table:
        text = "block numbers restart with each session, so they are recounted from 1"
        table = table.noting("Order", text)
        numbers = (place_in_run(table.person[firsts]) + 1)[block]
    elif resumed.any():
        answers = [
            answer(f"'{heading}' is the session", column("session", heading))
            for heading, _ in table.unused_like("session")
        ]
        allowed = (
            "that block has already ended. Sort the rows by trial, or name the sessions' column"
        )
        table.refuse(resumed, "block", allowed, *answers)
    return table.with_fields(block=numbers), block


def _with_set_sizes(table: TrialTable, block: Array) -> TrialTable:
    """Fill in each trial's set size, which must be the same throughout its block."""
    answered, blocks = table.answered, block[-1] + 1
    if "set_size" not in table:
        stimulus, labels = table["stimulus"], len(table.labels["stimulus"]) + 1
        items = np.unique((block.astype(int) * labels + stimulus)[stimulus >= 0])
        seen = np.bincount(items // labels, minlength=blocks)
        too_many = f"its block has more than {MAX_SET_SIZE} stimuli"
        table.refuse(seen[block] > MAX_SET_SIZE, "stimulus", too_many)
        table = table.noting("Set sizes", "the number of stimuli that each block shows")
        return table.with_fields(set_size=np.maximum(seen, 1)[block])
    sizes = table["set_size"]
    valid = (sizes >= 1) & (sizes <= MAX_SET_SIZE) & (np.floor(sizes) == sizes)
    table.refuse(
        answered & ~valid, "set_size", f"allowed is a whole number from 1 to {MAX_SET_SIZE}"
    )
    if valid.all() and not (run_begins(sizes) & ~run_begins(block)).any():
        return table.with_fields(set_size=sizes.astype(np.int8))
    # Missed trials may lack it, so each block takes its commonest set size.
    ballots = block[valid] * MAX_SET_SIZE + sizes[valid].astype(int) - 1
    votes = np.bincount(ballots, minlength=blocks * MAX_SET_SIZE).reshape(blocks, MAX_SET_SIZE)
    size: Array = votes.argmax(axis=1)[block] + 1
    table.refuse(valid & (sizes != size), "set_size", "the rest of its block has another set size")
    return table.with_fields(set_size=size)


def _with_stimuli(table: TrialTable, block: Array) -> TrialTable:
    """Count the stimuli from 0 in each block, whether the file counts them or names them."""
    answered, size = table.answered, table.fields["set_size"]
    labels, label = table.labels["stimulus"], table["stimulus"]
    given, heading = label >= 0, table.heading("stimulus")
    table.refuse(answered & ~given, "stimulus", "an answered trial needs a stimulus")
    numbers = look_up([*map(_small_number, labels), -1], label)
    fits = {first: (numbers >= first) & (numbers < size + first) for first in (1, 0)}
    first = max(fits, key=lambda first: fits[first].sum())
    are_counted = (fits[first] & answered).sum() >= 0.9 * answered.sum()
    if are_counted:
        allowed = f"stimuli are counted from {first}, and the set size does not allow that many"
        table.refuse(answered & ~fits[first], "stimulus", allowed)
        table = table.noting(CODING, f"{heading} from {first} in each block")
        return table.with_fields(stimulus=np.where(fits[first], numbers - first, -1))
    names = sorted(count_codes(table, "stimulus", given), key=natural_order)
    ranks = {name: rank for rank, name in enumerate(names)}
    rank = np.array([ranks.get(text, 0) for text in labels])[label[given]]
    items, item = np.unique(block[given].astype(int) * len(labels) + rank, return_inverse=True)
    stimulus = np.full(len(block), -1)
    stimulus[given] = place_in_run(items // len(labels))[item]
    table.refuse(stimulus >= size, "stimulus", "its block has more stimuli than its set size")
    return table.noting(CODING, f"{heading} as names").with_fields(stimulus=stimulus)


def _small_number(text: str) -> int:
    """Return a stimulus's number, cut to just beyond any set size, or −1 for a name."""
    return min(int(text), MAX_SET_SIZE + 1) if text.isdecimal() and len(text) < 9 else -1


RULES = TaskRules(prepare=_prepared, before_decoding=(_only_two_keys,), arrange=_arranged)
