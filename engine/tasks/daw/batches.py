"""The same rules with parameter sets in the inner loop, laid out as the deterministic task's."""

import numpy as np

from reward_lab.engine.jit import Kernel
from reward_lab.engine.numerics import (
    LANES,
    Array,
    add_surprise,
    take_logs,
)
from reward_lab.engine.tasks.daw.kernels import planned_value
from reward_lab.engine.tasks.two_stage import TRIALS_PER_LOG, hybrid_value, sarsa_update


@Kernel
def likelihood(rows: Array, thetas: Array, nll: Array) -> None:
    lanes = np.empty(16 * LANES)
    beta, alpha, trace, w, pi, common = 0, LANES, 2 * LANES, 3 * LANES, 4 * LANES, 6 * LANES
    q_mf, q2, total, product, odds = 7 * LANES, 9 * LANES, 13 * LANES, 14 * LANES, 15 * LANES
    for first in range(0, len(nll), LANES):
        count = min(LANES, len(nll) - first)
        for i in range(count):
            for k in range(13):
                lanes[k * LANES + i] = thetas[k if k < 7 else 5, first + i]
            lanes[total + i], lanes[product + i] = 0.0, 1.0
        last_sign = 0.0
        for t in range(len(rows)):
            row = rows[t]
            if not row["missed"]:
                sign, reward = 1.0 if row["action"] else -1.0, row["reward"]
                cell = 2 * row["s2"] + row["action2"]
                chosen = lanes[q_mf + row["action"] * LANES :]
                reached, passed = lanes[q2 + cell * LANES :], lanes[q2 + (cell ^ 1) * LANES :]
                for i in range(count):
                    best0 = max(lanes[q2 + i], lanes[q2 + LANES + i])
                    best1 = max(lanes[q2 + 2 * LANES + i], lanes[q2 + 3 * LANES + i])
                    mb_gap = planned_value(lanes[common + i], best1 - best0, best0 - best1)
                    gap = hybrid_value(
                        lanes[w + i], mb_gap, lanes[q_mf + LANES + i] - lanes[q_mf + i]
                    )
                    gap += lanes[pi + i] * last_sign
                    lanes[odds + i] = sign * lanes[beta + i] * gap
                add_surprise(lanes, odds, total, product, count)
                for i in range(count):
                    lanes[odds + i] = lanes[beta + i] * (reached[i] - passed[i])
                add_surprise(lanes, odds, total, product, count)
                for i in range(count):
                    _, _, chosen[i], reached[i] = sarsa_update(
                        chosen[i], reached[i], reward, lanes[alpha + i], lanes[trace + i]
                    )
                last_sign = sign
            if (t + 1) % TRIALS_PER_LOG == 0 or t + 1 == len(rows):
                take_logs(lanes, total, product, count)
        for i in range(count):
            nll[first + i] = lanes[total + i]
