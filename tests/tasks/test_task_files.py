"""What a task's file means, with cases that are small enough to work by hand."""

import math
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import write

from reward_lab import api
from reward_lab.scenarios.loading import load, save

PAIRS = "first = 0\nsecond = 2\nact()\nreward = 1"
SHOWS_PAIRS = "[shows]\nfirst = 3\nsecond = 3"


def task(trial, rest="", top="", name="mine.toml"):
    """The trial's text begins on line 5."""
    head = f'format = 1\nactions = ["a", "b", "c"]\n{top}\ntrial = """\n'
    return str(write(name, f'{head}{trial}\n"""\n{rest}\n'))


def learner(trial, start="", rest=""):
    text = f'format = 1\ntask = "bandit"\nstart = """{start}"""\ntrial = """{trial}"""\n{rest}'
    return write("rule.toml", text)


def test_each_card_comes_once_before_any_comes_again():
    trials = api.run(task("card = deal(5)\nact()\nreward = 0"), agents=3)
    rounds = trials.card.to_numpy().reshape(-1, 5)
    assert (np.sort(rounds) == np.arange(5)).all()
    assert len(np.unique(rounds, axis=0)) > 30


def test_the_draws_have_their_distributions():
    draws = "c = chance(0.3)\nu = uniform(2, 4)\nn = normal(1, 3)\np = pick(4)\nv = uniform(2, 4)"
    trials = api.run(task(f"{draws}\nact()\nreward = 0"), trials=10_000)[[*"cunpv"]]
    assert list(trials.mean()) == pytest.approx([0.3, 3, 1, 1.5, 3], abs=0.07)
    assert list(trials.var()) == pytest.approx([0.21, 1 / 3, 9, 1.25, 1 / 3], rel=0.05)
    assert abs(trials.u.corr(trials.v)) < 0.04


def test_neither_a_slider_nor_a_branch_changes_the_luck():
    text = "act()\nearly = uniform(0, 1) if t < switch else 0\nlate = uniform(0, 1)\nreward = late"
    file = task(text, "[settings]\nswitch = 50")
    usual, other = api.run(file), api.run(file, parameters={"switch": 80, "beta": 0})
    assert (usual.action != other.action).any()
    assert (usual.late == other.late).all()
    assert (usual.early[:50] == other.early[:50]).all()


def test_the_world_remembers_through_a_learners_restart():
    file = task(
        "n += 1\nfresh = t == 3\nact()\nreward = 1", "[shows]\nfresh = 2", 'start = "n = 0"'
    )
    rule = learner("choose(table(1 / 3, 3))\nseen += 1", start="seen = 0")
    trials = api.run(file, learner=rule, trials=5)
    assert (list(trials.n), list(trials.seen)) == ([1, 2, 3, 4, 5], [1, 2, 3, 1, 2])


@pytest.mark.parametrize(
    ("choice", "chance"),
    [
        ("choose([0.1, 0.6, 0.3])", 0.25),
        ("choose(softmax([0, 5000, log(3)]))", 0.25),  # the one that is not offered takes it all
        ("choose(offered / sum(offered))", 0.5),
    ],
)
def test_a_choice_is_rescaled_among_the_offers(choice, chance):
    file = task(PAIRS, SHOWS_PAIRS, 'offers = "[first, second, first]"')
    trials = api.run(file, learner=learner(choice), trials=400)
    assert list(trials.loc[0, ["policy_0", "policy_1"]]) == pytest.approx([chance, 0])
    assert trials.action.value_counts(normalize=True)[0] == pytest.approx(chance, abs=0.07)
    assert set(trials.action) == {0, 2}


def test_a_forced_trial_costs_nothing_and_a_probe_teaches_nothing():
    file = task(f"probe = 0\n{PAIRS}", f"{SHOWS_PAIRS}\nprobe = 2", 'offers = "[first, second]"')
    data = pd.DataFrame(
        {"first": 0, "second": [0, 1, 1, 1], "action": [*"aaab"], "probe": [0, 1, 1, 0]}
    ).assign(reward=[1, 1, None, 0])
    trials = api.run(file, data, parameters={"alpha": 0.5, "beta": 4})
    # Q[a] goes from 0.5 to 0.75 on the forced trial, so a leads by one in log odds ever after.
    cost = math.log(1 + math.exp(-1))
    assert list(trials.nll) == pytest.approx([0, cost, cost, 1 + cost])
    assert list(trials.Q_0) == [0.75] * 4
    assert not trials.missed.any()


def test_a_probe_uses_what_is_changed_before_its_choice_and_then_forgets_it():
    file = task("probe = t == 1\nact()\nreward = 0", "[shows]\nprobe = 2")
    rule = learner("n += 1\nchoose([1 / (n + 1), n / (n + 1), 0])", start="n = 0")
    trials = api.run(file, learner=rule, trials=3)
    assert list(trials.policy_0) == pytest.approx([1 / 2, 1 / 3, 1 / 3])
    assert list(trials.n) == [1, 1, 2]


def test_previous_never_reaches_across_a_miss_a_restart_or_a_person():
    measures = (
        '[measures]\nstay = { value = "action == previous(action)", by = ["previous(reward)"] }'
    )
    file = task("act()\nreward = chance(0.5)", f'{measures}\nagain = "previous(previous(reward))"')
    data = pd.DataFrame(
        {
            "participant": [*"xxxxxxx", *"yyy"],
            "action": ["a", "a", "b", None, "b", "b", "c", "c", "c", "c"],
            "reward": [1, 1, 0, None, 0, 0, 1, 1, 1, 0],
            "fresh": [0, 0, 0, 0, 0, 0, 1, 0, 0, 0],
        }
    )
    means = api.summary(file, data).set_index("measure")["mean"]
    # After a win x stays once in two, and y twice in two. Each person counts once.
    assert dict(means[["stay_0", "stay_1", "again"]]) == {"stay_0": 1, "stay_1": 0.75, "again": 1}


def test_a_measure_of_a_hidden_name_needs_its_column():
    data = pd.DataFrame({"action": ["left", "right"] * 2, "reward": [1, 0, 0, 1]})
    assert "accuracy" not in set(api.summary("criterion-reversal", data).measure)
    given = api.summary("criterion-reversal", data.assign(correct=[1, 1, 1, 0]))
    assert given.set_index("measure")["mean"]["accuracy"] == 0.75


def test_cells_are_named_by_their_values():
    rest = '[settings]\nwin = 5\n[measures]\nm = { value = "action", by = ["reward", "t // 50"] }'
    file = task("act()\nreward = win if chance(0.5) else -1", rest, "rewards = [-1, 5]")
    for win in 5, 7:
        names = set(api.summary(file, parameters={"win": win}).measure) - {"mean_reward"}
        assert names == {"m_-1_0", "m_-1_1", f"m_{win}_0", f"m_{win}_1"}


def test_a_setting_can_be_a_size_a_list_or_a_slider():
    rest = "[settings]\ncues = 2\npays = [1, 2, 3]\nbonus = 0.5"
    file = task("cue = deal(cues)\nact()\nreward = pays[action] + bonus", rest)
    trials = api.run(file, parameters={"cues": 4, "pays": "4,5,6", "bonus": 0.25, "beta": 0})
    assert set(trials.cue) == {0, 1, 2, 3}
    assert (trials.reward == trials.action + 4.25).all()
    swept = api.sweep(file, {"bonus": (0, 1, 2)}, parameters={"beta": 0}, agents=5)
    assert swept.mean_reward.diff()[1] == pytest.approx(1)


def test_a_learner_sees_only_what_is_shown_and_keeps_its_own_names():
    with pytest.raises(api.InputError, match="unknown name 'good'"):
        api.run("criterion-reversal", learner=learner("choose([good, 1 - good])"))
    with pytest.raises(api.InputError, match="forgone is known only after choose"):
        api.run("counterfactual", learner=learner("choose(softmax(forgone * options))"))
    trials = api.run("iowa", learner="kalman")  # both have a `gain`
    assert set(trials.gain) <= {50, 100}
    assert trials.learner_gain[0] == pytest.approx(2 / 3)


def test_an_input_that_the_task_shows_is_not_drawn_at_random(cli):
    rule = learner("choose(softmax(stake * options))", rest="[inputs]\nstake = [1, 5]")
    assert "The task does not give stake" in cli("run bandit --learner", rule)[2]
    assert "The task does not give stake" in cli("recover two-step --learner stakes --agents 3")[2]
    file = task("stake = 2\nact()\nreward = stake", '[shows]\nstake = "points at stake"')
    assert "does not give" not in cli(f"run {file} --learner", rule)[2]
    assert api.run(file, learner=rule).policy_0[0] == pytest.approx(1 / (1 + math.e**2 + math.e**4))


def test_files_find_each_other_and_a_saved_scenario_stands_alone():
    rest = '[settings]\np = 0.8\n[shows]\ncue = 2\n[measures]\nm = { value = "reward", by = "cue" }'
    task(
        "cue = deal(2)\nact()\nreward = chance(p)", rest, 'learner = "rule.toml"', "lab/world.toml"
    )
    rule = 'format = 1\ntask = "world.toml"\ntrial = "choose(softmax(cue * options))"'
    write("lab/rule.toml", rule)
    write("lab/study.toml", 'format = 1\nmodel = "world.toml"\n[task]\np = 0.3\ntrials = 20')
    pd.testing.assert_frame_equal(api.run("lab/world.toml"), api.run("lab/rule.toml"))
    expected, scenario = api.run("lab/study.toml"), load("lab/study.toml")
    assert expected.policy_0.nunique() == 2
    assert pickle.loads(pickle.dumps(scenario.experiment)) == scenario.experiment
    save(scenario, Path("saved.toml"))
    for file in Path("lab").iterdir():
        file.unlink()
    pd.testing.assert_frame_equal(api.run("saved.toml"), expected)
    assert load("saved.toml").task == scenario.task


@pytest.mark.parametrize("name", ["go-no-go", "selection", "iowa", "counterfactual"])
def test_show_prints_a_task_that_runs_as_the_built_in_does(cli, name):
    assert cli(f"show {name} -o copy.toml")[0] == 0
    pd.testing.assert_frame_equal(api.run("copy.toml"), api.run(name))


@pytest.mark.parametrize(
    ("trial", "rest", "place", "words"),
    [
        ("reward = 1", "", "line 5", "there is no act()"),
        ("act()\nact()\nreward = 1", "", "line 6, column 1", "only one act()"),
        ("if t:\n    act()\nreward = 1", "", "line 6, column 5", "cannot be under an if"),
        ("act()\nx = 1", "", "line 5, column 1", "no line below act() sets reward"),
        ("x = action\nact()\nreward = x", "", "line 5, column 5", "known only after act()"),
        ("act()\nif action:\n    reward = 1", "", "line 7, column 5", "only one side of an if"),
        ("act()\nreward = options", "", "line 6, column 1", "must be one number"),
        ("act()\nreward = chanse(1)", "", "line 6, column 10", "Did you mean 'chance'?"),
        ("act()\nreward = chance(q)", "[settings]\np = 1", "line 6, column 17", "under [settings]"),
        ("p = 2\nact()\nreward = p", "[settings]\np = 1", "line 5, column 1", "is a setting"),
        ("choose([1, 0, 0])\nact()", "", "line 5, column 1", "the learner chooses at act()"),
        ("x = deal(t + 1)\nact()\nreward = 1", "", "line 5, column 5", "must be fixed"),
        ("x = chance(table(0, 300))\nact()", "", "line 5, column 5", "limit of 256 numbers"),
        ("act()\nreward = __import__('os')", "", "line 6, column 10", "is not a function"),
        ("act()\nreward = 1\nprobe = 1", "[shows]\nprobe = 2", "line 7", "must be set above act()"),
        ("act()\nreward = 1", "[shows]\ncue = 2", "line 5", "no line sets it"),
        ("act()\nreward = 1", "[shows]\naction = 2", "line 9", "already has a meaning"),
        (
            "act()\nreward = 1",
            "[measures]\nm = { value = 'rewrd' }",
            "line 9, column 16",
            "'reward'",
        ),
        ("act()\nreward = 1", "[measures]\nm = { valu = '1' }", "line 9", "Did you mean"),
        (
            "act()\nreward = uniform(0, 1)",
            "[measures.m]\nvalue = '1'\nby = 'reward'",
            "line 10",
            "too many",
        ),
        ("act()\nreward = 1", "[[layouts]]\naction = 'key +'", "line 9", "ends too soon"),
        ("act()\nreward = chance(t / 10)", "", "line 6, column 10", "on trial 11 (alpha"),
        (
            "cue = t\nact()\nreward = 1",
            "[shows]\ncue = 4",
            "line 5, column 1",
            "cue is 4, and it has",
        ),
        ("act()\nreward = 1 / (t - 2)", "", "line 6, column 1", "reward is inf"),
    ],
)
def test_a_mistake_is_placed_and_has_a_remedy(trial, rest, place, words):
    for operation in api.run, lambda file: api.summary(file, agents=300):
        with pytest.raises(api.InputError) as caught:
            operation(task(trial, rest))
        assert str(caught.value).startswith(f"mine.toml, {place}")
        assert words in str(caught.value)


def test_small_and_middling_jobs_do_not_load_numba():
    jobs = "api.summary('go-no-go', agents=600); api.check('selection'); api.run('cliff')"
    code = f"import sys; from reward_lab import api; {jobs}; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


MAZE = 'format = 1\nmodel = "maze"\n[task]\nmove = -1\ngoal = 5\nmap = """\n.#G\nSCH\n"""\n'


def walked(text, moves):
    """Return the trials of a learner that makes these moves: 0 up, 1 right, 2 down and 3 left."""
    rule = learner(f"choose(options == {list(moves)}[n])\nn += 1", start="n = 0")
    return api.run(write("maze.toml", text), learner=rule, trials=len(moves))


def test_a_maze_has_walls_edges_and_cliffs():
    trials = walked(MAZE, [3, 1, 0, 1, 0, 2])
    assert list(trials.next_state) == [3, 3, 0, 0, 0, 3]
    assert list(trials.reward) == [-1, -100, -1, -1, -1, -1]
    assert not trials.done.any()


def test_phases_change_the_map_and_what_a_goal_is_worth():
    phases = '[[phases]]\ntrials = 3\n[[phases]]\ntrials = 6\nmap = "..G\\nS.H"\ngoal = { H = 0.5 }'
    trials = walked(MAZE + phases, [1, 0, 1, 1, 1, 1, 1, 0, 1])
    assert list(trials.state) == [3, 3, 0, 0, 1, 3, 4, 3, 0]
    assert list(trials.reward) == [-100, -1, -1, -1, 5, -1, 0.5, -1, -1]
    assert list(trials.episode) == [1, 1, 1, 1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    ("drawn", "words"),
    [
        ("S.\n.", "row 2 of the map has 1"),
        ("S?G", "has '?'"),
        ("..G", "0 starts"),
        ("S..", "no goal"),
    ],
)
def test_a_map_that_is_no_maze(drawn, words):
    file = write("maze.toml", f'format = 1\nmodel = "maze"\n[task]\nmap = """{drawn}"""')
    with pytest.raises(api.InputError) as caught:
        api.run(file)
    assert words in str(caught.value)
    assert str(caught.value).startswith("maze.toml, line")


def test_chance_is_judged_among_the_offers():
    assert "Choices are near random" in set(api.check("selection", parameters={"beta": 0}).title)
    assert "Choices are near random" not in set(api.check("selection").title)


def test_forced_trials_do_not_count_in_a_fits_size():
    trial = "first = 0\nsecond = t % 2\nact()\nreward = chance(0.3 + 0.4 * action)"
    file = task(trial, SHOWS_PAIRS, 'offers = "[first, second]"')
    [fit] = api.fit(file, api.run(file)).itertuples()
    assert (fit.trials, fit.bic) == (50, pytest.approx(2 * fit.nll + 2 * math.log(50)))


def written(trial, rest=""):
    return write("mine.toml", f'format = 1\nactions = 2\ntrial = """\n{trial}\n"""\n{rest}')


def means(path, **keywords):
    return api.summary(path, **keywords).set_index("measure")["mean"]


def test_labels_name_values_below_zero_too():
    measure = 'paid = { value = "reward", by = ["reward"], labels = ["loss", "nothing", "win"] }'
    path = written("act()\nreward = pick(3) - 1", f"rewards = [-1, 1]\n[measures]\n{measure}")
    assert list(means(path)[["paid_-1", "paid_0", "paid_1"]]) == [-1, 0, 1]


def test_a_count_that_guessing_never_raises_has_room():
    trial = "act()\nreward = action\nrun = (run + 1) * reward\nsolved += run % 12 == 11"
    rest = 'start = "run = 0\\nsolved = 0"\n[measures]\nn = { value = "solved", by = ["solved"] }'
    assert means(written(trial, rest), agents=20, parameters={"beta": 20})["n_4"] == 4


@pytest.mark.parametrize(
    "rest", ['[measures]\nm = "run"', "[shows]\nblock = 3", '[shows]\nblock = "x"\nrun = "y"']
)
def test_names_that_the_reader_uses_too(rest):
    path = written("block = t // 40 % 3\nrun = t // 7\nact()\nreward = chance(0.5)", rest)
    run = api.run(path, agents=2)
    assert list(api.run(path, run).nll) == list(run.nll)


@pytest.mark.parametrize(
    ("trial", "title"),
    [
        ("probe = t > 50\nact()\nreward = chance(0.5)", "sets probe, but does not show it"),
        ("act()\nreward = 100 * chance(0.5)", "not on its scale"),
    ],
)
def test_check_names_what_a_task_probably_does_not_mean(trial, title):
    assert api.check(written(trial)).title.str.contains(title).any()


@pytest.mark.parametrize(("rows", "is_cut_off"), [("S#G", True), ("SCG", True), ("S.G", False)])
def test_check_finds_a_goal_that_cannot_be_reached(rows, is_cut_off):
    path = write("m.toml", f'format = 1\nmodel = "maze"\n[task]\ntrials = 50\nmap = "{rows}"')
    assert api.check(path).title.str.contains("No goal").any() == is_cut_off
