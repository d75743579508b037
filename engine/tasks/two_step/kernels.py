"""The hybrid learner of Kool, Cushman & Gershman (2016), in the form of Smid et al. (2022)."""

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

ROW = record(
    trial="i8", missed="?", fresh="?", s1="i1", stimuli_first="i1", action="i1", s2="i1",
    position="i1",
    observed="i1", renumbered="i1", reward="f8", reward_0="f8", reward_1="f8", luck="f8",
)  # fmt: skip
_PER_ACTION = ("mb_value", "mf_value", "choice_bonus", "response_bonus", "value")
TERMS = record(
    **{f"{term}_{action}": "f8" for term in _PER_ACTION for action in (0, 1)},
    policy_1="f8", stage1_prediction_error="f8", stage2_prediction_error="f8",
    q_mf_0="f8", q_mf_1="f8", q_mf_2="f8", q_mf_3="f8", q2_0="f8", q2_1="f8", nll="f8",
)  # fmt: skip
MEASURES = (
    "stay_same_low", "stay_same_high", "stay_different_low", "stay_different_high",
    "reward_above_chance",
)  # fmt: skip
# What the learner carries between trials: Q_MF by (start, action), Q2, and the last response.
Q2, LAST_START, LAST_ACTION, LAST_POSITION, MEMORY_SIZE = 4, 6, 7, 8, 9


@rule
def fresh_memory(q_init: float) -> Array:
    memory = np.full(MEMORY_SIZE, -1.0)
    memory[:LAST_START] = q_init
    return memory


@rule
def payout(action: float, state_0: float, state_1: float) -> float:
    """Action 1 leads to state 0. Multiplied out, so that there is no branch to guess."""
    return action * state_0 + (1 - action) * state_1


@rule
def respond(row: Record, action: int) -> None:
    """The task's answer to an action."""
    row["action"] = row["observed"] = action
    row["s2"] = 1 - action
    row["position"] = int(row["stimuli_first"]) ^ action
    row["reward"] = payout(action, row["reward_0"], row["reward_1"])


@rule
def repeats(
    action: float, start: float, left: float, last: tuple[float, float, float]
) -> tuple[float, float]:
    """M and R: whether the action repeats the last choice, and the last response's side."""
    last_start, last_action, last_position = last
    same_choice = (start == last_start) & (action == last_action)
    return 1.0 if same_choice else 0.0, 1.0 if (left != action) == last_position else 0.0


@rule
def trial(row: Record, memory: Array, theta: Array, generate: bool, term: Record) -> None:
    beta, alpha, trace, w, pi, rho = theta[0], theta[1], theta[2], theta[3], theta[4], theta[5]
    start, left = int(row["s1"]), int(row["stimuli_first"])
    last = memory[LAST_START], memory[LAST_ACTION], memory[LAST_POSITION]
    (m0, r0), (m1, r1) = repeats(0, start, left, last), repeats(1, start, left, last)
    mb0, mb1, mf0, mf1 = memory[Q2 + 1], memory[Q2], memory[2 * start], memory[2 * start + 1]
    value0 = hybrid_value(w, mb0, mf0) + pi * m0 + rho * r0
    value1 = hybrid_value(w, mb1, mf1) + pi * m1 + rho * r1
    log_odds = beta * (value1 - value0)
    policy = logistic(log_odds)
    if generate:
        respond(row, int(row["luck"] < policy))

    first, second = 2 * start + int(row["action"]), Q2 + int(row["s2"])
    error1, error2, memory[first], memory[second] = sarsa_update(
        memory[first], memory[second], row["reward"], alpha, trace
    )
    memory[LAST_START], memory[LAST_ACTION] = start, row["action"]
    memory[LAST_POSITION] = row["position"]

    term["mb_value_0"], term["mb_value_1"] = mb0, mb1
    term["mf_value_0"], term["mf_value_1"] = mf0, mf1
    term["choice_bonus_0"], term["choice_bonus_1"] = pi * m0, pi * m1
    term["response_bonus_0"], term["response_bonus_1"] = rho * r0, rho * r1
    term["value_0"], term["value_1"], term["policy_1"] = value0, value1, policy
    term["stage1_prediction_error"], term["stage2_prediction_error"] = error1, error2
    term["nll"] = surprise(log_odds if row["observed"] else -log_odds)


@rule
def record_values(memory: Array, term: Record) -> None:
    term["q_mf_0"], term["q_mf_1"] = memory[0], memory[1]
    term["q_mf_2"], term["q_mf_3"] = memory[2], memory[3]
    term["q2_0"], term["q2_1"] = memory[Q2], memory[Q2 + 1]


@Kernel
def loop(rows: Array, starts: Array, theta: Array, generate: bool, terms: Array) -> None:
    for person in range(len(starts) - 1):
        memory = fresh_memory(theta[6])
        for t in range(starts[person], starts[person + 1]):
            row, term = rows[t], terms[min(t, len(terms) - 1)]
            if not row["missed"]:
                trial(row, memory, theta, generate, term)
            record_values(memory, term)


@Kernel
def tally(rows: Array, starts: Array, midpoint: float, sums: Array, counts: Array) -> None:
    for person in range(len(starts) - 1):
        for t in range(starts[person], starts[person + 1]):
            row, last = rows[t], rows[t - 1]
            if row["missed"]:
                continue
            chance = (row["reward_0"] + row["reward_1"]) / 2
            if not math.isnan(chance):
                sums[person, 4] += row["reward"] - chance
                counts[person, 4] += 1
            if t > starts[person] and not last["missed"]:
                cell = 2 * int(row["s1"] != last["s1"]) + int(last["reward"] > midpoint)
                sums[person, cell] += row["s2"] == last["s2"]
                counts[person, cell] += 1
