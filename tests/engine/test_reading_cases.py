"""Files that were once misread, or refused with a wrong proposal, and others of their kinds."""

import shlex

import numpy as np
import pandas as pd
import pytest
from reading import CASES, asked, assert_same, drawn, options_of, read
from scipy.io import savemat
from support import frame, write

from reward_lab import api
from reward_lab.api import InputError
from reward_lab.scenarios.loading import load, save

FILES = CASES / "reading"
RNG = np.random.default_rng(20)


def followed(cli, line):
    """Run a command, and then its last proposal until none is left. Return the summary too."""
    task, name, *options = line.split()
    words = ["run", task, "--data", str(FILES / name), "--summary", "--format", "csv", *options]
    for questions in range(4):
        status, out, err = cli("", *words)
        if status == 0:
            return frame(out), questions
        words = shlex.split(err.splitlines()[-1])[1:]
    raise AssertionError(err)


@pytest.mark.parametrize(
    ("line", "questions", "column", "expected"),
    [
        ("daw side-with-unknown-state-heading.csv", 1, "nll", 70.63968),
        ("bandit pairs-under-type.csv", 1, "nll", 30.14465),
        ("bandit pairs-under-type.csv --column pair=type", 0, "nll", 30.14465),
        ("bandit side-minus-one.csv", 1, "best_choices", 0.875),
        ("bandit choice-minus-one-zero-one.csv", 1, "nll", 29.69372),
        ("set-size two-keys.csv --set lapse=1", 1, "nll", 24 * np.log(2)),
        ("set-size two-keys.csv --set lapse=1 --set actions=3", 0, "nll", 24 * np.log(3)),
        ("bandit last-deck-never-chosen.csv --set actions=4", 0, "nll", 42.23805),
        ("bandit restart-under-sequence.csv", 1, "nll", 32.44714),
        ("bandit gain-and-loss-blocks.csv --set low=-1", 1, "win_stay", 13 / 21),
        ("bandit gain-and-loss-blocks.csv --set low=-1", 1, "lose_shift", 11 / 17),
        ("bandit jspsych-timeouts.csv", 0, "missed", 21),
        ("bandit psychopy-practice.csv", 0, "trials", 40),
        ("bandit mouse-session.csv", 1, "nll", 28.25867),
        ("bandit two-of-four-shown.csv", 2, "nll", 26.11378),
        ("daw zero-miss-in-three-columns.csv", 1, "nll", 65.78132),
        ("daw one-row-per-stage.csv", 1, "nll", 37.71105),
        ("set-size jspsych-response-empty.csv", 1, "trials", 12),
        ("bandit jspsych-survey.json", 0, "trials", 39),
        ("set-size people-then-blocks.mat", 1, "trials", [20, 20]),
        ("bandit iowa-careful-person.csv", 0, "trials", [20] * 3),
        ("bandit ids-within-condition.csv", 1, "trials", [12] * 4),
        ("bandit western-names.csv", 1, "trials", [4] * 4),
    ],
)
def test_the_last_proposal_gives_the_reference_value(cli, line, questions, column, expected):
    summary, asked_for = followed(cli, line)
    assert list(summary[column]) == pytest.approx(np.ravel(expected), abs=1e-5)
    assert asked_for == questions


def test_each_answer_says_what_it_gives_and_a_merger_is_never_last(cli):
    lines = cli("run bandit --data", FILES / "ids-within-condition.csv")[2].splitlines()
    conditions = lines[1::2]
    assert conditions[-1].endswith("(4 people, 48 trials, 0 missed):")
    assert all(("4 people, 48" in one) != ("; that " in one) for one in conditions)
    assert not any("likeliest" in one for one in conditions)


def test_another_tasks_layout_is_named(cli):
    *_, condition, command = cli("fit bandit --data", FILES / "go-no-go.csv")[2].splitlines()
    assert "likeliest" in condition and command.split()[:3] == ["reward-lab", "fit", "go-no-go"]


def test_a_column_does_not_confirm_what_was_worked_out_from_it():
    table = pd.read_csv(FILES / "side-with-unknown-state-heading.csv")
    assert "confirms" not in " ".join(read("daw", table.drop(columns="final_state")).notes)
    agreeing = table.assign(final_state=table.choice1 ^ (1 - table.common))
    assert len(read("daw", agreeing).rows) == 40


def learners(pairs, trials=400):
    """Return one Q-learner on pairs that take turns, and a column that means nothing."""
    values, rows = np.full((pairs, 2), 0.5), []
    for trial in range(trials):
        pair = RNG.integers(pairs)
        choice = int(RNG.random() < 1 / (1 + np.exp(6 * (values[pair, 0] - values[pair, 1]))))
        reward = int(RNG.random() < (0.8 if choice == (pair + trial // 50) % 2 else 0.2))
        values[pair, choice] += 0.5 * (reward - values[pair, choice])
        rows.append((pair, RNG.integers(3), choice, reward))
    return pd.DataFrame(rows, columns=["a", "b", "choice", "reward"])


def test_choices_show_which_column_sorts_the_trials_into_problems():
    question, _ = asked("bandit", learners(pairs=3).drop(columns="b"))
    assert options_of(question)[0] == "--column pair=a" and question.answers[0].evidence
    assert read("bandit", learners(pairs=1)).options == 2


@pytest.mark.parametrize(
    "marks", [np.arange(40) % 10, np.arange(40) % 10 + 1, 1 * (np.arange(40) % 10 == 0)]
)
def test_a_counter_or_a_flag_that_marks_restarts(marks):
    table = pd.read_csv(FILES / "restart-under-sequence.csv").drop(columns="sequence")
    _, answered = asked("bandit", table.assign(**{"step no.": marks}))
    assert list(np.flatnonzero(answered().rows["fresh"][1:]) + 1) == [10, 20, 30]


def test_a_persons_sides_do_not_depend_on_who_else_is_there():
    table = pd.read_csv(FILES / "choice-minus-one-zero-one.csv")
    alone = table[table.choice != 0].assign(subject="other")
    _, answered = asked("bandit", pd.concat([alone, table]))
    assert list(answered().rows_of(0)["action"]) == list(read("bandit", alone).rows["action"])


def test_minus_one_that_never_pays_beside_0_and_1_is_a_miss():
    table = pd.DataFrame({"choice": [0, 1, -1, 0, 1, -1], "reward": [1, 0, 0, 0, 1, 0]})
    assert list(read("bandit", table).rows["missed"]) == list(table.choice == -1)


def test_a_timeout_with_no_reward_is_told_from_a_fixation_cross():
    table = pd.read_csv(FILES / "jspsych-timeouts.csv")
    table = table.assign(reward=table.reward.where(table.response.notna()))
    for log in table, table.drop(columns="task"):
        assert read("bandit", log).counts == "1 person, 40 trials, 21 missed"


def test_a_loop_that_holds_only_some_trials_is_asked_about():
    table = pd.read_csv(FILES / "psychopy-practice.csv")
    _, answered = asked("bandit", table.rename(columns={"practice_trials.thisN": "trials.thisN"}))
    assert [len(answered(n).rows) for n in range(3)] == [40, 10, 50]


def test_dated_files_are_joined_by_date():
    data = read("bandit", FILES / "dated-sessions", "--ids same --set restart=never")
    files = sorted((FILES / "dated-sessions").iterdir(), reverse=True)  # February, then April
    assert list(data.rows["reward"]) == list(pd.concat(map(pd.read_csv, files)).reward)


def two_sessions(first, second):
    rows = {"day": [first] * 5 + [second] * 5, "trial": [*range(5)] * 2, "choice": [0, 1] * 5}
    return pd.DataFrame(rows).assign(reward=[0] * 5 + [1] * 5)


@pytest.mark.parametrize(
    ("later", "earlier"),
    [("03/04/2023", "28/02/2023"), ("4/3/2023", "2/28/2023"), ("3 Apr 2023", "28 Feb 2023"),
     ("2023_Apr_03_1015", "2023_Apr_03_0915"), ("Apr 3, 2023", "Feb 28, 2023")],
)  # fmt: skip
def test_dated_sessions_in_one_file(later, earlier):
    options = "--column session=day --set restart=never"
    assert read("bandit", two_sessions(later, earlier), options).rows["reward"][0] == 1


def test_day_and_month_that_could_be_swapped_are_asked_about():
    table = two_sessions("03-04-2023", "04-03-2023")
    for day, own in table.groupby("day"):
        write(f"lab/p_{day}.csv", own.drop(columns="day").to_csv(index=False))
    for source, options in (table, "--column session=day"), ("lab", "--ids same"):
        question, answered = asked("bandit", source, f"{options} --set restart=never")
        assert options_of(question) == ["--code session=day-first", "--code session=month-first"]
        assert [answered(n).rows["reward"][0] for n in (0, 1)] == [1, 0]


def test_a_code_page_is_named_asked_about_and_saved(tmp_path):
    question, answered = asked("bandit", FILES / "western-names.csv")
    assert "Søren" in answered().people and "Encoding: Windows-1252, as given." in answered().notes
    scenario = load("bandit").with_files([FILES / "western-names.csv"])
    save(scenario.answered(question.answers[0].options), tmp_path / "lab.toml")
    assert "Søren" in load(str(tmp_path / "lab.toml")).read_data().people
    for encoding, words in ("utf-8", "row 2: is not in"), ("rot13", "allowed is a name"):
        with pytest.raises(InputError, match=words):
            api.run("bandit", FILES / "western-names.csv", encoding=encoding)


def test_any_sign_of_a_currency():
    assert set(read("bandit", FILES / "pounds.csv").rows["reward"]) == {0.1, 0.5, 2}
    table = pd.DataFrame({"choice": [1, 2, 1, 2], "reward": ["₹5", "5 ₽", "-₩5", "−5"]})
    assert list(read("bandit", table).rows["reward"]) == [5, 5, -5, -5]


def test_a_wide_table_is_called_one():
    with pytest.raises(InputError, match=r"is a wide table.*wide_to_long"):
        read("bandit", FILES / "iowa-wide")


def test_a_side_that_an_unused_column_explains():
    table = drawn("daw", 2).drop(columns=["stimuli_first", "position"])
    left = RNG.integers(2, size=len(table))
    sides = table.assign(action=table.action ^ left, rocket=left)
    assert_same(asked("daw", sides)[1](), read("daw", table))
    named = sides.assign(action=np.array(["left", "right"])[sides.action], stim_left=left)
    named = named.assign(common=1 * (table.action == table.s2)).drop(columns=["s2", "rocket"])
    assert_same(asked("daw", named)[1](), read("daw", table))


def test_ids_that_return_under_another_condition():
    table = pd.read_csv(FILES / "ids-within-condition.csv").drop(columns=["id2", "trial"])
    assert len(asked("bandit", table.assign(cond=1 * (table.cond == "calm")))[1]().people) == 4


@pytest.mark.parametrize(
    "names", [("12282023", "01052024"), ("28.12.23", "5.1.24"), ("post", "followup")]
)
def test_files_are_joined_in_the_order_of_time(names):
    for name, own in two_sessions(*names).groupby("day"):
        write(f"lab/p_{name}.csv", own.drop(columns="day").assign(id=1).to_csv(index=False))
    assert read("bandit", "lab", "--ids same --set restart=never").rows["reward"][0] == 0


@pytest.mark.parametrize(
    "marks", [{"left_to_go": 10 - np.arange(40) % 10}, {"room": np.arange(40) // 10 % 2}]
)
def test_a_countdown_or_rooms_that_alternate_are_asked_about(marks):
    table = pd.read_csv(FILES / "restart-under-sequence.csv").drop(columns="sequence")
    _, answered = asked("bandit", table.assign(**marks))
    assert sorted(answered(n).rows["fresh"][1:].sum() for n in (0, 1)) == [0, 3]


def test_a_code_that_comes_only_at_the_deadline_may_be_a_miss():
    table = learners(pairs=1, trials=60)[["choice", "reward"]].assign(rt=RNG.uniform(0.3, 1, 60))
    table.loc[[5, 20, 41], :] = 2, 0, 3.0
    assert asked("bandit", table)[1]().rows["missed"].sum() == 3


def test_a_column_that_swaps_the_sides():
    table = learners(pairs=1)
    swapped = table.b % 2
    _, answered = asked("bandit", table.assign(b=swapped, choice=table.choice ^ swapped))
    assert list(answered().rows["action"]) == list(table.choice)


def test_an_unchosen_option_is_the_other_offer():
    chosen = RNG.integers(4, size=40)
    table = pd.DataFrame({"choice": chosen, "other": (chosen + RNG.integers(1, 4, 40)) % 4})
    data = asked("bandit", table.assign(reward=RNG.integers(2, size=40)))[1]()
    assert list(data.rows["offered"]) == list(2**table.choice + 2**table.other)


@pytest.mark.parametrize("codes", [("nogo", "go"), ("", "space")])
def test_doing_nothing_is_an_action(codes):
    table = pd.read_csv(FILES / "go-no-go.csv")
    worded = table.assign(action=np.array(codes)[table.keyPressed]).drop(columns="keyPressed")
    assert list(asked("go-no-go", worded)[1]().rows["action"]) == list(table.keyPressed)


def test_a_survey_is_not_the_first_screen_of_a_trial():
    rows = [{"trial_type": "survey-text", "response": "23"}]
    for trial in range(12):
        rows.append({"trial_type": "button", "response": None if trial == 4 else trial % 2})
        rows.append({"trial_type": "feedback", "reward": None if trial == 4 else trial % 3 // 2})
    log = pd.DataFrame(rows).assign(time_elapsed=range(25))
    assert read("bandit", log).counts == "1 person, 12 trials, 1 missed"


def test_a_grid_of_people_and_blocks():
    grid = np.empty((2, 3), object)
    for cell in np.ndindex(2, 3):
        grid[cell] = {"choice": RNG.integers(2, size=10), "reward": RNG.integers(2, size=10)}
    savemat("grid.mat", {"data": grid})
    _, answered = asked("bandit", "grid.mat", "--set restart=block")
    assert [len(answered(n).people) for n in (0, 1)] == [2, 3]


def test_a_running_total_that_begins_with_a_loan():
    rewards = RNG.choice([100, 50, -150], 40)
    table = pd.DataFrame({"choice": RNG.integers(2, size=40), "total": 2000 + rewards.cumsum()})
    with pytest.raises(InputError, match="total=total - SUM"):
        read("bandit", table, "--column total=total")
    assert list(read("bandit", table, "--column total=total-2000").rows["reward"]) == list(rewards)
