"""The bandit and conditioning tasks draw what they describe, as worked by hand."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import write

from reward_lab import api
from reward_lab.scenarios.loading import load, save


def scenario(task, *phases):
    return write("mine.toml", f'format = 1\nmodel = "{task}"\nphases = [{", ".join(phases)}]')


def final(name, **keywords):
    return api.run(name, **keywords).filter(regex=r"^V_\d").iloc[-1].tolist()


def test_the_four_classic_effects():
    assert final("blocking") == pytest.approx([0.99960, 0.00040, 0.49995, 0.49995], abs=5e-6)
    assert final("overshadowing") == pytest.approx([0.5, 0.5, 1 - 0.7**20], abs=1e-6)
    assert final("inhibition") == pytest.approx([1, 1, -1], abs=0.08)
    assert final("overexpectation") == pytest.approx([0.5, 0.5], abs=1e-4)


def test_a_probe_shows_the_prediction_and_teaches_nothing():
    file = scenario("conditioning", '{ trials = 4, types = ["X+", "bx?"] }')
    for compiled in False, True:
        table = api.run(file, learner="pearce-hall", compiled=compiled)
        second = 0.28 + 0.35 * 0.86 * 0.72  # attention rose from 0.8 by 0.3 × (1 − 0.8)
        assert list(table.V_1) == pytest.approx([0.28, 0.28, second, second])
        assert list(table.prediction) == pytest.approx([0, 0.28, 0.28, second])
        assert list(table.cue_B) == list(table.probe) == [0, 1, 0, 1]
    means = api.summary(file, learner="pearce-hall").set_index("measure")["mean"]
    assert dict(means) == pytest.approx({"final_B": 0, "final_X": second})


def test_shuffled_types_keep_their_counts():
    file = scenario("conditioning", '{ trials = 30, types = ["A+", "B-", "B-"], shuffle = true }')
    first, second = api.run(file, agents=2).cue_A.to_numpy().reshape(2, 30)
    assert first.sum() == second.sum() == 10
    assert list(first) != list(second)


def test_each_kind_of_arm_pays_as_described():
    file = scenario(
        "bandit",
        "{ trials = 4000, probabilities = [0.1, 0.5, 0.7] }",
        "{ trials = 4000, means = [0.2, 0.9, 0.4], sd = 0.3 }",
        "{ trials = 4000, walk = { start = [0.3, 0.6, 0.9], sd = 0.002 } }",
    )
    table = api.run(file)
    chances, normal, _ = table.filter(regex=r"^reward_\d").to_numpy().reshape(3, 4000, 3)
    assert chances.mean(axis=0) == pytest.approx([0.1, 0.5, 0.7], abs=0.025)
    assert [*normal.mean(axis=0), normal[:, 1].std()] == pytest.approx(
        [0.2, 0.9, 0.4, 0.3], abs=0.02
    )
    walk = table.filter(regex=r"^expected_\d").to_numpy()[8000:]
    assert [*walk[0], 100 * np.diff(walk[:, 0]).std()] == pytest.approx(
        [0.3, 0.6, 0.9, 0.2], abs=0.01
    )
    assert (
        table.reward == np.choose(table.action, table.filter(regex=r"^reward_\d").T.values)
    ).all()
    save(load(file), Path("again.toml"))
    assert load("again.toml").experiment == load(file).experiment


def test_means_beyond_0_to_1_set_the_scale():
    file = scenario("bandit", "{ trials = 5, means = [40, 70], sd = 5 }")
    assert load(file).experiment.scale() == (30, 80)


def test_a_block_can_be_a_new_problem():
    table = api.run("bandit-reversal", parameters={"restart": "block", "trials": 40})
    assert list(table.trial[table.fresh == 1]) == [0, 10, 20, 30]
    assert list(table.policy_1[::10]) == [0.5] * 4


@pytest.mark.parametrize(
    ("task", "phase", "words"),
    [
        ("bandit", "trials = 5, probabilities = [0.5]", "allowed are 2 to 8"),
        ("bandit", "trials = 5, means = [1, 2]", "means and sd"),
        ("bandit", "trials = 5, walk.sd = 0 }, { trials = 5, probabilities = [0, 1, 1]", "2 and 3"),
        ("conditioning", 'trials = 5, types = ["AB"]', "has no outcome"),
    ],
)
def test_a_bad_phase_is_refused(task, phase, words):
    with pytest.raises(api.InputError, match=words):
        api.run(scenario(task, f"{{ {phase} }}"))


def test_win_stay_lose_shift_shows_in_its_measures():
    summary = api.summary("bandit", learner="win-stay", parameters={"epsilon": 0.4})
    means = summary.groupby("measure")["mean"].first()
    # It moves to the better arm with chance 0.68, and away from it with chance 0.32.
    assert list(means[["win_stay", "lose_shift", "best_part_20"]]) == pytest.approx(
        [0.8, 0.8, 0.68], abs=0.02
    )


# After arm 1 pays and then does not, the log odds of arm 1 on the third trial.
LOG_ODDS = {
    "q-learning": 5 * (0.65 * 0.7 - 0.5),
    "two-rates": 5 * (0.7 * 0.85 - 0.5),
    "choice-kernel": 2 * 0.51,
    "q-kernel": 5 * (0.65 * 0.7 - 0.5) + 2 * 0.51,
    "win-stay": math.log(0.15 / 0.85),
    "biased-coin": math.log(0.4 / 0.6),
    "kalman": 5 * ((0.5 + 1 / 3) / (1 + 2 / 3 + 0.05) - 0.5),
}


@pytest.mark.parametrize("name", LOG_ODDS)
def test_bandit_learners_by_hand(name):
    data = pd.DataFrame({"action": [1, 1, 0], "reward": [1, 0, 1]})
    chance = api.run("bandit", data, learner=name).policy_1[2]
    assert math.log(chance / (1 - chance)) == pytest.approx(LOG_ODDS[name])


def test_only_unchosen_arms_are_forgotten():
    data = pd.DataFrame({"action": [1, 0, 0], "reward": [1, 0, 1]})
    table = api.run("bandit", data, learner="forgetting")
    assert list(table.Q_1) == pytest.approx([0.65, 0.635, 0.6215])


def test_the_richer_hybrids_contain_the_plain_one():
    shared = {"lambda": 0.7, "pi": 0.1}
    for task, name, plain, own in (
        ("two-step", "stakes", {"w": 0.3}, {"w_low": 0.3, "w_high": 0.3}),
        ("daw", "daw-stages", {"alpha": 0.4, "beta": 4}, {"alpha1": 0.4, "beta1": 4}),
    ):
        richer = api.run(task, learner=name, parameters=shared | own)
        np.testing.assert_allclose(richer.nll, api.run(task, parameters=shared | plain).nll)
    table = api.run("two-step", learner="stakes")
    assert set(zip(table.stake, table.w, strict=True)) == {(1, 0.4), (5, 0.7)}


def test_feedback_in_the_set_size_task_can_mislead():
    table = api.run("set-size", parameters={"reliability": 0.8}, agents=5)
    is_right = table.action == table.correct_action
    assert list(table.reward.groupby(is_right).mean()) == pytest.approx([0.2, 0.8], abs=0.04)
