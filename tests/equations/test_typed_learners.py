"""A learner file with no Python, from its reference values to every command."""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, SHARED, needs_real_data, write

from reward_lab import api
from reward_lab.engine.equations.parse import EquationError
from reward_lab.engine.simulation.editing import edited, with_range
from reward_lab.engine.simulation.runs import run_one
from reward_lab.scenarios.learners.loading import builtin, builtin_names, load_learner
from reward_lab.scenarios.loading import default_scenario, load, save

REFERENCE = ROOT / "tests/engine/reference/learners"
NLL = pd.read_csv(REFERENCE / "nll.csv", dtype={"participant": str}, keep_default_na=False)
NLL_CASES = list(NLL.groupby(["learner", "scenario", "data", "set"]))
FORGETS = '''format = 1
title = "Q-learning that forgets"
task = "bandit"
start = "Q = table(midpoint, actions)"
trial = """
choose(softmax(beta * Q))
delta = reward - Q[action]       # the surprise
Q += ϕ * (midpoint - Q)
Q[action] += alpha * delta
"""
[parameters]
alpha = 0.3
"φ" = { default = 0.1, help = "how fast values fade." }
beta = { default = 3, range = [0, inf], bounds = [0, 20] }
'''
# Arm 1 pays and then does not; then arm 0 pays.
THREE_TRIALS = pd.DataFrame({"action": [1, 1, 0], "reward": [1, 0, 1]})


def case_name(case):
    (file, _, _, setting), _ = case
    return f"{file} {setting}"


@needs_real_data
@pytest.mark.parametrize("case", NLL_CASES, ids=case_name)
def test_the_reference_learners_give_their_likelihoods(case):
    (file, name, data, setting), expected = case
    scenario = load(name).with_learners([REFERENCE / file]).with_files([SHARED / "data" / data])
    scenario, _ = scenario.adjusted(None, dict([setting.split("=")] if setting else []), None)
    experiment, people = scenario.experiment, scenario.read_data()
    model = experiment.model(people)
    theta = model.theta(experiment.values)[:, None]
    for participant, nll in zip(expected.participant, expected.nll, strict=True):
        person = people.only(people.index(participant))
        assert run_one(experiment, person).nll()[0] == pytest.approx(nll, abs=1e-8)
        assert model.nll(person.rows, theta)[0] == pytest.approx(nll, abs=1e-8)


def test_the_reference_rule_gives_its_trace():
    expected = pd.read_csv(REFERENCE / "attention_step.csv")
    table = api.run("step", learner=REFERENCE / "attention.toml")
    table = table[table.trial.isin(expected.trial)]
    np.testing.assert_allclose(table[list(expected)], expected, rtol=0, atol=1e-8)


def test_a_typed_learner_by_hand(cli):
    table = api.run("bandit", THREE_TRIALS, learner=write("forgets.toml", FORGETS))
    assert list(table.delta) == pytest.approx([0.5, -0.65, 0.5])
    assert list(table.Q_1) == pytest.approx([0.65, 0.44, 0.446])
    assert table.nll[1] == pytest.approx(math.log(1 + math.exp(-3 * 0.15)))
    THREE_TRIALS.to_csv("three.csv", index=False)
    _, text, _ = cli("explain bandit --learner forgets.toml --data three.csv --trial 1")
    assert "0.635 + 0.3 × (−0.65) = 0.440" in " ".join(text.split())


def test_a_typed_learner_is_swept_fitted_and_compared():
    file = write("forgets.toml", FORGETS)
    truth = {"alpha": 0.6, "ϕ": 0.3, "beta": 9, "trials": 3000}
    swept = api.sweep("bandit", {"beta": (0, 10, 2)}, learner=file, agents=200)
    assert list(swept.best_choices) == pytest.approx([0.5, 0.9], abs=0.07)
    data = api.run("bandit-reversal", learner=file, parameters=truth)
    fits = api.fit("bandit", data, learner=[file, "q-learning"]).set_index("variant")
    assert list(fits.index) == ["forgets", "q-learning", "no-learning"]
    assert fits.log_evidence.idxmax() == "forgets"
    assert list(fits.loc["forgets", ["alpha", "φ"]]) == pytest.approx([0.6, 0.3], abs=0.12)


def test_learners_run_together():
    table = api.run(
        "bandit", THREE_TRIALS, learner=["q-learning", "win-stay"], parameters={"epsilon": 0.2}
    )
    assert list(table.learner) == ["q-learning"] * 3 + ["win-stay"] * 3
    assert list(table.policy_1[3:]) == pytest.approx([0.5, 0.9, 0.1])
    with pytest.raises(api.InputError, match=r"could be q-learning\.alpha or forgetting\.alpha"):
        api.run("bandit", learner=["q-learning", "forgetting"], parameters={"alpha": 0.2})


@pytest.mark.parametrize("name", builtin_names())
def test_a_built_in_that_is_shown_saved_and_reopened_is_the_same(name, cli):
    original = builtin(name)
    assert cli(f"show {name} -o copy.toml")[0] == 0
    copy = load_learner("copy.toml")
    for key in "start", "trial", "columns":
        assert getattr(copy, key) == getattr(original, key)
    scenario = default_scenario(copy.task).with_learners([copy])
    save(scenario, Path("saved.toml"))
    Path("copy.toml").unlink()
    assert load("saved.toml").experiment == scenario.experiment


@pytest.mark.parametrize(
    ("scenario", "name"), [("two-step", "stakes"), ("set-size", "collins"), ("bandit", "win-stay")]
)
def test_the_stand_alone_likelihood_agrees(scenario, name, cli):
    cli(f"show {name} --python -o alone.py")
    cli(f"run {scenario} --learner {name} --agents 2 -o trials.csv")
    printed = subprocess.check_output([sys.executable, "-I", "alone.py", "trials.csv"], text=True)
    expected = pd.read_csv("trials.csv").groupby("participant").nll.sum()
    assert [float(x) for x in printed.split()[1::2]] == pytest.approx(list(expected), abs=1e-9)
    assert "reward_lab" not in Path("alone.py").read_text()


@pytest.mark.parametrize(
    ("change", "title"),
    [
        (("Q += ϕ * (midpoint - Q)", "x = ϕ"), "φ has no effect"),
        (("alpha = 0.3", "alpha = 0"), "φ, beta have no effect"),
        (("alpha * delta", "alpha * Q[action]"), "Q diverges"),
        (("ϕ * (midpoint - Q)", "ϕ * (0.4 - Q)"), None),
        (
            ("(midpoint - Q)\nQ[action] += alpha * delta", "alpha * reward * options"),
            "Q grows without limit",
        ),
        (("default = 3,", "default = 0.1,"), "Choices are near random"),
        (("default = 3,", "default = 9000,"), "Choices are near deterministic"),
        (("reward - Q[action]", "log(reward - 0.5)"), "The equations fail"),
    ],
)
def test_check_works_out_what_is_wrong_with_any_learner(change, title):
    found = api.check("bandit", learner=write("mine.toml", FORGETS.replace(*change)))
    serious = list(found.title[found.level != "note"])
    if title:
        assert title in serious
    else:
        assert not serious


def test_check_finds_where_a_typed_rule_levels_off():
    text = 'format = 1\ntask = "rules"\nstart = "V = 0"\ntrial = "V += a * (reward - V) - d * V"\n'
    file = write("leaky.toml", text + "[parameters]\na = 0.3\nd = 0.2")
    assert "leaky levels off at 0.60 (half-life 1.0 trials)" in list(
        api.check("step", learner=file).title
    )
    assert "leaky overshoots" in list(api.check("step", learner=file, parameters={"a": 0.9}).title)


def test_editing_makes_and_retires_parameters():
    step = load("step").with_values({"rl.alpha": 0.3}).experiment
    rl = step.learners[1]
    decays = with_range(edited(step, rl.start, f"{rl.trial}x -= decay * x", 1), "decay", 0, 0.2)
    assert [p.name for p in decays.parameters if p.new] == ["rl.decay"]
    assert run_one(decays).columns()["rl"][0] == pytest.approx(0.5 * 0.7 * 0.9)
    without = edited(decays, rl.start, "x += 0.5 * (reward - x)", 1)
    assert not {"rl.alpha", "rl.decay"} & set(without.values)
    assert edited(without, rl.start, rl.trial, 1).values == step.values
    with pytest.raises(EquationError) as caught:
        edited(step, rl.start, "\nx += x ^ 2", 1)
    assert (caught.value.section, caught.value.line, caught.value.column) == ("trial", 2, 8)


def test_a_typed_copy_of_a_built_in_fits_as_it_does_in_any_unit():
    text = FORGETS.replace("Q += ϕ * (midpoint - Q)\n", "").replace(", bounds = [0, 20]", "")
    copy = write("copy.toml", text)
    data = api.run("bandit-reversal", agents=2)[["participant", "action", "reward"]]
    built_in = api.fit("bandit", data)
    fits = {
        unit: api.fit("bandit", data.assign(reward=data.reward * unit), learner=copy)
        for unit in (1, 100, 0.05)
    }
    for unit, ours in fits.items():
        np.testing.assert_allclose(ours[["alpha", "nll"]], built_in[["alpha", "nll"]], atol=2e-3)
        np.testing.assert_allclose(ours.beta * unit, built_in.beta, rtol=0.01)
        np.testing.assert_allclose(ours.log_evidence, fits[1].log_evidence, atol=0.15)
