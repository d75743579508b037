"""A plan's power, against brute force and against the t-test."""

import numpy as np
import pandas as pd
import pytest
from known_studies import reversals
from scipy import stats
from support import frame

from reward_lab import api
from reward_lab.api.planning import PlanRequest, plan
from reward_lab.api.request import Setup
from reward_lab.engine.inference.planning import plan as planning
from reward_lab.engine.inference.planning.power import perfect_measurement


def power(difference, people, **more):
    request = PlanRequest({"reversals": Setup(reversals())}, difference, people=people, **more)
    return list(plan(request).columns()["power"])


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr(planning, "SAMPLE_SIZES", (300, 300))


def test_power_agrees_with_brute_force():
    """The expected values are from `tests/calibration/power.py`."""
    assert power({"alpha": 0.12}, [15, 40]) == pytest.approx([0.51, 0.96], abs=0.08)
    assert power({"beta": -1}, [20], within=True, spread=1) == pytest.approx([0.58], abs=0.08)


@pytest.mark.parametrize("more", [{}, {"within": True, "spread": 0.1}])
def test_no_difference_is_found_no_more_often_than_the_interval_allows(small_samples, more):
    assert all(0.003 < found < 0.03 for found in power({"alpha": 0}, [10, 100, 2500], **more))


def test_perfect_measurement_is_a_t_test_with_many_people():
    first = stats.norm.ppf((np.arange(1000) + 0.5) / 1000)
    perfect = perfect_measurement(np.column_stack([first, first - 0.5]), False, direction=-1)
    for people in 64, 100:
        freedom = 2 * people - 2
        expected = stats.nct.sf(stats.t.isf(0.025, freedom), freedom, 0.5 * np.sqrt(people / 2))
        assert perfect.power(people) == pytest.approx(expected, abs=0.02)


def test_the_command_has_a_curve_for_each_length(cli, small_samples):
    line = "plan bandit-reversal --difference alpha=0.1 --trials 50,400 --people 20,60"
    _, out, err = cli(f"{line} --format csv")
    table = frame(out)
    assert ",".join(table) == "scenario,trials,people,power,power_se"
    (short_few, short_many), (long_few, long_many) = table.power.to_numpy().reshape(2, 2)
    assert short_few < long_few < short_many < long_many
    assert "people a group with 50 trials and about" in err and "α 0.05 to 0.9" in " ".join(
        err.split()
    )


def test_a_spread_beyond_the_range_and_a_second_learner_are_refused():
    with pytest.raises(api.InputError, match="out of its range"):
        api.plan("bandit", {"alpha": 0.1}, within=True, spread=5)
    with pytest.raises(api.InputError, match="a plan is for one model"):
        api.plan("bandit", {"alpha": 0.1}, learner=["q-learning", "two-rates"])


def test_people_can_come_from_fits(small_samples):
    """These people differ little in α, so that perfect measurement needs few of them."""
    fits = pd.DataFrame({"participant": range(50), "alpha": np.linspace(0.3, 0.5, 50), "beta": 5})
    found = api.plan("bandit", {"alpha": 0.06}, fits=fits)
    assert "those of the 50 people" in " ".join(found.assumptions)
    # Their deviation is 0.059, and a t-test needs 17 people a group for an effect of that size.
    assert found.needed.people_if_perfect[0] == pytest.approx(17, abs=1)
    assert found.needed.people[0] > 40 and "more trials would help." in found.sentences[1]
    assert found.figure().axes
