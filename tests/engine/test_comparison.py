"""Model comparison: log predictive, the verdict, and the shares."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from known_models import TWIN, compared, rate_learners
from known_people import known_people
from scipy import optimize, special, stats
from support import frame, write

from reward_lab import api
from reward_lab.engine.inference import predictive
from reward_lab.engine.inference.comparison import short_verdict, standings, verdict
from reward_lab.engine.inference.group.hierarchy import links
from reward_lab.engine.inference.people.problem import problem_named
from reward_lab.engine.inference.people.search import best
from reward_lab.engine.inference.shares import random_effects


def scores_of(problem, data):
    people = range(len(data.people))
    estimates = [problem.values_at(best(problem, data.rows_of(i)).point) for i in people]
    return predictive.log_predictive(problem, data, estimates)


def test_log_predictive_agrees_with_refitting_the_group_without_each_person():
    """With one free parameter, the integral is a sum over a grid."""
    experiment, data = known_people("bandit-reversal", 20, seed=3, beta=5)
    problem = problem_named(experiment, data, None, {"beta": 5})
    (link,) = links(problem)
    z = np.linspace(-5, 5, 801)
    values = problem.completed({"alpha": special.ndtr(z)})
    thetas = np.array(np.broadcast_arrays(*(values[p.name] for p in problem.model.parameters)))
    logs = -np.array([problem.model.nll(data.rows_of(i), thetas) for i in range(20)])

    def marginals(mean, log_spread):
        density = np.exp(-(((z - mean) / math.exp(log_spread)) ** 2) / 2 - log_spread)
        density *= (z[1] - z[0]) / math.sqrt(2 * math.pi)
        return special.logsumexp(logs, b=density, axis=1)

    def fitted(people):
        def loss(group):
            prior = stats.cauchy.logpdf(group[0], link.m, link.s)
            prior += stats.halfcauchy.logpdf(math.exp(group[1]), 0, link.s) + group[1]
            return -marginals(*group)[people].sum() - prior

        return optimize.minimize(loss, [0, -1]).x

    everyone = np.arange(20)
    exact = np.array([marginals(*fitted(everyone != i))[i] for i in everyone])
    found = scores_of(problem, data)
    np.testing.assert_allclose(found, exact, atol=0.15)
    assert found.sum() == pytest.approx(exact.sum(), abs=0.3)
    assert marginals(*fitted(everyone)).sum() - exact.sum() > 1  # so leaving out is tested


def test_log_predictive_ignores_the_order_of_people_and_a_badly_wrong_prior():
    experiment, data = known_people("bandit-reversal", 16, seed=1)
    problem = problem_named(experiment, data, None, {})
    scores = scores_of(problem, data)
    np.testing.assert_allclose(scores_of(problem, data.picked(range(15, -1, -1)))[::-1], scores)
    wrong = tuple(replace(p, group_prior=(-3, 0.3)) for p in problem.free)
    assert scores_of(replace(problem, free=wrong), data).sum() == pytest.approx(scores.sum(), abs=1)


def test_many_people_are_scored_in_batches(monkeypatch):
    experiment, data = known_people("bandit-reversal", 45, seed=1)
    problem = problem_named(experiment, data, None, {})
    whole = scores_of(problem, data)
    monkeypatch.setattr(predictive, "MOST_PEOPLE", 30)
    assert np.median(np.abs(scores_of(problem, data) - whole)) < 0.25


def test_a_whole_number_is_learned_from_the_other_people():
    """Everyone has a capacity of 2, so the score is close to the likelihood at that value."""
    truth = {"alpha": 0.05, "sticky": 0, "weight": 0.95, "decay": 0.1, "lapse": 0.02, "bias": 0.5}
    given = {name: np.full(12, value) for name, value in (truth | {"capacity": 2}).items()}
    experiment, data = known_people("set-size", 12, seed=0, **given)
    names = "learning_rate", "stickiness", "wm_weight", "wm_decay", "lapse", "wm_bias"
    problem = problem_named(experiment, data, None, dict(zip(names, truth.values(), strict=True)))
    theta = problem.model.theta(problem.completed({"capacity": 2}))[:, None]
    at_truth = -sum(problem.model.nll(data.rows_of(i), theta)[0] for i in range(12))
    assert problem.names == ("capacity",)
    assert scores_of(problem, data).sum() == pytest.approx(at_truth, abs=3)


@pytest.mark.parametrize(
    ("truth", "allowed"),
    [
        ("twins", {"too close to call"}),
        ("one rate", {"q-learning wins", "q-learning is enough"}),
        ("two rates", {"two-rates wins"}),
        ("w = 0", {"model-free wins", "model-free is enough"}),
        ("w = 0.5", {"hybrid wins"}),
        ("w = 1", {"model-based wins", "model-based is enough"}),
        ("β = 0", {"no-learning wins", "no-learning is enough"}),
    ],
)
def test_the_comparison_finds_a_known_truth(truth, allowed):
    assert short_verdict(compared(truth, people=40, seed=0)) in allowed


def table(predictive_scores, evidence, nll, parameters):
    """Scores as [person, variant, score], from each one's own [person, variant]."""
    aic = 2 * np.asarray(nll) + 2 * np.asarray(parameters)
    return np.stack(np.broadcast_arrays(predictive_scores, evidence, nll, aic, aic), axis=2)


def test_with_few_people_the_evidence_leads():
    evidence = np.array([[-10, -12], [-10, -11], [-13, -10], [-10, -16], [np.nan, -1]])
    first, second = standings(["a", "b"], table(-1, evidence, -evidence, [1, 1]))
    assert (first.log_evidence, first.best_by_evidence, first.too_close) == (-43, 2, 1)
    assert (second.delta_log_evidence, second.best_by_evidence) == (6, 1)
    assert second.delta_se == pytest.approx(2 * math.sqrt(41 / 3))  # of 2, 1, −3 and 6
    assert math.isnan(first.log_predictive)
    assert verdict([first, second]) == "Too close to call: a leads b by 6.0 ± 7.4 in log evidence."


@pytest.mark.parametrize(
    ("leads", "outcome"),
    [
        ([0.39] * 10, "ties"),
        ([0.41] * 10, "wins"),
        ([1 + 1.51, 1 - 1.51] * 5, "ties"),  # 10 ± 5.03
        ([1 + 1.49, 1 - 1.49] * 5, "wins"),  # 10 ± 4.97
    ],
)
def test_a_winner_leads_by_four_and_by_two_standard_errors_whatever_the_evidence(leads, outcome):
    scores = np.column_stack([leads, np.zeros(10)])
    first, second = standings(["a", "b"], table(scores, [-9, 0], -scores, [1, 1]))
    assert (first.outcome, second.delta_log_predictive) == (outcome, pytest.approx(sum(leads)))
    assert first.share > 0.5


def test_only_a_special_case_is_called_enough():
    def said(nll_of_small):
        nll = np.column_stack([np.zeros(10), nll_of_small])
        return verdict(standings(["large", "small"], table([0.1, 0], 0, nll, [3, 2])))

    assert "The simpler model, small, is enough" in said([0, 0.5] * 5)
    assert "enough" not in said([-2, 2] * 5)


def test_one_model_in_two_files_never_wins_however_many_people_there_are():
    found = standings(["a", "b"], table([0.05, 0], 0, np.ones((1000, 2)), [2, 2]))
    assert [standing.outcome for standing in found] == ["ties", "is the same"]


def test_shares_when_everyone_is_certain():
    """Then the shares are Dirichlet(1 + counts), and both hypotheses have closed forms."""
    shares, exceedances = random_effects(np.array([[0, -99.0]] * 9 + [[-99, 0]] * 3))
    equal = 0.5**12 / (0.5**12 + special.beta(10, 4))
    expected = (1 - equal) * stats.beta(10, 4).sf(0.5) + equal / 2
    assert shares == pytest.approx([10 / 14, 4 / 14], abs=0.01)
    assert exceedances[0] == pytest.approx(expected, abs=0.015)


def test_shares_stay_uncertain_between_variants_that_predict_nearly_the_same():
    """The third has no share, so the first one's has the density (r + (1 − r)·e^−0.01)^150."""
    shares, exceedances = random_effects(np.array([[0, -0.01, -20]] * 150))
    r = np.linspace(0, 1, 2001)
    density = (r + (1 - r) * math.exp(-0.01)) ** 150
    assert shares[0] == pytest.approx(np.average(r, weights=density), abs=0.02)
    assert exceedances[0] == pytest.approx(np.average(r > 0.5, weights=density), abs=0.03)


def write_people(name, data):
    people = np.repeat(data.people, np.diff(data.starts))
    columns = {name: data.rows[name] for name in ("action", "reward")}
    write(name, pd.DataFrame({"participant": people, **columns}).to_csv(index=False))


def test_the_command_and_the_api_lead_with_log_predictive(cli):
    write_people("a.csv", rate_learners(20, 0, (0.1, 0.7))[1])
    write("twin.toml", TWIN)
    line = "fit bandit --data a.csv --learner q-learning --learner twin.toml"
    text = cli(line)[1]
    assert text.startswith("Too close to call")
    assert "in log predictive" in text.splitlines()[0]
    summary = frame(cli(f"{line} --summary --format csv")[1])
    # Fits that were made apart can be compared too.
    apart = [api.fit("bandit", "a.csv", learner=one) for one in ("q-learning", "twin.toml")]
    found = api.compare(pd.concat(apart))
    assert list(found.log_predictive) == pytest.approx(list(summary.log_predictive[:2]))
    assert found.delta_log_predictive.max() < 2
    assert found.exceedance.max() < 0.7


def test_only_the_winners_people_are_printed(cli):
    write_people("a.csv", rate_learners(12, 0, (0.6, 0.9), (0.05, 0.15))[1])
    text = cli("fit bandit --data a.csv --learner q-learning --learner two-rates")[1]
    assert text.startswith("The comparison favours two-rates")
    winners, others = text.split("two-rates  maximum")[1].split("q-learning  maximum")
    assert "\n12 " in winners
    assert "\n12 " not in others
