"""This module reads a bandit's data, in the project's columns, Gershman's (2018) or hBayesDM's."""

from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import CODING, MAX_OFFERS
from reward_lab.engine.core.findings import contradiction
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.cells import natural_order
from reward_lab.engine.data.codes import (
    count_codes,
    counted_from,
    describe_coding,
    likeliest_coding,
    positions_in,
    refuse_extra_codes,
)
from reward_lab.engine.data.columns import BLOCK, REWARD, TOTAL, Column
from reward_lab.engine.data.context import TaskRules
from reward_lab.engine.data.order import changes_within_person
from reward_lab.engine.data.rewards import PAYOUT_TOLERANCE
from reward_lab.engine.data.table import TrialTable
from reward_lab.engine.tasks.bandit import detectors, offers
from reward_lab.engine.tasks.schedules import MAX_ARMS

_ARM_NUMBERS = range(MAX_OFFERS + 1)  # Files number their arms from 0 or from 1.

LAYOUT = (
    BLOCK._replace(new_problem=True),
    Column("action", ("choice", "response", "arm", "deck"), required=True, options=MAX_ARMS,
           is_open=True, raw=True, about="the arm chosen",
           hints="choice chose act resp key arm option bandit pick side"),
    REWARD._replace(aliases=("outcome", "points", "rewarded"), generated=False,
                    unless=("total", "gain")),
    TOTAL,
    Column("gain", stands_in=True),
    Column("loss"),
    *offers.LAYOUT,
    *(Column(f"reward_{n}", (f"payout_{n}", f"payoff_{n}")) for n in _ARM_NUMBERS),
    *(Column(f"expected_{n}", (f"mu_{n}", f"chance_{n}")) for n in _ARM_NUMBERS),
)  # fmt: skip


def _with_losses_subtracted(table: TrialTable) -> TrialTable:
    """Make the reward of `gain` and `loss`, if there is none."""
    if "reward" in table:
        return table.without("gain", "loss")
    net, words = table["gain"], f"'{table.heading('gain')}'"
    if "loss" in table:
        loss = table["loss"]
        table.refuse((loss > 0) & (loss < 0).any(), "loss", "other losses here are negative")
        both_empty = np.isnan(net) & np.isnan(loss)
        net = np.where(both_empty, np.nan, np.nan_to_num(net) - np.abs(np.nan_to_num(loss)))
        words += f" less the size of '{table.heading('loss')}'"
    return table.with_column("reward", net, heading_of="gain").noting("Rewards", words)


def _arranged(table: TrialTable) -> TrialTable:
    """Number the arms, and fill in what is on offer and what each arm would pay."""
    payouts, expectations = (offers.column_per_arm(table, stem) for stem in ("reward", "expected"))
    if offers.shows_options(table):
        table = offers.with_options_shown(table)
    else:
        table = _with_arms(table, max(payouts, expectations, key=len))
        if table.was_named("pair"):
            table = offers.with_pairs(table)
    table = _with_field_per_arm(table, "payouts", payouts)
    table = _with_field_per_arm(table, "chances", expectations)
    table = _with_avoided_losses(offers.with_forced_trials(table))
    block = np.ones(len(table), np.int8)
    if "block" in table:
        block = np.clip(np.nan_to_num(table["block"]), 0, np.iinfo(np.int32).max)
    return _with_rewards_confirmed(table.with_fields(block=block))


def _with_arms(table: TrialTable, per_arm: list[str]) -> TrialTable:
    codes = _arm_codes(table, per_arm)
    action = positions_in(table, "action", codes)
    words = describe_coding(codes)
    refuse_extra_codes(table, "action", table.answered, action < 0, f"the arms are {words}", codes)
    table = replace(table, action_codes=codes).noting(CODING, f"{table.heading('action')} {words}")
    if len(codes) > 2 and not (table.settings["actions"] or per_arm or table.was_named("pair")):
        text = f"there are {len(codes)}, as the choices show. If more, give --set actions=N"
        table = table.noting("Arms", text)
    return table.with_fields(action=np.where(table.answered, action, np.int8(-1)))


def _arm_codes(table: TrialTable, per_arm: list[str]) -> list[str]:
    """Return the arms' codes in order, with any that nobody tried.

    `per_arm` are the names of any columns of which the file has one for each arm.
    """
    found, stated = count_codes(table, "action", table.answered), table.settings["actions"]
    if "action" in table.sheet.computed and found.keys() <= set(counted_from(0, MAX_ARMS)):
        highest = max(map(int, found), default=0)
        return counted_from(0, stated or max(highest + 1, len(per_arm), 2))
    if stated:
        return likeliest_coding(table, "action", stated, table.answered, found, usual_first=1)
    if 2 <= len(per_arm) <= MAX_ARMS:
        for first in (0, 1) if per_arm[0].endswith("0") else (1, 0):
            if found.keys() <= set(counted_from(first, len(per_arm))):
                return counted_from(first, len(per_arm))
    if len(found) > (MAX_OFFERS if table.was_named("pair") else MAX_ARMS):
        rarest = [code for code, _ in found.most_common()[MAX_ARMS:]]
        table.refuse(
            table.answered & (positions_in(table, "action", rarest) >= 0),
            "action",
            f"this column has {len(found):,} codes, and a bandit has at most {MAX_ARMS} arms, "
            "unless --column left=HEADING and --column right=HEADING say which were on offer",
        )
    codes = sorted(found, key=natural_order)
    is_counted = len(codes) > 2 and codes[0] in ("0", "1")
    if is_counted and found.keys() <= set(counted_from(int(codes[0]), MAX_ARMS)):
        return [str(code) for code in range(int(codes[0]), int(codes[-1]) + 1)]
    return codes


def _with_field_per_arm(table: TrialTable, field: str, names: list[str]) -> TrialTable:
    """Fill a field from a column for each arm, or for each offer. Leave any others unused."""
    if len(names) < 2:
        return table.without(*names)
    values = np.column_stack([table.bounded(one, -HUGE, HUGE, ~table.empty(one)) for one in names])
    if "offered" in table.fields:
        cells = offers.spread_over_offers(table, values)
    else:
        cells = values if len(names) == len(table.action_codes) else None
    return table.without(*names) if cells is None else table.with_fields(**{field: cells})


def _with_avoided_losses(table: TrialTable) -> TrialTable:
    """Mark the problems that have losses and no gains. There, a reward of 0 is the good outcome."""
    rewards = table.fields["reward"]
    if not np.fmin.reduce(rewards) < 0 < np.fmax.reduce(rewards):
        return table
    problem: Array = np.cumsum(table.problem_begins() | changes_within_person(table, "block"))
    if "offered" in table.fields:
        _, offer = np.unique(table.fields["offered"], return_inverse=True)
        _, problem = np.unique(problem * (offer.max() + 1) + offer, return_inverse=True)
    has_gains, has_losses = (np.bincount(problem, rows) > 0 for rows in (rewards > 0, rewards < 0))
    return table.with_fields(only_losses=(has_losses & ~has_gains)[problem])


def _with_rewards_confirmed(table: TrialTable) -> TrialTable:
    """Compare the rewards with the payouts. A loss in its own column is no code for a miss."""
    answered, rewards = table.answered, table.fields["reward"]
    confirmed: Array | None = None
    if "payouts" in table.fields and answered.any():
        paid = table.fields["payouts"][np.arange(len(table)), table.fields["action"]]
        gap, tolerance = np.abs(rewards - paid), PAYOUT_TOLERANCE * np.nanmax(np.abs(rewards))
        confirmed, disagrees = gap <= tolerance, (gap > tolerance)[answered]
        findings = contradiction(disagrees, "reward", "the payout of the arm chosen")
        table = table.with_findings(findings)
    return replace(table, confirmed=answered if "loss" in table else confirmed)


RULES = TaskRules(
    prepare=_with_losses_subtracted,
    before_decoding=(
        detectors.unused_sides,
        detectors.lone_side,
        detectors.unused_pairs,
        detectors.doubtful_codes,
    ),
    arrange=_arranged,
    across_files=(detectors.arm_that_never_pays,),
    per_action=("payouts", "chances"),
    forced_trials="column",
)
