"""The same rules with parameter sets in the inner loop, which then vectorises."""

import numpy as np

from reward_lab.engine.jit import Kernel
from reward_lab.engine.numerics import LANES, Array, delta_rule, take_logs, vector_exp
from reward_lab.engine.tasks.set_size.kernels import (
    ACTIONS,
    GAIN,
    MAX_SET_SIZE,
    START,
    load_weight,
    mixed,
    slow_step,
    wm_rate,
)

# Each probability exceeds exp(−51), so a product of this many cannot underflow.
TRIALS_PER_LOG = 12


@Kernel
def likelihood(rows: Array, thetas: Array, nll: Array) -> None:
    """A running product saves most of the logs."""
    # One array with constant offsets lets the compiler see that its parts do not overlap.
    lanes = np.empty(12 * LANES)
    alpha, sticky, wm_weight, decay, lapse, wm_bias, slow_bias, r0, capacity = (
        0, LANES, 2 * LANES, 3 * LANES, 4 * LANES, 5 * LANES, 6 * LANES, 7 * LANES, 8 * LANES,
    )  # fmt: skip
    weight, total, product = 9 * LANES, 10 * LANES, 11 * LANES
    wm, slow = np.empty((2, MAX_SET_SIZE * ACTIONS, LANES))
    odds = np.empty(4 * LANES)
    for first in range(0, len(nll), LANES):
        count = min(LANES, len(nll) - first)
        for i in range(count):
            for k in range(9):
                lanes[k * LANES + i] = thetas[k, first + i]
            lanes[total + i], lanes[product + i] = 0.0, 1.0
        wm_third, slow_second, slow_third = odds[count:], odds[2 * count :], odds[3 * count :]
        last = -1
        for t in range(len(rows)):
            row = rows[t]
            size = int(row["set_size"])
            if t == 0 or row["block"] != rows[t - 1]["block"]:
                wm[: size * ACTIONS], slow[: size * ACTIONS], last = START, START, -1
                for i in range(count):
                    lanes[weight + i] = load_weight(lanes[wm_weight + i], lanes[capacity + i], size)
            if not row["missed"]:
                action, reward = int(row["action"]), row["reward"]
                second, third = (action + 1) % ACTIONS, (action + 2) % ACTIONS
                favour2 = 1.0 * (second == last) - 1.0 * (action == last)
                favour3 = 1.0 * (third == last) - 1.0 * (action == last)
                base = ACTIONS * row["stimulus"]
                a, b, c = base + action, base + second, base + third
                # The odds of each other action against the chosen one, under both tables.
                for i in range(count):
                    bonus2, bonus3 = lanes[sticky + i] * favour2, lanes[sticky + i] * favour3
                    odds[i] = wm[b, i] - wm[a, i] + bonus2
                    wm_third[i] = wm[c, i] - wm[a, i] + bonus3
                    slow_second[i] = slow[b, i] - slow[a, i] + bonus2
                    slow_third[i] = slow[c, i] - slow[a, i] + bonus3
                for i in range(4 * count):
                    odds[i] = vector_exp(GAIN * odds[i])
                for i in range(count):
                    lanes[product + i] *= mixed(
                        lanes[weight + i],
                        lanes[lapse + i],
                        1 / (1 + odds[i] + wm_third[i]),
                        1 / (1 + slow_second[i] + slow_third[i]),
                    )
                for cell in range(size * ACTIONS):
                    for i in range(count):
                        wm[cell, i] = delta_rule(wm[cell, i], lanes[decay + i], START)
                for i in range(count):
                    wm[a, i] = delta_rule(wm[a, i], wm_rate(reward, lanes[wm_bias + i]), reward)
                    rate, target = slow_step(
                        reward, lanes[alpha + i], lanes[slow_bias + i], lanes[r0 + i]
                    )
                    slow[a, i] = delta_rule(slow[a, i], rate, target)
                last = action
            if (t + 1) % TRIALS_PER_LOG == 0 or t + 1 == len(rows):
                take_logs(lanes, total, product, count)
        for i in range(count):
            nll[first + i] = -lanes[total + i]
