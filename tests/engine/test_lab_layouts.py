"""Files that could be read in a way that their owner did not mean."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reading import asked, assert_same, drawn, options_of, points, read, scenario_for
from scipy.io import savemat
from support import write

from reward_lab import api
from reward_lab.api import InputError
from reward_lab.scenarios.importing import attempt_import
from reward_lab.scenarios.loading import load, save
from reward_lab.scenarios.previews import with_answer

STAKES = Path(__file__).parent / "reference/learners/stakes.toml"
RNG = np.random.default_rng(4)
LAB = pd.DataFrame(
    {
        "subject": np.repeat([1, 2, 3], 40),
        "trial": np.tile(np.arange(1, 41), 3),
        "choice": RNG.integers(1, 3, 120),
        "reward": RNG.integers(0, 2, 120),
    }
)
COIN = RNG.integers(0, 2, 120)
SOME = LAB.trial % 8 == 0


def saved(name, table):
    return write(name, table.to_csv(index=False))


def assert_is_the_lab(data):
    assert list(data.rows["action"]) == list(LAB.choice - 1)
    assert list(data.rows["reward"]) == list(LAB.reward)
    assert (list(data.starts), data.options) == ([0, 40, 80, 120], 2)


@pytest.mark.parametrize(
    ("name", "dropped", "first"),
    [
        ("{who}{other}.csv", [], "1"),
        ("{who}{other}.csv", ["session"], "1"),
        ("p{who}_day{day}.csv", ["session", "trial"], "1"),
        ("p{who}_{when}.csv", ["session", "trial", "subject"], "p1"),
        ("p{who}/day{day}.csv", ["session", "trial", "subject"], "p1"),
        ("sub-0{who}/ses-{day}/sub-0{who}_ses-{day}_beh.csv", ["session", "subject"], "sub-01"),
    ],
)
def test_a_file_for_each_session(name, dropped, first):
    for (who, day), own in LAB.assign(session=1 + (LAB.trial > 20)).groupby(["subject", "session"]):
        file = name.format(who=who, day=day + 8, other=" ba"[day], when=("pre", "post")[day - 1])
        saved(f"lab/{file}", own.drop(columns=dropped))
    question, answered = asked("bandit", "lab")
    joined = [f"--ids same --set restart={to}" for to in ("session", "never")]
    assert options_of(question) == [*joined, "--ids different"]
    assert_is_the_lab(answered(0))
    assert answered(0).people[0] == first
    assert list(np.flatnonzero(answered(0).rows["fresh"])) == [20, 60, 100]
    assert (np.diff(answered(1).rows_of(0)["trial"]) == 1).all()
    assert not answered(1).rows["fresh"].any()
    assert len(answered(2).people) == 6
    assert len(read("bandit", "lab", f"{joined[0]} --where participant!={first}").people) == 2


def test_groups_that_each_have_two_days_stay_apart():
    for (who, late), own in LAB.groupby(["subject", LAB.trial > 20]):
        saved(f"lab/{'abc'[who - 1]}/day{late + 1}.csv", own.assign(subject=7))
    data = read("bandit", "lab", "--ids same --set restart=never")
    assert_is_the_lab(data)
    assert data.people == ["7 (a)", "7 (b)", "7 (c)"]


def test_set_size_sessions_are_joined_with_their_blocks_recounted():
    whole = drawn("set-size", 1)
    late = whole.block > 2
    saved("lab/day1.csv", whole[~late])
    saved("lab/day2.csv", whole[late].assign(block=whole.block - 2))
    question, answered = asked("set-size", "lab")
    assert options_of(question) == ["--ids same", "--ids different"]
    assert_same(answered(), read("set-size", whole), ("fresh", "block", "action", "trial"))


def test_ids_that_merely_recur_are_separate_people():
    saved("lab/adults.csv", LAB)
    saved("lab/children.csv", LAB.assign(reward=COIN))
    assert len(read("bandit", "lab").people) == 6
    assert len(read("bandit", "lab", "--ids same --set restart=session").people) == 3


@pytest.mark.parametrize("dropped", [[], ["subject"]])
def test_a_merged_file_beside_its_parts(dropped):
    saved("lab/whole.csv", LAB)
    for who, own in LAB.groupby("subject"):
        saved(f"lab/p{who}.csv", own.drop(columns=dropped))
    _, answered = asked("bandit", "lab")
    assert_is_the_lab(answered(0))
    assert len(answered(1).people) == 6


@pytest.mark.parametrize(("usual", "own", "arms"), [("fj", "dk", 4), ("12", "01", 3)])
def test_people_with_codes_of_their_own(usual, own, arms):
    keys = [
        (own if who == 2 else usual)[c - 1] for who, c in zip(LAB.subject, LAB.choice, strict=True)
    ]
    question, answered = asked("bandit", LAB.assign(choice=keys))
    assert "row 42" in question.problem
    assert_is_the_lab(answered(0))
    assert answered(1).options == arms


def test_own_codes_in_another_task():
    table = drawn("daw", 3)
    _, answered = asked("daw", table.assign(action2=table.action2 + (table.participant == "2")))
    assert_same(answered(), read("daw", table), ("action2", "missed"))


@pytest.mark.parametrize("times", [{}, {"rt": np.where(SOME, np.nan, 0.4)}])
def test_a_rare_code_that_never_pays_may_be_a_miss(times):
    table = LAB.assign(choice=LAB.choice.mask(SOME, 3), **times)
    assert read("bandit", table).options == 3
    _, answered = asked("bandit", table.assign(reward=LAB.reward.mask(SOME, 0)))
    assert list(answered(0).rows["missed"]) == list(SOME)
    assert (answered(0).options, answered(1).options) == (2, 3)


@pytest.mark.parametrize("keys", [("left", "right"), ("z", "m"), (1, 2)])
def test_a_choice_that_is_a_side(keys):
    side = np.where(LAB.choice == COIN + 1, *keys)
    _, answered = asked("bandit", LAB.assign(choice=side, left_stim=COIN + 1, right_stim=2 - COIN))
    assert_is_the_lab(answered(0))
    assert list(answered(1).rows["action"]) != list(LAB.choice - 1)


@pytest.mark.parametrize("form", ["pair", "codes", "sides"])
def test_pairs_that_take_turns_are_learned_separately(form):
    table, options = LAB.assign(pair=np.where(COIN, "CD", "AB")), "--column pair=pair"
    if form == "codes":
        table["choice"] += 2 * COIN
    if form == "sides":
        table = LAB.assign(left=np.where(COIN, "C", "A"), right=np.where(COIN, "D", "B"))
        options = "--column left=left --column right=right"
    question, _ = asked("bandit", table)
    assert options_of(question)[0] == options
    apart = LAB.assign(subject=LAB.subject * 2 + COIN).sort_values(["subject", "trial"])
    columns = dict(word.split("=") for word in options.split()[1::2])
    together = api.run("bandit", table, columns=columns).nll[apart.index]
    assert list(together) == pytest.approx(list(api.run("bandit", apart).nll), abs=1e-12)


def test_columns_that_change_nothing_are_not_asked_about():
    table = LAB.assign(
        stim_chosen=LAB.choice,
        left_reward=COIN,
        condition=LAB.trial > 20,
        model_free=LAB.subject == 1,
        phase=np.where(LAB.subject == 2, "training", "rest"),
        log_rt=RNG.normal(size=120),
        group=LAB.subject % 2,
    )
    assert_is_the_lab(read("bandit", table))


@pytest.mark.parametrize("task", ["bandit", "daw"])
@pytest.mark.parametrize(
    ("heading", "odd", "usual"),
    [("forced", 1, 0), ("freeChoice", False, True), ("kind", "forced", "free"), ("RT", -1, 0.5)],
)
def test_choices_that_were_not_free(task, heading, odd, usual):
    table = LAB if task == "bandit" else drawn(task, 1)
    rows = table.trial % 8 == 0
    _, answered = asked(task, table.assign(**{heading: np.where(rows, odd, usual)}))
    assert list(answered(-2).rows["missed"]) == list(rows)
    assert not answered(-1).rows["missed"].any()


def test_training_may_be_practice():
    early = LAB[LAB.trial < 6].assign(phase="Training")
    _, answered = asked(
        "bandit",
        pd.concat([early, LAB.assign(phase="main", trial=LAB.trial + 5)]),
        "--set restart=never",
    )
    assert_is_the_lab(answered(0))
    assert [len(answered(n).rows) for n in (1, 2)] == [15, 135]


@pytest.mark.parametrize("codes", [(0, 1), (1, 2), ("low", "high")])
def test_an_input_in_other_codes(codes):
    high = points().trial % 3 == 0
    table = points().assign(stake=np.where(high, *codes[::-1]))
    _, answered = asked("two-step", table, f"--learner {STAKES}")
    assert list(answered(0).rows["[stake]"]) == list(np.where(high, 5, 1))
    assert list(answered(1).rows["[stake]"]) == list(np.where(high, 1, 5))


def test_a_continuous_input_is_read_as_it_is():
    stakes = np.linspace(0.25, 8.25, len(points())).round(3)
    data = read("two-step", points().assign(stake=stakes), f"--learner {STAKES}")
    assert list(data.rows["[stake]"]) == list(stakes)
    assert any(fact.topic == "Inputs" and fact.doubtful for fact in data.account)


@pytest.mark.parametrize(("turn", "table"), [(np.asarray, "rows"), (np.transpose, "columns")])
def test_a_matrix_for_each_column(turn, table):
    matrices = {
        name: turn(LAB[name].to_numpy(float).reshape(3, 40)) for name in ("choice", "reward")
    }
    savemat("wide.mat", matrices)
    question, answered = asked("bandit", "wide.mat")
    assert options_of(question)[0] == f"--table {table}"
    assert_is_the_lab(answered(0))
    assert len(answered(1).people) == 40
    matrices = {name: values.copy() for name, values in matrices.items()}
    for values in matrices.values():
        turn(values)[1, 30:] = np.nan
    savemat("named.mat", {"data": matrices | {"subject": [7, 8, 9]}})
    data = read("bandit", "named.mat")
    assert (data.people, list(data.starts)) == (["7", "8", "9"], [0, 40, 70, 110])


def test_rewards_as_any_two_words_are_asked_about_and_the_answer_is_saved():
    scenario = scenario_for("bandit", LAB.assign(reward=np.where(LAB.reward, "gold", "stone")))
    save(with_answer(scenario, attempt_import(scenario).answers[0]), Path("lab.toml"))
    assert_is_the_lab(load("lab.toml").read_data())
    with pytest.raises(InputError, match="VALUE:NUMBER"):
        read("bandit", LAB, "--code reward=gold")


def test_an_id_on_only_each_persons_first_row():
    first = LAB.trial == 1
    table = LAB.assign(subject=LAB.subject.where(first), site=LAB.subject.where(first) + 4)
    assert_is_the_lab(read("bandit", table))
    assert read("bandit", table, "--where site=6").people == ["2"]
    _, answered = asked("bandit", LAB.assign(subject=LAB.subject.mask(LAB.trial == 2)))
    assert len(answered().rows) == 117


def test_set_size_blocks_from_trial_numbers():
    table = drawn("set-size", 2)
    table["trial"] = table.groupby(["participant", "block"]).cumcount() + 1
    question, answered = asked("set-size", table.drop(columns="block"))
    assert options_of(question) == ["--column block=none"]
    assert_same(answered(), read("set-size", table), ("fresh", "block", "stimulus"))


@pytest.mark.parametrize("name", ["trials.jsonl", "trials.json", "trials.txt"])
def test_json_lines(name):
    lines = "\n".join(map(json.dumps, LAB.to_dict("records")))
    assert_is_the_lab(read("bandit", write(name, lines)))


@pytest.mark.parametrize("dropped", [[], ["trial"]])
def test_ids_reused_in_each_group(dropped):
    table = LAB.assign(
        group=np.where(LAB.subject == 1, "pat", "ctl"), subject=1 + (LAB.subject == 3)
    )
    data = asked("bandit", table.drop(columns=dropped), "--set restart=block")[1]()
    assert_is_the_lab(data)
    assert data.people == ["1 (pat)", "1 (ctl)", "2 (ctl)"]
    assert data.origins["1 (ctl)"].traits["group"] == "ctl"
    rest = api.run("bandit", table, columns={"group": "group"}, where={"participant!": "1 (ctl)"})
    assert list(rest.participant.unique()) == ["1 (pat)", "2 (ctl)"]


def test_blocks_of_one_trial_are_no_restarts():
    data = read("bandit", LAB.rename(columns={"trial": "Block"}))
    assert_is_the_lab(data)
    assert not data.rows["fresh"].any()


def test_the_api_asks_in_keywords_that_it_takes():
    table = LAB.rename(columns={"choice": "c"}).assign(day=LAB.trial > 20).to_dict("list")
    with pytest.raises(InputError) as raised:
        api.run("bandit", table, columns={"action": "c"})
    keywords = "columns={'action': 'c', 'session': 'day'}, parameters={'restart': 'session'}"
    assert str(raised.value).splitlines()[-1].endswith(keywords)
    savemat(
        "wide.mat", {name: LAB[name].to_numpy().reshape(3, 40) for name in ("choice", "reward")}
    )
    with pytest.raises(InputError, match="table='rows'"):
        api.run("bandit", "wide.mat")
    swapped = api.run("bandit", "wide.mat", table="rows", ids="same", codes={"reward": "0:2"})
    assert list(swapped.reward) == list(2 - LAB.reward)
    with pytest.raises(TypeError, match="colums"):
        api.run("bandit", LAB, colums={})


def test_a_problem_in_the_data_is_listed_once():
    table = LAB.assign(reward_1=COIN, reward_2=COIN)
    assert api.check("bandit", table).title.str.contains("contradicts").sum() == 1
