"""The three rules match the reference values, and every kind of phase pays as described."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SHARED, write

from reward_lab import api
from reward_lab.engine.checks.long_run import long_run
from reward_lab.scenarios.loading import load

NAMES = [parameter.name for parameter in load("step").experiment.parameters]
CASES = {
    "defaults": (0.1, 0.1, 0.1, 0.1, 1, 0.1, 0.1, 1),
    "asymmetric": (0.6, 0.25, 0.05, 0.3, 0.2, 0.05, 0.7, 0.4),
    "overshoot": (1, 1, 0.5, 1, 0, 1, 1, 0),
}
LEARNERS = ["wm", "rl", "habit"]


def values(case):
    return dict(zip(NAMES, CASES[case], strict=True))


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_matches_the_notebook(case, compiled):
    whole = SHARED / "reference" / "rules_step.csv"
    source = whole if whole.exists() else Path(__file__).parent / "reference" / "rules_step.csv"
    expected = pd.read_csv(source).query("case == @case").set_index("trial")
    result = api.run("step", parameters=values(case), compiled=compiled).set_index("trial")
    assert list(result.index) == list(range(-49, 200))
    columns = ["reward", *LEARNERS]
    np.testing.assert_allclose(result.loc[expected.index, columns], expected[columns], 0, 1e-12)


@given(st.lists(st.floats(0, 1), min_size=8, max_size=8))
def test_the_recorded_terms_add_up_to_each_update(numbers):
    run = api.run("drift", parameters=dict(zip(NAMES, numbers, strict=True)))
    np.testing.assert_allclose(
        run.wm_before + run.wm_learning + run.wm_forgetting, run.wm, 0, 1e-12
    )
    np.testing.assert_allclose(run.rl_before + run.rl_rate * run.rl_error, run.rl, 0, 1e-12)
    np.testing.assert_allclose(run.habit_before + run.habit_change, run.habit, 0, 1e-12)
    assert list(run.rl_before[1:]) == list(run.rl[:-1])


def test_a_reward_of_one_half_is_an_omission():
    run = api.run("step", pd.DataFrame({"reward": [0.5, 0.51]}))
    assert list(run.rewarded) == [0, 1]
    assert run.habit[0] == pytest.approx(0.5 + 0.1 * 0.1 * (1 - 0.5))


def test_values_are_never_clipped():
    run = api.run("step", preset="overshoot")
    assert (run.wm.min(), run.wm.max()) == pytest.approx((-1 / 6, 7 / 6))
    assert api.run("patterns", preset="diverging").wm.abs().max() > 15


def model(learner):
    return load("step").experiment.model(None, ["wm", "rl", "habit"].index(learner))


def test_long_run_levels_match_simulation():
    write(
        "long.toml", 'format = 1\nmodel = "rules"\n[[phases]]\ntrials = 200000\nprobability = 0.3'
    )
    run = api.run("long.toml", parameters=values("asymmetric"))
    by_hand = {
        "wm": (0.3 * 0.6 + 0.025) / (0.3 * 0.6 + 0.7 * 0.25 + 0.05),
        "rl": 0.3 / (0.3 + 0.7 * 0.2),
        "habit": (0.3 + 0.7 * 0.7 * 0.4) / (0.3 + 0.7 * 0.7),
    }
    for learner, level in by_hand.items():
        assert long_run(model(learner), values("asymmetric"), 0.3).level == pytest.approx(level)
        assert run[learner].mean() == pytest.approx(level, abs=0.004)


@pytest.mark.parametrize("learner", LEARNERS)
def test_half_lives_match_simulation(learner):
    run = api.run("step", pd.DataFrame({"reward": [1] * 40}))
    level, half_life, _ = long_run(model(learner), values("defaults"), 1)
    left = (level - run[learner]) / (level - 0.5)
    np.testing.assert_allclose(left, 0.5 ** (np.arange(1, 41) / half_life))


def test_every_kind_of_phase():
    write(
        "all.toml",
        """format = 1
        model = "rules"
        phases = [
            { trials = 2, reward = 0.25 },
            { trials = 5, pattern = [1, 0] },
            { trials = 3, ramp = [0, 1] },
            { rewards = [0.1, 0.9] },
            { trials = 2000, probability = 0.2, reward = 0.8 },
            { trials = 2000, walk = { start = 0.9, sd = 0.01 } },
        ]""",
    )
    rewards = api.run("all.toml").reward.to_numpy()
    assert list(rewards[:12]) == [0.25, 0.25, 1, 0, 1, 0, 1, 0, 0.5, 1, 0.1, 0.9]
    chance, walk = rewards[12:2012], rewards[2012:]
    assert set(chance) == {0, 0.8}
    assert (chance > 0).mean() == pytest.approx(0.2, abs=0.03)
    assert walk[0] == pytest.approx(0.9)
    assert 0 <= walk.min() < walk.max() <= 1
    assert np.diff(walk).std() == pytest.approx(0.01, rel=0.1)
