"""Groups' behaviour as charts."""

import pytest

from reward_lab.charts.behaviour import behaviour_picture
from reward_lab.charts.chart import Bars, Chart, Series
from reward_lab.charts.picture import leaves
from reward_lab.engine.tasks import TASKS


def charts(task, series, size=(54, 19)):
    picture = behaviour_picture(TASKS[task], series, size)
    return [leaf for leaf in leaves(picture) if isinstance(leaf, Chart | Bars)]


def accuracy(key, level):
    means = {f"accuracy_{n}_{seen}": level - n / 100 for n in (2, 4, 6) for seen in range(1, 10)}
    return Series(key, means, "accent", "█", key)


def test_a_person_is_beside_their_own_fit_with_the_sliders_over_it():
    levels = {"agents": 0.6, "person": 0.7, "fit": 0.8, "people": 0.9}
    series = [accuracy(*item) for item in levels.items()]
    person, fit = ({c.key: c.y[0] for c in chart.curves} for chart in charts("set-size", series))
    assert person == pytest.approx({"accuracy_2": 0.68, "accuracy_6": 0.64})
    assert fit == pytest.approx(
        {"accuracy_2": 0.78, "accuracy_6": 0.74, "sliders_2": 0.58, "sliders_6": 0.54}
    )
    roomy = [chart.key for chart in charts("set-size", series, (110, 34))]
    assert roomy == ["person", "fit", "agents", "people", "errors"]


def test_a_bandits_curve_is_of_rewards_if_anyones_best_arm_is_unknown():
    rewards = {"reward_part_1": 3, "reward_part_2": 7}
    agents = Series("agents", {"best_part_1": 0.4, "best_part_2": 0.9, **rewards}, "accent", "█")
    (alone,) = charts("bandit", [agents])[0].curves
    assert (list(alone.x), list(alone.y)) == ([25, 75], [0.4, 0.9])
    both = charts("bandit", [agents, Series("people", rewards, "dim", "▒")])[0]
    assert [list(curve.y) for curve in both.curves] == [[3, 7], [3, 7]]
