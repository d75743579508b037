"""What every registered model must do. A new model is tested here without being named."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reward_lab import api
from reward_lab.engine.runs import behave, draw, run_one, stand_ins, traced
from reward_lab.engine.tasks import TASKS
from reward_lab.scenarios.loading import builtins

SCENARIOS = [next(s for s in builtins() if s.task is task) for task in TASKS.values()]
every_model = pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda s: s.origin)
choice_models = pytest.mark.parametrize(
    "scenario", [s for s in SCENARIOS if s.task.moves], ids=lambda s: s.origin
)


@every_model
def test_compiled_and_plain_agree(scenario):
    plain, compiled = (api.run(scenario.origin, agents=2, compiled=flag) for flag in (False, True))
    pd.testing.assert_frame_equal(plain, compiled, rtol=0, atol=1e-12)


@every_model
def test_replaying_generated_trials_gives_the_same_terms(scenario):
    generated = api.run(scenario.origin, agents=3)
    pd.testing.assert_frame_equal(api.run(scenario.origin, generated), generated)


@every_model
def test_an_agents_draws_do_not_depend_on_how_many_follow(scenario):
    few, many = (api.run(scenario.origin, agents=agents) for agents in (2, 5))
    pd.testing.assert_frame_equal(few, many[: len(few)])


@choice_models
@pytest.mark.parametrize("seed", range(4))
def test_untraced_agents_do_what_traced_ones_do(scenario, seed):
    rng, scale = np.random.default_rng(seed), scenario.experiment.scale()
    ranges = {
        p: p.plausible or scenario.experiment.bounds_of(p, scale)
        for p in scenario.experiment.parameters
    }
    experiment = scenario.experiment.with_values(
        {p.name: rng.uniform(*r) for p, r in ranges.items() if not p.integer}
    )
    person = run_one(experiment).data
    person.rows["missed"][[0, 7, 8]] = True
    for agents in draw(experiment, range(45)), next(stand_ins(experiment, person, 45)):
        expected = traced(experiment, agents, generate=True, compiled=True).rows
        behave(experiment, agents, compiled=True)
        for name in scenario.task.columns:
            np.testing.assert_array_equal(agents.rows[name], expected[name])


@choice_models
@given(data=st.data())
def test_the_batch_likelihood_equals_the_traced_loop(scenario, data):
    experiment, task = scenario.experiment, scenario.task
    person = run_one(experiment.with_seed(data.draw(st.integers(0, 99)))).data
    person.rows["missed"][data.draw(st.lists(st.integers(0, 139), max_size=9))] = True
    values = {}
    for p in task.parameters:
        low, high = experiment.bounds_of(p, person.scale)
        values[p.name] = data.draw(
            st.integers(int(low), int(high)) if p.integer else st.floats(low, high)
        )
    thetas = np.tile(experiment.model().theta(values)[:, None], 263)  # more than one batch of lanes
    nll = np.empty(263)
    task.choices.likelihood(person.rows, thetas, nll)
    expected = traced(experiment.with_values(values), person, generate=False, compiled=True).nll()[
        0
    ]
    np.testing.assert_allclose(nll, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", ["two-step", "daw"])
def test_the_batch_likelihood_survives_long_data_and_extreme_beta(name):
    data = api.run(name, parameters={"trials": 5000, "beta": 0})
    swept = api.sweep(name, {"beta": (0, 1e6, 2)}, data)
    expected = [api.run(name, data, parameters={"beta": beta}).nll.sum() for beta in (0, 1e6)]
    assert list(swept.nll) == pytest.approx(expected, rel=1e-11)


@choice_models
def test_parameters_said_to_have_no_effect_have_none(scenario):
    task, person, proved = scenario.task, run_one(scenario.experiment).data, 0
    for held in task.parameters:
        for end in scenario.experiment.bounds_of(held, person.scale):
            experiment = scenario.experiment.with_values({held.name: end})
            for p in task.parameters:
                if p.name in task.inert({held.name: end}):
                    low, high = (
                        traced(experiment.with_values({p.name: value}), person, False).nll()[0]
                        for value in experiment.bounds_of(p, person.scale)
                    )
                    assert low == pytest.approx(high, abs=1e-9), (held.name, end, p.name)
                    proved += 1
    assert proved
