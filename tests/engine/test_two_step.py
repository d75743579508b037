"""The two-step task and HybridMBMF match the reference trace."""

import inspect
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reward_lab import api
from reward_lab.engine import HybridMBMF, InputError

TRACE = pd.read_csv(Path(__file__).parent / "reference" / "two_step_trace.csv")
TASK = ["s1", "stimuli_first", "action", "s2", "reward"]
PARAMETERS = list(TRACE.loc[:, "inv_temperature":"response_stickiness"])
TERMS = list(TRACE.columns[TRACE.columns.get_loc("q_init") + 1 :])


def case(name):
    rows = TRACE[TRACE.case == name].reset_index(drop=True)
    return rows, rows.loc[0, [*PARAMETERS, "q_init"]].to_dict()


def hybrid(name, data=None, **options):
    rows, values = case(name)
    settings = [[values[parameter], -5, 5] for parameter in PARAMETERS]
    return HybridMBMF(rows[TASK] if data is None else data, settings, values["q_init"], **options)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("name", TRACE.case.unique())
def test_matches_the_reference_trace(name, compiled):
    rows, values = case(name)
    result = api.run("two-step", rows[TASK], parameters=values, compiled=compiled)
    np.testing.assert_allclose(result[TERMS], rows[TERMS], 0, 1e-12)
    chosen = np.where(rows.action, rows.policy_1, 1 - rows.policy_1)
    np.testing.assert_allclose(result.nll, -np.log(chosen), 0, 1e-9)


def test_the_likelihood_is_exact_at_any_beta():
    rows, _ = case("three-trials")
    nll = api.run("two-step", rows[TASK], parameters={"beta": 1e9}).nll
    # The values differ by 0, then 0.05 and 0.15 against the choice made.
    assert list(nll) == pytest.approx([math.log(2), 0.05e9, 0.15e9], rel=1e-12)


def test_observed_is_scored_and_action_is_learned_from():
    rows, _ = case("three-trials")
    result = api.run("two-step", rows[TASK].assign(observed=[1, 1, 1]))
    np.testing.assert_allclose(result.nll, -np.log(rows.policy_1))


def test_a_missed_trial_changes_nothing():
    rows, values = case("sticky")
    gap = pd.concat([rows[TASK][:5], rows[TASK][:1].assign(action=-1), rows[TASK][5:]])
    result = api.run("two-step", gap, parameters=values)
    assert list(result.missed) == [0] * 5 + [1] + [0] * 11
    assert math.isnan(result.nll[5])
    np.testing.assert_allclose(result[result.missed == 0][TERMS], rows[TERMS], 0, 1e-12)


@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        ("model-free", (0.52, 0.85, 0.51, 0.69, 0.060)),
        ("model-based", (0.52, 0.85, 0.52, 0.85, 0.081)),
    ],
)
def test_stay_probabilities_of_many_agents(preset, expected):
    means = api.summary("two-step", preset=preset, agents=8000)["mean"]
    assert list(means[:4]) == pytest.approx(expected[:4], abs=0.009)
    assert means[4] == pytest.approx(expected[4], abs=0.0015)


def test_an_agent_depends_on_the_seed_alone():
    alone, crowd = api.run("two-step", seed=5), api.run("two-step", seed=5, agents=300)
    pd.testing.assert_frame_equal(alone, crowd[:140])
    assert not alone.reward_0.equals(api.run("two-step", seed=6).reward_0)
    other = api.run("two-step", seed=5, parameters={"beta": 5, "w": 0})
    assert alone[["s1", "reward_0"]].equals(other[["s1", "reward_0"]])
    one, two = (api.summary("two-step", agents=1500, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_points_are_whole_and_start_from_their_midpoint():
    run = api.run("two-step-points", agents=20)
    assert set(run.reward) == set(range(10))
    assert run.mb_value_0[0] == 4.5
    assert run.attrs["notes"] == ["q_init is 4.5 (assumed: the midpoint of 0 to 9)."]


def test_generating_on_given_payouts():
    task = pd.DataFrame({"s1": [0, 1] * 30, "reward_0": 1.0, "reward_1": 0.0})
    run = api.run("two-step", task, generate=True, agents=20, preset="model-based")
    assert run.participant.nunique() == 20
    assert (run.reward == run.action).all()
    assert run.action.mean() > 0.85
    with pytest.raises(InputError, match="reward_0"):
        api.run("two-step", case("sticky")[0][TASK], generate=True)


def test_hybrid_has_the_known_signature():
    defaults = {name: p.default for name, p in inspect.signature(HybridMBMF).parameters.items()}
    assert defaults == {"data": None, "parameters_settings": None, "q_init": 0.5, "generate": False}


def test_hybrid_gives_the_same_answer_every_run():
    model, (rows, _) = hybrid("points"), case("points")
    for _ in range(2):
        model.run()
        assert model.dependent.shape == (16, 1)
        np.testing.assert_allclose(model.dependent[:, 0], rows.policy_1, 0, 1e-12)
        np.testing.assert_allclose(model.export()[TERMS], rows[TERMS], 0, 1e-12)
    generator = HybridMBMF(generate=True)
    generator.seed = 5
    generator.run()
    first = generator.export()
    generator.run()
    pd.testing.assert_frame_equal(first, generator.export())


def test_hybrid_computes_one_trial_from_a_state():
    model, (rows, _) = hybrid("sticky"), case("sticky")
    state = model.parameters
    for _, trial in rows.iterrows():
        state = {**state, **model.model(state, trial[TASK])}
        assert state["dependent"][0] == pytest.approx(trial.policy_1, abs=1e-12)
        assert state["q_mf"][1, 1] == pytest.approx(trial.q_mf_3, abs=1e-12)
    assert (model.parameters["q2"] == 0.5).all()


def test_hybrid_predicts_action_1_as_the_caller_numbers_it():
    rows, _ = case("sticky")
    mirrored = rows[TASK].assign(action=1 - rows.action, stimuli_first=1 - rows.stimuli_first)
    model = hybrid("sticky", mirrored)
    model.run()
    np.testing.assert_allclose(model.dependent[:, 0], 1 - rows.policy_1, 0, 1e-12)


def test_hybrid_answers_in_the_order_of_the_callers_rows():
    rows, _ = case("sticky")
    both = pd.concat([rows[TASK].assign(participant=name) for name in "ab"]).sort_index(
        kind="stable"
    )
    model = hybrid("sticky", both)
    model.run()
    np.testing.assert_allclose(model.dependent[:, 0], rows.policy_1.repeat(2), 0, 1e-12)


def test_hybrid_does_not_start_points_at_one_half_unless_told():
    points = pd.DataFrame({"s1": [0, 1], "action": [0, 1], "s2": [1, 0], "reward": [0, 9]})
    assert HybridMBMF(points).parameters["q_init"] == 4.5
    assert HybridMBMF(points, q_init=0.5).parameters["q_init"] == 0.5


@pytest.mark.parametrize("settings", [[[2, 0, 5]], [[2, 0, 5], [3, 0, 1], *[[0, 0, 1]] * 4]])
def test_hybrid_refuses_bad_settings(settings):
    with pytest.raises(InputError, match="learning_rate"):
        HybridMBMF(parameters_settings=settings)


def generated_choices(seed=None):
    model, trial = HybridMBMF(generate=True), {"s1": 0, "reward_0": 1, "reward_1": 0}
    model.seed = seed
    model.run()
    return [*model.export().action], [
        model.model(model.parameters, trial)["action"] for _ in range(40)
    ]


def test_hybrid_instances_differ_unless_seeded():
    def differ(first, second):
        return [ours != theirs for ours, theirs in zip(first, second, strict=True)]

    assert differ(generated_choices(), generated_choices()) == [True, True]
    assert differ(generated_choices(0), generated_choices(0)) == [False, False]
    assert differ(generated_choices(0), generated_choices(4)) == [True, True]
    np.random.seed(3)
    first = generated_choices()
    np.random.seed(3)
    assert generated_choices() == first


def test_hybrid_resets_and_has_its_parameters_as_attributes():
    model = HybridMBMF(q_init=0.25)
    trial = {"s1": 0, "action": 1, "s2": 0, "reward": 1}
    model.parameters.learning_rate = 0.8
    model.parameters.update(model.model(model.parameters, trial))
    assert list(model.parameters.q2) == pytest.approx([0.85, 0.25])
    model.reset({"mb_weight": 0.9})
    assert list(model.parameters.q2) == [0.25, 0.25]
    assert (model.parameters.learning_rate, model.parameters["mb_weight"]) == (0.8, 0.9)
    model.reset(np.array([3, 0.1, 0.2, 0.3, 0.4, -0.5]))
    assert (model.parameters.inv_temperature, model.parameters.response_stickiness) == (3, -0.5)
