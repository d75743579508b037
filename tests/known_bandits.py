"""Q-learners on a two-armed bandit, simulated in plain numpy so that the truth is known."""

import numpy as np
import pandas as pd


def q_learners(pay, people=30, trials=100, alpha=0.3, beta=3.0, start=0.0, seed=0, first_id=0):
    """Return everyone's trials. `pay(rng, arms)` gives each person's reward for their arm."""
    rng = np.random.default_rng(seed)
    values, everyone = np.full((people, 2), float(start)), np.arange(people)
    actions, rewards = np.zeros((people, trials), int), np.zeros((people, trials))
    for trial in range(trials):
        advantage = beta * (values[:, 1] - values[:, 0])
        arms = (rng.logistic(size=people) < advantage).astype(int)
        actions[:, trial], rewards[:, trial] = arms, pay(rng, arms)
        values[everyone, arms] += alpha * (rewards[:, trial] - values[everyone, arms])
    return pd.DataFrame(
        {
            "participant": np.repeat(everyone + first_id, trials),
            "action": actions.ravel(),
            "reward": rewards.ravel(),
        }
    )


def wins(rng, arms):
    """Arm 0 pays 1 on a quarter of trials, and arm 1 on three quarters."""
    return (rng.random(len(arms)) < 0.25 + 0.5 * arms).astype(float)


def points(rng, arms):
    """Whole points around 40 or 60, with no lowest or highest amount."""
    return np.rint(rng.normal(40 + 20 * arms, 8))


def distant_points(rng, arms):
    """The arms' rewards do not overlap, so good learners seldom see the lower ones."""
    return rng.normal(30 + 40 * arms, 4)


def rare_losses(rng, arms):
    """Arm 0 pays 100 but sometimes loses 1,150. Arm 1 pays 50 or nothing."""
    luck = rng.random(len(arms))
    return np.where(arms == 0, np.where(luck < 0.1, -1150, 100), np.where(luck < 0.7, 50, 0))
