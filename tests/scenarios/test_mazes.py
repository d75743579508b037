"""Each built-in maze shows the effect that its description claims, whatever the luck."""

import numpy as np
import pytest

from reward_lab.api.request import load_setup
from reward_lab.engine.simulation.runs import behave, draw, run_one

AGENTS = 8


def agents(name, learner=None, **parameters):
    """Return rows as [agent, move]. The seed is not the scenario's own."""
    keywords = {"learner": learner, "parameters": parameters, "seed": 7}
    experiment = load_setup(name, None, keywords).experiment
    data = draw(experiment, range(AGENTS))
    behave(experiment, data, compiled=False)
    return data.rows.reshape(AGENTS, -1)


def moves_per_episode(rows):
    return rows.shape[1] / rows["done"].sum(axis=1)


def test_values_spread_back_from_the_goal_by_about_a_cell_in_each_episode():
    trace = run_one(load_setup("maze", None, {"seed": 7}).experiment).traces[0]
    valued = (trace.after("Q").max(axis=2) > 0).sum(axis=1)[trace.data.rows["done"] == 1]
    assert valued[0] == 1 and 6 <= valued[7] <= 12
    assert np.median(moves_per_episode(agents("maze")[:, 3000:])) < 13  # the shortest way has 10


def test_q_learning_walks_the_edge_and_sarsa_loses_less():
    """Sutton and Barto (2018, example 6.6) have returns of about −50 and −25."""
    edge, returns = {}, {}
    for learner in "maze-q-learning", "sarsa":
        late = agents("cliff", learner)[:, 6000:]
        edge[learner] = np.isin(late["state"], range(25, 35)).mean(axis=1)
        returns[learner] = np.median(late["reward"].sum(axis=1) / late["done"].sum(axis=1))
    assert edge["maze-q-learning"].min() > 0.5 and edge["sarsa"].max() < 0.1
    assert returns == pytest.approx({"maze-q-learning": -50, "sarsa": -25}, abs=7)


def test_only_a_planner_that_explores_finds_the_shortcut():
    """The long way has 13 moves, and the shortcut has 5."""
    exploring, greedy = agents("shortcut"), agents("shortcut", epsilon=0)
    assert moves_per_episode(exploring[:, 300:600]).min() >= 13
    assert moves_per_episode(exploring[:, -300:]).max() < 8
    assert moves_per_episode(greedy[:, -260:]).tolist() == [13] * AGENTS


def test_the_planner_leaves_a_devalued_goal_and_q_learning_keeps_its_habit():
    g, h, way_to_g = 0, 20, (7, 14, 15)
    planner, habit = agents("devaluation"), agents("devaluation", "maze-q-learning")
    for rows in planner, habit:
        assert np.median((rows[:, 400:600]["next_state"] == g).sum(axis=1)) > 35
    planner, habit = planner[:, 600:800], habit[:, 600:800]
    assert np.median((planner["next_state"] == g).sum(axis=1)) == 1
    assert (planner["next_state"] == h).sum(axis=1).min() >= 15
    assert np.median((habit["next_state"] == h).sum(axis=1)) == 0
    assert np.median(np.isin(habit["state"], way_to_g).mean(axis=1)) > 0.8
