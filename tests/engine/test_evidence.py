import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support import SHARED, needs_real_data, write

from reward_lab import api
from reward_lab.engine.inference.people.evidence import log_evidence
from reward_lab.engine.inference.people.fixed_bias import beats_fixed_bias
from reward_lab.engine.inference.people.problem import problems
from reward_lab.engine.inference.people.search import best
from reward_lab.engine.inference.people.simulated import agent
from reward_lab.scenarios.loading import load

TRUTH = {"beta": 4, "alpha": 0.7, "lambda": 0.3, "w": 0.8, "pi": 0.1, "rho": -0.05}


def average_likelihood(problem, rows, values, weights):
    """Over columns of the free parameters' values, with no use of the optimiser's cube."""
    named = problem.completed(dict(zip(problem.names, values, strict=True)))
    thetas = np.array(np.broadcast_arrays(*(named[p.name] for p in problem.model.parameters)))
    return special.logsumexp(-problem.model.nll(rows, thetas), b=weights)


@pytest.mark.parametrize("trials", [20, 800])
def test_the_evidence_agrees_with_quadrature(trials):
    experiment = load("two-step").experiment.with_settings({"trials": trials}).with_values(TRUTH)
    rows = agent(experiment, {}, 0).rows
    held = {n: v for n, v in experiment.values.items() if n not in ("inv_temperature", "mb_weight")}
    problem = problems(experiment, None, [], held, False)[0]
    middles = (np.arange(160) + 0.5) / 160
    beta, w = np.reshape(
        np.meshgrid(problem.bounds["inv_temperature"][1] * middles, middles), (2, -1)
    )
    prior = stats.gamma(2, scale=3).pdf(beta) * stats.beta(2, 2).pdf(w)
    exact = average_likelihood(problem, rows, [beta, w], prior / prior.sum())
    assert log_evidence(best(problem, rows)) == pytest.approx(exact, abs=0.06)


def test_the_evidence_sums_over_a_whole_number():
    experiment = load("set-size").experiment.with_settings({"repeats": 1})
    rows, free = agent(experiment, {}, 0).rows, ("wm_weight", "capacity")
    held = {n: v for n, v in experiment.values.items() if n not in free}
    problem = problems(experiment, None, [], held, False)[0]
    grid = np.reshape(np.meshgrid((np.arange(300) + 0.5) / 300, [2, 3, 4, 5]), (2, -1))
    exact = average_likelihood(problem, rows, grid, stats.beta(4, 1.2).pdf(grid[0]) / 1200)
    assert log_evidence(best(problem, rows)) == pytest.approx(exact, abs=0.06)


@needs_real_data
def test_the_evidence_of_real_people_agrees_with_brute_force():
    scenario = load("two-step").with_files([SHARED / "data" / "smid2022_adults.csv"])
    data = scenario.read_data()
    problem = problems(scenario.experiment, data, ["model-based"], {}, False)[0]
    priors = [stats.gamma(2, scale=3), stats.beta(2, 2), stats.norm(), stats.norm()]
    # Stickiness is drawn near 0, where the likelihood is, and weighted back.
    near = stats.t(2, scale=0.2)
    points = stats.qmc.Sobol(4, seed=0).random_base2(18).T
    grid, drawn = np.linspace(0, 1, 20_001)[1:-1], [*priors[:2], near, near]
    values = np.array([np.interp(u, grid, d.ppf(grid)) for d, u in zip(drawn, points, strict=True)])
    weights = (priors[2].pdf(values[2:]) / near.pdf(values[2:])).prod(axis=0)
    weights *= (values[0] <= 20) / priors[0].cdf(20) / len(weights)
    for rows in map(data.rows_of, range(0, 24, 6)):
        exact = average_likelihood(problem, rows, values, weights)
        assert log_evidence(best(problem, rows)) == pytest.approx(exact, abs=0.1)


def test_one_non_learner_in_twenty_passes_for_a_learner_whatever_their_bias():
    experiment = load("two-step").experiment.with_settings({"trials": 64}).with_seed(7)
    problem = problems(experiment, None, ["model-based"], {}, False)[0]
    biased = {"learning_rate": 0, "response_stickiness": 0.5, "choice_stickiness": 0.2}
    people = [agent(experiment, biased, number).rows for number in range(400)]
    assert 10 <= sum(beats_fixed_bias(best(problem, rows), 64) for rows in people) <= 34


def test_flags_and_evidence_depend_on_the_data_alone():
    agents = api.run("two-step", agents=4, parameters={"beta": 6, "w": 0.95})

    def judged(**options):
        fits = api.fit("two-step", agents, **options)
        return [*fits["flags"].str.findall(r"not identified: \w+|fixed bias"), *fits.log_evidence]

    assert "not identified" in str(judged())
    assert judged() == judged(prior=True) == judged(intervals=True)


def test_the_comparison_is_printed_first_and_also_with_a_file(cli):
    write("a.csv", api.run("two-step", agents=3, parameters=TRUTH).to_csv(index=False))
    line = "fit two-step --data a.csv --variant hybrid --variant model-free"
    shown, beside_file = cli(line)[1], cli(f"{line} -o fits.csv")[1]
    assert "in log evidence" in shown.splitlines()[0]
    assert "no-learning" in beside_file
    assert shown.startswith(beside_file)
    assert pd.read_csv("fits.csv").log_evidence.notna().sum() == 9
