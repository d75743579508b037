"""This module takes rewards from a running total, and finds those that stand apart."""

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import written
from reward_lab.engine.data.computed import as_identifier
from reward_lab.engine.data.misses import MISS_LIKE
from reward_lab.engine.data.order import RUN, changes_within_person
from reward_lab.engine.data.table import TrialTable

ENOUGH_REWARDS = 20  # It takes this many to call one of them unlike the rest.
SAMPLE = 100_000  # No more rewards than this are sorted or searched.
PAYOUT_TOLERANCE = 1e-3  # A payout confirms a reward to within this share of the largest reward.


def with_rewards_from_total(table: TrialTable) -> TrialTable:
    """Take each reward as the step in a running total, which may go back to 0 with each block."""
    if not table.was_named("total"):
        return table
    given = np.flatnonzero(~np.isnan(table["total"]))
    totals = table["total"][given]
    steps = np.diff(totals, prepend=0)
    begins = np.diff(table.person[given], prepend=-1) != 0
    for names in ("session", RUN), ("block",):
        edges = changes_within_person(table, *names)[given] & ~begins
        goes_back_to_zero = np.abs(totals[edges]).sum() < np.abs(steps[edges]).sum()
        if goes_back_to_zero:
            begins |= edges
    largest_step = np.abs(steps[~begins]).max(initial=0)
    if len(totals) >= ENOUGH_REWARDS and 0 < 1.5 * largest_step < np.abs(totals[begins]).min():
        formula = f"{as_identifier(table.heading('total'))} - SUM"
        table.refuse(
            np.isin(np.arange(len(table)), given[begins]),
            "total",
            "that is more than any trial pays, so people began with a sum. Subtract it, with "
            f"--column 'total={formula}'",
        )
    rewards = np.full(len(table), np.nan)
    rewards[given] = np.round(np.where(begins, totals, steps), 10)  # subtraction leaves noise
    table = table.with_column("reward", rewards, heading_of="total")
    return table.noting("Rewards", f"the steps in '{table.heading('total')}', a running total")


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
        if end not in (*usual_codes, -1) and len(rest) < 0.75 * len(values):
            continue  # so common a value is one of the task's rewards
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
