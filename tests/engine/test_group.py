"""The group fit, against exact posteriors and known truths, and as commands report it."""

import math
import re
from types import SimpleNamespace

import h5netcdf
import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from known_groups import ByFormula, drawn_group
from scipy import special, stats
from support import SHARED, frame, needs_real_data, write

from reward_lab import api
from reward_lab.engine.inference.group import hierarchy, likelihood
from reward_lab.engine.inference.group.centres import ParameterCentre
from reward_lab.engine.inference.group.chains import Chains
from reward_lab.engine.inference.group.design import Design
from reward_lab.engine.inference.group.fit import fit_group
from reward_lab.engine.inference.group.hierarchy import PLAIN, PROBIT, Link
from reward_lab.engine.inference.group.posterior import (
    GroupFit,
    Term,
    TermKey,
    diagnose,
    summarised,
)
from reward_lab.engine.inference.group.predictors import Predictor
from reward_lab.engine.inference.group.sampler import Sampler
from reward_lab.engine.inference.group.sentences import sentences
from reward_lab.engine.inference.group.starts import starts_at_optima
from reward_lab.engine.inference.people.problem import problem_named
from reward_lab.engine.inference.people.simulated import simulate
from reward_lab.scenarios.loading import load

HELD = {"lambda": 0.3, "pi": 0.1, "rho": 0, "alpha": 0.8}
SET = " ".join(f"--set {name}={value}" for name, value in HELD.items())
SLOPE_OF_W = r"w is (\S+) at age 9 and (\S+) at age 25, which is (\S+) higher \(95%"


def planners(w, seed, agents=6):
    values = HELD | {"w": w, "beta": 6, "trials": 100}
    trials = api.run("two-step", agents=agents, seed=seed, parameters=values)
    return trials.assign(participant=f"s{seed}-" + trials.participant)


@pytest.fixture(scope="module")
def two_ages():
    return pd.concat([planners(0.1, 1).assign(age=9), planners(0.9, 2).assign(age=25)])


def test_diagnostics_agree_with_arviz():
    rng = np.random.default_rng(0)
    draws = rng.normal(size=(8, 501)) + rng.normal(0, 0.1, (8, 1))
    for step in range(1, 501):
        draws[:, step] += 0.8 * draws[:, step - 1]
    rhat, ess = diagnose(np.exp(draws))
    assert rhat == pytest.approx(array_stats.rhat(np.exp(draws)), abs=1e-4)
    assert ess == pytest.approx(array_stats.ess(np.exp(draws)), rel=0.02)


def test_tied_draws_share_their_rank():
    """A chain that rejects repeats its draws. Ranking those by position parts the chains."""
    draws = np.random.default_rng(0).integers(3, size=(8, 400)).astype(float)
    rhat, ess = diagnose(draws)
    assert rhat == pytest.approx(array_stats.rhat(draws), abs=1e-4) and rhat < 1.01
    assert ess == pytest.approx(array_stats.ess(draws), rel=0.02)


def test_a_narrow_far_optimum_gets_its_share_and_widens_the_group():
    """Four people are seen once near 0. The fifth fits either 0, or 4 within a hundredth."""
    seen, height = np.array([-0.3, -0.1, 0.1, 0.3, 4]), 8.5

    def formula(z, seen):
        far = np.logaddexp(-2 * z[0] ** 2, height - ((z[0] - seen) / 0.01) ** 2 / 2)
        return np.where(seen == 4, far, -2 * (z[0] - seen) ** 2)

    starts = np.zeros((1, 40))
    starts[0, 33] = 4  # as the search for optima would leave it
    links, rng = [Link("a", PLAIN, 0, 1)], np.random.default_rng(0)
    sampler = Sampler(Chains(links, ByFormula(formula, seen), np.zeros((5, 0)), starts, rng))
    for _ in range(800):
        sampler.sweep()
    sigma, masses = np.arange(0.005, 5, 0.01), []
    for last, noise, factor in (0, 0.5, 0.5), (4, 0.01, 0.01 * math.exp(height)):
        noises, values = np.diag([0.25] * 4 + [noise**2]), [*seen[:4], last]
        normals = [stats.multivariate_normal(cov=1 + s**2 * np.eye(5) + noises) for s in sigma]
        masses.append(factor * stats.norm.pdf(sigma) * [one.pdf(values) for one in normals])
    share = masses[1].sum() / np.sum(masses)
    assert 0.02 < share < 0.5
    assert (sampler.people_draws()[:, 0, 32:] > 3).mean() == pytest.approx(share, rel=0.25)
    spread = sampler.group_draws()[0][:, -1].mean()
    assert spread == pytest.approx(np.average(sigma, weights=sum(masses)), abs=0.04)


def test_chains_start_in_an_optimum_that_lies_beyond_the_bounds():
    """β's bounds end at 20. With α = 0.002, only a far larger β makes choices this firm."""
    experiment = load("two-step").experiment
    truth = {"inv_temperature": 900, "learning_rate": 0.002, "mb_weight": 1}
    data = simulate(experiment, [truth | {"choice_stickiness": 0, "response_stickiness": 0}])
    problem = problem_named(experiment, data, "model-based", {})
    linked = hierarchy.links(problem)
    z = starts_at_optima(problem, linked, data, 0)
    assert linked[0].value(z[0]).max() > 100


def test_a_group_can_have_only_a_whole_number():
    experiment = load("set-size").experiment.with_settings({"repeats": 1, "presentations": 4})
    data = simulate(experiment, [{"capacity": 2}] * 4)
    held = {name: value for name, value in experiment.values.items() if name != "capacity"}
    fit = fit_group(problem_named(experiment, data, None, held), data)
    assert fit.term("capacity", "share_2").mean > fit.term("capacity", "share_5").mean


def test_the_posterior_agrees_with_quadrature():
    """One parameter and a whole number, so that each person's integral is a short sum."""
    experiment = load("set-size").experiment.with_settings({"repeats": 1, "presentations": 4})
    truths = [{"wm_decay": d, "capacity": k} for d, k in ((0.05, 2), (0.2, 4), (0.4, 5), (0.1, 4))]
    data = simulate(experiment, truths)
    held = {n: v for n, v in experiment.values.items() if n not in truths[0]}
    problem = problem_named(experiment, data, None, held)
    z, mu, sigma = np.linspace(-9, 9, 901), np.linspace(-3, 2, 51), np.arange(0.025, 4, 0.05)
    cells = stats.norm.pdf(z, mu[:, None, None], sigma[:, None])
    cells /= cells.sum(axis=2, keepdims=True)
    shares = np.random.default_rng(0).dirichlet(np.ones(4), 2000)
    posterior = (stats.norm.pdf(mu)[:, None] * stats.norm.pdf(sigma))[..., None]
    for person in range(4):
        by_capacity = []
        for capacity in 2, 3, 4, 5:
            values = problem.completed({"wm_decay": special.ndtr(z), "capacity": capacity})
            thetas = np.broadcast_arrays(*(values[p.name] for p in problem.model.parameters))
            by_capacity.append(np.exp(-problem.model.nll(data.rows_of(person), np.array(thetas))))
        posterior = posterior * (cells @ np.array(by_capacity).T @ shares.T)
    fit = fit_group(problem, data)
    for (name, kind), values, others in (
        (("wm_decay", "centre"), special.ndtr(mu), (1, 2)),
        (("wm_decay", "spread"), sigma, (0, 2)),
        (("capacity", "share_2"), shares[:, 0], (0, 1)),
    ):
        weights, term = posterior.sum(axis=others), fit.term(name, kind)
        mean = np.average(values, weights=weights)
        sd = math.sqrt(np.average((values - mean) ** 2, weights=weights))
        assert (term.mean, term.sd) == (
            pytest.approx(mean, abs=0.12 * sd),
            pytest.approx(sd, rel=0.1),
        )


def test_a_slope_agrees_with_its_closed_form():
    """Each person's z is seen once, with normal noise, so only σ needs a sum."""
    x, seen = np.array([-1.2, -0.7, 0, 0.4, 1.5]), np.array([0.1, 0.9, 0.4, 1.6, 1.4])
    sampler = Sampler(
        Chains(
            [Link("a", PLAIN, 0, 1, m=0.3, s=0.7)],
            ByFormula(lambda z, seen: -2 * (z[0] - seen) ** 2, seen),
            x[:, None],
            np.zeros((1, 40)),
            np.random.default_rng(0),
        )
    )
    for _ in range(800):
        sampler.sweep()
    sigma, shared = np.arange(0.005, 4, 0.01), 0.7**2 * (1 + np.outer(x, x))
    covariances = [shared + (s**2 + 0.25) * np.eye(5) for s in sigma]
    weights = [stats.multivariate_normal(np.full(5, 0.3), c).pdf(seen) for c in covariances]
    weights *= stats.norm(0, 0.7).pdf(sigma)
    slopes = [0.7**2 * x @ np.linalg.solve(c, seen - 0.3) for c in covariances]
    _, slope, spread = sampler.group_draws()[0].mean(axis=(0, 2, 3))
    assert slope == pytest.approx(np.average(slopes, weights=weights), abs=0.015)
    assert spread == pytest.approx(np.average(sigma, weights=weights), abs=0.015)


@needs_real_data
def test_the_adults_agree_with_the_reference():
    found = api.fit_group("two-step", SHARED / "data" / "smid2022_adults.csv")
    reference = pd.read_csv(SHARED / "reference" / "smid2022_adults_group.csv")
    both = found.summary.merge(reference, on=["parameter", "term"], suffixes=("", "_"))
    assert len(both) == 12
    assert ((both["mean"] - both.mean_).abs() < 0.2 * both.sd_).all()
    assert list(both.sd) == pytest.approx(list(both.sd_), rel=0.15)
    assert (both.rhat <= 1.01).all() and (both.ess >= 400).all()
    people = pd.read_csv(SHARED / "reference" / "smid2022_adults_group_people.csv")
    for name in reference.parameter.unique():
        deviations = (found.people[f"{name}_high"] - found.people[f"{name}_low"]) / 3.92
        assert ((found.people[name] - people[name]).abs() < 0.25 * deviations).all()
    assert "The answer for λ (eligibility_trace) is mostly the prior" in list(found.warnings.title)


def test_intervals_cover_truths_drawn_from_the_priors():
    experiment = load("two-step").experiment.with_settings({"trials": 40})
    held = {"eligibility_trace": 0.3, "mb_weight": 0.7, "response_stickiness": 0}
    scores, covered = [], []
    for seed in range(8):
        problem, data, centres = drawn_group(experiment, held, 5, seed)
        fit = fit_group(problem, data, seed=seed)
        for name, true in centres.items():
            covered.append(fit.term(name).low <= true <= fit.term(name).high)
            scores.append(special.ndtri((fit.draws["all", name, "centre"] < true).mean()))
    assert sum(covered) >= 20  # of 24
    assert 0.6 < np.std(scores) < 1.5  # and the intervals are not merely wide


def test_weak_learners_converge():
    rng = np.random.default_rng(3)
    people = [
        {
            "inv_temperature": 3 * math.exp(rng.normal(0, 0.5)),
            "learning_rate": rng.uniform(0, 0.02) if person % 2 else rng.uniform(0.4, 0.9),
            "choice_stickiness": rng.normal(0.15, 0.15),
            "response_stickiness": rng.normal(-0.1, 0.2),
        }
        for person in range(12)
    ]
    experiment = load("two-step").experiment
    data = simulate(experiment, people)
    fit = fit_group(problem_named(experiment, data, "model-based", {}), data, minutes=1)
    assert not fit.not_converged
    assert fit.means["learning_rate"][1::2].max() < fit.means["learning_rate"][::2].mean()


def test_a_seed_gives_one_result_for_any_number_of_threads(two_ages, monkeypatch):
    monkeypatch.setattr(likelihood, "TRIALS_PER_THREAD", 100)
    one, three, other = (
        api.fit_group("two-step", two_ages, parameters=HELD | {"w": 0.5}, seed=seed, jobs=jobs)
        for seed, jobs in ((5, 1), (5, 3), (6, 1))
    )
    pd.testing.assert_frame_equal(one.people, three.people, check_exact=True)
    pd.testing.assert_frame_equal(one.draws, three.draws, check_exact=True)
    assert one.summary["mean"][0] != other.summary["mean"][0]


def test_files_give_a_difference_a_sentence_and_draws(cli, two_ages):
    for name, age in ("children", 9), ("adults", 25):
        write(f"lab/{name}.csv", two_ages[two_ages.age == age].to_csv(index=False))
    line = f"fit two-step --data lab/children.csv lab/adults.csv {SET} --group --by file"
    out = cli(f"{line} --summary -o terms.csv --draws draws.nc")[1]
    terms = pd.read_csv("terms.csv")
    assert ",".join(terms) == "variant,group,parameter,term,mean,sd,low,high,rhat,ess"
    w = terms[terms.parameter == "mb_weight"].set_index(["term", "group"])
    gap, centres = w.loc["difference", "adults"], w["mean"]["centre"]
    assert gap["mean"] == pytest.approx(centres["adults"] - centres["children"])
    assert 0 < gap.low < 0.8 < gap.high
    said = f"w is {gap['mean']:.2f} higher in adults (95%: {gap.low:.2f} to {gap.high:.2f})."
    assert out.splitlines()[0] == said
    assert " ".join(out.split()).endswith("higher), so it may not differ.")  # β
    with h5netcdf.File("draws.nc") as file:
        saved = file["posterior"]["mb_weight_centre"]
        assert saved.dimensions == ("chain", "draw", "group")
        assert saved[:, :, 1].mean() == pytest.approx(centres["adults"])


def test_a_number_in_a_table_of_people_gives_a_slope(cli, two_ages):
    write("trials.csv", two_ages.drop(columns="age").to_csv(index=False))
    ages = two_ages.groupby("participant").age.first().astype(str)[::-1]
    ages["s1-2"], ages["s1-3"] = "n/a", "8"
    write("participants.tsv", ages.rename_axis("participant_id").to_csv(sep="\t"))
    line = f"fit two-step --data trials.csv {SET} --group --people participants.tsv --by age"
    _, out, err = cli(f"{line} --format csv --draws draws.nc")
    # Of one 8, four 9s and six 25s, the 10th and 90th percentiles are 9 and 25.
    young, old, rise = map(float, re.search(SLOPE_OF_W, " ".join(err.split())).groups())
    assert 0 < young < 0.35 and 0.65 < old < 1  # they are truly 0.1 and 0.9
    assert rise == pytest.approx(old - young, abs=0.011)
    people = frame(out).set_index("participant")
    assert people["flags"]["s1-2"] == "not fitted: no value for age"
    assert people.mb_weight_high["s1-1"] < people.mb_weight["s2-1"]
    with h5netcdf.File("draws.nc") as file:
        first_persons_draws = file["people"]["mb_weight"][:, :, 0]
    interval = people.mb_weight_low["s1-1"], people.mb_weight_high["s1-1"]
    assert interval == pytest.approx(np.quantile(first_persons_draws, [0.025, 0.975]))


def test_two_numbers_are_two_groups(two_ages):
    found = api.fit_group("two-step", two_ages[::-1], by="age", parameters=HELD | {"beta": 6})
    gap = found.summary.query("term == 'difference'").iloc[0]
    assert (gap.group, gap["mean"] > 0.4) == ("25", True)
    assert "higher in age 25" in found.sentences[0]


def test_a_lower_value_is_worded_without_signs(two_ages):
    named_ages = two_ages.assign(age=np.where(two_ages.age == 9, "young", "old"))[::-1]
    found = api.fit_group("two-step", named_ages, by="age", parameters=HELD)
    beta, w = found.summary.query("term == 'difference'").itertuples()
    assert (
        found.sentences[0]
        == f"w is {-w.mean:.2f} lower in young (95%: {-w.high:.2f} to {-w.low:.2f} lower)."
    )
    assert f"(95%: {-beta.low:.2f} lower to {beta.high:.2f} higher)" in found.sentences[1]


def test_out_of_time_it_says_so_first_and_concludes_nothing(cli, two_ages):
    write("a.csv", two_ages.to_csv(index=False))
    out = cli(f"fit two-step --data a.csv {SET} --group --minutes 0")[1]
    assert "did not converge for β (inv_temperature), w (mb_weight)" in out.splitlines()[0]
    assert "95%:" not in out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--by age", "Add --group"),
        ("--group --by agee", "Did you mean 'age'"),
        ("--group --by coded", "coded has -999, far from its other values of 9 to 25"),
        ("--group --by file", "two or more"),
        ("--group --by label", "at least 2 people, and label 'b' has 1"),
        ("--group --by years", "holds numbers, but also '89\\+'"),
        ("--group --participant s1-1", "at least 2 people"),
        ("--group --minutes -1", "minutes: found -1"),
        ("--group --draws d.csv", "End its name in .nc"),
    ],
)
def test_what_cannot_be_fitted_is_refused(cli, two_ages, options, message):
    odd = two_ages.participant == "s1-1"
    two_ages = two_ages.assign(coded=two_ages.age.mask(odd, -999))
    years = two_ages.participant.str[-1].mask(odd, "89+")
    write("a.csv", two_ages.assign(label=np.where(odd, "b", "a"), years=years).to_csv(index=False))
    status, _, err = cli(f"fit two-step --data a.csv {options}")
    assert status == 2
    assert re.search(message, err)


def test_a_terms_interval_holds_the_middle_95_percent_of_its_draws():
    draws = np.random.default_rng(0).permutation(np.linspace(0, 1, 4000)).reshape(8, -1)
    term = summarised(TermKey("all", "a", "centre"), draws)
    assert (term.mean, term.low, term.high) == pytest.approx((0.5, 0.025, 0.975))
    assert term.sd == pytest.approx(math.sqrt(1 / 12), rel=0.001)


def fit_with_a_known_slope():
    """w is Φ(b·(age − 20) / 5), with b even from 1 to 2. The ages are 10 to 30."""
    ages, slopes = np.arange(10.0, 31), np.linspace(1, 2, 4000).reshape(8, -1)
    design = Design(np.arange(21)[:, None], by=(Predictor("age", ages.tolist()),))
    coefficients = np.array([[0 * slopes, slopes * ages.std(ddof=1) / 5]])
    return GroupFit(
        variant="hybrid",
        parameters=(SimpleNamespace(name="w", symbol="w"),),
        design=design,
        centres={"w": ParameterCentre(design, Link("w", PROBIT, 0, 1), coefficients)},
        people=tuple(map(str, ages)),
        terms=(Term("all", "w", "slope", 1.5, 0.29, 1.025, 1.975, rhat=1, ess=4000),),
        draws={},
        people_draws={"w": (slopes - 1)[..., None] * [1, 0.5]},
        mostly_prior_terms=frozenset(),
        sweeps=500,
    )


def test_a_slope_is_given_as_two_values_within_the_parameters_range():
    # The 10th and 90th percentiles are at x = ∓1.6. By ∫Φ(u) du = u·Φ(u) + φ(u), the mean of
    # Φ(1.6 b) is 0.9856. The difference is 2·Φ(1.6 b) − 1: 0.899 at b = 1.025, 0.998 at 1.975.
    assert sentences(fit_with_a_known_slope()) == [
        "w is 0.014 at age 12 and 0.986 at age 28, which is 0.97 higher (95%: 0.90 to 1.00)."
    ]


def test_each_persons_interval_holds_the_middle_95_percent_of_their_draws():
    fit = fit_with_a_known_slope()  # its two people's draws are even from 0 to 1, and to 0.5
    assert list(fit.lows["w"]) == pytest.approx([0.025, 0.0125])
    assert list(fit.highs["w"]) == pytest.approx([0.975, 0.4875])
