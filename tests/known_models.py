"""Studies whose true model is known, simulated in plain numpy and then compared by the product."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from known_people import known_people
from scipy.special import expit

from reward_lab.engine.inference.comparison import score_people, standings
from reward_lab.engine.inference.people.problem import problems
from reward_lab.engine.simulation.runs import draw
from reward_lab.scenarios.learners.loading import load_learner
from reward_lab.scenarios.loading import load

# Q-learning's equations, with no priors and another range for β.
TWIN = '''
format = 1
task = "bandit"
start = "Q = table(midpoint, actions)"
trial = """
choose(softmax(beta * Q))
Q[action] += alpha * (reward - Q[action])
"""
[parameters]
alpha = 0.3
beta = { default = 3, range = [0, 20] }
'''


def rate_learners(people, seed, gain_rates, loss_rates=None):
    """Bandit learners whose rates lie in these ranges. With no loss rates, each has one rate."""
    experiment, rng = (
        load("bandit-reversal").experiment.with_seed(seed),
        np.random.default_rng(seed),
    )
    beta, gain_rate = rng.uniform(2, 9, people), rng.uniform(*gain_rates, people)
    loss_rate = rng.uniform(*loss_rates, people) if loss_rates else gain_rate
    data, everyone, values = (
        draw(experiment, range(people)),
        np.arange(people),
        np.full((people, 2), 0.5),
    )
    for trial in data.rows.reshape(people, -1).T:
        action = (rng.random(people) < expit(beta * (values[:, 1] - values[:, 0]))).astype(int)
        reward = trial["payouts"][everyone, action]
        error = reward - values[everyone, action]
        values[everyone, action] += np.where(error > 0, gain_rate, loss_rate) * error
        trial["action"], trial["reward"] = action, reward
    return experiment, data


def twin():
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "twin.toml"
        file.write_text(TWIN)
        return load_learner(str(file))


class Truth(NamedTuple):
    winner: str | None  # the only variant that may be named
    rates: tuple = ()  # for a bandit
    rival: str = ""
    values: dict | None = None  # for the two-step task


TRUTHS = {
    "twins": Truth(None, rates=((0.1, 0.7),), rival="twin"),
    "one rate": Truth("q-learning", rates=((0.4, 0.6),), rival="two-rates"),
    "two rates": Truth("two-rates", rates=((0.4, 0.7), (0.1, 0.3)), rival="two-rates"),
    "w = 0": Truth("model-free", values={"w": 0}),
    "w = 0.5": Truth("hybrid", values={"w": 0.5}),
    "w = 0.8": Truth("hybrid", values={"w": 0.8}),
    "w = 1": Truth("model-based", values={"w": 1}),
    "β = 0": Truth("no-learning", values={"beta": 0}),
}


def compared(name, people, seed):
    """Return the standings of one simulated study."""
    truth = TRUTHS[name]
    if truth.rates:
        experiment, data = rate_learners(people, seed, *truth.rates)
        rival = twin() if truth.rival == "twin" else load_learner(truth.rival)
        experiment = experiment.with_learners([load_learner("q-learning"), rival])
    else:
        experiment, data = known_people("two-step", people, seed, **truth.values)
    posed = problems(experiment, data, ["all"], {}, prior=False)
    table = np.stack([score_people(problem, data, 0) for problem in posed], axis=1)
    return standings([problem.name for problem in posed], table)
