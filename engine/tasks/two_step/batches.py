"""The same rules with parameter sets or agents in the inner loop, which then vectorises.

Each keeps its state in one array at constant offsets, so that the compiler can see that the parts
do not overlap. Tests hold both to the traced loop.
"""

import numpy as np

from reward_lab.engine.jit import Kernel
from reward_lab.engine.numerics import LANES, Array, add_surprise, take_logs, vector_exp
from reward_lab.engine.tasks.two_stage import TRIALS_PER_LOG, hybrid_value, sarsa_update
from reward_lab.engine.tasks.two_step.kernels import payout, repeats, respond

AGENTS = 32  # at a time: each reads its own stretch of memory


@Kernel
def likelihood(rows: Array, thetas: Array, nll: Array) -> None:
    """A running product takes the place of a log on every trial."""
    lanes = np.empty(15 * LANES)
    beta, alpha, trace, w, pi, rho = 0, LANES, 2 * LANES, 3 * LANES, 4 * LANES, 5 * LANES
    q_mf, q2, total, product, odds = 6 * LANES, 10 * LANES, 12 * LANES, 13 * LANES, 14 * LANES
    for first in range(0, len(nll), LANES):
        count = min(LANES, len(nll) - first)
        for k in range(12):
            for i in range(count):
                lanes[k * LANES + i] = thetas[min(k, 6), first + i]
        for i in range(count):
            lanes[total + i], lanes[product + i] = 0.0, 1.0
        last = (-1.0, -1.0, -1.0)
        for t in range(len(rows)):
            row = rows[t]
            if not row["missed"]:
                start, left, reward = int(row["s1"]), int(row["stimuli_first"]), row["reward"]
                (m0, r0), (m1, r1) = repeats(0, start, left, last), repeats(1, start, left, last)
                sign = 1.0 if row["observed"] else -1.0
                mf = lanes[q_mf + 2 * start * LANES :]
                for i in range(count):
                    mb_gap = lanes[q2 + i] - lanes[q2 + LANES + i]
                    gap = hybrid_value(lanes[w + i], mb_gap, mf[LANES + i] - mf[i])
                    gap += lanes[pi + i] * (m1 - m0) + lanes[rho + i] * (r1 - r0)
                    lanes[odds + i] = sign * lanes[beta + i] * gap
                add_surprise(lanes, odds, total, product, count)
                chosen, reached = mf[row["action"] * LANES :], lanes[q2 + row["s2"] * LANES :]
                for i in range(count):
                    _, _, chosen[i], reached[i] = sarsa_update(
                        chosen[i], reached[i], reward, lanes[alpha + i], lanes[trace + i]
                    )
                last = (float(start), float(row["action"]), float(row["position"]))
            if (t + 1) % TRIALS_PER_LOG == 0 or t + 1 == len(rows):
                take_logs(lanes, total, product, count)
        for i in range(count):
            nll[first + i] = lanes[total + i]


@Kernel
def crowd(rows: Array, starts: Array, theta: Array) -> None:
    beta, alpha, trace, w, pi, rho, q_init = theta
    lanes = np.empty(14 * AGENTS)
    q_mf, q2, last_start, last_action = 0, 4 * AGENTS, 6 * AGENTS, 7 * AGENTS
    last_side, start, left, luck = 8 * AGENTS, 9 * AGENTS, 10 * AGENTS, 11 * AGENTS
    pays, trials = 12 * AGENTS, starts[1]
    for first in range(0, len(starts) - 1, AGENTS):
        count = min(AGENTS, len(starts) - 1 - first)
        lanes[:last_start], lanes[last_start:] = q_init, -1.0
        for t in range(trials):
            own = rows[first * trials + t :: trials]
            if own[0]["missed"]:
                continue
            for i in range(count):
                row = own[i]
                lanes[start + i], lanes[left + i] = row["s1"], row["stimuli_first"]
                lanes[pays + i], lanes[pays + AGENTS + i] = row["reward_0"], row["reward_1"]
                lanes[luck + i] = row["luck"]
            for i in range(AGENTS):
                s, side = lanes[start + i], lanes[left + i]
                last = lanes[last_start + i], lanes[last_action + i], lanes[last_side + i]
                (m0, r0), (m1, r1) = repeats(0.0, s, side, last), repeats(1.0, s, side, last)
                gap0 = lanes[q_mf + AGENTS + i] - lanes[q_mf + i]
                gap1 = lanes[q_mf + 3 * AGENTS + i] - lanes[q_mf + 2 * AGENTS + i]
                gap = hybrid_value(w, lanes[q2 + i] - lanes[q2 + AGENTS + i], gap1 if s else gap0)
                gap += pi * (m1 - m0) + rho * (r1 - r0)
                lanes[last_action + i] = min(max(-beta * gap, -50.0), 50.0)  # for now, −log odds
            for i in range(AGENTS):
                wins = lanes[luck + i] * (1 + vector_exp(lanes[last_action + i])) < 1
                lanes[last_action + i] = 1.0 if wins else 0.0
            for i in range(AGENTS):
                s, action = lanes[start + i], lanes[last_action + i]
                mf00, mf01 = lanes[q_mf + i], lanes[q_mf + AGENTS + i]
                mf10, mf11 = lanes[q_mf + 2 * AGENTS + i], lanes[q_mf + 3 * AGENTS + i]
                q20, q21, cell = lanes[q2 + i], lanes[q2 + AGENTS + i], 2 * s + action
                chosen = (mf11 if action else mf10) if s else (mf01 if action else mf00)
                reward = payout(action, lanes[pays + i], lanes[pays + AGENTS + i])
                _, _, mf, q = sarsa_update(chosen, q20 if action else q21, reward, alpha, trace)
                lanes[q_mf + i] = mf if cell == 0 else mf00
                lanes[q_mf + AGENTS + i] = mf if cell == 1 else mf01
                lanes[q_mf + 2 * AGENTS + i] = mf if cell == 2 else mf10
                lanes[q_mf + 3 * AGENTS + i] = mf if cell == 3 else mf11
                lanes[q2 + i], lanes[q2 + AGENTS + i] = q if action else q20, q21 if action else q
                lanes[last_start + i], lanes[last_side + i] = s, abs(lanes[left + i] - action)
            for i in range(count):
                respond(own[i], int(lanes[last_action + i]))
