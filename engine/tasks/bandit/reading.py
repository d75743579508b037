"""A bandit's data: the plain columns, Gershman's, and hBayesDM's."""

from collections import Counter

import numpy as np

from reward_lab.engine.core.findings import contradiction
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.cells import natural
from reward_lab.engine.data.codes import (
    MISS_LIKE,
    ask_if_misses,
    ask_if_own_codes,
    counted_from,
    is_unpaid,
    positions_in,
    spelt,
    tally,
)
from reward_lab.engine.data.columns import BLOCK, REWARD, TOTAL, Column
from reward_lab.engine.data.questions import NONE, Option, answer
from reward_lab.engine.data.rewards import rewards
from reward_lab.engine.data.table import Fields, TrialTable
from reward_lab.engine.data.unscored import is_response_time
from reward_lab.engine.tasks.bandit import offers
from reward_lab.engine.tasks.schedules import MAX_ARMS

FEW_UNPAID, MANY_UNPAID = 8, 30
_NUMBERS = range(MAX_ARMS + 1)  # files number their arms from 0 or from 1
LAYOUT = (
    BLOCK._replace(new_problem=True),
    Column("action", ("choice", "response", "arm", "deck"), required=True, options=MAX_ARMS,
           about="the arm chosen", hints="choice chose act resp key arm option bandit pick side"),
    REWARD._replace(aliases=("outcome", "points"), generated=False, unless=("total", "gain")),
    TOTAL,
    Column("gain", stands_in=True),
    Column("loss"),
    *offers.LAYOUT,
    *(Column(f"reward_{n}", (f"payout_{n}", f"payoff_{n}")) for n in _NUMBERS),
    *(Column(f"expected_{n}", (f"mu_{n}", f"chance_{n}")) for n in _NUMBERS),
)  # fmt: skip


def decode(table: TrialTable, rows: Fields) -> None:
    is_net = _add_gains_and_losses(table)
    rows["missed"] = table.missed(("action",), ("reward",))
    offers.arrange(table, rows)
    answered = ~rows["missed"]
    families = {
        field: [name for n in _NUMBERS if (name := f"{stem}_{n}") in table]
        for field, stem in (("payouts", "reward"), ("chances", "expected"))
    }
    table.options = _arms(table, answered, max(families.values(), key=len))
    action = np.where(answered, positions_in(table, "action", table.options), np.int8(-1))
    table.note("Coding", f"{table.heading('action')} {spelt(table.options)}")
    rows["action"] = action
    blocks = np.clip(np.nan_to_num(table["block"]), 0, 2**31 - 1) if "block" in table else None
    rows["block"] = np.ones(len(table), np.int8) if blocks is None else blocks
    confirmed = None
    for field, names in families.items():
        if len(names) != len(table.options) or len(names) < 2:
            for name in names:
                table.drop(name)
            continue
        rows[field] = np.full((len(table), MAX_ARMS), np.nan)
        for arm, name in enumerate(names):
            rows[field][:, arm] = table.bounded(name, -HUGE, HUGE, ~table.empty(name))
        if field == "payouts" and answered.any():
            gap = np.abs(table["reward"] - rows[field][np.arange(len(table)), action])
            tolerance = 1e-3 * np.abs(table["reward"][answered]).max()
            confirmed = gap <= tolerance
            wrong = (gap > tolerance)[answered]
            table.findings += contradiction(wrong, "reward", "the payout of the arm chosen")
    rows["reward"] = rewards(table, answered, answered if is_net else confirmed)


def _add_gains_and_losses(table: TrialTable) -> bool:
    if "reward" in table:
        for name in {"gain", "loss"} & table.cells.keys():
            table.drop(name)
        return False
    net, words = table["gain"], f"'{table.heading('gain')}'"
    if "loss" in table:
        loss, heading = table["loss"], table.heading("loss")
        table.refuse((loss > 0) & (loss < 0).any(), "loss", "other losses here are negative")
        net = np.where(
            np.isnan(net) & np.isnan(loss), np.nan, np.nan_to_num(net) - np.abs(np.nan_to_num(loss))
        )
        words += f" less the size of '{heading}'"
    table.cells["reward"], table.places["reward"] = net, table.places["gain"]
    table.note("Rewards", words)
    return "loss" in table


def _arms(table: TrialTable, answered: Array, per_arm: list[str]) -> list[str]:
    """The arms' codes in order, with any that nobody tried. `per_arm` are columns, one for each."""
    found = tally(table, "action", answered)
    if 2 <= len(per_arm) <= MAX_ARMS:
        named_from = int(per_arm[0][-1] != "0")
        for first in named_from, 1 - named_from:
            if found.keys() <= set(order := counted_from(first, len(per_arm))):
                return order
    if len(found) > 2:
        arms = answer("each code is an arm of its own", Option("code", NONE, "action"))
        ask_if_own_codes(table, "action", answered, arms)
    suspects = [code for code in found if MISS_LIKE.fullmatch(code)]
    if len(found) > 2 and found["0"]:
        is_rare = found["0"] < 0.02 * found.total()
        suspects += ["0"] if is_rare or is_unpaid(table, "action", "0", answered) else []
    if len(suspects) < len(found):
        ask_if_misses(table, "action", answered, suspects)
    if len(found) > MAX_ARMS:
        rare = [code for code, _ in found.most_common()[MAX_ARMS:]]
        table.refuse(
            answered & (positions_in(table, "action", rare) >= 0),
            "action",
            f"this column has {len(found):,} codes, and a bandit has at most {MAX_ARMS} arms",
        )
    order = sorted(found, key=natural)
    if len(order) > 2 and not table.is_literal("action"):
        _note_unpaid(table, answered, found)
    if (
        len(order) > 2
        and order[0] in ("0", "1")
        and found.keys() <= set(counted_from(int(order[0]), MAX_ARMS))
    ):
        return counted_from(int(order[0]), int(order[-1]) - int(order[0]) + 1)
    return order


def _note_unpaid(table: TrialTable, answered: Array, found: Counter[str]) -> None:
    """The rarest code may mark a miss. The question waits until every file has been read."""
    code, count = found.most_common()[-1]
    if count > found.total() / 5 or not is_unpaid(table, "action", code, answered):
        return
    rows = answered & (table["action"] == table.labels["action"].index(code))
    untimed = (~(c.numbers() > 0) for heading, c in table.unused() if is_response_time(heading))
    is_untimed = any(none[rows].all() and none[answered].mean() < 0.5 for none in untimed)
    # Among three or more arms that do pay, one that has not yet paid is nothing odd.
    if is_untimed or count >= (FEW_UNPAID if len(found) == 3 else MANY_UNPAID):
        table.unpaid[code] = table.fault(
            rows,
            "action",
            "that code is rare and never paid" + ", and has no response time" * is_untimed,
            table.a_miss("action", code),
            answer("it is one of the arms", Option("missing", NONE, "action")),
        )
