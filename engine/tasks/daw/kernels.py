"""The hybrid learner of Daw et al. (2011), with one learning rate and one temperature."""

import math

import numpy as np

from reward_lab.engine.dataset import record
from reward_lab.engine.jit import Kernel, rule
from reward_lab.engine.numerics import (
    Array,
    Record,
    logistic,
    surprise,
)
from reward_lab.engine.tasks.two_stage import hybrid_value, sarsa_update

# Chances and Q2 are numbered 2 × state + second action.
ROW = record(
    trial="i8", missed="?", fresh="?", action="i1", s2="i1", action2="i1", reward="f8",
    chance_0="f8", chance_1="f8", chance_2="f8", chance_3="f8", luck=("f8", (4,)),
)  # fmt: skip
FIRST_CHOICE, TRANSITION, SECOND_CHOICE, PAYOUT = range(4)  # what each number in `luck` decides
_PER_ACTION = ("best", "mb_value", "mf_value", "choice_bonus", "value", "second_value")
TERMS = record(
    **{f"{term}_{action}": "f8" for term in _PER_ACTION for action in (0, 1)},
    policy_1="f8", common="i1", second_policy_1="f8",
    stage1_prediction_error="f8", stage2_prediction_error="f8",
    q_mf_0="f8", q_mf_1="f8", q2_0="f8", q2_1="f8", q2_2="f8", q2_3="f8", nll="f8",
)  # fmt: skip
MEASURES = (
    "stay_reward_common", "stay_reward_rare", "stay_none_common", "stay_none_rare",
    "reward_above_chance",
)  # fmt: skip


@rule
def planned_value(common: float, likely_best: float, other_best: float) -> float:
    return common * likely_best + (1 - common) * other_best


@rule
def travel(row: Record, action: int, common: float) -> None:
    """The task's answer to a first choice."""
    row["action"] = action
    row["s2"] = action if row["luck"][TRANSITION] < common else 1 - action


@rule
def pay(row: Record, action2: int) -> None:
    """The task's answer to a second choice."""
    row["action2"] = action2
    chances = (row["chance_0"], row["chance_1"], row["chance_2"], row["chance_3"])
    row["reward"] = row["luck"][PAYOUT] < chances[2 * row["s2"] + action2]


@Kernel
def loop(rows: Array, starts: Array, theta: Array, generate: bool, terms: Array) -> None:
    beta, alpha, trace, w, pi, q_init, common = theta
    for person in range(len(starts) - 1):
        q_mf, q2, last = np.full(2, q_init), np.full(4, q_init), -1
        for t in range(starts[person], starts[person + 1]):
            row, term = rows[t], terms[min(t, len(terms) - 1)]
            if not row["missed"]:
                best0, best1 = max(q2[0], q2[1]), max(q2[2], q2[3])
                mb0, mb1 = planned_value(common, best0, best1), planned_value(common, best1, best0)
                bonus0, bonus1 = pi * (last == 0), pi * (last == 1)
                value0 = hybrid_value(w, mb0, q_mf[0]) + bonus0
                value1 = hybrid_value(w, mb1, q_mf[1]) + bonus1
                first_odds = beta * (value1 - value0)
                term["best_0"], term["best_1"] = best0, best1
                term["mb_value_0"], term["mb_value_1"] = mb0, mb1
                term["mf_value_0"], term["mf_value_1"] = q_mf[0], q_mf[1]
                term["choice_bonus_0"], term["choice_bonus_1"] = bonus0, bonus1
                term["value_0"], term["value_1"] = value0, value1
                term["policy_1"] = logistic(first_odds)
                if generate:
                    travel(row, int(row["luck"][FIRST_CHOICE] < term["policy_1"]), common)

                last, state = int(row["action"]), int(row["s2"])
                second_odds = beta * (q2[2 * state + 1] - q2[2 * state])
                term["common"], term["second_policy_1"] = last == state, logistic(second_odds)
                term["second_value_0"], term["second_value_1"] = q2[2 * state], q2[2 * state + 1]
                if generate:
                    pay(row, int(row["luck"][SECOND_CHOICE] < term["second_policy_1"]))

                cell = 2 * state + int(row["action2"])
                error1, error2, q_mf[last], q2[cell] = sarsa_update(
                    q_mf[last], q2[cell], row["reward"], alpha, trace
                )
                term["stage1_prediction_error"], term["stage2_prediction_error"] = error1, error2
                if len(terms) == len(rows):
                    first_nll = surprise(first_odds if last else -first_odds)
                    term["nll"] = first_nll + surprise(
                        second_odds if row["action2"] else -second_odds
                    )
            term["q_mf_0"], term["q_mf_1"] = q_mf[0], q_mf[1]
            term["q2_0"], term["q2_1"], term["q2_2"], term["q2_3"] = q2[0], q2[1], q2[2], q2[3]


@Kernel
def tally(rows: Array, starts: Array, midpoint: float, sums: Array, counts: Array) -> None:
    for person in range(len(starts) - 1):
        for t in range(starts[person], starts[person + 1]):
            row, last = rows[t], rows[t - 1]
            if row["missed"]:
                continue
            chance = (row["chance_0"] + row["chance_1"] + row["chance_2"] + row["chance_3"]) / 4
            if not math.isnan(chance):
                sums[person, 4] += row["reward"] - chance
                counts[person, 4] += 1
            if t > starts[person] and not last["missed"]:
                cell = 2 * int(last["reward"] <= midpoint) + int(last["action"] != last["s2"])
                sums[person, cell] += row["action"] == last["action"]
                counts[person, cell] += 1
