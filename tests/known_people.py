"""People with known parameters, whose choices are simulated here in plain numpy.

The product only lays out the trials and their payouts. Each learner below is written from its
published equations, and fills in everyone's choices at once. `rows` is [person, trial].
"""

import numpy as np
from scipy.special import expit, ndtr, softmax

from reward_lab.engine.simulation.runs import draw
from reward_lab.scenarios.loading import load


def q_learners(rows, rng, alpha, beta, sticky=0.0):
    everyone = np.arange(len(rows))
    values, last = np.full((len(rows), 2), 0.5), np.zeros(len(rows))
    for trial in rows.T:
        lean = beta * (values[:, 1] - values[:, 0]) + sticky * last
        action = (rng.random(len(rows)) < expit(lean)).astype(int)
        reward = trial["payouts"][everyone, action]
        values[everyone, action] += alpha * (reward - values[everyone, action])
        last = 2 * action - 1
        trial["action"], trial["reward"] = action, reward


def two_step_hybrids(rows, rng, beta, alpha, trace, w, pi, rho):
    """Kool, Cushman & Gershman (2016). Ship 0 flies to planet 1."""
    people, everyone = len(rows), np.arange(len(rows))
    planets, ships = np.full((people, 2), 0.5), np.full((people, 2, 2), 0.5)
    last_port, last_ship, last_side = np.full(people, -1), np.zeros(people), np.zeros(people)
    for trial in rows.T:
        port, left = trial["s1"], trial["stimuli_first"]
        planned = planets[:, 0] - planets[:, 1]
        habitual = ships[everyone, port, 1] - ships[everyone, port, 0]
        lean = w * planned + (1 - w) * habitual
        lean += pi * last_ship * (port == last_port) + rho * last_side * (1 - 2 * left)
        ship = (rng.random(people) < expit(beta * lean)).astype(int)
        planet, side = 1 - ship, (ship != left).astype(int)
        reward = np.where(planet == 1, trial["reward_1"], trial["reward_0"])
        first = planets[everyone, planet] - ships[everyone, port, ship]
        second = reward - planets[everyone, planet]
        ships[everyone, port, ship] += alpha * (first + trace * second)
        planets[everyone, planet] += alpha * second
        last_port, last_ship, last_side = port, 2 * ship - 1, 2 * side - 1
        trial["action"], trial["observed"], trial["position"] = ship, ship, side
        trial["s2"], trial["reward"] = planet, reward


def daw_hybrids(rows, rng, beta, alpha, trace, w, pi):
    """Daw et al. (2011), with one learning rate and one inverse temperature."""
    people, everyone = len(rows), np.arange(len(rows))
    mines, ships, last = np.full((people, 2, 2), 0.5), np.full((people, 2), 0.5), np.zeros(people)
    for trial in rows.T:
        best = mines.max(axis=2)
        planned = (0.7 - 0.3) * (best[:, 1] - best[:, 0])
        lean = w * planned + (1 - w) * (ships[:, 1] - ships[:, 0]) + pi * last
        ship = (rng.random(people) < expit(beta * lean)).astype(int)
        planet = np.where(rng.random(people) < 0.7, ship, 1 - ship)
        gap = mines[everyone, planet, 1] - mines[everyone, planet, 0]
        mine = (rng.random(people) < expit(beta * gap)).astype(int)
        chance = np.choose(2 * planet + mine, [trial[f"chance_{cell}"] for cell in range(4)])
        reward = (rng.random(people) < chance).astype(float)
        first = mines[everyone, planet, mine] - ships[everyone, ship]
        second = reward - mines[everyone, planet, mine]
        ships[everyone, ship] += alpha * (first + trace * second)
        mines[everyone, planet, mine] += alpha * second
        last = 2 * ship - 1
        trial["action"], trial["position"] = ship, ship != trial["stimuli_first"]
        trial["s2"], trial["action2"], trial["reward"] = planet, mine, reward


def memory_and_habit(rows, rng, alpha, sticky, weight, decay, lapse, bias, capacity, r0=1.0):
    """Collins' working memory and slow process: a habit with r0 = 1, and RL with r0 = 0."""
    people, everyone, capacity = len(rows), np.arange(len(rows)), np.rint(capacity)
    for trial in rows.T:
        if trial["fresh"][0]:
            memory, slow = np.full((2, people, trial["set_size"][0], 3), 1 / 3)
            bonus = np.zeros((people, 3))
        stimulus = trial["stimulus"]
        share = (weight * np.minimum(1, capacity / trial["set_size"]))[:, None]
        policy = share * softmax(25 * (memory[everyone, stimulus] + bonus), axis=1)
        policy += (1 - share) * softmax(25 * (slow[everyone, stimulus] + bonus), axis=1)
        policy = lapse[:, None] / 3 + (1 - lapse[:, None]) * policy
        action = (rng.random((people, 1)) > policy.cumsum(axis=1)[:, :2]).sum(axis=1)
        won, cell = action == trial["correct_action"], (everyone, stimulus, action)
        rate = np.where(won, 1, bias)
        memory += decay[:, None, None] * (1 / 3 - memory)
        memory[cell] += rate * (won - memory[cell])
        slow[cell] += alpha * rate * (np.where(won, 1, r0) - slow[cell])
        bonus = sticky[:, None] * (np.arange(3) == action[:, None])
        trial["action"], trial["reward"] = action, won


# For each scenario, its learner and the range of each of that learner's parameters.
HYBRID = {"beta": (2, 7), "alpha": (0.15, 0.9), "trace": (0.3, 1), "w": (0.1, 0.95)}
LEARNERS = {
    "bandit-reversal": (q_learners, {"alpha": (0.1, 0.7), "beta": (2, 9)}),
    "two-step": (two_step_hybrids, HYBRID | {"pi": (0, 0.2), "rho": (-0.15, 0.1)}),
    "daw": (daw_hybrids, HYBRID | {"pi": (0, 0.4)}),
    "set-size": (
        memory_and_habit,
        {
            "alpha": (0.02, 0.08),
            "sticky": (-0.01, 0.03),
            "weight": (0.8, 1),
            "decay": (0.05, 0.25),
            "lapse": (0.005, 0.05),
            "bias": (0.3, 0.6),
            "capacity": (1.5, 5.5),
        },
    ),
}


POPULATIONS = ("even", "alike", "correlated", "two kinds")


def _places_in_ranges(population, shape, rng):
    """Numbers from 0 to 1, as [parameter, person]. No population is the one that a fit assumes."""
    if population == "even":
        return rng.random(shape)
    if population == "alike":
        return np.full(shape, 0.55)
    if population == "correlated":  # every pair of parameters, at about 0.6
        return ndtr(0.8 * rng.normal(size=shape[1]) + 0.6 * rng.normal(size=shape))
    assert population == "two kinds"
    return 0.15 * rng.random(shape) + 0.85 * rng.integers(2, size=shape[1])


def known_people(scenario, people, seed, population="even", **given):
    """The experiment and the people's trials. `given` replaces or adds parameter values."""
    experiment, rng = load(scenario).experiment.with_seed(seed), np.random.default_rng(seed)
    learner, ranges = LEARNERS[scenario]
    places = _places_in_ranges(population, (len(ranges), people), rng)
    values = {
        name: low + (high - low) * place
        for (name, (low, high)), place in zip(ranges.items(), places, strict=True)
    }
    data = draw(experiment, range(people))
    learner(data.rows.reshape(people, -1), rng, **values | given)
    return experiment, data
