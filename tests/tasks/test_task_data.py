"""Reading the data of a written task, computing columns, and checking a fit's behaviour."""

import re

import numpy as np
import pandas as pd
import pytest
from support import frame, write

from reward_lab import api
from reward_lab.engine.simulation.runs import run_on, trials_for_agents
from reward_lab.scenarios.loading import load

CUES, ACTIONS, REWARDS = [0, 1, 2, 3, 0, 2], [1, 0, 1, 1, 1, 0], [1, 0, -1, 0, 1, 0]
LABELS = ["Go to win", "wait to win", "GO TO AVOID", "wait to avoid"]


def table(**columns):
    return pd.DataFrame({"cue": CUES, "action": ACTIONS, "reward": REWARDS} | columns)


@pytest.mark.parametrize(
    ("data", "columns"),
    [
        (table(), {}),
        (table(cue=np.add(CUES, 1), action=np.add(ACTIONS, 1)), {}),
        (table(cue=[LABELS[cue] for cue in CUES], action=np.array(["Wait", "go"])[ACTIONS]), {}),
        (pd.DataFrame({"cue": np.add(CUES, 1), "keyPressed": ACTIONS, "outcome": REWARDS}), {}),
        (table(cue=np.multiply(CUES, 10) + 5), {"cue": "cue // 10"}),
        (table(action=0, key=np.where(ACTIONS, 32, 0)), {"action": "1 if key == 32 else 0"}),
    ],
)
def test_every_coding_gives_the_same_trials(data, columns):
    data.to_csv("data.csv", index=False)
    for source in data, "data.csv":
        trials = api.run("go-no-go", source, columns=columns)
        assert trials[["cue", "action", "reward"]].T.values.tolist() == [CUES, ACTIONS, REWARDS]


def test_values_that_fit_two_codings_are_asked_about(cli):
    table(cue=[1, 2, 3, 1, 2, 3]).to_csv("data.csv", index=False)
    status, _, message = cli("run go-no-go --data data.csv")
    assert status == 2
    for first, label in (0, "wait to win"), (1, "go to win"):
        assert re.search(f"so that 1 is '{label}' .*:\n.* --column 'cue=cue - {first}'", message)
        out = cli("run go-no-go --data data.csv --format csv --column", f"cue=cue - {first}")[1]
        assert frame(out).cue[0] == 1 - first


@pytest.mark.parametrize(
    ("data", "columns", "words"),
    [
        (table(cue=[0, 1, 2, 3, 7, 0]), {}, "column 'cue': found 7"),
        (table(cue=[0, 1, 2, 3, None, 0]), {}, "an answered trial needs one"),
        (table(), {"cue": "cue + 1"}, "found 4"),
        (table(), {"cue": "cue + blok"}, "unknown column 'blok'"),
        (table(), {"cue": "(cue + 1"}, "never closed"),
        (table(cue=[0, 1, 2, "late", 0, 2]), {"cue": "cue + 0"}, "found 'late'"),
        (table().drop(columns="cue"), {}, "has no column for cue"),
    ],
)
def test_what_the_task_cannot_give_is_refused(data, columns, words):
    with pytest.raises(api.InputError) as caught:
        api.run("go-no-go", data, columns=columns)
    assert words in str(caught.value)


def test_an_action_that_was_not_offered_is_refused():
    data = pd.DataFrame({"first": "A", "second": "B", "action": [*"ABC"], "reward": 1, "probe": 0})
    with pytest.raises(api.InputError, match="found 'C'; that trial offers only"):
        api.run("selection", data)


def test_a_formula_of_a_missing_number_is_a_miss_even_through_a_comparison():
    data = pd.DataFrame({"type": [12, 34, 56, 21], "choice": [1, None, -9, 0], "reward": 1})
    trials = api.run("selection", data, missing={"choice": -9})
    assert list(trials.missed) == [0, 1, 1, 0]
    assert list(trials.action[trials.missed == 0]) == [0, 0]


def test_a_formula_gives_a_column_of_any_task():
    data = pd.DataFrame({"arm_left": [1, 3, 2], "arm_right": [3, 2, 3], "response": [1, 1, 1]})
    formula = "arm_right - 1 if response else arm_left - 1"
    trials = api.run("bandit", data.assign(reward=[1, 0, 1]), columns={"action": formula})
    assert list(trials.action) == [2, 1, 2]
    assert trials.policy_0[0] == pytest.approx(1 / 3)


def test_rewards_on_another_scale_are_a_problem(cli):
    table(reward=np.multiply(REWARDS, 100)).to_csv("data.csv", index=False)
    status, out, _ = cli("check go-no-go --data data.csv --missing reward=none")
    assert (status, "not on the task's scale" in out) == (1, True)


@pytest.mark.parametrize(
    ("trial", "keeps_cues"),
    [
        ("cue = pick(3)\nact()\nreward = action == cue % 2", True),
        ("kind = pick(3)\ncue = kind\nact()\nreward = action == kind % 2", False),
        ("cue = last\nact()\nreward = action == cue % 2\nlast = pick(2) + action", False),
    ],
)
def test_agents_in_a_persons_place_get_their_cues_where_the_world_allows(trial, keeps_cues):
    text = f'format = 1\nactions = 2\nstart = "last = 0"\ntrial = """{trial}"""\n[shows]\ncue = 3'
    scenario = load(write("mine.toml", text))
    api.run("mine.toml", trials=37, seed=5).to_csv("person.csv", index=False)
    person = scenario.with_files(["person.csv"]).read_data()
    [drawn] = trials_for_agents(scenario.experiment, person, 4)
    agents = run_on(scenario.experiment, drawn, generate=True).rows.reshape(4, 37)
    assert (agents["cue"] == person.rows["cue"]).all() == keeps_cues
    assert (agents["reward"] == (agents["action"] == agents["cue"] % 2)).all()


def go_no_go_people(pavlov, people=24, trials=160):
    """Simulate people with a Pavlovian bias, in plain NumPy."""
    rng, rows = np.random.default_rng(3), []
    for person in range(people):
        alpha, beta, go = rng.uniform(0.1, 0.3), rng.uniform(3, 6), rng.normal(0.4, 0.2)
        Q, V = np.zeros((4, 2)), np.zeros(4)
        for cue in rng.integers(4, size=trials):
            lead = beta * (Q[cue, 1] - Q[cue, 0] + pavlov * V[cue]) + go
            action = int(rng.random() < 1 / (1 + np.exp(-lead)))
            reward = int(rng.random() < (0.8 if action != cue % 2 else 0.2)) - int(cue >= 2)
            Q[cue, action] += alpha * (reward - Q[cue, action])
            V[cue] += alpha * (reward - V[cue])
            rows.append((person, cue, action, reward))
    return pd.DataFrame(rows, columns=["participant", "cue", "action", "reward"])


def test_a_fit_finds_a_pavlovian_bias_and_the_check_misses_it_without_one(cli):
    go_no_go_people(pavlov=0.6).to_csv("people.csv", index=False)
    out = cli("fit go-no-go --data people.csv --variant all --set lapse=0")[1]
    assert "favours pavlovian" in " ".join(out.split())
    assert "pavlovian misses" not in out
    fits = api.fit("go-no-go", "people.csv", parameters={"lapse": 0})
    assert fits.pavlov.median() == pytest.approx(0.6, abs=0.15)
    _, out, warnings = cli("fit go-no-go --data people.csv --learner go-bias")
    assert "go-bias misses" in out + warnings


def test_a_few_codes_of_a_name_with_many_values_are_read_as_they_are():
    write(
        "many.toml",
        'format = 1\nactions = 2\ntrial = "cue = pick(400)\\nact()\\nreward = 1"\n'
        "[shows]\ncue = 400",
    )
    write("few.csv", "cue,action,reward\n0,0,1\n130,1,0\n300,0,1\n")
    assert list(api.run("many.toml", "few.csv").cue) == [0, 130, 300]
