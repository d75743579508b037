"""Fitting people one at a time, against answers that are known in closed form."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import write

from reward_lab import api
from reward_lab.engine.inference.people import fit as fitting
from reward_lab.engine.inference.people import fixed_bias, search
from reward_lab.engine.inference.people.optimiser import minimise
from reward_lab.engine.inference.people.problem import problem_named
from reward_lab.engine.inference.people.simulated import simulate
from reward_lab.scenarios.loading import load

ONLY_RHO = {"beta": 1, "alpha": 0, "pi": 0}


@pytest.fixture(scope="module")
def group():
    return api.run("two-step", agents=4, parameters={"beta": 4, "alpha": 0.7})


def side_repeats(repeats, switches):
    """With nothing learned, P(same side again) is logistic(ρ): a binomial with known answers."""
    action = np.cumsum([0] + [0] * repeats + [1] * switches) % 2
    return pd.DataFrame({"s1": 0, "action": action, "s2": 1 - action, "reward": 1})


def test_the_optimiser_finds_known_minima():
    def valley(points):
        x, y = 4 * points - 2
        return (1 - x) ** 2 + 100 * (y - x**2) ** 2

    starts = np.random.default_rng(0).random((6, 2))
    points, _ = minimise(valley, starts, np.array([False, False]), 1e-12)
    np.testing.assert_allclose(4 * points - 2, 1, atol=1e-3)
    points, _ = minimise(lambda p: (p[0] - 3) ** 2 + p[1], starts, np.array([False, True]), 1e-12)
    assert list(points[:, 0]) == [1] * 6
    assert list(points[:, 1]) == list(starts[:, 1])


def test_estimate_interval_and_criteria_of_a_binomial():
    fit = api.fit("two-step", side_repeats(30, 10), parameters=ONLY_RHO, intervals=True).iloc[0]

    def nll(rho):
        return math.log(2) + 30 * math.log1p(math.exp(-rho)) + 10 * math.log1p(math.exp(rho))

    assert fit.response_stickiness == pytest.approx(math.log(3), abs=1e-4)
    assert fit.nll == pytest.approx(nll(math.log(3)))
    for end in fit.response_stickiness_low, fit.response_stickiness_high:
        assert nll(end) - fit.nll == pytest.approx(1.92, abs=0.01)
    # With α = 0, λ and w have no effect: one parameter counts, and theirs are left empty.
    assert (fit.aic, fit.bic) == pytest.approx((2 * fit.nll + 2, 2 * fit.nll + math.log(41)))
    assert math.isnan(fit.mb_weight)
    assert fit["flags"] == "no better than a fixed bias"  # a side bias is not learning


def test_a_scenario_sets_bounds_and_priors():
    head = 'format = 1\nmodel = "two-step"\n'
    write("bounded.toml", head + "[bounds]\nrho = [0, 0.5]")
    fit = api.fit("bounded.toml", side_repeats(30, 10), parameters=ONLY_RHO).iloc[0]
    assert (fit.response_stickiness, fit["flags"]) == (
        0.5,
        "no better than a fixed bias; at bound: response_stickiness",
    )
    write("prior.toml", head + '[priors]\nrho = { distribution = "normal", mean = 0, sd = 0.5 }')
    rho = api.fit(
        "prior.toml", side_repeats(30, 10), parameters=ONLY_RHO, prior=True
    ).response_stickiness[0]
    assert 30 - 40 / (1 + math.exp(-rho)) == pytest.approx(rho / 0.25, abs=1e-3)


def test_a_parameter_without_a_trace_in_the_data_is_flagged():
    data = api.run("two-step", preset="model-based", parameters={"w": 1})
    fit = api.fit("two-step", data, parameters={"w": 0.999}).iloc[0]
    assert "not identified: eligibility_trace" in fit["flags"]
    assert "not identified: learning_rate" not in fit["flags"]


def test_a_result_depends_on_neither_company_order_nor_threads(group):
    together = api.fit("two-step", group, jobs=2).set_index("participant")
    backwards = api.fit("two-step", group[::-1], jobs=1).set_index("participant")
    alone = api.fit("two-step", group[group.participant == "3"]).set_index("participant")
    pd.testing.assert_frame_equal(backwards.sort_index(), together, check_exact=True)
    pd.testing.assert_frame_equal(alone, together.loc[["3"]], check_exact=True)


def test_variants_are_nested_and_counted(group):
    fits = api.fit("two-step", group, variants=["all"])
    nll = fits.pivot(index="participant", columns="variant", values="nll")
    assert (nll.hybrid <= nll.min(axis=1) + 1e-6).all()
    assert list((fits.aic - 2 * fits.nll)[:3] / 2) == pytest.approx([6, 4, 5])
    comparison = api.compare(fits)
    assert list(comparison.variant) == ["hybrid", "model-based", "model-free", "no-learning"]
    assert comparison.best_by_aic.sum() == 4
    assert comparison.aic[0] == pytest.approx(fits.aic[::4].mean())


def test_default_priors_keep_estimates_off_the_bounds(group):
    assert api.fit("two-step", group)["flags"].str.contains("at bound").any()
    assert (
        not api.fit("two-step", group, prior=True)["flags"]
        .str.contains("bound: (?:lear|elig|mb_)")
        .any()
    )


def test_integer_and_tied_parameters():
    truth = {"capacity": 4, "wm_bias": 0.7, "slow_bias": 0.7, "repeats": 20}
    data = api.run("set-size", parameters=truth)
    fit = api.fit("set-size", data).iloc[0]
    assert (fit.capacity, fit.r0, fit.slow_bias) == (4, 1, fit.wm_bias)
    assert fit.wm_decay == pytest.approx(0.14, abs=0.04)
    assert fit.nll <= data.nll.sum()
    assert api.fit("set-size", data[:200], parameters={"slow_bias": 0.2}).wm_bias[0] == 0.2
    with pytest.raises(api.InputError, match="wm-habit holds it at 1"):
        api.fit("set-size", data, parameters={"r0": 0})


def test_with_everything_fixed_a_fit_is_a_replay(group):
    values = {"beta": 4, "alpha": 0.7, "lambda": 0.5, "w": 0.5, "pi": 0, "rho": 0}
    assert api.fit("two-step", group, parameters=values).nll.sum() == pytest.approx(group.nll.sum())


def test_one_bad_participant_does_not_lose_the_others(group, monkeypatch):
    data = group.assign(missed=(group.participant == "2").astype(int))[lambda d: d.index != 0]
    real = fitting.best
    monkeypatch.setattr(
        fitting, "best", lambda p, rows: real(p, rows) if len(rows) == 140 else 1 / 0
    )
    fits = api.fit("two-step", data)
    assert list(fits.nll.isna()) == [True, True, False, False]
    assert list(fits["flags"][:2]) == [
        "not fitted: division by zero",
        "not fitted: no answered trials",
    ]


def test_true_values_that_no_fit_could_reach_are_refused():
    write("high.toml", 'format = 1\nmodel = "two-step"\n[recover]\nbeta = [6, 30]')
    with pytest.raises(api.InputError, match="bounded by 0 to 20"):
        api.recover("high.toml")


def test_more_trials_recover_w_better():
    short, long = (
        api.recover("two-step", variants="hybrid", parameters={"trials": n}, agents=20)
        for n in (40, 2500)
    )
    short_w, long_w = (r.parameters.set_index("parameter").loc["mb_weight"] for r in (short, long))
    assert short_w.correlation < 0.6 < 0.75 < long_w.correlation
    misses = long.agents.mb_weight_recovered - long.agents.mb_weight_true
    assert long_w.bias == pytest.approx(misses.mean())


def test_recovery_counts_only_clear_wins_by_evidence():
    found = api.recover("two-step", parameters={"trials": 400, "beta": 5, "alpha": 0.6}, agents=6)
    assert list(found.confusion.columns[-2:]) == ["no-learning", "too close to call"]
    assert list(found.confusion.sum(axis=1)) == [6] * 4
    assert found.confusion.loc["model-free", "model-based"] == 0
    assert found.confusion.loc["no-learning", "no-learning"] >= 4


def test_people_who_are_searched_together_get_what_each_would_get_alone(monkeypatch):
    monkeypatch.setattr(search, "TRIALS_AT_ONCE", 100)
    experiment = load("two-step").experiment.with_settings({"trials": 40})
    data = simulate(experiment, [{"mb_weight": w} for w in (0, 0.3, 0.6, 0.8, 1)])
    data = replace(data, starts=np.array([0, 25, 80, 81, 160, 200]))  # of unequal lengths
    problem = problem_named(experiment, data, None, {})
    for person, together in enumerate(search.best_each(problem, data)):
        alone = search.best(problem, data.rows_of(person))
        assert (together.value, list(together.point)) == (alone.value, list(alone.point))


def test_the_simulated_non_learners_are_fitted_once_and_again_if_their_file_is_damaged(
    tmp_path, monkeypatch
):
    problem, simulated = problem_named(load("bandit").experiment, None, None, {}), []
    original = fixed_bias._simulated_gains
    monkeypatch.setattr(fixed_bias, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(
        fixed_bias,
        "_simulated_gains",
        lambda *given: simulated.append(given[2]) or original(*given),
    )

    def in_a_new_process():
        fixed_bias._remembered_gains.cache_clear()
        simulated.clear()
        return fixed_bias._null_gains(problem, 32, 25), sum(map(len, simulated))

    gains, count = in_a_new_process()
    assert (count, in_a_new_process()) == (25, (gains, 10))
    (file,) = tmp_path.glob("*.gains")
    file.write_bytes(file.read_bytes()[:-8])
    assert in_a_new_process() == (gains, 25)
