"""What is done with people's estimates: simulating from them, and recovering from them."""

import numpy as np
import pandas as pd
import pytest
from support import SHARED, frame, needs_real_data, write

from reward_lab import api
from reward_lab.scenarios.loading import as_toml, load

FITS = """\
participant,variant,beta,alpha,lambda,w,pi,rho,reward_range
ana,hybrid,8,0.9,0.3,0.95,0.05,-0.02,1
bo,hybrid,0.5,0.2,0.6,0.1,0.3,0.1,1
cy,hybrid,,,,,,,1
ana,model-free,3,0.4,0.7,0,0.1,0.2,1
"""
ANA = {"beta": 8, "alpha": 0.9, "lambda": 0.3, "w": 0.95, "pi": 0.05, "rho": -0.02}
LINEAR = '''
format = 1
task = "two-step"
start = "Q = table(0.5, 2)"
trial = """
p = 0.5 + k * (Q[1] - Q[0])
choose([1 - p, p])
Q[action] += a * (reward - Q[action])
"""
[parameters]
a = 0.5
k = { default = 0.3, range = [0, inf], bounds = [0, 5] }
'''


@pytest.fixture(scope="module")
def trials():
    agents = api.run("two-step", agents=3, parameters=ANA)
    return agents.assign(participant=agents.participant.map({"1": "ana", "2": "bo", "3": "cy"}))


@pytest.mark.parametrize("generate", [True, False])
def test_each_person_runs_on_their_own_values(trials, generate):
    found = api.run("two-step", trials, fits=frame(FITS), generate=generate)
    alone = api.run("two-step", trials[:140], parameters=ANA, generate=generate)
    pd.testing.assert_frame_equal(found[:140], alone)
    assert list(found.participant.unique()) == ["ana", "bo"]
    assert found.nll[140:].sum() > found.nll[:140].sum() + 20
    assert "Left out, as they were not fitted: cy." in found.attrs["notes"]


def test_without_data_they_do_the_scenarios_task_in_its_unit(cli):
    write("fits.csv", FITS)
    line = "run two-step --generate --fits fits.csv --format csv"
    dollars, cents = (
        frame(cli(f"{line} {more}")[1]) for more in ("", "--set high=100 --set drift=20")
    )
    assert list(cents.action) == list(dollars.action)
    assert len(frame(cli(f"{line} --variant model-free")[1])) == 140


@pytest.mark.parametrize(
    ("fits", "message"),
    [
        (FITS.replace("hybrid", "mine"), "Add the `learner` that was fitted"),
        (FITS.replace("reward_range", "task").replace(",1\n", ",daw\n"), "to the task 'daw'"),
        (FITS.replace("bo,", "bob,"), "no rows for participant 'bo'"),
        (FITS.replace(",rho,", ",side,"), "no column for response_stickiness"),
        (FITS.replace("0.95", "1.95"), "row 2, w: found 1.95"),
    ],
)
def test_fits_that_do_not_belong_are_refused(trials, fits, message):
    with pytest.raises(api.InputError, match=message):
        api.run("two-step", trials, fits=write("fits.csv", fits))


def test_a_summary_has_each_persons_measures(cli):
    # The same start throughout. After the two high rewards, one stay; after the low one, a switch.
    write("a.csv", "s1,action,s2,reward\n0,0,1,1\n0,0,1,0.9\n0,1,0,0\n0,0,1,1\n")
    row = frame(cli("run two-step --data a.csv --summary --format csv")[1]).iloc[0]
    assert (row.stay_same_high, row.stay_same_low, row.same_start_effect) == (0.5, 0, 0.5)


def test_the_check_passes_the_true_model_and_names_what_another_misses():
    planners = api.run("two-step", agents=12, parameters=ANA)
    fits = api.fit("two-step", planners, variants=["model-based", "model-free"])
    check = api.check_fits("two-step", planners, fits).set_index(["variant", "measure"])
    assert not check.missed["model-based"].any()
    assert check.missed["model-free", "different_start_effect"]


@needs_real_data
def test_people_and_habits_do_not_avoid_past_errors_under_load_and_rl_does():
    fits = pd.read_csv(SHARED / "data" / "collins_cf12_fits.csv")
    fits = fits[fits.variant.isin(["wm-habit", "wm-rl"])]
    check = api.check_fits("set-size", SHARED / "data" / "collins_cf12.csv", fits)
    habit, rl = check[check.measure == "error_avoidance_6"].itertuples()
    assert abs(habit.people) < habit.people_error
    assert (habit.model < habit.model_error, habit.missed) == (True, False)
    assert (rl.model > rl.model_error, rl.missed) == (True, True)


def test_recover_draws_whole_real_people_and_shows_what_a_group_gains():
    held = {"lambda": 0.5, "rho": 0, "alpha": 0.7, "trials": 60}
    options = {"variants": "hybrid", "agents": 8, "parameters": held}
    found = api.recover("two-step", fits=frame(FITS), group=True, **options)
    pairs = set(zip(found.agents.inv_temperature_true, found.agents.mb_weight_true, strict=True))
    assert pairs == {(8, 0.95), (0.5, 0.1)}
    misses = found.agents.choice_stickiness_group - found.agents.choice_stickiness_true
    row = found.parameters.set_index("parameter").loc["choice_stickiness"]
    assert row.group_rmse == pytest.approx(np.sqrt((misses**2).mean()))
    assert row.group_rmse < row.rmse


def test_recover_can_draw_one_plus_an_exponential(tmp_path):
    source = 'beta = { distribution = "exponential", least = 1.5, mean = 2 }'
    phase = "[[phases]]\ntrials = 10\nprobabilities = [0.2, 0.8]"
    write("a.toml", f'format = 1\nmodel = "bandit"\n{phase}\n[recover]\n{source}')
    write("b.toml", as_toml(load("a.toml"), tmp_path))
    betas = api.recover("b.toml", variants="q-learning", agents=150).agents.beta_true
    assert (betas.min(), betas.median()) == pytest.approx((1.5, 1.5 + 2 * np.log(2)), abs=0.4)


def test_values_at_which_a_learner_fails_are_simply_impossible(cli, trials):
    write("linear.toml", LINEAR)
    write("a.csv", trials.to_csv(index=False))
    status, out, _ = cli("fit two-step --data a.csv --learner linear.toml --group")
    assert status == 0
    assert "The median person's k is" in out
    assert "linear fails when" in out
    assert api.recover("two-step", learner="linear.toml", agents=5).agents.notna().all(axis=None)


def test_nothing_depends_on_the_rewards_unit(trials):
    def paid(low, span):
        return trials.assign(
            **{n: low + span * trials[n] for n in ("reward", "reward_0", "reward_1")}
        )

    dollars, *others = (
        api.fit("two-step", paid(*scale), variants=["hybrid", "no-learning"])
        for scale in ((0, 1), (-4, 9), (0, 100))
    )
    for fits, span in zip(others, (9, 100), strict=True):
        for name in "learning_rate", "mb_weight", "nll":
            np.testing.assert_allclose(fits[name], dollars[name], atol=2e-3)
        np.testing.assert_allclose(fits.log_evidence, dollars.log_evidence, atol=0.1)
        np.testing.assert_allclose(
            fits.inv_temperature[::2] * span, dollars.inv_temperature[::2], 1e-2
        )
        assert list(fits["flags"][::2]) == list(dollars["flags"][::2])
    for options in {"prior": True}, {}:
        work = api.fit if options else lambda *a, **k: api.fit_group(*a, **k).people
        one, hundred = (
            work("two-step", paid(0, s), variants="model-based", **options) for s in (1, 100)
        )
        np.testing.assert_allclose(hundred.inv_temperature * 100, one.inv_temperature, 0.05)
        np.testing.assert_allclose(hundred.learning_rate, one.learning_rate, atol=0.02)


def test_a_bandit_is_checked_on_its_own_arms_or_not_at_all():
    """The fitting scenario's arms, at 0.2 and 0.8, are not these people's."""
    phase = "[[phases]]\ntrials = 80\nmeans = [0.45, 0.55]\nsd = 0.1"
    trials = api.run(write("close.toml", f'format = 1\nmodel = "bandit"\n{phase}'), agents=10)
    bare = trials[["participant", "action", "reward"]]
    fits = api.fit("bandit", bare)
    assert api.check_fits("bandit", bare, fits).empty
    check = api.check_fits("bandit", bare.join(trials[["expected_0", "expected_1"]]), fits)
    best = check.set_index("measure").loc["best_choices"]
    assert best.model == pytest.approx(best.people, abs=0.05)


def test_with_the_payouts_unknown_no_miss_is_named(trials):
    bare = trials.drop(columns=["reward_0", "reward_1"])
    check = api.check_fits("two-step", bare, frame(FITS.replace("0.95", "0")).iloc[:3])
    assert (len(check) > 0, check.missed.any()) == (True, False)


def test_a_group_fits_people_are_drawn_from_their_intervals():
    fits = frame(FITS).iloc[:1].assign(mb_weight_low=0.2, mb_weight_high=0.9, method="group")
    held = {"trials": 10, "beta": 3, "alpha": 0.5, "lambda": 0.5, "pi": 0, "rho": 0}
    options = {"variants": "hybrid", "agents": 200, "parameters": held}
    true = api.recover("two-step", fits=fits, **options).agents.mb_weight_true
    assert list(true.quantile([0.025, 0.975])) == pytest.approx([0.2, 0.9], abs=0.06)


def test_no_parameters_name_costs_a_column(trials):
    text = LINEAR.replace("0.5 + k * (Q[1] - Q[0])", "logistic(bic * (Q[1] - Q[0]) + a_low)")
    write("names.toml", text.replace("\nk =", "\na_low = 0\nbic ="))
    fits = api.fit("two-step", trials[:140], learner="names.toml", intervals=True)
    row = fits.iloc[0]
    assert row.bic == pytest.approx(2 * row.nll + 3 * np.log(140))
    assert row.a_interval_low <= row.a <= row.a_interval_high
    replay = api.run("two-step", trials[:140], learner="names.toml", fits=fits)
    assert replay.nll.sum() == pytest.approx(row.nll)


def test_a_learner_that_always_fails_is_told_where(trials):
    write("broken.toml", LINEAR.replace("Q[action] +=", "Q[action + 1] +="))
    assert (
        "broken.toml, line 8"
        in api.fit("two-step", trials[:140], learner="broken.toml")["flags"][0]
    )


def test_recover_reports_the_first_learner_that_has_parameters():
    write("coin.toml", 'format = 1\ntask = "bandit"\ntrial = "choose([0.5, 0.5])"')
    found = api.recover("bandit", learner=["coin.toml", "win-stay"], agents=3)
    assert list(found.parameters.parameter) == ["epsilon"]
