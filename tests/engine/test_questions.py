"""Where a file can be read two ways it is refused, and each answer offered gives its reading."""

import shlex

import numpy as np
import pandas as pd
import pytest
from reading import CASES, asked, assert_same, drawn, options_of, points, read
from support import write

from reward_lab import api
from reward_lab.api import InputError
from reward_lab.engine.data.roster import read_roster, trait
from reward_lab.engine.hybrid import HybridMBMF
from reward_lab.scenarios import loading
from reward_lab.scenarios.loading import load

SHIPS = ("missed", "s1", "action", "s2", "position", "reward")


def nll(cli, line):
    status, out, err = cli(f"run {line} --summary --format csv")
    assert status == 0, err
    return list(pd.read_csv(write("out.csv", out)).nll)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("set-size chance-feedback", [16.37762]),
        ("daw states-2-3", [13.25430]),
        ("daw second-choice-1-4", [13.25430]),
        ("daw zero-for-a-miss --missing action=0", [10.16702]),
        ("set-size letter-keys", [2.95739]),
        ("set-size two-blocks --column set_size=Block --column block=block", [2.95739]),
        ("set-size screens-between", [2.95739]),
        ("set-size unknown-id", [5.86002, 5.86002]),
        ("two-step state-pairs", [1.13490, 0.79335]),
        ("two-step trials-restart --set restart=never", [4.75894]),
    ],
)
def test_cases_give_their_reference_values(cli, line, expected):
    task, name, *options = line.split()
    found = nll(cli, f"{task} --data {CASES / name}.csv {' '.join(options)}")
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("task", "name", "remedy"),
    [
        ("daw", "zero-for-a-miss", "--missing action=0"),
        ("daw", "choice-is-a-side", "--column position=choice1 --column action=none"),
        ("two-step", "trials-restart", "--set restart=never"),
        (
            "two-step",
            "no-header",
            "--column participant=1 --column s1=2 --column action=3 --column s2=4 "
            "--column reward=5",
        ),
    ],
)
def test_a_refusal_ends_with_a_command_that_works(cli, task, name, remedy):
    path = write("my lab.csv", (CASES / f"{name}.csv").read_text())
    status, _, err = cli(f"run {task} --data", path)
    command = err.splitlines()[-1].strip()
    assert (status, command) == (2, f"reward-lab run {task} --data 'my lab.csv' {remedy}")
    assert cli("", *shlex.split(command)[1:])[0] == 0


def test_the_remedy_for_another_tasks_file_changes_the_scenario(cli):
    err = cli("fit two-step --seed 4 --data", write("a.csv", "action,s2,action2,reward\n0,0,1,1"))[
        2
    ]
    assert err.splitlines()[-1].strip() == "reward-lab fit daw --seed 4 --data a.csv"


@pytest.mark.parametrize(
    "text",
    [
        (CASES / "open-quote.csv").read_text(),
        (CASES / "open-quote.csv").read_text().replace("1,0,1,\n", '1,0,1,5"\n'),
        (CASES / "open-quote.csv").read_text().replace("1,0,1,\n", '1,0,1,"bored\n'),
    ],
)
def test_a_stray_quotation_mark_swallows_no_rows(text):
    with pytest.raises(InputError, match="row 3: a quotation mark"):
        read("two-step", write("a.csv", text))


def test_a_blank_reward_that_is_not_flagged_is_named_by_row():
    data = read("two-step", CASES / "blank-reward.csv")
    assert list(data.rows["missed"]) == [0, 1, 0, 0, 0, 0]
    assert ["row 3" in fact.text for fact in data.account if fact.doubtful] == [True]


@pytest.mark.parametrize(
    ("code", "every", "binary"),
    [
        (-1, 15, True),
        (-1, 40, False),
        (-9, 40, False),
        (99, 3, False),
        (999, 2, False),
        (9, 9, True),
    ],
)
def test_a_code_among_rewards_is_asked_about_however_common(code, every, binary):
    clean = points().assign(reward=lambda d: (d.reward > 4).astype(int) if binary else d.reward)
    marked = clean.index % every == 1
    question, answered = asked("two-step", clean.assign(reward=clean.reward.mask(marked, code)))
    assert "row 3" in question.problem
    end = "low" if code < 0 else "high"
    assert options_of(question) == [f"--missing reward={code}", f"--set {end}={code}"]
    missing, real = answered(0), answered(1)
    assert_same(missing, read("two-step", clean.assign(reward=clean.reward.mask(marked))))
    assert code in real.rows["reward"] and not real.rows["missed"].any()


def test_one_persons_lowest_reward_is_judged_among_everyones():
    data = points().assign(reward=lambda d: d.reward - np.where(d.participant == 2, 1, 4))
    for name, own in data.groupby("participant"):
        write(f"lab/{name}.csv", own.to_csv(index=False))
    assert list(read("two-step", "lab").rows["reward"]) == list(data.reward)


def test_payouts_confirm_a_reward_that_looks_like_a_code():
    data = points().assign(reward=lambda d: d.reward - 1)
    paid = data.assign(**{f"reward_{n}": data.reward.where(data.s2 == n, 3) for n in (0, 1)})
    asked("two-step", data)
    assert read("two-step", paid).scale == (-1, 8)


@pytest.mark.parametrize("task", ["two-step", "daw"])
def test_rewards_of_minus_one_and_one_are_a_scale(task):
    data = drawn(task, 1).drop(columns=["reward_0", "reward_1"], errors="ignore")
    found = read(task, data.assign(reward=np.where(data.reward > 0.5, 1, -1)))
    assert found.scale == (-1, 1) and not found.rows["missed"].any()


@pytest.mark.parametrize("unit", [0.01, 0.1, 1 / 9, 7, 100])
def test_the_scale_is_in_proportion_to_the_unit(unit):
    data = points()
    assert read("two-step", data.assign(reward=data.reward * unit)).scale == pytest.approx(
        (0, 9 * unit)
    )
    drifting = drawn("two-step", 2).drop(columns=["reward_0", "reward_1"])
    unit = {1 / 9: 25}.get(unit, unit)
    scaled = read("two-step", drifting.assign(reward=drifting.reward * unit))
    assert scaled.scale == pytest.approx((0, unit))


@pytest.mark.parametrize("shift", [0, -4])
@pytest.mark.parametrize("blocks", [1, 4])
def test_a_running_total_is_asked_about_and_undone(shift, blocks):
    data = points().assign(
        reward=lambda d: d.reward + shift, block=lambda d: d.trial * blocks // 140
    )
    totals = data.assign(reward=data.groupby(["participant", "block"]).reward.cumsum())
    question, answered = asked("two-step", totals)
    assert options_of(question)[0] == "--column total=reward"
    assert_same(answered(), read("two-step", data))


def test_someone_paid_in_another_unit_is_named():
    data = points()
    question, answered = asked(
        "two-step", data.assign(reward=data.reward * np.where(data.participant == 3, 10, 1))
    )
    assert "row 282" in question.problem and "participant '3'" in question.problem
    rescaled, as_they_are, without = map(answered, range(3))
    assert (without.people, without.scale) == (["1", "2"], (0, 9))
    assert options_of(question)[0] == "--column reward_scale=participant"
    assert rescaled.rows["reward"] == pytest.approx(data.reward / 9, abs=0.12)
    assert (as_they_are.rows["reward"].max(), as_they_are.scale.high) == (90, 9)


@pytest.mark.parametrize("heading", ["session", "day", "test_date"])
def test_several_sessions_are_refused_until_restart_is_set(heading):
    data = points().assign(
        **{heading: lambda d: np.where(d.trial < 60, "2026-03-01", "2026-04-15")}
    )
    question, answered = asked("two-step", data)
    assert "row 62" in question.problem
    assert list(np.flatnonzero(answered(0).rows["fresh"])) == [60, 200, 340]
    assert options_of(question)[1] == "--set restart=never"
    assert not answered(1).rows["fresh"].any()


def test_a_restart_gives_the_likelihood_of_two_people(cli):
    data = points()
    write("apart.csv", data.to_csv(index=False))
    write("days.csv", data.assign(session=data.participant, participant="a").to_csv(index=False))
    apart = sum(nll(cli, "two-step --data apart.csv"))
    assert nll(cli, "two-step --data days.csv --set restart=session") == pytest.approx([apart])
    assert nll(cli, "two-step --data days.csv --set restart=never") != pytest.approx([apart])


@pytest.mark.parametrize("heading", ["block", "phase", "condition", "practice"])
def test_rows_named_practice_are_left_out(heading):
    data = points()
    found = read(
        "two-step", data.assign(**{heading: np.where(data.trial < 20, "Practice", "main")})
    )
    assert_same(found, read("two-step", data[data.trial >= 20]))
    assert any(fact.topic == "Left out" for fact in found.account)


def test_a_note_or_a_group_called_practice_loses_no_rows():
    data = points().assign(
        group=lambda d: np.where(d.participant == 2, "practice", "control"),
        notes=lambda d: np.where(d.trial == 9, "wants more practice", ""),
    )
    assert len(read("two-step", data).rows) == 420


def test_rewards_that_nearly_span_a_round_scale_get_it():
    cents = points().assign(reward=lambda d: 2 + d.reward * 10 + d.trial % 6)
    assert read("two-step", cents).scale == (0, 100)
    assert read("two-step", cents.assign(reward=cents.reward / 100)).scale == (0, 1)


def test_hybridmbmf_starts_at_a_half_for_any_rewards_within_0_to_1():
    model = HybridMBMF(points().assign(reward=lambda d: d.reward / 20))
    assert model.parameters["q_init"] == 0.5


def test_gains_and_losses_leave_accuracy_as_the_reward():
    data = pd.read_csv(CASES / "chance-feedback.csv")
    assert not read("set-size", data).findings
    mixed = data.assign(rew=data.cor - (data.stimseq == 2))
    assert list(read("set-size", mixed).rows["reward"]) == list(data.cor)
    inferred = read("set-size", data.drop(columns="corAseq")).rows["correct_action"]
    assert list(inferred) == list(data.corAseq - 1)


def test_each_person_in_a_counterbalanced_file_follows_their_own_trials():
    def person(name, straight):
        states = [0] * straight + [1] * (50 - straight)
        return pd.DataFrame(
            {"participant": name, "action": 0, "s2": states, "action2": 1, "reward": 1}
        )

    counts = {"a": 36, "b": 13, "c": 14, "d": 15, "e": 35, "f": 29, "g": 26, "h": 12}
    data = read("daw", pd.concat(person(*pair) for pair in counts.items()))
    assert list(data.rows["action"][data.starts[:-1]]) == [0, 1, 1, 1, 0, 0, 0, 1]
    assert ["unclear for g," in fact.text for fact in data.account if fact.doubtful] == [True]


@pytest.mark.parametrize(
    ("heading", "common", "rare"),
    [("common", 1, 0), ("common", True, False), ("transition", "Common", "Rare"),
     ("transition", 0, 1), ("transition", 1, 2), ("rare", 0, 1)],
)  # fmt: skip
def test_the_state_is_worked_out_from_the_transition(heading, common, rare):
    data = drawn("daw", 2, trials=60)
    kinds = np.where(data.action == data.s2, common, rare)
    assert_same(read("daw", data.drop(columns="s2").assign(**{heading: kinds})), read("daw", data))


@pytest.mark.parametrize("given", ["common", "stim_1_left"])
def test_a_side_in_place_of_the_first_choice_is_noticed(given):
    data = drawn("daw", 2).drop(columns=["stimuli_first", "position"])
    left = np.random.default_rng(0).integers(2, size=len(data))
    extra = {given: left if given == "stim_1_left" else (data.action == data.s2).astype(int)}
    answered = asked("daw", data.assign(action=data.action ^ left, **extra))[1]
    assert_same(answered(), read("daw", data))


@pytest.mark.parametrize(
    "codes",
    [(2, 3), ("Left", "right"), ("f", "j"), ("blue", "red"), (False, True), (-1, 1), (37, 39)],
)
def test_any_two_codes_are_taken_in_sorted_order(codes):
    for task, data, names in (
        ("two-step", points(), ("s1", "stimuli_first", "action", "s2")),
        ("daw", drawn("daw", 1), ("action", "s2", "action2")),
    ):
        coded = data.assign(**{name: np.array(codes)[data[name].astype(int)] for name in names})
        assert_same(read(task, coded), read(task, data), (*SHIPS, "action2"))


def test_ships_may_have_names():
    data, names = points(), np.array(["ant", "bee", "cat", "dog"])
    ships = {name: names[2 * data.s1 + data[name]] for name in ("action", "stimuli_first")}
    assert_same(read("two-step", data.assign(**ships)), read("two-step", data), SHIPS)


@pytest.mark.parametrize("word", ["timeout", 0, 99])
def test_a_third_code_is_asked_about(word):
    data = points()
    late = data.index % 30 == 4
    question, answered = asked(
        "two-step", data.assign(action=(data.action + 1).astype(object).mask(late, word))
    )
    assert options_of(question) == [f"--missing action={word}"]
    assert list(answered().rows["missed"]) == list(late)


@pytest.mark.parametrize("heading", ["stimuli_1", "stim_left", "shown_a", "side"])
def test_screen_sides_are_used_or_asked_about(heading):
    data = points().assign(
        **{n: lambda d, n=n: d[n] + 2 * d.s1 + 1 for n in ("action", "stimuli_first")}
    )
    sides = (
        np.where(data.action == data.stimuli_first, "left", "right")
        if heading == "side"
        else data.stimuli_first
    )
    renamed = data.drop(columns="stimuli_first").assign(**{heading: sides})
    found = read("two-step", renamed) if "stim" in heading else asked("two-step", renamed)[1]()
    assert_same(found, read("two-step", data), SHIPS)


def test_unknown_headings_are_all_filled_in_by_one_answer():
    names = {
        "participant": "Code",
        "s1": "Port",
        "action": "ShipPicked",
        "s2": "Planet",
        "reward": "Gold",
    }
    noise = {f"extra_{n}": np.arange(420) % (n + 5) for n in range(25)}
    data = pd.concat([pd.DataFrame(noise), points().rename(columns=names)], axis=1)
    question, answered = asked("two-step", data)
    assert "Gold." in question.problem
    assert_same(answered(), read("two-step", points()), SHIPS)


@pytest.mark.parametrize("task", ["two-step", "set-size"])
@pytest.mark.parametrize("numbered", [True, False])
def test_an_unknown_id_heading_is_proposed(task, numbered):
    data = drawn(task, 2, **({"repeats": 1} if task == "set-size" else {}))
    data = data if numbered else data.drop(columns="trial")
    question, answered = asked(task, data.rename(columns={"participant": "MTurk"}))
    assert options_of(question)[0] == "--column participant=MTurk"
    assert_same(answered(), read(task, data))


def test_ids_that_differ_in_case_or_spaces_are_asked_about():
    data = points()[:140].assign(participant=["Ana B"] * 70 + ["anab"] * 70)
    question, answered = asked("two-step", data)
    assert "row 72" in question.problem
    assert (answered(0).people, answered(1).people) == (["Ana B"], ["Ana B", "anab"])


def test_na_is_someones_initials_unless_it_is_a_gap():
    data = points().assign(participant=lambda d: d.participant.map({1: "JK", 2: "NA", 3: "007"}))
    assert read("two-step", data).people == ["JK", "NA", "007"]
    gap = points().astype({"participant": str})
    gap.loc[7:8, "participant"] = "NA"
    with pytest.raises(InputError, match=r"row 9.*needs an ID"):
        read("two-step", gap)


def test_a_null_in_a_path_is_a_clear_error():
    with pytest.raises(InputError, match="u0000"):
        api.run("two-step", "a\0b.csv")


def test_answers_are_stored_in_a_scenario():
    data = (
        points()
        .assign(session=lambda d: d.trial // 70, site="york")
        .rename(columns={"reward": "Gold won"})
    )
    data.loc[5, "Gold won"] = -9
    data.to_csv("lab.csv", index=False)
    write(
        "lab.toml",
        'format = 1\nmodel = "two-step"\n[task]\nrestart = "session"\n'
        '[columns]\nreward = "Gold won"\n'
        '[missing]\nreward = -9\n[where]\nsite = "York"\n[where_not]\nparticipant = [2, 3]\n'
        '[data]\nfiles = ["lab.csv"]\nids = "same"\n',
    )
    scenario = load("lab.toml")
    found = scenario.read_data()
    marks = [list(np.flatnonzero(found.rows[name])) for name in ("missed", "fresh")]
    assert (found.people, marks) == (["1"], [[5], [70]])
    loading.save(scenario, write("again.toml", ""), overwrite=True)
    assert load("again.toml").source == scenario.source


def test_single_values_files_and_tables_of_people_give_each_persons_group():
    data = points().assign(age=lambda d: 7 + d.participant, noise=range(420))
    for folder in "kids", "adults":
        write(f"study/{folder}/data.csv", data.to_csv(index=False))
    write("study/participants.tsv", "participant_id\tsex\nsub-03\tF\nsub-01\tn/a\nsub-02\tM\n")
    found = read("two-step", "study")
    assert found.people[2:4] == ["3 (adults)", "1 (kids)"]
    assert found.identities()["file"][3] == "kids/data.csv"
    assert trait(found, "file") == ["adults"] * 3 + ["kids"] * 3
    assert trait(found, "Age") == ["8", "9", "10"] * 2
    assert trait(found, "sex", read_roster("study/participants.tsv")) == ["", "M", "F"] * 2
    with pytest.raises(InputError, match="one value for each person"):
        trait(found, "noise")


def test_a_mistyped_id_does_not_become_a_person():
    data = points().astype({"participant": str})
    data.loc[140, "participant"] = "2x"
    question, answered = asked("two-step", data)
    assert "row 142" in question.problem
    assert (answered(0).people, len(answered(1).people)) == (["1", "2", "3"], 4)


def test_a_file_that_was_joined_in_twice_is_refused():
    with pytest.raises(InputError, match="row 422: the trials from here are duplicated from row 2"):
        read("two-step", pd.concat([points(), points()]), "--set restart=never")


def test_a_proposal_is_tried_on_the_transitions():
    data = drawn("daw", 1)
    named = {
        "a": data.position,
        "b": data.action,
        "c": data.s2,
        "d": data.action2,
        "win": data.reward,
    }
    question = asked(
        "daw", pd.DataFrame(named).rename(columns=lambda name: f"{name}x".replace("winx", "win"))
    )[0]
    assert options_of(question)[0] == "--column action=bx --column s2=cx --column action2=dx"


def test_columns_that_others_imply():
    daw = drawn("daw", 1)
    across = daw.assign(action2=2 * daw.s2 + daw.action2 + 1).drop(columns="s2")
    assert_same(read("daw", across), read("daw", daw), ("action", "s2", "action2"))
    sized = drawn("set-size", 1, repeats=1)
    counted = asked("set-size", sized.drop(columns="set_size"))[1]()
    assert list(counted.rows["set_size"]) == list(sized.set_size)
    assert_same(asked("two-step", points().drop(columns="s2"))[1](), read("two-step", points()))


def test_rewards_as_words_money_or_points():
    data = drawn("set-size", 1, repeats=1)
    plain = read("set-size", data)
    for loss, gain in ("Lose", "WIN"), ("$0.00", "$0.25"), (-1, 1):
        assert_same(read("set-size", data.assign(reward=np.where(data.reward, gain, loss))), plain)
    one_or_two = data.assign(reward=data.reward * (1 + data.trial % 2))
    assert_same(asked("set-size", one_or_two)[1](), plain)


def test_a_column_of_codes_that_is_empty_throughout_is_refused_with_its_row():
    question, answered = asked("two-step", points().assign(position=np.nan))
    assert "row 2, column 'position': found nothing" in question.problem
    assert_same(answered(), read("two-step", points()))
