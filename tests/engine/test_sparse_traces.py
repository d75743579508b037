"""A trace that keeps only checkpoints reads the same as one that keeps every state."""

import pickle

import numpy as np
import pytest

from reward_lab.api.request import load_setup
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.simulation import checkpoints
from reward_lab.engine.simulation.editing import edited
from reward_lab.engine.simulation.runs import draw
from reward_lab.engine.simulation.trace import trace


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(checkpoints, "STRETCH_SECONDS", 2e-5)


def traced(experiment, **how):
    data = draw(experiment, range(2))
    data.rows["fresh"][[21, 22, 60]] = True
    return trace(experiment.model(), experiment.all_values(data.scale), data, True, **how)


@pytest.mark.parametrize(("name", "compiled"), [("cliff", False), ("cliff", True), ("daw", False)])
def test_every_name_is_the_same(name, compiled):
    experiment = load_setup(name, None, {"trials": 100}).experiment
    whole = traced(experiment, compiled=False)
    sparse = pickle.loads(pickle.dumps(traced(experiment, compiled=compiled, sparse=True)))
    assert list(sparse.data.rows["action"]) == list(whole.data.rows["action"])
    for remembered in whole.remembered:
        np.testing.assert_array_equal(sparse.before(remembered), whole.before(remembered))
    for column, values in whole.columns.items():
        np.testing.assert_array_equal(sparse.columns[column], values)


@pytest.mark.parametrize("sparse", [False, True])
def test_a_fault_is_reported_on_its_own_trial(sparse):
    rule = "choose(table(0.25, actions))\nn += 1\nx = sqrt(30 - n)"
    experiment = edited(load_setup("cliff", None, {"trials": 100}).experiment, "n = 0", rule)
    with pytest.raises(InputError, match="on trial 52"):  # the 31st since the restart on trial 22
        traced(experiment, compiled=False, sparse=sparse)
