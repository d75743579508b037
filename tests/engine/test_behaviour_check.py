"""The behavioural check, on people whose true model is known."""

import math

import numpy as np
import pytest
from known_people import known_people

from reward_lab.engine.inference.behaviour_check import (
    BehaviourCheck,
    MeasureComparison,
    behaviour_check_columns,
    by_group,
    check_behaviour,
    check_each_group,
    compare_measure,
    predictive_moments,
)
from reward_lab.engine.inference.group.fit import design_for, fit_group
from reward_lab.engine.inference.group.predictors import Predictor
from reward_lab.engine.inference.people.problem import problem_named
from reward_lab.engine.inference.people.search import best


def bandit_study(people, seed, **given):
    experiment, data = known_people("bandit-reversal", people, seed, **given)
    return problem_named(experiment, data, None, {}), data


def own_estimates(problem, data):
    people = range(len(data.people))
    return [problem.values_at(best(problem, data.rows_of(one)).point) for one in people]


def test_error_bars_worked_by_hand():
    observed, expected = np.array([1.0, 1, 1, 5]), np.array([0.0, 0, 0, 6])
    row = compare_measure("m", observed, expected, variances=np.full(4, 16.0), level=0.05)
    # The deviations are 2 and 3, and luck adds 4 to the model's: √(3² + 4²) = 5.
    assert (row.people, row.people_error) == pytest.approx((2, 1.96 * 2 / 2), rel=1e-4)
    assert (row.model, row.model_error) == pytest.approx((1.5, 1.96 * 5 / 2), rel=1e-4)


@pytest.mark.parametrize(("scatter", "luck"), [(1, 0.2), (0.2, 1)])
def test_a_miss_must_exceed_the_larger_of_scatter_and_luck(scatter, luck):
    differences = scatter * np.tile([-1, 1], 50) * math.sqrt(99 / 100)

    def is_missed(gap):
        variances = np.full(100, luck**2)
        return compare_measure("m", gap + differences, np.zeros(100), variances, 0.05).missed

    # The limit is 1 × (1.96 / √100 + 0.1) = 0.296.
    assert [is_missed(gap) for gap in (-0.3, -0.29, 0.29, 0.3)] == [True, False, False, True]


def test_a_small_miss_is_shown_with_enough_decimals():
    row = MeasureComparison("stay", 0.8612, 0.001, 0.8574, 0.001, missed=True)
    check = BehaviourCheck("q", 5000, [row], [], {"stay": "Staying"}, on_own_trials=True, faults=[])
    assert check.findings()[0].reason == "Staying: 0.857, where people show 0.861."


def test_runs_with_no_such_trial_are_not_counted():
    nan = math.nan
    means, variances = predictive_moments(np.array([[1, 1, nan], [2, nan, nan], [3, 5, nan]]))
    assert list(means) == pytest.approx([2, 3, nan], nan_ok=True)
    assert list(variances[:2]) == pytest.approx([1 * (1 + 1 / 3), 8 * (1 + 1 / 2)])


def test_noisy_estimates_do_not_accuse_the_true_model():
    """Each estimate is right on average, but as noisy as one from a very short task."""
    problem, data = bandit_study(300, seed=1, alpha=0.3, beta=5)
    rng = np.random.default_rng(0)
    noisy = [{"alpha": rng.uniform(0.01, 0.59), "beta": rng.uniform(0.5, 9.5)} for _ in data.people]
    check = check_behaviour(problem, data, noisy)
    assert (check.people, check.findings()) == (300, [])


def test_stickiness_is_caught():
    problem, data = bandit_study(30, seed=2, sticky=0.8)
    check = check_behaviour(problem, data, own_estimates(problem, data))
    [lose_shift] = [row for row in check.outcomes if row.measure == "lose_shift"]
    assert lose_shift.missed and lose_shift.model > lose_shift.people


def test_a_parameter_that_was_held_at_a_wrong_value_stays_held():
    """A table of estimates does not say what was held, and freeing α would hide the miss."""
    experiment, data = known_people("bandit-reversal", 30, seed=3, alpha=0.8)
    estimates = own_estimates(problem_named(experiment, data, None, {"alpha": 0.1}), data)
    assert check_behaviour(
        problem_named(experiment, data, None, {}), data, estimates
    ).missed_outcomes()


def test_each_group_is_checked_on_its_own():
    """Some people repeat and others alternate, so their misses would cancel in a pooled check."""
    kinds = ["stickers"] * 20 + ["switchers"] * 20 + ["plain"] * 20
    problem, data = bandit_study(60, seed=4, sticky=np.repeat([1.2, -0.8, 0], 20))
    fit = fit_group(problem, data, design_for(data, [Predictor("kind", kinds)]))
    checks = check_each_group(problem, data, fit)
    assert [finding.title for check in checks for finding in check.findings()] == [
        "q-learning misses some of what people do in stickers",
        "q-learning misses some of what people do in switchers",
    ]
    assert [[check.people for check in group] for group in by_group(checks)] == [[20]] * 3
    assert set(behaviour_check_columns(checks)["group"]) == set(kinds)
