"""What every built-in learner must do on its task. A new one is tested here without being named."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reward_lab import api
from reward_lab.engine.checks.probing import inert_parameters
from reward_lab.engine.simulation.runs import behave, draw, run_on, run_one, trials_for_agents
from reward_lab.scenarios.learners.loading import builtin_learners
from reward_lab.scenarios.loading import default_scenario
from reward_lab.scenarios.tasks.loading import task_names

PLAINEST_SCENARIOS = [default_scenario(name) for name in task_names()]
PLAINEST_SCENARIOS = [
    s.adjusted(None, {"trials": 150}, None)[0] if s.task.world else s for s in PLAINEST_SCENARIOS
]
EVERY_LEARNER = [
    s.with_learners([one]).experiment
    for s in PLAINEST_SCENARIOS
    for one in builtin_learners(s.task)
    if one.task == s.task.name
]
every_task = pytest.mark.parametrize("scenario", PLAINEST_SCENARIOS, ids=lambda s: s.origin)
choice_tasks = pytest.mark.parametrize(
    "scenario", [s for s in PLAINEST_SCENARIOS if s.task.choice_stages], ids=lambda s: s.origin
)


def run(scenario, *data, **keywords):
    trials = {"trials": scenario.experiment.trials} if scenario.task.world else {}
    return api.run(scenario.origin, *data, **trials, **keywords)


def random_values(experiment, rng):
    """Return values that differ from the defaults and from each other."""
    ranges = {
        p: p.plausible or experiment.slider_ends(p, experiment.scale())
        for p in experiment.parameters
        if p not in experiment.task.sliders.values()
    }
    return {p.name: round(rng.uniform(*r), 0 if p.integer else 9) for p, r in ranges.items()}


@every_task
def test_compiled_and_plain_agree(scenario):
    plain, compiled = (run(scenario, agents=2, compiled=flag) for flag in (False, True))
    pd.testing.assert_frame_equal(plain, compiled, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    "scenario", [s for s in PLAINEST_SCENARIOS if s.task.layout], ids=lambda s: s.origin
)
def test_replaying_generated_trials_gives_the_same_terms(scenario):
    generated = run(scenario, agents=3)
    replayed = run(scenario, generated)
    # A replay does not run a written task's equations, so it lacks what they keep to themselves.
    unread = [name for name in replayed if scenario.task.world and replayed[name].isna().all()]
    assert not {"nll", *scenario.task.columns} & set(unread)
    pd.testing.assert_frame_equal(replayed.drop(columns=unread), generated.drop(columns=unread))


@every_task
def test_an_agents_draws_do_not_depend_on_how_many_follow(scenario):
    few, many = (run(scenario, agents=agents) for agents in (2, 5))
    pd.testing.assert_frame_equal(few, many[: len(few)])


@choice_tasks
def test_agents_in_lanes_do_what_traced_ones_do(scenario):
    values = random_values(scenario.experiment, np.random.default_rng(4))
    experiment = scenario.experiment.with_values(values)
    person = run_one(experiment).data
    person.rows["missed"][[0, 7, 8]] = person.rows["fresh"][8] = True
    for agents in draw(experiment, range(45)), next(trials_for_agents(experiment, person, 45)):
        expected = run_on(experiment, agents, generate=True, compiled=True).rows
        for compiled in True, False:
            acted = replace(agents, rows=agents.rows.copy())
            behave(experiment, acted, compiled)
            for name in scenario.task.columns:
                np.testing.assert_array_equal(acted.rows[name], expected[name])


@choice_tasks
def test_each_parameter_set_in_a_batch_gets_its_own_likelihood(scenario):
    """There are more sets than one pass holds, and no two are alike."""
    experiment, rng = scenario.experiment, np.random.default_rng(9)
    people = run_on(experiment, draw(experiment, range(2)), generate=True).data
    people.rows["missed"][[0, 5, 6, 99]] = people.rows["fresh"][6] = True
    sets = [random_values(experiment, rng) for _ in range(2 * 263)]
    model = experiment.model()
    thetas = np.column_stack([model.theta(experiment.values | values) for values in sets]).reshape(
        -1, 2, 263
    )
    nll = model.nll_each(people, thetas)
    np.testing.assert_array_equal(nll[1], model.nll(people.rows_of(1), thetas[:, 1]))
    for person, column in (0, 0), (0, 7), (0, 128), (1, 9), (1, 255), (1, 262):
        one = experiment.with_values(sets[263 * person + column])
        expected = run_on(one, people.only(person), generate=False).nll()[0]
        assert nll[person, column] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["two-step", "daw"])
def test_the_batch_likelihood_survives_long_data_and_extreme_beta(name):
    data = api.run(name, parameters={"trials": 5000, "beta": 0})
    swept = api.sweep(name, {"beta": (0, 1e6, 2)}, data)
    expected = [api.run(name, data, parameters={"beta": beta}).nll.sum() for beta in (0, 1e6)]
    assert list(swept.nll) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize(
    ("scenario", "held", "expected"),
    [
        ("two-step", {}, ""),
        ("two-step", {"mb_weight": 0}, ""),
        ("two-step", {"mb_weight": 1}, "eligibility_trace"),
        ("two-step", {"learning_rate": 0}, "eligibility_trace mb_weight q_init"),
        (
            "daw",
            {"inv_temperature": 0},
            "learning_rate eligibility_trace mb_weight choice_stickiness q_init",
        ),
        ("set-size", {"wm_weight": 0}, "wm_decay wm_bias capacity"),
        ("set-size", {"slow_bias": 0}, "r0"),
        ("step", {"habit.alpha": 0}, "habit.bias habit.r0"),
    ],
)
def test_parameters_without_effect_are_those_that_the_equations_imply(scenario, held, expected):
    experiment = next(s for s in PLAINEST_SCENARIOS if s.origin == scenario).experiment
    assert inert_parameters(experiment, held) == set(expected.split())


def evaluated(text):
    """Return the value of a line of printed arithmetic, as NumPy computes it."""

    def softmax(x):
        return np.exp(x - x.max()) / np.exp(x - x.max()).sum()

    functions = {"softmax": softmax, "sqrt": np.sqrt, "array": np.array, "sum": np.sum}
    functions |= {
        "max": lambda *x: np.maximum(*x) if len(x) == 2 else np.max(*x),
        "min": np.minimum,
    }
    code = text.replace("×", "*").replace("−", "-").replace("[", "array([").replace("]", "])")
    return eval(code, functions)


@pytest.mark.parametrize("experiment", EVERY_LEARNER, ids=lambda e: e.learner.name)
def test_printed_arithmetic_comes_to_its_printed_result(experiment):
    values = random_values(experiment, np.random.default_rng(2))
    traced, sums = run_one(experiment.with_values({n: round(v, 2) for n, v in values.items()})), 0
    for step in (step for index in (1, 22, 23, 37) for step in traced.steps(index)):
        for _, filled, result in (step.target, step.filled, step.result), *step.cells:
            expected = (
                {"true": 1, "false": 0}.get(result) if step.kind == "if" else evaluated(result)
            )
            # Operands are rounded to three places, and a softmax multiplies that by up to 25.
            assert evaluated(filled) == pytest.approx(expected, abs=0.008), (step.formula, filled)
            sums += 1
    assert sums >= 4
