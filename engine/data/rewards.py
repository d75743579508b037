"""This module reads a column of rewards, and tells them from running totals and from miss codes."""

import numpy as np

from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.cells import written
from reward_lab.engine.data.misses import MISS_LIKE
from reward_lab.engine.data.order import RUN, changes_within_person
from reward_lab.engine.data.questions import (
    NONE,
    Answer,
    Option,
    answer,
    column,
    miss_answer,
    no_miss_answer,
)
from reward_lab.engine.data.scales import bulk_of, is_stated, sampled_rewards
from reward_lab.engine.data.table import TrialTable

ENOUGH_REWARDS = 20  # It takes this many to call one of them unlike the rest.
SAMPLE = 100_000  # No more rewards than this are sorted or searched.
PAYOUT_TOLERANCE = 1e-3  # A payout confirms a reward to within this share of the largest reward.


def decode_rewards(table: TrialTable, answered: Array, confirmed: Array | None = None) -> Array:
    """Return the rewards, on any scale, with NaN on missed trials.

    `confirmed` are the rows on which another column, such as a payout, shows the reward to be real.
    """
    values = table.bounded("reward", -HUGE, HUGE, answered)
    if answered.any():
        if not table.was_mentioned("total") and (confirmed is None or confirmed.mean() < 0.5):
            _ask_if_running_total(table, answered)
        real = None if confirmed is None else values[confirmed]
        note_suspect_rewards(table, "reward", answered, real)
    return values if answered.all() else np.where(answered, values, np.nan)


def rewards_from_total(table: TrialTable) -> None:
    """Take each reward as the step in a running total, which may go back to 0 with each block."""
    given = np.flatnonzero(~np.isnan(table["total"]))
    totals = table["total"][given]
    steps = np.diff(totals, prepend=0)
    begins = np.diff(table.person[given], prepend=-1) != 0
    for names in ("session", RUN), ("block",):
        edges = changes_within_person(table, *names)[given] & ~begins
        goes_back_to_zero = np.abs(totals[edges]).sum() < np.abs(steps[edges]).sum()
        if goes_back_to_zero:
            begins |= edges
    rewards = np.full(len(table), np.nan)
    rewards[given] = np.round(np.where(begins, totals, steps), 10)  # subtraction leaves noise
    table.cells["reward"], table.places["reward"] = rewards, table.places["total"]
    table.note("Rewards", f"the steps in '{table.heading('total')}', a running total")


def _ask_if_running_total(table: TrialTable, answered: Array) -> None:
    rows = np.flatnonzero(answered[:SAMPLE])
    values, person = table["reward"][rows], table.person[rows]
    new_part = changes_within_person(table, "session", "block", RUN)[rows][1:]
    continues = (np.diff(person) == 0) & ~new_part
    steps = np.diff(values)[continues]
    if np.count_nonzero(steps) < 5:
        return
    if steps.min() >= 0:
        how, stretches = "only rises", np.count_nonzero(~continues) + 1
        looks_like_a_total = bool(np.count_nonzero(steps) >= 3 * stretches)
    else:
        # With losses a total can fall, but it starts near 0 and travels much farther than a step.
        how, largest_step = "moves in small steps", np.abs(steps).max()
        wanders = len(steps) >= ENOUGH_REWARDS and np.ptp(values) > 10 * largest_step
        looks_like_a_total = wanders and abs(values[0]) <= largest_step
    if not looks_like_a_total:
        return
    heading = table.heading("reward")
    others = [
        answer(f"'{other}' holds each trial's reward", column("reward", other))
        for other, _ in table.unused_like("reward")[:2]
    ]
    raise table.question(
        f"column '{heading}' {how} within each person's trials, from this row on, as a running "
        "total does.",
        answer("it is a running total", column("total", heading)),
        *others,
        answer("it is each trial's reward", column("total", NONE)),
        row=int(rows[1:][continues][np.argmax(steps != 0)]),
    )


def note_suspect_rewards(
    table: TrialTable, name: str, rows: Array, real: Array | None = None
) -> None:
    """Prepare a question about a value, such as −1 or 999, that may mark a miss and not a reward.

    Values in `real` are known to be rewards. The question waits until every file has been read,
    because one person's lowest reward may be nothing odd among everyone's.
    """
    if not rows.any() or table.has_no_miss_codes(name):
        return
    if "reward" in table and table.has_no_miss_codes("reward"):
        return
    values, expected = table[name] if rows.all() else table[name][rows], table.expected_scale
    if expected.holds(Scale(values.min(), values.max())):
        return
    for suspect in outlying_ends(values):
        if expected.low <= suspect <= expected.high or (real is not None and suspect in real):
            continue
        rest = values[values != suspect]
        table.suspect_rewards[suspect] = table.fault(
            rows & (table[name] == suspect),
            name,
            f"the other values lie from {rest.min():g} to {rest.max():g}",
            miss_answer(name, written(suspect)),
            _real_reward_answer(table, np.where(rows, table[name], np.nan), suspect),
        )


def outlying_ends(values: Array) -> list[float]:
    """Return the lowest value, the highest, or both, if they stand apart from the rest."""
    ends = [float(values.min()), float(values.max())]
    usual_codes = [end for end in ends if MISS_LIKE.fullmatch(written(end))]
    found = []
    for end in ends:
        rest = values[values != end]
        for other in usual_codes:  # one code must not hide another
            if other != end and abs(other) > 9 and len(np.unique(rest[:SAMPLE])) > 2:
                rest = rest[rest != other]
        if not len(rest) or np.ptp(rest) == 0:
            continue  # two values are a scale
        are_many = len(values) >= ENOUGH_REWARDS
        if _stands_apart(end, rest, is_usual_code=end in usual_codes, are_many=are_many):
            found.append(end)
    return found


def _stands_apart(end: float, rest: Array, is_usual_code: bool, are_many: bool) -> bool:
    """Return whether a value is too far from the rest. A usual code for a miss needs less."""
    is_only_negative = end < 0 <= rest.min()
    if is_only_negative and (end == -1 or is_usual_code):
        return True
    span, gap = np.ptp(rest), max(rest.min() - end, end - rest.max())
    has_gap = gap > span / 2
    if is_usual_code and has_gap and (are_many or abs(end) > 9):
        return True
    if not are_many:
        return False
    low, high = np.quantile(rest[:: len(rest) // SAMPLE + 1], (0.1, 0.9))
    is_far_from_most = high > low and max(low - end, end - high) > 5 * (high - low)
    return bool(gap > 2 * span or (is_far_from_most and (has_gap or is_usual_code)))


def _real_reward_answer(table: TrialTable, values: Array, reward: float) -> Answer:
    """Return the answer that accepts this reward, without letting a rare one set the scale."""
    meaning, expected = "it is a real reward", table.expected_scale
    bulk = bulk_of(sampled_rewards([values], table.starts(), np.arange(len(table.people))))
    widened = Scale(min(expected.low, reward), max(expected.high, reward))
    would_set_scale = is_stated(widened, bulk) and not bulk.low <= reward <= bulk.high
    can_set_ends = (table.settings.get("low"), table.settings.get("high")) == expected
    if would_set_scale or not can_set_ends:
        return no_miss_answer(meaning, "reward")
    end = "low" if reward < expected.low else "high"
    return answer(meaning, Option("set", written(reward), end))
