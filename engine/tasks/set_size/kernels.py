"""Collins' mixture of working memory and a slow process, which is a habit or RL."""

import math

import numpy as np

from reward_lab.engine.dataset import record
from reward_lab.engine.jit import Kernel, rule
from reward_lab.engine.numerics import Array, Record, delta_rule

ACTIONS = 3
START = 1 / ACTIONS
GAIN = 25.0  # the fixed inverse temperature of both policies
MAX_SET_SIZE = 9
MAX_PRESENTATION = 15  # the length of a learning curve

ROW = record(
    trial="i8", missed="?", fresh="?", set_size="i1", stimulus="i1", action="i1",
    correct_action="i1",
    block="i4", reward="f8", luck="f8",
)  # fmt: skip
_PER_ACTION = ("wm_policy", "slow_policy", "policy")
TERMS = record(
    weight="f8", previous_action="i1",
    **{f"{term}_{action}": "f8" for term in _PER_ACTION for action in range(ACTIONS)},
    **{f"wm_{term}": "f8" for term in ("before", "decayed", "rate", "after")},
    **{f"slow_{term}": "f8" for term in ("before", "rate", "target", "after")},
    nll="f8",
    # Both whole tables, as they stood when the choice was made.
    wm_table=("f8", (MAX_SET_SIZE, ACTIONS)), slow_table=("f8", (MAX_SET_SIZE, ACTIONS)),
)  # fmt: skip
SIZES = range(1, MAX_SET_SIZE + 1)
MEASURES = (
    *(f"accuracy_{size}_{shown + 1}" for size in SIZES for shown in range(MAX_PRESENTATION)),
    *(f"{error}_error_{size}" for size in SIZES for error in ("same", "other")),
    "reward_above_chance",
)


@rule
def load_weight(wm_weight: float, capacity: float, set_size: int) -> float:
    return wm_weight * min(1.0, capacity / set_size)


@rule
def mixed(weight: float, lapse: float, wm_policy: float, slow_policy: float) -> float:
    return lapse * START + (1 - lapse) * (weight * wm_policy + (1 - weight) * slow_policy)


@rule
def wm_rate(reward: float, wm_bias: float) -> float:
    return 1.0 if reward else wm_bias


@rule
def slow_step(reward: float, rate: float, slow_bias: float, r0: float) -> tuple[float, float]:
    """The slow process's rate and target."""
    return (rate, 1.0) if reward else (rate * slow_bias, r0)


@rule
def softmax(values: Array, stickiness: float, last: int) -> tuple[float, float, float]:
    # Values stay within 0 to 1 and stickiness within ±1, so this cannot overflow.
    odds0 = math.exp(GAIN * (values[0] + stickiness * (last == 0)))
    odds1 = math.exp(GAIN * (values[1] + stickiness * (last == 1)))
    odds2 = math.exp(GAIN * (values[2] + stickiness * (last == 2)))
    total = odds0 + odds1 + odds2
    return odds0 / total, odds1 / total, odds2 / total


@rule
def respond(row: Record, action: int) -> None:
    """The task's answer to an action."""
    row["action"], row["reward"] = action, action == row["correct_action"]


@Kernel
def loop(rows: Array, starts: Array, theta: Array, generate: bool, terms: Array) -> None:
    alpha, sticky, wm_weight, decay, lapse, wm_bias, slow_bias, r0, capacity = theta
    wm, slow = np.empty((MAX_SET_SIZE, ACTIONS)), np.empty((MAX_SET_SIZE, ACTIONS))
    wm_cells, last = wm.reshape(-1), -1
    for person in range(len(starts) - 1):
        for t in range(starts[person], starts[person + 1]):
            row, term = rows[t], terms[min(t, len(terms) - 1)]
            if t == starts[person] or row["block"] != rows[t - 1]["block"]:
                wm[:], slow[:], last = START, START, -1
            if len(terms) == len(rows):
                # Copies. Assigning to a slice instead takes numba several seconds to compile.
                np.positive(wm, term["wm_table"])
                np.positive(slow, term["slow_table"])
            if row["missed"]:
                continue
            shown, size = int(row["stimulus"]), int(row["set_size"])
            weight = load_weight(wm_weight, capacity, size)
            wm0, wm1, wm2 = softmax(wm[shown], sticky, last)
            slow0, slow1, slow2 = softmax(slow[shown], sticky, last)
            policy = (
                mixed(weight, lapse, wm0, slow0),
                mixed(weight, lapse, wm1, slow1),
                mixed(weight, lapse, wm2, slow2),
            )
            term["weight"], term["previous_action"] = weight, last
            term["wm_policy_0"], term["wm_policy_1"], term["wm_policy_2"] = wm0, wm1, wm2
            term["slow_policy_0"], term["slow_policy_1"] = slow0, slow1
            term["slow_policy_2"] = slow2
            term["policy_0"], term["policy_1"], term["policy_2"] = policy
            if generate:
                luck = row["luck"]
                respond(row, int(luck >= policy[0]) + int(luck >= policy[0] + policy[1]))

            last, reward = int(row["action"]), row["reward"]
            term["nll"] = -math.log(policy[last])
            term["wm_before"], term["slow_before"] = wm[shown, last], slow[shown, last]
            for cell in range(size * ACTIONS):
                wm_cells[cell] = delta_rule(wm_cells[cell], decay, START)
            rate = wm_rate(reward, wm_bias)
            term["wm_decayed"], term["wm_rate"] = wm[shown, last], rate
            term["wm_after"] = wm[shown, last] = delta_rule(wm[shown, last], rate, reward)
            rate, target = slow_step(reward, alpha, slow_bias, r0)
            term["slow_rate"], term["slow_target"] = rate, target
            term["slow_after"] = slow[shown, last] = delta_rule(slow[shown, last], rate, target)


@Kernel
def tally(rows: Array, starts: Array, midpoint: float, sums: Array, counts: Array) -> None:
    shown, chosen = np.zeros(MAX_SET_SIZE, np.int64), np.zeros((MAX_SET_SIZE, ACTIONS), np.int64)
    for person in range(len(starts) - 1):
        for t in range(starts[person], starts[person + 1]):
            row = rows[t]
            if t == starts[person] or row["block"] != rows[t - 1]["block"]:
                shown[:], chosen[:] = 0, 0
            stimulus, size, action = int(row["stimulus"]), int(row["set_size"]), int(row["action"])
            if stimulus < 0:
                continue
            shown[stimulus] += 1
            if row["missed"]:
                continue
            sums[person, -1] += row["reward"] - START
            counts[person, -1] += 1
            if shown[stimulus] <= MAX_PRESENTATION:
                point = (size - 1) * MAX_PRESENTATION + shown[stimulus] - 1
                sums[person, point] += row["reward"]
                counts[person, point] += 1
            correct = int(row["correct_action"])
            # A first try at a stimulus has no past to repeat.
            if correct >= 0 and action != correct and chosen[stimulus].any():
                bar = MAX_SET_SIZE * MAX_PRESENTATION + 2 * (size - 1)
                sums[person, bar] += chosen[stimulus, action]
                sums[person, bar + 1] += chosen[stimulus, 3 - action - correct]
                counts[person, bar] += 1
                counts[person, bar + 1] += 1
            chosen[stimulus, action] += 1
