"""On random tasks and learners, every back end must agree with a plain NumPy reading of both."""

import ast
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st
from learner_back_ends import exported_nll
from numpy_reading import read, run, value
from random_learners import LearnerWriter, TaskNames

from reward_lab import api
from reward_lab.engine.equations.world import DRAWS_FIELD
from reward_lab.engine.simulation.behaviour import tally_each
from reward_lab.engine.simulation.editing import edited
from reward_lab.engine.simulation.runs import behave, draw, run_on
from reward_lab.scenarios.loading import load

TRIALS, AGENTS = 30, 40
START = ["best = pick(actions)\nlevel = uniform(table(0, actions), 1)\ncount = 0"]
CUES = ["cue = deal(2)", "cue = chance(p)", "cue = count % 2", "cue = t // 3 % 2"]
OFFERS = [
    "first = pick(actions)\nsecond = pick(actions)",
    "first = deal(actions)\nsecond = (first + 1 + count) % actions",
    "if chance(0.3):\n    first = best\n    second = best\nelse:\n    first = 0\n    second = 1",
]
PROBES = ["probe = 0", "probe = chance(0.2)", "probe = count > 3 and cue"]
RESTARTS = ["fresh = 0", "fresh = t % 11 == 10", "fresh = count == 2"]
REWARDS = [
    "reward = chance(p if action == best else 1 - p)",
    "reward = normal(level[action], 0.2)",
    "paid = chance(level)\nreward = paid[action] - cue",
    "if cue:\n    reward = uniform(-1, p)\nelse:\n    reward = level[best] * pick(2)",
]
CHANGES = [
    "count += action == best\nif count > 5:\n    best = (best + 1) % actions\n    count = 0",
    "level = min(max(level + normal(0 * level, 0.1), 0), 1)\ncount = (count + 1) % 7",
    "level[action] *= 0.9\ncount = count + 1 if reward > 0.4142 else 0",
]
MEASURES = {
    "right": {"value": "action == best", "when": "not probe", "by": ["cue"]},
    "stay": {"value": "action == previous(action)", "by": ["previous(reward) > 0.4142"]},
    "regret": {"value": "max(level) - level[action]"},
}


def random_case(seed, folder):
    rng = np.random.default_rng(seed)
    above = [rng.choice(forms) for forms in (CUES, OFFERS, PROBES, RESTARTS)]
    below = [rng.choice(REWARDS), "hint = level[second] * p", rng.choice(CHANGES)]
    actions = int(rng.integers(2, 5))
    task = {
        "format": 1,
        "actions": actions,
        "rewards": [-1, 1],
        "offers": str(rng.choice(["", "[first, second]"])),
        "start": START[0],
        "trial": "\n".join([*above, "act()", *below]),
        "settings": {"trials": TRIALS, "p": 0.7},
        "shows": {
            "cue": 2,
            "first": actions,
            "second": actions,
            "probe": 2,
            "fresh": 2,
            "hint": "any",
        },
        "measures": MEASURES,
    }
    path = Path(folder, "world.toml")
    path.write_text(tomli_w.dumps(task))
    names = TaskNames({}, "cue", ["cue", "first", "cue_count"], ["hint"])
    writer = LearnerWriter(rng, "world", is_extreme=False, task=names)
    experiment = edited(load(path).experiment, writer.start(), writer.trial())
    values = dict(zip("abcp", rng.uniform(0.05, 0.95, 4), strict=True))
    return task, experiment.with_values(values).with_seed(seed), values


def drawing(function, luck):
    return {
        "chance": lambda p: luck.reshape(np.shape(p)) < p,
        "uniform": lambda a, b: a + (b - a) * luck.reshape(np.shape(a + b)),
        "normal": lambda mean, sd: mean + sd * luck.reshape(np.shape(mean + sd)),
        "pick": lambda n: np.floor(n * luck[0]),
        "deal": lambda n: luck[0],
    }[function]


def world_by_numpy(task, experiment, values, rows):
    """Return the world's names at the end of each trial, given the rows' luck and actions."""
    start, trial = ast.parse(task["start"]), ast.parse(task["trial"])
    calls = [
        call
        for tree in (start, trial)
        for call in sorted(
            (node for node in ast.walk(tree) if isinstance(node, ast.Call)),
            key=lambda node: (node.lineno, node.col_offset),
        )
        if call.func.id in ("chance", "uniform", "normal", "pick", "deal")
    ]
    draws = experiment.model().program("generate").draws
    lines = [line for line in trial.body if not isinstance(line, ast.Expr)]
    names, trials = {"actions": task["actions"], "p": values["p"]}, []
    for t, row in enumerate(rows):
        for stream, one in draws.items():
            names[calls[stream]] = drawing(calls[stream].func.id, row[DRAWS_FIELD][one.cells])
        names |= {"t": t, "action": row["action"]}
        run(start.body + lines if t == 0 else lines, names, [])
        trials.append({name: np.copy(x) for name, x in names.items() if isinstance(name, str)})
    return trials


def policies_by_numpy(task, experiment, values, rows):
    known = {"actions": task["actions"], "options": np.arange(task["actions"]), "cue_count": 2}
    results = read(experiment.learner.start, experiment.learner.trial, known | values, rows)
    policies = np.array([policy for _, (policy,) in results])
    if task["offers"]:
        policies *= (known["options"] == rows["first"][:, None]) | (
            known["options"] == rows["second"][:, None]
        )
    return policies / policies.sum(axis=1, keepdims=True)


def measures_by_numpy(trials):
    """Return each cell's sum and count."""
    totals = {}
    for t, names in enumerate(trials):
        counted = [("regret", value(ast.parse(MEASURES["regret"]["value"]).body[0].value, names))]
        if not names["probe"]:
            counted.append((f"right_{names['cue']:g}", names["action"] == names["best"]))
        if t and not names["fresh"]:
            last = trials[t - 1]
            counted.append((f"stay_{last['reward'] > 0.4142:d}", names["action"] == last["action"]))
        for cell, amount in counted:
            totals[cell] = totals.get(cell, 0) + np.array([amount, 1.0])
    return totals


def assert_all_is_right(seed, folder, compiled):
    task, experiment, values = random_case(seed, folder)
    drawn = draw(experiment, range(AGENTS))
    traced = run_on(experiment, drawn.between(0, 3), generate=True, compiled=compiled)
    rows = traced.data.rows_of(2)
    trials = world_by_numpy(task, experiment, values, rows)
    for name in "reward", *task["shows"]:
        np.testing.assert_allclose(rows[name], [names[name] for names in trials], 1e-12, 1e-12)
    policies = policies_by_numpy(task, experiment, values, rows)
    np.testing.assert_allclose(traced.traces[0].policy()[2 * TRIALS :], policies, 1e-9, 1e-12)
    nll = -np.log(policies[np.arange(TRIALS), rows["action"]]).sum()
    assert traced.nll()[2] == pytest.approx(nll, rel=1e-9, abs=1e-9)

    _, below = traced.traces[0].world_steps(2 * TRIALS + 17)
    [reward] = [line.values for line in below if line.name == "reward"]
    assert reward == pytest.approx(rows["reward"][17])

    behave(experiment, drawn, compiled)
    for name in "action", "reward", *task["shows"]:
        np.testing.assert_allclose(drawn.rows_of(2)[name], rows[name], 1e-12, 1e-12)
    tallied = dict(
        zip(experiment.measures, tally_each(experiment, drawn, compiled)[:, 2].T, strict=True)
    )
    for cell, expected in measures_by_numpy(trials).items():
        np.testing.assert_allclose(tallied[cell], expected, 1e-12, 1e-12)
    return experiment, traced, nll


@settings(max_examples=30)
@given(st.integers(0, 2**32 - 1))
def test_the_plain_forms_and_the_export_follow_the_texts(tmp_path_factory, seed):
    folder = tmp_path_factory.mktemp("task")
    experiment, traced, nll = assert_all_is_right(seed, folder, compiled=False)
    person = run_on(experiment, replace(traced.data.only(2)), generate=False, compiled=False)
    assert exported_nll(experiment, person) == pytest.approx(nll, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_the_compiled_forms_follow_the_texts(seed):
    experiment, traced, nll = assert_all_is_right(seed, ".", compiled=True)
    model = experiment.model()
    [likelihood] = model.nll(traced.data.rows_of(2), model.theta(traced.values)[:, None])
    assert likelihood == pytest.approx(nll, rel=1e-9)


@pytest.mark.parametrize("seed", range(10, 18))
def test_an_export_replays_to_its_own_likelihood_and_measures(cli, seed):
    random_case(seed, ".")
    assert cli("run world.toml --agents 3 -o agents.csv")[0] == 0
    agents, replayed = api.run("world.toml", agents=3), api.run("world.toml", "agents.csv")
    np.testing.assert_allclose(replayed.nll, agents.nll, 1e-9, 1e-12)
    regrets = (
        api.summary("world.toml", *data, agents=1).set_index("measure")
        for data in ([], ["agents.csv"])
    )
    first_agent, people = (table["mean"]["regret"] for table in regrets)
    levels = agents.filter(regex=r"^level_\d").to_numpy()
    regret = levels.max(axis=1) - levels[np.arange(len(agents)), agents.action]
    assert (first_agent, people) == pytest.approx((regret[:TRIALS].mean(), regret.mean()))
