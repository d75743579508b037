"""All back ends agree on very small chances and very large numbers, and compile in good time."""

import math
import time

import numpy as np
import pytest
from learner_back_ends import exported_nll
from support import write

from reward_lab import api
from reward_lab.engine.simulation.runs import run_on, run_one
from reward_lab.scenarios.loading import load

LEARN = "Q[action] += 0.3 * (reward - Q[action])"


def experiment_with(trial, start="Q = table(0.5, actions)"):
    text = f'format = 1\ntask = "bandit"\nstart = """\n{start}\n"""\ntrial = """\n{trial}\n"""\n'
    file = write("mine.toml", text + "[parameters]\nb = { default = 1, range = [0, 5000] }\n")
    return load("bandit").with_learners([file]).experiment


def person(actions, reward=1.0):
    """Return a run whose trials have these choices."""
    usual = load("bandit").experiment.with_settings({"trials": len(actions)})
    run = run_one(usual)
    run.rows["action"], run.rows["reward"] = actions, reward
    return run


def nll_by_back_end(experiment, run):
    model = experiment.model()
    return {
        "plain": run_on(experiment, run.data, generate=False, compiled=False).nll()[0],
        "likelihood": model.nll(run.rows, model.theta(experiment.all_values(model.scale))[:, None])[
            0
        ],
        "exported": exported_nll(experiment, run),
    }


@pytest.mark.parametrize(
    "choice", ["choose(softmax([0, -b]) * 1)", "p = exp(-b)\nchoose([1 - p, p])"]
)
def test_a_tiny_chance_costs_the_same_in_every_back_end(choice):
    experiment, run = experiment_with(choice), person([1] * 150 + [0] + [1] * 149)
    for b in 30, 300, 690, 701, 709, 720, 740, 744.9, 745.2, 760, 5000:
        # Past 708 the chance loses digits, and past 745.14 it is 0.
        chance = math.exp(-b) / (1 + math.exp(-b))
        expected = -299 * math.log(chance) if chance else math.inf
        for back_end, nll in nll_by_back_end(experiment.with_values({"b": b}), run).items():
            assert nll == pytest.approx(expected, rel=1e-12), (b, back_end)


def test_a_softmax_that_has_a_name_is_still_scored_from_its_logits():
    experiment = experiment_with("p = softmax([0, -b])\nq = p\nchoose(q)").with_values({"b": 4000})
    run = person([1, 0, 1])
    assert run_on(experiment, run.data, generate=False).nll()[0] == 8000
    assert exported_nll(experiment, run) == 8000


def test_a_sweep_through_an_impossible_choice_gives_infinity_and_no_warning(recwarn):
    experiment_with("p = exp(-b)\nchoose([1 - p, p])")
    data = api.run("bandit", agents=2)[["participant", "action", "reward"]]
    table = api.sweep("bandit", {"b": (700, 800, 2)}, data=data, learner="mine.toml")
    assert list(table.nll) == pytest.approx([700 * data.action.sum(), math.inf])
    assert not [warning for warning in recwarn if warning.category is RuntimeWarning]


@pytest.mark.parametrize("two", ["2", "(b > 0) + (b > 0)"])
def test_a_whole_number_overflows_to_infinity(two):
    trial = "choose(softmax([0, 4 / min(z, 4)]))\nz = z * z"
    experiment, run = experiment_with(trial, start=f"z = {two}"), person([0] * 15)
    by_hand = math.log(1 + math.e**2) + 14 * math.log(1 + math.e)
    assert run_on(experiment, run.data, generate=False).nll()[0] == pytest.approx(by_hand)
    assert exported_nll(experiment, run) == pytest.approx(by_hand)


@pytest.mark.parametrize("index", ["action - 1", "(1 - action) / 2", "2 - action"])
def test_the_export_refuses_a_bad_index(index):
    experiment = experiment_with(f"choose(softmax(Q))\nQ[{index}] = reward")
    with pytest.raises(api.InputError, match="the index is"):
        run_on(experiment, person([1, 0]).data, generate=False)
    with pytest.raises((ValueError, IndexError), match="index"):
        exported_nll(experiment, person([1, 0]))


def test_a_learner_at_the_limits_compiles_in_five_seconds():
    run = person([0, 1, 1])
    nll_by_back_end(run.experiment, run)  # this loads numba
    began = time.process_time()
    experiment = experiment_with(
        "choose(softmax(Q + [G[0], G[399]] / sum(G)))\n"
        + "G = exp(-b * G) + logistic(G * reward)\n" * 6
        + LEARN,
        start="Q = table(0.5, actions)\nG = table(1, 400)\nG[0] = 2",
    )
    nll = experiment.model().nll(run.rows, np.array([[0.3]]))
    assert time.process_time() - began < 5

    values, large, expected = np.full(2, 0.5), np.array([2.0] + [1.0] * 399), 0
    for action in run.rows["action"]:
        logits = values + large[[0, 399]] / large.sum()
        expected += np.logaddexp(*logits) - logits[action]
        for _ in range(6):
            large = np.exp(-0.3 * large) + 1 / (1 + np.exp(-large))
        values[action] += 0.3 * (1 - values[action])
    assert nll[0] == pytest.approx(expected, rel=1e-12)


def test_filling_long_rows_counts_towards_the_limit_of_cells():
    with pytest.raises(api.InputError, match="limit of 50,000 cells"):
        experiment_with("choose([0.5, 0.5])\n" + "M[0] = b\n" * 150, start="M = table(0, 1, 400)")
