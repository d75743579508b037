"""Conditions within people, adjusted effects, contrasts, and the record of a fit."""

import hashlib
import json
import math
import re
import shlex
from pathlib import Path

import h5netcdf
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import write

from reward_lab import api
from reward_lab.api.request import load_setup
from reward_lab.engine.inference.group.centres import ParameterCentre, correlated
from reward_lab.engine.inference.group.design import Design
from reward_lab.engine.inference.group.hierarchy import PLAIN, WHOLE, Link
from reward_lab.engine.inference.group.leaving_out import integrated
from reward_lab.engine.inference.group.paired import Pairing

FIT = "fit bandit --set alpha=0.4 --group"


def trials(beta, seed, **columns):
    found = api.run("bandit-reversal", parameters={"alpha": 0.4, "beta": beta}, seed=seed)
    return found[["trial", "action", "reward"]].assign(**columns)


@pytest.fixture(scope="module")
def doses():
    """β is 1.5 to 9 on placebo, the same on a low dose, and halved on a high one."""
    visits = [
        trials(beta * factor, 3 * person + place, participant=f"p{person}", dose=dose)
        for person, beta in enumerate(np.geomspace(1.5, 9, 10))
        for place, (dose, factor) in enumerate({"placebo": 1, "low": 1, "high": 0.5}.items())
    ]
    return pd.concat(visits[:-2] + visits[-1:])  # the last person has no low dose


def two_files(doses):
    for dose in "placebo", "high":
        write(f"{dose}.csv", doses[doses.dose == dose].to_csv(index=False))
    return "--data placebo.csv high.csv"


def commands_in(refusal):
    return [shlex.split(line)[1:] for line in refusal.splitlines() if line.startswith("  reward")]


def test_pairing_finds_an_effect_that_the_peoples_differences_hide(cli, doses):
    status, _, err = cli(f"{FIT} {two_files(doses)} --by file")
    assert status == 2 and "the same IDs are in placebo and high: p0, p1" in err
    as_groups, as_pairs = commands_in(err)
    assert as_pairs[-2:] == ["--within", "file"] and "--by" not in as_pairs
    sds = []
    for words in as_groups, as_pairs:
        assert cli("", *words, "--summary", "-o", "terms.csv", "--force")[0] == 0
        effect = pd.read_csv("terms.csv").query("term == 'difference'").iloc[0]
        sds.append(effect.sd)
    assert effect.group == "high"
    assert effect.low < -math.sqrt(1.5 * 9) / 2 < effect.high < 0
    assert sds[1] < 0.6 * sds[0]


def test_three_conditions_with_one_missing_give_sentences_contrasts_and_draws(doses):
    ratio = "beta[high] / beta[low]"
    found = api.fit_group(
        "bandit", doses, within="dose", contrasts=ratio, parameters={"alpha": 0.4}
    )
    terms = found.summary.set_index(["group", "parameter", "term"])
    low, high = (terms.loc[dose, "beta", "difference"] for dose in ("low", "high"))
    assert low.low < 0 < low.high and high.high < 0
    contrast = terms.loc["all", ratio, "contrast"]
    assert contrast.low < 0.5 < contrast.high < 1
    assert found.sentences[0].startswith(f"{ratio} is {contrast['mean']:.2f} (95%")
    assert re.match(r"β is \S+ lower in high than in placebo \(95%", found.sentences[1])
    assert "1 person lacks a condition" in list(found.warnings.title)
    people = found.people.pivot(index="participant", columns="condition", values="beta")
    assert people.isna().sum().to_dict() == {"high": 0, "low": 1, "placebo": 0}
    assert "(placebo, n = 10; low, n = 9; high, n = 10)" in found.methods
    assert found.figure().axes

    found.save_draws("draws.nc")
    with h5netcdf.File("draws.nc") as file:
        each = file["log_likelihood"]["choices"][:]
        assert each.shape == (*file["posterior"]["contrast_1"].shape, 10)
    # A person's own best values fit them a little better than the group's distribution does.
    gaps = -found.people.groupby("participant").nll.sum() - each.mean(axis=(0, 1))
    assert gaps.between(0, 8).all()


def test_a_difference_is_adjusted_for_the_other_predictors():
    """β rises with age alone, and the patients are older."""
    ages = np.linspace(20, 60, 24)
    is_patient = ages + 12 * (-1) ** np.arange(24) > 40
    data = pd.concat(
        trials(
            math.exp(age / 20 - 0.7), i, participant=i, age=age, dx="patients" if ill else "well"
        )
        for i, (age, ill) in enumerate(zip(ages, is_patient, strict=True))
    )
    data = data.sort_values("dx", ascending=False, kind="stable")
    alone, both = (
        api.fit_group("bandit", data, by=by, parameters={"alpha": 0.4}).summary.set_index("term")
        for by in ("dx", ["dx", "age"])
    )
    assert alone.low["difference"] > 0
    assert both.low["difference"] < 0 < both.high["difference"]
    assert both.group["slope"] == "age"
    assert both.low["slope"] < ages.std(ddof=1) / 20 < both.high["slope"]


def in_turns(doses, length):
    """Return two people's conditions, which take turns after this many trials."""
    two = doses[doses.participant.isin(["p0", "p1"]) & (doses.dose != "low")]
    two = two.assign(turn=two.trial // length).sort_values(["participant", "turn"], kind="stable")
    return two.assign(trial=two.groupby("participant").cumcount()).drop(columns="turn")


@pytest.mark.parametrize(("restart", "rows"), [({}, [40, 80, 120]), ({"restart": "never"}, [])])
def test_learning_restarts_when_a_condition_comes_back(doses, restart, rows):
    data = load_setup("bandit", in_turns(doses, 40), {"parameters": restart}, within="dose").data
    assert data.people == ["p0 (placebo)", "p0 (high)", "p1 (placebo)", "p1 (high)"]
    assert np.flatnonzero(data.rows_of(1)["fresh"]).tolist() == rows
    own = doses.query("participant == 'p0' and dose == 'high'")
    assert data.rows_of(1)["action"].tolist() == own.action.tolist()


def test_files_that_are_named_for_a_person_and_a_condition_are_paired(doses):
    for (person, dose), rows in doses.groupby(["participant", "dose"]):
        write(f"lab/{dose}_{person}.csv", rows[["action", "reward"]].to_csv(index=False))
    visits = load_setup("bandit", "lab", {}, within="file").data.visits
    assert set(visits) == set(zip(doses.participant, doses.dose, strict=True))


def test_ids_that_a_spreadsheet_respelled_are_paired_and_only_those_fitted_are_counted(cli, doses):
    doses = doses.assign(age=doses.participant.str[1].astype(float).where(lambda age: age > 0))
    two_files(doses)
    high = doses[(doses.dose == "high") & (doses.participant != "p9")]
    write("high.csv", high.assign(participant="P0" + high.participant.str[1]).to_csv(index=False))
    options = f"{FIT} --data placebo.csv high.csv --within file --by age"
    text = " ".join(cli(options)[1].split())
    assert "8 people are compared with themselves" in text and "p9 has no high" in text
    trials = len(doses[doses.dose == "placebo"]) // 10 * (9 + 8)
    assert f"{trials:,} trials of the bandit task from 9 participants" in " ".join(
        cli(f"{options} --methods")[1].split()
    )


def test_sites_that_reuse_ids_keep_their_own_people(doses):
    for site, people in ("a", {"p0": 1, "p1": 2}), ("b", {"p2": 1, "p3": 2}):
        own = doses.assign(participant=doses.participant.map(people)).dropna()
        write(f"{site}.csv", own.to_csv(index=False))
    data = load_setup("bandit", ["a.csv", "b.csv"], {}, within="dose").data
    assert data.counts.startswith("4 people")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--by dose", "more than one dose.*--column group=dose.*--within dose"),
        ("--within dos", "Did you mean 'dose'"),
        ("--within site", "2 people whose ID is in both 'a' and 'b'"),
        ("--within reward", "changes every few trials.*--contrast"),
        ("--within dose --by day", "one value for each person, and participant 'p0' has 1 and 2"),
        ("--within dose --by site --by city", "city and site divide the people in the same way"),
        ("--within dose --contrast beta[none]", "unknown group or condition 'none'"),
        ("--within dose --contrast alpha+1", "an expression in the free parameters: beta"),
        ("--within dose --contrast open(beta)", "open"),
    ],
)
def test_what_cannot_be_compared_is_refused(cli, doses, options, message):
    site = np.where(doses.participant < "p5", "a", "b")
    data = doses.assign(site=site, city=np.char.upper(site))
    if "day" in options:
        data["day"] = doses.dose.map({"placebo": 1, "low": 2, "high": 3})
    if "site" in options.split()[:2]:
        data = data[data.dose == "high"]
    write("a.csv", data.to_csv(index=False))
    status, _, err = cli(f"{FIT} --data a.csv {options}")
    assert status == 2
    assert re.search(message, err.rpartition("reward-lab: ")[2], re.S)


def test_a_visit_is_the_level_plus_its_share_of_each_difference():
    links = [Link("a", PLAIN, 0, 1), Link("k", WHOLE, 0, 1, levels=3)]
    pairing = Pairing(links, np.array([[0, 1, 2], [3, -1, 4]]))
    # The rows are the level, two differences from the first condition, and the whole number.
    z = np.array([[10.0, 20], [3, 9], [6, 3], [1, 2]])
    assert pairing.of_visits(z) == pytest.approx(np.array([[7, 10, 13, 16, 19], [1, 1, 1, 2, 2]]))
    assert pairing.likelihood(lambda visits: visits[0])(z) == pytest.approx([30, 35])


def test_a_contrast_of_well_measured_people_is_a_paired_t_test():
    rng, people = np.random.default_rng(0), 30
    z = rng.multivariate_normal([0, 1], [[1, 0.9], [0.9, 1]], people).T
    design = Design(np.arange(people)[:, None])
    centres = {
        name: ParameterCentre(
            design,
            Link(name, PLAIN, 0, 1),
            rng.normal(own.mean(), stats.sem(own), (1, 1, 8, 20_000)),
        )
        for name, own in zip("ab", z, strict=True)
    }
    found = correlated(centres, {"a": z[0, None, None], "b": z[1, None, None]})
    difference = found["b"].at({}) - found["a"].at({})
    assert difference.mean() == pytest.approx((z[1] - z[0]).mean(), abs=0.005)
    assert difference.std() == pytest.approx(stats.sem(z[1] - z[0]), rel=0.05)


def test_a_persons_log_likelihood_integrates_out_their_own_values():
    """They show 1.5 with a noise of 0.3, so the integral is a normal density."""
    rng = np.random.default_rng(0)
    means, spreads = rng.normal(0, 0.3, (4000, 1)), rng.uniform(0.5, 1, (4000, 1))
    variances = 1 / (spreads**-2 + 0.3**-2)
    z = rng.normal(variances * (means / spreads**2 + 1.5 / 0.3**2), np.sqrt(variances))
    found = integrated(lambda z: stats.norm.logpdf(1.5, z[0], 0.3), z, means, spreads, [], rng)
    errors = found - stats.norm.logpdf(1.5, means, np.hypot(spreads, 0.3))[:, 0]
    assert np.exp(-errors).mean() == pytest.approx(1, abs=0.01)
    assert errors.std() < 0.15


def test_a_fits_record_runs_it_again(cli, doses):
    write("a.csv", doses.to_csv(index=False))
    line = "fit bandit --data a.csv --where dose=high --set alpha=0.4 --seed 7 --format json"
    cli(line.replace("--format json", "-o fit.json"))
    record = json.loads(Path("fit.json").read_text("utf-8"))
    assert json.loads(cli(line)[1]) == record
    assert (record["command"], record["seed"]) == (f"reward-lab {line}", 7)
    digest = hashlib.sha256(Path("a.csv").read_bytes()).hexdigest()
    assert record["data"]["files"] == [{"name": "a.csv", "sha256": digest}]
    assert record["reading"]["options"] == ["--where", "dose=high"]
    assert "Q[action] += alpha * delta" in record["equations"]["q-learning"]["trial"]
    assert record["equations"]["q-learning"]["held"] == {"alpha": 0.4, "q_init": 0.5}
    assert record["estimation"]["q-learning"]["free"]["beta"]["bounds"] == [0, 100]

    high = doses[doses.dose == "high"]
    same, changed = (
        api.fit("bandit", data, parameters={"alpha": 0.4}).attrs["record"]["data"]["sha256"]
        for data in (
            high,
            high.assign(action=np.append(high.action[:-1], 1 - high.action.iloc[-1])),
        )
    )
    assert same == record["data"]["sha256"] != changed

    cli(line.removesuffix("--format json") + "--methods -o methods.txt")
    assert Path("methods.txt").read_text("utf-8") == record["methods"] + "\n"
    for fact in "1,600 trials", "10 participants", "alpha at 0.4", "beta from 0 to 100", same[:12]:
        assert fact in record["methods"]
