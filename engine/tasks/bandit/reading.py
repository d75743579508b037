"""This module reads a bandit's data, in the project's columns, Gershman's (2018) or hBayesDM's."""

from collections import Counter

import numpy as np

from reward_lab.engine.core.dataset import CODING
from reward_lab.engine.core.findings import contradiction
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.cells import natural_order
from reward_lab.engine.data.codes import (
    ask_if_misses,
    ask_if_own_codes,
    count_codes,
    counted_from,
    describe_coding,
    never_pays,
    positions_in,
)
from reward_lab.engine.data.columns import BLOCK, REWARD, TOTAL, Column
from reward_lab.engine.data.misses import MISS_LIKE, is_response_time, missed_trials
from reward_lab.engine.data.questions import NONE, Option, answer, miss_answer, no_miss_answer
from reward_lab.engine.data.rewards import PAYOUT_TOLERANCE, decode_rewards
from reward_lab.engine.data.table import Fields, TrialTable
from reward_lab.engine.tasks.bandit import offers
from reward_lab.engine.tasks.schedules import MAX_ARMS

# A code that never paid is asked about after this many trials: as one of three codes, or of more.
UNPAID_AMONG_THREE, UNPAID_AMONG_MORE = 8, 30
RARE_ZERO = 0.02  # A code of 0 on less than this share of trials may mark a miss.
_ARM_NUMBERS = range(MAX_ARMS + 1)  # Files number their arms from 0 or from 1.
LAYOUT = (
    BLOCK._replace(new_problem=True),
    Column("action", ("choice", "response", "arm", "deck"), required=True, options=MAX_ARMS,
           about="the arm chosen", hints="choice chose act resp key arm option bandit pick side"),
    REWARD._replace(aliases=("outcome", "points"), generated=False, unless=("total", "gain")),
    TOTAL,
    Column("gain", stands_in=True),
    Column("loss"),
    *offers.LAYOUT,
    *(Column(f"reward_{n}", (f"payout_{n}", f"payoff_{n}")) for n in _ARM_NUMBERS),
    *(Column(f"expected_{n}", (f"mu_{n}", f"chance_{n}")) for n in _ARM_NUMBERS),
)  # fmt: skip


def decode(table: TrialTable, rows: Fields) -> None:
    """Fill the rows from the table. The codes of the choices show how many arms there are."""
    has_losses = _subtract_losses(table)
    rows["missed"] = missed_trials(table, ("action",), ("reward",))
    offers.arrange(table, rows)
    answered = ~rows["missed"]
    payouts, expectations = _column_per_arm(table, "reward"), _column_per_arm(table, "expected")
    table.action_codes = _arm_codes(table, answered, max(payouts, expectations, key=len))
    action = np.where(answered, positions_in(table, "action", table.action_codes), np.int8(-1))
    table.note(CODING, f"{table.heading('action')} {describe_coding(table.action_codes)}")
    rows["action"] = action
    if "block" in table:
        rows["block"] = np.clip(np.nan_to_num(table["block"]), 0, np.iinfo(np.int32).max)
    else:
        rows["block"] = np.ones(len(table), np.int8)
    _decode_per_arm(table, rows, "payouts", payouts)
    _decode_per_arm(table, rows, "chances", expectations)

    confirmed = None
    if "payouts" in rows and answered.any():
        gap = np.abs(table["reward"] - rows["payouts"][np.arange(len(table)), action])
        tolerance = PAYOUT_TOLERANCE * np.abs(table["reward"][answered]).max()
        confirmed, disagrees = gap <= tolerance, (gap > tolerance)[answered]
        table.findings += contradiction(disagrees, "reward", "the payout of the arm chosen")
    if has_losses:  # a loss in a column of its own is no code for a miss
        confirmed = answered
    rows["reward"] = decode_rewards(table, answered, confirmed)


def _subtract_losses(table: TrialTable) -> bool:
    """Make the reward of `gain` and `loss` if there is none. Return whether a loss was used."""
    if "reward" in table:
        for name in {"gain", "loss"} & table.cells.keys():
            table.drop(name)
        return False
    net, words = table["gain"], f"'{table.heading('gain')}'"
    if "loss" in table:
        loss = table["loss"]
        table.refuse((loss > 0) & (loss < 0).any(), "loss", "other losses here are negative")
        both_empty = np.isnan(net) & np.isnan(loss)
        net = np.where(both_empty, np.nan, np.nan_to_num(net) - np.abs(np.nan_to_num(loss)))
        words += f" less the size of '{table.heading('loss')}'"
    table.cells["reward"], table.places["reward"] = net, table.places["gain"]
    table.note("Rewards", words)
    return "loss" in table


def _column_per_arm(table: TrialTable, stem: str) -> list[str]:
    """Return the names of the table's columns such as `reward_0` and `reward_1`."""
    return [f"{stem}_{number}" for number in _ARM_NUMBERS if f"{stem}_{number}" in table]


def _decode_per_arm(table: TrialTable, rows: Fields, field: str, names: list[str]) -> None:
    """Fill a field from a column for each arm. With too few or too many, leave them unused."""
    if len(names) != len(table.action_codes) or len(names) < 2:
        for name in names:
            table.drop(name)
        return
    rows[field] = np.full((len(table), MAX_ARMS), np.nan)
    for arm, name in enumerate(names):
        rows[field][:, arm] = table.bounded(name, -HUGE, HUGE, ~table.empty(name))


def _arm_codes(table: TrialTable, answered: Array, per_arm: list[str]) -> list[str]:
    """Return the arms' codes in order, with any that nobody tried.

    `per_arm` are the names of any columns of which the file has one for each arm.
    """
    found = count_codes(table, "action", answered)
    if "action" in table.sheet.computed and found.keys() <= set(counted_from(0, MAX_ARMS)):
        return counted_from(0, max(*(int(code) + 1 for code in found), len(per_arm), 2))
    if 2 <= len(per_arm) <= MAX_ARMS:
        for first in (0, 1) if per_arm[0].endswith("0") else (1, 0):
            if found.keys() <= set(counted_from(first, len(per_arm))):
                return counted_from(first, len(per_arm))
    suspects = [code for code in found if MISS_LIKE.fullmatch(code)]
    if len(found) > 2:
        are_arms = answer("each code is an arm of its own", Option("code", NONE, "action"))
        ask_if_own_codes(table, "action", answered, are_arms)
        is_rare = found["0"] < RARE_ZERO * found.total()
        if found["0"] and (is_rare or never_pays(table, "action", "0", answered)):
            suspects.append("0")
    if len(suspects) < len(found):
        ask_if_misses(table, "action", answered, suspects)
    if len(found) > MAX_ARMS:
        rarest = [code for code, _ in found.most_common()[MAX_ARMS:]]
        table.refuse(
            answered & (positions_in(table, "action", rarest) >= 0),
            "action",
            f"this column has {len(found):,} codes, and a bandit has at most {MAX_ARMS} arms",
        )
    codes = sorted(found, key=natural_order)
    if len(codes) <= 2:
        return codes
    if not table.has_no_miss_codes("action"):
        _note_suspect_action(table, answered, found)
    if codes[0] in ("0", "1") and found.keys() <= set(counted_from(int(codes[0]), MAX_ARMS)):
        return [str(code) for code in range(int(codes[0]), int(codes[-1]) + 1)]
    return codes


def _note_suspect_action(table: TrialTable, answered: Array, found: Counter[str]) -> None:
    """Prepare a question about the rarest code if it never paid, as it may mark a miss."""
    code, count = found.most_common()[-1]
    if count > found.total() / 5 or not never_pays(table, "action", code, answered):
        return
    rows = answered & table.holding("action", code)
    times = (cells.numbers() for heading, cells in table.unused() if is_response_time(heading))
    is_untimed = any(
        not (own[rows] > 0).any() and (own[answered] > 0).mean() > 0.5 for own in times
    )
    # Among three or more arms that do pay, one that has not yet paid is nothing odd.
    if is_untimed or count >= (UNPAID_AMONG_THREE if len(found) == 3 else UNPAID_AMONG_MORE):
        reason = "that code is rare and never paid"
        table.suspect_actions[code] = table.fault(
            rows,
            "action",
            f"{reason}, and has no response time" if is_untimed else reason,
            miss_answer("action", code),
            no_miss_answer("it is one of the arms", "action"),
        )
