"""The short forms in which plain Python writes conditions and indices mean what Python's own do."""

import itertools

import pytest

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.simulation.editing import edited
from reward_lab.engine.simulation.runs import draw, run_on
from reward_lab.scenarios.loading import load

CONDITIONS = [
    *("a and b", "a or b", "not a", "a == 0", "a != 0", "not (a and not b)"),
    *("0 if a else b", "1 if a else b", "b if a else 0", "b if a else 1", "2 if a else b"),
]


def after_one_trial(lines, **values):
    """The numbers are parameters, so that nothing can be worked out before the run."""
    experiment = load("bandit").with_learners(["biased-coin"]).experiment
    trial = f"{lines}\nchoose([0.5, 0.5])\nT[0, 0] += 0 * (u + v)"
    experiment = edited(experiment, "T = [[1, 2], [3, 4], [5, 6]]", trial).with_values(values)
    return run_on(experiment, draw(experiment, range(1)), True, compiled=False).traces[0]


@pytest.mark.parametrize("condition", CONDITIONS)
def test_a_condition_as_a_test_and_as_a_number(condition):
    for a, b in itertools.product((-2, 0, 2), repeat=2):
        expected = eval(condition)
        for line, result in (
            (f"7 if ({condition}) else 8", 7 if expected else 8),
            (condition, expected),
        ):
            lines = f"a = 4 * u - 2\nb = 4 * v - 2\nx = {line}"
            assert after_one_trial(lines, u=(a + 2) / 4, v=(b + 2) / 4).after("x")[0] == result


def test_only_whole_numbers_within_the_table_are_indices():
    lines = "x = T[8 * u - 1]"
    assert list(after_one_trial(lines, u=3 / 8).after("x")[0]) == [5, 6]
    for index in -1, 0.5, 3:
        with pytest.raises(InputError, match=f"the index is {index}"):
            after_one_trial(lines, u=(index + 1) / 8)
