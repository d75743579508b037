"""People with a known weight of any size, simulated in plain NumPy, and a learner to fit them."""

import numpy as np
import pandas as pd

# The gain is a held parameter and not a constant, so that every case shares one compiled learner.
LEARNER = '''format = 1
task = "bandit"
start = """
Q = table(0, 2)
last = 0
"""
trial = """
p = logistic(w * gain * (Q[1] - Q[0]) + stick * last)
choose([1 - p, p])
Q[action] += alpha * (reward - Q[action])
last = 2 * action - 1
"""
[parameters]
w = {w}
alpha = 0.5
stick = {{ default = 0, range = [-inf, inf] }}
gain = {{ default = {gain!r}, range = [0, inf], fitted = false }}
'''
ENDLESS = "{ default = 0.5, range = [-inf, inf] }"


def learner_text(gain=1.0, w=ENDLESS):
    """In this learner, the log odds of arm 1 are w × gain × the difference in value."""
    return LEARNER.format(gain=gain, w=w)


def simulate(weight, payout, gain=1.0, people=12, trials=200, seed=0):
    """Return trials, and each person's w. They vary by 15% around `weight`."""
    rng = np.random.default_rng(seed)
    weights = weight * (1 + 0.15 * rng.standard_normal(people))
    rates = rng.uniform(0.25, 0.45, people)
    values, last, everyone = np.zeros((people, 2)), np.zeros(people), np.arange(people)
    rows = []
    for trial in range(trials):
        log_odds = weights * gain * (values[:, 1] - values[:, 0]) + 0.3 * last
        action = (rng.logistic(size=people) < log_odds).astype(int)
        chance = np.where(action == trial // 25 % 2, 0.75, 0.25)
        reward = payout * (rng.random(people) < chance)
        values[everyone, action] += rates * (reward - values[everyone, action])
        last = 2 * action - 1
        rows.append(pd.DataFrame({"participant": everyone + 1, "action": action, "reward": reward}))
    return pd.concat(rows).sort_values("participant", kind="stable"), weights
