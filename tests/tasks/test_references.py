"""The reference tasks give the values that separate programs gave, and so do the built-in ones."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, SHARED, needs_real_data

from reward_lab import api

FOLDER = ROOT / "tests" / "engine" / "reference" / "tasks"
BUILTIN = {"criterion": "criterion-reversal", "plain-q": "q-learning"}


def cases(name, *keys):
    groups = pd.read_csv(FOLDER / f"{name}.csv").groupby(list(keys))
    return [pytest.param(*key, rows, id="-".join(key[:2])) for key, rows in groups]


def named(name, is_builtin):
    return BUILTIN.get(name, name) if is_builtin else FOLDER / f"{name}.toml"


@needs_real_data
@pytest.mark.parametrize("is_builtin", [False, True])
@pytest.mark.parametrize(
    ("task", "learner", "data", "rows"), cases("nll", "task", "learner", "data")
)
def test_each_persons_likelihood(task, learner, data, rows, is_builtin):
    task, learner = named(task, is_builtin), named(learner, is_builtin)
    trials = api.run(task, SHARED / "data" / data, learner=learner)
    nll = trials.groupby("participant", sort=False).nll.sum()
    np.testing.assert_allclose(nll, rows.nll, atol=1e-7)


@needs_real_data
def test_iowa_as_its_equations_are_published():
    path = SHARED / "data" / "hbayesdm_igt.txt"
    expected = []
    for _, person in pd.read_csv(path, sep="\t").groupby("subjID", sort=False):
        expectancies, nll = np.zeros(4), 0
        for deck, x in zip(person.choice - 1, (person.gain - person.loss.abs()) / 100, strict=True):
            logits = (3**1.2 - 1) * expectancies
            nll += np.log(np.exp(logits).sum()) - logits[deck]
            expectancies[deck] += 0.2 * (
                (x**0.5 if x >= 0 else -2 * (-x) ** 0.5) - expectancies[deck]
            )
        expected.append(nll)
    trials = api.run("iowa", path)
    np.testing.assert_allclose(trials.groupby("participant", sort=False).nll.sum(), expected)


@pytest.mark.parametrize("is_builtin", [False, True])
@pytest.mark.parametrize(("task", "learner", "rows"), cases("measures", "task", "learner"))
def test_the_measures_of_many_agents(task, learner, rows, is_builtin):
    ours = api.summary(named(task, is_builtin), learner=named(learner, is_builtin), agents=600)
    ours = ours.set_index("measure").loc[rows.measure]
    distances = (ours["mean"].to_numpy() - rows["mean"]) / np.hypot(ours.se.to_numpy(), rows.se)
    assert distances.abs().max() < 3
    np.testing.assert_allclose(ours.se, rows.se, rtol=0.25)


@pytest.mark.parametrize("row", pd.read_csv(FOLDER / "episodes.csv").to_dict("records"))
def test_the_episodes_of_a_maze(row):
    values = dict([row["set"].split("=")]) if isinstance(row["set"], str) else {}
    first, last = map(int, row["episodes"].split("-"))
    moves = api.run(
        FOLDER / f"{row['scenario']}.toml",
        learner=FOLDER / f"{row['learner']}.toml",
        parameters=values,
        agents=8,
    )[["participant", "episode", "done", "reward"]]
    episodes = moves[moves.episode.between(first, last)].groupby(["participant", "episode"])
    episodes = episodes.agg(moves=("done", "size"), paid=("reward", "sum"), done=("done", "max"))
    finished = episodes[episodes.done == 1]
    # Eight agents have √5 times the error of the reference's forty.
    assert finished.moves.mean() == pytest.approx(row["moves"], abs=3 * 6**0.5 * row["moves_se"])
    assert finished.paid.mean() == pytest.approx(row["return"], abs=3 * 6**0.5 * row["return_se"])
